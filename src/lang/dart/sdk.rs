//! The stubs of the Dart SDK, one for each name. The first line of each lists the libraries that export it.

use std::path::Path;

use crate::lang::{BUNDLED, File, Files};
use crate::project::Lang;
use crate::table::Table;

const STUBS: Table = Table::packed_sections(include_bytes!(concat!(env!("OUT_DIR"), "/dart-sdk.deflate")));
pub const LIBRARIES: [&str; 10] =
    ["_internal", "async", "collection", "convert", "core", "developer", "io", "isolate", "math", "typed_data"];

/// The first two numbers of the first version in a text.
pub fn version_in(text: &str) -> Option<(u32, u32)> {
    let mut numbers = text[text.find(|c: char| c.is_ascii_digit())?..].split(|c: char| !c.is_ascii_digit());
    Some((numbers.next()?.parse().ok()?, numbers.next()?.parse().ok()?))
}

pub fn release() -> (u32, u32) {
    version_in(STUBS.heading()).unwrap_or_default()
}

pub fn stub_text(path: &str) -> Option<&'static str> {
    STUBS.get(path.strip_prefix("dart/")?.strip_suffix(".dart")?)
}

pub fn stub<'i>(name: &str, files: &'i dyn Files) -> Option<&'i File> {
    STUBS.has(name).then(|| files.load(&Path::new(BUNDLED).join(format!("dart/{name}.dart")), Lang::Dart))?
}

fn libraries_of(stub: &'static str) -> impl Iterator<Item = &'static str> {
    stub.lines().next().unwrap_or_default().split(' ').skip(1)
}

pub fn libraries_with(name: &str) -> impl Iterator<Item = &'static str> {
    libraries_of(STUBS.get(name).unwrap_or_default())
}

pub fn exported<'i>(library: &str, name: &str, files: &'i dyn Files) -> Option<&'i File> {
    libraries_with(name).any(|it| it == library).then(|| stub(name, files))?
}

pub fn names_in(library: &str) -> impl Iterator<Item = &'static str> {
    STUBS.starting_with("").filter(move |(_, stub)| libraries_of(stub).any(|it| it == library)).map(|(name, _)| name)
}
