//! What a program that guard does not know checked, told from the commands it echoes and the summaries it prints.

use std::path::Path;

use super::arguments::{self, says};
use super::members::above;
use super::observe::{Frame, Observer, Seen};
use super::program::{Invocation, Program, classify, program_name};
use super::rerun::{Rerun, Typed, is_rewriting_name, is_rewriting_option};
use super::runners::TABLE;
use super::selection::Asked;
use super::summary::Reading;
use super::tasks::{document, in_turn};
use crate::audit::entry::Outcome;
use crate::project::{Lang, text};
use crate::syntax::shell;

/// A script echoes few commands; more than this is a build's list of compiler calls.
const MOST_ECHOED: usize = 20;
const MOST_LINES: usize = 2000;
const PRINTS: [&str; 6] = ["print(", "print ", "console.log(", "puts ", "echo ", "sys.stdout.write("];
/// Words by which code on a command line could start a check.
const STARTS_CHECKS: [&str; 10] =
    ["pytest", "unittest", "doctest", "subprocess", "system(", "exec", "spawn", "assert", "test_", "tests"];
const SPEAK_OF_CHECKS: [&str; 7] = ["test", "spec", "check", "lint", "verify", "build", "ci."];

impl Observer<'_, '_> {
    /// A program that guard does not know: it counts as the runners whose summaries it prints.
    pub(super) fn script(&self, path: &str, call: &Invocation, typed: &Typed, frame: &Frame) -> Seen {
        let operands: Vec<String> = call.argument_words().filter(|word| *word != path).map(str::to_owned).collect();
        let verbs: Vec<&String> = operands.iter().filter(|word| !word.starts_with('-')).take(2).collect();
        let is_rewriting =
            is_rewriting_name(program_name(path)) || verbs.iter().any(|verb| is_verb(verb) && is_rewriting_name(verb));
        let is_chore = is_chore(path, &verbs, &operands);
        if frame.folder.is_none() {
            return Seen { opaque: !is_chore, ..Seen::nothing(is_rewriting) };
        }
        if let Some(line) = self.cargo_alias(call, frame) {
            return self.source(&line, frame);
        }
        let source = text::read(&self.project.root.join(frame.place()).join(path)).ok();
        if source.as_ref().is_some_and(|source| self.only_prints(source)) {
            return Seen::default();
        }
        let is_shell = |source: &&text::Text| {
            let first = source.lines().next().unwrap_or_default();
            Lang::of_path(path) == Some(Lang::Bash) || (first.starts_with("#!") && first.contains("sh"))
        };
        let does_more =
            is_rewriting || source.as_ref().filter(is_shell).is_some_and(|it| self.is_bad_advice(it, frame));
        let is_armed =
            |place: &usize| call.words[*place] == "-u" && *place > 1 || is_rewriting_option(&call.words[*place]);
        let armed: Vec<usize> = call.arguments.iter().copied().filter(is_armed).collect();
        let mut seen = Seen::nothing(does_more || !armed.is_empty());
        self.add_summaries(&mut seen, frame, &operands);

        let own = self.project.relative(&Path::new(frame.place()).join(path)).unwrap_or_default();
        let mut rerun = Rerun::of(typed, call.wrapped);
        rerun.drop(&armed);
        for observation in &mut seen.shows {
            observation.rerun = if does_more { String::new() } else { rerun.line() };
            let tests = self.layout.tests_in("", self.runners.languages(&observation.runner));
            let is_one_of_many = tests.contains(&&*own) && tests.len() > 1 && !program_name(&own).contains("run");
            if is_one_of_many && observation.subset.is_none() {
                observation.subset = Some(path.to_owned());
                observation.reach.extend(verbs.is_empty().then(|| own.clone()));
            }
        }
        // Its summaries need not be all that it checked, unless its name says that it only runs tests.
        let names_any = |words: &[&str]| words.iter().any(|word| path.contains(word));
        let is_the_program = own.starts_with("src/") && !names_any(&SPEAK_OF_CHECKS) && operands.is_empty();
        seen.opaque = if seen.shows.is_empty() { !is_the_program && !is_chore } else { !names_any(&["test", "spec"]) };
        seen
    }

    /// What `cargo NAME` stands for in the project's `.cargo/config.toml`.
    fn cargo_alias(&self, call: &Invocation, frame: &Frame) -> Option<String> {
        let place = call.words.iter().skip(1).position(|word| !word.starts_with(['-', '+']))? + 1;
        let folders = call.is_any(&["cargo"]).then(|| above(frame.place()))?;
        let mut configs =
            folders.flat_map(|it| [".cargo/config.toml", ".cargo/config"].map(|name| Path::new(it).join(name)));
        let alias =
            configs.find_map(|it| document(&self.project.root.join(it))?["alias"].get(&call.words[place]).cloned())?;
        let words: Vec<String> = match alias.as_str() {
            Some(line) => line.split_whitespace().map(str::to_owned).collect(),
            None => serde_json::from_value(alias).ok()?,
        };
        Some(shell::join(&[&call.words[..place], &words, &call.words[place + 1..]].concat()))
    }

