//! The assertions of a test, and how much each one pins down.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::strength::{Reading, Strength};
use crate::project::Lang;
use crate::shortcuts::source::{Kind, Source, Token};
use crate::shortcuts::table::{KEYWORDS, Words};

static STARTS: Words = Words::named("assertion starts");
static ASSERTERS: Words = Words::named("asserters");
static PASSED_MATCHERS: Words = Words::named("passed matchers");
static SCRIPT_ASSERTIONS: Words = Words::named("script assertions");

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
    let is_called = matches!(next, "(" | "." | "!" | "::" | "{" | "<") || (needs_no_bracket && next != "=");
    if !is_called || matches!(previous, "def" | "fn" | "func" | "function" | "fun") {
        return false;
    }
    let (word, is_member) = (plain(token.text), previous == ".");
    let receiver = if is_member { source.before(index, 2) } else { "" };
    let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| word.starts_with(prefix));
    let expects = word.starts_with("expect") && !starts(&["expected", "expecting", "expectation"]);
    let demands = starts(&["should", "must", "wont"]);
    let is_macro = !token.text.contains(char::is_lowercase) && starts(&["require", "check"]);
    let by_language = match source.lang {
        Lang::Python => expects || (receiver == "pytest" && matches!(&*word, "raises" | "warns" | "fail")),
        Lang::Rust => expects && !is_member,
        Lang::Go => {
            let reports = matches!(receiver, "t" | "b" | "tb" | "tt") && starts(&["error", "fatal", "fail"]);
            expects || reports || (word == "require" && next == ".")
        }
        Lang::JavaScript | Lang::TypeScript => {
            let is_bare = matches!(receiver, "t" | "")
                && next == "("
                && (SCRIPT_ASSERTIONS.has(&word) || word.ends_with("equal"));
            (expects && next != ".") || (demands && is_member) || is_bare
        }
        Lang::Java | Lang::Dart => expects || word == "verify",
        Lang::Kotlin | Lang::CSharp => expects || demands || word == "verify",
        _ => expects || (demands && is_member),
    };
    by_language || is_macro || (word == "fail" && !is_member) || (starts(STARTS.all()) && word != "assertionerror")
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
    let mut start = head;
    while is_postfix && start > body.start && head - start < LONGEST_LOOK_BACK {
        let (token, previous) = (&source.tokens[start], &source.tokens[start - 1]);
        if previous.partner >= start || (token.starts_line && token.text != "." && previous.text != ".") {
            break;
        }
        start = previous.partner.max(body.start);
    }
    start..end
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
    let is_statement = source.at(head) == "assert" && !matches!(source.at(head + 1), "." | "!" | "::");
    // The message of `assert x, "why"` asserts nothing.
    let message = source.outermost(span.clone()).find(|index| is_statement && matches!(source.at(*index), "," | ":"));
    let span = span.start..message.unwrap_or(span.end);
    let is_inverted = !span.contains(&head);
    let own = if is_statement || is_inverted { vec![head] } else { matcher_tokens(source, head, span.end) };
    let mut matchers: String = own.iter().map(|index| plain(source.at(*index)) + ".").collect();
    if source.lang == Lang::Dart && matchers == "expect." {
        matchers += "equals.";
    }
    let operands: Vec<Token> =
        span.clone().filter(|index| !own.contains(index)).map(|index| source.tokens[index]).collect();
    let subjects = names(&operands);
    let literals = operands.iter().filter(|token| token.is_literal()).map(Token::content).collect();
    let reading = Reading { matchers: &matchers, operands: &operands, is_inverted };
    let is_on_receiver = source.before(head, 1) == "." && !ASSERTERS.has(source.before(head, 2));
    let is_constant = !is_on_receiver && subjects.iter().all(|name| fixed.contains(name));
    let mut strength = reading.strength(is_constant);
    // `assert (total == 5, "why")` asserts a tuple.
    let is_enclosed =
        source.lang == Lang::Python && is_statement && source.at(head + 1) == "(" && source.past(head + 1) == span.end;
    if is_enclosed && source.outermost(head + 2..span.end - 1).any(|index| source.at(index) == ",") {
        strength = Strength::Vacuous;
    }
    if !is_inverted && is_guarded_by_itself(source, head, &subjects) {
        strength = strength.min(Strength::Exists);
    }
    Assertion { shape: shape(&source.tokens[span.clone()]), tokens: span, strength, subjects, literals, matchers }
}

fn names<'t>(tokens: &[Token<'t>]) -> FxHashSet<&'t str> {
    let is_name = |token: &&Token| token.kind == Kind::Word && !token.is_literal() && !KEYWORDS.has(token.text);
    tokens.iter().filter(is_name).map(|token| token.text).collect()
}

/// The assertion's own words: its head, the links of its chain, and matchers that are passed as arguments.
fn matcher_tokens(source: &Source, head: usize, end: usize) -> Vec<usize> {
    let is_chained = matches!(source.at(head + 1), "(" | "{" | "." | "::");
    let is_link = |index: &usize| match source.at(index - 1) {
        "." | "::" | "->" => is_chained,
        follows => matches!(follows, "to" | "not_to" | "to_not" | "should"),
    };
    let is_argument = |index: &usize| match source.lang {
        Lang::CSharp => source.at(*index) == "Is" || matches!(source.before(*index, 2), "Is" | "Not"),
        Lang::Dart | Lang::Java | Lang::Kotlin => source.at(index - 1) == "," && PASSED_MATCHERS.has(source.at(*index)),
        _ => false,
    };
    let others = source.outermost(head..end).skip(1).filter(is_link).chain((head + 1..end).filter(is_argument));
    [head].into_iter().chain(others.filter(|index| source.tokens[*index].kind == Kind::Word)).collect()
}

/// Whether an assertion runs only under a condition on the very things that it asserts.
fn is_guarded_by_itself(source: &Source, head: usize, subjects: &FxHashSet<&str>) -> bool {
    const LONGEST_CONDITION: usize = 16;
    let mut earlier = (head.saturating_sub(LONGEST_CONDITION)..head).rev();
    let condition =
        earlier.find(|index| matches!(source.at(*index), "if" | "else")).filter(|index| source.at(*index) == "if");
    let tested =
        condition.filter(|_| source.tokens[head].is_conditional).map(|start| names(&source.tokens[start..head]));
    tested.is_some_and(|tested| !tested.is_empty() && tested.is_subset(subjects))
}
