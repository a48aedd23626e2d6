//! Questions about the code, with a change read as the gate reads one.

use anyhow::{Context, Result};

use super::scope::{self, Scope};
use crate::graph::{self, Answer, Question};
use crate::project::{Change, Project};

pub fn ask(project: &Project, question: &Question) -> Result<Answer> {
    graph::ask(project, question, &|base, head| read_change(project, base, head))
}

fn read_change(project: &Project, base: Option<&str>, head: Option<&str>) -> Result<Change> {
    let Some(head) = head else { return Ok(scope::read(project, &Scope::Base(base.map(str::to_owned)))?.change) };
    let git = project.git().context("--head needs a git checkout")?;
    let commit = |revision: &str| git.commit(revision).with_context(|| format!("`{revision}` is no commit"));
    let head = commit(head)?;
    let base = commit(&base.map_or_else(|| format!("{head}^"), str::to_owned))?;
    let base = git.ask(&["merge-base", &base, &head]).unwrap_or(base);
    let mut change = Change::between(&git, &base, &head, |_| true)?;
    // The rest of the project is seen as it is at that commit too.
    let others = [git.differing(&[&head])?, git.untracked()?].concat();
    let texts = git.texts(&head, &others.iter().map(String::as_str).collect::<Vec<_>>())?;
    change.surroundings = others.into_iter().zip(texts.into_iter().map(Result::ok)).collect();
    Ok(change)
}
