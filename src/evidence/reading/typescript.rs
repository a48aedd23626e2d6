//! A `tsconfig.json` that only points at others, with which `tsc` checks nothing unless it is given `-b`.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::arguments::Argument;
use super::tasks::document;
use crate::project::Project;

const MOST_BASES: usize = 8;

/// Whether the config that `tsc` would find from `folder` has `references` and no files of its own.
pub fn is_solution_config(project: &Project, folder: &str) -> bool {
    let start = project.root.join(folder);
    let mut configs =
        start.ancestors().take_while(|it| it.starts_with(&project.root)).map(|it| it.join("tsconfig.json"));
    configs.find(|config| config.is_file()).is_some_and(|config| only_refers(&config))
}

/// Whether `tsc` with these arguments reads no file.
pub(super) fn checks_nothing(project: &Project, folder: &str, arguments: &[Argument]) -> bool {
    let option = |names: [&str; 2]| arguments.iter().find(|it| names.contains(&&*it.option));
    if option(["-b", "--build"]).is_some() || arguments.iter().any(|it| it.operand().is_some() && !it.may_be_value) {
        return false;
    }
    match option(["-p", "--project"]).and_then(|it| it.value).map(|path| project.root.join(folder).join(path)) {
        Some(path) if path.is_dir() => only_refers(&path.join("tsconfig.json")),
        Some(path) => only_refers(&path),
        None => is_solution_config(project, folder),
    }
}

fn only_refers(path: &Path) -> bool {
    let read = |path: PathBuf| Some((document(&path)?, path));
    // `files` and `include` are inherited, and `references` are not.
    let base = |(config, path): &(Value, PathBuf)| {
        let way = config["extends"].as_str().filter(|way| way.starts_with('.'))?;
        read(path.parent()?.join(if way.ends_with(".json") { way.to_owned() } else { format!("{way}.json") }))
    };
    let chain: Vec<_> = std::iter::successors(read(path.to_path_buf()), base).take(MOST_BASES).collect();
    let length = |key: &str| chain.iter().find_map(|(config, _)| config[key].as_array()).map(Vec::len);
    let refers = chain.first().and_then(|(config, _)| config["references"].as_array()).is_some_and(|it| !it.is_empty());
    refers && matches!((length("files"), length("include")), (Some(0), None | Some(0)) | (None, Some(0)))
}
