//! The references that are wrong after a change and were not before it.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::look_up::Depth;
use super::lost::Lost;
use super::read::Referrer;
use super::reference::{Example, Position, Reference, Target, Verdict};
use super::stance::{self, Stance};
use super::survey::Survey;
use crate::parallel;
use crate::project::{Change, FileChange, Lines, Text};
use crate::report::{Draft, FileOutcome, Finding, Gap, Rule};

/// So many uses of one name are read for a word that the reader is to make it.
const MOST_NAMESAKES: usize = 20;

pub struct Comparison<'p> {
    /// Before the change, and after it.
    pub surveys: [Survey<'p>; 2],
    pub lost: Lost,
}

/// One file on both sides of a change.
struct Sides<'c> {
    change: &'c FileChange,
    old: Option<Arc<Referrer>>,
    new: Option<Arc<Referrer>>,
}

impl<'c> Sides<'c> {
    fn read(change: &'c FileChange) -> Self {
        let read = |path: &str, text: &Option<Text>| Referrer::read(path, text.as_ref()?).map(Arc::new);
        let new = read(&change.path, &change.after);
        let is_untouched = change.path == change.old_path && change.before == change.after;
        Self { change, old: if is_untouched { new.clone() } else { read(&change.old_path, &change.before) }, new }
    }

    fn is_new(&self) -> bool {
        self.old.is_none() || self.change.path != self.change.old_path
    }

    /// Whether the change writes any line of these bytes.
    fn writes(&self, lines: &Lines, bytes: &std::ops::Range<usize>) -> bool {
        let (first, last) = (lines.line_of(bytes.start) as usize, lines.line_of(bytes.end) as usize);
        let hunks = if self.is_new() { return true } else { self.change.hunks() };
        hunks.get(hunks.partition_point(|(_, added)| added.end < first)).is_some_and(|(_, added)| added.start < last)
    }
}

