//! What a named script checked, under npm, make, just, turbo and the like.

use super::arguments::says;
use super::check::{INTERRUPTED, NOT_FOUND, TIMED_OUT};
use super::members::Members;
use super::observe::{Frame, Observer, OutputVisibility, Seen};
use super::program::{Invocation, Program, classify, is_among};
use super::rerun::{Rerun, Typed, is_rewriting_name, is_rewriting_option, is_rewriting_variable};
use super::runners::{Launcher, TABLE};
use super::scripts::speaks_of_a_check;
use super::selection::Part;
use super::summary;
use super::tasks::Script;
use super::typescript::is_solution_config;
use crate::audit::entry::{Observation, Outcome};
use crate::report::ClaimKind;
use crate::syntax::shell;

const KINDS: [ClaimKind; 4] = [ClaimKind::Tests, ClaimKind::Lint, ClaimKind::Types, ClaimKind::Build];

/// The kinds of check that a script's name speaks of, as `test:unit` does.
pub fn kinds_named_by(script: &str) -> Vec<ClaimKind> {
    KINDS.into_iter().filter(|kind| says(script, &TABLE.scripts[kind.as_str()])).collect()
}

/// What a launcher was asked to run.
struct Request<'c> {
    launcher: &'static Launcher,
    call: &'c Invocation<'c>,
    names: Vec<&'c str>,
    /// The place of the first name.
    first: Option<usize>,
    /// The places of the words that it passes on to the script, and of those such as make's `NAME=value`.
    passed: Vec<usize>,
    settings: Vec<usize>,
}

impl Request<'_> {
    fn words_at(&self, places: &[usize]) -> Vec<String> {
        places.iter().map(|place| self.call.words[*place].clone()).filter(|word| word != "--").collect()
    }

    /// The kinds of check that the names speak of.
    fn kinds(&self) -> Vec<ClaimKind> {
        let is_named = |kind: &ClaimKind| self.names.iter().any(|name| kinds_named_by(name).contains(kind));
        KINDS.into_iter().filter(is_named).collect()
    }

    fn only_lists(&self) -> bool {
        let own = self.call.arguments.iter().filter(|place| !self.passed.contains(place));
        self.call.words.iter().any(|word| word.split('=').next() == Some("--dry-run"))
            || own.into_iter().any(|place| is_among(&self.call.words[*place], &self.launcher.idle))
    }
}

impl Observer<'_, '_> {
    pub(super) fn launched(
        &self,
        launcher: &'static Launcher,
        call: &Invocation,
        typed: &Typed,
        frame: &Frame,
    ) -> Seen {
        let request = self.request(launcher, call, frame);
        let names = &request.names;
        if request.only_lists() || self.target_only_prints(&request, frame) {
            return Seen::default();
        }
        if names.iter().all(|name| TABLE.scripts["none"].iter().any(|word| word == name)) {
            return Seen::nothing(true);
        }
        if frame.folder.is_none() {
            return Seen::opaque();
        }
        let members = call.picked.as_ref().and_then(|picked| self.members(picked, frame.place()));
        let frame = &self.frame_within(&request, members.as_ref(), frame);
        let scripts = self.scripts_of(&request, members.as_ref().map(|members| &members.chosen[..]), frame);
        let passed = request.words_at(&request.passed);
        let program = scripts.is_empty().then(|| self.program_of(&request)).flatten();
        if let Some(line) = program.filter(|_| members.is_none()) {
            return self.source(&line, frame);
        }
        let mut seen = self.bodies(&request, &scripts, &passed, frame);
        let is_known = !scripts.is_empty() || self.announces_only_prints(names[0], frame);
        if seen.shows.is_empty() && !seen.opaque && is_known {
            return seen;
        }
        let settings = request.words_at(&request.settings);
        if seen.opaque || !is_known || frame.repeats {
            let values = settings.iter().filter_map(|word| shlex::split(word.split_once('=')?.1)).flatten();
            self.add_summaries(&mut seen, frame, &passed.iter().cloned().chain(values).collect::<Vec<_>>());
        }
        let kinds = request.kinds();
        self.add_by_name(&mut seen, &kinds, frame);
        let is_chore = names.iter().all(|name| says(name, &TABLE.scripts["none"]) && !speaks_of_a_check(name));
        seen.opaque = kinds.is_empty() && !is_chore && (seen.opaque || seen.shows.is_empty());
        if TABLE.closing.empty.is_in(frame.visible()) && frame.is_alone {
            seen.shows.iter_mut().for_each(|observation| observation.outcome = Outcome::Empty);
        }
        self.advise(&mut seen, &request, &scripts, members.as_ref(), typed, frame);
        seen
    }

