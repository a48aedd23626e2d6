//! What one simple command is, once its wrappers are taken off.

use std::path::PathBuf;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::members::Picked;
use super::runners::{Launcher, Operands, Runner, Runners, TABLE, Wrapper};
use crate::project::environment;
use crate::syntax::powershell;
use crate::syntax::shell::is_assignment;

const SHELLS: [&str; 5] = ["sh", "bash", "zsh", "dash", "ksh"];
const INTERPRETERS: [&str; 10] = ["python", "py", "pypy", "node", "tsx", "ts-node", "ruby", "php", "lua", "Rscript"];
/// What names the project itself, in the argument of `cd`.
const OWN_FOLDERS: [&str; 3] = ["$PWD", "PROJECT_DIR", "$GITHUB_WORKSPACE"];
const MOST_WRAPPERS: usize = 12;

pub enum Program<'r> {
    Reads,
    Writes,
    Echo,
    ChangeFolder(String),
    Runner(&'r Runner),
    /// A script of the project's, by name.
    Launch(&'static Launcher),
    /// A line for another shell.
    Line(String),
    /// Code on the command line, or on standard input.
    Inline(String),
    /// A program that guard does not know, by its name or path.
    Opaque(String),
}

pub struct Invocation<'r> {
    pub program: Program<'r>,
    /// The command without its wrappers.
    pub words: Vec<String>,
    /// The places in `words` of the words that named the program, and of the others, less those that pick members.
    pub named: Vec<usize>,
    pub arguments: Vec<usize>,
    /// How many of the original words were wrappers.
    pub wrapped: usize,
    /// The value of an option that names a folder to work in.
    pub folder: Option<String>,
    /// What it was told about the members of a workspace, if it is a tool that knows of them.
    pub(super) picked: Option<Picked>,
}

impl Invocation<'_> {
    pub fn argument_words(&self) -> impl Iterator<Item = &str> {
        self.arguments.iter().map(|index| self.words[*index].as_str())
    }

    pub fn has_any(&self, options: &[String]) -> bool {
        self.words.iter().any(|word| is_among(word, options))
    }

    /// It brings in work that is not its author's, as `git pull` does.
    pub fn imports_work(&self) -> bool {
        // `git checkout -qb fix`, with no commit to start from.
        let is_new = |option: &String| {
            option.starts_with('-') && !option.starts_with("--") && option.ends_with(['b', 'B', 'c', 'C'])
        };
        let makes_branch = self.is_any(&["git checkout|switch"]) && self.words.iter().rev().nth(1).is_some_and(is_new);
        self.is_any(&TABLE.imports) && !makes_branch
    }

    /// It may put other contents in the place of this checkout's files.
    pub fn switches_tree(&self) -> bool {
        self.imports_work() && (!self.is_any(&TABLE.keeps_tree) || self.is_any(&["git restore --worktree"]))
    }

    pub fn is_formatter(&self) -> bool {
        match self.program {
            Program::Launch(_) => self.argument_words().eq(["format"]) || self.argument_words().eq(["fmt"]),
            Program::Runner(_) => false,
            _ => self.is_any(&TABLE.formatters),
        }
    }

    /// Whether it is one of these commands, written as in the table.
    pub fn is_any(&self, commands: &[impl AsRef<str>]) -> bool {
        commands.iter().any(|command| fit(command.as_ref(), &self.words, None, &[]).is_some())
    }
}

/// Whether `word` is one of `options`, with or without a value attached.
pub fn is_among(word: &str, options: &[String]) -> bool {
    let name = word.split_once(['=', ':']).map_or(word, |(name, _)| name);
    options.iter().any(|option| option == name)
}

/// Where `cd` leads, with `~` read as the shell reads it. None for `cd "$T"`, which may lead anywhere.
pub fn destination(word: &str) -> Option<PathBuf> {
    let below_home = ["~", "$HOME"]
        .iter()
        .find_map(|home| word.strip_prefix(home))
        .filter(|it| it.is_empty() || it.starts_with('/'));
    // Git Bash spells `C:/app` as `/c/app`.
    let on_drive = word
        .strip_prefix('/')
        .and_then(|rest| rest.split_once('/'))
        .filter(|(drive, _)| cfg!(windows) && drive.len() == 1);
    match below_home {
        _ if let Some((drive, rest)) = on_drive => Some(format!("{drive}:/{rest}").into()),
        Some(rest) => Some(environment::home()?.join(rest.trim_start_matches('/'))),
        None => (!word.contains('$') || OWN_FOLDERS.iter().any(|own| word.contains(own))).then(|| word.into()),
    }
}

