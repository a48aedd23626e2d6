//! What a command line may do, and in which checkouts, before its output is known.

use std::path::{Path, PathBuf};

use super::Ended;
use super::layout::Layout;
use super::reading::arguments;
use super::reading::observe::{Frame, Observer};
use super::reading::program::{Invocation, Program, classify, destination, program_name};
use super::reading::runners::{Operands, Runners, TABLE};
use crate::project::{Lang, Project, normalize};
use crate::report::ClaimKind;
use crate::syntax::powershell;
use crate::syntax::shell::{self, Sink, Step};

/// Of a line's other words, this many are looked at as paths.
const MOST_PATHS: usize = 64;

/// A command line, parsed and looked up.
pub struct CommandLine {
    pub(super) text: String,
    /// None for a line that is too long or too deep to read.
    pub(super) steps: Option<Vec<Step>>,
    pub(super) runners: Runners,
}

impl CommandLine {
    pub fn parse(project: &Project, text: &str) -> Self {
        let steps = shell::parse(powershell::recognised(text).as_deref().unwrap_or(text));
        Self { text: text.to_owned(), steps, runners: Runners::of(&project.config) }
    }

    fn calls(&self) -> Vec<(&Step, Invocation<'_>)> {
        let steps = shell::flatten(self.steps.as_deref().unwrap_or_default());
        steps.into_iter().map(|step| (step, classify(&self.runners, &step.words, &step.input))).collect()
    }

    fn all(&self, holds: impl Fn(&Step, &Invocation) -> bool) -> bool {
        let is_idle = |step: &Step, call: &Invocation| {
            step.sink != Sink::File && matches!(call.program, Program::Reads | Program::Echo | Program::ChangeFolder(_))
        };
        self.steps.is_some() && self.calls().iter().all(|(step, call)| is_idle(step, call) || holds(step, call))
    }

    /// It can neither change a file nor check one.
    pub fn only_reads(&self) -> bool {
        self.all(|_, _| false)
    }

    /// It runs checks that leave source files as they are, and perhaps the project's own scripts.
    pub(super) fn only_checks(&self, or_scripts: bool) -> bool {
        self.all(|step, call| match call.program {
            Program::Launch(_) => or_scripts && step.sink != Sink::File,
            Program::Runner(runner) => {
                step.sink != Sink::File && !runner.kinds.contains(&ClaimKind::Build) && !call.has_any(&runner.fixes)
            }
            _ => false,
        })
    }

    /// It brings in work that is not its author's, as `git pull` does.
    pub fn imports_work(&self) -> bool {
        self.calls().iter().any(|(_, call)| call.imports_work())
    }

    pub(super) fn switches_tree(&self) -> bool {
        self.calls().iter().any(|(_, call)| call.switches_tree())
    }

    pub(super) fn only_formats(&self) -> bool {
        self.all(|step, call| step.sink != Sink::File && (call.is_formatter() || call.is_any(&["git add|commit"])))
    }

    pub fn edits_source(&self, root: &Path) -> bool {
        self.edits_around_checks(root) != (false, false)
    }

    /// Whether it edits a source file of the project before its last check, and whether it does after.
    pub(super) fn edits_around_checks(&self, root: &Path) -> (bool, bool) {
        let is_source =
            |word: &String| Lang::of_path(word).is_some() && root.join(word).starts_with(root) && !word.contains('$');
        let edits = |(step, call): &(&Step, Invocation)| {
            let is_editor = matches!(call.program, Program::Writes) && !call.is_formatter() && !call.is_any(&["git"]);
            step.output_file.iter().any(is_source) || (is_editor && step.words.iter().any(is_source))
        };
        let calls = self.calls();
        let is_check =
            |(_, call): &(&Step, Invocation)| matches!(call.program, Program::Runner(_) | Program::Launch(_));
        let (before, after) = calls.split_at(calls.iter().rposition(is_check).unwrap_or(calls.len()));
        (before.iter().any(edits), after.iter().any(edits))
    }

    /// Whether it is one test runner's own command, which would take files of tests as further arguments.
    pub fn takes_test_files(&self) -> bool {
        match &self.calls()[..] {
            [(_, call @ Invocation { program: Program::Runner(runner), .. })] => {
                let arguments = arguments::parse(runner, &call.words, &call.arguments);
                matches!(runner.operands, Operands::Paths | Operands::Patterns | Operands::Modules)
                    && call.folder.is_none()
                    && arguments.iter().all(|argument| argument.operand().is_none())
            }
            _ => false,
        }
    }

