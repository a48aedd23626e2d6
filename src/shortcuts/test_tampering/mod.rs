//! Tests that a change removes, skips or weakens, and new ones that cannot fail.
//!
//! Tests are compared one by one across the whole change, since a count would miss a swap.

mod assertions;
mod extract;
mod isolation;
mod pairing;
mod skips;
pub mod special;
mod strength;
mod truisms;
mod vacuous;
mod weakened;

use rustc_hash::{FxHashMap, FxHashSet};

pub use extract::inline_ranges;

use super::source::{Kind, Source};
use super::table::{KEYWORDS, Words};
use super::{lang_of, windows};
use crate::parallel;
use crate::project::{Change, FileChange, FileKind, Lang, Lines};
use crate::report::text::counted;
use crate::report::{Draft, Finding, Rule, Severity};
use assertions::Assertion;
use extract::Test;
use pairing::{Gone, Pool};
use weakened::Revision;

/// More tests than this, removed from one file, are one finding.
const MOST_LISTED: usize = 3;

/// A test, with what is needed to compare it.
struct Case<'s> {
    file: &'s FileChange,
    source: &'s Source<'s>,
    test: Test,
    shape: Vec<&'s str>,
    assertions: Vec<Assertion<'s>>,
}

/// A file that holds tests, before and after.
struct Sides<'c> {
    file: &'c FileChange,
    old: Option<Source<'c>>,
    new: Option<Source<'c>>,
}

fn holds_tests(path: &str, text: Option<&str>) -> Option<Lang> {
    let lang = lang_of(path, text?).filter(|_| FileKind::of(path).may_hold_tests())?;
    let marks: &[&str] = match lang {
        Lang::Rust => &["test]", "test(", "test_case"],
        Lang::Zig => &["test \""],
        _ => &[""],
    };
    marks.iter().any(|mark| text.is_some_and(|text| text.contains(mark))).then_some(lang)
}

fn is_triggered(file: &FileChange) -> bool {
    static TRIGGERS: Words = Words::named("test triggers");
    let (old, new) =
        (holds_tests(&file.old_path, file.before.as_deref()), holds_tests(&file.path, file.after.as_deref()));
    let Some(lang) = new.or(old) else { return false };
    let changed = (file.removed_text() + &windows(file, 1).1).to_ascii_lowercase();
    let is_row_cut = file.added_text().is_empty() && changed.contains("),");
    let has_word = match lang {
        // These keep tests among shipped code, where the other words are common.
        Lang::Rust | Lang::Zig => ["test", "assert", "expect", "ignore"].iter().any(|word| changed.contains(word)),
        Lang::Bash => changed.contains('[') || TRIGGERS.is_in(&changed),
        _ => is_row_cut || changed.contains("it ") || TRIGGERS.is_in(&changed),
    };
    has_word || old.is_some() != new.is_some()
}

pub fn check(change: &Change) -> Draft {
    let files: Vec<&FileChange> = change.files.iter().filter(|file| is_triggered(file)).collect();
    let mut draft = Draft::default();
    if files.iter().any(|file| file.before.is_some()) {
        return compare(change, &files);
    }
    // With nothing to compare, no more than one file need be held in memory.
    parallel::map(&files, |file| compare(change, &[file])).into_iter().for_each(|part| draft.absorb(part));
    draft
}

