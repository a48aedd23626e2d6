//! Findings that a project has accepted for now, counted by file, rule and symbol.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use crate::project::{state, text};
use crate::report::{Finding, Rule};

pub const FILE_NAMES: [&str; 2] = ["guard.baseline.json", crate::compat::names::BASELINE_FILE];
const VERSION: u32 = 1;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Baseline {
    version: u32,
    /// By path, then by `rule|symbol`.
    files: BTreeMap<String, BTreeMap<String, usize>>,
}

#[derive(Debug, Serialize)]
pub struct Entry<'b> {
    pub path: &'b str,
    pub rule: &'b str,
    pub symbol: &'b str,
    pub count: usize,
}

fn key(rule: Rule, symbol: &str) -> String {
    // An older tool's baseline has a phrase as it was written.
    let symbol = if rule.group().is_some() { crate::prose::fold(symbol) } else { symbol.to_owned() };
    format!("{}|{symbol}", rule.id())
}

impl Baseline {
    /// Where the project's baseline is, or would be written.
    pub fn path(root: &Path) -> PathBuf {
        let paths = FILE_NAMES.map(|name| root.join(name));
        paths.iter().find(|path| path.exists()).unwrap_or(&paths[0]).clone()
    }

    pub fn load(path: &Path) -> Result<Self> {
        let baseline = text::read(path).map_err(Into::into).and_then(|text| Self::parse(&text));
        baseline.with_context(|| format!("cannot read the baseline {}", path.display()))
    }

    /// The project's own, which is empty if it has none.
    pub fn of_project(root: &Path) -> Result<Self> {
        let path = Self::path(root);
        if path.exists() { Self::load(&path) } else { Ok(Self::default()) }
    }

    pub fn parse(text: &str) -> Result<Self> {
        let mut baseline: Self = serde_json::from_str(text)?;
        let version = baseline.version;
        ensure!(version <= VERSION, "it has version {version}, and this guard reads {VERSION}: upgrade guard");
        for counts in baseline.files.values_mut() {
            for (written, count) in std::mem::take(counts) {
                let known = written.split_once('|').and_then(|(rule, symbol)| Some(key(Rule::named(rule)?, symbol)));
                let total = counts.entry(known.unwrap_or(written)).or_default();
                *total = total.saturating_add(count);
            }
        }
        Ok(baseline)
    }

    pub fn of(findings: &[Finding]) -> Self {
        let mut baseline = Self::default();
        for finding in findings {
            let counts = baseline.files.entry(finding.path.clone()).or_default();
            *counts.entry(key(finding.rule, &finding.symbol)).or_default() += 1;
        }
        baseline
    }

    /// Takes the place of the entries that `is_covered` says, by path and rule, were looked for again.
    pub fn merge(&mut self, fresh: Self, is_covered: impl Fn(&str, Rule) -> bool) {
        for (path, counts) in &mut self.files {
            counts.retain(|key, _| {
                !key.split('|').next().and_then(Rule::named).is_some_and(|rule| is_covered(path, rule))
            });
        }
        fresh.files.into_iter().for_each(|(path, counts)| self.files.entry(path).or_default().extend(counts));
        self.files.retain(|_, counts| !counts.is_empty());
    }

    pub fn write(mut self, path: &Path) -> Result<()> {
        self.version = VERSION;
        let json = serde_json::to_string_pretty(&self)? + "\n";
        state::write_atomically(path, json.as_bytes()).with_context(|| format!("cannot write {}", path.display()))
    }

    pub fn holds(&self, finding: &Finding) -> bool {
        self.files.get(&finding.path).is_some_and(|counts| counts.contains_key(&key(finding.rule, &finding.symbol)))
    }

    /// Uses up one of the accepted findings that are like this one, if any is left.
    pub fn spend(&mut self, finding: &Finding) -> bool {
        let counts = self.files.get_mut(&finding.path);
        let left = counts.and_then(|counts| counts.get_mut(&key(finding.rule, &finding.symbol)));
        left.filter(|left| **left > 0).map(|left| *left -= 1).is_some()
    }

    /// What this baseline accepts beyond `other`.
    pub fn beyond<'b>(&'b self, other: &Self) -> Vec<Entry<'b>> {
        let mut entries = Vec::new();
        for (path, counts) in &self.files {
            for (key, count) in counts {
                let known = other.files.get(path).and_then(|counts| counts.get(key)).copied().unwrap_or_default();
                let (rule, symbol) = key.split_once('|').unwrap_or((key, ""));
                entries.extend((*count > known).then(|| Entry { path, rule, symbol, count: count - known }));
            }
        }
        entries
    }
}
