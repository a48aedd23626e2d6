//! The variables that make tools load the copy's code, and keep them from writing to the project.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::path::PathBuf;

use super::copy::WorkingCopy;
use crate::audit::{self, snapshot::Snapshot};
use crate::project::{FileKind, Project, Workspace, environment, state};

/// The installed packages are the project's own, so nothing may bring them in line with the copy.
const FIXED: [(&str, &str); 5] = [
    ("UV_NO_SYNC", "1"),
    ("PIXI_NO_INSTALL", "true"),
    ("npm_config_verify_deps_before_run", "false"),
    ("pnpm_config_verify_deps_before_run", "false"),
    // Python would take one variant's bytecode for another of the same length, written in the same second.
    ("PYTHONDONTWRITEBYTECODE", "1"),
];

#[derive(Default)]
pub struct Environment {
    pub variables: BTreeMap<String, String>,
    /// Held while Cargo's build folder is in use.
    _lock: Option<File>,
}

impl Environment {
    pub fn of<'c>(
        project: &Project,
        copy: &WorkingCopy,
        tree: &Snapshot,
        workspace: &Workspace,
        changed: impl Iterator<Item = &'c str>,
    ) -> Self {
        let redirected = |(name, value): (std::ffi::OsString, std::ffi::OsString)| {
            let (name, value) = (name.into_string().ok()?, value.into_string().ok()?);
            // Python would see another environment under each path.
            let is_place_of_packages = matches!(&*name, "VIRTUAL_ENV" | "CONDA_PREFIX" | "HOME" | "TMPDIR");
            Some((name, copy.redirected(&value))).filter(|(_, moved)| *moved != value && !is_place_of_packages)
        };
        let mut variables: BTreeMap<String, String> = environment::all().into_iter().filter_map(redirected).collect();
        variables.extend(FIXED.map(|(name, value)| (name.to_owned(), value.to_owned())));
        let given = |name: &str| environment::text(name).map(|value| copy.redirected(&value));

        // An editable install leads to the project, and these come before it.
        let roots: BTreeSet<&str> = changed.flat_map(|path| import_roots(tree, workspace, path)).collect();
        let mut folders: Vec<PathBuf> = given("PYTHONPATH").iter().flat_map(std::env::split_paths).collect();
        folders.extend(roots.iter().rev().map(|root| copy.root.join(root)));
        let joined = std::env::join_paths(&folders).ok().filter(|_| !folders.is_empty());
        variables.extend(joined.map(|paths| ("PYTHONPATH".to_owned(), paths.to_string_lossy().into_owned())));
        // One file that cannot be imported would hide the tests that fail in all the others.
        let options = given("PYTEST_ADDOPTS").unwrap_or_default() + " --continue-on-collection-errors";
        variables.insert("PYTEST_ADDOPTS".to_owned(), options);

        let mut lock = None;
        if tree.files.keys().any(|path| FileKind::of(path).name() == "Cargo.toml") {
            let folder;
            (folder, lock) = cargo_folder(project).unzip();
            let folder = folder.unwrap_or_else(|| copy.root.with_file_name("guard-cargo-target"));
            variables.insert("CARGO_TARGET_DIR".to_owned(), folder.to_string_lossy().into_owned());
            variables.insert("CARGO_BUILD_BUILD_DIR".to_owned(), folder.to_string_lossy().into_owned());
        }
        Self { variables, _lock: lock }
    }
}

/// The folders from which Python would import a file, or the package that it lies in.
fn import_roots<'p>(tree: &Snapshot, workspace: &Workspace, path: &'p str) -> Vec<&'p str> {
    let has = |folder: &str, name: &str| tree.files.contains_key(format!("{folder}/{name}").trim_start_matches('/'));
    let folders: Vec<&str> = [""].into_iter().chain(path.match_indices('/').map(|(end, _)| &path[..end])).collect();
    let Some(own) = folders.iter().position(|folder| *folder == workspace.package_of(path)) else { return Vec::new() };
    let is_installable = ["pyproject.toml", "setup.py", "setup.cfg"].iter().any(|name| has(folders[own], name));
    let outermost = (own + 1..folders.len()).find(|depth| has(folders[*depth], "__init__.py"));
    let source =
        folders.get(own + 1).filter(|folder| FileKind::of(folder).name() == "src" && outermost != Some(own + 1));
    match (source, outermost) {
        _ if outermost.is_none() && !path.ends_with(".py") => Vec::new(),
        (Some(source), _) => vec![source],
        (None, Some(depth)) if is_installable => vec![folders[own], folders[depth - 1]],
        (None, Some(depth)) => vec![folders[depth - 1]],
        (None, None) => vec![folders[own]],
    }
}

/// A build folder that proofs of this project share, unless one is using it. In the project's own, Cargo would take
/// what it had built from the base's code for the present code.
fn cargo_folder(project: &Project) -> Option<(PathBuf, File)> {
    let name = audit::sha256(project.root.as_os_str().as_encoded_bytes());
    let folder = state::user_cache()?.join("cargo").join(&name[..16]);
    std::fs::create_dir_all(&folder).ok()?;
    let lock = File::create(folder.join("guard.lock")).ok()?;
    lock.try_lock().is_ok().then_some((folder, lock))
}
