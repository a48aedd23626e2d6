//! What a package holds: in the project's Kotlin and Java, in the standard library, in the JDK and in jars.

use crate::lang::builder_typed::is_capitalised;
use crate::lang::declared::{after, around, first_path, heads, starts_line};
use crate::lang::jvm::Classpath;
use crate::lang::notes::Topic;
use crate::lang::stubs::Standard;
use crate::lang::{File, Files, LookupScopes, java};
use crate::project::Lang;
use crate::project::text::words;
use crate::table::Table;

pub const STANDARD: Standard = Standard {
    lang: Lang::Kotlin,
    table: Table::packed_sections(include_bytes!(concat!(env!("OUT_DIR"), "/kotlin-stdlib.deflate"))),
};
pub const DEFAULT_IMPORTS: [&str; 9] = [
    "kotlin",
    "kotlin.annotation",
    "kotlin.collections",
    "kotlin.comparisons",
    "kotlin.io",
    "kotlin.jvm",
    "kotlin.ranges",
    "kotlin.sequences",
    "kotlin.text",
];
/// Words of a build script that make it generate code.
const GENERATORS: [&str; 14] = [
    "annotationProcessor",
    "apollo",
    "buildConfig",
    "buildconfig",
    "buildkonfig",
    "kapt",
    "ksp",
    "openapi",
    "protobuf",
    "safeargs",
    "sqldelight",
    "srcDir",
    "srcDirs",
    "wire",
];

/// `shop.Cart` for each declaration, and `shop.` for the package.
pub fn declared_in(text: &str) -> Vec<String> {
    let package = around(text, "package")
        .find(|(before, _)| starts_line(before))
        .map(|(_, rest)| first_path(rest))
        .unwrap_or_default();
    let names = after(text, &["class", "interface", "object", "typealias"]).chain(heads(text, &["fun", "val", "var"]));
    // Java knows the functions of a file with `@file:JvmName("Carts")` as those of that class.
    let for_java = text
        .lines()
        .filter(|line| line.starts_with("@file:"))
        .find_map(|line| line.split_once("JvmName(")?.1.split('"').nth(1));
    names.chain(for_java).chain([""]).map(|name| format!("{package}.{name}")).collect()
}

pub fn is_standard(package: &str) -> bool {
    STANDARD.names_below(&format!("{package}.")).next().is_some()
}

pub fn is_in_project(package: &str, files: &dyn Files) -> bool {
    !files.paths_declaring(&format!("{package}."), Lang::Kotlin).is_empty()
        || !java::folders_anywhere(package, files).is_empty()
}

pub fn exists(package: &str, files: &dyn Files) -> bool {
    is_standard(package)
        || java::is_in_jdk(package)
        || is_in_project(package, files)
        || Classpath::of(files).has_package(package)
}

/// The files that may define a name in a package.
pub fn defining<'i>(package: &str, name: &str, files: &'i dyn Files) -> Vec<&'i File> {
    let key = format!("{package}.{name}");
    let mut found = files.declaring(&key, Lang::Kotlin);
    found.extend(STANDARD.load(&key, files));
    if is_capitalised(name) && !STANDARD.table.has(&key) {
        found.extend(java::library_classes(&key, files));
        if !package.starts_with("java.") {
            found.extend(java::project_classes(package, name, files));
        }
    }
    if !package.starts_with("java.") && !DEFAULT_IMPORTS.contains(&package) {
        found.extend(Classpath::of(files).top_level(package, files));
    }
    found
}

pub fn imported_by_default<'i>(name: &str, files: &'i dyn Files) -> Vec<&'i File> {
    DEFAULT_IMPORTS.iter().filter_map(|package| STANDARD.load(&format!("{package}.{name}"), files)).collect()
}

pub fn listed<'i>(package: &str, files: &'i dyn Files) -> LookupScopes<'i> {
    let key = format!("{package}.");
    let classpath = Classpath::of(files);
    let sources = files.declaring(&key, Lang::Kotlin).into_iter().chain(classpath.top_level(package, files));
    let known =
        STANDARD.names_below(&key).map(Into::into).chain(classpath.class_names(package).into_iter().map(Into::into));
    LookupScopes { known: known.collect(), ..LookupScopes::of(sources.map(File::top)) }
}

/// Whether a file takes all of a package that guard has not read whole.
pub fn has_unread_wildcard(file: &File, files: &dyn Files) -> bool {
    let is_read = |package: &str| {
        (is_standard(package) && package != "kotlin.reflect")
            || java::is_in_jdk(package)
            || is_in_project(package, files)
            || (Classpath::of(files).is_whole && Classpath::of(files).has_package(package))
    };
    !file.facts.noted(Topic::Includes).all(is_read)
}

pub fn has_generators(files: &dyn Files) -> bool {
    struct Generates(bool);
    let generates = |path: &str| {
        let text = files.tree().read(&files.tree().root().join(path)).unwrap_or_default();
        words(&text).any(|word| GENERATORS.contains(&word))
    };
    let mut scripts = ["build.gradle", "build.gradle.kts", "libs.versions.toml", "pom.xml"]
        .iter()
        .flat_map(|name| files.paths_named(name));
    files.remember("", || Generates(scripts.any(generates))).0
}
