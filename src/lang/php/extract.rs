//! Namespaces, imports, classes and functions.

use rustc_hash::{FxHashMap, FxHashSet};

use super::FUNCTIONS;
use crate::lang::facts::{
    Def, DefId, DefKind, Doubt, ExprId, Facts, Flags, Marks, Namespaces, Node, Parameter, Passing, ScopeId, ScopeKind,
};
use crate::lang::notes::{Place, Topic};
use crate::lang::{Builder, Source};
use crate::project::Lang;
use crate::syntax::Refusal;
use crate::syntax::cst::{Parsed, Syntax};

/// What is gathered within one function.
#[derive(Default)]
pub struct Frame {
    pub assigned: FxHashSet<String>,
    /// Variables that a call may set by reference, or that are tested before use.
    pub maybe_set: Vec<String>,
    pub narrowed: FxHashSet<String>,
}

#[derive(Default)]
pub struct Extractor<'t> {
    pub facts: Builder,
    pub namespace: &'t str,
    /// Where the namespace's classes, functions and imports go.
    pub home: ScopeId,
    /// Each imported name, in lower case, with its full name and its expression.
    imports: FxHashMap<String, (String, ExprId)>,
    /// The class whose body this is, unless it is a trait, which does not know its class.
    pub class: Option<DefId>,
    pub frame: Frame,
    /// Names, in lower case, whose existence the file tests.
    pub probed: FxHashSet<String>,
    /// The file may run a closure that it keeps with another `$this`.
    pub binds_closures: bool,
    is_library: bool,
}

pub fn extract(source: &Source) -> Result<Facts, Refusal> {
    let as_snippet =
        (!source.text.contains("<?")).then(|| Parsed::wrapped(Lang::Php, ["<?php ", source.text, "\n;"], 0));
    let parsed = match as_snippet.transpose()?.filter(|parsed| !parsed.root().has_error()) {
        Some(parsed) => parsed,
        None => Parsed::new(Lang::Php, source.text)?,
    };
    let binds_closures = ["bindTo(", "::bind(", "->call("].iter().any(|call| source.text.contains(call));
    let mut extractor = Extractor { binds_closures, is_library: source.is_library, ..Extractor::default() };
    extractor.enter_namespace("");
    extractor.walk(parsed.root());
    let Extractor { mut facts, frame, probed, .. } = extractor;
    let count = facts.exprs.len();
    facts.mark_narrowed(&frame.narrowed, 0..count);
    for expr in facts.exprs.built().iter_mut().filter(|_| !probed.is_empty()) {
        if expr.name().is_some_and(|name| probed.contains(&name.to_lowercase())) {
            expr.marks |= Marks::QUIET;
        }
    }
    facts.excuse_unparsed(parsed.root());
    Ok(facts.finish())
}

pub fn is_name(node: Syntax) -> bool {
    matches!(node.kind(), "name" | "qualified_name" | "relative_name")
}

impl<'t> Extractor<'t> {
    pub fn walk(&mut self, node: Syntax<'t>) {
        node.children().for_each(|child| {
            self.lower(child);
        });
    }

    /// The variables of top-level code get a scope of their own, which functions do not see.
    fn enter_namespace(&mut self, name: &'t str) {
        let home = self.facts.add_scope(ScopeKind::Module, None);
        let module = self.facts.synthetic(Node::Module(name.into()));
        self.facts[home].wildcards.push(module);
        self.facts.note_at(Topic::Package, name, Place::Scope(home));
        self.facts.scope = self.facts.add_scope(ScopeKind::Block, Some(home));
        (self.namespace, self.home) = (name, home);
        self.imports.clear();
    }

    /// Lowers a declaration, if the node is one.
    pub fn declaration(&mut self, node: Syntax<'t>) -> bool {
        match node.kind() {
            "namespace_definition" => {
                self.enter_namespace(node.field("name").text());
                self.walk(node.field("body"));
            }
            "namespace_use_declaration" => {
                let prefix = node.child("namespace_name").text();
                let clauses = node.children().chain(node.field("body").children());
                for clause in clauses.filter(|clause| clause.is("namespace_use_clause")) {
                    self.import(prefix, clause, [node, clause].iter().find_map(|it| it.field("type").present()));
                }
            }
            "class_declaration" | "interface_declaration" | "trait_declaration" | "enum_declaration" => {
                self.class(node);
            }
            "function_definition" => {
                let is_conditional =
                    !matches!(node.parent().kind(), "program") && !node.parent().parent().is("namespace_definition");
                let flags = if is_conditional { Flags::CONDITIONAL | Flags::EXPORTED } else { Flags::EXPORTED };
                let def = Def {
                    spaces: Namespaces::FUNCTION,
                    flags,
                    ..Def::written(node.field("name"), DefKind::Function, node)
                };
                let def = self.facts.define_in(self.home, def);
                self.function(def, node, self.home);
            }
            _ => return false,
        }
        true
    }

