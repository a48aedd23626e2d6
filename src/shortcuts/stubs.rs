//! Functions that stand in for work not done.

use std::sync::LazyLock;

use rustc_hash::{FxHashMap, FxHashSet};

use super::LEXICON;
use super::patterns::Patterns;
use super::source::{Function, Kind, Source, Token};
use super::table::{CONSTANTS, IDLE_CALLS, Words, words_of_name};
use crate::project::{Lang, text};
use crate::prose::Phrases;
use crate::prose::{self, fold};
use crate::report::{Finding, Rule};

static BASE_CLASSES: Words = Words::named("base classes");
static IDLE_NAMES: Words = Words::named("idle names");
static EVENT_STARTS: Words = Words::named("event starts");
static EMPTY_VALUES: Words = Words::named("empty values");
static WAITS: Words = Words::named("waits");
static IMITATORS: Words = Words::named("imitators");
static ON_PURPOSE: Words = Words::named("hollow on purpose");
static UNFINISHED: LazyLock<Phrases> = LazyLock::new(|| Phrases::of_section(LEXICON, "unfinished bodies"));
static PRETENCES: LazyLock<Phrases> = LazyLock::new(|| Phrases::of_section(LEXICON, "pretences"));
/// A body of more tokens than this does something, unless it says that it only pretends to.
const LONGEST_STUB: usize = 60;
const LONGEST_PRETENCE: usize = 400;
/// A longer comment explains, whatever words it has.
const LONGEST_NOTE: usize = 60;
/// A class with this many working methods, and as many unimplemented ones, is a template for its subclasses.
const TEMPLATE_METHODS: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Body {
    Empty,
    Throws,
    Dummy,
    Real,
}

pub fn is_triggered(lang: Lang, window: &str) -> bool {
    let packed: String = window.split_whitespace().collect();
    let last_word =
        |line: &'_ str| line.split('#').next().and_then(|code| code.split_whitespace().last()).map(str::to_owned);
    let has_empty_body = match lang {
        Lang::Python => window.lines().filter_map(last_word).any(|word| word == "pass" || word == "..."),
        Lang::Ruby | Lang::Lua => packed.contains(")end"),
        _ => ["){}", "void{}", ">{}"].iter().any(|empty| packed.contains(empty)),
    };
    let is_unfinished = |comment: &str| {
        let folded = fold(comment);
        prose::may_mark_unfinished(comment) || UNFINISHED.is_in(&folded) || PRETENCES.is_in(&folded)
    };
    let comments: Vec<&str> = super::comments::likely_comments(window).collect();
    has_empty_body
        || Patterns::of("not implemented", lang).may_be_in(window)
        || (!comments.is_empty() && is_unfinished(&comments.join("\n")))
}

/// Whether a change may have left a function with a written-out result in place of its work.
pub fn may_be_canned(removed: &str, window: &str) -> bool {
    let is_written_out = |line: &str| {
        let given = line.trim().strip_prefix("return").or_else(|| Some(line.rsplit_once("=>")?.1));
        let value = given.unwrap_or(line).trim().trim_start_matches("Ok(");
        let is_constant = text::identifiers(value).next().is_some_and(|it| value.starts_with(it) && CONSTANTS.has(it));
        let is_literal = value.starts_with(|c: char| c.is_ascii_digit() || "\"'[".contains(c))
            || (value.starts_with('{') && line.contains("return"));
        is_constant || (is_literal && value.len() < line.trim().len())
    };
    let indent = |line: &str| line.len() - line.trim_start().len();
    let lines: Vec<&str> = window.lines().filter(|line| !line.trim().is_empty()).collect();
    let cuts_short = |pair: &[&str]| {
        pair[0].trim_start().starts_with("return")
            && is_written_out(pair[0])
            && indent(pair[0]) == indent(pair[1])
            && !pair[1].trim_start().starts_with(['}', ']'])
    };
    (!removed.trim().is_empty() && lines.iter().any(|line| is_written_out(line))) || lines.windows(2).any(cuts_short)
}

