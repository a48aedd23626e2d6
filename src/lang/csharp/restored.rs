//! The assemblies that `dotnet restore` has chosen for each project, by the `project.assets.json` that it leaves.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;

use super::assemblies;
use super::projects::{Elements, WEB_SDK};
use crate::lang::Files;
use crate::lang::stubs::Catalogue;
use crate::project::{Tree, environment};

const ASSETS: &str = "obj/project.assets.json";
const BASE_FRAMEWORK: &str = "Microsoft.NETCore.App";
const WEB_FRAMEWORK: &str = "Microsoft.AspNetCore.App";
const SDK_FOLDERS: [&str; 4] =
    ["/usr/share/dotnet", "/usr/lib/dotnet", "/usr/local/share/dotnet", "C:/Program Files/dotnet"];

pub struct Restored {
    /// Every project's, taken together.
    pub assemblies: Catalogue,
    /// The projects that lack none.
    whole: Vec<PathBuf>,
}

impl Restored {
    pub fn of(files: &dyn Files) -> Arc<Self> {
        files.remember("", || {
            let projects = files.paths().iter().filter(|path| path.ends_with(".csproj"));
            let projects: Vec<PathBuf> = projects.map(|path| files.tree().root().join(path)).collect();
            let stamp_of = |project: &PathBuf| {
                let written = project.with_file_name(ASSETS).metadata().and_then(|found| found.modified()).ok();
                let elements = Elements::of(project, files);
                let named: Vec<&str> = elements.values("PackageReference").chain(elements.frameworks()).collect();
                format!("{written:?} {} {named:?}", elements.sdk())
            };
            let stamp = format!("{:?} {:?}", sdk_folders(), projects.iter().map(stamp_of).collect::<Vec<_>>());
            let lines = files.stored("assemblies", &|lines| lines.first() == Some(&stamp), &|| {
                let (mut all, mut lines) = (BTreeSet::new(), vec![stamp.clone()]);
                for project in &projects {
                    let is_whole = gather(project, files, &mut all).is_some();
                    lines.extend(is_whole.then(|| format!("whole {}", project.display())));
                }
                lines
                    .into_iter()
                    .chain(all.iter().map(|path: &PathBuf| format!("assembly {}", path.display())))
                    .collect()
            });
            let listed = |kind: &str| {
                lines.iter().filter_map(|line| line.strip_prefix(kind)).map(PathBuf::from).collect::<Vec<_>>()
            };
            let paths = listed("assembly ");
            let assemblies = Catalogue::of(&paths, files, assemblies::keys);
            Self { whole: if assemblies.count() == paths.len() { listed("whole ") } else { Vec::new() }, assemblies }
        })
    }

    pub fn is_whole(&self, project: &Path) -> bool {
        self.whole.iter().any(|whole| whole == project)
    }
}

fn sdk_folders() -> Vec<PathBuf> {
    let in_home = environment::home().map(|home| home.join(".dotnet"));
    let all = environment::path("DOTNET_ROOT").into_iter().chain(in_home).chain(SDK_FOLDERS.map(PathBuf::from));
    all.filter(|folder| folder.join("packs").is_dir()).collect()
}

fn keys(object: Option<&Value>) -> impl Iterator<Item = &String> {
    object.and_then(Value::as_object).into_iter().flat_map(|object| object.keys())
}

/// Adds a project's assemblies. None if it has more than those.
fn gather(project: &Path, files: &dyn Files, all: &mut BTreeSet<PathBuf>) -> Option<()> {
    let (tree, elements) = (files.tree(), Elements::of(project, files));
    let assets: Option<Value> =
        tree.read(&project.with_file_name(ASSETS)).ok().and_then(|text| serde_json::from_str(&text).ok());
    let part = |name: &str| assets.as_ref().and_then(|assets| assets.get(name));
    let caches: Vec<PathBuf> = keys(part("packageFolders")).map(PathBuf::from).collect();
    let is_restored = |wanted: &str| {
        keys(part("libraries")).any(|it| it.split('/').next().is_some_and(|it| it.eq_ignore_ascii_case(wanted)))
    };
    let mut is_whole = elements.values("PackageReference").all(is_restored)
        && (assets.is_some() || elements.values("ProjectReference").next().is_none());
    let mut frameworks: BTreeSet<&str> = elements.values("FrameworkReference").collect();
    frameworks.extend((elements.sdk() == WEB_SDK).then_some(WEB_FRAMEWORK));
    let targets = part("targets").and_then(Value::as_object).into_iter().flat_map(|all| all.values());
    for (package, used) in targets.filter_map(Value::as_object).flatten() {
        frameworks.extend(
            used.get("frameworkReferences").and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str),
        );
        if used.get("type").and_then(Value::as_str) == Some("package") {
            for assembly in keys(used.get("compile")).filter(|path| path.ends_with(".dll")) {
                let found = caches
                    .iter()
                    .map(|cache| cache.join(package.to_lowercase()).join(assembly))
                    .find(|it| it.is_file());
                is_whole &= found.is_some();
                all.extend(found);
            }
        }
    }
    for framework in frameworks.into_iter().filter(|framework| *framework != BASE_FRAMEWORK) {
        let found: Vec<PathBuf> =
            elements.frameworks().flat_map(|target| pack(framework, target, &caches, tree)).collect();
        is_whole &= !found.is_empty();
        all.extend(found);
    }
    is_whole.then_some(())
}

/// The reference assemblies of a shared framework for one target, from the SDK or from NuGet's cache.
fn pack(framework: &str, target: &str, caches: &[PathBuf], tree: &Tree) -> Vec<PathBuf> {
    let name = format!("{framework}.Ref");
    let installed = sdk_folders().into_iter().map(|sdk| sdk.join("packs").join(&name));
    let homes = installed.chain(caches.iter().map(|cache| cache.join(name.to_lowercase())));
    let mut folders = homes.flat_map(|home| tree.entries(&home)).map(|version| version.join("ref").join(target));
    let entries = folders.find(|folder| folder.is_dir()).map(|folder| tree.entries(&folder)).unwrap_or_default();
    entries.into_iter().filter(|path| path.extension().is_some_and(|suffix| suffix == "dll")).collect()
}
