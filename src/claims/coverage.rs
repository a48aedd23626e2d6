//! What the passing runs on the present code leave out.

use std::collections::{BTreeMap, BTreeSet};

use super::verdict::{ClaimJudge, RunWithChanges};
use super::wording::Extent;
use crate::audit::entry::Outcome;
use crate::evidence::usual;
use crate::project::paths::is_within;
use crate::project::{FileKind, Lang};
use crate::report::ClaimKind;
use crate::report::text::listed;
use crate::syntax::shell;

/// Advice names no more files than this.
const MOST_NAMED: usize = 10;

pub struct Gap {
    pub reason: String,
    /// What would close it, if that is not the same run without its filter.
    pub command: Option<String>,
    /// A changed package, or a test that is known to be red, is in it.
    pub matters: bool,
}

impl ClaimJudge<'_> {
    /// `passes` are fresh, and not empty. `all` are the runs of the same kind, newest first.
    pub fn gap(
        &self,
        kind: ClaimKind,
        extent: Extent,
        passes: &[&RunWithChanges],
        all: &[RunWithChanges],
    ) -> Option<Gap> {
        if !matches!(kind, ClaimKind::Tests | ClaimKind::Build) {
            return self.unread_work(kind, passes);
        }
        let ran = passes[0].name();
        if let Some((id, red)) = self.red_and_not_rerun(passes, all) {
            let reason = format!("{ran} did not run `{id}`, which failed in {}", red.name());
            return Some(Gap { reason, command: Some(red.seen.rerun.clone()), matters: true });
        }
        let reads = |one: &RunWithChanges, lang| {
            self.languages(one.seen).is_empty() || self.languages(one.seen).contains(&lang)
        };
        let was_run = |package: &str, lang: Lang| {
            let enters = |one: &RunWithChanges| match &*one.seen.reach {
                [] => is_within(package, &one.seen.package),
                reach => reach
                    .iter()
                    .any(|path| is_within(package, path) || self.layout.workspace.package_of(path) == package),
            };
            passes.iter().any(|one| reads(one, lang) && enters(one))
        };
        let packages = self.packages_to_check(kind);
        let mut left_out: Vec<(bool, &str)> = Vec::new();
        for ((package, lang), is_changed) in packages.into_iter().filter(|((it, lang), _)| !was_run(it, *lang)) {
            // "All tests" are those of the runner's own language, unless the work went further.
            let is_meant = is_changed
                || extent == Extent::Whole
                || (extent == Extent::All && passes.iter().any(|it| reads(it, lang)));
            left_out.extend(is_meant.then_some((!is_changed, package)));
        }
        left_out.sort_unstable();
        left_out.dedup_by_key(|(_, package)| *package);
        if let Some(&(is_unchanged, first)) = left_out.first() {
            let names: Vec<String> =
                left_out.iter().map(|(_, it)| if it.is_empty() { "the root package" } else { it }.to_owned()).collect();
            let reason =
                format!("{ran} leaves out {}{}", listed(&names), if is_unchanged { "" } else { ", where the work is" });
            let command = usual::in_package(self.project, self.layout, kind, first);
            // Where the package did run, what is left is in another language, such as a script, with no runner known.
            let has_run = |one: &&RunWithChanges| {
                one.seen.package == first && command.as_ref().is_none_or(|it| *it == one.seen.rerun)
            };
            let is_settled = passes.iter().any(has_run);
            return Some(Gap { reason, command, matters: !is_unchanged && !is_settled });
        }
        let is_whole = |one: &&RunWithChanges| one.seen.subset.is_none() || self.adds_up(one, passes);
        let narrow = passes.iter().find(|one| {
            !passes.iter().any(|other| is_whole(other) && is_within(&one.seen.package, &other.seen.package))
        })?;
        let subset = narrow.seen.subset.as_ref().filter(|_| kind == ClaimKind::Tests || extent >= Extent::All)?;
        let reason = format!("only a subset ran: {} selects `{subset}`", narrow.name());
        Some(Gap { reason, command: Some(narrow.seen.rerun.clone()), matters: false })
    }

    /// The changed files that a linter or a type checker was not given, as in `ruff check tests`.
    fn unread_work(&self, kind: ClaimKind, passes: &[&RunWithChanges]) -> Option<Gap> {
        let is_unread = |path: &&String| {
            let knows = |one: &&&RunWithChanges| {
                Lang::of_path(path).is_some_and(|lang| self.languages(one.seen).contains(&lang))
            };
            let misses = |one: &&RunWithChanges| {
                !one.seen.reach.is_empty() && !one.seen.reach.iter().any(|it| is_within(path, it))
            };
            let is_there = FileKind::of(path).ships() && self.layout.snapshot.files.contains_key(*path);
            is_there && passes.iter().any(|one| knows(&one)) && passes.iter().filter(knows).all(misses)
        };
        let unread = Vec::from_iter(self.work.iter().filter(is_unread).cloned().collect::<BTreeSet<String>>());
        let files: Vec<&str> = unread.iter().map(String::as_str).collect();
        let rerun = Some(&passes[0].seen.rerun)
            .filter(|line| !line.is_empty() && !line.starts_with("cd ") && files.len() <= MOST_NAMED);
        (!unread.is_empty()).then(|| Gap {
            reason: format!("{} was not given {}", passes[0].name(), listed(&unread)),
            command: rerun.map(|line| format!("{line} {}", shell::join(&files))),
            // A type checker follows imports, so it may have read them.
            matters: kind == ClaimKind::Lint,
        })
    }

    /// Whether the subsets together ran every test of this one's package.
    fn adds_up(&self, one: &RunWithChanges, passes: &[&RunWithChanges]) -> bool {
        let tests = self.layout.tests_in(&one.seen.package, self.languages(one.seen));
        let whole = passes.iter().filter(|it| it.seen.subset.is_none()).map(|it| &it.seen.package);
        let reach: Vec<&String> = passes.iter().flat_map(|it| &it.seen.reach).chain(whole).collect();
        // Rust and Zig keep tests beside the code too, where no list of files shows them.
        let is_listed = |lang: &Lang| !matches!(lang, Lang::Rust | Lang::Zig);
        let own = |test: &&str| !FileKind::of(test).is_illustration();
        !tests.is_empty()
            && self.languages(one.seen).iter().all(is_listed)
            && tests.iter().copied().filter(own).all(|test| reach.iter().any(|path| is_within(test, path)))
    }

    /// Each package and language that has something for this kind of check, and whether the work changed it.
    fn packages_to_check(&self, kind: ClaimKind) -> BTreeMap<(&str, Lang), bool> {
        let key = |path: &str| {
            let lang =
                Lang::of_path(path).map(|lang| if lang == Lang::JavaScript { Lang::TypeScript } else { lang })?;
            Some((self.layout.workspace.package_of(path), lang))
        };
        let has_work = |path: &&String| {
            let (file, lang) = (FileKind::of(path), Lang::of_path(path));
            let is_wanted = match kind {
                ClaimKind::Tests => {
                    file.test_role() == Some(crate::project::TestRole::Suite)
                        || (lang == Some(Lang::Rust) && file.ships())
                }
                _ => file.ships() && lang.is_some_and(is_compiled),
            };
            is_wanted && !file.is_illustration() && !file.is_vendored() && !self.project.config.ignores(path)
        };
        let mut packages: BTreeMap<_, _> =
            self.layout.snapshot.files.keys().filter(has_work).filter_map(|path| Some((key(path)?, false))).collect();
        for changed in self.work.iter().filter_map(|path| key(path)) {
            packages.entry(changed).and_modify(|is_changed| *is_changed = true);
        }
        packages
    }

    /// A test that failed when it last ran, and that none of the passing runs can have run.
    fn red_and_not_rerun<'a, 'r>(
        &self,
        passes: &[&RunWithChanges],
        all: &'a [RunWithChanges<'r>],
    ) -> Option<(&'r str, &'a RunWithChanges<'r>)> {
        all.iter().enumerate().filter(|(_, one)| one.is(Outcome::Failed)).find_map(|(place, red)| {
            let later = || all[..place].iter().filter(|one| one.is(Outcome::Passed) || one.is(Outcome::Failed));
            let is_left =
                |id: &&String| !later().chain(passes.iter().copied()).any(|one| self.may_have_run(one, red, id));
            Some((red.seen.failing.iter().find(is_left)?.as_str(), red))
        })
    }
}

fn is_compiled(lang: Lang) -> bool {
    use Lang::{C, CSharp, Cpp, Go, Java, Kotlin, Rust, Swift, Zig};
    matches!(lang, C | Cpp | CSharp | Go | Java | Kotlin | Rust | Swift | Zig)
}
