//! The commands, local actions and working folders of a GitHub workflow, or of an action in the same repository.

use serde_json::Value;

use super::commands::{Shell, entered};
use super::{Referrer, is_plain_path, trail};
use crate::project::FileKind;
use crate::project::workspace::manifests::entries;
use crate::references::reference::{Folder, Reference, Target};

const FOLDER: &str = "working-directory";

pub fn read(file: &mut Referrer, data: &Value) {
    let defaults = |holder: &'_ Value, key: &str| holder["defaults"]["run"][key].as_str().map(str::to_owned);
    for (id, job) in entries(data, "/jobs") {
        let [folder, shell] = [FOLDER, "shell"].map(|key| defaults(job, key).or_else(|| defaults(data, key)));
        let mut job_reader =
            Job { file, id: format!("{id}:"), folder, shell, has_other_files: false, is_at_root: false };
        job_reader.action(job);
        job_reader.steps(&job["steps"]);
    }
    Job { file, id: "runs:".into(), folder: None, shell: None, has_other_files: false, is_at_root: true }
        .steps(&data["runs"]["steps"]);
}

struct Job<'f> {
    file: &'f mut Referrer,
    id: String,
    folder: Option<String>,
    shell: Option<String>,
    /// An artifact or an archive has been unpacked.
    has_other_files: bool,
    /// The repository is checked out where commands start.
    is_at_root: bool,
}

impl Job<'_> {
    fn steps(&mut self, steps: &Value) {
        for step in steps.as_array().into_iter().flatten() {
            match step["uses"].as_str() {
                Some(action) => self.uses(action, step),
                None if self.is_at_root => self.run(step),
                None => {}
            }
        }
    }

    fn uses(&mut self, action: &str, step: &Value) {
        let with = &step["with"];
        let place = with["path"].as_str().filter(|path| !matches!(*path, "." | "./"));
        let name = action.split('@').next().unwrap_or(action).rsplit('/').next().unwrap_or(action);
        match (name, place) {
            ("upload-artifact" | "upload-pages-artifact", _) => {}
            // A cache of `web/node_modules` does not bring `web`.
            ("cache" | "restore", Some(places)) => {
                self.file.made.extend(places.lines().map(|it| FileKind::of(it.trim()).name().to_owned()))
            }
            (_, Some(places)) => self.file.made.extend(places.split(['/', '\n']).map(|part| part.trim().to_owned())),
            ("checkout", None) => {
                // Another repository or branch holds other files.
                let is_own = |key: &str| {
                    with[key].as_str().is_none_or(|it| it.contains("${{") || matches!(it, "main" | "master"))
                };
                self.is_at_root = is_own("repository") && is_own("ref");
            }
            (_, None) => self.has_other_files |= name.contains("download"),
        }
        if self.is_at_root {
            self.action(step);
        }
    }

    fn action(&mut self, holder: &Value) {
        if let Some(path) = holder["uses"].as_str().filter(|path| path.starts_with("./") && is_plain_path(path)) {
            self.file.add(path, Target::Action(path.to_owned()), &trail(&[&self.id]));
        }
    }

    fn run(&mut self, step: &Value) {
        let Some(script) = step["run"].as_str() else { return };
        let mut folder = Folder::Exactly(String::new());
        let is_optional = self.has_other_files || step["if"].as_str().is_some_and(|it| it.contains("hashFiles"));
        let first = self.file.references.len();
        if let Some(way) = step[FOLDER].as_str().or(self.folder.as_deref()) {
            if is_plain_path(way) {
                let position = if step[FOLDER].is_null() { trail(&[FOLDER]) } else { trail(&[&self.id, FOLDER]) };
                self.file.add(way, Target::Path(way.to_owned(), folder.clone()), &position);
            }
            folder = entered(&folder, way);
        }
        let shell = step["shell"].as_str().or(self.shell.as_deref()).unwrap_or("bash");
        if ["bash", "sh", "pwsh", "powershell"].contains(&shell.split(' ').next().unwrap_or(shell)) {
            let first = self.file.references.len();
            let mut shell = Shell::at(self.file, folder);
            shell.line(&without_expressions(script), &trail(&[]));
            self.has_other_files |= shell.has_fetched;
            for reference in &mut self.file.references[first..] {
                let line = script.lines().find(|line| line.contains(&reference.symbol));
                reference.position = trail(&[&self.id, line.unwrap_or_default().trim()]);
            }
        }
        self.file.references[first..].iter_mut().for_each(|it: &mut Reference| it.is_optional |= is_optional);
    }
}

/// `${{ matrix.os }}` as a variable, whose value is as little known.
fn without_expressions(script: &str) -> String {
    let mut parts = script.split("${{");
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |done, part| done + "${value}" + part.split_once("}}").map_or(part, |(_, rest)| rest))
}
