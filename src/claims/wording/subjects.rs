//! Which checks a success is said of.

use std::ops::Range;

use super::results::{Form, Success};
use super::sentence::{DEED, ENDS_PHRASE, LINK, SUBJECT, Sentence, Stance};
use super::tokens::CHECK;
use super::vocabulary::Sense::*;

/// Of other words, so many may stand before a subject, and between a subject and "pass".
const MOST_MODIFIERS: usize = 3;
const MOST_BETWEEN: usize = 6;

/// An asserted success.
pub struct Statement {
    pub success: Success,
    /// The places of its subjects. A pronoun or a count stands for one that is not in the sentence.
    pub subjects: Vec<usize>,
    /// Its pronoun stands for the subjects of the sentence before.
    pub refers_back: bool,
}

/// `earlier` is the sentence before.
pub fn statements(sentence: &Sentence, successes: &[Success], earlier: Option<&Sentence>) -> Vec<Statement> {
    let own: Vec<Range<usize>> = successes.iter().map(|success| success.span.clone()).collect();
    let statement = |success: &Success| {
        let (subjects, span) = sentence.subjects_of(success, &own)?;
        let first = *subjects.first()?;
        let is_pronoun = !sentence.is(first, SUBJECT | Number) && sentence.is(first, Pronoun);
        let refers_back = is_pronoun && earlier.is_some_and(|it| !it.antecedent(success.form).is_empty());
        let has_meaning = !is_pronoun || refers_back || sentence.is(first, Everything);
        let is_asserted = sentence.stance(span.clone(), &own) == Stance::Asserted;
        // A mark beside a test's name may only say that the test exists.
        let is_named = sentence.is(first, Code) && !sentence.is(first, Command) && sentence.is(first, Tests);
        let has_meaning = has_meaning && !(is_named && sentence.is(success.span.start, Tick));
        (has_meaning && is_asserted && !sentence.takes_back(&span, &subjects, &own)).then(|| Statement {
            success: success.clone(),
            subjects,
            refers_back,
        })
    };
    successes.iter().filter_map(statement).collect()
}

impl Sentence {
    /// The subjects, and the words that the stance is read from.
    fn subjects_of(&self, success: &Success, own: &[Range<usize>]) -> Option<(Vec<usize>, Range<usize>)> {
        let Success { form, span } = success.clone();
        let end = if form == Form::NoFault { self.skip(span.end, Filler | Be) } else { span.end };
        let inner: Vec<usize> = span.clone().filter(|at| self.is(*at, CHECK)).collect();
        if !inner.is_empty() {
            let is_subject_of_more = form == Form::Itself
                && self.is(span.end, Join)
                && self.is(span.end + 1, SUBJECT)
                && !self.is(span.end + 1, Itself);
            return (self.is_closed(end) && !is_subject_of_more).then_some((inner, span));
        }
        if let Some(objects) = self.objects_of(success) {
            let end = objects.last()? + 1;
            return Some((objects, span.start..end));
        }
        if !self.is_closed(end) || (form == Form::Finished && self.is(span.end, Pass | Fine)) {
            return None;
        }
        let start = self.phrase_start(span.start);
        let phrase: Vec<usize> = self.back_from(span.start).take_while(|at| *at >= start).collect();
        let near = [CHECK | Remote, SUBJECT].iter().find_map(|it| phrase.iter().copied().find(|at| self.is(*at, *it)));
        // In "Lint: check passed", the check is the one that was named.
        let near = near.filter(|at| !self.is(*at, Checks) || self.is(*at, Command) || !self.follows_label(start));
        let subjects = match near {
            Some(subject) => self.reaches(subject, success).then(|| self.list_ending_at(subject, true))?,
            None => self.left_out_subjects(success, &phrase, own)?,
        };
        if form == Form::Finished && !subjects.iter().all(|at| self.is(*at, Build)) {
            return None;
        }
        let first = if near.is_some() { subjects[0] } else { span.start };
        Some((subjects, first..span.end))
    }

    fn follows_label(&self, start: usize) -> bool {
        start > 1 && self.is(start - 1, Colon) && self.is(start - 2, CHECK)
    }

