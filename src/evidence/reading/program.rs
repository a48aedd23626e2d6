//! What one simple command is, once its wrappers are taken off.

use super::runners::{Launcher, Operands, Runner, Runners, TABLE, Wrapper};
use crate::syntax::shell::is_assignment;

const SHELLS: [&str; 5] = ["sh", "bash", "zsh", "dash", "ksh"];
const INTERPRETERS: [&str; 10] = ["python", "py", "pypy", "node", "tsx", "ts-node", "ruby", "php", "lua", "Rscript"];
const MOST_WRAPPERS: usize = 12;

pub enum Program<'r> {
    Reads,
    Writes,
    Echo,
    ChangeFolder(String),
    Runner(&'r Runner),
    /// A script of the project's, by name.
    Launch(&'r Launcher),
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
    /// The places in `words` of what follows the words that named the program.
    pub arguments: Vec<usize>,
    /// How many of the original words were wrappers.
    pub wrapped: usize,
    /// The values of options that name a folder to work in, and a package of a workspace.
    pub folder: Option<String>,
    pub package: Option<String>,
}

impl Invocation<'_> {
    pub fn argument_words(&self) -> impl Iterator<Item = &str> {
        self.arguments.iter().map(|index| self.words[*index].as_str())
    }

    pub fn has_any(&self, options: &[String]) -> bool {
        self.words.iter().any(|word| is_among(word, options))
    }

    /// Whether it is one of these commands, written as in the table.
    pub fn is_any(&self, commands: &[impl AsRef<str>]) -> bool {
        commands.iter().any(|command| fit(command.as_ref(), &self.words, false).is_some())
    }
}

/// Whether `word` is one of `options`, with or without a value attached.
pub fn is_among(word: &str, options: &[String]) -> bool {
    let name = word.split_once(['=', ':']).map_or(word, |(name, _)| name);
    options.iter().any(|option| option == name)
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

enum Row<'r> {
    Plain(Program<'r>),
    Wrapper(&'r Wrapper),
}

pub fn classify<'r>(runners: &'r Runners, all: &[String], input: &str) -> Invocation<'r> {
    let (mut start, mut folder, mut package) = (0, None, None);
    for _ in 0..MOST_WRAPPERS {
        let words = &all[start.min(all.len())..];
        let (row, used) = look_up(runners, words).unwrap_or_else(|| (Row::Plain(unlisted(words, input)), vec![0]));
        let inner = match &row {
            Row::Wrapper(wrapper) => Some(wrapped_start(wrapper, words, used.last().map_or(1, |last| last + 1))),
            Row::Plain(Program::Opaque(_)) => interpreted_start(runners, words),
            Row::Plain(_) => None,
        };
        let own = &words[..inner.unwrap_or(words.len()).min(words.len())];
        let is_workspace_tool = own.first().is_some_and(|word| {
            ["npm", "pnpm", "yarn", "bun", "cargo", "uv", "mvn", "mvnw", "turbo"].contains(&program_name(word))
        });
        folder = value_of(own, &TABLE.folder_options).or(folder);
        package = value_of(own, &TABLE.package_options).filter(|_| is_workspace_tool).or(package);
        match (row, inner) {
            (_, Some(inner)) => start += inner,
            (Row::Plain(program), None) => {
                let asks =
                    words.iter().any(|word| matches!(&**word, "--version" | "--help" | "-h" | "-V" | "-version"));
                let program = if asks && !matches!(program, Program::Echo) { Program::Reads } else { program };
                let arguments = (0..words.len()).filter(|index| !used.contains(index)).collect();
                return Invocation { program, words: words.to_vec(), arguments, wrapped: start, folder, package };
            }
            (Row::Wrapper(_), None) => break,
        }
    }
    let program = Program::Opaque(String::new());
    Invocation { program, words: all.to_vec(), arguments: Vec::new(), wrapped: 0, folder, package }
}

/// The row with the longest command that fits, and the places of that command's words.
fn look_up<'r>(runners: &'r Runners, words: &[String]) -> Option<(Row<'r>, Vec<usize>)> {
    let mut best: Option<(Row, Vec<usize>)> = None;
    let mut offer = |commands: &[String], any_order: bool, row: &dyn Fn() -> Row<'r>| {
        for used in commands.iter().filter_map(|command| fit(command, words, any_order)) {
            if best.as_ref().is_none_or(|(_, best)| used.len() > best.len()) {
                best = Some((row(), used));
            }
        }
    };
    for runner in runners.iter() {
        offer(&runner.commands, runner.operands == Operands::Tasks, &|| Row::Plain(Program::Runner(runner)));
    }
    for wrapper in &TABLE.wrapper {
        offer(&wrapper.commands, false, &|| Row::Wrapper(wrapper));
    }
    for launcher in &TABLE.launcher {
        offer(&launcher.commands, false, &|| Row::Plain(Program::Launch(launcher)));
    }
    offer(&TABLE.reads, false, &|| Row::Plain(Program::Reads));
    offer(&TABLE.writes, false, &|| Row::Plain(Program::Writes));
    offer(&TABLE.opaque, false, &|| Row::Plain(Program::Opaque(String::new())));
    best
}

/// The places of a table command's words in `words`. Options may stand anywhere; other words come first, in order.
fn fit(command: &str, words: &[String], any_order: bool) -> Option<Vec<usize>> {
    let mut parts = command.split(' ');
    if program_name(parts.next()?) != program_name(words.first()?) {
        return None;
    }
    let takes_value =
        |word: &String| word == "-c" || TABLE.folder_options.contains(word) || TABLE.package_options.contains(word);
    let is_operand = |index: &usize| !words[*index].starts_with(['-', '+']) && !takes_value(&words[index - 1]);
    let mut operands = (1..words.len()).filter(is_operand);
    let mut used = vec![0];
    for part in parts {
        let task = |index: &usize| words[*index].rsplit(':').next().unwrap_or_default();
        let is_it = |index: &usize| is_like(part, &words[*index]) || (any_order && is_like(part, task(index)));
        used.push(if part.starts_with('-') {
            (1..words.len()).find(is_it)?
        } else if any_order {
            (1..words.len()).filter(|index| !words[*index].starts_with('-')).find(is_it)?
        } else {
            operands.next().filter(is_it)?
        });
    }
    Some(used)
}

/// `pattern` may start or end with `*`.
fn is_like(pattern: &str, word: &str) -> bool {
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
    look_up(runners, &words[start..]).map(|_| start)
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
