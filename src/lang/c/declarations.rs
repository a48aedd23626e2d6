//! Lowers the directives, namespaces, functions and variables of a C or C++ file.

use super::includes::prefixes;
use super::repair::{Repaired, repair};
use super::types::Declarator;
use super::{ARROW, GLOBAL, TARGET, is_header, is_macro_like};
use crate::lang::builder_typed::{ELEMENT, callable};
use crate::lang::declared::{around, starts_line};
use crate::lang::facts::{
    Def, DefId, DefKind, Doubt, Excuse, ExprId, Extension, Facts, Flags, Marks, Namespaces, Node, Parameter, Passing,
    ScopeId, ScopeKind, Span,
};
use crate::lang::notes::{Place, Topic};
use crate::lang::{Builder, Source};
use crate::project::Lang;
use crate::project::text::words;
use crate::syntax::Refusal;
use crate::syntax::cst::{Parsed, Syntax};

#[derive(Default)]
pub struct Lowering {
    pub out: Builder,
    pub is_cpp: bool,
    /// The present namespace, and the scope that holds what this file adds to it. Names are not looked up there, but
    /// through the namespace, since headers add to it too.
    namespace: String,
    home: ScopeId,
    /// Where a definition goes that is made inside a `template<...>`, and that template's parameters.
    pub template: Option<(ScopeId, Vec<ExprId>)>,
    /// The class of `this`.
    pub class: ExprId,
    /// Macros that were blanked and may declare anything.
    pub standing: Vec<Span>,
}

/// Whether a header with C's suffix is C++.
fn looks_like_cpp(text: &str) -> bool {
    ["class", "namespace", "template", "public", "using"]
        .iter()
        .any(|keyword| around(text, keyword).any(|(before, _)| starts_line(before)))
        || text.contains("std::")
}

pub fn extract(source: &Source) -> Result<Facts, Refusal> {
    if is_header(source.path)
        && source.text.lines().any(|line| ["@interface ", "@protocol "].iter().any(|it| line.starts_with(it)))
    {
        return Err(Refusal::Dialect("Objective-C"));
    }
    let by_suffix = source.path.to_str().and_then(Lang::of_path);
    let is_cpp = by_suffix == Some(Lang::Cpp) || (is_header(source.path) && looks_like_cpp(source.text));
    let lang = if is_cpp { Lang::Cpp } else { Lang::C };
    let Repaired { text, standing } = repair(source.text);
    let (repaired, unread) = (Parsed::new(lang, &text)?, |parsed: &Parsed| {
        parsed.root().unparsed().iter().map(|it| it.range().len() + 1).sum::<usize>()
    });
    let plain =
        (repaired.root().has_error() && text != source.text).then(|| Parsed::new(lang, source.text)).transpose()?;
    let parsed = plain.filter(|plain| unread(plain) < unread(&repaired)).unwrap_or(repaired);
    let mut lowering = Lowering { is_cpp, ..Lowering::default() };
    if is_cpp {
        lowering.out.note(Topic::IsCpp, "");
    }
    standing
        .iter()
        .flat_map(|span| words(&source.text[span.range()]))
        .for_each(|word| lowering.out.note_dynamic_member(word));
    lowering.standing = standing;
    lowering.out.scope = lowering.out.add_scope(ScopeKind::Block, None);
    lowering.enter_namespace("");
    let root = parsed.root();
    lowering.macros_and_includes(source.text, root);
    root.children().for_each(|node| lowering.declaration(node));
    lowering.out.excuse_unparsed(root);
    Ok(lowering.out.finish())
}

/// Whether a conditional holds all of a header, as `#ifndef CART_H` does before `#define CART_H`.
fn is_include_guard(node: Syntax) -> bool {
    let defined = node.children().find(|it| it.role().is_empty()).filter(|first| first.is("preproc_def"));
    defined.is_some_and(|it| {
        node.parent().is("translation_unit")
            && words(node.text().lines().next().unwrap_or_default()).any(|word| word == it.field("name").text())
    })
}

