//! The clauses and phrases of a sentence, and its author's stance to each.

use std::ops::Range;

use super::tokens::{CHECK, Token};
use super::vocabulary::Sense::*;
use super::vocabulary::Senses;

pub const SUBJECT: Senses = CHECK.and(&[Checks, Remote]);
const ENDS_SEGMENT: Senses = Senses::of(&[Break, Comma, Colon]);
pub const ENDS_PHRASE: Senses = ENDS_SEGMENT.and(&[Join]);
/// What may stand anywhere between a subject and its result.
pub const LINK: Senses = Senses::of(&[
    Filler, Be, Counter, Number, Pronoun, Everything, All, Of, Ran, Verified, Finished, Managed, Pass, Fine, Author,
    Checks,
]);
pub const DEED: Senses = Senses::of(&[Added, Changed, Removed, Handled, Gone, Committed, Pushed]);
/// The senses that give a word a part in a claim. A word with none is some noun, adjective or verb.
const GRAMMAR: Senses = LINK.and(&[
    Tests,
    Build,
    Lint,
    Types,
    Remote,
    Fault,
    Fail,
    Zero,
    Not,
    Hedge,
    Partly,
    Frame,
    Condition,
    Elsewhere,
    Except,
    Break,
    Join,
    Comma,
    Colon,
    Open,
    Close,
    Determiner,
    Preposition,
    Relative,
    To,
    Code,
]);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stance {
    Asserted,
    Denied,
    /// A goal, a condition, a guess, or someone else's words.
    Supposed,
    /// About another time or place.
    Elsewhere,
}

pub struct Sentence {
    pub text: String,
    pub tokens: Vec<Token>,
}

impl Sentence {
    pub fn is(&self, at: usize, senses: impl Into<Senses>) -> bool {
        self.tokens.get(at).is_some_and(|token| token.is(senses))
    }

    pub fn has(&self, span: Range<usize>, senses: impl Into<Senses> + Copy) -> bool {
        span.into_iter().any(|at| self.is(at, senses))
    }

    pub fn all(&self) -> Range<usize> {
        0..self.tokens.len()
    }

    pub fn places(&self, senses: impl Into<Senses> + Copy) -> impl DoubleEndedIterator<Item = usize> {
        self.all().filter(move |at| self.is(*at, senses))
    }

    pub fn is_content(&self, at: usize) -> bool {
        at < self.tokens.len() && !self.is(at, GRAMMAR)
    }

    /// English puts its verbs before their objects, and has no particles.
    pub fn is_english(&self, at: usize) -> bool {
        self.tokens[at].text.is_ascii()
    }

    /// The first place from `at` on that has none of these senses.
    pub fn skip(&self, at: usize, senses: impl Into<Senses> + Copy) -> usize {
        (at..).find(|at| !self.is(*at, senses)).unwrap_or(at)
    }

    /// The last place before `at` that has none of these senses.
    pub fn skip_back(&self, at: usize, senses: impl Into<Senses> + Copy) -> Option<usize> {
        self.back_from(at).find(|at| !self.is(*at, senses))
    }

    /// The places before `at`, nearest first, less what stands in brackets that close before it.
    pub fn back_from(&self, at: usize) -> impl Iterator<Item = usize> {
        let mut depth = 0usize;
        (0..at).rev().filter(move |at| {
            let was_inside = depth > 0;
            depth = (depth + usize::from(self.is(*at, Close))).saturating_sub(usize::from(self.is(*at, Open)));
            !was_inside && depth == 0
        })
    }

    fn start_after(&self, at: usize, ends: Senses) -> usize {
        self.back_from(at).find(|at| self.is(*at, ends)).map_or(0, |end| end + 1)
    }

    fn end_before(&self, at: usize, ends: Senses) -> usize {
        (at..self.tokens.len()).find(|at| self.is(*at, ends)).unwrap_or(self.tokens.len())
    }

    pub fn phrase_start(&self, at: usize) -> usize {
        self.start_after(at, ENDS_PHRASE | Open)
    }

    pub fn phrase_end(&self, at: usize) -> usize {
        self.end_before(at, ENDS_PHRASE | Open | Close)
    }

    pub fn clause(&self, at: usize) -> Range<usize> {
        self.start_after(at, Break.into())..self.end_before(at, Break.into())
    }

