//! Where an import leads. `sys.path` is not known, so every likely root is tried, and a clash is unknown.

use std::path::{Path, PathBuf};

use super::environment::Environment;
use super::typeshed;
use crate::lang::facts::{Doubt, Excuse, Expr, Name, Node};
use crate::lang::notes::Topic;
use crate::lang::{File, Files, Located, LookupScopes, Module};
use crate::project::{FileKind, Lang, Tree};

/// Folders that projects put on the path, below any folder that holds the importing file.
const SOURCE_FOLDERS: [&str; 3] = ["", "src", "lib"];
const COMPILED_SUFFIXES: [&str; 7] = ["so", "pyd", "pyx", "pyc", "c", "cpp", "in"];

/// A module's places are source files, a namespace package's folders, or a file that guard cannot read.
type Places = Vec<PathBuf>;

#[derive(Clone)]
enum Outcome {
    Found(Module),
    Absent { missing: String, parent: Module, doubt: Option<Doubt> },
    Uninstalled(String),
    Unknown,
}

pub fn locate<'i>(import: &str, from: &File, files: &'i dyn Files) -> Located<'i> {
    // A script that bears the name of the package it imports means the package: `from xgboost.sklearn import …`.
    if !from.is_library && from.path.file_stem().is_some_and(|stem| import.split('.').next() == stem.to_str()) {
        let is_beside_itself = roots(from, files).0.iter().any(|root| root == from.folder());
        if is_beside_itself {
            return Located::Unknown;
        }
    }
    let outcome = files.remember(&format!("{import} {}", from.folder().display()), || search(import, from, files));
    match Outcome::clone(&outcome) {
        Outcome::Found(module) => Located::Module(module),
        Outcome::Absent { parent, .. } if parent.places.iter().any(|it| files.tree().is_in_absent_submodule(it)) => {
            Located::InAbsentSubmodule
        }
        Outcome::Absent { missing, parent, doubt } => {
            Located::Absent { missing, present: children(&parent, files.tree()), doubt }
        }
        Outcome::Uninstalled(package) => Located::Uninstalled(package),
        Outcome::Unknown => Located::Unknown,
    }
}

fn search(import: &str, from: &File, files: &dyn Files) -> Outcome {
    let dotted = import.trim_start_matches('.');
    let mut parts = dotted.split('.').filter(|part| !part.is_empty());
    let mut module = match import.len() - dotted.len() {
        0 => match parts.next().map(|first| top_level(first, from, files)) {
            Some(Outcome::Found(module)) => module,
            other => return other.unwrap_or(Outcome::Unknown),
        },
        dots => {
            let Some(folder) = from.path.ancestors().nth(dots) else { return Outcome::Unknown };
            if !from.is_library && !folder.starts_with(files.tree().root()) {
                return Outcome::Unknown;
            }
            let inits = sources(files.tree(), folder, "__init__");
            let name = folder.file_name().unwrap_or_default().to_string_lossy().into();
            Module { lang: Lang::Python, name, places: if inits.is_empty() { vec![folder.into()] } else { inits } }
        }
    };
    for part in parts {
        module = match child(&module, part, files.tree()) {
            Some(child) => child,
            None => return missing_child(module, part, import.starts_with('.'), files),
        };
    }
    Outcome::Found(module)
}

