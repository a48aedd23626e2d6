//! Languages that a user adds with a table in the config. With no parser, this pass only warns, and only of calls.

use std::collections::BTreeMap;

use regex::{Regex, RegexBuilder};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Deserialize;

use crate::parallel;
use crate::project::{Change, Config, Lines, Project, Tree, near};
use crate::report::FileOutcome;
use crate::report::{Draft, Finding, Rule, Severity};

const DEFAULT_CALL: &str = r"(?:^|[^\w.:$@>])([\p{L}_]\w*)\(";

/// `docs/languages.md` explains the fields.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Table {
    #[serde(rename = "suffixes")]
    _suffixes: Vec<String>,
    #[serde(default)]
    line_comments: Vec<String>,
    #[serde(default)]
    block_comments: Vec<(String, String)>,
    #[serde(default)]
    strings: Vec<String>,
    definitions: Vec<String>,
    #[serde(default)]
    imports: Vec<String>,
    #[serde(default)]
    wildcard_imports: Vec<String>,
    call: Option<String>,
    #[serde(default)]
    builtins: FxHashSet<String>,
}

struct Lexer {
    /// Comments and strings.
    hidden: Option<Regex>,
    definitions: Vec<Regex>,
    imports: Vec<Regex>,
    wildcard_imports: Vec<Regex>,
    call: Regex,
    builtins: FxHashSet<String>,
}

/// The added language that a path is in.
pub fn language_of<'c>(config: &'c Config, path: &str) -> Option<&'c str> {
    let has_suffix = |suffix: &serde_json::Value| {
        suffix
            .as_str()
            .and_then(|suffix| path.strip_suffix(suffix.trim_start_matches('.')))
            .is_some_and(|stem| stem.ends_with('.'))
    };
    let mut languages = config.languages.iter();
    languages
        .find(|(_, table)| table["suffixes"].as_array().is_some_and(|all| all.iter().any(has_suffix)))
        .map(|(name, _)| &**name)
}

impl Lexer {
    fn new(table: &serde_json::Value) -> anyhow::Result<Self> {
        let table = Table::deserialize(table)?;
        let compile = |pattern: &str| RegexBuilder::new(pattern).multi_line(true).build();
        let all = |patterns: &[String]| patterns.iter().map(|pattern| compile(pattern)).collect::<Result<Vec<_>, _>>();
        let blocks = table
            .block_comments
            .iter()
            .map(|(open, close)| format!("{}(?s:.*?){}", regex::escape(open), regex::escape(close)));
        let lines = table.line_comments.iter().map(|start| format!("{}.*", regex::escape(start)));
        let strings = table.strings.iter().map(|quote| format!(r"{0}(?s:\\.|.)*?{0}", regex::escape(quote)));
        let hidden: Vec<String> = blocks.chain(lines).chain(strings).collect();
        Ok(Self {
            hidden: (!hidden.is_empty()).then(|| compile(&hidden.join("|"))).transpose()?,
            definitions: all(&table.definitions)?,
            imports: all(&table.imports)?,
            wildcard_imports: all(&table.wildcard_imports)?,
            call: compile(table.call.as_deref().unwrap_or(DEFAULT_CALL))?,
            builtins: table.builtins,
        })
    }

