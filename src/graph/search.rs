//! Text search that says which definition each match is in.

use anyhow::{Context, Result};
use serde_json::json;

use super::Answer;
use super::symbols::{self, Enclosing};
use crate::parallel;
use crate::project::{Lines, Project};

const LONGEST_LINE: usize = 200;

pub fn search(project: &Project, pattern: &str, glob: Option<&str>) -> Result<Answer> {
    let regex = regex::RegexBuilder::new(pattern).multi_line(true).build().context("cannot read the pattern")?;
    let glob = glob.map(globset::Glob::new).transpose()?.map(|glob| glob.compile_matcher());
    let tree = project.tree();
    let mut paths = if glob.is_some() { tree.files() } else { symbols::source_paths(project, &tree) };
    paths.retain(|path| glob.as_ref().is_none_or(|glob| glob.is_match(path)) && !project.root.join(path).is_symlink());
    let rows = parallel::map(&paths, |path| {
        let text = tree.read(&project.root.join(path)).unwrap_or_default();
        if !regex.is_match(&text) {
            return Vec::new();
        }
        let (symbols, lines) = (symbols::of_text(path, &text), Lines::new(&text));
        let mut enclosing = Enclosing::new(&symbols);
        let mut offsets: Vec<usize> = regex.find_iter(&text).map(|found| found.start()).collect();
        offsets.dedup_by_key(|offset| lines.line_of(*offset));
        let row = |offset: usize| {
            let (line, column) = lines.position(offset);
            let source: String = lines.line(line).trim().chars().take(LONGEST_LINE).collect();
            let within = enclosing.at(offset).map(|within| &symbols[within].qualified);
            let text = format!("{path}:{line}: [{}] {source}", within.map_or("top level", |name| name));
            (json!({"path": path, "line": line, "column": column, "within": within, "text": source}), text)
        };
        offsets.into_iter().map(row).collect()
    });
    let mut answer = Answer::default();
    rows.into_iter().flatten().for_each(|(data, text)| answer.row(data, text));
    Ok(answer.or_note("nothing matches"))
}
