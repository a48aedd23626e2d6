//! Holds a receipt against the files as they are now.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Result, bail};
use ed25519_dalek::VerifyingKey;
use serde::Serialize;

use super::subjects::{self, Subjects};
use crate::audit::dsse;
use crate::audit::entry::{Entry, Event};
use crate::audit::log;
use crate::audit::proof::Assurance;
use crate::audit::statement::{Predicate, Receipt, Statement, Verdict};
use crate::project::{Project, scope};
use crate::report::Draft;
use crate::report::text::listed;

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
    pub assurance: Option<Assurance>,
    pub digest: String,
    pub files: usize,
    pub changed: Vec<Difference>,
    /// Other reasons not to rely on the receipt.
    pub faults: Vec<String>,
    pub notes: Vec<String>,
    /// Those of the notes that limit what a match means.
    #[serde(skip)]
    pub caveats: Vec<String>,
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

/// `base` is that of the change under review, if the caller knows it.
pub fn compare(project: &Project, file: &Path, key: Option<&VerifyingKey>, base: Option<&str>) -> Result<Comparison> {
    let Receipt { statement, envelope, digest } = Receipt::read(file)?;
    let Predicate { task, result, assurance, base: own_base, deleted, .. } = statement.predicate.clone();
    let (mut faults, mut notes, mut caveats) = (Vec::new(), Vec::new(), Vec::new());
    let base = base.map(str::to_owned).or_else(|| rebased(project, &statement)).or(own_base.clone());
    if let Some((then, now)) = own_base.zip(base.as_ref()).filter(|(then, now)| then != *now) {
        caveats.push(format!("its base has moved from {then:.10} to {now:.10}, so its checks ran on other code"));
    }
    let (changed, converted) = differences(project, &statement, file, base.as_deref())?;
    caveats.extend((!converted.is_empty()).then(|| format!("only the line ends differ in {}", listed(&converted))));
    match (key, &envelope) {
        (Some(key), Some(envelope)) if envelope.is_signed_by(key) => notes.push("it is signed by that key".to_owned()),
        (Some(_), Some(_)) => faults.push("the signature does not match the key and the content".to_owned()),
        (Some(_), None) => faults.push("the receipt is not signed".to_owned()),
        (None, Some(_)) => caveats.push("its signature was not checked; --key does that".to_owned()),
        (None, None) => {}
    }
    notes.extend(caveats.iter().cloned());
    faults.extend((!statement.passed()).then(|| "the receipt is for work that failed its checks".to_owned()));
    let entries = log::read(&project.root, usize::MAX, &["receipt"]).unwrap_or_default();
    let follows_head = |entry: &&Entry| statement.predicate.log.as_ref().is_some_and(|head| head.hash == entry.prev);
    match entries.iter().find(follows_head).map(|entry| (&entry.event, entry.seq)) {
        Some((Event::Receipt { digest: logged, .. }, seq)) if *logged == digest => {
            notes.push(format!("it is entry {seq} of this log"))
        }
        Some((_, seq)) => faults.push(format!("the receipt was edited: entry {seq} of the log has another digest")),
        None => notes.push("it is not in this checkout's log".to_owned()),
    }
    let files = statement.files().len() + statement.submodules().len() + deleted.len();
    Ok(Comparison { task, result, assurance, digest, files, changed, faults, notes, caveats })
}

/// The branch's present base, if that holds none of the receipt's work. Once the work has landed there, later commits
/// would hide behind it.
fn rebased(project: &Project, statement: &Statement) -> Option<String> {
    let then = statement.predicate.base.as_ref().filter(|_| statement.predicate.assurance.is_some())?;
    let git = project.git()?;
    let (then, now) = (git.commit(then)?, scope::base_commit(&git, None).ok()??);
    git.run(&["merge-base", "--is-ancestor", &then, &now]).ok()?;
    let stated = stated(statement);
    let has_landed = git.differing(&[&then, &now]).ok()?.iter().any(|path| stated.contains_key(&**path));
    (!has_landed).then_some(now)
}

/// Each path with its digest or its commit; None if the change deletes it.
fn stated(statement: &Statement) -> BTreeMap<&str, Option<&str>> {
    let present = statement.files().into_iter().chain(statement.submodules()).map(|(path, it)| (path, Some(it)));
    present.chain(statement.predicate.deleted.iter().map(|path| (&**path, None))).collect()
}

/// What differs from the receipt in `file`, and apart from that the files that differ in their line ends alone.
fn differences(
    project: &Project,
    statement: &Statement,
    file: &Path,
    base: Option<&str>,
) -> Result<(Vec<Difference>, Vec<String>)> {
    let stated = stated(statement);
    if let Some(path) = stated.keys().find(|path| project.relative(Path::new(path)).as_deref() != Some(**path)) {
        bail!("the receipt names {path}, which is not a path inside the project");
    }
    let list = if statement.predicate.assurance.is_some() { Subjects::changed } else { Subjects::changed_files };
    let Subjects { mut files, submodules } = list(project, base)?;
    let own = project.relative(&std::path::absolute(file)?);
    files.retain(|path| Some(path) != own.as_ref());
    files.extend(stated.keys().map(|path| (*path).to_owned()));
    let mut present = subjects::hash_all(project, &files)?;
    for path in statement.submodules().into_keys() {
        present.insert(path.to_owned(), subjects::submodule_commit(project, path)?);
    }
    present.extend(submodules.into_iter().map(|(path, commit)| (path, Some(commit))));
    let (mut changed, mut converted) = (Vec::new(), Vec::new());
    for (path, now) in present {
        let reason = match (stated.get(&*path), now.as_deref()) {
            (Some(then), now) if *then == now => continue,
            (Some(Some(then)), Some(_)) if subjects::differs_in_line_ends(project, &path, then) => {
                converted.push(path);
                continue;
            }
            (None, _) => "not in the receipt",
            (Some(None), _) => "restored",
            (_, None) => "deleted",
            _ => "changed",
        };
        changed.push(Difference { path, reason });
    }
    Ok((changed, converted))
}

/// Fails the report unless the receipt in `file` vouches for the change since `base`.
pub fn require(
    project: &Project,
    file: &Path,
    key: Option<&Path>,
    base: Option<&str>,
    draft: &mut Draft,
) -> Result<Comparison> {
    let comparison = compare(project, file, key.map(dsse::public_key).transpose()?.as_ref(), base)?;
    let objections = comparison.objections();
    if objections.is_empty() {
        let says = comparison.assurance.map(|it| format!(", and says it is {}", it.as_str())).unwrap_or_default();
        draft.notes.push(format!("the receipt for \"{}\" matches this change{says}", comparison.task));
    }
    draft.notes.extend(comparison.caveats.iter().map(|caveat| format!("the receipt: {caveat}")));
    draft.unmet.extend(objections.iter().map(|objection| format!("the receipt fails: {objection}")));
    Ok(comparison)
}
