//! Which part of the project a runner's arguments select.

use std::collections::BTreeSet;
use std::path::Path;

use globset::GlobBuilder;

use super::arguments::Argument;
use super::observe::Observer;
use super::runners::{Operands, Runner};
use crate::project::paths::is_within;
use crate::project::workspace::manifests::Manifest;
use crate::project::{FileKind, Lang};
use crate::report::ClaimKind;
use crate::syntax::shell;

/// A longer list is cut, which only makes the run count for less.
const MOST_REACHED: usize = 200;

/// Less than the whole.
#[derive(Debug, Clone)]
pub struct Part {
    /// What narrowed the run.
    pub subset: String,
    /// The files and folders that it took whole.
    pub reach: Vec<String>,
}

impl Part {
    pub fn new(subset: String, reach: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { subset, reach: reach.into_iter().take(MOST_REACHED).map(Into::into).collect() }
    }

    pub fn by_name(subset: String) -> Self {
        Self { subset, reach: Vec::new() }
    }

    /// What is left when `inner` narrows `outer` further.
    pub fn of_both(outer: Option<Self>, inner: Option<Self>) -> Option<Self> {
        match (outer, inner) {
            (Some(outer), Some(inner)) => Some(Self { subset: format!("{} {}", outer.subset, inner.subset), ..inner }),
            (outer, inner) => outer.or(inner),
        }
    }
}

#[derive(Default)]
pub struct Selection {
    pub package: String,
    pub part: Option<Part>,
    /// The part of the code that it compiled. A filter on tests leaves that whole.
    pub built: Option<Part>,
    /// The places of the options that narrow it, and of the operands that do.
    pub filters: Vec<usize>,
    pub targets: Vec<usize>,
    /// It was given paths, and they hold everything.
    pub names_all: bool,
    /// It was given no path, and the folder that it ran in does not hold everything.
    pub is_local: bool,
}

/// What an operand names.
struct Target {
    path: String,
    /// The files in it that count, of those that the project is known to have.
    holds: Box<dyn Fn(&str) -> bool>,
    /// It stands for everything at and below `path`.
    is_tree: bool,
}

/// A runner's arguments, and where it ran.
pub struct Asked<'a> {
    pub runner: &'a Runner,
    pub words: &'a [String],
    pub arguments: &'a [Argument<'a>],
    pub folder: &'a str,
    /// They were given to a script, which may have its own use for them and adds its own.
    pub is_indirect: bool,
}

impl Observer<'_, '_> {
    /// The files below `folder` in these languages, tests among them.
    pub(super) fn code_in(&self, folder: &str, languages: &[Lang]) -> Vec<&str> {
        let is_read = |lang: Lang| languages.is_empty() || languages.contains(&lang);
        let files = self.layout.snapshot.files.keys().map(String::as_str);
        files.filter(|path| is_within(path, folder) && Lang::of_path(path).is_some_and(is_read)).collect()
    }

