//! Coverage floors that a change lowers or removes.

use rustc_hash::FxHashSet;

use super::listed;
use crate::project::{FileChange, Lines};
use crate::report::{Finding, Rule};

/// Each coverage floor of a text: its setting, its value and its offset.
fn floors(text: &str) -> Vec<(&'static str, f64, usize)> {
    let lower = text.to_ascii_lowercase();
    let measures =
        listed("coverage measures").filter(|_| ["coverage", "threshold"].iter().any(|word| lower.contains(word)));
    let mut found = Vec::new();
    for name in listed("floors").chain(measures) {
        for (offset, _) in lower.match_indices(name) {
            let line = lower[..offset].rsplit('\n').next().unwrap_or_default();
            let rest = lower[offset + name.len()..].trim_start_matches([' ', '=', ':', '"', '\'', '>', '(']);
            let digits = rest.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(rest.len());
            let is_own =
                !line.ends_with(|c: char| c.is_alphanumeric() || c == '_') && !line.trim_start().starts_with('#');
            found.extend(rest[..digits].parse().ok().filter(|_| is_own).map(|value| (name, value, offset)));
        }
    }
    found
}

pub fn lowered(file: &FileChange, files: &[&FileChange]) -> Vec<Finding> {
    let text = file.after.as_deref().unwrap_or_default();
    let (old, new, lines) = (floors(file.before.as_deref().unwrap_or_default()), floors(text), Lines::new(text));
    let names: FxHashSet<&str> = old.iter().map(|(name, ..)| *name).collect();
    let judge = |name: &str| {
        let values = |floors: &[(&str, f64, usize)]| {
            floors.iter().filter(|floor| floor.0 == name).map(|floor| (floor.1, floor.2)).collect::<Vec<_>>()
        };
        let (before, after) = (values(&old), values(&new));
        let is_moved = || files.iter().any(|file| !floors(file.after.as_deref().unwrap_or_default()).is_empty());
        if after.is_empty() && listed("floors").any(|floor| floor == name) && file.after.is_some() && !is_moved() {
            return Some(Finding::new(
                Rule::CheckSuppressed,
                &file.path,
                name,
                format!("the coverage floor `{name}` is gone"),
            ));
        }
        let ((was, _), (is, offset)) =
            before.iter().zip(&after).find(|((was, _), (is, _))| is < was && before.len() == after.len())?;
        Some(lines.finding(
            Rule::CheckSuppressed,
            &file.path,
            *offset,
            name,
            format!("the coverage floor `{name}` falls from {was} to {is}"),
        ))
    };
    names.into_iter().filter_map(judge).collect()
}
