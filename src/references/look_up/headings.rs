//! The headings and other anchors of a page.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::Wording;
use crate::project::near;
use crate::project::paths::folders_above;
use crate::references::lexicon::{self, is_listed, letters};
use crate::references::read::Referrer;
use crate::references::reference::Verdict;
use crate::references::survey::Survey;
use crate::syntax::markdown::Page;

/// Suggestions come from no more headings than these.
const MOST_COMPARED: usize = 200;

struct Anchors {
    /// Each as `letters` gives it: renderers differ in what they make of punctuation.
    known: FxHashSet<String>,
    /// Its headings, as GitHub spells them in a link.
    slugs: Vec<String>,
    /// It takes in text from elsewhere.
    is_open: bool,
}

impl Anchors {
    fn of(text: &str) -> Self {
        let page = Page::parse(text);
        let titles = || page.headings.iter().map(|it| it.text.split_once(" {").map_or(&*it.text, |(title, _)| title));
        let is_in_id = |c: char| c.is_alphanumeric() || "-_.:".contains(c);
        // `{#install}` and `{: #install }` give an id, and so does MyST's `(install)=`.
        let attributes = page.prose.split('{').skip(1).filter_map(|rest| rest.split('}').next()?.split_once('#'));
        let given = attributes.filter_map(|(_, rest)| rest.split(|c| !is_in_id(c)).next());
        let labels = text.lines().filter_map(|line| line.strip_prefix('(')?.strip_suffix(")="));
        let whole = page.headings.iter().map(|heading| &*heading.text).chain(page.ids.iter().map(String::as_str));
        let is_include = |line: &str| line.starts_with("::: ") && line.contains('.') || line.starts_with("import ");
        Self {
            known: titles().chain(whole).chain(given).chain(labels).map(letters).collect(),
            slugs: titles().map(slug).collect(),
            is_open: page.prose.lines().any(is_include) || lexicon::entries("includes").any(|mark| text.contains(mark)),
        }
    }
}

fn slug(title: &str) -> String {
    title.trim().to_lowercase().replace(' ', "-").replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "")
}

impl Survey<'_> {
    fn anchors(&self, file: &Referrer, page: &str) -> Option<Arc<Anchors>> {
        let path = if page.is_empty() { file.path.clone() } else { self.linked(file, page)? };
        let text = if path == file.path { file.text.clone() } else { self.read(&path)? };
        Some(self.files().remember(&path, || Anchors::of(&text)))
    }

    pub(super) fn heading(&self, file: &Referrer, page: &str, fragment: &str) -> Verdict {
        let Some(anchors) = self.anchors(file, page) else { return Verdict::Excused };
        let name = fragment.strip_prefix("user-content-").unwrap_or(fragment);
        // The second "Usage" is `#usage-1`.
        let unnumbered = name.trim_end_matches(|c: char| c.is_ascii_digit()).strip_suffix(['-', '_']);
        let is_line = name.strip_prefix('L').is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
        let is_sphinx = |folder: &str| {
            self.names_in(folder)
                .iter()
                .any(|it| it == "conf.py" || it == "_toc.yml" || it == "_config.yml" && !folder.is_empty())
        };
        match () {
            () if [Some(name), unnumbered].into_iter().flatten().any(|it| anchors.known.contains(&letters(it))) => {
                Verdict::Found
            }
            () if is_line
                || name.is_empty()
                || is_listed("anchors of a repository's host", name)
                || name.starts_with(['/', ':']) =>
            {
                Verdict::Excused
            }
            // In Sphinx, `#name` may be a label on any page.
            () if page.is_empty() && folders_above(&file.path).any(is_sphinx) => Verdict::Unproved,
            // A site may spell other scripts in ASCII, or number their headings.
            () if anchors.is_open || (self.is_in_site(file) && !anchors.slugs.concat().is_ascii()) => Verdict::Unproved,
            () => Verdict::Absent,
        }
    }

    pub(super) fn heading_wording(&self, file: &Referrer, page: &str, fragment: &str) -> Wording {
        let anchors = self.anchors(file, page);
        let near =
            near::nearest(fragment, anchors.iter().flat_map(|it| &it.slugs).take(MOST_COMPARED).map(String::as_str));
        let holder = if page.is_empty() { "this page".to_owned() } else { format!("`{page}`") };
        (format!("{holder} has no heading `#{fragment}`"), near.iter().map(|slug| format!("{page}#{slug}")).collect())
    }
}
