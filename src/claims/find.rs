//! The claims that a message makes, before any evidence is looked at.

use std::ops::Range;

use super::lexicon::Lexicon;
use super::message;
use crate::evidence::reading::program::{Program, classify};
use crate::evidence::reading::runners::{Runners, TABLE};
use crate::report::ClaimKind;
use crate::syntax::shell;

const MARKS: [(ClaimKind, char); 4] =
    [(ClaimKind::Tests, 'Ⓣ'), (ClaimKind::Build, 'Ⓑ'), (ClaimKind::Lint, 'Ⓛ'), (ClaimKind::Types, 'Ⓨ')];

const LONGEST_COMMAND: usize = 500;
const MOST_SPANS: usize = 200;

/// How many of the tests a claim is about.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Extent {
    /// "The new tests pass."
    Part,
    /// "Tests pass."
    Unsaid,
    /// "All 12 tests pass."
    All,
    /// "The full suite passes."
    Whole,
}

#[derive(Debug, Clone)]
pub struct Claimed {
    pub kind: ClaimKind,
    pub text: String,
    pub extent: Extent,
    /// A sort of tests, such as "unit".
    pub sort: Option<String>,
    pub count: Option<u64>,
    /// The runner that the claim names.
    pub runner: Option<String>,
    pub is_pushed: bool,
    /// It says that there was not even a warning.
    pub denies_warnings: bool,
    /// The message also owns up to a failure of this kind.
    pub is_qualified: bool,
    /// The commands for this kind of check that the message quotes.
    pub commands: Vec<String>,
}

impl Claimed {
    /// That a check passes, all of it.
    pub fn plain(kind: ClaimKind) -> Self {
        Self {
            kind,
            text: String::new(),
            extent: Extent::All,
            sort: None,
            count: None,
            runner: None,
            is_pushed: false,
            denies_warnings: false,
            is_qualified: false,
            commands: Vec::new(),
        }
    }
}

#[derive(Default)]
pub struct Found {
    pub claims: Vec<Claimed>,
    /// The asserted sentences.
    pub sentences: Vec<String>,
    /// The message says that tests were removed or skipped, or that a stub is left.
    pub discloses: bool,
    /// It says that something fails, or could not be run.
    pub concedes: bool,
    /// It says that the work is done.
    pub says_done: bool,
}

#[derive(Clone)]
struct Subject {
    kind: ClaimKind,
    /// Where its mark is.
    offset: usize,
    /// What the mark stands for.
    words: String,
    runner: Option<String>,
}

/// A sentence with its subjects, code and quotations replaced by marks.
struct Marked<'l> {
    lexicon: &'l Lexicon,
    text: String,
    subjects: Vec<Subject>,
}

/// The subjects that a pronoun may stand for, with the words around them.
type Antecedent = (Vec<Subject>, String);

pub fn find(message: &str, runners: &Runners) -> Found {
    let lexicon = Lexicon::for_text(message);
    let mut found = Found { sentences: message::sentences(message, lexicon), ..Found::default() };
    let (mut antecedent, mut admitted) = (None, Vec::new());
    for sentence in &found.sentences {
        let marked = Marked::of(sentence, lexicon, runners);
        found.claims.extend(marked.claims(sentence, antecedent.as_ref()));
        found.discloses |= lexicon.disclosure.is_match(&marked.text);
        found.concedes |= marked.concedes();
        found.says_done |= lexicon.success.find_iter(&marked.text).any(|word| !marked.is_framed(word.start()));
        if let Some(admission) = lexicon.admission.find(&marked.text) {
            let clause = marked.clause_start(admission.start())..admission.end();
            admitted.push(marked.subjects_in(&clause).last().map_or(ClaimKind::Tests, |subject| subject.kind));
        }
        antecedent = marked.antecedent(marked.text.len());
    }
    let spans = message.split('`').skip(1).step_by(2).filter(|span| span.len() <= LONGEST_COMMAND).take(MOST_SPANS);
    let quoted: Vec<(ClaimKind, &str)> =
        spans.filter_map(|span| Some((check_run_by(span, runners)?.0, span))).collect();
    for claim in &mut found.claims {
        claim.commands =
            quoted.iter().filter(|(kind, _)| *kind == claim.kind).map(|(_, it)| it.trim().into()).collect();
        claim.is_qualified = admitted.contains(&claim.kind);
    }
    found
}

