//! The scripts, entry points and files that a package's manifest names.

use serde_json::Value;

use super::commands::Shell;
use super::{Referrer, is_plain_path, trail};
use crate::project::FileKind;
use crate::project::workspace::manifests::{cargo_dependencies, entries};
use crate::references::reference::{Folder, Runner, Target};

pub fn read(file: &mut Referrer, data: &Value) {
    match FileKind::of(&file.path.clone()).name() {
        "package.json" => npm(file, data),
        "pyproject.toml" => python(file, data),
        "setup.cfg" => {
            let lines = entries(data, "/options.entry_points").filter_map(|(_, lines)| lines.as_str());
            for (_, written) in lines.flat_map(str::lines).filter_map(|line| line.split_once('=')) {
                entry_point(file, written.trim());
            }
        }
        "Cargo.toml" => cargo(file, data),
        _ => {}
    }
}

/// The strings in a value, at any depth.
fn strings(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(strings).collect(),
        Value::Object(fields) => fields.values().flat_map(strings).collect(),
        _ => Vec::new(),
    }
}

fn here(file: &Referrer) -> Folder {
    Folder::Exactly(file.folder().to_owned())
}

fn paths(file: &mut Referrer, key: &str, value: &Value) {
    for path in strings(value).into_iter().filter(|path| is_plain_path(path)) {
        file.add(path, Target::Path(path.to_owned(), here(file)), &trail(&[key]));
    }
}

fn npm(file: &mut Referrer, data: &Value) {
    let scripts = ["scripts", "prisma"].into_iter().flat_map(|key| entries(&data[key], "").map(move |it| (key, it)));
    for (key, name, line) in scripts.filter_map(|(key, (name, line))| Some((key, name, line.as_str()?))) {
        let (position, folder) = (trail(&[&format!("\"{key}\""), &format!("\"{name}\"")]), here(file));
        // `concurrently "npm:watch"`
        for script in line.split(['"', '\'', ' ']).filter_map(|word| word.strip_prefix("npm:")) {
            if line.contains("concurrently") && !script.contains(['*', '(', '\\']) {
                file.add(script, Target::Task(Runner::Npm, folder.clone()), &position);
            }
        }
        Shell::at(file, folder).line(line, &position);
    }
    for key in ["bin", "main", "module", "types", "exports"] {
        let first = file.references.len();
        paths(file, &format!("\"{key}\""), &data[key]);
        // `npm init` writes a `main` that nothing may ever read, and Expo's names a module of its own.
        let is_unread = |path: &str| FileKind::of(path).stem() == "index" && !path.contains('/') || !path.contains('.');
        file.references[first..].iter_mut().for_each(|it| it.is_optional = key == "main" && is_unread(&it.symbol));
    }
}

fn python(file: &mut Referrer, data: &Value) {
    for pointer in ["/project/scripts", "/project/gui-scripts", "/project/entry-points", "/tool/poetry/scripts"] {
        for written in data.pointer(pointer).map(strings).unwrap_or_default() {
            entry_point(file, written);
        }
    }
    if data["project"]["readme"].is_string() {
        paths(file, "readme", &data["project"]["readme"]);
    }
}

/// `shop.cli:main [extra]`
fn entry_point(file: &mut Referrer, written: &str) {
    let named = written.split('[').next().unwrap_or(written);
    let (dotted, function) = named.split_once(':').map_or((named.trim(), ""), |(it, rest)| (it.trim(), rest.trim()));
    if is_plain_path(dotted) && !dotted.contains('/') {
        let target = |function: &str| Target::Module {
            dotted: dotted.to_owned(),
            function: Some(function.to_owned()),
            folder: here(file),
        };
        let (module, whole, position) = (target(""), target(function), trail(&[written]));
        file.add(dotted, module, &position);
        if let Some(name) = function.rsplit('.').next().filter(|name| !name.is_empty()) {
            file.add(name, whole, &position);
        }
    }
}

fn cargo(file: &mut Referrer, data: &Value) {
    for key in ["build", "readme", "license-file"] {
        paths(file, key, &data["package"][key]);
    }
    paths(file, "members", &data["workspace"]["members"]);
    let lists = ["bin", "example", "test", "bench"].into_iter().filter_map(|kind| data[kind].as_array()).flatten();
    let needed = cargo_dependencies(data).chain(cargo_dependencies(&data["workspace"])).map(|(_, details)| details);
    for table in lists.chain([&data["lib"]]).chain(needed) {
        paths(file, "path", &table["path"]);
    }
}
