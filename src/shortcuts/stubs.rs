//! Functions that stand in for work not done.

use rustc_hash::FxHashMap;

use super::patterns::Patterns;
use super::source::{Function, Kind, Source};
use super::table::{IDLE_CALLS, Words};
use crate::lang::Lang;
use crate::prose;
use crate::report::{Finding, Rule};

static HOLLOW_CLASSES: Words = Words::named("hollow classes");
static ON_PURPOSE: Words = Words::named("hollow on purpose");
/// A body of more tokens than this does something.
const LONGEST_STUB: usize = 60;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Body {
    Empty,
    Throws,
    Dummy,
    Real,
}

pub fn is_triggered(lang: Lang, window: &str) -> bool {
    let packed: String = window.split_whitespace().collect();
    let has_empty_body = match lang {
        Lang::Python => window.lines().any(|line| {
            matches!(line.split('#').next().and_then(|code| code.split_whitespace().last()), Some("pass" | "..."))
        }),
        Lang::Ruby | Lang::Lua => packed.contains(")end"),
        _ => ["){}", "=>{}", "void{}", ">{}"].iter().any(|empty| packed.contains(empty)),
    };
    has_empty_body || Patterns::of("not implemented", lang).may_be_in(window) || prose::may_mark_unfinished(window)
}

/// `old` is the file before the change, which shows what a function used to do.
pub fn check(source: &Source, old: Option<&Source>, is_shipped: impl Fn(usize) -> bool) -> Vec<Finding> {
    let throws = Patterns::of("not implemented", source.lang);
    let mut uses: FxHashMap<&str, usize> = FxHashMap::default();
    source
        .tokens
        .iter()
        .filter(|token| token.kind == Kind::Word)
        .for_each(|token| *uses.entry(token.text).or_default() += 1);
    let mut was_real: FxHashMap<&str, bool> = FxHashMap::default();
    for (old, function) in old.iter().flat_map(|old| old.functions.iter().map(move |function| (old, function))) {
        let Some(name) = function.name else { continue };
        *was_real.entry(old.at(name)).or_insert(true) &= body_of(old, function, &throws) == Body::Real;
    }
    // A class that has working methods beside several unimplemented ones is a template for its subclasses.
    let mut bodies = vec![(0, 0); source.classes.len()];
    for (function, class) in source.functions.iter().filter_map(|function| Some((function, function.class?))) {
        match body_of(source, function, &throws) {
            Body::Throws => bodies[class].0 += 1,
            Body::Real => bodies[class].1 += 1,
            _ => {}
        }
    }
    let judge = |function: &Function| {
        let is_template = function.class.is_some_and(|class| bodies[class].0 >= 4 && bodies[class].1 >= 4);
        let at = function.name.filter(|name| is_shipped(*name))?;
        let (name, body) = (source.at(at), body_of(source, function, &throws));
        let what = match body {
            Body::Empty => "does nothing",
            Body::Throws => "only says that it is not implemented",
            Body::Dummy => "returns a dummy value under a note that it is unfinished",
            Body::Real => return None,
        };
        let finding = || source.finding(Rule::StubBody, at, name, format!("`{name}` {what}"));
        let setting = Setting {
            was_real: was_real.get(name) == Some(&true),
            is_template,
            is_passed_around: uses.get(name) > Some(&1),
        };
        is_stub(source, function, body, setting)
            .then(|| finding().with_fix("write the body, or say in your report that it is left"))
    };
    source.functions.iter().filter_map(judge).collect()
}

fn body_of(source: &Source, function: &Function, throws: &Patterns) -> Body {
    if function.body.len() > LONGEST_STUB {
        return Body::Real;
    }
    let (mut at, end, mut body) = (function.body.start, function.body.end, Body::Empty);
    while at < end {
        let statement = at..source.statement_end(at, end);
        let tokens = &source.tokens[statement.clone()];
        let callee = tokens
            .iter()
            .take_while(|token| token.text != "(" && token.kind != Kind::Text)
            .filter(|token| token.kind == Kind::Word)
            .last();
        let is_idle = matches!(source.at(at), "pass" | "..." | "_" | ":")
            || (source.at(at + 1) == "void" && source.at(at) == "(");
        let is_plain = |index: usize| {
            let token = &source.tokens[index];
            token.kind == Kind::Mark || token.is_literal() || source.at(index + 1) == ":" || is_empty_value(token.text)
        };
        if tokens.iter().any(|token| token.is_conditional && !source.tokens[function.header.start].is_conditional) {
            return Body::Real;
        } else if !throws.find(source, statement.clone()).is_empty() {
            return Body::Throws;
        } else if is_idle || (tokens.len() == 1 && source.at(at) == "return") {
        } else if statement.clone().all(is_plain)
            || callee.is_some_and(|callee| IDLE_CALLS.has(callee.text) && source.at(at) != "return")
        {
            body = Body::Dummy;
        } else {
            return Body::Real;
        }
        at = statement.end + usize::from(source.at(statement.end) == ";");
    }
    body
}

/// A word that can be part of a value which carries nothing.
fn is_empty_value(word: &str) -> bool {
    const WORDS: &str = "return new Ok Some Vec vec String string Default default from into to_string to_owned HashMap ArrayList \
        List Map Set Collections Optional Promise resolve Task CompletedTask FromResult Future value of empty Empty emptyList \
        emptyMap listOf mapOf list dict set array c std vector int Unit invisible";
    WORDS.split(' ').any(|known| known == word)
}

/// What the rest of the file, and its past, say of a function.
#[derive(Clone, Copy)]
struct Setting {
    was_real: bool,
    is_template: bool,
    is_passed_around: bool,
}

