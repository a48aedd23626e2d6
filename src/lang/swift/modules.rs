//! Which of the project's files share their names: a target of a Swift package, or a folder beside an Xcode project.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::lang::facts::ScopeId;
use crate::lang::notes::Topic;
use crate::lang::stubs::Standard;
use crate::lang::{File, Files, LookupScopes};
use crate::project::Lang;
use crate::table::Table;

pub const STANDARD: Standard =
    Standard { lang: Lang::Swift, table: Table::sections(include_str!("../../../config/swift/stdlib.txt")) };
/// The key under which a file with an `@_exported import` is declared. Its module's other files have that import too.
pub const EXPORTS: &str = "@_exported";

#[derive(Default, PartialEq)]
struct Target {
    folder: PathBuf,
    /// What an `import` may call it.
    names: Vec<String>,
    /// A package says which files are in it. An Xcode project may share a file among any of its targets.
    is_certain: bool,
}

fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().replace(['-', ' '], "_")
}

impl Target {
    fn around(file: &File, files: &dyn Files) -> Arc<Self> {
        files.remember(&file.folder().to_string_lossy(), || {
            let tree = files.tree();
            let mut folders = file
                .folder()
                .ancestors()
                .take_while(|folder| folder.starts_with(tree.root()) && *folder != tree.root());
            let target = folders.find_map(|folder| {
                let above = folder.parent()?;
                if (above.ends_with("Sources") || above.ends_with("Tests"))
                    && tree.is_file(&above.with_file_name("Package.swift"))
                {
                    let is_certain =
                        tree.read(&above.with_file_name("Package.swift")).is_ok_and(|text| !text.contains("path:"));
                    let whole = [above.parent().map(stem)].into_iter().flatten().filter(|_| !is_certain);
                    return Some(Self {
                        folder: if is_certain { folder } else { above }.into(),
                        names: whole.chain([stem(folder)]).collect(),
                        is_certain,
                    });
                }
                let is_project = |path: &PathBuf| {
                    path.ends_with("Package.swift")
                        || path.extension().is_some_and(|it| it == "xcodeproj" || it == "podspec")
                };
                let projects: Vec<PathBuf> = tree.entries(above).into_iter().filter(is_project).collect();
                let holds_sources = folder.ends_with("Source") || folder.ends_with("Sources");
                let shared = projects.iter().map(|it| stem(it)).chain([stem(above)]).filter(|_| holds_sources);
                (!projects.is_empty()).then(|| Self {
                    folder: folder.into(),
                    names: shared.chain([stem(folder)]).collect(),
                    is_certain: false,
                })
            });
            target.unwrap_or_default()
        })
    }
}

fn is_in_reach(file: &File, from: &File, files: &dyn Files) -> bool {
    let (home, own) = (Target::around(file, files), Target::around(from, files));
    home.folder == own.folder
        || from.facts.noted(Topic::Includes).any(|import| home.names.iter().any(|name| name == import))
}

/// The import that `from` lacks, if it surely cannot see `file` without one.
pub fn import_of(file: &File, from: &File, files: &dyn Files) -> Option<String> {
    let (home, own) = (Target::around(file, files), Target::around(from, files));
    let is_apart = home.is_certain
        && own.is_certain
        && !is_in_reach(file, from, files)
        && files.paths_declaring(EXPORTS, Lang::Swift).is_empty();
    is_apart.then(|| format!("import {}", stem(&home.folder)))
}

pub fn defining<'i>(name: &str, from: &'i File, files: &'i dyn Files) -> LookupScopes<'i> {
    let mut sources = files.declaring(name, Lang::Swift);
    sources.retain(|file| !std::ptr::eq(*file, from));
    sources.push(from);
    sources.retain(|file| !file.facts.named(ScopeId::FILE, name).is_empty());
    let (mut found, apart): (Vec<&File>, Vec<&File>) =
        sources.into_iter().partition(|file| is_in_reach(file, from, files));
    // Another target's `Logger` may be meant, or a framework's.
    if found.is_empty() && apart.iter().any(|file| import_of(file, from, files).is_none()) && !STANDARD.table.has(name)
    {
        return LookupScopes { known: vec![name.into()], ..LookupScopes::default() };
    }
    // A type hides the standard library's, and a function adds to its overloads.
    let is_hidden = !found.is_empty() && name.starts_with(char::is_uppercase);
    found.extend(STANDARD.load(name, files).filter(|_| !is_hidden));
    LookupScopes::of(found.into_iter().map(File::top))
}

pub struct Imports {
    /// It imports a module from outside the project, or may see one through a bridging header.
    pub has_any: bool,
    /// One of those is not Foundation.
    pub has_unread: bool,
    /// One of those that it names itself is not, and so may give `NSObject` more members.
    pub may_extend_objects: bool,
}

impl Imports {
    pub fn of(file: &File, files: &dyn Files) -> Arc<Self> {
        files.remember(&file.path.to_string_lossy(), || {
            let own = Target::around(file, files);
            let packages = own.folder.ancestors().nth(2).filter(|_| own.is_certain);
            let is_own = |import: &&str| {
                packages.is_some_and(|package| files.tree().is_dir(&package.join("Sources").join(import)))
            };
            let outside: Vec<&str> = file.facts.noted(Topic::Includes).filter(|import| !is_own(import)).collect();
            let is_bridged = !own.is_certain
                && files.paths().iter().any(|path| path.ends_with(".h") || path.contains(".xcodeproj/"));
            let may_extend_objects = outside.iter().any(|import| *import != "Foundation");
            let has_unread =
                is_bridged || may_extend_objects || !files.paths_declaring(EXPORTS, Lang::Swift).is_empty();
            Self { has_any: has_unread || !outside.is_empty(), has_unread, may_extend_objects }
        })
    }
}
