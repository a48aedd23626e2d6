//! Zig. A file is a struct, and an import is that struct.

mod lower;

use super::facts::{ExprId, Facts};
use super::{DefRef, File, Files, Language, Located, LookupScopes, Module, Policy, Source};
use crate::project::{Lang, normalize};
use crate::syntax::Refusal;

/// The expression of each file that stands for the file itself.
const WHOLE_FILE: ExprId = ExprId(1);

pub struct Zig;

impl Language for Zig {
    fn policy(&self) -> &'static Policy {
        &Policy { has_extensions: false, ..Policy::STATIC }
    }

    fn extract(&self, source: &Source) -> Result<Facts, Refusal> {
        lower::extract(source)
    }

    fn locate<'i>(&self, import: &str, from: &'i File, files: &'i dyn Files) -> Located<'i> {
        // Any other name is a module that the build script supplies.
        if !import.ends_with(".zig") {
            return Located::Unknown;
        }
        let (tree, path) = (files.tree(), normalize(&from.folder().join(import)));
        if tree.is_file(&path) {
            return files.load(&path, Lang::Zig).map_or(Located::Unknown, |file| Located::Value(file.expr(WHOLE_FILE)));
        }
        if tree.is_in_absent_submodule(&path) {
            return Located::InAbsentSubmodule;
        }
        let name = import.rsplit('/').next().unwrap_or(import);
        let mut scripts = from.folder().ancestors().filter_map(|above| tree.read(&above.join("build.zig")).ok());
        if scripts.any(|script| script.contains(name)) {
            return Located::Unknown;
        }
        let beside = tree.entries(path.parent().unwrap_or(&path));
        let spelt = |other: &str| format!("{}{other}", import.trim_end_matches(name));
        let present = beside.iter().filter_map(|entry| Some(spelt(entry.file_name()?.to_str()?))).collect();
        Located::Absent { missing: import.into(), present, doubt: None }
    }

    fn members<'i>(&self, _module: &Module, _name: Option<&str>, _files: &'i dyn Files) -> LookupScopes<'i> {
        LookupScopes::default()
    }

    fn ambient<'i>(&self, _from: &'i File, _name: Option<&str>, _files: &'i dyn Files) -> LookupScopes<'i> {
        LookupScopes::default()
    }

    fn import_for(&self, name: &str, from: &File, _defined: &[DefRef], files: &dyn Files) -> Option<String> {
        let sibling = format!("{name}.zig");
        let import = match name {
            "std" | "builtin" => name,
            _ if files.tree().is_file(&from.folder().join(&sibling)) => &sibling,
            _ => return None,
        };
        Some(format!("const {name} = @import(\"{import}\");"))
    }
}