    fn import(&mut self, prefix: &str, clause: Syntax<'t>, kind: Option<Syntax>) {
        let written = clause.first();
        let full = format!("{prefix}\\{}", written.text()).trim_start_matches('\\').to_owned();
        let last = if written.is("name") { written } else { written.last() };
        let alias = clause.field("alias").present().unwrap_or(last);
        let spaces = match kind.map(|kind| kind.text().to_lowercase()).as_deref() {
            Some("function") => Namespaces::FUNCTION,
            Some(_) => return,
            None => Namespaces::TYPE,
        };
        // An import of something that is not there does no harm until it is used, and it may name a namespace.
        let value = self.in_namespace(&full, last, spaces);
        self.facts.mark(value, Marks::QUIET | Marks::IMPORTED);
        let def = Def { spaces, value: Some(value), ..Def::new(alias.text(), DefKind::Import, alias) };
        self.facts.define_in(self.home, def);
        let key = if spaces == Namespaces::TYPE { "" } else { "function " };
        self.imports.insert(format!("{key}{}", alias.text().to_lowercase()), (full, value));
    }

    fn in_namespace(&mut self, full: &str, last: Syntax, spaces: Namespaces) -> ExprId {
        let namespace = full.rsplit_once('\\').map_or("", |(namespace, _)| namespace);
        let module = self.facts.synthetic(Node::Module(namespace.into()));
        self.facts.member_at(module, last, spaces)
    }

    fn full_name(&self, written: &str) -> String {
        let (first, rest) = written.split_at(written.find('\\').unwrap_or(written.len()));
        let full = match self.imports.get(&first.to_lowercase()) {
            _ if first.is_empty() => rest.to_owned(),
            _ if first == "namespace" => format!("{}{rest}", self.namespace),
            Some((imported, _)) => format!("{imported}{rest}"),
            None => format!("{}\\{written}", self.namespace),
        };
        full.trim_start_matches('\\').to_owned()
    }

    /// A use of a class or a function by its name.
    pub fn reference(&mut self, node: Syntax<'t>, spaces: Namespaces) -> ExprId {
        let lowered = node.text().to_lowercase();
        match lowered.as_str() {
            "self" | "static" | "parent" if spaces == Namespaces::TYPE => {
                let Some(class) = self.class else { return ExprId::UNKNOWN };
                let class = self.facts.synthetic(Node::Def(class));
                let instance = match lowered.as_str() {
                    "self" => return class,
                    "static" => self.facts.synthetic(Node::This(class)),
                    _ => self.facts.synthetic(Node::Super(class)),
                };
                self.facts.synthetic(Node::TypeOf(instance))
            }
            _ if node.is("name") => {
                let key = if spaces == Namespaces::TYPE { lowered } else { format!("function {lowered}") };
                if let Some(&(_, import)) = self.imports.get(&key).filter(|_| !self.facts.marks.has(Marks::QUIET)) {
                    let is_needed = !self.facts[import].marks.has(Marks::QUIET | Marks::DOUBTFUL);
                    self.facts[import].marks =
                        if is_needed { Marks::IMPORTED } else { Marks::IMPORTED | self.facts.marks };
                }
                // A built-in function is not looked for among the file's own, of which there may be thousands.
                let is_built_in = key
                    .strip_prefix("function ")
                    .is_some_and(|name| FUNCTIONS.has(name) && !self.imports.contains_key(&key));
                let scope = if is_built_in { ScopeId::FILE } else { self.home };
                self.facts.add(Node::Name { name: node.text().into(), scope, spaces }, node)
            }
            _ if is_name(node) => self.in_namespace(&self.full_name(node.text()), node.last(), spaces),
            _ => {
                self.lower(node);
                ExprId::UNKNOWN
            }
        }
    }

