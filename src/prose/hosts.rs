//! Addresses whose host cannot be anybody's real service.

use std::ops::Range;
use std::sync::LazyLock;

use super::phrases::Phrases;
use crate::table::section;

const TABLE: &str = include_str!("../../config/lexicons/hosts.txt");

static LABELS: LazyLock<Phrases> = LazyLock::new(|| Phrases::of_section(TABLE, "invented labels"));

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Phantom {
    /// Set aside for documentation, where it is right.
    Reserved,
    /// Made up to look like a real one.
    Invented,
}

pub fn phantom(host: &str) -> Option<Phantom> {
    let host = host.to_ascii_lowercase();
    let mut labels = host.rsplit('.');
    let (top, owner) = (labels.next()?, labels.next()?);
    if !section(TABLE, "endings").any(|line| line.split(' ').any(|ending| ending == top)) {
        return None;
    }
    if owner == "example" || top == "example" {
        return Some(Phantom::Reserved);
    }
    let owner = owner.replace('-', " ");
    LABELS.find(&owner).contains(&(0..owner.len())).then_some(Phantom::Invented)
}

/// The hosts of the URLs in `text` that are phantoms.
pub fn phantoms(text: &str) -> impl Iterator<Item = (Range<usize>, Phantom)> {
    text.match_indices("://").filter_map(|(at, mark)| {
        let start = at + mark.len();
        let length =
            text[start..].bytes().take_while(|b| b.is_ascii_alphanumeric() || matches!(b, b'.' | b'-')).count();
        let host = text[start..start + length].trim_end_matches('.');
        Some((start..start + host.len(), phantom(host)?))
    })
}
