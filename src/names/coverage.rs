//! How much of a file its names were checked in.

use super::resolver::Resolver;
use crate::lang::File;
use crate::project::{Lines, Text};
use crate::report::{FileOutcome, Gap};

/// A reason names this many places.
const MOST_PLACES: usize = 3;

/// Ask once the file has been judged. `former` gives the file as it was, with its text, if it is not new.
pub fn outcome<'i>(
    resolver: &Resolver<'i>,
    file: &'i File,
    former: impl FnOnce() -> Option<(&'i File, Text)>,
) -> FileOutcome {
    if file.facts.unparsed.is_empty() {
        return match resolver.has_met_absent_submodule.get() {
            true => {
                FileOutcome::Partial(Gap::Standing, "what it takes from a submodule that is not checked out".into())
            }
            false => FileOutcome::Checked,
        };
    }
    let text = resolver.files.text(file).unwrap_or_default();
    let former = former();
    let mut stood: rustc_hash::FxHashMap<&str, usize> = Default::default();
    for place in former.iter().flat_map(|(file, text)| unparsed_lines(file, text)) {
        *stood.entry(place.text).or_default() += 1;
    }
    let is_old = |place: &Place| stood.get_mut(place.text).filter(|left| **left > 0).map(|left| *left -= 1).is_some();
    let (old, added): (Vec<Place>, Vec<Place>) = unparsed_lines(file, &text).into_iter().partition(is_old);
    let gap = match added.is_empty() {
        true => Gap::Standing,
        false if file.lang.has_trusty_grammar() => Gap::Broken,
        false => Gap::Added,
    };
    let places: Vec<Place> = added.into_iter().chain(old).collect();
    let range =
        |Place { first, last, .. }: &Place| if first == last { first.to_string() } else { format!("{first}-{last}") };
    let ranges: Vec<String> = places.iter().take(MOST_PLACES).map(range).collect();
    let noun = if matches!(&places[..], [only] if only.first == only.last) { "line" } else { "lines" };
    let more = if places.len() > MOST_PLACES { " and others" } else { "" };
    FileOutcome::Partial(gap, format!("{noun} {}{more} did not parse", ranges.join(", ")))
}

/// Whole lines, counted from 1.
struct Place<'t> {
    first: u32,
    last: u32,
    text: &'t str,
}

fn unparsed_lines<'t>(file: &File, text: &'t str) -> Vec<Place<'t>> {
    let (lines, end) = (Lines::new(text), text.trim_end().len());
    let line = |offset: u32| lines.line_of((offset as usize).min(end));
    let mut ranges: Vec<(u32, u32)> =
        file.facts.unparsed.iter().map(|span| (line(span.start), line(span.end))).collect();
    ranges.sort_unstable();
    ranges.dedup_by(|next, kept| {
        let overlaps = next.0 <= kept.1;
        kept.1 = if overlaps { kept.1.max(next.1) } else { kept.1 };
        overlaps
    });
    let place = |(first, last): (u32, u32)| Place {
        first,
        last,
        text: text[lines.start_of(first)..lines.start_of(last + 1)].trim(),
    };
    ranges.into_iter().map(place).collect()
}
