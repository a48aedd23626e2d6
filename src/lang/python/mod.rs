//! Python, with stubs and notebooks, on ruff's parser.

mod annotations;
mod calls;
mod classes;
mod containers;
mod environment;
mod expressions;
mod functions;
mod guards;
mod imports;
mod installed_words;
mod libraries;
mod lower;
mod models;
mod narrowing;
mod notebook;
mod origins;
mod parameters;
mod reaching;
mod records;
mod removed;
mod statements;
mod stubs;
mod suggest;
mod supplied;
mod typeshed;

use std::path::Path;

use ruff_python_stdlib::builtins::{is_python_builtin, python_builtins, python_magic_globals};

use super::facts::{DefKind, Doubt, Excuse, ExprId, Facts, Flags, KeyUse, Marks, Name, Node, ScopeId};
use super::{
    Bindings, DefRef, File, Files, Inference, Language, Located, LookupScopes, LooseKeyword, Miss, Module, Policy,
    Source,
};
use crate::lang::notes::Topic;
use crate::project::text::quotes;
use crate::project::{FileKind, Lang, Text, relative_to};
use crate::syntax::Refusal;
use environment::Environment;
use models::Framework;

/// The newest version whose built-in names are known.
const NEWEST: u8 = 15;

/// The doubt about a class that is decorated, and about a library's class that sets attributes by computed names.
const MAY_BE_ADDED: Doubt = Doubt::WarnIfNowhere(Excuse::Decorated);

pub use environment::installed_version;

pub struct Python;

impl Language for Python {
    fn has_standard_word(&self, name: &str) -> bool {
        typeshed::defines(name)
    }

