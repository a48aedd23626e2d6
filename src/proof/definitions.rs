//! The changed definitions, each with its file as it would be without that one change.

use std::collections::BTreeSet;
use std::ops::Range;

use rustc_hash::FxHashSet;

use super::imports::{self, Insertion};
use crate::graph::{self, Symbol};
use crate::parallel;
use crate::project::{Change, FileChange, FileKind, Lang, Project, Text};
use crate::shortcuts::{self, Function, Source};
use crate::syntax::meaning;

pub struct Changed {
    pub path: String,
    pub name: String,
    pub line: u32,
    pub is_new: bool,
    /// The file as it is.
    pub text: Text,
    replaced: Range<usize>,
    replacement: String,
    /// Outside `replaced`.
    insertions: Vec<Insertion>,
}

impl Changed {
    /// The file with the old body back, or with the new one made to throw.
    pub fn taken_back(&self) -> String {
        let insertions = self.insertions.iter().map(|(place, text)| (*place..*place, text));
        let mut edits: Vec<_> = insertions.chain([(self.replaced.clone(), &self.replacement)]).collect();
        edits.sort_by_key(|(bytes, _)| (bytes.start, bytes.end));
        let mut text = self.text.to_string();
        edits.into_iter().rev().for_each(|(bytes, written)| text.replace_range(bytes, written));
        text
    }
}

/// One side of a file.
struct Side<'t> {
    source: Source<'t>,
    /// The functions and variables that are no tests.
    symbols: Vec<Symbol>,
    all_symbols: Vec<Symbol>,
}

impl<'t> Side<'t> {
    fn of(path: &'t str, text: &'t str) -> Option<Self> {
        let source =
            Source::parse(Lang::of_file(path, text).filter(|_| !path.ends_with(".ipynb"))?, path, text).ok()?;
        let (tests, mut symbols) = (shortcuts::inline_tests(&source), graph::symbols_in(path, text));
        let all_symbols = symbols.clone();
        symbols.retain(|symbol| {
            let is_test = tests.iter().any(|test| test.contains(&symbol.extent.end.saturating_sub(1)));
            !is_test && (symbol.is_function() || matches!(symbol.kind, "variable" | "field"))
        });
        Some(Self { source, symbols, all_symbols })
    }

    fn text_of(&self, symbol: &Symbol) -> &'t str {
        self.source.text.get(symbol.extent.clone()).unwrap_or_default()
    }

    fn function_of(&self, symbol: &Symbol) -> Option<&Function> {
        let (functions, tokens) = (&self.source.functions, &self.source.tokens);
        let body_start = |function: &Function| tokens.get(function.body.start).map_or(usize::MAX, |token| token.offset);
        let header_start = |function: &Function| tokens.get(function.header.start).map_or(0, |token| token.offset);
        // Attributes may stand before the symbol's extent, so the search starts one function early.
        let first = functions.partition_point(|it| header_start(it) < symbol.extent.start).saturating_sub(1);
        let near = functions[first..].iter().take_while(|it| header_start(it) < symbol.extent.end);
        let inside =
            near.filter(|it| symbol.is_function() && !it.body.is_empty() && symbol.extent.contains(&body_start(it)));
        // A default argument may be a function too, and ends sooner.
        inside.min_by_key(|function| std::cmp::Reverse(function.body.end))
    }

    /// Without its braces.
    fn body_of(&self, symbol: &Symbol) -> Option<Body> {
        let (source, tokens) = (&self.source, self.function_of(symbol)?.body.clone());
        let bytes = source.tokens[tokens.start].offset..source.end_of(tokens.end);
        let is_expression = matches!(source.before(tokens.start, 1), "=>" | "=" | "->")
            || (source.lang == Lang::R && source.before(tokens.start, 1) != "{")
            || (source.lang == Lang::Python && symbol.signature.split(['(', ' ']).all(|word| word != "def"));
        let is_blank = tokens.len() == 1 && matches!(source.at(tokens.start), "..." | "pass" | ";");
        let margin = &source.text[source.lines.start_of(source.lines.line_of(bytes.start))..bytes.start];
        let indent = margin.trim().is_empty().then(|| margin.to_owned());
        (!is_blank).then_some(Body { bytes, is_expression, indent })
    }
}

struct Body {
    bytes: Range<usize>,
    is_expression: bool,
    /// None if it starts on the line of its header.
    indent: Option<String>,
}

