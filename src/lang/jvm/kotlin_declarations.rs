//! Kotlin's metadata as stubs.
//!
//! On the JVM `String` and `List` are Java's classes. Here they are aliases of those, and their own members are extensions.

use super::kotlin_metadata::{
    Alias, Class, Function, Names, Package, Parameter, Property, Type, TypeParameter, TypeTable, is_visible,
};
use crate::lang::CONSTRUCTOR;
use crate::lang::java::ARRAY;
use crate::lang::stubs::{bracketed, can_spell};

/// Type arguments are followed this deep.
const DEEPEST: usize = 8;

const INTERFACE: i32 = 1;
const ENUM: i32 = 2;
const COMPANION: i32 = 6;
const ABSTRACT: i32 = 2;
const IS_FUNCTIONAL: i32 = 1 << 14;
const HAS_DEFAULT: i32 = 1 << 1;
const SUSPENDS: i32 = 1;

/// The Java class that one of Kotlin's is on the JVM, by a name such as `kotlin/Int`.
fn java_counterpart(class: &str) -> Option<String> {
    let name = class.strip_prefix("kotlin/")?;
    let name = name.strip_suffix(".Companion").unwrap_or(name);
    Some(match name.strip_prefix("collections/").map(|name| name.replace("Mutable", "")).as_deref().unwrap_or(name) {
        "Any" => "java.lang.Object".into(),
        "Int" => "java.lang.Integer".into(),
        "Char" => "java.lang.Character".into(),
        "Annotation" => "java.lang.annotation.Annotation".into(),
        "Array" => ARRAY.into(),
        name @ ("Boolean" | "Byte" | "CharSequence" | "Cloneable" | "Comparable" | "Double" | "Enum" | "Float"
        | "Iterable" | "Long" | "Number" | "Short" | "String" | "Throwable") => format!("java.lang.{name}"),
        name @ ("Collection" | "Iterator" | "List" | "ListIterator" | "Map" | "Map.Entry" | "Set") => {
            format!("java.util.{}", name.replace('.', "/"))
        }
        name => format!("{ARRAY}<{}>", java_counterpart(&format!("kotlin/{}", name.strip_suffix("Array")?))?),
    })
}

pub struct Printer<'m> {
    names: &'m Names,
    types: &'m [Type],
    /// The type parameters in reach.
    generics: Vec<&'m TypeParameter>,
    /// While a built-in class's members are written as extensions: its type parameters, and its type.
    extended: Option<(Vec<String>, String)>,
    /// The name and number of parameters of each member so far. A property has `usize::MAX`.
    signatures: Vec<(&'m str, usize)>,
}

impl<'m> Printer<'m> {
    pub fn new(names: &'m Names) -> Self {
        Self { names, types: &[], generics: Vec::new(), extended: None, signatures: Vec::new() }
    }

    pub fn has_signature(&self, name: &str, count: usize) -> bool {
        self.signatures.contains(&(name, count))
    }

    fn enter(&mut self, types: Option<&'m TypeTable>, generics: &'m [TypeParameter]) {
        self.types = types.map_or(&[], |table| &table.types);
        self.generics.extend(generics);
    }

    /// Each declaration's name and line.
    pub fn top_level(&mut self, file: &'m Package) -> Vec<(String, String)> {
        self.enter(file.types.as_ref(), &[]);
        self.members(&file.functions, &file.properties, &file.aliases, false)
    }

