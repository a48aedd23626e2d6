//! The comments and docstrings of a file.

use std::ops::Range;

use super::cst::{Parsed, Syntax};
use super::{Refusal, component};
use crate::project::text::lines_of;
use crate::project::{Lang, Medium};

/// Where the comments and docstrings of a file are, in order.
pub fn find(medium: Medium, path: &str, text: &str) -> Result<Vec<Range<usize>>, Refusal> {
    let mut found = Vec::new();
    match medium {
        Medium::Message | Medium::Document => {}
        Medium::Commented(marks) => found = marked(text, marks),
        Medium::Code(lang) => {
            collect(Parsed::of_file(lang, path, text)?.root(), lang, &mut found);
            if component::is_component(path) {
                found.extend(marked(text, &[("<!--", "-->")]));
                found.sort_by_key(|comment| comment.start);
            }
        }
    }
    Ok(found)
}

pub fn is_comment(node: Syntax, lang: Lang) -> bool {
    let is_docstring =
        || lang == Lang::Python && node.is("expression_statement") && node.tokens().map(Syntax::kind).eq(["string"]);
    (node.is_named() && node.kind().ends_with("comment")) || is_docstring()
}

fn collect(node: Syntax, lang: Lang, found: &mut Vec<Range<usize>>) {
    if is_comment(node, lang) {
        found.push(node.span().range());
    } else {
        node.tokens().for_each(|child| collect(child, lang, found));
    }
}

/// Comments whose mark starts a line, or follows a space on a line that holds no quote.
fn marked(text: &str, marks: &[(&str, &str)]) -> Vec<Range<usize>> {
    let mut found: Vec<Range<usize>> = Vec::new();
    for (offset, line) in lines_of(text, 0) {
        if found.last().is_some_and(|comment| comment.end > offset) {
            continue;
        }
        let first = marks.iter().filter_map(|(open, close)| Some((line.find(open)?, open, close))).min();
        let Some((at, open, close)) = first else { continue };
        if (at == 0 || line[..at].ends_with([' ', '\t', '>']))
            && line[..at].matches(['"', '\'']).count().is_multiple_of(2)
        {
            let inside = offset + at + open.len();
            let end = text[inside..].find(close).map_or(text.len(), |length| inside + length + close.trim().len());
            found.push(offset + at..end);
        }
    }
    found
}

/// A line of a comment without the marks that make it one.
pub fn uncommented((offset, line): (usize, &str)) -> (usize, &str) {
    let start = line.trim_start();
    let opening =
        ["r\"\"\"", "\"\"\"", "'''", "<!--", "--[[", "--", "#'"].iter().find_map(|mark| start.strip_prefix(mark));
    let words = opening.unwrap_or_else(|| start.trim_start_matches(['/', '*', '#', '!']));
    let end = words.trim_end();
    let closed = ["*/", "\"\"\"", "'''", "-->", "]]"].iter().find_map(|mark| end.strip_suffix(mark));
    (offset + line.len() - words.len(), closed.unwrap_or(end))
}

/// The lines of the comments, with an empty line wherever code parts two of them.
pub fn comment_lines<'t>(text: &'t str, comments: &[Range<usize>]) -> Vec<(usize, &'t str)> {
    let (mut lines, mut last_end) = (Vec::new(), 0);
    for comment in comments {
        let between = text.get(last_end..comment.start).unwrap_or_default();
        if !between.trim().is_empty() || between.matches('\n').count() > 1 {
            lines.push((comment.start, ""));
        }
        let words = text[comment.clone()].trim_end();
        lines.extend(lines_of(words, comment.start).map(uncommented));
        last_end = comment.start + words.len();
    }
    lines
}
