//! What a Markdown page points at and can be pointed at by: its links, code and headings.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, LinkType, Options, Parser, Tag, TagEnd};

use super::EXTENSIONS;

/// Stands in `Page::prose` for a code span, whose words are not the sentence's.
pub const SPAN: char = '¤';

#[derive(Debug, PartialEq, Eq)]
pub enum Piece {
    /// The destination of a link or an image, in Markdown or HTML.
    Link(String),
    /// `@docs/style.md`, by which an agent's instructions take in another file.
    Import(String),
    Span(String),
    /// Each line of the code has its offset in the page.
    Fence {
        info: String,
        lines: Vec<(usize, String)>,
    },
}

#[derive(Debug)]
pub struct Part {
    pub piece: Piece,
    pub bytes: Range<usize>,
    /// Where it stands in the prose.
    pub at: usize,
    /// The prose that introduces its fence, list or table, and that table's header.
    pub lead_ins: [Range<usize>; 2],
    pub heading: Option<usize>,
    /// It is struck out, or in a task that is still to do.
    pub is_void: bool,
}

#[derive(Debug)]
pub struct Heading {
    pub text: String,
    pub level: u8,
    pub parent: Option<usize>,
}

#[derive(Debug, Default)]
pub struct Page {
    pub parts: Vec<Part>,
    pub headings: Vec<Heading>,
    /// The `id` and `name` of its HTML elements.
    pub ids: Vec<String>,
    /// The words, a line to a paragraph, item or row.
    pub prose: String,
}

impl Page {
    pub fn parse(text: &str) -> Self {
        let options = EXTENSIONS | Options::ENABLE_FOOTNOTES | Options::ENABLE_YAML_STYLE_METADATA_BLOCKS;
        let mut reader = Reader::default();
        for (event, bytes) in Parser::new_ext(text, options).into_offset_iter() {
            reader.read(event, bytes);
        }
        reader.page
    }

    /// A heading and those above it.
    pub fn headings_from(&self, heading: Option<usize>) -> impl Iterator<Item = &Heading> {
        std::iter::successors(heading, |at| self.headings[*at].parent).map(|at| &self.headings[at])
    }
}

#[derive(Default)]
struct Reader {
    page: Page,
    line_start: usize,
    last_line: Range<usize>,
    lead_ins: Vec<Range<usize>>,
    /// For each open item, whether it is a task still to do.
    items: Vec<bool>,
    struck: usize,
    links: usize,
    is_in_heading: bool,
    is_in_comment: bool,
    is_in_block: bool,
}

impl Reader {
    fn read(&mut self, event: Event, bytes: Range<usize>) {
        match event {
            Event::Start(Tag::CodeBlock(kind)) => {
                self.end_line();
                let info = if let CodeBlockKind::Fenced(info) = kind { info.to_string() } else { String::new() };
                self.lead_ins.push(std::mem::take(&mut self.last_line));
                self.add(Piece::Fence { info, lines: Vec::new() }, bytes);
                self.lead_ins.pop();
                self.is_in_block = true;
            }
            Event::Start(Tag::MetadataBlock(_)) => self.is_in_block = true,
            Event::End(TagEnd::CodeBlock | TagEnd::MetadataBlock(_)) => self.is_in_block = false,
            Event::Text(code) if self.is_in_block => {
                if let Some(Part { piece: Piece::Fence { lines, .. }, .. }) = self.page.parts.last_mut() {
                    let placed = crate::project::text::lines_of(code.strip_suffix('\n').unwrap_or(&code), bytes.start);
                    lines.extend(placed.map(|(offset, line)| (offset, line.to_owned())));
                }
            }
            Event::Start(Tag::Heading { level, .. }) => {
                self.end_line();
                let (headings, level) = (&mut self.page.headings, level as u8);
                let mut above = std::iter::successors(headings.len().checked_sub(1), |at| headings[*at].parent);
                let parent = above.find(|at| headings[*at].level < level);
                headings.push(Heading { text: String::new(), level, parent });
                self.is_in_heading = true;
            }
            Event::End(TagEnd::Heading(_)) => {
                self.is_in_heading = false;
                self.end_line();
            }
            Event::Start(Tag::List(_) | Tag::Table(_)) => {
                self.end_line();
                self.lead_ins.push(self.last_line.clone());
            }
            Event::End(TagEnd::TableHead) => {
                self.end_line();
                self.lead_ins.push(self.last_line.clone());
            }
            Event::End(TagEnd::List(_)) => drop(self.lead_ins.pop()),
            Event::End(TagEnd::Table) => self.lead_ins.truncate(self.lead_ins.len().saturating_sub(2)),
            Event::Start(Tag::Item) => self.items.push(self.items.last() == Some(&true)),
            Event::TaskListMarker(is_done) => self.items.last_mut().into_iter().for_each(|it| *it = !is_done),
            Event::End(TagEnd::Item) => {
                self.items.pop();
                self.end_line();
            }
            Event::End(TagEnd::Paragraph | TagEnd::TableRow) => self.end_line(),
            Event::End(TagEnd::TableCell) => self.page.prose += " | ",
            Event::SoftBreak | Event::HardBreak => self.write(" "),
            Event::Start(Tag::Strikethrough) => self.struck += 1,
            Event::End(TagEnd::Strikethrough) => self.struck -= 1,
            Event::Start(Tag::Link { link_type, dest_url, .. } | Tag::Image { link_type, dest_url, .. }) => {
                if link_type != LinkType::Email {
                    self.add(Piece::Link(dest_url.to_string()), bytes);
                }
                self.links += 1;
            }
            Event::End(TagEnd::Link | TagEnd::Image) => self.links -= 1,
            Event::Code(code) => {
                // A link's text names what the link leads to, wherever that is.
                if self.links == 0 {
                    self.add(Piece::Span(code.to_string()), bytes);
                }
                self.title(&code);
                self.page.prose.push(SPAN);
            }
            Event::Text(words) => {
                for word in words.split(' ').filter_map(|word| word.strip_prefix('@')) {
                    self.add(Piece::Import(word.trim_end_matches(['.', ',', ';', ':', ')']).into()), bytes.clone());
                }
                self.write(&words);
            }
            Event::Html(html) | Event::InlineHtml(html) => self.html(&html, bytes),
            _ => {}
        }
    }

