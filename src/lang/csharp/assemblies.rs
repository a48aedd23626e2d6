//! A .NET assembly's public types as stubs, from the metadata that ECMA-335 describes in partition II.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::Path;

use anyhow::Context;
use clrmeta::{CodedIndex, CodedIndexKind, ElementType, FieldSig, Metadata, MethodDefRow, MethodSig, TableId, TypeSig};
use rustc_hash::{FxHashMap, FxHashSet};

use super::ARRAY;
use super::namespaces::{joined, prefixes};
use crate::lang::Files;
use crate::lang::builder_typed::ELEMENT;
use crate::lang::stubs::{bracketed, can_spell};

/// What the metadata starts with, wherever in the file it lies.
const ROOT_SIGNATURE: &[u8] = b"BSJB\x01\0\x01\0";
/// Types are nested no deeper than this.
const DEEPEST: usize = 12;
/// A longer signature is not read, since its parser recurses.
const LONGEST_SIGNATURE: usize = 2000;

const INTERFACE: u32 = 0x20;
const STATIC: u16 = 0x10;
const SPECIAL_NAME: u16 = 0x800;
const OPTIONAL: u16 = 0x10 | 0x1000;

/// Public, protected, or protected and internal.
fn is_visible(member_flags: u16) -> bool {
    member_flags & 7 >= 4
}

/// `Ns.Name` for each type and extension method, and `Ns.` for each namespace, with their stubs.
pub fn all_stubs(library: &Path) -> anyhow::Result<Vec<(String, String)>> {
    let bytes = std::fs::read(library)?;
    let mut roots = memchr::memmem::find_iter(&bytes, ROOT_SIGNATURE);
    let metadata = roots.find_map(|start| metadata_in(&bytes[start..])).context("it is no whole .NET assembly")?;
    Ok(Assembly::new(&metadata).stubs().into_iter().collect())
}

/// The parser trusts the sizes of the streams, which are wrong in a file that was cut short.
fn metadata_in(bytes: &[u8]) -> Option<Metadata> {
    let streams = clrmeta::MetadataRoot::parse(bytes).ok()?.streams;
    let is_whole = streams.iter().all(|stream| stream.offset as usize + stream.size as usize <= bytes.len());
    is_whole.then(|| Metadata::parse(bytes).ok())?
}

pub fn keys(library: &Path) -> Option<Vec<String>> {
    Some(all_stubs(library).ok()?.into_iter().map(|(key, _)| key).collect())
}

/// For `Language::decompiled`.
pub fn decompiled(library: &Path, key: &str, files: &dyn Files) -> Option<String> {
    let all =
        files.remember(&library.to_string_lossy(), || BTreeMap::from_iter(all_stubs(library).unwrap_or_default()));
    all.get(key).cloned()
}

/// Rows are numbered from 1.
struct Assembly<'m> {
    metadata: &'m Metadata,
    outer: FxHashMap<u32, u32>,
    nested: FxHashMap<u32, Vec<u32>>,
    interfaces: FxHashMap<u32, Vec<CodedIndex>>,
    /// By the row of a type or a method, and whether it is a method's.
    generics: FxHashMap<(u32, bool), Vec<String>>,
    /// The methods that have `this` before their first parameter.
    extensions: FxHashSet<u32>,
    /// The parameters that have `params`.
    rests: FxHashSet<u32>,
}

/// The type parameters of a class, and of a method in it.
type Generics<'g> = [&'g [String]; 2];

impl<'m> Assembly<'m> {
    fn new(metadata: &'m Metadata) -> Self {
        let mut assembly = Self {
            metadata,
            outer: metadata.nested_classes.iter().map(|it| (it.nested_class, it.enclosing_class)).collect(),
            nested: FxHashMap::default(),
            interfaces: FxHashMap::default(),
            generics: FxHashMap::default(),
            extensions: FxHashSet::default(),
            rests: FxHashSet::default(),
        };
        metadata
            .nested_classes
            .iter()
            .for_each(|it| assembly.nested.entry(it.enclosing_class).or_default().push(it.nested_class));
        metadata
            .interface_impls
            .iter()
            .for_each(|it| assembly.interfaces.entry(it.class).or_default().push(it.interface));
        for parameter in &metadata.generic_params {
            let name = Some(assembly.text(parameter.name)).filter(|name| can_spell(name)).unwrap_or("_").to_owned();
            assembly
                .generics
                .entry((parameter.owner.row, parameter.owner.table == Some(TableId::MethodDef)))
                .or_default()
                .push(name);
        }
        for attribute in metadata.custom_attributes.iter() {
            match (attribute.parent.table, assembly.attribute_name(attribute.attr_type)) {
                (Some(TableId::MethodDef), Some("ExtensionAttribute")) => {
                    _ = assembly.extensions.insert(attribute.parent.row)
                }
                (Some(TableId::Param), Some("ParamArrayAttribute" | "ParamCollectionAttribute")) => {
                    _ = assembly.rests.insert(attribute.parent.row)
                }
                _ => {}
            }
        }
        assembly
    }

