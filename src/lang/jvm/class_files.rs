//! A class file as a stub, by its signatures as the Java Virtual Machine Specification gives them in 4.7.9.1.

use std::fmt::Write;

use cafebabe::attributes::{AttributeData, AttributeInfo};
use cafebabe::{ClassAccessFlags, ClassFile, FieldAccessFlags, MethodAccessFlags, MethodInfo};

use crate::lang::java::{ARRAY, is_method_of_object};
use crate::lang::stubs::{bracketed, can_spell};

/// Type arguments are nested no deeper than this.
const DEEPEST: usize = 16;

/// The signature with generics if there is one, else the plain descriptor.
fn signature(attributes: &[AttributeInfo], descriptor: impl FnOnce() -> String) -> String {
    let written =
        attributes.iter().find_map(|it| if let AttributeData::Signature(text) = &it.data { Some(text) } else { None });
    written.map_or_else(descriptor, |text| text.to_string())
}

pub fn head(file: &ClassFile, name: &str) -> String {
    let plain = || file.super_class.iter().chain(&file.interfaces).map(|base| format!("L{base};")).collect();
    let text = signature(&file.attributes, plain);
    let mut reader = Signature(&text);
    let kind = if file.access_flags.contains(ClassAccessFlags::INTERFACE) { "interface " } else { "" };
    let mut line = format!("{kind}class {name}{}", reader.type_parameters());
    while !reader.0.is_empty() {
        _ = write!(line, " {}", reader.type_of(0));
    }
    line + "\n"
}

/// `is_wanted` is given each method's name and how many parameters it has.
pub fn members(file: &ClassFile, class: &str, is_wanted: &dyn Fn(&str, usize) -> bool) -> String {
    let mut text = String::new();
    let is_hidden = |flags: FieldAccessFlags| flags.intersects(FieldAccessFlags::PRIVATE | FieldAccessFlags::SYNTHETIC);
    for field in file
        .fields
        .iter()
        .filter(|it| !is_hidden(it.access_flags) && can_spell(&it.name) && is_wanted(&it.name, usize::MAX))
    {
        let modifier = if field.access_flags.contains(FieldAccessFlags::STATIC) { "static " } else { "" };
        let declared = Signature(&signature(&field.attributes, || field.descriptor.to_string())).type_of(0);
        _ = writeln!(text, "{modifier}val {} {declared}", field.name);
    }
    let is_open = |method: &&MethodInfo| {
        method.access_flags.contains(MethodAccessFlags::ABSTRACT) && !is_method_of_object(&method.name)
    };
    let is_functional =
        file.access_flags.contains(ClassAccessFlags::INTERFACE) && file.methods.iter().filter(is_open).count() == 1;
    // The constructor of an inner class is given the outer object first.
    let is_nested = file.this_class.rsplit('/').next() != Some(class);
    for method in &file.methods {
        let flags = method.access_flags;
        let is_constructor = method.name == "<init>";
        if flags.intersects(MethodAccessFlags::PRIVATE | MethodAccessFlags::SYNTHETIC)
            || !(is_constructor || can_spell(&method.name))
            || !is_wanted(&method.name, method.descriptor.parameters.len())
        {
            continue;
        }
        let written = signature(&method.attributes, || method.descriptor.to_string());
        let (generics, parameters, returns) = Signature(&written).method(flags.contains(MethodAccessFlags::VARARGS));
        let modifier = match () {
            () if flags.contains(MethodAccessFlags::STATIC) => "static ",
            () if is_functional && is_open(&method) => "lambda ",
            () if is_constructor && is_nested => "unjudged ",
            () => "",
        };
        _ = match is_constructor {
            true => writeln!(text, "{modifier}new{generics}({parameters})"),
            false => writeln!(text, "{modifier}fn {}{generics}({parameters}) {returns}", method.name),
        };
    }
    text
}

/// What is left to read of a signature.
struct Signature<'t>(&'t str);

impl<'t> Signature<'t> {
    fn take(&mut self, mark: char) -> bool {
        self.0.strip_prefix(mark).map(|rest| self.0 = rest).is_some()
    }

    fn until(&mut self, marks: &[char]) -> &'t str {
        let (taken, rest) = self.0.split_at(self.0.find(marks).unwrap_or(self.0.len()));
        self.0 = rest;
        taken
    }

    fn type_parameters(&mut self) -> String {
        let mut names = Vec::new();
        if self.take('<') {
            while !self.take('>') && !self.0.is_empty() {
                names.push(self.until(&[':']).to_owned());
                while self.take(':') {
                    if !self.0.starts_with(':') {
                        self.type_of(0);
                    }
                }
            }
        }
        bracketed(&names)
    }

    fn method(&mut self, takes_rest: bool) -> (String, String, String) {
        let generics = self.type_parameters();
        let mut parameters = Vec::new();
        self.take('(');
        while !self.take(')') && !self.0.is_empty() {
            let declared = self.type_of(0);
            let element = declared.strip_prefix(ARRAY).and_then(|it| it.strip_prefix('<')?.strip_suffix('>'));
            parameters.push(match element.filter(|_| takes_rest && self.0.starts_with(')')) {
                Some(element) => format!("_*:{element}"),
                None => format!("_:{declared}"),
            });
        }
        (generics, parameters.join(","), self.type_of(0))
    }

    fn type_of(&mut self, depth: usize) -> String {
        let mut chars = self.0.chars();
        let first = chars.next().filter(|_| depth < DEEPEST);
        self.0 = if first.is_some() { chars.as_str() } else { "" };
        match first {
            Some('[') => format!("{ARRAY}<{}>", self.type_of(depth + 1)),
            Some('T') => {
                let name = self.until(&[';']);
                self.take(';');
                format!("'{name}")
            }
            // For `? super T`, a lambda's parameter is a `T`.
            Some('+' | '-') => self.type_of(depth + 1),
            Some('L') => self.class(depth),
            _ => "?".into(),
        }
    }

    fn class(&mut self, depth: usize) -> String {
        let (mut name, mut arguments) = (String::new(), Vec::new());
        loop {
            name += self.until(&['<', ';', '.']);
            arguments.clear();
            if self.take('<') {
                while !self.take('>') && !self.0.is_empty() {
                    arguments.push(self.type_of(depth + 1));
                }
            }
            if !self.take('.') {
                break;
            }
            name.push('$');
        }
        self.take(';');
        let is_plain = name.split(['/', '$']).all(can_spell);
        if is_plain { name.replace('/', ".").replace('$', "/") + &bracketed(&arguments) } else { "?".into() }
    }
}

#[cfg(test)]
mod tests {
    use super::Signature;

    #[test]
    fn a_generic_method_keeps_its_type_parameters() {
        let written = "<R::Ljava/lang/Comparable<-TR;>;>(Ljava/util/Map$Entry<*+TR;>;I[TR;)La/Outer<TR;>.Inner<TT;>;";
        let expected = ("<R>", "_:java.util.Map/Entry<?,'R>,_:?,_*:'R", "a.Outer/Inner<'T>");
        let (generics, parameters, returns) = Signature(written).method(true);
        assert_eq!((&*generics, &*parameters, &*returns), expected);
    }

    #[test]
    fn a_signature_that_is_cut_off_ends() {
        assert_eq!(Signature("<T:La/B<").method(false), ("<T>".into(), String::new(), "?".into()));
    }
}