    pub(super) fn select(&self, asked: &Asked) -> Selection {
        let Asked { runner, words, arguments, folder, is_indirect } = *asked;
        let home = self.layout.workspace.package_of(folder);
        let sources = || {
            let mut files = self.code_in(home, &runner.languages);
            files.retain(|path| FileKind::of(path).ships());
            files
        };
        let is_by_package = matches!(runner.operands, Operands::Packages | Operands::Projects);
        // A compiler's or a bundler's operands are where it starts, and say nothing of what it leaves out.
        let has_paths = is_by_package || runner.runs_tests() || !runner.kinds.contains(&ClaimKind::Build);
        let mut files = if runner.runs_tests() { self.layout.tests_in(home, &runner.languages) } else { sources() };
        if files.is_empty() && runner.operands == Operands::Packages {
            files = sources();
        }

        let mut selection = Selection::default();
        let (mut targets, mut omitted, mut is_by_name) = (Vec::new(), Vec::new(), false);
        for argument in arguments {
            let word = argument.value.unwrap_or_default();
            if argument.is_any(&runner.filters) && !argument.is_any(&runner.switches) {
                selection.filters.extend(&argument.places);
                is_by_name = true;
            } else if argument.is_any(&runner.omits) {
                let target = self.target(runner, word, folder);
                let holds_any = |target: &Target| files.is_empty() || files.iter().any(|it| (target.holds)(it));
                if target.as_ref().is_none_or(holds_any) {
                    selection.filters.extend(&argument.places);
                    is_by_name |= target.is_none() || files.is_empty();
                    omitted.extend(target);
                }
            } else if argument.operand().is_some() || argument.is_any(&runner.targets) {
                let is_doubtful = argument.may_be_value || is_indirect;
                let target = match runner.operands {
                    Operands::None | Operands::Tasks => continue,
                    _ if !has_paths => continue,
                    Operands::Names if is_doubtful => continue,
                    Operands::Names => None,
                    _ => self.target(runner, word, folder),
                };
                let names_any =
                    |target: &Target| FileKind::of(&target.path).is_test() || files.iter().any(|it| (target.holds)(it));
                match target {
                    Some(target) if is_doubtful && !names_any(&target) => {}
                    Some(target) => targets.push((argument, target)),
                    None if is_doubtful && !self.starts_with_a_test(word, folder) => {}
                    None => {
                        selection.targets.extend(&argument.places);
                        is_by_name = true;
                    }
                }
            }
        }

        let is_recursive =
            words.iter().any(|word| runner.recursive.iter().any(|it| word.rsplit('/').next() == Some(it)));
        let implicit = match runner.operands {
            _ if !targets.is_empty() || !selection.targets.is_empty() || is_indirect || !has_paths => None,
            Operands::Packages if !is_recursive => self.target(runner, ".", folder),
            Operands::Packages | Operands::Paths => Some(Target::tree(folder.to_owned())),
            _ => None,
        };
        let taken: Vec<&Target> = targets.iter().map(|(_, target)| target).chain(&implicit).collect();
        let is_taken = |path: &&str| taken.is_empty() || taken.iter().any(|target| (target.holds)(path));
        let is_whole = match &files[..] {
            // With nothing to compare with, only the package itself or a whole folder of tests counts as all.
            [] => {
                let is_all = |it: &Target| FileKind::of_folder(&it.path).is_test() && !it.path.contains('.');
                let is_package = |it: &Target| is_within(home, &it.path) && it.is_tree;
                targets.is_empty()
                    || targets.iter().any(|(_, it)| is_package(it) || (runner.runs_tests() && is_all(it)))
            }
            files => files.iter().all(is_taken),
        };
        if !is_whole {
            selection.targets.extend(targets.iter().flat_map(|(argument, _)| &argument.places));
        }
        selection.names_all = is_whole && !targets.is_empty();
        selection.is_local = !is_whole && implicit.is_some();

        let label = |places: &[usize]| {
            let given = places.iter().collect::<BTreeSet<_>>().into_iter().map(|place| &*words[*place]);
            let local = selection.is_local.then_some(if folder.is_empty() { "." } else { folder });
            shell::join(&given.chain(local).collect::<Vec<_>>())
        };
        let reach = |files: &[&str]| -> BTreeSet<String> {
            let is_plain = |target: &Target| target.is_tree && omitted.is_empty();
            let trees = taken.iter().filter(|it| is_plain(it)).map(|it| it.path.clone());
            let others = files.iter().filter(|path| {
                is_taken(path)
                    && !omitted.iter().any(|it| (it.holds)(path))
                    && !taken.iter().any(|it| is_plain(it) && (it.holds)(path))
            });
            trees.chain(others.map(|path| (*path).to_owned())).collect()
        };
        let subset = label(&[&selection.filters[..], &selection.targets].concat());
        selection.part = match () {
            () if subset.is_empty() => None,
            () if is_by_name => Some(Part::by_name(subset)),
            () => Some(Part::new(subset, reach(&files))),
        };
        if is_by_package && !taken.is_empty() && !runner.implies.is_empty() {
            let sources = sources();
            // A project is built with those that it refers to.
            let workspace = &self.layout.workspace;
            let projects = taken.iter().filter(|_| runner.operands == Operands::Projects);
            let needed: BTreeSet<&str> =
                projects.flat_map(|it| workspace.dependencies_of(workspace.package_of(&it.path))).collect();
            let is_built = |path: &&str| is_taken(path) || needed.contains(workspace.package_of(path));
            if !sources.iter().all(is_built) {
                let paths = targets.iter().flat_map(|(argument, _)| argument.places.clone()).collect::<Vec<_>>();
                let subset = Some(label(&paths)).filter(|it| !it.is_empty()).unwrap_or_else(|| ".".to_owned());
                let mut reach = reach(&sources);
                let others = sources.iter().filter(|path| !is_taken(path) && is_built(path));
                reach.extend(others.map(|path| self.layout.workspace.package_of(path).to_owned()));
                selection.built = Some(Part::new(subset, reach));
            } else if !runner.runs_tests() && !sources.is_empty() {
                (selection.part, selection.is_local) = (None, false);
                selection.targets.clear();
            }
        }
        let mut packages = targets.iter().map(|(_, target)| self.layout.workspace.package_of(&target.path));
        let shared = packages.next().filter(|first| packages.all(|other| other == *first));
        // A project of tests is there to test the others.
        let is_own = !(runner.runs_tests() && runner.operands == Operands::Projects);
        selection.package = shared.filter(|_| is_own).unwrap_or(home).to_owned();
        selection
    }

