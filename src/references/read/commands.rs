//! The scripts, files, modules and flags that shell commands name.

use super::{Referrer, is_plain_path, tasks};
use crate::project::{FileKind, paths};
use crate::references::lexicon::{is_file_suffix, is_listed, row};
use crate::references::reference::{Command, Folder, Position, Reference, Runner, Target};
use crate::syntax::shell::{self, Join, Step};

/// Reads lines that run one after another.
pub struct Shell<'f> {
    file: &'f mut Referrer,
    folder: Folder,
    /// Files of unknown names may have come by now, as from an archive.
    pub has_fetched: bool,
    is_guarded: bool,
    /// "make sure that it works" may be a sentence.
    may_be_prose: bool,
}

impl<'f> Shell<'f> {
    pub fn at(file: &'f mut Referrer, folder: Folder) -> Self {
        Self { file, folder, has_fetched: false, is_guarded: false, may_be_prose: false }
    }

    pub fn in_document(file: &'f mut Referrer, may_be_prose: bool) -> Self {
        Self { may_be_prose, ..Self::at(file, Folder::AROUND) }
    }

    pub fn line(&mut self, line: &str, position: &Position) {
        self.steps(&shell::parse(&with_slashes(line)).unwrap_or_default(), position);
        // A document's next line may as well start from where the reader began.
        if let Folder::Near { is_sure, .. } = &mut self.folder {
            *is_sure = false;
        }
    }

    fn steps(&mut self, steps: &[Step], position: &Position) {
        let was_guarded = self.is_guarded;
        for (number, step) in steps.iter().enumerate() {
            let is_test = |step: &Step| step.words.first().is_some_and(|it| matches!(&**it, "test" | "[" | "[["));
            let follows_test = step.join != Join::Then && (self.is_guarded || is_test(&steps[number.max(1) - 1]));
            let gives_up = |step: &Step| step.words.first().is_some_and(|it| it == "exit");
            let may_fail = steps.get(number + 1).is_some_and(|next| next.join == Join::Or && !gives_up(next));
            self.is_guarded = was_guarded || step.is_compound || follows_test || may_fail;
            let folder = self.folder.clone();
            self.steps(&step.inner, position);
            // A subshell's `cd` ends with it, and a condition's may or may not have run.
            self.folder = if step.is_compound && self.folder != folder { Folder::Unknown } else { folder };
            step.output_file.iter().for_each(|file| self.makes(file));
            self.command(&step.words, position);
        }
        self.is_guarded = was_guarded;
    }

