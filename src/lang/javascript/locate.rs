//! Where an import leads: beside the file, through `paths`, to a workspace, to Node, or into `node_modules`.

use std::path::{Path, PathBuf};

use oxc_resolver::{ResolveOptions, Resolver};
use rustc_hash::FxHashMap;

use super::extract::{ASSIGNED, EXPORTS};
use super::manifest::{self, Settings, installed, package_of, starred, types_package};
use super::{bundled, entry_points, host_types, load};
use crate::lang::facts::{Doubt, Excuse};
use crate::lang::notes::Topic;
use crate::lang::unread::ignore_files;
use crate::lang::{File, Files, Located, Module};
use crate::project::Lang;
use crate::project::paths::joined;
use std::sync::Arc;

const TYPED_FIRST: [&str; 6] = ["ts", "tsx", "d.ts", "js", "jsx", "json"];
const PLAIN_FIRST: [&str; 6] = ["js", "jsx", "json", "ts", "tsx", "d.ts"];
/// Folders that a build fills.
const BUILT: [&str; 9] = ["dist", "build", "out", "generated", "__generated__", "_generated", "gen", "target", "pkg"];
/// Packages that bundle an application for the browser.
const BUNDLERS: [&str; 8] = ["vite", "webpack", "parcel", "next", "nuxt", "astro", "react-scripts", "@rspack/core"];

#[derive(Clone)]
enum Target {
    File(PathBuf),
    /// A source file that is likely, but not known, to be what the package in this folder builds its entry from.
    Guessed {
        file: PathBuf,
        package: PathBuf,
    },
    /// Where it should have been.
    Missing(PathBuf),
    Uninstalled,
    Unknown,
}

pub fn locate<'i>(import: &str, from: &'i File, files: &'i dyn Files) -> Located<'i> {
    let (of_node, mut types) = (import.strip_prefix("node:").unwrap_or(import), None);
    let file = match bundled(&format!("node/{of_node}"), files) {
        Some(file) if import.starts_with("node:") || !is_replaceable(import, from, files) => {
            types = host_types::of_node_module(of_node, file, from, files);
            Some(file)
        }
        _ => match &*remembered_target(import, from, files) {
            // A component's exports are made by its compiler.
            Target::File(path) if path.extension().is_some_and(|it| it == "vue" || it == "svelte") => None,
            Target::File(path) | Target::Guessed { file: path, .. } => load(path, files),
            Target::Missing(path) => return absent(path, from, files),
            Target::Uninstalled => return Located::Uninstalled(package_of(import).into()),
            Target::Unknown => None,
        },
    };
    // A package's JavaScript is built code, which tells too little.
    let Some(file) = file.filter(|file| !file.is_library || file.lang == Lang::TypeScript) else {
        return Located::Unknown;
    };
    let is_required = || from.facts.noted(Topic::Requires).any(|required| required == import);
    match file.facts.named(EXPORTS, ASSIGNED) {
        assigned if assigned.is_empty() || !is_required() => Located::Module(Module {
            lang: file.lang,
            name: import.into(),
            places: [file.path.clone()].into_iter().chain(types).collect(),
        }),
        &[only] if file.facts[EXPORTS].doubt.is_none() => {
            Located::Value(file.expr(file.facts[only].value.unwrap_or_default()))
        }
        _ => Located::Unknown,
    }
}

fn remembered_target(import: &str, from: &File, files: &dyn Files) -> Arc<Target> {
    let key = format!("{} {} {import}", from.lang.name(), from.folder().display());
    files.remember(&key, || target(import, from, files))
}

/// The folder of the project's package that an import names, if the source of its entry is only a guess.
pub fn guessed_package(import: &str, from: &File, files: &dyn Files) -> Option<PathBuf> {
    if let Target::Guessed { package, .. } = &*remembered_target(import, from, files) {
        Some(package.clone())
    } else {
        None
    }
}

/// Whether a name of one of Node's modules may mean something else here.
fn is_replaceable(import: &str, from: &File, files: &dyn Files) -> bool {
    if ["test", "sqlite", "sea", "quic", "ffi"].contains(&package_of(import)) {
        return true;
    }
    if from.is_library {
        return false;
    }
    let settings = manifest::settings(from.folder(), files);
    let is_below = |base: &PathBuf| find_file(&base.join(import), from, files).is_some();
    settings.aliases.iter().any(|(pattern, _)| pattern == import) || settings.base_urls.iter().any(is_below)
}

