//! The folders in which a header is looked for: those of `compile_commands.json`, and the system's.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Deserialize;

use crate::lang::Files;
use crate::project::{environment, normalize};

const DATABASES: [&str; 5] = ["", "build", "builddir", "cmake-build-debug", "out"];
/// Stored in place of the flags of a database that is damaged or too large.
const UNREADABLE: &str = "unreadable";
const SYSTEM_FOLDERS: [&str; 6] = [
    "/usr/local/include",
    "/usr/include",
    "/usr/include/x86_64-linux-gnu",
    "/usr/include/aarch64-linux-gnu",
    "/opt/homebrew/include",
    "/Library/Developer/CommandLineTools/SDKs/MacOSX.sdk/usr/include",
];

/// Every file's, taken together.
pub struct SearchPath {
    /// Those in the project, its build folder among them.
    pub own: Vec<PathBuf>,
    pub system: Vec<PathBuf>,
    /// The names that `-D` defines.
    pub macros: Vec<String>,
    /// The headers that `-include` puts before each file.
    pub forced: Vec<String>,
    has_database: bool,
    pub is_unreadable: bool,
}

#[derive(Deserialize)]
struct Compilation {
    directory: PathBuf,
    #[serde(default)]
    arguments: Vec<String>,
    #[serde(default)]
    command: String,
}

impl SearchPath {
    pub fn of(files: &dyn Files) -> Arc<Self> {
        files.remember("", || {
            let root = files.tree().root();
            let mut candidates = DATABASES.iter().map(|folder| root.join(folder).join("compile_commands.json"));
            let database = candidates
                .find_map(|path| Some((path.metadata().ok().filter(|it| it.is_file())?.modified().ok()?, path)));
            let flags = database.as_ref().map(|(written, path)| {
                let stamp = format!("{written:?} {}", path.display());
                files.stored("compile-flags", &|lines| lines.first() == Some(&stamp), &|| {
                    let all: Option<Vec<Compilation>> =
                        files.tree().read(path).ok().and_then(|text| serde_json::from_str(&text).ok());
                    let flags: BTreeSet<_> = all.iter().flatten().flat_map(|it| flags_of(it, path)).collect();
                    [stamp.clone()].into_iter().chain(all.is_none().then(|| UNREADABLE.into())).chain(flags).collect()
                })
            });
            let given = |kind: &str| {
                flags.iter().flatten().filter_map(|flag| flag.strip_prefix(kind)).map(String::from).collect::<Vec<_>>()
            };
            let (own, mut system): (Vec<PathBuf>, Vec<PathBuf>) =
                given("-I").into_iter().map(PathBuf::from).partition(|it| it.starts_with(root));
            system.extend(environment::variable("CPATH").iter().flat_map(std::env::split_paths));
            system.extend(SYSTEM_FOLDERS.map(PathBuf::from));
            system.retain(|folder| folder.is_dir());
            Self {
                own,
                system,
                macros: given("-D"),
                forced: given("-include"),
                has_database: database.is_some(),
                is_unreadable: !given(UNREADABLE).is_empty(),
            }
        })
    }

    pub fn describe(&self) -> String {
        let source = if self.is_unreadable {
            "by the ends of their paths (compile_commands.json is damaged or too large)"
        } else if self.has_database {
            "by compile_commands.json"
        } else {
            "by the ends of their paths (there is no compile_commands.json)"
        };
        format!("the project's headers are found {source}, and others in {} folders of the system", self.system.len())
    }
}

/// `-Ifolder`, `-Dname` and `-includefile`, however they were spelt.
fn flags_of(compilation: &Compilation, database: &Path) -> Vec<String> {
    let directory = database.with_file_name("").join(&compilation.directory);
    let split = shlex::split(&compilation.command).unwrap_or_default();
    let mut words = compilation.arguments.iter().chain(&split);
    let mut flags = Vec::new();
    while let Some(word) = words.next() {
        let mut kinds = ["-I", "-iquote", "-isystem", "-D", "-include"].into_iter();
        let Some((kind, joined)) = kinds.find_map(|kind| Some((kind, word.strip_prefix(kind)?))) else { continue };
        let value = if joined.is_empty() { words.next().map_or("", String::as_str) } else { joined };
        flags.push(match kind {
            "-D" => format!("-D{}", value.split(['=', '(']).next().unwrap_or_default()),
            "-include" => format!("-include{value}"),
            _ => format!("-I{}", normalize(&directory.join(value)).display()),
        });
    }
    flags
}