    fn command(&mut self, words: &[String], position: &Position) {
        let Some((written, arguments)) = unwrapped(words).split_first() else { return };
        let program = written.rsplit('/').next().unwrap_or(written);
        let program = if program.starts_with("python") || program == "py" { "python" } else { program };
        let operands = || arguments.iter().filter(|word| !word.starts_with('-'));
        if written.strip_prefix("./").is_some_and(|name| !name.contains(['.', '/']) && name != "gradlew") {
            // `./shop` is most often what a build has just made.
            self.file.add_optional(written, Target::Path(written.clone(), self.folder.clone()), position);
        } else if written.starts_with("./") || (written.contains('/') && !self.may_be_prose) {
            self.path(written, position);
        }
        self.note_products(program, arguments);
        match program {
            "cd" | "pushd" => {
                let way = operands().next().map_or("~", String::as_str);
                self.path(way, position);
                self.folder = entered(&self.folder, way);
            }
            "popd" => self.folder = Folder::Unknown,
            "make" | "gmake" | "just" if self.may_be_prose && operands().filter(|it| !it.contains('=')).count() > 2 => {
            }
            _ if let Some(called) = tasks::called(program, arguments, &self.folder) => {
                for (name, target) in called {
                    self.add(name, target, position);
                }
            }
            "python"
                if let Some(at) = arguments.iter().take_while(|it| it.starts_with('-')).position(|it| it == "-m") =>
            {
                self.module(&arguments[at + 1..], position)
            }
            "concurrently" => operands().filter(|it| it.contains(' ')).for_each(|line| self.line(line, position)),
            "go" if operands().next().is_some_and(|verb| matches!(&**verb, "build" | "run" | "install")) => {
                let packages = arguments.windows(2).filter(|pair| pair[0] != "-o" && pair[1].starts_with("./"));
                packages.take(1).for_each(|pair| self.path(&pair[1], position));
            }
            "cargo" if operands().next().is_some_and(|verb| verb == "run") => {
                let passed = arguments.iter().position(|word| word == "--").map_or(&[][..], |at| &arguments[at + 1..]);
                self.flags(Command::CargoBinary, passed, position);
            }
            _ if is_listed("interpreters", program) => {
                let is_inline = |word: &String| matches!(&**word, "-c" | "-e" | "-p" | "--eval" | "-Command");
                let is_script = |word: &String| is_plain_path(word) && is_file_suffix(FileKind::of(word).suffix());
                let own = arguments.iter().take_while(|word| !is_inline(word) && !word.starts_with(['$', '/', '~']));
                let is_value = |at: usize| at > 0 && is_listed("options that name no script", &arguments[at - 1]);
                if let Some(at) = own.enumerate().position(|(at, word)| is_script(word) && !is_value(at)) {
                    self.path(&arguments[at], position);
                    let script = Command::Script(arguments[at].clone(), self.folder.clone());
                    self.flags(script, &arguments[at + 1..], position);
                }
            }
            _ => {
                self.inputs(program, arguments, position);
                let is_script = written.contains('/') && !written.starts_with(['/', '~', '$']);
                let script = is_script.then(|| Command::Script(written.clone(), self.folder.clone()));
                self.flags(script.unwrap_or_else(|| Command::Program(program.to_owned())), arguments, position);
            }
        }
    }

    fn module(&mut self, words: &[String], position: &Position) {
        let Some((dotted, arguments)) = words.split_first().filter(|(it, _)| is_plain_path(it)) else { return };
        self.add(
            dotted,
            Target::Module { dotted: dotted.clone(), function: None, folder: self.folder.clone() },
            position,
        );
        self.inputs(dotted, arguments, position);
        self.flags(Command::Module(dotted.clone()), arguments, position);
    }

    /// The files that a well-known tool is given to read: `pip install -r FILE`, `pytest tests/FILE`.
    fn inputs(&mut self, program: &str, arguments: &[String], position: &Position) {
        let Some(options) = row("options that name an input", program) else { return };
        for (number, word) in arguments.iter().enumerate() {
            let before = number.checked_sub(1).map_or("", |before| &arguments[before]);
            let follows_option = before.starts_with("--") || matches!(before, "-k" | "-m" | "-o");
            let is_operand = options.clone().any(|it| it == "PATH") && !follows_option && word.contains('/');
            // After `docker compose logs`, `-f` means "follow".
            let is_value = options.clone().any(|it| it == before) && FileKind::of(word).name().contains(['.', 'D']);
            if is_operand || is_value {
                self.path(word.split("::").next().unwrap_or(word), position);
            }
        }
    }

