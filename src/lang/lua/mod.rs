//! Lua 5.1 to 5.4, and LuaJIT.

mod extract;

use std::path::PathBuf;

use self::extract::RETURNED;
use super::facts::{DefKind, Doubt, Excuse, Facts, Marks, Node, ScopeId};
use super::{BUNDLED, File, Files, Language, Located, LookupScopes, Miss, Module, Policy, Source};
use crate::lang::notes::Topic;
use crate::lang::stub_classes;
use crate::project::text::words;
use crate::project::{FileKind, Lang, relative_to};
use crate::syntax::Refusal;
use crate::table::Table;

/// The globals of every version, those that are libraries with their members.
const GLOBALS: Table = Table::lines(include_str!("../../../config/lua/globals.txt"));
const ELSEWHERE: &str = include_str!("../../../config/lua/elsewhere.txt");
/// Files in which tools are told of globals.
const TOOL_CONFIGS: [&str; 4] = [".luacheckrc", ".luarc.json", ".luarc.jsonc", "selene.toml"];

static POLICY: Policy =
    Policy { class_scope_encloses: false, duck_typed: true, has_extensions: false, ..Policy::STATIC };

pub struct Lua;

fn elsewhere(list: &str) -> impl Iterator<Item = &'static str> {
    stub_classes::words(ELSEWHERE, list)
}

impl Language for Lua {
    fn policy(&self) -> &'static Policy {
        &POLICY
    }

    fn extract(&self, source: &Source) -> Result<Facts, Refusal> {
        stub_classes::class_facts(source).map_or_else(|| extract::extract(source.text), Ok)
    }

    fn bundled(&self, path: &str) -> Option<&'static str> {
        GLOBALS.get(path).filter(|members| !members.is_empty())
    }

    /// The search path is set outside the code, so a module that is not found may still be there.
    fn locate<'i>(&self, import: &str, from: &'i File, files: &'i dyn Files) -> Located<'i> {
        let (tree, relative) = (files.tree(), import.replace('.', "/"));
        let folders = from.folder().ancestors().take_while(|folder| folder.starts_with(tree.root()));
        let stems =
            folders.flat_map(|folder| ["", "lua", "src", "lib"].map(|inner| folder.join(inner).join(&relative)));
        let mut paths = stems.flat_map(|stem| [stem.with_added_extension("lua"), stem.join("init.lua")]);
        let file =
            paths.find(|path| *path != from.path && tree.is_file(path)).and_then(|path| files.load(&path, Lang::Lua));
        // A bare name that is found beside a file deep in a package more likely means an installed module.
        let is_sure =
            |file: &&File| import.contains('.') || file.folder() != from.folder() || from.folder() == tree.root();
        let returned =
            |file: &'i File| Some(file.expr(file.facts[*file.facts.named(ScopeId::FILE, RETURNED).first()?].value?));
        file.filter(is_sure).and_then(returned).map_or(Located::Unknown, Located::Value)
    }

    fn members<'i>(&self, _: &Module, _: Option<&str>, _: &'i dyn Files) -> LookupScopes<'i> {
        LookupScopes { doubt: Some(Doubt::UNREAD), ..LookupScopes::default() }
    }

    fn ambient<'i>(&self, from: &'i File, name: Option<&str>, files: &'i dyn Files) -> LookupScopes<'i> {
        let Some(name) = name else {
            return LookupScopes {
                known: GLOBALS.starting_with("").map(|(name, _)| name.into()).collect(),
                ..LookupScopes::default()
            };
        };
        let is_in_test =
            || relative_to(files.tree().root(), &from.path).is_some_and(|path| FileKind::of(&path).is_test());
        let is_global = |file: &&File| !file.facts.named(ScopeId::FILE, name).is_empty();
        let is_known = GLOBALS.has(name)
            || elsewhere("hosts").any(|known| known == name)
            || (elsewhere("tests").any(|known| known == name) && is_in_test())
            || files.mentioning(name, Lang::Lua).iter().any(is_global);
        LookupScopes {
            scopes: stub_classes::class_file(name, Lang::Lua, files).map(File::top).into_iter().collect(),
            known: is_known.then(|| name.into()).into_iter().collect(),
            ..LookupScopes::default()
        }
    }

    fn reconsider(&self, miss: &Miss, files: &dyn Files) -> Option<Doubt> {
        let (name, from, tree) = (miss.name, miss.at.file, files.tree());
        let folders = from.folder().ancestors().take_while(|folder| folder.starts_with(tree.root()));
        let mut configs = folders
            .flat_map(|folder| TOOL_CONFIGS.map(|config| folder.join(config)))
            .filter_map(|it| tree.read(&it).ok());
        let own = files.text(from).unwrap_or_default();
        let mut directives = own.lines().filter(|line| line.contains("luacheck:") || line.contains("@diagnostic"));
        let holds = |text: &str| words(text).any(|word| word == name);
        // A program that embeds Lua registers its functions by name.
        let is_registered =
            files.paths_mentioning(name).iter().any(|path| Lang::of_path(path).is_some_and(|lang| lang != Lang::Lua));
        if is_registered || configs.any(|text| holds(&text)) || directives.any(holds) {
            return Some(Doubt::Silent(Excuse::Environment));
        }
        let is_embedded = || {
            from.facts
                .exprs
                .iter()
                .any(|it| matches!(&it.node, Node::Name { name, .. } if elsewhere("patchers").any(|host| host == name)))
        };
        miss.doubt.max(match miss.class {
            Some(class) if class.file.path.starts_with(BUNDLED) => {
                let library = &class.get().name;
                let fills = |file: &&File| file.facts.noted(Topic::Fills).any(|table| table == library);
                (is_embedded()
                    || has_manifest_of_patcher(from, files)
                    || files.mentioning(library, Lang::Lua).iter().any(fills))
                .then_some(Doubt::Warn(Excuse::Environment))
            }
            Some(_) => None,
            None => of_global(miss, files),
        })
    }
}

