//! Which project an edit or a command belongs to: the checkout that holds its file, or that it ran in.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::Session;
use super::event::Answer;
use super::tool_input::Edit;
use crate::evidence::CommandLine;
use crate::project::{Checkout, Project, environment, normalize};

/// With the links of its existing part resolved, as a root's are.
pub fn resolved(path: &Path) -> PathBuf {
    let path = normalize(path);
    let real = |above: &Path| Some(dunce::canonicalize(above).ok()?.join(path.strip_prefix(above).ok()?));
    path.ancestors().find_map(real).map_or_else(|| path.clone(), |real| normalize(&real))
}

impl Session<'_> {
    /// The root of the project that holds a folder. None outside any.
    pub(super) fn root_of(&self, folder: &Path) -> Option<PathBuf> {
        let (own, folder) = (&self.project.root, resolved(folder));
        let is_inside = folder.starts_with(own);
        let is_in_other_checkout =
            || folder.ancestors().take_while(|it| it != own).any(|it| Checkout::at(it).is_some());
        if is_inside && !is_in_other_checkout() {
            return Some(own.clone());
        }
        let existing = folder.ancestors().find(|above| above.is_dir())?;
        let known = || self.conversation.work.keys().rev().find(|root| folder.starts_with(root)).cloned();
        let above = Project::root_above(existing).filter(|root| !environment::holds_home(root));
        // `--root` keeps guard to one project.
        above.map(Path::to_path_buf).or_else(known).filter(|_| is_inside || self.hook.root.is_none())
    }

    /// The projects that a line may touch. The event's own, if it touches none.
    pub(super) fn roots_of(&self, line: &CommandLine, start: &Path) -> Vec<PathBuf> {
        let mut places = line.places(start);
        places.dedup();
        let mut roots: Vec<PathBuf> = places.iter().filter_map(|place| self.root_of(place)).collect();
        roots.sort();
        roots.dedup();
        if roots.is_empty() { vec![self.project.root.clone()] } else { roots }
    }

    /// Does something as if the event had come from another project.
    pub(super) fn at<T>(&mut self, root: &Path, act: impl FnOnce(&mut Session) -> Result<T>) -> Result<T> {
        if root == self.project.root {
            return act(self);
        }
        let project = Project::open(root, self.hook.config.as_deref())?;
        let profile = self.hook.profile.unwrap_or(self.profile.max(project.config.hook_profile));
        act(&mut Session { project: &project, profile, conversation: self.conversation, ..*self })
    }

    /// One answer to the edits of one tool call, each judged in its own project.
    pub(super) fn in_each_checkout(
        &mut self,
        edits: &[Edit],
        answer: impl Fn(&mut Session, &[Edit]) -> Result<Answer>,
    ) -> Result<Answer> {
        let mut groups: BTreeMap<PathBuf, Vec<Edit>> = BTreeMap::new();
        for edit in edits {
            let root = self.folder.join(&edit.path).parent().and_then(|folder| self.root_of(folder));
            groups.entry(root.unwrap_or_else(|| self.project.root.clone())).or_default().push(edit.clone());
        }
        let mut notes = Vec::new();
        for (root, edits) in groups {
            match self.at(&root, |session| answer(session, &edits))? {
                Answer::Pass => {}
                Answer::Note(note) => notes.push(note),
                refusal => return Ok(refusal),
            }
        }
        Ok(if notes.is_empty() { Answer::Pass } else { Answer::Note(notes.join("\n")) })
    }
}