    fn note_products(&mut self, program: &str, arguments: &[String]) {
        let verb = arguments.first().map_or("", String::as_str);
        // A document's clone is most often of this project, and the `cd` after it says which.
        let is_clone = (program, verb) == ("git", "clone") && !self.file.is_document();
        let unpacks = match program {
            "tar" => arguments.iter().any(|word| word == "--extract" || (word.len() < 8 && word.contains('x'))),
            "gh" => arguments.iter().any(|word| matches!(&**word, "download" | "clone" | "checkout")),
            _ => is_listed("programs that unpack", program),
        };
        self.has_fetched |= is_clone || unpacks;
        let scaffolds = program.starts_with("create-") || matches!(verb, "new" | "create" | "init");
        let is_cmake = program == "cmake" || arguments.iter().any(|word| word == "cmake");
        let is_output =
            |option: &str| matches!(option, "-o" | "-O") || option.starts_with("--out") || (is_cmake && option == "-B");
        if (program, verb) == ("meson", "setup") {
            arguments[1..].iter().filter(|word| !word.starts_with('-')).take(1).for_each(|folder| self.makes(folder));
        }
        for (number, word) in arguments.iter().enumerate() {
            let is_copy = matches!(program, "cp" | "mv" | "ln" | "install" | "rsync")
                && (number + 1 == arguments.len()
                    || !FileKind::of(&arguments[arguments.len() - 1]).name().contains('.'));
            let is_value = is_output(word) || number.checked_sub(1).is_some_and(|before| is_output(&arguments[before]));
            if is_copy
                || scaffolds
                || is_value
                || is_listed("programs that make files", program)
                || arguments.contains(&"venv".into())
            {
                self.makes(word);
            }
            word.strip_prefix("-B").filter(|_| is_cmake).into_iter().for_each(|folder| self.makes(folder));
        }
    }

    fn makes(&mut self, path: &str) {
        self.file.made.extend(path.split(['/', '=']).map(str::to_owned));
    }

    fn path(&mut self, path: &str, position: &Position) {
        if is_plain_path(path) {
            self.add(path, Target::Path(path.to_owned(), self.folder.clone()), position);
        }
    }

    fn flags(&mut self, command: Command, arguments: &[String], position: &Position) {
        let own = arguments.iter().take_while(|word| *word != "--").filter(|_| self.file.is_document());
        let flags = own.filter_map(|word| word.trim_matches(['[', ']']).split('=').next());
        let is_long =
            |flag: &&str| flag.strip_prefix("--").is_some_and(|name| is_plain_path(name) && !name.contains('.'));
        for flag in flags.filter(is_long).collect::<Vec<_>>() {
            self.add(flag, Target::Flag(command.clone()), position);
        }
    }

    fn add(&mut self, symbol: &str, target: Target, position: &Position) {
        let is_of_a_package = matches!(target, Target::Task(Runner::Npm, _) | Target::ScriptOrProgram(_));
        let is_optional = self.is_guarded || (self.has_fetched && !is_of_a_package);
        let position = position.clone();
        self.file.references.push(Reference { symbol: symbol.to_owned(), target, position, is_optional });
    }
}

/// The command that `sudo`, `uv run` and the like are to start.
fn unwrapped(mut words: &[String]) -> &[String] {
    loop {
        let width = match words {
            [first, second, ..] if is_listed("wrappers", &format!("{first} {second}")) => 2,
            [first, ..] if is_listed("wrappers", first) => 1,
            _ => return words,
        };
        let rest = &words[width..];
        // Only a known program shows where a wrapper's own options end.
        let is_known = |word: &String| is_listed("interpreters", word) || tasks::is_runner(word) || word == "pytest";
        let start = match rest.iter().position(|word| !shell::is_assignment(word)) {
            Some(at) if rest[at].starts_with('-') => rest.iter().position(is_known),
            start => start,
        };
        words = &rest[start.unwrap_or(rest.len())..];
    }
}

/// Where `cd WAY` leads.
pub fn entered(folder: &Folder, way: &str) -> Folder {
    let is_plain = is_plain_path(way) || way.split('/').all(|part| matches!(part, "." | ".."));
    match folder {
        Folder::Exactly(from) if is_plain => paths::inside(from, way).map_or(Folder::Unknown, Folder::Exactly),
        Folder::Near { way: from, .. } if is_plain => match paths::inside(from, way) {
            Some(way) => Folder::Near { is_sure: !way.is_empty(), way },
            None => Folder::Unknown,
        },
        _ => Folder::Unknown,
    }
}

/// In `python scripts\build.py` the backslash is Windows's, and escapes nothing.
fn with_slashes(line: &str) -> String {
    let next = line.chars().skip(1).chain([' ']);
    line.chars().zip(next).map(|(c, next)| if c == '\\' && next.is_alphanumeric() { '/' } else { c }).collect()
}
