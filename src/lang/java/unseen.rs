//! Classes that exist although no Java file of the project declares them.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::packages::package_of;
use crate::lang::declared::{after, first_path};
use crate::lang::facts::{Doubt, Excuse};
use crate::lang::notes::Topic;
use crate::lang::unread::is_in_files_like;
use crate::lang::{File, Files};
use crate::project::{FileKind, Lang};

/// Files that define classes in another language.
const OTHER_LANGUAGES: &[&str] = &[".kt", ".scala", ".groovy", ".aj"];
/// Files that a build step makes classes from.
const SCHEMAS: &[&str] = &[
    ".proto",
    ".avsc",
    ".avdl",
    ".thrift",
    ".g4",
    ".jj",
    ".jjt",
    ".flex",
    ".jflex",
    ".aidl",
    ".xsd",
    ".wsdl",
    ".template",
    ".java.in",
    ".fbs",
];
/// What Android's build writes into an application's own package.
const ANDROID_CLASSES: [&str; 4] = ["R", "BR", "BuildConfig", "Manifest"];
/// What annotation processors add before and after the name of the class that they start from.
const PREFIXES: [&str; 6] = ["Dagger", "Immutable", "Modifiable", "Q", "Hilt_", "Auto"];
const SUFFIXES: [&str; 9] =
    ["Impl", "Builder", "Factory", "Binding", "Directions", "Args", "JsonAdapter", "Grpc", "OuterClass"];

/// Whether a file of another language declares the class in a package whose classes `from` need not import.
pub fn needs_no_import(class: &str, from: &File, files: &dyn Files) -> bool {
    std::iter::once(package_of(from)).chain(from.facts.noted(Topic::Includes)).any(|package| {
        let in_kotlin = |name: &str| files.paths_declaring(&format!("{package}.{name}"), Lang::Kotlin);
        !in_kotlin(class).is_empty()
            || in_kotlin("").iter().any(|path| class_of_kotlin_file(path).eq_ignore_ascii_case(class))
            || classes_without_facts(files).contains(&format!("{package}.{class}"))
    })
}

/// `shop.Cart` for each class of Scala, Groovy or AspectJ, whose files need not be named after their classes.
fn classes_without_facts(files: &dyn Files) -> Arc<FxHashSet<String>> {
    files.remember("classes of other JVM languages", || {
        let is_other = |path: &&String| OTHER_LANGUAGES.iter().any(|end| *end != ".kt" && path.ends_with(end));
        let mut classes = FxHashSet::default();
        for path in files.paths().iter().filter(is_other) {
            let text = files.tree().read(&files.tree().root().join(path)).unwrap_or_default();
            // Scala may write `package com.acme` and then `package shop`.
            let clauses = text.lines().filter_map(|line| line.strip_prefix("package ")).map(first_path);
            let package = clauses.filter(|it| *it != "object").collect::<Vec<_>>().join(".");
            let names = after(&text, &["class", "trait", "object", "interface", "enum", "aspect"]);
            // A Groovy script is a class that is named as its file.
            classes.extend(names.chain([FileKind::of(path).stem()]).map(|name| format!("{package}.{name}")));
        }
        classes
    })
}

/// The class that holds a file's functions: `ModelKt` for `Model.kt`, `Io_jvmKt` for `Io.jvm.kt`.
fn class_of_kotlin_file(path: &str) -> String {
    let stem = Path::new(path).file_stem().unwrap_or_default().to_string_lossy();
    stem.replace(|c: char| !c.is_alphanumeric(), "_") + "Kt"
}

pub fn doubt_about(class: &str, files: &dyn Files) -> Option<Doubt> {
    let base = ["Kt", "OrBuilder"].iter().find_map(|end| class.strip_suffix(end)).unwrap_or(class);
    let is_elsewhere = is_in_files_like(base, OTHER_LANGUAGES, files) || is_in_files_like(base, SCHEMAS, files);
    let has_schemas = || files.paths().iter().any(|path| SCHEMAS.iter().any(|end| path.ends_with(end)));
    doubt_about_generated(class, files)
        .max(is_elsewhere.then_some(Doubt::UNREAD))
        .or_else(|| has_schemas().then_some(Doubt::WarnIfNowhere(Excuse::Generated)))
}

/// Whether a class is named as Android's build and annotation processors name theirs.
pub fn doubt_about_generated(class: &str, files: &dyn Files) -> Option<Doubt> {
    if ANDROID_CLASSES.contains(&class) || class.contains(['_', '$']) && class.contains(char::is_lowercase) {
        return Some(Doubt::Silent(Excuse::Generated));
    }
    let prefixed = PREFIXES.iter().filter_map(|start| class.strip_prefix(start));
    let mut origins = prefixed.chain(SUFFIXES.iter().filter_map(|end| class.strip_suffix(end)));
    let is_class =
        |name: &str| ["java", "kt"].iter().any(|suffix| !files.paths_named(&format!("{name}.{suffix}")).is_empty());
    (class.ends_with("Binding") || origins.any(is_class)).then_some(Doubt::WarnIfNowhere(Excuse::Generated))
}
