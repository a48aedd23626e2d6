//! Where an import's address leads: into the SDK, the file's own package, or one that `dart pub get` has listed.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;
use url::Url;

use super::sdk;
use crate::lang::facts::{Doubt, Excuse};
use crate::lang::unread::is_ignored;
use crate::lang::{File, Files};
use crate::project::text::words;
use crate::project::{Text, normalize, relative_to};

const CONFIG: &str = ".dart_tool/package_config.json";
/// Folders that generators write into.
const GENERATED_FOLDERS: [&str; 5] = ["flutter_gen", "gen", "generated", "l10n", "__generated__"];

pub enum Target {
    Sdk(&'static str),
    File(PathBuf),
    Unread,
    Absent { present: Vec<String>, doubt: Option<Doubt> },
}

#[derive(Default)]
struct Pubspec {
    folder: PathBuf,
    name: String,
    text: Text,
}

impl Pubspec {
    /// Its name is empty if there is none.
    fn around(folder: &Path, files: &dyn Files) -> Arc<Self> {
        files.remember(&folder.to_string_lossy(), || {
            let read = |above: &Path| {
                let text = files.tree().read(&above.join("pubspec.yaml")).ok()?;
                let name = words(text.lines().find_map(|line| line.strip_prefix("name:"))?).next()?.to_owned();
                Some(Self { folder: above.into(), name, text })
            };
            folder.ancestors().find_map(read).unwrap_or_default()
        })
    }
}

/// Each package's `lib` folder.
struct Installed(BTreeMap<String, PathBuf>);

impl Installed {
    fn above(folder: &Path, files: &dyn Files) -> Arc<Self> {
        files.remember(&folder.to_string_lossy(), || {
            let read = |above: &Path| {
                let path = above.join(CONFIG);
                let config: Value = serde_json::from_str(&files.tree().read(&path).ok()?).ok()?;
                let entry = |package: &Value| {
                    let text = |key: &str| package.get(key).and_then(Value::as_str);
                    let root = Url::from_file_path(&path)
                        .ok()?
                        .join(&format!("{}/", text("rootUri")?.trim_end_matches('/')))
                        .ok()?;
                    Some((
                        text("name")?.to_owned(),
                        root.join(text("packageUri").unwrap_or("lib/")).ok()?.to_file_path().ok()?,
                    ))
                };
                Some(config.get("packages")?.as_array()?.iter().filter_map(entry).collect())
            };
            Self(folder.ancestors().find_map(read).unwrap_or_default())
        })
    }
}

pub fn is_installed(pubspec: &str, files: &dyn Files) -> bool {
    files.tree().root().join(pubspec).parent().is_some_and(|folder| !Installed::above(folder, files).0.is_empty())
}

fn folder_of(package: &str, from: &File, files: &dyn Files) -> Option<PathBuf> {
    let (own, root) = (Pubspec::around(from.folder(), files), files.tree().root());
    if own.name == package {
        return Some(own.folder.join("lib"));
    }
    let installed = |folder: &Path| Installed::above(folder, files).0.get(package).cloned();
    // A downloaded package has the versions of the project that uses it.
    let home = if from.is_library { root } else { &own.folder };
    installed(home).filter(|folder| files.tree().is_dir(folder)).or_else(|| {
        let paths = files.paths_named("pubspec.yaml").into_iter().map(|path| root.join(path));
        let all: Vec<Arc<Pubspec>> = paths.filter_map(|path| Some(Pubspec::around(path.parent()?, files))).collect();
        let beside = all.iter().find(|pubspec| pubspec.name == package).map(|pubspec| pubspec.folder.join("lib"));
        beside.or_else(|| all.iter().filter(|_| from.is_library).find_map(|pubspec| installed(&pubspec.folder)))
    })
}

/// In `lib`, it is relative to a `package:` address, so `/` and `..` lead no higher than that folder.
fn relative(uri: &str, from: &File, files: &dyn Files) -> PathBuf {
    let (plain, lib) = (normalize(&from.folder().join(uri)), Pubspec::around(from.folder(), files).folder.join("lib"));
    match from.folder().strip_prefix(&lib) {
        Ok(below) if !plain.starts_with(&lib) && !files.tree().is_file(&plain) => {
            let path = normalize(&below.join(uri));
            lib.join(path.components().filter(|part| matches!(part, Component::Normal(_))).collect::<PathBuf>())
        }
        _ => plain,
    }
}

pub fn resolve(uri: &str, from: &File, files: &dyn Files) -> Target {
    let path = match uri.split_once(':') {
        Some(("dart", name)) if let Some(library) = sdk::LIBRARIES.iter().find(|it| **it == name) => {
            return Target::Sdk(library);
        }
        // Flutter keeps `dart:ui` in a package.
        Some(("dart", "ui")) if let Some(engine) = folder_of("sky_engine", from, files) => engine.join("ui/ui.dart"),
        Some(("package", rest)) if let Some((package, below)) = rest.split_once('/') => {
            match folder_of(package, from, files) {
                Some(folder) => folder.join(below),
                None => return undeclared(package, from, files),
            }
        }
        Some(_) => return Target::Unread,
        None => relative(uri, from, files),
    };
    let path = normalize(&path);
    if files.tree().is_file(&path) {
        return Target::File(path);
    }
    // `cart.g.dart`
    let has_two_suffixes = path.file_stem().is_some_and(|stem| stem.as_encoded_bytes().contains(&b'.'));
    let is_template = uri.contains("{{");
    let is_generated =
        has_two_suffixes || is_template || uri.split(['/', ':']).any(|part| GENERATED_FOLDERS.contains(&part));
    if from.is_library || is_generated || files.tree().is_in_absent_submodule(&path) || is_ignored(&path, files) {
        return Target::Unread;
    }
    let beside = files.tree().entries(path.parent().unwrap_or(&path));
    let folder = &uri[..uri.rfind('/').map_or(0, |slash| slash + 1)];
    Target::Absent {
        present: beside.iter().filter_map(|it| Some(format!("{folder}{}", it.file_name()?.to_str()?))).collect(),
        doubt: None,
    }
}

/// A package that the pubspec lacks may still be installed for another's sake.
fn undeclared(package: &str, from: &File, files: &dyn Files) -> Target {
    let own = Pubspec::around(from.folder(), files);
    let locked = own
        .folder
        .ancestors()
        .find_map(|above| files.tree().read(&above.join("pubspec.lock")).ok())
        .unwrap_or_default();
    let is_declared = [&own.text, &locked].iter().any(|text| words(text).any(|word| word == package));
    if from.is_library || own.name.is_empty() || is_declared || GENERATED_FOLDERS.contains(&package) {
        return Target::Unread;
    }
    Target::Absent { present: Vec::new(), doubt: Some(Doubt::Warn(Excuse::Unread)) }
}

/// How `from` would import a library.
pub fn uri_of(library: &File, from: &File, files: &dyn Files) -> Option<String> {
    let home = Pubspec::around(library.folder(), files);
    let in_package = relative_to(&home.folder.join("lib"), &library.path).filter(|_| !home.name.is_empty());
    in_package.map(|below| format!("package:{}/{below}", home.name)).or_else(|| {
        from.folder()
            .ancestors()
            .enumerate()
            .find_map(|(steps, above)| Some("../".repeat(steps) + &relative_to(above, &library.path)?))
    })
}

pub fn wants_newer_sdk(from: &File, files: &dyn Files) -> bool {
    let own = Pubspec::around(from.folder(), files);
    let least = own.text.lines().find_map(|line| sdk::version_in(line.trim_start().strip_prefix("sdk:")?));
    least.is_some_and(|least| least > sdk::release())
}