    /// Whether a word such as `tests/test_a.py::test_b` starts with a file of tests.
    fn starts_with_a_test(&self, word: &str, folder: &str) -> bool {
        let path = self.path_from(folder, word.split([':', '[']).next().unwrap_or_default());
        word.contains("::") || FileKind::of(&path).is_test()
    }

    fn path_from(&self, folder: &str, path: &str) -> String {
        self.project.relative(&Path::new(folder).join(path)).unwrap_or_else(|| path.to_owned())
    }

    /// None if the word picks single tests, or guard cannot tell what it stands for.
    fn target(&self, runner: &Runner, word: &str, folder: &str) -> Option<Target> {
        let word = if runner.operands == Operands::Packages { self.as_way(word, folder) } else { word.to_owned() };
        let exists = |path: &str| self.project.root.join(path).exists();
        let path = self.path_from(folder, &word);
        // `spec/a_spec.rb:3` and `spec/a_spec.rb[1:2]`
        if word.contains([':', '$']) && !exists(&path) {
            return None;
        }
        if word.contains('*') {
            let glob = GlobBuilder::new(&path).literal_separator(true).build().ok()?.compile_matcher();
            let fixed = path[..path.find('*')?].rsplit_once('/').map_or("", |(folder, _)| folder);
            let holds = move |file: &str| super::members::above(file).any(|it| !it.is_empty() && glob.is_match(it));
            return Some(Target { path: fixed.to_owned(), holds: Box::new(holds), is_tree: false });
        }
        let is_file = self.project.root.join(&path).is_file();
        Some(match runner.operands {
            Operands::Packages if word.ends_with("...") => {
                Target::tree(self.path_from(folder, word.trim_end_matches("...")))
            }
            Operands::Packages if !is_file => {
                let own = path.clone();
                let holds = move |file: &str| file.rsplit_once('/').map_or("", |(folder, _)| folder) == own;
                Target { path, holds: Box::new(holds), is_tree: false }
            }
            Operands::Projects if is_file && Lang::of_path(&path).is_none() => {
                Target::tree(path.rsplit_once('/').map_or("", |(folder, _)| folder).to_owned())
            }
            Operands::Modules if !exists(&path) => {
                let module = self.path_from(folder, &word.replace('.', "/"));
                Target::tree([format!("{module}.py"), module].into_iter().find(|path| exists(path))?)
            }
            Operands::Patterns if !(is_file || (exists(&path) && word.contains(['/', '.']))) => {
                let (base, is_tree) = (folder.to_owned(), exists(&path));
                let holds = move |file: &str| is_within(file, &base) && file.contains(&word);
                Target { path, holds: Box::new(holds), is_tree }
            }
            _ => Target::tree(path),
        })
    }

    /// A Go import path or a Bazel label, as a way from `folder`.
    fn as_way(&self, word: &str, folder: &str) -> String {
        let root = |package: &str, rest: &str| format!("{}/{rest}", self.project.root.join(package).display());
        if let Some(label) = word.strip_prefix("//") {
            return root("", label.trim_end_matches(":all").trim_end_matches(":*"));
        }
        let home = self.layout.workspace.package_of(folder);
        let manifest = || Manifest::read(&self.project.tree(), Path::new(home).join("go.mod").to_str()?);
        let within = |name: &String| word.strip_prefix(name).filter(|rest| rest.is_empty() || rest.starts_with('/'));
        match (!word.starts_with('.')).then(manifest).flatten().and_then(|it| it.names.iter().find_map(within)) {
            Some(rest) => root(home, rest.trim_start_matches('/')),
            None if word == "all" => root(home, "..."),
            None => word.to_owned(),
        }
    }
}

impl Target {
    fn tree(path: String) -> Self {
        let own = path.clone();
        Self { path, holds: Box::new(move |file| is_within(file, &own)), is_tree: true }
    }
}
