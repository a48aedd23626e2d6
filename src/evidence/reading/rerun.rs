//! The command to advise: the one that was typed, less what narrows it, rewrites files, publishes or never ends.

use super::arguments::{Argument, parts, says};
use super::program::{Invocation, program_name};
use super::runners::{Operands, Runner, TABLE};
use crate::audit::redact;
use crate::syntax::shell;

/// A command as it was typed, wrappers and all.
pub struct Typed<'t> {
    pub words: &'t [String],
    pub folder: &'t str,
    pub environment: &'t [String],
}

/// A typed command under revision.
#[derive(Clone)]
pub struct Rerun {
    pub folder: String,
    /// No form of it is safe to advise.
    pub is_void: bool,
    environment: Vec<String>,
    /// What now stands in the place of each typed word.
    places: Vec<Vec<String>>,
    /// How many of the places are wrappers. The methods count from after them.
    wrapped: usize,
}

impl Rerun {
    pub fn of(typed: &Typed, wrapped: usize) -> Self {
        let places = typed.words.iter().map(|word| vec![word.clone()]).collect();
        let mut rerun = Self {
            folder: typed.folder.to_owned(),
            is_void: false,
            environment: typed.environment.to_vec(),
            places,
            wrapped,
        };
        // A secret would be advised as `[redacted]`.
        rerun.unset(|word| is_rewriting_variable(word) || is_computed(word) || redact(word) != word);
        rerun
    }

    /// Leaves out some of the variables that are set before the program.
    pub fn unset(&mut self, is_it: impl Fn(&str) -> bool) {
        self.environment.retain(|word| !is_it(word));
        for place in 0..self.wrapped {
            if self.places[place].first().is_some_and(|word| shell::is_assignment(word) && is_it(word)) {
                self.places[place].clear();
                // `docker run -e NAME=value`
                if place > 0 && matches!(&self.places[place - 1][..], [option] if option == "-e" || option == "--env") {
                    self.places[place - 1].clear();
                }
            }
        }
    }

    pub fn drop(&mut self, places: &[usize]) {
        places.iter().for_each(|place| self.places[self.wrapped + place].clear());
    }

    pub fn drop_wrappers(&mut self) {
        self.places[..self.wrapped].iter_mut().for_each(Vec::clear);
    }

    pub fn replace(&mut self, place: usize, words: &str) {
        self.places[self.wrapped + place] = words.split_whitespace().map(str::to_owned).collect();
    }

    /// As `replace`, by a place among all the typed words.
    pub fn replace_typed(&mut self, place: usize, words: Vec<String>) {
        self.places[place] = words;
    }

    pub fn add_after_typed(&mut self, place: usize, words: &str) {
        self.places[place].extend(words.split_whitespace().map(str::to_owned));
    }

    /// Adds a last word for the program itself, before any that `--` passes on.
    pub fn add_before_dashes(&mut self, word: &str) {
        match self.places[self.wrapped..].iter_mut().find(|words| words.last().is_some_and(|it| it == "--")) {
            Some(words) => words.insert(0, word.to_owned()),
            None => self.places.push(vec![word.to_owned()]),
        }
    }

    pub fn prepend(&mut self, words: &str) {
        self.places[0].splice(..0, words.split_whitespace().map(str::to_owned));
    }

