//! Where an import path leads: `go.mod`, `go.work`, `vendor` and the module cache, read without running `go`.

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use super::packages;
use super::standard::{self, Release, TOOLCHAIN};
use crate::lang::facts::{Doubt, Excuse};
use crate::lang::notes::Topic;
use crate::lang::{BUNDLED, File, Files, Located, Module};
use crate::project::paths::joined;
use crate::project::workspace::manifests::{GoDirective, go_directives};
use crate::project::{Lang, environment};

/// Folders whose packages a build step commonly writes and git commonly ignores.
const GENERATED_FOLDERS: [&str; 10] =
    ["gen", "generated", "pb", "proto", "protos", "mocks", "mock", "ent", "docs", "statik"];

pub static MODULE_CACHE: LazyLock<Option<PathBuf>> =
    LazyLock::new(|| setting("GOMODCACHE").or_else(|| Some(go_path()?.join("pkg/mod"))));

/// A variable of the environment, or one that `go env -w` saved.
fn setting(name: &str) -> Option<PathBuf> {
    let saved = || {
        let home = environment::home()?;
        let places = [".config/go/env", "Library/Application Support/go/env", "AppData/Roaming/go/env"];
        let text = places.iter().find_map(|place| std::fs::read_to_string(home.join(place)).ok())?;
        text.lines().find_map(|line| Some(line.strip_prefix(name)?.strip_prefix('=')?.into()))
    };
    environment::path(name).or_else(saved)
}

fn go_path() -> Option<PathBuf> {
    let first = setting("GOPATH").and_then(|list| std::env::split_paths(&list).next());
    first.or_else(|| Some(environment::home()?.join("go")))
}

#[derive(Clone, PartialEq)]
enum Origin {
    Folder(PathBuf),
    /// A module and its version.
    Download(String, String),
    /// The workspace's modules ask for different versions.
    Disputed,
}

/// A `go.mod` or a `go.work`.
#[derive(Default)]
struct Manifest {
    module: Option<String>,
    release: Release,
    requires: Vec<(String, String)>,
    /// Each module, the one version that is replaced if it is not all, and what takes its place.
    replaces: Vec<(String, Option<String>, Origin)>,
    uses: Vec<PathBuf>,
}

impl Manifest {
    fn read(folder: &Path, name: &str, files: &dyn Files) -> Option<Self> {
        let text = files.tree().read(&folder.join(name)).ok()?;
        let mut manifest = Self::default();
        for GoDirective { verb, words, .. } in go_directives(&text) {
            match [&[verb], &words[..]].concat()[..] {
                ["module", path] => manifest.module = Some(path.into()),
                ["go" | "toolchain", version] => {
                    manifest.release = manifest.release.max(standard::release(version).unwrap_or_default());
                }
                ["require", path, version] => manifest.requires.push((path.into(), version.into())),
                ["use", path] => manifest.uses.push(joined(folder, path)),
                ["replace", old, ref rest @ ..] => {
                    let (only, new) = match rest {
                        ["=>", new @ ..] => (None, new),
                        [only, "=>", new @ ..] => (Some(only.to_string()), new),
                        _ => continue,
                    };
                    let origin = match new {
                        [path] => Origin::Folder(joined(folder, path)),
                        [module, version] => Origin::Download(module.to_string(), version.to_string()),
                        _ => continue,
                    };
                    manifest.replaces.push((old.into(), only, origin));
                }
                _ => {}
            }
        }
        Some(manifest)
    }
}

/// The modules that take part in building one folder.
#[derive(Default)]
pub struct Build {
    /// The main module's path and folder.
    pub main: Option<(String, PathBuf)>,
    pub release: Release,
    /// A later entry overrides an earlier one.
    modules: Vec<(String, Origin)>,
    vendor: Option<PathBuf>,
}

impl Build {
    /// A downloaded module is built with the versions that the project chose, not with its own.
    pub fn of(file: &File, files: &dyn Files) -> Arc<Self> {
        let root = files.tree().root();
        let is_download = MODULE_CACHE.as_ref().is_some_and(|cache| file.path.starts_with(cache));
        let is_foreign = (is_download && !file.path.starts_with(root)) || file.path.starts_with(BUNDLED);
        Self::around(if is_foreign { root } else { file.folder() }, files)
    }

