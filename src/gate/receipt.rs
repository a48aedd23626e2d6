//! Writes a receipt for a change, and holds one against the files as they are now.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use ed25519_dalek::{SigningKey, VerifyingKey};
use jiff::Timestamp;
use serde::Serialize;
use sha2::{Digest, Sha256};

use super::evidence::{Asked, Shown};
use super::policy::Policy;
use super::{Outcome, Subject};
use crate::audit::dsse::{self, Envelope};
use crate::audit::entry::{Attested, Basis, Event, Status};
use crate::audit::log::{self, Writer};
use crate::audit::statement::{self, Predicate, Receipt, Statement, Verdict};
use crate::audit::{self, redact};
use crate::project::scope::{self, Scope};
use crate::project::{Project, files, paths, state};
use crate::report::{Draft, Report, Threshold, text};
use crate::{graph, parallel, shortcuts};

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
    let Request { task, scope, threshold, policy, asserted, files: named, notes, message, key, folder, copy } = request;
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
    let request = super::Request { policy, threshold, evidence, logged_as: Some(actor), ..super::Request::default() };
    let Outcome { mut report, change, base, shown: Shown { uncovered, observed, .. }, .. } =
        super::run(project, Subject::Scope(scope), request)?;
    let mut paths = changed_paths(project, base.as_deref())?;
    paths.extend(named);
    let own = [&copy, &folder]
        .map(|path| path.as_deref().and_then(|path| project.relative(path)).filter(|path| !path.is_empty()));
    paths.retain(|path| !own.iter().flatten().any(|own| Path::new(path).starts_with(own)));
    let hashes = hash_all(project, &paths)?;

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
        [gate].into_iter().chain(observed).chain(asserted.into_iter().map(as_asserted)).collect();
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
        time: Timestamp::from_second(Timestamp::now().as_second())?,
        guard: env!("CARGO_PKG_VERSION").to_owned(),
        base,
        deleted: hashes.iter().filter(|(_, hash)| hash.is_none()).map(|(path, _)| path.clone()).collect(),
        checks,
        findings: logged.findings,
        claims: logged.claims,
        uncovered,
        structure,
        notes: notes.iter().map(|note| redact(note)).collect(),
        log: writer.as_ref().map(|writer| writer.head.clone()),
    };
    let statement =
        Statement::new(hashes.into_iter().filter_map(|(path, hash)| Some((path, hash?))).collect(), predicate);
    let mut content = serde_json::to_string_pretty(&statement)? + "\n";
    if let Some(key) = &key {
        content = serde_json::to_string(&Envelope::sign(content.as_bytes(), key))? + "\n";
    }
    let receipt = Receipt::parse(&content)?;
    let path = store(project, folder, copy, &content, statement.predicate.time)?;
    let shown = project.relative(&path).unwrap_or_else(|| path.display().to_string());
    let entry = Event::Receipt {
        ok: statement.passed(),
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

/// Every path that differs from `base`, images and all; with no base, every file.
fn changed_paths(project: &Project, base: Option<&str>) -> Result<BTreeSet<String>> {
    let paths = match project.git().zip(base) {
        Some((git, base)) => {
            let commit = git
                .commit(base)
                .with_context(|| format!("the receipt's base {base:.12} is not in this clone; fetch it"))?;
            scope::changed_on_disk(project, &git, &commit)?.into_iter().map(|file| file.path).collect()
        }
        None => files::list(&project.root),
    };
    let is_folder =
        |path: &str| paths::on_disk(&project.root.join(path)).symlink_metadata().is_ok_and(|found| found.is_dir());
    Ok(paths.into_iter().filter(|path| !is_folder(path)).collect())
}

/// None for a file that is not there. A link's digest is that of its target's name, as in git.
fn hash_all(project: &Project, paths: &BTreeSet<String>) -> Result<BTreeMap<String, Option<String>>> {
    let hash = |path: &str| -> std::io::Result<Option<String>> {
        let file = paths::on_disk(&project.root.join(path)).into_owned();
        match file.symlink_metadata() {
            Ok(found) if found.is_symlink() => {
                Ok(Some(audit::sha256(std::fs::read_link(file)?.as_os_str().as_encoded_bytes())))
            }
            Ok(found) if found.is_file() => {
                let (mut file, mut hasher, mut chunk) = (std::fs::File::open(file)?, Sha256::new(), vec![0; 64 << 10]);
                while let count @ 1.. = file.read(&mut chunk)? {
                    hasher.update(&chunk[..count]);
                }
                Ok(Some(hex::encode(hasher.finalize())))
            }
            _ => Ok(None),
        }
    };
    let entry = |path: &&String| Ok(((*path).clone(), hash(path).with_context(|| format!("cannot read {path}"))?));
    parallel::map(&paths.iter().collect::<Vec<_>>(), entry).into_iter().collect()
}

#[derive(Debug, Serialize)]
pub struct Difference {
    pub path: String,
    /// "changed", "deleted", "restored" or "not in the receipt".
    pub reason: &'static str,
}

#[derive(Debug, Serialize)]
pub struct Comparison {
    pub task: String,
    pub result: Verdict,
    pub digest: String,
    pub files: usize,
    pub changed: Vec<Difference>,
    /// Other reasons not to rely on the receipt.
    pub faults: Vec<String>,
    pub notes: Vec<String>,
}

impl Comparison {
    /// Why the receipt does not vouch for the present code. Empty if it does.
    pub fn objections(&self) -> Vec<String> {
        let line = |file: &Difference| match file.reason {
            "not in the receipt" => format!("{} has changed, and is not in the receipt", file.path),
            reason => format!("{} was {reason} after the receipt", file.path),
        };
        self.changed.iter().map(line).chain(self.faults.iter().cloned()).collect()
    }
}

/// `base` is that of the change under review, if it is not the receipt's own.
pub fn compare(project: &Project, file: &Path, key: Option<&VerifyingKey>, base: Option<&str>) -> Result<Comparison> {
    let Receipt { statement, envelope, digest } = Receipt::read(file)?;
    let mut stated: BTreeMap<&str, Option<&str>> =
        statement.files().into_iter().map(|(path, hash)| (path, Some(hash))).collect();
    stated.extend(statement.predicate.deleted.iter().map(|path| (&**path, None)));
    if let Some(path) = stated.keys().find(|path| project.relative(Path::new(path)).as_deref() != Some(**path)) {
        bail!("the receipt names {path}, which is not a path inside the project");
    }
    let mut paths = changed_paths(project, base.or(statement.predicate.base.as_deref()))?;
    let own = project.relative(&std::path::absolute(file)?);
    paths.retain(|path| Some(path) != own.as_ref());
    paths.extend(stated.keys().map(|path| (*path).to_owned()));
    let difference = |(path, now): (String, Option<String>)| {
        let reason = match (stated.get(&*path), now.as_deref()) {
            (Some(then), now) if *then == now => return None,
            (None, _) => "not in the receipt",
            (Some(None), _) => "restored",
            (_, None) => "deleted",
            _ => "changed",
        };
        Some(Difference { path, reason })
    };
    let changed = hash_all(project, &paths)?.into_iter().filter_map(difference).collect();

    let (mut faults, mut notes) = (Vec::new(), Vec::new());
    match (key, &envelope) {
        (Some(key), Some(envelope)) if envelope.is_signed_by(key) => notes.push("it is signed by that key".to_owned()),
        (Some(_), Some(_)) => faults.push("the signature does not match the key and the content".to_owned()),
        (Some(_), None) => faults.push("the receipt is not signed".to_owned()),
        (None, Some(_)) => notes.push("its signature was not checked; --key does that".to_owned()),
        (None, None) => {}
    }
    faults.extend((!statement.passed()).then(|| "the receipt is for work that failed its checks".to_owned()));
    let entries = log::read(&project.root, usize::MAX, &["receipt"]).unwrap_or_default();
    let follows_head =
        |entry: &&audit::entry::Entry| statement.predicate.log.as_ref().is_some_and(|head| head.hash == entry.prev);
    match entries.iter().find(follows_head).map(|entry| (&entry.event, entry.seq)) {
        Some((Event::Receipt { digest: logged, .. }, seq)) if *logged == digest => {
            notes.push(format!("it is entry {seq} of this log"))
        }
        Some((_, seq)) => faults.push(format!("the receipt was edited: entry {seq} of the log has another digest")),
        None => notes.push("it is not in this checkout's log".to_owned()),
    }
    let (files, Predicate { task, result, .. }) = (stated.len(), statement.predicate.clone());
    Ok(Comparison { task, result, digest, files, changed, faults, notes })
}

/// Fails the report unless the receipt in `file` vouches for the change since `base`.
pub(super) fn require(
    project: &Project,
    file: &Path,
    key: Option<&Path>,
    base: Option<&str>,
    draft: &mut Draft,
) -> Result<Comparison> {
    let comparison = compare(project, file, key.map(dsse::public_key).transpose()?.as_ref(), base)?;
    let objections = comparison.objections();
    draft
        .notes
        .extend(objections.is_empty().then(|| format!("the receipt for \"{}\" matches this change", comparison.task)));
    draft.unmet.extend(objections.iter().map(|objection| format!("the receipt fails: {objection}")));
    Ok(comparison)
}
