//! Why a name or a member that was not found may be right after all.

use std::path::Path;
use std::sync::Arc;

use super::extract::{EXPORTS, GLOBALS};
use super::globals::is_tabled;
use super::host_types::{self, Host};
use super::manifest::{self, installed, package_of, types_package};
use super::{DECLARATIONS, auto_imports, bundled, holds_word, libraries, load, locate, mentioning, suggest};
use crate::lang::facts::{Def, DefKind, Doubt, Excuse, Expr, Flags, KeyUse, Marks, Namespaces, Node, ScopeKind};
use crate::lang::notes::Topic;
use crate::lang::{BUNDLED, DefRef, File, Files, Miss};
use crate::project::text::quotes;
use crate::project::{FileKind, Lang, Text, relative_to};

const SUPPLIED: Doubt = Doubt::Silent(Excuse::Environment);
const MAY_BE_SUPPLIED: Doubt = Doubt::Warn(Excuse::Environment);

const VENDOR_PREFIXES: [&str; 3] = ["webkit", "moz", "ms"];
/// Suffixes of files that can hold `<script>` elements. A template may have another after it: `base.html.j2`.
const PAGES: &[&str] = &[
    "aspx",
    "blade",
    "cshtml",
    "ejs",
    "erb",
    "ftl",
    "gohtml",
    "handlebars",
    "hbs",
    "heex",
    "htm",
    "html",
    "j2",
    "jinja",
    "jinja2",
    "jsp",
    "liquid",
    "mustache",
    "njk",
    "phtml",
    "pug",
    "razor",
    "tmpl",
    "tpl",
    "twig",
    "xhtml",
];
/// Parts of the names of files in which tools are told of globals.
const TOOL_CONFIGS: [&str; 8] =
    [".config.", ".conf.", "eslintrc", "jshintrc", "oxlintrc", "biome.json", "webpack.", "esbuild."];

pub fn reconsider(miss: &Miss, files: &dyn Files) -> Option<Doubt> {
    match miss.at.get().node {
        Node::Name { spaces, .. } => of_name(miss.name, spaces, miss.at.file, files),
        _ if miss.at.get().marks.has(Marks::DOCUMENTED) => {
            if is_checked(miss.at.file, files) {
                of_member(miss, files)
            } else {
                Some(Doubt::DYNAMIC)
            }
        }
        _ if miss.is_documented && !is_checked(miss.at.file, files) => {
            of_member(miss, files).max(of_comment(miss, files))
        }
        _ => of_member(miss, files).max(is_only_read(miss).then_some(Doubt::Warn(Excuse::Dynamic))),
    }
}

/// A comment that nothing checks may name the wrong type, so only a method that no other type has is absent.
fn of_comment(miss: &Miss, files: &dyn Files) -> Option<Doubt> {
    let (name, from) = (miss.name, miss.at.file);
    let has_it = |file: &&File| {
        file.facts.defs.iter().any(|def| def.name == name) || (file.path != from.path && !files.is_new_to(file, name))
    };
    let is_standard = DECLARATIONS.starting_with("").any(|(_, text)| holds_word(text, name));
    (is_standard || mentioning(name, files).iter().any(has_it)).then_some(Doubt::Warn(Excuse::DefinedElsewhere))
}

/// Whether a type checker holds plain JavaScript to its doc comments.
fn is_checked(file: &File, files: &dyn Files) -> bool {
    file.facts.has_note(Topic::AsksForCheck) || manifest::settings(file.folder(), files).checks_javascript
}

fn texts(key: &str, files: &dyn Files, is_wanted: impl Fn(&str) -> bool) -> Arc<Vec<Text>> {
    files.remember(key, || {
        let wanted = files.paths().iter().filter(|path| is_wanted(path.rsplit('/').next().unwrap_or(path)));
        wanted.filter_map(|path| files.tree().read(&files.tree().root().join(path)).ok()).collect()
    })
}

