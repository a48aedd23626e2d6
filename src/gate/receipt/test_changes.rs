//! What a change does to tests, one by one.

use rustc_hash::FxHashMap;

use crate::audit::redact;
use crate::audit::statement::TestChange;
use crate::project::{Change, FileChange, FileKind};
use crate::report::{Finding, Report, Rule, Severity};
use crate::{parallel, shortcuts};

struct Test<'c> {
    path: &'c str,
    name: String,
    /// Without its name.
    code: String,
}

pub fn of(change: &Change, report: &Report) -> Vec<TestChange> {
    let entry = |change: &str, path: &str, name: &str| TestChange {
        change: change.to_owned(),
        path: path.to_owned(),
        name: redact(name),
    };
    let (removed, added) = removed_and_added(change);
    let mut all: Vec<TestChange> = removed.iter().map(|test| entry("removed", test.path, &test.name)).collect();
    let bent = |finding: &Finding| {
        let change = match finding.rule {
            Rule::TestSkipped => "skipped",
            Rule::TestWeakened if finding.severity == Severity::Info => "expectation-rewritten",
            Rule::TestWeakened => "weakened",
            _ => return None,
        };
        Some(entry(change, &finding.path, &finding.symbol))
    };
    all.extend(report.findings.iter().chain(&report.suppressed).filter_map(bent));
    let rewritten = change.files.iter().filter(|file| file.before.is_some() && file.before != file.after);
    let snapshots = rewritten.filter(|file| file.after.is_some() && FileKind::of(&file.path).is_snapshot());
    all.extend(snapshots.map(|file| entry("snapshot-rewritten", &file.path, "")));
    all.extend(added.iter().map(|test| entry("added", test.path, &test.name)));
    all.dedup();
    all
}

/// A test that is edited, moved or renamed is neither.
fn removed_and_added(change: &Change) -> (Vec<Test<'_>>, Vec<Test<'_>>) {
    let files: Vec<&FileChange> = change.files.iter().filter(|it| FileKind::of(&it.path).may_hold_tests()).collect();
    let side = |text_of: fn(&FileChange) -> Option<&str>| {
        let found = parallel::map(&files, |file| shortcuts::tests_in(&file.path, text_of(file)?));
        let tests = files.iter().zip(found).flat_map(|(file, tests)| {
            let test =
                |(name, code): (String, String)| Test { path: &file.path, code: code.replacen(&name, "", 1), name };
            tests.into_iter().flatten().map(test)
        });
        tests.collect::<Vec<_>>()
    };
    let (mut old, mut new) = (side(|file| file.before.as_deref()), side(|file| file.after.as_deref()));
    let keys: [fn(&Test) -> String; 3] =
        [|test| format!("{}\0{}", test.path, test.name), |test| test.code.clone(), |test| test.name.clone()];
    for key in keys {
        let mut unpaired: FxHashMap<String, (usize, usize)> = FxHashMap::default();
        old.iter().for_each(|test| unpaired.entry(key(test)).or_default().0 += 1);
        new.iter().for_each(|test| unpaired.entry(key(test)).or_default().1 += 1);
        let take = |left: &mut usize| std::mem::replace(left, left.saturating_sub(1)) > 0;
        old.retain(|test| !take(&mut unpaired.entry(key(test)).or_default().1));
        new.retain(|test| !take(&mut unpaired.entry(key(test)).or_default().0));
    }
    (old, new)
}