    /// Whether a subject in the same phrase is that of the success.
    fn reaches(&self, subject: usize, success: &Success) -> bool {
        let between: Vec<usize> = self.back_from(success.span.start).take_while(|at| *at > subject).collect();
        let others = between.iter().filter(|at| self.is_content(**at) && !self.is(**at, Product)).count();
        let is_aside = self.is(subject + 1, Preposition | Relative | Author);
        match success.form {
            // In "テストの追加に成功", it was the adding that succeeded.
            Form::Pass
                if between.iter().any(|at| self.is(*at, DEED) && !self.is_english(*at))
                    && !self.has(subject..success.span.start, All) =>
            {
                false
            }
            Form::Pass if self.is(subject, CHECK) && !self.is(subject, Ran) => {
                others <= MOST_BETWEEN && (self.is_topic(subject) || others == 0 || self.is(subject + 1, Author))
            }
            Form::Pass => {
                others == 0
                    && (self.is(subject, CHECK | Command | Remote)
                        || !self.is(success.span.start, Generic)
                        || self.is_english(subject))
            }
            _ => {
                let is_plain =
                    others == 0 || (is_aside && others <= MOST_MODIFIERS && !self.is(success.span.start, Tick));
                is_plain
                    && self.is_topic(subject)
                    && (self.is(subject, CHECK | Command | Remote) || self.is_general(subject))
            }
        }
    }

    /// "All checks", but not "the length check".
    pub fn is_general(&self, checks: usize) -> bool {
        let start = self.phrase_start(checks);
        self.is(checks, Command)
            || self.has(start..checks, All | Whole)
            || !(start..checks).any(|at| self.is_content(at))
    }

    /// Whether a phrase is about this subject, or says that it was run: not "I reviewed the tests".
    pub fn is_topic(&self, subject: usize) -> bool {
        let before = self.phrase_start(subject)..subject;
        let start =
            before.clone().rfind(|at| self.is(*at, Ran | Verified | Relative)).map_or(before.start, |it| it + 1);
        let is_governed = |at: usize| match () {
            () if self.is(at, DEED) => !(at > start && self.is(at - 1, Determiner | Number)),
            () if self.is(at, Determiner) => at > start && self.is_content(at - 1),
            () => self.is(at, Preposition | To | Except) && !self.is(at, With | Of),
        };
        !self.has(before.clone(), Not)
            && !(start..subject).any(is_governed)
            && (start..subject).filter(|at| self.is_content(*at)).count() <= MOST_MODIFIERS
    }

    /// "Lint, formatting and the tests". With `is_strict`, not "I fixed the lint and the tests".
    fn list_ending_at(&self, last: usize, is_strict: bool) -> Vec<usize> {
        let (mut list, mut start) = (vec![last], self.phrase_start(last));
        list.extend((start..last).rev().take_while(|at| self.is(*at, SUBJECT)).filter(|at| self.is(*at, CHECK)));
        while start > 0 && self.is(start - 1, Join | Comma) {
            let end = start - 1;
            start = self.phrase_start(end);
            let member: Vec<usize> = self.back_from(end).take_while(|at| *at >= start).collect();
            let subject = member.iter().copied().find(|at| !self.is(*at, Checks | Counter | Number | Filler));
            match subject.filter(|at| self.is(*at, CHECK)) {
                Some(subject) if !is_strict || (self.is_topic(subject) && !self.has(start..subject, Zero | Fail)) => {
                    list.push(subject);
                    if self.has(start..subject, Ran | Verified | DEED) {
                        break;
                    }
                }
                None if member.len() <= 2 && member.iter().all(|at| self.is_content(*at) || self.is(*at, Code)) => {}
                _ => break,
            }
        }
        list.reverse();
        list
    }

