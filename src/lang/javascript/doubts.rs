//! Why a name or a member that was not found may be right after all.

use std::path::Path;
use std::sync::Arc;

use super::extract::{EXPORTS, GLOBALS, note};
use super::globals::is_tabled;
use super::manifest::{self, installed, package_of, types_package};
use super::{auto_imports, bundled, has_trait, holds_word, libraries, load, locate, mentioning, suggest};
use crate::lang::facts::{DefKind, Doubt, Excuse, Expr, Flags, Marks, Namespaces, Node, ScopeKind};
use crate::lang::{BUNDLED, DefRef, File, Files, Miss};
use crate::project::text::quotes;
use crate::project::{FileKind, Text, relative_to};

const SUPPLIED: Doubt = Doubt::Silent(Excuse::Environment);
const MAY_BE_SUPPLIED: Doubt = Doubt::Warn(Excuse::Environment);

/// Files that can hold `<script>` elements.
const PAGES: [&str; 12] =
    ["html", "htm", "ejs", "erb", "hbs", "jinja", "njk", "pug", "twig", "cshtml", "jsp", "liquid"];
/// Parts of the names of files in which tools are told of globals.
const TOOL_CONFIGS: [&str; 8] =
    [".config.", ".conf.", "eslintrc", "jshintrc", "oxlintrc", "biome.json", "webpack.", "esbuild."];

pub fn reconsider(miss: &Miss, files: &dyn Files) -> Option<Doubt> {
    match miss.at.get().node {
        Node::Name { spaces, .. } => of_name(miss.name, spaces, miss.at.file, files),
        _ => of_member(miss, files).max(is_only_read(miss).then_some(Doubt::Warn(Excuse::Dynamic))),
    }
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
    let is_script = has_trait(from, note::SCRIPT);
    if !is_script && suggest::is_imported_or_exported(name, from, files) {
        // `export as namespace Big` makes the package's own name a global type.
        let is_namesake = |package: &str| package.split(['-', '.']).next() == Some(&*name.to_lowercase());
        return (spaces != Namespaces::VALUE && uninstalled_types(from, files).iter().any(|it| is_namesake(it)))
            .then_some(Doubt::Warn(Excuse::Unread));
    }
    if has_trait(from, note::TYPED) {
        return may_be_declared_out_of_sight(name, spaces, from, files).then_some(Doubt::Warn(Excuse::Unread));
    }
    let pages = texts("pages", files, |file| file.rsplit_once('.').is_some_and(|(_, suffix)| PAGES.contains(&suffix)));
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
    let computes = |word: &&str| mentioning(word, files).iter().any(|file| has_trait(file, note::COMPUTES_GLOBALS));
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
    let asked = settings.types.iter().map(String::as_str).chain(from.facts.noted(note::TYPES)).map(package_of);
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
    let is_typed = has_trait(from, note::TYPED);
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
    let stem = |name: &str| name.trim_end_matches("Constructor").trim_end_matches("Prototype").to_owned();
    let is_owner = |file: &File, owner: &str| {
        let adds_to = |declared: &str| home.path.to_string_lossy().contains(package_of(declared));
        miss.mro.iter().any(|class| !owner.is_empty() && stem(&class.get().name) == stem(owner))
            || (module.is_some() && !is_bundled && file.facts.noted(note::DECLARES).any(adds_to))
    };
    if libraries::augment(name, is_owner, from, files) {
        return Some(Doubt::UNREAD);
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
        && !has_trait(from, note::TYPED)
        && !from.facts.exprs.iter().any(is_called)
}

/// Whether another file gives the class a base or a mixin, or puts its own in the place of a built-in one.
fn is_opened(class: DefRef, from: &File, files: &dyn Files) -> bool {
    let name = class.get().name.as_str();
    let opens = |file: &&File| {
        file.facts.noted(note::OPENS).any(|opened| opened == name)
            || (class.file.path.starts_with(BUNDLED)
                && !has_trait(file, note::TYPED)
                && !file.facts.named(GLOBALS, name).is_empty())
    };
    !name.is_empty()
        && (mentioning(name, files).iter().any(opens)
            || (class.file.is_library && libraries::give_base_to(name, from, files)))
}

/// Plain JavaScript copies members between objects in more ways than guard follows. So a member of the project's own
/// object is absent only if the project has it on no other object, and never spells it as a string.
fn of_own_object(miss: &Miss, home: &File, files: &dyn Files) -> Option<Doubt> {
    let name = miss.name;
    let is_checked = has_trait(home, note::TYPED) && has_trait(miss.at.file, note::TYPED);
    if is_checked && !has_trait(home, note::COMPUTES_KEYS) {
        return None;
    }
    let mentioning = mentioning(name, files);
    if mentioning.iter().filter_map(|file| files.text(file)).any(|text| quotes(&text, name)) {
        return Some(Doubt::DYNAMIC);
    }
    if is_checked || miss.at.get().marks.has(Marks::IMPORTED) {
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
