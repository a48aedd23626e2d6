//! The attributes that SQLAlchemy gives a mapped class beyond those that it declares.

use super::super::libraries::mentions;
use super::{declared, is_given_as_name};
use crate::lang::{DefRef, Files};
use crate::project::text::quotes;
use crate::project::{Lang, Text};

/// With one of these, the columns come from a `Table` or from the database.
const REFLECTING: [&str; 3] = ["DeferredReflection", "AbstractConcreteBase", "AutomapBase"];

pub fn makes(model: &[DefRef], name: &str, files: &dyn Files) -> bool {
    let has_table = declared(model).any(|(file, def)| match &*def.name {
        _ if file.is_library => false,
        "__table__" | "__table_cls__" | "__declare_first__" | "__declare_last__" | "__init_subclass__" => true,
        "__table_args__" | "__mapper_args__" => files.text(file).is_none_or(|text| {
            let written = text.get(def.extent.range()).unwrap_or_default();
            ["autoload", "Column(", "properties", "column_prefix"].iter().any(|sign| written.contains(sign))
        }),
        _ => false,
    });
    // `backref="books"`, `backref("books", …)`, or a string that reaches one of them.
    let is_backref = || {
        let names_it = |text: Text| mentions(&text, "backref") && quotes(&text, name);
        files.each_mentioning(name, Lang::Python).filter_map(|file| files.text(file)).any(names_it)
    };
    has_table
        || model.iter().any(|class| REFLECTING.contains(&&*class.get().name))
        || is_given_as_name(name, &[], &["add_property"], files)
        || is_backref()
}