impl Lowering {
    /// They hold wherever they stand, also in a part that did not parse.
    fn macros_and_includes(&mut self, text: &str, root: Syntax) {
        let directives = text.lines().filter_map(|line| line.trim_start().strip_prefix('#').map(str::trim_start));
        for rest in directives.filter_map(|it| it.strip_prefix("include").or(it.strip_prefix("import"))) {
            let written = rest.trim_start_matches("_next").trim_start();
            let end = written.get(1..).and_then(|name| name.find(['>', '"'])).map_or(written.len(), |end| end + 2);
            self.out.note(Topic::Includes, &written[..end]);
        }
        for node in root.descendants().filter(|node| node.is("preproc_def") || node.is("preproc_function_def")) {
            let def = Def::written(node.field("name"), DefKind::Variable, node);
            self.out.define_in(ScopeId::FILE, Def { flags: Flags::ENTRY_POINT, ..def });
            let body = node.field("value").text();
            let is_own = |word: &&str| node.field("parameters").children().all(|parameter| parameter.text() != *word);
            words(body).filter(is_own).for_each(|word| self.out.note_dynamic_member(word));
            let pieces: Vec<&str> = body.split("##").collect();
            for pair in pieces.windows(2) {
                let sides = [words(pair[0]).last(), crate::project::text::identifiers(pair[1]).next()];
                sides.into_iter().flatten().filter(is_own).for_each(|piece| self.out.note(Topic::Pastes, piece));
                // An empty piece says that both come from the macro's user.
                if !sides.iter().flatten().any(is_own) {
                    self.out.note(Topic::Pastes, "");
                }
            }
        }
    }

    fn enter_namespace(&mut self, name: &str) {
        let whole = if self.namespace.is_empty() { name.to_owned() } else { format!("{}::{name}", self.namespace) };
        let levels: Vec<&str> = prefixes(&whole)
            .filter(|it| it.len() > self.namespace.len())
            .chain(whole.is_empty().then_some(""))
            .collect();
        for level in levels {
            let (scope, module) =
                (self.out.enter(ScopeKind::Block), self.out.synthetic(Node::Module(format!("{GLOBAL}{level}").into())));
            self.out[scope].wildcards.push(module);
        }
        self.home = if whole.is_empty() { ScopeId::FILE } else { self.out.add_scope(ScopeKind::Module, None) };
        self.out.note_at(Topic::Package, &whole, Place::Scope(self.home));
        self.namespace = whole;
    }

    /// Where a definition at the present place goes.
    pub fn target(&self) -> ScopeId {
        let scope = self.template.as_ref().map_or(self.out.scope, |(scope, _)| *scope);
        let is_inside =
            self.out.outward(scope).any(|it| matches!(self.out[it].kind, ScopeKind::Class | ScopeKind::Function));
        if is_inside { scope } else { self.home }
    }

    pub fn define(&mut self, node: Syntax, name: Syntax, kind: DefKind, spaces: Namespaces) -> DefId {
        let scope = self.target();
        let is_static = node.children().any(|it| it.is("storage_class_specifier") && it.text() == "static");
        let mut def = Def { spaces, ..Def::written(name, kind, node) };
        def.flags = if is_static { Flags::STATIC } else { Flags::EXPORTED };
        // Tables of functions and macros name much that guard does not follow.
        def.flags |= Flags::ENTRY_POINT;
        if self.out[scope].kind != ScopeKind::Class && self.out.is_in_function(scope) {
            def.visible_from = name.span().start;
        }
        if let Some((_, parameters)) = self.template.as_ref().filter(|_| kind != DefKind::Variable) {
            def.detail_mut().type_parameters = parameters.clone();
        }
        self.out.define_in(scope, def)
    }

