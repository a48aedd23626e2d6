//! Claims that checks ran or passed, and how much of them is meant.

use std::ops::Range;

use super::outline::{self, Lead};
use super::results::{self, Form, Success};
use super::sentence::{DEED, ENDS_PHRASE, SUBJECT, Sentence};
use super::subjects::{self, Statement};
use super::tokens::CHECK;
use super::vocabulary::Sense::*;
use super::{Claimed, Extent, Says};
use crate::report::ClaimKind;

/// `earlier` is the sentence before.
pub fn claims(sentence: &Sentence, lead: Lead, earlier: Option<&Sentence>) -> Vec<Claimed> {
    let successes = results::find(sentence);
    let mut claims = Vec::new();
    for Statement { success, subjects, refers_back } in subjects::statements(sentence, &successes, earlier) {
        let (source, mut subjects) = match earlier.filter(|_| refers_back) {
            Some(earlier) => (earlier, earlier.antecedent(success.form)),
            None => (sentence, subjects),
        };
        // "All checks pass: lint, types and tests."
        if !refers_back && subjects.iter().all(|at| !sentence.is(*at, CHECK | Number | Remote)) {
            let start = (success.span.end..sentence.tokens.len()).find(|at| sentence.is(*at, ENDS_PHRASE | Open));
            let listed = start.map(|start| bare_subjects(sentence, start + 1, false)).unwrap_or_default();
            subjects = if listed.is_empty() { subjects } else { listed };
        }
        claims.extend(subjects.iter().flat_map(|at| of_subject(sentence, source, *at, Some(&success))));
    }
    let label = sentence.places(Colon).next().filter(|colon| outline::is_testing_title(sentence, 0..*colon));
    let listed = match (lead, label) {
        _ if !claims.is_empty() => Vec::new(),
        (Lead::Passed | Lead::Ran, _) => bare_subjects(sentence, 0, lead == Lead::Ran),
        (_, colon) => colon.map(|colon| bare_subjects(sentence, colon + 1, true)).unwrap_or_default(),
    };
    let is_bare = !listed.is_empty() && lead != Lead::Passed;
    let verified = sentence.places(Verified).flat_map(|verb| verified_with(sentence, verb));
    let unsaid: Vec<usize> = listed.into_iter().chain(verified.filter(|_| claims.is_empty())).collect();
    let unsaid = unsaid.iter().flat_map(|at| of_subject(sentence, sentence, *at, None));
    claims.extend(unsaid.map(|claim| Claimed { is_bare, ..claim }));
    let run = sentence.places(Ran).flat_map(|verb| objects_of_ran(sentence, verb));
    let run = run.flat_map(|at| of_subject(sentence, sentence, at, None));
    claims.extend(run.map(|claim| Claimed { says: Says::Ran, count: None, ..claim }));
    claims
}

/// The subjects of a list that says nothing more of them: "api: `lint`, `test` (12 tests)".
fn bare_subjects(sentence: &Sentence, start: usize, wants_commands: bool) -> Vec<usize> {
    let outside: Vec<usize> = sentence.back_from(sentence.tokens.len()).take_while(|at| *at >= start).collect();
    let longest = outside
        .split(|at| sentence.is(*at, ENDS_PHRASE))
        .map(|it| it.iter().filter(|at| sentence.is_content(**at)).count())
        .max();
    let says_more = sentence
        .has(start..sentence.tokens.len(), Not | Fail | Hedge | Frame | Condition | Elsewhere | Except)
        || outside.iter().any(|at| sentence.is(*at, DEED | Be | Order) && !sentence.is(*at, SUBJECT | Sort))
        || (start..sentence.tokens.len()).any(|at| {
            sentence.is(at, Fault) && !sentence.has(sentence.phrase_start(at)..at, Zero) && !sentence.is(at, Part)
        });
    let is_wanted = |at: &usize| {
        sentence.is(*at, CHECK | Command) && (!wants_commands || (sentence.is(*at, Command) && sentence.is_topic(*at)))
    };
    match says_more || longest > Some(3) {
        true => Vec::new(),
        false => outside.into_iter().rev().filter(is_wanted).collect(),
    }
}

