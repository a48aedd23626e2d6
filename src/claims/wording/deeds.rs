//! Claims about what was done, other than running checks.

use super::sentence::{DEED, ENDS_PHRASE, Sentence, Stance};
use super::tokens::CHECK;
use super::vocabulary::Sense::*;
use super::{Claimed, Says};
use crate::project::Lang;
use crate::report::ClaimKind;

const DATA_SUFFIXES: [&str; 12] =
    ["md", "json", "toml", "yaml", "yml", "txt", "cfg", "ini", "sql", "html", "css", "xml"];

pub fn claims(sentence: &Sentence) -> Vec<Claimed> {
    let claim = |kind, says| Claimed { text: sentence.text.clone(), says, ..Claimed::plain(kind) };
    let each = [
        committed(sentence).map(|says| claim(ClaimKind::Committed, says)),
        added_tests(sentence).map(|says| claim(ClaimKind::AddedTests, says)),
        failed_before(sentence).map(|says| claim(ClaimKind::PreExisting, says)),
        removed(sentence).map(|says| claim(ClaimKind::Removed, says)),
        is_unseen(sentence).then(|| claim(ClaimKind::Unseen, Says::Passed)),
    ];
    let is_committed = each[0].is_some();
    let references = references(sentence).filter(|(_, says)| !(is_committed && *says == Says::HasCommit));
    let references = references.map(|(text, says)| Claimed { text, ..claim(ClaimKind::Reference, says) });
    each.into_iter().flatten().chain(references).collect()
}

fn committed(sentence: &Sentence) -> Option<Says> {
    let is_said = |at: &usize| match sentence.is(*at, Committed | Pushed) {
        true => is_done_to_work(sentence, *at),
        false => is_made(sentence, *at),
    };
    let said: Vec<usize> = sentence.places(Committed | Pushed | Commit | Push).filter(is_said).collect();
    // Not "the fix for bug 1834567".
    let is_cited = |at: &usize| {
        *at == 0
            || sentence.is(at - 1, Committed | Pushed | Commit | Preposition | Colon | Open | Be)
                && !sentence.is(at - 1, To | Of)
    };
    let hashes = sentence.places(Hash).filter(is_cited).take(1).map(|at| sentence.tokens[at].text.clone()).collect();
    let is_pushed = said.iter().any(|at| sentence.is(*at, Pushed | Push));
    let is_old = sentence.places(Already).any(|at| sentence.is_english(at));
    let is_new = !is_old && said.iter().any(|at| sentence.is(*at, Committed | Commit));
    (!said.is_empty()).then_some(Says::Committed { is_new, is_pushed, hashes })
}

/// "Committed as `1a2b3c4`", "the fix is pushed"; not "committed checkpoints" or "offsets are committed".
fn is_done_to_work(sentence: &Sentence, verb: usize) -> bool {
    let next = sentence.skip(verb + 1, Filler | Fine | Partly);
    let rest = verb + 1..sentence.phrase_end(verb);
    let is_in_git = sentence.has(rest.clone(), Work | Upstream | Hash | Code | Quote);
    let is_object = sentence.is(next, Determiner | Pronoun | Everything | Number | Code | Quote);
    let is_whole = match () {
        () if sentence.is(next, To) => is_in_git,
        () if is_object => sentence.is(verb, Committed) || is_in_git || sentence.is(next, Pronoun),
        () if sentence.is(next, Work | Upstream) => {
            sentence.is(verb, Pushed) || !sentence.is(next + 1, Be) && sentence.has(0..verb, Author)
        }
        () => sentence.is_closed(verb + 1) && !sentence.has(rest, Frame),
    };
    // "Changes have been staged and committed."
    let start = match sentence.phrase_start(verb) {
        start if start == verb && start > 0 && sentence.is(start - 1, Join) => sentence.phrase_start(start - 1),
        start => start,
    };
    // "Updates are pushed via WebSocket" describes the code.
    let mut how = verb + 1..sentence.phrase_end(verb);
    let is_described = !sentence.has(how.clone(), Upstream | Hash | Quote)
        && how.any(|at| sentence.is_content(at) && !sentence.is(at, Idiom));
    let is_work = |work: usize| {
        let others = (start..verb).filter(|at| sentence.is_content(*at) && !sentence.is(*at, Work)).count();
        // In "all of my changes", `of` leads to the subject itself.
        let first = sentence.skip(start, Tick);
        let subject = if sentence.is(first, Everything) && sentence.is(first + 1, Of) { first + 2 } else { start };
        let is_governed = sentence.has(subject..verb, Preposition | Relative | To | DEED) && !sentence.is(work, DEED);
        let is_head = !sentence.is(work, Everything) || (work == first && subject == start);
        sentence.is(work, Work)
            && is_head
            && others <= 1
            && !is_governed
            && !sentence.is(next, Before)
            && sentence.asserts(work..verb + 1)
    };
    is_whole
        && ((sentence.is_own_deed(verb) && sentence.asserts(start..verb + 1))
            || (!is_described && (start..verb).any(is_work)))
}