/// Those in the files that `is_code` takes.
pub fn changed(project: &Project, change: &Change, is_code: impl Fn(&str) -> bool) -> Vec<Changed> {
    let is_own =
        |file: &&FileChange| FileKind::of(&file.path).ships() && project.left_out(&file.path, file.text()).is_none();
    let files: Vec<&FileChange> = change.files.iter().filter(|file| is_code(&file.path)).filter(is_own).collect();
    let earlier = parallel::map(&files, |file| Side::of(&file.old_path, file.before.as_deref()?));
    // One that has only moved, within its file or to another, has not changed.
    let texts = |side: &Side| side.symbols.iter().map(|it| folded(side.text_of(it))).collect::<Vec<_>>();
    let known: FxHashSet<String> = earlier.iter().flatten().flat_map(texts).collect();
    let of_file = |(file, old): (&&FileChange, &Option<Side>)| {
        let text = file.after.as_ref()?;
        let now = Side::of(&file.path, text)?;
        let is_as_before = |symbol: &Symbol| {
            let has_same_text = |old: &Side, was: &Symbol| old.text_of(was) == now.text_of(symbol);
            match old.as_ref().map(|old| (old, namesakes(old, symbol))).filter(|(_, same)| !same.is_empty()) {
                Some((old, same)) => same.iter().any(|was| has_same_text(old, was)),
                None => known.contains(&folded(now.text_of(symbol))),
            }
        };
        let each = now.symbols.iter().filter(|symbol| !is_as_before(symbol));
        Some(each.filter_map(|symbol| take_back(text, &now, old.as_ref(), symbol)).collect::<Vec<_>>())
    };
    files.iter().zip(&earlier).filter_map(of_file).flatten().collect()
}

/// The names that a change adds to the top level of a file.
pub fn new_names(change: &Change) -> BTreeSet<String> {
    let of_file = |file: &FileChange| {
        let names = |text: Option<&str>| -> BTreeSet<String> {
            let symbols = graph::symbols_in(&file.path, text.unwrap_or_default()).into_iter();
            symbols.filter(|symbol| !symbol.is_member()).map(|symbol| symbol.name).collect()
        };
        &names(file.after.as_deref()) - &names(file.before.as_deref())
    };
    parallel::map(&change.files, of_file).into_iter().flatten().collect()
}

fn folded(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn namesakes<'s>(side: &'s Side, symbol: &Symbol) -> Vec<&'s Symbol> {
    side.symbols
        .iter()
        .filter(|it| it.qualified == symbol.qualified && it.is_function() == symbol.is_function())
        .collect()
}

/// What an overload or a setter was before. Namesakes that still stand unchanged are not it.
fn earlier_self<'s>(now: &Side, old: &'s Side, symbol: &Symbol) -> Option<&'s Symbol> {
    let (mut all_now, mut earlier) = (namesakes(now, symbol), namesakes(old, symbol));
    // Signatures that are added above a function were not that function.
    if all_now.len() > 1 {
        let has_body = now.body_of(symbol).is_some();
        all_now.retain(|is| now.body_of(is).is_some() == has_body);
        earlier.retain(|was| old.body_of(was).is_some() == has_body);
    }
    let altered = all_now.iter().filter(|is| earlier.iter().all(|was| old.text_of(was) != now.text_of(is)));
    let place = altered.take_while(|is| is.extent != symbol.extent).count();
    earlier.retain(|was| all_now.iter().all(|is| old.text_of(was) != now.text_of(is)));
    let alike: Vec<&Symbol> = earlier.iter().copied().filter(|was| was.signature == symbol.signature).collect();
    if let [only] = alike[..] { Some(only) } else { earlier.get(place).copied() }
}

