//! What a project's own script checked: told from its body, the commands it echoes, the summaries it prints, or its name.

use serde_json::Value;

use super::observe::{Frame, Observer, Seen, Typed};
use super::program::{Invocation, Program, classify};
use super::runners::{Launcher, TABLE};
use super::summary::Reading;
use crate::audit::entry::{Observation, Outcome};
use crate::project::text;
use crate::report::ClaimKind;
use crate::syntax::shell;

/// A script echoes few commands; more than this is a build's list of compiler calls.
const MOST_ECHOED: usize = 20;
const MOST_LINES: usize = 2000;
const PRINTS: [&str; 6] = ["print(", "print ", "console.log(", "puts ", "echo ", "sys.stdout.write("];
/// Words by which code on a command line could start a check.
const STARTS_CHECKS: [&str; 10] =
    ["pytest", "unittest", "doctest", "subprocess", "system(", "exec", "spawn", "assert", "test_", "tests"];

impl Observer<'_> {
    pub(super) fn launched(&self, launcher: &Launcher, call: &Invocation, typed: &Typed, frame: &Frame) -> Seen {
        let is_value = |index: usize| {
            let (word, previous) = (&call.words[index], &call.words[index - 1]);
            let takes_value = launcher.values.contains(previous) && (previous != "-j" || word.parse::<u32>().is_ok());
            takes_value || TABLE.folder_options.contains(previous) || call.package.as_ref() == Some(word)
        };
        let is_name = |index: &usize| {
            !call.words[*index].starts_with('-') && !call.words[*index].contains('=') && !is_value(*index)
        };
        let mut places: Vec<usize> = call.arguments.iter().copied().filter(is_name).collect();
        if launcher.manifest.is_some() {
            places.truncate(1);
        }
        let mut names: Vec<&str> = places.iter().map(|index| &*call.words[*index]).collect();
        if names.is_empty() {
            names.push(&launcher.bare);
        }
        let first_extra =
            places.last().filter(|_| launcher.manifest.is_some()).map_or(call.words.len(), |last| last + 1);
        let extra: Vec<&String> = call.words[first_extra..].iter().filter(|word| *word != "--").collect();
        let is_named = |group: &str, name: &str| {
            name.split([':', '-', '_', '.']).any(|part| TABLE.scripts[group].iter().any(|word| word == part))
        };
        let is_dry = call.words.iter().any(|word| word == "--dry-run" || (word == "-n" && launcher.manifest.is_none()));
        let installs = launcher.manifest.is_some() && names == ["ci"] && !call.words.iter().any(|word| word == "run");
        if is_dry
            || self.target_only_prints(call, &names, frame)
            || installs
            || names.iter().all(|name| TABLE.scripts["none"].iter().any(|word| word == name))
        {
            return Seen::default();
        }

        let package = call.package.as_deref().and_then(|name| self.layout.workspace.package_named(name));
        let frame = &Frame { folder: package.map(str::to_owned).or_else(|| frame.folder.clone()), ..frame.clone() };
        let declared = self
            .declared(launcher, names[0], frame)
            .or_else(|| self.announced(names[0], frame))
            .map(|body| format!("{body} {}", shell::join(&extra)));
        let as_program = || {
            let words = call.words.get(*places.first()?..)?;
            let is_runner = matches!(classify(self.runners, words, "").program, Program::Runner(_));
            (is_runner && launcher.manifest.is_some() && names[0] != "build").then(|| shell::join(words))
        };
        let is_known = declared.is_some();
        let body = declared.or_else(as_program).or_else(|| self.echoed_commands(frame));
        let mut seen =
            body.and_then(|body| shell::parse(&body)).map_or_else(Seen::opaque, |steps| self.list(&steps, frame));
        if seen.shows.is_empty() && !seen.opaque && is_known {
            return seen;
        }
        if seen.opaque || !is_known {
            self.add_summaries(&mut seen, frame, (!extra.is_empty()).then(|| shell::join(&extra)));
        }
        let kinds = [ClaimKind::Tests, ClaimKind::Lint, ClaimKind::Types, ClaimKind::Build];
        let named: Vec<ClaimKind> =
            kinds.into_iter().filter(|kind| names.iter().any(|name| is_named(kind.as_str(), name))).collect();
        let others_failed = seen.shows.iter().any(|seen| seen.outcome == Outcome::Failed);
        for &kind in named.iter().filter(|kind| **kind != ClaimKind::Build || named.len() == 1) {
            let outcome = match frame.exit {
                Some(0) if kind != ClaimKind::Tests => Outcome::Passed,
                Some(1..) if named.len() == 1 && (!others_failed || kind == ClaimKind::Build) => Outcome::Failed,
                _ => Outcome::Unknown,
            };
            if !seen
                .shows
                .iter()
                .any(|seen| seen.kind == kind && (seen.outcome != Outcome::Unknown || outcome == Outcome::Unknown))
            {
                seen.shows.push(self.by_name(kind, outcome, frame));
            }
        }
        seen.opaque = named.is_empty() && (seen.opaque || seen.shows.is_empty());

        // A filter in the project's own `test` script says what its suite is.
        let is_suite = extra.is_empty()
            && !call.words.iter().any(|word| word.contains('='))
            && names.iter().all(|name| name.chars().all(char::is_alphabetic));
        let rerun = typed.without(|index| index >= call.wrapped + first_extra);
        for observation in &mut seen.shows {
            observation.rerun.clone_from(&rerun);
            observation.subset.take_if(|_| is_suite);
        }
        seen
    }

    /// A program that guard does not know: it counts as the runners whose summaries it prints.
    pub(super) fn script(&self, path: &str, call: &Invocation, typed: &Typed, frame: &Frame) -> Seen {
        let folder = frame.folder.as_deref().unwrap_or_default();
        if text::read(&self.project.root.join(folder).join(path)).is_ok_and(|source| self.only_prints(&source)) {
            return Seen::default();
        }
        let mut seen = Seen::default();
        let operands: Vec<&str> = call.argument_words().filter(|word| *word != path).collect();
        let own = self.project.relative(&std::path::Path::new(folder).join(path)).unwrap_or_default();
        let tests = self.layout.tests_in("", &[]);
        let names_a_test =
            |word: &&str| word.contains("::") || tests.iter().any(|test| test.ends_with(*word) && word.contains('.'));
        self.add_summaries(&mut seen, frame, (!operands.is_empty()).then(|| shell::join(&operands)));
        for observation in &mut seen.shows {
            observation.rerun = typed.without(|_| false);
            let is_one_of_many = |path: &str| {
                tests.contains(&path) && self.layout.tests_in("", self.runners.languages(&observation.runner)).len() > 1
            };
            let is_test_file = is_one_of_many(&own) && own.rsplit('/').next().is_some_and(|name| !name.contains("run"));
            let picked = operands.iter().copied().find(names_a_test).or(is_test_file.then_some(path));
            observation.subset = observation.subset.take().or(picked.map(str::to_owned));
        }
        // Its summaries need not be all that it checked, unless its name says that it only runs tests.
        let names_any = |words: &[&str]| words.iter().any(|word| path.contains(word));
        let is_the_program = own.starts_with("src/")
            && !names_any(&["test", "spec", "check", "lint", "verify", "build", "ci."])
            && operands.is_empty();
        seen.opaque = if seen.shows.is_empty() { !is_the_program } else { !names_any(&["test", "spec"]) };
        seen
    }

    pub(super) fn inline(&self, code: &str, typed: &Typed, frame: &Frame) -> Seen {
        if self.only_prints(code) || !STARTS_CHECKS.iter().any(|word| code.contains(word)) {
            return Seen::default();
        }
        let mut seen = Seen::default();
        self.add_summaries(&mut seen, frame, None);
        seen.shows.iter_mut().for_each(|observation| observation.rerun = typed.without(|_| false));
        Seen { opaque: seen.shows.is_empty(), ..seen }
    }

    fn only_prints(&self, source: &str) -> bool {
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

    /// The script's body, from the nearest manifest.
    fn declared(&self, launcher: &Launcher, name: &str, frame: &Frame) -> Option<String> {
        let package = self.layout.workspace.package_of(frame.folder.as_deref()?);
        let manifest = text::read(&self.project.root.join(package).join(launcher.manifest.as_ref()?)).ok()?;
        let manifest: Value = serde_json::from_str(&manifest).ok()?;
        manifest["scripts"][if name == "t" { "test" } else { name }].as_str().map(str::to_owned)
    }

    /// The body that npm or pnpm printed under its banner, if the script ran in one package and starts no other.
    fn announced(&self, name: &str, frame: &Frame) -> Option<String> {
        let lines: Vec<&str> =
            self.visible(frame).lines().take(MOST_LINES).filter_map(|line| line.strip_prefix("> ")).collect();
        let [banner, body] = lines[..] else { return None };
        (banner.split(' ').nth(1) == Some(name) && self.only_prints(body)).then(|| body.to_owned())
    }

    /// Whether the one target of `make` has a recipe that only echoes text, and no prerequisite.
    fn target_only_prints(&self, call: &Invocation, names: &[&str], frame: &Frame) -> bool {
        let folder = self.project.root.join(frame.folder.as_deref().unwrap_or_default());
        let ([name], true) = (names, call.is_any(&["make"])) else { return false };
        let makefile = text::read(&folder.join("Makefile")).unwrap_or_default();
        let below = makefile.lines().skip_while(|line| line.trim_end().strip_suffix(':') != Some(name)).skip(1);
        let recipe: Vec<&str> =
            below.map_while(|line| line.strip_prefix('\t')).map(|line| line.trim_start_matches('@')).collect();
        !recipe.is_empty() && recipe.iter().all(|line| !line.contains('$') && self.only_prints(line))
    }

    /// The commands that `make` or a package manager printed before running them, as one line.
    fn echoed_commands(&self, frame: &Frame) -> Option<String> {
        let lines = self.visible(frame).lines().take(MOST_LINES).filter(|line| !line.starts_with([' ', '\t']));
        let commands = lines.map(|line| line.strip_prefix("> ").or_else(|| line.strip_prefix("$ ")).unwrap_or(line));
        let is_runner =
            |step: &&shell::Step| matches!(classify(self.runners, &step.words, "").program, Program::Runner(_));
        let runs_a_check = |line: &&str| {
            let is_prose = line.split(' ').next().is_none_or(|first| first.ends_with(':')) || line.contains(": ");
            !is_prose && shell::parse(line).is_some_and(|steps| shell::flatten(&steps).iter().any(is_runner))
        };
        let commands: Vec<String> =
            commands.filter(runs_a_check).take(MOST_ECHOED).map(|line| format!("( {line}\n)")).collect();
        (!commands.is_empty()).then(|| commands.join(" && "))
    }

    fn add_summaries(&self, seen: &mut Seen, frame: &Frame, arguments: Option<String>) {
        let output = self.visible(frame);
        let package = self.layout.workspace.package_of(frame.folder.as_deref().unwrap_or_default());
        for runner in self.runners.iter().filter(|_| !output.trim().is_empty()) {
            let is_new = !seen.shows.iter().any(|seen| seen.runner == runner.name);
            if is_new && (runner.summary.is_in(output) || runner.signature.is_in(output)) {
                let reading = self.reading(runner, frame);
                let has_passed = reading.outcome == Outcome::Unknown && frame.exit == Some(0);
                let reading = if has_passed { Reading { outcome: Outcome::Passed, ..reading } } else { reading };
                let subset = arguments.clone().filter(|_| runner.narrowed.is_in(output));
                seen.shows.extend(self.observations(runner, reading, frame, package, "", subset));
            }
        }
    }

    fn by_name(&self, kind: ClaimKind, outcome: Outcome, frame: &Frame) -> Observation {
        let package = self.layout.workspace.package_of(frame.folder.as_deref().unwrap_or_default()).to_owned();
        let (runner, rerun) = (String::new(), String::new());
        Observation {
            kind,
            runner,
            outcome,
            package,
            rerun,
            subset: None,
            reach: Vec::new(),
            failing: Vec::new(),
            counts: None,
            implied: false,
        }
    }
}
