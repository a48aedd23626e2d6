//! What installed packages add to the names of others, found by reading their text. Only a miss comes here.

use std::collections::{BTreeSet, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::globals::global_scopes;
use super::manifest::{self, installed, package_of, types_package};
use super::{holds_word, load};
use crate::lang::notes::Topic;
use crate::lang::{File, Files};
use crate::project::{Text, text};

/// A package with more files than this keeps what is global near its top.
const MOST_FILES: usize = 400;

/// A package's files with one of these endings, those nearest its top first.
fn files_of(package: &Path, endings: &[&str]) -> Vec<PathBuf> {
    let (mut found, mut folders) = (Vec::new(), VecDeque::from([package.to_path_buf()]));
    while let Some(folder) = folders.pop_front().filter(|_| found.len() < MOST_FILES) {
        let mut entries: Vec<_> = std::fs::read_dir(folder).into_iter().flatten().flatten().collect();
        entries
            .sort_by_cached_key(|entry| (!entry.file_name().to_string_lossy().starts_with("index"), entry.file_name()));
        for entry in entries {
            let name = entry.file_name();
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) && name != "node_modules" {
                folders.push_back(entry.path());
            } else if endings.iter().any(|ending| name.to_string_lossy().ends_with(ending)) {
                found.push(entry.path());
            }
        }
    }
    found.truncate(MOST_FILES);
    found
}

/// The declaration files of a package that are global, or that add to a module.
fn ambient_files(package: &Path, files: &dyn Files) -> Arc<Vec<(PathBuf, Text)>> {
    files.remember(&package.to_string_lossy(), || {
        let is_ambient = |text: &str| {
            ["declare global", "declare module", "export as namespace"].iter().any(|mark| text.contains(mark))
                || !text.lines().any(|line| line.starts_with("export") || line.starts_with("import"))
        };
        let read = |path: PathBuf| text::read(&path).ok().filter(|text| is_ambient(text)).map(|text| (path, text));
        files_of(package, &[".d.ts", ".d.mts", ".d.cts"]).into_iter().filter_map(read).collect()
    })
}

/// The installed packages that may declare something for a folder: its dependencies, every `@types` package, and
/// those of their dependencies that belong with them.
fn packages(folder: &Path, files: &dyn Files) -> Arc<BTreeSet<PathBuf>> {
    files.remember(&folder.to_string_lossy(), || {
        let settings = manifest::settings(folder, files);
        let listed = settings.types.iter().map(|listed| package_of(listed));
        let names = settings.dependencies.iter().map(String::as_str).chain(listed);
        let mut pending: Vec<PathBuf> = names.filter_map(|name| installed(name, folder)).collect();
        pending.extend(folder.ancestors().flat_map(|it| files.tree().entries(&it.join("node_modules/@types"))));
        let mut found = BTreeSet::new();
        while let Some(package) = pending.pop() {
            let Some(package) = dunce::canonicalize(package).ok().filter(|it| found.insert(it.clone())) else {
                continue;
            };
            let manifest = manifest::json(&package.join("package.json"), files);
            let family = manifest["name"].as_str().unwrap_or("?").trim_start_matches('@').split(['/', '-']).next();
            let belongs = |name: &&String| name.contains("types") || family.is_some_and(|family| name.contains(family));
            let needed = manifest["dependencies"].as_object().into_iter().flat_map(|needed| needed.keys());
            pending.extend(needed.filter(belongs).filter_map(|name| installed(name, &package)));
        }
        found
    })
}

fn any_ambient(word: &str, from: &File, files: &dyn Files, test: impl Fn(&File) -> bool) -> bool {
    let referenced =
        from.facts.noted(Topic::ReferencesTypes).filter_map(|name| installed(package_of(name), from.folder()));
    packages(from.folder(), files).iter().cloned().chain(referenced).any(|package| {
        let declarations = ambient_files(&package, files);
        let mentioning = declarations.iter().filter(|(_, text)| holds_word(text, word));
        mentioning.filter_map(|(path, _)| load(path, files)).any(&test)
    })
}

