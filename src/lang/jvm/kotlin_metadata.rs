//! What Kotlin's compiler records beside the bytecode: protocol buffers, of which these are the fields that guard reads.

use cafebabe::ClassFile;
use cafebabe::attributes::{AnnotationElementValue, AttributeData};
use prost::Message;

/// The names that a string table may give by number.
const PREDEFINED: &str = "Any Nothing Unit Throwable Number Byte Double Float Int Long Short Boolean Char CharSequence \
    String Comparable Enum Array ByteArray DoubleArray FloatArray IntArray LongArray ShortArray BooleanArray CharArray \
    Cloneable Annotation collections/Iterable collections/MutableIterable collections/Collection \
    collections/MutableCollection collections/List collections/MutableList collections/Set collections/MutableSet \
    collections/Map collections/MutableMap collections/Map.Entry collections/MutableMap.MutableEntry collections/Iterator \
    collections/MutableIterator collections/ListIterator collections/MutableListIterator";

macro_rules! messages {
    ($($name:ident { $($field:ident: $kind:ty = $($wire:ident)+ $tag:literal,)* })*) => {$(
        #[derive(Clone, Message)]
        pub struct $name {
            $(#[prost($($wire,)+ tag = $tag)] pub $field: $kind,)*
        }
    )*};
}

messages! {
    Class {
        flags: Option<i32> = int32 optional "1",
        base_ids: Vec<i32> = int32 repeated "2",
        name: i32 = int32 "3",
        type_parameters: Vec<TypeParameter> = message repeated "5",
        bases: Vec<Type> = message repeated "6",
        constructors: Vec<Constructor> = message repeated "8",
        functions: Vec<Function> = message repeated "9",
        properties: Vec<Property> = message repeated "10",
        aliases: Vec<Alias> = message repeated "11",
        entries: Vec<Numbered> = message repeated "13",
        types: Option<TypeTable> = message optional "30",
    }
    Package {
        functions: Vec<Function> = message repeated "3",
        properties: Vec<Property> = message repeated "4",
        aliases: Vec<Alias> = message repeated "5",
        types: Option<TypeTable> = message optional "30",
    }
    Constructor {
        flags: Option<i32> = int32 optional "1",
        parameters: Vec<Parameter> = message repeated "2",
    }
    Function {
        name: i32 = int32 "2",
        returns: Option<Type> = message optional "3",
        type_parameters: Vec<TypeParameter> = message repeated "4",
        receiver: Option<Type> = message optional "5",
        parameters: Vec<Parameter> = message repeated "6",
        returns_id: Option<i32> = int32 optional "7",
        receiver_id: Option<i32> = int32 optional "8",
        flags: Option<i32> = int32 optional "9",
    }
    Property {
        name: i32 = int32 "2",
        returns: Option<Type> = message optional "3",
        type_parameters: Vec<TypeParameter> = message repeated "4",
        receiver: Option<Type> = message optional "5",
        returns_id: Option<i32> = int32 optional "9",
        receiver_id: Option<i32> = int32 optional "10",
        flags: Option<i32> = int32 optional "11",
    }
    Alias {
        flags: Option<i32> = int32 optional "1",
        name: i32 = int32 "2",
        type_parameters: Vec<TypeParameter> = message repeated "3",
        meaning: Option<Type> = message optional "6",
        meaning_id: Option<i32> = int32 optional "7",
    }
    Parameter {
        flags: i32 = int32 "1",
        name: i32 = int32 "2",
        declared: Option<Type> = message optional "3",
        element: Option<Type> = message optional "4",
        declared_id: Option<i32> = int32 optional "5",
        element_id: Option<i32> = int32 optional "6",
    }
    TypeParameter {
        id: i32 = int32 "1",
        name: i32 = int32 "2",
    }
    Type {
        flags: i32 = int32 "1",
        arguments: Vec<TypeArgument> = message repeated "2",
        class: Option<i32> = int32 optional "6",
        parameter_id: Option<i32> = int32 optional "7",
        parameter_name: Option<i32> = int32 optional "9",
        annotations: Vec<Numbered> = message repeated "100",
    }
    TypeArgument {
        given: Option<Type> = message optional "2",
        given_id: Option<i32> = int32 optional "3",
    }
    TypeTable {
        types: Vec<Type> = message repeated "1",
    }
    Numbered {
        name: i32 = int32 "1",
    }
    StringRecords {
        records: Vec<StringRecord> = message repeated "1",
    }
    StringRecord {
        count: Option<i32> = int32 optional "1",
        predefined: Option<i32> = int32 optional "2",
        operation: i32 = int32 "3",
        range: Vec<i32> = int32 repeated "4",
        replacement: Vec<i32> = int32 repeated "5",
        text: Option<String> = string optional "6",
    }
    Fragment {
        strings: Option<Strings> = message optional "1",
        paths: Option<Paths> = message optional "2",
        package: Option<Package> = message optional "3",
        classes: Vec<Class> = message repeated "4",
    }
    Strings {
        all: Vec<String> = string repeated "1",
    }
    Paths {
        all: Vec<PathPart> = message repeated "1",
    }
    PathPart {
        parent: Option<i32> = int32 optional "1",
        name: i32 = int32 "2",
        kind: Option<i32> = int32 optional "3",
    }
    Module {
        packages: Vec<Parts> = message repeated "1",
        java_packages: Vec<String> = string repeated "3",
    }
    Parts {
        package: String = string "1",
        classes: Vec<String> = string repeated "2",
        moved_classes: Vec<String> = string repeated "5",
        moved_to: Vec<i32> = int32 repeated "6",
    }
}

/// Whether flags say `public` or `protected`. With none, it is public.
pub fn is_visible(flags: Option<i32>) -> bool {
    flags.is_none_or(|flags| matches!((flags >> 1) & 7, 2 | 3))
}

impl Class {
    pub fn is_visible(&self) -> bool {
        is_visible(self.flags)
    }
}

/// What the numbers in a message stand for.
pub struct Names {
    strings: Vec<String>,
    /// Where classes are numbered apart from other names.
    classes: Option<Vec<String>>,
}

impl Names {
    pub fn get(&self, index: i32) -> &str {
        self.strings.get(index as usize).map_or("", String::as_str)
    }

    /// As in `kotlin/collections/Map.Entry`.
    pub fn class(&self, index: i32) -> &str {
        self.classes.as_ref().unwrap_or(&self.strings).get(index as usize).map_or("", String::as_str)
    }
}

pub enum Metadata {
    Class(Names, Box<Class>),
    File(Names, Package),
    /// A lambda, or a class that only gathers the functions of several files.
    Other,
}

impl Metadata {
    /// None for a class that is not Kotlin's, or that guard cannot read as Kotlin's.
    pub fn of(file: &ClassFile) -> Option<Self> {
        let lists = file.attributes.iter().filter_map(|attribute| match &attribute.data {
            AttributeData::RuntimeVisibleAnnotations(annotations) => Some(annotations),
            _ => None,
        });
        let annotation = lists.flatten().find(|it| it.type_descriptor.to_string() == "Lkotlin/Metadata;")?;
        let element = |name: &str| annotation.elements.iter().find(|it| it.name == name).map(|it| &it.value);
        let texts = |name: &str| {
            let Some(AnnotationElementValue::ArrayValue(values)) = element(name) else { return Vec::new() };
            let text = |it: &AnnotationElementValue| {
                if let AnnotationElementValue::StringConstant(text) = it { Some(text.to_string()) } else { None }
            };
            values.iter().filter_map(text).collect()
        };
        let kind = if let Some(AnnotationElementValue::IntConstant(kind)) = element("k") { *kind } else { 1 };
        if !matches!(kind, 1 | 2 | 5) {
            return Some(Self::Other);
        }
        // After a leading zero, each character stands for one byte.
        let bytes: Vec<u8> = texts("d1").concat().strip_prefix('\0')?.chars().map(|c| c as u8).collect();
        let mut rest = &bytes[..];
        let records = StringRecords::decode_length_delimited(&mut rest).ok()?;
        let names = Names { strings: resolved(texts("d2"), &records), classes: None };
        Some(match kind {
            1 => Self::Class(names, Box::new(Class::decode(rest).ok()?)),
            _ => Self::File(names, Package::decode(rest).ok()?),
        })
    }
}

fn resolved(strings: Vec<String>, records: &StringRecords) -> Vec<String> {
    let each = records.records.iter().flat_map(|it| std::iter::repeat_n(it, it.count.unwrap_or(1) as usize));
    let resolve = |(stored, record): (String, &StringRecord)| {
        let predefined = record.predefined.and_then(|index| PREDEFINED.split(' ').nth(index as usize));
        let mut text = record.text.clone().or(predefined.map(|name| format!("kotlin/{name}"))).unwrap_or(stored);
        if let [start, end, ..] = record.range[..] {
            text = text.get(start as usize..end as usize).unwrap_or(&text).to_owned();
        }
        if let [from, to, ..] = record.replacement[..] {
            text = text.replace(char::from(from as u8), &char::from(to as u8).to_string());
        }
        match record.operation {
            1 => text.replace('$', "."),
            2 => text.get(1..text.len().saturating_sub(1)).unwrap_or(&text).replace('$', "."),
            _ => text,
        }
    };
    strings.into_iter().zip(each).map(resolve).collect()
}

/// What follows a count and so many numbers of a version.
fn after_version(bytes: &[u8]) -> Option<&[u8]> {
    let (count, rest) = bytes.split_first_chunk()?;
    rest.get(u32::from_be_bytes(*count) as usize * 4..)
}

/// Of a `.kotlin_module`: each file's package, and the path of its class.
pub fn files_of_module(bytes: &[u8]) -> Option<Vec<(String, String)>> {
    let rest = after_version(bytes)?;
    // Since Kotlin 1.4, four bytes of flags come first. No message starts with a zero.
    let module = Module::decode(if rest.first() == Some(&0) { rest.get(4..)? } else { rest }).ok()?;
    let mut files = Vec::new();
    for parts in &module.packages {
        let moved = parts.moved_classes.iter().enumerate().filter_map(|(index, class)| {
            let to = parts.moved_to.get(index).or(parts.moved_to.last())?;
            Some((module.java_packages.get(*to as usize)?, class))
        });
        let all = parts.classes.iter().map(|class| (&parts.package, class)).chain(moved);
        files.extend(
            all.map(|(folder, class)| (parts.package.clone(), format!("{}/{class}", folder.replace('.', "/")))),
        );
    }
    Some(files)
}

/// Of a `.kotlin_builtins`.
pub fn builtins(bytes: &[u8]) -> Option<(Names, Fragment)> {
    const CLASS: i32 = 0;
    let mut fragment = Fragment::decode(after_version(bytes)?).ok()?;
    let (strings, parts) = (fragment.strings.take()?.all, fragment.paths.take()?.all);
    let mut paths: Vec<String> = Vec::new();
    for part in &parts {
        let name = strings.get(part.name as usize)?;
        paths.push(
            match part.parent.and_then(|parent| Some((paths.get(parent as usize)?, parts[parent as usize].kind))) {
                Some((above, kind)) => format!("{above}{}{name}", if kind == Some(CLASS) { '.' } else { '/' }),
                None => name.clone(),
            },
        );
    }
    Some((Names { strings, classes: Some(paths) }, fragment))
}
