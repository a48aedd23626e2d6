//! Writes a receipt for a change.

mod compare;
mod subjects;
mod test_changes;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use ed25519_dalek::SigningKey;
use jiff::Timestamp;

use super::evidence::{Asked, Shown};
use super::policy::Policy;
use super::{Outcome, Subject};
use crate::audit::dsse::Envelope;
use crate::audit::entry::{Attested, Basis, Event, Status};
use crate::audit::log::{self, Writer};
use crate::audit::statement::{self, Predicate, Receipt, Statement, Verdict};
use crate::audit::{self, redact, review};
use crate::project::scope::Scope;
use crate::project::{Project, state};
use crate::report::{Report, Threshold, text};
use crate::{graph, shortcuts};
pub(super) use compare::require;
pub use compare::{Comparison, compare};
use subjects::Subjects;

/// A receipt names this many files that were not checked.
const MOST_UNCHECKED: usize = 50;

pub struct Request {
    pub task: String,
    pub scope: Scope,
    pub threshold: Threshold,
    pub policy: Policy,
    /// What the caller says was checked.
    pub asserted: Vec<Attested>,
    /// Files to bind besides those that changed, relative to the root.
    pub files: Vec<String>,
    pub notes: Vec<String>,
    /// A completion report whose claims are judged.
    pub message: Option<String>,
    pub coverage: Vec<PathBuf>,
    pub key: Option<SigningKey>,
    /// The folder for the receipt, if not `.guard/receipts`.
    pub folder: Option<PathBuf>,
    /// A file that gets a copy.
    pub copy: Option<PathBuf>,
}

pub struct Issued {
    pub receipt: Receipt,
    pub path: PathBuf,
    /// The gate's own report.
    pub report: Report,
}

pub fn issue(project: &Project, actor: &str, request: Request) -> Result<Issued> {
    let Request { task, scope, threshold, policy, asserted, files: named, notes, message, coverage, key, folder, copy } =
        request;
    ensure!(!task.trim().is_empty(), "the task needs a name");
    if let Some(path) = named.iter().find(|path| !project.tree().is_file(&project.root.join(path))) {
        bail!("cannot bind {path}: no such file");
    }
    let evidence = Asked::Work {
        message: message.as_deref(),
        requires_coverage: false,
        lists_checks: true,
        required: &[],
        lists_standings: false,
    };
    let (coverage, logged_as) = (&coverage[..], Some(actor));
    let request = super::Request { policy, threshold, evidence, coverage, logged_as, ..super::Request::default() };
    let Outcome { mut report, change, base, shown, coverage, .. } =
        super::run(project, Subject::Scope(scope), request)?;
    let Shown { uncovered, checks: run, proof, assurance, .. } = shown;
    let Subjects { files: mut paths, submodules } = Subjects::changed(project, base.as_deref())?;
    paths.extend(named);
    let own = [&copy, &folder]
        .map(|path| path.as_deref().and_then(|path| project.relative(path)).filter(|path| !path.is_empty()));
    paths.retain(|path| !own.iter().flatten().any(|own| Path::new(path).starts_with(own)));
    let hashes = subjects::hash_all(project, &paths)?;

    let is_as_judged =
        |(path, judged): &(&str, &str)| project.tree().read(&project.root.join(path)).is_ok_and(|now| *now == **judged);
    if let Some((path, _)) = audit::judged(&change).find(|file| !is_as_judged(file)) {
        bail!("{path} changed while it was being checked; try again");
    }

    let status = if report.ok { Status::Pass } else { Status::Fail };
    let gate = Attested {
        tool: "guard gate".to_owned(),
        status,
        basis: Basis::Observed,
        summary: Some(text::summary(&report)),
    };
    let checks: Vec<Attested> =
        [gate].into_iter().chain(run.fresh).chain(asserted.into_iter().map(as_asserted)).collect();
    let logged = audit::check_of("gate", &report);
    let undermined = shortcuts::undermining(&report.findings);
    let unchecked = report.skipped.iter().take(MOST_UNCHECKED).map(|file| text::not_checked(file, ""));
    let more =
        report.skipped.len().checked_sub(MOST_UNCHECKED + 1).map(|more| format!("not checked: {} more", more + 1));
    let notes: Vec<String> = undermined.into_iter().chain(unchecked).chain(more).chain(notes).collect();
    let mut structure = if base.is_some() { graph::structure::of_change(project, &change) } else { Vec::new() };
    // A default value may be a secret.
    for signature in
        structure.iter_mut().flat_map(|difference| difference.before.iter_mut().chain(&mut difference.after))
    {
        *signature = redact(signature);
    }
    let mut writer = Writer::open(&project.root).ok();
    let predicate = Predicate {
        task: redact(&task),
        result: if checks.iter().any(|check| check.status == Status::Fail) { Verdict::Failed } else { Verdict::Passed },
        assurance: Some(assurance),
        time: Timestamp::from_second(Timestamp::now().as_second())?,
        guard: env!("CARGO_PKG_VERSION").to_owned(),
        base,
        deleted: hashes.iter().filter(|(_, hash)| hash.is_none()).map(|(path, _)| path.clone()).collect(),
        checks,
        findings: logged.findings,
        claims: logged.claims,
        uncovered,
        structure,
        proof,
        coverage,
        stale: run.stale,
        tests: test_changes::of(&change, &report),
        notes: notes.iter().map(|note| redact(note)).collect(),
        log: writer.as_ref().map(|writer| writer.head.clone()),
    };
    let files = hashes.into_iter().filter_map(|(path, hash)| Some((path, hash?))).collect();
    let statement = Statement::new(files, submodules, predicate);
    let mut content = serde_json::to_string_pretty(&statement)? + "\n";
    if let Some(key) = &key {
        content = serde_json::to_string(&Envelope::sign(content.as_bytes(), key))? + "\n";
    }
    let receipt = Receipt::parse(&content)?;
    let path = store(project, folder, copy, &content, statement.predicate.time)?;
    let shown = project.relative(&path).unwrap_or_else(|| path.display().to_string());
    let entry = Event::Receipt {
        ok: statement.passed(),
        assurance: Some(assurance),
        review: review::plain(&statement.predicate),
        task: statement.predicate.task,
        path: shown,
        digest: receipt.digest.clone(),
    };
    report
        .notes
        .extend(writer.as_mut().and_then(|writer| writer.append(actor, &entry).err()).as_ref().map(audit::not_logged));
    Ok(Issued { receipt, path, report })
}

