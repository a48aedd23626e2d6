//! Which part of the project a runner's arguments select.

use std::path::Path;

use super::program::{Invocation, is_among};
use super::runners::{Operands, Runner, TABLE};
use crate::evidence::layout::Layout;
use crate::project::paths::is_within;
use crate::project::{FileKind, Project};
use crate::syntax::shell;

pub struct Selection {
    pub package: String,
    /// The arguments that narrow the run, if any do.
    pub subset: Option<String>,
    /// Their places in the invocation's words.
    pub narrowing: Vec<usize>,
}

pub fn select(project: &Project, layout: &Layout, runner: &Runner, call: &Invocation, folder: &str) -> Selection {
    let home = layout.workspace.package_of(folder);
    let tests = layout.tests_in(home, &runner.languages);
    let (mut narrowing, mut targets) = (Vec::new(), Vec::new());
    for &index in &call.arguments {
        let (word, previous) = (&call.words[index], &call.words[index.saturating_sub(1)]);
        let is_value = [&runner.values, &TABLE.folder_options].iter().any(|options| options.contains(previous))
            || call.package.as_ref() == Some(word);
        if is_among(word, &runner.filters) || (is_value && runner.filters.contains(previous)) {
            narrowing.push(index);
        } else if !is_value && !word.starts_with(['-', '+']) {
            // After an option that the table does not know, a word may be its value.
            let may_be_value = previous.starts_with('-') && !previous.contains('=') && previous != "--";
            let (path, picks_tests) = target(project, runner, word, folder);
            let names_tests =
                picks_tests || FileKind::of(&path).is_test() || tests.iter().any(|test| is_within(test, &path));
            match runner.operands {
                Operands::None | Operands::Tasks => {}
                Operands::Names if may_be_value => {}
                Operands::Names => narrowing.push(index),
                _ if may_be_value && !names_tests => {}
                _ if picks_tests => narrowing.push(index),
                _ => targets.push((index, path)),
            }
        }
    }
    let is_selected = |test: &&str| {
        targets
            .iter()
            .any(|(_, path)| is_within(test, path) || (runner.operands == Operands::Patterns && test.contains(path)))
    };
    let is_whole = match &*targets {
        [] => runner.operands != Operands::Paths || tests.iter().all(|test| is_within(test, folder)),
        _ if tests.is_empty() => {
            targets.iter().any(|(_, path)| path == home || FileKind::of_folder(path).is_test() && !path.contains('.'))
        }
        _ => tests.iter().all(is_selected),
    };
    if !is_whole {
        narrowing.extend(targets.iter().map(|(index, _)| index));
        narrowing.sort_unstable();
    }
    let mut packages = targets.iter().map(|(_, path)| layout.workspace.package_of(path));
    let shared = packages.next().filter(|first| packages.all(|other| other == *first));
    let named = call.package.as_deref().and_then(|name| layout.workspace.package_named(name));
    let words: Vec<&String> = narrowing.iter().map(|index| &call.words[*index]).collect();
    let subset = match named {
        _ if !words.is_empty() => Some(shell::join(&words)),
        _ if !is_whole => Some(folder.to_owned()),
        Some(package) if !tests.iter().all(|test| is_within(test, package)) => Some(package.to_owned()),
        _ => None,
    };
    Selection { package: named.or(shared).unwrap_or(home).to_owned(), subset, narrowing }
}

/// The path that an operand names, from the root, and whether it picks single tests within that path.
fn target(project: &Project, runner: &Runner, word: &str, folder: &str) -> (String, bool) {
    let (path, picks_tests) = word.split_once(':').map_or((word, false), |(path, _)| (path, true));
    let path = match path.find('*') {
        Some(star) if path[..star].ends_with('/') || star == 0 => &path[..star],
        _ => path.trim_end_matches("..."),
    };
    let as_module = runner.operands == Operands::Modules && !project.root.join(folder).join(path).exists();
    let path = if as_module { path.replace('.', "/") } else { path.to_owned() };
    (project.relative(&Path::new(folder).join(&path)).unwrap_or(path), picks_tests)
}
