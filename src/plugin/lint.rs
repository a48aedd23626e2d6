//! Gathers breaches, each with its section, its place and its effect on a client.

use std::path::{Component, Path, PathBuf};

use jsonc_parser::ast;
use rustc_hash::FxHashMap;
use serde::Serialize;
use serde_json::{Map, Value};

use super::schema_id;
use crate::project::{Lines, Text, Tree};
use crate::report::{Finding, Rule, Severity};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Effect {
    Reject,
    TypeOff,
    Skip,
    Ignore,
    /// A MUST is broken, and the specification leaves the outcome open.
    NotStated,
    /// No MUST is broken.
    Advice,
}

#[derive(Serialize)]
pub struct Breach {
    section: &'static str,
    effect: Effect,
    #[serde(flatten)]
    pub finding: Finding,
}

pub struct Lint<'t> {
    pub tree: &'t Tree,
    pub breaches: Vec<Breach>,
    pub checked: Vec<std::path::PathBuf>,
    /// The file that breaches are now reported in.
    file: String,
    /// The line and column of its keys, each by the keys that lead to it.
    places: FxHashMap<Vec<String>, (u32, u32)>,
}

impl<'t> Lint<'t> {
    pub fn new(tree: &'t Tree) -> Self {
        Self { tree, breaches: Vec::new(), checked: Vec::new(), file: String::new(), places: FxHashMap::default() }
    }

    /// Turns to a file or folder, and gives its full path.
    pub fn enter(&mut self, file: &str) -> PathBuf {
        self.file = file.to_owned();
        self.places.clear();
        self.tree.root().join(file)
    }

    /// False if the key had a place already.
    pub fn place(&mut self, keys: Vec<String>, position: (u32, u32)) -> bool {
        self.places.insert(keys, position).is_none()
    }

    /// No source line is shown, since it may hold a credential.
    pub fn breach(&mut self, section: &'static str, effect: Effect, keys: &[&str], what: &str, fix: &str) {
        let outcome = match effect {
            Effect::Reject => "; a client loads nothing of the plugin",
            Effect::TypeOff if self.file == super::SERVERS => "; a client loses all its MCP servers",
            Effect::TypeOff => "; a client loses all its skills",
            Effect::Skip if self.file == super::SERVERS => "; a client skips this server",
            Effect::Skip => "; a client skips this skill",
            Effect::Ignore => "; a client reports the field and drops it",
            Effect::NotStated => "; what a client does then is not stated",
            Effect::Advice => "",
        };
        let owned: Vec<String> = keys.iter().map(|key| (*key).to_owned()).collect();
        let position = (1..=owned.len()).rev().find_map(|depth| self.places.get(&owned[..depth]));
        let (line, column) = position.copied().unwrap_or((1, 1));
        let message = format!("§{section}: {what}{outcome}");
        let severity = if effect == Effect::Advice { Severity::Warning } else { Severity::Error };
        // The section is part of the symbol, since a report keeps one finding for each symbol and place.
        let symbol = format!("§{section}/{}/{}", severity.as_str(), keys.join("/"));
        let finding = Finding::new(Rule::PluginConformance, &self.file, symbol, message);
        let finding = Finding { line, column, ..finding.with_fix(fix).with_severity(severity) };
        self.breaches.push(Breach { section, effect, finding });
    }

    pub fn advise(&mut self, section: &'static str, keys: &[&str], what: &str, fix: &str) {
        self.breach(section, Effect::Advice, keys, what, fix);
    }

    /// Whether anything is there, a dangling link too.
    pub fn is_present(&self, path: &Path) -> bool {
        self.tree.is_file(path)
            || self.tree.is_dir(path)
            || (!self.tree.is_replaced(path) && path.symlink_metadata().is_ok())
    }

    /// Whether `path` stays in the package once `..` and links are resolved. It need not exist.
    pub fn holds(&self, path: &Path) -> bool {
        resolve(path, 0).is_some_and(|path| path.starts_with(self.tree.root()))
    }

    /// Reports the present file if a link takes it out of the package.
    pub fn stays_inside(&mut self, path: &Path, effect: Effect) -> bool {
        let is_inside = self.holds(path);
        if !is_inside {
            self.breach(
                "4.1",
                effect,
                &[],
                "it is a link that leaves the plugin's folder",
                "copy its target into the plugin",
            );
        }
        is_inside
    }

