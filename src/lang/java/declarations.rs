//! Lowers a Java file's imports, classes and types.

use super::{ARRAY, is_method_of_object, static_imports};
use crate::lang::builder_typed::is_capitalised;
use crate::lang::facts::{
    Def, DefId, DefKind, Doubt, Excuse, ExprId, Facts, Flags, Marks, Namespaces, Node, Parameter, ScopeId, ScopeKind,
    Span,
};
use crate::lang::notes::Topic;
use crate::lang::{BUNDLED, Builder, CONSTRUCTOR, Source};
use crate::project::Lang;
use crate::syntax::Refusal;
use crate::syntax::cst::{Parsed, Syntax};

/// What `jshell` imports by itself, and so what a snippet may count on.
const SNIPPET_IMPORTS: [&str; 10] = [
    "java.io",
    "java.math",
    "java.net",
    "java.nio.file",
    "java.time",
    "java.util",
    "java.util.concurrent",
    "java.util.function",
    "java.util.regex",
    "java.util.stream",
];

pub struct Lowering {
    pub out: Builder,
    /// Imports belong to the file and classes to the package, so imports have a scope inside the file's.
    imports: ScopeId,
    /// The classes around the present place, outermost first.
    pub classes: Vec<ExprId>,
    is_stub: bool,
    has_lombok: bool,
    /// Manifold adds members of any name while it compiles.
    has_manifold: bool,
    /// The classes in which `@ExtensionMethod` gives any value more methods.
    pub extended_by_lombok: Vec<Span>,
}

pub fn extract(source: &Source) -> Result<Facts, Refusal> {
    let parsed = Parsed::completed(Lang::Java, source.text, &[["", "\n;"], ["class $ {", "\n}"]])?;
    let mut out = Builder::default();
    let imports = out.enter(ScopeKind::Block);
    let mut lowering = Lowering {
        out,
        imports,
        classes: Vec::new(),
        is_stub: source.path.starts_with(BUNDLED),
        has_lombok: source.text.contains("@lombok."),
        has_manifold: false,
        extended_by_lombok: Vec::new(),
    };
    let root = parsed.root();
    root.children().for_each(|node| lowering.statement(node));
    let is_loose = |node: Syntax| node.is("method_declaration") || node.kind().ends_with("_statement");
    if root.children().any(|node| is_loose(node) || node.is("local_variable_declaration")) {
        let is_bare = !root.has("import_declaration") && !root.has("package_declaration");
        SNIPPET_IMPORTS.iter().filter(|_| is_bare).for_each(|package| lowering.out.note(Topic::Includes, package));
    }
    if lowering.has_lombok {
        lowering.out.note(Topic::Lombok, "");
    }
    lowering.out.mark_within(&lowering.extended_by_lombok, Marks::QUIET);
    lowering.out.excuse_unparsed(root);
    Ok(lowering.out.finish())
}

/// The identifiers of `a.b.C`, in order.
pub fn segments(node: Syntax) -> Vec<Syntax> {
    let is_part = |part: &Syntax| part.kind().ends_with("identifier") || part.is("generic_type");
    match node.kind() {
        "identifier" | "type_identifier" => vec![node],
        _ => node.children().filter(is_part).flat_map(segments).collect(),
    }
}

fn dotted(parts: &[Syntax]) -> String {
    parts.iter().map(|part| part.text()).collect::<Vec<_>>().join(".")
}

fn modifiers(node: Syntax) -> Flags {
    let written = node.child("modifiers");
    let mut flags = Flags::default();
    if written.has("static") {
        flags |= Flags::STATIC;
    }
    if written.has("private") {
        flags |= Flags::PRIVATE;
    } else if written.has("public") || written.has("protected") || node.parent().is("interface_body") {
        flags |= Flags::EXPORTED;
    }
    flags
}

impl Lowering {
    pub fn package(&mut self, node: Syntax) {
        self.out.note(Topic::Package, &dotted(&segments(node)));
    }

