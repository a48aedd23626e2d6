//! What a command line showed: its checks, each with how it ended and what it covered.

use std::cell::Cell;
use std::path::Path;

use super::program::{Invocation, Program, classify, program_name};
use super::runners::{Runner, Runners, TABLE};
use super::selection::select;
use super::status::{self, Ending, PriorOutcome};
use super::summary::{self, Reading};
use crate::audit::entry::{Observation, Outcome};
use crate::evidence::layout::Layout;
use crate::project::Project;
use crate::report::ClaimKind;
use crate::syntax::shell::{self, Sink, Step};

/// How many commands are read, those of nested scripts included, before the rest counts as unknown.
const MOST_LOOKS: usize = 2000;
const MOST_DEPTH: usize = 8;
const NOT_FOUND: i32 = 127;

/// How much of a command's output is in what guard saw.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum OutputVisibility {
    Nothing,
    /// Some lines, which need not hold a failure.
    Part,
    /// The lines that a search for failures lets through.
    Filtered,
    /// The start, so that no output means that there was none.
    Start,
    /// The end, where a failure would show.
    End,
    Whole,
}

#[derive(Debug, Default)]
pub struct Seen {
    pub shows: Vec<Observation>,
    pub opaque: bool,
}

impl Seen {
    pub fn opaque() -> Self {
        Self { shows: Vec::new(), opaque: true }
    }

    fn sign(&self) -> PriorOutcome {
        let own = || self.shows.iter().filter(|seen| !seen.implied).map(|seen| seen.outcome);
        if own().any(|outcome| outcome == Outcome::Failed) {
            PriorOutcome::Failed
        } else if own().all(|outcome| outcome == Outcome::Unknown) {
            PriorOutcome::None
        } else if own().all(|outcome| outcome == Outcome::Passed) && !self.opaque {
            PriorOutcome::Passed
        } else {
            PriorOutcome::Ran
        }
    }
}

pub struct Observer<'o> {
    pub(super) project: &'o Project,
    pub(super) runners: &'o Runners,
    pub(super) layout: &'o Layout<'o>,
    /// Without colours, and without the lines that the command line merely echoed.
    pub(super) output: String,
    with_echoes: String,
    looks: Cell<usize>,
}

/// Where a command ran, and what is known of it from outside.
#[derive(Clone)]
pub struct Frame {
    /// Relative to the root; None outside it.
    pub folder: Option<String>,
    pub exit: Option<i32>,
    pub visibility: OutputVisibility,
    pub depth: usize,
}

impl<'o> Observer<'o> {
    pub fn new(
        project: &'o Project,
        runners: &'o Runners,
        layout: &'o Layout<'o>,
        steps: &[Step],
        output: &str,
    ) -> Self {
        let with_echoes = summary::plain(output);
        let said = |step: &Step| status::echoed(step).unwrap_or_else(|| step.input.clone());
        // `make` and package managers print an `echo` before they run it.
        let announced = with_echoes
            .lines()
            .map(|line| line.trim_start_matches(['>', '$', ' ']))
            .filter(|line| line.starts_with("echo "));
        let announced: Vec<Step> = announced.filter_map(shell::parse).flatten().collect();
        let echoes: Vec<String> = shell::flatten(steps).into_iter().chain(&announced).map(said).collect();
        let echoes: rustc_hash::FxHashSet<&str> = echoes.iter().flat_map(|text| text.lines()).map(str::trim).collect();
        let is_own = |line: &&str| line.trim().is_empty() || !echoes.contains(line.trim());
        let output = with_echoes.split_inclusive('\n').filter(is_own).collect();
        Self { project, runners, layout, output, with_echoes, looks: Cell::new(0) }
    }

    pub fn list(&self, steps: &[Step], frame: &Frame) -> Seen {
        if frame.depth > MOST_DEPTH {
            return Seen::opaque();
        }
        let pipelines = status::pipelines(steps);
        let mut folder = frame.folder.clone();
        let mut frames = Vec::new();
        for (index, pipeline) in pipelines.iter().enumerate() {
            let visibility = frame.visibility.min(sight_of(pipeline, &pipelines[index + 1..]));
            frames.push(Frame { folder: folder.clone(), exit: None, visibility, depth: frame.depth + 1 });
            if let Program::ChangeFolder(to) = classify(self.runners, &pipeline[0].words, "").program {
                folder = self.enter(folder, &to);
            }
        }
        let sign = |(pipeline, frame): (&&[Step], _)| {
            if pipelines.len() > 1 { self.pipeline(pipeline, frame).sign() } else { PriorOutcome::None }
        };
        let signs: Vec<PriorOutcome> = pipelines.iter().zip(&frames).map(sign).collect();
        let endings = status::endings(steps, &signs, frame.exit, &self.with_echoes);
        let passes_failure_on = status::sets(steps, None, "pipefail");

        let mut seen = Seen::default();
        for (index, (pipeline, ending)) in pipelines.iter().zip(endings).enumerate() {
            let exit = match ending {
                Ending::NeverRan => continue,
                Ending::Exit(code) if pipeline.len() == 1 => Some(code),
                Ending::Exit(code)
                    if passes_failure_on && (code == 0 || frames[index].visibility >= OutputVisibility::End) =>
                {
                    Some(code)
                }
                _ => pipelines
                    .get(index + 1)
                    .and_then(|next| status::printed(&next[0], "$PIPESTATUS[0]", &self.with_echoes)),
            };
            // What ran before the tree was switched back ran on other code.
            if classify(self.runners, &pipeline[0].words, "").is_any(&TABLE.imports) {
                seen = Seen::default();
            }
            let Seen { shows, opaque } = self.pipeline(pipeline, &Frame { exit, ..frames[index].clone() });
            seen.shows.extend(shows);
            seen.opaque |= opaque;
        }
        seen
    }

