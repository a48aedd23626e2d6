//! Macros that the grammars cannot read, blanked in a copy of the text that keeps every offset.
//!
//! A word in capitals is taken for one where a declaration has no room for it: `API int ZCALL open(void) NOEXCEPT;`.

use super::is_macro_like;
use crate::lang::facts::Span;

/// Words of a declaration that are neither its type nor its name.
const QUALIFIERS: [&str; 24] = [
    "const",
    "constexpr",
    "explicit",
    "extern",
    "final",
    "friend",
    "inline",
    "mutable",
    "noexcept",
    "override",
    "register",
    "restrict",
    "static",
    "thread_local",
    "typedef",
    "typename",
    "virtual",
    "volatile",
    "struct",
    "class",
    "union",
    "enum",
    "__restrict",
    "__inline",
];
/// Words that may stand together for one type.
const SIZES: [&str; 7] = ["char", "double", "int", "long", "short", "signed", "unsigned"];
const STATEMENTS: [&str; 16] = [
    "and",
    "case",
    "co_await",
    "co_return",
    "delete",
    "do",
    "else",
    "goto",
    "namespace",
    "new",
    "not",
    "operator",
    "or",
    "return",
    "sizeof",
    "throw",
];

const OTHER_KEYWORDS: [&str; 13] = [
    "auto",
    "bool",
    "co_yield",
    "concept",
    "consteval",
    "constinit",
    "export",
    "float",
    "import",
    "module",
    "template",
    "using",
    "void",
];

#[derive(Default)]
pub struct Repaired {
    pub text: String,
    /// Macros that stand alone, and so may declare anything: `Q_OBJECT`.
    pub standing: Vec<Span>,
}

#[derive(Clone, Copy)]
struct Token<'t> {
    text: &'t str,
    start: usize,
    starts_line: bool,
}

impl Token<'_> {
    fn is_word(self) -> bool {
        self.text.starts_with(|c: char| c.is_alphabetic() || c == '_')
    }
}

/// Words, strings, whole directives and single marks.
fn tokens(text: &str) -> Vec<Token<'_>> {
    let (mut tokens, mut at, mut starts_line) = (Vec::new(), 0, true);
    while let Some(first) = text[at..].chars().next() {
        let rest = &text[at..];
        let to_line_end = || {
            rest.match_indices('\n').map(|(end, _)| end).find(|end| !rest[..*end].ends_with('\\')).unwrap_or(rest.len())
        };
        let (length, is_token) = match first {
            '/' if rest.starts_with("//") => (to_line_end(), false),
            '/' if rest.starts_with("/*") => (rest[2..].find("*/").map_or(rest.len(), |end| end + 4), false),
            '#' if starts_line => (to_line_end(), true),
            '"' | '\'' => {
                let mut is_escaped = false;
                let ends = |c: char| {
                    let is_plain = !is_escaped;
                    is_escaped = is_plain && c == '\\';
                    is_plain && (c == first || c == '\n')
                };
                (rest[1..].find(ends).map_or(rest.len(), |end| end + 2), true)
            }
            _ if first.is_alphanumeric() || first == '_' => {
                (rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(rest.len()), true)
            }
            _ => (first.len_utf8(), !first.is_whitespace()),
        };
        if is_token {
            tokens.push(Token { text: &rest[..length], start: at, starts_line });
        }
        starts_line = first == '\n' || (starts_line && !is_token);
        at += length;
    }
    tokens
}

/// The index after the token at `start` and any brackets that follow it.
fn after_arguments(tokens: &[Token], start: usize) -> usize {
    const LONGEST: usize = 400;
    let mut depth = 0;
    let closes = |token: &Token| {
        depth += i32::from(token.text == "(") - i32::from(token.text == ")");
        depth == 0
    };
    let has_any = tokens.get(start + 1).is_some_and(|next| next.text == "(");
    let length = has_any.then(|| tokens[start + 1..].iter().take(LONGEST).position(closes)).flatten();
    start + 1 + length.map_or(0, |length| length + 1)
}

