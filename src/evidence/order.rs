//! The order of a past conversation's edits, which stands in for contents that are gone.

use xxhash_rust::xxh3::xxh3_64;

use crate::audit::entry::{Outcome, Run};
use crate::audit::snapshot::Snapshot;

/// The version of a file that no edit has touched.
const UNTOUCHED: u64 = 0;

/// Something may have changed files, and the transcript does not say which.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Doubt {
    /// A formatter, an install or a script: it may have mended a failure, and seldom undoes a pass.
    Slight,
    /// `git pull`, `sed -i`, a subagent, or lines that could not be read.
    Grave,
}

enum Step {
    /// A path, and its version until then.
    Edit(String, Option<String>),
    Unseen(Doubt),
}

#[derive(Default)]
pub struct EditOrder {
    /// Each file that the conversation has named, with a version in place of its hash.
    pub now: Snapshot,
    steps: Vec<Step>,
}

impl EditOrder {
    /// A file that was there all along.
    pub fn know(&mut self, path: &str) {
        self.now.files.entry(path.to_owned()).or_insert_with(|| UNTOUCHED.to_string());
    }

    /// Gives the version before. Putting `old` back in place of `new` restores it.
    pub fn edit(&mut self, path: &str, old: &str, new: &str) -> Option<String> {
        self.know(path);
        let version = self.now.files[path].parse().unwrap_or(UNTOUCHED);
        let next = version.wrapping_add(xxh3_64(new.as_bytes())).wrapping_sub(xxh3_64(old.as_bytes()));
        let before = self.now.files.insert(path.to_owned(), next.to_string());
        self.steps.push(Step::Edit(path.to_owned(), before.clone()));
        before
    }

    pub fn doubt(&mut self, doubt: Doubt) {
        self.steps.push(Step::Unseen(doubt));
    }

    /// The id of the present moment, for a run's `snapshot`.
    pub fn moment(&self) -> String {
        self.steps.len().to_string()
    }

    fn since(&self, moment: &str) -> Option<&[Step]> {
        self.steps.get(moment.parse::<usize>().ok()?..)
    }

    pub fn tree_at(&self, moment: &str) -> Option<Snapshot> {
        let mut tree = self.now.clone();
        for step in self.since(moment)?.iter().rev() {
            if let Step::Edit(path, Some(before)) = step {
                tree.files.insert(path.clone(), before.clone());
            }
        }
        Some(tree)
    }

    /// Whether something unseen may have altered a run's result since.
    pub fn is_in_doubt(&self, run: &Run, outcome: Outcome) -> bool {
        let bears =
            |step: &Step| matches!(step, Step::Unseen(doubt) if *doubt == Doubt::Grave || outcome == Outcome::Failed);
        run.snapshot.as_ref().and_then(|moment| self.since(moment)).is_none_or(|steps| steps.iter().any(bears))
    }
}