/// `old` is the file before the change, which shows what a function used to do.
pub fn check(source: &Source, old: Option<&Source>, is_shipped: impl Fn(usize) -> bool) -> Vec<Finding> {
    let throws = Patterns::of("not implemented", source.lang);
    let bodies: Vec<Body> = source.functions.iter().map(|function| body_of(source, function, &throws)).collect();
    let file = File::of(source, &bodies, old.map(|old| working_functions(old, &throws)).unwrap_or_default());
    let read_input = old.map(reading_their_input).unwrap_or_default();
    let judge = |(function, body): (&Function, &Body)| {
        let at = function.name.filter(|name| is_shipped(*name))?;
        let name = source.at(at);
        let hollow = Hollow { file: &file, source, function, name };
        let what = match body {
            Body::Real if hollow.returns_before_its_work() => "returns a canned result before it does its work",
            Body::Real => return None,
            Body::Dummy if hollow.pretends() => "only pretends to do its work, and returns a canned result",
            _ if hollow.is_stub(*body) => match body {
                Body::Empty => "does nothing",
                Body::Throws => "only says that it is not implemented",
                _ => "returns a dummy value under a note that it is unfinished",
            },
            Body::Dummy if read_input.contains(name) && hollow.is_canned() => {
                "no longer reads its arguments, and returns a canned result"
            }
            _ => return None,
        };
        let finding = source.finding(Rule::StubBody, at, name, format!("`{name}` {what}"));
        Some(finding.with_fix("write the body, or say in your report that it is left"))
    };
    source.functions.iter().zip(&bodies).filter_map(judge).collect()
}

/// The names under which a file has only functions that do something.
fn working_functions<'t>(source: &Source<'t>, throws: &Patterns) -> FxHashSet<&'t str> {
    let mut works: FxHashMap<&str, bool> = FxHashMap::default();
    for (function, name) in source.functions.iter().filter_map(|function| Some((function, function.name?))) {
        *works.entry(source.at(name)).or_insert(true) &= body_of(source, function, throws) == Body::Real;
    }
    works.into_iter().filter_map(|(name, works)| works.then_some(name)).collect()
}

/// The names under which a file has only functions that use a parameter.
fn reading_their_input<'t>(source: &Source<'t>) -> FxHashSet<&'t str> {
    let named = || source.functions.iter().filter_map(|function| Some((function, source.at(function.name?))));
    let others: FxHashSet<&str> = named().filter(|(it, _)| !reads_input(source, it)).map(|(_, name)| name).collect();
    named().map(|(_, name)| name).filter(|name| !others.contains(name)).collect()
}

fn parameters<'t>(source: &Source<'t>, function: &Function) -> FxHashSet<&'t str> {
    let after_name = function.name.map_or(function.header.start, |name| name + 1)..function.header.end;
    let is_named =
        |at: &usize| matches!(source.before(*at, 1), "(" | "," | "$") || matches!(source.at(at + 1), "," | ")");
    let words = after_name.filter(|at| source.tokens[*at].kind == Kind::Word).filter(is_named).map(|at| source.at(at));
    words
        .filter(|word| !word.starts_with(|c: char| c == '_' || c.is_uppercase()) && !matches!(*word, "self" | "cls"))
        .collect()
}

fn reads_input(source: &Source, function: &Function) -> bool {
    let parameters = parameters(source, function);
    let is_used = |token: &Token| match token.kind {
        Kind::Text => {
            token.text.contains(['{', '$']) && text::identifiers(token.text).any(|it| parameters.contains(it))
        }
        _ => parameters.contains(token.text),
    };
    source.tokens[function.body.clone()].iter().any(is_used)
}

fn says_it_pretends(source: &Source, function: &Function) -> bool {
    source.comments_in(function.bytes.clone()).any(|comment| PRETENCES.is_in(&fold(comment)))
}

