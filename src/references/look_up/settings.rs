//! Keys that a tool's settings do not have, in the newest version that guard knows.

use super::Wording;
use super::versions::Age;
use crate::lang::Files;
use crate::project::{FileKind, near};
use crate::references::lexicon::SETTINGS;
use crate::references::read::Referrer;
use crate::references::reference::Verdict;
use crate::references::survey::Survey;

/// A newer version would hardly add a key that is this few edits from an old one.
const SLIP: usize = 2;

fn keys(section: &str) -> impl Iterator<Item = &'static str> {
    SETTINGS.get(section).unwrap_or_default().split(' ')
}

fn tool_of(section: &str) -> &str {
    section.split('/').next().unwrap_or(section)
}

/// Another section of the same tool that has this key.
fn home_of(section: &str, key: &str) -> Option<&'static str> {
    let sections = SETTINGS.starting_with(&format!("{}/", tool_of(section))).collect::<Vec<_>>();
    let homes = sections.into_iter().filter(|(_, keys)| keys.split(' ').any(|it| it == key));
    // ruff's sections for its linter are also found, by their old names, at the top.
    homes.map(|(home, _)| home).min_by_key(|home| !home.starts_with("ruff/lint"))?.split('/').nth(1)
}

fn is_slip(section: &str, key: &str) -> bool {
    let folded = |name: &str| name.replace(['-', '_'], "").to_lowercase();
    keys(section).any(|known| strsim::osa_distance(&folded(known), &folded(key)) <= SLIP.min(key.len() / 4))
}

impl Survey<'_> {
    pub(super) fn setting(&self, file: &Referrer, section: &str, key: &str) -> Verdict {
        let is_plain = is_slip(section, key) || home_of(section, key).is_some();
        let is_open = match section {
            // Other tools keep their own settings at the top of a tsconfig.
            "typescript/" => true,
            "pytest/" if self.index.paths_mentioning(&format!("addini {key}")).is_empty() => {
                self.has_unknown_plugin(file)
            }
            "pytest/" => return Verdict::Excused,
            _ if section.starts_with("mypy/") && key.starts_with("x_") => return Verdict::Excused,
            _ => false,
        };
        match self.age_of(tool_of(section), file) {
            Age::Known if is_plain || !is_open => Verdict::Absent,
            Age::Unstated if is_plain => Verdict::Absent,
            _ => Verdict::Excused,
        }
    }

    /// Whether the project names a plugin of pytest whose settings are not in the table.
    fn has_unknown_plugin(&self, file: &Referrer) -> bool {
        let listing = self.index.data_mentioning("pytest").into_iter().chain([&*file.path]);
        let is_list = |path: &&str| FileKind::of(path).is_requirements() || FileKind::of(path).is_settings();
        listing.filter(is_list).filter_map(|path| self.read(path)).any(|text| {
            let mut names = text.split(|c: char| !c.is_alphanumeric() && c != '-');
            names.any(|name| {
                (name.starts_with("pytest-") || name.ends_with("-pytest"))
                    && keys("pytest plugins").all(|it| it != name)
            })
        })
    }
}

pub fn wording(section: &str, key: &str) -> Wording {
    let (tool, table) = section.split_once('/').unwrap_or((section, ""));
    let shown = |table: &str| {
        if table.is_empty() { "at the top".to_owned() } else { format!("in `{}`", table.trim_end_matches(".*")) }
    };
    match home_of(section, key) {
        Some(home) => (format!("{tool} takes the key `{key}` {}, and not {}", shown(home), shown(table)), Vec::new()),
        None if table.is_empty() => (format!("{tool} has no key `{key}`"), near::nearest(key, keys(section))),
        None => (format!("{tool} has no key `{key}` {}", shown(table)), near::nearest(key, keys(section))),
    }
}
