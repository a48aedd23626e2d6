//! A Cargo package: its targets, its sources and where its dependencies are, read without running `cargo`.

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, OnceLock};

use memchr::memmem;
use toml::{Table, Value};

use super::places::Places;
use super::standard;
use crate::lang::{File, Files};
use crate::project::{Lang, Text, environment, normalize};

/// A package with more source than this is not searched to its end.
const MOST_BYTES: usize = 32 << 20;

/// The folders into which Cargo unpacks what it downloads, one for each registry.
static REGISTRIES: LazyLock<Vec<PathBuf>> = LazyLock::new(|| {
    let home = environment::path("CARGO_HOME").or_else(|| Some(environment::home()?.join(".cargo")));
    let listed = home.and_then(|home| std::fs::read_dir(home.join("registry/src")).ok());
    let mut folders: Vec<PathBuf> = listed.into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    folders.sort();
    folders
});

struct Dependency {
    /// As code spells it, unless the package calls its library something else.
    name: String,
    package: String,
    is_renamed: bool,
    is_from_git: bool,
    path: Option<PathBuf>,
    requirement: String,
    folder: OnceLock<Option<PathBuf>>,
}

/// Without a manifest, the folder of a file stands in for its package.
#[derive(Default)]
pub struct Package {
    pub folder: PathBuf,
    pub has_manifest: bool,
    pub library_name: String,
    pub library: Option<PathBuf>,
    pub is_procedural: bool,
    pub is_edition_2015: bool,
    /// The oldest Rust that it asks for.
    pub release: u32,
    named_targets: Vec<PathBuf>,
    dependencies: Vec<Dependency>,
    is_download: bool,
    sources: OnceLock<Sources>,
    macros: OnceLock<Places>,
    implementations: OnceLock<Places>,
}

#[derive(Default)]
pub struct Sources {
    texts: Vec<(PathBuf, Text)>,
    pub is_partial: bool,
}

struct Home(PathBuf);

struct Manifest(Option<Table>);

fn manifest(folder: &Path, files: &dyn Files) -> Arc<Manifest> {
    files.remember(&folder.to_string_lossy(), || {
        Manifest(files.tree().read(&folder.join("Cargo.toml")).ok().and_then(|text| text.parse().ok()))
    })
}

impl Package {
    pub fn around(path: &Path, files: &dyn Files) -> Arc<Self> {
        let folder = path.parent().unwrap_or(path);
        let home = files.remember(&folder.to_string_lossy(), || {
            let is_package =
                |above: &&Path| manifest(above, files).0.as_ref().is_some_and(|table| table.contains_key("package"));
            let is_root =
                |above: &&Path| ["lib.rs", "main.rs"].iter().any(|name| files.tree().is_file(&above.join(name)));
            let inside = folder.ancestors().take_while(|above| above.starts_with(files.tree().root()));
            Home(
                folder
                    .ancestors()
                    .find(is_package)
                    .or_else(|| inside.into_iter().find(is_root))
                    .unwrap_or(folder)
                    .into(),
            )
        });
        Self::at(&home.0, files)
    }

    pub fn at(folder: &Path, files: &dyn Files) -> Arc<Self> {
        files.remember(&folder.to_string_lossy(), || {
            let read = manifest(folder, files).0.as_ref().and_then(|table| Self::read(folder, table, files));
            read.unwrap_or_else(|| Self { folder: folder.into(), ..Self::default() })
        })
    }

