//! The packages of a project, and which of them depend on which.

pub mod manifests;

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::{FileKind, Tree, normalize, relative_to};
use manifests::Manifest;
pub use manifests::Tool;

/// A package is known by its folder. The root is the empty one.
pub struct Workspace<'p> {
    tree: Tree,
    /// Each package's manifests. One folder may have several, as a Python package with a Rust core does.
    packages: BTreeMap<&'p str, Vec<&'p str>>,
    /// Read when first needed: most questions are about folders alone.
    manifests: OnceCell<Vec<(&'p str, Manifest)>>,
    direct: OnceCell<BTreeMap<&'p str, BTreeSet<&'p str>>>,
}

impl<'p> Workspace<'p> {
    /// `paths` are the files of `tree`. A folder with a `src` of its own is a package even with no manifest.
    pub fn new(tree: Tree, paths: impl IntoIterator<Item = &'p str>) -> Self {
        let mut packages: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        for path in paths {
            if FileKind::of(path).is_manifest() {
                packages.entry(path.rsplit_once('/').map_or("", |(folder, _)| folder)).or_default().push(path);
            } else if let Some((folder, _)) = path.split_once("/src/").filter(|_| !path.starts_with("src/")) {
                packages.entry(folder).or_default();
            }
        }
        // A manifest among tests is their input, but in .NET the tests are a project.
        packages.retain(|folder, manifests| {
            !FileKind::of_folder(folder).is_test() || manifests.iter().any(|path| Tool::of(path) == Some(Tool::DotNet))
        });
        Self { tree, packages, manifests: OnceCell::new(), direct: OnceCell::new() }
    }

