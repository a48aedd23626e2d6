//! What the log adds to a gate's report: the claims of a message, and the files that no test run covers.

use jiff::Timestamp;
use rustc_hash::FxHashSet;

use crate::audit::proof::{Assurance, Proof};
use crate::audit::snapshot::Snapshot;
use crate::audit::texts;
use crate::claims::{self, Aftermath, ChecksRun, Evidence, Standing, Start, Tone};
use crate::project::config::Required;
use crate::project::scope::{self, Scope};
use crate::project::text::{self, Unreadable};
use crate::project::{Change, FileChange, Lang, Project};
use crate::report::text::listed;
use crate::report::{Claim, ClaimKind, Draft, Finding, Grounds, Place, Report, Rule, Threshold, Verdict};
use crate::syntax::meaning;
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
        /// The checks that must have passed on the present code.
        required: &'a [Required],
        /// How each kind of check stands is wanted too.
        lists_standings: bool,
    },
    /// An agent's last words, which are held against its own runs first.
    Turn(Turn<'a>),
}

#[derive(Clone, Copy)]
pub struct Turn<'a> {
    pub message: &'a str,
    pub actor: &'a str,
    /// guard saw the task begin, so a run that it did not see did not happen.
    pub is_watched: bool,
    /// None if it changed no file here.
    pub start: Option<Start<'a>>,
    /// When the hooks last recorded a check of its.
    pub last_run: Option<Timestamp>,
}

impl Default for Asked<'_> {
    fn default() -> Self {
        Self::Work {
            message: None,
            requires_coverage: false,
            lists_checks: false,
            required: &[],
            lists_standings: false,
        }
    }
}

/// What the log says, beside the claims.
#[derive(Default)]
pub struct Shown {
    /// The changed source files that a passing test run has seen, and those that none has.
    pub covered: Vec<String>,
    pub uncovered: Vec<String>,
    /// These three only if the request asked for the checks.
    pub checks: ChecksRun,
    pub proof: Option<Proof>,
    pub assurance: Assurance,
    /// How each kind of check stands, if the request asked. For a turn, the required kinds that are not backed.
    pub standings: Vec<Standing>,
    pub tone: Tone,
    pub aftermath: Aftermath,
    /// The runs that the hooks recorded are no longer in the log.
    pub is_log_lost: bool,
}

/// The report on the claims of one message. Nothing is logged.
pub fn judge_message(project: &Project, message: &str, threshold: Threshold) -> Report {
    let evidence = Evidence::gather(project);
    let mut claims = evidence.judge(claims::find(project, message, &prose_findings(project, message)), None);
    name_affected_tests(project, &mut claims);
    let mut draft = Draft { claims, notes: evidence.notes, ..Draft::default() };
    draft.notes.extend(draft.claims.is_empty().then(|| "the message makes no claim".to_owned()));
    draft.finalize(threshold)
}

pub(super) fn add(project: &Project, asked: &Asked, change: &Change, base: Option<&str>, draft: &mut Draft) -> Shown {
    match *asked {
        Asked::Nothing => Shown::default(),
        Asked::Turn(turn) => of_turn(project, turn, change, draft),
        Asked::Work { message, requires_coverage, lists_checks, required, lists_standings } => {
            let evidence =
                if message.is_some() || lists_checks { Evidence::gather(project) } else { Evidence::of_runs(project) }
                    .about(change);
            let required: Vec<ClaimKind> = required.iter().map(|it| it.kind()).collect();
            let kinds = if lists_standings { &ClaimKind::CHECKS[..] } else { &required };
            let standings = if kinds.is_empty() { Vec::new() } else { evidence.standings(kinds) };
            let unmet = standings.iter().filter(|it| required.contains(&it.kind) && it.verdict != Verdict::Backed);
            draft.unmet.extend(unmet.map(Standing::as_required));
            let red = standings.iter().filter(|it| it.is_red && !required.contains(&it.kind));
            draft.unmet.extend(red.map(|it| format!("red[{}] {}", it.kind.as_str(), it.reason)));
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
            let checks = if lists_checks { evidence.checks_run() } else { ChecksRun::default() };
            let proof = base.filter(|_| lists_checks).and_then(|base| evidence.fresh_proof(base));
            let assurance = assurance(&checks, proof.as_ref(), &uncovered);
            Shown { covered, uncovered, checks, proof, assurance, standings, ..Shown::default() }
        }
    }
}

fn assurance(checks: &ChecksRun, proof: Option<&Proof>, uncovered: &[String]) -> Assurance {
    // A script that guard cannot read backs no claim, but one that fails without the change has tested it.
    let is_unread = !checks.has_tests;
    match () {
        () if proof.is_some_and(Proof::is_strong) && ((checks.do_tests_pass && uncovered.is_empty()) || is_unread) => {
            Assurance::Proved
        }
        () if checks.do_tests_pass && uncovered.is_empty() => Assurance::Tested,
        () => Assurance::Unverified,
    }
}

