//! The Python environment that a file runs in, found by reading and never by starting an interpreter.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::typeshed::Version;
use crate::lang::{File, Files};
use crate::project::{Tree, environment, normalize};

const FOLDER_NAMES: [&str; 5] = [".venv", "venv", "env", ".pixi/envs/default", ".conda"];

#[derive(Default)]
pub struct Environment {
    pub prefix: Option<PathBuf>,
    pub version: Version,
    pub site_packages: Option<PathBuf>,
    /// The folder of the standard library's source.
    pub standard_library: Option<PathBuf>,
}

/// The version of a package in the environment of a folder.
pub fn installed_version(package: &str, folder: &Path, files: &dyn Files) -> Option<String> {
    version_in(Environment::around(folder, files).site_packages.as_ref()?, package, files.tree())
}

pub fn version_in(site_packages: &Path, package: &str, tree: &Tree) -> Option<String> {
    tree.entries(site_packages).iter().find_map(|entry| {
        let (name, version) = entry.file_name()?.to_str()?.strip_suffix(".dist-info")?.split_once('-')?;
        name.eq_ignore_ascii_case(package).then(|| version.to_owned())
    })
}

impl Environment {
    pub fn of(file: &File, files: &dyn Files) -> Arc<Self> {
        if let Some((version, _)) = super::typeshed::split(&file.path) {
            return files.remember(&format!("{version:?}"), || Self { version, ..Self::default() });
        }
        Self::around(file.folder(), files)
    }

    /// The nearest one at or above `folder`, which lets each package of a monorepo have its own.
    pub fn around(folder: &Path, files: &dyn Files) -> Arc<Self> {
        let (tree, root) = (files.tree(), files.tree().root());
        let installed_in = folder.ancestors().find(|above| above.ends_with("site-packages"));
        let folder = installed_in.unwrap_or(folder);
        let prefix = files.remember(&folder.to_string_lossy(), || {
            let is_environment =
                |prefix: &PathBuf| prefix.join("pyvenv.cfg").is_file() || prefix.join("conda-meta").is_dir();
            let own = installed_in.and_then(|site| site.ancestors().map(Path::to_path_buf).find(is_environment));
            let inside = folder.ancestors().take_while(|above| above.starts_with(root)).chain([root]);
            let mut local = inside.flat_map(|above| FOLDER_NAMES.map(|name| above.join(name)));
            // A shell may have any environment active, as conda's `base` always is.
            let fits = |prefix: &PathBuf| {
                is_environment(prefix) && Self::at(prefix, tree).version.is_none_or(|minor| suits(minor, tree))
            };
            let active = || ["VIRTUAL_ENV", "CONDA_PREFIX"].into_iter().filter_map(environment::path).find(fits);
            Prefix(own.or_else(|| local.find(is_environment)).or_else(active))
        });
        let key = prefix.0.as_deref().unwrap_or(root).to_string_lossy().into_owned();
        files.remember(&key, || prefix.0.as_deref().map_or_else(|| Self::bare(tree), |prefix| Self::at(prefix, tree)))
    }

    fn bare(tree: &Tree) -> Self {
        Self { version: pinned(tree), ..Self::default() }
    }

    fn at(prefix: &Path, tree: &Tree) -> Self {
        let versioned = tree.entries(&prefix.join("lib")).into_iter().filter(|folder| !folder.is_symlink());
        let site =
            versioned.chain([prefix.join("Lib")]).map(|folder| folder.join("site-packages")).find(|site| site.is_dir());
        let config = tree.read(&prefix.join("pyvenv.cfg")).unwrap_or_default();
        let setting = |wanted: &str| {
            config
                .lines()
                .filter_map(|line| line.split_once('='))
                .find(|(key, _)| key.trim() == wanted)
                .map(|(_, value)| value.trim())
        };
        let configured = || minor_in(setting("version").or(setting("version_info"))?);
        let version =
            site.as_ref().and_then(|site| minor_in(site.parent()?.file_name()?.to_str()?)).or_else(configured);
        // `home` is the folder of the interpreter that made a virtual environment.
        let home = setting("home").map_or(prefix, Path::new);
        let below = version.map(|minor| format!("lib/python3.{minor}")).into_iter().chain(["Lib".to_owned()]);
        let mut folders = below.flat_map(|below| home.ancestors().take(2).map(move |base| base.join(&below)));
        let standard_library = folders.find(|folder| folder.join("os.py").is_file());
        Self { prefix: Some(prefix.to_path_buf()), version, site_packages: site, standard_library }
    }

    /// The folders that `.pth` files and editable installs add. Finding them lists `site-packages`, so it waits
    /// until an import is not found there.
    pub fn linked_folders(&self, files: &dyn Files) -> Arc<Vec<PathBuf>> {
        let Some(site) = &self.site_packages else { return Arc::default() };
        files.remember(&format!("linked from {}", site.display()), || {
            let mut folders = Vec::new();
            for entry in files.tree().entries(site) {
                let name = entry.file_name().unwrap_or_default().to_string_lossy();
                let text = || files.tree().read(&entry).unwrap_or_default();
                if name.ends_with(".pth") {
                    let is_path =
                        |line: &&str| !line.is_empty() && !line.starts_with('#') && !line.starts_with("import");
                    folders.extend(text().lines().filter(is_path).map(|line| normalize(&site.join(line.trim()))));
                } else if name.starts_with("__editable__") && name.ends_with("_finder.py") {
                    // setuptools writes `MAPPING = {'package': '/its/folder'}`.
                    let text = text();
                    let mapping = text.lines().find(|line| line.starts_with("MAPPING")).unwrap_or_default();
                    folders.extend(
                        mapping
                            .split('\'')
                            .skip(3)
                            .step_by(4)
                            .filter_map(|package| Some(Path::new(package).parent()?.into())),
                    );
                }
            }
            folders
        })
    }
}

struct Prefix(Option<PathBuf>);

/// The one version in `.python-version`.
fn pinned(tree: &Tree) -> Version {
    let text = tree.read(&tree.root().join(".python-version")).ok()?;
    minor_in(Some(text.trim()).filter(|text| text.lines().count() == 1)?)
}

/// Whether the project can run on this version, by its pin and the lower bound of `requires-python`.
fn suits(minor: u8, tree: &Tree) -> bool {
    let oldest = || {
        let manifest: toml::Value = toml::from_str(&tree.read(&tree.root().join("pyproject.toml")).ok()?).ok()?;
        let mut bounds = manifest.get("project")?.get("requires-python")?.as_str()?.split(',').map(str::trim);
        bounds.find_map(|bound| minor_in([">=", "~=", "=="].iter().find_map(|sign| bound.strip_prefix(sign))?.trim()))
    };
    pinned(tree).is_none_or(|pinned| pinned == minor) && oldest().is_none_or(|oldest| oldest <= minor)
}

/// 12 for `3.12.1`, `python3.12` and `cpython-3.12`. `anaconda3-2023.09` names no version of Python.
fn minor_in(text: &str) -> Version {
    let digits =
        text.trim_start_matches(|c: char| c.is_ascii_alphabetic() || matches!(c, '-' | '@')).strip_prefix("3.")?;
    digits[..digits.find(|c: char| !c.is_ascii_digit()).unwrap_or(digits.len())].parse().ok()
}
