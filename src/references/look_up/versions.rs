//! Whether a project's version of a tool may be newer than the one whose settings guard knows.

use crate::lang::{Files, installed_version};
use crate::project::paths::{folders_above, inside};
use crate::project::text::find_word;
use crate::project::{FileKind, Text};
use crate::references::lexicon::{SETTINGS, is_listed};
use crate::references::read::Referrer;
use crate::references::survey::Survey;

/// A version stands within this many bytes of its package's name.
const REACH: usize = 80;

/// In the order in which one statement outweighs another.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Age {
    /// Nothing says how new it may be.
    Unstated,
    Known,
    Newer,
}

fn numbers(version: &str) -> Vec<u32> {
    version.split(|c: char| !c.is_ascii_digit()).map_while(|part| part.parse().ok()).collect()
}

/// What one version or range, such as `^5.4` or `>=0.6,<0.7`, says against the version that is `known`.
fn age(range: &str, known: &[u32]) -> Age {
    let bound = |part: &str| {
        let (operator, version) = part.split_at(part.find(|c: char| c.is_ascii_digit())?);
        let (operator, version) = (operator.trim(), numbers(version));
        // Keys come with minor versions.
        let is_newer = version[..version.len().min(2)] > known[..known.len().min(2)];
        let stays_in_major = operator == "^" && version.first() != Some(&0) || operator == "~=" && version.len() < 3;
        Some(match operator {
            "<" | "<=" if is_newer => Age::Unstated,
            _ if is_newer => Age::Newer,
            ">" | ">=" | "!=" => Age::Unstated,
            _ if stays_in_major && version.first() == known.first() => Age::Unstated,
            _ => Age::Known,
        })
    };
    match ["next", "nightly", "beta", "latest"].iter().any(|channel| range.starts_with(channel)) {
        true => Age::Newer,
        false => range.split([',', '|', ';']).filter_map(bound).max().unwrap_or(Age::Unstated),
    }
}

/// The range that follows a package's name in a manifest, a list of requirements or a lock file.
fn stated<'t>(text: &'t str, package: &'t str) -> impl Iterator<Item = &'t str> {
    let is_in_name = |c: char| c.is_alphanumeric() || "-_/@.".contains(c);
    text.match_indices(package).filter_map(move |(at, _)| {
        let start = at + package.len();
        let (before, rest) = (&text[..at], &text[start..text.floor_char_boundary(start + REACH)]);
        let is_whole = !before.ends_with(is_in_name) || before.ends_with("\"node_modules/");
        let value = rest.trim_start_matches(['"', '\'', ':', '@', ' ', '\n', '{']);
        let value = value.strip_prefix("version").map_or(value, |it| it.trim_start_matches(['"', ':', ' ']));
        let value = value.strip_prefix("= ").unwrap_or(value).trim_start_matches(['"', '\'']);
        let range = value.split(['"', '\'', '\n', '#']).next()?;
        let is_range =
            range.starts_with(|c: char| c.is_ascii_digit() || "<>=^~".contains(c)) || ["next", "beta"].contains(&range);
        (is_whole && !rest.starts_with(|c: char| c.is_alphanumeric() || "-_.".contains(c)) && is_range).then_some(range)
    })
}

impl Survey<'_> {
    pub(super) fn age_of(&self, tool: &str, file: &Referrer) -> Age {
        let known = numbers(SETTINGS.get(tool).unwrap_or_default());
        let above =
            |name: &'_ str| folders_above(&file.path).filter_map(|folder| inside(folder, name)).collect::<Vec<_>>();
        let field = |name: &str, pointer: &str| {
            above(name).iter().find_map(|path| Some(self.data(path).pointer(pointer)?.as_str()?.to_owned()))
        };
        let installed = match tool {
            "cargo" => {
                let toolchain = field("rust-toolchain.toml", "/toolchain/channel").or_else(|| {
                    above("rust-toolchain").iter().find_map(|path| Some(self.read(path)?.trim().to_owned()))
                });
                let oldest = field("Cargo.toml", "/package/rust-version")
                    .or_else(|| field("Cargo.toml", "/workspace/package/rust-version"));
                let is_unstable = self.data(&file.path).get("cargo-features").is_some();
                let oldest = oldest.filter(|_| toolchain.as_deref() != Some("stable"));
                let ages = toolchain.iter().chain(&oldest).map(|version| age(version, &known));
                return ages.chain(is_unstable.then_some(Age::Newer)).max().unwrap_or(Age::Unstated);
            }
            "typescript" => field("node_modules/typescript/package.json", "/version"),
            _ => installed_version(tool, &self.tree().root().join(file.folder()), self.files()),
        };
        if let Some(version) = installed {
            return age(&version, &known);
        }
        let is_list = |path: &String| {
            let kind = FileKind::of(path);
            kind.is_manifest() || kind.is_requirements() || is_listed("files that state versions", kind.name())
        };
        let folders =
            folders_above(&file.path).flat_map(|folder| ["", "requirements"].map(|it| inside(folder, it))).flatten();
        let paths = folders
            .flat_map(|folder| self.names_in(&folder).iter().filter_map(|it| inside(&folder, it)).collect::<Vec<_>>());
        let texts: Vec<Text> = paths
            .filter(is_list)
            .filter_map(|path| self.index.tree().read(&self.tree().root().join(path)).ok())
            .collect();
        let ranges = texts.iter().flat_map(|text| stated(text, tool).chain(by_pre_commit(text, tool)));
        let own = (tool == "ruff").then(|| stated(&file.text, "required-version")).into_iter().flatten();
        ranges.chain(own).map(|range| age(range, &known)).max().unwrap_or(Age::Unstated)
    }
}

/// The `rev` of the tool's repository in a `.pre-commit-config.yaml`.
fn by_pre_commit<'t>(text: &'t str, tool: &str) -> Option<&'t str> {
    let rest =
        &text[[format!("{tool}-pre-commit"), format!("mirrors-{tool}")].iter().find_map(|it| find_word(text, it))?..];
    let version = rest.split_once("rev:")?.1.lines().next()?.trim_matches([' ', '"', '\'', 'v']);
    version.split(' ').next().filter(|version| version.contains('.'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_is_known_if_it_ends_at_or_below_the_known_version() {
        let ages = |ranges: [&str; 4]| ranges.map(|range| age(range, &[7, 1, 2]));
        assert_eq!(ages(["^5.4.0", "7.1.9", "== 7.0", ">=6,<7"]), [Age::Known; 4]);
        assert_eq!(ages(["^7.0", ">=6", "*", ">=6,<9"]), [Age::Unstated; 4]);
        assert_eq!(ages(["~7.2", ">=8", "next", "^6 || ^8"]), [Age::Newer; 4]);
    }

    #[test]
    fn a_version_is_read_from_lists_and_locks() {
        let text = "ruff-lsp==9\n\"ruff>=0.5\",\nname = \"ruff\"\nversion = \"0.6.1\"\n[tool.ruff]\nruff = \"^0.7\"\n\"node_modules/ruff\": {\n \"version\": \"1.0\"";
        assert_eq!(stated(text, "ruff").collect::<Vec<_>>(), [">=0.5", "0.6.1", "^0.7", "1.0"]);
    }
}
