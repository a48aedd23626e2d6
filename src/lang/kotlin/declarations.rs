//! Lowers a Kotlin file's imports and classes.

use super::WILDCARD;
use super::repair::repair;
use crate::lang::builder_typed::is_capitalised;
use crate::lang::facts::{
    Def, DefId, DefKind, Doubt, Excuse, ExprId, Facts, Flags, Marks, Name, Namespaces, Node, Parameter, Passing,
    ScopeId, ScopeKind, Span,
};
use crate::lang::narrowing::TypeTests;
use crate::lang::notes::Topic;
use crate::lang::{Builder, CONSTRUCTOR, Source};
use crate::project::Lang;
use crate::syntax::Refusal;
use crate::syntax::cst::{Parsed, Syntax};

#[derive(Default)]
pub struct Lowering {
    pub out: Builder,
    pub tests: TypeTests,
    /// Each `this` around the present place with its label, outermost first.
    pub receivers: Vec<(Name, ExprId)>,
    /// The first parts of the packages that the file names, which in an expression look like variables.
    pub package_roots: Vec<Name>,
    /// Imports hide the file's own declarations, so they have a scope inside the file's.
    imports: ScopeId,
    /// Where the parameters of the present class's primary constructor are in reach.
    pub initializers: Option<ScopeId>,
    /// Where each declaration that has an annotation starts.
    annotated: Vec<u32>,
}

pub fn extract(source: &Source) -> Result<Facts, Refusal> {
    let repaired = repair(source.text);
    let parsed = Parsed::completed(Lang::Kotlin, &repaired.text, &[["", "\n"]])?;
    let next_word = |span: &Span| repaired.text.len() - repaired.text[span.end as usize..].trim_start().len();
    let mut lowering = Lowering {
        annotated: repaired.annotations.iter().map(|it| next_word(it) as u32).collect(),
        ..Lowering::default()
    };
    let root = parsed.root();
    lowering.header(root);
    let mut misread = Vec::new();
    for node in root.children().filter(|node| !node.is("package_header") && !node.is("import")) {
        match lowering.declaration(node) {
            // Outside a snippet, an expression here is a declaration that the grammar has misread.
            false if root.has("package_header") && !node.is("ERROR") => misread.push(node),
            false => _ = lowering.expression(node),
            true => {}
        }
    }
    lowering.out.excuse_unparsed(root);
    misread.into_iter().for_each(|node| lowering.out.note_unread(node));
    Ok(lowering.out.finish())
}

pub fn identifier(node: Syntax<'_>) -> &str {
    super::repair::as_written(node.text()).trim_matches('`')
}

pub fn has_modifier(node: Syntax, word: &str) -> bool {
    node.child("modifiers").children().any(|modifier| modifier.text() == word)
}

pub fn dotted(parts: &[Syntax]) -> String {
    parts.iter().map(|part| identifier(*part)).collect::<Vec<_>>().join(".")
}

impl Lowering {
    /// A name is looked for among the imports, then in the file, in its package, and in what it imports whole.
    fn header(&mut self, root: Syntax) {
        let parts: Vec<Syntax> = root.child("package_header").first().children().collect();
        let package = dotted(&parts);
        self.out.note(Topic::Package, &package);
        self.package_roots.extend(parts.first().map(|first| first.text().into()));
        let wildcards = self.out.add_scope(ScopeKind::Block, None);
        let own = self.out.add_scope(ScopeKind::Block, Some(wildcards));
        let module = self.out.synthetic(Node::Module(format!("{package}{WILDCARD}").into()));
        self.out[own].wildcards.push(module);
        self.out[ScopeId::FILE].parent = Some(own);
        self.imports = self.out.enter(ScopeKind::Block);
        root.children().filter(|node| node.is("import")).for_each(|node| self.import(node, wildcards));
    }