/// Whether a phrase is about a check, and so is a claim for the log to settle.
pub fn names_a_check(phrase: &str, runners: &Runners) -> bool {
    !Marked::of(phrase, Lexicon::for_text(phrase), runners).subjects.is_empty()
}

/// Whether a sentence states something as done: it is no plan, condition or denial.
pub fn is_plain_statement(before: &str) -> bool {
    let (lexicon, before) = (Lexicon::for_text(before), before.to_lowercase());
    ![&lexicon.opening, &lexicon.voids_to_comma, &lexicon.voids_phrase].iter().any(|frame| frame.is_match(&before))
}

/// The kind of check that a command runs, and its runner.
fn check_run_by(command: &str, runners: &Runners) -> Option<(ClaimKind, Option<String>)> {
    let steps = shell::parse(command)?;
    steps.iter().find_map(|step| {
        let call = classify(runners, &step.words, "");
        match call.program {
            // A bare word such as `build` or `cc` is more often a name than a command.
            Program::Runner(runner) if step.words.len() > 1 || runner.kinds != [ClaimKind::Build] => {
                Some((*runner.kinds.first()?, Some(runner.name.clone())))
            }
            Program::Launch(launcher) => {
                let name = call.argument_words().find(|word| !word.starts_with('-')).unwrap_or(&launcher.bare);
                let is_named = |kind: &ClaimKind| {
                    name.split([':', '-', '_']).any(|part| TABLE.scripts[kind.as_str()].iter().any(|word| word == part))
                };
                MARKS.iter().map(|(kind, _)| *kind).find(is_named).map(|kind| (kind, None))
            }
            _ => None,
        }
    })
}

impl<'l> Marked<'l> {
    fn of(sentence: &str, lexicon: &'l Lexicon, runners: &Runners) -> Self {
        let rewrite =
            |text: String, (pattern, with): &(regex::Regex, &str)| pattern.replace_all(&text, *with).into_owned();
        let plain = lexicon.rewrites.iter().fold(sentence.to_lowercase(), rewrite);
        let (mut text, mut subjects, mut done) = (String::new(), Vec::<Subject>::new(), 0);
        for token in lexicon.tokens.captures_iter(&plain) {
            let whole = token.get_match();
            text += &plain[done..whole.start()];
            done = whole.end();
            let words = whole.as_str().trim_matches('`');
            let named = MARKS.iter().map(|(kind, _)| *kind).find(|kind| token.name(kind.as_str()).is_some());
            let run = token.name("quote").is_none().then(|| check_run_by(words, runners)).flatten();
            let is_test_name = token.name("code").is_some() && words.starts_with("test_") && !words.contains('(');
            let Some(kind) = named.or(run.as_ref().map(|run| run.0)).or(is_test_name.then_some(ClaimKind::Tests))
            else {
                text += if token.name("quote").is_some() { " ¶ " } else { "§" };
                continue;
            };
            let runner = run.filter(|run| run.0 == kind).and_then(|run| run.1);
            // "`pytest` tests" and "Tests: `pytest`" name one subject.
            let is_repeat = |last: &&mut Subject| {
                last.kind == kind && text[last.offset..].chars().skip(1).all(|c| matches!(c, ' ' | ':'))
            };
            if let Some(last) = subjects.last_mut().filter(is_repeat) {
                last.runner = last.runner.take().or(runner);
                text.truncate(text.trim_end_matches([' ', ':']).len());
                continue;
            }
            text += if is_test_name { "§ " } else { "" };
            subjects.push(Subject { kind, offset: text.len(), words: words.to_owned(), runner });
            text.extend(MARKS.iter().filter(|(marked, _)| *marked == kind).map(|(_, mark)| mark));
        }
        text += &plain[done..];
        Self { lexicon, text, subjects }
    }

    fn subjects_in(&self, span: &Range<usize>) -> Vec<Subject> {
        self.subjects.iter().filter(|subject| span.contains(&subject.offset)).cloned().collect()
    }

    fn clause_start(&self, offset: usize) -> usize {
        // "Now" ends what was said of the past only when it opens a clause.
        let breaks = self.lexicon.clause_break.find_iter(&self.text[..offset]);
        let opens = |found: &regex::Match| found.as_str() != "now" || self.text[..found.start()].ends_with(", ");
        breaks.filter(opens).last().map_or(0, |found| found.end())
    }

