//! The Python environment that a file runs in, found by reading and never by starting an interpreter.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::typeshed::Version;
use crate::lang::{File, Files};
use crate::project::{Tree, environment, normalize};

const FOLDER_NAMES: [&str; 3] = [".venv", "venv", "env"];

#[derive(Default)]
pub struct Environment {
    pub prefix: Option<PathBuf>,
    pub version: Version,
    pub site_packages: Option<PathBuf>,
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
            let active =
                || ["VIRTUAL_ENV", "CONDA_PREFIX"].into_iter().filter_map(environment::path).find(is_environment);
            Prefix(own.or_else(|| local.find(is_environment)).or_else(active))
        });
        let key = prefix.0.as_deref().unwrap_or(root).to_string_lossy().into_owned();
        files.remember(&key, || prefix.0.as_deref().map_or_else(|| Self::bare(tree), |prefix| Self::at(prefix, tree)))
    }

    fn bare(tree: &Tree) -> Self {
        let pinned = tree.read(&tree.root().join(".python-version")).ok();
        Self {
            version: pinned.filter(|text| text.trim().lines().count() == 1).and_then(|text| minor_in(&text)),
            ..Self::default()
        }
    }

    fn at(prefix: &Path, tree: &Tree) -> Self {
        let versioned = tree.entries(&prefix.join("lib")).into_iter().filter(|folder| !folder.is_symlink());
        let site =
            versioned.chain([prefix.join("Lib")]).map(|folder| folder.join("site-packages")).find(|site| site.is_dir());
        let configured = || {
            let config = tree.read(&prefix.join("pyvenv.cfg")).ok()?;
            minor_in(config.lines().find(|line| line.starts_with("version"))?)
        };
        let version =
            site.as_ref().and_then(|site| minor_in(site.parent()?.file_name()?.to_str()?)).or_else(configured);
        Self { prefix: Some(prefix.to_path_buf()), version, site_packages: site }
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

fn minor_in(text: &str) -> Version {
    let digits = &text[text.find("3.")? + 2..];
    digits[..digits.find(|c: char| !c.is_ascii_digit()).unwrap_or(digits.len())].parse().ok()
}
