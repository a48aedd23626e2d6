//! The Agent Skills rules for each `skills/NAME/SKILL.md`.

use serde_json::{Map, Value};
use unicode_normalization::UnicodeNormalization;

use super::SKILLS;
use super::lint::{Effect, Lint};

const SECTION: &str = "7.1";
const KEYS: [&str; 6] = ["name", "description", "license", "compatibility", "metadata", "allowed-tools"];
const MOST_LINES: usize = 500;

pub fn check(lint: &mut Lint) {
    let skills = lint.enter(SKILLS);
    if !lint.is_present(&skills) || !lint.stays_inside(&skills, Effect::TypeOff) {
        return;
    }
    if !lint.tree.is_dir(&skills) {
        return lint.breach(
            "6.2",
            Effect::TypeOff,
            &[],
            "it is not a folder",
            "put each skill in skills/NAME/SKILL.md",
        );
    }
    for folder in lint.tree.entries(&skills) {
        let name = folder.file_name().unwrap_or_default().to_string_lossy();
        let path = lint.enter(&format!("{SKILLS}/{name}/SKILL.md"));
        // Listed, not probed: the disk may be blind to case.
        let is_skill = lint.tree.entries(&folder).contains(&path) && lint.tree.is_file(&path);
        if is_skill
            && lint.stays_inside(&path, Effect::Skip)
            && let Some(text) = lint.read(&path, SECTION, Effect::Skip)
        {
            check_skill(lint, &name, &text);
        }
    }
}

fn skip(lint: &mut Lint, key: &str, what: &str, fix: &str) {
    lint.breach(SECTION, Effect::Skip, &[key], what, fix);
}

fn check_skill(lint: &mut Lint, folder: &str, text: &str) {
    let fields = match frontmatter(text) {
        Ok(fields) => fields,
        Err(what) => {
            let fix = "start with `name` and `description` between two `---` lines, and quote a value that holds `: `";
            return skip(lint, "frontmatter", &what, fix);
        }
    };
    for (number, line) in (2..).zip(text.lines().skip(1).take_while(|line| line.trim_end() != "---")) {
        if let Some((key, _)) = line.split_once(':') {
            lint.place(vec![key.to_owned()], (number, 1));
        }
    }
    check_name(lint, folder, fields.get("name"));
    check_length(lint, "description", fields.get("description").unwrap_or(&Value::Null), 1024);
    for (key, value) in &fields {
        match &**key {
            "compatibility" => check_length(lint, key, value, 500),
            "metadata" => check_metadata(lint, value),
            "license" | "allowed-tools" if !value.is_string() => {
                skip(lint, key, &format!("`{key}` is not a string"), "write it as one string");
            }
            key if KEYS.contains(&key) => {}
            key => {
                let what = format!("`{key}` is no Agent Skills key, and the reference validator refuses it");
                lint.advise(SECTION, &[key], &what, "move it under `metadata`");
            }
        }
    }
    if text.lines().count() > MOST_LINES {
        let what = format!("the skill is longer than the advised {MOST_LINES} lines");
        lint.advise(SECTION, &["length"], &what, "move detail into references/");
    }
}

fn frontmatter(text: &str) -> Result<Map<String, Value>, String> {
    let is_fence = |line: &str| line.trim_end() == "---";
    let mut lines = text.lines();
    if !lines.next().is_some_and(is_fence) {
        return Err("it does not start with a `---` line".to_owned());
    }
    let length = lines.clone().position(is_fence).ok_or("its frontmatter is never closed")?;
    // The empty first line stands for the fence, so that the parser's line numbers are the file's.
    let yaml: String = [""].into_iter().chain(lines.take(length)).flat_map(|line| [line, "\n"]).collect();
    let options = serde_saphyr::options! { strict_booleans: true, with_snippet: false };
    match serde_saphyr::from_str_with_options(&yaml, options) {
        Ok(Value::Object(fields)) => Ok(fields),
        Ok(_) => Err("its frontmatter is not a mapping".to_owned()),
        Err(error) => Err(format!("its frontmatter is not YAML: {error}")),
    }
}

fn check_name(lint: &mut Lint, folder: &str, name: Option<&Value>) {
    let name: String = match name {
        Some(Value::String(name)) => name.nfkc().collect(),
        Some(Value::Number(name)) => name.to_string(),
        _ => return skip(lint, "name", "`name` is missing, or no string", &format!("write `name: {folder}`")),
    };
    let is_word = |word: &str| !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() && !c.is_uppercase());
    if name.chars().count() > 64 || !name.split('-').all(is_word) {
        let fix = "use 1 to 64 lowercase letters, digits and `-`, with no `-` at either end and no `--`";
        skip(lint, "name", "`name` is not a valid name", fix);
    } else if !folder.nfkc().eq(name.chars()) {
        skip(lint, "name", &format!("`name` is `{name}`, and the folder is `{folder}`"), "make them equal");
    } else if !name.is_ascii() {
        lint.advise(SECTION, &["name"], "`name` is not ASCII, which some clients refuse", "keep to a-z, 0-9 and `-`");
    }
}

fn check_length(lint: &mut Lint, key: &str, value: &Value, most: usize) {
    let what = match value.as_str().filter(|text| !text.trim().is_empty()).map(|text| text.chars().count()) {
        Some(length) if length <= most => return,
        Some(length) => format!("`{key}` has {length} characters"),
        None => format!("`{key}` is missing, empty or no string"),
    };
    skip(lint, key, &what, &format!("give it 1 to {most} characters"));
}

fn check_metadata(lint: &mut Lint, metadata: &Value) {
    let is_scalar = |value: &Value| value.is_string() || value.is_number() || value.is_boolean();
    match metadata.as_object().filter(|entries| entries.values().all(is_scalar)) {
        None => {
            skip(lint, "metadata", "`metadata` is not a map of strings to strings", "flatten it, and quote each value")
        }
        Some(entries) if entries.values().all(Value::is_string) => {}
        Some(_) => lint.advise(
            SECTION,
            &["metadata"],
            "a value in `metadata` is not quoted, so it may not be read as a string",
            "quote it",
        ),
    }
}
