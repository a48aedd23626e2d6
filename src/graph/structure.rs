//! A project's definitions with their signatures, and how two such lists differ.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::symbols::{self, Symbol};
use crate::audit::statement::Difference;
use crate::parallel;
use crate::project::{Change, FileKind, Project};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shape {
    pub kind: String,
    pub signature: String,
    /// A hash of its text, less white space and the definitions inside it.
    pub body: String,
}

/// By path, then by qualified name. Overloads are one entry.
pub type Structure = BTreeMap<String, BTreeMap<String, Shape>>;

pub(super) fn shapes(symbols: &[Symbol], text: &str) -> BTreeMap<String, Shape> {
    let mut shapes: BTreeMap<String, Shape> = BTreeMap::new();
    for (index, symbol) in symbols.iter().enumerate() {
        let inner = symbols[index + 1..]
            .iter()
            .take_while(|inner| !symbol.is_function() && inner.extent.start < symbol.extent.end);
        let (mut own, mut from) = (String::new(), symbol.extent.start);
        for gap in inner.map(|inner| inner.extent.clone()).chain(std::iter::once(symbol.extent.end..symbol.extent.end))
        {
            own.extend(text.get(from..gap.start).unwrap_or_default().split_whitespace());
            from = from.max(gap.end);
        }
        let earlier = shapes.remove(&symbol.qualified);
        let signature = earlier
            .as_ref()
            .map_or_else(|| symbol.signature.clone(), |earlier| format!("{}; {}", earlier.signature, symbol.signature));
        own.extend(earlier.map(|earlier| earlier.body));
        let body = format!("{:016x}", xxhash_rust::xxh3::xxh3_64(own.as_bytes()));
        shapes.insert(symbol.qualified.clone(), Shape { kind: symbol.kind.to_owned(), signature, body });
    }
    shapes
}

pub(super) fn compare(before: &Structure, after: &Structure) -> Vec<Difference> {
    let flat = |structure: &'_ Structure| -> BTreeMap<(String, String), Shape> {
        let files = structure.iter().flat_map(|(path, shapes)| {
            shapes.iter().map(move |(name, shape)| ((path.clone(), name.clone()), shape.clone()))
        });
        files.collect()
    };
    let (before, after) = (flat(before), flat(after));
    let keys: BTreeSet<_> = before.keys().chain(after.keys()).collect();
    let difference = |key: &(String, String)| {
        let (old, new) = (before.get(key), after.get(key));
        let change = match (old, new) {
            (None, _) => "added",
            (_, None) => "removed",
            // A stored snapshot may hold only the `const add` of `const add = (a, b)`.
            (Some(old), Some(new))
                if old.body == new.body && new.signature.starts_with(&format!("{} = ", old.signature)) =>
            {
                return None;
            }
            (Some(old), Some(new)) if old.signature != new.signature => "re-signed",
            (Some(old), Some(new)) if old.body != new.body => "changed",
            _ => return None,
        };
        let signature =
            |shape: Option<&Shape>| shape.filter(|_| change != "changed").map(|shape| shape.signature.clone());
        let (path, name) = key.clone();
        Some(Difference {
            change: change.into(),
            path,
            name,
            kind: new.or(old)?.kind.clone(),
            before: signature(old),
            after: signature(new),
            public: false,
        })
    };
    keys.into_iter().filter_map(difference).collect()
}

/// The definitions that a change adds, removes, changes or gives a new signature. Renaming a file changes none.
pub fn of_change(project: &Project, change: &Change) -> Vec<Difference> {
    let in_files = parallel::map(&change.files, |file| {
        let side = |text: Option<&str>| {
            let text = text.filter(|text| project.left_out(&file.path, text).is_none()).unwrap_or_default();
            let symbols = symbols::of_text(&file.path, text);
            let public = if FileKind::of(&file.path).ships() { public_names(&symbols) } else { BTreeSet::new() };
            (Structure::from([(file.path.clone(), shapes(&symbols, text))]), public)
        };
        let ((before, was_public), (after, is_public)) = (side(file.before.as_deref()), side(file.after.as_deref()));
        let mut differences = compare(&before, &after);
        differences.iter_mut().for_each(|it| it.public = was_public.contains(&it.name) || is_public.contains(&it.name));
        differences
    });
    in_files.into_iter().flatten().collect()
}

/// A member is public only if what holds it is.
fn public_names(symbols: &[Symbol]) -> BTreeSet<String> {
    let (public, hidden): (Vec<&Symbol>, Vec<&Symbol>) = symbols.iter().partition(|symbol| symbol.is_public());
    let hidden: BTreeSet<&str> = hidden.iter().map(|symbol| &*symbol.qualified).collect();
    let is_in_hidden = |name: &String| name.match_indices('.').any(|(end, _)| hidden.contains(&name[..end]));
    public.iter().map(|symbol| symbol.qualified.clone()).filter(|name| !is_in_hidden(name)).collect()
}