    fn import(&mut self, node: Syntax, wildcards: ScopeId) {
        let parts: Vec<Syntax> = node.first().children().collect();
        let Some(&last) = parts.last() else { return };
        self.package_roots.push(parts[0].text().into());
        let first_class = parts.iter().position(|part| is_capitalised(part.text()));
        if node.has("*") && first_class.is_none() {
            let module = self.out.synthetic(Node::Module((dotted(&parts) + WILDCARD).into()));
            self.out[wildcards].wildcards.push(module);
            return self.out.note(Topic::Includes, &dotted(&parts));
        }
        let (package, names) = parts.split_at(first_class.unwrap_or(parts.len() - 1));
        let mut value = self.out.add(Node::Module(dotted(package).into()), package.last().copied().unwrap_or(last));
        for &name in names {
            let spaces = if name == last && !node.has("*") { Namespaces::ANY } else { Namespaces::TYPE };
            value = self.out.member(value, identifier(name), name, spaces);
            self.out.mark(value, Marks::IMPORTED);
        }
        if node.has("*") {
            return self.out[wildcards].wildcards.push(value);
        }
        let alias = if node.has("as") { node.last() } else { last };
        let import = self.out.import(identifier(alias), alias, value);
        self.out[import].flags |= Flags::PRIVATE;
    }

    /// Whether `node` is one.
    pub fn declaration(&mut self, node: Syntax) -> bool {
        match node.kind() {
            "class_declaration" | "object_declaration" | "companion_object" => self.class(node),
            "function_declaration" => self.function(node),
            "property_declaration" => self.property(node),
            "secondary_constructor" => self.constructor(node),
            "enum_entry" => self.enum_entry(node),
            "anonymous_initializer" => _ = self.in_initializer(|this| this.expression(node.last())),
            "type_alias" => {
                let alias = self.define(node, node.field("type"), DefKind::Alias, Namespaces::TYPE);
                self.out.enter(ScopeKind::Block);
                self.type_parameters(alias, node);
                self.out[alias].value = Some(self.type_of(node.last()));
                self.out.leave();
            }
            _ => return false,
        }
        true
    }

    pub fn define(&mut self, node: Syntax, name: Syntax, kind: DefKind, spaces: Namespaces) -> DefId {
        let mut def = Def { name: identifier(name).into(), spaces, ..Def::written(name, kind, node) };
        def.flags = match () {
            () if has_modifier(node, "private") => Flags::PRIVATE,
            () if has_modifier(node, "internal") => Flags::default(),
            () => Flags::EXPORTED,
        };
        let is_called_unnamed = ["override", "operator", "actual"].iter().any(|word| has_modifier(node, word));
        if is_called_unnamed || def.name == "main" || self.annotated.binary_search(&node.span().start).is_ok() {
            def.flags |= Flags::ENTRY_POINT;
        }
        self.out.define_in(if self.out.scope == self.imports { ScopeId::FILE } else { self.out.scope }, def)
    }

    pub fn in_initializer(&mut self, lower: impl FnOnce(&mut Self) -> ExprId) -> ExprId {
        let outer = self.out.scope;
        let is_member = self.out[outer].kind == ScopeKind::Class;
        self.out.scope = self.initializers.filter(|_| is_member).unwrap_or(outer);
        let value = lower(self);
        self.out.scope = outer;
        value
    }

    fn class(&mut self, node: Syntax) {
        let class = self.define(node, node.field("name"), DefKind::Class, Namespaces::TYPE);
        if node.has("interface") {
            self.out[class].flags |= Flags::INTERFACE;
        }
        if node.is("companion_object") {
            if !node.field("name").exists() {
                self.out[class].name = "Companion".into();
            }
            self.out.lend_members(class);
        }
        self.out.enter(ScopeKind::Block);
        self.type_parameters(class, node);
        self.class_body(class, node, Vec::new());
        self.out.leave();
    }

    pub fn anonymous_class(&mut self, node: Syntax, bases: Vec<ExprId>) -> ExprId {
        let class = self.out.define(Def::new("", DefKind::Class, node));
        self.class_body(class, node, bases);
        let made = self.out.synthetic(Node::Def(class));
        self.out.instance(made)
    }