    /// A class that is named where PHP does not load it.
    pub fn mention(&mut self, class: Syntax<'t>, marks: Marks) {
        let outer = std::mem::replace(&mut self.facts.marks, marks);
        self.reference(class, Namespaces::TYPE);
        self.facts.marks = outer;
    }

    pub fn type_of(&mut self, node: Syntax<'t>) -> ExprId {
        match node.kind() {
            "named_type" if node.text() == "static" => self.facts.synthetic(Node::SelfType),
            "named_type" if matches!(node.text(), "object" | "never" | "mixed" | "resource") => ExprId::UNKNOWN,
            "named_type" => self.reference(node.first(), Namespaces::TYPE),
            "primitive_type" | "" => ExprId::UNKNOWN,
            _ => {
                let parts = node.children().filter(|part| !matches!(part.text(), "null" | "false"));
                let parts = parts.map(|part| self.type_of(part)).collect();
                self.facts.union(parts)
            }
        }
    }

    pub fn class(&mut self, node: Syntax<'t>) -> DefId {
        let mut def = Def::written(node.field("name"), DefKind::Class, node);
        (def.spaces, def.flags) = (Namespaces::TYPE, Flags::EXPORTED);
        if self.is_library && node.is("interface_declaration") {
            def.flags |= Flags::INTERFACE;
        }
        let class = self.facts.define_in(self.home, def);
        let body = self.facts.add_scope(ScopeKind::Class, Some(self.home));
        (self.facts[body].owner, self.facts[class].body) = (Some(class), Some(body));
        let doc = node.preceding().next().filter(|comment| comment.is("comment")).map_or("", Syntax::text);
        if ["@method", "@mixin", "@property"].iter().any(|tag| doc.contains(tag))
            || node.field("attributes").text().contains("AllowDynamicProperties")
        {
            self.facts.doubt(body, Doubt::DYNAMIC);
        }
        self.walk(node.field("attributes"));
        let members = node.field("body").children();
        let traits = members.clone().filter(|member| member.is("use_declaration")).flat_map(Syntax::children);
        for base in traits.chain(node.child("base_clause").children()).filter(|base| is_name(*base)) {
            let base = self.reference(base, Namespaces::TYPE);
            self.facts[class].detail_mut().bases.push(base);
        }
        self.interfaces(class, node);
        let inner = (!node.is("trait_declaration")).then_some(class);
        let outer = std::mem::replace(&mut self.class, inner);
        members.for_each(|member| self.member(class, body, member));
        self.class = outer;
        class
    }

    /// An interface gives no method to a class that can be made, so one that guard may not be able to read is left out.
    fn interfaces(&mut self, class: DefId, node: Syntax<'t>) {
        for written in node.child("class_interface_clause").children() {
            let full = self.full_name(written.text());
            let is_near = !full.contains('\\') || full.split('\\').next() == self.namespace.split('\\').next();
            let interface = self.reference(written, Namespaces::TYPE);
            if is_near || node.has("abstract_modifier") {
                self.facts[class].detail_mut().bases.push(interface);
            } else {
                let name = self.facts[class].name.clone();
                self.facts.note(Topic::HasForeignInterface, &name);
            }
        }
        let implied: &[&str] =
            if node.is("enum_declaration") { &["name", "value", "cases", "from", "tryFrom"] } else { &[] };
        for name in implied {
            let body = self.facts[class].body.unwrap_or_default();
            self.facts.define_in(body, Def::new(name, DefKind::Variable, 0..0));
        }
    }

