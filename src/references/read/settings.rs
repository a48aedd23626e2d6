//! The keys in a tool's settings that `config/settings.txt` does not give it.

use serde_json::Value;

use super::Referrer;
use crate::project::FileKind;
use crate::project::workspace::manifests::entries;
use crate::references::lexicon::SETTINGS;
use crate::references::reference::{Position, Target};

/// No section of the table is deeper.
const DEEPEST: usize = 4;

pub fn read(file: &mut Referrer, data: &Value) {
    let path = file.path.clone();
    let mut table = |tool: &str, heading: &str, value: &Value| {
        let is_ini = matches!(FileKind::of(&path).suffix(), "ini" | "cfg");
        Walk { file, tool, is_ini, trail: vec![heading.to_owned()] }.section(&[], value)
    };
    match FileKind::of(&path).name() {
        "Cargo.toml" => table("cargo", "", data),
        "ruff.toml" | ".ruff.toml" => table("ruff", "", data),
        "pytest.toml" | ".pytest.toml" => table("pytest", "", &data["pytest"]),
        "pyproject.toml" => {
            let pytest = &data["tool"]["pytest"];
            table("pytest", "tool.pytest", pytest.get("ini_options").unwrap_or(pytest));
            table("ruff", "tool.ruff", &data["tool"]["ruff"]);
            table("mypy", "tool.mypy", &data["tool"]["mypy"]);
        }
        _ if FileKind::of(&path).is_tsconfig() => table("typescript", "", data),
        name if name.ends_with(".json") => {}
        name => {
            for (heading, keys) in entries(data, "") {
                match heading.split('-').next() {
                    Some("pytest" | "tool:pytest") if !heading.contains('-') => table("pytest", heading, keys),
                    Some("mypy") if name != "tox.ini" => table("mypy", heading, keys),
                    _ => {}
                }
            }
        }
    }
}

struct Walk<'w> {
    file: &'w mut Referrer,
    tool: &'w str,
    is_ini: bool,
    trail: Vec<String>,
}

impl Walk<'_> {
    /// `way` leads to `value`, with `*` for an item of a list or a name that the user chose.
    fn section(&mut self, way: &[&str], value: &Value) {
        if way.len() > DEEPEST {
            return;
        }
        for item in value.as_array().into_iter().flatten() {
            self.section(&[way, &["*"]].concat(), item);
        }
        let section = format!("{}/{}", self.tool, way.join("."));
        let known = SETTINGS.get(&section);
        let has_free_names = SETTINGS.starting_with(&format!("{section}.*")).next().is_some();
        for (key, inner) in value.as_object().into_iter().flatten() {
            let is_known =
                |keys: &str| keys.split(' ').any(|it| it == key || (self.is_ini && it.eq_ignore_ascii_case(key)));
            if known.is_some_and(|keys| !is_known(keys)) {
                self.file.add(key, Target::Setting { section: section.clone() }, &Position::Trail(self.trail.clone()));
            } else if known.is_some() || has_free_names {
                self.trail.push(key.clone());
                self.section(&[way, &[if known.is_some() { key } else { "*" }]].concat(), inner);
                self.trail.pop();
            }
        }
    }
}
