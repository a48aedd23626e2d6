//! The bodies of a project's named scripts, from the files that declare them.

use std::path::Path;

use serde_json::Value;

use super::members::above;
use super::observe::Observer;
use super::runners::Launcher;
use crate::project::text;
use crate::syntax::{data, shell};

/// Keys of a task that name the tasks to run before it, or in its place.
const NEEDS: [&str; 6] = ["depends", "depends-on", "depends_on", "dependencies", "composite", "sequence"];
const MOST_TARGETS: usize = 50;

/// A script as lines of shell.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Script {
    pub folder: String,
    before: Vec<String>,
    body: String,
    after: Vec<String>,
    /// The words in its body that stand for its arguments. With none, they follow it.
    parameters: Vec<String>,
    /// Further words after its name are the names of other scripts.
    pub takes_none: bool,
}

impl Script {
    pub fn line(&self, arguments: &[String]) -> String {
        let (mut body, arguments) = (self.body.clone(), shell::join(arguments));
        for (index, parameter) in self.parameters.iter().enumerate() {
            body = body.replace(parameter, if index == 0 { &arguments } else { "" });
        }
        if self.parameters.is_empty() && !body.is_empty() {
            body = format!("{} {arguments}", body.trim_end());
        }
        let lines: Vec<&String> =
            self.before.iter().chain([&body]).chain(&self.after).filter(|it| !it.is_empty()).collect();
        match lines[..] {
            [line] => line.clone(),
            _ => in_turn(&lines),
        }
    }

    pub fn is_like(&self, other: &Self) -> bool {
        (&self.before, &self.body, &self.after) == (&other.before, &other.body, &other.after)
    }
}

/// Lines of which each runs only if those before it succeeded.
pub fn in_turn(lines: &[impl AsRef<str>]) -> String {
    lines.iter().map(|line| format!("( {}\n)", line.as_ref())).collect::<Vec<_>>().join(" && ")
}

pub fn document(path: &Path) -> Option<Value> {
    data::parse(path.extension().and_then(|suffix| suffix.to_str()).unwrap_or_default(), &text::read(path).ok()?)
}

impl Observer<'_, '_> {
    /// The script from the nearest file that may declare it.
    pub(super) fn nearest_script(&self, launcher: &Launcher, name: &str, folder: &str) -> Option<Script> {
        let has_file = |folder: &&str| {
            let files = launcher.scripts.iter().filter_map(|place| place.split('/').next());
            files.map(|file| self.project.root.join(folder).join(file)).any(|path| path.is_file())
        };
        self.script_in(launcher, name, above(folder).find(has_file)?)
    }

    pub(super) fn script_in(&self, launcher: &Launcher, name: &str, folder: &str) -> Option<Script> {
        let script = launcher.scripts.iter().find_map(|place| {
            let (file, table) = place.split_at(place.find('/').unwrap_or(place.len()));
            let path = self.project.root.join(folder).join(file);
            if table.is_empty() {
                return recipe(&text::read(&path).ok()?, name);
            }
            let document = document(&path)?;
            let tasks = document.pointer(table)?;
            let name = if name == "t" && tasks.get(name).is_none() { "test" } else { name };
            let mut script = task(tasks.get(name)?, &launcher.commands[0])?;
            if file == "package.json" {
                let around = |when: &str| tasks[format!("{when}{name}")].as_str().map(str::to_owned);
                script.before.extend(around("pre"));
                script.after.extend(around("post"));
            }
            Some(script)
        })?;
        Some(Script { folder: folder.to_owned(), ..script })
    }

