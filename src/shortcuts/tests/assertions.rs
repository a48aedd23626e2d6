//! The assertions of a test, and how much each one pins down.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::lang::Lang;
use crate::shortcuts::source::{Kind, Source, Token};
use crate::shortcuts::table::{KEYWORDS, Words};

static STARTS: Words = Words::named("assertion starts");
static EXISTENCE: Words = Words::named("existence matchers");
static PARTIAL: Words = Words::named("partial matchers");
static TRUTH: Words = Words::named("truth matchers");
pub static TOLERANCES: Words = Words::named("tolerances");

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Strength {
    /// It cannot fail.
    Vacuous,
    /// Something is there, or is of some type.
    Exists,
    Truthy,
    /// A bound, a part or a pattern.
    Partial,
    Exact,
}

pub struct Assertion<'t> {
    pub tokens: Range<usize>,
    pub strength: Strength,
    /// Its text without layout, separators and the kind of quotes.
    pub shape: Vec<&'t str>,
    /// The names that it speaks of.
    pub subjects: FxHashSet<&'t str>,
    pub literals: Vec<&'t str>,
    /// Its own words, such as `expect.toequal.`.
    pub matchers: String,
}

pub fn shape<'t>(tokens: &[Token<'t>]) -> Vec<&'t str> {
    tokens.iter().filter(|token| !matches!(token.text, "," | ";")).map(Token::content).collect()
}

fn plain(word: &str) -> String {
    word.trim_start_matches('#').replace('_', "").to_ascii_lowercase()
}

fn starts_assertion(source: &Source, index: usize) -> bool {
    let (token, previous, next) = (&source.tokens[index], source.before(index, 1), source.at(index + 1));
    if token.kind != Kind::Word {
        return source.lang == Lang::Bash && token.starts_line && matches!(token.text, "[" | "[[");
    }
    let needs_no_bracket = matches!(source.lang, Lang::Ruby | Lang::Bash | Lang::Kotlin) || token.text == "assert";
    if !(needs_no_bracket || matches!(next, "(" | "." | "!" | "::" | "{" | "<"))
        || next == "="
        || matches!(previous, "def" | "fn" | "func" | "function" | "fun")
    {
        return false;
    }
    let (word, receiver) = (plain(token.text), if previous == "." { source.before(index, 2) } else { "" });
    let is_script = matches!(source.lang, Lang::JavaScript | Lang::TypeScript);
    let is_capitals = !token.text.contains(char::is_lowercase);
    let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| word.starts_with(prefix));
    (starts(STARTS.all()) && !word.starts_with("assertionerror"))
        || (word.starts_with("expect")
            && !starts(&["expected", "expecting", "expectation"])
            && !(source.lang == Lang::Rust && previous == ".")
            && !(is_script && next == "."))
        || (starts(&["should", "must", "wont"])
            && (previous == "." || source.lang == Lang::Kotlin)
            && !matches!(source.lang, Lang::Go | Lang::Python | Lang::Rust | Lang::Java))
        || (is_capitals && starts(&["require", "check"]))
        || (receiver == "pytest" && matches!(&*word, "raises" | "warns" | "fail"))
        || (source.lang == Lang::Go
            && ((word == "require" && next == ".")
                || (matches!(receiver, "t" | "b" | "tb" | "tt") && starts(&["error", "fatal", "fail"]))))
        || (matches!(source.lang, Lang::Java | Lang::Kotlin | Lang::Dart | Lang::CSharp) && word == "verify")
        || (word == "fail" && previous != ".")
        || (is_script
            && matches!(receiver, "t" | "")
            && next == "("
            && (matches!(&*word, "ok" | "is" | "true" | "false" | "same" | "throws" | "rejects" | "truthy" | "match")
                || word.ends_with("equal")))
}

pub fn assertions<'t>(source: &Source<'t>, body: Range<usize>) -> Vec<Assertion<'t>> {
    let mut spans: Vec<(usize, Range<usize>)> = Vec::new();
    for head in body.clone().filter(|index| starts_assertion(source, *index)) {
        let is_same_chain =
            spans.last().is_some_and(|(earlier, _)| head - earlier == 2 && matches!(source.at(head - 1), "." | "::"));
        if !is_same_chain {
            spans.push((head, span(source, head, &body)));
        }
    }
    let stop = early_return(source, &body).unwrap_or(body.end);
    let fixed = fixed_names(source, &body, &spans);
    let describe = |(head, tokens): (usize, Range<usize>)| {
        let mut assertion = describe(source, head, tokens, &fixed);
        if head > stop || (source.tokens[head].is_inert && !assertion.matchers.contains("fail")) {
            assertion.strength = Strength::Vacuous;
        }
        assertion
    };
    spans.into_iter().map(describe).collect()
}