    fn policy(&self) -> &'static Policy {
        &Policy {
            bindings: Bindings::Merged,
            class_scope_encloses: false,
            wildcards_reexport: true,
            duck_typed: true,
            has_extensions: false,
            constructors: &["__init__", "__new__"],
            constructors_inherit: true,
            root_class: Some("object"),
            module_class: Some("ModuleType"),
            class_class: Some("type"),
            tuple_class: Some("tuple"),
            call_operator: Some("__call__"),
            string_class: Some("str"),
            indexer: Some("__getitem__"),
            inference: Inference::Nominal,
            descriptor: Some("__get__"),
            awaitables: &["Awaitable", "Coroutine", "CoroutineType", "Future", "Task"],
            constants: &["int", "float", "bool", "str", "bytes", "list", "dict", "set"],
            scalars: &["int", "float", "bool"],
            ..Policy::STATIC
        }
    }

    fn extract(&self, source: &Source) -> Result<Facts, Refusal> {
        lower::extract(source)
    }

    fn locate<'i>(&self, import: &str, from: &'i File, files: &'i dyn Files) -> Located<'i> {
        if import == models::ROWS_IMPORT {
            let stub = typeshed::folder(Environment::of(from, files).version).join(models::ROWS_FILE);
            return Located::Module(Module { lang: Lang::Python, name: import.into(), places: vec![stub] });
        }
        imports::locate(import, from, files)
    }

    fn members<'i>(&self, module: &Module, name: Option<&str>, files: &'i dyn Files) -> LookupScopes<'i> {
        imports::members(module, name, files)
    }

    fn ambient<'i>(&self, from: &'i File, name: Option<&str>, files: &'i dyn Files) -> LookupScopes<'i> {
        let in_notebook = is_notebook(&from.path);
        let Some(name) = name else {
            return LookupScopes {
                known: python_builtins(NEWEST, in_notebook).map(Name::from).collect(),
                ..LookupScopes::default()
            };
        };
        let is_implicit =
            is_dunder(name) || python_magic_globals(NEWEST).any(|magic| magic == name) || name == "reveal_type";
        if !is_implicit && !is_python_builtin(name, NEWEST, in_notebook) {
            return LookupScopes::default();
        }
        let builtins = typeshed::folder(Environment::of(from, files).version).join("builtins.pyi");
        let scopes =
            (!is_implicit).then(|| files.load(&builtins, Lang::Python)).flatten().map(File::top).into_iter().collect();
        LookupScopes { scopes, known: vec![name.into()], ..LookupScopes::default() }
    }

    fn bundled(&self, path: &str) -> Option<&'static str> {
        let inside = path.split_once('/')?.1;
        if inside == models::ROWS_FILE { Some(models::ROWS) } else { typeshed::text(inside) }
    }

    fn code_of(&self, path: &Path, text: Text) -> Result<Text, Refusal> {
        if is_notebook(path) { notebook::code_of(&text) } else { Ok(text) }
    }

    fn library_mentioning<'i>(&self, file: &'i File, word: &str, files: &'i dyn Files) -> Vec<&'i File> {
        libraries::defining(file, word, files)
    }

    fn import_for(&self, name: &str, from: &File, _: &[DefRef], files: &dyn Files) -> Option<String> {
        suggest::import_for(name, from, files)
    }

    fn reconsider(&self, miss: &Miss, files: &dyn Files) -> Option<Doubt> {
        let is_mangled = is_dunder(miss.name)
            || (miss.name.starts_with('_')
                && miss.name.trim_start_matches('_').contains("__")
                && !miss.name.starts_with("__"));
        match (miss.class, miss.module) {
            _ if matches!(miss.at.get().node, Node::Name { .. }) => reconsider_name(miss, files),
            _ if let Node::Key { usage, .. } = miss.at.get().node => miss
                .doubt
                .max((is_key_elsewhere(miss.name, usage, files)).then_some(Doubt::Silent(Excuse::AssignedElsewhere))),
            _ if is_mangled => Some(Doubt::Silent(Excuse::LanguageInternal)),
            (Some(class), _) => reconsider_attribute(miss, class, files),
            (_, Some(module)) => reconsider_export(miss, module, files),
            _ => miss.doubt,
        }
    }

    fn refuses<'i>(&self, keyword: &LooseKeyword<'_, 'i>, files: &'i dyn Files) -> Option<Vec<Name>> {
        models::refuses(keyword, files)
    }

    fn may_be_removed(&self, name: &str) -> bool {
        removed::is_listed(name)
    }

    fn replacement(&self, used: &Miss, files: &dyn Files) -> Option<&'static str> {
        removed::replacement(used, files)
    }

    fn is_standard_method(&self, name: &str, _: &File, _: &dyn Files) -> bool {
        name.starts_with('_') || typeshed::defines(name)
    }

    fn may_have_method(&self, name: &str, from: &File, files: &dyn Files) -> bool {
        libraries::may_have(name, from, files)
    }

    fn describe_libraries(&self, files: &dyn Files) -> Vec<String> {
        if !files.paths().iter().any(|path| Lang::of_path(path) == Some(Lang::Python)) {
            return Vec::new();
        }
        let environment = Environment::around(files.tree().root(), files);
        let version = environment
            .version
            .map_or_else(|| "any version of Python 3".to_owned(), |minor| format!("Python 3.{minor}"));
        let packages = match (&environment.prefix, &environment.site_packages) {
            (_, Some(site)) => format!("packages are read from {}", site.display()),
            (Some(prefix), None) => {
                format!("{} has no site-packages, so installed packages are unknown", prefix.display())
            }
            (None, None) => {
                "found no .venv, VIRTUAL_ENV or conda environment, so installed packages are unknown".to_owned()
            }
        };
        vec![format!("python: the standard library is typeshed's for {version}; {packages}")]
    }
}

fn reconsider_name(miss: &Miss, files: &dyn Files) -> Option<Doubt> {
    if supplied::by_host(miss.name, miss.at.file, files) {
        return Some(Doubt::Silent(Excuse::Environment));
    }
    let installs = |file: &&File| {
        let mentions = |word| files.text(file).is_some_and(|text| libraries::mentions(&text, word));
        (file.facts.has_dynamic_member(miss.name) && (mentions("builtins") || mentions("__builtins__")))
            || (miss.name == "_" && mentions("gettext") && mentions("install"))
    };
    let candidates = if miss.name == "_" { "gettext" } else { "builtins" };
    if miss.at.file.facts.has_dynamic_member(miss.name) && installs(&miss.at.file)
        || files.mentioning(candidates, Lang::Python).iter().any(installs)
    {
        return Some(Doubt::DYNAMIC);
    }
    miss.doubt.max(supplied::by_loader(miss.name, miss.at.file, files))
}

