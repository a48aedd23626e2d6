//! The registries, and the names that are well known in each.

use crate::project::Lang;
use crate::table::Table;

const PYTHON_IMPORTS: Table = Table::lines(include_str!("../../config/packages/python-imports.txt"));
/// Modules that the program which runs the code supplies.
const HOSTED: &str = "bpy bmesh mathutils gdb lldb sublime sublime-plugin uwsgi vim machine micropython pyodide js \
    -typeshed --main-- --builtin-- vscode electron k6 bun atom meteor pnpapi";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Ecosystem {
    Python,
    Npm,
    Cargo,
    Go,
}

impl Ecosystem {
    pub fn of(lang: Lang) -> Option<Self> {
        match lang {
            Lang::Python => Some(Self::Python),
            Lang::JavaScript | Lang::TypeScript => Some(Self::Npm),
            Lang::Rust => Some(Self::Cargo),
            Lang::Go => Some(Self::Go),
            _ => None,
        }
    }

    fn table(self) -> Table {
        Table::lines(match self {
            Self::Python => include_str!("../../config/packages/pypi.txt"),
            Self::Npm => include_str!("../../config/packages/npm.txt"),
            Self::Cargo => include_str!("../../config/packages/crates.txt"),
            Self::Go => include_str!("../../config/packages/go.txt"),
        })
    }

    /// The one spelling of all those that the registry takes for the same name.
    pub fn normal(self, name: &str) -> String {
        match self {
            Self::Python | Self::Cargo => name.to_ascii_lowercase().replace(['_', '.'], "-"),
            Self::Npm | Self::Go => name.to_ascii_lowercase(),
        }
    }

    pub fn is_lock_file(self, name: &str) -> bool {
        match self {
            Self::Python => matches!(
                name,
                "uv.lock"
                    | "poetry.lock"
                    | "pdm.lock"
                    | "Pipfile.lock"
                    | "pylock.toml"
                    | "pixi.lock"
                    | "requirements.lock"
            ),
            Self::Npm => matches!(
                name,
                "package-lock.json" | "npm-shrinkwrap.json" | "yarn.lock" | "pnpm-lock.yaml" | "bun.lock" | "deno.lock"
            ),
            Self::Cargo => name == "Cargo.lock",
            Self::Go => matches!(name, "go.sum" | "go.work.sum"),
        }
    }

    /// Whether a file can declare packages.
    pub fn declares_in(self, path: &str) -> bool {
        let name = path.rsplit('/').next().unwrap_or(path);
        super::manifests::Kind::of_path(path).is_some_and(|kind| kind.ecosystem() == self)
            || match self {
                Self::Python => matches!(
                    name,
                    "setup.py"
                        | "setup.cfg"
                        | "Pipfile"
                        | "environment.yml"
                        | "environment.yaml"
                        | "tox.ini"
                        | "noxfile.py"
                        | "pixi.toml"
                ),
                Self::Npm => matches!(name, "deno.json" | "deno.jsonc" | "jsr.json" | "import_map.json" | "bower.json"),
                Self::Cargo | Self::Go => false,
            }
    }

    pub fn is_well_known(self, name: &str) -> bool {
        let name = self.normal(name);
        let typed = name
            .strip_prefix("@types/")
            .or(name.strip_prefix("types-"))
            .is_some_and(|inner| self.table().get(inner) == Some("top"));
        typed || self.prefixes(&name).any(|name| self.table().has(name))
    }

    /// A Go import path lies within a module. Any other name is only itself.
    pub fn prefixes(self, name: &str) -> impl Iterator<Item = &str> {
        let inner = name.match_indices('/').filter(move |_| self == Self::Go).map(|(at, _)| &name[..at]);
        inner.skip(1).chain([name])
    }

    pub fn is_hosted(self, import: &str) -> bool {
        import.contains([':', '!', '$', '?', '~', '#']) || HOSTED.split(' ').any(|name| name == self.normal(import))
    }

    /// The site generator whose bundler gives an import as an alias: `@theme/Layout`, `@docusaurus/Link`.
    pub fn aliased_by(self, import: &str) -> Option<&'static str> {
        let (scope, name) = import.split_once('/').filter(|_| self == Self::Npm)?;
        // A package's name has no capitals: `@docusaurus/types` is one.
        let is_module = name.contains(char::is_uppercase) || matches!(name, "router" | "constants");
        let is_alias = matches!(scope, "@site" | "@generated" | "@theme" | "@theme-original" | "@theme-init")
            || (scope == "@docusaurus" && is_module);
        is_alias.then_some("@docusaurus/core")
    }

    /// The packages that are known to be imported under a name.
    pub fn providers(self, import: &str) -> Vec<String> {
        let listed = PYTHON_IMPORTS.get(&import.to_ascii_lowercase()).filter(|_| self == Self::Python);
        listed.into_iter().flat_map(|names| names.split(' ')).map(str::to_owned).chain([self.normal(import)]).collect()
    }

    /// The popular name that an unknown one is easily mistaken for.
    pub fn near_miss(self, name: &str) -> Option<String> {
        let name = self.normal(name);
        if let [provider, _, ..] = &self.providers(&name.replace('-', "_"))[..] {
            return Some(provider.clone());
        }
        let bare = |name: &str| name.replace(['-', '_', '.'], "");
        let undecorated = ["python-", "python3-", "py", "node-"].iter().filter_map(|prefix| name.strip_prefix(prefix));
        let undecorated: Vec<&str> = undecorated
            .chain(["-python", "-py", "-js", ".js", "js", "-rs"].iter().filter_map(|suffix| name.strip_suffix(suffix)))
            .collect();
        let distance = |popular: &str| {
            let own = self
                .prefixes(&name)
                .find(|prefix| prefix.matches('/').count() == popular.matches('/').count())
                .unwrap_or(&name);
            let allowed = if own.len() >= 10 { 2 } else { usize::from(own.len() >= 5) };
            let edits =
                (own.len().abs_diff(popular.len()) <= 2).then(|| strsim::osa_distance(&bare(own), &bare(popular)));
            edits
                .filter(|edits| *edits <= allowed)
                .or((popular.len() > 3 && undecorated.contains(&popular)).then_some(2))
        };
        let popular = self.table().starting_with("").filter(|(_, tier)| *tier == "top");
        popular
            .filter_map(|(popular, _)| Some((distance(popular)?, popular)))
            .min()
            .map(|(_, popular)| popular.to_owned())
    }
}
