//! Whether the tests depend on a change: they are run in a throwaway copy, with it and without it.

mod base;
mod bench;
mod canary;
mod conclusion;
mod copy;
mod definitions;
mod doctests;
mod each;
mod environment;
mod imports;
mod inline_tests;
mod mirror;
mod trial;

use anyhow::{Context, Result};

use crate::audit::entry::Event;
use crate::audit::proof::{Proof, Verdict};
use crate::audit::snapshot::Snapshot;
use crate::audit::{self, log, redact};
use crate::claims::Evidence;
use crate::project::Project;
use crate::project::scope::{self, Scope, Scoped};
use crate::report::text::listed;
use crate::syntax::shell;
use crate::{evidence, run};
use base::Reversal;
use bench::{Bench, Halt};
use conclusion::Conclusion;

pub struct Request<'r> {
    /// The command that runs the tests in the project. Its time limit is for all runs together.
    pub tests: run::Request,
    pub base: Option<String>,
    pub tries_each: bool,
    pub on_progress: &'r dyn Fn(Progress),
}

pub enum Progress<'p> {
    Stage(&'static str),
    Definition { name: &'p str, done: usize, total: usize },
}

pub struct Concluded {
    pub proof: Proof,
    /// The end of what the deciding run printed, where the verdict cannot be understood without it.
    pub output: String,
}

/// A shell's line as a command that needs none, where it can be.
pub fn words_of(line: &str) -> Vec<String> {
    let plain = shlex::split(line).filter(|words| {
        shell::join(words) == line && words.first().is_some_and(|program| !shell::is_assignment(program))
    });
    plain.unwrap_or_else(|| ["sh", "-c", line].map(String::from).into())
}

/// Proves the change, and logs the proof.
pub fn run(project: &Project, actor: &str, request: Request) -> Result<Concluded> {
    let Request { tests, base, tries_each, on_progress } = request;
    let git = project.git().with_context(|| format!("{} is not in a git checkout", project.root.display()))?;
    let Scoped { change, base, .. } = scope::read(project, &Scope::Base(base))?;
    let base = base.context("there is no commit to compare with")?;
    let tree = Snapshot::take(project).context("a home folder is too large to copy")?;
    let command = redact(&shell::join(&tests.command));
    let mut bench = Bench::new(project, &git, &tree, tests, on_progress)?;
    let reversal = Reversal::of(project, &git, &base, &change, &bench.scripts())?;
    let earlier = (!tries_each).then(|| Evidence::of_runs(project).fresh_pass(&command, bench.folder())).flatten();
    bench.prepare(&reversal, definitions::new_names(&change));
    let conclusion = match conclusion::reach(&mut bench, &reversal, earlier.as_ref()) {
        Ok(conclusion) => conclusion,
        Err(Halt::OutOfTime) => Conclusion::new(Verdict::Unknown, "time ran out"),
        Err(Halt::Interrupted) => Conclusion::new(Verdict::Unknown, "it was interrupted"),
        Err(Halt::Failed(error)) => return Err(error),
    };
    let Conclusion { verdict, reason, tests, output } = conclusion;
    let mut definitions = Vec::new();
    if tries_each {
        let changed = definitions::changed(project, &change, |path| reversal.code.contains_key(path));
        let is_sound = matches!(verdict, Verdict::Proved | Verdict::Unproved);
        definitions = if is_sound { each::try_all(&mut bench, &changed)? } else { each::skip_all(&changed) };
    }
    let mut notes = if verdict == Verdict::Proved { Vec::new() } else { bench.notes() };
    let stayed: Vec<String> = reversal.settings.keys().chain(&reversal.helpers).cloned().collect();
    if verdict == Verdict::Unproved && !stayed.is_empty() {
        notes.push(format!("taken for a part of the tests, and so left as changed: {}", listed(&stayed)));
    }
    let mut proof = Proof { verdict, reason, tests, definitions, command, base, snapshot: None, notes };
    if let Err(error) = record(project, actor, &tree, &bench, &mut proof) {
        proof.notes.push(audit::not_logged(&error));
    }
    Ok(Concluded { proof, output })
}

/// The run on the present code is evidence for the tree that the copy was made from.
fn record(project: &Project, actor: &str, tree: &Snapshot, bench: &Bench, proof: &mut Proof) -> std::io::Result<()> {
    if Snapshot::take(project).is_some_and(|now| now != *tree) {
        proof.notes.push("files changed meanwhile, and the proof is about them as they were".to_owned());
    }
    proof.snapshot = Some(tree.store(&project.root)?);
    if let Some(mut run) = bench.present_run(proof.verdict) {
        run.snapshot.clone_from(&proof.snapshot);
        evidence::log_run(project, actor, run)?;
    }
    log::append(&project.root, actor, &Event::Proof(proof.clone())).map(drop)
}
