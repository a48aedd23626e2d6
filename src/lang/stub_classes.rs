//! What tables give by name alone: built-in classes with their members, and lists of words.

use std::path::Path;

use super::facts::{Def, DefId, DefKind, Facts, Node, ScopeKind, Span};
use super::{BUNDLED, Builder, ExprRef, File, Files, Source};
use crate::project::Lang;

/// The facts of a bundled "file" whose name is a class and whose text is its members. None for any other file.
pub fn class_facts(source: &Source) -> Option<Facts> {
    let name = source.path.strip_prefix(BUNDLED).ok()?.to_str()?;
    let mut facts = Builder::default();
    let class = facts.define(Def::new(name, DefKind::Class, Span::default()));
    facts[class].value = Some(facts.synthetic(Node::Def(class)));
    facts.enter_body(ScopeKind::Class, class);
    for member in source.text.split_whitespace() {
        facts.define(Def::new(member, DefKind::Variable, Span::default()));
    }
    Some(facts.finish())
}

pub fn class_file<'i>(name: &str, lang: Lang, files: &'i dyn Files) -> Option<&'i File> {
    files.load(&Path::new(BUNDLED).join(name), lang)
}

/// The class of a file that `class_facts` made.
pub fn class_value(file: &File) -> ExprRef<'_> {
    file.expr(file.facts[DefId(0)].value.unwrap_or_default())
}

/// The words of every line of `text` that starts with `LIST:`.
pub fn words(text: &'static str, list: &str) -> impl Iterator<Item = &'static str> {
    text.lines().filter_map(move |line| line.strip_prefix(list)?.strip_prefix(':')).flat_map(str::split_whitespace)
}
