//! One run of a runner that the table knows: how it ended, what it covered, and how to repeat it.

use super::arguments::{self, Argument};
use super::members::{Members, Picked, above};
use super::observe::{Frame, Observer, OutputVisibility, Seen};
use super::program::{Invocation, program_name};
use super::rerun::{Rerun, Typed};
use super::runners::{Operands, Runner, TABLE};
use super::selection::{Asked, Part, Selection};
use super::summary::{self, Reading};
use super::typescript;
use crate::audit::entry::{Observation, Outcome};
use crate::project::text;
use crate::report::ClaimKind;
use crate::syntax::shell;

pub(super) const NOT_FOUND: i32 = 127;
pub(super) const TIMED_OUT: i32 = 124;
pub(super) const INTERRUPTED: i32 = 130;
/// These are on the PATH, not among a package's own programs.
const RUNTIMES: [&str; 4] = ["node", "bun", "deno", "php"];

impl Observer<'_, '_> {
    pub(super) fn check(&self, runner: &Runner, call: &Invocation, typed: &Typed, frame: &Frame) -> Seen {
        let arguments = arguments::parse(runner, &call.words, &call.arguments);
        let mut rerun = Rerun::of(typed, call.wrapped);
        let mut is_bad_advice = rerun.disarm(runner, call, &arguments);

        let picked = call.picked.clone().map(|picked| with_qualified_tasks(picked, call, &arguments));
        let takes_all = |picked: &Picked| !picked.says_any() && call.has_any(&runner.recursive);
        let picked = picked.filter(|picked| !takes_all(picked));
        let members = picked.as_ref().and_then(|picked| self.members(picked, frame.place()));
        let frame = &match &members {
            // `pnpm --filter cart exec vitest`
            Some(members) if picked.as_ref().is_some_and(Picked::enters_members) => {
                Frame { repeats: frame.repeats || members.chosen.len() > 1, ..frame.at(members.package()) }
            }
            _ => frame.clone(),
        };
        let asked =
            Asked { runner, words: &call.words, arguments: &arguments, folder: frame.place(), is_indirect: false };
        let mut selection = self.select(&asked);
        self.widen(&mut rerun, runner, call, &selection, frame.place());
        if typed.words[..call.wrapped].iter().any(|word| word == "xargs") {
            selection.part = Some(Part::by_name("xargs".to_owned()));
            rerun.drop_wrappers();
            rerun.is_void |= !runner.runs_tests();
        }
        if self.narrow_unseen(&mut selection, &asked, frame) {
            rerun.unset(|word| word.split('=').next() == Some(&runner.variable));
        }
        if let (Some(members), Some(picked)) = (&members, &picked)
            && self.narrow_to_members(&mut selection, runner, members)
        {
            picked.widen(&mut rerun);
        }
        if call.has_any(&TABLE.package_options) && members.is_none() {
            frame.place().clone_into(&mut selection.package);
        }

        let mut reading = self.result(runner, call, &arguments, frame);
        if runner.name == "tsc" && typescript::checks_nothing(self.project, frame.place(), &arguments) {
            (reading.outcome, is_bad_advice) = (Outcome::Empty, true);
            let config = arguments.iter().find(|it| it.is_any(&runner.targets)).and_then(|it| it.value);
            rerun.drop(&call.arguments);
            rerun.add_after_typed(call.wrapped, "-b");
            config.into_iter().for_each(|config| rerun.add_before_dashes(config));
        }
        let is_own_program = call.wrapped == 0 && !RUNTIMES.contains(&&*call.words[0]) && !call.words[0].contains('/');
        if let Some(launcher) = frame.launcher.filter(|_| is_own_program) {
            let reads = |lang| runner.languages.is_empty() || runner.languages.contains(lang);
            if launcher.languages.is_empty() || launcher.languages.iter().any(reads) {
                rerun.prepend(&launcher.exec);
            }
        }
        let mut shows = self.observations(runner, &reading, frame, &selection, &rerun.line());
        shows.retain(|seen| !seen.implied || !call.has_any(&runner.implies_unless));
        if runner.name == "pre-commit" {
            let takes_all = call.words.iter().any(|word| word == "--all-files" || word == "-a");
            shows.extend(self.pre_commit_hooks(frame, takes_all).into_iter().filter(|it| it.kind != ClaimKind::Lint));
        }
        Seen { shows, ..Seen::nothing(is_bad_advice) }
    }