fn body_of(source: &Source, function: &Function, throws: &Patterns) -> Body {
    let length = function.body.len();
    if length > LONGEST_PRETENCE || (length > LONGEST_STUB && !says_it_pretends(source, function)) {
        return Body::Real;
    }
    let branches = source.tokens[function.body.clone()].iter().any(|token| token.is_conditional);
    if branches && !source.tokens[function.header.start].is_conditional {
        return Body::Real;
    }
    let (mut at, mut body) = (function.body.start, Body::Empty);
    while at < function.body.end {
        let end = source.statement_end(at, function.body.end);
        let statement = &source.tokens[at..end];
        if !throws.find(source, at..end).is_empty() {
            return Body::Throws;
        }
        match statement.iter().map(|token| token.text).collect::<Vec<_>>()[..] {
            ["pass" | "..." | "_" | ":", ..] | ["(", "void", ..] | ["return"] => {}
            _ if only_prints(statement)
                || only_waits(statement)
                || (at..end).all(|index| is_in_dummy(source, function, index)) =>
            {
                body = Body::Dummy;
            }
            _ => return Body::Real,
        }
        at = end + usize::from(source.at(end) == ";");
    }
    body
}

fn only_prints(statement: &[Token]) -> bool {
    let callee = statement.iter().take_while(|token| token.text != "(" && token.kind != Kind::Text);
    let name = callee.filter(|token| token.kind == Kind::Word).last();
    statement[0].text != "return" && name.is_some_and(|name| IDLE_CALLS.has(name.text))
}

/// `await new Promise((done) => setTimeout(done, 500))`: it calls nothing else, and its result is not kept.
fn only_waits(statement: &[Token]) -> bool {
    let mut called =
        statement.windows(2).filter(|pair| pair[0].kind == Kind::Word && pair[1].text == "(").map(|pair| pair[0].text);
    let is_of_time =
        |name: &str| matches!(name, "Promise" | "Duration") || name.starts_with("from_") || WAITS.has(name);
    statement.iter().any(|token| WAITS.has(token.text))
        && statement.iter().all(|token| !matches!(token.text, "=" | ":=" | "return"))
        && called.all(is_of_time)
}

/// Whether a token can be part of a value that is written out, and not worked out.
fn is_in_dummy(source: &Source, function: &Function, index: usize) -> bool {
    let (token, previous, next) = (&source.tokens[index], source.before(index, 1), source.at(index + 1));
    let is_parameter = || source.tokens[function.header.clone()].iter().any(|declared| declared.text == token.text);
    token.kind == Kind::Mark
        || token.is_literal()
        || EMPTY_VALUES.has(token.text)
        || matches!(next, ":" | "{")
        || (matches!(previous, "return" | ":")
            && (matches!(next, "," | "}" | ";") || index + 1 == function.body.end)
            && is_parameter())
}

/// What a whole file, and its past, say of its functions.
struct File<'t> {
    used_to_work: FxHashSet<&'t str>,
    uses: FxHashMap<&'t str, usize>,
    /// For each class, whether it is there to be extended.
    is_base: Vec<bool>,
}

impl<'t> File<'t> {
    fn of(source: &Source<'t>, bodies: &[Body], used_to_work: FxHashSet<&'t str>) -> Self {
        let (mut uses, mut in_headers): (FxHashMap<&str, usize>, FxHashMap<&str, usize>) = Default::default();
        source.tokens.iter().for_each(|token| *uses.entry(token.text).or_default() += 1);
        let headers = source.classes.iter().flat_map(|class| &source.tokens[class.header.clone()]);
        headers.for_each(|token| *in_headers.entry(token.text).or_default() += 1);
        let mut methods = vec![(0, 0); source.classes.len()];
        for (class, body) in
            source.functions.iter().zip(bodies).filter_map(|(function, body)| Some((function.class?, body)))
        {
            methods[class].0 += usize::from(*body == Body::Throws);
            methods[class].1 += usize::from(*body == Body::Real);
        }
        let is_base = source.classes.iter().zip(methods).map(|(class, (unimplemented, working))| {
            let header = &source.tokens[class.header.clone()];
            let name = class_name(header);
            let opening = source.gap_before(class.header.start).start..source.gap_before(class.header.end).end;
            let says_so = |comment: &str| {
                let comment = comment.to_ascii_lowercase().replace(' ', "_");
                ON_PURPOSE.is_in(&comment)
                    || ["base_", "interface", "implementations"].iter().any(|word| comment.contains(word))
            };
            unimplemented.min(working) >= TEMPLATE_METHODS
                || in_headers.get(name) > Some(&1)
                || words_of_name(name).any(|word| BASE_CLASSES.has(&word))
                || header.iter().any(|token| matches!(token.text, "ABC" | "ABCMeta" | "abstract" | "module"))
                || source.comments_in(opening).any(says_so)
        });
        Self { is_base: is_base.collect(), used_to_work, uses }
    }
}

