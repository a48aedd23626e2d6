//! PHP. A module is a namespace: the resolver finds classes through it, and functions there or among the global ones.

mod composer;
mod expressions;
mod extract;

use self::composer::Composer;
use super::facts::{DefKind, Doubt, Excuse, Facts, Marks, Namespaces, Node};
use super::{
    BUNDLED, Bindings, DefRef, File, Files, Language, Located, LookupScopes, Miss, Module, Policy, ScopeRef, Source,
};
use crate::lang::notes::{Place, Topic};
use crate::lang::stub_classes;
use crate::project::Lang;
use crate::syntax::Refusal;
use crate::table::Table;

/// By name in lower case, and each class with its members.
const FUNCTIONS: Table = Table::lines(include_str!("../../../config/php/functions.txt"));
const CLASSES: Table = Table::lines(include_str!("../../../config/php/classes.txt"));
const ELSEWHERE: &str = include_str!("../../../config/php/elsewhere.txt");

static POLICY: Policy = Policy {
    bindings: Bindings::Merged,
    class_scope_encloses: false,
    duck_typed: true,
    ignores_case: true,
    constructors: &["__construct"],
    constructors_inherit: true,
    has_extensions: false,
    ..Policy::STATIC
};

pub struct Php;

/// The words of one list in `elsewhere.txt`.
fn elsewhere(list: &str) -> impl Iterator<Item = &'static str> {
    stub_classes::words(ELSEWHERE, list)
}

fn namespaces(file: &File) -> impl Iterator<Item = (ScopeRef<'_>, &str)> {
    file.facts.notes_on(Topic::Package).filter_map(|note| match note.place {
        Place::Scope(scope) => Some((file.scope(scope), &*note.text)),
        _ => None,
    })
}

/// The scopes of `namespace` in these files that define `name` themselves, and not by an import.
fn defining<'i>(within: impl IntoIterator<Item = &'i File>, namespace: &str, name: Option<&str>) -> Vec<ScopeRef<'i>> {
    let defines = |scope: &ScopeRef| {
        let exact = name.map(|name| scope.file.facts.named(scope.id, name)).filter(|defs| !defs.is_empty());
        let mut defs = exact.unwrap_or(&scope.get().defs).iter().map(|&def| &scope.file.facts[def]);
        defs.any(|def| def.kind != DefKind::Import && name.is_none_or(|name| def.name.eq_ignore_ascii_case(name)))
    };
    let scopes =
        within.into_iter().flat_map(namespaces).filter(|(_, declared)| declared.eq_ignore_ascii_case(namespace));
    scopes.map(|(scope, _)| scope).filter(defines).collect()
}

fn installed_functions<'i>(composer: &Composer, name: &str, files: &'i dyn Files) -> Vec<&'i File> {
    let holding = composer.function_files.iter().filter(|path| {
        let text =
            files.remember(&path.to_string_lossy(), || files.tree().read(path).unwrap_or_default().to_lowercase());
        text.contains(&format!("function {}", name.to_lowercase()))
    });
    holding.filter_map(|path| files.load(path, Lang::Php)).collect()
}

