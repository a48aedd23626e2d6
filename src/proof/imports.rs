//! Makes a file whole again once an old body is back in it: that may need what the change removed, and not what it added.

use std::collections::BTreeSet;
use std::ops::Range;

use crate::graph::Symbol;
use crate::project::{Lang, text};
use crate::shortcuts::Source;

const IMPORT_STARTS: [&str; 4] = ["import", "from", "use", "using"];

/// Text to put in, and the offset for it in the present file.
pub type Insertion = (usize, String);

/// The imports and definitions of `old` that `body` needs and `now` lacks. `beside` is the definition that gets it.
pub fn lost_with(body: &str, old: &Source, old_symbols: &[Symbol], now: &Source, beside: &Symbol) -> Vec<Insertion> {
    let present: BTreeSet<&str> = now.tokens.iter().flat_map(|token| text::identifiers(token.text)).collect();
    let (mut pending, mut seen): (Vec<&str>, BTreeSet<&str>) = (text::identifiers(body).collect(), BTreeSet::new());
    let (old_imports, mut insertions) = (statements(old), Vec::new());
    let first_code = now.tokens.first().map_or(0, |token| token.offset);
    let after_imports = statements(now).first().map(|tokens| now.end_of(tokens.end)).or_else(|| package_end(now));
    let import_place = after_imports.map_or(first_code, |end| now.lines.around(&(end - 1..end)).end);
    while let Some(name) = pending.pop() {
        if present.contains(name) || !seen.insert(name) {
            continue;
        }
        let has_same_owner = |symbol: &Symbol| {
            symbol.qualified.rsplit_once('.').unzip().0 == beside.qualified.rsplit_once('.').unzip().0
        };
        for symbol in old_symbols.iter().filter(|symbol| symbol.name == name) {
            let written = &old.text[old.lines.around(&symbol.extent)];
            let place = match symbol.is_member() {
                true if has_same_owner(symbol) => now.lines.around(&beside.extent).end,
                true if symbol.lang != Lang::Go => continue,
                _ => now.text.len(),
            };
            pending.extend(text::identifiers(written));
            insertions.push((place, format!("\n{written}\n")));
        }
        let imported = old_imports.iter().find_map(|tokens| import_of(old, tokens, name));
        insertions.extend(imported.map(|statement| (import_place, statement + "\n")));
    }
    insertions
}

/// The tokens of each import at the top level.
fn statements(source: &Source) -> Vec<Range<usize>> {
    let all = 0..source.tokens.len();
    let is_at_margin =
        |at: &usize| source.text[..source.tokens[*at].offset].ends_with('\n') || source.tokens[*at].offset == 0;
    let starts =
        source.outermost(all.clone()).filter(|at| IMPORT_STARTS.contains(&source.at(*at))).filter(is_at_margin);
    starts
        .map(|at| at..source.statement_end(at, all.end))
        .map(|it| it.start..it.end + usize::from(source.at(it.end) == ";"))
        .collect()
}

fn package_end(source: &Source) -> Option<usize> {
    (source.at(0) == "package").then(|| source.end_of(source.statement_end(0, source.tokens.len())))
}

/// A statement that imports only `name`, as `tokens` did: a second import of its other names would be an error.
fn import_of(source: &Source, tokens: &Range<usize>, name: &str) -> Option<String> {
    let is_it = |at: &usize| source.at(*at) == name || (source.lang == Lang::Go && go_name(source, *at) == Some(name));
    let at = tokens.clone().find(is_it)?;
    let written = |tokens: Range<usize>| &source.text[source.tokens[tokens.start].offset..source.end_of(tokens.end)];
    if source.lang == Lang::Go {
        return Some(format!("import {}", written(at..at + 1 + usize::from(source.at(at) == name))));
    }
    let list = (tokens.start..at).rfind(|it| source.at(*it) == "{" && source.past(*it) > at);
    let Some(list) = list else { return Some(written(tokens.clone()).to_owned()) };
    let closing = source.past(list) - 1;
    let first = (list..at).rfind(|it| matches!(source.at(*it), "," | "{"))? + 1;
    let last = (at..closing).find(|it| source.at(*it) == ",").unwrap_or(closing);
    Some([written(tokens.start..list + 1), written(first..last), written(closing..tokens.end)].concat())
}

/// The name under which a Go file knows the package whose path is this token, if it gives it no other.
fn go_name<'t>(source: &Source<'t>, at: usize) -> Option<&'t str> {
    let has_alias = !source.tokens[at].starts_line && !matches!(source.before(at, 1), "import" | "(");
    source.at(at).starts_with('"').then(|| source.tokens[at].content().rsplit('/').next())?.filter(|_| !has_alias)
}

/// Go refuses an import that nothing uses. These blank the ones that only the `replaced` bytes did, and `body` does not.
pub fn left_unused(now: &Source, replaced: &Range<usize>, body: &str) -> Vec<Insertion> {
    let imports = if now.lang == Lang::Go { statements(now) } else { Vec::new() };
    let is_unused = |at: &usize| {
        let Some(name) = go_name(now, *at) else { return false };
        let mut uses = now.tokens.iter().filter(|token| token.text == name).peekable();
        uses.peek().is_some()
            && uses.all(|it| replaced.contains(&it.offset))
            && text::identifiers(body).all(|it| it != name)
    };
    imports.into_iter().flatten().filter(is_unused).map(|at| (now.tokens[at].offset, "_ ".to_owned())).collect()
}