    fn read(folder: &Path, table: &Table, files: &dyn Files) -> Option<Self> {
        let package = table.get("package")?;
        let workspace = folder
            .ancestors()
            .find_map(|above| Some((above, manifest(above, files).0.as_ref()?.get("workspace")?.clone())));
        let inherited = |section: &str, key: &str| workspace.as_ref()?.1.get(section)?.get(key);
        let setting =
            |key: &str| package.get(key).and_then(|own| own.as_str().or_else(|| inherited("package", key)?.as_str()));
        let of_library = |key: &str| table.get("lib")?.get(key);
        let library = normalize(&folder.join(of_library("path").and_then(Value::as_str).unwrap_or("src/lib.rs")));
        let targets =
            ["bin", "test", "example", "bench"].iter().filter_map(|kind| table.get(*kind)?.as_array()).flatten();
        let named = targets.filter_map(|target| target.get("path")?.as_str()).chain(setting("build"));
        let platforms = table
            .get("target")
            .and_then(Value::as_table)
            .into_iter()
            .flat_map(Table::values)
            .filter_map(Value::as_table);
        let lists = platforms.chain([table]).flatten().filter(|(key, _)| key.ends_with("dependencies"));
        let dependencies = lists.filter_map(|(_, list)| list.as_table()).flatten().map(|(key, own)| {
            let shared = inherited("dependencies", key).filter(|_| own.get("workspace").is_some());
            let (base, entry) = workspace.as_ref().map(|(above, _)| *above).zip(shared).unwrap_or((folder, own));
            let text = |key: &str| entry.get(key).and_then(Value::as_str);
            Dependency {
                name: key.replace('-', "_"),
                package: text("package").unwrap_or(key).into(),
                is_renamed: text("package").is_some(),
                is_from_git: text("git").is_some(),
                path: text("path").map(|path| normalize(&base.join(path))),
                requirement: entry.as_str().or(text("version")).unwrap_or("*").into(),
                folder: OnceLock::new(),
            }
        });
        Some(Self {
            folder: folder.into(),
            has_manifest: true,
            library_name: of_library("name").and_then(Value::as_str).or(setting("name"))?.replace('-', "_"),
            library: Some(library).filter(|library| files.tree().is_file(library)),
            is_procedural: of_library("proc-macro").or(of_library("proc_macro")).and_then(Value::as_bool) == Some(true),
            is_edition_2015: package.get("edition").is_none() || setting("edition") == Some("2015"),
            release: setting("rust-version").and_then(standard::release).unwrap_or_default(),
            named_targets: named.map(|path| normalize(&folder.join(path))).collect(),
            dependencies: dependencies.collect(),
            is_download: !folder.starts_with(files.tree().root())
                && REGISTRIES.iter().any(|all| folder.starts_with(all)),
            ..Self::default()
        })
    }

    /// Whether Cargo, or with no manifest custom, takes this file for the root of a crate.
    pub fn is_target(&self, path: &Path) -> bool {
        let parts: Vec<&str> =
            path.strip_prefix(&self.folder).into_iter().flatten().filter_map(|part| part.to_str()).collect();
        let is_usual = match parts[..] {
            ["lib.rs" | "main.rs"] => !self.has_manifest,
            ["build.rs"] | ["src", "main.rs"] | ["src", "bin", _] | ["src", "bin", _, "main.rs"] => true,
            ["tests" | "examples" | "benches", _] | ["tests" | "examples" | "benches", _, "main.rs"] => true,
            _ => false,
        };
        is_usual || self.library.as_deref() == Some(path) || self.named_targets.iter().any(|target| target == path)
    }

    pub fn has_crate(&self, name: &str) -> bool {
        self.dependencies.iter().any(|dependency| dependency.name == name)
    }

    /// None if no crate has this name; `Some(None)` if one has, or may, but it cannot be read.
    pub fn crate_named(&self, name: &str, files: &dyn Files) -> Option<Option<Arc<Self>>> {
        let mut named =
            self.dependencies.iter().filter(|dependency| dependency.name == name).map(|found| self.open(found, files));
        if let Some(first) = named.next() {
            let folder = |package: &Option<Arc<Self>>| package.as_ref().map(|package| package.folder.clone());
            return Some(named.all(|other| folder(&other) == folder(&first)).then_some(first).flatten());
        }
        if self.library.is_some() && self.library_name == name {
            return Some(Some(Self::at(&self.folder, files)));
        }
        let fold = |text: &str| text.replace('_', "").to_lowercase();
        self.dependencies.iter().filter(|dependency| !dependency.is_renamed).find_map(|dependency| {
            match self.open(dependency, files) {
                Some(package) => (package.library_name == name).then_some(Some(package)),
                None => (fold(&dependency.name).contains(&fold(name)) && standard::path_named(name).is_none())
                    .then_some(None),
            }
        })
    }