/// None if there is nothing to try: a new constant, a declaration, or a change of comments and layout.
fn take_back(text: &Text, now: &Side, old: Option<&Side>, symbol: &Symbol) -> Option<Changed> {
    let was = old.and_then(|old| Some((old, earlier_self(now, old, symbol)?)));
    let changed = |replaced: Range<usize>, replacement: &str| Changed {
        path: symbol.path.clone(),
        name: symbol.qualified.clone(),
        line: symbol.line,
        is_new: was.is_none(),
        text: text.clone(),
        replaced,
        replacement: replacement.to_owned(),
        insertions: Vec::new(),
    };
    let body = now.body_of(symbol);
    let Some((old, was)) = was else {
        let (replaced, replacement) = throwing(symbol.lang, body?);
        return Some(changed(replaced, &replacement));
    };
    // `count: int` and `fn area(&self);` do nothing that a test could notice.
    if body.is_none() && !symbol.is_function() && !now.text_of(symbol).contains('=') {
        return None;
    }
    if body.is_none() && symbol.is_function() && old.body_of(was).is_none() {
        return None;
    }
    let is_alike = |(is, was): &(Body, Body)| is.is_expression == was.is_expression && is.indent == was.indent;
    let bodies =
        body.zip(old.body_of(was)).filter(is_alike).map(|(is, was)| changed(is.bytes, &old.source.text[was.bytes]));
    // With the body as it was, the change is in the header, as a default value is.
    let whole = changed(symbol.extent.clone(), old.text_of(was));
    let differs = |it: &Changed| it.taken_back() != **text && !meaning::is_same(&it.path, text, &it.taken_back());
    let mut chosen = bodies.into_iter().chain([whole]).find(differs)?;
    chosen.insertions = imports::lost_with(&chosen.replacement, &old.source, &old.all_symbols, &now.source, symbol);
    let restored: String =
        chosen.insertions.iter().map(|(_, text)| text.as_str()).chain([" ", &chosen.replacement]).collect();
    chosen.insertions.extend(imports::left_unused(&now.source, &chosen.replaced, &restored));
    chosen.insertions.retain(|(place, _)| *place <= chosen.replaced.start || *place >= chosen.replaced.end);
    Some(chosen)
}