/// "I checked the change with `tsc` and `eslint`."
fn verified_with(sentence: &Sentence, verb: usize) -> Vec<usize> {
    let clause = sentence.clause(verb);
    let means = (verb..sentence.phrase_end(verb) + 1).find(|at| sentence.is(*at, With | Colon));
    let is_plain = sentence.is_own_deed(verb) && !sentence.has(verb..sentence.tokens.len(), Fail | Failure | Not);
    let list = means.filter(|_| is_plain).map(|means| sentence.list_from(means + 1)).unwrap_or_default();
    list.into_iter().filter(|at| *at < clause.end && sentence.is(*at, Command)).collect()
}

/// "I ran the tests", where the sentence says nothing of how they went.
fn objects_of_ran(sentence: &Sentence, verb: usize) -> Vec<usize> {
    let is_denied = |at: usize| {
        sentence.clause(at) == sentence.clause(verb)
            || sentence.has(at..sentence.phrase_end(at), Pass | Pronoun | Works)
    };
    if sentence.has(sentence.all(), Fail | Failure) || sentence.places(Not).any(is_denied) {
        return Vec::new();
    }
    let is_after_object = sentence.is(verb + 1, Did) && sentence.asserts(verb..verb + 2);
    let object = sentence.skip_back(verb, Filler).filter(|at| is_after_object && sentence.is(*at, CHECK));
    let is_past = sentence.is(verb, Testing)
        || sentence.is(verb + 1, Did)
        || sentence.has(sentence.phrase_start(verb)..verb, Author);
    match object {
        Some(object) => vec![object],
        None if is_past && sentence.is_own_deed(verb) => {
            let list = sentence.list_from(verb + 1);
            let is_whole = list.last().is_some_and(|last| sentence.is_closed(last + 1) || sentence.is(last + 1, To));
            list.into_iter()
                .filter(|at| is_whole && sentence.is(*at, CHECK) && sentence.asserts(verb..at + 1))
                .collect()
        }
        None => Vec::new(),
    }
}

/// The claims about the subject at `at` in `source`, which is this sentence or the one before.
fn of_subject(sentence: &Sentence, source: &Sentence, at: usize, success: Option<&Success>) -> Vec<Claimed> {
    let subject = &source.tokens[at];
    let said = success.map_or(0..0, |it| sentence.phrase_start(it.span.start)..sentence.phrase_end(it.span.end));
    let claim = |kind| Claimed { text: sentence.text.clone(), extent: Extent::Unsaid, ..Claimed::plain(kind) };
    let is_remote = |place: usize| sentence.is(place, Remote) && place > 0 && sentence.is(place - 1, Preposition);
    if (subject.is(Remote) && !subject.is(CHECK))
        || (said.clone().any(is_remote) && !sentence.has(sentence.all(), Join))
    {
        return vec![claim(ClaimKind::Unseen)];
    }
    if !subject.is(CHECK | Number) {
        // "The validation passes" may describe the code.
        let is_definite = at > 0 && source.is(at - 1, Determiner) && !source.is(at - 1, All);
        let is_terse = source.is_english(at) && !source.all().any(|it| source.is_content(it));
        let says = match subject.is(Checks) {
            true if source.is_general(at)
                && !is_definite
                && (subject.is(Command) || source.has(0..at, All | Whole) || is_terse) =>
            {
                Says::EachPassed
            }
            is_named => Says::LastPassed { is_sure: !is_named && success.is_some_and(|it| it.form == Form::Pass) },
        };
        return vec![Claimed { says, ..claim(ClaimKind::Tests) }];
    }
    let kinds: Vec<ClaimKind> = if subject.is(CHECK) { subject.kinds().collect() } else { vec![ClaimKind::Tests] };
    let named = source.phrase_start(at)..source.phrase_end(at);
    let has = |senses| source.has(named.clone(), senses) || sentence.has(said.clone(), senses);
    let measured = |kind: ClaimKind| {
        let is_tests = kind == ClaimKind::Tests;
        let sort = named.clone().find(|it| *it <= at && source.is(*it, Sort) && is_tests);
        let runner =
            (at.saturating_sub(1)..named.end).flat_map(|it| &source.tokens[it].runners).find(|it| it.0 == kind);
        let extent = match () {
            () if has(Whole.into()) && !success.is_some_and(|it| sentence.is(it.span.start, Whole)) => Extent::Whole,
            () if is_tests && is_some_tests(source, at) => Extent::Part,
            () if has(All | Ratio) => Extent::All,
            () => Extent::Unsaid,
        };
        Claimed {
            extent,
            sort: sort.map(|it| source.tokens[it].text.replace(' ', "-")),
            count: count(sentence, said.clone()).or_else(|| count(source, named.clone())).filter(|_| is_tests),
            runner: runner.map(|(_, name)| name.clone()),
            denies_warnings: kind == ClaimKind::Lint
                && success
                    .is_some_and(|it| sentence.has(it.span.clone(), Warning) && !sentence.has(it.span.clone(), Part))
                && !sentence.has(sentence.all(), Preexisting | General),
            is_opinion: !subject.is(Command)
                && subject.runners.is_empty()
                && success.is_some_and(|it| is_opinion(sentence, it, kind)),
            ..claim(kind)
        }
    };
    kinds.into_iter().map(measured).collect()
}