/// A dictionary may hold more than its type lists, if code stores the key or tests for it.
fn is_key_elsewhere(name: &str, usage: KeyUse, files: &dyn Files) -> bool {
    let is_stored = |text: &str, mark: char| {
        let key = format!("{mark}{name}{mark}");
        let mut rests = text.match_indices(&key).map(|(at, _)| (&text[..at], text[at + key.len()..].trim_start()));
        rests.any(|(before, after)| {
            ["] = ", "in ", "not in "].iter().any(|sign| after.starts_with(sign))
                || (usage == KeyUse::Read && after.starts_with(':'))
                || [".get(", ".setdefault("].iter().any(|call| before.ends_with(call))
        })
    };
    let mut texts = files.each_mentioning(name, Lang::Python).filter_map(|file| files.text(file));
    texts.any(|text| is_stored(&text, '"') || is_stored(&text, '\''))
}

fn reconsider_attribute(miss: &Miss, class: DefRef, files: &dyn Files) -> Option<Doubt> {
    let name = &class.get().name;
    let is_bundled = |class: &DefRef| typeshed::split(&class.file.path).is_some();
    // An instance of a metaclass is some class.
    let stands_for_anything = (is_bundled(&class) && matches!(&**name, "object" | "function" | "super" | "property"))
        || miss.mro.iter().any(|ancestor| is_bundled(ancestor) && ancestor.get().name == "type");
    let is_unlisted =
        miss.mro.iter().any(|ancestor| hides_private_names(*ancestor) && stubs::may_hide(ancestor.file, miss.name));
    if let doubt @ Some(_) = models::doubt_about(miss, files) {
        return doubt;
    }
    // What a framework sets on all its models is known.
    let is_model = Framework::of(miss.mro).is_some();
    let is_base = |class: &DefRef| is_model && class.file.path.iter().any(|part| part == "db" || part == "sqlalchemy");
    let is_installed =
        |class: &&DefRef| class.file.is_library && typeshed::split(&class.file.path).is_none() && !is_base(class);
    let is_assigned = |class: &DefRef| libraries::assigns_from_outside(&class.file.path, miss.name, files);
    if stands_for_anything || is_unlisted || miss.mro.iter().filter(is_installed).any(is_assigned) {
        return Some(Doubt::DYNAMIC);
    }
    // Code outside the project may mix it in, unless it is a test's.
    let is_test = relative_to(files.tree().root(), &class.file.path).is_some_and(|path| FileKind::of(&path).is_test());
    let is_mixin = !is_test && (name.to_lowercase().contains("mixin") || class.get().flags.has(Flags::INTERFACE));
    let doubt = if miss.doubt == Some(MAY_BE_ADDED) { doubt_about_additions(miss, files) } else { miss.doubt };
    // A stub's private bases are its own invention, and the built-in classes are described in full.
    let in_stubs =
        miss.mro.iter().filter(|it| hides_private_names(**it) && (**it == class || !it.get().name.starts_with('_')));
    let omitted = in_stubs.map(|ancestor| stubs::doubt_about_member(*ancestor, miss.name, miss.at.file, files));
    doubt
        .max(omitted.max().flatten())
        .max((is_mixin && !class.file.is_library).then_some(Doubt::WarnIfNowhere(Excuse::Subclass)))
}

/// A package that ships `py.typed` promises to declare its members, so what its decorators, its plain metaclasses and
/// its stray calls of `setattr` add is at least spelt out somewhere.
fn doubt_about_additions(miss: &Miss, files: &dyn Files) -> Option<Doubt> {
    let is_quoted = || {
        files
            .mentioning(miss.name, Lang::Python)
            .iter()
            .any(|file| files.text(file).is_none_or(|it| quotes(&it, miss.name)))
    };
    let of_library = |class: &DefRef| {
        let (def, path) = (class.get(), &class.file.path);
        let computes = def.detail().metaclass.is_some()
            || def
                .body
                .is_some_and(|body| class.file.facts[body].doubt.is_some() && def.detail().decorators.is_empty());
        let doubt = if computes { Doubt::DYNAMIC } else { def.detail().decorators.first().map(|_| MAY_BE_ADDED)? };
        (!libraries::is_typed(path) || libraries::spells(path, miss.name, files) || is_quoted()).then_some(doubt)
    };
    let installed =
        miss.mro.iter().filter(|class| class.file.is_library && typeshed::split(&class.file.path).is_none());
    installed.filter_map(of_library).max().max((!has_plain_decorators(miss, files)).then_some(MAY_BE_ADDED))
}

