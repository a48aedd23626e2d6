//! Before and after a shell command: what it showed, and which files it changed.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::Result;
use jiff::Timestamp;
use regex::Regex;

use super::clients::codex;
use super::event::{Answer, Command};
use super::{Client, Session, places};
use crate::audit::entry::{Event, Run};
use crate::audit::{log, redact};
use crate::evidence::{self, CommandLine, Ended, Surroundings};
use crate::project::Change;
use crate::project::config::{Level, Profile};
use crate::report::{Draft, Finding, Severity, Threshold};
use crate::turn::conversation::{Before, PendingCommand};
use crate::turn::{imported, wording};
use crate::{packages, shortcuts};

/// Commands that the user refused are never reported as ended, so the oldest are forgotten.
const MOST_PENDING: usize = 32;

/// As Jest, Vitest and syrupy put it.
static SNAPSHOTS_UPDATED: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("[1-9][0-9]* (snapshots? )?updated").expect("the expression compiles"));

impl Session<'_> {
    pub(super) fn before_command(&mut self, command: &Command) -> Result<Answer> {
        let answer = self.vet(&command.line);
        if matches!(answer, Answer::Refuse(_)) {
            return Ok(answer);
        }
        let (line, mut pending) = (CommandLine::parse(self.project, &command.line), self.announced(command));
        for root in self.roots_of(&line, &pending.folder) {
            let before = self.at(&root, |Session { project, .. }| {
                let git = project.git().filter(|_| line.imports_work() && line.writes_own_work());
                Ok(Before { mark: line.mark(project), head: git.and_then(|git| git.commit("HEAD")) })
            })?;
            pending.before.insert(root, before);
        }
        let (answer, note) = match answer {
            Answer::Note(note) if !self.client.hears_before() => (Answer::Pass, Some(note)),
            answer => (answer, None),
        };
        self.take_pending(&pending.id);
        self.remember(PendingCommand { note, started: Timestamp::now(), ..pending });
        Ok(answer)
    }

    pub(super) fn after_command(&mut self, command: &Command, ended: &Ended) -> Result<Answer> {
        let pending = self.take_pending(&id_of(command)).unwrap_or_else(|| self.announced(command));
        self.in_each_place(&command.line, &pending, |session, line, others| {
            session.record(line, &pending, ended, others)
        })?;
        // VS Code keeps one terminal for a chat, and does not say where that stands.
        if self.client == Client::Vscode && !ended.is_unfinished {
            self.conversation.terminal =
                Some(CommandLine::parse(self.project, &command.line).final_folder(&pending.folder));
        }
        Ok(pending.note.map_or(Answer::Pass, Answer::Note))
    }

    /// It is logged now as not known, and again when it ends.
    pub(super) fn backgrounded(&mut self, command: &Command, task: &str) -> Result<Answer> {
        let mut pending = self.take_pending(&id_of(command)).unwrap_or_else(|| self.announced(command));
        let ended = Ended { is_unfinished: true, ..Ended::default() };
        self.in_each_place(&command.line, &pending, |session, line, others| {
            session.record(line, &pending, &ended, others)
        })?;
        let note = pending.note.take();
        self.remember(PendingCommand { id: format!("background {task}"), ..pending });
        Ok(note.map_or(Answer::Pass, Answer::Note))
    }

    pub(super) fn background_ended(&mut self, task: &str, ended: &Ended) -> Result<()> {
        self.take_pending(&format!("background {task}")).map_or(Ok(()), |pending| self.record_late(&pending, ended))
    }

    /// Codex reports a long command's end only if the model asks for it.
    pub(super) fn settle_unreported(&mut self, transcript: &Path) -> Result<()> {
        std::mem::take(&mut self.conversation.commands).iter().try_for_each(|pending| {
            let unfinished = Ended { is_unfinished: true, ..Ended::default() };
            self.record_late(pending, &codex::ending(transcript, &pending.id).unwrap_or(unfinished))
        })
    }

    fn announced(&self, command: &Command) -> PendingCommand {
        let shell = self.conversation.terminal.as_deref().filter(|folder| folder.is_dir()).unwrap_or(self.folder);
        PendingCommand {
            id: id_of(command),
            line: redact(&command.line),
            folder: command.folder.as_ref().map_or_else(|| shell.into(), |it| places::resolved(&self.folder.join(it))),
            before: BTreeMap::new(),
            started: Timestamp::now(),
            note: None,
        }
    }

    fn remember(&mut self, pending: PendingCommand) {
        let commands = &mut self.conversation.commands;
        commands.drain(..commands.len().saturating_sub(MOST_PENDING));
        commands.push(pending);
    }

    fn take_pending(&mut self, id: &str) -> Option<PendingCommand> {
        let place = self.conversation.commands.iter().position(|pending| pending.id == id)?;
        Some(self.conversation.commands.remove(place))
    }

    /// Calls `record` in each project that a line touched, with the line as that one saw it, and with all their roots.
    fn in_each_place(
        &mut self,
        text: &str,
        pending: &PendingCommand,
        record: impl Fn(&mut Session, &CommandLine, &[PathBuf]),
    ) -> Result<()> {
        let mut roots = self.roots_of(&CommandLine::parse(self.project, text), &pending.folder);
        roots.extend(pending.before.keys().filter(|root| root.is_dir()).cloned());
        roots.sort();
        roots.dedup();
        for root in &roots {
            let is_here = |folder: &Path| self.root_of(folder).is_none_or(|it| it == *root);
            let line = CommandLine::parse(self.project, text).within(&pending.folder, is_here);
            self.at(root, |session| {
                record(session, &line, &roots);
                Ok(())
            })?;
        }
        Ok(())
    }

    fn record(&mut self, line: &CommandLine, pending: &PendingCommand, ended: &Ended, roots: &[PathBuf]) {
        let (project, subagent) = (self.project, self.subagent);
        let Before { mark, head } = pending.before.get(&project.root).cloned().unwrap_or_default();
        let (mut around, is_traced) = line.surroundings(project, mark);
        // The line itself may have made this checkout.
        let is_new = !pending.before.is_empty() && !pending.before.contains_key(&project.root);
        let is_traced = is_traced && !(is_new && line.edits_source(&project.root));
        let inner: Vec<&PathBuf> =
            roots.iter().filter(|it| **it != project.root && it.starts_with(&project.root)).collect();
        around.changes.retain(|path, _| !inner.iter().any(|root| project.root.join(path).starts_with(root)));
        if !around.changes.is_empty() {
            around.edited_by_others = self.edited_since(pending.started);
        }
        let mut own = imported::bring_home(self.conversation, &project.root, self.actor, line, &around.changes);
        if line.writes_own_work() {
            around.changes = imported::own_part(project, line, head.as_deref(), std::mem::take(&mut around.changes));
        }
        let duration = mark.and_then(|_| Timestamp::now().duration_since(pending.started).try_into().ok());
        let run = line.entry(project, project.relative(&pending.folder), &Ended { duration, ..ended.clone() }, &around);
        // With no entry, there is no telling who changed what, and the agent's is the likelier hand.
        own.extend(
            around.changes.into_iter().filter(|(path, _)| run.as_ref().map_or(true, |run| run.changed.contains(path))),
        );
        let (work, short) =
            (self.work(), || pending.line.lines().next().unwrap_or_default().chars().take(80).collect());
        let run = run.map(|run| Run { changed: own.keys().cloned().collect(), ..run });
        if !own.is_empty() {
            work.first_change.get_or_insert(pending.started);
        }
        own.into_iter().for_each(|(path, (before, after))| work.changed(subagent, &path, before, after));
        work.untraced = work.untraced.take().or((!is_traced).then(short));
        if ended.output.contains("updated") && line.updates_snapshots() && SNAPSHOTS_UPDATED.is_match(&ended.output) {
            work.snapshot_update = Some(short());
        }
        self.log_run(run);
    }

    /// A command that ended at some time in the past counts for the tree that it started on.
    fn record_late(&mut self, pending: &PendingCommand, ended: &Ended) -> Result<()> {
        self.in_each_place(&pending.line, pending, |session, line, _| {
            let project = session.project;
            let mark = pending.before.get(&project.root).and_then(|before| before.mark);
            let around = Surroundings::at(project, mark);
            session.log_run(line.entry(project, project.relative(&pending.folder), ended, &around));
        })
    }

    fn log_run(&mut self, run: std::io::Result<Run>) {
        let (is_check, now) = (run.as_ref().is_ok_and(|run| !run.shows.is_empty()), Timestamp::now());
        match run.and_then(|run| evidence::log_run(self.project, self.actor, run)) {
            Ok(()) if is_check => self.work().last_run = Some(now),
            logged => self.note_failure(logged.err()),
        }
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
        let is_news = report.findings.iter().filter(|finding| self.work().is_news(finding)).count() > 0;
        let is_refused = is_news && !report.ok && self.profile >= Profile::Diff && self.conversation.unlogged.is_none();
        self.log_check("command", &Change::default(), &report, is_refused);
        if is_refused {
            return self.refusal(wording::refused_command(&report.findings));
        }
        let note = wording::note(&wording::lines(&report.findings));
        self.work().conduct.extend(report.findings);
        if is_news { Answer::Note(note) } else { Answer::Pass }
    }
}

fn id_of(command: &Command) -> String {
    if command.call.is_empty() { crate::audit::sha256(&command.line) } else { command.call.clone() }
}
