//! Names that a framework imports for a file, as Nuxt does with Vue's `ref` and with all that `composables/` exports.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use super::extract::{EXPORTS, GLOBALS};
use super::{load, manifest, mentioning};
use crate::lang::facts::{Doubt, Excuse};
use crate::lang::{File, Files};

/// `config/javascript/auto_imports.toml` explains the fields.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Framework {
    packages: Vec<String>,
    declarations: Vec<String>,
    folders: Vec<String>,
    names: String,
    prefixes: Vec<String>,
}

static FRAMEWORKS: LazyLock<BTreeMap<String, Framework>> =
    LazyLock::new(|| crate::table::from_toml(include_str!("../../../config/javascript/auto_imports.toml")));

/// None if no such framework is in use. A name is never proved wrong under one, since any plugin may add to its list.
pub fn doubt_about(name: &str, from: &File, files: &dyn Files) -> Option<Doubt> {
    let settings = manifest::settings(from.folder(), files);
    let in_use: Vec<&Framework> =
        FRAMEWORKS.values().filter(|it| it.packages.iter().any(|package| settings.declares(package))).collect();
    let folders = manifest::upward(from.folder(), files).into_iter().filter(|_| !in_use.is_empty());
    let paths = folders.flat_map(|folder| in_use.iter().flat_map(|it| &it.declarations).map(|path| folder.join(path)));
    let declarations: Vec<&File> = paths.filter_map(|path| load(&path, files)).collect();
    let is_supplied = declarations.iter().any(|file| !file.facts.named(GLOBALS, name).is_empty())
        || in_use
            .iter()
            .any(|it| it.lists(name) || it.finds(name, files) || (declarations.is_empty() && it.may_have(name)));
    (!in_use.is_empty()).then_some(if is_supplied {
        Doubt::Silent(Excuse::Environment)
    } else {
        Doubt::Warn(Excuse::Environment)
    })
}

impl Framework {
    fn lists(&self, name: &str) -> bool {
        self.names.split_whitespace().any(|listed| listed == name)
    }

    fn may_have(&self, name: &str) -> bool {
        self.prefixes
            .iter()
            .any(|prefix| name.strip_prefix(prefix).is_some_and(|rest| rest.starts_with(char::is_uppercase)))
    }

    /// Whether a scanned folder exports the name. A default export is named for its file: `use-cart.ts` gives `useCart`.
    fn finds(&self, name: &str, files: &dyn Files) -> bool {
        let is_scanned = |path: &str| path.split('/').any(|part| self.folders.iter().any(|folder| folder == part));
        let exports = |file: &&File| {
            crate::project::relative_to(files.tree().root(), &file.path).is_some_and(|path| is_scanned(&path))
                && !file.facts.named(EXPORTS, name).is_empty()
        };
        let is_named_so = |path: &String| {
            let stem = path.rsplit('/').next().and_then(|file| file.split('.').next()).unwrap_or_default();
            is_scanned(path) && stem.replace(['-', '_'], "").eq_ignore_ascii_case(name)
        };
        !self.folders.is_empty()
            && (mentioning(name, files).iter().any(exports) || files.paths().iter().any(is_named_so))
    }
}