    fn open(&self, dependency: &Dependency, files: &dyn Files) -> Option<Arc<Self>> {
        let downloaded = || {
            let locked = self.locked_version(dependency, files);
            let exact = locked
                .iter()
                .flat_map(|it| REGISTRIES.iter().map(move |all| all.join(format!("{}-{it}", dependency.package))));
            let is_free = self.is_download || !self.is_locked(files);
            let least =
                locked.as_ref().or(is_free.then_some(&dependency.requirement)).filter(|_| !dependency.is_from_git);
            exact
                .into_iter()
                .find(|folder| folder.is_dir())
                .or_else(|| newest_download(&dependency.package, least?, files))
        };
        let folder = dependency.folder.get_or_init(|| dependency.path.clone().or_else(downloaded)).as_ref()?;
        Some(Self::at(folder, files)).filter(|package| package.library.is_some())
    }

    /// With no lock, Cargo would take a dependency's newest version, which may not be the one that guard has read.
    pub fn is_locked(&self, files: &dyn Files) -> bool {
        !Lock::above(&self.folder, files).0.is_empty()
    }

    fn locked_version(&self, dependency: &Dependency, files: &dyn Files) -> Option<String> {
        let home = if self.is_download { files.tree().root() } else { &self.folder };
        Lock::above(home, files).version_of(dependency)
    }

    pub fn unread_dependencies(&self, files: &dyn Files) -> Vec<&str> {
        let unread = self.dependencies.iter().filter(|dependency| self.open(dependency, files).is_none());
        unread.map(|dependency| dependency.package.as_str()).collect()
    }

    pub fn sources(&self, files: &dyn Files) -> &Sources {
        self.sources.get_or_init(|| {
            let library = self.library.as_deref().and_then(Path::parent).filter(|_| self.is_download);
            let (mut sources, mut bytes) = (Sources::default(), 0);
            let mut pending = files.tree().entries(library.unwrap_or(&self.folder));
            let is_inside = self.has_manifest || self.folder.starts_with(files.tree().root());
            while let Some(path) = pending.pop().filter(|_| bytes < MOST_BYTES) {
                let name = path.file_name().unwrap_or_default().to_string_lossy();
                if name.ends_with(".rs") {
                    let Ok(text) = files.tree().read(&path) else { continue };
                    bytes += text.len();
                    sources.texts.push((path, text));
                } else if is_inside && !name.contains('.') && name != "node_modules" && !path.is_symlink() {
                    let entries = files.tree().entries(&path);
                    let is_foreign =
                        entries.iter().any(|entry| entry.ends_with("Cargo.toml") || entry.ends_with("CACHEDIR.TAG"));
                    pending.extend(entries.into_iter().filter(|_| !is_foreign));
                }
            }
            sources.is_partial = bytes >= MOST_BYTES;
            sources
        })
    }

