//! Lowers a Go file's imports, declarations and types.

use rustc_hash::FxHashSet;

use super::standard;
use crate::lang::facts::{
    Def, DefId, DefKind, ExprId, Extension, Facts, Flags, Marks, Name, Namespaces, Node, Parameter, ScopeId, ScopeKind,
};
use crate::lang::notes::Topic;
use crate::lang::{Builder, Source};
use crate::project::Lang;
use crate::syntax::Refusal;
use crate::syntax::cst::{Parsed, Syntax};

pub struct Lowering {
    pub out: Builder,
    /// Imports belong to the file and declarations to the package, so imports have a scope inside the file's.
    imports: ScopeId,
    pub bound: FxHashSet<(ScopeId, Name)>,
    pub is_library: bool,
    is_test: bool,
}

pub fn extract(source: &Source) -> Result<Facts, Refusal> {
    // The grammar wants the last line ended.
    let parsed = Parsed::wrapped(Lang::Go, ["", source.text, if source.text.ends_with('\n') { "" } else { "\n" }], 0)?;
    let mut out = Builder::default();
    let imports = out.enter(ScopeKind::Block);
    let is_test = source.path.to_string_lossy().ends_with("_test.go");
    let mut lowering = Lowering { out, imports, bound: FxHashSet::default(), is_library: source.is_library, is_test };
    lowering.build_constraints(parsed.root());
    parsed.root().children().for_each(|node| lowering.statement(node));
    lowering.out.excuse_unparsed(parsed.root());
    Ok(lowering.out.finish())
}

impl Lowering {
    fn build_constraints(&mut self, root: Syntax) {
        for comment in root.tokens().take_while(|node| node.is("comment")) {
            let text = comment.text();
            let Some(tags) = text.strip_prefix("//go:build ").or(text.strip_prefix("// +build ")) else { continue };
            self.out.note(Topic::Tagged, "");
            for tag in tags.split([' ', ',', '(', ')', '&', '|']) {
                // Such a file is a template, is run with files from elsewhere, or has another standard library.
                if matches!(tag, "ignore" | "gccgo" | "tinygo" | "gopherjs") {
                    self.out.marks |= Marks::DOUBTFUL;
                }
                if tag == "ignore" {
                    self.out.note(Topic::Ignored, "");
                } else if tag.starts_with("go1.") {
                    self.out.note(Topic::Release, tag);
                }
            }
        }
    }

    pub fn package(&mut self, clause: Syntax) {
        self.out.note(Topic::Package, clause.first().text());
    }

    pub fn import(&mut self, spec: Syntax) {
        let (alias, literal) = (spec.field("name"), spec.field("path"));
        let path = literal.text().trim_matches(['"', '`']);
        let module = self.out.add(Node::Module(path.into()), literal.first().present().unwrap_or(literal));
        match alias.text() {
            "_" => {}
            "." => self.out[self.imports].wildcards.push(module),
            "" if path == "C" || standard::has_package(path) => {
                self.out.import(standard::package_name(path), literal, module);
            }
            "" => self.out.note(Topic::UnnamedImport, path),
            name => _ = self.out.import(name, alias, module),
        }
    }

    /// Defines a name in the package, or in the present block from `visible_from` on.
    pub fn declare(&mut self, mut def: Def, visible_from: u32) -> DefId {
        if def.name == "_" {
            def.name = Name::default();
        }
        if self.out.scope == self.imports {
            def.flags |= visibility(&def.name);
            return self.out.define_in(ScopeId::FILE, def);
        }
        self.bound.insert((self.out.scope, def.name.clone()));
        self.out.define(Def { visible_from, ..def })
    }

    pub fn variables(&mut self, declaration: Syntax) {
        let group = declaration.child("var_spec_list").present().unwrap_or(declaration);
        // A constant with no value repeats the type of the one before it.
        let mut declared = None;
        for spec in group.children() {
            let names: Vec<Syntax> = spec.fields("name").collect();
            if spec.field("type").exists() || spec.field("value").exists() {
                declared = spec.field("type").present().map(|node| self.type_of(node));
            }
            let values = self.values(spec.field("value"), names.len());
            let whole = if group.has("(") { spec } else { declaration };
            for (name, value) in names.into_iter().zip(values) {
                let def = Def { declared, value: Some(value), ..Def::written(name, DefKind::Variable, whole) };
                self.declare(def, spec.span().end);
            }
        }
    }

    pub fn types(&mut self, declaration: Syntax) {
        for spec in declaration.children() {
            let kind = if spec.is("type_alias") { DefKind::Alias } else { DefKind::Class };
            let whole = if declaration.has("(") { spec } else { declaration };
            let def = self.declare(Def::written(spec.field("name"), kind, whole), spec.span().start);
            self.out.enter(ScopeKind::Block);
            self.type_parameters(def, spec.field("type_parameters"));
            if kind == DefKind::Alias {
                self.out[def].value = Some(self.type_of(spec.field("type")));
            } else {
                self.class(def, spec.field("type"));
            }
            self.out.leave();
        }
    }

