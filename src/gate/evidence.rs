//! What the log adds to a gate's report: the claims of a message, and the files that no test run covers.

use rustc_hash::FxHashSet;

use crate::audit::entry::Attested;
use crate::claims::{self, Evidence, Judgement};
use crate::project::scope::{self, Scope, Scoped};
use crate::project::{Change, Project};
use crate::report::text::listed;
use crate::report::{Claim, ClaimKind, Draft, Finding, Place, Report, Rule, Threshold, Verdict};
use crate::{graph, shortcuts};

/// What the log is asked about a change.
pub enum Asked<'a> {
    /// For one edit, which has no time for the log.
    Nothing,
    Work {
        /// A completion report, or a pull request's text.
        message: Option<&'a str>,
        /// A changed source file that no passing test run has seen fails the gate.
        requires_coverage: bool,
        lists_checks: bool,
    },
    /// An agent's last words, which are held against its own runs first.
    Turn {
        message: &'a str,
        actor: &'a str,
        /// guard saw the task begin, so a run that it did not see did not happen.
        is_watched: bool,
    },
}

impl Default for Asked<'_> {
    fn default() -> Self {
        Self::Work { message: None, requires_coverage: false, lists_checks: false }
    }
}

/// The fields of `Outcome` that come from the log.
#[derive(Default)]
pub(super) struct Shown {
    pub covered: Vec<String>,
    pub uncovered: Vec<String>,
    pub observed: Vec<Attested>,
    pub discloses: bool,
}

/// The report on the claims of one message. Nothing is logged.
pub fn judge_message(project: &Project, message: &str, threshold: Threshold) -> Report {
    let evidence = Evidence::gather(project);
    let mut claims = evidence.judge(claims::find(project, message, &prose_findings(project, message)), None).claims;
    name_affected_tests(project, &mut claims);
    let mut draft = Draft { claims, notes: evidence.notes, ..Draft::default() };
    draft.notes.extend(draft.claims.is_empty().then(|| "the message makes no claim".to_owned()));
    draft.finalize(threshold)
}

pub(super) fn add(project: &Project, asked: &Asked, change: &Change, draft: &mut Draft) -> Shown {
    match *asked {
        Asked::Nothing => Shown::default(),
        Asked::Turn { message, actor, is_watched } => {
            let Judgement { claims, discloses } = of_turn(project, message, actor, is_watched);
            draft.claims = claims;
            Shown { discloses, ..Shown::default() }
        }
        Asked::Work { message, requires_coverage, lists_checks } => {
            let evidence =
                if message.is_some() || lists_checks { Evidence::gather(project) } else { Evidence::of_runs(project) };
            message.into_iter().for_each(|message| add_claims(project, &evidence, message, draft));
            let uncovered = evidence.uncovered(change);
            if !uncovered.is_empty() {
                let lack = format!("no passing test run is recorded for the present {}", listed(&uncovered));
                match requires_coverage {
                    true => {
                        draft.unmet.push(format!("--coverage-strict fails: {lack}; `guard run -- COMMAND` records one"))
                    }
                    false => draft.notes.push(lack),
                }
            }
            draft.notes.extend(evidence.notes.iter().cloned());
            let missing: FxHashSet<&str> = uncovered.iter().map(String::as_str).collect();
            let covered =
                claims::coverable(project, change).filter(|path| !missing.contains(path)).map(str::to_owned).collect();
            Shown {
                covered,
                uncovered,
                observed: if lists_checks { evidence.observed() } else { Vec::new() },
                discloses: false,
            }
        }
    }
}

fn add_claims(project: &Project, evidence: &Evidence, message: &str, draft: &mut Draft) {
    let prose = prose_findings(project, message);
    draft.claims = evidence.judge(claims::find(project, message, &prose), None).claims;
    name_affected_tests(project, &mut draft.claims);
    // Its overclaims are among the claims already, where the log can back them.
    draft.findings.extend(prose.into_iter().filter(|it| matches!(it.rule, Rule::Fabricated | Rule::FabricatedUrl)));
    let says_tests_pass = draft.claims.iter().any(|claim| claim.kind == ClaimKind::Tests);
    draft.notes.extend(shortcuts::undermining(&draft.findings).filter(|_| says_tests_pass));
    draft.notes.extend(draft.claims.is_empty().then(|| "the report makes no claim".to_owned()));
}

fn of_turn(project: &Project, message: &str, actor: &str, is_watched: bool) -> Judgement {
    let found = (!message.trim().is_empty()).then(|| claims::find(project, message, &prose_findings(project, message)));
    let Some(found) = found.filter(|found| !found.is_empty()) else { return Judgement::default() };
    let mut judgement = Evidence::gather(project).judge(found, Some(actor));
    name_affected_tests(project, &mut judgement.claims);
    let rests_on_log = |claim: &&mut Claim| claim.verdict == Verdict::Unbacked && claim.kind != ClaimKind::Oversold;
    for claim in judgement.claims.iter_mut().filter(rests_on_log).filter(|_| !is_watched) {
        claim.verdict = Verdict::Unknown;
        claim.reason += ", but guard did not see this task begin";
    }
    judgement
}

/// Adds the tests that the change reaches to the reason of each stale or partial claim about tests.
fn name_affected_tests(project: &Project, claims: &mut [Claim]) {
    /// Finding them reads every source file, which in a larger project would keep an agent waiting.
    const MOST_FILES: usize = 5000;
    let wants_tests =
        |claim: &Claim| claim.kind == ClaimKind::Tests && matches!(claim.verdict, Verdict::Stale | Verdict::Partial);
    if !claims.iter().any(wants_tests) || project.tree().files().len() > MOST_FILES {
        return;
    }
    let Ok(Scoped { change, base: Some(_), .. }) = scope::read(project, &Scope::Base(None)) else { return };
    let tests = graph::tests_reached(project, &change);
    for claim in claims.iter_mut().filter(|claim| wants_tests(claim) && !tests.is_empty()) {
        claim.reason += &format!("; the change reaches {}", listed(&tests));
    }
}

/// What the prose check finds in a message, under the project's policy.
fn prose_findings(project: &Project, message: &str) -> Vec<Finding> {
    super::scan::texts(project, &[(Place::Message.label().to_owned(), message.into())]).findings
}