fn missing_child(parent: Module, name: &str, is_relative: bool, files: &dyn Files) -> Outcome {
    let is_namespace = parent.places.iter().all(|place| !is_source(place));
    // A script has no submodules, so `statsforecast.models` beside a `statsforecast.py` means an installed package.
    let is_script = |place: &PathBuf| is_source(place) && !is_init(place) && typeshed::split(place).is_none();
    let is_rewired = |place: &PathBuf| {
        files.load(place, Lang::Python).is_none_or(|file| file.is_library || file.facts.has_note(Topic::RewiresImports))
    };
    if !is_relative
        && !parent.name.contains('.')
        && !parent.places.iter().any(is_rewired)
        && parent.places.iter().all(is_script)
    {
        return match is_declared(&parent.name, files) {
            true => Outcome::Unknown,
            false => {
                Outcome::Absent { missing: name.to_owned(), parent, doubt: Some(Doubt::Warn(Excuse::Environment)) }
            }
        };
    }
    // `os.path` and `six.moves` are attributes, and some packages extend their own path.
    let may_supply = |file: &File| {
        let is_bound = !file.facts.named(file.top().id, name).is_empty() && (file.is_library || !is_init(&file.path));
        is_bound || file.facts.has_note(Topic::RewiresImports)
    };
    let is_open =
        parent.places.iter().any(|place| is_source(place) && files.load(place, Lang::Python).is_none_or(may_supply));
    if is_open
        // An installed `alembic` comes before a folder of that name which has no `__init__.py`.
        || (is_namespace && !is_relative && (!holds_modules_of_its_own(&parent, files) || is_declared(&parent.name, files)))
        || is_compiled_child(&parent, name, files.tree())
    {
        return Outcome::Unknown;
    }
    let is_bundled = parent.places.iter().any(|place| typeshed::split(place).is_some());
    if is_bundled && (name.starts_with('_') || parent.name.starts_with("encodings")) {
        return Outcome::Unknown;
    }
    let doubt =
        if is_namespace && !is_relative { Some(Doubt::Warn(Excuse::Environment)) } else { may_be_generated(name) };
    Outcome::Absent { missing: name.to_owned(), parent, doubt }
}

/// A namespace such as `google` is shared with other distributions; a folder of the project's own modules is not.
fn holds_modules_of_its_own(namespace: &Module, files: &dyn Files) -> bool {
    let tree = files.tree();
    let is_ours =
        |folder: &PathBuf| folder.starts_with(tree.root()) && !folder.iter().any(|part| part == "site-packages");
    namespace.places.iter().all(|folder| is_ours(folder) && tree.entries(folder).iter().any(|entry| is_source(entry)))
}

/// Names that build steps and local set-ups give to modules that are never committed.
pub fn may_be_generated(name: &str) -> Option<Doubt> {
    let is_usual = name.starts_with('_')
        || name.contains("_pb2")
        || name.contains("version")
        || name.contains("local")
        || name.contains("generated");
    is_usual.then_some(Doubt::Warn(Excuse::Generated))
}

fn top_level(name: &str, from: &File, files: &dyn Files) -> Outcome {
    let tree = files.tree();
    let environment = Environment::of(from, files);
    let found = |places| Outcome::Found(Module { lang: Lang::Python, name: name.into(), places });
    let standard = places_in(tree, &typeshed::folder(environment.version), name);
    let standard = Some(standard)
        .filter(|places| !places.is_empty() && typeshed::ships(name, environment.version) && name != "__main__");
    let local: Places = if from.is_library {
        Vec::new()
    } else {
        roots(from, files).0.iter().flat_map(|root| places_in(tree, root, name)).collect()
    };
    let (local, local_folders): (Places, Places) = local.into_iter().partition(|place| is_source(place));
    if let Some(standard) = standard {
        // setuptools puts its own `distutils` in the standard one's place.
        return if local.is_empty() && name != "distutils" { found(standard) } else { Outcome::Unknown };
    }
    let in_site = |suffix| {
        environment.site_packages.iter().flat_map(move |site| places_in(tree, site, &format!("{name}{suffix}")))
    };
    let mut installed: Places = in_site("").collect();
    if installed.is_empty() && local.is_empty() {
        installed = in_site("-stubs")
            .chain(environment.linked_folders(files).iter().flat_map(|folder| places_in(tree, folder, name)))
            .collect();
    }
    let (installed, installed_folders): (Places, Places) = installed.into_iter().partition(|place| is_source(place));
    match (local.is_empty(), installed.is_empty()) {
        (false, false) if !local.iter().any(|place| is_init(place)) => Outcome::Unknown,
        (false, _) => found(local),
        (true, false) => found(installed),
        _ if !local_folders.is_empty() || !installed_folders.is_empty() => {
            found([local_folders, installed_folders].concat())
        }
        _ if is_standard_anywhere(name)
            || environment.site_packages.iter().any(|site| is_compiled_in(tree, site, name)) =>
        {
            Outcome::Unknown
        }
        _ => in_packages_above(name, from, files).map_or_else(|| Outcome::Uninstalled(name.to_owned()), found),
    }
}