/// The rest of the body stays and looks reachable, so that no compiler objects to what it no longer uses.
fn throwing(lang: Lang, Body { bytes, is_expression, indent }: Body) -> (Range<usize>, String) {
    use Lang::{
        Bash, C, CSharp, Cpp, Dart, Go, Java, JavaScript, Kotlin, Lua, Php, Python, R, Ruby, Rust, Swift, TypeScript,
        Zig,
    };
    let (statement, expression) = match lang {
        Python => ("raise RuntimeError(MESSAGE)", "(_ for _ in ()).throw(RuntimeError(MESSAGE))"),
        JavaScript | TypeScript => ("if ([].length === 0) throw new Error(MESSAGE);", "{ throw new Error(MESSAGE); }"),
        Go => ("if true { panic(MESSAGE) };", ""),
        Rust => ("if true { panic!(MESSAGE); }", ""),
        Java => ("if (true) throw new RuntimeException(MESSAGE);", ""),
        Kotlin => (
            "if (\"\".isEmpty()) throw RuntimeException(MESSAGE);",
            "if (\"\".isEmpty()) throw RuntimeException(MESSAGE) else BODY",
        ),
        CSharp => ("if (\"\".Length == 0) throw new System.Exception(MESSAGE);", "throw new System.Exception(MESSAGE)"),
        Dart => ("if (\"\".isEmpty) throw StateError(MESSAGE);", "throw StateError(MESSAGE)"),
        Php => ("throw new \\RuntimeException(MESSAGE);", "throw new \\RuntimeException(MESSAGE)"),
        Ruby => ("raise MESSAGE;", "raise(MESSAGE)"),
        Lua => ("error(MESSAGE);", ""),
        R => ("stop(MESSAGE);", "stop(MESSAGE)"),
        Swift => ("fatalError(MESSAGE);", ""),
        Zig => ("if (true) @panic(MESSAGE);", ""),
        C | Cpp => ("__builtin_trap();", ""),
        Bash => ("exit 70;", ""),
    };
    const MESSAGE: &str = "\"guard took this definition back\"";
    if is_expression && !expression.is_empty() {
        // Kotlin infers the function's type from the expression, which must therefore stay.
        let (written, replaced) =
            expression.strip_suffix("BODY").map_or((expression, bytes.clone()), |it| (it, bytes.start..bytes.start));
        return (replaced, written.replace("MESSAGE", MESSAGE));
    }
    let gap = indent.map_or(if lang == Python { "; " } else { " " }.to_owned(), |indent| format!("\n{indent}"));
    (bytes.start..bytes.start, statement.replace("MESSAGE", MESSAGE) + &gap)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::syntax::cst::Parsed;

    fn taken_back(path: &str, before: &str, now: &str) -> Vec<(String, String)> {
        let change = Change::of(vec![FileChange::new(path, Some(before.into()), Some(now.into()))]);
        let all = changed(&Project::absent("/nowhere".as_ref()), &change, |_| true);
        all.iter().map(|it| (it.name.clone(), it.taken_back())).collect()
    }

    #[test]
    fn each_changed_definition_goes_back_alone() {
        let text = |a: u8, b: u8, limit: u8| {
            format!("LIMIT = {limit}\nclass C:\n    def a(self):\n        return {a}\n\ndef b(n={b}):\n    return n\n")
        };
        let expected = [("LIMIT", text(2, 2, 1)), ("C.a", text(1, 2, 2)), ("b", text(2, 1, 2))];
        assert_eq!(
            taken_back("m.py", &text(1, 1, 1), &text(2, 2, 2)),
            expected.map(|(name, text)| (name.to_owned(), text))
        );
    }

    #[test]
    fn an_old_body_gets_back_what_only_it_needed() {
        let before = "import math\n\ndef _cents(a):\n    return math.floor(a)\n\ndef total(a):\n    return _cents(a)\n";
        let expected =
            "import math\ndef total(a):\n    return _cents(a)\n\ndef _cents(a):\n    return math.floor(a)\n\n";
        assert_eq!(taken_back("m.py", before, "def total(a):\n    return round(a)\n")[0].1, expected);
        let script =
            |names: &str, body: &str| format!("import {{ {names} }} from './n';\nexport const f = () => {body};\n");
        holds(
            &taken_back("m.ts", &script("a, b as c", "a(c)"), &script("a", "a(1)"))[0].1,
            "import {b as c} from './n';\n",
        );
        let go = |import: &str, body: &str| {
            format!("package m\n\nimport (\n\t\"{import}\"\n)\n\nfunc F() string {{ return {body} }}\n")
        };
        let text = &taken_back("m.go", &go("os/user", "user.Name"), &go("fmt", "fmt.Sprint()"))[0].1;
        holds(text, "import (\n\t_ \"fmt\"\n)\nimport \"os/user\"\n");
    }

    #[track_caller]
    fn holds(text: &str, part: &str) {
        assert!(text.contains(part), "{text}");
    }

    #[test]
    fn comments_declarations_and_tests_are_not_tried() {
        assert_eq!(
            taken_back("m.py", "def a():\n    return 1\n", "def a():\n    # Why.\n    return 1\ndef b(): ...\nC = 1\n"),
            []
        );
        assert_eq!(taken_back("m.rs", "", "trait T {\n    fn a(&self);\n}\n#[test]\nfn t() {\n    a();\n}\n"), []);
    }

    #[test]
    fn a_new_function_throws_and_still_parses_in_every_language() {
        let files = [
            ("m.py", "def f(a):\n    \"\"\"Doc.\"\"\"\n    return a\n"),
            ("m.py", "def f(a): return a\n"),
            ("m.js", "export const f = (a = () => 1) => a;\n"),
            ("m.ts", "export class C {\n  f(a: number): number {\n    return a;\n  }\n}\n"),
            ("m.go", "package m\nfunc F(a int) int { return a }\n"),
            ("m.rs", "#[inline]\npub fn f(a: u8) -> u8 {\n    a\n}\n"),
            ("M.java", "class M {\n  int f(int a) {\n    return a;\n  }\n}\n"),
            ("m.kt", "fun f(a: Int) = a\n"),
            ("M.cs", "class M {\n  int F(int a) => a;\n}\n"),
            ("m.dart", "int f(int a) {\n  return a;\n}\n"),
            ("m.php", "<?php\nfunction f($a) {\n  return $a;\n}\n"),
            ("m.rb", "def f(a)\n  a\nend\n"),
            ("m.lua", "function f(a)\n  return a\nend\n"),
            ("m.R", "f <- function(a) {\n  a\n}\n"),
            ("m.swift", "func f(a: Int) -> Int {\n  return a\n}\n"),
            ("m.zig", "pub fn f(a: u8) u8 {\n    return a;\n}\n"),
            ("m.c", "int f(int a) {\n  return a;\n}\n"),
            ("m.cpp", "int f(int a) {\n  return a;\n}\n"),
            ("m.sh", "f() {\n  echo a\n}\n"),
        ];
        let is_wrong = |(path, now): &(&str, &str)| match &taken_back(path, "", now)[..] {
            [(_, text)] => Parsed::of_file(Lang::of_path(path).unwrap(), path, text).unwrap().root().has_error(),
            _ => true,
        };
        assert_eq!(files.into_iter().filter(is_wrong).collect::<Vec<_>>(), []);
    }
}
