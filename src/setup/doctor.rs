//! What is set up, what has been seen to work, and what the user still has to do.

use std::path::PathBuf;

use jiff::Timestamp;
use serde::Serialize;

use super::{Target, hooks, left_to_do};
use crate::audit;
use crate::hook::Client;
use crate::index::Index;
use crate::project::config::Profile;
use crate::project::{Lang, Project};
use crate::turn::conversation;

#[derive(Serialize)]
pub struct Diagnosis {
    pub root: PathBuf,
    pub config: Option<PathBuf>,
    pub clients: Vec<ClientState>,
    pub log: String,
    /// What guard could and could not read of the project's libraries.
    pub libraries: Vec<String>,
    /// Things that keep guard from working.
    pub problems: Vec<String>,
    pub to_do: Vec<String>,
}

#[derive(Serialize)]
pub struct ClientState {
    pub client: Client,
    pub registered: bool,
    pub files: Vec<PathBuf>,
    pub profile: Option<Profile>,
    pub last_fired: Option<Timestamp>,
}

pub fn examine(project: &Project) -> Diagnosis {
    let mut found = Diagnosis {
        root: project.root.clone(),
        config: project.config.source.clone(),
        clients: Vec::new(),
        log: String::new(),
        libraries: libraries(project),
        problems: Vec::new(),
        to_do: Vec::new(),
    };
    Client::ALL.into_iter().for_each(|client| examine_client(project, client, &mut found));
    if found.clients.iter().all(|state| !state.registered && state.last_fired.is_none()) {
        found.to_do.push("no client runs guard yet: `guard install --client NAME`".to_owned());
    } else if which::which("guard").is_err() {
        found.problems.push("guard is not on PATH, so the hooks do nothing".to_owned());
    }
    examine_log(project, &mut found);
    found
}

fn examine_client(project: &Project, client: Client, found: &mut Diagnosis) {
    let last_fired = conversation::last_fired(&project.root, client.id());
    let mut state = ClientState { client, registered: false, files: Vec::new(), profile: None, last_fired };
    for target in [Target::project(client, &project.root)].into_iter().chain(Target::user(client).ok()) {
        let (Some(registration), file) = (hooks::registration(&target), hooks::file(&target)) else { continue };
        if !registration.is_complete {
            let user = if target.is_user { " --user" } else { "" };
            found.to_do.push(format!(
                "guard's hooks in {} are not the usual ones: `guard install --client {}{user}` renews them",
                file.display(),
                client.id()
            ));
        }
        found
            .problems
            .extend(registration.is_switched_off.then(|| format!("{} switches all hooks off", file.display())));
        state.profile = state.profile.max(Some(registration.profile.unwrap_or(project.config.hook_profile)));
        state.registered = true;
        state.files.push(file);
    }
    if state.registered && last_fired.is_none() {
        found.to_do.extend(left_to_do(client).iter().map(|step| format!("{}: {step}", client.id())));
    }
    found.clients.push(state);
}

fn examine_log(project: &Project, found: &mut Diagnosis) {
    if let Err(error) = audit::log::Writer::open(&project.root) {
        found.problems.push(format!("the log cannot be written: {error}"));
    }
    if !audit::planted(project).is_empty() {
        found
            .problems
            .push("git tracks files in .guard/, so its log is no evidence: `git rm -r --cached .guard`".to_owned());
    }
    found.log = match audit::verify::verify(&project.root, &audit::statement::anchors(&project.root)) {
        Ok(consistency) => {
            found
                .problems
                .extend(consistency.broken.is_some().then(|| "the log is broken: see `guard audit verify`".to_owned()));
            consistency.summary()
        }
        Err(error) => format!("cannot be read: {error}"),
    };
}

fn libraries(project: &Project) -> Vec<String> {
    let tree = project.tree();
    let used: std::collections::BTreeSet<Lang> = tree.files().iter().filter_map(|path| Lang::of_path(path)).collect();
    let index = Index::new(project, tree);
    let mut lines: Vec<String> =
        used.iter().map(|lang| lang.language()).flat_map(|language| language.describe_libraries(&index)).collect();
    lines.dedup();
    lines
}