    /// All but its nested classes and its `end`.
    pub fn class(&mut self, class: &'m Class, name: &str) -> String {
        self.enter(class.types.as_ref(), &class.type_parameters);
        let flags = class.flags.unwrap_or_default();
        let kind = (flags >> 6) & 7;
        let modifier = match kind {
            INTERFACE => "interface ",
            COMPANION => "companion ",
            _ => "",
        };
        let listed = class.base_ids.iter().filter_map(|id| self.types.get(*id as usize));
        let bases: String =
            class.bases.iter().chain(listed).map(|base| format!(" {}", self.type_of(Some(base), None, 0))).collect();
        let mut text = format!("{modifier}class {name}{}{bases}\n", bracketed(&self.names_of(&class.type_parameters)));
        for constructor in class.constructors.iter().filter(|it| is_visible(it.flags)) {
            self.signatures.push((CONSTRUCTOR, constructor.parameters.len()));
            text += &format!("new({})\n", self.parameters(None, &constructor.parameters));
        }
        if kind == ENUM {
            let own = spelt(self.names.class(class.name));
            text += &format!("static val entries java.util.List<{own}>\n");
        }
        let members = self.members(&class.functions, &class.properties, &class.aliases, flags & IS_FUNCTIONAL != 0);
        text + &members.into_iter().map(|(_, line)| line).collect::<String>()
    }

    /// Each name and line for a class that has no class file.
    pub fn builtin(&mut self, class: &'m Class) -> Vec<(String, String)> {
        let full_name = self.names.class(class.name);
        let name = full_name.rsplit('/').next().unwrap_or_default();
        let Some(java) = java_counterpart(full_name) else {
            let is_listed = can_spell(name) && class.is_visible();
            return is_listed.then(|| (name.into(), self.class(class, name) + "end\n")).into_iter().collect();
        };
        self.enter(class.types.as_ref(), &class.type_parameters);
        let generics = self.names_of(&class.type_parameters);
        let own = java + &bracketed(&generics.iter().map(|name| format!("'{name}")).collect::<Vec<_>>());
        let head = format!("{name}{}", bracketed(&generics));
        let mut declared = Vec::new();
        if can_spell(name) {
            declared.push((name.to_owned(), format!("alias {head} {own}\n")));
            for constructor in &class.constructors {
                declared.push((
                    name.into(),
                    format!("fn {head}({}) {own}\n", self.parameters(None, &constructor.parameters)),
                ));
            }
        }
        self.extended = Some((generics, own));
        declared.extend(self.members(&class.functions, &class.properties, &[], false));
        declared
    }

    fn members(
        &mut self,
        functions: &'m [Function],
        properties: &'m [Property],
        aliases: &'m [Alias],
        is_functional: bool,
    ) -> Vec<(String, String)> {
        let mut declared = Vec::new();
        for function in functions.iter().filter(|it| is_visible(it.flags)) {
            let (name, generics) = self.open(function.name, &function.type_parameters);
            let receiver = self.receiver(function.receiver.as_ref(), function.receiver_id);
            self.signatures.extend(receiver.is_none().then_some((name, function.parameters.len())));
            let is_abstract = function.flags.is_some_and(|flags| (flags >> 4) & 3 == ABSTRACT);
            let modifier = if is_functional && is_abstract { "lambda " } else { "" };
            let parameters = self.parameters(receiver, &function.parameters);
            let returns = self.type_of(function.returns.as_ref(), function.returns_id, 0);
            declared.push((name, format!("{modifier}fn {name}{generics}({parameters}) {returns}\n")));
        }
        for property in properties.iter().filter(|it| is_visible(it.flags)) {
            let (name, generics) = self.open(property.name, &property.type_parameters);
            self.signatures.push((name, usize::MAX));
            let receiver = self.receiver(property.receiver.as_ref(), property.receiver_id);
            let receiver = receiver.map(|receiver| format!("{generics}(this:{receiver})")).unwrap_or_default();
            let returns = self.type_of(property.returns.as_ref(), property.returns_id, 0);
            declared.push((name, format!("val {name}{receiver} {returns}\n")));
        }
        for alias in aliases.iter().filter(|it| is_visible(it.flags)) {
            let (name, generics) = self.open(alias.name, &alias.type_parameters);
            declared.push((
                name,
                format!("alias {name}{generics} {}\n", self.type_of(alias.meaning.as_ref(), alias.meaning_id, 0)),
            ));
        }
        declared.into_iter().filter(|(name, _)| can_spell(name)).map(|(name, line)| (name.to_owned(), line)).collect()
    }