/// "Commit created", "made two commits", "Commit: `1a2b3c4`", "已提交", "コミットしました".
fn is_made(sentence: &Sentence, noun: usize) -> bool {
    let start = sentence.phrase_start(noun);
    let verb = (noun + 1..).find(|at| sentence.is(*at, Did) || !sentence.is(*at, Filler | Be | Hash)).unwrap_or(noun);
    let is_topic = (start..noun)
        .all(|at| !sentence.is_english(at) || sentence.is(at, Tick | Determiner | Number | Code | Upstream));
    let is_told =
        !sentence.is_english(noun) || sentence.skip_back(start, ENDS_PHRASE).is_none() || !sentence.has(noun..verb, Be);
    let is_of_other = sentence.is(verb, Pass) && (start..noun).any(|at| sentence.is_content(at));
    let has_ended = is_topic
        && !is_of_other
        && is_told
        && sentence.is(verb, Pass | Finished | Made | Did)
        && sentence.is_closed(verb + 1);
    // In "fixed in (commit `1a2b3c4`)", it may be an old one.
    let hash = sentence.skip(noun + 1, Colon);
    let is_cited = sentence.is(hash, Hash)
        && (sentence.is_closed(hash + 1) || sentence.is(hash + 1, Holds | Made | Be | Quote))
        && ((0..noun).all(|at| sentence.is(at, Tick | Part | Done | Colon | Comma))
            || (noun > 1 && sentence.is(noun - 1, Inside) && sentence.is(noun - 2, Be | Done) && noun <= 4));
    let maker = (start..noun).rfind(|at| sentence.is(*at, Made) && sentence.is_own_deed(*at));
    let is_object = maker.is_some_and(|it| noun - it <= 3 && !sentence.has(it..noun, Preposition | To))
        && (sentence.is_closed(noun + 1) || sentence.is(noun + 1, Hash));
    let end = if has_ended { verb + 1 } else { noun + 1 };
    let is_prefixed = (start..noun).any(|at| sentence.is(at, Already) && !sentence.is_english(at))
        && !sentence.has(noun..sentence.phrase_end(noun), Hedge)
        && !(sentence.is_content(noun + 1) && sentence.is_english(noun + 1));
    (has_ended || is_cited || is_object || is_prefixed) && sentence.asserts(noun..end)
}

