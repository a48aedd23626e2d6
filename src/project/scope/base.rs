//! The commit that a change starts from.

use anyhow::{Result, bail};
use serde_json::Value;

use crate::project::environment::{self, setting};
use crate::project::{FileKind, Git, Lang};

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
    let is_ci = revision.is_none() && environment::is_ci();
    let mut candidates = match revision {
        Some(revision) => vec![revision.to_owned()],
        None if is_ci => ci_candidates(git),
        None => Vec::from_iter(default_branch(git)?),
    };
    // Agents' shells set `CI` too. Work that is not committed tells them from a pipeline that names no base.
    let is_workstation = is_ci && !environment::is_pipeline() && candidates.is_empty() && has_uncommitted_work(git)?;
    if is_workstation {
        candidates.extend(default_branch(git)?.filter(|branch| shared_with(git, branch).is_some()));
    }
    if let Some(found) = candidates.iter().find_map(|revision| shared_with(git, revision)) {
        return Ok(Some(found));
    }
    let is_shallow = git.run(&["rev-parse", "--is-shallow-repository"])?.trim() == "true";
    match (revision, git.commit("HEAD")) {
        (None | Some("HEAD"), None) => Ok(None),
        _ if is_shallow && !is_workstation => {
            let named = candidates.first().filter(|_| !is_ci);
            let name = named.map_or("the base of the change".to_owned(), |name| format!("`{name}`"));
            bail!("this clone is shallow and its history does not reach {name}: {DEEPEN}, or pass --base or --all")
        }
        (Some(revision), _) if git.commit(revision).is_none() => {
            bail!("`{revision}` is no commit in this repository; fetch it, or pass another --base")
        }
        (Some(revision), _) => bail!("`{revision}` shares no history with HEAD; pass another --base, or --all"),
        (None, _) if is_ci && !is_workstation => {
            bail!("CI names no pull request base and no commit before the push that is here; pass --base REV, or --all")
        }
        (None, Some(commit)) => Ok(Some(Base { commit, name: "HEAD".to_owned() })),
    }
}

pub(super) fn has_uncommitted_work(git: &Git) -> Result<bool> {
    let Some(head) = git.head()? else { return Ok(true) };
    // A pipeline leaves logs and reports lying about.
    let is_work = |path: &String| !FileKind::of(path).is_installed() && Lang::of_path(path).is_some();
    Ok(!git.differing(&[&head])?.is_empty() || git.untracked()?.iter().any(is_work))
}

/// During a merge, as if it had been committed.
fn shared_with(git: &Git, revision: &str) -> Option<Base> {
    let merged = git.checkout.merge_heads();
    let args =
        ["merge-base", "--end-of-options", revision, "HEAD"].into_iter().chain(merged.iter().map(String::as_str));
    Some(Base { commit: git.ask(&args.collect::<Vec<_>>())?, name: revision.to_owned() })
}

fn default_branch(git: &Git) -> Result<Option<String>> {
    let listed = git.run(&[&["for-each-ref", "--format=%(refname) %(symref)"], &DEFAULT_BRANCHES[..]].concat())?;
    let refs: Vec<(&str, &str)> = listed.lines().filter_map(|line| line.split_once(' ')).collect();
    let best = DEFAULT_BRANCHES.iter().find_map(|wanted| refs.iter().find(|(name, _)| name == wanted));
    let full = best.map(|(name, target)| if target.is_empty() { name } else { target });
    Ok(full.map(|name| name.trim_start_matches("refs/remotes/").trim_start_matches("refs/heads/").to_owned()))
}

/// What the CI service says the change starts from, best first.
fn ci_candidates(git: &Git) -> Vec<String> {
    let event = setting("GITHUB_EVENT_PATH").and_then(|path| std::fs::read(path).ok());
    let event: Value = event.and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default();
    let in_event = |pointer: &str| event.pointer(pointer).and_then(Value::as_str).map(str::to_owned);
    // GitHub, and GitLab's merged results and merge trains, check out a trial merge. Its first parent is the base.
    let is_at = |revision: &str, name: &str| setting(name).is_some_and(|sha| git.commit(revision) == Some(sha));
    let is_trial_merge = (setting("GITHUB_REF").is_some_and(|name| name.ends_with("/merge"))
        && is_at("HEAD", "GITHUB_SHA"))
        || is_at("HEAD^2", "CI_MERGE_REQUEST_SOURCE_BRANCH_SHA");
    let branch = TARGET_BRANCHES.into_iter().find_map(setting);
    let of_request = [
        is_trial_merge.then(|| "HEAD^1".to_owned()),
        // GitLab sets this only where HEAD holds the target's newer commits.
        setting("CI_MERGE_REQUEST_TARGET_BRANCH_SHA"),
        setting("CI_MERGE_REQUEST_DIFF_BASE_SHA"),
        branch.map(|branch| format!("origin/{}", branch.trim_start_matches("refs/heads/"))),
        in_event("/pull_request/base/sha"),
        in_event("/merge_group/base_sha"),
    ];
    let of_request: Vec<String> = of_request.into_iter().flatten().collect();
    // A pull request's event also has `before`, which would leave its earlier commits unjudged.
    if !of_request.is_empty() {
        return of_request;
    }
    // The first push of a branch has only zeros before it.
    let before = [in_event("/before"), setting("CI_COMMIT_BEFORE_SHA")].into_iter().flatten();
    before.filter(|sha| sha.contains(|c| c != '0')).collect()
}