    fn class_body(&mut self, class: DefId, node: Syntax, mut bases: Vec<ExprId>) {
        let specifiers: Vec<Syntax> = node.child("delegation_specifiers").children().map(Syntax::last).collect();
        let has_operand = |it: &Syntax| it.is("constructor_invocation") || it.is("explicit_delegation");
        let written: Vec<ExprId> =
            specifiers.iter().map(|it| self.type_of(if has_operand(it) { it.first() } else { *it })).collect();
        bases.extend(&written);
        bases.extend(has_modifier(node, "enum").then(|| self.out.builtin("java.lang.Enum")));
        self.out[class].detail_mut().bases = bases;
        let (own, outer_scope) = (self.out.own_type(class), self.out.scope);
        let body = self.out.enter_body(ScopeKind::Class, class);
        let this = self.out.synthetic(Node::This(own));
        self.out[body].receiver = Some(this);
        // Each platform's version may have more members.
        if has_modifier(node, "expect") || has_modifier(node, "actual") {
            self.out.doubt(body, Doubt::Silent(Excuse::Environment));
        }
        let scope = self.out.add_scope(ScopeKind::Function, Some(body));
        let outer = self.initializers.replace(scope);
        let parameters = self.primary_constructor(node);
        // What an object expression passes to its base is written outside the object.
        self.out.scope = if node.is("object_literal") { outer_scope } else { scope };
        for (specifier, base) in specifiers.into_iter().zip(written).filter(|(it, _)| has_operand(it)) {
            if specifier.is("explicit_delegation") {
                self.expression(specifier.last())
            } else {
                self.call_of(base, specifier)
            };
        }
        self.out.scope = body;
        self.receivers.push((self.out[class].name.clone(), this));
        self.implicit_members(node, own, parameters);
        let members = node.child("class_body").present().unwrap_or(node.child("enum_class_body"));
        let is_open = |member: &Syntax| member.is("function_declaration") && !member.has("function_body");
        for member in members.children() {
            let def = DefId(self.out.defs.len() as u32);
            if self.declaration(member) && node.has("fun") && is_open(&member) {
                self.out.let_lambdas_implement(def);
            }
        }
        // `Cart(1)` may call `invoke` of the companion.
        let companion = members.child("companion_object").child("class_body");
        if companion.children().any(|member| member.field("name").text() == "invoke") {
            self.out[class].flags |= Flags::OPEN_CONSTRUCTOR;
        }
        self.receivers.pop();
        self.initializers = outer;
        self.out.leave();
    }

    fn implicit_members(&mut self, node: Syntax, own: ExprId, primary: Option<Vec<Parameter>>) {
        let has_secondary = node.child("class_body").has("secondary_constructor");
        let implied = (node.has("class") && !has_secondary).then(Vec::new);
        if has_modifier(node, "data")
            && let Some(parameters) = &primary
        {
            let optional =
                parameters.iter().map(|it| Parameter::new(&it.name, Passing::PositionOrKeyword, true)).collect();
            self.out.implicit_method("copy", Some(optional), own, Flags::default());
            for (number, parameter) in (1..).zip(parameters) {
                self.out.implicit_method(
                    &format!("component{number}"),
                    None,
                    parameter.declared.unwrap_or_default(),
                    Flags::default(),
                );
            }
        }
        if let Some(parameters) = primary.or(implied) {
            self.out.implicit_method(CONSTRUCTOR, Some(parameters), own, Flags::CONSTRUCTOR);
        }
        if has_modifier(node, "enum") {
            let [list, array] = ["java.util.List", crate::lang::java::ARRAY].map(|name| {
                let class = self.out.builtin(name);
                self.out.apply(class, vec![own])
            });
            self.out.implicit_field("entries", list, Flags::STATIC);
            self.out.implicit_method("values", None, array, Flags::STATIC);
            self.out.implicit_method("valueOf", None, own, Flags::STATIC);
        }
    }

    fn enum_entry(&mut self, node: Syntax) {
        let entry = self.define(node, node.child("identifier"), DefKind::Variable, Namespaces::VALUE);
        let own = self.out[self.out.scope].owner.map(|class| self.out.own_type(class)).unwrap_or_default();
        (self.out[entry].declared, self.out[entry].flags) = (Some(own), self.out[entry].flags | Flags::STATIC);
        self.call_of(own, node);
        if node.has("class_body") {
            self.anonymous_class(node, vec![own]);
        }
    }
}
