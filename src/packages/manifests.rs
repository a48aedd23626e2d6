//! The packages that a manifest asks a public registry for.

use anyhow::Result;
use serde::Serialize;
use serde_json::Value;

use super::ecosystem::Ecosystem;
use crate::project::FileKind;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, clap::ValueEnum)]
pub enum Kind {
    #[serde(rename = "requirements")]
    Requirements,
    #[serde(rename = "pyproject")]
    Pyproject,
    #[serde(rename = "package.json")]
    #[value(name = "package.json")]
    PackageJson,
    #[serde(rename = "Cargo.toml")]
    #[value(name = "Cargo.toml")]
    Cargo,
    #[serde(rename = "go.mod")]
    #[value(name = "go.mod")]
    GoMod,
}

impl Kind {
    pub fn of_path(path: &str) -> Option<Self> {
        let kind = FileKind::of(path);
        match kind.name() {
            "pyproject.toml" => Some(Self::Pyproject),
            "package.json" => Some(Self::PackageJson),
            "Cargo.toml" => Some(Self::Cargo),
            "go.mod" => Some(Self::GoMod),
            _ => kind.is_requirements().then_some(Self::Requirements),
        }
    }

    /// For a manifest that has no name to go by.
    pub fn of_text(text: &str) -> Self {
        let has_line = |start: &str| text.lines().any(|line| line.trim_start().starts_with(start));
        match () {
            () if text.trim_start().starts_with('{') => Self::PackageJson,
            () if has_line("[package]") || has_line("[dependencies]") || has_line("[workspace") => Self::Cargo,
            () if has_line("[") => Self::Pyproject,
            () if has_line("module ") => Self::GoMod,
            () => Self::Requirements,
        }
    }

    pub fn ecosystem(self) -> Ecosystem {
        match self {
            Self::Requirements | Self::Pyproject => Ecosystem::Python,
            Self::PackageJson => Ecosystem::Npm,
            Self::Cargo => Ecosystem::Cargo,
            Self::GoMod => Ecosystem::Go,
        }
    }

    /// As they are written, sorted. A package from a path, a workspace or a git address is left out.
    pub fn names(self, text: &str) -> Result<Vec<String>> {
        let mut names = match self {
            Self::Requirements => text.lines().filter_map(requirement).map(str::to_owned).collect(),
            Self::Pyproject => pyproject(&toml::from_str(text)?),
            Self::PackageJson => package_json(&serde_json::from_str(text)?),
            Self::Cargo => cargo(&toml::from_str(text)?),
            Self::GoMod => go_mod(text),
        };
        names.sort();
        names.dedup();
        Ok(names)
    }
}

/// The name in a Python requirement such as `requests[socks]>=2`.
pub fn requirement(line: &str) -> Option<&str> {
    let line = line.split(" #").next()?.trim();
    let (name, rest) =
        line.split_at(line.find(|c: char| !c.is_ascii_alphanumeric() && !"-_.".contains(c)).unwrap_or(line.len()));
    let is_file = [".whl", ".zip", ".gz", ".txt"].iter().any(|suffix| name.ends_with(suffix));
    let is_versioned = rest.trim_start().chars().next().is_none_or(|c| "[<>=!~;(\\".contains(c));
    (name.starts_with(|c: char| c.is_ascii_alphanumeric()) && is_versioned && !rest.contains('@') && !is_file)
        .then_some(name)
}

fn entries<'v>(document: &'v Value, pointer: &str) -> impl Iterator<Item = (&'v String, &'v Value)> + use<'v> {
    document.pointer(pointer).and_then(Value::as_object).into_iter().flatten()
}

fn is_from_elsewhere(details: &Value) -> bool {
    ["path", "git", "url", "workspace", "registry", "source"].iter().any(|key| details.get(key).is_some())
}

fn pyproject(document: &Value) -> Vec<String> {
    let lists = ["/project/dependencies", "/build-system/requires", "/tool/uv/dev-dependencies"]
        .iter()
        .filter_map(|pointer| document.pointer(pointer));
    let groups = ["/project/optional-dependencies", "/dependency-groups", "/tool/pdm/dev-dependencies"]
        .iter()
        .flat_map(|pointer| entries(document, pointer));
    let required = lists
        .chain(groups.map(|(_, list)| list))
        .filter_map(Value::as_array)
        .flatten()
        .filter_map(|line| requirement(line.as_str()?));
    let poetry = ["/tool/poetry/dependencies", "/tool/poetry/dev-dependencies"]
        .iter()
        .flat_map(|pointer| entries(document, pointer));
    let poetry =
        poetry.chain(entries(document, "/tool/poetry/group").flat_map(|(_, group)| entries(group, "/dependencies")));
    let poetry =
        poetry.filter(|(name, details)| *name != "python" && !is_from_elsewhere(details)).map(|(name, _)| &**name);
    let own = entries(document, "/tool/uv/sources")
        .map(|(name, _)| &**name)
        .chain(document.pointer("/project/name").and_then(Value::as_str));
    let own: Vec<String> = own.map(|name| Ecosystem::Python.normal(name)).collect();
    required.chain(poetry).filter(|name| !own.contains(&Ecosystem::Python.normal(name))).map(str::to_owned).collect()
}

/// The name in `name@version` or `@scope/name@version`.
pub fn without_version(spec: &str) -> &str {
    spec.match_indices('@').find(|(at, _)| *at > 0).map_or(spec, |(at, _)| &spec[..at])
}

fn package_json(document: &Value) -> Vec<String> {
    let sections = ["/dependencies", "/devDependencies", "/peerDependencies", "/optionalDependencies"];
    let fetched = sections.iter().flat_map(|section| entries(document, section)).filter_map(|(name, version)| {
        let version = version.as_str()?;
        version.strip_prefix("npm:").map(without_version).or((!version.contains([':', '/'])).then_some(name))
    });
    fetched.map(str::to_owned).collect()
}

fn cargo(document: &Value) -> Vec<String> {
    let holders =
        [document, &document["workspace"]].into_iter().chain(entries(document, "/target").map(|(_, target)| target));
    let all = holders
        .flat_map(|holder| {
            ["/dependencies", "/dev-dependencies", "/build-dependencies"].map(|section| entries(holder, section))
        })
        .flatten();
    all.filter(|(_, details)| !is_from_elsewhere(details))
        .map(|(name, details)| details["package"].as_str().unwrap_or(name).to_owned())
        .collect()
}

fn go_mod(text: &str) -> Vec<String> {
    let (mut required, mut replaced, mut block) = (Vec::new(), Vec::new(), None);
    for line in text.lines().filter(|line| !line.contains("// indirect")) {
        let words: Vec<&str> = line.split("//").next().unwrap_or_default().split_whitespace().collect();
        match (block, &words[..]) {
            (None, [verb, "("]) => block = Some(*verb),
            (_, [")"]) => block = None,
            (Some("require"), [name, ..]) | (None, ["require", name, ..]) => required.push(*name),
            (Some("replace"), [name, ..]) | (None, ["replace", name, ..]) => replaced.push(*name),
            _ => {}
        }
    }
    required.into_iter().filter(|name| !replaced.contains(name)).map(str::to_owned).collect()
}
