//! The words of a sentence that say that something went well, whatever it was.

use std::ops::Range;

use super::sentence::Sentence;
use super::tokens::CHECK;
use super::vocabulary::Sense::*;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// "Passes", "green".
    Pass,
    /// "Clean", "✓", "42/42".
    Fine,
    /// "No errors", "nothing failed", "all errors are fixed".
    NoFault,
    /// "Completed".
    Finished,
    /// "Compiles".
    Itself,
}

#[derive(Debug, Clone)]
pub struct Success {
    pub form: Form,
    pub span: Range<usize>,
}

pub fn find(sentence: &Sentence) -> Vec<Success> {
    let (mut found, mut at) = (Vec::new(), 0);
    while at < sentence.tokens.len() {
        let single = || form_of(sentence, at).map(|form| Success { form, span: at..at + 1 });
        let no_fault = denied_faults(sentence, at).or_else(|| faults_then_none(sentence, at));
        let success = no_fault.map(|end| Success { form: Form::NoFault, span: at..end }).or_else(single);
        at = success.as_ref().map_or(at + 1, |it| it.span.end);
        found.extend(success);
    }
    found
}

fn form_of(sentence: &Sentence, at: usize) -> Option<Form> {
    let is = |senses| sentence.is(at, senses);
    let before = sentence.skip_back(at, Filler);
    let is_noun = at > 0
        && sentence.is(at - 1, Determiner)
        && !sentence.is(at - 1, Pronoun)
        && !is(Takes)
        && !sentence.is(at, CHECK);
    let is_infinitive = at > 0 && sentence.is(at - 1, To) && !sentence.has(sentence.phrase_start(at)..at, Managed);
    match () {
        () if is_noun || is_infinitive || before.is_some_and(|it| sentence.is(it, Relative)) => None,
        () if is(Itself) && is_of_product(sentence, at) => Some(Form::Itself),
        () if is(Pass) => Some(Form::Pass),
        () if is(Fine) || is(Ratio) => Some(Form::Fine),
        () => is(Finished).then_some(Form::Finished),
    }
}

/// "The app builds on Linux"; not "the parser reads it and compiles", "it picks up all builds" or "it builds with Vite".
fn is_of_product(sentence: &Sentence, verb: usize) -> bool {
    let says_how = sentence.is(verb + 1, With)
        || (sentence.is(verb + 1, Preposition)
            && sentence.is(verb + 2, Code | Determiner)
            && !sentence.is(verb + 2, Everything));
    let is_subject = |it: usize| match () {
        () if sentence.is(it, Join | Comma) => {
            !(sentence.clause(it).start..it).any(|at| sentence.is_content(at) && !sentence.is(at, Product | Work))
        }
        () if sentence.is(it, Everything) => {
            it == sentence.phrase_start(it) || sentence.is(it - 1, Pronoun | Relative | Verified | Tick)
        }
        () => sentence.is(it, Product | Work | Pronoun | Code | Tick | Colon | Break | Be),
    };
    !says_how && sentence.skip_back(verb, Filler).is_none_or(is_subject)
}

/// The end of "no new lint errors", "doesn't report any issues", "no failing tests" or "fixed all type errors".
fn denied_faults(sentence: &Sentence, at: usize) -> Option<usize> {
    if !sentence.is(at, Zero | Not | Gone) || sentence.is(at, Handled) {
        return None;
    }
    let between =
        CHECK | Checks | Filler | Be | Counter | Determiner | Of | Any | Join | Part | Sort | Pronoun | Number | Inside;
    let fault = (at + 1..).find(|it| sentence.is(*it, Fault | Fail) || !sentence.is(*it, between))?;
    let inner = at + 1..fault;
    let is_whole = match () {
        () if sentence.is(at, Zero) => !sentence.has(inner, Number),
        () if sentence.is(at, Gone) => sentence.has(inner.clone(), All) && sentence.has(inner, CHECK),
        () => {
            sentence.has(inner.clone(), Any)
                || (sentence.is(fault, Fail) && inner.is_empty() && sentence.is_english(at))
        }
    };
    (is_whole && sentence.is(fault, Fault | Fail)).then(|| {
        let end = end_of_faults(sentence, fault);
        let subject = sentence.skip(end, Filler | Sort);
        if sentence.is(fault, Fail) && sentence.is(subject, CHECK) { subject + 1 } else { end }
    })
}

/// The end of "errors: 0", "エラーはありません" or "all errors are resolved".
fn faults_then_none(sentence: &Sentence, at: usize) -> Option<usize> {
    if !sentence.is(at, Fault | Fail) || (at > 0 && sentence.is(at - 1, Number | Counter)) {
        return None;
    }
    let between = Filler | Be | Colon | All;
    let last =
        sentence.skip(end_of_faults(sentence, at), if sentence.is(at, Fail) { between | CHECK } else { between });
    let is_all_gone = sentence.is(last, Gone) && sentence.has(sentence.phrase_start(at)..last, All);
    (sentence.is(last, Zero) || is_all_gone).then_some(last + 1)
}

/// "Errors or warnings".
fn end_of_faults(sentence: &Sentence, first: usize) -> usize {
    let next = sentence.skip(first + 1, Join);
    if sentence.is(next, Fault) { end_of_faults(sentence, next) } else { first + 1 }
}