/// "The tests are good", "no issues in the types" and "✓ Tests" may say that someone has read or written them.
fn is_opinion(sentence: &Sentence, success: &Success, kind: ClaimKind) -> bool {
    let is_ticked = sentence.is(success.span.start, Tick) && !sentence.has(sentence.all(), Number | Pass);
    matches!(kind, ClaimKind::Tests | ClaimKind::Types)
        && !sentence.has(sentence.all(), Ran)
        && (sentence.has(success.span.clone(), Opinion) || (is_ticked && success.span.start == 0))
}

/// "The new tests", "the parser tests", "tests in `api/`", "the test".
fn is_some_tests(sentence: &Sentence, at: usize) -> bool {
    let (subject, start) = (&sentence.tokens[at], sentence.phrase_start(at));
    if subject.is(Command) {
        let picks = |word: &str| (word.contains(['/', ':']) && !word.contains("...")) || word == "-k";
        return !subject.runners.is_empty() && subject.text.split(' ').skip(1).any(picks);
    }
    let modifier = sentence.skip_back(at, Sort | General | Counter | Whole).filter(|it| *it >= start);
    let is_picked = modifier.is_some_and(|it| {
        let is_few = sentence.is(it, Number) && sentence.tokens[it].text.starts_with(char::is_alphabetic);
        let is_the =
            sentence.is(it, Number) && it > start && sentence.is(it - 1, Determiner) && !sentence.is(it - 1, All);
        (sentence.is_content(it) && sentence.is_english(it)) || sentence.is(it, Code) || is_few || is_the
    });
    let is_narrowed = sentence.is(at + 1, Preposition | Relative | Author | Code) && !sentence.is(at + 1, Whole | With);
    let is_single =
        subject.text == "test" && modifier.is_some_and(|it| sentence.is(it, Determiner) && !sentence.is(it, All));
    sentence.has(start..at + 1, Part) || is_picked || is_narrowed || is_single
}

/// The number of tests in a phrase, or alone in the brackets after it.
fn count(sentence: &Sentence, phrase: Range<usize>) -> Option<u64> {
    let close = (phrase.end..sentence.tokens.len())
        .find(|at| sentence.is(*at, Close))
        .filter(|_| sentence.is(phrase.end, Open));
    let brackets = close
        .map(|close| phrase.end..close)
        .filter(|it| it.clone().filter(|at| sentence.is(*at, Number) && !sentence.is(*at, Zero)).count() == 1);
    let counts_tests = |at: &usize| {
        let head = (at + 1..)
            .take(4)
            .find(|it| sentence.is(*it, Tests) || !(sentence.is_content(*it) || sentence.is(*it, Sort | Code)));
        let is_of_tests = head.is_some_and(|it| sentence.is(it, Tests) && !sentence.is(it, Container));
        let is_of_passes = sentence.is(sentence.skip(at + 1, Filler | Be), Pass);
        let is_of_files = head.is_some_and(|it| sentence.is(it, Container));
        sentence.is(*at, Number)
            && (is_of_tests
                || is_of_passes
                || (sentence.is(*at, Ratio) && !is_of_files)
                || sentence.is(at + 1, Counter))
    };
    let places = phrase.chain(brackets.into_iter().flatten());
    places.filter(counts_tests).find_map(|at| sentence.tokens[at].number.filter(|number| *number > 1))
}
