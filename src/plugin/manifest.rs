//! The rules for `plugin.json`, and for the package as a whole.

use serde_json::Value;

use super::MANIFEST;
use super::lint::{Effect, Lint};
use crate::project::files;

const STRINGS: [&str; 5] = ["version", "description", "homepage", "repository", "license"];
const OTHER_KEYS: [&str; 5] = ["$schema", "name", "author", "keywords", "extensions"];
const AUTHOR_KEYS: [&str; 3] = ["name", "email", "url"];
const CLIENT_FILES: [&str; 3] = [".claude-plugin", ".mcp.json", "hooks"];
pub const NAME_RULE: &str =
    "use 1 to 64 of a-z, 0-9, `-` and `.`, with a letter or digit at both ends and no `--` or `..`";

pub fn is_name(name: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    name.len() <= 64
        && name.chars().all(|c| is_plain(c) || matches!(c, '-' | '.'))
        && name.starts_with(is_plain)
        && name.ends_with(is_plain)
        && !name.contains("--")
        && !name.contains("..")
}

pub fn check(lint: &mut Lint) {
    check_layout(lint);
    let path = lint.enter(MANIFEST);
    // Listed, not probed: the disk may be blind to case.
    if !lint.tree.entries(lint.tree.root()).contains(&path) {
        let fix = "add it; one in a subfolder or a client's folder does not count";
        return lint.breach("5.1", Effect::Reject, &[], "the root has no plugin.json", fix);
    }
    if !lint.stays_inside(&path, Effect::Reject) {
        return;
    }
    let Some(fields) = lint.object(&path, "5.2", Effect::Reject) else { return };
    lint.schema(&fields, "plugin", "5.2", Effect::Reject);
    if !fields.get("name").and_then(Value::as_str).is_some_and(is_name) {
        let what = if fields.contains_key("name") { "`name` is not a valid name" } else { "`name` is missing" };
        lint.breach("5.5", Effect::Reject, &["name"], what, NAME_RULE);
    }
    for (key, value) in &fields {
        match &**key {
            "author" => check_author(lint, value),
            "extensions" => check_extensions(lint, value),
            "keywords" if !value.as_array().is_some_and(|words| words.iter().all(Value::is_string)) => {
                lint.breach(
                    "5.4",
                    Effect::Reject,
                    &[key],
                    "`keywords` is not a list of strings",
                    "write [\"one\", \"two\"]",
                );
            }
            "mcpServers" | "skills" | "hooks" => {
                let fix = "remove it: skills go in skills/, servers in mcp.json, and hooks under `extensions`";
                lint.breach("6.1", Effect::Ignore, &[key], &format!("a manifest cannot hold `{key}`"), fix);
            }
            key if STRINGS.contains(&key) => require_string(lint, &[key], value),
            key if OTHER_KEYS.contains(&key) => {}
            key => {
                let fix = "remove it, or move it under `extensions` and a client's namespace";
                lint.breach("5.2", Effect::Ignore, &[key], &format!("`{key}` is no key of a manifest"), fix);
            }
        }
    }
}

fn require_string(lint: &mut Lint, keys: &[&str], value: &Value) {
    if !value.is_string() {
        let what = format!("`{}` is not a string", keys.join("."));
        lint.breach("5.4", Effect::Reject, keys, &what, "give a string, or leave the key out");
    }
}

fn check_author(lint: &mut Lint, author: &Value) {
    let Some(fields) = author.as_object() else {
        return lint.breach(
            "5.4",
            Effect::Reject,
            &["author"],
            "`author` is not an object",
            "write {\"name\": \"...\"}",
        );
    };
    lint.only_keys(fields, &["author"], &AUTHOR_KEYS, "5.4", Effect::Reject);
    for (key, value) in fields.iter().filter(|(key, _)| AUTHOR_KEYS.contains(&key.as_str())) {
        require_string(lint, &["author", key], value);
    }
}

fn check_extensions(lint: &mut Lint, extensions: &Value) {
    let Some(namespaces) = extensions.as_object() else {
        let fix = "write {\"com.example.client\": {...}}";
        return lint.breach("8.1", Effect::Ignore, &["extensions"], "`extensions` is not an object", fix);
    };
    for (name, value) in namespaces {
        let keys = ["extensions", name];
        if !value.is_object() {
            lint.breach(
                "8.1",
                Effect::Reject,
                &keys,
                &format!("the extension `{name}` is not an object"),
                "make it one",
            );
        }
        if !name.contains('.') || name.split('.').any(str::is_empty) {
            let what = format!("`{name}` is not a reverse-domain name");
            lint.breach("8", Effect::NotStated, &keys, &what, "use the client's namespace, such as com.example.client");
        }
    }
}

fn check_layout(lint: &mut Lint) {
    for name in CLIENT_FILES {
        let path = lint.enter(name);
        if lint.is_present(&path) {
            let fix = "keep it only for a client that needs it; portable client files go in a namespace folder";
            lint.advise("8", &[], "this is one client's own layout, which other clients pass over", fix);
        }
    }
    let root = lint.tree.root();
    for file in files::walk(root, root).into_iter().filter(|file| root.join(file).is_symlink()) {
        let path = lint.enter(&file);
        if !lint.holds(&path) {
            lint.advise("4.1", &[], "a client refuses to follow this link out of the plugin", "copy its target in");
        }
    }
}
