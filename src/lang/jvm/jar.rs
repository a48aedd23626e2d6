//! One jar: which classes and packages it has, and their stubs.

use std::io::{BufReader, Read};
use std::path::Path;

use cafebabe::attributes::AttributeData;
use cafebabe::{ClassFile, ParseOptions};
use zip::ZipArchive;

use super::class_files;
use super::kotlin_declarations::Printer;
use super::kotlin_metadata::{self, Metadata};
use crate::lang::stubs::can_spell;
use crate::project::text::MAX_FILE_BYTES;

/// Stands for a package's declarations outside any class. No class can have this name.
pub const TOP_LEVEL: &str = "package";
/// Classes are nested no deeper than this.
const DEEPEST: usize = 8;

pub struct Jar(ZipArchive<BufReader<std::fs::File>>);

fn parse(bytes: &[u8]) -> Option<ClassFile<'_>> {
    cafebabe::parse_class_with_options(bytes, ParseOptions::default().parse_bytecode(false)).ok()
}

impl Jar {
    pub fn open(path: &Path) -> anyhow::Result<Self> {
        Ok(Self(ZipArchive::new(BufReader::new(std::fs::File::open(path)?))?))
    }

    fn read(&mut self, entry: &str) -> Option<Vec<u8>> {
        let mut bytes = Vec::new();
        self.0.by_name(entry).ok()?.take(MAX_FILE_BYTES).read_to_end(&mut bytes).ok()?;
        Some(bytes)
    }

    fn entries_ending(&self, suffix: &str) -> Vec<String> {
        self.0.file_names().flatten().filter(|name| name.ends_with(suffix)).map(String::from).collect()
    }

    /// `a.b.C` for each top-level class, `a.b.` for each package, and `a.b.package` if that has Kotlin functions.
    pub fn keys(&mut self) -> Vec<String> {
        let mut keys: Vec<String> =
            self.kotlin_files().iter().map(|(package, _)| format!("{package}.{TOP_LEVEL}")).collect();
        for entry in self.entries_ending(".class").iter().filter(|entry| !entry.contains(['$', '-'])) {
            let class = entry.trim_end_matches(".class").replace('/', ".");
            keys.extend(class.rfind('.').map(|dot| class[..=dot].to_owned()));
            keys.push(class);
        }
        keys.sort();
        keys.dedup();
        keys
    }

    /// Each Kotlin file with declarations outside classes: its package, and the class that it was compiled to.
    fn kotlin_files(&mut self) -> Vec<(String, String)> {
        let modules = self.entries_ending(".kotlin_module");
        modules.iter().filter_map(|entry| kotlin_metadata::files_of_module(&self.read(entry)?)).flatten().collect()
    }

    /// Each declaration's name and line. None if any of them cannot be read.
    pub fn top_level(&mut self, package: &str) -> Option<Vec<(String, String)>> {
        let mut declared = Vec::new();
        for (_, class) in self.kotlin_files().iter().filter(|(own, _)| own == package) {
            let bytes = self.read(&format!("{class}.class"))?;
            if let Metadata::File(names, file) = Metadata::of(&parse(&bytes)?)? {
                declared.extend(Printer::new(&names).top_level(&file));
            }
        }
        Some(declared)
    }

    /// Whether it is `internal`, or only holds a file's functions for Java.
    pub fn is_hidden_from_kotlin(&mut self, class: &str) -> bool {
        let bytes = self.read(&format!("{}.class", class.replace('.', "/"))).unwrap_or_default();
        parse(&bytes).is_none_or(|file| match Metadata::of(&file) {
            Some(Metadata::Class(_, class)) => !class.is_visible(),
            other => other.is_some(),
        })
    }

    /// A class that cannot be read has any member.
    pub fn class(&mut self, class: &str) -> Option<String> {
        let name = class.rsplit('.').next().filter(|name| can_spell(name))?;
        Some(self.nested_class(&class.replace('.', "/"), name, 0))
    }

    fn nested_class(&mut self, binary_name: &str, name: &str, depth: usize) -> String {
        let bytes = self.read(&format!("{binary_name}.class")).filter(|_| depth < DEEPEST).unwrap_or_default();
        let Some(file) = parse(&bytes) else { return format!("open unjudged class {name}\nend\n") };
        let mut text = match Metadata::of(&file) {
            Some(Metadata::Class(names, class)) => {
                let mut printer = Printer::new(&names);
                let declared = printer.class(&class, name);
                // Java calls a property's getter, and a `suspend` function with one more argument.
                declared + &class_files::members(&file, name, &|method, count| !printer.has_signature(method, count))
            }
            _ => class_files::head(&file, name) + &class_files::members(&file, name, &|_, _| true),
        };
        for attribute in &file.attributes {
            let AttributeData::InnerClasses(listed) = &attribute.data else { continue };
            for inner in listed.iter().filter(|inner| inner.outer_class_info.as_deref() == Some(binary_name)) {
                let is_private = inner.access_flags.contains(cafebabe::attributes::InnerClassAccessFlags::PRIVATE);
                if let Some(name) = inner.inner_name.as_deref().filter(|name| can_spell(name) && !is_private) {
                    text += &self.nested_class(&inner.inner_class_info, name, depth + 1);
                }
            }
        }
        text + "end\n"
    }

    /// `String`, `List` and the other types that Kotlin has no class file for.
    pub fn kotlin_builtins(&mut self) -> Vec<(String, String)> {
        let entries = self.entries_ending(".kotlin_builtins");
        let fragments =
            entries.iter().filter_map(|entry| Some((entry, kotlin_metadata::builtins(&self.read(entry)?)?)));
        let fragments: Vec<_> = fragments.collect();
        let mut all = Vec::new();
        for (entry, (names, fragment)) in &fragments {
            let package = entry.rsplit_once('/').map(|(folder, _)| folder.replace('/', ".")).unwrap_or_default();
            let mut declared: Vec<_> =
                fragment.package.iter().flat_map(|it| Printer::new(names).top_level(it)).collect();
            for class in &fragment.classes {
                let full_name = names.class(class.name);
                let has_file = self.0.index_for_name(&format!("{}.class", full_name.replace('.', "$"))).is_some();
                declared.extend(Printer::new(names).builtin(class).into_iter().filter(|_| !has_file));
            }
            all.extend(declared.into_iter().map(|(name, line)| (format!("{package}.{name}"), line)));
        }
        all
    }
}
