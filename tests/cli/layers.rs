//! Holds the source to the layers of `docs/architecture.md`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use regex::Regex;

/// A module may use those of its own row and below.
const LAYERS: [&[&str]; 10] = [
    &["cli", "hook", "replay", "mcp", "setup", "compat", "facade"],
    &["turn"],
    &["gate", "proof"],
    CHECKS,
    &["evidence"],
    &["index"],
    &["lang"],
    &["syntax"],
    &["run", "audit"],
    &["project", "report", "parallel", "table"],
];
const CHECKS: &[&str] = &["names", "prose", "shortcuts", "claims", "packages", "references", "plugin", "graph"];

/// Each file's path below `src`, and its code less comments and unit tests.
fn sources() -> Vec<(String, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let files = ignore::Walk::new(&root).flatten().filter(|entry| entry.path().is_file());
    let read = |entry: ignore::DirEntry| {
        let text = std::fs::read_to_string(entry.path()).unwrap();
        let lines =
            text.lines().take_while(|line| *line != "#[cfg(test)]").filter(|it| !it.trim_start().starts_with("//"));
        (
            entry.path().strip_prefix(&root).unwrap().to_str().unwrap().replace('\\', "/"),
            lines.collect::<Vec<_>>().join("\n"),
        )
    };
    files.map(read).filter(|(path, _)| path != "lib.rs" && path != "main.rs").collect()
}

/// Each file, its top module, and a top module that it uses with the first name that it takes from there.
fn uses() -> Vec<(String, String, String, String)> {
    let path = Regex::new(r"crate::(?:\{([^}]*)\}|(\w+)(?:::\{([^}]*)\}|::(\w+))?)").unwrap();
    let mut all = Vec::new();
    for (file, code) in sources() {
        let own = file.split(['/', '.']).next().unwrap();
        let first = |item: &str| item.trim().split("::").next().unwrap().to_owned();
        for found in path.captures_iter(&code) {
            let names = found.get(3).or(found.get(4)).map_or("", |names| names.as_str());
            for module in found.get(1).or(found.get(2)).unwrap().as_str().split(',').map(first).filter(|it| it != own) {
                all.extend(names.split(',').map(|name| (file.clone(), own.to_owned(), module.clone(), first(name))));
            }
        }
    }
    all
}

#[test]
fn no_module_uses_a_higher_layer() {
    let layer = |module: &str| {
        LAYERS.iter().position(|row| row.contains(&module)).unwrap_or_else(|| panic!("{module} has no layer"))
    };
    let is_upward = |(_, own, module, name): &(String, String, String, String)| {
        layer(module) < layer(own) && (&**module, &**name) != ("compat", "names")
    };
    let all = uses();
    assert!(all.len() > 1000);
    assert_eq!(all.into_iter().filter(is_upward).collect::<Vec<_>>(), []);
}

#[test]
fn checks_use_only_each_others_fronts_and_in_no_cycle() {
    let files: BTreeSet<String> = sources().into_iter().map(|(path, _)| path).collect();
    let mut needs: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for (file, own, module, name) in uses() {
        if CHECKS.contains(&&*own) && CHECKS.contains(&&*module) {
            let is_inside = [".rs", "/mod.rs"].iter().any(|end| files.contains(&format!("{module}/{name}{end}")));
            assert!(!is_inside, "{file} uses {module}::{name}");
            needs.entry(own).or_default().insert(module);
        }
    }
    while let Some(leaf) = needs.keys().find(|check| needs[*check].iter().all(|it| !needs.contains_key(it))).cloned() {
        needs.remove(&leaf);
    }
    assert_eq!(needs, BTreeMap::new());
}

#[test]
fn each_outside_thing_has_one_home() {
    let homes: [(&str, &[&str]); 5] = [
        (r"env::(var|home_dir)", &["project/environment.rs"]),
        (r"tree_sitter::", &["syntax/grammar.rs", "project/languages.rs"]),
        (r"pulldown_cmark", &["syntax/markdown/mod.rs", "syntax/markdown/page.rs"]),
        (r"Command::new\((program|policy|.git)", &["project/git/mod.rs", "run/mod.rs", "plugin/probe.rs"]),
        (r"\b(report|Report \{)[. ]ok\b ?(=[^=]|&=|:)", &[]),
    ];
    let sources = sources();
    for (pattern, home) in homes {
        let pattern = Regex::new(pattern).unwrap();
        let strays = sources.iter().filter(|(path, code)| !home.contains(&&**path) && pattern.is_match(code));
        assert_eq!(strays.map(|(path, _)| path).collect::<Vec<_>>(), [""; 0], "{pattern}");
    }
}
