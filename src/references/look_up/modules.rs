//! The Python modules that `python -m` and entry points name.

use super::Wording;
use crate::lang::{File, Files};
use crate::names::{self, Resolved, Resolver};
use crate::project::paths::{folder_of, inside};
use crate::project::{FileKind, Lang, near};
use crate::references::read::Referrer;
use crate::references::reference::{Folder, Verdict};
use crate::references::survey::Survey;

const SUFFIXES: [&str; 4] = [".py", ".pyi", ".pyx", "/__init__.py"];

impl Survey<'_> {
    /// The file of the module at a path with no suffix.
    fn module_file(&self, stem: &str) -> Option<String> {
        SUFFIXES.iter().map(|suffix| format!("{stem}{suffix}")).find(|path| self.is_file(path))
    }

    /// The folders from which a top-level package or module of the project is imported.
    pub(super) fn roots_of(&self, top: &str, bases: &[String]) -> Vec<String> {
        let has_python = |folder: &str| self.names_in(folder).iter().any(|name| name.ends_with(".py"));
        let is_root =
            |root: &String| inside(root, top).is_some_and(|it| self.module_file(&it).is_some() || has_python(&it));
        let near = bases.iter().flat_map(|base| ["", "src"].map(|below| inside(base, below))).flatten();
        let near: Vec<String> = near.filter(is_root).collect();
        let marker = format!("{top}/__init__.py");
        let is_top = |root: &&str| inside(root, "__init__.py").is_some_and(|it| !self.is_file(&it));
        let far = near.is_empty().then(|| self.ending_in(&marker).map(|it| folder_of(folder_of(it))).filter(is_top));
        near.into_iter().chain(far.into_iter().flatten().map(str::to_owned)).collect()
    }

    pub(super) fn python_file(&self, root: &str, dotted: &str) -> Option<&File> {
        let path = self.module_file(&inside(root, &dotted.replace('.', "/"))?).filter(|it| !it.ends_with(".pyx"))?;
        self.index.load(&self.tree().root().join(path), Lang::Python)
    }

    /// `function` is None for a module that is run, and empty where only the module is asked about.
    pub(super) fn module(
        &self,
        file: &Referrer,
        dotted: &str,
        function: Option<&str>,
        folder: &Folder,
    ) -> (Verdict, Wording) {
        let top = dotted.split('.').next().unwrap_or(dotted);
        let bases = self.bases(file, folder);
        let roots = self.roots_of(top, &bases);
        let stems = || roots.iter().filter_map(|root| Some((root, inside(root, &dotted.replace('.', "/"))?)));
        let found = stems().find(|(_, stem)| self.module_file(stem).is_some() || self.is_folder(stem));
        let quiet = |verdict| (verdict, Wording::default());
        match (found, function) {
            (None, Some(function)) if !function.is_empty() => quiet(Verdict::Excused),
            (None, _) => {
                let (package, last) = dotted.rsplit_once('.').unwrap_or(("", dotted));
                let folders = roots.iter().chain(&bases).filter_map(|root| inside(root, &package.replace('.', "/")));
                let names: Vec<_> = folders.map(|folder| self.names_in(&folder)).collect();
                let near = near::nearest(last, names.iter().flat_map(|it| it.iter()).map(|it| FileKind::of(it).stem()));
                let meant = near.iter().map(|name| format!("{}{name}", &dotted[..dotted.len() - last.len()])).collect();
                // An entry point may be compiled from another language, or be a dependency's.
                let is_own = !roots.is_empty() || (function.is_some() && self.own_names().is_project(top));
                let is_compiled = function.is_some()
                    && ["Cargo.toml", "CMakeLists.txt", "meson.build"].iter().any(|it| self.is_file(it));
                let is_ignored = stems().any(|(_, stem)| self.is_ignored(&(stem + ".py")));
                let is_sure = is_own && !is_compiled && !is_ignored && !file.made.contains(&format!("{last}.py"));
                (
                    if is_sure { Verdict::Absent } else { Verdict::Unproved },
                    (format!("there is no module `{dotted}`"), meant),
                )
            }
            (Some((_, stem)), None)
                if self.is_folder(&stem)
                    && !["/__main__.py", ".py"].iter().any(|it| self.is_file(&(stem.clone() + it))) =>
            {
                // A folder such as `build` may only share its name with an installed tool.
                let verdict = if self.module_file(&stem).is_some() { Verdict::Absent } else { Verdict::Unproved };
                (verdict, (format!("the package `{dotted}` has no `__main__.py` to run"), Vec::new()))
            }
            (Some(_), None | Some("")) => quiet(Verdict::Found),
            (Some((root, _)), Some(function)) => {
                let resolver = Resolver::new(&self.index);
                match self.python_file(root, dotted).map(|module| resolver.resolve_imported(module, dotted, function)) {
                    Some(Resolved::Absent(present)) => {
                        let name = function.rsplit('.').next().unwrap_or(function);
                        (
                            Verdict::Absent,
                            (format!("module `{dotted}` has no `{function}`"), names::suggestions(name, &present)),
                        )
                    }
                    None | Some(Resolved::Unknown) => quiet(Verdict::Excused),
                    Some(_) => quiet(Verdict::Found),
                }
            }
        }
    }
}
