//! The jars that a Maven or Gradle project depends on, as Java and Kotlin see them.

mod class_files;
mod dependencies;
mod jar;
mod kotlin_declarations;
mod kotlin_metadata;
mod poms;

use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use jar::{Jar, TOP_LEVEL};

use super::stubs::{self, Catalogue};
use super::{File, Files};
use crate::project::Lang;

/// Every module's jars, taken together.
pub struct Classpath {
    jars: Catalogue,
    /// No dependency is missing, so what no jar has does not exist.
    pub is_whole: bool,
}

impl Classpath {
    pub fn of(files: &dyn Files) -> Arc<Self> {
        files.remember("", || {
            let resolved = dependencies::resolve(files);
            let jars = Catalogue::of(&resolved.jars, files, |path| Some(Jar::open(path).ok()?.keys()));
            Self { is_whole: resolved.is_whole && jars.count() == resolved.jars.len(), jars }
        })
    }

    pub fn has_package(&self, package: &str) -> bool {
        self.jars.holding(&format!("{package}.")).next().is_some()
    }

    /// The stubs of a top-level class, by its full name.
    pub fn classes<'i>(&self, class: &str, files: &'i dyn Files) -> Vec<&'i File> {
        self.jars.load(class, Lang::Kotlin, files)
    }

    /// The stubs of a package's Kotlin functions, properties and type aliases.
    pub fn top_level<'i>(&self, package: &str, files: &'i dyn Files) -> Vec<&'i File> {
        self.classes(&format!("{package}.{TOP_LEVEL}"), files)
    }

    /// The simple names of a package's classes.
    pub fn class_names(&self, package: &str) -> Vec<String> {
        let prefix = format!("{package}.");
        let keys = self.jars.holding(&prefix).filter_map(|path| Jar::open(path).ok()).flat_map(|mut jar| jar.keys());
        keys.filter_map(|key| Some(key.strip_prefix(&prefix)?.to_owned()))
            .filter(|name| stubs::can_spell(name) && name != TOP_LEVEL)
            .collect()
    }

    pub fn describe(&self) -> String {
        let rest = if self.is_whole { "" } else { "; any others are not read (build once, to have them downloaded)" };
        format!("{} of the project's jars are in Maven's or Gradle's cache{rest}", self.jars.count())
    }
}

/// For `Language::decompiled`.
pub fn decompiled(library: &Path, key: &str, files: &dyn Files) -> Option<String> {
    let opened = files.remember(&library.to_string_lossy(), || Mutex::new(Jar::open(library).ok()));
    let mut jar = opened.lock().unwrap_or_else(PoisonError::into_inner);
    let jar = jar.as_mut()?;
    match key.strip_suffix(TOP_LEVEL).and_then(|package| package.strip_suffix('.')) {
        Some(package) => Some(jar.top_level(package)?.into_iter().map(|(_, line)| line).collect()),
        None => jar.class(key),
    }
}

/// Every stub that Kotlin can name in a jar, by its full name.
pub fn all_stubs(library: &Path) -> anyhow::Result<Vec<(String, String)>> {
    let mut jar = Jar::open(library)?;
    let mut all = jar.kotlin_builtins();
    for key in jar.keys() {
        match key.strip_suffix(TOP_LEVEL).and_then(|package| package.strip_suffix('.')) {
            Some(package) => {
                let declared = jar.top_level(package).unwrap_or_default();
                all.extend(declared.into_iter().map(|(name, line)| (format!("{package}.{name}"), line)));
            }
            None if jar.is_hidden_from_kotlin(&key) => {}
            None => all.extend(jar.class(&key).map(|text| (key, text))),
        }
    }
    Ok(all)
}