    fn type_parameters(&mut self, owner: DefId, list: Syntax) {
        for name in list.children().flat_map(|declaration| declaration.fields("name")) {
            let parameter = self.type_parameter(name);
            self.out[owner].detail_mut().type_parameters.push(parameter);
        }
        for declaration in list.children() {
            self.type_of(declaration.field("type"));
        }
    }

    fn type_parameter(&mut self, name: Syntax) -> ExprId {
        let def = self.declare(Def::new(name.text(), DefKind::TypeParameter, name), 0);
        self.out.synthetic(Node::Def(def))
    }

    /// Members are never in reach by bare name, so the body is filled without being entered.
    fn class(&mut self, class: DefId, underlying: Syntax) {
        let body = self.out.enter_body(ScopeKind::Class, class);
        self.out.leave();
        let mut bases = Vec::new();
        match underlying.kind() {
            "struct_type" => {
                for field in underlying.first().children() {
                    let written = field.field("type");
                    let declared = self.type_of(written);
                    let mut names: Vec<Syntax> = field.fields("name").collect();
                    if names.is_empty() {
                        names.push(type_name(written));
                        bases.push(declared);
                    }
                    for name in names {
                        let def = Def::written(name, DefKind::Variable, field);
                        self.out.define_in(body, Def { declared: Some(declared), flags: visibility(&def.name), ..def });
                    }
                }
            }
            "interface_type" => {
                self.out[class].flags |= Flags::INTERFACE;
                for element in underlying.children() {
                    if element.is("method_elem") {
                        let method = self.method_in(body, element);
                        self.signature_and_body(method, element);
                    } else {
                        bases.push(self.type_of(element));
                    }
                }
            }
            "function_type" => _ = self.type_of(underlying),
            _ => bases.push(self.type_of(underlying)),
        }
        self.out[class].detail_mut().bases = bases;
    }

    fn method_in(&mut self, body: ScopeId, node: Syntax) -> DefId {
        let def = Def::written(node.field("name"), DefKind::Function, node);
        self.out.define_in(body, Def { flags: Flags::TAKES_SELF | visibility(&def.name), ..def })
    }

    pub fn function(&mut self, node: Syntax) {
        let mut def = Def::written(node.field("name"), DefKind::Function, node);
        let is_run_by_tests = ["Test", "Benchmark", "Example", "Fuzz"].iter().any(|start| def.name.starts_with(start));
        if def.name == "main" || def.name == "init" || (self.is_test && is_run_by_tests) {
            def.flags |= Flags::ENTRY_POINT;
        }
        let function = self.declare(def, 0);
        self.signature_and_body(function, node);
    }

    pub fn method(&mut self, node: Syntax) {
        let receiver = node.field("receiver").first();
        let written = bare(receiver.field("type"));
        let class = self.out.name_at(type_name(written), Namespaces::ANY);
        self.out.enter(ScopeKind::Block);
        let parameters = written.field("type_arguments").children().map(|name| self.type_parameter(name)).collect();
        let target = self.out.apply(class, parameters);
        let body = self.out.add_scope(ScopeKind::Class, Some(self.out.scope));
        self.out.extensions.push(Extension { target, body, bases: Vec::new() });
        let method = self.method_in(body, node);
        let locals = self.signature_and_body(method, node);
        if let Some(name) = receiver.field("name").present() {
            let def = Def { declared: Some(target), ..Def::new(name.text(), DefKind::Parameter, name) };
            self.out.define_in(locals, def);
        }
        self.out.leave();
    }

    pub fn anonymous_function(&mut self, node: Syntax) -> ExprId {
        let function = self.out.define(Def::new("", DefKind::Function, node));
        self.signature_and_body(function, node);
        self.out.synthetic(Node::Def(function))
    }