    pub fn around(folder: &Path, files: &dyn Files) -> Arc<Self> {
        let home = files.remember(&folder.to_string_lossy(), || {
            let is_home =
                |above: &&Path| ["go.mod", "go.work"].iter().any(|name| files.tree().is_file(&above.join(name)));
            Home(folder.ancestors().find(is_home).map(Path::to_path_buf))
        });
        let Some(home) = &home.0 else { return Arc::default() };
        files.remember(&home.to_string_lossy(), || Self::read(home, files))
    }

    fn read(home: &Path, files: &dyn Files) -> Self {
        let workspace = home.ancestors().find_map(|above| Some((above, Manifest::read(above, "go.work", files)?)));
        let is_member = |(above, work): &(&Path, Manifest)| *above == home || work.uses.iter().any(|used| used == home);
        let (top, work) = workspace.filter(is_member).unwrap_or((home, Manifest::default()));
        let folders = work.uses.iter().map(PathBuf::as_path).filter(|used| *used != home).chain([home]);
        let members: Vec<_> = folders.filter_map(|used| Some((used, Manifest::read(used, "go.mod", files)?))).collect();
        let vendor = Some(top.join("vendor")).filter(|vendor| files.tree().is_dir(vendor));
        let mut build = Self { release: work.release, vendor, ..Self::default() };
        for (path, version) in members.iter().flat_map(|(_, manifest)| &manifest.requires) {
            let origin = Origin::Download(path.clone(), version.clone());
            let is_disputed =
                members.len() > 1 && build.modules.iter().any(|(other, chosen)| other == path && *chosen != origin);
            build.modules.push((path.clone(), if is_disputed { Origin::Disputed } else { origin }));
        }
        let is_required = |module: &String, version: &String| {
            members.iter().any(|(_, manifest)| manifest.requires.iter().any(|it| (&it.0, &it.1) == (module, version)))
        };
        for manifest in members.iter().map(|(_, manifest)| manifest).chain([&work]) {
            // A replacement of one version beats one of all, in whichever order they stand.
            let (of_one, of_all): (Vec<_>, Vec<_>) = manifest.replaces.iter().partition(|(_, only, _)| only.is_some());
            let applying = of_all
                .into_iter()
                .chain(of_one)
                .filter(|(module, only, _)| only.as_ref().is_none_or(|only| is_required(module, only)));
            build.modules.extend(applying.map(|(module, _, origin)| (module.clone(), origin.clone())));
        }
        for (folder, manifest) in members {
            build.release = build.release.max(manifest.release);
            let Some(module) = manifest.module else { continue };
            build.modules.push((module.clone(), Origin::Folder(folder.into())));
            if folder == home {
                build.main = Some((module, folder.into()));
            }
        }
        build
    }

    /// Each module that is not part of the project, and whether its source is on this machine.
    pub fn dependencies(&self, files: &dyn Files) -> impl Iterator<Item = (&str, bool)> {
        self.modules.iter().filter(|(_, origin)| !matches!(origin, Origin::Folder(_))).map(move |(path, origin)| {
            let vendored = self.vendor.as_ref().map(|vendor| vendor.join(path));
            (path.as_str(), vendored.into_iter().chain(origin.folder()).any(|folder| files.tree().is_dir(&folder)))
        })
    }

    pub fn stands_alone(&self) -> bool {
        self.main.is_some() && self.modules.len() == 1
    }

    /// The release that `file` needs, by its module and by its build tags.
    pub fn release_for(&self, file: &File) -> Release {
        file.facts.noted(Topic::Release).filter_map(standard::release).fold(self.release, Release::max)
    }
}

/// The nearest folder with a manifest.
struct Home(Option<PathBuf>);

impl Origin {
    fn folder(&self) -> Option<PathBuf> {
        match self {
            Self::Folder(folder) => Some(folder.clone()),
            Self::Download(module, version) => {
                let escape =
                    |c: char| c.is_ascii_uppercase().then_some('!').into_iter().chain([c.to_ascii_lowercase()]);
                Some(
                    MODULE_CACHE
                        .as_ref()?
                        .join(format!("{module}@{version}").chars().flat_map(escape).collect::<String>()),
                )
            }
            Self::Disputed => None,
        }
    }
}