fn of_name(name: &str, spaces: Namespaces, from: &File, files: &dyn Files) -> Option<Doubt> {
    // By custom a bundler fills in the first kind, and a page the second.
    if name.starts_with("__") || matches!(name, "$" | "$$") || libraries::declare_global(name, from, files) {
        return Some(SUPPLIED);
    }
    let configs = texts("tool configs", files, |file| TOOL_CONFIGS.iter().any(|part| file.contains(part)));
    let is_key = |text: &Text| {
        let spellings = [format!("{name}:"), format!("{name}\":"), format!("{name}':")];
        (text.contains("lobals") || text.contains("efine") || text.contains("Provide") || text.contains("eplace"))
            && holds_word(text, name)
            && spellings.iter().any(|key| text.contains(key))
    };
    let listed_in = |folder: &Path| {
        let manifest = manifest::json(&folder.join("package.json"), files);
        let mut tools = manifest.as_object().into_iter().flat_map(|tools| tools.values());
        tools.any(|tool| tool["globals"].to_string().contains(&format!("\"{name}\"")))
    };
    if configs.iter().any(is_key) || manifest::upward(from.folder(), files).into_iter().any(listed_in) {
        return Some(SUPPLIED);
    }
    if let Some(doubt) = auto_imports::doubt_about(name, from, files) {
        return Some(doubt);
    }
    let is_script = from.facts.has_note(Topic::Script);
    if !is_script && suggest::is_imported_or_exported(name, from, files) {
        // `export as namespace Big` makes the package's own name a global type.
        let is_namesake = |package: &str| package.split(['-', '.']).next() == Some(&*name.to_lowercase());
        return (spaces != Namespaces::VALUE && uninstalled_types(from, files).iter().any(|it| is_namesake(it)))
            .then_some(Doubt::Warn(Excuse::Unread));
    }
    if from.facts.has_note(Topic::Typed) {
        return may_be_declared_out_of_sight(name, spaces, from, files).then_some(Doubt::Warn(Excuse::Unread));
    }
    let pages = texts("pages", files, |file| {
        Lang::of_path(file) != Some(Lang::JavaScript) && file.split('.').skip(1).any(|suffix| PAGES.contains(&suffix))
    });
    let scripts =
        || pages.iter().flat_map(|page| page.split("<script").skip(1)).filter_map(|it| it.split("</script").next());
    if scripts().any(|script| holds_word(script, name)) {
        return Some(SUPPLIED);
    }
    let lowered = name.to_lowercase();
    let loads_it = |script: &str| {
        let tag = script.split('>').next().unwrap_or_default().to_lowercase();
        tag.contains("src=")
            && if is_script { tag.contains("//") || tag.contains(".min.") } else { tag.contains(&lowered) }
    };
    let uses = |wanted: &[&str]| from.facts.exprs.iter().any(|it| it.name().is_some_and(|name| wanted.contains(&name)));
    // A page may load any library before its own scripts, and libraries are reached through a global object or `$`.
    let is_bare_call =
        from.facts.exprs.iter().filter(|it| it.name() == Some(name)).all(|it| it.marks.has(Marks::CALLED))
            && name.starts_with(char::is_lowercase);
    let is_in_page =
        is_script && (!is_bare_call && (uses(&["document", "window", "$", "jQuery"]) || scripts().next().is_some()));
    let computes = |word: &&str| mentioning(word, files).iter().any(|file| file.facts.has_note(Topic::ComputesGlobals));
    let is_test = FileKind::of(&relative_to(files.tree().root(), &from.path)?).is_test();
    // Importing `@hotwired/turbo` sets the global `Turbo`.
    let is_namesake = |package: &String| package.rsplit('/').next() == Some(&*lowered) && name != lowered;
    (is_in_page
        || manifest::settings(from.folder(), files).dependencies.iter().any(is_namesake)
        || scripts().any(loads_it)
        || ((is_test || is_script) && ["global", "globalThis", "window"].iter().any(computes)))
    .then_some(MAY_BE_SUPPLIED)
}

/// The `@types` packages that are declared and not there to read, without their scope.
fn uninstalled_types(from: &File, files: &dyn Files) -> Vec<String> {
    let settings = manifest::settings(from.folder(), files);
    let missing = settings.dependencies.iter().filter(|it| !is_tabled(it) && installed(it, from.folder()).is_none());
    missing.filter_map(|package| package.strip_prefix("@types/")).map(String::from).collect()
}

