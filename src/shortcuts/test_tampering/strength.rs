//! How much an assertion pins down.

use super::truisms;
use crate::shortcuts::source::{Kind, Token};
use crate::shortcuts::table::Words;

static EXISTENCE: Words = Words::named("existence matchers");
static PARTIAL: Words = Words::named("partial matchers");
static SIZE: Words = Words::named("size matchers");
static TRUTH: Words = Words::named("truth matchers");
static FAILURE: Words = Words::named("failure matchers");
static COMPARING: Words = Words::named("comparing matchers");
static PLAIN: Words = Words::named("plain assertions");
static NOTHING: Words = Words::named("nothing");
static EXISTENCE_TESTS: Words = Words::named("existence tests");
static EMPTINESS_TESTS: Words = Words::named("emptiness tests");
static EQUALITY_TESTS: Words = Words::named("equality tests");
static PARTIAL_TESTS: Words = Words::named("partial tests");
const TRUE: [&str; 3] = ["true", "True", "TRUE"];

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Strength {
    /// It cannot fail.
    Vacuous,
    /// Something is there, or is of some type.
    Exists,
    Truthy,
    /// A bound, a part or a pattern.
    Partial,
    /// How many there are.
    Size,
    Exact,
}

pub struct Reading<'r> {
    /// The assertion's own words, each followed by a dot.
    pub matchers: &'r str,
    pub operands: &'r [Token<'r>],
    /// The operands are the condition under which the test fails.
    pub is_inverted: bool,
}