pub fn locate<'i>(import: &str, from: &File, files: &dyn Files) -> Located<'i> {
    let found = |place: PathBuf| {
        // A package's own tests see what its other test files add to it.
        let tester = (packages::is_test(&from.path) && place == from.folder()).then(|| from.path.clone());
        let places = std::iter::once(place).chain(tester).collect();
        Located::Module(Module { lang: Lang::Go, name: import.into(), places })
    };
    let has_code = |folder: &PathBuf| !packages::listing(folder, files).sources.is_empty();
    if import == "C" || import.is_empty() || import.starts_with('/') {
        return Located::Unknown;
    }
    if import.starts_with('.') {
        return Some(joined(from.folder(), import)).filter(has_code).map_or(Located::Unknown, found);
    }
    if from.path.starts_with(BUNDLED) {
        return if standard::has_package(import) { found(standard::stub_path(import)) } else { Located::Unknown };
    }
    let build = Build::of(from, files);
    if let Some((_, sources)) = build.main.as_ref().filter(|(module, _)| module == "std") {
        let places = [sources.join(import), sources.join("vendor").join(import)];
        return places.into_iter().find(has_code).map_or(Located::Unknown, found);
    }
    let first = import.split('/').next().unwrap_or_default();
    if !first.contains('.') {
        let toolchain = TOOLCHAIN.as_ref().filter(|toolchain| toolchain.release >= build.release_for(from));
        match toolchain.map(|toolchain| toolchain.root.join("src").join(import)).filter(has_code) {
            Some(folder) if !import.starts_with("cmd/") => return found(folder),
            _ if standard::has_package(import) => return found(standard::stub_path(import)),
            _ => {}
        }
    }
    let mut owners: Vec<(&str, &Origin)> = Vec::new();
    for (module, origin) in build.modules.iter().rev() {
        let rest = import.strip_prefix(module).filter(|rest| rest.is_empty() || rest.starts_with('/'));
        let rest = rest.map(|rest| rest.trim_start_matches('/'));
        owners.extend(rest.filter(|rest| owners.iter().all(|(other, _)| other != rest)).map(|rest| (rest, origin)));
    }
    owners.sort_by_key(|(rest, _)| rest.len());
    let is_local = matches!(owners.first(), Some((_, Origin::Folder(_))));
    let vendored = build.vendor.as_ref().filter(|_| !is_local).map(|vendor| vendor.join(import));
    let in_modules = owners.iter().filter_map(|(rest, origin)| Some(joined(&origin.folder()?, rest)));
    if let Some(folder) = vendored.into_iter().chain(in_modules).find(has_code) {
        return found(folder);
    }
    match owners.first() {
        Some((rest, origin)) => match origin.folder().filter(|home| files.tree().is_dir(home)) {
            Some(home) => absent_from_module(import, rest, &home, is_local, from, files),
            None => Located::Unknown,
        },
        None if build.main.is_none() && packages_below(first).is_empty() => {
            let in_go_path =
                from.folder().ancestors().filter(|above| above.ends_with("src")).map(|src| src.join(import));
            in_go_path.into_iter().find(has_code).map_or(Located::Unknown, found)
        }
        None if first.contains('.') => Located::Uninstalled(import.into()),
        // A tag may select another toolchain's library, and the stubs leave out internal packages.
        None if from.facts.has_note(Topic::Tagged) || first == "internal" && !build.stands_alone() => Located::Unknown,
        None => Located::Absent {
            missing: import.into(),
            present: standard::packages("").map(String::from).collect(),
            doubt: (build.release > standard::stub_release()).then_some(Doubt::Warn(Excuse::Unread)),
        },
    }
}

fn packages_below(first: &str) -> Vec<&'static str> {
    standard::packages(first).filter(|path| path.split('/').next() == Some(first)).collect()
}

fn absent_from_module<'i>(
    import: &str,
    rest: &str,
    home: &Path,
    is_local: bool,
    from: &File,
    files: &dyn Files,
) -> Located<'i> {
    if packages::is_ignored(from) {
        return Located::Unknown;
    }
    let folder = joined(home, rest);
    if files.tree().is_in_absent_submodule(&folder) {
        return Located::InAbsentSubmodule;
    }
    let beside = files.tree().entries(folder.parent().unwrap_or(home));
    let parent = import.rsplit_once('/').map_or("", |(parent, _)| parent);
    let present = beside.iter().filter(|entry| files.tree().is_dir(entry)).filter_map(|entry| entry.file_name());
    let may_be_generated = rest.split('/').any(|part| GENERATED_FOLDERS.contains(&part))
        || packages::listing(&folder, files).awaits_generation;
    let doubt = match is_local {
        true => may_be_generated.then_some(Doubt::Warn(Excuse::Generated)),
        // It may be a module of its own that is not required yet.
        false => Some(Doubt::Warn(Excuse::Unread)),
    };
    let present = present.map(|name| format!("{parent}/{}", name.to_string_lossy())).collect();
    Located::Absent { missing: import.into(), present, doubt }
}