    fn member(&mut self, class: DefId, body: ScopeId, node: Syntax<'t>) {
        let mut flags = if node.has("static_modifier") { Flags::STATIC } else { Flags::default() };
        if node.child("visibility_modifier").text() != "private" {
            flags |= Flags::EXPORTED;
        }
        match node.kind() {
            "method_declaration" => {
                let name = node.field("name");
                match name.text().to_lowercase().as_str() {
                    "__call" | "__callstatic" => self.facts.doubt(body, Doubt::DYNAMIC),
                    "__construct" => flags |= Flags::CONSTRUCTOR,
                    magic if magic.starts_with("__") => flags |= Flags::ENTRY_POINT,
                    _ => {}
                }
                let def = Def { spaces: Namespaces::FUNCTION, flags, ..Def::written(name, DefKind::Function, node) };
                let def = self.facts.define_in(body, def);
                self.function(def, node, self.home);
            }
            "property_declaration" => {
                self.walk(node.field("attributes"));
                let declared = Some(self.type_of(node.field("type")));
                for element in node.children().filter(|child| child.is("property_element")) {
                    self.field(body, element.field("name").first(), element, flags, declared);
                    self.lower(element.field("default_value"));
                }
            }
            "const_declaration" => {
                for element in node.children().filter(|child| child.is("const_element")) {
                    self.field(body, element.first(), element, flags | Flags::STATIC, None);
                    self.lower(element.last());
                }
            }
            "enum_case" => {
                let declared = self.facts.synthetic(Node::Def(class));
                self.field(body, node.field("name"), node, flags | Flags::STATIC, Some(declared));
            }
            "use_declaration" => {
                for clause in node.child("use_list").children() {
                    // Which trait's method wins, and under which name, is not followed.
                    let chosen = if clause.is("use_as_clause") { clause.last() } else { clause.first().last() };
                    if chosen.is("name") {
                        self.facts.define_in(body, Def::new(chosen.text(), DefKind::Variable, chosen));
                    }
                }
            }
            _ => {}
        }
    }

    fn field(&mut self, body: ScopeId, name: Syntax, whole: Syntax, flags: Flags, declared: Option<ExprId>) {
        let def = Def { spaces: Namespaces::VALUE, flags, declared, ..Def::written(name, DefKind::Variable, whole) };
        self.facts.define_in(body, def);
    }

    pub fn function(&mut self, def: DefId, node: Syntax<'t>, parent: ScopeId) {
        self.walk(node.field("attributes"));
        let (outer_scope, first_expr) = (std::mem::replace(&mut self.facts.scope, parent), self.facts.exprs.len());
        let outer_frame = std::mem::take(&mut self.frame);
        self.facts.enter_body(ScopeKind::Function, def);
        let mut parameters: Vec<Parameter> =
            node.field("parameters").children().map(|parameter| self.parameter(def, parameter)).collect();
        if parameters.last().is_some_and(|last| last.passing == Passing::Rest) {
            parameters.push(Parameter { passing: Passing::KeywordRest, ..Parameter::rest("") });
        } else {
            // PHP drops further arguments, or hands them to `func_get_args`.
            parameters.push(Parameter::rest(""));
        }
        // A documented return type is often narrower than the declared one.
        let is_refined = node.preceding().next().is_some_and(|it| it.is("comment") && it.text().contains("return "));
        let returns = self.type_of(node.field("return_type"));
        let detail = self.facts[def].detail_mut();
        (detail.parameters, detail.returns) = (Some(parameters), (!is_refined).then_some(returns));
        if !self.is_library {
            self.lower(node.field("body"));
        }
        let frame = std::mem::replace(&mut self.frame, outer_frame);
        for name in frame.maybe_set.iter().filter(|name| !frame.assigned.contains(*name)) {
            self.facts.define(Def { spaces: Namespaces::VALUE, ..Def::new(name, DefKind::Variable, 0..0) });
        }
        let last_expr = self.facts.exprs.len();
        self.facts.mark_narrowed(&frame.narrowed, first_expr..last_expr);
        self.facts.scope = outer_scope;
    }

    fn parameter(&mut self, function: DefId, node: Syntax<'t>) -> Parameter {
        self.walk(node.field("attributes"));
        let variable = node.field("name");
        let variable = if variable.is("by_ref") { variable.first() } else { variable };
        let (is_rest, default) = (node.is("variadic_parameter"), node.field("default_value"));
        let declared = Some(self.type_of(node.field("type"))).filter(|_| !is_rest);
        self.lower(default);
        self.frame.assigned.insert(variable.text().into());
        self.facts.define(Def {
            spaces: Namespaces::VALUE,
            declared,
            ..Def::new(variable.text(), DefKind::Parameter, variable)
        });
        if node.is("property_promotion_parameter") {
            self.field(self.facts[function].scope, variable.first(), node, Flags::default(), declared);
        }
        let passing = if is_rest { Passing::Rest } else { Passing::PositionOrKeyword };
        Parameter::new(variable.first().text(), passing, is_rest || default.exists())
    }
}