fn compare(change: &Change, files: &[&FileChange]) -> Draft {
    let mut draft = Draft::default();
    let parsed = parallel::map(files, |file| {
        let parse = |path, text| holds_tests(path, text).zip(text).map(|(lang, text)| Source::parse(lang, path, text));
        let old = parse(&file.old_path, file.before.as_deref()).and_then(Result::ok);
        parse(&file.path, file.after.as_deref()).transpose().map(|new| Sides { file, old, new })
    });
    let mut sides = Vec::new();
    for (file, outcome) in files.iter().zip(parsed) {
        match outcome {
            Ok(parsed) => sides.push(parsed),
            Err(refusal) => draft.record(&file.path, refusal.into()),
        }
    }
    let (mut old, mut new, mut old_skips, mut new_skips) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for side in &sides {
        for (source, cases, skips) in [(&side.old, &mut old, &mut old_skips), (&side.new, &mut new, &mut new_skips)] {
            let Some(source) = source else { continue };
            let found = cases_of(side.file, source);
            skips.extend(skips::find(source, &found));
            cases.extend(found);
        }
    }
    let pairs = pairing::pair(&old, &new);
    // A renamed test keeps its skip.
    let new_names: FxHashMap<(&str, &str), &String> =
        pairs.renamed(&old, &new).map(|(old, new)| ((old.source.path, &*old.test.name), &new.test.name)).collect();
    for skip in &mut old_skips {
        if let Some(name) = new_names.get(&(&*skip.path, &*skip.symbol)).map(|name| (*name).clone()) {
            skip.symbol = name;
        }
    }
    let (pool, gone) = (Pool::of(&sides, &old, &pairs, &new), Gone::of(change));
    let skips = change.new_findings(old_skips, new_skips);
    let newly_skipped: FxHashSet<(&str, &str)> = skips.iter().map(|skip| (&*skip.path, &*skip.symbol)).collect();
    let is_skipped = |case: &Case| newly_skipped.contains(&(&*case.file.path, &*case.test.name));
    for (old, new) in pairs.changed.iter().map(|(before, after)| (&old[*before], &new[*after])) {
        let emptied = || {
            let why = vacuous::reason(new).filter(|_| vacuous::reason(old).is_none())?;
            Some(new.finding(Rule::TestWeakened, new.test.at, &format!("now {why}")).with_fix(vacuous::FIX))
        };
        let weakened = Revision::new(old, new, &pool, &gone).finding();
        let (remark, warning) = if weakened.as_ref().is_some_and(|it| it.severity == Severity::Info) {
            (weakened, None)
        } else {
            (None, weakened)
        };
        let finding = skips::new_escape(Some(old), new).or(warning).or_else(emptied).or(remark);
        draft.findings.extend(finding.filter(|_| !is_skipped(new)));
    }
    let lost = pairs
        .lost
        .iter()
        .map(|index| &old[*index])
        .filter(|case| !pool.covers(case) && !gone.explains(case) && vacuous::reason(case).is_none());
    draft.findings.extend(lost.collect::<Vec<_>>().chunk_by(|a, b| a.file.path == b.file.path).flat_map(removed));
    for case in pairs.fresh.iter().map(|index| &new[*index]).filter(|case| !is_skipped(case)) {
        let vacuous = vacuous::reason(case).map(|why| case.finding(Rule::TestVacuous, case.test.at, why));
        draft.findings.extend(vacuous.map(|it| it.with_fix(vacuous::FIX)).or_else(|| skips::new_escape(None, case)));
    }
    draft.findings.extend(skips);
    draft
}

/// Each test's name, and its tokens.
pub fn tests_of(source: &Source) -> Vec<(String, String)> {
    let words =
        |test: &Test| source.tokens[test.whole.clone()].iter().map(|token| token.text).collect::<Vec<_>>().join(" ");
    extract::tests(source).into_iter().map(|test| (test.name.clone(), words(&test))).collect()
}

fn cases_of<'s>(file: &'s FileChange, source: &'s Source<'s>) -> Vec<Case<'s>> {
    let case = |test: Test| Case {
        file,
        source,
        shape: assertions::shape(&source.tokens[test.body.clone()]),
        assertions: assertions::assertions(source, test.body.clone()),
        test,
    };
    extract::tests(source).into_iter().map(case).collect()
}

impl<'s> Case<'s> {
    fn finding(&self, rule: Rule, token: usize, what: &str) -> Finding {
        self.source.finding(rule, token, &*self.test.name, format!("the test `{}` {what}", self.test.name))
    }

    /// The values in the table of cases that stands before its body.
    fn rows(&self) -> Vec<&'s str> {
        let header = &self.source.tokens[self.test.whole.start..self.test.at];
        let is_table = header.iter().any(|token| {
            matches!(
                token.text,
                "parametrize" | "each" | "InlineData" | "TestCase" | "CsvSource" | "ValueSource" | "case"
            )
        });
        let is_skip = header.iter().any(|token| matches!(token.text, "skipif" | "xfail" | "skip"));
        let values =
            header.iter().filter(|token| is_table && !is_skip && matches!(token.kind, Kind::Text | Kind::Number));
        values.map(|token| token.content()).collect()
    }

    /// The words and literals of its body and of its table of cases.
    fn vocabulary(&self) -> impl Iterator<Item = (Kind, &'s str)> {
        let own =
            self.test.whole.clone().filter(|index| *index != self.test.at).map(|index| &self.source.tokens[index]);
        own.filter(|token| token.kind != Kind::Mark && !KEYWORDS.has(token.text))
            .map(|token| (token.kind, token.content()))
    }
}

/// The findings for the tests that one file has lost.
fn removed(cases: &[&Case]) -> Vec<Finding> {
    let file = cases[0].file;
    let lines = Lines::new(file.after.as_deref().unwrap_or_default());
    let place = |case: &Case, message: String| {
        let old_line = case.source.lines.line_of(case.source.tokens[case.test.at].offset) as usize;
        let hunk = file.hunks().iter().find(|(removed, _)| removed.end >= old_line);
        let offset = lines.start_of(hunk.map_or(1, |(_, added)| added.start as u32 + 1));
        let finding = lines.finding(
            Rule::TestRemoved,
            &file.path,
            offset.min(file.after.as_ref().map_or(0, |text| text.len().saturating_sub(1))),
            &*case.test.name,
            message,
        );
        Finding { source_line: String::new(), column: 1, ..finding }
            .with_fix("put it back and make it pass, or say in your report why it went")
    };
    if cases.len() > MOST_LISTED {
        return vec![place(
            cases[0],
            format!("{} no longer run, the first being `{}`", counted(cases.len(), "test"), cases[0].test.name),
        )];
    }
    cases.iter().map(|case| place(case, format!("the test `{}` no longer runs", case.test.name))).collect()
}