pub fn declare_global(name: &str, from: &File, files: &dyn Files) -> bool {
    any_ambient(name, from, files, |file| global_scopes(file).any(|it| !file.facts.named(it.id, name).is_empty()))
}

/// Whether a package adds this member to one of these classes or modules, or gives one of them a further base.
pub fn augment(member: &str, is_owner: impl Fn(&File, &str) -> bool, from: &File, files: &dyn Files) -> bool {
    any_ambient(member, from, files, |file| {
        let mut defs = file.facts.defs.iter().filter(|def| def.name == member);
        file.facts.has_dynamic_member(member)
            && defs.any(|def| is_owner(file, file.facts[def.scope].owner.map_or("", |owner| &file.facts[owner].name)))
    })
}

pub fn give_base_to(class: &str, from: &File, files: &dyn Files) -> bool {
    any_ambient(class, from, files, |file| file.facts.noted(Topic::Opens).any(|opened| opened == class))
}

/// Whether the code of the package that `declaration` describes holds a word. Plain JavaScript may use what
/// declarations leave out.
pub fn code_holds(word: &str, declaration: &File, from: &File) -> bool {
    let path = declaration.path.to_string_lossy().replace('\\', "/");
    let Some((store, inside)) = path.rsplit_once("node_modules/") else { return true };
    let folder = match package_of(inside).strip_prefix("@types/") {
        Some(name) if name.contains("__") => installed(&format!("@{}", name.replace("__", "/")), from.folder()),
        Some(name) => installed(name, from.folder()),
        None => Some(Path::new(store).join("node_modules").join(package_of(inside))),
    };
    let Some(folder) = folder else { return true };
    let code = files_of(&folder, &[".js", ".mjs", ".cjs"]);
    code.len() == MOST_FILES || code.iter().any(|path| text::read(path).map_or(true, |text| holds_word(&text, word)))
}

/// Whether the project's own `@types/node` or TypeScript, which may be newer than guard's tables, holds a word.
pub fn toolchain_holds(word: &str, table: &Path, from: &File) -> bool {
    let key = table.to_string_lossy().replace('\\', "/");
    let paths = match key.split_once("/node/") {
        Some((_, module)) => installed("@types/node", from.folder()).map(|types| vec![types.join(module)]),
        None => installed("typescript/lib", from.folder()).map(|lib| files_of(&lib, &[".d.ts"])).map(|mut paths| {
            paths.retain(|path| path.file_name().is_some_and(|name| name.to_string_lossy().starts_with("lib.esnext.")));
            paths
        }),
    };
    let declares = |text: &str| {
        ["(", "<", ":", " "].iter().any(|after| {
            let heads = ["function ", "const ", "let ", "class ", "interface ", "type ", "namespace ", "    "];
            heads.iter().any(|head| text.contains(&format!("{head}{word}{after}")))
        })
    };
    paths.iter().flatten().any(|path| text::read(path).is_ok_and(|text| declares(&text)))
}

pub fn describe(files: &dyn Files) -> Vec<String> {
    let root = files.tree().root();
    let settings = manifest::settings(root, files);
    let (present, absent): (Vec<&String>, Vec<_>) =
        settings.dependencies.iter().partition(|name| installed(name, root).is_some());
    let is_typed = |name: &&&String| {
        let places = [name.to_string(), types_package(name)].into_iter().filter_map(|name| installed(&name, root));
        { places }.any(|place| !files_of(&place, &[".d.ts", ".d.mts", ".d.cts"]).is_empty())
    };
    let untyped: Vec<&String> = present.iter().filter(|name| !is_typed(name)).copied().collect();
    let line = |names: &[&String], what: &str| {
        let names: Vec<&str> = names.iter().map(|name| name.as_str()).collect();
        (!names.is_empty())
            .then(|| format!("node_modules: {what}, so their members are not checked: {}", names.join(", ")))
    };
    let read = present.len() - untyped.len();
    let summary = (read > 0).then(|| format!("node_modules: declarations found for {read} of the dependencies"));
    [summary, line(&absent, "not installed"), line(&untyped, "no declaration files")].into_iter().flatten().collect()
}