    pub fn import(&mut self, node: Syntax) {
        let parts = segments(node);
        let Some(&last) = parts.last() else { return };
        let path = dotted(&parts);
        self.has_lombok |= parts[0].text() == "lombok";
        self.has_manifold |= parts[0].text() == "manifold";
        if node.text().starts_with("import module ") {
            return self.out.doubt(self.imports, Doubt::UNREAD);
        }
        let (is_static, is_wildcard) = (node.has("static"), node.has("asterisk"));
        let first_class = parts.iter().position(|part| is_capitalised(part.text()));
        if is_wildcard && !is_static && first_class.is_none() {
            self.out.add(Node::Module(path.as_str().into()), last);
            return self.out.note(Topic::Includes, &path);
        }
        if is_wildcard && is_static && static_imports::is_listed(&path) {
            self.out.note(Topic::StaticWildcard, &path);
            return self.out.doubt(self.imports, Doubt::WarnIfNowhere(Excuse::Unread));
        }
        let latest_class = parts.len().saturating_sub(if is_static && !is_wildcard { 2 } else { 1 });
        let (package, names) = parts.split_at(first_class.unwrap_or(latest_class).min(latest_class));
        let mut value = self.out.add(Node::Module(dotted(package).into()), package.last().copied().unwrap_or(last));
        let spaces = |name: Syntax| if is_static && name == last { Namespaces::ANY } else { Namespaces::TYPE };
        for &name in names {
            value = self.out.member_at(value, name, spaces(name));
            self.out.mark(value, Marks::IMPORTED);
        }
        if is_wildcard {
            self.out[self.imports].wildcards.push(value);
        } else {
            let def = self.out.import(last.text(), last, value);
            self.out[def].spaces = spaces(last);
        }
    }

    pub fn class(&mut self, node: Syntax) {
        let mut def = Def { spaces: Namespaces::TYPE, ..Def::written(node.field("name"), DefKind::Class, node) };
        def.flags = modifiers(node);
        if node.is("interface_declaration") || node.is("annotation_type_declaration") {
            def.flags |= Flags::INTERFACE;
        }
        let scope = if self.out.scope == self.imports { ScopeId::FILE } else { self.out.scope };
        let class = self.out.define_in(scope, def);
        self.annotations(node);
        self.out.enter(ScopeKind::Block);
        let parameters = self.type_parameters(class, node);
        let generic = self.out.synthetic(Node::Def(class));
        let this = self.out.apply(generic, parameters);
        let lists =
            [node.field("superclass"), node.field("interfaces").first(), node.child("extends_interfaces").first()];
        let mut bases: Vec<ExprId> =
            lists.iter().flat_map(|list| list.children()).map(|base| self.type_of(base)).collect();
        let implicit = match node.kind() {
            "enum_declaration" => Some("java.lang.Enum"),
            "annotation_type_declaration" => Some("java.lang.annotation.Annotation"),
            _ => None,
        };
        bases.extend(implicit.map(|name| self.out.builtin(name)));
        self.class_body(class, this, bases, node);
        self.out.leave();
    }

    /// `node` has the body: a declaration, an enum constant or a `new`.
    pub fn class_body(&mut self, class: DefId, this: ExprId, bases: Vec<ExprId>, node: Syntax) {
        self.out[class].detail_mut().bases = bases;
        let is_anonymous = node.is("object_creation_expression");
        let extended = [node.field("superclass"), node.child("extends_interfaces").first()];
        let extended = extended.iter().flat_map(|list| list.children()).chain(is_anonymous.then(|| node.field("type")));
        for base in extended {
            let name = base.text().split('<').next().and_then(|path| path.rsplit('.').next()).unwrap_or_default();
            self.out.note(Topic::Superclass, name.trim());
        }
        let body = self.out.enter_body(ScopeKind::Class, class);
        self.out[body].receiver = Some(self.out.synthetic(Node::This(this)));
        if self.has_manifold {
            self.out.doubt(body, Doubt::Silent(Excuse::Generated));
        }
        if self.has_lombok {
            self.lombok_members(node, this);
        }
        self.classes.push(this);
        let members = node.field("body").present().unwrap_or(node.child("class_body"));
        match node.kind() {
            "record_declaration" => self.record_members(node),
            "enum_declaration" => {
                let all = self.array_of(this);
                self.implicit_method("values", Vec::new(), all, Flags::STATIC);
                self.implicit_method("valueOf", vec![Parameter::positional("name")], this, Flags::STATIC);
            }
            // A library's stub lists only the constructors that can be called.
            "class_declaration" if !members.has("constructor_declaration") && !members.has_error() => {
                self.implicit_method(CONSTRUCTOR, Vec::new(), this, Flags::CONSTRUCTOR);
            }
            _ => {}
        }
        let is_open = |member: &Syntax| {
            let is_abstract = member.is("method_declaration") && !member.field("body").exists();
            is_abstract && !member.child("modifiers").has("static") && !is_method_of_object(member.field("name").text())
        };
        let is_functional = node.is("interface_declaration") && members.children().filter(is_open).count() == 1;
        for member in members.children() {
            let def = DefId(self.out.defs.len() as u32);
            self.statement(member);
            if is_functional && is_open(&member) {
                self.out.let_lambdas_implement(def);
            }
        }
        for permitted in node.field("permits").first().children() {
            self.type_of(permitted);
        }
        self.classes.pop();
        self.out.leave();
    }

