//! A zip archive that depends on the files' names, contents and executable bits alone.

use std::io::{Cursor, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::Serialize;
use zip::write::SimpleFileOptions;

use super::{MANIFEST, SERVERS, manifest_of, secrets};
use crate::audit::sha256;
use crate::project::{state, text};
use crate::report::Skipped;

const STATE: [&str; 8] = [
    ".git",
    state::FOLDER,
    crate::compat::names::STATE_FOLDER,
    "verification-log.jsonl",
    "settings.local.json",
    "__pycache__",
    ".venv",
    ".DS_Store",
];

#[derive(Serialize)]
pub struct Packed {
    pub path: PathBuf,
    pub sha256: String,
    pub files: usize,
    pub left_out: Vec<Skipped>,
}

/// `out` is the archive if it ends in `.zip`, else the folder for it.
pub fn pack(folder: &Path, out: &Path) -> Result<Packed> {
    let (root, manifest) = (dunce::canonicalize(folder)?, manifest_of(folder)?);
    let plugin = manifest["name"].as_str().unwrap_or_default();
    let stem = [plugin].into_iter().chain(manifest["version"].as_str()).collect::<Vec<_>>().join("-");
    let name = stem.replace(|c: char| !c.is_ascii_alphanumeric() && !".-+".contains(c), "_") + ".zip";
    let path = if out.extension().is_some_and(|suffix| suffix == "zip") { out.to_owned() } else { out.join(name) };
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_earlier_archive = |file: &Path| {
        let file = file.file_name().unwrap_or_default().to_string_lossy();
        let file = file.trim_end_matches(".sha256");
        file == name || (file.starts_with(plugin) && file.ends_with(".zip"))
    };

    let (mut archive, mut left_out, mut packed) =
        (zip::ZipWriter::new(Cursor::new(Vec::new())), Vec::new(), Vec::new());
    for file in list(&root)?.into_iter().filter(|file| !is_earlier_archive(Path::new(file))) {
        match add(&mut archive, &root, &file).with_context(|| format!("cannot pack {file}"))? {
            None => packed.push(root.join(file)),
            Some(reason) => {
                let is_component = [MANIFEST, SERVERS].contains(&&*file) || file.ends_with("/SKILL.md");
                ensure!(!is_component, "cannot pack {file}: {reason}");
                left_out.push(Skipped::new(&file, reason));
            }
        }
    }
    if let Some(lost) = needed(&root).into_iter().find(|file| !packed.contains(file)) {
        bail!("the plugin needs {}, which is left out: is it in a .gitignore?", lost.display());
    }
    let bytes = archive.finish()?.into_inner();
    let digest = sha256(&bytes);
    let write = || {
        path.parent().map(std::fs::create_dir_all).transpose()?;
        state::write_atomically(&path, &bytes)?;
        state::write_atomically(&path.with_extension("zip.sha256"), format!("{digest}  {name}\n").as_bytes())
    };
    write().with_context(|| format!("cannot write {}", path.display()))?;
    Ok(Packed { path: path.clone(), sha256: digest, files: packed.len(), left_out })
}

/// The real files behind the manifests and the bundled commands.
fn needed(root: &Path) -> Vec<PathBuf> {
    let declared = text::read(&root.join(SERVERS)).ok().and_then(|text| serde_json::from_str(&text).ok());
    let declared: serde_json::Value = declared.unwrap_or_default();
    let servers = declared["mcpServers"].as_object().into_iter().flat_map(|servers| servers.values());
    let bundled = servers.filter_map(|server| server["command"].as_str()?.strip_prefix("./"));
    bundled.chain([MANIFEST, SERVERS]).filter_map(|file| dunce::canonicalize(root.join(file)).ok()).collect()
}

/// The files that the package's own `.gitignore` files leave. Bundled dependencies are among them.
fn list(root: &Path) -> Result<Vec<String>> {
    let mut walk = ignore::WalkBuilder::new(root);
    walk.standard_filters(false).git_ignore(true).require_git(false);
    walk.filter_entry(|entry| !STATE.iter().any(|name| entry.file_name() == *name));
    let mut files = Vec::new();
    for entry in walk.build() {
        let entry = entry?;
        let is_packed = entry.file_type().is_some_and(|kind| kind.is_file() || kind.is_symlink());
        files.extend(crate::project::relative_to(root, entry.path()).filter(|_| is_packed));
    }
    files.sort();
    Ok(files)
}

/// The reason, if the file is left out.
fn add(archive: &mut zip::ZipWriter<Cursor<Vec<u8>>>, root: &Path, file: &str) -> Result<Option<&'static str>> {
    let path = root.join(file);
    let options = SimpleFileOptions::default().last_modified_time(zip::DateTime::default());
    if secrets::is_secret_file(file) {
        return Ok(Some("files of this name hold credentials"));
    }
    if let Ok(target) = path.read_link() {
        if target.is_absolute() || !dunce::canonicalize(&path).is_ok_and(|real| real.starts_with(root)) {
            return Ok(Some("it is a link that would lead nowhere once unpacked"));
        }
        archive.add_symlink(file, target.to_string_lossy(), options)?;
        return Ok(None);
    }
    let bytes = std::fs::read(&path)?;
    if std::str::from_utf8(&bytes).is_ok_and(secrets::holds_token) {
        return Ok(Some("it holds a token or a private key"));
    }
    archive.start_file(file, options.unix_permissions(if which::which(&path).is_ok() { 0o755 } else { 0o644 }))?;
    archive.write_all(&bytes)?;
    Ok(None)
}
