//! Python, with stubs and notebooks, on ruff's parser.

mod annotations;
mod classes;
mod environment;
mod expressions;
mod functions;
mod guards;
mod imports;
mod installed_words;
mod libraries;
mod lower;
mod notebook;
mod origins;
mod records;
mod statements;
mod stubs;
mod suggest;
mod supplied;
mod typeshed;

use std::path::Path;

use ruff_python_stdlib::builtins::{is_python_builtin, python_builtins, python_magic_globals};

use super::facts::{DefKind, Doubt, Excuse, ExprId, Facts, Flags, Marks, Name, Node, ScopeId};
use super::{Bindings, DefRef, File, Files, Language, Located, LookupScopes, Miss, Module, Policy, Source};
use crate::project::text::quotes;
use crate::project::{FileKind, Lang, Text, relative_to};
use crate::syntax::Refusal;
use environment::Environment;

/// The newest version whose built-in names are known.
const NEWEST: u8 = 15;
/// Noted by a package that changes `__path__`, `sys.modules` or the import hooks.
const REWIRES_IMPORTS: &str = "rewires-imports";
/// Noted by a module that has a `__getattr__`, with `SPELT_OUT` if that only compares the name with strings.
const LAZY: &str = "lazy";
const SPELT_OUT: &str = "spelt-out";
/// Noted with each imported thing that a file gives computed attributes: `setattr(config, key, value)`.
const FILLS: &str = "fills";
/// Noted by a module that has an `__all__`.
const LISTS_EXPORTS: &str = "lists-exports";

pub struct Python;

impl Language for Python {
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
        typeshed::text(path.split_once('/')?.1)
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
            _ if is_mangled => Some(Doubt::Silent(Excuse::LanguageInternal)),
            (Some(class), _) => reconsider_attribute(miss, class, files),
            (_, Some(module)) => reconsider_export(miss, module, files),
            _ => miss.doubt,
        }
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

fn reconsider_attribute(miss: &Miss, class: DefRef, files: &dyn Files) -> Option<Doubt> {
    let name = &class.get().name;
    let is_bundled = typeshed::split(&class.file.path).is_some();
    let stands_for_anything =
        is_bundled && matches!(&**name, "object" | "type" | "function" | "super" | "ABCMeta" | "property");
    let is_unlisted = miss.name.starts_with('_') && miss.mro.iter().any(|ancestor| hides_private_names(*ancestor));
    let is_installed = |class: &&DefRef| class.file.is_library && typeshed::split(&class.file.path).is_none();
    let is_assigned = |class: &DefRef| libraries::assigns_from_outside(&class.file.path, miss.name, files);
    if stands_for_anything || is_unlisted || miss.mro.iter().filter(is_installed).any(is_assigned) {
        return Some(Doubt::DYNAMIC);
    }
    // Code outside the project may mix it in, unless it is a test's.
    let is_test = relative_to(files.tree().root(), &class.file.path).is_some_and(|path| FileKind::of(&path).is_test());
    let is_mixin = !is_test && (name.to_lowercase().contains("mixin") || class.get().flags.has(Flags::INTERFACE));
    let doubt = miss
        .doubt
        .filter(|doubt| *doubt != Doubt::WarnIfNowhere(Excuse::Decorated) || !has_plain_decorators(miss, files));
    // A stub's private bases are its own invention, and the built-in classes are described in full.
    let in_stubs =
        miss.mro.iter().filter(|it| hides_private_names(**it) && (**it == class || !it.get().name.starts_with('_')));
    let omitted = in_stubs.map(|ancestor| stubs::doubt_about_member(*ancestor, miss.name, miss.at.file, files));
    doubt
        .max(omitted.max().flatten())
        .max((is_mixin && !class.file.is_library).then_some(Doubt::WarnIfNowhere(Excuse::Subclass)))
}

/// Whether every class decorator involved is the project's own and sets no attribute by a computed name. Any name
/// that such a decorator adds stands in its file.
fn has_plain_decorators(miss: &Miss, files: &dyn Files) -> bool {
    let is_plain = |name: &str| {
        let defines = |file: &&File| {
            file.facts.named(ScopeId::FILE, name).iter().any(|&def| file.facts[def].kind == DefKind::Function)
        };
        let sources: Vec<Text> = files
            .mentioning(name, Lang::Python)
            .into_iter()
            .filter(defines)
            .filter_map(|file| files.text(file))
            .collect();
        let signs = ["setattr", "__dict__", "dataclass", "make_class"];
        let adds = |text: &Text| {
            signs.iter().any(|sign| libraries::mentions(text, sign)) || text.contains(&format!("def {}(", miss.name))
        };
        !sources.is_empty() && !sources.iter().any(adds)
    };
    miss.mro.iter().all(|class| {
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
        let has_list = file.facts.noted(LISTS_EXPORTS).next().is_some();
        let is_quoted = |text: Text| quotes(&text, name);
        doubt = match file.facts.noted(LAZY).next() {
            None => doubt,
            Some(SPELT_OUT) => files.text(file).is_none_or(is_quoted).then_some(Doubt::DYNAMIC),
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