    fn implicit_method(&mut self, name: &str, parameters: Vec<Parameter>, returns: ExprId, flags: Flags) {
        self.out.implicit_method(name, Some(parameters), returns, flags);
    }

    fn record_members(&mut self, node: Syntax) {
        let mut parameters = Vec::new();
        for component in node.field("parameters").children() {
            let Some((parameter, field)) = self.parameter(component, DefKind::Variable) else { continue };
            let declared = self.out[field].declared.unwrap_or_default();
            self.implicit_method(&parameter.name, Vec::new(), declared, Flags::default());
            parameters.push(parameter);
        }
        self.implicit_method(CONSTRUCTOR, parameters, ExprId::UNKNOWN, Flags::CONSTRUCTOR);
    }

    pub fn enum_constant(&mut self, node: Syntax) {
        let this = self.classes.last().copied().unwrap_or_default();
        let def = Def::written(node.field("name"), DefKind::Variable, node);
        self.out.define(Def {
            spaces: Namespaces::VALUE,
            flags: Flags::STATIC | Flags::EXPORTED,
            declared: Some(this),
            ..def
        });
        self.annotations(node);
        self.expression(node.field("arguments"));
        if node.field("body").exists() {
            self.anonymous_class(this, node);
        }
    }

    pub fn anonymous_class(&mut self, base: ExprId, node: Syntax) -> ExprId {
        let class = self.out.define(Def::new("", DefKind::Class, node));
        let this = self.out.synthetic(Node::Def(class));
        self.class_body(class, this, vec![base], node);
        this
    }

    fn type_parameters(&mut self, owner: DefId, node: Syntax) -> Vec<ExprId> {
        let mut parameters = Vec::new();
        for parameter in node.field("type_parameters").children() {
            let name = parameter.child("type_identifier");
            let (def, value) = self.out.type_parameter(name.text(), name);
            parameters.push(value);
            for bound in parameter.child("type_bound").children() {
                let bound = self.type_of(bound);
                self.out.add_bound(def, bound);
            }
        }
        self.out[owner].detail_mut().type_parameters = parameters.clone();
        parameters
    }

    pub fn method(&mut self, node: Syntax) {
        let mut def = Def { spaces: Namespaces::FUNCTION, ..Def::written(node.field("name"), DefKind::Function, node) };
        def.flags = modifiers(node);
        if node.is("constructor_declaration") {
            (def.name, def.flags) = (CONSTRUCTOR.into(), def.flags | Flags::CONSTRUCTOR);
        }
        if def.name == "main" || node.child("modifiers").children().next().is_some() {
            def.flags |= Flags::ENTRY_POINT;
        }
        let method = self.out.define(def);
        self.annotations(node);
        self.out.enter_body(ScopeKind::Function, method);
        self.type_parameters(method, node);
        let returns = self.declared_type(node.field("type"), node);
        let written = node.field("parameters").children();
        let parameters = written.filter_map(|node| Some(self.parameter(node, DefKind::Parameter)?.0)).collect();
        let detail = self.out[method].detail_mut();
        detail.parameters = (!node.field("parameters").has_error()).then_some(parameters);
        detail.returns = Some(returns);
        node.child("throws").children().for_each(|thrown| _ = self.type_of(thrown));
        self.expression(node.field("value"));
        self.statement(node.field("body"));
        self.out.leave();
    }

