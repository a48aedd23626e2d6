//! R. Every file of a project sees the top level of every other, as in a package or a session.

mod extract;

use std::path::Path;

use super::facts::{Doubt, Excuse, Facts, Name, Node, ScopeId};
use super::{Bindings, DefRef, File, Files, Language, Located, LookupScopes, Miss, Module, Policy, Source};
use crate::lang::notes::Topic;
use crate::project::Lang;
use crate::syntax::Refusal;
use crate::table::Table;

/// By package: the functions that attaching it puts in reach.
const PACKAGES: Table = Table::lines(include_str!("../../../config/r/packages.txt"));
/// The packages that every session starts with.
const DEFAULT: [&str; 6] = ["base", "stats", "utils", "methods", "graphics", "grDevices"];

static POLICY: Policy = Policy { bindings: Bindings::Merged, has_extensions: false, ..Policy::STATIC };

pub struct R;

fn exports(package: &str) -> impl Iterator<Item = &'static str> {
    PACKAGES.get(package).unwrap_or_default().split(' ')
}

fn has_export(package: &str, name: &str) -> bool {
    exports(package).any(|export| export == name)
}

/// What the `NAMESPACE` and `DESCRIPTION` of the package around a file put in reach.
#[derive(Default)]
struct Package {
    imported: Vec<String>,
    attached: Vec<String>,
    /// The file is in its `R` folder, where nothing else is in reach for sure.
    holds_file: bool,
}

impl Package {
    fn around(from: &File, files: &dyn Files) -> Self {
        let tree = files.tree();
        let mut folders = from.folder().ancestors().take_while(|folder| folder.starts_with(tree.root()));
        let Some(home) = folders.find(|folder| tree.is_file(&folder.join("DESCRIPTION"))) else {
            return Self::default();
        };
        let read = |name: &str| tree.read(&home.join(name)).unwrap_or_default();
        let names = |list: &str| -> Vec<String> {
            let items = list.split(',').filter_map(|item| item.split(['(', '=']).next());
            items.map(|item| item.trim().trim_matches(['"', '\'', '`']).to_owned()).filter(|item| item != "R").collect()
        };
        let (namespace, description) =
            (read("NAMESPACE"), read("DESCRIPTION").replace("\n ", " ").replace("\n\t", " "));
        let lists = |directive: &str| -> Vec<String> {
            namespace
                .split(directive)
                .skip(1)
                .flat_map(|rest| names(rest.split(')').next().unwrap_or_default()))
                .collect()
        };
        let depends = description.lines().filter_map(|line| line.strip_prefix("Depends:")).flat_map(names);
        let holds_file = from.folder() == home.join("R");
        let has_hidden_data = tree.is_file(&home.join("R/sysdata.rda")) || namespace.is_empty();
        let testing = (!holds_file).then(|| "testthat".to_owned());
        Self {
            imported: [lists("importFrom("), lists("importMethodsFrom(")].concat(),
            attached: depends.chain(lists("import(")).chain(testing).collect(),
            holds_file: holds_file && !has_hidden_data,
        }
    }
}

