//! Whether the repository has what a reference names, and what to say if it has not.

pub mod examples;
mod headings;
mod modules;
mod options;
mod own_names;
mod paths;
mod settings;
mod symbols;
mod tasks;
mod versions;

use super::read::Referrer;
use super::reference::{Reference, Target, Verdict};
use super::survey::Survey;

/// How much a lookup may cost.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    /// A symbol that the code mentions is let go.
    Mentions,
    /// It is `Found` only if the code defines it.
    Definitions,
}

/// A finding's message, and the names that may have been meant.
pub type Wording = (String, Vec<String>);

impl Survey<'_> {
    pub fn look_up(&self, file: &Referrer, reference: &Reference, depth: Depth) -> Verdict {
        let name = &reference.symbol;
        match &reference.target {
            Target::Link(path) => self.link(file, path),
            Target::Heading { page, fragment } => self.heading(file, page, fragment),
            Target::Path(path, folder) => self.path(file, path, folder),
            Target::Action(path) => self.action(file, path),
            Target::Task(runner, folder) => self.task(file, *runner, name, folder),
            Target::ScriptOrProgram(folder) => self.script_or_program(file, name, folder),
            Target::Module { dotted, function, folder } => self.module(file, dotted, function.as_deref(), folder).0,
            Target::Symbol { owners, is_call } => self.symbol(file, reference, owners, *is_call, depth),
            Target::Flag(command) => self.flag(file, name, command),
            Target::Variable => self.variable(file, name, depth),
            Target::Setting { section } => self.setting(file, section, name),
        }
    }

    /// `moved` gives the new place of a file or folder that the change has moved.
    pub fn wording(&self, file: &Referrer, reference: &Reference, moved: &dyn Fn(&str) -> Option<String>) -> Wording {
        let name = &reference.symbol;
        match &reference.target {
            Target::Link(path) => self.link_wording(file, path, moved),
            Target::Heading { page, fragment } => self.heading_wording(file, page, fragment),
            Target::Path(path, folder) => self.path_wording(file, path, folder, moved),
            Target::Action(path) => self.action_wording(path, moved),
            Target::Task(runner, folder) => self.task_wording(file, *runner, name, folder),
            Target::ScriptOrProgram(folder) => self.task_wording(file, super::reference::Runner::Npm, name, folder),
            Target::Module { dotted, function, folder } => self.module(file, dotted, function.as_deref(), folder).1,
            Target::Symbol { owners, .. } => self.symbol_wording(name, owners),
            Target::Flag(_) => (format!("no file of the project mentions the flag `{name}`"), self.near_option(name)),
            Target::Variable => (format!("no file of the project mentions `{name}`"), self.near_option(name)),
            Target::Setting { section } => settings::wording(section, name),
        }
    }
}
