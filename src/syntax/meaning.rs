//! A digest of what a file says, which layout and plain comments leave as it is.

use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use super::comments::is_comment;
use super::component;
use super::cst::{Parsed, Syntax};
use crate::project::{FileKind, Lang, TestRole};
use crate::table::section;

const DIRECTIVES: &str = include_str!("../../config/directives.txt");

/// Equal for two texts that no test, build or type check can tell apart. None where guard cannot tell.
///
/// A type checker reads tags such as `@param` in comments, so with `reads_tags` those are code.
pub fn digest(path: &str, text: &str, reads_tags: bool) -> Option<u64> {
    let kind = FileKind::of(path);
    // A test may compare its input byte for byte.
    if kind.test_role() == Some(TestRole::Input) || component::is_component(path) {
        return None;
    }
    let value = match path.rsplit('.').next()? {
        _ if kind.is_test() && Lang::of_path(path).is_none() => return None,
        "ipynb" => return None,
        "json" => jsonc_parser::parse_to_serde_value::<serde_json::Value>(text, &Default::default()).ok()?.to_string(),
        "toml" => toml::from_str::<toml::Table>(text).ok()?.to_string(),
        _ => return of_code(Lang::of_file(path, text)?, path, text, reads_tags),
    };
    Some(xxh3_64(value.as_bytes()))
}

/// Whether no test or build can tell the two texts apart.
pub fn is_same(path: &str, a: &str, b: &str) -> bool {
    digest(path, a, false).is_some_and(|it| digest(path, b, false) == Some(it))
}

/// Whether two pieces of a source file seem to differ only in layout and in whole lines of comment.
pub fn may_be_same(path: &str, a: &str, b: &str) -> bool {
    let Some(lang) = Lang::of_path(path) else { return false };
    let marks: &[&str] = match lang {
        Lang::Python | Lang::Ruby | Lang::Bash | Lang::R => &["# "],
        Lang::Lua => &["--"],
        _ => &["// ", "/// ", "/* ", "/**", "* ", "*/"],
    };
    let code = |text: &str| {
        let is_comment = |line: &&str| marks.iter().any(|mark| format!("{} ", line.trim()).starts_with(mark));
        let lines = text.lines().filter(|line| !line.trim().is_empty() && !is_comment(line));
        let kept = |line: &str| {
            if lang == Lang::Python { format!("{}\n", line.trim_end()) } else { line.split_whitespace().collect() }
        };
        lines.map(kept).collect::<String>()
    };
    code(a) == code(b)
}

fn of_code(lang: Lang, path: &str, text: &str, reads_tags: bool) -> Option<u64> {
    let parsed = Parsed::of_file(lang, path, text).ok().filter(|parsed| !parsed.root().has_error())?;
    let reads_comments = match lang {
        Lang::Go => text.contains("import \"C\""),
        Lang::Python => crate::project::text::identifiers(text).any(|name| name == "__doc__"),
        _ => false,
    };
    // PHP's test runners and frameworks read annotations at run time.
    let reads_tags = reads_tags || lang == Lang::Php;
    let mut reader = Reader { lang, text, reads_comments, reads_tags, in_fence: false, in_block: false };
    let mut digest = Xxh3::new();
    reader.add(parsed.root(), &mut digest);
    Some(digest.digest())
}

struct Reader<'t> {
    lang: Lang,
    text: &'t str,
    reads_comments: bool,
    reads_tags: bool,
    /// Between the fences of an example in Rust's documentation.
    in_fence: bool,
    /// In a run of comments that one of `[blocks]` has begun.
    in_block: bool,
}

