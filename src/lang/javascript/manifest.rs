//! What `package.json` and `tsconfig.json` say about a folder.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;

use crate::lang::Files;
use crate::project::Checkout;
use crate::project::paths::joined;

const DEPENDENCY_KEYS: [&str; 4] = ["dependencies", "devDependencies", "peerDependencies", "optionalDependencies"];
/// Configs that extend or refer to one another further than this form a cycle.
const DEEPEST_CONFIG: usize = 8;

/// Everything that the manifests in a folder and above it declare.
#[derive(Default, Clone)]
pub struct Settings {
    pub dependencies: BTreeSet<String>,
    pub has_workspaces: bool,
    /// The patterns of `paths`, each with its targets as absolute paths.
    pub aliases: Vec<(String, Vec<PathBuf>)>,
    pub base_urls: Vec<PathBuf>,
    /// The packages whose global declarations `types` asks for.
    pub types: BTreeSet<String>,
    /// `lib`, in lower case.
    pub libs: BTreeSet<String>,
    /// `checkJs`
    pub checks_javascript: bool,
    /// `customConditions`, which a package's `exports` are matched against too.
    pub conditions: Vec<String>,
    /// `moduleResolution` is `bundler`, which has no `node` condition.
    pub is_for_bundler: bool,
    /// The configs that it refers to are some for a bundler and some for Node.
    pub is_for_both: bool,
    /// `moduleSuffixes`: with `.ios`, `./button` may mean `button.ios.ts`.
    pub module_suffixes: Vec<String>,
    /// The folder of the config that was found first, which `${configDir}` stands for.
    config_folder: Option<PathBuf>,
    /// With `rootDirs`, a relative import may lead to another folder.
    pub merges_folders: bool,
    /// The files that the configs list for compiling, where they name one exactly.
    pub listed: Vec<PathBuf>,
}

/// A JSON file that may hold comments; null if it cannot be read.
pub fn json(path: &Path, files: &dyn Files) -> Arc<Value> {
    files.remember(&format!("json {}", path.display()), || {
        let parse = |text: &str| jsonc_parser::parse_to_serde_value::<Value>(text, &Default::default()).ok();
        files.tree().read(path).ok().and_then(|text| parse(&text)).unwrap_or_default()
    })
}

pub fn dependencies(manifest: &Value) -> impl Iterator<Item = &String> {
    DEPENDENCY_KEYS.iter().filter_map(|key| manifest[key].as_object()).flat_map(|listed| listed.keys())
}

/// `folder` and those above it, as far as the repository or else the file system goes.
pub fn upward<'p>(folder: &'p Path, files: &dyn Files) -> Vec<&'p Path> {
    let is_top = |folder: &Path| folder == files.tree().top() && Checkout::at(folder).is_some();
    let count = folder.ancestors().position(is_top).map_or(usize::MAX, |top| top + 1);
    folder.ancestors().take(count).collect()
}

pub fn settings(folder: &Path, files: &dyn Files) -> Arc<Settings> {
    files.remember(&folder.to_string_lossy(), || {
        let mut settings = Settings::default();
        let mut has_config = false;
        for folder in upward(folder, files) {
            let manifest = json(&folder.join("package.json"), files);
            settings.dependencies.extend(dependencies(&manifest).cloned());
            settings.has_workspaces |=
                !manifest["workspaces"].is_null() || files.tree().is_file(&folder.join("pnpm-workspace.yaml"));
            for name in ["tsconfig.json", "jsconfig.json"].into_iter().filter(|_| !has_config).collect::<Vec<_>>() {
                has_config |= settings.read_config(&folder.join(name), DEEPEST_CONFIG, files);
            }
        }
        settings
    })
}

fn strings(value: &Value) -> impl Iterator<Item = &str> {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter().filter_map(Value::as_str)
}