    fn html(&mut self, html: &str, bytes: Range<usize>) {
        if self.is_in_comment || html.contains("<!--") {
            self.is_in_comment = !html.contains("-->");
            return;
        }
        self.page.ids.extend(["id", "name"].iter().flat_map(|name| attributes(html, name)).map(str::to_owned));
        // `<a href="#ideas" title="Ideas">` is there for its tooltip.
        let has_title = attributes(html, "title").next().is_some();
        let is_tooltip = |destination: &&str| has_title && destination.starts_with('#');
        for destination in ["href", "src"].iter().flat_map(|name| attributes(html, name)).filter(|it| !is_tooltip(it)) {
            self.add(Piece::Link(html_escape::decode_html_entities(destination).into()), bytes.clone());
        }
        // `<h2 align="center">Usage</h2>` is a heading too.
        let is_title = |rest: &&str| rest.starts_with(|c: char| c.is_ascii_digit());
        for element in html.split("<h").skip(1).filter(is_title).filter_map(|rest| rest.split("</h").next()) {
            self.page.ids.push(element.split('<').filter_map(|tag| Some(tag.split_once('>')?.1)).collect());
        }
    }

    fn add(&mut self, piece: Piece, bytes: Range<usize>) {
        let mut inner = self.lead_ins.iter().rev().cloned();
        self.page.parts.push(Part {
            piece,
            bytes,
            at: self.page.prose.len(),
            lead_ins: [(); 2].map(|()| inner.next().unwrap_or_default()),
            heading: self.page.headings.len().checked_sub(1),
            is_void: self.struck > 0 || self.items.last() == Some(&true),
        });
    }

    fn write(&mut self, words: &str) {
        self.title(words);
        self.page.prose += words;
    }

    fn title(&mut self, words: &str) {
        self.page.headings.last_mut().filter(|_| self.is_in_heading).into_iter().for_each(|it| it.text += words);
    }

    fn end_line(&mut self) {
        if self.page.prose.len() > self.line_start {
            self.last_line = self.line_start..self.page.prose.len();
            self.page.prose.push('\n');
            self.line_start = self.page.prose.len();
        }
    }
}

/// The values of one attribute, in any of the tags of a piece of HTML.
fn attributes<'h>(html: &'h str, name: &'h str) -> impl Iterator<Item = &'h str> {
    html.match_indices(name).filter(|(at, _)| html[..*at].ends_with(char::is_whitespace)).filter_map(|(at, name)| {
        let value = html[at + name.len()..].strip_prefix('=')?;
        match value.strip_prefix(['"', '\'']) {
            Some(quoted) => Some(quoted.split_once(&value[..1])?.0),
            None => value.split([' ', '>', '\n']).next(),
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn links_come_from_markdown_and_html_but_not_from_comments() {
        let page = Page::parse("[`a`](a.md) <img src='b.png' id=logo>\n\n<!--\n<a href=\"c\">\n-->\n\n[d][]\n\n[d]: e");
        let pieces: Vec<&Piece> = page.parts.iter().map(|part| &part.piece).collect();
        assert_eq!(pieces, ["a.md", "b.png", "e"].map(|it| Piece::Link(it.into())).each_ref());
        assert_eq!(page.ids, ["logo"]);
    }

    #[test]
    fn a_part_knows_what_leads_into_it() {
        let text = "# A\n## B `x`\nSteps:\n\n1. Run:\n   ```sh\n   make\n   ```\n- [ ] `y`";
        let page = Page::parse(text);
        let [_, fence, task] = &page.parts[..] else { panic!("{page:?}") };
        assert_eq!(fence.lead_ins.clone().map(|it| &page.prose[it]), ["Run:", "Steps:"]);
        assert_eq!(fence.piece, Piece::Fence { info: "sh".into(), lines: vec![(41, "make".into())] });
        assert_eq!(page.headings_from(fence.heading).map(|it| &*it.text).collect::<Vec<_>>(), ["B x", "A"]);
        assert!(task.is_void && !fence.is_void);
    }
}