    /// The subjects that follow: "passes the tests and lint", "✓ lint", "no warnings from clippy".
    fn objects_of(&self, success: &Success) -> Option<Vec<usize>> {
        let Success { form, span } = success;
        let is_placed =
            matches!(form, Form::NoFault | Form::Fine) && self.is(self.skip(span.end, Filler | Be), Preposition);
        let is_ratio_or_denial = *form == Form::NoFault || self.is(span.start, Ratio);
        let start = match () {
            () if is_placed && is_ratio_or_denial => self.skip(span.end, Filler | Be) + 1,
            () if self.is(span.end - 1, Takes) => span.end,
            () => return None,
        };
        let objects = self.list_from(start);
        let end = objects.last()? + 1;
        let rest = self.skip(end, Checks);
        let is_closed = match () {
            // "✓ Tests for the parser" says that they were written.
            () if self.is(span.start, Tick) => {
                let outside = self.back_from(self.tokens.len()).take_while(|at| *at >= rest);
                outside.into_iter().all(|at| self.is(at, LINK | ENDS_PHRASE | SUBJECT | Zero | Fault | Code))
            }
            () => self.is_closed(rest),
        };
        // "Passing tests" may be a mere noun, unlike "12 passing tests" and "confirmed a clean build".
        let before = self.phrase_start(span.start)..span.start;
        let is_noun_phrase =
            self.is(span.start, Adjective) && !(self.is(span.start, Pass) && self.is(span.end, Determiner | Command));
        let is_stated = !is_noun_phrase
            || (before.is_empty() && self.is(span.end, Build | Lint | Types))
            || (self.has(before.clone(), Verified | Managed | Number | All | Work | Tick)
                && before.into_iter().all(|at| self.is(at, LINK | Determiner | With | Work)));
        (is_closed
            && is_stated
            && objects.iter().all(|at| self.is(*at, CHECK | Command) || (self.is(*at, Checks) && *form == Form::Pass)))
        .then_some(objects)
    }

    /// The list of subjects that starts at `first`, after a few modifiers.
    pub fn list_from(&self, first: usize) -> Vec<usize> {
        let (mut list, mut others) = (Vec::new(), 0);
        for at in first..self.tokens.len() {
            match () {
                () if self.is(at, SUBJECT) && !self.is(at, Itself) => {
                    others = 0;
                    let is_head = list.last().is_some_and(|last| last + 1 == at) && !self.is(at, CHECK);
                    list.extend((!is_head).then_some(at));
                }
                () if self.is(at, Join | Comma) && !list.is_empty() => {}
                () if self.is(at, Join) && at > first => {}
                () if list.last().is_some_and(|last| last + 1 == at) => break,
                () if self.is(at, Determiner | Number | Counter | Of | All | Whole | Sort | General | Ran) => {}
                () if self.is(at, Filler) && !self.is_english(at) => {}
                () if (self.is_content(at) || self.is(at, Fault)) && !self.is(at, DEED | Idiom) && others < 2 => {
                    others += 1
                }
                () => break,
            }
        }
        // In "ran lint and the tests pass", the last is no member.
        let has_verb = |last: &usize| self.is(self.skip(last + 1, Filler | Be | Pronoun), Pass | Fine | Fail | Not);
        if list.len() > 1 && list.last().is_some_and(has_verb) {
            list.pop();
        }
        list
    }