/// `.venv/bin/python3.12` is `python`, and `jest@29` is `jest`.
pub fn program_name(word: &str) -> &str {
    let name = word.rsplit(['/', '\\']).next().unwrap_or(word);
    let name = name.split_once('@').map_or(name, |(name, _)| name);
    let name = [".exe", ".cmd", ".bat", ".phar"].iter().find_map(|suffix| name.strip_suffix(suffix)).unwrap_or(name);
    let bare = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.' || c == '-');
    let is_versioned =
        ["python", "pypy", "pip", "php", "lua", "ruby", "gcc", "g++", "clang", "clang++"].contains(&bare);
    if is_versioned { bare } else { name }
}

/// The program's name as the table has it: `./gradlew` is `gradle`.
pub(super) fn table_name(word: &str) -> &str {
    let name = program_name(word);
    TABLE.aliases.get(name).map_or(name, String::as_str)
}

#[derive(Clone, Copy)]
enum Listed<'r> {
    Runner(&'r Runner),
    Wrapper(&'static Wrapper),
    Launcher(&'static Launcher),
    Reads,
    Writes,
    Opaque,
}

type Rows = FxHashMap<&'static str, Vec<(usize, &'static str, Listed<'static>)>>;

/// The table's commands by their programs, each with its place: of two that fit alike, the earlier wins.
static ROWS: LazyLock<Rows> = LazyLock::new(|| {
    let runners = TABLE.runner.iter().map(|it| (&it.commands, Listed::Runner(it)));
    let wrappers = TABLE.wrapper.iter().map(|it| (&it.commands, Listed::Wrapper(it)));
    let launchers = TABLE.launcher.iter().map(|it| (&it.commands, Listed::Launcher(it)));
    let others = [(&TABLE.reads, Listed::Reads), (&TABLE.writes, Listed::Writes), (&TABLE.opaque, Listed::Opaque)];
    let lists = runners.chain(wrappers).chain(launchers).chain(others);
    let mut rows = Rows::default();
    for (place, (command, listed)) in
        lists.flat_map(|(commands, listed)| commands.iter().map(move |it| (it, listed))).enumerate()
    {
        rows.entry(program_name(command.split(' ').next().unwrap_or_default()))
            .or_default()
            .push((place, command, listed));
    }
    rows
});

enum Row<'r> {
    Plain(Program<'r>),
    Wrapper(&'r Wrapper),
}

pub fn classify<'r>(runners: &'r Runners, all: &[String], input: &str) -> Invocation<'r> {
    let (mut start, mut folder, mut picked) = (0, None, None);
    for _ in 0..MOST_WRAPPERS {
        let words = &all[start.min(all.len())..];
        let skipped = Picked::of(words, 0).map(|picked| picked.places()).unwrap_or_default();
        let (mut row, named) =
            look_up(runners, words, &skipped).unwrap_or_else(|| (Row::Plain(unlisted(words, input)), vec![0]));
        let mut inner = match &row {
            Row::Wrapper(wrapper) => Some(wrapped_start(wrapper, words, named.last().map_or(1, |last| last + 1))),
            Row::Plain(Program::Opaque(_)) => interpreted_start(runners, words),
            Row::Plain(_) => None,
        };
        if let (Row::Wrapper(wrapper), Some(place)) = (&row, inner) {
            let rest = words.get(place..).unwrap_or_default();
            if let Some(launcher) = task_launcher(runners, words, named.len(), rest) {
                (row, inner) = (Row::Plain(Program::Launch(launcher)), None);
            } else if rest.is_empty() && wrapper.operands > 0 {
                // `docker run tests` starts the image's own command.
                (row, inner) = (Row::Plain(Program::Opaque(String::new())), None);
            }
        }
        let own = &words[..inner.unwrap_or(words.len()).min(words.len())];
        folder = value_of(own, &TABLE.folder_options).or(folder);
        // In `pnpm exec turbo run test` it is turbo that picks, and in `pnpm -F a exec cargo test` both do.
        picked = Picked::of(own, start).filter(|own| picked.is_none() || own.tool.spreads || own.says_any()).or(picked);
        picked = picked.filter(|picked: &Picked| inner.is_none() || picked.says_any());
        match (row, inner) {
            (_, Some(inner)) => start += inner,
            (Row::Plain(program), None) => {
                let runner = if let Program::Runner(runner) = program { Some(runner) } else { None };
                folder = runner.and_then(|runner| value_of(own, &runner.folders)).or(folder);
                let asks = |word: &String| {
                    matches!(&**word, "--version" | "--help" | "-h" | "-V" | "-version")
                        && runner.is_none_or(|runner| !runner.switches.contains(word))
                };
                let only_asks = words.iter().any(asks) && !matches!(program, Program::Echo);
                let program = if only_asks { Program::Reads } else { program };
                let arguments = (0..words.len()).filter(|it| !named.contains(it) && !skipped.contains(it)).collect();
                return Invocation { program, words: words.to_vec(), named, arguments, wrapped: start, folder, picked };
            }
            (Row::Wrapper(_), None) => break,
        }
    }
    let (program, words) = (Program::Opaque(String::new()), all.to_vec());
    Invocation { program, words, named: Vec::new(), arguments: Vec::new(), wrapped: 0, folder, picked: None }
}

/// `pixi run` takes a task as well as a program, and the task `test` is not the shell's built-in.
fn task_launcher(runners: &Runners, words: &[String], length: usize, rest: &[String]) -> Option<&'static Launcher> {
    let fits = |command: &String| fit(command, words, None, &[]).is_some_and(|named| named.len() == length);
    let launcher = TABLE.launcher.iter().find(|launcher| launcher.commands.iter().any(fits))?;
    let name = rest.first()?;
    let is_unknown = || {
        look_up(runners, rest, &[]).is_none() && matches!(unlisted(rest, ""), Program::Opaque(path) if path == *name)
    };
    (matches!(&**name, "test" | "build") || (!name.contains(['/', '.']) && is_unknown())).then_some(launcher)
}