    /// Gives the scope of the function's locals.
    fn signature_and_body(&mut self, function: DefId, node: Syntax) -> ScopeId {
        let outer = self.out.scope;
        if let Some(list) = node.field("type_parameters").present() {
            self.out.enter(ScopeKind::Block);
            self.type_parameters(function, list);
        }
        let inputs = self.parameters(node.field("parameters"));
        let result = node.field("result");
        let outputs = if result.is("parameter_list") { self.parameters(result) } else { Vec::new() };
        let returns = match outputs[..] {
            [] if result.is("parameter_list") => ExprId::UNKNOWN,
            [] => self.type_of(result),
            [(_, only)] => only,
            _ => self.out.synthetic(Node::Tuple(outputs.iter().map(|(_, declared)| *declared).collect())),
        };
        let receiver = self.out[function].flags.has(Flags::TAKES_SELF).then(|| Parameter::positional("receiver"));
        let listed = inputs.iter().map(|(place, _)| {
            let name = if is_name(*place) { place.text() } else { "_" };
            let is_rest = [*place, place.parent()].iter().any(|node| node.is("variadic_parameter_declaration"));
            if is_rest { Parameter::rest(name) } else { Parameter::positional(name) }
        });
        let detail = self.out[function].detail_mut();
        detail.parameters = Some(receiver.into_iter().chain(listed).collect());
        detail.returns = Some(returns);
        let locals = self.out.enter_body(ScopeKind::Function, function);
        if node.field("body").exists() && !self.is_library {
            for (name, declared) in inputs.into_iter().chain(outputs).filter(|(name, _)| is_name(*name)) {
                self.declare(Def { declared: Some(declared), ..Def::new(name.text(), DefKind::Parameter, name) }, 0);
            }
            if let Some(name) = node.field("receiver").first().field("name").present() {
                self.bound.insert((locals, name.text().into()));
            }
            node.field("body").children().for_each(|statement| self.statement(statement));
        }
        self.out.scope = outer;
        locals
    }

    /// Each parameter's name, or its declaration if it has none, and its type.
    fn parameters<'t>(&mut self, list: Syntax<'t>) -> Vec<(Syntax<'t>, ExprId)> {
        let mut all = Vec::new();
        let has_names = list.children().any(|declaration| declaration.field("name").exists());
        let mut untyped = Vec::new();
        for declaration in list.children() {
            // The grammar takes the first of many names that share a type for types.
            if has_names && !declaration.field("name").exists() {
                untyped.push(declaration.field("type"));
                continue;
            }
            let mut declared = self.type_of(declaration.field("type"));
            if declaration.is("variadic_parameter_declaration") {
                declared = self.container("_slice", vec![declared]);
            }
            let unnamed = (!declaration.field("name").exists()).then_some(declaration);
            all.extend(
                untyped.drain(..).chain(declaration.fields("name")).chain(unnamed).map(|place| (place, declared)),
            );
        }
        all
    }

    fn container(&mut self, name: &str, arguments: Vec<ExprId>) -> ExprId {
        let class = self.out.builtin(name);
        self.out.apply(class, arguments)
    }

    /// A pointer has the members of what it points to, so the two are one type here.
    pub fn type_of(&mut self, node: Syntax) -> ExprId {
        match node.kind() {
            // Package `unsafe` writes this for any type.
            "type_identifier" if node.text() == "ArbitraryType" => ExprId::UNKNOWN,
            "type_identifier" | "identifier" if node.text() != "_" && node.text() != "nil" => {
                self.out.name_at(node, Namespaces::ANY)
            }
            "qualified_type" => {
                let package = self.out.name_at(node.field("package"), Namespaces::ANY);
                self.out.member_at(package, node.field("name"), Namespaces::ANY)
            }
            "pointer_type" | "parenthesized_type" => self.type_of(node.first()),
            "type_elem" if node.children().count() == 1 => self.type_of(node.first()),
            "generic_type" => {
                let class = self.type_of(node.field("type"));
                let arguments = node.field("type_arguments").children().map(|part| self.type_of(part)).collect();
                self.out.apply(class, arguments)
            }
            "slice_type" | "array_type" | "implicit_length_array_type" => {
                self.expression(node.field("length"));
                let element = self.type_of(node.field("element"));
                self.container("_slice", vec![element])
            }
            "map_type" => {
                let arguments = vec![self.type_of(node.field("key")), self.type_of(node.field("value"))];
                self.container("_map", arguments)
            }
            "channel_type" => {
                let element = self.type_of(node.field("value"));
                self.container("_channel", vec![element])
            }
            "function_type" => {
                let function = self.anonymous_function(node);
                self.out.wrap(function, Node::TypeOf)
            }
            "struct_type" | "interface_type" => {
                let class = self.out.define(Def::new("", DefKind::Class, node));
                self.class(class, node);
                self.out.synthetic(Node::Def(class))
            }
            "type_elem" | "type_constraint" | "negated_type" => {
                node.children().for_each(|part| _ = self.type_of(part));
                ExprId::UNKNOWN
            }
            _ => ExprId::UNKNOWN,
        }
    }
}

fn is_name(place: Syntax) -> bool {
    place.kind().ends_with("identifier")
}

fn visibility(name: &str) -> Flags {
    if name.starts_with(char::is_uppercase) { Flags::EXPORTED } else { Flags::PRIVATE }
}

/// A type without the pointers and brackets around it.
pub fn bare(node: Syntax) -> Syntax {
    if node.is("pointer_type") || node.is("parenthesized_type") { bare(node.first()) } else { node }
}

/// The `T` of `*pkg.T[A]`.
fn type_name(node: Syntax) -> Syntax {
    match node.kind() {
        "generic_type" => type_name(node.field("type")),
        "qualified_type" => node.field("name"),
        "pointer_type" => type_name(node.first()),
        _ => node,
    }
}