/// Whether a file lies in a mod, an add-on or a build whose host adds to the standard libraries.
fn has_manifest_of_patcher(from: &File, files: &dyn Files) -> bool {
    let tree = files.tree();
    let is_manifest = |path: &PathBuf| {
        elsewhere("manifests").any(|it| path.ends_with(it) || path.extension().is_some_and(|suffix| suffix == it))
    };
    let mut folders = from.folder().ancestors().take_while(|folder| folder.starts_with(tree.root()));
    folders.any(|folder| tree.entries(folder).iter().any(is_manifest))
}

fn of_global(miss: &Miss, files: &dyn Files) -> Option<Doubt> {
    let (name, from) = (miss.name, miss.at.file);
    let making = files.mentioning("_G", Lang::Lua);
    let starts: Vec<&str> = making.iter().flat_map(|file| file.facts.noted(Topic::MakesGlobals)).collect();
    if starts.iter().any(|start| !start.is_empty() && name.starts_with(start)) {
        return Some(Doubt::DYNAMIC);
    }
    // Hosts give globals too. They show by their capitals, or by being used in several files and local in none.
    let is_local = |file: &File| {
        file.facts.defs.iter().any(|def| {
            def.name == name
                && def.kind != DefKind::Parameter
                && !file.facts[def.scope].owner.is_some_and(|it| file.facts[it].kind == DefKind::Class)
        })
    };
    let uses = |file: &&File| {
        file.path != from.path
            && !is_local(file)
            && file.facts.exprs.iter().any(|it| matches!(&it.node, Node::Name { name: used, .. } if used == name))
    };
    if name.starts_with(char::is_uppercase) || !miss.at.get().marks.has(Marks::CALLED) {
        return Some(Doubt::WarnIfNowhere(Excuse::Environment));
    }
    (starts.contains(&"") || files.mentioning(name, Lang::Lua).iter().any(uses))
        .then_some(Doubt::Warn(Excuse::Environment))
}