    /// Anything that may stand in a namespace, a class or a function.
    pub fn declaration(&mut self, node: Syntax) {
        match node.kind() {
            "namespace_definition" => {
                let outer = (self.namespace.clone(), self.home, self.out.scope);
                if node.field("name").exists() && !node.has("inline") {
                    self.enter_namespace(&node.field("name").text().replace([' ', '\n'], "").replace("::inline", "::"));
                } else if node.field("name").exists() {
                    let own = self.out.synthetic(Node::Module(format!("{GLOBAL}{}", self.namespace).into()));
                    let alias = self.define(node, node.field("name"), DefKind::Import, Namespaces::TYPE);
                    self.out[alias].value = Some(own);
                }
                node.field("body").children().for_each(|inner| self.declaration(inner));
                (self.namespace, self.home, self.out.scope) = outer;
            }
            "linkage_specification" => self.declaration(node.field("body")),
            "declaration_list" | "ERROR" => node
                .children()
                .filter(|it| {
                    !node.is("ERROR") || it.kind().ends_with("definition") || it.kind().ends_with("declaration")
                })
                .for_each(|inner| self.declaration(inner)),
            "preproc_if" | "preproc_ifdef" | "preproc_else" | "preproc_elif" | "preproc_elifdef" => {
                let marks = self.out.marks;
                self.out.marks |= if node.field("condition").text() == "0" {
                    Marks::QUIET
                } else if is_include_guard(node) {
                    marks
                } else {
                    Marks::DOUBTFUL
                };
                node.children()
                    .filter(|it| !matches!(it.role(), "condition" | "name"))
                    .for_each(|inner| self.declaration(inner));
                self.out.marks = marks;
            }
            "template_declaration" => self.template(node),
            "function_definition" => self.function_definition(node),
            "declaration" | "field_declaration" | "type_definition" => self.declarators(node),
            "alias_declaration" | "namespace_alias_definition" | "concept_definition" => {
                let alias = self.define(node, node.field("name"), DefKind::Alias, Namespaces::TYPE);
                let outer = self.template.take();
                self.out[alias].value = Some(self.type_of(node.field("type")));
                self.template = outer;
            }
            "using_declaration" if node.has("namespace") => {
                let (module, scope) = (self.out.synthetic(Node::Module(node.last().text().into())), self.out.scope);
                self.out[scope].wildcards.push(module);
            }
            "using_declaration" => {
                let name = node
                    .descendants()
                    .filter(|it| it.kind().ends_with("identifier") && it.children().next().is_none())
                    .last();
                let is_member = self.out[self.out.scope].kind == ScopeKind::Class;
                let value = self.qualified(node.last(), callable());
                let import = self.define(node, name.unwrap_or(node.last()), DefKind::Import, callable());
                self.out[import].value = Some(value).filter(|_| !is_member);
                if node.has("enum") {
                    let scope = self.out.scope;
                    self.out[scope].wildcards.push(value);
                    if is_member {
                        self.out.doubt(scope, Doubt::WarnIfNowhere(Excuse::Dynamic));
                    }
                }
            }
            "friend_declaration" | "template_instantiation" => {
                words(node.text()).for_each(|word| self.out.note_dynamic_member(word))
            }
            "preproc_include" if self.target() != self.home => {
                self.out.doubt(self.out.scope, Doubt::Silent(Excuse::Macro))
            }
            kind if kind.ends_with("_specifier") => _ = self.type_of(node),
            kind if kind.starts_with("preproc") || kind == "static_assert_declaration" => {}
            _ if self.out.is_in_function(self.out.scope) => _ = self.expression(node),
            // `TEST_CASE("sum") { ... }`
            "compound_statement" => self.body_of_macro(node),
            _ => words(node.text()).for_each(|word| self.out.note_dynamic_member(word)),
        }
    }

    fn template(&mut self, node: Syntax) {
        let (target, outer) =
            (self.template.as_ref().map_or(self.out.scope, |(scope, _)| *scope), self.template.take());
        self.out.enter(ScopeKind::Block);
        let mut parameters = Vec::new();
        for written in node.field("parameters").children() {
            let named = [
                written.field("name"),
                self.declarator(written.field("declarator"), ExprId::UNKNOWN).name,
                written.child("type_identifier"),
                written.last().child("type_identifier"),
            ];
            let name = named.into_iter().find(|it| it.exists()).unwrap_or(written.child(""));
            let (parameter, value) = self.out.type_parameter(name.text(), name);
            self.out[parameter].spaces = callable();
            parameters.push(value);
        }
        self.template = Some((target, parameters));
        node.children()
            .filter(|it| it.role() != "parameters" && !it.is("requires_clause"))
            .for_each(|inner| self.declaration(inner));
        self.template = outer;
        self.out.leave();
    }

    fn body_of_macro(&mut self, body: Syntax) {
        let (scope, outer) = (self.out.enter(ScopeKind::Function), std::mem::take(&mut self.class));
        self.out[scope].receiver = Some(self.out.synthetic(Node::Unknown));
        self.expression(body);
        self.class = outer;
        self.out.leave();
    }