    /// `frame.exit` is that of the first command.
    fn pipeline(&self, pipeline: &[Step], frame: &Frame) -> Seen {
        let mut seen = self.step(&pipeline[0], frame);
        for step in &pipeline[1..] {
            let Seen { shows, opaque } = self.step(step, &Frame { exit: None, ..frame.clone() });
            seen.shows.extend(shows);
            seen.opaque |= opaque;
        }
        seen
    }

    fn step(&self, step: &Step, frame: &Frame) -> Seen {
        if self.looks.replace(self.looks.get() + 1) > MOST_LOOKS {
            return Seen::opaque();
        }
        if step.words.is_empty() {
            return self.list(&step.inner, &Frame { exit: frame.exit.filter(|_| !step.is_compound), ..frame.clone() });
        }
        let call = classify(self.runners, &step.words, &step.input);
        let folder = call.folder.as_ref().map_or(frame.folder.clone(), |to| self.enter(frame.folder.clone(), to));
        let typed = Typed { words: &step.words, folder: frame.folder.as_deref().unwrap_or_default() };
        let frame = Frame { folder, ..frame.clone() };
        match &call.program {
            Program::Reads | Program::Writes | Program::Echo | Program::ChangeFolder(_) => Seen::default(),
            _ if frame.folder.is_none() => Seen::opaque(),
            Program::Runner(runner) if call.has_any(&runner.idle) => Seen::default(),
            Program::Runner(runner) => Seen { shows: self.runner(runner, &call, &typed, &frame), opaque: false },
            Program::Line(line) => shell::parse(line).map_or_else(Seen::opaque, |steps| self.list(&steps, &frame)),
            Program::Launch(launcher) => self.launched(launcher, &call, &typed, &frame),
            Program::Inline(code) => self.inline(code, &typed, &frame),
            Program::Opaque(path) => self.script(path, &call, &typed, &frame),
        }
    }

    /// A folder that is not there leaves the place as it was: a client may report the one that `cd` had led to.
    fn enter(&self, folder: Option<String>, to: &str) -> Option<String> {
        if folder.is_none() && Path::new(to).is_relative() {
            return None;
        }
        let path = self.project.root.join(folder.as_deref().unwrap_or_default()).join(to);
        let path = if path.is_file() { path.parent()?.to_path_buf() } else { path };
        if path.is_dir() { self.project.relative(&path) } else { folder }
    }

    pub(super) fn visible(&self, frame: &Frame) -> &str {
        if frame.visibility == OutputVisibility::Nothing { "" } else { &self.output }
    }