impl Settings {
    /// Takes in a config with those that it extends and refers to. An import need work under only one of them.
    fn read_config(&mut self, path: &Path, depth: usize, files: &dyn Files) -> bool {
        let config = json(path, files);
        let Some(folder) = path.parent().filter(|_| config.is_object() && depth > 0) else { return false };
        let top = self.config_folder.get_or_insert_with(|| folder.into()).to_string_lossy().into_owned();
        let joined = |folder: &Path, relative: &str| joined(folder, &relative.replace("${configDir}", &top));
        let (options, earlier_aliases) = (&config["compilerOptions"], self.aliases.len());
        for parent in strings(&config["extends"]) {
            let stores = folder.ancestors().map(|folder| folder.join("node_modules"));
            let places = [folder.to_path_buf()].into_iter().chain(stores).map(|place| joined(&place, parent));
            let mut spellings =
                places.flat_map(|it| [it.clone(), it.with_added_extension("json"), it.join("tsconfig.json")]);
            spellings.any(|parent| self.read_config(&parent, depth - 1, files));
        }
        let own_base = options["baseUrl"].as_str().map(|base| joined(folder, base));
        let base = own_base.clone().or_else(|| self.base_urls.last().cloned()).unwrap_or_else(|| folder.into());
        self.base_urls.extend(own_base);
        for (pattern, targets) in options["paths"].as_object().into_iter().flatten() {
            let targets = strings(targets).flat_map(|target| [joined(&base, target), joined(folder, target)]);
            self.aliases.insert(earlier_aliases, (pattern.clone(), targets.collect()));
        }
        self.types.extend(strings(&options["types"]).map(String::from));
        if options["lib"].is_array() && depth == DEEPEST_CONFIG {
            self.libs.clear();
        }
        self.libs.extend(strings(&options["lib"]).map(str::to_lowercase));
        self.checks_javascript = options["checkJs"].as_bool().unwrap_or(self.checks_javascript);
        self.conditions.extend(strings(&options["customConditions"]).map(String::from));
        self.module_suffixes.extend(strings(&options["moduleSuffixes"]).map(String::from));
        if let Some(resolution) = options["moduleResolution"].as_str() {
            self.is_for_bundler = resolution.eq_ignore_ascii_case("bundler");
        } else if options["module"].as_str().is_some_and(|module| module.eq_ignore_ascii_case("preserve")) {
            self.is_for_bundler = true;
        }
        self.merges_folders |= !options["rootDirs"].is_null();
        let listed = strings(&config["include"]).chain(strings(&config["files"]));
        self.listed
            .extend(listed.filter(|name| name.ends_with(".d.ts") && !name.contains('*')).map(|it| joined(folder, it)));
        // Only the configs beside it share its files; the others have folders of their own.
        let references = config["references"].as_array().into_iter().flatten().filter_map(|it| it["path"].as_str());
        let mut kinds = BTreeSet::new();
        for other in references.map(|other| joined(folder, other)).filter(|other| other.parent() == Some(folder)) {
            kinds.extend(self.read_config(&other, depth.min(3) - 1, files).then_some(self.is_for_bundler));
        }
        self.is_for_both |= kinds.len() > 1;
        true
    }

    pub fn declares(&self, package: &str) -> bool {
        self.dependencies.contains(package)
            || self.dependencies.contains(&types_package(package))
            || self.types.iter().any(|listed| package_of(listed) == package)
    }
}

/// `@scope/name` or `name`, without the path below it.
pub fn package_of(specifier: &str) -> &str {
    let slashes = usize::from(specifier.starts_with('@'));
    specifier.match_indices('/').nth(slashes).map_or(specifier, |(end, _)| &specifier[..end])
}

pub fn types_package(package: &str) -> String {
    format!("@types/{}", package.trim_start_matches('@').replace('/', "__"))
}

/// The folder of an installed package.
pub fn installed(package: &str, from: &Path) -> Option<PathBuf> {
    from.ancestors().map(|folder| folder.join("node_modules").join(package)).find(|place| place.is_dir())
}

/// What the `*` of a pattern stands for in `text`.
pub fn starred<'t>(pattern: &str, text: &'t str) -> Option<&'t str> {
    match pattern.split_once('*') {
        Some((before, after)) => text.strip_prefix(before)?.strip_suffix(after),
        None => (pattern == text).then_some(""),
    }
}
