//! Searching the text of installed packages. It happens only once something looks wrong.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::environment::Environment;
use super::{imports, typeshed};
use crate::lang::facts::Node;
use crate::lang::{File, Files, Located};
use crate::project::text::quotes;
use crate::project::{Lang, Text};

struct Package(Vec<(PathBuf, Text)>);

/// The folder or file of the top-level package that a library's file is in.
fn package_of(path: &Path) -> &Path {
    let is_top = |place: &&Path| {
        place.parent().is_none_or(|above| {
            above.ends_with("site-packages")
                || !above.join("__init__.py").is_file() && !above.join("__init__.pyi").is_file()
        })
    };
    path.ancestors()
        .find(|place| place.parent().is_some_and(|above| above.ends_with("site-packages")))
        .or_else(|| path.ancestors().find(is_top))
        .unwrap_or(path)
}

pub fn is_typed(path: &Path) -> bool {
    package_of(path).join("py.typed").is_file()
}

fn read_package(path: &Path, files: &dyn Files) -> Arc<Package> {
    let top = package_of(path);
    files.remember(&top.to_string_lossy(), || {
        let is_shipped =
            |entry: &ignore::DirEntry| !["tests", "__pycache__"].iter().any(|name| entry.file_name() == *name);
        let walk = ignore::WalkBuilder::new(top)
            .standard_filters(false)
            .filter_entry(is_shipped)
            .sort_by_file_name(Ord::cmp)
            .build();
        let paths = walk.flatten().map(ignore::DirEntry::into_path).filter(|path| imports::is_source(path));
        Package(paths.filter_map(|path| Some((path.clone(), files.tree().read(&path).ok()?))).collect())
    })
}

/// The places where `word` stands alone in `text`, each as the text before it and the text after it.
fn occurrences<'t>(text: &'t str, word: &'t str) -> impl Iterator<Item = (&'t str, &'t str)> {
    let is_part = |c: char| c.is_alphanumeric() || c == '_';
    let around = memchr::memmem::find_iter(text.as_bytes(), word).map(|at| (&text[..at], &text[at + word.len()..]));
    around.filter(move |(before, after)| !before.ends_with(is_part) && !after.starts_with(is_part))
}

pub fn mentions(text: &str, word: &str) -> bool {
    occurrences(text, word).next().is_some()
}

fn is_assigned(after: &str) -> bool {
    after.starts_with(" = ") || after.starts_with(": ")
}

/// The files of the library around `file` that define or assign a member of this name.
pub fn defining<'i>(file: &'i File, name: &str, files: &'i dyn Files) -> Vec<&'i File> {
    let defines =
        |text: &str| occurrences(text, name).any(|(before, after)| before.ends_with("def ") || is_assigned(after));
    let paths: Vec<PathBuf> = match typeshed::split(&file.path) {
        Some(_) if !typeshed::defines(name) => Vec::new(),
        // Subclasses of `str` or `dict` in the far corners of the standard library are not what code means.
        Some((_, inside)) if inside == "builtins.pyi" => Vec::new(),
        Some((version, _)) => {
            let stubs = typeshed::paths_below("").filter(|path| typeshed::text(path).is_some_and(defines));
            stubs.map(|path| typeshed::folder(version).join(path)).collect()
        }
        None => read_package(&file.path, files)
            .0
            .iter()
            .filter(|(_, text)| defines(text))
            .map(|(path, _)| path.clone())
            .collect(),
    };
    paths.iter().filter_map(|path| files.load(path, Lang::Python)).collect()
}

/// Whether the library gives some object this attribute from outside its class.
pub fn assigns_from_outside(path: &Path, name: &str, files: &dyn Files) -> bool {
    let is_outside =
        |(before, after): (&str, &str)| before.ends_with('.') && !before.ends_with("self.") && after.starts_with(" = ");
    read_package(path, files).0.iter().any(|(_, text)| occurrences(text, name).any(is_outside))
}

/// Whether the library holds the name as a string, as the tables behind a lazy `__getattr__` do, or defines it.
pub fn may_export(path: &Path, name: &str, files: &dyn Files) -> bool {
    let is_listed = |(before, after): (&str, &str)| {
        (before.ends_with(['"', '\'', ':', '.']) && after.starts_with(['"', '\'']))
            || before.ends_with("\ndef ")
            || before.ends_with("\nclass ")
    };
    read_package(path, files).0.iter().any(|(_, text)| occurrences(text, name).any(is_listed))
}

/// Whether the library holds the name as a string.
pub fn spells(path: &Path, name: &str, files: &dyn Files) -> bool {
    read_package(path, files).0.iter().any(|(_, text)| quotes(text, name))
}

/// The strings that a library assigns to a name, as `"exact"` in `lookup_name = "exact"`.
pub fn strings_assigned_to(name: &str, path: &Path, files: &dyn Files) -> Vec<String> {
    let find = || {
        let package = read_package(path, files);
        let assigned = package.0.iter().flat_map(|(_, text)| occurrences(text, name));
        assigned
            .filter_map(|(_, after)| Some(after.strip_prefix(" = \"")?.split_once('"')?.0.to_owned()))
            .collect::<Vec<_>>()
    };
    Vec::clone(&files.remember(&format!("{name} in {}", package_of(path).display()), find))
}

fn is_installed_word(name: &str, from: &File, files: &dyn Files) -> bool {
    let environment = Environment::of(from, files);
    environment
        .site_packages
        .as_ref()
        .is_none_or(|site| super::installed_words::InstalledWords::of(site, files).contains(name))
}

/// False only if every import of `from` can be read, and neither they nor anything else installed has the name.
pub fn may_have(name: &str, from: &File, files: &dyn Files) -> bool {
    let is_unread = |node: &Node| match node {
        Node::Module(import) => !matches!(imports::locate(import, from, files), Located::Module(_)),
        _ => false,
    };
    if from.facts.exprs.iter().any(|expr| is_unread(&expr.node)) {
        return true;
    }
    let has_environment = Environment::of(from, files).site_packages.is_some();
    if has_environment { is_installed_word(name, from, files) } else { declares_dependencies(files) }
}

/// With no environment to read, a value may come from any package that the project depends on.
fn declares_dependencies(files: &dyn Files) -> bool {
    let root = files.tree().root();
    let asks = |name: &str| {
        files.tree().read(&root.join(name)).is_ok_and(|text| {
            name.ends_with(".txt") || text.contains("dependencies") || text.contains("install_requires")
        })
    };
    ["pyproject.toml", "setup.py", "setup.cfg", "requirements.txt"].into_iter().any(asks)
}