fn target(import: &str, from: &File, files: &dyn Files) -> Target {
    // Schemes, queries, loaders and absolute paths belong to a bundler or a server.
    if import.is_empty() || import.contains([':', '?', '!', '\\']) || import.starts_with('/') {
        return Target::Unknown;
    }
    if matches!(import.split('/').next(), Some("." | "..")) {
        // SvelteKit and React Router write these for each route, into a folder that `rootDirs` merges in.
        if import.split('/').any(|part| matches!(part, "$types" | "$types.js" | "+types")) {
            return Target::Unknown;
        }
        let path = joined(from.folder(), import);
        let is_folder = import.ends_with(['/', '.']);
        let found = if is_folder { as_folder(&path, from, files) } else { find_file(&path, from, files) };
        return found.map_or(Target::Missing(path), Target::File);
    }
    if from.is_library {
        return in_packages(import, from, files).map_or(Target::Unknown, Target::File);
    }
    let settings = manifest::settings(from.folder(), files);
    let aliased = aliased(import, &settings);
    let based = settings.base_urls.iter().map(|base| joined(base, import));
    if let Some(path) = aliased.iter().cloned().chain(based).find_map(|path| find_file(&path, from, files)) {
        return Target::File(path);
    }
    let package = package_of(import);
    if let Some(path) = in_packages(import, from, files) {
        let is_ours = !path.iter().any(|part| part == "node_modules");
        // What a workspace's last build left may be older than its source.
        if !is_ours || !is_built(&path, files) {
            return Target::File(path);
        }
    }
    if let Some(folder) = own_package(package, from, &settings, files) {
        return source_of(&folder, import, from, files);
    }
    let is_installed = [package, &types_package(package)].iter().any(|name| installed(name, from.folder()).is_some());
    let is_package_name = package.trim_start_matches('@').starts_with(|c: char| c.is_ascii_alphanumeric());
    if is_installed {
        Target::Unknown
    } else if settings.declares(package) {
        Target::Uninstalled
    } else if is_declared(import, files) {
        Target::Unknown
    } else if let Some(path) = aliased.into_iter().next().filter(|_| !matches_all(import, &settings)) {
        Target::Missing(path)
    } else if is_package_name && !settings.base_urls.iter().any(|base| files.tree().is_dir(&base.join(package))) {
        Target::Uninstalled
    } else {
        Target::Unknown
    }
}

/// The targets of the patterns that match, the most exact first.
fn aliased(import: &str, settings: &Settings) -> Vec<PathBuf> {
    let mut matches: Vec<_> =
        settings.aliases.iter().filter_map(|(pattern, targets)| Some((starred(pattern, import)?, targets))).collect();
    matches.sort_by_key(|(rest, _)| rest.len());
    let fill = |target: &PathBuf, rest| joined(Path::new(""), &target.to_string_lossy().replacen('*', rest, 1));
    matches.iter().flat_map(|&(rest, targets)| targets.iter().map(move |target| fill(target, rest))).collect()
}

/// Whether only a pattern that packages match too, such as `*`, matches.
fn matches_all(import: &str, settings: &Settings) -> bool {
    let mut matching = settings.aliases.iter().filter(|(pattern, _)| starred(pattern, import).is_some());
    matching.all(|(pattern, _)| matches!(pattern.as_str(), "*" | "@*"))
}

/// Whether a `declare module` of the project covers the import.
fn is_declared(import: &str, files: &dyn Files) -> bool {
    let patterns = files.remember("declared modules", || {
        let declaring = files.mentioning("declare", Lang::TypeScript);
        declaring.iter().flat_map(|file| file.facts.noted(Topic::DeclaresModule)).map(String::from).collect::<Vec<_>>()
    });
    patterns.iter().any(|pattern| starred(pattern, import).is_some())
}

fn find_file(path: &Path, from: &File, files: &dyn Files) -> Option<PathBuf> {
    as_file(path, from, files).or_else(|| as_folder(path, from, files))
}

/// A folder whose `package.json` names an entry that is not there yet stands for that manifest, which has no facts.
fn as_folder(folder: &Path, from: &File, files: &dyn Files) -> Option<PathBuf> {
    let path = folder.join("package.json");
    let manifest = manifest::json(&path, files);
    let types = manifest["types"].as_str().filter(|_| from.lang == Lang::TypeScript);
    let entry = types.or(manifest["main"].as_str()).unwrap_or("index");
    as_file(&joined(folder, entry), from, files).or_else(|| manifest.is_object().then_some(path))
}