    fn runner(&self, runner: &Runner, call: &Invocation, typed: &Typed, frame: &Frame) -> Vec<Observation> {
        let output = self.visible(frame);
        let reading = self.reading(runner, frame);
        let is_missing = || {
            let name = call.words.first().map_or("", |word| program_name(word));
            [format!("{name}: command not found"), format!("{name}: not found"), format!("No module named {name}\n")]
                .iter()
                .any(|complaint| output.contains(complaint))
        };
        let outcome = match (frame.exit, reading.outcome) {
            (Some(NOT_FOUND), _) | (_, Outcome::Empty) => Outcome::Empty,
            (_, Outcome::Unknown) if is_missing() => Outcome::Empty,
            (Some(0), Outcome::Failed) if call.has_any(&runner.lenient) => Outcome::Failed,
            (Some(0), _) if !runner.sums && reading.counts.is_some_and(|counts| counts.failed > 0) => Outcome::Failed,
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
        let selection = select(self.project, self.layout, runner, call, frame.folder.as_deref().unwrap_or_default());
        let operands: Vec<&str> = call.argument_words().filter(|word| !word.starts_with('-')).collect();
        let narrowed = (!operands.is_empty() && runner.narrowed.is_in(output)).then(|| shell::join(&operands));
        let rerun = typed
            .without(|index| index.checked_sub(call.wrapped).is_some_and(|own| selection.narrowing.contains(&own)));
        let reading = Reading {
            outcome,
            counts: reading.counts.filter(|counts| outcome != Outcome::Passed || counts.failed == 0),
        };
        self.observations(runner, reading, frame, &selection.package, &rerun, selection.subset.or(narrowed))
    }

    /// What the output alone shows, allowing for the part of it that was not seen.
    pub(super) fn reading(&self, runner: &Runner, frame: &Frame) -> Reading {
        let reading = summary::read(runner, self.visible(frame));
        let has_more = (runner.sums || reading.counts.is_none() && runner.kinds.contains(&ClaimKind::Tests))
            && frame.visibility < OutputVisibility::Whole;
        let outcome = match reading.outcome {
            Outcome::Empty if runner.sums && frame.visibility == OutputVisibility::End && reading.counts.is_some() => {
                Outcome::Passed
            }
            Outcome::Empty if runner.sums && has_more => Outcome::Unknown,
            Outcome::Passed
                if has_more && matches!(frame.visibility, OutputVisibility::Part | OutputVisibility::Start) =>
            {
                Outcome::Unknown
            }
            outcome => outcome,
        };
        Reading { outcome, counts: reading.counts.filter(|_| !has_more) }
    }

    pub(super) fn observations(
        &self,
        runner: &Runner,
        reading: Reading,
        frame: &Frame,
        package: &str,
        rerun: &str,
        subset: Option<String>,
    ) -> Vec<Observation> {
        let got_as_far_as_tests =
            reading.counts.is_some() || (reading.outcome == Outcome::Empty && frame.exit == Some(0));
        let implied = match reading.outcome {
            Outcome::Passed | Outcome::Unknown => Some(reading.outcome),
            _ if runner.uncompiled.is_in(self.visible(frame)) => Some(Outcome::Failed),
            _ => got_as_far_as_tests.then_some(Outcome::Passed),
        };
        let observation = |kind: ClaimKind, outcome, implied: bool| Observation {
            kind,
            runner: runner.name.clone(),
            outcome,
            package: package.to_owned(),
            rerun: rerun.to_owned(),
            subset: subset.clone().filter(|_| !implied),
            reach: Vec::new(),
            failing: Vec::new(),
            counts: reading.counts.filter(|_| kind == ClaimKind::Tests),
            implied,
        };
        let own = runner.kinds.iter().map(|kind| observation(*kind, reading.outcome, false));
        own.chain(runner.implies.iter().filter_map(|kind| Some(observation(*kind, implied?, true)))).collect()
    }
}

/// A command as it was typed, wrappers and all.
pub(super) struct Typed<'t> {
    pub words: &'t [String],
    pub folder: &'t str,
}

impl Typed<'_> {
    /// The command without some of its words, as a line to run from the root.
    pub fn without(&self, is_dropped: impl Fn(usize) -> bool) -> String {
        let mut kept: Vec<&String> =
            self.words.iter().enumerate().filter(|(index, _)| !is_dropped(*index)).map(|(_, word)| word).collect();
        kept.pop_if(|word| *word == "--");
        let line = shell::join(&kept);
        if self.folder.is_empty() { line } else { format!("cd {} && {line}", shell::join(&[self.folder])) }
    }
}

/// Whether the output holds nothing but a package manager's banner.
fn is_silent(output: &str) -> bool {
    output.lines().all(|line| line.trim().is_empty() || line.starts_with("> ") || line.starts_with("$ "))
}

/// How much of its first command's output a pipeline lets through, given the pipelines that follow it.
fn sight_of(pipeline: &[Step], later: &[&[Step]]) -> OutputVisibility {
    let through = |step: &Step| {
        let text = step.words.join(" ").to_ascii_lowercase();
        match step.words.first().map_or("", |word| program_name(word)) {
            "tee" | "cat" | "echo" | "printf" => OutputVisibility::Whole,
            "tail" => OutputVisibility::End,
            "head" => OutputVisibility::Start,
            "grep" | "egrep" | "rg" if text.contains(" -c") || text.contains(" -q") || text.contains(" -o") => {
                OutputVisibility::Nothing
            }
            "grep" | "egrep" | "rg" if text.contains("fail") != text.contains(" -v") || text.contains("result") => {
                OutputVisibility::Filtered
            }
            "grep" | "egrep" | "rg" | "sed" | "awk" | "sort" | "uniq" | "cut" => OutputVisibility::Part,
            _ => OutputVisibility::Nothing,
        }
    };
    let piped = |pipeline: &[Step]| pipeline.iter().map(through).min().unwrap_or(OutputVisibility::Whole);
    match pipeline.iter().map(|step| step.sink).find(|sink| *sink != Sink::Shown) {
        _ if pipeline[0].in_background => OutputVisibility::Nothing,
        None => piped(&pipeline[1..]),
        Some(Sink::Discarded) => OutputVisibility::Nothing,
        Some(Sink::Variable) => OutputVisibility::Part,
        Some(_) => {
            let shows_file = |pipeline: &&&[Step]| status::echoed(&pipeline[0]).is_none();
            later.iter().filter(shows_file).map(|pipeline| piped(pipeline)).max().unwrap_or(OutputVisibility::Nothing)
        }
    }
}
