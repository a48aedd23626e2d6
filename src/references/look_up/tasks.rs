//! Package scripts, and the targets of make and just.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::Wording;
use crate::project::paths::{folder_of, folders_above, inside};
use crate::project::text::find_word;
use crate::project::workspace::manifests::entries;
use crate::project::{FileKind, near};
use crate::references::lexicon::{self, is_listed};
use crate::references::read::Referrer;
use crate::references::reference::{Folder, Runner, Verdict};
use crate::references::survey::Survey;

/// How many files one Makefile or justfile may take in.
const MOST_INCLUDED: usize = 50;

#[derive(Default)]
struct Tasks {
    /// The file that declares them.
    path: String,
    /// In make's, `%` stands for any text.
    names: BTreeSet<String>,
    /// Some are declared where guard cannot see, or under names that it would have to work out.
    is_open: bool,
}

impl Tasks {
    fn has(&self, name: &str) -> bool {
        let fits = |(start, end): (&str, &str)| name.strip_prefix(start).is_some_and(|rest| rest.ends_with(end));
        self.names.contains(name) || self.names.iter().filter_map(|it| it.split_once('%')).any(fits)
    }

    /// Returns the files that it takes in.
    fn read_makefile(&mut self, text: &str) -> Vec<String> {
        let mut included = Vec::new();
        for line in text.replace("\\\n", " ").lines().filter(|line| !line.starts_with('\t')) {
            let line = line.split('#').next().unwrap_or(line).trim();
            let (first, rest) = line.split_once(' ').unwrap_or((line, ""));
            self.is_open |= line.contains("$(eval") || line.starts_with(".DEFAULT:");
            if matches!(first, "include" | "-include" | "sinclude") {
                // `.env` holds variables, and a compiler's `.d` files name only what it builds.
                let may_declare = |path: &&str| !path.contains(".env") && !path.trim_end_matches(')').ends_with(".d");
                included.extend(rest.split_whitespace().filter(may_declare).map(str::to_owned));
            } else if let Some((names, rest)) = line.split_once(':').filter(|(names, _)| !names.contains('='))
                && !rest.trim_start_matches(':').starts_with('=')
            {
                for name in names.split_whitespace() {
                    self.names.extend(if name.contains('$') { spelt_out(name, text) } else { vec![name.to_owned()] });
                }
            }
        }
        included
    }

    fn read_justfile(&mut self, text: &str) -> Vec<String> {
        let mut included = Vec::new();
        for line in text.lines().filter(|line| !line.starts_with([' ', '\t', '#', '['])) {
            let mut words = line.trim_start_matches('@').split([' ', ':']).filter(|word| !word.is_empty());
            match (words.next().unwrap_or_default(), words.next()) {
                ("import" | "import?", Some(path)) if path.starts_with(['"', '\'']) => {
                    included.push(path.trim_matches(['"', '\'']).to_owned())
                }
                ("alias", Some(name)) if line.contains(":=") => drop(self.names.insert(name.to_owned())),
                ("mod" | "mod?", Some(name)) if !line.contains(':') => {
                    self.names.extend([name.to_owned(), format!("{name}::%")])
                }
                ("set", Some("fallback")) => self.is_open = true,
                (name, _) if line.contains(':') && !line.contains(":=") => drop(self.names.insert(name.to_owned())),
                _ => {}
            }
        }
        included
    }
}

/// The targets that `$(TOOLS)` stands for where a plain line sets it. Any other variable may stand for anything.
fn spelt_out(name: &str, makefile: &str) -> Vec<String> {
    let (start, rest) = name.split_once('$').unwrap_or((name, ""));
    let (variable, end) = rest.trim_start_matches(['(', '{']).split_once([')', '}']).unwrap_or((rest, ""));
    let values = makefile.lines().filter_map(|line| line.strip_prefix(variable)?.split_once('='));
    let values: Vec<&str> =
        values.filter(|(gap, _)| gap.trim_matches([' ', '\t', ':', '?', '+']).is_empty()).map(|(_, it)| it).collect();
    match values.is_empty() || values.iter().any(|value| value.contains(['$', '\\'])) || end.contains('$') {
        true => vec![format!("{start}%{}", end.rsplit([')', '}']).next().unwrap_or_default())],
        false => {
            values.iter().flat_map(|it| it.split_whitespace()).map(|value| format!("{start}{value}{end}")).collect()
        }
    }
}

