//! A stub may leave out names that are real. Its source decides where that can be read.

use std::path::PathBuf;

use super::environment::Environment;
use super::typeshed;
use crate::lang::facts::{Doubt, Excuse, ScopeId};
use crate::lang::notes::Topic;
use crate::lang::{DefRef, File, Files};
use crate::project::Lang;
use crate::project::text::quotes;
use crate::table::Table;

/// The standard library's submodules that have a page in its manual. Their stubs are tested against Python itself.
const DOCUMENTED: Table = Table::lines(include_str!("../../../config/python/submodules.txt"));
/// `Class.member` for what the standard library's source has and its stubs lack.
const OMITTED: Table = Table::lines(include_str!("../../../config/python/omitted.txt"));

/// Every private name in the standard library, from Python 3.9 on.
const PRIVATE: Table = Table::lines(include_str!("../../../config/python/private.txt"));

/// Whether what a stub describes may have this private name, which stubs leave out.
pub fn may_hide(stub: &File, name: &str) -> bool {
    let is_nowhere = || typeshed::split(&stub.path).is_some() && !PRIVATE.has(name) && !typeshed::defines(name);
    name.starts_with('_') && (name.starts_with("__") || !is_nowhere())
}

pub fn is_stub(file: &File) -> bool {
    file.path.extension().is_some_and(|suffix| suffix == "pyi")
}

/// The source that a stub describes, as the environment of `from` has it.
fn source_of<'i>(stub: &File, from: &File, files: &'i dyn Files) -> Option<&'i File> {
    let path = match typeshed::split(&stub.path) {
        Some((_, inside)) => Environment::of(from, files).standard_library.as_ref()?.join(inside),
        // `requests-stubs/api.pyi` describes `requests/api.py`.
        None => PathBuf::from_iter(
            stub.path.iter().map(|part| part.to_string_lossy().trim_end_matches("-stubs").to_owned()),
        ),
    };
    files.load(&path.with_extension("py"), Lang::Python)
}

fn is_undocumented(stub: &File) -> bool {
    typeshed::split(&stub.path).is_some_and(|(_, inside)| {
        let module = inside.trim_end_matches(".pyi").trim_end_matches("/__init__").replace('/', ".");
        module.contains('.') && !DOCUMENTED.has(&module)
    })
}

/// Why a module may have a name that its stub lacks.
pub fn doubt_about_export(stub: &File, name: &str, from: &File, files: &dyn Files) -> Option<Doubt> {
    match source_of(stub, from, files) {
        _ if may_hide(stub, name) => Some(Doubt::UNREAD),
        Some(source) => {
            // A name that a wildcard brings still stands in `__all__`.
            let is_refused = source.facts.noted(Topic::Removed).any(|removed| removed == name);
            let is_listed = || !is_refused && files.text(source).is_some_and(|text| quotes(&text, name));
            (!source.facts.named(ScopeId::FILE, name).is_empty() || is_listed()).then_some(Doubt::UNREAD)
        }
        // A stub does not list what its module imports.
        None => {
            (is_undocumented(stub) || super::imports::is_standard_anywhere(name)).then_some(Doubt::Warn(Excuse::Unread))
        }
    }
}

/// Why a class may have a member that its stub lacks.
pub fn doubt_about_member(class: DefRef, name: &str, from: &File, files: &dyn Files) -> Option<Doubt> {
    let class_name = &class.get().name;
    match source_of(class.file, from, files) {
        Some(source) => {
            let bodies = source.facts.named(ScopeId::FILE, class_name).iter().filter_map(|def| source.facts[*def].body);
            { bodies }.any(|body| !source.facts.named(body, name).is_empty()).then_some(Doubt::UNREAD)
        }
        None if typeshed::split(&class.file.path).is_some() && OMITTED.has(&format!("{class_name}.{name}")) => {
            Some(Doubt::Warn(Excuse::Unread))
        }
        None => {
            // `unittest.case.TestCase` is documented as `unittest.TestCase`.
            let is_handed_on = |(_, inside): (_, String)| {
                let package = typeshed::text(&format!("{}/__init__.pyi", inside.split('/').next().unwrap_or_default()));
                package.is_some_and(|text| super::libraries::mentions(text, class_name))
            };
            let is_internal =
                is_undocumented(class.file) && !typeshed::split(&class.file.path).is_some_and(is_handed_on);
            (class_name.starts_with('_') || is_internal).then_some(Doubt::Warn(Excuse::Unread))
        }
    }
}