    /// What `pick` takes from each of its commands, and from those of `sh -c "..."`.
    fn picked<T>(&self, project: &Project, pick: &impl Fn(&Invocation) -> Option<T>) -> Vec<T> {
        let of_call = |(_, call): (&Step, Invocation)| match &call.program {
            Program::Line(line) if line.len() < self.text.len() => Self::parse(project, line).picked(project, pick),
            _ => Vec::from_iter(pick(&call)),
        };
        self.calls().into_iter().flat_map(of_call).collect()
    }

    /// The programs that it starts and guard does not know, such as `scripts/check.sh`.
    pub fn scripts(&self, project: &Project) -> Vec<String> {
        self.picked(project, &|call| if let Program::Opaque(path) = &call.program { Some(path.clone()) } else { None })
    }

    pub fn runs_any(&self, project: &Project, commands: &[&str]) -> bool {
        !self.picked(project, &|call| call.is_any(commands).then_some(())).is_empty()
    }

    pub fn commits(&self) -> bool {
        self.commit_count() > 0
    }

    pub fn commit_count(&self) -> usize {
        let commits = |call: &Invocation| call.is_any(&["git commit"]) && !call.is_any(&["git commit --dry-run"]);
        self.calls().iter().filter(|(_, call)| commits(call)).count()
    }

    /// It commits, or does something else that makes commits.
    pub fn may_commit(&self) -> bool {
        let others = ["git merge|rebase|cherry-pick|revert|am|pull", "gh pr merge"];
        self.commits() || self.calls().iter().any(|(_, call)| call.is_any(&others))
    }

    /// Whether its last `git stash` puts work away, or takes it back. None if it does neither.
    pub fn leaves_stashed(&self) -> Option<bool> {
        let calls = self.calls();
        let (_, last) = calls.iter().rfind(|(_, call)| call.is_any(&["git stash"]) && call.switches_tree())?;
        Some(!last.is_any(&["git stash pop|apply"]))
    }

    pub fn pushes(&self) -> bool {
        let is_push =
            |call: &Invocation| call.is_any(&["git push", "gh pr create"]) && !call.is_any(&["git push --dry-run"]);
        self.calls().iter().any(|(_, call)| is_push(call))
    }

    /// Whether a check may have run in it. Git runs the project's hooks.
    pub(super) fn may_check(&self) -> bool {
        let is_git = |call: &Invocation| call.words.first().is_some_and(|word| program_name(word) == "git");
        !self.all(|_, call| matches!(call.program, Program::Reads | Program::Echo | Program::Writes) && !is_git(call))
    }

    /// It is a test run that was told to write snapshots anew.
    pub fn updates_snapshots(&self) -> bool {
        self.calls().iter().any(|(_, call)| match call.program {
            Program::Runner(runner) => runner.kinds.contains(&ClaimKind::Tests) && call.has_any(&runner.fixes),
            _ => false,
        })
    }

    /// Whether an agent can be told to run it from the root: nothing that it starts rewrites, deletes or publishes.
    pub fn is_safe_advice(&self, project: &Project, layout: &Layout) -> bool {
        let observer = Observer::new(project, &self.runners, layout, &Ended::default());
        !self.only_reads() && !observer.is_bad_advice(&self.text, &Frame::start(Some(String::new())))
    }

    /// The commands that may write files, less those that bring in others' work and those of git.
    fn own_writers(&self) -> Vec<&Step> {
        let writes = |(step, call): &(&Step, Invocation)| {
            let is_idle = matches!(call.program, Program::Reads | Program::Echo | Program::ChangeFolder(_));
            let is_import = call.is_any(&TABLE.imports)
                || (call.is_any(&["git"]) && !call.is_any(&["git apply", "git mv", "git rm"]));
            step.sink == Sink::File || !(is_idle || is_import || step.words.is_empty())
        };
        self.calls().into_iter().filter(writes).map(|(step, _)| step).collect()
    }

    /// Whether it may write files by other means than bringing work in.
    pub fn writes_own_work(&self) -> bool {
        self.steps.is_none() || !self.own_writers().is_empty()
    }

