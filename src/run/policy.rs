//! Which programs may start, and what they see of the environment.

use std::path::{Path, PathBuf};

use super::{NotRun, Request};
use crate::project::{environment, normalize};

/// Parts of a variable's name that mark its value as a credential.
const SECRET_WORDS: [&str; 14] = [
    "TOKEN",
    "SECRET",
    "SECRETS",
    "PASSWORD",
    "PASSWD",
    "PASS",
    "PASSPHRASE",
    "KEY",
    "APIKEY",
    "CREDENTIAL",
    "CREDENTIALS",
    "AUTH",
    "COOKIE",
    "DSN",
];

pub fn is_secret_variable(name: &str, value: &str) -> bool {
    let name = name.to_ascii_uppercase();
    let has_password = value.contains("://") && url::Url::parse(value).is_ok_and(|url| url.password().is_some());
    has_password || name.ends_with("PASSWORD") || name.split('_').any(|word| SECRET_WORDS.contains(&word))
}

/// The program's path, if the allowlist lets it run.
pub fn resolve(request: &Request) -> Result<PathBuf, NotRun> {
    let name = request.command.first().filter(|name| !name.is_empty()).ok_or(NotRun::Malformed)?;
    let path = request.variables.get("PATH").map(Into::into).or_else(|| environment::variable("PATH"));
    let found = which::which_in(name, path, &request.folder);
    let program = normalize(&request.folder.join(found.map_err(|_| NotRun::NotFound(name.clone()))?));
    let allows = |entry: &String| {
        if entry.contains(std::path::is_separator) {
            program.starts_with(normalize(&request.root.join(entry)))
        } else {
            let with_suffix = format!("{entry}{}", std::env::consts::EXE_SUFFIX);
            program.file_name().is_some_and(|file| Path::new(entry) == file || *with_suffix == *file)
        }
    };
    if request.allowed.is_empty() || request.allowed.iter().any(allows) {
        Ok(program)
    } else {
        Err(NotRun::Refused(program))
    }
}