    pub(super) fn inline(&self, code: &str, typed: &Typed, frame: &Frame) -> Seen {
        if self.only_prints(code) || !STARTS_CHECKS.iter().any(|word| code.contains(word)) {
            return Seen::default();
        }
        let mut seen = Seen::default();
        if frame.folder.is_some() {
            self.add_summaries(&mut seen, frame, &[]);
        }
        // Code that came on standard input is not among the words.
        if typed.words.iter().any(|word| word == code) && !is_rewriting_name(code) {
            seen.shows.iter_mut().for_each(|observation| observation.rerun = Rerun::of(typed, 0).line());
        }
        Seen { opaque: seen.shows.is_empty(), ..seen }
    }

    pub(super) fn only_prints(&self, source: &str) -> bool {
        let is_print = |line: &str| {
            PRINTS.iter().any(|print| line.starts_with(print))
                && line.matches('(').count() <= 1 + line.matches(" (").count()
        };
        let mut lines = source.lines().flat_map(|line| line.split("; ")).map(str::trim);
        let is_idle = |step: &&shell::Step| {
            matches!(
                classify(self.runners, &step.words, "").program,
                Program::Echo | Program::Reads | Program::ChangeFolder(_)
            )
        };
        lines
            .all(|line| line.is_empty() || line.starts_with('#') || (is_print(line) && !line.contains(['&', '|', '$'])))
            || shell::parse(source).is_some_and(|steps| shell::flatten(&steps).iter().all(is_idle))
    }

    /// Whether npm or pnpm printed under its banner a body that only echoes text, and no other.
    pub(super) fn announces_only_prints(&self, name: &str, frame: &Frame) -> bool {
        let lines: Vec<&str> =
            frame.visible().lines().take(MOST_LINES).filter_map(|it| it.strip_prefix("> ")).collect();
        matches!(lines[..], [banner, body] if banner.split(' ').nth(1) == Some(name) && self.only_prints(body))
    }

    /// The commands that `make` or a package manager printed before running them, as one line.
    pub(super) fn echoed_commands(&self, frame: &Frame) -> Option<String> {
        let lines = frame.visible().lines().take(MOST_LINES).filter(|line| !line.starts_with([' ', '\t']));
        let commands = lines.map(|line| line.strip_prefix("> ").or_else(|| line.strip_prefix("$ ")).unwrap_or(line));
        let is_runner =
            |step: &&shell::Step| matches!(classify(self.runners, &step.words, "").program, Program::Runner(_));
        let runs_a_check = |line: &&str| {
            let is_prose = line.split(' ').next().is_none_or(|first| first.ends_with(':')) || line.contains(": ");
            !is_prose && shell::parse(line).is_some_and(|steps| shell::flatten(&steps).iter().any(is_runner))
        };
        let commands: Vec<&str> = commands.filter(runs_a_check).take(MOST_ECHOED).collect();
        (!commands.is_empty()).then(|| in_turn(&commands))
    }

    /// Adds the runners whose summaries are in the output. `words` may have been passed on to them.
    pub(super) fn add_summaries(&self, seen: &mut Seen, frame: &Frame, words: &[String]) {
        let output = frame.visible();
        for runner in self.runners.iter().filter(|_| !output.trim().is_empty()) {
            let is_new = !seen.shows.iter().any(|seen| seen.runner == runner.name);
            if is_new && (runner.summary.is_in(output) || runner.signature.is_in(output)) {
                let reading = self.reading(runner, frame);
                let has_passed = reading.outcome == Outcome::Unknown && frame.exit == Some(0);
                let reading = if has_passed { Reading { outcome: Outcome::Passed, ..reading } } else { reading };
                let places = if runner.runs_tests() { Vec::from_iter(0..words.len()) } else { Vec::new() };
                let arguments = arguments::parse(runner, words, &places);
                let asked = Asked { runner, words, arguments: &arguments, folder: frame.place(), is_indirect: true };
                let mut selection = self.select(&asked);
                self.narrow_unseen(&mut selection, &asked, frame);
                seen.shows.extend(self.observations(runner, &reading, frame, &selection, ""));
            }
        }
    }
}

/// A subcommand or a task, rather than a path or a value.
fn is_verb(word: &str) -> bool {
    word.chars().all(|c| c.is_ascii_alphabetic() || ":-_".contains(c))
}

/// Whether its subcommand shows that it checks nothing, and no other word speaks of a check.
fn is_chore(path: &str, verbs: &[&String], operands: &[String]) -> bool {
    let mut names =
        [program_name(path)].into_iter().chain(operands.iter().map(String::as_str).filter(|it| is_verb(it)));
    verbs.iter().any(|verb| is_verb(verb) && says(verb, &TABLE.chores)) && !names.any(speaks_of_a_check)
}

pub fn speaks_of_a_check(name: &str) -> bool {
    let is_it = |part: &String| SPEAK_OF_CHECKS.iter().any(|word| format!("{part}.").starts_with(word));
    arguments::parts(name).iter().any(is_it)
}
