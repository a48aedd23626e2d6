//! Before and after an edit. A clean one starts no process, walks no tree and prints nothing.

use std::collections::BTreeMap;

use anyhow::Result;
use xxhash_rust::xxh3::xxh3_64;

use super::event::Answer;
use super::proposal::{self, Proposal, named_paths, own_path};
use super::tool_input::Edit;
use super::{Session, protect};
use crate::audit::listing::Content;
use crate::audit::{self, entry, texts};
use crate::project::Change;
use crate::project::config::{OnBlock, Profile};
use crate::project::text::{self, Text, Unreadable};
use crate::report::{Draft, Finding, Report, Severity, Threshold};
use crate::turn::wording;
use crate::turn::work::{self, PendingEdit};

impl Session<'_> {
    pub(super) fn before_edit(&mut self, edits: &[Edit]) -> Result<Answer> {
        if self.profile > Profile::Advisory
            && let Some(path) = protect::guarded(self.project, self.folder, edits)
        {
            self.log(&entry::Event::Notice { text: format!("refused an edit of {path}") });
            return Ok(self.refusal(format!(
                "guard refused this edit: {path} controls guard itself. If this is wrong, ask the user to make the change."
            )));
        }
        let mut answer = Answer::Pass;
        let mut judged = BTreeMap::new();
        if self.profile >= Profile::Diff || self.client.hears_before() {
            let Proposal { change, .. } = Proposal::of(self.project, self.folder, edits);
            if !change.is_empty() {
                let report = proposal::judge(self.project, &change)?;
                let objections =
                    proposal::objections(self.project, self.profile, &change, &report, &self.work().broken)?;
                if objections.is_empty() {
                    self.log_check("edit", &change, &report, false);
                    if self.client.hears_before()
                        || (report.findings.is_empty() && report.skipped.iter().all(|it| it.is_expected))
                    {
                        answer = self.note(&change, &report);
                        judged.extend(
                            change.files.iter().map(|file| (file.path.clone(), fingerprint(file.after.as_ref()))),
                        );
                    }
                } else {
                    answer = self.refusal(wording::refused_edit(&objections));
                    self.log_check("edit", &change, &Draft::of(objections).finalize(Threshold::Errors), true);
                }
            }
        }
        if !matches!(answer, Answer::Refuse(_)) {
            for path in self.own_paths(edits) {
                let pending = PendingEdit {
                    before: work::on_disk(self.project, &path, true).0,
                    judged: judged.get(&path).copied(),
                };
                self.work().edits.insert(path, pending);
            }
        }
        Ok(answer)
    }

    /// Judges what was not judged before: the client matched loosely, or hears nothing until now.
    pub(super) fn after_edit(&mut self, edits: &[Edit]) -> Result<Answer> {
        let (mut sides, mut files, mut is_judged) = (Vec::new(), BTreeMap::new(), true);
        for path in self.own_paths(edits) {
            let (after, text) = work::on_disk(self.project, &path, true);
            let PendingEdit { before, judged } = match self.work().edits.remove(&path) {
                Some(announced) => announced,
                None => PendingEdit { before: self.earlier_content(&path, text.as_deref(), edits), judged: None },
            };
            if before == after {
                continue;
            }
            let is_moved_away = text.is_none() && judged.is_none() && named_paths(edits).count() > edits.len();
            is_judged &= is_moved_away || judged == Some(fingerprint(text.as_ref()));
            sides.push((path.clone(), before.clone(), text));
            let subagent = self.subagent;
            self.work().changed(subagent, &path, before, after.clone());
            files.insert(path, after);
        }
        if !files.is_empty() {
            self.log(&entry::Event::Edit { files });
        }
        if is_judged {
            return Ok(Answer::Pass);
        }
        let mut texts = texts::Reader::new(&self.project.root);
        let change = Change::of_sides(sides.into_iter().map(|(path, before, text)| {
            let earlier =
                before.map_or(Err(Unreadable::Missing), |hash| texts.text(&path, &hash).ok_or(Unreadable::Lost));
            let now = text.map_or_else(|| text::read(&self.project.root.join(&path)), Ok);
            (path, earlier, now)
        }));
        let report = proposal::judge(self.project, &change)?;
        self.log_check("edit", &change, &report, false);
        Ok(self.note(&change, &report))
    }

    fn own_paths(&self, edits: &[Edit]) -> Vec<String> {
        let mut paths: Vec<String> =
            named_paths(edits).filter_map(|path| own_path(self.project, self.folder, path)).collect();
        paths.sort();
        paths.dedup();
        paths
    }

    /// What a file was before an edit that no event announced.
    fn earlier_content(&mut self, path: &str, now: Option<&str>, edits: &[Edit]) -> Content {
        if let Some((_, last)) = self.work().files.get(path).and_then(|steps| steps.last()) {
            return last.clone();
        }
        let mut own =
            edits.iter().rev().filter(|edit| own_path(self.project, self.folder, &edit.path).as_deref() == Some(path));
        let undone = now.and_then(|now| own.try_fold(now.to_owned(), |text, edit| edit.action.undo(&text)));
        match undone.map(|text| Ok(text.into())).or_else(|| Some(self.project.git()?.committed_text(path)))? {
            Ok(text) => Some(texts::keep(self.project, path, text.as_bytes())),
            Err(Unreadable::Missing) => None,
            // No text is kept under this hash, so the file counts as one whose earlier text is not known.
            Err(cause) => Some(audit::sha256(cause.to_string())),
        }
    }

    pub(super) fn refusal(&self, reason: String) -> Answer {
        let asks = self.project.config.hook_on_block == OnBlock::Ask && self.client.can_ask();
        if asks { Answer::Ask(reason) } else { Answer::Refuse(reason) }
    }

    /// The findings that the agent has not heard of yet.
    fn note(&mut self, change: &Change, report: &Report) -> Answer {
        let findings = || report.findings.iter().filter(|finding| finding.severity > Severity::Info);
        let callers = findings()
            .filter(|finding| finding.severity == Severity::Error && proposal::is_broken_caller(change, finding));
        self.work().broken.extend(callers.map(|finding| (finding.path.clone(), finding.symbol.clone())));
        let news: Vec<Finding> = findings().filter(|finding| self.work().is_news(finding)).cloned().collect();
        let mut lines = wording::lines(&news);
        let unchecked =
            report.skipped.iter().filter(|file| !file.is_expected && self.work().told.insert(file.path.clone()));
        lines.extend(unchecked.map(wording::not_checked));
        if lines.is_empty() { Answer::Pass } else { Answer::Note(wording::note(&lines)) }
    }
}

fn fingerprint(text: Option<&Text>) -> u64 {
    text.map_or(0, |text| xxh3_64(text.as_bytes()))
}
