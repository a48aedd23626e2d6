//! Which parts of a file are prose: all of a document, the comments of code.

use std::borrow::Cow;
use std::ops::Range;

use tree_sitter::Node;

use super::passage::lines_of;
use crate::lang::{Lang, Refusal, syntax};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Medium {
    /// Text of no known kind, such as a message.
    Message,
    Document,
    Code(Lang),
    /// A format with no grammar here, known by the marks that open and close its comments.
    Commented(&'static [(&'static str, &'static str)]),
}

impl Medium {
    /// None for data, which holds no prose of its author's.
    pub fn of_file(path: &str, text: &str) -> Option<Self> {
        let name = path.rsplit('/').next().unwrap_or(path);
        let suffix = name.rsplit('.').next().unwrap_or(name).to_ascii_lowercase();
        let hashes = Self::Commented(&[("#", "\n")]);
        Some(match &*suffix {
            "ipynb" => return None,
            "txt" if name == "CMakeLists.txt" || name.starts_with("requirements") => hashes,
            "md" | "mdx" | "markdown" | "rst" | "txt" | "adoc" | "readme" => Self::Document,
            "yml" | "yaml" | "toml" | "cfg" | "ini" | "tf" | "cmake" | "mk" | "makefile" | "dockerfile" | "ps1"
            | "pl" | "ex" | "exs" | "graphql" | "conf" => hashes,
            "css" | "scss" | "less" | "scala" | "groovy" | "gradle" | "proto" | "m" | "mm" | "jsonc" | "sol" => {
                Self::Commented(&[("//", "\n"), ("/*", "*/")])
            }
            "sql" | "hs" | "elm" => Self::Commented(&[("--", "\n"), ("/*", "*/")]),
            "html" | "htm" | "xml" => Self::Commented(&[("<!--", "-->")]),
            _ => Self::Code(Lang::of_file(path, text)?),
        })
    }
}

/// The code of a file. Of a component, all but its scripts is blanked, which keeps every offset.
pub fn code_of<'t>(path: &str, text: &'t str) -> Cow<'t, str> {
    if !path.ends_with(".vue") && !path.ends_with(".svelte") {
        return text.into();
    }
    let blank = |markup: &str| markup.bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }).collect::<String>();
    let (mut code, mut rest) = (String::new(), text);
    while let Some(start) = rest.find("<script").and_then(|tag| Some(tag + rest[tag..].find('>')? + 1)) {
        let end = rest[start..].find("</script").map_or(rest.len(), |length| start + length);
        code += &blank(&rest[..start]);
        code += &rest[start..end];
        rest = &rest[end..];
    }
    (code + &blank(rest)).into()
}

/// Where the comments and docstrings of a file are, in order.
pub fn comments(medium: Medium, path: &str, text: &str) -> Result<Vec<Range<usize>>, Refusal> {
    let mut found = Vec::new();
    match medium {
        Medium::Message | Medium::Document => {}
        Medium::Commented(marks) => found = marked(text, marks),
        Medium::Code(lang) => {
            let code = code_of(path, text);
            collect(syntax::parse(lang, path, &code)?.root_node(), lang, &mut found);
            if matches!(code, Cow::Owned(_)) {
                found.extend(marked(text, &[("<!--", "-->")]));
                found.sort_by_key(|comment| comment.start);
            }
        }
    }
    Ok(found)
}

pub fn is_comment(node: Node, lang: Lang) -> bool {
    let is_docstring = || {
        lang == Lang::Python
            && node.kind() == "expression_statement"
            && node.child_count() == 1
            && node.child(0).is_some_and(|child| child.kind() == "string")
    };
    (node.is_named() && node.kind().ends_with("comment")) || is_docstring()
}

fn collect(node: Node, lang: Lang, found: &mut Vec<Range<usize>>) {
    if is_comment(node, lang) {
        found.push(node.byte_range());
    } else if node.child_count() > 0 {
        node.children(&mut node.walk()).for_each(|child| collect(child, lang, found));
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

/// Empties the lines that are not the author's own words: fenced code, block quotations and sessions.
pub fn without_quotations(lines: &mut [(usize, &str)]) {
    let mut fence: Option<&str> = None;
    for (_, line) in lines {
        let words = line.trim_start();
        let is_quoted = fence.is_some() || (words.starts_with('>') && !words.starts_with("> [!"));
        let marks = &words[..words.len() - words.trim_start_matches(['`', '~']).len()];
        // A row of tildes may underline a heading instead.
        let is_fence = marks.starts_with("```") || marks == "~~~";
        match fence {
            Some(open) if marks.starts_with(open) => fence = None,
            None if is_fence && !words[marks.len()..].contains('`') => fence = Some(marks),
            _ => {}
        }
        if is_quoted || is_fence {
            *line = "";
        }
    }
}
