//! What Composer says about where classes and functions are.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;

use crate::lang::Files;

#[derive(Default)]
pub struct Composer {
    /// Each PSR-4 prefix, without its last backslash, with its folder and whether it is the project's own.
    pub prefixes: Vec<(String, PathBuf, bool)>,
    /// The files of installed packages that are always loaded, which is where functions are.
    pub function_files: Vec<PathBuf>,
    pub required: Vec<String>,
    pub is_installed: bool,
}

fn strings(value: &Value) -> impl Iterator<Item = &str> {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter().filter_map(Value::as_str)
}

impl Composer {
    /// From every `composer.json` between a folder and the root.
    pub fn around(folder: &Path, files: &dyn Files) -> Arc<Self> {
        let tree = files.tree();
        let homes = folder.ancestors().take_while(|folder| folder.starts_with(tree.root()));
        let homes: Vec<&Path> = homes.filter(|folder| tree.is_file(&folder.join("composer.json"))).collect();
        files.remember(&homes.first().map(|home| home.to_string_lossy()).unwrap_or_default(), || {
            let json = |path: PathBuf| serde_json::from_str::<Value>(&tree.read(&path).ok()?).ok();
            let mut composer = Self::default();
            for home in &homes {
                let manifest = json(home.join("composer.json")).unwrap_or_default();
                ["autoload", "autoload-dev"].iter().for_each(|key| composer.add(&manifest[key], home, true));
                let required = ["require", "require-dev"].into_iter().filter_map(|key| manifest[key].as_object());
                composer.required.extend(required.flat_map(|names| names.keys()).filter(|it| *it != "php").cloned());
                let vendor = home.join(manifest["config"]["vendor-dir"].as_str().unwrap_or("vendor"));
                let Some(installed) = json(vendor.join("composer/installed.json")) else { continue };
                composer.is_installed = true;
                for package in installed["packages"].as_array().or(installed.as_array()).into_iter().flatten() {
                    composer.add(
                        &package["autoload"],
                        &vendor.join(package["name"].as_str().unwrap_or_default()),
                        false,
                    );
                }
            }
            composer
        })
    }

    fn add(&mut self, autoload: &Value, home: &Path, is_own: bool) {
        for (prefix, folders) in autoload["psr-4"].as_object().into_iter().flatten() {
            let prefix = prefix.trim_end_matches('\\');
            self.prefixes.extend(strings(folders).map(|folder| (prefix.to_owned(), home.join(folder), is_own)));
        }
        self.function_files.extend(strings(&autoload["files"]).map(|file| home.join(file)));
    }

    /// The folders that hold a namespace's classes, and whether each is the project's own.
    pub fn folders_of<'c>(&'c self, namespace: &'c str) -> impl Iterator<Item = (PathBuf, bool)> {
        self.prefixes.iter().filter_map(move |(prefix, folder, is_own)| {
            let rest = namespace.strip_prefix(prefix.as_str())?;
            let is_whole = rest.is_empty() || rest.starts_with('\\');
            is_whole.then(|| (folder.join(rest.trim_start_matches('\\').replace('\\', "/")), *is_own))
        })
    }

    /// Whether the project needs packages that are not there to read.
    pub fn lacks_packages(&self) -> bool {
        !self.is_installed && self.required.iter().any(|name| name.contains('/'))
    }
}