    /// The text with comments and strings blanked, and every offset kept.
    fn code(&self, text: &str) -> String {
        let blank = |found: &regex::Captures| {
            found[0].bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }).collect::<String>()
        };
        self.hidden.as_ref().map_or_else(|| text.to_owned(), |hidden| hidden.replace_all(text, blank).into_owned())
    }

    fn findings(&self, path: &str, text: &str, defined: &FxHashSet<String>) -> Vec<Finding> {
        let (code, lines) = (self.code(text), Lines::new(text));
        if self.wildcard_imports.iter().any(|wildcard| wildcard.is_match(&code)) {
            return Vec::new();
        }
        let mut calls = Vec::new();
        // The next call may start inside this match, as in `f(g(`.
        while let Some(call) = self
            .call
            .captures_at(&code, calls.last().map_or(0, regex::Match::end))
            .and_then(|found| found.get(1))
            .filter(|call| !call.is_empty())
        {
            calls.push(call);
        }
        // A word that also stands uncalled may be a parameter or a variable that holds a function.
        let mut uncalled: FxHashMap<&str, i32> = FxHashMap::default();
        crate::project::text::identifiers(&code).for_each(|word| *uncalled.entry(word).or_default() += 1);
        calls.iter().for_each(|call| *uncalled.entry(call.as_str()).or_default() -= 1);
        let imported: FxHashSet<&str> =
            captured(&self.imports, &code).flat_map(crate::project::text::identifiers).collect();
        let is_unknown = |name: &str| {
            !defined.contains(name) && !self.builtins.contains(name) && !imported.contains(name) && uncalled[name] <= 0
        };
        let finding = |(count, call): (usize, &regex::Match)| {
            let name = call.as_str();
            let message = format!("`{name}` is not defined (not proved: the language is read by patterns alone)");
            let known =
                defined.iter().chain(&self.builtins).map(String::as_str).filter(|_| count < super::MOST_SUGGESTED);
            let finding = lines.finding(Rule::UndefinedName, path, call.start(), name, message);
            Finding { suggestions: near::nearest(name, known), ..finding.with_severity(Severity::Warning) }
        };
        calls.iter().filter(|call| is_unknown(call.as_str())).enumerate().map(finding).collect()
    }
}

fn captured<'t>(patterns: &'t [Regex], code: &'t str) -> impl Iterator<Item = &'t str> {
    patterns.iter().flat_map(|pattern| pattern.captures_iter(code)).filter_map(|found| Some(found.get(1)?.as_str()))
}

/// Judges those of `paths` that are in an added language.
pub fn check_files(project: &Project, tree: &Tree, paths: &[String]) -> Draft {
    let config = &project.config;
    let mut by_language: BTreeMap<&str, Vec<&String>> = BTreeMap::new();
    for path in paths.iter().filter(|path| !config.ignores(path)) {
        language_of(config, path).into_iter().for_each(|language| by_language.entry(language).or_default().push(path));
    }
    let mut draft = Draft::default();
    for (language, paths) in by_language {
        let lexer = match Lexer::new(&config.languages[language]) {
            Ok(lexer) => lexer,
            Err(cause) => {
                let reason = format!("the config's table for {language} is wrong: {cause}").replace('\n', " ");
                paths.iter().for_each(|path| draft.record(path, FileOutcome::refused(&reason)));
                continue;
            }
        };
        let read = |path: &String| tree.read(&project.root.join(path));
        let mut all = tree.files();
        all.retain(|path| language_of(config, path) == Some(language));
        all.extend(paths.iter().copied().cloned());
        let definitions = |path: &String| {
            captured(&lexer.definitions, &lexer.code(&read(path).unwrap_or_default()))
                .map(str::to_owned)
                .collect::<Vec<_>>()
        };
        let defined: FxHashSet<String> = parallel::map(&all, definitions).into_iter().flatten().collect();
        for path in paths.into_iter().filter(|path| tree.is_file(&project.root.join(path))) {
            match read(path) {
                Ok(text) => {
                    draft.record(path, FileOutcome::Checked);
                    draft.findings.extend(lexer.findings(path, &text, &defined));
                }
                Err(cause) => draft.record(path, FileOutcome::refused(cause)),
            }
        }
    }
    draft
}

/// The findings that a change adds, in any file of the languages that it touches.
pub fn check_change(project: &Project, change: &Change) -> Draft {
    let touched: FxHashSet<&str> =
        change.files.iter().filter_map(|file| language_of(&project.config, &file.path)).collect();
    if touched.is_empty() {
        return Draft::default();
    }
    let judge = |tree: Tree| {
        let mut paths = tree.files();
        paths.retain(|path| language_of(&project.config, path).is_some_and(|language| touched.contains(language)));
        check_files(project, &tree, &paths)
    };
    let (before, after) = change.trees(project);
    let (before, mut after) = (judge(before), judge(after));
    let changed: FxHashSet<&str> = change.paths().collect();
    after.outcomes.retain(|path, _| changed.contains(&**path));
    Draft { findings: change.new_findings(before.findings, after.findings), ..after }
}
