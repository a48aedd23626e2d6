//! What git's ignore rules hide. No process is started.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use elsa::sync::FrozenMap;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::Checkout;

/// Each file of rules is compiled once, when a question first reaches it.
pub struct IgnoreRules {
    root: PathBuf,
    checkout: Option<Checkout>,
    by_file: FrozenMap<PathBuf, Box<Gitignore>>,
    global: OnceLock<Gitignore>,
}

impl IgnoreRules {
    pub fn around(root: &Path) -> Self {
        Self { root: root.into(), checkout: Checkout::around(root), by_file: FrozenMap::new(), global: OnceLock::new() }
    }

    /// Whether they hide a file, which need not exist.
    pub fn hide(&self, path: &str) -> bool {
        let Some(checkout) = &self.checkout else { return false };
        let (file, top) = (self.root.join(path), &checkout.top);
        let above = file.ancestors().skip(1).take_while(|folder| folder.starts_with(top));
        let own = above.map(|folder| self.read(folder, folder.join(".gitignore")));
        let excluded = std::iter::once_with(|| self.read(top, checkout.common_dir().join("info/exclude")));
        let global = std::iter::once_with(|| self.global.get_or_init(|| GitignoreBuilder::new(top).build_global().0));
        let mut matches = own.chain(excluded).chain(global).map(|it| it.matched_path_or_any_parents(&file, false));
        matches.find(|it| !it.is_none()).is_some_and(|it| it.is_ignore())
    }

    /// The rules in `file`, whose patterns start from `folder`.
    fn read(&self, folder: &Path, file: PathBuf) -> &Gitignore {
        self.by_file.get(&file).unwrap_or_else(|| {
            let mut builder = GitignoreBuilder::new(folder);
            builder.add(&file);
            self.by_file.insert(file, Box::new(builder.build().unwrap_or_else(|_| Gitignore::empty())))
        })
    }
}
