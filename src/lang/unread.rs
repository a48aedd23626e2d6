//! What the class-based languages make of a miss where some of the code that could explain it is out of sight.

use std::path::Path;
use std::sync::Arc;

use ignore::gitignore::Gitignore;

use super::facts::{Def, Doubt, Excuse, Marks, Namespaces, Node, ScopeKind};
use super::{File, Files, Miss};
use crate::project::Lang;

impl Miss<'_, '_> {
    pub fn is_bare(&self) -> bool {
        matches!(self.at.get().node, Node::Name { .. })
    }

    pub fn is_called(&self) -> bool {
        self.at.get().marks.has(Marks::CALLED)
    }

    pub fn spaces(&self) -> Namespaces {
        match self.at.get().node {
            Node::Name { spaces, .. } | Node::Member { spaces, .. } => spaces,
            _ => Namespaces::ANY,
        }
    }

    /// A warning if the change brings the name in and nothing else in the project has it.
    pub fn unless_new(&self, excuse: Excuse, files: &dyn Files) -> Option<Doubt> {
        Some(if files.is_new_to(self.at.file, self.name) {
            Doubt::WarnIfNowhere(excuse)
        } else {
            Doubt::Silent(excuse)
        })
    }

    /// `this.total()`
    fn is_on_this(&self) -> bool {
        matches!(self.at.get().node, Node::Member { of, .. } if matches!(self.at.file.facts[of].node, Node::This(_)))
    }

    /// Whether a library's class gives the owner members, other than the class that all descend from.
    pub fn has_library_owner(&self) -> bool {
        self.class.is_some_and(|class| class.file.is_library)
            || self.mro.iter().filter(|it| it.file.is_library).count() > 1
    }

    /// Where an unread library may supply the name. Code is full of those, so only a call that the change brings in is
    /// worth a warning, and only if nothing else in the project has its name.
    pub fn unless_new_call(&self, excuse: Excuse, files: &dyn Files) -> Option<Doubt> {
        let is_call = self.is_called() && self.spaces() != Namespaces::TYPE && (self.is_bare() || self.is_on_this());
        if is_call { self.unless_new(excuse, files) } else { Some(Doubt::Silent(excuse)) }
    }

    /// The doubt that an open class or an unknown `this` brought, weighed by `unless_new_call`.
    pub fn of_open_owner(&self, files: &dyn Files) -> Option<Doubt> {
        match self.doubt? {
            Doubt::WarnIfNowhere(excuse) if excuse != Excuse::Extension => self.unless_new_call(excuse, files),
            _ => None,
        }
    }

    /// Whether the name stands in a part of some file that did not parse.
    pub fn is_in_unparsed_code(&self, files: &dyn Files) -> bool {
        let holds = |file: &&File| !file.facts.unparsed.is_empty() && file.facts.has_dynamic_member(self.name);
        files.mentioning(self.name, self.at.file.lang).iter().any(holds)
    }

    /// Whether a file of one of these kinds has the name in its path or its text, in any case. A build makes code from it.
    pub fn is_in_files_like(&self, suffixes: &'static [&'static str], files: &dyn Files) -> bool {
        is_in_files_like(self.name, suffixes, files)
    }
}

pub fn is_in_files_like(name: &str, suffixes: &'static [&'static str], files: &dyn Files) -> bool {
    struct Folded(Vec<String>);
    let fold = |text: &str| text.to_lowercase().replace(['_', '-'], "");
    let texts = files.remember(&suffixes.concat(), || {
        let paths = files.paths().iter().filter(|path| suffixes.iter().any(|suffix| path.ends_with(suffix)));
        let read = |path: &String| files.tree().read(&files.tree().root().join(path)).unwrap_or_default();
        Folded(paths.map(|path| fold(&format!("{path} {}", read(path)))).collect())
    });
    let name = fold(name);
    texts.0.iter().any(|text| text.contains(&name))
}

/// The project's files that define `name` outside any class or function.
pub fn defining_at_top<'i>(name: &str, lang: Lang, files: &'i dyn Files) -> Vec<&'i File> {
    files.mentioning_where("top", name, lang, |file| {
        file.facts.defs.iter().any(|def: &Def| def.name == name && file.facts[def.scope].kind == ScopeKind::Module)
    })
}

/// Whether git ignores a path, so that a build or each developer is to make that file.
pub fn is_ignored(path: &Path, files: &dyn Files) -> bool {
    ignore_files(path, files).any(|patterns| patterns.matched_path_or_any_parents(path, false).is_ignore())
}

/// The patterns of each `.gitignore` above a path.
pub fn ignore_files(path: &Path, files: &dyn Files) -> impl Iterator<Item = Arc<Gitignore>> {
    let folders = path.ancestors().skip(1).take_while(|folder| folder.starts_with(files.tree().top()));
    folders.map(|folder| files.remember(&folder.to_string_lossy(), || Gitignore::new(folder.join(".gitignore")).0))
}