fn as_file(path: &Path, from: &File, files: &dyn Files) -> Option<PathBuf> {
    let is_typed = from.lang == Lang::TypeScript;
    let suffixes = if is_typed { TYPED_FIRST } else { PLAIN_FIRST };
    let sources: &[&str] = match path.extension().and_then(|suffix| suffix.to_str()) {
        Some("js" | "jsx") => &["ts", "tsx", "d.ts", "jsx"],
        Some("mjs") => &["mts", "d.mts"],
        Some("cjs") => &["cts", "d.cts"],
        Some("ts") => &["d.ts"],
        _ => &[],
    };
    let as_written = std::iter::once(path.to_path_buf());
    let candidates = (as_written.clone().filter(|_| !is_typed))
        .chain(sources.iter().map(|suffix| path.with_extension(suffix)))
        .chain(as_written)
        .chain(suffixes.iter().map(|suffix| path.with_added_extension(suffix)))
        // With `allowArbitraryExtensions`, `app.d.css.ts` describes `app.css`.
        .chain(
            path.extension()
                .map(|suffix| path.with_extension("d").with_added_extension(suffix).with_added_extension("ts")),
        );
    let settings = (is_typed && !from.is_library).then(|| manifest::settings(from.folder(), files));
    let variants = settings.iter().flat_map(|settings| &settings.module_suffixes).flat_map(|variant| {
        let stem = if sources.is_empty() { path.to_path_buf() } else { path.with_extension("") };
        ["ts", "tsx", "d.ts"].map(|suffix| PathBuf::from(format!("{}{variant}.{suffix}", stem.display())))
    });
    variants.chain(candidates).find(|candidate| files.tree().is_file(candidate))
}

/// Each set of conditions under which a package's `exports` may be read for this import.
fn condition_sets(import: &str, from: &File, files: &dyn Files) -> Vec<Vec<String>> {
    let is_required = from.facts.noted(Topic::Requires).any(|required| required == import);
    let style = if is_required || from.path.extension().is_some_and(|it| it == "cts") { "require" } else { "import" };
    // A library's own imports are resolved as the project's are.
    let settings = manifest::settings(if from.is_library { files.tree().root() } else { from.folder() }, files);
    let has_bundler = settings.is_for_bundler || BUNDLERS.iter().any(|it| settings.declares(it));
    let is_node: &[bool] = match from.lang {
        _ if style == "require" => &[true],
        _ if settings.is_for_both => &[true, false],
        Lang::TypeScript => &[!settings.is_for_bundler],
        // Plain JavaScript beside a bundled application is as likely a script for Node.
        _ if has_bundler => &[true, false],
        _ => &[true],
    };
    let set = |is_node: &bool| {
        let standard = ["types", style].into_iter().chain(is_node.then_some("node"));
        standard.map(String::from).chain(settings.conditions.iter().cloned()).collect()
    };
    is_node.iter().map(set).collect()
}

/// The answer under the conditions of an import, if all that may be in force give the same.
fn agreed<T: PartialEq>(import: &str, from: &File, files: &dyn Files, answer: impl Fn(&[String]) -> T) -> Option<T> {
    let mut answers: Vec<T> = condition_sets(import, from, files).iter().map(|set| answer(set)).collect();
    answers.dedup();
    answers.pop().filter(|_| answers.is_empty())
}

fn in_packages(import: &str, from: &File, files: &dyn Files) -> Option<PathBuf> {
    let resolve = |conditions: &[String]| {
        let options =
            || ResolveOptions { condition_names: conditions.to_vec(), node_path: false, ..Default::default() };
        let resolver = files.remember(&conditions.join(" "), || Resolver::new(options()));
        Some(resolver.resolve_dts(&from.path, import).ok()?.into_path_buf())
    };
    agreed(import, from, files, resolve)?.filter(|path| files.tree().is_file(path))
}

/// The folder of the project's own package of this name.
fn own_package(package: &str, from: &File, settings: &Settings, files: &dyn Files) -> Option<PathBuf> {
    let name_in =
        |folder: &Path| manifest::json(&folder.join("package.json"), files)["name"].as_str().map(String::from);
    let around = manifest::upward(from.folder(), files);
    if let Some(folder) = around.into_iter().find(|folder| name_in(folder).as_deref() == Some(package)) {
        return Some(folder.into());
    }
    let workspaces = settings.has_workspaces.then(|| {
        files.remember("workspaces", || {
            let manifests = files.paths().iter().filter_map(|path| path.strip_suffix("/package.json"));
            let folders = manifests.map(|folder| files.tree().root().join(folder));
            folders.filter_map(|folder| Some((name_in(&folder)?, folder))).collect::<FxHashMap<_, _>>()
        })
    })?;
    workspaces.get(package).cloned()
}