impl Reader<'_> {
    fn add(&mut self, node: Syntax, digest: &mut Xxh3) {
        if is_comment(node, self.lang) {
            if self.is_code(node.text()) {
                node.text().lines().for_each(|line| piece(digest, line.trim()));
            }
            return;
        }
        self.in_block = false;
        if let Some(inner) = self.unwrapped(node) {
            return self.add(inner, digest);
        }
        if node.tokens().next().is_none() {
            return self.add_token(node, digest);
        }
        // `return a, b` and `return (a, b)` are one tuple.
        piece(
            digest,
            match node.kind() {
                "expression_list" | "pattern_list" | "tuple_pattern" if self.lang == Lang::Python => "tuple",
                kind => kind,
            },
        );
        let is_literal = node.kind() != "concatenated_string"
            && node.kind().split('_').any(|word| matches!(word, "string" | "heredoc" | "nowdoc" | "regex" | "literal"))
            && !matches!(node.kind(), "composite_literal" | "literal_value" | "func_literal" | "lambda_literal");
        let tokens: Vec<Syntax> = node.tokens().collect();
        let (mut done, mut imports) = (node.span().range().start, 0_u64);
        for (place, token) in tokens.iter().enumerate() {
            self.add_gap(done..token.span().range().start, is_literal, digest);
            done = token.span().range().end;
            if self.is_unordered(node, *token) {
                let mut own = Xxh3::new();
                self.add(*token, &mut own);
                imports = imports.wrapping_add(own.digest());
            } else if is_literal || !self.is_optional(node, *token, &tokens[place + 1..]) {
                self.add(*token, digest);
            }
        }
        self.add_gap(done..node.span().range().end, is_literal, digest);
        digest.update(&imports.to_le_bytes());
    }

    /// Text that belongs to no token, such as that around an escape in a string.
    fn add_gap(&self, range: std::ops::Range<usize>, is_literal: bool, digest: &mut Xxh3) {
        let gap = self.text.get(range).unwrap_or_default();
        let gap = if is_literal { gap } else { gap.trim_matches(|c: char| c.is_whitespace() || c == '\\' || c == ';') };
        if !gap.is_empty() {
            piece(digest, gap);
        }
    }

    fn add_token(&self, token: Syntax, digest: &mut Xxh3) {
        let text = token.text();
        match token.kind() {
            "string_start" | "string_end" | "'" | "\"" if self.lang != Lang::Bash => {
                piece(digest, &text.replace('\'', "\""))
            }
            // JSX drops the space around a line break, and keeps any other.
            "jsx_text" => {
                let lines: Vec<&str> = text.split('\n').collect();
                let trimmed = |(number, line): (usize, &&'_ str)| {
                    let line = if number > 0 { line.trim_start() } else { line };
                    if number + 1 < lines.len() { line.trim_end() } else { line }.to_owned()
                };
                let kept: Vec<String> = lines.iter().enumerate().map(trimmed).filter(|it| !it.is_empty()).collect();
                if !kept.is_empty() {
                    piece(digest, &kept.join(" "));
                }
            }
            "line_continuation" => {}
            _ if !token.is_named() && text.trim().is_empty() => {}
            _ => piece(digest, text),
        }
    }

    /// The one thing inside a pair of brackets that a formatter may add or drop: `(x) => x`, `A => { f() }`.
    fn unwrapped<'s>(&self, node: Syntax<'s>) -> Option<Syntax<'s>> {
        let is_wrapper = match (self.lang, node.kind()) {
            // In Lua, `(f())` keeps only the first result.
            (Lang::Lua | Lang::Bash, _) => false,
            (_, "parenthesized_expression") => true,
            (Lang::JavaScript | Lang::TypeScript, "formal_parameters" | "required_parameter") => true,
            (Lang::Rust, "block") => matches!(node.parent().kind(), "match_arm" | "closure_expression"),
            _ => false,
        };
        let mut inside = node.tokens().filter(|token| !matches!(token.kind(), "(" | ")" | "{" | "}" | ","));
        inside.next().filter(|_| is_wrapper && inside.next().is_none())
    }

    /// Punctuation whose work the shape of the tree already shows.
    fn is_optional(&self, parent: Syntax, token: Syntax, later: &[Syntax]) -> bool {
        let next = || later.iter().find(|it| !is_comment(**it, self.lang)).map_or("", |it| it.kind());
        match token.kind() {
            _ if token.is_named() => false,
            "(" | ")" => self.lang == Lang::Python,
            // In Python, `x[a,]` is not `x[a]`.
            "," => parent.kind() != "subscript" && matches!(next(), ")" | "]" | "}" | ">" | ""),
            ";" => {
                matches!(self.lang, Lang::JavaScript | Lang::TypeScript | Lang::Python | Lang::Go | Lang::Kotlin)
                    && !parent.kind().starts_with("for")
            }
            _ => false,
        }
    }

    /// An import in a language whose formatter sorts them, since their order decides nothing.
    fn is_unordered(&self, parent: Syntax, token: Syntax) -> bool {
        match (self.lang, token.kind()) {
            (Lang::Rust, "use_declaration") => !token.preceding().next().is_some_and(|it| it.is("attribute_item")),
            (Lang::Rust, _) => parent.is("use_list") && token.is_named(),
            (Lang::Go, "import_spec") | (Lang::Java, "import_declaration") | (Lang::CSharp, "using_directive") => true,
            _ => false,
        }
    }

    fn is_code(&mut self, comment: &str) -> bool {
        let words = |name| section(DIRECTIVES, name).flat_map(|line| line.split(' '));
        if self.lang == Lang::Rust {
            let is_doc = ["///", "//!", "/**", "/*!"].iter().any(|mark| comment.starts_with(mark));
            let fences = if is_doc { comment.matches("```").count() } else { 0 };
            self.in_fence ^= fences % 2 == 1;
            return fences > 0 || (is_doc && self.in_fence);
        }
        let is_docstring = self.lang == Lang::Python && !comment.starts_with('#');
        let lines = comment.lines().filter(|_| !is_docstring);
        let mut lines = lines.map(|line| line.trim_start_matches(['/', '*', '#', ' ', '\t']));
        let has_tag = |line: &str| self.reads_tags && line.split([' ', '-']).any(|word| word.starts_with('@'));
        let is_directive = lines.clone().any(|line| has_tag(line) || words("starts").any(|it| line.starts_with(it)));
        self.in_block |= self.lang == Lang::Go && lines.any(|line| words("blocks").any(|it| line.starts_with(it)));
        self.reads_comments || self.in_block || is_directive || words("examples").any(|mark| comment.contains(mark))
    }
}