    /// Takes out of the command what narrowed it.
    fn widen(&self, rerun: &mut Rerun, runner: &Runner, call: &Invocation, selection: &Selection, folder: &str) {
        rerun.drop(&selection.filters);
        let needs_operands = match runner.operands {
            // `dotnet test` needs a project or a solution, and takes the one in its folder.
            Operands::Projects => {
                let entries = std::fs::read_dir(self.project.root.join(folder)).into_iter().flatten().flatten();
                let mut suffixes = entries.filter_map(|it| Some(it.path().extension()?.to_str()?.to_owned()));
                runner.name == "tsc" || !suffixes.any(|suffix| suffix.starts_with("sln") || suffix.ends_with("proj"))
            }
            // `mypy src` needs its operand, where `pytest` does not.
            _ => !runner.runs_tests() && runner.everything.is_empty(),
        };
        if needs_operands || (selection.targets.is_empty() && !selection.is_local) {
            return;
        }
        rerun.drop(&selection.targets);
        if !runner.everything.is_empty() {
            rerun.add_before_dashes(&runner.everything);
        }
        let is_by_folder = matches!(runner.operands, Operands::Paths | Operands::Packages);
        if is_by_folder && call.folder.is_none() && rerun.folder == folder && !rerun.has_way(&runner.everything) {
            self.layout.workspace.package_of(folder).clone_into(&mut rerun.folder);
        }
    }

    /// Adds what narrowed a run without standing among its arguments. Says whether it was the runner's variable.
    pub(super) fn narrow_unseen(&self, selection: &mut Selection, asked: &Asked, frame: &Frame) -> bool {
        let runner = asked.runner;
        if let Some(value) = frame.variable(&runner.variable).filter(|_| !runner.variable.is_empty()) {
            let words = shlex::split(value).unwrap_or_default();
            let arguments = arguments::parse(runner, &words, &Vec::from_iter(0..words.len()));
            let added = Asked { runner, words: &words, arguments: &arguments, folder: asked.folder, is_indirect: true };
            if self.select(&added).part.is_some() {
                let subset = format!("{}={}", runner.variable, shell::join(&[value]));
                selection.part = Part::of_both(selection.part.take(), Some(Part::by_name(subset)));
                return true;
            }
        }
        let Some(said) = runner.narrowed.all_in(frame.visible()).into_iter().next() else { return false };
        let operands: Vec<&str> = asked.arguments.iter().filter_map(Argument::operand).collect();
        // A filter in the project's own settings says what its suite is.
        let is_preset = || {
            let mut files = above(asked.folder).flat_map(|it| runner.settings.iter().map(move |name| (it, name)));
            files.any(|(it, name)| {
                text::read(&self.project.root.join(it).join(name)).is_ok_and(|it| runner.preset.is_in(&it))
            })
        };
        if selection.part.is_some() {
            return false;
        } else if runner.settings.is_empty() && !operands.is_empty() && !selection.names_all {
            selection.part = Some(Part::by_name(shell::join(&operands)));
        } else if !runner.settings.is_empty() && frame.is_alone && !is_preset() {
            selection.part = Some(Part::by_name(said));
        }
        false
    }

    /// Says whether the choice of members leaves out something that the runner would check.
    fn narrow_to_members(&self, selection: &mut Selection, runner: &Runner, members: &Members) -> bool {
        members.package().clone_into(&mut selection.package);
        let part = self.part_of(members, &runner.languages, runner.runs_tests());
        let narrows = part.is_some();
        selection.built = self.part_of(members, &runner.languages, false);
        selection.part = Part::of_both(part, selection.part.take());
        narrows
    }

    /// What the exit code, the output and the reports show together.
    fn result(&self, runner: &Runner, call: &Invocation, arguments: &[Argument], frame: &Frame) -> Reading {
        let output = frame.visible();
        let mut reading = self.reading(runner, frame);
        if let Some(report) = runner.runs_tests().then(|| self.report(runner, arguments, frame.place())).flatten() {
            if (reading.failing.len() as u64) < report.counts.failed {
                reading.failing = report.failing;
            }
            if runner.forgives && frame.exit == Some(0) && report.counts.failed == 0 && report.counts.passed > 0 {
                // What the output calls a failure passed when it was tried again.
                reading.counts.take_if(|counts| counts.failed > 0);
            }
            reading.counts = reading.counts.or(report.is_whole.then_some(report.counts));
            reading.outcome = match reading.outcome {
                Outcome::Unknown | Outcome::Passed if report.counts.failed > 0 && frame.is_alone => Outcome::Failed,
                Outcome::Unknown if report.is_named && report.counts.passed > 0 => Outcome::Passed,
                Outcome::Unknown | Outcome::Passed
                    if report.is_whole && report.counts.passed == 0 && report.counts.failed == 0 =>
                {
                    Outcome::Empty
                }
                outcome => outcome,
            };
        }
        let is_missing = || {
            let name = call.words.first().map_or("", |word| program_name(word));
            [format!("{name}: command not found"), format!("{name}: not found"), format!("No module named {name}")]
                .iter()
                .any(|complaint| output.lines().any(|line| line.trim_end().ends_with(complaint)))
        };
        // Where summaries add up, a failure among them may be that of another command on the line.
        let owns_counts = !(runner.sums || frame.repeats) || (runner.forgives && frame.is_alone);
        let outcome = match (frame.exit, reading.outcome) {
            (Some(NOT_FOUND), _) | (_, Outcome::Empty) => Outcome::Empty,
            (_, Outcome::Unknown) if is_missing() => Outcome::Empty,
            (Some(TIMED_OUT | INTERRUPTED), outcome) if outcome != Outcome::Failed => Outcome::Unknown,
            (Some(0), Outcome::Failed) if call.has_any(&runner.lenient) => Outcome::Failed,
            (Some(0), Outcome::Failed) if owns_counts && reading.counts.is_some_and(|it| it.failed > 0) => {
                Outcome::Failed
            }
            (Some(0), Outcome::Unknown)
                if call.has_any(&runner.lenient) && frame.visibility < OutputVisibility::Start =>
            {
                Outcome::Unknown
            }
            (Some(0), _) => Outcome::Passed,
            (Some(_), _) => Outcome::Failed,
            (None, Outcome::Unknown)
                if runner.quiet && frame.visibility >= OutputVisibility::Start && is_silent(output) =>
            {
                Outcome::Passed
            }
            (None, outcome) => outcome,
        };
        let counts = reading.counts.filter(|counts| outcome != Outcome::Passed || counts.failed == 0);
        Reading { outcome, counts, ..reading }
    }

