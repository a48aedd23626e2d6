//! The commit that a change starts from.

use anyhow::{Result, bail};
use serde_json::Value;

use crate::project::Git;

const DEEPEN: &str =
    "fetch the history (`git fetch --unshallow`, `fetch-depth: 0` on GitHub, `GIT_DEPTH: 0` on GitLab)";
/// Best first.
const DEFAULT_BRANCHES: [&str; 7] = [
    "refs/remotes/origin/HEAD",
    "refs/remotes/origin/main",
    "refs/remotes/origin/master",
    "refs/heads/main",
    "refs/heads/master",
    "refs/heads/trunk",
    "refs/heads/develop",
];
/// The variables in which CI services name the branch that a pull request is to join.
const TARGET_BRANCHES: [&str; 6] = [
    "GITHUB_BASE_REF",
    "CI_MERGE_REQUEST_TARGET_BRANCH_NAME",
    "BITBUCKET_PR_DESTINATION_BRANCH",
    "BUILDKITE_PULL_REQUEST_BASE_BRANCH",
    "SYSTEM_PULLREQUEST_TARGETBRANCH",
    "CHANGE_TARGET",
];

pub struct Base {
    pub commit: String,
    /// As the user would call it.
    pub name: String,
}

/// None before the first commit.
pub fn find(git: &Git, revision: Option<&str>) -> Result<Option<Base>> {
    let chosen = match revision {
        Some(revision) => Some(revision.to_owned()),
        None if is_ci() => None,
        None => default_branch(git)?,
    };
    let found = match &chosen {
        Some(revision) => shared_with(git, revision),
        None if is_ci() => ci_candidates(git).iter().find_map(|revision| shared_with(git, revision)),
        None => None,
    };
    if found.is_some() {
        return Ok(found);
    }
    let is_shallow = git.run(&["rev-parse", "--is-shallow-repository"])?.trim() == "true";
    match (revision, git.commit("HEAD")) {
        (None | Some("HEAD"), None) => Ok(None),
        _ if is_shallow => {
            let name = chosen.map_or("the base of the change".to_owned(), |name| format!("`{name}`"));
            bail!("this clone is shallow and its history does not reach {name}: {DEEPEN}, or pass --base or --all")
        }
        (Some(revision), _) if git.commit(revision).is_none() => {
            bail!("`{revision}` is no commit in this repository; fetch it, or pass another --base")
        }
        (Some(revision), _) => bail!("`{revision}` shares no history with HEAD; pass another --base, or --all"),
        (None, _) if is_ci() => {
            bail!("CI names no pull request base and no commit before the push that is here; pass --base REV, or --all")
        }
        (None, Some(commit)) => Ok(Some(Base { commit, name: "HEAD".to_owned() })),
    }
}

fn shared_with(git: &Git, revision: &str) -> Option<Base> {
    let commit = git.ask(&["merge-base", "--end-of-options", revision, "HEAD"])?;
    Some(Base { commit, name: revision.to_owned() })
}

fn default_branch(git: &Git) -> Result<Option<String>> {
    let listed = git.run(&[&["for-each-ref", "--format=%(refname) %(symref)"], &DEFAULT_BRANCHES[..]].concat())?;
    let refs: Vec<(&str, &str)> = listed.lines().filter_map(|line| line.split_once(' ')).collect();
    let best = DEFAULT_BRANCHES.iter().find_map(|wanted| refs.iter().find(|(name, _)| name == wanted));
    let full = best.map(|(name, target)| if target.is_empty() { name } else { target });
    Ok(full.map(|name| name.trim_start_matches("refs/remotes/").trim_start_matches("refs/heads/").to_owned()))
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !matches!(&**value, "" | "0" | "false" | "False"))
}

fn is_ci() -> bool {
    ["CI", "GITHUB_ACTIONS", "GITLAB_CI", "TF_BUILD"].into_iter().any(|name| variable(name).is_some())
}

/// What the CI service says the change starts from, best first.
fn ci_candidates(git: &Git) -> Vec<String> {
    let event = variable("GITHUB_EVENT_PATH").and_then(|path| std::fs::read(path).ok());
    let event: Value = event.and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default();
    let in_event = |pointer: &str| event.pointer(pointer).and_then(Value::as_str).map(str::to_owned);
    // GitHub checks out a trial merge, whose first parent is the base.
    let is_trial_merge = variable("GITHUB_REF").is_some_and(|name| name.ends_with("/merge"))
        && variable("GITHUB_SHA").is_some_and(|sha| git.commit("HEAD") == Some(sha));
    let branch = TARGET_BRANCHES.into_iter().find_map(variable);
    let of_request = [
        is_trial_merge.then(|| "HEAD^1".to_owned()),
        variable("CI_MERGE_REQUEST_DIFF_BASE_SHA"),
        branch.map(|branch| format!("origin/{}", branch.trim_start_matches("refs/heads/"))),
        in_event("/pull_request/base/sha"),
        in_event("/merge_group/base_sha"),
    ];
    let of_request: Vec<String> = of_request.into_iter().flatten().collect();
    // A pull request's event also has `before`, which would leave its earlier commits unjudged.
    if !of_request.is_empty() {
        return of_request;
    }
    [in_event("/before"), variable("CI_COMMIT_BEFORE_SHA")].into_iter().flatten().collect()
}