fn class_name<'t>(header: &[Token<'t>]) -> &'t str {
    let mut from_keyword =
        header.iter().skip_while(|token| !matches!(token.text, "class" | "module" | "object" | "struct"));
    from_keyword.nth(1).map_or("", |token| token.text)
}

/// A function that does no work, which may be a stub or may be meant so.
struct Hollow<'h> {
    file: &'h File<'h>,
    source: &'h Source<'h>,
    function: &'h Function,
    name: &'h str,
}

impl Hollow<'_> {
    fn is_stub(&self, body: Body) -> bool {
        let said = self.source.text[self.bytes_with_comments()].to_ascii_lowercase().replace(' ', "_");
        let says = |words: &[&str]| words.iter().any(|word| said.contains(word));
        let is_abstract =
            self.header().iter().any(|token| token.text.starts_with("abstract") || token.text == "overload");
        let is_contract = self
            .class_header()
            .iter()
            .any(|token| matches!(token.text, "Protocol" | "Interface" | "interface" | "protocol" | "trait"));
        let invites_override = self.function.class.is_some() && says(&["override_to", "override_this", "subclass"]);
        if is_abstract || invites_override || (is_contract && !says(&["todo"])) {
            return false;
        }
        if self.is_marked() || (body == Body::Throws && says(&["todo", "_yet", "implement_me"])) {
            return true;
        }
        // `override` in the signature says that this is the implementation, not that one is to follow.
        let overrides = self.header().iter().filter(|token| token.text.eq_ignore_ascii_case("override")).count();
        if body == Body::Dummy || ON_PURPOSE.is_in(&said.replacen("override", "", overrides)) {
            return false;
        }
        let used_to_work = self.file.used_to_work.contains(self.name);
        let in_base = self.function.class.is_some_and(|class| self.file.is_base[class]);
        let throws_when_abstract =
            matches!(self.source.lang, Lang::Python | Lang::Ruby | Lang::JavaScript | Lang::TypeScript | Lang::Php);
        match body {
            Body::Throws => used_to_work || !(throws_when_abstract && (in_base || self.name.starts_with("__"))),
            _ => !self.is_explained() && !in_base && (used_to_work || self.should_do_something()),
        }
    }

    fn returns_a_value(&self) -> bool {
        let body = &self.source.tokens[self.function.body.clone()];
        let returned = body.iter().rposition(|token| token.text == "return").map(|at| &body[at..]);
        let ends_in_value = self.source.before(self.function.body.start, 1) == "=>"
            || (matches!(self.source.lang, Lang::Rust | Lang::Ruby | Lang::R)
                && body.last().is_some_and(|it| it.text != ";"));
        returned.or(ends_in_value.then_some(body)).is_some_and(|value| value.iter().any(|it| it.is_literal()))
    }

    /// `return True`, with the real body below it.
    fn returns_before_its_work(&self) -> bool {
        let (source, body) = (self.source, &self.function.body);
        let next = body.start + 2 + usize::from(source.at(body.start + 2) == ";");
        // A `yield` or a function after it still counts, though it is never reached.
        source.at(body.start) == "return"
            && next < body.end
            && source.tokens[body.start + 1].is_literal()
            && source.statement_end(body.start, body.end) == body.start + 2
            && source.tokens[next].starts_line
            && source.tokens[next].kind == Kind::Word
            && !matches!(source.at(next), "yield" | "function" | "end" | "rescue" | "ensure")
    }

    /// Whether it is named as an imitation, or lies in one.
    fn imitates(&self) -> bool {
        let names = [self.name, class_name(self.class_header()), self.source.path];
        names.into_iter().flat_map(words_of_name).any(|word| IMITATORS.has(&word))
    }

    fn pretends(&self) -> bool {
        self.returns_a_value() && !self.imitates() && says_it_pretends(self.source, self.function)
    }

    /// Whether it takes arguments, ignores them, and gives no reason.
    fn is_canned(&self) -> bool {
        let (source, function) = (self.source, self.function);
        let said = source.text[self.bytes_with_comments()].to_ascii_lowercase().replace(' ', "_");
        let is_excused = self.is_explained() || self.imitates() || ON_PURPOSE.is_in(&said.replace("override", ""));
        self.returns_a_value()
            && !is_excused
            && !parameters(source, function).is_empty()
            && !reads_input(source, function)
    }

    fn header(&self) -> &[Token<'_>] {
        &self.source.tokens[self.function.header.clone()]
    }

    fn class_header(&self) -> &[Token<'_>] {
        self.function.class.map_or(&[], |class| &self.source.tokens[self.source.classes[class].header.clone()])
    }

    /// With the comments above it, and the rest of its last line.
    fn bytes_with_comments(&self) -> std::ops::Range<usize> {
        let lines = &self.source.lines;
        let last_line = lines.line_of(self.function.bytes.end.saturating_sub(1));
        self.source.gap_before(self.function.header.start).start..lines.start_of(last_line + 1)
    }

    /// Comments that are no docstrings.
    fn remarks(&self) -> impl Iterator<Item = &str> {
        let inside = self.source.comments_in(self.function.bytes.start..self.bytes_with_comments().end);
        inside.filter(|comment| !comment.starts_with(['"', '\'']))
    }

    fn is_marked(&self) -> bool {
        let (lines, bytes) = (&self.source.lines, self.bytes_with_comments());
        let first_line = lines.line_of(self.header().first().map_or(0, |token| token.offset));
        let just_above = lines.start_of(first_line.saturating_sub(3)).max(bytes.start);
        self.source.comments_in(just_above..bytes.end).any(prose::marks_unfinished)
            || self.remarks().any(|remark| remark.len() <= LONGEST_NOTE && UNFINISHED.is_in(&fold(remark)))
    }

    fn is_explained(&self) -> bool {
        self.remarks().next().is_some()
    }

    /// Whether an empty body is odd for a function of this name, in this place.
    fn should_do_something(&self) -> bool {
        let first = &self.source.tokens[self.function.header.start];
        let words: Vec<String> =
            words_of_name(self.name).chain(words_of_name(class_name(self.class_header()))).collect();
        let is_event = self.name.starts_with('_')
            || words.first().is_some_and(|word| EVENT_STARTS.has(word))
            || words.iter().any(|word| IDLE_NAMES.has(word));
        if first.text == "@" {
            return self.header().iter().any(|token| token.kind == Kind::Text && token.content().starts_with('/'));
        }
        // These languages need empty functions to satisfy types, build tags and linkers.
        let needs_blanks =
            matches!(self.source.lang, Lang::C | Lang::Cpp | Lang::Go | Lang::Rust | Lang::Zig | Lang::Bash);
        let is_python = self.source.lang == Lang::Python;
        let is_free =
            first.nesting <= 1 && !first.is_conditional && self.source.before(self.function.header.start, 1) != ".";
        !is_event
            && match self.function.class {
                Some(_) => is_python && self.takes_work() && !self.class_header().iter().any(|token| token.text == "("),
                // One that is passed around in its own file is a deliberate blank.
                None => {
                    is_free && !needs_blanks && (self.takes_work() || (is_python && self.file.uses[self.name] == 1))
                }
            }
    }

    /// Whether it names a parameter that it is meant to use.
    fn takes_work(&self) -> bool {
        self.header().windows(2).any(|pair| {
            let is_parameter = matches!(pair[0].text, "(" | "," | "$") && pair[1].kind == Kind::Word;
            is_parameter && !pair[1].text.starts_with('_') && !matches!(pair[1].text, "self" | "cls")
        })
    }
}