    fn text(&self, offset: u32) -> &'m str {
        self.metadata.strings.get(offset).unwrap_or_default()
    }

    fn signature(&self, offset: u32) -> Option<&'m [u8]> {
        self.metadata.blobs.get(offset).ok().filter(|blob| blob.len() <= LONGEST_SIGNATURE)
    }

    fn attribute_name(&self, constructor: CodedIndex) -> Option<&'m str> {
        let Metadata { member_refs, type_defs, .. } = self.metadata;
        let name = match constructor.table? {
            TableId::MemberRef => {
                let class = member_refs.get(constructor.row.checked_sub(1)? as usize)?.class;
                self.metadata.get_type_ref(class.row).filter(|_| class.table == Some(TableId::TypeRef))?.type_name
            }
            _ => type_defs[..type_defs.partition_point(|it| it.method_list <= constructor.row)].last()?.type_name,
        };
        Some(self.text(name))
    }

    /// `List`, for ``List`1``.
    fn simple_name(&self, offset: u32) -> &'m str {
        self.text(offset).split('`').next().unwrap_or_default()
    }

    fn generics_of(&self, row: u32, is_method: bool) -> &[String] {
        self.generics.get(&(row, is_method)).map_or(&[], Vec::as_slice)
    }

    fn stubs(&self) -> BTreeMap<String, String> {
        let mut stubs: BTreeMap<String, String> = BTreeMap::new();
        for (row, class) in (1..).zip(&self.metadata.type_defs).filter(|(_, class)| class.flags & 7 == 1) {
            let (namespace, name) = (self.text(class.type_namespace), self.simple_name(class.type_name));
            if !can_spell(name) || !prefixes(namespace).all(|it| it.split('.').all(can_spell)) {
                continue;
            }
            stubs.entry(joined(namespace, name)).or_default().push_str(&self.class(row, 0).unwrap_or_default());
            stubs.extend(prefixes(namespace).map(|prefix| (format!("{prefix}."), String::new())));
            // The members of an `extension` block are plain static methods, beside a nested type that marks them.
            let is_marker = |inner: &u32| {
                self.metadata.get_type_def(*inner).is_some_and(|it| self.text(it.type_name).starts_with("<G>$"))
            };
            let has_block = self.nested.get(&row).is_some_and(|nested| nested.iter().any(is_marker));
            for (index, method) in
                self.metadata.get_type_methods(row).into_iter().filter(|(_, it)| is_visible(it.flags))
            {
                let name = self.text(method.name).trim_start_matches("get_");
                let line = match self.extensions.contains(&index) {
                    true => self.method(index, method, &[], true).map(|signature| format!("fn {name}{signature}\n")),
                    false => has_block.then(|| format!("val {name}(this:?) ?\n")),
                };
                if let Some(line) = line.filter(|_| can_spell(name)) {
                    stubs.entry(joined(namespace, name)).or_default().push_str(&line);
                }
            }
        }
        stubs
    }

    fn class(&self, row: u32, depth: usize) -> Option<String> {
        let class = self.metadata.get_type_def(row).filter(|_| depth < DEEPEST)?;
        let (name, generics) =
            (Some(self.simple_name(class.type_name)).filter(|it| can_spell(it))?, self.generics_of(row, false));
        // A nested class repeats the type parameters of those around it.
        let inherited = self.outer.get(&row).map_or(0, |outer| self.generics_of(*outer, false).len());
        let kind = if class.flags & INTERFACE != 0 { "interface " } else { "" };
        let mut text = format!("{kind}class {name}{}", bracketed(generics.get(inherited..).unwrap_or_default()));
        let listed = self.interfaces.get(&row).into_iter().flatten().copied();
        let bases: Vec<String> = Some(class.extends)
            .filter(|it| it.row > 0)
            .into_iter()
            .chain(listed)
            .map(|it| self.named(it, [generics, &[]], 0))
            .collect();
        bases.iter().filter(|base| *base != "System.Object").for_each(|base| _ = write!(text, " {base}"));
        text.push('\n');
        for (_, field) in self
            .metadata
            .get_type_fields(row)
            .into_iter()
            .filter(|(_, it)| is_visible(it.flags) && can_spell(self.text(it.name)))
        {
            let declared = self.signature(field.signature).and_then(|blob| FieldSig::parse_blob(blob).ok());
            let declared = declared.map_or("?".into(), |it| self.spelt(&it.field_type, [generics, &[]], 0));
            _ = writeln!(text, "val {} {declared}", self.text(field.name));
        }
        let is_delegate = bases.first().is_some_and(|base| base == "System.MulticastDelegate");
        let mut properties: BTreeMap<&str, String> = BTreeMap::new();
        for (index, method) in self.metadata.get_type_methods(row).into_iter().filter(|(_, it)| is_visible(it.flags)) {
            let written = self.text(method.name);
            let signature = self.method(index, method, generics, false).unwrap_or_else(|| "(_*) ?".into());
            let accessor = written.split_once('_').filter(|_| method.flags & SPECIAL_NAME != 0);
            match (written, accessor) {
                (".ctor", _) if !is_delegate => {
                    _ = writeln!(text, "new{}", signature.rsplit_once(' ').unwrap_or_default().0)
                }
                (_, Some(("get", _))) if !signature.starts_with("()") => _ = writeln!(text, "fn {ELEMENT}{signature}"),
                (_, Some(("get", property))) => _ = properties.insert(property, signature["() ".len()..].into()),
                (_, Some(("set" | "add", property))) => _ = properties.entry(property).or_insert("?".into()),
                (_, None) if can_spell(written) => {
                    let modifier = if is_delegate && written == "Invoke" {
                        "lambda "
                    } else if method.flags & STATIC != 0 {
                        "static "
                    } else {
                        ""
                    };
                    _ = writeln!(text, "{modifier}fn {written}{signature}");
                }
                _ => {}
            }
        }
        properties
            .iter()
            .filter(|(name, _)| can_spell(name))
            .for_each(|(name, declared)| _ = writeln!(text, "val {name} {declared}"));
        if bases.first().is_some_and(|base| base == "System.ValueType") {
            text += "new()\n";
        }
        // Overloads that differ only in types are one here.
        let mut seen = FxHashSet::default();
        let mut text: String = text.split_inclusive('\n').filter(|line| seen.insert(*line)).collect();
        let is_public =
            |inner: &&u32| self.metadata.get_type_def(**inner).is_some_and(|it| matches!(it.flags & 7, 2 | 4 | 7));
        text.extend(
            self.nested
                .get(&row)
                .into_iter()
                .flatten()
                .filter(is_public)
                .filter_map(|inner| self.class(*inner, depth + 1)),
        );
        Some(text + "end\n")
    }

    /// `<T>(parameters) Result`
    fn method(&self, row: u32, method: &MethodDefRow, of_class: &[String], is_extension: bool) -> Option<String> {
        let signature = MethodSig::parse_blob(self.signature(method.signature)?).ok()?;
        let generics = [of_class, self.generics_of(row, true)];
        let end = self
            .metadata
            .method_defs
            .get(row as usize)
            .map_or(self.metadata.params.len() as u32 + 1, |next| next.param_list);
        let rows =
            (method.param_list.max(1)..end).map_while(|row| Some((row, self.metadata.params.get(row as usize - 1)?)));
        let parameter = |(index, declared): (usize, &TypeSig)| {
            let declared = self.spelt(declared, generics, 0);
            let found = rows.clone().find(|(_, it)| usize::from(it.sequence) == index + 1);
            let name = found.map(|(_, it)| self.text(it.name)).filter(|name| can_spell(name)).unwrap_or("_");
            match found {
                _ if index == 0 && is_extension => format!("this:{declared}"),
                Some((row, _)) if self.rests.contains(&row) => format!("{name}*"),
                _ => {
                    let mark = if found.is_some_and(|(_, it)| it.flags & OPTIONAL != 0) { "?" } else { "" };
                    // Only a type parameter tells anything about the result, and only a generic delegate about a lambda.
                    let is_telling = declared.contains('\'')
                        || ["System.Action<", "System.Func<"].iter().any(|it| declared.starts_with(it));
                    if is_telling { format!("{name}{mark}:{declared}") } else { format!("{name}{mark}") }
                }
            }
        };
        let parameters: Vec<String> = signature.params.iter().enumerate().map(parameter).collect();
        Some(format!(
            "{}({}) {}",
            bracketed(generics[1]),
            parameters.join(","),
            self.spelt(&signature.return_type, generics, 0)
        ))
    }

    fn named(&self, index: CodedIndex, generics: Generics, depth: usize) -> String {
        let name = || {
            let (outer, namespace, name) = match index.table.filter(|_| depth < DEEPEST)? {
                TableId::TypeSpec => {
                    let blob = self.signature(self.metadata.get_type_spec(index.row)?.signature)?;
                    let written = TypeSig::parse(&mut clrmeta::reader::Reader::new(blob)).ok()?;
                    return Some(self.spelt(&written, generics, depth + 1));
                }
                TableId::TypeDef => {
                    let class = self.metadata.get_type_def(index.row)?;
                    (
                        self.outer.get(&index.row).map(|&row| CodedIndex { row, ..index }),
                        class.type_namespace,
                        class.type_name,
                    )
                }
                _ => {
                    let class = self.metadata.get_type_ref(index.row)?;
                    (
                        Some(class.resolution_scope).filter(|it| it.table == Some(TableId::TypeRef)),
                        class.type_namespace,
                        class.type_name,
                    )
                }
            };
            let name = Some(self.simple_name(name)).filter(|name| can_spell(name))?;
            Some(match outer.map(|outer| self.named(outer, generics, depth + 1)) {
                Some(outer) if outer == "?" => return None,
                Some(outer) => format!("{outer}/{name}"),
                None => joined(self.text(namespace), name),
            })
        };
        name().unwrap_or_else(|| "?".into())
    }

    fn spelt(&self, written: &TypeSig, generics: Generics, depth: usize) -> String {
        let inner = |written: &TypeSig| self.spelt(written, generics, depth + 1);
        let named =
            |token: &u32| self.named(CodedIndex::decode(CodedIndexKind::TypeDefOrRef, *token), generics, depth + 1);
        let parameter =
            |own: &[String], index: &u32| own.get(*index as usize).map_or("?".into(), |name| format!("'{name}"));
        match written {
            _ if depth > DEEPEST => "?".into(),
            TypeSig::Primitive(kind) => primitive(*kind).map_or("?".into(), |name| format!("System.{name}")),
            TypeSig::Class(token) | TypeSig::ValueType(token) => named(token),
            TypeSig::SzArray(element) => format!("{ARRAY}<{}>", inner(element)),
            TypeSig::ByRef(of) | TypeSig::Modified { inner: of, .. } => inner(of),
            TypeSig::Var(index) => parameter(generics[0], index),
            TypeSig::MVar(index) => parameter(generics[1], index),
            TypeSig::GenericInst { type_ref, type_args, .. } => {
                let mut arguments: Vec<String> = type_args.iter().map(inner).collect();
                match named(type_ref) {
                    // An expression tree takes the same lambdas as its delegate.
                    name if name == "System.Nullable" || name == "System.Linq.Expressions.Expression" => {
                        arguments.pop().unwrap_or(name)
                    }
                    // The names of a tuple's items are not in its type.
                    name if name == "?" || name == "System.ValueTuple" => "?".into(),
                    // A nested class takes the arguments of the one around it, which the notation cannot say.
                    name if name.contains('/') => name,
                    name => name + &bracketed(&arguments),
                }
            }
            _ => "?".into(),
        }
    }
}

/// `object` is left out, since it may be `dynamic`.
fn primitive(kind: ElementType) -> Option<&'static str> {
    Some(match kind {
        ElementType::Boolean => "Boolean",
        ElementType::Char => "Char",
        ElementType::U1 => "Byte",
        ElementType::I4 => "Int32",
        ElementType::I8 => "Int64",
        ElementType::R4 => "Single",
        ElementType::R8 => "Double",
        ElementType::String => "String",
        _ => return None,
    })
}