/// A folder with an `__init__.py` is on the path all the same if nothing imports it, as `backend/` is for
/// `python backend/main.py`. A `redis/` in there is not what `import redis` means once a manifest names that.
fn in_packages_above(name: &str, from: &File, files: &dyn Files) -> Option<Places> {
    let tree = files.tree();
    let folders = from.folder().ancestors().take_while(|folder| !from.is_library && folder.starts_with(tree.root()));
    let (root, places) = folders
        .map(|folder| (folder, places_in(tree, folder, name)))
        .find(|(_, places)| places.iter().any(|it| is_source(it)))?;
    let package = root.file_name()?.to_str()?;
    let imports_package = |file: &File| {
        let is_package = |import: &str| import.split('.').any(|part| part == package);
        file.facts.exprs.iter().any(|expr| matches!(&expr.node, Node::Module(import) if is_package(import)))
    };
    // `from .jwt import make` works only in a package.
    let imports_relatively = |path: &PathBuf| {
        let is_relative = |expr: &Expr| matches!(&expr.node, Node::Module(import) if import.starts_with('.'));
        is_source(path) && files.load(path, Lang::Python).is_some_and(|file| file.facts.exprs.iter().any(is_relative))
    };
    let is_root = !places.contains(&from.path)
        && !tree.entries(root).iter().any(imports_relatively)
        && !files.each_mentioning(package, Lang::Python).any(imports_package)
        && !is_declared(name, files);
    is_root.then_some(places)
}

/// Whether a manifest of the project names a package.
fn is_declared(package: &str, files: &dyn Files) -> bool {
    let texts = files.remember("python manifests", || {
        let is_list = |path: &&String| FileKind::of(path).is_manifest() || FileKind::of(path).is_requirements();
        let read = |path: &String| Some(files.tree().read(&files.tree().root().join(path)).ok()?.to_lowercase());
        files.paths().iter().filter(is_list).filter_map(read).collect::<Vec<String>>()
    });
    texts.iter().any(|text| super::libraries::mentions(text, package))
}

pub fn is_standard_anywhere(name: &str) -> bool {
    name == "__main__" || (7..=15).any(|minor| ruff_python_stdlib::sys::is_known_standard_library(minor, name))
}

pub struct Roots(pub Vec<PathBuf>);

/// The folders that may be on the path when a project file runs, nearest first.
pub fn roots(from: &File, files: &dyn Files) -> std::sync::Arc<Roots> {
    let tree = files.tree();
    files.remember(&from.folder().to_string_lossy(), || {
        let inside =
            from.folder().ancestors().take_while(|folder| folder.starts_with(tree.root()) || *folder == from.folder());
        let is_package = |folder: &Path| !sources(tree, folder, "__init__").is_empty();
        let above = inside.filter(|folder| !is_package(folder) || *folder == tree.root());
        let below = above.flat_map(|folder| SOURCE_FOLDERS.map(|name| folder.join(name)));
        Roots(below.filter(|folder| tree.is_dir(folder)).collect())
    })
}

