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

/// Whether the runs of one project take another in, as they do its submodules.
pub fn encloses(outer: &Path, inner: &Path) -> bool {
    inner != outer && inner.starts_with(outer) && Checkout::at(inner).is_none_or(|checkout| !checkout.is_linked())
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
    if matches!(first.1.kind, ClaimKind::Reference | ClaimKind::AddedTests | ClaimKind::PreExisting) {
        let with = |verdict| rulings.iter().copied().find(|(at, it)| it.verdict == verdict && all[*at].has_changed);
        let doubted =
            if first.1.kind == ClaimKind::PreExisting { with(Verdict::Contradicted) } else { with(Verdict::Unknown) };
        return owned(backed.or(doubted).unwrap_or(first));
    }
    // A claim is about the work. A run elsewhere counts only if it takes the work in.
    let holds_work =
        |at: usize| all[at].has_changed || all.iter().any(|it| it.has_changed && encloses(all[at].root, it.root));
    if all.iter().any(|judged| judged.has_changed) {
        rulings.retain(|(at, _)| holds_work(*at));
    }
    let passed: Vec<usize> =
        rulings.iter().filter(|(_, it)| it.verdict == Verdict::Backed).map(|(at, _)| *at).collect();
    let is_check = first.1.kind != ClaimKind::Committed;
    let ran: Vec<usize> = rulings.iter().filter(|(_, it)| it.verdict != Verdict::Unbacked).map(|(at, _)| *at).collect();
    rulings.retain(|(at, claim)| {
        let around = if claim.verdict == Verdict::Unbacked { &ran } else { &passed };
        let is_covered = is_check
            && claim.verdict != Verdict::Contradicted
            && around.iter().any(|it| encloses(all[*it].root, all[*at].root));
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
