//! Holds "added 3 tests" against the change.

use rustc_hash::FxHashMap;

use super::verdict::Ruling;
use crate::project::{Change, FileChange, FileKind, text};
use crate::report::Verdict;
use crate::report::text::counted;
use crate::shortcuts;

/// Words by which one test runs as many.
const MULTIPLIERS: [&str; 14] = [
    "parametrize",
    "each",
    "for",
    "foreach",
    "forEach",
    "range",
    "Run",
    "subTest",
    "case",
    "rstest",
    "ParameterizedTest",
    "InlineData",
    "TestCase",
    "DataProvider",
];

/// What a change does to tests.
#[derive(Default)]
struct Tally {
    added: u64,
    /// It may add more than `added`: rows of a table, or tests in a form that guard does not know.
    is_open: bool,
}

/// `is_whole` is whether the change holds all that the message may speak of.
pub fn judge(claimed: Option<u64>, change: &Change, is_whole: bool) -> Ruling {
    let Tally { added, is_open } = tally(change);
    let reason =
        format!("the change adds {}", if added == 0 { "no test".to_owned() } else { counted(added as usize, "test") });
    match () {
        () if added >= claimed.unwrap_or(1) => Ruling::new(Verdict::Backed, reason),
        () if is_open => Ruling::new(Verdict::Unknown, format!("{reason} by name, and may add cases to others")),
        () if !is_whole => Ruling::new(Verdict::Unknown, format!("{reason}, and may not be all of the work")),
        () => Ruling::new(Verdict::Contradicted, reason),
    }
}

fn tally(change: &Change) -> Tally {
    let files: Vec<&FileChange> =
        change.files.iter().filter(|file| FileKind::of(&file.path).may_hold_tests()).collect();
    let tests =
        |path: &str, text: Option<&str>| text.and_then(|text| shortcuts::tests_in(path, text)).unwrap_or_default();
    // A test that has moved to another file is not new.
    let mut old: FxHashMap<String, Vec<String>> = FxHashMap::default();
    for (name, code) in files.iter().flat_map(|file| tests(&file.old_path, file.before.as_deref())) {
        old.entry(name).or_default().push(code);
    }
    let mut tally = Tally { is_open: change.unread.iter().any(|it| FileKind::of(&it.path).is_test()), added: 0 };
    for file in files {
        let (now, added_before) = (tests(&file.path, file.after.as_deref()), tally.added);
        for (name, code) in now {
            let namesakes = old.entry(name).or_default();
            let is_new = namesakes.is_empty();
            let place = namesakes.iter().position(|earlier| *earlier == code);
            let has_cases = text::identifiers(&code).any(|word| MULTIPLIERS.contains(&word));
            tally.added += u64::from(is_new);
            tally.is_open |= place.is_none() && (has_cases || !is_new);
            if !is_new {
                namesakes.swap_remove(place.unwrap_or_default());
            }
        }
        let added = file.added_text();
        let has_other_tests =
            FileKind::of(&file.path).is_test() && tally.added == added_before && !added.trim().is_empty();
        tally.is_open |= has_other_tests;
    }
    tally.is_open |= change.files.iter().any(|file| file.added_text().lines().any(is_in_doctest));
    tally
}

fn is_in_doctest(line: &str) -> bool {
    [">>> ", "/// ```", "//! ```"].iter().any(|mark| line.trim_start().starts_with(mark))
}
