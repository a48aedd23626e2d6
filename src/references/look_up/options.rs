//! The flags of the project's own commands, and the environment variables that bear its name.

use std::collections::BTreeSet;

use super::Depth;
use crate::lang::Files;
use crate::project::paths::inside;
use crate::project::text::{find_word, quotes};
use crate::project::{FileKind, Lang, near};
use crate::references::lexicon::{self, is_listed, spellings, words_of};
use crate::references::read::Referrer;
use crate::references::reference::{Command, Verdict};
use crate::references::survey::Survey;

/// Suggestions come from no more files than these.
const MOST_READ: usize = 2000;

impl Survey<'_> {
    fn mentions_any(&self, words: &[String], file: &Referrer) -> bool {
        spellings(words).iter().any(|spelling| self.mentions(spelling, &file.path))
    }

    pub(super) fn flag(&self, file: &Referrer, flag: &str, command: &Command) -> Verdict {
        let words = words_of(flag);
        if is_listed("flags of every command", flag) || !self.is_own(file, command) {
            return Verdict::Excused;
        }
        // Parsers derive `--no-color` from `color`.
        let positive = words.strip_prefix(&["no".to_owned()]).unwrap_or(&words);
        match () {
            () if self.mentions(&flag[2..], &file.path)
                || [&words, positive].iter().any(|it| self.mentions_any(it, file)) =>
            {
                Verdict::Found
            }
            () if words.iter().any(|word| is_listed("placeholders in symbols", word)) => Verdict::Unproved,
            () if FileKind::of(&file.path).is_shipped_skill() => Verdict::Unproved,
            () => Verdict::Absent,
        }
    }

    fn is_own(&self, file: &Referrer, command: &Command) -> bool {
        match command {
            Command::Program(name) => self.own_names().commands.contains(name),
            Command::CargoBinary => self.ending_in("main.rs").next().is_some(),
            Command::Module(dotted) => {
                !self.roots_of(dotted.split('.').next().unwrap_or(dotted), &[String::new()]).is_empty()
            }
            Command::Script(path, folder) => {
                let name = FileKind::of(path).name();
                let text = self.bases(file, folder).iter().find_map(|base| self.read(&inside(base, path)?));
                let passes_on = |text: &str| {
                    ["$@", "$*", "${@", "parse_known_args", "pytest.main"].iter().any(|it| text.contains(it))
                };
                match text {
                    Some(text) => !is_listed("scripts of frameworks", name) && !passes_on(&text),
                    // `./target/release/shop`
                    None => self.own_names().commands.contains(name),
                }
            }
        }
    }

    pub(super) fn variable(&self, file: &Referrer, name: &str, depth: Depth) -> Verdict {
        if self.mentions(name, &file.path) {
            if depth == Depth::Mentions {
                return Verdict::Excused;
            }
            let is_read = |path: &str| {
                self.read(path).is_some_and(|text| quotes(&text, name) || text.contains(&format!("env.{name}")))
            };
            // A word in a comment or a usage text was never a variable that could be lost.
            let is_real =
                self.index.paths_mentioning(name).into_iter().any(is_read) || self.definition(name) == Verdict::Found;
            return if is_real { Verdict::Found } else { Verdict::Excused };
        }
        let words = words_of(name);
        let Some(prefix) = self.own_names().prefix_of(&words) else { return Verdict::Unproved };
        // A document may set a variable for its own next line.
        let is_local = file.text.contains(&format!("{name}="))
            && ["$", "${"].iter().any(|it| file.text.contains(&format!("{it}{name}")));
        let is_placeholder = words[prefix..].iter().any(|word| is_listed("placeholders in symbols", word));
        let is_doubtful = is_local
            || is_placeholder
            || FileKind::of(&file.path).is_shipped_skill()
            || self.may_be_composed(file, name, &words, prefix);
        if is_doubtful { Verdict::Unproved } else { Verdict::Absent }
    }

    /// Whether code may put the name together, from a prefix and the name of a setting: `SHOP_` and `db.pool_size`.
    fn may_be_composed(&self, file: &Referrer, name: &str, words: &[String], prefix: usize) -> bool {
        let mut starts: Vec<&str> = name.match_indices('_').flat_map(|(at, _)| [&name[..at], &name[..=at]]).collect();
        starts.retain(|start| words_of(start).len() >= prefix);
        // A sentence for the user builds no name that is read.
        let is_message = |line: &str| line.split_whitespace().count() > 12;
        let is_joined = |start: &str, line: &str| {
            let rest = find_word(line, start).map(|at| line[at + start.len()..].trim_start_matches(['"', '\'', ' ']));
            // `f"SHOP_{key}"`, `"SHOP_" + key` and `PREFIX = "SHOP"`, but not `key.startswith("SHOP_")`.
            rest.is_some_and(|rest| {
                start.ends_with('_') && rest.starts_with(['{', '$', '%', '+', '.', '#']) && !is_message(line)
                    || line.to_lowercase().contains("prefix")
            })
        };
        let joins = |start: &&str| {
            let mut texts = self.index.paths_mentioning(start).into_iter().filter_map(|path| self.read(path));
            texts.any(|text| text.lines().any(|line| is_joined(start, line)))
        };
        let has_library = || lexicon::entries("prefixing").any(|mark| !self.index.paths_mentioning(mark).is_empty());
        let rest = &words[prefix..];
        let files_with = |words: &[String]| -> BTreeSet<&str> {
            spellings(words)
                .iter()
                .flat_map(|it| self.index.paths_mentioning(it).into_iter().filter(|path| self.holds(path, it)))
                .collect()
        };
        // A section and its key stand in one file.
        let is_nested = |split: usize| !files_with(&rest[..split]).is_disjoint(&files_with(&rest[split..]));
        // `f"SHOP_MAX_{mode}_MS"` says enough by itself.
        let (telling, bare): (Vec<&str>, Vec<&str>) = starts.iter().partition(|start| words_of(start).len() > prefix);
        telling.iter().any(joins)
            || ((has_library() || bare.iter().any(joins))
                && (self.mentions_any(rest, file) || (1..rest.len()).any(is_nested)))
    }

    /// The flags or variables that the project's code does write, and that are nearly this one.
    pub(super) fn near_option(&self, name: &str) -> Vec<String> {
        let written = self.files().remember("flags and variables", || {
            let sources =
                self.index.paths().iter().filter(|path| Lang::of_path(path).is_some() && FileKind::of(path).ships());
            let mut written = BTreeSet::new();
            for text in sources.take(MOST_READ).filter_map(|path| self.read(path)) {
                let words = text.split(|c: char| !c.is_ascii_alphanumeric() && !"-_".contains(c));
                let is_option =
                    |word: &&str| word.starts_with("--") || (word.contains('_') && !word.contains(char::is_lowercase));
                written.extend(words.filter(is_option).map(str::to_owned));
            }
            written
        });
        near::nearest(
            name,
            written.iter().map(String::as_str).filter(|it| it.starts_with('-') == name.starts_with('-')),
        )
    }
}