impl Language for R {
    fn policy(&self) -> &'static Policy {
        &POLICY
    }

    fn extract(&self, source: &Source) -> Result<Facts, Refusal> {
        extract::extract(source.text)
    }

    /// Other packages change too fast for a table to prove that they lack a function.
    fn locate<'i>(&self, import: &str, _: &'i File, _: &'i dyn Files) -> Located<'i> {
        let module = || Module { lang: Lang::R, name: import.into(), places: Vec::new() };
        if DEFAULT.contains(&import) { Located::Module(module()) } else { Located::Unknown }
    }

    fn members<'i>(&self, module: &Module, name: Option<&str>, _: &'i dyn Files) -> LookupScopes<'i> {
        let known = exports(&module.name).filter(|export| name.is_none_or(|name| name == *export));
        LookupScopes { known: known.map(Name::from).collect(), ..LookupScopes::default() }
    }

    fn ambient<'i>(&self, from: &'i File, name: Option<&str>, files: &'i dyn Files) -> LookupScopes<'i> {
        let Some(name) = name else {
            return LookupScopes {
                known: DEFAULT.into_iter().flat_map(exports).map(Name::from).collect(),
                ..LookupScopes::default()
            };
        };
        let known = LookupScopes { known: vec![name.into()], ..LookupScopes::default() };
        if DEFAULT.into_iter().chain(from.facts.noted(Topic::Attaches)).any(|package| has_export(package, name)) {
            return known;
        }
        let package = Package::around(from, files);
        if package.imported.iter().any(|it| it == name) || package.attached.iter().any(|it| has_export(it, name)) {
            return known;
        }
        let mentioning = files.mentioning(name, Lang::R);
        let defining: Vec<_> =
            mentioning.iter().filter(|file| !file.facts.named(ScopeId::FILE, name).is_empty()).collect();
        match defining[..] {
            // Outside a package, the file that defines it may never be loaded with this one.
            [only] if package.holds_file && only.folder() == from.folder() => {
                LookupScopes { scopes: vec![only.top()], ..known }
            }
            [] if !mentioning.iter().any(|file| file.facts.has_dynamic_member(name)) => LookupScopes::default(),
            _ => known,
        }
    }

    fn import_for(&self, name: &str, _: &File, _: &[DefRef], _: &dyn Files) -> Option<String> {
        let holders =
            PACKAGES.starting_with("").map(|(package, _)| package).filter(|package| has_export(package, name));
        holders.min_by_key(|package| *package == "tidyverse").map(|package| format!("library({package})"))
    }

    fn reconsider(&self, miss: &Miss, files: &dyn Files) -> Option<Doubt> {
        let (name, from) = (miss.name, miss.at.file);
        if !matches!(miss.at.get().node, Node::Name { .. }) {
            return miss.doubt;
        }
        let package = Package::around(from, files);
        let is_in_project = |file: &str| files.paths().iter().any(|path| Path::new(path).ends_with(file));
        let own: Vec<&str> =
            from.facts.noted(Topic::Attaches).chain(package.attached.iter().map(String::as_str)).collect();
        let is_ours = |package: &str| {
            files.paths().iter().any(|path| {
                path.ends_with("DESCRIPTION") && {
                    let description = files.tree().read(&files.tree().root().join(path)).unwrap_or_default();
                    description.lines().any(|line| line.strip_prefix("Package:").is_some_and(|it| it.trim() == package))
                }
            })
        };
        let is_unread = |package: &&str| !PACKAGES.has(package) && !is_ours(package);
        // `.` and `.N` belong to the packages that give code their own meaning.
        if name.len() < 3 || own.iter().any(is_unread) || !from.facts.noted(Topic::Sources).all(is_in_project) {
            return Some(Doubt::UNREAD);
        }
        // What one script attaches stays attached for the next.
        let scripts: Vec<&File> =
            ["library", "require"].iter().flat_map(|word| files.mentioning(word, Lang::R)).collect();
        let session: Vec<&str> = scripts
            .iter()
            .chain([&from])
            .flat_map(|file| file.facts.noted(Topic::Attaches).chain(file.facts.noted(Topic::MayAttach)))
            .collect();
        if session.iter().any(|package| has_export(package, name)) {
            return Some(Doubt::Silent(Excuse::InLibrary));
        }
        let is_newer = own.iter().any(|package| !DEFAULT.contains(package)).then_some(Doubt::Warn(Excuse::Unread));
        let is_shared =
            !package.holds_file && package.attached.is_empty() && (!session.is_empty() || from.folder().ends_with("R"));
        miss.doubt.max(is_newer).max(is_shared.then_some(Doubt::WarnIfNowhere(Excuse::Unread)))
    }
}
