//! The files and tests that a change reaches. Whatever may be reached is included.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use serde_json::json;

use super::Answer;
use super::links::{Graph, Id, Role, Source};
use super::mentions::{self, Mentions};
use super::symbols::{self, Enclosing};
use crate::lang::facts::Flags;
use crate::project::{Change, FileChange, FileKind, Lang, Lines, Project, TestRole, Tree};
use crate::shortcuts;

/// A test that holds one of these runs code by a way that no reference shows.
const INDIRECT: [&str; 9] = [
    "subprocess",
    "importlib",
    "runpy",
    "__import__",
    "child_process",
    "exec.Command",
    "CARGO_BIN_EXE",
    "ProcessBuilder",
    "pytester",
];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Step {
    Symbol(Id),
    /// Loading the file may behave differently.
    Load(usize),
    /// Something in the file does.
    File(usize),
}

struct Walk<'w> {
    graph: &'w Graph,
    tree: &'w Tree,
    mentions: Mentions,
    numbers: FxHashMap<&'w str, usize>,
    importers: Vec<Vec<usize>>,
    seen: BTreeSet<Step>,
    pending: Vec<Step>,
}

impl<'w> Walk<'w> {
    fn new(graph: &'w Graph, tree: &'w Tree) -> Self {
        let numbers: FxHashMap<&str, usize> =
            graph.files.iter().zip(0..).map(|(file, number)| (&*file.path, number)).collect();
        let mut importers = vec![Vec::new(); graph.files.len()];
        for (number, file) in graph.files.iter().enumerate() {
            // Python loads these for every file below them.
            let folders = std::iter::once("").chain(file.path.match_indices('/').map(|(at, _)| &file.path[..=at]));
            let above = folders
                .filter(|_| file.path.ends_with(".py"))
                .flat_map(|folder| ["__init__.py", "conftest.py"].map(|name| numbers.get(&*format!("{folder}{name}"))));
            file.imports.iter().chain(above.flatten()).for_each(|&imported| importers[imported].push(number));
        }
        Self {
            graph,
            tree,
            mentions: Mentions::read(tree),
            numbers,
            importers,
            seen: BTreeSet::new(),
            pending: Vec::new(),
        }
    }

    /// Where a changed source file starts the walk: at the definitions that differ, or else at its loading.
    fn start_at(&mut self, change: &FileChange) {
        let graph = self.graph;
        let old = change.before.as_deref().map(|text| (symbols::of_text(&change.old_path, text), Lines::new(text)));
        let current = self.numbers.get(&*change.path).copied().filter(|_| change.after.is_some());
        let now = current.map_or(&[][..], |file| &graph.symbols[graph.files[file].symbols.clone()]);
        // The callers of what is gone no longer resolve to anything, so they are found by name.
        for gone in old
            .iter()
            .flat_map(|(symbols, _)| symbols)
            .filter(|was| change.path != change.old_path || !now.iter().any(|is| is.qualified == was.qualified))
        {
            let users = graph.uses.iter().filter(|found| found.name == gone.name);
            self.pending.extend(users.map(|found| {
                found.within.filter(|_| found.role != Role::Import).map_or(Step::Load(found.file), Step::Symbol)
            }));
        }
        let Some(file) = current else { return self.mentioned(&change.old_path) };
        self.pending.push(Step::File(file));
        let lines = Lines::new(change.text());
        let mut enclosing = Enclosing::new(now);
        for (removed, added) in change.hunks() {
            // Removed lines are placed at the line above them.
            let numbers = if added.is_empty() { added.start.saturating_sub(1)..added.start } else { added.clone() };
            let removes_outside = old.as_ref().is_some_and(|(symbols, lines)| {
                let is_inside = |line: u32| {
                    symbols.iter().any(|symbol| symbol.is_function() && (symbol.line..=symbol.end_line).contains(&line))
                };
                removed
                    .clone()
                    .map(|line| line as u32 + 1)
                    .any(|line| !lines.line(line).trim().is_empty() && !is_inside(line))
            });
            self.pending.extend(removes_outside.then_some(Step::Load(file)));
            for line in numbers
                .map(|line| line as u32 + 1)
                .filter(|&line| added.is_empty() || !lines.line(line).trim().is_empty())
            {
                let within = enclosing.at(lines.start_of(line) + lines.line(line).trim_end().len().saturating_sub(1));
                self.pending.extend(within.map(|within| Step::Symbol(graph.files[file].symbols.start + within)));
                // A header, a decorator or a default runs when the file loads.
                if within.is_none_or(|within| !now[within].is_function() || line <= now[within].line) {
                    self.pending.push(Step::Load(file));
                }
            }
        }
    }

    /// The source files that name a file which is no code, or is gone.
    fn mentioned(&mut self, path: &str) {
        let users = self.mentions.of(stem(path)).filter_map(|user| self.numbers.get(user));
        // Shipped code does not load tests.
        let users = users.filter(|&&user| self.graph.files[user].is_test || !FileKind::of(path).is_test());
        self.pending.extend(users.map(|&file| Step::Load(file)));
    }

    fn run(&mut self) {
        let graph = self.graph;
        while let Some(step) = self.pending.pop() {
            match step {
                _ if !self.seen.insert(step) => {}
                Step::File(_) => {}
                Step::Load(file) => {
                    self.pending.extend(
                        self.importers[file].iter().map(|&importer| Step::Load(importer)).chain([Step::File(file)]),
                    );
                    self.mentioned(&graph.files[file].path);
                }
                Step::Symbol(id) => self.follow(id),
            }
        }
    }