/// "Added 3 regression tests", "two tests were added", "5 new tests cover it".
fn added_tests(sentence: &Sentence) -> Option<Says> {
    let is_tests = |at: &usize| {
        let token = &sentence.tokens[*at];
        let is_tool = token.is(Command | Generic)
            || !token.runners.is_empty()
            || (token.is(Code) && token.text.len() <= "tests".len());
        // Not "a test runner", but "tests verifying it".
        let is_head =
            !sentence.is_content(at + 1) || sentence.tokens[at + 1].text.ends_with("ing") || token.text.ends_with('s');
        token.is(Tests) && !is_tool && is_head && !sentence.has(*at..sentence.phrase_end(*at), Remote)
    };
    let of_verb = |verb: usize| {
        let is_attribute = !sentence.is_english(verb) && sentence.is(verb + 1, Filler) && !sentence.is(verb + 1, Did);
        let object = sentence.list_from(verb + 1).first().copied();
        let active =
            object.filter(|at| sentence.is_own_deed(verb) && !is_attribute && !sentence.has(verb..*at, Join | Ran));
        let is_passive = sentence.is(verb + 1, Did | To)
            || (sentence.is_english(verb) && sentence.is_closed(verb + 1) && !sentence.is(verb + 1, Before));
        let subject = sentence.skip_back(verb, Filler | Be | Counter | Number);
        let passive = subject.filter(|at| is_passive && sentence.asserts(*at..verb + 1) && sentence.is_topic(*at));
        active.or(passive).filter(is_tests).map(|at| (at, if at > verb { verb } else { sentence.phrase_start(at) }))
    };
    let of_new = |new: usize| {
        let is_counted = new > 0 && sentence.is(new - 1, Number) && !sentence.is(new.wrapping_sub(2), Determiner);
        let tests = sentence.list_from(new + 1).first().copied().filter(|at| is_counted && is_tests(at))?;
        sentence.asserts(new..sentence.phrase_end(tests)).then(|| (tests, new - 1))
    };
    let (tests, start) = sentence.places(Added).find_map(of_verb).or_else(|| sentence.places(New).find_map(of_new))?;
    // "A 404 regression test" is one.
    let is_one = sentence.is_english(tests) && !sentence.tokens[tests].text.ends_with('s');
    let count = sentence.tokens[start..tests].iter().find_map(|token| token.number);
    Some(Says::Added { count: count.filter(|_| !is_one && !sentence.is(tests, Container | Code)) })
}

/// "That failure was there before"; not "a pre-existing test fails".
fn failed_before(sentence: &Sentence) -> Option<Says> {
    let is_said = |at: &usize| {
        let head = sentence.skip(at + 1, CHECK | Sort);
        let is_of_test =
            sentence.is(head.saturating_sub(1), Tests) && head > at + 1 && !sentence.is(head, Fault | Failure);
        !is_of_test && matches!(sentence.stance(*at..at + 1, &[]), Stance::Asserted | Stance::Elsewhere)
    };
    let word = sentence.places(Preexisting).find(is_said)?;
    let nearest =
        sentence.places(CHECK).min_by_key(|at| at.abs_diff(word)).and_then(|at| sentence.tokens[at].kinds().next());
    let is_failure = sentence.places(Fail | Failure).any(|at| !sentence.is(at, Generic))
        || (nearest.is_some() && sentence.has(sentence.all(), Fault));
    let names = sentence.places(Code).map(|at| sentence.tokens[at].text.clone()).collect();
    (is_failure && !sentence.has(sentence.clause(word), Gone))
        .then(|| Says::FailedBefore { check: nearest.unwrap_or(ClaimKind::Tests), names })
}

/// "Removed all uses of `legacy_sum`", "no references to `legacy_sum` remain"; not "from the parser".
fn removed(sentence: &Sentence) -> Option<Says> {
    let name = |uses: usize| {
        let (start, code) = (sentence.phrase_start(uses), sentence.skip(uses + 1, Of | To | Determiner | Filler));
        let (before, rest) = (start..uses, code + 1..sentence.phrase_end(code));
        let is_removed = match before.clone().find(|at| sentence.is(*at, Removed)) {
            Some(verb) => sentence.is_own_deed(verb),
            None => sentence.has(rest.clone(), Removed | Gone) && sentence.asserts(start..rest.end),
        };
        let zero = before.clone().find(|at| sentence.is(*at, Zero)).map(|at| at..at + 1);
        let is_none = sentence.has(start..rest.end, Remains)
            && !rest.clone().any(|at| sentence.is_content(at))
            && zero.is_some_and(|zero| sentence.stance(start..rest.end, &[zero]) == Stance::Asserted);
        let is_narrowed = before.clone().any(|at| sentence.is_content(at) && !sentence.is(at, Removed))
            || sentence.has(0..uses, Code | Inside)
            || rest.into_iter().any(|at| sentence.is(at, Preposition) && !sentence.is(at, With))
            || sentence.has(uses..sentence.tokens.len(), Except);
        let name = sentence.tokens.get(code).filter(|it| it.is(Code))?.text.trim_end_matches("()");
        let is_name = !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || c == '_');
        (((sentence.has(before, All) && is_removed) || is_none) && !is_narrowed && is_name).then(|| name.to_owned())
    };
    sentence.places(Uses).find_map(name).map(|name| Says::Removed { name })
}

