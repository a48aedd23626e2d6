//! Go's standard library: the installed toolchain's, or the stubs that guard carries.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use crate::lang::BUNDLED;
use crate::project::environment;
use crate::project::text::find_word;
use crate::table::Table;

const STUBS: Table = Table::packed_sections(include_bytes!(concat!(env!("OUT_DIR"), "/go-std.deflate")));
const BUILTINS: &str = include_str!("../../../config/go/builtin.txt");

/// The `N` of Go 1.N.
pub type Release = u32;

pub struct Toolchain {
    pub root: PathBuf,
    pub release: Release,
}

/// Found by `GOROOT`, else by where `go` is on the path.
pub static TOOLCHAIN: LazyLock<Option<Toolchain>> = LazyLock::new(|| {
    let at = |root: PathBuf| {
        let release = release(&std::fs::read_to_string(root.join("VERSION")).ok()?)?;
        root.join("src/fmt/print.go").is_file().then_some(Toolchain { root, release })
    };
    let beside_program = || {
        let prefix = dunce::canonicalize(which::which("go").ok()?).ok()?.parent()?.parent()?.to_path_buf();
        ["", "go", "libexec"].into_iter().find_map(|below| at(prefix.join(below)))
    };
    environment::path("GOROOT").and_then(at).or_else(beside_program)
});

/// Of text such as `go1.22.3` or `1.22`.
pub fn release(text: &str) -> Option<Release> {
    text.split_once("1.")?.1.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

pub fn stub_release() -> Release {
    release(STUBS.heading()).unwrap_or_default()
}

pub fn has_package(path: &str) -> bool {
    STUBS.has(path)
}

pub fn packages(prefix: &str) -> impl Iterator<Item = &'static str> {
    STUBS.starting_with(prefix).map(|(path, _)| path)
}

/// The last part of an import path that is no major version.
pub fn package_name(path: &str) -> &str {
    let is_version = |part: &&str| part.strip_prefix('v').is_some_and(|digits| digits.parse::<u32>().is_ok());
    path.rsplit('/').find(|part| !is_version(part)).unwrap_or(path)
}

/// The standard package of this name, preferring one that has these members.
pub fn package_named(name: &str, members: &[&str]) -> Option<&'static str> {
    let lacking = |stub: &str| members.iter().filter(|member| find_word(stub, member).is_none()).count();
    let named = STUBS.starting_with("").filter(|(path, _)| package_name(path) == name);
    named.min_by_key(|(path, stub)| (lacking(stub), path.len())).map(|(path, _)| path)
}

pub fn has_word(word: &str) -> bool {
    STUBS.has_word(word) || find_word(BUILTINS, word).is_some()
}

pub fn stub_path(package: &str) -> PathBuf {
    Path::new(BUNDLED).join(format!("go/{package}.go"))
}

pub fn stub_text(path: &str) -> Option<&'static str> {
    match path.strip_prefix("go/")?.strip_suffix(".go")? {
        "builtin" => Some(BUILTINS),
        package => STUBS.get(package),
    }
}