pub fn members<'i>(module: &Module, name: Option<&str>, files: &'i dyn Files) -> LookupScopes<'i> {
    let mut reach = LookupScopes::default();
    for place in &module.places {
        match is_source(place).then(|| files.load(place, Lang::Python)) {
            Some(Some(file)) => {
                reach.scopes.push(file.top());
                reach.doubt = reach
                    .doubt
                    .max(file.facts.noted(Topic::Lazy).next().map(|_| Doubt::WarnIfNowhere(Excuse::Dynamic)));
            }
            Some(None) => reach.doubt = Some(Doubt::UNREAD),
            None if holds_modules_of_its_own(module, files) => {
                reach.doubt = reach.doubt.max(Some(Doubt::WarnIfNowhere(Excuse::Environment)))
            }
            None => reach.doubt = Some(Doubt::UNREAD),
        }
    }
    match name {
        Some(name) => reach.submodule = child(module, name, files.tree()),
        None => reach.known = children(module, files.tree()).into_iter().map(Name::from).collect(),
    }
    reach
}

fn child(parent: &Module, name: &str, tree: &Tree) -> Option<Module> {
    let places: Places = folders(parent).flat_map(|folder| places_in(tree, folder, name)).collect();
    (!places.is_empty()).then(|| Module { lang: Lang::Python, name: format!("{}.{name}", parent.name).into(), places })
}

fn children(parent: &Module, tree: &Tree) -> Vec<String> {
    let names = |folder: &Path| -> Vec<String> {
        match typeshed::split(folder) {
            Some((_, inside)) => {
                typeshed::paths_below(&format!("{inside}/")).map(|path| path[inside.len() + 1..].to_owned()).collect()
            }
            None => {
                tree.entries(folder).iter().filter_map(|entry| Some(entry.file_name()?.to_str()?.to_owned())).collect()
            }
        }
    };
    folders(parent).flat_map(names).filter_map(|name| Some(name.split(['.', '/']).next()?.to_owned())).collect()
}

/// The folders that a package's submodules are in.
fn folders(module: &Module) -> impl Iterator<Item = &Path> {
    module.places.iter().filter_map(|place| match is_source(place) {
        true => place.parent().filter(|_| is_init(place)),
        false => Some(place),
    })
}

/// What `name` is in one folder: a package, else a module, else a plain folder.
fn places_in(tree: &Tree, folder: &Path, name: &str) -> Places {
    let package = folder.join(name);
    let is_folder = typeshed::split(folder).is_some() || tree.is_dir(&package);
    let inits = if is_folder { sources(tree, &package, "__init__") } else { Vec::new() };
    let files = if inits.is_empty() { sources(tree, folder, name) } else { inits };
    if files.is_empty() && is_folder && typeshed::split(folder).is_none() { vec![package] } else { files }
}

/// A library's stub stands for its source. In the project both are read, since either may be the one being edited.
fn sources(tree: &Tree, folder: &Path, stem: &str) -> Places {
    let stub = folder.join(format!("{stem}.pyi"));
    if let Some((_, inside)) = typeshed::split(&stub) {
        return typeshed::has_file(&inside).then_some(stub).into_iter().collect();
    }
    let wanted = if folder.iter().any(|part| part == "site-packages") { 1 } else { 2 };
    [stub, folder.join(format!("{stem}.py"))].into_iter().filter(|path| tree.is_file(path)).take(wanted).collect()
}

pub fn is_compiled_child(parent: &Module, name: &str, tree: &Tree) -> bool {
    folders(parent).any(|folder| is_compiled_in(tree, folder, name))
}

fn is_compiled_in(tree: &Tree, folder: &Path, name: &str) -> bool {
    tree.entries(folder).iter().filter_map(|entry| entry.file_name()?.to_str()).any(|file| {
        file.split('.').next() == Some(name)
            && file.rsplit('.').next().is_some_and(|suffix| COMPILED_SUFFIXES.contains(&suffix))
    })
}

pub fn is_source(path: &Path) -> bool {
    path.extension().is_some_and(|suffix| suffix == "py" || suffix == "pyi")
}

pub fn is_init(path: &Path) -> bool {
    path.file_stem().is_some_and(|stem| stem == "__init__")
}