    fn declarators(&mut self, node: Syntax) {
        let (written, scope) = (node.field("type"), self.target());
        let first = self.declarator(node.field("declarator"), ExprId::UNKNOWN);
        let is_member = self.out[scope].kind == ScopeKind::Class;
        // `DECLARE_LIST(carts);` and `COMMON_FIELDS;`
        let is_macro = written.is("macro_type_specifier") && !first.name.exists()
            || written.is("type_identifier") && first.name.text().is_empty()
            || !written.exists()
                && first.function.exists()
                && first.name.is("identifier")
                && !self.is_constructor(first.name)
            || node.field("declarator").field("declarator").is("function_declarator")
                && is_macro_like(first.name.text())
            || node.field("declarator").is("parenthesized_declarator") && written.is("type_identifier");
        if is_macro {
            words(node.text()).for_each(|word| self.out.note_dynamic_member(word));
            let adds_members = is_member && !["COPY", "MOVE", "FRIEND"].iter().any(|word| node.text().contains(word));
            if adds_members {
                self.out.doubt(scope, Doubt::WarnIfNowhere(Excuse::Macro));
            }
            return;
        }
        let base = self.type_of(node.field("type"));
        for written in node.fields("declarator") {
            let declarator = self.declarator(written, base);
            let is_local = !is_member && self.out.is_in_function(scope);
            if node.is("type_definition") {
                let alias = self.define(node, declarator.name, DefKind::Alias, Namespaces::TYPE);
                self.out[alias].value =
                    Some(if declarator.function.exists() { ExprId::UNKNOWN } else { declarator.declared });
            } else if declarator.function.exists() && !(is_local && self.is_cpp) {
                self.function(node, &declarator);
            } else {
                self.variable(node, written, &declarator);
            }
        }
    }

    fn is_constructor(&self, name: Syntax) -> bool {
        self.out[self.target()].owner.is_some_and(|class| self.out[class].name == name.text())
    }

    fn variable(&mut self, node: Syntax, written: Syntax, declarator: &Declarator) {
        let given =
            written.field("value").present().or(node.field("value").present()).unwrap_or(node.field("default_value"));
        let outer = self.template.take();
        let value = self.initializer(given, declarator.declared);
        self.template = outer;
        // In a function, the grammar reads `Cart cart(size);` as a prototype, and `Cart cart(make());` too.
        let is_inferred = node.field("type").is("placeholder_type_specifier");
        let is_prototype = declarator.function.exists()
            && (is_inferred
                || !declarator.function.field("parameters").first().exists()
                || node.has("storage_class_specifier"));
        let names: Vec<Syntax> = if declarator.name.is("structured_binding_declarator") {
            declarator.name.children().collect()
        } else {
            vec![declarator.name]
        };
        for name in names.iter().filter(|name| !name.is("qualified_identifier")) {
            let variable = self.define(node, *name, DefKind::Variable, Namespaces::VALUE);
            let def = &mut self.out[variable];
            match is_inferred {
                _ if is_prototype || *name != declarator.name => {}
                true => def.value = Some(value).filter(|_| !given.is("argument_list")),
                false => def.declared = Some(declarator.declared),
            }
        }
    }

    fn function_definition(&mut self, node: Syntax) {
        let base = self.type_of(node.field("type"));
        let declarator = self.declarator(node.field("declarator"), base);
        let is_macro = !declarator.function.exists()
            || declarator.name.is("identifier")
                && !self.is_constructor(declarator.name)
                && (!node.field("type").exists() && self.is_cpp || is_macro_like(declarator.name.text()));
        if is_macro {
            let head = &node.text()[..node.text().len() - node.field("body").text().len().min(node.text().len())];
            words(head).for_each(|word| self.out.note_dynamic_member(word));
            let scope = self.out.scope;
            if self.out[scope].kind == ScopeKind::Class {
                self.out.doubt(scope, Doubt::WarnIfNowhere(Excuse::Macro));
            }
            let outer = self.template.take();
            self.body_of_macro(node.field("body"));
            self.template = outer;
        } else {
            self.function(node, &declarator);
        }
    }

