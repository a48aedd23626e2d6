//! The files that a package of the project offers to its importers, and the source that they are built from.

use std::path::Path;

use serde_json::Value;

use super::manifest::{self, starred};
use crate::lang::Files;
use crate::project::{FileKind, Lang};

/// Tools whose config is `NAME.config.*`, and names the source of each entry.
const BUNDLERS: [&str; 8] = ["tsup", "tsdown", "vite", "rollup", "rolldown", "rslib", "webpack", "build"];

/// What a manifest gives for a subpath, best first. `subpath` is empty or starts with a slash.
pub fn of(manifest: &Value, subpath: &str, conditions: &[String]) -> Vec<String> {
    let (exports, wanted) = (&manifest["exports"], format!(".{subpath}"));
    let keyed = exports.as_object().into_iter().flatten().filter(|(key, _)| key.starts_with('.'));
    // An exact key wins, and then the pattern with the longest start.
    let best = keyed
        .filter_map(|(key, target)| Some((key, starred(key, &wanted)?, target)))
        .max_by_key(|(key, ..)| (key.find('*').unwrap_or(usize::MAX), key.len()));
    let mut entries: Vec<String> = match best {
        Some((_, rest, target)) => leaves(target, conditions).iter().map(|leaf| leaf.replace('*', rest)).collect(),
        None if subpath.is_empty() => leaves(exports, conditions).into_iter().map(String::from).collect(),
        None => Vec::new(),
    };
    let fields = ["source", "types", "module", "main"].into_iter().filter(|_| subpath.is_empty());
    entries.extend(fields.filter_map(|field| manifest[field].as_str()).map(String::from));
    entries
}

fn leaves<'v>(target: &'v Value, conditions: &[String]) -> Vec<&'v str> {
    let applies = |key: &String| key == "source" || conditions.contains(key);
    match target {
        Value::Object(cases) => {
            let applying = cases.iter().filter(|(key, _)| applies(key)).map(|(_, case)| case);
            applying.chain(cases.get("default")).flat_map(|case| leaves(case, conditions)).collect()
        }
        Value::Array(fallbacks) => fallbacks.iter().flat_map(|it| leaves(it, conditions)).collect(),
        other => other.as_str().into_iter().collect(),
    }
}

/// The one source file with this stem that the package's build script and bundler configs name.
pub fn built_from(folder: &Path, stem: &str, files: &dyn Files) -> Option<String> {
    let is_config = |path: &&std::path::PathBuf| {
        let name = path.file_name().and_then(|name| name.to_str()?.split_once(".config."));
        name.is_some_and(|(tool, _)| BUNDLERS.contains(&tool))
    };
    let configs = files.tree().entries(folder);
    let mut texts: Vec<String> =
        configs.iter().filter(is_config).filter_map(|path| Some(files.tree().read(path).ok()?.to_string())).collect();
    texts.extend(manifest::json(&folder.join("package.json"), files)["scripts"]["build"].as_str().map(String::from));
    let words = texts.iter().flat_map(|text| text.split(['"', '\'', '`', ' ']));
    let is_entry = |word: &&str| {
        let path = Path::new(word.trim_start_matches("./"));
        Lang::of_path(word).is_some()
            && !FileKind::of(word).is_test()
            && !["scripts", "bin"].iter().any(|folder| path.starts_with(folder))
            && path.with_extension("").ends_with(stem)
            && files.tree().is_file(&folder.join(word))
    };
    let mut named: Vec<String> = words.filter(is_entry).map(|word| word.trim_start_matches("./").to_owned()).collect();
    named.sort();
    named.dedup();
    named.pop().filter(|_| named.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_exact_key_beats_a_pattern_and_only_conditions_in_force_count() {
        let manifest = serde_json::json!({"exports": {
            ".": {"browser": "./web.ts", "default": "./node.ts"}, "./*": "./src/*.ts", "./button": "./parts/button.ts"
        }});
        let entries = ["", "/button", "/card"].map(|subpath| of(&manifest, subpath, &[]).join(" "));
        assert_eq!(entries, ["./node.ts", "./parts/button.ts", "./src/card.ts"]);
    }
}