impl Language for Php {
    fn policy(&self) -> &'static Policy {
        &POLICY
    }

    fn extract(&self, source: &Source) -> Result<Facts, Refusal> {
        stub_classes::class_facts(source).map_or_else(|| extract::extract(source), Ok)
    }

    fn bundled(&self, path: &str) -> Option<&'static str> {
        CLASSES.get(&path.to_lowercase())
    }

    fn locate<'i>(&self, import: &str, from: &'i File, _: &'i dyn Files) -> Located<'i> {
        let name = if import.is_empty() { "\\" } else { import };
        Located::Module(Module { lang: Lang::Php, name: name.into(), places: vec![from.folder().into()] })
    }

    fn members<'i>(&self, module: &Module, name: Option<&str>, files: &'i dyn Files) -> LookupScopes<'i> {
        let (namespace, folder) = (module.name.trim_start_matches('\\'), &module.places[0]);
        let load = |path: std::path::PathBuf| files.load(&path, Lang::Php);
        let Some(name) = name else {
            let beside =
                files.tree().entries(folder).into_iter().filter(|path| path.extension().is_some_and(|it| it == "php"));
            return LookupScopes {
                scopes: defining(beside.filter_map(load), namespace, None),
                ..LookupScopes::default()
            };
        };
        let (lowered, known) =
            (name.to_lowercase(), || LookupScopes { known: vec![name.into()], ..LookupScopes::default() });
        if name.starts_with('$') {
            return LookupScopes::default();
        }
        if namespace.is_empty() && CLASSES.has(&lowered) {
            return LookupScopes {
                scopes: stub_classes::class_file(name, Lang::Php, files).map(File::top).into_iter().collect(),
                ..known()
            };
        }
        // Looking for a namesake of every built-in function would sweep the project on each edit.
        if name.starts_with(char::is_lowercase) && FUNCTIONS.has(&lowered) {
            return known();
        }
        let composer = Composer::around(folder, files);
        let likely = composer.folders_of(namespace).map(|(folder, _)| folder).chain([folder.clone()]);
        let mut scopes = defining(likely.filter_map(|it| load(it.join(format!("{name}.php")))), namespace, Some(name));
        if scopes.is_empty() {
            let mentioning = files.mentioning(name, Lang::Php);
            if mentioning.iter().any(|file| file.facts.noted(Topic::ClassAlias).any(|alias| alias == name)) {
                return known();
            }
            scopes = defining(
                mentioning.into_iter().chain(installed_functions(&composer, name, files)),
                namespace,
                Some(name),
            );
        }
        // Separate scripts may each have their own.
        if scopes.len() > 1 { known() } else { LookupScopes { scopes, ..LookupScopes::default() } }
    }

    /// Only functions fall back to the global namespace.
    fn ambient<'i>(&self, from: &'i File, name: Option<&str>, files: &'i dyn Files) -> LookupScopes<'i> {
        let Some(name) = name else {
            return LookupScopes {
                known: FUNCTIONS.starting_with("").map(|(name, _)| name.into()).collect(),
                ..LookupScopes::default()
            };
        };
        let global = Module { lang: Lang::Php, name: "".into(), places: vec![from.folder().into()] };
        let mut reach = self.members(&global, Some(name), files);
        let is_function = |scope: &ScopeRef| {
            scope.file.facts.named(scope.id, name).iter().all(|&def| scope.file.facts[def].kind == DefKind::Function)
        };
        reach.scopes.retain(|scope| !scope.file.path.starts_with(BUNDLED) && is_function(scope));
        if CLASSES.has(&name.to_lowercase()) && !FUNCTIONS.has(&name.to_lowercase()) {
            reach.known.clear();
        }
        reach
    }

    fn import_for(&self, name: &str, _: &File, defined: &[DefRef], _: &dyn Files) -> Option<String> {
        let built_in = CLASSES.get(&name.to_lowercase()).map(|_| format!("use {name};"));
        built_in.or_else(|| {
            let def = defined.first()?;
            let (_, namespace) = namespaces(def.file).find(|(scope, _)| scope.id == def.get().scope)?;
            let kind = if def.get().kind == DefKind::Function { "function " } else { "" };
            Some(format!("use {kind}{};", format!("{namespace}\\{name}").trim_start_matches('\\')))
        })
    }

    fn reconsider(&self, miss: &Miss, files: &dyn Files) -> Option<Doubt> {
        let from = miss.at.file;
        miss.doubt.max(match (&miss.at.get().node, miss.module) {
            (Node::Name { spaces: Namespaces::VALUE, .. }, _) => None,
            (&Node::Name { scope, spaces, .. }, _) => {
                let namespace = namespaces(from).find(|(home, _)| home.id == scope).map_or("", |(_, name)| name);
                of_name(if spaces == Namespaces::FUNCTION { "" } else { namespace }, miss, files)
            }
            (_, Some(module)) => of_name(module.name.trim_start_matches('\\'), miss, files),
            _ => of_member(miss),
        })
    }

    fn describe_libraries(&self, files: &dyn Files) -> Vec<String> {
        let composer = Composer::around(files.tree().root(), files);
        let line = match (composer.lacks_packages(), composer.is_installed) {
            (true, _) => "Composer: the packages are not installed, so an unknown global function is only a warning",
            (_, true) => "Composer: installed packages are read from the vendor folder",
            _ => return Vec::new(),
        };
        vec![line.into()]
    }
}