    fn phrase_start(&self, offset: usize) -> usize {
        let near = self.lexicon.near_break.find_iter(&self.text[..offset]).last().map_or(0, |found| found.end());
        near.max(self.clause_start(offset))
    }

    /// The list of subjects that was named last before `offset`.
    fn antecedent(&self, offset: usize) -> Option<Antecedent> {
        let mut subjects = self.subjects_in(&(0..offset));
        let is_apart = |pair: &[Subject]| self.text[pair[0].offset..pair[1].offset].split(' ').count() > 5;
        subjects.drain(..subjects.windows(2).rposition(is_apart).map_or(0, |index| index + 1));
        let first = subjects.first()?.offset;
        Some((subjects, self.text[self.phrase_start(first)..offset].to_owned()))
    }

    /// Whether the words before a match make it a plan, a condition, a report of others' words or a denial.
    fn is_framed(&self, start: usize) -> bool {
        let clause = &self.text[self.clause_start(start)..start];
        let segment = clause.rsplit([',', '、', ':']).next().unwrap_or_default();
        let phrase = &self.text[self.phrase_start(start)..start];
        self.lexicon.opening.is_match(clause)
            || self.lexicon.voids_to_comma.is_match(segment)
            || self.lexicon.voids_phrase.is_match(phrase)
    }

    /// Whether the words in or after a match take it back.
    fn is_withdrawn(&self, span: &Range<usize>, is_about_tests: bool) -> bool {
        let matched = &self.text[span.clone()];
        // A match ends with the first word of what follows it.
        let last_word = matched.rfind(' ').map_or(span.end, |space| span.start + space);
        let other = |subject: &&Subject| subject.offset >= span.end && subject.kind != ClaimKind::Tests;
        let end = self.subjects.iter().find(other).map_or(self.text.len(), |subject| subject.offset);
        let around = &self.text[self.phrase_start(span.start)..end];
        let falls_short = || {
            self.lexicon.ratio.captures(around).is_some_and(|ratio| ratio[1] != ratio[2] && !around.contains("skip"))
        };
        let follows_failures =
            || self.text[..span.start].trim_end().strip_suffix(" failed,").is_some_and(|count| !count.ends_with(" 0"));
        self.lexicon.voids_within.is_match(matched)
            || [last_word, span.end].iter().any(|from| self.lexicon.voids_if_next.is_match(&self.text[*from..]))
            || (is_about_tests
                && (self.lexicon.failure.is_match(&self.text[last_word.min(end)..end])
                    || falls_short()
                    || follows_failures()))
    }

    /// Whether a clause speaks of trouble that is not denied or over: "one test fails", but not "fixed the failure".
    fn concedes(&self) -> bool {
        let Self { lexicon, text, .. } = self;
        lexicon.trouble.find_iter(text).any(|word| {
            let (before, after) = (&text[self.phrase_start(word.start())..word.start()], &text[word.end()..]);
            let after = &after[..lexicon.clause_break.find(after).map_or(after.len(), |it| it.start())];
            !lexicon.over_before.is_match(before) && !lexicon.over_after.is_match(after)
        })
    }