    /// Takes out whatever makes a runner do more than check. Says whether there was any.
    pub fn disarm(&mut self, runner: &Runner, call: &Invocation, arguments: &[Argument]) -> bool {
        self.is_void = runner.rewrites;
        let mut was_armed = runner.rewrites;
        for argument in arguments {
            let is_armed = match argument.operand() {
                // `mvn clean verify` and `gradle spotlessApply test`
                Some(task) if runner.operands == Operands::Tasks && !task.contains(['.', '/', '(']) => {
                    // `--config Release` is no task.
                    is_rewriting_name(task) && !(argument.may_be_value && task.eq_ignore_ascii_case("release"))
                }
                _ if argument.is_any(&runner.fixes) || argument.is_any(&runner.waits) => true,
                Some(_) => false,
                None => is_rewriting_option(&call.words[argument.places[0]]) && !argument.is_any(&runner.filters),
            };
            let is_unrepeatable = !argument.option.is_empty() && argument.value.is_some_and(is_computed);
            if is_armed || is_unrepeatable {
                self.drop(&argument.places);
            }
            was_armed |= is_armed;
        }
        let Some(&last) = call.named.iter().rfind(|place| !call.words[**place].starts_with('-')) else {
            return was_armed;
        };
        let word = &call.words[last];
        if let Some(instead) = runner.instead.get(if last == 0 { program_name(word) } else { word }) {
            match last {
                0 => self.add_after_typed(self.wrapped, instead.split_once(' ').map_or("", |(_, added)| added)),
                _ => self.replace(last, instead),
            }
            was_armed |= last > 0;
        } else if last > 0 && runner.operands == Operands::Tasks && says(word, &TABLE.rewriting.options) {
            // `gradle testAndPublish`
            (self.is_void, was_armed) = (true, true);
        }
        was_armed
    }

    /// Whether a word besides this one may be a path, which would lead elsewhere from another folder.
    pub fn has_way(&self, besides: &str) -> bool {
        let mut words = self.places.iter().flatten().chain(&self.environment).filter(|word| *word != besides);
        words.any(|word| word.contains(['/', '.']) && !word.starts_with('/'))
    }

    /// The line to run from the root. Empty if it is void, or a word of it came from another command.
    pub fn line(&self) -> String {
        let mut words: Vec<&String> = self.places.iter().flatten().collect();
        words.pop_if(|word| *word == "--");
        if self.is_void || words.iter().any(|word| is_computed(word)) {
            return String::new();
        }
        let pairs = self.environment.iter().filter_map(|word| word.split_once('='));
        let set = pairs.map(|(name, value)| format!("{name}={}", quoted(value)));
        let line = set.chain(words.iter().map(|word| quoted(word))).collect::<Vec<_>>().join(" ");
        if self.folder.is_empty() { line } else { format!("cd {} && {line}", shell::join(&[&self.folder])) }
    }
}

/// A word as the shell has to read it again: `tests/*.js` and `$PWD` are still for it to expand.
fn quoted(word: &str) -> String {
    let is_plain_but_for = |special: &[char]| {
        let rest = word.replace(special, "x");
        shell::join(&[&rest]) == rest
    };
    let has_variable = word.split('$').skip(1).any(|rest| rest.starts_with(|c: char| c.is_ascii_alphabetic()));
    if has_variable && !word.contains(['"', '\\']) {
        format!("\"{word}\"")
    } else if is_plain_but_for(&['*']) && !word.contains("**") && !word.starts_with('-') {
        word.to_owned()
    } else {
        shell::join(&[word])
    }
}

/// The parser keeps no text of a substituted command.
fn is_computed(word: &str) -> bool {
    word.contains("$()") || word.contains('`')
}

/// `--update-goldens`, but neither `--no-fix` nor `--watchAll=false`.
pub fn is_rewriting_option(word: &str) -> bool {
    let (name, value) = word.split_once('=').unwrap_or((word, ""));
    name.starts_with('-') && is_switched_on(name, value)
}

/// `UPDATE_EXPECT=1` and `TRYBUILD=overwrite`
pub fn is_rewriting_variable(word: &str) -> bool {
    word.split_once('=').is_some_and(|(name, value)| {
        is_switched_on(name, value)
            || TABLE.rewriting.options.iter().any(|it| it == value)
            || value.split(' ').any(|it| it == "-u" || is_rewriting_option(it))
    })
}

fn is_switched_on(name: &str, value: &str) -> bool {
    let is_denied = parts(name).iter().any(|part| matches!(&**part, "no" | "dont" | "skip" | "disable"));
    says(name, &TABLE.rewriting.options) && !is_denied && !matches!(value, "false" | "0" | "no" | "none")
}

/// Of a script, a task or a program: `lint:fix` and `deploy.sh`, but not `format:check`.
pub fn is_rewriting_name(name: &str) -> bool {
    (says(name, &TABLE.rewriting.options) || says(name, &TABLE.rewriting.names))
        && !parts(name).iter().any(|part| part == "check")
}