    /// The files in which `word` stands as a whole word after some text that `fits`. `purpose` names that test.
    pub fn search<'i>(&self, word: &str, purpose: &str, fits: fn(&str) -> bool, files: &'i dyn Files) -> Vec<&'i File> {
        let found = files.remember(&format!("{} {purpose} {word}", self.folder.display()), || {
            let finder = memmem::Finder::new(word);
            let holds = |text: &str| {
                let is_letter = |index: usize| {
                    text.as_bytes().get(index).is_some_and(|&byte| byte.is_ascii_alphanumeric() || byte == b'_')
                };
                let mut places = finder.find_iter(text.as_bytes());
                places.any(|at| !is_letter(at.wrapping_sub(1)) && !is_letter(at + word.len()) && fits(&text[..at]))
            };
            let texts = self.sources(files).texts.iter().filter(|(_, text)| !word.is_empty() && holds(text));
            Found(texts.map(|(path, _)| path.clone()).collect())
        });
        found.0.iter().filter_map(|path| files.load(path, Lang::Rust)).collect()
    }

    pub fn mentioning<'i>(&self, word: &str, files: &'i dyn Files) -> Vec<&'i File> {
        self.search(word, "any", |_| true, files)
    }

    pub fn defining_macro<'i>(&self, name: &str, files: &'i dyn Files) -> Vec<&'i File> {
        let places = self.macros.get_or_init(|| Places::of_macros(&self.sources(files).texts));
        places.named(name).filter_map(|path| files.load(path, Lang::Rust)).collect()
    }

    /// The files with `class` in the head of an `impl`.
    pub fn implementing<'i>(&self, class: &str, files: &'i dyn Files) -> Vec<&'i File> {
        let places = self.implementations.get_or_init(|| Places::of_implementations(&self.sources(files).texts));
        places.named(class).filter_map(|path| files.load(path, Lang::Rust)).collect()
    }
}

/// A later version that is compatible has all that the wanted one has.
fn newest_download(package: &str, least: &str, files: &dyn Files) -> Option<PathBuf> {
    struct Downloads(Vec<PathBuf>);
    let all =
        files.remember("", || Downloads(REGISTRIES.iter().flat_map(|folder| files.tree().entries(folder)).collect()));
    let version =
        |folder: &Path| Some(folder.file_name()?.to_str()?.strip_prefix(package)?.strip_prefix('-')?.to_owned());
    let is_plain =
        |text: &str| text.trim_start_matches(['^', '~', '=']).chars().all(|c| c.is_ascii_digit() || c == '.');
    let fitting = all.0.iter().filter_map(|folder| {
        Some((version(folder).filter(|it| is_plain(it) && is_plain(least) && meets(it, least))?, folder))
    });
    fitting.max_by_key(|(version, _)| numbers(version)).map(|(_, folder)| folder.clone())
}

fn numbers(version: &str) -> Vec<u64> {
    version.split(['.', '-', '+', ',']).map_while(|part| part.trim().parse().ok()).take(3).collect()
}

fn meets(version: &str, requirement: &str) -> bool {
    let (version, least) = (numbers(version), numbers(requirement.trim_start_matches(['^', '~', '=', '>', ' '])));
    let fixed = least.iter().position(|&number| number > 0).map_or(least.len(), |index| index + 1);
    version >= least && (requirement.starts_with('>') || version.starts_with(&least[..fixed]))
}

struct Found(Vec<PathBuf>);

/// The name and version of each package in a `Cargo.lock`, and whether it is from a registry.
struct Lock(Vec<(String, String, bool)>);

impl Lock {
    fn above(folder: &Path, files: &dyn Files) -> Arc<Self> {
        files.remember(&folder.to_string_lossy(), || {
            let text = folder
                .ancestors()
                .find_map(|above| files.tree().read(&above.join("Cargo.lock")).ok())
                .unwrap_or_default();
            let entry = |entry: &str| {
                let value = |key: &str| {
                    entry.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix(" = \"")?.strip_suffix('"'))
                };
                let is_download = value("source").is_some_and(|source| !source.starts_with("git+"));
                Some((value("name")?.into(), value("version")?.into(), is_download))
            };
            Self(text.split("[[package]]").filter_map(entry).collect())
        })
    }

    /// The one locked version that meets the requirement. A lock that is older than the manifest has none.
    fn version_of(&self, dependency: &Dependency) -> Option<String> {
        let mut fitting = self
            .0
            .iter()
            .filter(|(name, version, _)| *name == dependency.package && meets(version, &dependency.requirement));
        let (_, version, is_download) = fitting.next()?;
        (*is_download && fitting.next().is_none()).then(|| version.clone())
    }
}
