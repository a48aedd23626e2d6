//! The faults of code that is only an example, in which a name may come from nowhere.

use super::calls::ArgumentError;
use super::members::is_bundled;
use super::resolver::Resolver;
use super::suspects::{Fault, Suspect};
use super::value::Value;
use crate::index::Index;
use crate::lang::facts::Node;
use crate::lang::{DefRef, ExprRef, File, Files};
use crate::project::text::identifiers;
use crate::report::{Finding, Severity};

pub fn may_import(code: &str) -> bool {
    identifiers(code)
        .any(|word| matches!(word, "import" | "require" | "require_relative" | "use" | "using" | "include"))
}

/// The modules, members and keywords that an example takes from the project or a library, and that are proved absent.
pub fn check_example(index: &Index, path: &str) -> Vec<Finding> {
    let Some(file) = index.lang_of(path).and_then(|lang| index.load(&index.tree().root().join(path), lang)) else {
        return Vec::new();
    };
    let resolver = Resolver::without_callers(index);
    let mut suspects = resolver.suspects(file);
    suspects.retain(|suspect| suspect.doubt.is_none() && is_taken(&resolver, suspect, file));
    let mut findings = super::findings(&resolver, file, path, &suspects, true);
    findings.retain(|finding| finding.severity == Severity::Error);
    findings
}

fn is_taken<'i>(resolver: &Resolver<'i>, suspect: &Suspect<'i>, example: &'i File) -> bool {
    // A literal in an example stands for any value.
    let is_defined_elsewhere = |def: DefRef| !std::ptr::eq(def.file, example) && !is_bundled(def);
    let is_foreign = |value: &Value| match value {
        Value::Module(_) => true,
        Value::Namespace(body) => !std::ptr::eq(body.file, example),
        Value::Function(function) => function.defs.iter().all(|def| !std::ptr::eq(def.file, example)),
        _ => value.as_object().is_some_and(|(object, _)| is_defined_elsewhere(object.class)),
    };
    let is_all_foreign = |value: &Value| value.alternatives().iter().all(is_foreign);
    !is_of_the_reader(suspect.at)
        && match &suspect.fault {
            Fault::Module | Fault::Removed(..) => true,
            Fault::Member(owner) | Fault::Key(owner, _) => is_all_foreign(owner),
            Fault::Call { callee, argument_error: ArgumentError::UnknownKeyword(..) } => {
                is_all_foreign(&resolver.value(example, callee.id))
            }
            _ => false,
        }
}

/// Whether it comes by an import such as `./utils` or `crate::db`, which is from the reader's own files.
fn is_of_the_reader(at: ExprRef) -> bool {
    match &at.get().node {
        Node::Module(import) => {
            import.starts_with(['.', '~', '#', '/', '$'])
                || import.starts_with("@/")
                || matches!(identifiers(import).next(), Some("crate" | "super" | "self"))
        }
        Node::Member { of, .. } => is_of_the_reader(at.file.expr(*of)),
        _ => false,
    }
}