/// A `return` that always ends the test before the end of its body.
pub fn early_return(source: &Source, body: &Range<usize>) -> Option<usize> {
    source.outermost(body.clone()).find(|index| {
        let (token, next) = (&source.tokens[*index], index + 1 + usize::from(source.at(index + 1) == ";"));
        let is_own = token.nesting <= source.tokens[body.start].nesting
            && matches!(source.at(body.start), word if word != "def" && word != "async");
        token.text == "return"
            && token.starts_line
            && !token.is_conditional
            && is_own
            && next < body.end
            && source.tokens[next].starts_line
    })
}

fn span(source: &Source, head: usize, body: &Range<usize>) -> Range<usize> {
    const LONGEST_LOOK_BACK: usize = 80;
    let earlier = || (body.start.max(head.saturating_sub(LONGEST_LOOK_BACK))..head).rev();
    let word = plain(source.at(head));
    // A call that only reports a failure: what is asserted is the condition of the `if` around it.
    if source.tokens[head].is_conditional && ["error", "fatal", "fail"].iter().any(|verb| word.starts_with(verb)) {
        let condition = earlier().find(|index| matches!(source.at(*index), "if" | "case" | "default"));
        let block = |start: usize| {
            (start..head).rfind(|index| {
                matches!(source.at(*index), "{" | ":") && (source.at(*index) == ":" || source.past(*index) > head)
            })
        };
        if let Some((start, end)) = condition.and_then(|start| Some((start, block(start)?))) {
            return start..end;
        }
    }
    let end = source.statement_end(head, body.end);
    // A callback's own assertions are found by themselves, and so is the next link of a chain.
    let next_link = source
        .outermost(head..end)
        .skip(3)
        .find(|index| source.at(*index) == source.at(head) && source.at(index - 1) == ".");
    let end = next_link.map_or(end, |link| link - 1);
    let is_postfix =
        ["should", "must", "wont", "assertcalled", "assertnotcalled"].iter().any(|verb| word.starts_with(verb));
    let start = earlier()
        .find(|index| source.tokens[*index].starts_line)
        .filter(|_| is_postfix && !source.tokens[head].starts_line);
    start.unwrap_or(head)..end
}

/// Names that the test binds to a literal and then uses only in assertions.
fn fixed_names<'t>(source: &Source<'t>, body: &Range<usize>, spans: &[(usize, Range<usize>)]) -> FxHashSet<&'t str> {
    let mut is_fixed: FxHashMap<&str, bool> = FxHashMap::default();
    let mut spans = spans.iter().peekable();
    for index in body.clone().filter(|index| source.tokens[*index].kind == Kind::Word) {
        while spans.next_if(|(_, span)| span.end <= index).is_some() {}
        if !spans.peek().is_some_and(|(_, span)| span.contains(&index)) {
            let is_bound = matches!(source.at(index + 1), "=" | ":=" | "<-")
                && !matches!(source.before(index, 1), "." | "," | "(" | "->");
            let is_literal = is_bound
                && source.tokens.get(index + 2).is_some_and(|value| value.is_literal() && !value.text.contains('{'))
                && source.statement_end(index + 2, body.end) == index + 3;
            is_fixed.entry(source.at(index)).and_modify(|fixed| *fixed = false).or_insert(is_literal);
        }
    }
    is_fixed.into_iter().filter_map(|(name, is_fixed)| is_fixed.then_some(name)).collect()
}

