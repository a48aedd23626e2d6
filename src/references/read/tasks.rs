//! The names that a command line gives to npm and its kin, make or just.

use super::commands::entered;
use crate::references::lexicon::{is_listed, row};
use crate::references::reference::{Folder, Runner, Target};

pub fn is_runner(program: &str) -> bool {
    row("task runners and their options that take a value", program).is_some()
}

/// Each name with what it must be. None if the program runs no tasks.
pub fn called<'w>(program: &str, arguments: &'w [String], folder: &Folder) -> Option<Vec<(&'w str, Target)>> {
    let takes_value = row("task runners and their options that take a value", program)?;
    let (mut folder, mut operands, mut words) = (folder.clone(), Vec::new(), arguments.iter());
    let is_package_manager = matches!(program, "npm" | "pnpm" | "yarn" | "bun");
    while let Some(word) = words.next().filter(|word| *word != "--") {
        let (option, attached) = word.split_once('=').map_or((&**word, None), |(option, value)| (option, Some(value)));
        if !word.starts_with('-') {
            operands.extend(attached.is_none().then_some(&**word));
            // Only npm reads options after the script's name.
            if is_package_manager && program != "npm" && !matches!(operands[..], ["run"] | ["workspace", ..]) {
                break;
            }
            continue;
        }
        let has_value = takes_value.clone().any(|known| known == option);
        let value = attached.or_else(|| has_value.then(|| words.next()).flatten().map(String::as_str));
        folder = match (program, option, value) {
            (_, "--if-present" | "--global" | "-g", _) => Folder::Unknown,
            ("just", "--set" | "--list" | "--dump" | "--evaluate" | "--init", _) => Folder::Unknown,
            ("make" | "gmake" | "just", "-f" | "--file" | "--makefile" | "--justfile", _) => Folder::Unknown,
            (_, "-C" | "--prefix" | "--dir" | "--cwd" | "--directory", Some(way)) => entered(&folder, way),
            (_, "--filter" | "-F" | "-w" | "--workspace", Some(name)) if is_package_manager => package(name, &folder),
            (_, "-r" | "--recursive" | "--workspaces" | "-ws" | "-w" | "--workspace-root", _) if is_package_manager => {
                package("*", &folder)
            }
            _ if option.starts_with("-C") && option.len() > 2 => entered(&folder, &option[2..]),
            _ => folder,
        };
    }
    if let ("yarn", ["workspace", name, ..]) = (program, &operands[..]) {
        folder = package(name, &folder);
        operands.drain(..2);
    }
    let task = |runner| Target::Task(runner, folder.clone());
    let either = Target::ScriptOrProgram(folder.clone());
    let (names, target) = match (program, &operands[..]) {
        ("make" | "gmake", names) => (names, task(Runner::Make)),
        ("just", [name, ..]) => (std::slice::from_ref(name), task(Runner::Just)),
        ("run-s" | "run-p" | "npm-run-all", names) => (names, task(Runner::Npm)),
        ("npm" | "yarn", ["run", "env", ..]) => return Some(Vec::new()),
        ("npm" | "pnpm", ["run" | "run-script", name, ..]) | ("npm", [name @ ("test" | "start"), ..]) => {
            (std::slice::from_ref(name), task(Runner::Npm))
        }
        ("yarn" | "bun", ["run", name, ..]) if name.contains(['/', '.']) => {
            let file = super::is_plain_path(name).then(|| (*name, Target::Path((*name).to_owned(), folder.clone())));
            return Some(Vec::from_iter(file));
        }
        ("yarn" | "bun", ["run", name, ..]) => (std::slice::from_ref(name), either),
        ("bun", ["test" | "build", ..]) => return Some(Vec::new()),
        ("bun", [name, ..]) if name.contains(['/', '.']) => return None,
        ("pnpm" | "yarn" | "bun", [name, ..]) if !is_listed("commands of package managers", name) => {
            (std::slice::from_ref(name), either)
        }
        _ => return Some(Vec::new()),
    };
    let is_name = |name: &&&str| {
        name.starts_with(|c: char| c.is_alphabetic() || c == '_')
            && name.ends_with(char::is_alphanumeric)
            && name.chars().all(|c| c.is_alphanumeric() || "-_:./".contains(c))
    };
    Some(names.iter().filter(is_name).map(|name| (*name, target.clone())).collect())
}

/// The package that a filter picks. A pattern, or a second filter, may pick any.
fn package(filter: &str, folder: &Folder) -> Folder {
    let is_pattern = filter.contains(['*', '!', '{', '[', '$', '^']) || filter.contains("...");
    match folder {
        Folder::Unknown => Folder::Unknown,
        Folder::Package(_) | Folder::Any => Folder::Any,
        _ if is_pattern => Folder::Any,
        _ => Folder::Package(filter.to_owned()),
    }
}
