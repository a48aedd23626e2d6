//! What is set up, what has been seen to work, and what the user still has to do.

use std::collections::BTreeSet;
use std::path::PathBuf;

use jiff::Timestamp;
use serde::Serialize;

use super::{Host, Site, Target, git_hook, hooks, left_to_do, mcp, plan, skill};
use crate::audit;
use crate::hook::Client;
use crate::index::Index;
use crate::project::config::Profile;
use crate::project::{IgnoreRules, Lang, Project, relative_to};
use crate::turn::conversation;

#[derive(Serialize)]
pub struct Diagnosis {
    pub root: PathBuf,
    pub config: Option<PathBuf>,
    pub clients: Vec<ClientState>,
    /// The file that runs the gate before a commit.
    pub git_hook: Option<PathBuf>,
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
    /// The file that registers the MCP server, and the skill's folder.
    pub mcp: Option<PathBuf>,
    pub skill: Option<PathBuf>,
}

pub fn examine(project: &Project) -> Diagnosis {
    let mut found = Diagnosis {
        root: project.root.clone(),
        config: project.config.source.clone(),
        clients: Vec::new(),
        git_hook: git_hook::registration(project),
        log: String::new(),
        libraries: libraries(project),
        problems: Vec::new(),
        to_do: Vec::new(),
    };
    Client::ALL.into_iter().for_each(|client| examine_client(project, client, &mut found));
    if found.clients.iter().all(|state| !state.registered && state.last_fired.is_none()) {
        found.to_do.push("no client runs guard yet: `guard install --client NAME`".to_owned());
    } else if which::which("guard").is_err() {
        found
            .problems
            .push("guard is not on PATH, so the hooks do nothing and no client can start its server".to_owned());
    }
    examine_ignored(project, &mut found);
    examine_log(project, &mut found);
    found
}

fn examine_client(project: &Project, client: Client, found: &mut Diagnosis) {
    let last_fired = conversation::last_fired(&project.root, client.id());
    let mut state =
        ClientState { client, registered: false, files: Vec::new(), profile: None, last_fired, mcp: None, skill: None };
    for target in [Target::project(client, &project.root)].into_iter().chain(Target::user(client).ok()) {
        let (Some(registration), file) = (hooks::registration(&target), hooks::file(&target)) else { continue };
        if !registration.is_complete {
            let user = if target.is_user { " --user" } else { "" };
            found.to_do.push(format!(
                "guard's hooks in {} are not the usual ones: `guard install {}{user}` renews them",
                file.display(),
                hooks::options(&Target { profile: registration.profile, ..target.clone() })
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
    examine_parts(project, &mut state, found);
    found.clients.push(state);
}

/// The MCP server and the skill of a client whose hooks have been looked at.
fn examine_parts(project: &Project, state: &mut ClientState, found: &mut Diagnosis) {
    let (host, id) = (Host::Hooked(state.client), state.client.id());
    let sites: Vec<Site> = [Site::project(host, &project.root)].into_iter().chain(Site::user(host).ok()).collect();
    state.mcp = sites.iter().find_map(mcp::registration);
    let skill = sites.iter().find_map(|site| Some((skill::registration(site)?, site.is_user)));
    let flag = |is_user: bool| if is_user { " --user" } else { "" };
    if let Some(((folder, false), is_user)) = &skill {
        let renew = format!("guard install --client {id}{} --only skill", flag(*is_user));
        found.to_do.push(format!("the skill in {} is not this version's: `{renew}` renews it", folder.display()));
    }
    state.skill = skill.map(|((folder, _), _)| folder);
    for (part, name, place) in [("mcp", "MCP server", &state.mcp), ("skill", "skill", &state.skill)] {
        if state.registered && place.is_none() {
            let user = flag(part == "mcp" && host.mcp_file(false).is_none());
            found
                .to_do
                .push(format!("{id} lacks guard's {name}: `guard install --client {id}{user} --only {part}` adds it"));
        }
    }
}

/// What guard has written in the project, and that no other checkout will get.
fn examine_ignored(project: &Project, found: &mut Diagnosis) {
    let of_clients = found.clients.iter().flat_map(|it| it.files.iter().chain(&it.mcp).chain(&it.skill));
    let paths = of_clients.chain(&found.config).filter_map(|path| relative_to(&project.root, path));
    let rules = IgnoreRules::around(&project.root);
    let ignored: BTreeSet<String> = paths.filter(|path| rules.hide(path)).collect();
    found.to_do.extend((!ignored.is_empty()).then(|| plan::ignored_by_git(&Vec::from_iter(ignored))));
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
    let used: BTreeSet<Lang> = tree.files().iter().filter_map(|path| Lang::of_path(path)).collect();
    let index = Index::new(project, tree);
    let mut lines: Vec<String> =
        used.iter().map(|lang| lang.language()).flat_map(|language| language.describe_libraries(&index)).collect();
    lines.dedup();
    lines
}