fn describe<'t>(source: &Source<'t>, head: usize, span: Range<usize>, fixed: &FxHashSet<&str>) -> Assertion<'t> {
    let is_keyword_form = source.at(head) == "assert" && !matches!(source.at(head + 1), "." | "!" | "::");
    // The message of `assert x, "why"` asserts nothing.
    let message =
        source.outermost(span.clone()).find(|index| is_keyword_form && matches!(source.at(*index), "," | ":"));
    let span = span.start..message.unwrap_or(span.end);
    let mut own: Vec<usize> = vec![head];
    if !is_keyword_form && span.contains(&head) {
        let is_link = |index: &usize| {
            let follows = source.at(index - 1);
            source.tokens[*index].kind == Kind::Word
                && (matches!(follows, "." | "::" | "->" | "to" | "not_to" | "to_not" | "should")
                    && (source.at(head + 1) == "("
                        || source.at(head + 1) == "{"
                        || *index <= head + 6 && matches!(source.at(head + 1), "." | "::")
                        || follows != "."))
        };
        own.extend(source.outermost(head..span.end).skip(1).filter(is_link));
        let is_matcher = |index: &usize| {
            let word = source.at(*index);
            let is_dart = source.lang == Lang::Dart
                && (word.starts_with("is")
                    || matches!(word, "equals" | "contains" | "greaterThan" | "lessThan" | "anything"))
                && source.at(index - 1) == ",";
            is_dart
                || matches!(word, "notNullValue" | "equalTo" | "anything")
                || (source.lang == Lang::CSharp
                    && (word == "Is"
                        || source.at(index - 1) == "." && matches!(source.before(*index, 2), "Is" | "Not")))
        };
        own.extend((head + 1..span.end).filter(is_matcher));
    }
    let mut matchers: String = own.iter().map(|index| plain(source.at(*index)) + ".").collect();
    if source.lang == Lang::Dart && matchers == "expect." {
        matchers += "equals.";
    }
    let operands: Vec<Token> =
        span.clone().filter(|index| !own.contains(index)).map(|index| source.tokens[index]).collect();
    let is_name = |token: &&Token| token.kind == Kind::Word && !token.is_literal() && !KEYWORDS.has(token.text);
    let subjects: FxHashSet<&str> = operands.iter().filter(is_name).map(|token| token.text).collect();
    let literals = operands.iter().filter(|token| token.is_literal()).map(Token::content).collect();
    let strength = match cannot_fail(source, head, &operands, &subjects, fixed, &matchers) {
        true => Strength::Vacuous,
        false => strength(&matchers, &operands, !span.contains(&head)),
    };
    Assertion { shape: shape(&source.tokens[span.clone()]), tokens: span, strength, subjects, literals, matchers }
}

fn cannot_fail(
    source: &Source,
    head: usize,
    operands: &[Token],
    subjects: &FxHashSet<&str>,
    fixed: &FxHashSet<&str>,
    matchers: &str,
) -> bool {
    let words: Vec<&str> = operands
        .iter()
        .map(|token| token.text)
        .filter(|text| !matches!(*text, "(" | ")" | "." | "!" | "$" | "::" | "t" | "->"))
        .collect();
    let is_on_receiver = source.before(head, 1) == "."
        && !matches!(
            source.before(head, 2),
            "self" | "t" | "testing" | "std" | "lu" | "luaunit" | "Assert" | "Assertions"
        );
    let is_standard =
        ["true", "false", "eq", "same", "be.", "ok.", "is.", "that", "null", "nil", "none", "identical", "defined"]
            .iter()
            .any(|word| matchers.contains(word))
            || matchers.matches('.').count() == 1
                && ["assert.", "expect.", "require.", "check."].iter().any(|plain| matchers.ends_with(plain))
                && !matchers.contains("fail");
    let has_values = operands.iter().any(|token| token.kind == Kind::Text && token.text.contains(['{', '$']))
        || operands.iter().any(|token| matches!(token.text, "self" | "this"));
    let always_fails = matches!(words.first(), Some(&("false" | "False" | "0")))
        && !matchers.contains("false")
        && !matchers.contains("eq")
        && !matchers.contains("be.");
    let is_constant = !words.is_empty()
        && subjects.iter().all(|name| fixed.contains(name))
        && !has_values
        && !always_fails
        && !is_on_receiver;
    let sides: Vec<&[&str]> = words.split(|word| matches!(*word, "==" | "===" | "," | "is")).collect();
    let is_reflexive = match (&sides[..], &words[..]) {
        ([left, right], _) => left == right && left.len() == 1,
        (_, [left, right]) => left == right,
        _ => false,
    };
    let is_waived =
        words.windows(2).any(|pair| matches!(pair, ["or" | "||", "True" | "true"] | ["True" | "true", "or" | "||"]));
    is_standard
        && (is_constant
            || is_waived
            || (is_reflexive
                && !matchers.contains("not")
                && operands.iter().filter(|token| token.text == "(").count() <= matchers.matches('.').count()))
}