    /// Whether one of its own writers may have been given this file, as `sed -i s/a/b/ src/*.py` is.
    pub fn may_write(&self, path: &str) -> bool {
        let name = path.rsplit('/').next().unwrap_or(path);
        let names_it = |word: &String| word.contains(name) || word.contains('*');
        self.own_writers()
            .iter()
            .any(|step| step.words.iter().chain([&step.input]).chain(&step.output_file).any(names_it))
    }

    /// Whether what it brings in stays uncommitted, and so looks like an edit.
    pub fn imports_uncommitted_work(&self) -> bool {
        self.calls().iter().filter(|(_, call)| call.is_any(&TABLE.imports)).any(|(_, call)| {
            let leaves = ["pop", "apply", "--source", "--no-commit", "--squash", "--autostash"].map(String::from);
            // `git checkout main -- a.py`
            let is_from_revision = call.words.iter().position(|word| word == "--").is_some_and(|place| place > 2);
            call.has_any(&leaves) || (call.is_any(&["git checkout"]) && is_from_revision)
        })
    }

    /// The folders that its commands work in, and the paths that they are told to write.
    pub fn places(&self, start: &Path) -> Vec<PathBuf> {
        let (mut folders, mut named) = (Vec::new(), Vec::new());
        let mut steps = self.steps.clone().unwrap_or_default();
        self.visit(&mut steps, start, &mut |step, call, folder| {
            if step.sink == Sink::File
                || !matches!(call.program, Program::Reads | Program::Echo | Program::ChangeFolder(_))
            {
                folders.push(folder.to_path_buf());
            }
            if matches!(call.program, Program::Writes) && !call.is_any(&["git"]) {
                // These only read what comes before their last argument.
                let read = if call.is_any(&["cp", "ln", "rsync", "install"]) { step.words.len() - 1 } else { 1 };
                let paths = step.words.iter().skip(read).filter(|word| word.contains('/'));
                named.extend(paths.map(|word| normalize(&folder.join(word))));
            }
            named.extend(step.output_file.iter().map(|word| normalize(&folder.join(word))));
        });
        named.retain(|path| path.parent().is_some_and(Path::is_dir));
        named.truncate(MOST_PATHS);
        folders.extend(self.steps.is_none().then(|| start.to_path_buf()));
        [folders, named].concat()
    }

    /// The line as one checkout sees it: commands that worked elsewhere do nothing, and each `cd` is absolute.
    pub fn within(mut self, start: &Path, is_here: impl Fn(&Path) -> bool) -> Self {
        let mut steps = self.steps.take();
        self.visit(steps.as_deref_mut().unwrap_or_default(), start, &mut |step, call, folder| match call.program {
            Program::ChangeFolder(_) => step.words = vec!["cd".to_owned(), folder.to_string_lossy().into_owned()],
            Program::Reads | Program::Echo | Program::Writes => {}
            _ if !is_here(folder) => step.words = vec!["touch".to_owned()],
            _ => {}
        });
        Self { steps, ..self }
    }

    /// Where a shell that started in `start` is left.
    pub fn final_folder(&self, start: &Path) -> PathBuf {
        self.visit(&mut self.steps.clone().unwrap_or_default(), start, &mut |_, _, _| {})
    }

    /// Calls `each` with every simple command and the folder that it works in or leads to. Gives the last folder.
    fn visit(&self, steps: &mut [Step], start: &Path, each: &mut impl FnMut(&mut Step, &Invocation, &Path)) -> PathBuf {
        let enter = |from: &Path, to: &str| {
            let Some(to) = destination(to) else { return PathBuf::from("/") };
            let path = normalize(&from.join(to));
            let path = if path.is_file() { path.parent().map(Path::to_path_buf) } else { Some(path) };
            path.filter(|path| path.is_dir()).unwrap_or_else(|| from.to_path_buf())
        };
        let mut folder = start.to_path_buf();
        for step in steps {
            self.visit(&mut step.inner, &folder, each);
            if step.words.is_empty() && step.output_file.is_none() {
                continue;
            }
            let call = classify(&self.runners, &step.words, &step.input);
            if let Program::ChangeFolder(to) = &call.program {
                folder = enter(&folder, to);
            }
            let own = call.folder.as_ref().map(|to| enter(&folder, to));
            each(step, &call, own.as_ref().unwrap_or(&folder));
        }
        folder
    }
}