/// The source file behind an entry of the project's package in `folder`.
fn source_of(folder: &Path, import: &str, from: &File, files: &dyn Files) -> Target {
    let manifest = manifest::json(&folder.join("package.json"), files);
    let subpath = &import[package_of(import).len()..];
    let entries = agreed(import, from, files, |it| entry_points::of(&manifest, subpath, it)).unwrap_or_default();
    let source = |path: &str| find_file(&joined(folder, path), from, files).filter(|path| !is_built(path, files));
    let target = |entry: &String| {
        let Some((_, built)) =
            entry.trim_start_matches("./").split_once('/').filter(|(first, _)| BUILT.contains(first))
        else {
            return source(entry).map(Target::File);
        };
        let stem = built.split('.').next()?;
        let configured = entry_points::built_from(folder, stem, files).and_then(|path| source(&path));
        Some(Target::Guessed { file: configured.or_else(|| source(&format!("src/{stem}")))?, package: folder.into() })
    };
    entries.iter().find_map(target).unwrap_or(Target::Unknown)
}

/// Whether a build may make this path: it is in a folder for such files, or git is told to ignore it.
fn is_built(path: &Path, files: &dyn Files) -> bool {
    let inside = path.strip_prefix(files.tree().root()).unwrap_or(path);
    inside.iter().any(|part| BUILT.iter().any(|built| part == *built)) || is_ignored(path, files)
}

fn is_ignored(path: &Path, files: &dyn Files) -> bool {
    let spellings = [path.to_path_buf(), path.with_added_extension("ts"), path.with_added_extension("js")];
    ignore_files(path, files).any(|patterns| {
        let ignores = |path: &PathBuf, is_folder| patterns.matched_path_or_any_parents(path, is_folder).is_ignore();
        // A project that ignores `*.js` builds it from TypeScript, and that source is what is missing.
        let is_compiled = ignores(&patterns.path().join("any-name.js"), false);
        ignores(&path.with_extension("ts"), false)
            || spellings
                .iter()
                .any(|path| ignores(path, true) && !(is_compiled && path.extension().is_some_and(|it| it == "js")))
    })
}

fn absent<'i>(path: &Path, from: &File, files: &dyn Files) -> Located<'i> {
    let tree = files.tree();
    if tree.is_in_absent_submodule(path) {
        return Located::InAbsentSubmodule;
    }
    let name_of = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let stem_of = |name: &str| name.split('.').next().unwrap_or_default().to_owned();
    let name = name_of(path);
    let beside: Vec<String> = tree.entries(path.parent().unwrap_or(path)).iter().map(|it| name_of(it)).collect();
    // A bundler may add a suffix of its own, or one for a platform, as in `button.ios.js`.
    let is_variant = |entry: &String, name: &str| {
        entry.strip_prefix(name).and_then(|rest| rest.strip_prefix('.')).is_some_and(|rest| {
            !["test.", "spec.", "stories.", "module."].iter().any(|kind| rest.starts_with(kind))
                && !["css", "scss", "html", "md", "map"].contains(&rest)
        })
    };
    let has_variant = beside.iter().any(|entry| is_variant(entry, &name))
        || tree.entries(path).iter().any(|entry| is_variant(&name_of(entry), "index"));
    let is_unknowable = from.is_library
        || !path.starts_with(tree.root())
        || path.iter().any(|part| part == "node_modules")
        || name.ends_with(".node")
        || manifest::settings(from.folder(), files).merges_folders;
    if has_variant || is_unknowable || is_ignored(path, files) {
        return Located::Unknown;
    }
    let missing_part = path.ancestors().take_while(|part| !tree.is_dir(part)).map(name_of);
    let looks_built = |part: String| {
        BUILT.contains(&&*part)
            || part.starts_with(['.', '$', '+'])
            || part.contains("generated")
            || part.contains(".gen")
    };
    let is_generated = { missing_part }.any(looks_built);
    let is_script = Lang::of_path(&name).is_some();
    Located::Absent {
        missing: if is_script { name.rsplit_once('.').map_or(&*name, |(stem, _)| stem).into() } else { name.clone() },
        present: beside
            .iter()
            .map(|entry| if Lang::of_path(entry).is_some() { stem_of(entry) } else { entry.clone() })
            .collect(),
        doubt: is_generated.then_some(Doubt::Warn(Excuse::Generated)),
    }
}