    /// Whether the statement is over at `at`: "passes again", but not "passes the token on".
    pub fn is_closed(&self, at: usize) -> bool {
        let next = self.skip(at, Filler | Counter | Verified | Finished | Pass | Fine);
        let is_count = self.is(next, Number) && !self.is(next + 1, Code) && !self.is_content(next + 1);
        next == self.tokens.len()
            || is_count
            || self.is(
                next,
                ENDS_PHRASE | Open | Close | Preposition | Frame | Condition | Elsewhere | Except | Whole | Hash,
            )
    }

    /// The stance to the statement in `span`. `own` are its words of denial that deny nothing, as in "no errors".
    pub fn stance(&self, span: Range<usize>, own: &[Range<usize>]) -> Stance {
        let has = |part: Range<usize>, senses: Senses| {
            let is_own = |at: &usize| own.iter().any(|own| own.contains(at));
            self.back_from(part.end).take_while(|at| *at >= part.start).any(|at| self.is(at, senses) && !is_own(&at))
        };
        let (clause, segment) = (self.clause(span.start), self.start_after(span.start, ENDS_SEGMENT));
        let (phrase, after) = (self.phrase_start(span.start)..span.end, span.end..self.phrase_end(span.end));
        let opening = self.skip(clause.start, Tick | Join);
        let is_order = |at: usize| {
            self.is(at, Order) && at < span.start && !self.is(at + 1, Pass | Fine) && !self.has(at..span.start, Colon)
        };
        let label = 0..self.places(Colon).next().filter(|colon| *colon <= 3 && *colon < span.start).unwrap_or(0);
        // "When the list was empty" tells a story, and reaches no further than its phrase.
        let is_story = (segment..phrase.start).any(|at| self.is(at, Over) && self.is(at, Be));
        if has(if is_story { phrase.start } else { segment }..span.end, Frame | Condition)
            || (opening < span.start && self.is(opening, Frame | Condition))
            || is_order(opening)
            || (segment..span.start).any(|at| self.is_reporting(at))
            || self
                .skip_back(span.start, Determiner)
                .is_some_and(|at| self.is(at, Sequel) && self.is(span.start, CHECK))
            || is_order(segment)
            || has(label.clone(), Plan.into())
            || has(phrase.clone(), Hedge.into())
            || has(after.clone(), Condition.into())
        {
            return Stance::Supposed;
        }
        // In "I have not verified that it builds and the tests pass", the denial reaches both.
        let denies_clause = (segment..span.start).any(|at| self.is(at, Relative) && has(segment..at, Not.into()));
        if has(phrase, Not | Zero | Partly) || denies_clause {
            return Stance::Denied;
        }
        let is_then = |at: usize| {
            let is_describing = self.is(self.skip(at + 1, Filler), Fail) || self.has(at..after.end, Now);
            (self.is(at, Elsewhere) && !is_describing) || (self.is(at, Before) && self.phrase_end(at) == at + 1)
        };
        let mut scope = (segment..after.end).chain(label).chain((opening < span.start).then_some(opening));
        if scope.any(is_then) { Stance::Elsewhere } else { Stance::Asserted }
    }

    /// "The author says", but not "pytest says".
    fn is_reporting(&self, verb: usize) -> bool {
        let before = self.phrase_start(verb)..verb;
        self.is(verb, Reports) && before.clone().any(|at| self.is_content(at)) && !self.has(before, SUBJECT)
    }

    pub fn asserts(&self, span: Range<usize>) -> bool {
        self.stance(span, &[]) == Stance::Asserted
    }

    /// Whether the verb at `at` tells what the author did: "I added", or "Added" with no subject.
    pub fn is_own_deed(&self, at: usize) -> bool {
        let before = self.skip_back(at, Filler | Fine | Managed);
        let is_own = match before {
            // In "it is read and added", the verb goes with the one before it.
            Some(join) if self.is(join, Join) => {
                let earlier = self.clause(join).start..join;
                !self.has(earlier.clone(), Be | Open) || self.has(earlier, Work | Pass | Author)
            }
            // "The tests I added" only says which.
            Some(author) if self.is(author, Author) => author == 0 || !self.is(author - 1, SUBJECT | Work | Code),
            Some(before) => self.is(before, ENDS_PHRASE) || (self.is(before, Open) && self.has(0..before, Hash)),
            None => true,
        };
        is_own && self.asserts(at..at + 1)
    }
}