    fn function(&mut self, node: Syntax, declarator: &Declarator) {
        let (outer_scope, outer_class) = (self.out.scope, self.class);
        let mut name = declarator.name;
        let outer_template = self.template.clone();
        // `void Cart::add()` is declared in its class, and defined here only to be listed.
        if name.is("qualified_identifier") {
            let (owner, last) = self.owner_of(name);
            let body = self.out.enter(ScopeKind::Block);
            self.out[body].receiver = Some(owner);
            let listed = self.out.add_scope(ScopeKind::Class, None);
            self.out.extensions.push(Extension { target: owner, body: listed, bases: Vec::new() });
            (name, self.class, self.template) = (last, owner, Some((listed, Vec::new())));
        }
        let name = name.field("name").present().unwrap_or(name);
        let function = self.define(node, name, DefKind::Function, Namespaces::FUNCTION);
        let is_method = self.out[self.out[function].scope].kind == ScopeKind::Class;
        // A class's own name means the class, and not its constructors.
        if is_method && !node.field("type").exists() {
            (self.out[function].name, self.out[function].flags) =
                (crate::lang::CONSTRUCTOR.into(), self.out[function].flags | Flags::CONSTRUCTOR);
        }
        self.template = None;
        self.out.enter_body(ScopeKind::Function, function);
        let parameters = self.parameters(declarator.function.field("parameters"));
        let trailing = declarator.function.child("trailing_return_type").present().map(|it| self.type_of(it.first()));
        let returns = trailing.unwrap_or(declarator.declared);
        if is_method {
            self.operator(function, returns, parameters.as_ref().map_or(0, Vec::len));
        }
        let def = &mut self.out[function];
        // A free function of C++ may have overloads in any header, found by its arguments.
        let has_old_style_parameters = node.is("function_definition") && node.has("declaration");
        let is_judged = (is_method || !self.is_cpp) && !node.has_error() && !has_old_style_parameters;
        if !is_judged {
            def.flags |= Flags::CONDITIONAL;
        }
        (def.detail_mut().parameters, def.detail_mut().returns) = (parameters, Some(returns));
        for part in node.children().filter(|it| {
            it.role() == "body" || matches!(it.kind(), "field_initializer_list" | "try_statement" | "declaration")
        }) {
            self.declaration(part);
        }
        (self.out.scope, self.class, self.template) = (outer_scope, outer_class, outer_template);
    }

    /// Makes `operator->` and its like the members that stand for what they give.
    fn operator(&mut self, function: DefId, returns: ExprId, count: usize) {
        let (name, declared) = match self.out[function].name.replace(' ', "").as_str() {
            "operator->" => (ARROW, self.pointee(returns)),
            "operator*" if count == 0 => (TARGET, returns),
            "operator[]" => (ELEMENT, returns),
            _ => return,
        };
        let def = Def {
            spaces: Namespaces::VALUE,
            declared: Some(declared),
            ..Def::new(name, DefKind::Variable, Span::default())
        };
        self.out.define_in(self.out[function].scope, def);
    }

    /// Defines each here. None if calls cannot be held to them, as with C's `int f();`.
    pub fn parameters(&mut self, list: Syntax) -> Option<Vec<Parameter>> {
        let (mut parameters, mut is_sure) = (Vec::new(), !list.has_error() && (self.is_cpp || list.first().exists()));
        for node in list.children().filter(|node| node.text() != "void") {
            let base = self.type_of(node.field("type"));
            let declarator = self.declarator(if node.is("identifier") { node } else { node.field("declarator") }, base);
            let declared = if declarator.function.exists() { ExprId::UNKNOWN } else { declarator.declared };
            self.out.define(Def {
                spaces: Namespaces::VALUE,
                declared: Some(declared),
                ..Def::new(declarator.name.text(), DefKind::Parameter, declarator.name)
            });
            self.expression(node.field("default_value"));
            // `int sum(ARGUMENTS)`, and `void add(this Cart& self)`.
            is_sure &= !node.is("identifier") && !is_macro_like(node.text()) && !node.text().starts_with("this ");
            let passing = if node.kind().starts_with("variadic") { Passing::Rest } else { Passing::Position };
            let parameter = Parameter::new(
                declarator.name.text(),
                passing,
                passing == Passing::Rest || node.is("optional_parameter_declaration"),
            );
            parameters.push(Parameter { declared: Some(declared), ..parameter });
        }
        parameters.extend(list.has("...").then(|| Parameter::rest("")));
        is_sure.then_some(parameters)
    }
}