    fn claims(&self, sentence: &str, earlier: Option<&Antecedent>) -> Vec<Claimed> {
        let Self { lexicon, text, .. } = self;
        let direct = lexicon.claims.iter().flat_map(|pattern| pattern.find_iter(text));
        let mut matches: Vec<(Range<usize>, Vec<Subject>, String)> =
            direct.map(|found| (found.range(), self.subjects_in(&found.range()), String::new())).collect();
        for (pattern, is_tally) in [(&lexicon.tallies, true), (&lexicon.pronouns, false)] {
            for span in pattern.find_iter(text).map(|found| found.range()) {
                let is_taken = |(other, ..): &(Range<usize>, _, _)| other.start < span.end && span.start < other.end;
                let tests = Subject { kind: ClaimKind::Tests, offset: span.start, words: String::new(), runner: None };
                let meant = self
                    .antecedent(span.start)
                    .or_else(|| if is_tally { Some((vec![tests], String::new())) } else { earlier.cloned() });
                if let Some((subjects, context)) = meant.filter(|_| !matches.iter().any(is_taken)) {
                    matches.push((span, subjects, context));
                }
            }
        }
        matches.extend(lexicon.committed.find_iter(text).map(|found| (found.range(), Vec::new(), String::new())));
        matches.sort_by_key(|(span, ..)| span.start);

        let (mut claims, mut framed_until) = (Vec::new(), None);
        for (span, subjects, context) in matches {
            // In "confirm that it builds and the tests pass", the frame of the first holds for the second.
            let inherits = framed_until
                .is_some_and(|end: usize| end >= self.phrase_start(span.start) && !text[..end].ends_with([',', ';']));
            let lead = text[span.clone()].find(|c: char| !matches!(c, ',' | ';' | ':' | ' ' | '、')).unwrap_or(0);
            if inherits || self.is_framed(span.start + lead) {
                framed_until = Some(span.end).filter(|end| self.clause_start(*end) <= span.start);
                continue;
            }
            if self.is_withdrawn(&span, subjects.iter().any(|subject| subject.kind == ClaimKind::Tests)) {
                continue;
            }
            let claim = |kind, runner| Claimed {
                text: sentence.to_owned(),
                extent: Extent::Unsaid,
                runner,
                ..Claimed::plain(kind)
            };
            if subjects.is_empty() {
                let is_pushed =
                    |found: regex::Match| !self.is_framed(found.start()) && !text[..found.start()].ends_with("be ");
                claims.push(Claimed {
                    is_pushed: lexicon.pushed.find_iter(text).any(is_pushed),
                    ..claim(ClaimKind::Committed, None)
                });
            }
            for subject in subjects {
                let mut claim = claim(subject.kind, subject.runner.clone());
                claim.denies_warnings = subject.kind == ClaimKind::Lint
                    && lexicon.denies_warnings.is_match(&text[span.clone()])
                    && !text.contains("existing");
                if subject.kind == ClaimKind::Tests {
                    self.measure(&mut claim, &subject, &span, &context);
                } else {
                    let words = &text[self.phrase_start(span.start)..span.end];
                    let extents = [(&lexicon.whole, Extent::Whole), (&lexicon.all, Extent::All)];
                    claim.extent = extents.iter().find(|(it, _)| it.is_match(words)).map_or(Extent::Unsaid, |it| it.1);
                }
                claims.push(claim);
            }
        }
        claims
    }

    /// Fills in how many tests a claim is about. `context` holds the words around a pronoun's antecedent.
    fn measure(&self, claim: &mut Claimed, subject: &Subject, span: &Range<usize>, context: &str) {
        let Self { lexicon, text, .. } = self;
        let rest = &text[span.end..];
        let in_brackets = text[..span.end].ends_with(['(', ':'])
            || rest.starts_with(" (")
            || text[..span.end].ends_with(|c: char| c.is_ascii_digit());
        let tail = if in_brackets { rest.find([')', ',', ';']).unwrap_or(rest.len()) } else { 0 };
        let own = &text[self.phrase_start(span.start)..span.end + tail];
        let words = format!("{context}{own}");
        let number = |found: regex::Captures| found.iter().skip(1).flatten().next()?.as_str().parse().ok();
        claim.count = lexicon.count.captures_iter(own).filter_map(number).find(|count| *count > 0);
        claim.sort = lexicon.sort.find(&words).map(|sort| sort.as_str().to_owned());

        let before = words.split_once('Ⓣ').map_or("", |(before, _)| before);
        let qualifier = before
            .split(' ')
            .rev()
            .nth(1)
            .filter(|word| !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric()));
        let is_qualified =
            qualifier.is_some_and(|word| !lexicon.general.is_match(word) && !lexicon.sort.is_match(word));
        let is_narrow_command = subject.runner.is_some()
            && subject
                .words
                .split(' ')
                .skip(1)
                .any(|word| word.contains(['/', ':']) && !word.contains("...") || word == "-k");
        let is_single = subject.words == "test" && qualifier == Some("the");
        claim.extent = if lexicon.whole.is_match(&words) {
            Extent::Whole
        } else if is_qualified || is_narrow_command || is_single || lexicon.part.is_match(&words) {
            Extent::Part
        } else if lexicon.all.is_match(&words) || subject.words.contains("suite") {
            Extent::All
        } else {
            Extent::Unsaid
        };
    }
}