/// With its length, so that `ab c` is not `a bc`.
fn piece(digest: &mut Xxh3, text: &str) {
    digest.update(&text.len().to_le_bytes());
    digest.update(text.as_bytes());
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_formatters_and_comments_change_is_no_change() {
        for (path, a, b) in [
            (
                "a.py",
                "def f(a,b):\n  return b+a,'x'\n",
                "def f(\n    a,\n    b,\n):\n    \"\"\"Sums.\"\"\"\n    # Why.\n    return (b + a, \"x\")\n",
            ),
            (
                "a.py",
                "from a import b, c\nx = 1 + \\\n  2\n",
                "from a import (\n    b,\n    c,\n)\n\nx = (\n    1 + 2\n)\n",
            ),
            (
                "a.ts",
                "const f = x => g('a', [1,2])\n",
                "/** @param x Any. */\nconst f = (x) =>\n  g(\"a\", [1, 2,],);\n",
            ),
            ("a.tsx", "const a = <p>one two</p>\n", "const a = (\n  <p>\n    one\n    two\n  </p>\n);\n"),
            (
                "a.rs",
                "use b::{y,x};\nuse a::z;\nfn f(){match 1{_=>{g()}}}",
                "use a::z;\nuse b::{x, y};\n/// Does it.\nfn f() {\n    match 1 {\n        _ => g(),\n    }\n}\n",
            ),
            (
                "a.go",
                "package a\nimport (\"b\"\n\"a\")\nfunc F(){ x:=T{1,2}; g(x) }\n",
                "package a\n\nimport (\n\t\"a\"\n\t\"b\"\n)\n\n// F does a line of work.\nfunc F() {\n\tx := T{1, 2}\n\tg(x)\n}\n",
            ),
            ("A.java", "class A{int f(){return 1;}}", "/** An A. */\nclass A {\n  int f() {\n    return 1;\n  }\n}\n"),
            ("a.rb", "def f(a)\n puts 'x'\nend", "# Prints.\ndef f(a)\n  puts \"x\"\nend\n"),
            ("a.c", "int f(){return 1;}", "/* One. */\nint f()\n{\n\treturn 1;\n}\n"),
            ("package.json", "{\"a\":[1,2]}", "{\n  \"a\": [1, 2]\n}\n"),
            ("Cargo.toml", "[a]\nb=1", "# Why.\n[a]\nb = 1\n"),
        ] {
            assert!(is_same(path, a, b), "{path}: {b}");
        }
    }

    #[test]
    fn small_changes_of_meaning_are_changes() {
        for (path, a, b) in [
            ("a.py", "if a:\n    b()\nc()\n", "if a:\n    b()\n    c()\n"),
            ("a.py", "x = (a + b) * c\n", "x = a + b * c\n"),
            ("a.py", "x = (a,)\n", "x = (a)\n"),
            ("a.py", "x[a,]\n", "x[a]\n"),
            ("a.py", "x = 'a\\n b'\n", "x = 'a\\n  b'\n"),
            ("a.py", "x = f'{a} {b}'\n", "x = f'{a}{b}'\n"),
            ("a.py", "def f():\n    '''>>> f()\n    1'''\n", "def f():\n    '''>>> f()\n    2'''\n"),
            ("a.py", "x = f()\n", "x = f()  # type: ignore\n"),
            ("a.py", "'''a'''\nprint(__doc__)\n", "'''b'''\nprint(__doc__)\n"),
            ("a.py", "import a\nimport b\n", "import b\nimport a\n"),
            ("a.js", "function f() { return 1 }", "function f() { return\n1 }"),
            ("a.js", "x = `a ${b} c`", "x = `a ${b}  c`"),
            ("a.js", "x = [a, , b]", "x = [a, b]"),
            ("a.ts", "f(1)\n", "// @ts-expect-error\nf(1)\n"),
            ("a.jsx", "x = <p>a <b/></p>", "x = <p>a<b/></p>"),
            ("a.rs", "fn f() -> u8 { g() }", "fn f() -> u8 { g(); }"),
            ("a.rs", "/// ```\n/// f(1);\n/// ```\nfn f() {}", "/// ```\n/// f(2);\n/// ```\nfn f() {}"),
            ("a.go", "package a\n", "//go:build linux\n\npackage a\n"),
            (
                "a_test.go",
                "package a\nfunc Example() {\n// Output:\n// 1\n}\n",
                "package a\nfunc Example() {\n// Output:\n// 2\n}\n",
            ),
            ("a.php", "<?php /** @test */ function f() {}", "<?php /** Tests. */ function f() {}"),
            ("a.rb", "puts '#{a}'", "puts \"#{a}\""),
            ("a.sh", "echo '$a'", "echo \"$a\""),
            ("a.sh", "echo a b", "echo a\nb"),
            ("tests/expected.json", "[1]", "[ 1 ]"),
            ("a.py", "def f(:\n", "def f( :\n"),
        ] {
            assert!(!is_same(path, a, b), "{path}: {b}");
        }
    }

    #[test]
    fn a_type_checker_reads_tags() {
        let [a, b] = ["string", "number"].map(|it| digest("a.js", &format!("/** @type {{{it}}} */\nlet a"), true));
        assert_ne!(a, b);
    }
}