fn of_name(namespace: &str, miss: &Miss, files: &dyn Files) -> Option<Doubt> {
    let (composer, lowered) = (Composer::around(miss.at.file.folder(), files), miss.name.to_lowercase());
    let is_function = matches!(
        miss.at.get().node,
        Node::Name { spaces: Namespaces::FUNCTION, .. } | Node::Member { spaces: Namespaces::FUNCTION, .. }
    );
    if !namespace.is_empty() {
        let last = namespace.rsplit('\\').next().unwrap_or(namespace);
        let declares = |file: &&File| namespaces(file).any(|(_, declared)| declared == namespace);
        let folders: Vec<_> = composer.folders_of(namespace).collect();
        let is_installed = folders.iter().any(|(folder, is_own)| !is_own && files.tree().is_dir(folder));
        let is_own = folders.iter().any(|(folder, is_own)| *is_own && files.tree().is_dir(folder))
            || files.mentioning(last, Lang::Php).iter().any(declares);
        // A test may sit in the namespace of the package that it tests or fakes.
        let is_shared = composer.lacks_packages() && folders.is_empty();
        return match (is_own, is_installed) {
            (true, false) if !is_shared && !is_function => None,
            (true, false) => Some(Doubt::WarnIfNowhere(Excuse::Unread)),
            (_, true) => Some(Doubt::Warn(Excuse::Generated)),
            (false, false) => Some(Doubt::UNREAD),
        };
    }
    let is_hosted = || elsewhere("hosts").any(|sign| !files.paths_mentioning(sign).is_empty());
    let extensions = composer
        .required
        .iter()
        .filter_map(|name| name.strip_prefix("ext-"))
        .chain(miss.at.file.facts.noted(Topic::TestsExtension));
    if (is_function && FUNCTIONS.has(&lowered))
        || elsewhere("names").any(|name| name == lowered)
        || elsewhere("prefixes").any(|prefix| lowered.starts_with(prefix))
        || { extensions }.any(|extension| lowered.starts_with(extension))
        || is_hosted()
    {
        return Some(Doubt::Silent(Excuse::Environment));
    }
    // Packages without PSR-4, and frameworks' aliases, give global classes that guard does not find.
    let uses_packages = composer.required.iter().any(|name| name.contains('/'));
    let includes = miss.at.file.facts.scopes.iter().any(|scope| scope.doubt.is_some());
    // With no record of what is installed, a function that other files call too may be a package's.
    let is_shared = || {
        files.mentioning(miss.name, Lang::Php).iter().any(|file| {
            file.path != miss.at.file.path && file.facts.exprs.iter().any(|it| it.name() == Some(miss.name))
        })
    };
    let uses_helpers = || elsewhere("helpers").any(|vendor| !files.paths_mentioning(vendor).is_empty());
    if !composer.is_installed && uses_helpers() {
        return Some(Doubt::WarnIfNowhere(Excuse::Unread));
    }
    let imports = miss.at.file.facts.defs.iter().any(|def| def.kind == DefKind::Import);
    let may_be_packaged =
        (composer.required.is_empty() && imports && is_shared()).then_some(Doubt::Warn(Excuse::Unread));
    (composer.lacks_packages() || (!is_function && (uses_packages || includes || miss.module.is_some())))
        .then_some(Doubt::WarnIfNowhere(Excuse::Unread))
        .or(may_be_packaged)
}

fn of_member(miss: &Miss) -> Option<Doubt> {
    let is_bundled = |class: &DefRef| class.file.path.starts_with(BUNDLED);
    let has =
        |class: &DefRef, name| class.get().body.is_some_and(|body| !class.file.facts.named(body, name).is_empty());
    let may_have_more = |class: &DefRef| {
        has(class, "__get")
            || (is_bundled(class) && !has(class, "getTraceAsString") && !class.get().name.ends_with("able"))
            || class.file.facts.noted(Topic::HasForeignInterface).any(|name| name == class.get().name)
    };
    // A connection gets its driver's methods when it opens: `$pdo->sqliteCreateFunction(...)`.
    let is_drivers = |class: &DefRef| {
        class.get().name == "PDO" && ["sqlite", "pgsql"].iter().any(|driver| miss.name.starts_with(driver))
    };
    if miss.mro.iter().any(|class| is_bundled(class) && (has(class, "__call") || is_drivers(class)))
        || (!miss.at.get().marks.has(Marks::CALLED) && miss.mro.iter().any(may_have_more))
    {
        return Some(Doubt::DYNAMIC);
    }
    // A library has subclasses that guard has not seen. Only a class that is named outright is surely itself.
    let Node::Member { of, .. } = miss.at.get().node else { return None };
    let is_named = matches!(
        miss.at.file.facts[of].node,
        Node::Name { spaces: Namespaces::TYPE, .. } | Node::Member { spaces: Namespaces::TYPE, .. }
    );
    let class = miss.class.filter(|class| class.file.is_library && !is_named)?;
    Some(if is_bundled(&class) { Doubt::Silent(Excuse::Subclass) } else { Doubt::Warn(Excuse::Subclass) })
}
