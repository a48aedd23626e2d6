//! Whether a run still speaks for the code as it is now.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::layout::Layout;
use super::order::EditOrder;
use crate::audit::entry::{Outcome, Run};
use crate::audit::snapshot::Snapshot;
use crate::audit::texts;
use crate::project::{FileKind, Lang, Project, TestRole, Text, text};
use crate::report::ClaimKind;
use crate::syntax::cst::Parsed;
use crate::syntax::meaning;

/// Once this many files are known to differ in meaning, the rest are not parsed.
const ENOUGH: usize = 8;
/// Finding out whether anything uses a removed file reads the project, so it is not tried in a larger one.
const MOST_SEARCHED: usize = 5000;
/// A file is followed back through so many runs of formatters.
const MOST_FORMATTERS: usize = 5;
/// Tools load a file with such a stem though nothing names it.
const LOADED_BY_NAME: [&str; 6] = ["conftest", "__init__", "sitecustomize", "index", "mod", "build"];

/// What a run checked.
#[derive(Clone, Copy)]
pub struct Extent<'e> {
    pub kind: ClaimKind,
    pub package: &'e str,
    pub languages: &'e [Lang],
    pub outcome: Outcome,
}

/// A tree that a run saw, and the paths in which the present one differs.
pub struct Earlier {
    pub snapshot: Snapshot,
    differing: Vec<String>,
}

pub struct Freshness<'s> {
    project: &'s Project,
    layout: &'s Layout<'s>,
    /// Stands in for the files' contents, in a past conversation.
    order: Option<&'s EditOrder>,
    trees: RefCell<FxHashMap<String, Option<Rc<Earlier>>>>,
    texts: RefCell<texts::Reader<'s>>,
    /// By path, earlier hash, and whether tags in comments count.
    idle: RefCell<FxHashMap<(String, String, bool), bool>>,
}

impl<'s> Freshness<'s> {
    pub fn new(project: &'s Project, layout: &'s Layout<'s>, order: Option<&'s EditOrder>) -> Self {
        let texts = RefCell::new(texts::Reader::new(&project.root));
        Self { project, layout, order, trees: RefCell::default(), texts, idle: RefCell::default() }
    }

    /// None if the run's snapshot is gone.
    pub fn tree_of(&self, run: &Run) -> Option<Rc<Earlier>> {
        let id = run.snapshot.as_ref()?;
        let load = || {
            let snapshot =
                self.order.map_or_else(|| Snapshot::load(&self.project.root, id), |order| order.tree_at(id))?;
            Some(Rc::new(Earlier { differing: self.layout.snapshot.changed_since(&snapshot), snapshot }))
        };
        self.trees.borrow_mut().entry(id.clone()).or_insert_with(load).clone()
    }

    /// A file's text as a run saw it.
    pub fn text_at(&self, run: &Run, path: &str) -> Option<Text> {
        self.texts.borrow_mut().text(path, self.tree_of(run)?.snapshot.files.get(path)?)
    }

    /// The files whose changes since a run could alter its result. None if that cannot be told.
    pub fn changed_since(&self, run: &Run, extent: Extent) -> Option<Vec<String>> {
        let Extent { kind, package, languages, outcome } = extent;
        if self.order.is_some_and(|order| order.is_in_doubt(run, outcome)) {
            return None;
        }
        let (tree, mut changed) = (self.tree_of(run)?, Vec::new());
        let bears = |path: &&String| self.layout.bears_on(&self.project.config, path, kind, package, languages);
        for path in tree.differing.iter().filter(bears) {
            let is_idle = || match self.layout.snapshot.files.contains_key(path) {
                true => kind != ClaimKind::Lint && self.is_idle(run, path, kind == ClaimKind::Types),
                // What failed may have been the very file that is gone.
                false => outcome != Outcome::Failed && self.is_idle(run, path, false),
            };
            if changed.len() >= ENOUGH || !is_idle() {
                changed.push(path.clone());
            }
        }
        let overlapped: Vec<String> =
            run.overlapped.iter().filter(bears).filter(|it| !changed.contains(it)).cloned().collect();
        Some([changed, overlapped].concat())
    }

