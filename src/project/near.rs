//! Which real names a wrong one was probably meant to be.

const MOST: usize = 3;

/// The candidates nearest to `name`, best first.
pub fn nearest<'c>(name: &str, candidates: impl IntoIterator<Item = &'c str>) -> Vec<String> {
    let wanted = folded(name);
    let mut scored: Vec<(usize, &str)> = candidates
        .into_iter()
        .filter(|candidate| *candidate != name && (name.starts_with("__") || !candidate.starts_with("__")))
        .filter_map(|candidate| Some((distance(&wanted, &folded(candidate))?, candidate)))
        .collect();
    scored.sort_unstable();
    scored.dedup();
    let best = scored.first().map_or(0, |(distance, _)| *distance);
    scored.iter().take_while(|(distance, _)| *distance <= best + 1).take(MOST).map(|(_, near)| (*near).into()).collect()
}

/// Without case and separators, so that `groupby`, `groupBy` and `group_by` are one name.
fn folded(name: &str) -> String {
    name.chars().filter(|c| !matches!(c, '_' | '-')).flat_map(char::to_lowercase).collect()
}

fn distance(wanted: &str, candidate: &str) -> Option<usize> {
    let (short, long) = if wanted.len() < candidate.len() { (wanted, candidate) } else { (candidate, wanted) };
    let (gap, allowed) = (long.len() - short.len(), (long.len() / 3).min(4));
    if gap <= allowed && long.len() < 100 {
        let edits = strsim::osa_distance(short, long);
        if edits <= allowed {
            return Some(edits * 2);
        }
    }
    // A real name with a word added or dropped.
    (short.len() >= 4 && gap <= 10 && (long.starts_with(short) || long.ends_with(short))).then_some(3 + gap)
}