    /// The innermost package at or above `path`.
    pub fn package_of(&self, path: &str) -> &'p str {
        let mut folders = std::iter::successors(Some(path), |path| Some(path.rsplit_once('/')?.0));
        folders.find_map(|folder| self.packages.get_key_value(folder)).map_or("", |(folder, _)| folder)
    }

    /// The package that a workspace tool would know by this name: its manifest's, or else its folder's.
    pub fn package_named(&self, name: &str) -> Option<&'p str> {
        let declared = self.manifests().iter().find(|(_, manifest)| manifest.is_named(name));
        let last = name.trim_end_matches('/').rsplit(['/', ':']).next()?;
        let by_folder =
            || self.packages.keys().copied().find(|it| !it.is_empty() && it.rsplit('/').next() == Some(last));
        declared.map(|(folder, _)| *folder).or_else(by_folder)
    }

    /// Whether one of the project's own packages gives itself this name.
    pub fn declares(&self, tool: Tool, name: &str) -> bool {
        self.manifests().iter().any(|(_, manifest)| manifest.tool == tool && manifest.is_named(name))
    }

    /// The packages that `package` depends on, however indirectly.
    pub fn dependencies_of(&self, package: &str) -> BTreeSet<&'p str> {
        let direct = self.direct.get_or_init(|| self.link());
        let needs = |package: &str| direct.get(package).into_iter().flatten().copied();
        let (mut found, mut pending) = (BTreeSet::new(), Vec::from_iter(needs(package)));
        while let Some(next) = pending.pop() {
            if found.insert(next) {
                pending.extend(needs(next));
            }
        }
        found
    }

    fn manifests(&self) -> &[(&'p str, Manifest)] {
        self.manifests.get_or_init(|| {
            let all = self.packages.iter().flat_map(|(folder, paths)| paths.iter().map(move |path| (*folder, *path)));
            let read = |(folder, path): (&'p str, &str)| Some((folder, Manifest::read(&self.tree, path)?));
            all.filter_map(read).collect()
        })
    }

    fn link(&self) -> BTreeMap<&'p str, BTreeSet<&'p str>> {
        let mut by_name: BTreeMap<(Tool, String), Vec<&str>> = BTreeMap::new();
        for (folder, manifest) in self.manifests() {
            for name in &manifest.names {
                by_name.entry((manifest.tool, manifest.tool.normal(name))).or_default().push(folder);
            }
        }
        let mut direct: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
        for (folder, manifest) in self.manifests() {
            let named =
                manifest.needs.iter().filter_map(|name| by_name.get(&(manifest.tool, manifest.tool.normal(name))));
            let root = self.tree.root();
            let inside = |way: &String| relative_to(root, &normalize(&root.join(folder).join(Path::new(way))));
            let placed = manifest.paths.iter().filter_map(inside).map(|path| self.package_of(&path));
            direct.entry(folder).or_default().extend(named.flatten().copied().chain(placed).filter(|it| it != folder));
        }
        direct
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn assert_app_needs(files: &[(&str, &str)], expected: &[&str]) {
        let mut tree = Tree::new(Path::new("/nowhere"));
        files.iter().for_each(|(path, text)| tree.replace(path, Some((*text).into())));
        let workspace = Workspace::new(tree, files.iter().map(|(path, _)| *path));
        assert_eq!(Vec::from_iter(workspace.dependencies_of("app")), expected);
    }

    #[test]
    fn npm_pnpm_and_yarn() {
        let files = [
            ("app/package.json", r#"{"dependencies": {"@s/lib": "workspace:*", "react": "18"}}"#),
            ("lib/package.json", r#"{"name": "@s/lib", "devDependencies": {"x": "file:../core"}}"#),
            ("core/package.json", "{}"),
            ("other/package.json", r#"{"name": "other"}"#),
        ];
        assert_app_needs(&files, &["core", "lib"]);
    }

    #[test]
    fn cargo() {
        let files = [
            (
                "app/Cargo.toml",
                "[dependencies]\nmy_lib.workspace = true\n[target.'cfg(unix)'.dev-dependencies]\nc = { path = '../core' }",
            ),
            ("lib/Cargo.toml", "[package]\nname = 'my-lib'"),
            ("core/Cargo.toml", ""),
        ];
        assert_app_needs(&files, &["core", "lib"]);
    }

    #[test]
    fn go() {
        let files = [
            ("app/go.mod", "module x/app\nrequire (\n\tx/lib v0.0.0 // indirect\n)\nreplace y => ../core\n"),
            ("lib/go.mod", "module x/lib\n"),
            ("core/go.mod", "module z\n"),
        ];
        assert_app_needs(&files, &["core", "lib"]);
    }

    #[test]
    fn uv_and_poetry() {
        let files = [
            (
                "app/pyproject.toml",
                "[project]\ndependencies = ['My_Lib[x]>=1']\n[tool.poetry.dependencies]\nc = { path = '../core' }",
            ),
            ("lib/pyproject.toml", "[project]\nname = 'my-lib'"),
            ("core/setup.py", ""),
        ];
        assert_app_needs(&files, &["core", "lib"]);
    }

    #[test]
    fn maven() {
        let app = "<project><artifactId>app</artifactId><dependencies><dependency><artifactId>l</artifactId></dependency></dependencies></project>";
        let lib = "<project><parent><artifactId>p</artifactId></parent><artifactId>l</artifactId></project>";
        assert_app_needs(&[("app/pom.xml", app), ("lib/pom.xml", lib)], &["lib"]);
    }

    #[test]
    fn gradle() {
        let files = [
            ("settings.gradle.kts", ""),
            (
                "app/build.gradle.kts",
                "implementation(project(\":core:data\"))\napi(projects.uiKit)\n// project(\":old\")",
            ),
            ("core/data/build.gradle", ""),
            ("ui-kit/build.gradle", ""),
            ("old/build.gradle", ""),
        ];
        assert_app_needs(&files, &["core/data", "ui-kit"]);
    }

    #[test]
    fn dotnet() {
        let app = r#"<Project><ItemGroup><ProjectReference Include="..\lib\Lib.csproj" /></ItemGroup></Project>"#;
        assert_app_needs(&[("app/App.csproj", app), ("lib/Lib.csproj", "<Project/>")], &["lib"]);
    }
}
