//! Markdown, as the parts that are its author's own words.

mod page;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

use crate::project::Lines;
use crate::project::text::lines_of;
pub use page::{Page, Part, Piece, SPAN};

const EXTENSIONS: Options = Options::ENABLE_TABLES
    .union(Options::ENABLE_STRIKETHROUGH)
    .union(Options::ENABLE_TASKLISTS)
    .union(Options::ENABLE_GFM);

/// Empties the lines that are not the author's own words: fenced code, block quotations and `>>>` sessions.
///
/// In comments and other formats that only borrow from Markdown, indentation means nothing and `~~~~` underlines.
pub fn without_quotations(lines: &mut [(usize, &str)], is_markdown: bool) {
    let as_markdown = |(_, line): &(usize, &'_ str)| match line.trim_start() {
        _ if is_markdown => format!("{line}\n"),
        words if words.starts_with("~~~~") => "\n".to_owned(),
        words => format!("{words}\n"),
    };
    let text: String = lines.iter().map(as_markdown).collect();
    let numbered = Lines::new(&text);
    let mut next = 0;
    for (event, bytes) in Parser::new_ext(&text, EXTENSIONS).into_offset_iter() {
        // An alert, `> [!NOTE]`, is the author's own.
        let Event::Start(tag @ (Tag::BlockQuote(None) | Tag::CodeBlock(CodeBlockKind::Fenced(_)))) = event else {
            continue;
        };
        let (first, end) = (numbered.line_of(bytes.start) as usize - 1, numbered.line_of(bytes.end - 1) as usize);
        for (_, line) in lines.iter_mut().take(end).skip(first.max(next)) {
            if matches!(tag, Tag::CodeBlock(_)) || line.trim_start().starts_with('>') {
                *line = "";
            }
        }
        next = next.max(end);
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum LineKind {
    /// The first line of a paragraph.
    #[default]
    Opening,
    /// A later line of a paragraph or an item.
    Following,
    /// A heading with its level. A line that is bold from end to end is below them all.
    Title(u8),
    Item,
    /// `- [x] done` or `- [ ] to do`.
    Task {
        is_done: bool,
    },
}

/// Text has no emphasis marks and nothing that is struck out. Code spans keep their backticks.
#[derive(Debug, PartialEq, Eq)]
pub enum Block {
    Line(LineKind, String),
    /// Its rows, the header first.
    Table(Vec<Vec<String>>),
    /// The lines of fenced code.
    Fence(Vec<String>),
}

/// The author's own lines, tables and fenced code: no quotation or HTML comment.
pub fn own_words(text: &str) -> Vec<Block> {
    // Indentation makes no code here, and a quotation ends with its last `>`.
    let own = |line: &'_ str| if line.starts_with('>') { "\n".to_owned() } else { format!("{line}\n") };
    let text: String = lines_of(text, 0).map(|(_, line)| own(line.trim_start())).collect();
    let mut reader = Reader::default();
    Parser::new_ext(&text, EXTENSIONS).for_each(|event| reader.read(event));
    reader.end_line(LineKind::Opening);
    reader.blocks
}

#[derive(Default)]
struct Reader {
    blocks: Vec<Block>,
    kind: LineKind,
    text: String,
    /// Whether any of the line is not bold.
    has_plain_text: bool,
    bold: usize,
    struck: usize,
    is_in_comment: bool,
    fenced: Option<String>,
    rows: Vec<Vec<String>>,
}

impl Reader {
    fn read(&mut self, event: Event) {
        match event {
            Event::Start(Tag::CodeBlock(_)) => {
                self.end_line(LineKind::Opening);
                self.fenced = Some(String::new());
            }
            Event::Text(text) if self.fenced.is_some() => self.fenced.get_or_insert_default().push_str(&text),
            Event::End(TagEnd::CodeBlock) => {
                let code = self.fenced.take().unwrap_or_default();
                self.blocks.push(Block::Fence(code.lines().map(str::to_owned).collect()));
            }
            Event::Start(Tag::Heading { level, .. }) => self.end_line(LineKind::Title(level as u8)),
            Event::Start(Tag::Item) => self.end_line(LineKind::Item),
            Event::TaskListMarker(is_done) => self.kind = LineKind::Task { is_done },
            Event::SoftBreak | Event::HardBreak => self.end_line(LineKind::Following),
            Event::End(TagEnd::Heading(_) | TagEnd::Paragraph | TagEnd::Item) | Event::Start(Tag::Table(_)) => {
                self.end_line(LineKind::Opening)
            }
            Event::Start(Tag::Strong) => self.bold += 1,
            Event::End(TagEnd::Strong) => self.bold -= 1,
            Event::Start(Tag::Strikethrough) => self.struck += 1,
            Event::End(TagEnd::Strikethrough) => self.struck -= 1,
            Event::Start(Tag::TableHead | Tag::TableRow) => self.rows.push(Vec::new()),
            Event::End(TagEnd::TableCell) => {
                let cell = std::mem::take(&mut self.text);
                self.rows.last_mut().into_iter().for_each(|row| row.push(cell.trim().to_owned()));
            }
            Event::End(TagEnd::Table) => self.blocks.push(Block::Table(std::mem::take(&mut self.rows))),
            Event::Code(code) => self.push(&format!("`{code}`")),
            // Next to CJK text, Markdown's rules leave the marks of emphasis standing.
            Event::Text(text) => self.push(&text.replace('*', "")),
            Event::InlineHtml(html) if !html.starts_with("<!--") => self.push(&html),
            Event::Html(line) if self.is_in_comment || line.starts_with("<!--") => {
                self.is_in_comment = !line.contains("-->")
            }
            Event::Html(line) => {
                self.push(&line);
                self.end_line(LineKind::Opening);
            }
            _ => {}
        }
    }

    fn push(&mut self, text: &str) {
        if self.struck == 0 {
            self.text += text;
            self.has_plain_text |= self.bold == 0;
        }
    }

    fn end_line(&mut self, next: LineKind) {
        let (kind, text) = (std::mem::replace(&mut self.kind, next), std::mem::take(&mut self.text));
        let is_bold = !std::mem::take(&mut self.has_plain_text);
        let is_title = is_bold && matches!(kind, LineKind::Opening | LineKind::Following);
        if !text.trim().is_empty() {
            self.blocks
                .push(Block::Line(if is_title { LineKind::Title(u8::MAX) } else { kind }, text.trim().to_owned()));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kept(text: &str, is_markdown: bool) -> Vec<&str> {
        let mut lines: Vec<_> = lines_of(text, 0).collect();
        without_quotations(&mut lines, is_markdown);
        lines.into_iter().map(|(_, line)| line).filter(|line| !line.is_empty()).collect()
    }

    #[test]
    fn fences_and_quotations_are_not_the_authors() {
        let text = "a\n\n- ```sh\n  b\n  ```\n\n````\n```\nc\n````\n> d\ne\n\n> [!NOTE]\n> f";
        assert_eq!(kept(text, true), ["a", "e", "> [!NOTE]", "> f"]);
    }

    #[test]
    fn tildes_underline_a_heading_outside_markdown() {
        assert_eq!(kept("Usage\n~~~~~\n    a\n    >>> b", false), ["Usage", "~~~~~", "    a"]);
    }

    #[test]
    fn a_message_falls_into_lines_and_tables() {
        let line = |kind, text: &str| Block::Line(kind, text.to_owned());
        let text = "**Plan**\n- [ ] run `a_*`\n- *go* ~~now~~\n\n<!-- x -->\n\none\ntwo\n\n|a|b|\n|-|-|\n|1|**2**|";
        let table = Block::Table(vec![vec!["a".into(), "b".into()], vec!["1".into(), "2".into()]]);
        let lines = [
            line(LineKind::Title(u8::MAX), "Plan"),
            line(LineKind::Task { is_done: false }, "run `a_*`"),
            line(LineKind::Item, "go"),
            line(LineKind::Opening, "one"),
            line(LineKind::Following, "two"),
        ];
        assert_eq!(own_words(text), lines.into_iter().chain([table]).collect::<Vec<_>>());
    }
}
