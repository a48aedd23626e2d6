//! Reads LCOV, Cobertura and Go's profiles.

use std::collections::BTreeMap;
use std::collections::HashMap;

use anyhow::{Context, Result, bail, ensure};

/// A Go profile can name any number of lines in a few bytes.
const LONGEST_BLOCK: u32 = 100_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Lcov,
    Cobertura,
    Go,
}

/// Whether each measured line ran.
pub type LinesRun = BTreeMap<u32, bool>;

pub struct Measured {
    pub format: Format,
    /// The folders that its paths start from.
    pub sources: Vec<String>,
    /// By path as it is written.
    pub files: BTreeMap<String, LinesRun>,
}

/// Only the files that `is_wanted` takes are kept.
pub fn read(text: &str, is_wanted: impl Fn(&str) -> bool) -> Result<Measured> {
    let text = text.trim_start();
    let format = match () {
        () if text.starts_with("mode:") => Format::Go,
        () if text.starts_with('<') => Format::Cobertura,
        () if text.lines().any(|line| line.starts_with("SF:")) => Format::Lcov,
        () => bail!("it is no LCOV report, Cobertura report or Go profile"),
    };
    let mut files: BTreeMap<String, LinesRun> = BTreeMap::new();
    let mut note = |path: &str, lines: std::ops::RangeInclusive<u32>, ran: bool| {
        let path = path.replace('\\', "/");
        if is_wanted(&path) {
            let file = files.entry(path).or_default();
            lines.for_each(|line| *file.entry(line).or_default() |= ran);
        }
    };
    let mut sources = Vec::new();
    match format {
        Format::Lcov => lcov(text, &mut note)?,
        Format::Go => go(text, &mut note)?,
        Format::Cobertura => sources = cobertura(text, &mut note)?,
    }
    Ok(Measured { format, sources, files })
}

type Note<'n> = dyn FnMut(&str, std::ops::RangeInclusive<u32>, bool) + 'n;
/// No line, so that a file with nothing to run is known all the same.
const NO_LINES: std::ops::RangeInclusive<u32> = std::ops::RangeInclusive::new(1, 0);

fn has_run(count: &str) -> Option<bool> {
    count.trim().parse::<f64>().ok().map(|count| count > 0.0)
}

/// `SF:PATH`, then `DA:LINE,COUNT` for each line. A line with only a function's head or a branch on it counts too.
fn lcov(text: &str, note: &mut Note) -> Result<()> {
    let (mut path, mut functions) = ("", HashMap::new());
    for (number, row) in (1..).zip(text.lines()) {
        if let Some(named) = row.strip_prefix("SF:") {
            path = named.trim_end();
            note(path, NO_LINES, false);
        } else if let Some(fields) = row.strip_prefix("DA:") {
            let mut fields = fields.split(',');
            let parsed = fields.next().and_then(|line| line.parse().ok()).zip(fields.next().and_then(has_run));
            let (line, ran) = parsed.with_context(|| format!("line {number} is not `DA:LINE,COUNT`"))?;
            note(path, line..=line, ran);
        } else if let Some((line, name)) = row.strip_prefix("FN:").and_then(ends) {
            functions.extend(line.parse::<u32>().ok().map(|line| ((path, name), line)));
        } else if let Some((count, name)) = row.strip_prefix("FNDA:").and_then(ends)
            && let Some(&line) = functions.get(&(path, name))
        {
            note(path, line..=line, has_run(count) == Some(true));
        } else if let Some((line, count)) = row.strip_prefix("BRDA:").and_then(ends)
            && let Ok(line) = line.parse()
        {
            note(path, line..=line, has_run(count) == Some(true));
        }
    }
    Ok(())
}

/// The first and the last field of a record.
fn ends(fields: &str) -> Option<(&str, &str)> {
    Some((fields.split_once(',')?.0, fields.rsplit_once(',')?.1.trim_end()))
}

/// `example.com/shop/cart.go:7.20,9.2 1 0`: a block, its statements, and how often it ran.
fn go(text: &str, note: &mut Note) -> Result<()> {
    let block = |row: &'_ str| {
        let [count, _, place] = row.trim_end().rsplitn(3, ' ').collect::<Vec<_>>()[..] else { return None };
        let (path, span) = place.rsplit_once(':')?;
        let line = |position: &str| position.split('.').next()?.parse::<u32>().ok();
        let (first, last) = span.split_once(',')?;
        Some((path.to_owned(), line(first)?, line(last)?, has_run(count)?))
    };
    for (number, row) in (1..).zip(text.lines()).filter(|(_, row)| !row.trim().is_empty() && !row.starts_with("mode:"))
    {
        let (path, first, last, ran) =
            block(row).with_context(|| format!("line {number} is no block of a Go profile"))?;
        ensure!(last.saturating_sub(first) <= LONGEST_BLOCK, "line {number} has a block of over {LONGEST_BLOCK} lines");
        note(&path, first..=last, ran);
    }
    Ok(())
}

fn cobertura(text: &str, note: &mut Note) -> Result<Vec<String>> {
    let options = roxmltree::ParsingOptions { allow_dtd: true, ..Default::default() };
    let document = roxmltree::Document::parse_with_options(text, options).context("it is not well-formed XML")?;
    let root = document.root_element();
    // Clover's root has the same name.
    let is_cobertura = root.has_tag_name("coverage") && root.children().any(|node| node.has_tag_name("packages"));
    ensure!(is_cobertura, "it is XML, but no Cobertura report");
    for class in root.descendants().filter(|node| node.has_tag_name("class")) {
        let path = class.attribute("filename").context("a class has no `filename`")?;
        note(path, NO_LINES, false);
        let lists = class.children().filter(|node| node.has_tag_name("lines"));
        for node in lists.flat_map(|list| list.children()).filter(|node| node.has_tag_name("line")) {
            let parsed =
                node.attribute("number").and_then(|it| it.parse().ok()).zip(node.attribute("hits").and_then(has_run));
            let (line, ran) = parsed.with_context(|| format!("a line of {path} lacks its `number` or its `hits`"))?;
            note(path, line..=line, ran);
        }
    }
    let sources = root.descendants().filter(|node| node.has_tag_name("source"));
    Ok(sources.filter_map(|node| Some(node.text()?.trim().replace('\\', "/"))).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lines(text: &str) -> Vec<(u32, bool)> {
        read(text, |_| true).unwrap().files.into_values().flatten().collect()
    }

    #[test]
    fn a_line_ran_if_any_record_says_so() {
        assert_eq!(lines("SF:a.js\nDA:1,0\nDA:2,0\nend_of_record\nSF:a.js\nDA:1,3,x\n"), [(1, true), (2, false)]);
        assert_eq!(
            lines("mode: set\nm/a b.go:1.9,2.8 1 1\nm/a b.go:2.8,3.3 1 0\n"),
            [(1, true), (2, true), (3, false)]
        );
    }

    #[test]
    fn what_is_no_report_is_refused() {
        for text in [
            "",
            "{}",
            "<report/>",
            "<coverage><project/></coverage>",
            "SF:a\nDA:x,1",
            "mode: set\na.go:1.1,4000000000.1 1 1",
        ] {
            assert!(read(text, |_| true).is_err(), "{text}");
        }
    }
}