    pub fn parameter(&mut self, node: Syntax, kind: DefKind) -> Option<(Parameter, DefId)> {
        self.annotations(node);
        let (name, declared, taken, parameter): (_, _, _, fn(&str) -> Parameter) = match node.kind() {
            "identifier" => (node, ExprId::UNKNOWN, ExprId::UNKNOWN, Parameter::positional),
            "formal_parameter" => {
                let declared = self.declared_type(node.field("type"), node);
                (node.field("name"), declared, declared, Parameter::positional)
            }
            "spread_parameter" => {
                let written = node.children().find(|child| !child.is("modifiers"))?;
                let element = self.type_of(written);
                (
                    node.child("variable_declarator").field("name"),
                    self.array_of(element),
                    ExprId::UNKNOWN,
                    Parameter::rest,
                )
            }
            _ => return None,
        };
        let def = Def { spaces: Namespaces::VALUE, declared: Some(declared), ..Def::new(name.text(), kind, name) };
        let taken = Some(taken).filter(|taken| *taken != ExprId::UNKNOWN);
        Some((Parameter { declared: taken, ..parameter(name.text()) }, self.out.define(def)))
    }

    /// Fields and local variables.
    pub fn variables(&mut self, node: Syntax) {
        self.annotations(node);
        let is_inferred = matches!(node.field("type").text(), "var" | "val");
        let written = if is_inferred { ExprId::UNKNOWN } else { self.type_of(node.field("type")) };
        let is_local = node.is("local_variable_declaration") && self.out.scope != self.imports;
        for declarator in node.fields("declarator") {
            let name = declarator.field("name");
            let declared = (!is_inferred).then(|| self.with_dimensions(written, declarator.field("dimensions")));
            let value = Some(self.expression(declarator.field("value")));
            let visible_from = if is_local { name.span().start } else { 0 };
            let def = Def::written(name, DefKind::Variable, node);
            self.out.define(Def {
                spaces: Namespaces::VALUE,
                flags: modifiers(node),
                declared,
                value,
                visible_from,
                ..def
            });
        }
    }

    pub fn annotations(&mut self, declaration: Syntax) {
        declaration.child("modifiers").children().for_each(|annotation| _ = self.expression(annotation));
    }

    /// The type of a declaration, which may have brackets after its name too.
    pub fn declared_type(&mut self, written: Syntax, declaration: Syntax) -> ExprId {
        let element = self.type_of(written);
        self.with_dimensions(element, declaration.field("dimensions"))
    }

    pub fn with_dimensions(&mut self, element: ExprId, dimensions: Syntax) -> ExprId {
        dimensions.tokens().filter(|token| token.is("[")).fold(element, |inner, _| self.array_of(inner))
    }

    fn array_of(&mut self, element: ExprId) -> ExprId {
        let array = self.out.builtin(ARRAY);
        self.out.apply(array, vec![element])
    }

    pub fn type_of(&mut self, node: Syntax) -> ExprId {
        match node.kind() {
            // In the JDK's stubs, `X` stands for any type.
            "type_identifier" if self.is_stub && node.text() == "X" => ExprId::UNKNOWN,
            "type_identifier" | "identifier" if !matches!(node.text(), "var" | "val") => {
                self.out.name_at(node, Namespaces::TYPE)
            }
            "scoped_type_identifier" | "scoped_identifier" => self.qualified_type(&segments(node)),
            "generic_type" => {
                let class = self.type_of(node.first());
                let arguments = node.child("type_arguments").children().map(|part| self.type_of(part)).collect();
                self.out.apply(class, arguments)
            }
            "array_type" => self.declared_type(node.field("element"), node),
            "annotated_type" => self.type_of(node.last()),
            "wildcard" => {
                // For `? super T`, a lambda's parameter is a `T`.
                self.type_of(node.last())
            }
            _ => ExprId::UNKNOWN,
        }
    }

    /// `Outer.Inner` or `a.b.Outer.Inner`.
    pub fn qualified_type(&mut self, parts: &[Syntax]) -> ExprId {
        let Some(first_class) = parts.iter().position(|part| is_capitalised(part.text())) else {
            return ExprId::UNKNOWN;
        };
        let (package, names) = parts.split_at(first_class);
        let (start, rest) = match package.last() {
            Some(&last) => (self.out.add(Node::Module(dotted(package).into()), last), names),
            None => (self.out.name_at(names[0], Namespaces::TYPE), &names[1..]),
        };
        rest.iter().fold(start, |of, &name| self.out.member_at(of, name, Namespaces::TYPE))
    }
}
