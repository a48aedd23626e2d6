//! The stubs of Rust's standard library. One tree serves `std`, `core` and `alloc`.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use rustc_hash::FxHashSet;

use super::MACROS;
use crate::lang::facts::Doubt;
use crate::lang::{BUNDLED, File, Files, LookupScopes, Module};
use crate::project::Lang;
use crate::table::Table;

pub const STUBS: Table = Table::packed_sections(include_bytes!(concat!(env!("OUT_DIR"), "/rust-std.deflate")));
const KNOWN_MACROS: Table = Table::sections(include_str!("../../../config/rust/macros.txt"));
/// Modules that differ by platform or by release, of which the stubs hold only a part.
const PARTIAL: [&str; 5] = ["std/arch", "std/intrinsics", "std/os", "std/prelude", "std/simd"];
pub const CRATES: [&str; 3] = ["std", "core", "alloc"];

pub fn is_listed(list: &str, name: &str) -> bool {
    KNOWN_MACROS.get(list).is_some_and(|names| names.split_ascii_whitespace().any(|listed| listed == name))
}

/// The `N` of Rust 1.N in a text.
pub fn release(text: &str) -> Option<u32> {
    text.split_once("1.")?.1.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

pub fn stub_release() -> u32 {
    release(STUBS.heading()).unwrap_or_default()
}

pub fn primitive(name: &str) -> String {
    format!("std/primitive/{name}")
}

fn path_of(key: &str) -> PathBuf {
    Path::new(BUNDLED).join(format!("rust/{key}.rs"))
}

pub fn stub_text(path: &str) -> Option<&'static str> {
    STUBS.get(path.strip_prefix("rust/")?.strip_suffix(".rs")?)
}

pub fn stub<'i>(key: &str, files: &'i dyn Files) -> Option<&'i File> {
    STUBS.has(key).then(|| files.load(&path_of(key), Lang::Rust))?
}

fn prelude() -> impl Iterator<Item = &'static str> {
    STUBS.get("prelude").unwrap_or_default().lines()
}

pub fn has_macro(name: &str) -> bool {
    static MACROS: LazyLock<FxHashSet<&str>> =
        LazyLock::new(|| prelude().filter_map(|line| line.strip_prefix("macro_rules! ")?.split(' ').next()).collect());
    MACROS.contains(name)
}

/// Whether it is a standard crate, a primitive type, or a type or variant of the prelude.
pub fn is_everywhere(name: &str) -> bool {
    static NAMES: LazyLock<FxHashSet<&str>> = LazyLock::new(|| {
        let imported = prelude().filter_map(|line| line.strip_suffix(';')?.rsplit("::").next());
        let primitives = STUBS.starting_with("std/primitive/").filter_map(|(key, _)| key.rsplit('/').next());
        let primitives = primitives.filter(|name| !matches!(*name, "slice" | "array" | "mod"));
        imported.filter(|name| name.starts_with(char::is_uppercase)).chain(primitives).chain(CRATES).collect()
    });
    NAMES.contains(name)
}

/// `name` is a path such as `std::io`.
pub fn module(name: &str) -> Module {
    Module { lang: Lang::Rust, name: name.into(), places: Vec::new() }
}

pub fn members<'i>(of: &Module, name: Option<&str>, files: &'i dyn Files) -> LookupScopes<'i> {
    let key = of.name.replace("::", "/");
    let mut reach = LookupScopes::default();
    let listing = stub(&format!("{key}/mod"), files);
    reach.scopes.extend(listing.into_iter().flat_map(|file| [file.top(), file.scope(MACROS)]));
    let Some(name) = name else {
        let prefix = format!("{key}/");
        for (path, text) in STUBS.starting_with(&prefix) {
            let item = path[prefix.len()..].trim_end_matches("/mod");
            reach.known.extend((!item.contains('/') && item != "mod").then(|| item.into()));
            let may_be_trait = !item.contains('/') && (text.starts_with("pub trait") || text.starts_with("pub use"));
            reach.scopes.extend(may_be_trait.then(|| stub(path, files)).flatten().map(File::top));
        }
        return reach;
    };
    if let Some(item) = stub(&format!("{key}/{name}"), files) {
        // The listing may export the same type again, from a module that leads back here.
        reach.scopes.retain(|scope| scope.id == MACROS || !name.starts_with(char::is_uppercase));
        reach.scopes.push(item.top());
    }
    reach.submodule = STUBS.has(&format!("{key}/{name}/mod")).then(|| module(&format!("{}::{name}", of.name)));
    // Where `std::f32` is imported, a path through `f32` may mean the type as well.
    let hides_type = key.strip_prefix("std/").is_some_and(is_everywhere) && key != "std/alloc";
    reach.doubt = (hides_type || PARTIAL.iter().any(|partial| key.starts_with(partial))).then_some(Doubt::UNREAD);
    reach
}

/// The shortest path of a standard type, trait or module with this name.
pub fn path_named(name: &str) -> Option<String> {
    let keys = STUBS.starting_with("std/").map(|(key, _)| key.trim_end_matches("/mod"));
    let named = keys
        .filter(|key| key.strip_suffix(name).is_some_and(|above| above.ends_with('/')) && !key.contains("/primitive/"));
    named.min_by_key(|key| key.matches('/').count()).map(|key| key.replace('/', "::"))
}