/// Whether every decorator of the project's classes is its own and sets no attribute by a computed name. Any name
/// that such a decorator adds stands in its file.
fn has_plain_decorators(miss: &Miss, files: &dyn Files) -> bool {
    let is_plain = |name: &str| {
        let defines = |file: &&File| {
            file.facts.named(ScopeId::FILE, name).iter().any(|&def| file.facts[def].kind == DefKind::Function)
        };
        let sources: Vec<Text> =
            files.each_mentioning(name, Lang::Python).filter(defines).filter_map(|file| files.text(file)).collect();
        let signs = ["setattr", "__dict__", "dataclass", "make_class"];
        let adds = |text: &Text| {
            signs.iter().any(|sign| libraries::mentions(text, sign)) || text.contains(&format!("def {}(", miss.name))
        };
        !sources.is_empty() && !sources.iter().any(adds)
    };
    miss.mro.iter().filter(|class| !class.file.is_library || typeshed::split(&class.file.path).is_some()).all(|class| {
        let facts = &class.file.facts;
        let name =
            |&id: &ExprId| facts[if let Node::Call { callee, .. } = facts[id].node { callee } else { id }].name();
        class.get().detail().decorators.iter().all(|decorator| name(decorator).is_some_and(is_plain))
    })
}

/// Stubs leave private names out, but the built-in classes and the bare markers have none.
fn hides_private_names(class: DefRef) -> bool {
    stubs::is_stub(class.file)
        && !["builtins.pyi", "abc.pyi", "typing.pyi"].iter().any(|plain| class.file.path.ends_with(plain))
}

fn reconsider_export(miss: &Miss, module: &Module, files: &dyn Files) -> Option<Doubt> {
    let name = miss.name;
    let mut doubt = miss.doubt;
    if imports::is_compiled_child(module, name, files.tree()) {
        return Some(Doubt::UNREAD);
    }
    for file in module
        .places
        .iter()
        .filter(|place| imports::is_source(place))
        .filter_map(|place| files.load(place, Lang::Python))
    {
        if file.facts.noted(Topic::Removed).any(|removed| removed == name) {
            return None;
        }
        if stubs::is_stub(file) {
            doubt = doubt.max(stubs::doubt_about_export(file, name, miss.at.file, files));
        }
        if matches!(doubt, Some(Doubt::Silent(Excuse::Unread))) {
            return doubt;
        }
        if file.is_library && !stubs::is_stub(file) && miss.at.get().marks.has(Marks::TYPE_ONLY) {
            doubt = doubt.max(Some(if name.starts_with('_') { Doubt::UNREAD } else { Doubt::Warn(Excuse::Unread) }));
        }
        // A `__getattr__` beside a list of exports serves that list, or a few old names. Alone, it may serve anything.
        let has_list = file.facts.has_note(Topic::ListsExports);
        let is_quoted = |text: Text| quotes(&text, name);
        doubt = match file.facts.noted(Topic::Lazy).next() {
            None => doubt,
            Some(_) if file.facts.has_note(Topic::LazySpeltOut) => {
                files.text(file).is_none_or(is_quoted).then_some(Doubt::DYNAMIC)
            }
            Some(_) if has_list && file.is_library => {
                libraries::may_export(&file.path, name, files).then_some(Doubt::DYNAMIC)
            }
            Some(_) if has_list => doubt,
            Some(_) => Some(Doubt::DYNAMIC),
        };
        if !file.is_library && imports::is_init(&file.path) && miss.at.get().marks.has(Marks::IMPORTED) {
            doubt = doubt.max(imports::may_be_generated(name).filter(|_| !name.starts_with("__")));
        }
    }
    doubt.max(supplied::by_setattr(module, files))
}

fn is_notebook(path: &Path) -> bool {
    path.extension().is_some_and(|suffix| suffix == "ipynb")
}

fn is_dunder(name: &str) -> bool {
    name.len() > 4 && name.starts_with("__") && name.ends_with("__")
}
