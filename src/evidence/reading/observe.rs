//! What a command line showed: its checks, each with how it ended and what it covered.

use std::cell::{Cell, OnceCell};
use std::path::PathBuf;
use std::rc::Rc;
use std::time::SystemTime;

use super::program::{Program, classify, destination};
use super::rerun::{self, Typed};
use super::runners::{Launcher, Runners, TABLE};
use super::status::{self, Ending, PriorOutcome};
use super::summary;
pub use super::visibility::OutputVisibility;
use super::visibility::sight_of;
use crate::audit::entry::{Observation, Outcome};
use crate::evidence::Ended;
use crate::evidence::layout::Layout;
use crate::project::Project;
use crate::syntax::shell::{self, Sink, Step};

/// How many commands are read, those of nested scripts included, before the rest counts as unknown.
const MOST_LOOKS: usize = 2000;
const MOST_DEPTH: usize = 12;
/// At the start of a pipeline these print a file, which may be the log of any run.
const SHOW_FILES: [&str; 7] = ["cat", "tail", "head", "grep", "rg", "sed", "awk"];

#[derive(Debug, Default)]
pub struct Seen {
    pub shows: Vec<Observation>,
    /// What ran between `git stash` and `git stash pop`.
    pub baseline: Vec<Observation>,
    pub opaque: bool,
    /// No one should be told to repeat it as it stands: it rewrites, deletes, publishes, never ends or checks nothing.
    pub is_bad_advice: bool,
}

impl Seen {
    pub fn opaque() -> Self {
        Self { opaque: true, ..Self::default() }
    }

    pub(super) fn nothing(is_bad_advice: bool) -> Self {
        Self { is_bad_advice, ..Self::default() }
    }

