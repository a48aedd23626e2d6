//! Lays typeshed's standard library out as tables, and compresses the largest tables of `config/`.

use std::collections::{BTreeMap, BTreeSet};
use std::error::Error;
use std::fmt::Write;
use std::io::Read;
use std::path::{Path, PathBuf};

use flate2::Compression;
use flate2::bufread::DeflateEncoder;

const PACKED: [&str; 6] = ["csharp/dotnet", "dart/sdk", "go/std", "java/jdk", "kotlin/stdlib", "rust/std"];

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=build.rs");
    let out = PathBuf::from(std::env::var("OUT_DIR")?);
    for table in PACKED {
        let source = format!("config/{table}.txt");
        println!("cargo::rerun-if-changed={source}");
        std::fs::write(out.join(table.replace('/', "-") + ".deflate"), packed(&std::fs::read_to_string(source)?)?)?;
    }
    lay_out_typeshed(&out)
}

fn packed(text: &str) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    DeflateEncoder::new(text.as_bytes(), Compression::default()).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn lay_out_typeshed(out: &Path) -> Result<(), Box<dyn Error>> {
    let typeshed = ty_vendored::file_system();
    let mut stubs = BTreeMap::new();
    let mut folders = vec!["stdlib".to_owned()];
    while let Some(folder) = folders.pop() {
        for entry in typeshed.read_directory(&*folder) {
            let path = entry.path().as_str().trim_end_matches('/');
            if path.contains("ty_extensions") {
                continue;
            } else if entry.file_type().is_directory() {
                folders.push(path.to_owned());
            } else {
                stubs.insert(path["stdlib/".len()..].to_owned(), typeshed.read_to_string(entry.path())?);
            }
        }
    }

    let (mut all, mut index) = (Vec::new(), "path, start and end\n".to_owned());
    let mut members = BTreeSet::new();
    for (path, text) in &stubs {
        let start = all.len();
        all.extend(packed(text)?);
        writeln!(index, "{path}\t{start} {}", all.len())?;
        members.extend(text.lines().filter_map(defined_name));
    }
    let members: Vec<&str> = ["every name that a stub defines"].into_iter().chain(members).collect();

    std::fs::write(out.join("typeshed-stubs.deflate"), &all)?;
    std::fs::write(out.join("typeshed-index.txt"), index)?;
    std::fs::write(out.join("typeshed-names.txt"), members.join("\n"))?;
    Ok(())
}

fn defined_name(line: &str) -> Option<&str> {
    let line = line.trim_start().trim_start_matches("async ").trim_start_matches("def ").trim_start_matches("class ");
    let (name, rest) = line.split_at(line.find(|c: char| !c.is_alphanumeric() && c != '_')?);
    (!name.is_empty() && (rest.starts_with(['(', ':', '[']) || rest.starts_with(" = "))).then_some(name)
}