    /// Whether a file differs from what a run saw only in a way that no check but a linter's can notice.
    pub fn is_idle(&self, run: &Run, path: &str, reads_tags: bool) -> bool {
        let tree = self.tree_of(run).filter(|_| self.order.is_none());
        let Some(hash) = tree.and_then(|tree| tree.snapshot.files.get(path).cloned()) else {
            return false;
        };
        let compare = || {
            if !self.layout.snapshot.files.contains_key(path) {
                return self.was_scratch(path, self.text_at(run, path).as_deref());
            }
            let now = self.layout.snapshot.files.get(path).cloned();
            let mut origins =
                std::iter::successors(now, |it| texts::unformatted(&self.project.root, it)).take(MOST_FORMATTERS);
            if FileKind::of(path).test_role() != Some(TestRole::Input) && origins.any(|it| it == hash) {
                return true;
            }
            let digest = |text: Option<Text>| meaning::digest(path, &text?, reads_tags);
            digest(text::read(&self.project.root.join(path)).ok())
                .is_some_and(|now| digest(self.text_at(run, path)) == Some(now))
        };
        *self.idle.borrow_mut().entry((path.to_owned(), hash.clone(), reads_tags)).or_insert_with(compare)
    }

    /// Whether a file that is gone was never tracked, and nothing that is left names it or what it defined.
    fn was_scratch(&self, path: &str, text: Option<&str>) -> bool {
        let (kind, files) = (FileKind::of(path), &self.layout.snapshot.files);
        let stem = kind.name().split('.').next().unwrap_or_default();
        let is_found_by_tools = kind.steers_imports()
            || kind.configures_tools()
            || kind.is_snapshot()
            || kind.test_role() == Some(TestRole::Input)
            || stem.is_empty()
            || LOADED_BY_NAME.contains(&stem)
            || matches!(kind.name().rsplit('.').next(), Some("ini" | "cfg" | "toml"));
        let Some(git) = self.project.git().filter(|_| !is_found_by_tools && files.len() <= MOST_SEARCHED) else {
            return false;
        };
        let is_untracked = git.tracked_below(path).is_ok_and(|rows| rows.is_empty())
            && git.committed_text(path) == Err(text::Unreadable::Missing);
        let Some(defined) = names_in_reach(path, text).filter(|_| is_untracked) else { return false };
        let names: FxHashSet<&str> = defined.iter().map(String::as_str).chain([stem]).collect();
        let is_word = text::identifiers(stem).eq([stem]);
        let uses_it = |other: &String| {
            let names_it = |text: Text| {
                (!is_word && text.contains(stem)) || text::identifiers(&text).any(|word| names.contains(word))
            };
            !FileKind::of(other).is_documentation() && text::read(&self.project.root.join(other)).is_ok_and(names_it)
        };
        !files.keys().any(uses_it)
    }
}

/// The names by which other files can use a file without naming it, as they can in a Go package.
fn names_in_reach(path: &str, text: Option<&str>) -> Option<Vec<String>> {
    use Lang::{Bash, JavaScript, Lua, Python, Rust, TypeScript, Zig};
    let lang = match Lang::of_path(path) {
        None | Some(Python | JavaScript | TypeScript | Rust | Lua | Bash | Zig) => return Some(Vec::new()),
        Some(lang) => lang,
    };
    let parsed = Parsed::of_file(lang, path, text?).ok()?;
    let declared = parsed.root().descendants().filter(|node| {
        let declares = || {
            !["parameter", "call", "invocation", "access", "argument"]
                .iter()
                .any(|it| node.parent().kind().contains(it))
        };
        matches!(node.role(), "name" | "declarator") && node.tokens().next().is_none() && declares()
    });
    Some(declared.map(|name| name.text().to_owned()).filter(|name| name != "main").collect())
}