impl Comparison<'_> {
    /// `changed` are the referrers among the change's files, and `others` those that it may break.
    pub fn judge(&self, change: &Change, changed: Vec<&FileChange>, others: &[FileChange]) -> Draft {
        let count = changed.len();
        let files: Vec<&FileChange> = changed.into_iter().chain(others).collect();
        let sides = parallel::map(&files, |change| Sides::read(change));
        let mut draft = Draft::default();
        for Sides { change, old, new } in sides[..count].iter().filter(|it| it.change.after.is_some()) {
            let gap = if change.before.is_some() && old.is_none() { Gap::Standing } else { Gap::Added };
            let unparsed = || FileOutcome::Partial(gap, "its references, since it does not parse".into());
            draft.record(&change.path, new.as_ref().map_or_else(unparsed, |_| FileOutcome::Checked));
        }
        let mut new = parallel::map(&sides, |sides| self.faults(sides)).concat();
        let [before, after] = &self.surveys;
        let faulty = after.example_findings(&sides.iter().filter_map(|it| self.due_examples(it)).collect::<Vec<_>>());
        new.extend(faulty.iter().cloned());
        if new.is_empty() {
            return draft;
        }
        let symbols: FxHashSet<&str> = new.iter().map(|finding| &*finding.symbol).collect();
        let olds: Vec<&Referrer> = sides.iter().filter_map(|sides| sides.old.as_deref()).collect();
        let mut old = parallel::map(&olds, |file| self.standing(file, &symbols)).concat();
        let in_examples: FxHashSet<&str> = faulty.iter().map(|finding| &*finding.symbol).collect();
        let names_any =
            |example: &&Example| example.lines.iter().any(|(_, line)| in_examples.iter().any(|it| line.contains(it)));
        let examples: Vec<_> =
            olds.iter().map(|file| (*file, file.examples.iter().filter(names_any).collect())).collect();
        old.extend(before.example_findings(&examples));
        draft.findings = change.new_findings(old, new);
        draft
    }

    fn due_examples<'s>(&self, sides: &'s Sides) -> Option<(&'s Referrer, Vec<&'s Example>)> {
        let file = sides.new.as_deref()?;
        let lines = Lines::new(&file.text);
        let is_due =
            |it: &&Example| sides.writes(&lines, &file.page.parts[it.part].bytes) || self.lost.touches_example(it);
        Some((file, file.examples.iter().filter(is_due).collect()))
    }

    /// The references of a file that are wrong now, among those that the change writes or may have broken.
    fn faults(&self, sides: &Sides) -> Vec<Finding> {
        let (Some(file), [_, after]) = (sides.new.as_deref(), &self.surveys) else { return Vec::new() };
        let lines = Lines::new(&file.text);
        let is_edited = sides.change.before != sides.change.after;
        let is_written = |reference: &Reference| match reference.position {
            Position::Part(part, _) => sides.writes(&lines, &file.page.parts[part].bytes),
            Position::Trail(_) => is_edited || sides.is_new(),
        };
        let (namesakes, old_namesakes) = (by_symbol(Some(file)), by_symbol(sides.old.as_deref()));
        let is_wrong = |reference: &&Reference| {
            let is_own_heading = matches!(&reference.target, Target::Heading { page, .. } if page.is_empty());
            let may_be_broken = self.lost.touches(reference) || (is_own_heading && is_edited) || sides.is_new();
            let mut earlier = old_namesakes.get(&*reference.symbol).into_iter().flatten();
            let earlier = earlier
                .clone()
                .find(|it| it.target == reference.target)
                .or_else(|| earlier.find(|it| it.target.is_like(&reference.target)));
            let earlier = sides.old.as_deref().zip(earlier.copied()).filter(|_| may_be_broken);
            if !may_be_broken && !is_written(reference) {
                return false;
            }
            let depth = if earlier.is_some() { Depth::Definitions } else { Depth::Mentions };
            let verdict = after.look_up(file, reference, depth);
            if verdict <= Verdict::Excused {
                return false;
            }
            let stance = stance::of(file, reference);
            let is_made = || {
                namesakes[&*reference.symbol].iter().take(MOST_NAMESAKES).any(|it| stance::of(file, it) == Stance::Made)
            };
            let is_kept = !is_written(reference) || sides.is_new() || !file.is_document();
            (verdict == Verdict::Absent && stance == Stance::Asserted && !is_made())
                || earlier.is_some_and(|earlier| self.is_broken(earlier, file, (verdict, stance), is_kept))
        };
        let describe = |reference: &Reference| {
            let (message, suggestions) = after.wording(file, reference, &|path| self.lost.moved(path));
            Finding { suggestions, ..finding(file, &lines, reference, message) }
        };
        file.references.iter().filter(is_wrong).map(describe).collect()
    }

    /// Whether a reference that might now be anyone's was the project's before. `is_kept` if its sentence is the same.
    fn is_broken(
        &self,
        (old, earlier): (&Referrer, &Reference),
        file: &Referrer,
        (verdict, stance): (Verdict, Stance),
        is_kept: bool,
    ) -> bool {
        let [before, after] = &self.surveys;
        match (before.look_up(old, earlier, Depth::Definitions), stance) {
            (_, Stance::Void) => false,
            _ if verdict == Verdict::Elsewhere && old.folder() != file.folder() => false,
            (Verdict::Found, _) => stance == Stance::Asserted || is_kept,
            (Verdict::Elsewhere, Stance::Asserted) => verdict != Verdict::Elsewhere && !after.is_in_site(file),
            _ => false,
        }
    }

    /// The references with these symbols that were wrong before the change.
    fn standing(&self, file: &Referrer, symbols: &FxHashSet<&str>) -> Vec<Finding> {
        let lines = Lines::new(&file.text);
        let was_wrong = |reference: &&Reference| {
            symbols.contains(&*reference.symbol)
                && self.surveys[0].look_up(file, reference, Depth::Mentions) >= Verdict::Unproved
                && stance::of(file, reference) == Stance::Asserted
        };
        file.references.iter().filter(was_wrong).map(|it| finding(file, &lines, it, String::new())).collect()
    }
}

fn by_symbol(file: Option<&Referrer>) -> FxHashMap<&str, Vec<&Reference>> {
    let mut grouped: FxHashMap<&str, Vec<&Reference>> = FxHashMap::default();
    file.iter().flat_map(|file| &file.references).for_each(|it| grouped.entry(&it.symbol).or_default().push(it));
    grouped
}

fn finding(file: &Referrer, lines: &Lines, reference: &Reference, message: String) -> Finding {
    lines.finding(Rule::UnknownReference, &file.path, file.offset_of(reference), &*reference.symbol, message)
}