/// The row with the longest command that fits, and the places of that command's words.
fn look_up<'r>(runners: &'r Runners, words: &[String], skipped: &[usize]) -> Option<(Row<'r>, Vec<usize>)> {
    let program = words.first()?;
    let added =
        runners.added().iter().flat_map(|it| it.commands.iter().map(move |command| (&**command, Listed::Runner(it))));
    let mut rows: Vec<_> =
        [program_name(program), table_name(program)].iter().filter_map(|it| ROWS.get(it)).flatten().collect();
    rows.sort_by_key(|(place, ..)| *place);
    let mut best: Option<(Listed, Vec<usize>)> = None;
    for (command, listed) in added.chain(rows.into_iter().map(|(_, command, listed)| (*command, *listed))) {
        let of_tasks = if let Listed::Runner(runner) = listed { Some(runner) } else { None };
        let used = fit(command, words, of_tasks.filter(|it| it.operands == Operands::Tasks), skipped);
        if let Some(used) = used.filter(|used| best.as_ref().is_none_or(|(_, best)| used.len() > best.len())) {
            best = Some((listed, used));
        }
    }
    let row = |listed| match listed {
        Listed::Runner(runner) => Row::Plain(Program::Runner(runner)),
        Listed::Wrapper(wrapper) => Row::Wrapper(wrapper),
        Listed::Launcher(launcher) => Row::Plain(Program::Launch(launcher)),
        Listed::Reads => Row::Plain(Program::Reads),
        Listed::Writes => Row::Plain(Program::Writes),
        Listed::Opaque => Row::Plain(Program::Opaque(String::new())),
    };
    best.map(|(listed, used)| (row(listed), used))
}

/// Whether a check's command line may start with this word.
pub fn may_start_a_check(runners: &Runners, word: &str) -> bool {
    let is_check =
        |(.., listed): &(_, _, Listed)| matches!(listed, Listed::Runner(_) | Listed::Wrapper(_) | Listed::Launcher(_));
    INTERPRETERS.contains(&program_name(word))
        || ROWS.get(word).is_some_and(|rows| rows.iter().any(is_check))
        || runners.added().iter().flat_map(|it| &it.commands).any(|command| command.split(' ').next() == Some(word))
}

/// The places of a table command's words in `words`. Options may stand anywhere, and so may a runner's tasks; other
/// words come first, in order.
fn fit(command: &str, words: &[String], of_tasks: Option<&Runner>, skipped: &[usize]) -> Option<Vec<usize>> {
    let mut parts = command.split(' ');
    let (wanted, given) = (program_name(parts.next()?), words.first()?);
    if wanted != program_name(given) && !(TABLE.aliases.values().any(|it| it == wanted) && wanted == table_name(given))
    {
        return None;
    }
    let takes_value = |word: &String| {
        word == "-c" || TABLE.folder_options.contains(word) || of_tasks.is_some_and(|it| it.values.contains(word))
    };
    let is_operand = |index: &usize| {
        !words[*index].starts_with(['-', '+']) && !takes_value(&words[index - 1]) && !skipped.contains(index)
    };
    let mut operands = (1..words.len()).filter(is_operand);
    let mut used = vec![0];
    for part in parts {
        let is_it = |word: &str| part.split('|').any(|pattern| is_like(pattern, word));
        used.push(if part.starts_with('-') {
            (1..words.len()).find(|index| {
                let (name, attached) =
                    words[*index].split_once('=').map_or((&*words[*index], None), |it| (it.0, Some(it.1)));
                let value = attached.or(words.get(index + 1).map(String::as_str));
                part.split('|').any(|pattern| match pattern.split_once('=') {
                    Some((option, wanted)) => option == name && value.is_some_and(|value| is_like(wanted, value)),
                    None => is_like(pattern, name) && attached != Some("false"),
                })
            })?
        } else if let Some(runner) = of_tasks {
            (1..words.len()).filter(is_operand).find(|index| {
                let task = words[*index].rsplit(':').next().unwrap_or_default();
                (is_it(&words[*index]) || is_it(task)) && !runner.other_tasks.iter().any(|other| is_like(other, task))
            })?
        } else {
            operands.next().filter(|index| is_it(&words[*index]))?
        });
    }
    Some(used)
}