    /// A declaration's name and type parameters, which come into reach.
    fn open(&mut self, name: i32, own: &'m [TypeParameter]) -> (&'m str, String) {
        self.generics.extend(own);
        let outer = self.extended.iter().flat_map(|(generics, _)| generics.clone());
        (self.names.get(name), bracketed(&outer.chain(self.names_of(own)).collect::<Vec<_>>()))
    }

    fn names_of(&self, generics: &[TypeParameter]) -> Vec<String> {
        generics.iter().map(|parameter| self.names.get(parameter.name).to_owned()).collect()
    }

    fn receiver(&self, written: Option<&Type>, id: Option<i32>) -> Option<String> {
        let own = (written.is_some() || id.is_some()).then(|| self.type_of(written, id, 0));
        own.or_else(|| Some(self.extended.as_ref()?.1.clone()))
    }

    fn parameters(&self, receiver: Option<String>, parameters: &[Parameter]) -> String {
        let spell = |parameter: &Parameter| {
            let name = Some(self.names.get(parameter.name)).filter(|name| can_spell(name)).unwrap_or("_");
            let (mark, declared) = match parameter.element.is_some() || parameter.element_id.is_some() {
                true => ("*", self.type_of(parameter.element.as_ref(), parameter.element_id, 0)),
                false if parameter.flags & HAS_DEFAULT != 0 => {
                    ("?", self.type_of(parameter.declared.as_ref(), parameter.declared_id, 0))
                }
                false => ("", self.type_of(parameter.declared.as_ref(), parameter.declared_id, 0)),
            };
            // Only a generic type or a function's tells anything about the result, or about a lambda.
            if declared.contains(['\'', '(', '<']) {
                format!("{name}{mark}:{declared}")
            } else {
                format!("{name}{mark}")
            }
        };
        receiver
            .map(|it| format!("this:{it}"))
            .into_iter()
            .chain(parameters.iter().map(spell))
            .collect::<Vec<_>>()
            .join(",")
    }

    fn type_of(&self, written: Option<&Type>, id: Option<i32>, depth: usize) -> String {
        let Some(found) = written.or_else(|| self.types.get(id? as usize)).filter(|_| depth < DEEPEST) else {
            return "?".into();
        };
        let by_id = || Some(self.generics.iter().rfind(|it| Some(it.id) == found.parameter_id)?.name);
        if let Some(name) = found.parameter_name.or_else(by_id) {
            return format!("'{}", self.names.get(name));
        }
        let class = found.class.map_or("", |class| self.names.class(class));
        let mut arguments: Vec<String> =
            found.arguments.iter().map(|it| self.type_of(it.given.as_ref(), it.given_id, depth + 1)).collect();
        if class.strip_prefix("kotlin/Function").is_some_and(|count| count.parse::<u8>().is_ok()) {
            let mut returns = arguments.pop().unwrap_or_default();
            if found.flags & SUSPENDS != 0 {
                let continuation = arguments.pop().unwrap_or_default();
                returns = continuation.split_once('<').and_then(|(_, it)| it.strip_suffix('>')).unwrap_or("?").into();
            }
            let has_receiver =
                found.annotations.iter().any(|it| self.names.class(it.name) == "kotlin/ExtensionFunctionType");
            return format!("({}{}){returns}", if has_receiver { "this:" } else { "" }, arguments.join(","));
        }
        match spelt(class) {
            name if name == "?" || name.ends_with('>') => name,
            name => name + &bracketed(&arguments),
        }
    }
}

fn spelt(class: &str) -> String {
    let is_plain = class != "kotlin/Nothing" && class.split(['/', '.']).all(can_spell);
    let swapped = || {
        class
            .chars()
            .map(|c| {
                if c == '/' {
                    '.'
                } else if c == '.' {
                    '/'
                } else {
                    c
                }
            })
            .collect()
    };
    java_counterpart(class).unwrap_or_else(|| if is_plain { swapped() } else { "?".into() })
}