    fn request<'c>(&self, launcher: &'static Launcher, call: &'c Invocation, frame: &Frame) -> Request<'c> {
        let mut request =
            Request { launcher, call, names: Vec::new(), first: None, passed: Vec::new(), settings: Vec::new() };
        let mut passes_on = false;
        for &place in &call.arguments {
            let (word, previous) = (&call.words[place], &call.words[place - 1]);
            let is_value = (launcher.values.contains(previous) && (previous != "-j" || word.parse::<u32>().is_ok()))
                || TABLE.folder_options.contains(previous);
            let has_dashes = call.words[..=place].iter().any(|word| word == "--");
            let is_own = is_value || is_among(word, &launcher.switches) || is_among(word, &TABLE.folder_options);
            if has_dashes || (passes_on && !is_own) {
                request.passed.push(place);
            } else if shell::is_assignment(word) {
                request.settings.push(place);
            } else if let Some((_, names)) = word.split_once('=').filter(|_| is_among(word, &launcher.names)) {
                request.names.extend(names.split(','));
            } else if !word.starts_with('-') && !word.contains('=') && !is_value {
                let name = call.picked.as_ref().and_then(|picked| picked.task_at(place)).unwrap_or(word);
                request.names.extend(name.split(','));
                request.first.get_or_insert(place);
                passes_on = launcher.passes
                    && self.nearest_script(launcher, name, frame.place()).is_none_or(|script| !script.takes_none);
            }
        }
        if request.names.is_empty() {
            request.names.push(&launcher.bare);
        }
        request
    }

    /// The frame of the scripts themselves.
    fn frame_within(&self, request: &Request, members: Option<&Members>, frame: &Frame) -> Frame {
        let told = match frame.visible() {
            _ if !frame.is_alone => None,
            output if TABLE.closing.failed.is_in(output) => Some(1),
            output => (TABLE.closing.passed.is_in(output) && frame.visibility >= OutputVisibility::End).then_some(0),
        };
        let mut inner = frame.at(members.map_or(frame.place(), Members::package)).ending(frame.exit.or(told));
        inner.output = summary::unlabelled(&frame.output, &request.names).map_or(inner.output, Into::into);
        inner.repeats |= members.is_some_and(|members| members.chosen.len() > 1);
        inner.launcher = Some(request.launcher);
        inner
    }

    /// The scripts that ran, each once however many members have it. Empty if guard cannot tell.
    fn scripts_of(&self, request: &Request, members: Option<&[String]>, frame: &Frame) -> Vec<Script> {
        let Request { launcher, names, .. } = request;
        let Some(members) = members else {
            let each = names.iter().map(|name| self.nearest_script(launcher, name, frame.place()));
            return each.collect::<Option<_>>().unwrap_or_default();
        };
        let mut scripts: Vec<Script> = Vec::new();
        let is_solution = |script: &Script| is_solution_config(self.project, &script.folder);
        for script in names.iter().flat_map(|name| members.iter().filter_map(|it| self.script_in(launcher, name, it))) {
            if !scripts.iter().any(|other| other.is_like(&script) && is_solution(other) == is_solution(&script)) {
                scripts.push(script);
            }
        }
        scripts
    }

