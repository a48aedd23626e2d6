//! The packages that a manifest asks a public registry for.

use anyhow::Result;
use serde::Serialize;
use serde_json::Value;

use super::ecosystem::Ecosystem;
use crate::project::FileKind;
use crate::project::workspace::manifests::{
    Tool, cargo_dependencies, entries, go_directives, npm_dependencies, poetry_dependencies, python_requirements,
    requirement,
};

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

    /// The tool whose manifests name the packages that this one can ask for.
    pub fn tool(self) -> Tool {
        match self {
            Self::Requirements | Self::Pyproject => Tool::Python,
            Self::PackageJson => Tool::Npm,
            Self::Cargo => Tool::Cargo,
            Self::GoMod => Tool::Go,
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

fn is_from_elsewhere(details: &Value) -> bool {
    ["path", "git", "url", "workspace", "registry", "source"].iter().any(|key| details.get(key).is_some())
}

fn pyproject(document: &Value) -> Vec<String> {
    let required = python_requirements(document);
    let poetry =
        poetry_dependencies(document).filter(|(_, details)| !is_from_elsewhere(details)).map(|(name, _)| &**name);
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
    let fetched = npm_dependencies(document).filter_map(|(name, version)| {
        let version = version.as_str()?;
        version.strip_prefix("npm:").map(without_version).or((!version.contains([':', '/'])).then_some(name))
    });
    fetched.map(str::to_owned).collect()
}

fn cargo(document: &Value) -> Vec<String> {
    let all = cargo_dependencies(document).chain(cargo_dependencies(&document["workspace"]));
    all.filter(|(_, details)| !is_from_elsewhere(details))
        .map(|(name, details)| details["package"].as_str().unwrap_or(name).to_owned())
        .collect()
}

fn go_mod(text: &str) -> Vec<String> {
    let directives = go_directives(text);
    let named =
        |verb| directives.iter().filter(move |it| it.verb == verb && !it.is_indirect).filter_map(|it| it.words.first());
    named("require")
        .filter(|name| !named("replace").any(|replaced| replaced == *name))
        .map(|name| (*name).to_owned())
        .collect()
}