/// Logs checks that guard was only told of, and gives the entry's number.
pub fn record(
    project: &Project,
    actor: &str,
    task: &str,
    checks: Vec<Attested>,
    files: Vec<String>,
    notes: &[String],
) -> Result<u64> {
    ensure!(!task.trim().is_empty(), "the task needs a name");
    let (checks, notes) =
        (checks.into_iter().map(as_asserted).collect(), notes.iter().map(|note| redact(note)).collect());
    let head = log::append(&project.root, actor, &Event::Record { task: redact(task), checks, files, notes });
    head.map(|head| head.seq).map_err(|error| anyhow::anyhow!(audit::not_logged(&error)))
}

fn as_asserted(check: Attested) -> Attested {
    Attested {
        tool: redact(&check.tool),
        basis: Basis::Asserted,
        summary: check.summary.as_deref().map(redact),
        ..check
    }
}

/// The path to tell the user: the copy's, if there is one.
fn store(
    project: &Project,
    folder: Option<PathBuf>,
    copy: Option<PathBuf>,
    content: &str,
    time: Timestamp,
) -> Result<PathBuf> {
    let keep = || {
        let folder = folder.map_or_else(
            || state::prepare(&project.root, statement::FOLDER),
            |folder| std::fs::create_dir_all(&folder).map(|()| folder),
        )?;
        let stamp = time.strftime("%Y%m%dT%H%M%S");
        let mut names =
            (1..).map(|n| folder.join(if n == 1 { format!("{stamp}.json") } else { format!("{stamp}-{n}.json") }));
        let path = names.find(|path| path.symlink_metadata().is_err()).unwrap_or_default();
        state::write_atomically(&path, content.as_bytes()).map(|()| path)
    };
    match (keep(), copy) {
        (_, Some(copy)) => {
            state::write_atomically(&copy, content.as_bytes())
                .with_context(|| format!("cannot write {}", copy.display()))?;
            Ok(copy)
        }
        (kept, None) => kept.context("cannot write the receipt; --output FILE puts it elsewhere"),
    }
}