/// `pattern` may start or end with `*`.
pub(super) fn is_like(pattern: &str, word: &str) -> bool {
    match (pattern.strip_prefix('*'), pattern.strip_suffix('*')) {
        (Some(_), Some(_)) => word.contains(pattern.trim_matches('*')),
        (Some(end), None) => word.ends_with(end),
        (None, Some(start)) => word.starts_with(start),
        (None, None) => word == pattern,
    }
}

fn value_of(words: &[String], options: &[String]) -> Option<String> {
    let index = words.iter().take_while(|word| *word != "--").position(|word| is_among(word, options))?;
    let attached = words[index].split_once('=').map(|(_, value)| value.to_owned());
    attached.or_else(|| words.get(index + 1).filter(|value| !value.starts_with('-')).cloned())
}

fn wrapped_start(wrapper: &Wrapper, words: &[String], mut index: usize) -> usize {
    let mut operands = wrapper.operands;
    while let Some(word) = words.get(index) {
        if wrapper.values.contains(word) || TABLE.folder_options.contains(word) {
            index += 1;
        } else if !word.starts_with('-') && !is_assignment(word) {
            let Some(left) = operands.checked_sub(1) else { break };
            operands = left;
        }
        index += 1;
    }
    index
}

/// Where the command starts in `python -m pytest` or `php artisan test`.
fn interpreted_start(runners: &Runners, words: &[String]) -> Option<usize> {
    let start = script_place(words).filter(|_| INTERPRETERS.contains(&program_name(&words[0])))?;
    look_up(runners, &words[start..], &[]).map(|_| start)
}

fn script_place(words: &[String]) -> Option<usize> {
    (1..words.len())
        .find(|index| !words[*index].starts_with('-') && !matches!(&*words[index - 1], "-W" | "-X" | "-d" | "-o"))
}

fn unlisted<'r>(words: &[String], input: &str) -> Program<'r> {
    let Some(first) = words.first() else { return Program::Reads };
    let name = program_name(first);
    let operand = script_place(words);
    let has_option = |is_it: fn(&str) -> bool| words[1..operand.unwrap_or(words.len())].iter().any(|word| is_it(word));
    let script = operand.map(|index| words[index].clone());
    match name {
        "echo" | "printf" => Program::Echo,
        "cd" | "pushd" => Program::ChangeFolder(script.unwrap_or_default()),
        "eval" => Program::Line(words[1..].join(" ")),
        "pwsh" | "powershell" | "cmd" => {
            let is_switch = |word: &String| ["-c", "-command", "/c"].iter().any(|it| word.eq_ignore_ascii_case(it));
            match words.iter().position(is_switch) {
                Some(place) => Program::Line(powershell::as_posix(&words[place + 1..].join(" "))),
                None => Program::Opaque(words.iter().find(|word| word.ends_with(".ps1")).cloned().unwrap_or_default()),
            }
        }
        _ if SHELLS.contains(&name) => match script {
            Some(_) if has_option(|word| word == "-n") => Program::Reads,
            Some(line) if has_option(|word| !word.starts_with("--") && word.ends_with('c')) => Program::Line(line),
            Some(path) => Program::Opaque(path),
            None if input.is_empty() => Program::Opaque(String::new()),
            None => Program::Line(input.to_owned()),
        },
        _ if INTERPRETERS.contains(&name) => match script {
            Some(code) if has_option(|word| matches!(word, "-c" | "-e" | "-p" | "-r" | "--eval")) => {
                Program::Inline(code)
            }
            Some(path) => Program::Opaque(path),
            None => Program::Inline(input.to_owned()),
        },
        _ => Program::Opaque(first.clone()),
    }
}