impl Runner {
    fn files(self) -> &'static [&'static str] {
        match self {
            Self::Npm => &["package.json"],
            Self::Make => &["GNUmakefile", "makefile", "Makefile"],
            Self::Just => &[".justfile", "Justfile", "justfile"],
        }
    }

    fn noun(self) -> &'static str {
        match self {
            Self::Npm => "script",
            Self::Make => "target",
            Self::Just => "recipe",
        }
    }
}

impl Survey<'_> {
    fn tasks_of(&self, runner: Runner, path: &str) -> Arc<Tasks> {
        self.files().remember(path, || {
            let mut tasks = Tasks { path: path.to_owned(), ..Tasks::default() };
            if runner == Runner::Npm {
                let manifest = self.data(path);
                tasks.names = entries(&manifest, "/scripts").map(|(name, _)| name.clone()).collect();
                // `npm start` falls back on that file.
                tasks
                    .names
                    .extend(inside(folder_of(path), "server.js").filter(|it| self.is_file(it)).map(|_| "start".into()));
                return Tasks { is_open: manifest.is_null(), ..tasks };
            }
            let (mut pending, mut count) = (vec![Some(path.to_owned())], 0);
            while let Some(next) = pending.pop() {
                count += 1;
                match next.filter(|_| count < MOST_INCLUDED).and_then(|next| Some((self.read(&next)?, next))) {
                    Some((text, _)) if runner == Runner::Make => {
                        pending.extend(tasks.read_makefile(&text).iter().map(|it| inside(folder_of(path), it)))
                    }
                    Some((text, own)) => {
                        pending.extend(tasks.read_justfile(&text).iter().map(|it| inside(folder_of(&own), it)))
                    }
                    None => tasks.is_open = true,
                }
            }
            tasks
        })
    }

    /// What the runner would read in each of these folders. Only make does not look further up.
    fn tasks_at(&self, runner: Runner, bases: &[String]) -> Vec<Arc<Tasks>> {
        let in_folder =
            |folder: &str| runner.files().iter().filter_map(|it| inside(folder, it)).find(|it| self.is_file(it));
        let above = |base| folders_above(base).filter(|_| runner != Runner::Make);
        let paths = bases.iter().filter_map(|base| [&**base].into_iter().chain(above(base)).find_map(in_folder));
        paths.map(|path| self.tasks_of(runner, &path)).collect()
    }

    fn all_tasks(&self, runner: Runner) -> impl Iterator<Item = Arc<Tasks>> {
        runner.files().iter().flat_map(|name| self.ending_in(name)).map(move |path| self.tasks_of(runner, path))
    }

    pub(super) fn task(&self, file: &Referrer, runner: Runner, name: &str, folder: &Folder) -> Verdict {
        let bases = self.bases(file, folder);
        let here =
            if *folder == Folder::Any { self.all_tasks(runner).collect() } else { self.tasks_at(runner, &bases) };
        if here.iter().any(|tasks| tasks.has(name)) {
            return Verdict::Found;
        }
        let is_outside = bases.is_empty() && *folder != Folder::Any;
        // The manifest may lie above the project's root.
        let may_be_above = here.is_empty() && self.tree().top() != self.tree().root();
        if is_outside || may_be_above || here.iter().any(|tasks| tasks.is_open) || self.may_make(runner, name, &bases) {
            return Verdict::Excused;
        }
        // A document may show the line that declares it.
        let declares = |line: &String| {
            let rest = line.trim_start().trim_start_matches(['@', '"']).strip_prefix(name);
            rest.is_some_and(|rest| rest.starts_with("\":") || (rest.starts_with([' ', ':']) && rest.contains(':')))
        };
        let is_shown = file.fenced_lines().any(declares);
        // `just RECIPE`, or any recipe in the manual of just itself.
        let is_anyones = !name.contains(char::is_lowercase)
            || lexicon::words_of(name).iter().any(|word| is_listed("placeholders", word))
            || self.own_names().commands.iter().any(|command| runner.files().contains(&&*format!("{command}file")));
        let is_loose = matches!(folder, Folder::Near { is_sure: false, .. });
        match () {
            () if is_shown => Verdict::Unproved,
            () if is_loose && self.all_tasks(runner).any(|tasks| tasks.has(name) || tasks.is_open) => {
                Verdict::Elsewhere
            }
            () if self.is_in_site(file) || (is_anyones && file.is_document()) => Verdict::Unproved,
            () if here.is_empty() && file.is_document() && !FileKind::of(&file.path).is_about_the_repository() => {
                Verdict::Unproved
            }
            () => Verdict::Absent,
        }
    }

    /// Whether a Makefile is itself made, or make would take the name for a file that it has a rule of its own for.
    fn may_make(&self, runner: Runner, name: &str, bases: &[String]) -> bool {
        let is_made_in = |base: &String| {
            let is_source = |it: &String| {
                it == name || (FileKind::of(it).stem() == FileKind::of(name).stem() && it.ends_with(".c"))
            };
            self.names_in(base).iter().any(is_source)
                || inside(base, "Makefile").is_some_and(|it| !self.is_file(&it) && self.is_ignored(&it))
        };
        let has_maker = || lexicon::entries("makers of makefiles").any(|it| self.ending_in(it).next().is_some());
        runner == Runner::Make
            && (bases.iter().any(is_made_in) || (self.tasks_at(runner, bases).is_empty() && has_maker()))
    }

    pub(super) fn script_or_program(&self, file: &Referrer, name: &str, folder: &Folder) -> Verdict {
        let verdict = self.task(file, Runner::Npm, name, folder);
        if verdict != Verdict::Absent {
            return verdict;
        }
        let bases = self.bases(file, folder);
        let stores = bases
            .iter()
            .flat_map(|base| folders_above(base).chain([&**base]))
            .filter_map(|it| inside(it, "node_modules/.bin"));
        let programs: Vec<_> =
            stores.filter(|store| self.is_folder(store)).map(|store| self.names_in(&store)).collect();
        let here = self.tasks_at(Runner::Npm, &bases);
        let is_slip = !near::nearest(name, here.iter().flat_map(|it| &it.names).map(String::as_str)).is_empty();
        let is_needed = || {
            let names_it = |path: &str| {
                self.read(path).is_some_and(|text| text.matches(name).count() > usize::from(path == file.path))
            };
            self.ending_in("package.json").any(names_it)
        };
        let is_usual = lexicon::words_of(name).first().is_some_and(|word| is_listed("usual scripts", word));
        match () {
            () if programs.iter().any(|names| names.iter().any(|it| it == name)) => Verdict::Excused,
            // Yarn looks for a name with a colon in every workspace.
            () if name.contains(':')
                && self.is_file("yarn.lock")
                && self.all_tasks(Runner::Npm).any(|it| it.has(name)) =>
            {
                Verdict::Excused
            }
            () if name.contains(':') || (is_usual && !name.contains('-')) || !programs.is_empty() => Verdict::Absent,
            () if (is_usual || is_slip) && !is_needed() => Verdict::Absent,
            () => Verdict::Unproved,
        }
    }

    pub(super) fn task_wording(&self, file: &Referrer, runner: Runner, name: &str, folder: &Folder) -> Wording {
        let here = self.tasks_at(runner, &self.bases(file, folder));
        let noun = runner.noun();
        let mut message = match here.first() {
            Some(tasks) => format!("{} has no {noun} `{name}`", tasks.path),
            None => format!("no {} has a {noun} `{name}`", runner.files().last().unwrap_or(&"")),
        };
        if let Some(other) = self.all_tasks(runner).find(|tasks| tasks.names.contains(name)) {
            message = format!("the {noun} `{name}` is not where this runs, but in {}", other.path);
        }
        let names = || here.iter().flat_map(|tasks| &tasks.names).map(String::as_str).filter(|it| !it.contains('%'));
        let near = near::nearest(name, names());
        let related = names().filter(|it| near.is_empty() && find_word(it, name).is_some()).take(3).map(str::to_owned);
        (message, related.collect::<Vec<_>>().into_iter().chain(near).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::Tasks;

    #[test]
    fn a_makefile_declares_targets_by_name_pattern_and_variable() {
        let mut tasks = Tasks::default();
        let text = "TOOLS := a b\nURL = http://x\n.PHONY: gone\nlint \\\n fmt: x ## c: d\ntest-%:\n\techo: e\n$(TOOLS):\n$(OUT)/app:\n-include .env m.mk";
        assert_eq!(tasks.read_makefile(text), ["m.mk"]);
        assert_eq!(["lint", "fmt", "test-unit", "b", "bin/app"].map(|name| tasks.has(name)), [true; 5]);
        assert_eq!(["gone", "URL", "echo", "c", "TOOLS"].map(|name| tasks.has(name)), [false; 5]);
    }

    #[test]
    fn a_justfile_declares_recipes_aliases_and_modules() {
        let mut tasks = Tasks::default();
        let text =
            "set shell := ['sh']\nport := '1'\nalias t := test\nmod db\nimport 'a.just'\n@test *args: build\n  run: x";
        assert_eq!(tasks.read_justfile(text), ["a.just"]);
        assert_eq!(
            ["t", "test", "db::up", "port", "run"].map(|name| tasks.has(name)),
            [true, true, true, false, false]
        );
    }
}