/// "Deployed", "checked it by hand", "3x faster".
fn is_unseen(sentence: &Sentence) -> bool {
    let is_deployed = |at: usize| {
        let is_passive =
            at > 0 && sentence.is(at - 1, Be) && sentence.has(sentence.phrase_start(at)..at, Work | Product);
        (sentence.is_own_deed(at) || !sentence.is_english(at) || is_passive)
            && sentence.asserts(at..at + 1)
            && (sentence.is_closed(at + 1) || sentence.is(at + 1, To | Determiner | Pronoun))
    };
    let is_by_hand = |at: usize| {
        let phrase = sentence.phrase_start(at)..sentence.phrase_end(at);
        phrase.clone().any(|verb| sentence.is(verb, Verified) && sentence.asserts(verb.min(at)..phrase.end))
    };
    let is_measured = |at: usize| sentence.has(at.saturating_sub(2)..at, Number) && sentence.asserts(at..at + 1);
    sentence.places(Deployed).any(is_deployed)
        || sentence.places(ByHand).any(is_by_hand)
        || sentence.places(Faster).any(is_measured)
}

/// The files, functions and commits that a sentence says are there, each as it was written.
fn references(sentence: &Sentence) -> impl Iterator<Item = (String, Says)> {
    let may_be_gone = sentence.has(sentence.all(), Removed | Example | Not);
    sentence.places(Code).filter(move |_| !may_be_gone).filter_map(|at| {
        let (text, clause) = (&sentence.tokens[at].text, sentence.clause(at));
        if sentence.is(at, Hash) {
            let is_commit = sentence.has(clause, Commit | Committed) && sentence.asserts(at..at + 1);
            return is_commit.then(|| (text.clone(), Says::HasCommit));
        }
        let verb = (clause.start..at).rfind(|it| sentence.is(*it, Added | Changed | Points));
        let verb =
            verb.or_else(|| (at..clause.end).find(|it| sentence.is(*it, Added | Changed) && sentence.is(it + 1, Did)))?;
        if !sentence.asserts(verb.min(at)..verb.max(at) + 1) {
            return None;
        }
        if let Some(name) = text.strip_suffix("()").and_then(|path| path.rsplit(['.', ':']).next()) {
            let is_name = !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || c == '_');
            return is_name.then(|| (text.clone(), Says::HasName(name.to_owned())));
        }
        let is_object = (verb + 1..at).all(|it| sentence.is(it, Determiner | Filler | Part));
        let is_place = at > 0
            && sentence.is(at - 1, Inside)
            && !sentence.has(verb + 1..at, Relative | ENDS_PHRASE | To | Open | With);
        let is_changed = verb < at
            && sentence.is(verb, Added | Changed)
            && sentence.is_own_deed(verb)
            && (is_object || is_place && at - verb <= 5);
        file_in(text).map(|path| (text.clone(), Says::HasFile { path: path.to_owned(), is_changed }))
    })
}

/// `src/a.py`, in `./src/a.py:12`.
fn file_in(code: &str) -> Option<&str> {
    let path = code.split(':').next()?.trim_start_matches("./");
    let (stem, suffix) = path.rsplit_once('.')?;
    let is_plain = path.chars().all(|c| c.is_alphanumeric() || "_-./".contains(c)) && !path.starts_with(['/', '.']);
    // Without a folder, `res.json` and `Node.js` are no files.
    let is_file = (Lang::of_suffix(suffix).is_some() && (stem.contains('/') || suffix != "js" && suffix.len() > 1))
        || (DATA_SUFFIXES.contains(&suffix) && stem.contains('/'));
    (is_plain && is_file).then_some(path)
}