/// How many types and names stand in a row from here. `unsigned long` is one, and so is `std::vector<int>`.
fn words_in<'t>(tokens: impl Iterator<Item = &'t Token<'t>>, [open, close]: [&str; 2]) -> usize {
    const LONGEST: usize = 60;
    let (mut count, mut depth, mut has_size, mut is_joined) = (0, 0, false, false);
    for token in tokens.take(LONGEST) {
        match token.text {
            text if text == open && (count > 0 || open == ">") => depth += 1,
            text if text == close && depth > 0 => depth -= 1,
            ";" | "{" | "}" | "=" => break,
            _ if depth > 0 => {}
            "*" | "&" | "~" => {}
            ":" if count > 0 => is_joined = true,
            "operator" if open == "<" => return count + 1,
            text if STATEMENTS.contains(&text) || matches!(text, "public" | "protected" | "private") => break,
            text if QUALIFIERS.contains(&text) => {}
            text if SIZES.contains(&text) => count += usize::from(!std::mem::replace(&mut has_size, true)),
            _ if token.is_word() => count += usize::from(!std::mem::take(&mut is_joined)),
            _ => break,
        }
    }
    if depth > 0 { 0 } else { count }
}

pub fn repair(text: &str) -> Repaired {
    let (all, mut repaired) = (tokens(text), Repaired { text: text.to_owned(), ..Repaired::default() });
    let (mut kept, mut at): (Vec<Token>, _) = (Vec::new(), 0);
    while let Some(token) = all.get(at) {
        // `#ifdef __cplusplus` around `extern "C" {`, and around its `}`.
        let guarded = all[at + 1..]
            .iter()
            .take(4)
            .take_while(|it| !it.text.starts_with('#'))
            .map(|it| it.text)
            .collect::<Vec<_>>();
        let is_linkage = token.text.starts_with('#')
            && token.text.contains("cplusplus")
            && matches!(guarded[..], ["extern", _, "{"] | ["}"]);
        let is_macro =
            token.is_word() && (is_macro_like(token.text) || token.text.starts_with("__") || is_attribute(&all[at..]));
        let before = kept.last().map_or(";", |it| it.text);
        let following = all.get(at + 1).map_or("", |next| next.text);
        if let Some(plain) = respelt(before, token.text, &all[at + 1..]) {
            repaired.text.replace_range(token.start..token.start + plain.len(), plain);
        }
        let starts_statement = matches!(before, ";" | "{" | "}" | ":") || before.starts_with('#');
        // `local int open(void)`
        let is_keyword =
            [&QUALIFIERS[..], &SIZES, &STATEMENTS, &OTHER_KEYWORDS].iter().any(|list| list.contains(&token.text));
        let is_extra = token.is_word()
            && token.starts_line
            && starts_statement
            && !is_keyword
            && !is_macro
            && following != ":"
            && !is_macro_like(following)
            && all.get(at + 1).is_some_and(|next| next.is_word())
            && words_in(all[at + 1..].iter(), ["<", ">"]) == 2;
        let end = if is_linkage {
            at + 1 + guarded.len()
        } else if is_macro {
            after_arguments(&all, at)
        } else {
            at + 1
        };
        let next = all.get(end);
        let stands_alone = is_macro
            && token.starts_line
            && starts_statement
            && next.is_none_or(|next| next.starts_line && (next.is_word() || next.text.starts_with(['#', '}', '~'])));
        let is_surplus = is_macro && !stands_alone && {
            let earlier = words_in(kept.iter().rev(), [">", "<"]);
            let later = words_in(all[end..].iter(), ["<", ">"]);
            let is_const_method = before == "const" && kept.iter().rev().nth(1).is_some_and(|it| it.text == ")");
            let follows_declarator =
                matches!(before, ")" | "]" | "override" | "noexcept") || is_const_method || earlier >= 2;
            // `void FAR *start`
            let is_among_words =
                next.is_some_and(|it| it.is_word() || (it.text == "*" && earlier > 0)) && !matches!(before, "*" | "&");
            let ends_declaration =
                next.is_some_and(|next| matches!(next.text, ";" | "{" | "=" | ":") || is_macro_like(next.text));
            let is_class_head = matches!(before, "class" | "struct")
                && later > 0
                && all.get(end + 1).is_some_and(|it| matches!(it.text, "{" | ":" | "final"));
            is_class_head
                || (starts_statement && has_name_in_brackets(&all[end..]))
                || (later > 0 && earlier + later >= 2 && is_among_words)
                || (follows_declarator && ends_declaration && is_declarator_end(&kept))
        };
        let first = if is_linkage { at + 1 } else { at };
        if is_linkage || stands_alone || is_surplus || is_extra {
            let range = all[first].start..all[end - 1].start + all[end - 1].text.len();
            repaired.text.replace_range(range.clone(), &" ".repeat(range.len()));
            repaired.standing.extend(stands_alone.then(|| Span::from(range)));
            at = end;
        } else {
            kept.push(*token);
            at += 1;
        }
    }
    // The grammar takes no braces for a default argument.
    for (at, _) in ["= {},", "= {})"].iter().flat_map(|written| text.match_indices(written)) {
        repaired.text.replace_range(at + 2..at + 4, "0 ");
    }
    repaired
}

