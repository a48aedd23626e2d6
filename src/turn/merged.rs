//! One verdict for each claim, from those that it got in each checkout.

use std::path::Path;

use crate::project::Checkout;
use crate::report::{Claim, ClaimKind, Verdict};

/// The claims of a message as one project's log and files judge them.
pub struct Judged<'j> {
    pub root: &'j Path,
    pub has_changed: bool,
    pub claims: &'j [Claim],
}

impl Judged<'_> {
    /// Whether its runs take the other in, as those of a project do its submodules.
    fn encloses(&self, other: &Judged) -> bool {
        let is_worktree = || Checkout::at(other.root).is_some_and(|checkout| checkout.is_linked());
        other.root != self.root && other.root.starts_with(self.root) && !is_worktree()
    }
}

/// Each claim with the place in `all` of the project that its verdict is from. The first is where the agent stands.
pub fn claims(all: &[Judged]) -> Vec<(usize, Claim)> {
    let mut merged: Vec<(usize, Claim)> = Vec::new();
    for claim in all.iter().flat_map(|judged| judged.claims) {
        let is_same = |other: &Claim| (other.kind, &other.text) == (claim.kind, &claim.text);
        if !merged.iter().any(|(_, known)| is_same(known)) {
            let each =
                all.iter().enumerate().filter_map(|(at, it)| Some((at, it.claims.iter().find(|it| is_same(it))?)));
            merged.push(merge(all, each.collect()));
        }
    }
    merged
}

/// `rulings` is not empty.
fn merge(all: &[Judged], mut rulings: Vec<(usize, &Claim)>) -> (usize, Claim) {
    let owned = |(at, claim): (usize, &Claim)| (at, claim.clone());
    let (first, backed) = (rulings[0], rulings.iter().copied().find(|(_, claim)| claim.verdict == Verdict::Backed));
    if first.1.kind == ClaimKind::Reference {
        return owned(backed.unwrap_or(first));
    }
    // A claim is about the work. A run elsewhere counts only if it takes the work in.
    let holds_work = |at: usize| all[at].has_changed || all.iter().any(|it| it.has_changed && all[at].encloses(it));
    if all.iter().any(|judged| judged.has_changed) {
        rulings.retain(|(at, _)| holds_work(*at));
    }
    let passed: Vec<usize> =
        rulings.iter().filter(|(_, it)| it.verdict == Verdict::Backed).map(|(at, _)| *at).collect();
    let is_check = first.1.kind != ClaimKind::Committed;
    rulings.retain(|(at, claim)| {
        let is_covered =
            is_check && claim.verdict != Verdict::Contradicted && passed.iter().any(|it| all[*it].encloses(&all[*at]));
        !is_covered && (all[*at].has_changed || passed.is_empty() || passed.contains(at))
    });
    let with = |verdict| rulings.iter().copied().find(|(_, claim)| claim.verdict == verdict);
    let worst = [Verdict::Contradicted, Verdict::Stale, Verdict::Partial].into_iter().find_map(with);
    let unrun = rulings.iter().copied().find(|(at, claim)| claim.verdict == Verdict::Unbacked && all[*at].has_changed);
    match (worst, with(Verdict::Backed).or(with(Verdict::Unknown)), unrun) {
        (Some(worst), ..) => owned(worst),
        // It may be about the checkout in which something did run.
        (None, Some(_), Some((at, unrun))) if is_check => (at, Claim { verdict: Verdict::Unknown, ..unrun.clone() }),
        (None, other, unrun) => owned(unrun.or(other).unwrap_or(first)),
    }
}
