//! `guard.config.json`. No key can make guard run a command.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{environment, near, text};
use crate::compat::names;
use crate::report::{ClaimKind, Rule, Severity};

pub const FILE_NAMES: [&str; 2] = ["guard.config.json", names::CONFIG_FILE];
const VERSION: u32 = 1;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Profile {
    #[default]
    Advisory,
    Finish,
    Diff,
    Strict,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum OnBlock {
    #[default]
    Deny,
    Ask,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum SandboxEnv {
    #[default]
    Inherit,
    Scrub,
}

/// A kind of check that changed code must have passed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Required {
    #[serde(alias = "test")]
    #[value(alias = "test")]
    Tests,
    Build,
    Lint,
    Types,
}

impl Required {
    pub fn kind(self) -> ClaimKind {
        match self {
            Self::Tests => ClaimKind::Tests,
            Self::Build => ClaimKind::Build,
            Self::Lint => ClaimKind::Lint,
            Self::Types => ClaimKind::Types,
        }
    }
}

/// What config may make of a rule.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Off,
    Info,
    Warning,
    Error,
}

impl Level {
    pub fn severity(self) -> Option<Severity> {
        match self {
            Self::Off => None,
            Self::Info => Some(Severity::Info),
            Self::Warning => Some(Severity::Warning),
            Self::Error => Some(Severity::Error),
        }
    }
}

/// `config/guard.config.schema.json` describes each key.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Config {
    pub version: Option<u32>,
    pub ignore: Vec<String>,
    pub severities: BTreeMap<String, Level>,
    pub suppress_symbols: Vec<String>,
    pub known_packages: Vec<String>,
    pub project_index: Option<bool>,
    pub allowlist: Option<Vec<String>>,
    pub extra_allowlist: Vec<String>,
    pub extra_tokens: BTreeMap<String, Vec<String>>,
    pub timeout: Option<u64>,
    pub sandbox_allowed_prefixes: Vec<String>,
    pub sandbox_env: SandboxEnv,
    pub hook_profile: Profile,
    pub hook_on_block: OnBlock,
    pub docs_stale_runs: bool,
    pub require: Vec<Required>,
    /// Extra rows for the table of runners, read by the claims check.
    pub runners: Vec<Value>,
    /// Languages that the user adds, by name, checked by patterns.
    pub languages: BTreeMap<String, Value>,

    /// The file this was read from.
    #[serde(skip)]
    pub source: Option<PathBuf>,
    #[serde(skip)]
    pub warnings: Vec<String>,
    #[serde(skip)]
    ignored: Option<Gitignore>,
}

impl Config {
    pub fn load(root: &Path, chosen: Option<&Path>) -> Result<Self> {
        let Some(path) = chosen.map(Path::to_path_buf).or_else(|| Self::find(root)) else {
            return Ok(Self::default());
        };
        let config = text::read(&path).map_err(Into::into).and_then(|text| Self::parse(&text));
        let config = config.with_context(|| format!("cannot read the config {}", path.display()))?;
        Ok(Self { source: Some(path), ..config })
    }

    pub fn find(root: &Path) -> Option<PathBuf> {
        let in_folder = |folder: &Path| FILE_NAMES.iter().map(|name| folder.join(name)).find(|path| path.exists());
        in_folder(root)
            .or_else(|| environment::path(names::CONFIG_VARIABLE))
            .or_else(|| in_folder(&environment::path("PLUGIN_DATA")?))
    }

    pub fn parse(text: &str) -> Result<Self> {
        let text = if text.trim().is_empty() { "{}" } else { text };
        let given: serde_json::Map<String, Value> = serde_json::from_str(text)?;
        let mut config: Self = serde_json::from_str(text)?;
        let version = config.version.unwrap_or(VERSION);
        ensure!(version <= VERSION, "it has version {version}, and this guard reads {VERSION}: upgrade guard");
        let Value::Object(known) = serde_json::to_value(Self::default())? else { return Err(anyhow!("no keys")) };
        for key in given.keys().filter(|key| !known.contains_key(*key) && *key != "$schema") {
            config.warnings.push(unknown("config key", key, known.keys().map(String::as_str)));
        }
        for name in config.severities.keys().filter(|name| Rule::named(name).is_none()) {
            config.warnings.push(unknown("rule in `severities`:", name, Rule::ALL.iter().map(|rule| rule.id())));
        }
        for name in config.extra_tokens.keys().filter(|name| Rule::named(name).and_then(Rule::group).is_none()) {
            config.warnings.push(unknown(
                "group in `extra_tokens`:",
                name,
                Rule::ALL.iter().filter_map(|rule| rule.group()),
            ));
        }
        if !config.ignore.is_empty() {
            let mut patterns = GitignoreBuilder::new("");
            for pattern in &config.ignore {
                patterns.add_line(None, pattern)?;
            }
            config.ignored = Some(patterns.build()?);
        }
        Ok(config)
    }

    /// What `severities` makes of a rule. Its id outranks the name of its group.
    pub fn level(&self, rule: Rule) -> Option<Level> {
        self.severities.get(rule.id()).or_else(|| self.severities.get(rule.group()?)).copied()
    }

    /// Adds `value` to the list under `key` in the file at `path`, and leaves the rest as it is written.
    /// False if the value was there. A file that does not parse is left alone.
    pub fn append(path: &Path, key: &str, value: &str) -> Result<bool> {
        let old = match std::fs::read_to_string(path) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => format!("{{\n  \"version\": {VERSION}\n}}\n"),
            read => read?,
        };
        let old = old.trim_start_matches('\u{feff}');
        let parsed = serde_json::to_value(Self::parse(old)?)?;
        if parsed[key].as_array().is_some_and(|values| values.iter().any(|known| known == value)) {
            return Ok(false);
        }
        let document = jsonc_parser::cst::CstRootNode::parse(old, &Default::default())?;
        document.object_value_or_set().array_value_or_set(key).append(value.into());
        let target = dunce::canonicalize(path).unwrap_or_else(|_| path.to_path_buf());
        super::state::write_atomically(&target, document.to_string().as_bytes())?;
        Ok(true)
    }

    /// Whether `ignore` covers a path relative to the root.
    pub fn ignores(&self, path: &str) -> bool {
        let covers = |patterns: &Gitignore| patterns.matched_path_or_any_parents(path, false).is_ignore();
        Path::new(path).is_relative() && self.ignored.as_ref().is_some_and(covers)
    }
}

/// "unknown KIND `name`", with the nearest known one.
pub fn unknown<'k>(kind: &str, name: &str, known: impl IntoIterator<Item = &'k str>) -> String {
    let hint = near::nearest(name, known).first().map(|near| format!("; did you mean `{near}`?"));
    format!("unknown {kind} `{name}`{}", hint.unwrap_or_default())
}
