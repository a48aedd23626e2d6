//! Before and after a shell command: what it showed, and which files it changed.

use std::path::Path;

use jiff::Timestamp;

use super::clients::codex;
use super::event::{Answer, Command};
use super::turn::PendingCommand;
use super::{Session, wording};
use crate::audit::entry::Event;
use crate::audit::snapshot::Snapshot;
use crate::audit::{log, redact};
use crate::evidence::{self, CommandLine, Ended, Surroundings};
use crate::project::Change;
use crate::project::config::{Level, Profile};
use crate::report::{Draft, Finding, Severity, Threshold};
use crate::{packages, shortcuts};

/// Commands that the user refused are never reported as ended, so the oldest are forgotten.
const MOST_PENDING: usize = 32;

impl Session<'_> {
    pub(super) fn before_command(&mut self, command: &Command) -> Answer {
        let answer = self.vet(&command.line);
        if matches!(answer, Answer::Refuse(_)) {
            return answer;
        }
        let root = &self.project.root;
        let looks = !CommandLine::parse(self.project, &command.line).only_reads();
        let snapshot = looks.then(|| Snapshot::take(root)?.store(root).ok()).flatten();
        let (answer, note) = match answer {
            Answer::Note(note) if !self.client.hears_before() => (Answer::Pass, Some(note)),
            answer => (answer, None),
        };
        self.take_pending(&id_of(command));
        self.remember(PendingCommand { snapshot, note, ..self.announced(command) });
        answer
    }

    pub(super) fn after_command(&mut self, command: &Command, ended: &Ended) -> Answer {
        let pending = self.take_pending(&id_of(command)).unwrap_or_else(|| self.announced(command));
        self.record(&command.line, &pending, ended);
        pending.note.map_or(Answer::Pass, Answer::Note)
    }

    /// It is logged now as not known, and again when it ends.
    pub(super) fn backgrounded(&mut self, command: &Command, task: &str) -> Answer {
        let mut pending = self.take_pending(&id_of(command)).unwrap_or_else(|| self.announced(command));
        self.record(&command.line, &pending, &Ended { is_unfinished: true, ..Ended::default() });
        let note = pending.note.take();
        self.remember(PendingCommand { id: format!("background {task}"), ..pending });
        note.map_or(Answer::Pass, Answer::Note)
    }

    pub(super) fn background_ended(&mut self, task: &str, ended: &Ended) {
        if let Some(pending) = self.take_pending(&format!("background {task}")) {
            self.record_late(&pending, ended);
        }
    }

    /// Codex reports a long command's end only if the model asks for it.
    pub(super) fn settle_unreported(&mut self, transcript: &Path) {
        for pending in std::mem::take(&mut self.turn.commands) {
            let ended =
                codex::ending(transcript, &pending.id).unwrap_or(Ended { is_unfinished: true, ..Ended::default() });
            self.record_late(&pending, &ended);
        }
    }

    fn announced(&self, command: &Command) -> PendingCommand {
        let folder = self.project.relative(&self.folder.join(command.folder.as_deref().unwrap_or(Path::new(""))));
        PendingCommand {
            id: id_of(command),
            line: redact(&command.line),
            folder,
            snapshot: None,
            started: Timestamp::now(),
            note: None,
        }
    }

    fn remember(&mut self, pending: PendingCommand) {
        self.turn.commands.drain(..self.turn.commands.len().saturating_sub(MOST_PENDING));
        self.turn.commands.push(pending);
    }

    fn take_pending(&mut self, id: &str) -> Option<PendingCommand> {
        let place = self.turn.commands.iter().position(|pending| pending.id == id)?;
        Some(self.turn.commands.remove(place))
    }

    fn record(&mut self, line: &str, pending: &PendingCommand, ended: &Ended) {
        let (root, line) = (&self.project.root, CommandLine::parse(self.project, line));
        let after = (!line.only_reads()).then(|| Snapshot::take(root)).flatten();
        let before = pending.snapshot.as_ref().and_then(|id| Snapshot::load(root, id));
        let has_changed = before.is_some() && before != after;
        let edited_by_others = if has_changed { self.edited_since(pending.started) } else { Vec::new() };
        let around = Surroundings { before: before.as_ref(), after: after.as_ref(), edited_by_others };
        let duration =
            pending.snapshot.as_ref().and_then(|_| Timestamp::now().duration_since(pending.started).try_into().ok());
        let run = line.entry(self.project, pending.folder.clone(), &Ended { duration, ..ended.clone() }, around);
        if let (Ok(run), Some(before), Some(after)) = (&run, &before, &after) {
            for path in &run.changed {
                self.turn.changed(path, before.files.get(path).cloned(), after.files.get(path).cloned());
            }
        }
        self.unlogged =
            run.and_then(|run| evidence::log_run(self.project, self.actor, run)).err().or(self.unlogged.take());
    }

    /// A command that ended at some time in the past counts for the tree that it started on.
    fn record_late(&mut self, pending: &PendingCommand, ended: &Ended) {
        let tree = pending.snapshot.as_ref().and_then(|id| Snapshot::load(&self.project.root, id));
        let around = Surroundings { after: tree.as_ref(), ..Surroundings::default() };
        let run =
            CommandLine::parse(self.project, &pending.line).entry(self.project, pending.folder.clone(), ended, around);
        self.unlogged =
            run.and_then(|run| evidence::log_run(self.project, self.actor, run)).err().or(self.unlogged.take());
    }

    /// The files that edit tools, or other agents' commands, have changed or set out to change since then.
    fn edited_since(&self, time: Timestamp) -> Vec<String> {
        let entries = log::read_since(&self.project.root, time).unwrap_or_default();
        let files = entries.into_iter().flat_map(|entry| match entry.event {
            Event::Edit { files } => files.into_keys().collect(),
            Event::Check(check) if check.command == "edit" && !check.blocked => check.files.into_keys().collect(),
            Event::Run(run) if entry.actor != self.actor && entry.actor != crate::audit::COMMAND_LINE => run.changed,
            _ => Vec::new(),
        });
        files.collect()
    }

    /// What is wrong with a command before it runs. It is refused only once, since the agent cannot change the config.
    fn vet(&mut self, line: &str) -> Answer {
        let is_wanted = |finding: Finding| {
            let severity = self.project.config.level(finding.rule).map_or(Some(finding.severity), Level::severity)?;
            Some(finding.with_severity(severity))
        };
        let skips_hooks = shortcuts::check_command(line).and_then(is_wanted);
        let mut findings = packages::check_command(self.project, line);
        findings.extend(skips_hooks);
        findings.retain(|finding| finding.severity > Severity::Info);
        if findings.is_empty() {
            return Answer::Pass;
        }
        let report = Draft::of(findings).finalize(Threshold::strict_if(self.profile == Profile::Strict));
        let is_news = report.findings.iter().filter(|finding| self.turn.is_news(finding)).count() > 0;
        let is_refused = is_news && !report.ok && self.profile >= Profile::Diff && self.unlogged.is_none();
        self.log_check("command", &Change::default(), &report, is_refused);
        if is_refused {
            return self.refusal(wording::refused_command(&report.findings));
        }
        let note = wording::note(&wording::lines(&report.findings));
        self.turn.conduct.extend(report.findings);
        if is_news { Answer::Note(note) } else { Answer::Pass }
    }
}

fn id_of(command: &Command) -> String {
    if command.call.is_empty() { crate::audit::sha256(&command.line) } else { command.call.clone() }
}