/// `printflike(1, 2)` in `void printflike(1, 2) say(char *format, ...)`.
fn is_attribute(tokens: &[Token]) -> bool {
    let is_number = |token: &Token| token.text.starts_with(|c: char| c.is_ascii_digit());
    matches!(tokens, [_, open, first, _, second, close, name, ..]
        if open.text == "(" && is_number(first) && is_number(second) && close.text == ")" && name.is_word())
}

/// `int (open)(void)`
fn has_name_in_brackets(tokens: &[Token]) -> bool {
    let length = tokens.iter().take_while(|token| token.is_word() || token.text == "*").count();
    let texts: Vec<&str> = tokens[length..].iter().take(4).map(|token| token.text).collect();
    length > 0 && matches!(texts[..], ["(", _, ")", "("])
}

/// What to write over a token: one of Qt's own keywords.
fn respelt(before: &str, token: &str, after: &[Token]) -> Option<&'static str> {
    let following = |index: usize| after.get(index).map_or("", |next| next.text);
    match token {
        "slots" if matches!(before, "public" | "protected" | "private") => Some("     "),
        "signals" if following(0) == ":" && following(1) != ":" && matches!(before, ";" | "{" | "}") => Some("public "),
        "emit" if after.first().is_some_and(|next| next.is_word()) && matches!(before, ";" | "{" | "}" | ")") => {
            Some("    ")
        }
        _ => None,
    }
}

/// Whether a macro after these tokens follows a declarator, and neither a cast nor the condition of an `if`.
fn is_declarator_end(tokens: &[Token]) -> bool {
    const LONGEST: usize = 200;
    let statement = tokens
        .iter()
        .rev()
        .take(LONGEST)
        .take_while(|it| !matches!(it.text, ";" | "{" | "}") && !it.text.starts_with('#'));
    let words: Vec<&str> = statement.map(|it| it.text).collect();
    let is_code = |word: &&str| {
        matches!(*word, "if" | "for" | "while" | "?") || (STATEMENTS.contains(word) && *word != "operator")
    };
    let head = words.rsplit(|word| *word == "(").next().unwrap_or_default();
    !head.is_empty()
        && !head.iter().any(is_code)
        && !head.contains(&"=")
        && !matches!(words.first(), Some(&("*" | "&")))
}

#[cfg(test)]
mod tests {
    use super::repair;

    fn words(text: &str) -> String {
        repair(text).text.split_whitespace().collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn macros_that_a_declaration_has_no_room_for_are_blanked() {
        assert_eq!(words("API unsigned int ZCALL open(void) NOEXCEPT;"), "unsigned int open(void) ;");
        assert_eq!(
            words("class API Cart : public Base {\n Q_OBJECT\n int size GUARDED_BY(mu);\n};"),
            "class Cart : public Base { int size ; };"
        );
    }

    #[test]
    fn types_and_constants_in_capitals_stay() {
        for text in
            ["static FILE *open(DWORD flags);", "if (a) CHECK(b); x = (int) LIMIT;", "return A * B;", "int LIMIT = 1;"]
        {
            assert_eq!(words(text), text);
        }
    }
}