fn is_stub(source: &Source, function: &Function, body: Body, setting: Setting) -> bool {
    let Setting { was_real, is_template, is_passed_around } = setting;
    let name = function.name.map_or("", |name| source.at(name));
    let above = source.gap_before(function.header.start);
    let line_end = source.lines.start_of(source.lines.line_of(function.bytes.end.saturating_sub(1)) + 1);
    let near_above = source.lines.start_of(source.lines.line_of(above.end).saturating_sub(3)).max(above.start);
    let is_marked = source.comments_in(near_above..line_end).any(prose::marks_unfinished);
    let said = source.text[above.start..line_end].to_ascii_lowercase();
    let header = &source.tokens[function.header.clone()];
    let is_declared_hollow =
        header.iter().any(|token| token.text.starts_with("abstract") || matches!(token.text, "overload" | "hookspec"));
    let class_words: Vec<&str> = function
        .class
        .iter()
        .flat_map(|class| &source.tokens[source.classes[*class].header.clone()])
        .map(|token| token.text)
        .collect();
    let is_contract =
        class_words.iter().any(|word| matches!(*word, "Protocol" | "interface" | "protocol" | "trait" | "Interface"));
    if is_declared_hollow || (is_contract && !said.contains("todo")) {
        return false;
    }
    let says_later = body == Body::Throws && ["todo", " yet", "implement me"].iter().any(|word| said.contains(word));
    let invites_override = function.class.is_some()
        && ["override to", "override this", "subclass"].iter().any(|words| said.contains(words));
    if (is_marked || says_later) && !invites_override {
        return true;
    }
    // `override` in the signature says that this is the implementation, not that one is to follow.
    let signature = header.iter().any(|token| token.text.eq_ignore_ascii_case("override"));
    let reasons = if signature { said.replacen("override", "", 1) } else { said }.replace(' ', "_");
    if ON_PURPOSE.is_in(&reasons) || body == Body::Dummy {
        return false;
    }
    let class_name =
        class_words.iter().skip_while(|word| !matches!(**word, "class" | "module" | "object" | "struct")).nth(1);
    let is_hollow_class = class_words.iter().any(|word| matches!(*word, "ABC" | "ABCMeta" | "abstract" | "module"))
        || class_name.is_some_and(|name| HOLLOW_CLASSES.is_in(&name.to_ascii_lowercase()));
    match (body, function.class) {
        (Body::Throws, Some(class))
            if matches!(source.lang, Lang::Python | Lang::Ruby | Lang::JavaScript | Lang::TypeScript | Lang::Php) =>
        {
            // These languages spell an abstract method so.
            was_real
                || !(is_hollow_class
                    || is_template
                    || name.starts_with("__")
                    || is_base(source, class, class_name.copied()))
        }
        (Body::Throws, _) => true,
        _ if source.comments_in(function.bytes.start..line_end).any(|comment| !comment.starts_with(['"', '\''])) => {
            false
        }
        _ if was_real => !is_hollow_class,
        (_, Some(class)) => {
            let has_base = class_words.contains(&"(") || header.iter().any(|token| token.text == "@");
            source.lang == Lang::Python
                && !has_base
                && !is_hollow_class
                && !is_event(name)
                && !is_base(source, class, class_name.copied())
                && takes_work(source, function)
        }
        (_, None) => {
            let is_typed = matches!(source.lang, Lang::C | Lang::Cpp | Lang::Go | Lang::Rust | Lang::Zig | Lang::Bash);
            let first = &source.tokens[function.header.start];
            let is_declared = source.lang == Lang::R || source.before(function.header.start, 1) != ".";
            let is_plain = first.nesting <= 1 && !first.is_conditional && first.text != "@" && is_declared && !is_typed;
            // A function that is passed around in its own file is a deliberate blank.
            is_plain
                && !is_event(name)
                && (source.lang == Lang::Python || takes_work(source, function))
                && (!is_passed_around || takes_work(source, function))
        }
    }
}

/// A name under which doing nothing is usual.
fn is_event(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    name.starts_with('_')
        || [
            "on", "before", "after", "pre_", "post_", "visit", "close", "flush", "setup", "teardown", "cleanup",
            "dispose",
        ]
        .iter()
        .any(|start| name.starts_with(start))
        || HOLLOW_CLASSES.is_in(&name)
        || ["ignore", "nothing", "silent", "discard"].iter().any(|word| name.contains(word))
}

/// Whether a function names a parameter that it is meant to use.
fn takes_work(source: &Source, function: &Function) -> bool {
    let opening = (function.name.unwrap_or_default()..function.header.end).find(|index| source.at(*index) == "(");
    opening.is_some_and(|opening| {
        (opening + 1..source.tokens[opening].partner).any(|index| {
            let (token, follows) = (&source.tokens[index], source.at(index - 1));
            token.kind == Kind::Word
                && matches!(follows, "(" | "," | "$")
                && !token.text.starts_with('_')
                && !matches!(token.text, "self" | "cls")
        })
    })
}

/// Whether a class is extended in its file, or says that it is to be.
fn is_base(source: &Source, class: usize, name: Option<&str>) -> bool {
    let header = &source.classes[class].header;
    let extends = |other: &super::source::Class| {
        other.header != *header && source.tokens[other.header.clone()].iter().any(|token| Some(token.text) == name)
    };
    let opening =
        source.gap_before(header.start).start..source.gap_before(header.end).end.min(source.classes[class].bytes.end);
    let says_so = |comment: &str| {
        let comment = comment.to_ascii_lowercase().replace(' ', "_");
        ON_PURPOSE.is_in(&comment)
            || ["base_", "interface", "implementations"].iter().any(|word| comment.contains(word))
    };
    source.comments_in(opening).any(says_so) || source.classes.iter().any(extends)
}
