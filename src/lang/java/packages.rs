//! Where the classes of a package are: in the project's source roots, or in the stubs of the JDK.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::ARRAY;
use crate::lang::facts::Name;
use crate::lang::notes::Topic;
use crate::lang::{BUNDLED, File, Files};
use crate::project::Lang;
use crate::table::Table;

pub const JDK: Table = Table::packed_sections(include_bytes!(concat!(env!("OUT_DIR"), "/java-jdk.deflate")));
/// `iterator` lets a `for` treat arrays like collections.
const ARRAY_STUB: &str =
    "package java.lang; class Array$<E> { int length; E[] clone(); java.util.Iterator<E> iterator(); }";

pub fn stub_text(path: &str) -> Option<&'static str> {
    match path.strip_prefix("java/")?.strip_suffix(".java")? {
        ARRAY => Some(ARRAY_STUB),
        class => JDK.get(class),
    }
}

pub fn stub_heading() -> &'static str {
    JDK.heading()
}

pub fn stub<'i>(class: &str, files: &'i dyn Files) -> Option<&'i File> {
    let path = (class == ARRAY || JDK.has(class)).then(|| Path::new(BUNDLED).join(format!("java/{class}.java")))?;
    files.load(&path, Lang::Java)
}

/// The simple names of a JDK package's classes.
pub fn jdk_classes(package: &str) -> impl Iterator<Item = &'static str> {
    let prefix = format!("{package}.");
    let names: Vec<&str> = JDK.starting_with(&prefix).map(|(class, _)| &class[prefix.len()..]).collect();
    names.into_iter().filter(|name| !name.contains('.'))
}

pub fn is_in_jdk(package: &str) -> bool {
    // Classes sort before subpackages, as capitals do before small letters.
    let prefix = format!("{package}.");
    JDK.starting_with(&prefix).next().is_some_and(|(class, _)| !class[prefix.len()..].contains('.'))
}

pub fn jdk_packages() -> Vec<String> {
    let all: FxHashSet<&str> = JDK.starting_with("").filter_map(|(class, _)| Some(class.rsplit_once('.')?.0)).collect();
    all.into_iter().map(String::from).collect()
}

/// The public JDK class of this simple name, from the most used package that has one.
pub fn jdk_class_named(name: &str) -> Option<&'static str> {
    let is_named = |class: &str| class.strip_suffix(name).is_some_and(|package| package.ends_with('.'));
    let named = JDK.starting_with("").filter(|(class, stub)| is_named(class) && stub.starts_with("public"));
    named
        .map(|(class, _)| class)
        .min_by_key(|class| (!class.starts_with("java.util."), class.contains("awt"), class.len()))
}

pub fn package_of(file: &File) -> &str {
    let stubbed =
        || file.path.strip_prefix(BUNDLED).ok()?.file_stem()?.to_str()?.rsplit_once('.').map(|(name, _)| name);
    file.facts.noted(Topic::Package).next().or_else(stubbed).unwrap_or_default()
}

/// The files of one folder, by the classes that they seem to declare at any depth.
struct Folder {
    by_stem: FxHashMap<Name, PathBuf>,
    by_mention: std::sync::OnceLock<FxHashMap<Name, Vec<PathBuf>>>,
}

impl Folder {
    fn at(folder: &Path, files: &dyn Files) -> Arc<Self> {
        files.remember(&folder.to_string_lossy(), || {
            let sources =
                files.tree().entries(folder).into_iter().filter(|path| path.extension() == Some("java".as_ref()));
            let by_stem = sources.filter_map(|path| Some((path.file_stem()?.to_str()?.into(), path))).collect();
            Self { by_stem, by_mention: std::sync::OnceLock::new() }
        })
    }

