//! Near-duplicate functions. MinHash bands pick the few pairs worth comparing, so time grows with the project.

use anyhow::{Result, ensure};
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::json;
use xxhash_rust::xxh3::xxh3_64;

use super::Answer;
use super::symbols::{self, Symbol};
use crate::index::Index;
use crate::lang::facts::DefKind;
use crate::lang::{File, Files};
use crate::names;
use crate::project::Project;

pub const THRESHOLD: f64 = 0.85;
/// Shorter functions are alike by nature.
const FEWEST_TOKENS: usize = 40;
/// Tokens in a run.
const RUN: usize = 4;
/// A pair at 0.5 shares a band 88 times in 100, and one at 0.8 all but always.
const BANDS: usize = 16;
const BAND_WIDTH: usize = 3;
/// Each function is compared with this many earlier ones in a band; the rest of a crowd join through them.
const MOST_COMPARED: usize = 4;

pub fn threshold() -> f64 {
    THRESHOLD
}

struct Print {
    symbol: Symbol,
    /// Hashes of its runs of tokens, sorted.
    runs: Vec<u32>,
    bands: [u64; BANDS],
}

pub fn similar(project: &Project, threshold: f64) -> Result<Answer> {
    ensure!((0.5..=1.0).contains(&threshold), "the threshold must be from 0.5 to 1, not {threshold}");
    let tree = project.tree();
    let (prints, _) =
        names::read_files(project, &tree, &symbols::source_paths(project, &tree), |index, file, _| prints(index, file));
    let prints: Vec<Print> = prints.into_iter().flatten().collect();

    // Each function joins the group of the earliest one that it is like.
    let mut groups: Vec<Vec<(usize, f64)>> = vec![Vec::new(); prints.len()];
    let mut leaders: FxHashMap<(usize, u64), Vec<usize>> = FxHashMap::default();
    for (number, print) in prints.iter().enumerate() {
        let keys = || print.bands.iter().copied().enumerate();
        let mut candidates: Vec<usize> = keys()
            .filter_map(|key| leaders.get(&key))
            .flat_map(|band| band.iter().rev().take(MOST_COMPARED))
            .copied()
            .collect();
        candidates.sort_unstable();
        candidates.dedup();
        let mut scores = candidates.into_iter().map(|leader| (leader, likeness(&prints[leader].runs, &print.runs)));
        match scores.find(|(_, score)| *score >= threshold) {
            Some((leader, score)) => groups[leader].push((number, score)),
            None => keys().for_each(|key| leaders.entry(key).or_default().push(number)),
        }
    }

    let mut groups: Vec<_> = groups.into_iter().enumerate().filter(|(_, others)| !others.is_empty()).collect();
    groups.sort_by_key(|(leader, others)| std::cmp::Reverse(prints[*leader].runs.len() * others.len()));
    let mut answer = Answer::default();
    for (leader, others) in groups {
        let similarity = (others.iter().map(|(_, score)| *score).fold(1.0, f64::min) * 100.0).floor() / 100.0;
        let functions: Vec<&Symbol> = std::iter::once(leader)
            .chain(others.iter().map(|(number, _)| *number))
            .map(|number| &prints[number].symbol)
            .collect();
        let lines = functions.iter().map(|symbol| format!("    {}", symbol.line_of_text()));
        answer.row_of_lines(
            json!({"similarity": similarity, "functions": functions}),
            [format!("{similarity:.2} alike:")].into_iter().chain(lines).collect(),
        );
    }
    answer.set("functions_compared", prints.len());
    Ok(answer.or_note("no two functions are that alike"))
}

fn prints(index: &Index, file: &File) -> Vec<Print> {
    let (facts, text) = (&file.facts, index.text(file).unwrap_or_default());
    let is_own = |&id: &_| facts.is_local(id) || facts[id].kind == DefKind::Parameter;
    let locals: FxHashSet<&str> = facts.def_ids().filter(is_own).map(|id| &*facts[id].name).collect();
    let comment = if matches!(file.lang.name(), "python" | "ruby" | "r" | "bash") { "#" } else { "//" };
    let print = |symbol: Symbol| {
        let is_renamed = |word: &str| word == symbol.name || locals.contains(word);
        let tokens = tokens(text.get(symbol.extent.clone())?, comment, is_renamed);
        let mix = |run: &[u64]| {
            (run.iter().fold(0u64, |hash, token| (hash.rotate_left(13) ^ token).wrapping_mul(0x9e37_79b9_7f4a_7c15))
                >> 32) as u32
        };
        let mut runs: Vec<u32> = tokens.windows(RUN).map(mix).collect();
        runs.sort_unstable();
        runs.dedup();
        (tokens.len() >= FEWEST_TOKENS).then(|| Print { bands: bands(&runs), runs, symbol })
    };
    symbols::of_file(index, file).into_iter().filter(Symbol::is_function).filter_map(print).collect()
}

/// Without comments, and with every string, number and local name made alike.
fn tokens(mut text: &str, comment: &str, is_renamed: impl Fn(&str) -> bool) -> Vec<u64> {
    let mut tokens = Vec::new();
    let mut is_member = false;
    while let Some(first) = text.chars().next() {
        let until = |end: &str, from: usize| text[from..].find(end).map_or(text.len(), |at| from + at + end.len());
        let (length, token) = match first {
            _ if first.is_whitespace() => (text.len() - text.trim_start().len(), None),
            _ if text.starts_with(comment) => (until("\n", 0), None),
            '/' if text.starts_with("/*") => (until("*/", 2), None),
            '"' if text.starts_with("\"\"\"") => (until("\"\"\"", 3), None),
            '"' | '\'' => (text[1..].find([first, '\n']).map_or(1, |at| at + 2), Some("\"")),
            _ if first.is_alphanumeric() || first == '_' => {
                let word = &text[..text.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(text.len())];
                (
                    word.len(),
                    Some(if first.is_ascii_digit() {
                        "0"
                    } else if !is_member && is_renamed(word) {
                        "$"
                    } else {
                        word
                    }),
                )
            }
            _ => (first.len_utf8(), Some(&text[..first.len_utf8()])),
        };
        is_member = token == Some(".");
        tokens.extend(token.map(|token| xxh3_64(token.as_bytes())));
        text = &text[length..];
    }
    tokens
}

fn bands(runs: &[u32]) -> [u64; BANDS] {
    let least = |seed: usize| {
        let factor = (seed as u32).wrapping_mul(0x9e37_79b9).wrapping_add(0x7f4a_7c15) | 1;
        u64::from(runs.iter().map(|run| (run ^ factor).wrapping_mul(factor)).min().unwrap_or_default())
    };
    std::array::from_fn(|band| {
        (0..BAND_WIDTH).fold(0, |hash: u64, row| hash.rotate_left(21) ^ least(band * BAND_WIDTH + row))
    })
}

/// The share of runs that both have, of those that either has.
fn likeness(a: &[u32], b: &[u32]) -> f64 {
    let shared = a.iter().filter(|run| b.binary_search(run).is_ok()).count();
    shared as f64 / (a.len() + b.len() - shared) as f64
}