    fn follow(&mut self, id: Id) {
        let graph = self.graph;
        let (symbol, file, owner) = (&graph.symbols[id], graph.file_of(id), graph.families[id].owner);
        self.pending.push(Step::File(file));
        // A member that is reached through an unknown receiver, or by a string, needs an object of its class first.
        // Following the class is as safe as following every namesake, and takes in far less.
        let through_class = owner.filter(|&owner| !graph.symbols[owner].flags.has(Flags::INTERFACE));
        let (mut is_used, mut is_used_unseen) = (false, false);
        for (found, is_proved) in graph.all_uses(id).filter(|(found, _)| found.role != Role::Import) {
            is_used = true;
            is_used_unseen |= !is_proved;
            if is_proved || through_class.is_none() {
                self.pending.extend(found.within.map(Step::Symbol));
                self.pending.extend((found.is_eager || found.within.is_none()).then_some(Step::Load(found.file)));
            }
        }
        let names_its_file: Vec<&str> = self.mentions.of(stem(&symbol.path)).collect();
        for user in self.mentions.of(&symbol.name).filter_map(|path| self.numbers.get(path)) {
            is_used_unseen = true;
            // A string leads to a function only in a file that can get at its module.
            let source = &graph.files[*user];
            let has_module = *user == file
                || source.is_test
                || source.imports.contains(&file)
                || names_its_file.contains(&&*source.path);
            if through_class.is_none() && has_module {
                let text = self.tree.read(&self.tree.root().join(&source.path)).unwrap_or_default();
                let holds_it = |&holder: &Id| {
                    text.get(graph.symbols[holder].extent.clone())
                        .is_none_or(|code| mentions::may_name(code, &symbol.name))
                };
                self.pending
                    .extend(source.symbols.clone().filter(holds_it).map(Step::Symbol).chain([Step::File(*user)]));
            }
        }
        let is_fixture = graph.files[file].is_test && symbol.flags.has(Flags::ENTRY_POINT);
        match owner {
            Some(owner) if !is_used || is_used_unseen || graph.is_called_implicitly(id) => {
                self.pending.push(Step::Symbol(owner))
            }
            // A decorator has handed it to something, which any importer may use.
            None if symbol.flags.has(Flags::ENTRY_POINT)
                && (!is_fixture || graph.files[file].path.contains("conftest")) =>
            {
                self.pending.push(Step::Load(file))
            }
            _ => {}
        }
    }
}

fn stem(path: &str) -> &str {
    path.rsplit('/').next().and_then(|name| crate::project::text::identifiers(name).next()).unwrap_or_default()
}

/// Every file that the change reaches, and whether it is a test to run.
fn reached(project: &Project, change: &Change) -> Vec<(String, bool)> {
    let (_, tree) = change.trees(project);
    let graph = Graph::build(project, &tree);
    let mut walk = Walk::new(&graph, &tree);
    let (mut touches_code, mut touches_everything) =
        (false, change.unread.iter().any(|file| !FileKind::of(&file.path).is_documentation()));
    for file in &change.files {
        let is_document = FileKind::of(&file.path).is_documentation();
        if Lang::of_file(&file.path, file.after.as_ref().or(file.before.as_ref()).map_or("", |text| text)).is_some() {
            touches_code = true;
            // Nothing is known of who uses a file that is generated, or was refused.
            touches_everything |= file.after.is_some() && !walk.numbers.contains_key(&*file.path);
            walk.start_at(file);
        } else if !is_document {
            // Manifests, settings and data are read in ways that no reference shows.
            touches_everything = true;
        }
    }
    walk.run();
    let is_indirect = |path: &str| {
        tree.read(&project.root.join(path)).is_ok_and(|text| INDIRECT.iter().any(|word| text.contains(word)))
    };
    let is_runnable = |file: &Source| {
        let kind = FileKind::of(&file.path);
        let has_tests =
            || graph.symbols[file.symbols.clone()].iter().any(|symbol| symbol.name.to_lowercase().starts_with("test"));
        match kind.test_role() {
            Some(TestRole::Suite) => true,
            // Beside tests lie their helpers and inputs, which a runner that is handed them refuses.
            Some(TestRole::Support) => match Lang::of_path(&file.path) {
                Some(Lang::Python) => kind.name() != "conftest.py" && has_tests(),
                // Cargo makes a test of each file right in `tests/`.
                Some(Lang::Rust) if file.path.rsplit('/').nth(1) == Some("tests") => true,
                Some(Lang::Go) | None => false,
                Some(lang) => {
                    let text = tree.read(&project.root.join(&file.path)).unwrap_or_default();
                    shortcuts::holds_tests(lang, &file.path, &text)
                }
            },
            Some(TestRole::Input) | None => false,
        }
    };
    let is_reached = |(number, file): &(usize, &Source)| {
        walk.seen.contains(&Step::File(*number))
            || (file.is_test && (touches_everything || (touches_code && is_indirect(&file.path))))
    };
    graph.files.iter().enumerate().filter(is_reached).map(|(_, file)| (file.path.clone(), is_runnable(file))).collect()
}

/// The test files that may behave differently after a change.
pub fn tests_reached(project: &Project, change: &Change) -> Vec<String> {
    reached(project, change).into_iter().filter_map(|(path, is_test)| is_test.then_some(path)).collect()
}

pub fn answer(project: &Project, change: &Change, lists_all: bool) -> Answer {
    let reached = reached(project, change);
    let mut answer = Answer::default().uncapped();
    answer.set("changed", change.files.iter().map(|file| &file.path).collect::<Vec<_>>());
    answer.set("files_reached", reached.len());
    for (path, is_test) in reached.into_iter().filter(|(_, is_test)| lists_all || *is_test) {
        answer.row(json!({"path": path, "test": is_test}), path.clone());
    }
    answer.or_note(if change.files.is_empty() { "nothing has changed" } else { "the change reaches no test" })
}