    /// A class that is not public may be in a file of another name.
    fn declaring(&self, class: &str, files: &dyn Files) -> Vec<PathBuf> {
        let by_mention = self.by_mention.get_or_init(|| {
            let mut found: FxHashMap<Name, Vec<PathBuf>> = FxHashMap::default();
            for path in self.by_stem.values() {
                let Ok(text) = files.tree().read(path) else { continue };
                for keyword in ["class", "interface", "enum", "record"] {
                    for at in memchr::memmem::find_iter(text.as_bytes(), keyword) {
                        let rest = text[at + keyword.len()..].trim_start();
                        let name = rest.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '$').next();
                        found.entry(name.unwrap_or_default().into()).or_default().push(path.clone());
                    }
                }
            }
            found
        });
        let mut paths = by_mention.get(class).cloned().unwrap_or_default();
        paths.sort();
        paths.dedup();
        paths
    }
}

/// The folders of `package` in the source root of `from` and in those beside it, as `src/main/java` is beside
/// `src/test/java`. Finding them walks no tree.
pub fn folders_near(package: &str, from: &File, files: &dyn Files) -> Vec<PathBuf> {
    let own = package_of(from);
    let depth = own.split('.').filter(|part| !part.is_empty()).count();
    let root = from.folder().ancestors().nth(depth).filter(|_| from.folder().ends_with(own.replace('.', "/")));
    let mut folders: Vec<PathBuf> = (package == own).then(|| from.folder().into()).into_iter().collect();
    if let Some(root) = root {
        let roots = files.remember(&root.to_string_lossy(), || {
            let sets = root.parent().and_then(Path::parent).filter(|above| above.ends_with("src"));
            let beside = sets.map(|sets| files.tree().entries(sets)).unwrap_or_default();
            let others = beside.into_iter().map(|set| set.join("java")).filter(|other| other != root);
            SourceRoots(std::iter::once(root.into()).chain(others).collect())
        });
        let below = package.replace('.', "/");
        folders.extend(
            roots.0.iter().map(|root| root.join(&below)).filter(|folder| package != own || folder != from.folder()),
        );
    }
    folders.retain(|folder| !Folder::at(folder, files).by_stem.is_empty());
    folders
}

struct SourceRoots(Vec<PathBuf>);

/// Every folder of the project with Java files, by its package.
struct Layout(FxHashMap<Name, Vec<PathBuf>>);

pub fn folders_anywhere(package: &str, files: &dyn Files) -> Vec<PathBuf> {
    let layout = files.remember("", || {
        let mut layout: FxHashMap<Name, Vec<PathBuf>> = FxHashMap::default();
        let mut seen = FxHashSet::default();
        for path in
            files.paths().iter().filter(|path| path.ends_with(".java")).map(|path| files.tree().root().join(path))
        {
            let folder = path.parent().unwrap_or(&path);
            let declared = || {
                let text = files.tree().read(&path).ok()?;
                text.lines()
                    .find_map(|line| Some(Name::from(line.trim().strip_prefix("package ")?.split_once(';')?.0.trim())))
            };
            if let Some(package) = (!seen.contains(folder)).then(declared).flatten() {
                seen.insert(folder.to_path_buf());
                layout.entry(package).or_default().push(folder.into());
            }
        }
        Layout(layout)
    });
    layout.0.get(package).cloned().unwrap_or_default()
}

/// The files in these folders that declare `class` at their top.
pub fn declaring<'i>(class: &str, folders: &[PathBuf], files: &'i dyn Files) -> Vec<&'i File> {
    let folders: Vec<Arc<Folder>> = folders.iter().map(|folder| Folder::at(folder, files)).collect();
    let load = |paths: Vec<PathBuf>| -> Vec<&File> {
        let declares = |file: &&File| {
            !file.facts.named(file.top().id, class).is_empty()
                || (file.top().get().doubt.is_some() && file.path.file_stem() == Some(class.as_ref()))
        };
        paths.iter().filter_map(|path| files.load(path, Lang::Java)).filter(declares).collect()
    };
    let by_stem = load(folders.iter().filter_map(|folder| folder.by_stem.get(class).cloned()).collect());
    if by_stem.is_empty() {
        load(folders.iter().flat_map(|folder| folder.declaring(class, files)).collect())
    } else {
        by_stem
    }
}

pub fn class_names(folders: &[PathBuf], files: &dyn Files) -> Vec<Name> {
    folders.iter().flat_map(|folder| Folder::at(folder, files).by_stem.keys().cloned().collect::<Vec<_>>()).collect()
}