/// Whether global declarations that the project asks for are not there to read, and may hold the name.
fn may_be_declared_out_of_sight(name: &str, spaces: Namespaces, from: &File, files: &dyn Files) -> bool {
    let settings = manifest::settings(from.folder(), files);
    let is_missing = |package: &str| {
        !is_tabled(package)
            && [package, &types_package(package)].iter().all(|it| installed(it, from.folder()).is_none())
    };
    let asked =
        settings.types.iter().map(String::as_str).chain(from.facts.noted(Topic::ReferencesTypes)).map(package_of);
    let lowered = name.to_lowercase();
    let is_namesake = |package: &&String| package.split(['/', '-', '.', '@']).any(|part| part == lowered);
    let is_for_globals = |package: &&String| package.ends_with("-types") && spaces != Namespaces::VALUE;
    // `@types/google.maps` declares `google`.
    let is_types_of = |package: &str| {
        package
            .strip_prefix("@types/")
            .and_then(|it| it.split('.').next())
            .is_some_and(|it| it.replace('-', "") == lowered)
    };
    let declared = settings.dependencies.iter();
    let likely =
        declared.filter(|it| is_for_globals(it) || is_types_of(it) || (is_namesake(it) && spaces != Namespaces::VALUE));
    let lacks_file = settings.listed.iter().any(|path| !files.tree().is_file(path));
    name.starts_with(char::is_uppercase) && (lacks_file || { asked }.any(is_missing))
        || likely.map(String::as_str).any(is_missing)
        || (spaces != Namespaces::VALUE && !uninstalled_types(from, files).is_empty())
}

fn of_member(miss: &Miss, files: &dyn Files) -> Option<Doubt> {
    let (name, from, marks) = (miss.name, miss.at.file, miss.at.get().marks);
    let is_typed = from.facts.has_note(Topic::Typed);
    let is_universal = |file: &File| file.facts.defs.iter().any(|def| def.name == name);
    if !marks.has(Marks::IMPORTED) && bundled("ObjectPrototype", files).is_some_and(is_universal) {
        return Some(Doubt::DYNAMIC);
    }
    let module = miss.module.and_then(|module| load(module.places.first()?, files));
    let Some(home) = miss.class.map(|class| class.file).or(module) else {
        return libraries::augment(name, |_, _| true, from, files).then_some(Doubt::UNREAD);
    };
    let is_bundled = home.path.starts_with(BUNDLED);
    if miss.mro.iter().any(|&class| is_opened(class, from, files)) {
        return Some(Doubt::DYNAMIC);
    }
    let is_prop = matches!(miss.at.get().node, Node::Key { usage: KeyUse::Attribute, .. });
    let stem = |name: &str| name.trim_end_matches("Constructor").trim_end_matches("Prototype").to_owned();
    let is_owner = |file: &File, owner: &str| {
        let adds_to = |declared: &str| home.path.to_string_lossy().contains(package_of(declared));
        miss.mro.iter().any(|class| !owner.is_empty() && stem(&class.get().name) == stem(owner))
            || (is_prop && matches!(owner, "IntrinsicAttributes" | "Attributes"))
            || (module.is_some() && !is_bundled && file.facts.noted(Topic::DeclaresModule).any(adds_to))
    };
    if libraries::augment(name, is_owner, from, files) {
        return Some(Doubt::UNREAD);
    }
    let dom = miss.mro.iter().map(|class| class.file).find(|file| Host::of(&file.path) == Some(Host::TypeScript));
    if let Some(dom) = dom {
        let has_prefix = VENDOR_PREFIXES
            .iter()
            .any(|it| name.strip_prefix(it).is_some_and(|rest| rest.starts_with(char::is_uppercase)));
        if has_prefix || host_types::is_added_to_dom(name, dom, files) {
            return Some(SUPPLIED);
        }
        // Browsers have more than the standard, and only a type checker forbids using it.
        if !is_typed && !is_checked(from, files) {
            return Some(Doubt::WarnIfNowhere(Excuse::Environment));
        }
    }
    if is_bundled {
        libraries::toolchain_holds(name, &home.path, from).then_some(SUPPLIED)
    } else if home.is_library {
        (!is_typed && libraries::code_holds(name, home, from)).then_some(Doubt::UNREAD)
    } else if let Some(package) = miss.module.and_then(|module| locate::guessed_package(&module.name, from, files)) {
        // The entry may be built from any file of the package.
        let exports = |file: &&File| file.path.starts_with(&package) && !file.facts.named(EXPORTS, name).is_empty();
        mentioning(name, files).iter().any(exports).then_some(Doubt::Warn(Excuse::Generated))
    } else {
        miss.class.and_then(|_| of_own_object(miss, home, files))
    }
}

