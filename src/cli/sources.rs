//! The texts that a command's arguments stand for.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::context::read_input;
use crate::gate::scope::unread;
use crate::project::{Lang, Project, Text, files, text};
use crate::report::Skipped;

#[derive(Default)]
pub struct Sources {
    /// Each with its path as reports give it.
    pub texts: Vec<(String, Text)>,
    pub skipped: Vec<Skipped>,
}

impl Sources {
    /// An argument is a file, a folder, `-`, or the text itself. `is_wanted` picks among the files of a folder.
    pub fn read(project: &Project, arguments: &[String], is_wanted: impl Fn(&str, &str) -> bool) -> Result<Self> {
        let mut sources = Self::default();
        for argument in arguments {
            let given = Path::new(argument);
            let path = if given.exists() { std::path::absolute(given)? } else { project.root.join(given) };
            if argument == "-" {
                sources.texts.push(("<stdin>".to_owned(), read_input(given)?));
            } else if path.is_dir() {
                sources.read_folder(project, &dunce::canonicalize(path)?, &is_wanted);
            } else if path.exists() {
                let name = project.relative(&path).unwrap_or_else(|| argument.clone());
                match project.config.ignores(&name) {
                    true => sources.skipped.push(Skipped::new(&name, "the config ignores it")),
                    false => sources.texts.push((name, read_input(&path)?)),
                }
            } else if is_text(argument) {
                sources.texts.push(("<text>".to_owned(), text::decode(argument.as_bytes())?));
            } else {
                bail!("cannot read {argument}: no such file");
            }
        }
        ensure!(
            !sources.texts.is_empty() || !sources.skipped.is_empty(),
            "found nothing to check in {}",
            arguments.join(", ")
        );
        Ok(sources)
    }

    fn read_folder(&mut self, project: &Project, folder: &Path, is_wanted: impl Fn(&str, &str) -> bool) {
        for name in files::walk(&project.root, folder).into_iter().filter(|name| !project.config.ignores(name)) {
            let path = project.root.join(&name);
            if path.is_symlink() || !(is_wanted(&name, "") || path.extension().is_none()) {
                continue;
            }
            match text::read(&path) {
                Ok(text) if !is_wanted(&name, &text) => {}
                Ok(text) => match files::not_authored(&name, &text) {
                    Some(reason) => self.skipped.push(Skipped::new(&name, reason)),
                    None => self.texts.push((name, text)),
                },
                Err(cause) => self.skipped.extend(unread(&name, &cause)),
            }
        }
    }
}

/// Whether an argument that names no file is a text, and not a mistyped path.
pub fn is_text(argument: &str) -> bool {
    let suffix = argument.rsplit_once('.').map_or("", |(_, suffix)| suffix);
    let has_suffix = (1..=8).contains(&suffix.len()) && suffix.chars().all(|c| c.is_ascii_alphanumeric());
    let is_statement =
        argument.contains(['\n', '=', ';', '{']) || argument.starts_with("import ") || argument.contains(" import ");
    let has_words = argument.contains([' ', '(', '，', '。']);
    is_statement || (has_words && !has_suffix && !argument.ends_with('/'))
}

/// The language of a source. Text that has no file is Python, unless the user chose another.
pub fn language_of(path: &str, text: &str, chosen: Option<Lang>) -> Result<Lang> {
    let lang = chosen.or_else(|| Lang::of_file(path, text)).or(path.starts_with('<').then_some(Lang::Python));
    lang.with_context(|| format!("cannot tell the language of {path}: name it with --language"))
}