fn add_claims(project: &Project, evidence: &Evidence, message: &str, draft: &mut Draft) {
    let prose = prose_findings(project, message);
    draft.claims = evidence.judge(claims::find(project, message, &prose), None);
    name_affected_tests(project, &mut draft.claims);
    // Its overclaims are among the claims already, where the log can back them.
    draft.findings.extend(prose.into_iter().filter(|it| matches!(it.rule, Rule::Fabricated | Rule::FabricatedUrl)));
    let says_tests_pass = draft.claims.iter().any(|claim| claim.kind == ClaimKind::Tests);
    draft.notes.extend(shortcuts::undermining(&draft.findings).filter(|_| says_tests_pass));
    draft.notes.extend(draft.claims.is_empty().then(|| "the report makes no claim".to_owned()));
}

fn of_turn(project: &Project, turn: Turn, change: &Change, draft: &mut Draft) -> Shown {
    let is_code = |file: &&FileChange| {
        let is_layout =
            || file.before.as_ref().zip(file.after.as_ref()).is_some_and(|(a, b)| meaning::is_same(&file.path, a, b));
        Lang::of_file(&file.path, file.text()).is_some()
            && project.left_out(&file.path, file.text()).is_none()
            && !is_layout()
    };
    let code: Vec<String> = change.files.iter().filter(is_code).map(|file| file.path.clone()).collect();
    let turn = Turn { start: turn.start.filter(|it| it.differs(project)), ..turn };
    let evidence =
        || if change.is_empty() { Evidence::gather(project) } else { Evidence::gather(project).about(change) };
    let (claims, shown) = judge_turn(project, turn, &code, evidence);
    draft.claims = claims;
    name_affected_tests(project, &mut draft.claims);
    shown
}

/// What the evidence says of a turn and its message. `code` are the source files whose meaning it changed.
pub fn judge_turn<'e>(
    project: &Project,
    turn: Turn,
    code: &[String],
    gather: impl FnOnce() -> Evidence<'e>,
) -> (Vec<Claim>, Shown) {
    let Turn { message, actor, is_watched, start, last_run } = turn;
    let found = (!message.trim().is_empty()).then(|| claims::find(project, message, &prose_findings(project, message)));
    let mut shown =
        Shown { tone: found.as_ref().map(claims::Statements::tone).unwrap_or_default(), ..Shown::default() };
    let found = found.filter(|found| !found.is_empty());
    if found.is_none() && start.is_none() {
        return (Vec::new(), shown);
    }
    let evidence = gather();
    shown.is_log_lost = last_run.is_some_and(|time| !evidence.has_run_since(actor, time));
    let mut claims = found.map(|found| evidence.judge(found, Some(actor))).unwrap_or_default();
    let doubt = if shown.is_log_lost {
        Some("the log was erased during this task")
    } else {
        (!is_watched).then_some("guard did not see this task begin")
    };
    for (claim, doubt) in claims.iter_mut().filter(|it| it.rests_on_absence()).filter_map(|it| Some((it, doubt?))) {
        claim.verdict = Verdict::Unknown;
        claim.reason += &format!(", but {doubt}");
    }
    if let Some(start) = start {
        shown.aftermath = evidence.aftermath(actor, start, code);
        let required: Vec<ClaimKind> = project.config.require.iter().map(|it| it.kind()).collect();
        let is_inner_code = |path: &String| Lang::of_path(path).is_some() && project.is_in_inner_checkout(path);
        if !required.is_empty() && (!code.is_empty() || start.files.keys().any(is_inner_code)) {
            shown.standings = evidence.standings(&required);
            shown.standings.retain(|standing| standing.verdict != Verdict::Backed);
        }
    }
    (claims, shown)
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
    let since_the_run = |grounds: &Grounds| {
        let (then, mut texts) =
            (Snapshot::load(&project.root, grounds.snapshot.as_ref()?)?, texts::Reader::new(&project.root));
        let sides = |path: &String| {
            let before = then
                .files
                .get(path)
                .map_or(Err(Unreadable::Missing), |hash| texts.text(path, hash).ok_or(Unreadable::Lost));
            (path.clone(), before, text::read(&project.root.join(path)))
        };
        Some(Change::of_sides(grounds.changed.iter().map(sides).collect::<Vec<_>>()))
    };
    let of_the_branch =
        || scope::read(project, &Scope::Base(None)).ok().filter(|it| it.base.is_some()).map(|it| it.change);
    let mut known: Vec<(Grounds, Vec<String>)> = Vec::new();
    for claim in claims.iter_mut().filter(|claim| wants_tests(claim)) {
        if !known.iter().any(|(grounds, _)| *grounds == claim.grounds) {
            let change = if claim.verdict == Verdict::Stale { since_the_run(&claim.grounds) } else { of_the_branch() };
            known
                .push((claim.grounds.clone(), change.map(|it| graph::tests_reached(project, &it)).unwrap_or_default()));
        }
        let reached = known
            .iter()
            .find(|(grounds, tests)| *grounds == claim.grounds && !tests.is_empty() && *tests != grounds.changed);
        claim.reason.extend(reached.map(|(_, tests)| format!("; the change reaches {}", listed(tests))));
    }
}

/// What the prose check finds in a message, under the project's policy.
fn prose_findings(project: &Project, message: &str) -> Vec<Finding> {
    super::scan::texts(project, &[(Place::Message.label().to_owned(), message.into())]).findings
}