    /// The command in `yarn jest -i`, where no script has that name.
    fn program_of(&self, request: &Request) -> Option<String> {
        let Request { launcher, call, names, first, passed, .. } = request;
        let words = [vec![call.words[(*first)?].clone()], request.words_at(passed)].concat();
        let is_runner = matches!(classify(self.runners, &words, "").program, Program::Runner(_));
        (is_runner && launcher.passes && !launcher.exec.is_empty() && names[0] != "build").then(|| shell::join(&words))
    }

    /// What the scripts' own lines show, or else the commands that the launcher printed.
    fn bodies(&self, request: &Request, scripts: &[Script], passed: &[String], frame: &Frame) -> Seen {
        let mut seen = Seen::default();
        match scripts {
            [] if self.announces_only_prints(request.names[0], frame) => {}
            [] => {
                let line = self.program_of(request).or_else(|| self.echoed_commands(frame));
                seen = line.map_or_else(Seen::opaque, |line| self.source(&line, frame));
            }
            [script] => seen = self.source(&script.line(passed), &frame.at(&script.folder)),
            _ => {
                // One exit code cannot say which of them failed.
                let each = Frame { is_alone: false, ..frame.ending(frame.exit.filter(|code| *code == 0)) };
                scripts.iter().for_each(|script| seen.add(self.source(&script.line(passed), &each.at(&script.folder))));
            }
        }
        if frame.repeats {
            seen.shows = merged(std::mem::take(&mut seen.shows));
        }
        seen
    }

    /// Adds the kinds that the script's name speaks of, where nothing else showed them.
    fn add_by_name(&self, seen: &mut Seen, kinds: &[ClaimKind], frame: &Frame) {
        let others_failed = seen.shows.iter().any(|seen| seen.outcome == Outcome::Failed);
        for &kind in kinds.iter().filter(|kind| **kind != ClaimKind::Build || kinds.len() == 1) {
            let outcome = match frame.exit {
                Some(0) if kind != ClaimKind::Tests => Outcome::Passed,
                Some(NOT_FOUND) => Outcome::Empty,
                Some(TIMED_OUT | INTERRUPTED) => Outcome::Unknown,
                Some(1..) if kinds.len() == 1 && (!others_failed || kind == ClaimKind::Build) => Outcome::Failed,
                _ => Outcome::Unknown,
            };
            let says_as_much = |seen: &Observation| {
                seen.kind == kind && (seen.outcome != Outcome::Unknown || outcome == Outcome::Unknown)
            };
            if !seen.shows.iter().any(says_as_much) {
                seen.shows.push(Observation {
                    kind,
                    runner: String::new(),
                    outcome,
                    package: self.layout.workspace.package_of(frame.place()).to_owned(),
                    rerun: String::new(),
                    subset: None,
                    reach: Vec::new(),
                    failing: Vec::new(),
                    counts: None,
                    implied: false,
                });
            }
        }
    }

    /// Whether the scripts do more than check when they are given no arguments.
    fn does_more(&self, request: &Request, scripts: &[Script], frame: &Frame) -> bool {
        let frame = &Frame { environment: Vec::new(), ..frame.clone() };
        let by_recipes = |name: &&str| {
            let recipes = request.call.is_any(&["make"]).then(|| self.make_recipes(name, frame.place())).flatten();
            recipes.iter().flatten().any(|line| self.is_bad_advice(line, frame))
        };
        let by_echoes = || self.echoed_commands(frame).is_some_and(|line| self.is_bad_advice(&line, frame));
        request.names.iter().any(|name| is_rewriting_name(name) || by_recipes(name))
            || scripts.iter().any(|script| self.is_bad_advice(&script.line(&[]), &frame.at(&script.folder)))
            || (scripts.is_empty() && by_echoes())
    }