    /// What the output alone shows, allowing for the part of it that was not seen.
    pub(super) fn reading(&self, runner: &Runner, frame: &Frame) -> Reading {
        let reading = summary::read(runner, frame.visible(), frame.repeats);
        let sums = runner.sums || (frame.repeats && runner.runs_tests());
        let has_more =
            (sums || reading.counts.is_none() && runner.runs_tests()) && frame.visibility < OutputVisibility::Whole;
        let outcome = match reading.outcome {
            // The members above the end that was seen may have failed.
            Outcome::Passed | Outcome::Empty if frame.repeats && frame.visibility < OutputVisibility::Whole => {
                Outcome::Unknown
            }
            Outcome::Empty if runner.sums && frame.visibility == OutputVisibility::End && reading.counts.is_some() => {
                Outcome::Passed
            }
            Outcome::Empty if sums && has_more && !runner.unmatched.is_in(frame.visible()) => Outcome::Unknown,
            Outcome::Passed
                if has_more && matches!(frame.visibility, OutputVisibility::Part | OutputVisibility::Start) =>
            {
                Outcome::Unknown
            }
            outcome => outcome,
        };
        Reading { outcome, counts: reading.counts.filter(|_| !has_more), ..reading }
    }

    pub(super) fn observations(
        &self,
        runner: &Runner,
        reading: &Reading,
        frame: &Frame,
        selection: &Selection,
        rerun: &str,
    ) -> Vec<Observation> {
        let got_as_far_as_tests = runner.runs_tests()
            && (reading.counts.is_some() || (reading.outcome == Outcome::Empty && frame.exit == Some(0)));
        let implied = match reading.outcome {
            Outcome::Passed | Outcome::Unknown => Some(reading.outcome),
            _ if runner.uncompiled.is_in(frame.visible()) => Some(Outcome::Failed),
            _ => got_as_far_as_tests.then_some(Outcome::Passed),
        };
        let observation = |kind: ClaimKind, outcome, implied: bool| {
            let part = if implied && runner.runs_tests() { &selection.built } else { &selection.part };
            let has_ids = kind == ClaimKind::Tests && outcome == Outcome::Failed;
            Observation {
                kind,
                runner: runner.name.clone(),
                outcome,
                package: selection.package.clone(),
                rerun: rerun.to_owned(),
                subset: part.as_ref().map(|part| part.subset.clone()),
                reach: part.as_ref().map(|part| part.reach.clone()).unwrap_or_default(),
                failing: if has_ids { summary::ids(&reading.failing, &self.project.root) } else { Vec::new() },
                counts: reading.counts.filter(|_| kind == ClaimKind::Tests),
                implied,
            }
        };
        let own = runner.kinds.iter().map(|kind| observation(*kind, reading.outcome, false));
        own.chain(runner.implies.iter().filter_map(|kind| Some(observation(*kind, implied?, true)))).collect()
    }
}

/// Gradle's `:app:test` picks a member, unless a plain `test` beside it takes them all.
fn with_qualified_tasks(mut picked: Picked, call: &Invocation, arguments: &[Argument]) -> Picked {
    let is_gradle = picked.tool.program == "gradle";
    let Some(&named) = call.named.get(1).filter(|_| is_gradle) else { return picked };
    let task_of = |place: &usize| call.words[*place].rsplit(':').next();
    let operands = arguments.iter().filter(|it| it.operand().is_some()).map(|it| it.places[0]);
    let places: Vec<usize> = [named].into_iter().chain(operands).filter(|it| task_of(it) == task_of(&named)).collect();
    let split: Option<Vec<_>> = places.iter().map(|it| Some((*it, call.words[*it].rsplit_once(':')?))).collect();
    for (index, (place, (member, task))) in split.into_iter().flatten().enumerate() {
        picked.qualify(place, &call.words[place], member, if index == 0 { task } else { "" });
    }
    picked
}

/// Whether the output holds nothing but a package manager's banner.
fn is_silent(output: &str) -> bool {
    output.lines().all(|line| line.trim().is_empty() || line.starts_with("> ") || line.starts_with("$ "))
}
