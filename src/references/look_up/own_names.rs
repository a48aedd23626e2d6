//! What the project and its commands are called.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::project::paths::folder_of;
use crate::project::workspace::manifests::{Manifest, entries};
use crate::project::{FileKind, paths};
use crate::references::lexicon::words_of;
use crate::references::survey::Survey;

#[derive(Default)]
pub struct OwnNames {
    /// The words of each name that the project as a whole goes by.
    project: BTreeSet<Vec<String>>,
    pub commands: BTreeSet<String>,
}

impl OwnNames {
    pub fn is_project(&self, name: &str) -> bool {
        self.project.contains(&words_of(name))
    }

    /// How many of a variable's first words are the name of the project or of one of its commands.
    pub fn prefix_of(&self, words: &[String]) -> Option<usize> {
        let is_own = |start: &[String]| {
            let names = self.project.iter().cloned().chain(self.commands.iter().map(|it| words_of(it)));
            names.into_iter().any(|name| name.concat() == start.concat())
        };
        (1..words.len()).rev().find(|count| is_own(&words[..*count]))
    }
}

impl Survey<'_> {
    pub fn own_names(&self) -> Arc<OwnNames> {
        self.files().remember("", || {
            let mut own = OwnNames::default();
            let folder = self.tree().root().file_name().map(|name| name.to_string_lossy().into_owned());
            let manifests = ["package.json", "pyproject.toml", "Cargo.toml", "go.mod"];
            let declared =
                manifests.iter().filter_map(|path| Manifest::read(self.tree(), path)).flat_map(|it| it.names);
            own.project = declared.chain(folder).map(|name| words_of(last_part(&name))).collect();
            for path in manifests.iter().flat_map(|name| self.ending_in(name)).filter(|path| FileKind::of(path).ships())
            {
                own.commands.extend(self.commands_of(path));
            }
            let mains =
                self.ending_in("main.go").map(folder_of).filter(|it| FileKind::of(folder_of(it)).name() == "cmd");
            own.commands.extend(mains.map(|folder| last_part(folder).to_owned()));
            own
        })
    }

    fn commands_of(&self, manifest: &str) -> Vec<String> {
        let has = |path: &str| paths::inside(folder_of(manifest), path).is_some_and(|it| self.has(&it));
        let is_named_after_package = match FileKind::of(manifest).name() {
            "go.mod" => has("main.go"),
            "Cargo.toml" => has("src/main.rs"),
            _ => self.data(manifest)["bin"].is_string(),
        };
        let data = self.data(manifest);
        let tables = ["/bin", "/project/scripts", "/tool/poetry/scripts"];
        let keys = tables.iter().flat_map(|table| entries(&data, table)).map(|(name, _)| name.clone());
        let binaries =
            data["bin"].as_array().into_iter().flatten().filter_map(|it| it["name"].as_str().map(str::to_owned));
        let package = is_named_after_package.then(|| Manifest::read(self.tree(), manifest)).flatten();
        let names = package.into_iter().flat_map(|it| it.names).map(|name| last_part(&name).to_owned());
        keys.chain(binaries).chain(names).collect()
    }
}

/// `shop` of `@acme/shop` or `example.com/acme/shop/v2`.
fn last_part(name: &str) -> &str {
    let is_version = |part: &&str| part.strip_prefix('v').is_some_and(|number| number.parse::<u32>().is_ok());
    name.rsplit('/').find(|part| !is_version(part)).unwrap_or(name)
}