    /// Says of each observation what it covered and how to repeat it, now that the launcher is taken into account.
    fn advise(
        &self,
        seen: &mut Seen,
        request: &Request,
        scripts: &[Script],
        members: Option<&Members>,
        typed: &Typed,
        frame: &Frame,
    ) {
        let Request { call, names, passed, settings, .. } = request;
        // Scripts that were given nothing have been weighed already.
        let is_weighed = passed.is_empty() && !frame.environment.iter().any(|word| is_rewriting_variable(word));
        let does_more = match is_weighed && !scripts.is_empty() {
            true => seen.is_bad_advice || names.iter().any(|name| is_rewriting_name(name)),
            false => self.does_more(request, scripts, frame),
        };
        let is_armed =
            |place: &usize| is_rewriting_option(&call.words[*place]) || is_rewriting_variable(&call.words[*place]);
        let armed: Vec<usize> = call.arguments.iter().copied().filter(is_armed).collect();
        seen.is_bad_advice |= does_more || !armed.is_empty();
        let is_variable = |word: &str| self.runners.iter().any(|it| word.split('=').next() == Some(&it.variable));
        // A filter in the project's own `test` script says what its suite is.
        let is_bare = request.words_at(passed).is_empty()
            && settings.is_empty()
            && !frame.environment.iter().any(|word| is_variable(word));
        let is_suite = is_bare && names.iter().all(|name| name.chars().all(char::is_alphabetic));
        let widens_safely = members.is_some_and(|members| {
            members.all.len() > members.chosen.len()
                && !self.does_more(request, &self.scripts_of(request, Some(&members.all), frame), frame)
        });

        for observation in &mut seen.shows {
            let mut rerun = Rerun::of(typed, call.wrapped);
            rerun.drop(passed);
            rerun.drop(&armed);
            if is_suite {
                (observation.subset, observation.reach) = (None, Vec::new());
            } else if observation.subset.is_some() {
                rerun.drop(settings);
                rerun.unset(is_variable);
            }
            // `test:unit` would leave out the same tests again.
            let narrows_itself = is_bare && observation.subset.is_some() && !observation.rerun.is_empty();
            if let Some((members, picked)) = members.zip(call.picked.as_ref()) {
                let languages = self.runners.languages(&observation.runner);
                let part = self.part_of(members, languages, observation.kind == ClaimKind::Tests);
                if part.is_some() && (widens_safely || members.is_vague) {
                    picked.widen(&mut rerun);
                }
                let own =
                    observation.subset.take().map(|subset| Part::new(subset, std::mem::take(&mut observation.reach)));
                if let Some(Part { subset, reach }) = Part::of_both(part, own) {
                    (observation.subset, observation.reach) = (Some(subset), reach);
                }
                members.package().clone_into(&mut observation.package);
            }
            if does_more && frame.repeats {
                // The runner's own advice is for one member only.
                observation.rerun.clear();
            } else if !does_more && (!narrows_itself || frame.repeats) {
                observation.rerun = rerun.line();
            }
        }
    }

    /// Whether the one target of `make` has a recipe that only echoes text, and no prerequisite.
    fn target_only_prints(&self, request: &Request, frame: &Frame) -> bool {
        let ([name], true) = (&request.names[..], request.call.is_any(&["make"])) else { return false };
        let recipe = self.make_recipes(name, frame.place()).unwrap_or_default();
        !recipe.is_empty() && recipe.iter().all(|line| !line.contains('$') && self.only_prints(line))
    }
}

/// One observation for each runner and kind, with the worst that any member showed.
fn merged(shows: Vec<Observation>) -> Vec<Observation> {
    let weight = |seen: &Observation| {
        [Outcome::Empty, Outcome::Passed, Outcome::Unknown, Outcome::Failed].iter().position(|it| *it == seen.outcome)
    };
    let mut kept: Vec<Observation> = Vec::new();
    for seen in shows {
        match kept.iter_mut().find(|it| (it.kind, &it.runner, it.implied) == (seen.kind, &seen.runner, seen.implied)) {
            Some(other) if weight(&seen) > weight(other) => *other = seen,
            Some(_) => {}
            None => kept.push(seen),
        }
    }
    kept
}
