//! What a macro may have made, going by its definition in the package and by what it was given.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::cargo::Package;
use super::standard::{self, is_listed};
use crate::lang::facts::{Doubt, Excuse, Name};
use crate::lang::notes::{Place, Topic};
use crate::lang::{DefRef, ExprRef, File, Files, LookupScopes};

/// A macro, together with those that it invokes.
#[derive(Default)]
struct Summary {
    is_defined: bool,
    /// It takes only code, which it uses as it is.
    is_plain: bool,
    /// It may make names that are written nowhere.
    is_opaque: bool,
    /// It takes in a file.
    includes: bool,
    names: BTreeSet<Name>,
}

impl Summary {
    fn of(name: &str, package: &Package, files: &dyn Files) -> Arc<Self> {
        files.remember(&format!("{} {name}", package.folder.display()), || {
            let mut summary = Self { is_plain: true, ..Self::default() };
            let (mut pending, mut seen) = (vec![name], BTreeSet::new());
            while let Some(next) = pending.pop() {
                if !seen.insert(next) {
                    continue;
                }
                let notes = package
                    .defining_macro(next, files)
                    .into_iter()
                    .flat_map(|file| file.facts.noted(Topic::MacroDefinition));
                let definitions: Vec<&str> =
                    notes.filter_map(|note| note.strip_prefix(next)?.strip_prefix(' ')).collect();
                summary.is_defined |= next == name && !definitions.is_empty();
                summary.includes |= definitions.is_empty() && (next == "include" || next.starts_with("include_proto"));
                let is_known = || ["transparent", "library expressions"].iter().any(|list| is_listed(list, next));
                summary.is_opaque |= definitions.is_empty() && !is_known() && !standard::has_macro(next);
                for mut words in definitions.iter().map(|definition| definition.split_whitespace()) {
                    let kind = words.next();
                    summary.is_opaque |= kind == Some("opaque");
                    summary.is_plain &= kind == Some("plain") || next != name;
                    for word in words {
                        match word.strip_suffix('!') {
                            Some(invoked) => pending.push(invoked),
                            None => _ = summary.names.insert(word.into()),
                        }
                    }
                }
            }
            summary
        })
    }
}

fn known<'i>(name: &str) -> LookupScopes<'i> {
    LookupScopes { known: vec![name.into()], ..LookupScopes::default() }
}

/// Whether `word` is part of `name`, whatever their case and underscores.
fn holds_word(name: &str, word: &str) -> bool {
    fn letters(text: &[u8]) -> impl Iterator<Item = u8> {
        text.iter().filter(|byte| **byte != b'_').map(u8::to_ascii_lowercase)
    }
    let first = letters(word.as_bytes()).next();
    (0..name.len()).filter(|&start| first.is_none_or(|first| name.as_bytes()[start].to_ascii_lowercase() == first)).any(
        |start| {
            let mut rest = letters(&name.as_bytes()[start..]);
            letters(word.as_bytes()).all(|letter| rest.next() == Some(letter))
        },
    )
}

/// The names that an invocation in a module or a block may define.
pub fn names_made<'i>(
    invocation: [&str; 3],
    name: Option<&str>,
    package: &Package,
    files: &dyn Files,
) -> LookupScopes<'i> {
    let [invoked, place, given] = invocation;
    if name.is_some_and(|name| standard::is_everywhere(name) || package.has_crate(name)) {
        return LookupScopes::default();
    }
    let summary = Summary::of(invoked, package, files);
    let Some(name) = name else {
        let makes_traits =
            summary.includes || summary.names.contains("trait") || given.split(' ').any(|word| word == "trait");
        return LookupScopes { doubt: makes_traits.then_some(Doubt::Silent(Excuse::Macro)), ..LookupScopes::default() };
    };
    let takes_names = !(summary.is_defined && summary.is_plain && place == "block");
    if summary.names.contains(name) || (takes_names && given.split(' ').any(|word| word == name)) {
        return known(name);
    }
    let may_make_any = summary.includes || (summary.is_opaque && (place == "module" || summary.is_defined));
    // Names that a macro pastes together mostly hold a word that it was given.
    let is_pasted = || given.split(' ').any(|word| word.len() > 1 && holds_word(name, word));
    let doubt = match may_make_any {
        true if summary.includes || is_pasted() => Some(Doubt::Silent(Excuse::Macro)),
        true => Some(Doubt::WarnIfNowhere(Excuse::Macro)),
        false => None,
    };
    LookupScopes { doubt, ..LookupScopes::default() }
}

/// The names that a derive or an attribute on `item` may define beside it.
pub fn names_derived<'i>(item: &str, given: &str, name: Option<&str>) -> LookupScopes<'i> {
    let is_derived = |name: &&str| {
        // A name from the attribute, or that and the derive's: `IoSnafu`.
        let is_made_of = |word: &str| {
            name.strip_prefix(word).is_some_and(|rest| rest.is_empty() || given.split(' ').any(|other| other == rest))
        };
        !standard::is_everywhere(name) && (holds_word(name, item) || given.split(' ').any(is_made_of))
    };
    LookupScopes { doubt: name.filter(is_derived).map(|_| Doubt::Silent(Excuse::Macro)), ..LookupScopes::default() }
}

/// Whether code stands in the arguments of a macro that may give it another meaning.
pub fn is_reinterpreted(at: ExprRef, package: &Package, files: &dyn Files) -> bool {
    at.file.facts.notes_on(Topic::MacroArguments).any(|note| {
        let invoked = &*note.text;
        let is_inside = matches!(note.place, Place::Text(start, end) if (start..end).contains(&at.get().span.start));
        is_inside && {
            let summary = Summary::of(invoked, package, files);
            let is_plain = summary.is_plain && !summary.names.contains(at.get().name().unwrap_or_default());
            if summary.is_defined { !is_plain || summary.is_opaque } else { !is_listed("library expressions", invoked) }
        }
    })
}

/// Whether the package may give `class` a member that no lookup finds: by a macro, or in an `impl` of an alias.
pub fn may_give(class: DefRef, member: &str, package: &Package, files: &dyn Files) -> bool {
    let name = class.get().name.as_str();
    let writes_member = |file: &File| {
        let is_defined =
            file.facts.extensions.iter().any(|extension| !file.facts.named(extension.body, member).is_empty());
        file.facts.has_dynamic_member(member) || (file.is_library && is_defined)
    };
    let is_unbounded = |invoked: &str| {
        let summary = Summary::of(invoked, package, files);
        let makes_any = summary.is_opaque
            || summary.includes
            || summary.names.contains("Deref")
            || summary.names.contains("derive");
        makes_any || (invoked == "pin_project" && matches!(member, "project" | "project_ref" | "project_replace"))
    };
    let hands_class_over = |file: &File| {
        let invocations =
            file.facts.noted(Topic::MacroExpansion).filter(|note| note.split(' ').skip(1).any(|word| word == name));
        let definitions = file.facts.noted(Topic::MacroDefinition).filter(|_| file.facts.has_dynamic_member(name));
        invocations.chain(definitions).any(|note| is_unbounded(note.split(' ').next().unwrap_or_default()))
    };
    package.sources(files).is_partial
        || package.mentioning(member, files).into_iter().any(writes_member)
        || package.mentioning(name, files).into_iter().any(hands_class_over)
        || package
            .mentioning("include", files)
            .iter()
            .flat_map(|file| file.facts.noted(Topic::MacroExpansion))
            .any(|note| note.starts_with("include "))
}