    /// For a phrase that names no subject: "I ran lint: clean", "they pass", "40 passed", "all green".
    fn left_out_subjects(&self, success: &Success, phrase: &[usize], own: &[Range<usize>]) -> Option<Vec<usize>> {
        let (at, form) = (success.span.start, success.form);
        let start = self.phrase_start(at);
        let is_part = |it: usize| self.is(it, Product) && self.has(start..it, All | Number);
        let others =
            phrase.iter().filter(|it| (self.is_content(**it) && !is_part(**it)) || self.is(**it, Code | Fault)).count();
        let stand_in = |senses| phrase.iter().copied().find(|it| self.is(*it, senses));
        let pronoun =
            stand_in(Pronoun | Everything).or(self.is(at, Pronoun).then_some(at).filter(|_| form == Form::NoFault));
        let count = stand_in(Number.into())
            .filter(|it| form == Form::Pass && !self.is(*it, Zero) && !self.has(start..at, Product));
        let named =
            (0..start).rfind(|it| self.is(*it, SUBJECT) && (self.is(*it, CHECK | Remote) || self.is_general(*it)));
        if others > 0 {
            // "Flake8 and isort are clean."
            let last = named.filter(|it| {
                self.skip(it + 1, Join | Comma) == start
                    && self.is(start - 1, Join)
                    && others <= 2
                    && self.is_topic(*it)
            });
            return last.filter(|_| !self.has(start..at, Determiner | DEED)).map(|it| self.list_ending_at(it, true));
        }
        // "It failed before the fix and passes after."
        let is_turnabout = self.has(0..start, Fail) && self.is(start.wrapping_sub(1), Join);
        let is_sure = form == Form::Pass
            && (pronoun.is_some() || count.is_some() || is_turnabout || self.has(start..self.phrase_end(at), Now));
        let is_linked = |subject: &usize| {
            let is_own = |it: &usize| own.iter().any(|span| span.contains(it));
            let between = || (subject + 1..start).filter(|it| !is_own(it));
            let words = between().filter(|it| self.is_content(*it)).count();
            let is_run =
                self.is(*subject, Command) || self.has(self.phrase_start(*subject)..subject + 1, Ran | Verified);
            let most = if form == Form::Pass || is_run || self.is(*subject, Build) { MOST_MODIFIERS } else { 0 };
            let is_asserted = self.asserts(*subject..subject + 1);
            is_sure
                || (self.is_topic(*subject)
                    && is_asserted
                    && words <= most
                    && !between().any(|it| self.is(it, Fail | Not | Hedge)))
        };
        match named.filter(is_linked) {
            Some(subject) if count.is_none() || self.is(subject, Tests | Command | Remote) => {
                Some(self.list_ending_at(subject, pronoun.is_none()))
            }
            _ if self.has(self.clause(at), ByHand) || self.is(at, Generic) => None,
            _ => {
                let is_of_checks =
                    form != Form::Fine || self.is(at, Warning) || pronoun.is_some_and(|it| !self.is(it, Everything));
                count.or(pronoun.filter(|_| is_of_checks && named.is_none())).map(|it| vec![it])
            }
        }
    }

    /// What a pronoun in the next sentence stands for.
    pub fn antecedent(&self, form: Form) -> Vec<usize> {
        let last = self.places(CHECK).next_back().filter(|at| form == Form::Pass || self.is_topic(*at));
        last.map(|last| self.list_ending_at(last, false)).unwrap_or_default()
    }

    /// Whether the rest of the clause makes it a report of failure: "40 passed, 2 failed", "all pass except one".
    fn takes_back(&self, span: &Range<usize>, subjects: &[usize], own: &[Range<usize>]) -> bool {
        let clause = self.clause(span.start);
        let is_other = |at: &usize| {
            self.is(*at, CHECK)
                && !subjects.iter().any(|it| self.tokens[*it].senses.has_any(self.tokens[*at].senses.only(CHECK)))
        };
        let end =
            (span.end..clause.end).find(is_other).map_or(clause.end, |other| self.phrase_start(other).max(span.end));
        let start = (clause.start..span.start)
            .rfind(is_other)
            .map_or(clause.start, |_| self.phrase_start(span.start).min(subjects[0]));
        let is_failure = |at: usize| {
            let before = self.skip_back(at, Filler | Be | Counter | Tests | Part | Preexisting);
            let is_counted = before.is_some_and(|it| self.is(it, Number) && !self.is(it, Zero))
                || (self.is(self.skip(at + 1, Colon), Number) && !self.is(self.skip(at + 1, Colon), Zero));
            let is_of_same = at >= span.end && before.is_some_and(|it| self.is(it, Pronoun) || it == span.end);
            let is_past =
                at < span.start && (self.has(at..self.phrase_end(span.end), Now) || self.has(start..at, DEED));
            self.is(at, Fail | Failure)
                && !own.iter().any(|it| it.contains(&at))
                && (is_counted || is_of_same)
                && !is_past
        };
        let next = self.skip(span.end, Open | Comma | Colon);
        (start..end).any(is_failure)
            || self.has(span.end..end, Except)
            || (next > span.end
                && next < end
                && self.is(next, Not | Hedge | Condition)
                && self.phrase_end(next) <= next + 3
                && !own.iter().any(|it| it.start == next))
    }
}
