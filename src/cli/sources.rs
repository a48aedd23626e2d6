//! The texts that a command's arguments stand for.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::context::read_input;
use crate::project::{Lang, Project, Text, files, scope, text};
use crate::report::{Draft, FileOutcome, LeftOut, Place};

#[derive(Default)]
pub struct Sources {
    /// Each with its path as reports give it.
    pub texts: Vec<(String, Text)>,
    /// The outcomes of the files that are not among them.
    pub unread: Draft,
}

impl Sources {
    /// An argument is a file, a folder, `-`, or the text itself. `is_wanted` picks among the files of a folder.
    pub fn read(
        context: &super::Context,
        project: &Project,
        arguments: &[String],
        is_wanted: impl Fn(&str, &str) -> bool,
    ) -> Result<Self> {
        let mut sources = Self::default();
        for argument in arguments {
            let given = Path::new(argument);
            let path = context.locate(project, given)?;
            if argument == "-" {
                sources.texts.push((Place::Input.label().to_owned(), read_input(given)?));
            } else if path.is_dir() {
                sources.read_folder(project, &dunce::canonicalize(path)?, &is_wanted);
            } else if path.exists() {
                let name = project.relative(&path).unwrap_or_else(|| argument.clone());
                match project.config.ignores(&name) {
                    true => sources.unread.record(&name, FileOutcome::LeftOut(LeftOut::Ignored)),
                    false => sources.texts.push((name, read_input(&path)?)),
                }
            } else if is_text(argument) {
                sources.texts.push((Place::Text.label().to_owned(), text::decode(argument.as_bytes())?));
            } else {
                bail!("cannot read {argument}: no such file");
            }
        }
        ensure!(
            !sources.texts.is_empty() || !sources.unread.outcomes.is_empty(),
            "found nothing to check in {}",
            arguments.join(", ")
        );
        Ok(sources)
    }

    fn read_folder(&mut self, project: &Project, folder: &Path, is_wanted: impl Fn(&str, &str) -> bool) {
        for name in files::walk(&project.root, folder) {
            if !is_wanted(&name, "") && Path::new(&name).extension().is_some() {
                continue;
            }
            let outcome = match scope::on_disk(project, &name) {
                Ok(text) if !is_wanted(&name, &text) => continue,
                Ok(text) => match project.left_out(&name, &text) {
                    Some(why) => Some(FileOutcome::LeftOut(why)),
                    None => {
                        self.texts.push((name, text));
                        continue;
                    }
                },
                Err(cause) => project.outcome_without_text(&name, &cause),
            };
            outcome.into_iter().for_each(|outcome| self.unread.record(&name, outcome));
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
    let lang =
        chosen.or_else(|| Lang::of_file(path, text)).or((Place::of(path) != Place::File).then_some(Lang::Python));
    lang.with_context(|| format!("cannot tell the language of {path}: name it with --language"))
}