    /// The recipes of a `make` target and of those that it needs, as they are written. None if there is no such target.
    pub(super) fn make_recipes(&self, name: &str, folder: &str) -> Option<Vec<String>> {
        let read = |file: &&str| text::read(&self.project.root.join(folder).join(file)).ok();
        let makefile = ["GNUmakefile", "makefile", "Makefile"].iter().find_map(read)?.replace("\\\n", " ");
        let (mut targets, mut recipes, mut done) = (vec![name], Vec::new(), 0);
        while let Some(&target) = targets.get(done).filter(|_| done < MOST_TARGETS) {
            let mut lines = makefile.lines();
            let needs = lines.by_ref().find_map(|line| {
                let (names, needs) = line.split('#').next()?.split_once(':').filter(|_| !line.starts_with('\t'))?;
                (names.split(' ').any(|it| it == target) && !needs.contains('=')).then_some(needs)
            });
            if needs.is_none() && done == 0 {
                return None;
            }
            for need in needs.unwrap_or_default().split_whitespace() {
                if !targets.contains(&need) {
                    targets.push(need);
                    // It stands for whatever makes it, which is more than an `echo`.
                    recipes.push("true $".to_owned());
                }
            }
            let own = lines.map_while(|line| line.strip_prefix('\t'));
            recipes.extend(own.map(|line| line.trim_start_matches(['@', '-', '+']).to_owned()));
            done += 1;
        }
        Some(recipes)
    }
}

/// A line, a list of lines, or a table with one of these. `start` is the command that runs another task.
fn task(declared: &Value, start: &str) -> Option<Script> {
    let strings = |list: &'_ Value| -> Vec<String> {
        let items = list.as_array().map_or(std::slice::from_ref(list), Vec::as_slice);
        items.iter().filter_map(Value::as_str).map(str::to_owned).collect()
    };
    let needs = NEEDS.iter().flat_map(|key| strings(&declared[key]));
    let mut before: Vec<String> = needs.map(|name| format!("{start} {name}")).collect();
    let command =
        [&declared["run"], &declared["shell"], &declared["command"], &declared["options"]["command"], declared];
    let mut lines = match &declared["cmd"] {
        Value::String(line) => vec![line.clone()],
        words @ Value::Array(_) => vec![shell::join(&strings(words))],
        _ => command.into_iter().map(strings).find(|lines| !lines.is_empty()).unwrap_or_default(),
    };
    let body = lines.pop().or((!before.is_empty()).then(String::new))?;
    before.extend(lines);
    // These tools stop a script of several lines at the first that fails.
    let body = if body.trim().contains('\n') { format!("set -e\n{body}") } else { body };
    let parameters = ["{args}", "$@"].into_iter().filter(|it| body.contains(it)).map(str::to_owned).collect();
    Some(Script { before, body, parameters, ..Script::default() })
}

/// A recipe of a justfile. None also if it is in another language, or uses a value that guard would have to work out.
fn recipe(justfile: &str, name: &str) -> Option<Script> {
    let text = justfile.replace("\\\n", " ").replace("{{ ", "{{").replace(" }}", "}}");
    let mut lines = text.lines();
    let (head, needs) = lines.by_ref().find_map(|line| {
        let (head, needs) =
            line.trim_start_matches('@').split_once(':').filter(|(_, needs)| !needs.starts_with('='))?;
        (head.split(' ').next() == Some(name)).then_some((head, needs.split('#').next()?))
    })?;
    let named =
        head.split_whitespace().skip(1).filter_map(|word| word.trim_start_matches(['*', '+', '$']).split('=').next());
    let parameters: Vec<String> = named.map(|name| format!("{{{{{name}}}}}")).collect();
    let indented = lines.take_while(|line| line.is_empty() || line.starts_with([' ', '\t']));
    let commands: Vec<&str> =
        indented.map(|line| line.trim().trim_start_matches('@')).filter(|it| !it.is_empty()).collect();
    let body = match commands[..] {
        [first, ..] if first.starts_with("#!") && first.ends_with("sh") => commands.join("\n"),
        [first, ..] if first.starts_with("#!") => return None,
        [only] => only.to_owned(),
        _ => in_turn(&commands.iter().filter(|line| !line.starts_with('#')).collect::<Vec<_>>()),
    };
    let has_other_value = parameters.iter().fold(body.clone(), |body, it| body.replace(it, "")).contains("{{");
    if has_other_value || needs.contains('(') {
        return None;
    }
    let (before, after) = needs.split_once("&&").unwrap_or((needs, ""));
    let run = |names: &str| names.split_whitespace().map(|name| format!("just {name}")).collect();
    let takes_none = parameters.is_empty();
    Some(Script { before: run(before), body, after: run(after), parameters, takes_none, ..Script::default() })
}