    pub(super) fn add(&mut self, other: Self) {
        self.shows.extend(other.shows);
        self.baseline.extend(other.baseline);
        self.opaque |= other.opaque;
        self.is_bad_advice |= other.is_bad_advice;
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

pub struct Observer<'o, 'l> {
    pub(super) project: &'o Project,
    pub(super) runners: &'o Runners,
    pub(super) layout: &'o Layout<'l>,
    pub(super) began: Option<SystemTime>,
    exit: Option<i32>,
    with_echoes: String,
    /// The second count is of commands that are only weighed as advice.
    looks: [Cell<usize>; 2],
    pub(super) hooks_folder: OnceCell<Option<PathBuf>>,
}

/// Where a command ran, and what is known of it from outside.
#[derive(Clone)]
pub struct Frame {
    /// Relative to the root; None outside it.
    pub folder: Option<String>,
    pub exit: Option<i32>,
    /// Without colours, and without the lines that the command line merely echoed.
    pub output: Rc<str>,
    pub visibility: OutputVisibility,
    /// No other command of the line can have printed a check's output.
    pub is_alone: bool,
    /// It ran once for each member of a workspace, so that its summaries add up.
    pub repeats: bool,
    pub environment: Vec<String>,
    /// What started the script that it stands in.
    pub launcher: Option<&'static Launcher>,
    /// It is only being weighed as advice.
    pub is_weighed: bool,
    pub depth: usize,
}

impl Frame {
    /// That of a whole line, of which nothing is known yet.
    pub fn start(folder: Option<String>) -> Self {
        Self {
            folder,
            exit: None,
            output: "".into(),
            visibility: OutputVisibility::Nothing,
            is_alone: true,
            repeats: false,
            environment: Vec::new(),
            launcher: None,
            is_weighed: false,
            depth: 0,
        }
    }

    pub fn visible(&self) -> &str {
        if self.visibility == OutputVisibility::Nothing { "" } else { &self.output }
    }

    pub fn place(&self) -> &str {
        self.folder.as_deref().unwrap_or_default()
    }

    pub fn at(&self, folder: &str) -> Self {
        Self { folder: Some(folder.to_owned()), ..self.clone() }
    }

    pub fn ending(&self, exit: Option<i32>) -> Self {
        Self { exit, ..self.clone() }
    }

    /// The last value that the line gave a variable.
    pub fn variable(&self, name: &str) -> Option<&str> {
        self.environment.iter().rev().find_map(|word| word.strip_prefix(name)?.strip_prefix('='))
    }
}

impl<'o, 'l> Observer<'o, 'l> {
    pub fn new(project: &'o Project, runners: &'o Runners, layout: &'o Layout<'l>, ended: &Ended) -> Self {
        let began = ended.duration.and_then(|duration| SystemTime::now().checked_sub(duration));
        let with_echoes = summary::plain(&ended.output);
        Self {
            project,
            runners,
            layout,
            began,
            exit: ended.exit,
            with_echoes,
            looks: Default::default(),
            hooks_folder: OnceCell::new(),
        }
    }

    /// The whole line, started in `folder`, which is None outside the root.
    pub fn line(&self, steps: &[Step], folder: Option<String>, visibility: OutputVisibility) -> Seen {
        let said = |step: &Step| status::echoed(step).unwrap_or_else(|| step.input.clone());
        // `make` and package managers print an `echo` before they run it.
        let lines = self.with_echoes.lines().map(|line| line.trim_start_matches(['>', '$', ' ']));
        let announced: Vec<Step> =
            lines.filter(|line| line.starts_with("echo ")).filter_map(shell::parse).flatten().collect();
        let echoes: Vec<String> = shell::flatten(steps).into_iter().chain(&announced).map(said).collect();
        let echoes: rustc_hash::FxHashSet<&str> = echoes.iter().flat_map(|text| text.lines()).map(str::trim).collect();
        let is_own = |line: &&str| line.trim().is_empty() || !echoes.contains(line.trim());
        let output = self.with_echoes.split_inclusive('\n').filter(is_own).collect::<String>().into();
        let frame = Frame { exit: self.exit, output, visibility, ..Frame::start(folder) };
        self.list(steps, &frame)
    }

    /// A line that something else gave to a shell.
    pub(super) fn source(&self, line: &str, frame: &Frame) -> Seen {
        shell::parse(line).map_or_else(Seen::opaque, |steps| self.list(&steps, frame))
    }

    /// Whether a line would be bad advice, whatever it printed this time.
    pub fn is_bad_advice(&self, line: &str, frame: &Frame) -> bool {
        self.source(line, &Frame { visibility: OutputVisibility::Nothing, is_weighed: true, ..frame.ending(Some(0)) })
            .is_bad_advice
    }

    fn list(&self, steps: &[Step], frame: &Frame) -> Seen {
        if frame.depth > MOST_DEPTH {
            return Seen { is_bad_advice: true, ..Seen::opaque() };
        }
        let pipelines = status::pipelines(steps);
        let may_check: Vec<bool> = pipelines.iter().map(|pipeline| self.may_check(pipeline)).collect();
        let shows_file = |pipeline: &&[Step]| {
            pipeline[0].words.first().is_some_and(|word| SHOW_FILES.contains(&&**word))
                && pipeline[0].sink == Sink::Shown
        };
        let checks = may_check.iter().filter(|may| **may).count();
        let mut folder = frame.folder.clone();
        let mut frames = Vec::new();
        for (index, pipeline) in pipelines.iter().enumerate() {
            let visibility = frame.visibility.min(sight_of(pipeline, &pipelines[index + 1..]));
            // In `pytest >log; tail log` the file is its own.
            let has_log = pipeline.iter().any(|step| step.sink == Sink::File);
            let is_alone = frame.is_alone
                && checks == usize::from(may_check[index])
                && (has_log || !pipelines.iter().any(shows_file));
            frames.push(Frame {
                folder: folder.clone(),
                visibility,
                is_alone,
                depth: frame.depth + 1,
                ..frame.ending(None)
            });
            if let Program::ChangeFolder(to) = classify(self.runners, &pipeline[0].words, "").program {
                folder = self.enter(folder, &to);
            }
        }
        let sign = |(pipeline, frame): (&&[Step], _)| {
            if pipelines.len() > 1 { self.pipeline(pipeline, frame).sign() } else { PriorOutcome::None }
        };
        let mut signs: Vec<PriorOutcome> = pipelines.iter().zip(&frames).map(sign).collect();
        if let Some(place) = status::refused_cd(&pipelines, &self.with_echoes) {
            signs[place] = PriorOutcome::Failed;
        }
        let endings = status::endings(steps, &signs, frame.exit, &self.with_echoes);
        let passes_failure_on = status::sets(steps, None, "pipefail");

        let (mut seen, mut is_stashed) = (Seen::default(), false);
        for (index, (pipeline, ending)) in pipelines.iter().zip(endings).enumerate() {
            let exit = match ending {
                Ending::NeverRan => {
                    seen.is_bad_advice |= self.pipeline(pipeline, &frames[index]).is_bad_advice;
                    continue;
                }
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
            let call = classify(self.runners, &pipeline[0].words, "");
            if call.switches_tree() {
                let restores = call.is_any(&["git stash pop|apply"]);
                let baseline = if is_stashed && restores { seen.shows } else { seen.baseline };
                seen = Seen { baseline, ..Seen::nothing(seen.is_bad_advice) };
                is_stashed = call.is_any(&["git stash"]) && !restores;
            }
            seen.add(self.pipeline(pipeline, &frames[index].ending(exit)));
        }
        seen
    }

    fn may_check(&self, pipeline: &[Step]) -> bool {
        shell::flatten(pipeline).iter().any(|step| {
            let program = classify(self.runners, &step.words, &step.input).program;
            !matches!(program, Program::Reads | Program::Writes | Program::Echo | Program::ChangeFolder(_))
        })
    }

    /// `frame.exit` is that of the first command.
    fn pipeline(&self, pipeline: &[Step], frame: &Frame) -> Seen {
        let mut seen = self.step(&pipeline[0], frame);
        for step in &pipeline[1..] {
            seen.add(self.step(step, &frame.ending(None)));
        }
        seen
    }

    fn step(&self, step: &Step, frame: &Frame) -> Seen {
        let looks = &self.looks[usize::from(frame.is_weighed)];
        if looks.replace(looks.get() + 1) > MOST_LOOKS {
            return Seen { is_bad_advice: true, ..Seen::opaque() };
        }
        if step.words.is_empty() {
            return self.list(&step.inner, &frame.ending(frame.exit.filter(|_| !step.is_compound)));
        }
        let call = classify(self.runners, &step.words, &step.input);
        let outer = [&frame.environment[..], &step.environment].concat();
        let typed = Typed { words: &step.words, folder: frame.place(), environment: &outer };
        // `env CI=1 jest`
        let wrapped = step.words[..call.wrapped].iter().filter(|word| shell::is_assignment(word));
        let environment: Vec<String> = outer.iter().chain(wrapped).cloned().collect();
        let asks_to_rewrite = environment.iter().any(|word| rerun::is_rewriting_variable(word));
        let folder = call.folder.as_ref().map_or(frame.folder.clone(), |to| self.enter(frame.folder.clone(), to));
        let frame = Frame { folder, environment, ..frame.clone() };
        let mut seen = match &call.program {
            Program::Reads | Program::Echo | Program::ChangeFolder(_) => return Seen::default(),
            Program::Writes => Seen { is_bad_advice: !call.is_any(&TABLE.prepares), ..self.git_hooks(&call, &frame) },
            Program::Runner(runner) if call.has_any(&runner.idle) => Seen::nothing(call.has_any(&runner.fixes)),
            Program::Launch(launcher) => self.launched(launcher, &call, &typed, &frame),
            Program::Inline(code) => self.inline(code, &typed, &frame),
            Program::Opaque(path) => self.script(path, &call, &typed, &frame),
            Program::Line(line) => self.source(line, &frame),
            Program::Runner(_) if frame.folder.is_none() => Seen::opaque(),
            Program::Runner(runner) => self.check(runner, &call, &typed, &frame),
        };
        seen.is_bad_advice |= asks_to_rewrite;
        seen
    }

    /// A folder that is not there leaves the place as it was: a client may report the one that `cd` had led to.
    pub(super) fn enter(&self, folder: Option<String>, to: &str) -> Option<String> {
        let to = destination(to).filter(|to| folder.is_some() || to.is_absolute())?;
        let path = self.project.root.join(folder.as_deref().unwrap_or_default()).join(to);
        let path = if path.is_file() { path.parent()?.to_path_buf() } else { path };
        // A past conversation's project may not be on this machine.
        if path.is_dir() || !self.project.root.is_dir() { self.project.relative(&path) } else { folder }
    }
}