    pub fn read(&mut self, path: &Path, section: &'static str, effect: Effect) -> Option<Text> {
        self.checked.push(path.to_path_buf());
        let text = self.tree.read(path);
        let text = text
            .inspect_err(|cause| {
                self.breach(
                    section,
                    effect,
                    &[],
                    &format!("it cannot be read: {cause}"),
                    "save it as a UTF-8 text file",
                )
            })
            .ok()?;
        let bytes = std::fs::read(path).unwrap_or_default();
        if bytes.starts_with("\u{feff}".as_bytes()) {
            self.advise(
                section,
                &["encoding"],
                "it starts with a byte-order mark, which some clients refuse",
                "save it without one",
            );
        } else if std::str::from_utf8(&bytes).is_err() {
            self.breach(section, effect, &["encoding"], "it is not UTF-8", "save it as UTF-8");
        }
        Some(text)
    }

    /// The object in the present file, which must be plain JSON.
    pub fn object(&mut self, path: &Path, section: &'static str, effect: Effect) -> Option<Map<String, Value>> {
        let text = self.read(path, section, effect)?;
        match serde_json::from_str(&text) {
            Ok(Value::Object(fields)) => {
                let parsed = jsonc_parser::parse_to_ast(&text, &Default::default(), &Default::default());
                if let Some(value) = parsed.ok().and_then(|parsed| parsed.value) {
                    self.place_keys(&value, &[], &Lines::new(&text), section);
                }
                return Some(fields);
            }
            Ok(_) => {
                self.breach(section, effect, &[], "it does not hold a JSON object", "make the top level an object")
            }
            Err(error) => {
                self.place(vec!["syntax".to_owned()], (error.line().max(1) as u32, error.column().max(1) as u32));
                let what = format!("it is not plain JSON: {error}");
                self.breach(
                    section,
                    effect,
                    &["syntax"],
                    &what,
                    "mend it; comments and trailing commas are not allowed",
                );
            }
        }
        None
    }

    fn place_keys(&mut self, value: &ast::Value, above: &[&str], lines: &Lines, section: &'static str) {
        /// A header or a variable of a server.
        const DEEPEST: usize = 4;
        let ast::Value::Object(object) = value else { return };
        for property in object.properties.iter().filter(|_| above.len() < DEEPEST) {
            let keys = [above, &[property.name.as_str()]].concat();
            if !self.place(keys.iter().map(|key| (*key).to_owned()).collect(), lines.position(property.range.start)) {
                let what =
                    format!("`{}` is given twice, and clients differ on which they take", property.name.as_str());
                self.advise(section, &keys, &what, "keep one");
            }
            self.place_keys(&property.value, &keys, lines, section);
        }
    }

    /// `kind` is "plugin" or "mcp".
    pub fn schema(&mut self, fields: &Map<String, Value>, kind: &str, section: &'static str, effect: Effect) {
        let wanted = schema_id(kind);
        let version = |id: &str| {
            let rest = id.strip_prefix("https://agent-plugins.org/schemas/")?;
            rest.strip_suffix(&format!("/{kind}.schema.json")).map(str::to_owned)
        };
        let what = match fields.get("$schema") {
            Some(given) if *given == wanted => return,
            Some(given) => given.as_str().and_then(version).map_or_else(
                || "`$schema` is not the specification's identifier".to_owned(),
                |version| format!("unsupported version {version}: guard checks 1.0.0, in both files alike"),
            ),
            None => "`$schema` is missing".to_owned(),
        };
        self.breach(section, effect, &["$schema"], &what, &format!("set `$schema` to \"{wanted}\""));
    }

    /// Reports each key of the object at `above` that is not in `known`.
    pub fn only_keys(
        &mut self,
        fields: &Map<String, Value>,
        above: &[&str],
        known: &[&str],
        section: &'static str,
        effect: Effect,
    ) {
        for key in fields.keys().filter(|key| !known.contains(&key.as_str())) {
            let fix = format!("remove it; the keys here are {}", known.join(", "));
            self.breach(section, effect, &[above, &[key]].concat(), &format!("`{key}` is no key here"), &fix);
        }
    }
}

/// As `canonicalize`, for a path that may not exist. None for a loop of links.
fn resolve(path: &Path, links: usize) -> Option<PathBuf> {
    const MOST_LINKS: usize = 16;
    let mut resolved = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => drop(resolved.pop()),
            part => match resolved.join(part).read_link() {
                Ok(_) if links == MOST_LINKS => return None,
                Ok(target) => resolved = resolve(&resolved.join(target), links + 1)?,
                Err(_) => resolved.push(part),
            },
        }
    }
    Some(resolved)
}
