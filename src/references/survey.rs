//! What references are held against: the project's files, and the words in them, at one moment.

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;
use serde_json::Value;

use super::lexicon::is_listed;
use super::read::Referrer;
use super::reference::Folder;
use crate::index::Index;
use crate::lang::Files;
use crate::project::paths::{self, folders_above};
use crate::project::text::find_word;
use crate::project::{FileKind, IgnoreRules, Project, Text, Tree, Workspace};
use crate::syntax::data;

/// Paths are from the root. Nothing is walked until a question needs it.
pub struct Survey<'p> {
    pub index: Index<'p>,
    /// The files and folders of each name.
    by_name: OnceLock<FxHashMap<String, Vec<String>>>,
}

impl<'p> Survey<'p> {
    pub fn new(project: &'p Project, tree: Tree) -> Self {
        Self { index: Index::new(project, tree), by_name: OnceLock::new() }
    }

    pub fn files(&self) -> &dyn Files {
        &self.index
    }

    pub fn tree(&self) -> &Tree {
        self.index.tree()
    }

    pub fn is_file(&self, path: &str) -> bool {
        self.tree().is_file(&self.tree().root().join(path))
    }

    pub fn is_folder(&self, path: &str) -> bool {
        path.is_empty() || self.tree().is_dir(&self.tree().root().join(path))
    }

    pub fn has(&self, path: &str) -> bool {
        self.is_file(path) || self.is_folder(path) || self.tree().is_link(&self.tree().root().join(path))
    }

    pub fn is_ignored(&self, path: &str) -> bool {
        self.files().remember("", || IgnoreRules::around(self.tree().root())).hide(path)
    }

    pub fn read(&self, path: &str) -> Option<Text> {
        self.tree().read(&self.tree().root().join(path)).ok()
    }

    /// A file of settings. Null if it is missing or does not parse.
    pub fn data(&self, path: &str) -> Arc<Value> {
        let parse = || self.read(path).and_then(|text| data::parse(FileKind::of(path).suffix(), &text));
        self.files().remember(path, || parse().unwrap_or_default())
    }

    /// The names of the files and folders in a folder.
    pub fn names_in(&self, folder: &str) -> Arc<Vec<String>> {
        let list = || self.tree().entries(&self.tree().root().join(folder));
        let name = |entry: &std::path::PathBuf| Some(entry.file_name()?.to_str()?.to_owned());
        self.files().remember(&format!("names in {folder}"), || list().iter().filter_map(name).collect())
    }

    /// The files and folders whose paths end in these whole parts.
    pub fn ending_in<'s>(&'s self, tail: &'s str) -> impl Iterator<Item = &'s str> {
        let by_name = self.by_name.get_or_init(|| {
            let all = self.index.paths().iter().flat_map(|path| folders_above(path).chain([&**path]));
            let mut by_name: FxHashMap<String, Vec<String>> = FxHashMap::default();
            for path in all.filter(|path| !path.is_empty()).collect::<std::collections::BTreeSet<_>>() {
                by_name.entry(FileKind::of(path).name().to_owned()).or_default().push(path.to_owned());
            }
            by_name
        });
        let is_whole = move |path: &&str| path.strip_suffix(tail).is_some_and(|it| it.is_empty() || it.ends_with('/'));
        by_name.get(FileKind::of(tail).name()).into_iter().flatten().map(String::as_str).filter(is_whole)
    }

    /// The folders that a reference in `file` may start from. None that exists if it is not in this project.
    pub fn bases(&self, file: &Referrer, folder: &Folder) -> Vec<String> {
        match folder {
            Folder::Exactly(folder) => Vec::from_iter(self.is_folder(folder).then(|| folder.clone())),
            Folder::Near { way, .. } => {
                // `git clone … && cd shop/web`
                let (first, rest) = way.split_once('/').unwrap_or((way, ""));
                let is_clone = !way.is_empty() && self.own_names().is_project(first);
                let ways = [&**way].into_iter().chain(is_clone.then_some(rest));
                let near = ways.flat_map(|way| folders_above(&file.path).filter_map(move |it| paths::inside(it, way)));
                let near: Vec<String> = near.filter(|base| self.is_folder(base)).collect();
                let far = near.is_empty().then(|| self.ending_in(way).filter(|base| self.is_folder(base)));
                near.into_iter().chain(far.into_iter().flatten().map(str::to_owned)).collect()
            }
            // npm takes a workspace's folder too.
            Folder::Package(way)
                if let Some(folder) =
                    paths::inside(file.folder(), way).filter(|it| self.is_file(&format!("{it}/package.json"))) =>
            {
                vec![folder]
            }
            Folder::Package(name) => {
                let package = self.files().remember(&format!("package {name}"), || {
                    let workspace = Workspace::new(self.tree().clone(), self.index.paths().iter().map(String::as_str));
                    workspace.package_named(name).map(str::to_owned)
                });
                Vec::from_iter((*package).clone())
            }
            Folder::Any | Folder::Unknown => Vec::new(),
        }
    }

    /// Whether code or settings hold this text as whole words. Documents vouch for nothing, nor do bundles,
    /// which may be stale.
    pub fn mentions(&self, phrase: &str, except: &str) -> bool {
        let holds = |path: &str| path != except && !self.index.is_bundle(path) && self.holds(path, phrase);
        self.index.paths_mentioning(phrase).into_iter().any(holds)
            || self.index.data_mentioning(phrase).into_iter().any(holds)
    }

    pub fn holds(&self, path: &str, phrase: &str) -> bool {
        self.read(path).is_some_and(|text| find_word(&text, phrase).is_some())
    }

    /// Whether a document is a page of a site, and so speaks to the project's users and links by the site's routes.
    pub fn is_in_site(&self, file: &Referrer) -> bool {
        let kind = FileKind::of(&file.path);
        let has_mark = |folder: &str, list: &str| {
            let is_mark = |name: &String| is_listed(list, name) || is_listed(list, FileKind::of(name).stem());
            self.names_in(folder).iter().any(is_mark)
        };
        let is_site = |folder: &str| {
            // An application's own README lies beside its `next.config.js`.
            let below = file.path[folder.len()..].trim_start_matches('/');
            let is_in_docs = below.starts_with("docs/") || below.starts_with("doc/");
            let is_content = below.split('/').any(|part| matches!(part, "content" | "pages" | "routes" | "_posts"));
            let is_own_folder = folder
                .split('/')
                .any(|part| part.starts_with("doc") || matches!(part, "www" | "website" | "site" | "book"));
            (is_in_docs && has_mark(folder, "marks of a site in docs"))
                || ((is_in_docs || is_content || is_own_folder) && has_mark(folder, "marks of a site"))
                || ((is_content || is_own_folder) && has_mark(folder, "marks of an application"))
        };
        file.is_document()
            && !kind.is_instructions()
            && (kind.suffix() == "mdx" || folders_above(&file.path).any(is_site) || has_front_matter(file))
    }
}

/// A title or a layout is for a site's generator.
fn has_front_matter(file: &Referrer) -> bool {
    let matter = file.text.strip_prefix("---\n").and_then(|rest| rest.split_once("\n---"));
    let is_for_site = |line: &str| ["title:", "layout:", "slug:", "sidebar"].iter().any(|key| line.starts_with(key));
    matter.is_some_and(|(matter, _)| matter.lines().any(is_for_site))
}
