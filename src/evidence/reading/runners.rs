//! The table of commands in `config/runners.toml`, with the rows that a project adds.

use std::collections::BTreeMap;
use std::sync::{LazyLock, OnceLock};

use regex::bytes::{Regex, RegexBuilder};
use serde::Deserialize;

use crate::project::{Config, Lang};
use crate::report::ClaimKind;

pub static TABLE: LazyLock<Table> =
    LazyLock::new(|| crate::table::from_toml(include_str!("../../../config/runners.toml")));

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Table {
    pub reads: Vec<String>,
    pub writes: Vec<String>,
    pub prepares: Vec<String>,
    pub chores: Vec<String>,
    pub opaque: Vec<String>,
    pub imports: Vec<String>,
    pub keeps_tree: Vec<String>,
    pub formatters: Vec<String>,
    pub folder_options: Vec<String>,
    pub package_options: Vec<String>,
    pub aliases: BTreeMap<String, String>,
    pub unsteady: Pattern,
    pub unbuilt: Pattern,
    pub unimported: Pattern,
    pub workspace: Vec<WorkspaceTool>,
    pub wrapper: Vec<Wrapper>,
    pub launcher: Vec<Launcher>,
    pub scripts: BTreeMap<String, Vec<String>>,
    pub closing: Closing,
    pub rewriting: Rewriting,
    pub(super) runner: Vec<Runner>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Closing {
    pub passed: Pattern,
    pub failed: Pattern,
    pub empty: Pattern,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rewriting {
    pub options: Vec<String>,
    pub names: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct WorkspaceTool {
    pub program: String,
    pub manifests: Vec<String>,
    pub picks: Vec<String>,
    pub omits: Vec<String>,
    pub all: Vec<String>,
    pub some: Vec<String>,
    pub top: Vec<String>,
    pub spreads: bool,
    pub widen: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Wrapper {
    pub commands: Vec<String>,
    pub values: Vec<String>,
    pub operands: usize,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Launcher {
    pub commands: Vec<String>,
    pub values: Vec<String>,
    pub switches: Vec<String>,
    /// Options whose value is the name of a script.
    pub names: Vec<String>,
    pub idle: Vec<String>,
    pub scripts: Vec<String>,
    pub bare: String,
    pub passes: bool,
    pub exec: String,
    pub languages: Vec<Lang>,
}

/// What a runner's plain arguments are.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Operands {
    /// Files and folders; with none, the working folder.
    #[default]
    Paths,
    /// Paths, or dotted module names.
    Modules,
    /// Paths, or parts of them.
    Patterns,
    /// Folders, without those below them unless they end in `/...`.
    Packages,
    /// Project files, or their folders.
    Projects,
    /// Parts of test names.
    Names,
    /// Build tasks, in any order.
    Tasks,
    None,
}

/// `docs/runners.md` describes each key.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Runner {
    pub name: String,
    pub commands: Vec<String>,
    pub kinds: Vec<ClaimKind>,
    pub implies: Vec<ClaimKind>,
    pub implies_unless: Vec<String>,
    pub languages: Vec<Lang>,
    pub operands: Operands,
    pub other_tasks: Vec<String>,
    pub everything: String,
    pub recursive: Vec<String>,
    pub idle: Vec<String>,
    pub filters: Vec<String>,
    pub omits: Vec<String>,
    pub targets: Vec<String>,
    pub folders: Vec<String>,
    pub values: Vec<String>,
    pub switches: Vec<String>,
    pub clusters: bool,
    pub variable: String,
    pub settings: Vec<String>,
    pub fixes: Vec<String>,
    pub waits: Vec<String>,
    pub rewrites: bool,
    pub instead: BTreeMap<String, String>,
    pub lenient: Vec<String>,
    pub forgives: bool,
    pub reports: Vec<String>,
    pub report_folders: Vec<String>,
    pub case: String,
    pub quiet: bool,
    pub sums: bool,
    pub summary: Pattern,
    pub signature: Pattern,
    pub passed: Pattern,
    pub failed: Pattern,
    pub empty: Pattern,
    pub ran: Pattern,
    pub unmatched: Pattern,
    pub narrowed: Pattern,
    pub preset: Pattern,
    pub uncompiled: Pattern,
    pub warned: Pattern,
    pub recap: Pattern,
    pub failing: Pattern,
    pub unloaded: Pattern,
    pub missing: Pattern,
}

/// A regular expression that is compiled when first used. An empty one matches nothing.
#[derive(Default, Deserialize)]
#[serde(from = "String")]
pub struct Pattern {
    source: String,
    compiled: OnceLock<Result<Regex, regex::Error>>,
}

impl From<String> for Pattern {
    fn from(source: String) -> Self {
        Self { source, compiled: OnceLock::new() }
    }
}

impl Pattern {
    fn compiled(&self) -> Option<&Result<Regex, regex::Error>> {
        let compile = || RegexBuilder::new(&self.source).unicode(false).multi_line(true).build();
        (!self.is_unset()).then(|| self.compiled.get_or_init(compile))
    }

    pub fn is_unset(&self) -> bool {
        self.source.is_empty()
    }

    pub fn is_in(&self, text: &str) -> bool {
        self.compiled().is_some_and(|regex| regex.as_ref().is_ok_and(|regex| regex.is_match(text.as_bytes())))
    }

    pub fn all_in(&self, text: &str) -> Vec<String> {
        let found = self.compiled().into_iter().flatten().flat_map(|regex| regex.find_iter(text.as_bytes()));
        found.map(|found| String::from_utf8_lossy(found.as_bytes()).into_owned()).collect()
    }

    /// What the first group to take part holds, for each match that has one.
    pub fn captured_in(&self, text: &str) -> Vec<String> {
        let found = self.compiled().into_iter().flatten().flat_map(|regex| regex.captures_iter(text.as_bytes()));
        let groups = found.filter_map(|found| found.iter().skip(1).flatten().next());
        groups.map(|group| String::from_utf8_lossy(group.as_bytes()).into_owned()).collect()
    }

    /// What the first two groups to take part hold, for each match. The second may be empty.
    pub fn pairs_in(&self, text: &str) -> Vec<(String, String)> {
        let found = self.compiled().into_iter().flatten().flat_map(|regex| regex.captures_iter(text.as_bytes()));
        let pair = |found: regex::bytes::Captures| {
            let mut groups =
                found.iter().skip(1).flatten().map(|group| String::from_utf8_lossy(group.as_bytes()).into_owned());
            Some((groups.next()?, groups.next().unwrap_or_default()))
        };
        found.filter_map(pair).collect()
    }

    pub fn removed_from(&self, text: &str) -> String {
        let Some(Ok(regex)) = self.compiled() else { return text.to_owned() };
        String::from_utf8_lossy(&regex.replace_all(text.as_bytes(), &b""[..])).into_owned()
    }
}

impl Runner {
    pub fn runs_tests(&self) -> bool {
        self.kinds.contains(&ClaimKind::Tests)
    }

    fn fault(&self) -> Option<String> {
        if self.name.is_empty() || self.kinds.is_empty() {
            return Some("it needs a `name` and `kinds`".to_owned());
        }
        let Self { summary, signature, passed, failed, empty, narrowed, uncompiled, warned, .. } = self;
        let patterns = [summary, signature, passed, failed, empty, narrowed, uncompiled, warned];
        let more =
            [&self.ran, &self.unmatched, &self.preset, &self.recap, &self.failing, &self.unloaded, &self.missing];
        patterns.iter().chain(&more).find_map(|pattern| Some(pattern.compiled()?.as_ref().err()?.to_string()))
    }
}

/// The project's own runners, then guard's.
pub struct Runners {
    added: Vec<Runner>,
    /// Why a row of the project's was left out.
    pub warnings: Vec<String>,
}

impl Runners {
    pub fn of(config: &Config) -> Self {
        let (mut added, mut warnings) = (Vec::new(), Vec::new());
        for (index, row) in config.runners.iter().enumerate() {
            let row = Runner::deserialize(row).map_err(|error| error.to_string());
            match row.and_then(|runner| runner.fault().map_or(Ok(runner), Err)) {
                Ok(runner) => added.push(runner),
                Err(fault) => warnings.push(format!("row {} of `runners` is not used: {fault}", index + 1)),
            }
        }
        Self { added, warnings }
    }

    pub fn iter(&self) -> impl Iterator<Item = &Runner> {
        self.added.iter().chain(&TABLE.runner)
    }

    pub(super) fn added(&self) -> &[Runner] {
        &self.added
    }

    pub fn named(&self, name: &str) -> Option<&Runner> {
        self.iter().find(|runner| runner.name == name)
    }

    /// Empty if the runner reads any language, or is not known.
    pub fn languages(&self, name: &str) -> &[Lang] {
        self.named(name).map_or(&[], |runner| &runner.languages)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_pattern_of_the_table_compiles() {
        assert_eq!(TABLE.runner.iter().filter_map(Runner::fault).collect::<Vec<_>>(), [""; 0]);
        let Closing { passed, failed, empty } = &TABLE.closing;
        for pattern in [&TABLE.unsteady, &TABLE.unbuilt, &TABLE.unimported, passed, failed, empty] {
            assert!(matches!(pattern.compiled(), Some(Ok(_))), "{}", pattern.source);
        }
    }
}