/// Plain JavaScript that reads a member which is not there gets `undefined`, and may go on well enough.
fn is_only_read(miss: &Miss) -> bool {
    let from = miss.at.file;
    let is_called = |expr: &Expr| expr.name() == Some(miss.name) && expr.marks.has(Marks::CALLED);
    matches!(miss.at.get().node, Node::Member { spaces: Namespaces::VALUE, .. })
        && !from.facts.has_note(Topic::Typed)
        && !from.facts.exprs.iter().any(is_called)
}

/// Whether another file gives the class a base or a mixin, or puts its own in the place of a built-in one.
fn is_opened(class: DefRef, from: &File, files: &dyn Files) -> bool {
    let name = class.get().name.as_str();
    let opens = |file: &&File| {
        file.facts.noted(Topic::Opens).any(|opened| opened == name)
            || (class.file.path.starts_with(BUNDLED)
                && !file.facts.has_note(Topic::Typed)
                && !file.facts.named(GLOBALS, name).is_empty())
    };
    !name.is_empty()
        && (mentioning(name, files).iter().any(opens)
            || (class.file.is_library && libraries::give_base_to(name, from, files)))
}

/// Plain JavaScript copies members between objects in more ways than guard follows. So a member of the project's own
/// object is absent only if no string spells it, and if it can have come from no other object.
fn of_own_object(miss: &Miss, home: &File, files: &dyn Files) -> Option<Doubt> {
    let name = miss.name;
    let are_typed = home.facts.has_note(Topic::Typed) && miss.at.file.facts.has_note(Topic::Typed);
    if are_typed && !home.facts.has_note(Topic::ComputesKeys) {
        return None;
    }
    let mentioning = mentioning(name, files);
    if mentioning.iter().filter_map(|file| files.text(file)).any(|text| quotes(&text, name)) {
        return Some(Doubt::DYNAMIC);
    }
    if are_typed || miss.at.get().marks.has(Marks::IMPORTED) || keeps_to_itself(miss, files) {
        return None;
    }
    let doubt_from = |file: &&File| {
        let defs = file.facts.defs.iter().filter(|def| def.name == name);
        let doubts = defs.filter_map(|def| {
            let scope = &file.facts[def.scope];
            let is_in_class =
                scope.owner.is_some_and(|it| !file.facts[it].name.is_empty() && file.facts[it].kind == DefKind::Class);
            let is_plain_object =
                miss.class.is_some_and(|class| class.get().name.is_empty() && class.get().detail().bases.is_empty());
            match scope.kind {
                ScopeKind::Class if is_in_class || is_plain_object => Some(Doubt::Warn(Excuse::Dynamic)),
                ScopeKind::Class => Some(Doubt::DYNAMIC),
                _ => def.flags.has(Flags::EXPORTED).then_some(if is_plain_object {
                    Doubt::Warn(Excuse::Dynamic)
                } else {
                    Doubt::DYNAMIC
                }),
            }
        });
        doubts.max()
    };
    mentioning.iter().map(doubt_from).max().flatten()
}

/// Whether the owner is a module's exports, or a class that no call copies members to or from.
fn keeps_to_itself(miss: &Miss, files: &dyn Files) -> bool {
    let facts = &miss.at.file.facts;
    let is_module = match facts[miss.at.get().node.operands().next().unwrap_or_default()].node {
        Node::Name { ref name, scope, .. } => {
            let defs = facts.outward(scope).map(|scope| facts.named(scope, name)).find(|defs| !defs.is_empty());
            let is_whole = |def: &Def| def.value.is_some_and(|value| matches!(facts[value].node, Node::Module(_)));
            defs.is_some_and(|defs| defs.iter().all(|def| is_whole(&facts[*def])))
        }
        _ => false,
    };
    let is_unmixed = |class: &DefRef| {
        // `const Marker = Layer.extend({ … })` is known by its variable.
        let holds_it = |def: &&Def| {
            def.value.is_some_and(|it| matches!(class.file.facts[it].node, Node::Def(held) if held == class.id))
        };
        let name = class.file.facts.defs.iter().find(holds_it).map_or(&class.get().name, |def| &def.name);
        let mixes =
            |file: &&File| file.facts.noted(Topic::Mixes).chain(file.facts.noted(Topic::Opens)).any(|it| it == name);
        !mentioning(name, files).iter().any(mixes)
    };
    let is_class =
        miss.class.is_some_and(|class| !class.get().name.is_empty() || !class.get().detail().bases.is_empty());
    is_module || (is_class && miss.mro.iter().filter(|class| !class.file.is_library).all(is_unmixed))
}