impl Reading<'_> {
    /// `is_constant`: the operands name nothing whose value could vary.
    pub fn strength(&self, is_constant: bool) -> Strength {
        let joined = self.matchers.replace('.', "") + ".";
        let is_plain = PLAIN.has(self.matchers);
        let compares = is_plain || (COMPARING.is_in(self.matchers) && !joined.contains("fail"));
        let repeated = self.repeated_side().filter(|_| compares && !joined.contains("not"));
        if self.is_truism(&joined, is_plain) {
            return Strength::Vacuous;
        }
        if compares && ((is_constant && self.holds_by_itself()) || self.is_waived()) {
            return Strength::Vacuous;
        }
        let strength = match repeated {
            // A call that is compared with itself shows at most that it is repeatable.
            Some(side) if side.contains(&"(") => Strength::Exists,
            Some(_) => Strength::Vacuous,
            None if FAILURE.is_in(&joined) && !EXISTENCE.is_in(&joined) => self.of_failure(),
            None if self.is_inverted || is_plain || TRUTH.is_in(&joined) => self.of_condition(),
            None => self.of_matcher(&joined),
        };
        let counts = self.has(&["len", "length", "size", "count", "Count", "Length"]);
        if strength == Strength::Exact && counts { Strength::Size } else { strength }
    }

    fn has(&self, words: &[&str]) -> bool {
        self.operands.iter().any(|token| words.contains(&token.text))
    }

    fn has_pair(&self, first: &[&str], second: &[&str]) -> bool {
        self.operands.windows(2).any(|pair| first.contains(&pair[0].text) && second.contains(&pair[1].text))
    }

    /// Of constant operands: they hide no variable, and are not a deliberate failure.
    fn holds_by_itself(&self) -> bool {
        let first =
            self.operands.iter().find(|token| token.is_literal() || token.kind == Kind::Word && token.text != "t");
        let is_compared = ["false", "eq", "be."].iter().any(|word| self.matchers.contains(word));
        let interpolates =
            self.operands.iter().any(|token| token.kind == Kind::Text && token.text.contains(['{', '$']));
        first.is_some_and(|first| is_compared || !matches!(first.text, "false" | "False" | "0"))
            && !interpolates
            && !self.has(&["self", "this"])
    }

    fn is_waived(&self) -> bool {
        self.has_pair(&["or", "||"], &TRUE)
            || self.has_pair(&["(", "assert"], &TRUE) && self.has_pair(&TRUE, &["or", "||"])
    }

    /// Whether it holds of any value: `len(found) >= 0`, `result.is_ok() || result.is_err()`.
    fn is_truism(&self, joined: &str, is_plain: bool) -> bool {
        let texts: Vec<&str> = self.operands.iter().map(|token| token.text).collect();
        let says = |words: &[&str]| words.iter().any(|word| joined.contains(word));
        if self.is_inverted {
            return matches!(truisms::unwrapped(texts.strip_prefix(&["if"]).unwrap_or(&texts)), [length @ .., "<", "0"] if truisms::is_length(length));
        }
        let is_at_least =
            says(&["greaterequal", "greaterorequal", "greaterthanorequal", "assertge.", "expectge.", "atleast."]);
        match truisms::arguments(&texts)[..] {
            _ if says(&["not", "false"]) => false,
            [length, ["0"], ..] if is_at_least => truisms::is_length(length),
            [condition, ["true" | "True"]] if says(&["tobe.", "equal."]) => truisms::always_holds(condition),
            [condition, ..] if is_plain || TRUTH.is_in(joined) => truisms::always_holds(condition),
            _ => false,
        }
    }

    /// The operand, if it stands on both sides of the comparison.
    fn repeated_side(&self) -> Option<Vec<&str>> {
        let texts: Vec<&str> = self.operands.iter().map(|token| token.text).collect();
        let inner = match &texts[..] {
            ["!", "(", inner @ .., ")"] | ["(", "t", ",", inner @ .., ")"] | ["(", inner @ .., ")"] | inner => inner,
        };
        let is_between = |middle: &[&str]| matches!(middle, ["==" | "===" | "," | "is"] | [")", ".", "("]);
        [1, 3].into_iter().find_map(|width| {
            let (left, rest) = inner.split_at(inner.len().checked_sub(width)? / 2);
            (!left.is_empty() && rest[width..] == *left && is_between(&rest[..width])).then(|| left.to_vec())
        })
    }

    fn of_failure(&self) -> Strength {
        let names_nothing = matches!(self.operands, [.., open, close] if (open.text, close.text) == ("(", ")"));
        if names_nothing || self.has(&["Exception", "BaseException", "Throwable"]) {
            Strength::Exists
        } else if self.operands.iter().any(|token| token.kind == Kind::Text) {
            Strength::Exact
        } else {
            Strength::Partial
        }
    }

    fn of_matcher(&self, joined: &str) -> Strength {
        let says = |words: &[&str]| words.iter().any(|word| joined.contains(word));
        let is_not_nothing = says(&["not", "ne."]) && self.has(NOTHING.all());
        let is_above_zero = says(&["greater", "gt", "above"]) && self.has(&["0"]);
        let is_any = self.has_pair(&["."], &["any", "anything"]) && !self.has(&["{", "["]);
        if EXISTENCE.is_in(joined) || is_not_nothing || is_above_zero || is_any || self.has(&["typeof"]) {
            Strength::Exists
        } else if PARTIAL.is_in(joined) || self.has(&["objectContaining", "arrayContaining", "stringContaining"]) {
            Strength::Partial
        } else if SIZE.is_in(joined) {
            Strength::Size
        } else if self.has_pair(&["(", ","], &TRUE)
            && self.operands.iter().filter(|token| token.is_literal()).count() == 1
        {
            Strength::Truthy
        } else {
            Strength::Exact
        }
    }

    fn of_condition(&self) -> Strength {
        let (equal, unequal): (&[&str], &[&str]) = (&["==", "===", "is", "-eq", "="], &["!=", "!==", "~=", "-ne"]);
        let (equal, unequal) = if self.is_inverted { (unequal, equal) } else { (equal, unequal) };
        let is_negated = self.has(&["not"]) || self.operands.iter().skip(1).any(|token| token.text == "!");
        let fails_if_absent = self.is_inverted
            && ((self.has_pair(&["=="], &["0"]) && self.has(&["len"])) || self.has_pair(&["err"], &["!=", "=="]));
        let only_exists = fails_if_absent
            || self.has_pair(unequal, NOTHING.all())
            || self.has_pair(&["not"], NOTHING.all())
            || self.has_pair(&[">", ">="], &["0"])
            || (is_negated && self.has(EMPTINESS_TESTS.all()))
            || self.has(EXISTENCE_TESTS.all());
        let is_equality = (self.has(equal) && !self.has_pair(&["is"], &["not"])) || self.has(EQUALITY_TESTS.all());
        if is_equality && self.has_pair(equal, &TRUE) {
            Strength::Truthy
        } else if is_equality && !self.is_inverted && self.has(&["or", "||"]) {
            Strength::Partial
        } else if is_equality && !self.has(&["typeof"]) && !fails_if_absent {
            Strength::Exact
        } else if only_exists {
            Strength::Exists
        } else if self.has(unequal) || self.has(PARTIAL_TESTS.all()) {
            Strength::Partial
        } else if is_negated && !self.is_inverted {
            // Few values are false, so this says much.
            Strength::Exact
        } else {
            Strength::Truthy
        }
    }
}