/// `is_inverted`: the operands are the condition under which the test fails.
fn strength(matchers: &str, operands: &[Token], is_inverted: bool) -> Strength {
    let texts: Vec<&str> = operands.iter().map(|token| token.text).collect();
    let has = |words: &[&str]| texts.iter().any(|text| words.contains(text));
    let has_pair = |first: &[&str], second: &[&str]| {
        texts.windows(2).any(|pair| first.contains(&pair[0]) && second.contains(&pair[1]))
    };
    let nothing = ["None", "null", "nil", "undefined", "nullptr", "NULL", "\"\""];
    let joined = matchers[..matchers.len() - 1].replace('.', "") + ".";
    if ["raise", "throw", "reject", "panic", "expecterror", "expectexception"].iter().any(|word| joined.contains(word))
        && !EXISTENCE.is_in(&joined)
    {
        let is_open = has(&["Exception", "BaseException", "Throwable"])
            || texts.ends_with(&["(", ")"]) && matchers.matches('.').count() > 1;
        let has_message = operands.iter().any(|token| token.kind == Kind::Text);
        return if is_open {
            Strength::Exists
        } else if has_message {
            Strength::Exact
        } else {
            Strength::Partial
        };
    }
    let (equal, unequal): (&[&str], &[&str]) = (&["==", "===", "is", "-eq", "="], &["!=", "!==", "~=", "-ne"]);
    let (equal, unequal) = if is_inverted { (unequal, equal) } else { (equal, unequal) };
    let is_boolean = is_inverted
        || TRUTH.is_in(&joined)
        || (matchers.matches('.').count() == 1
            && [
                "assert.",
                "expect.",
                "require.",
                "check.",
                "xctassert.",
                "testassert.",
                "stopifnot.",
                "debugassert.",
                "ok.",
                "[.",
                "[[.",
            ]
            .contains(&matchers));
    if !is_boolean {
        let against_nothing = (joined.contains("not") || joined.ends_with("ne.")) && has(&nothing);
        let above_zero =
            (joined.contains("greater") || joined.contains("gt") || joined.contains("above")) && has(&["0"]);
        return match () {
            () if EXISTENCE.is_in(&joined)
                || against_nothing
                || above_zero
                || has(&["typeof"])
                || has_pair(&["."], &["any"]) && texts.len() < 14 =>
            {
                Strength::Exists
            }
            () if PARTIAL.is_in(&joined) || has(&["objectContaining", "arrayContaining", "stringContaining"]) => {
                Strength::Partial
            }
            () if has(&["true", "True", "TRUE"]) && operands.iter().filter(|token| token.is_literal()).count() == 1 => {
                Strength::Truthy
            }
            () => Strength::Exact,
        };
    }
    let is_negated = has(&["not"]) || texts.iter().skip(1).any(|text| *text == "!");
    let only_exists = has_pair(unequal, &nothing)
        || has_pair(&["not", "is not"], &nothing)
        || has_pair(&[">", ">="], &["0"])
        || (is_inverted
            && (has_pair(&["=="], &["0"]) && has(&["len"]) || has(&["err"]) && has(&["nil"]) && texts.len() < 6))
        || (is_negated && has(&["is_empty", "isEmpty", "empty", "empty?", "is.null", "nil?"]))
        || has(&[
            "isinstance",
            "instanceof",
            "typeof",
            "hasattr",
            "callable",
            "is_ok",
            "is_some",
            "is_err",
            "isPresent",
            "isArray",
            "-n",
        ]);
    let is_equality = (has(equal) && !has_pair(&["is"], &["not"]))
        || has(&["equals", "Equal", "DeepEqual", "eql", "strcmp", "identical"]);
    match () {
        () if is_equality && has_pair(equal, &["True", "true", "TRUE"]) => Strength::Truthy,
        () if is_equality && !is_inverted && has(&["or", "||"]) => Strength::Partial,
        () if is_equality && !has(&["typeof"]) && !(is_inverted && only_exists) => Strength::Exact,
        () if only_exists => Strength::Exists,
        () if has(unequal)
            || has(&[
                "in",
                "not in",
                "<",
                ">",
                "<=",
                ">=",
                "=~",
                "-gt",
                "-ge",
                "-lt",
                "contains",
                "Contains",
                "includes",
                "include?",
                "startswith",
                "endswith",
                "starts_with",
                "HasPrefix",
            ]) =>
        {
            Strength::Partial
        }
        () if is_negated && !is_inverted => Strength::Exact,
        () => Strength::Truthy,
    }
}
