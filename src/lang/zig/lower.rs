//! Lowers a Zig file. Types are values, and a pointer, an optional or an error union stands for what it holds.

use super::WHOLE_FILE;
use crate::lang::facts::{
    Arguments, Def, DefId, DefKind, Doubt, ExprId, Facts, Flags, Marks, Namespaces, Node, Parameter, ScopeId, ScopeKind,
};
use crate::lang::{Builder, Source};
use crate::project::Lang;
use crate::syntax::Refusal;
use crate::syntax::cst::{Parsed, Syntax};

/// A container's fields are not in reach by bare name, as its declarations are.
const FIELD: Namespaces = Namespaces::MACRO;
const PRIMITIVES: [&str; 22] = [
    "_",
    "anyerror",
    "anyframe",
    "anyopaque",
    "bool",
    "c_char",
    "c_int",
    "c_long",
    "c_longdouble",
    "c_longlong",
    "c_short",
    "c_uint",
    "c_ulong",
    "c_ulonglong",
    "c_ushort",
    "comptime_float",
    "comptime_int",
    "isize",
    "noreturn",
    "type",
    "usize",
    "void",
];

struct Lowering {
    out: Builder,
    /// The container around the present place.
    this: ExprId,
}

pub fn extract(source: &Source) -> Result<Facts, Refusal> {
    let frames = [["fn __() void {", "\n}"], ["fn __() void {", "\n;}"]];
    let parsed = Parsed::completed(Lang::Zig, source.text, &frames)?;
    let mut out = Builder::default();
    let nowhere = out.add_scope(ScopeKind::Function, None);
    let stem = source.path.file_stem().unwrap_or_default().to_string_lossy();
    let whole = Def { body: Some(ScopeId::FILE), flags: Flags::ENTRY_POINT, ..Def::new(&stem, DefKind::Class, 0..0) };
    let whole = out.define_in(nowhere, whole);
    let this = out.synthetic(Node::Def(whole));
    debug_assert_eq!(this, WHOLE_FILE);
    let mut lowering = Lowering { out, this };
    lowering.members(parsed.root());
    lowering.out.excuse_unparsed(parsed.root());
    Ok(lowering.out.finish())
}

fn identifier(node: Syntax<'_>) -> &str {
    node.text().trim_start_matches('@').trim_matches('"')
}

fn is_primitive(name: &str) -> bool {
    let is_sized = name.strip_prefix(['u', 'i', 'f']).is_some_and(|bits| bits.parse::<u16>().is_ok());
    is_sized || PRIMITIVES.contains(&name)
}

fn is_container(node: Syntax) -> bool {
    matches!(node.kind(), "struct_declaration" | "enum_declaration" | "union_declaration" | "opaque_declaration")
}

fn named(name: Syntax, kind: DefKind, whole: Syntax) -> Def {
    let flags = if whole.has("pub") || whole.has("export") { Flags::EXPORTED } else { Flags::default() };
    Def { name: identifier(name).into(), spaces: Namespaces::VALUE, flags, ..Def::written(name, kind, whole) }
}

impl Lowering {
    fn members(&mut self, container: Syntax) {
        let has_values = container.has("container_field") || container.is("opaque_declaration");
        let mut places = 0..;
        for member in container.children() {
            match member.kind() {
                "container_field" => self.field(member, places.next().unwrap_or_default()),
                "function_declaration" => self.function(member),
                "variable_declaration" => self.variables(member, Some(has_values)),
                "using_namespace_declaration" => {
                    self.expression(member.first());
                    self.out.doubt(self.out.scope, Doubt::UNREAD);
                }
                "test_declaration" | "comptime_declaration" => {
                    self.out.enter(ScopeKind::Function);
                    self.expression(member);
                    self.out.leave();
                }
                _ => _ = self.expression(member),
            }
        }
    }

    fn container(&mut self, class: DefId, node: Syntax) -> ExprId {
        let this = self.out.synthetic(Node::Def(class));
        let outer = std::mem::replace(&mut self.this, this);
        self.out.enter_body(ScopeKind::Class, class);
        self.members(node);
        self.out.leave();
        self.this = outer;
        this
    }

    fn field(&mut self, node: Syntax, place: usize) {
        let (name, written, parent) = (node.field("name"), node.field("type"), node.parent());
        let is_named = written.exists() || parent.is("enum_declaration") || parent.is("union_declaration");
        let mut declared = self.expression(if is_named { written } else { name });
        if parent.is("enum_declaration") {
            declared = self.this;
        }
        if is_named {
            self.out.define(Def { spaces: FIELD, declared: Some(declared), ..named(name, DefKind::Variable, node) });
        } else if !name.text().is_empty() {
            // `struct { i64, f32 }` is a tuple, which has `len` and a field for each place.
            for member in [&*place.to_string()].into_iter().chain((place == 0).then_some("len")) {
                self.out.define(Def { spaces: FIELD, ..Def::new(member, DefKind::Variable, 0..0) });
            }
        }
        node.children().filter(|part| part.role().is_empty()).for_each(|part| _ = self.expression(part));
    }

    fn function(&mut self, node: Syntax) {
        let mut def = named(node.field("name"), DefKind::Function, node);
        def.flags |= Flags::TAKES_SELF;
        if def.name == "main" || node.has("export") {
            def.flags |= Flags::ENTRY_POINT;
        }
        let function = self.out.define(def);
        self.out.enter_body(ScopeKind::Function, function);
        let parameters = self.parameters(node);
        let mut returns = self.expression(node.field("type"));
        let body = node.field("body");
        let first_def = self.out.defs.len();
        let first_expr = self.out.exprs.len();
        self.expression(body);
        // The compiler looks into generic code only for the arguments that reach it, so there a wrong member or call
        // is no proof. It checks bare names everywhere.
        let is_generic = |parameter: Syntax| parameter.has("comptime") || parameter.field("type").text() == "anytype";
        if node.field("type").text() == "type" || node.child("parameters").children().any(is_generic) {
            let later = self.out.exprs.built()[first_expr..].iter_mut();
            later.filter(|expr| !matches!(expr.node, Node::Name { .. })).for_each(|expr| expr.marks |= Marks::DOUBTFUL);
        }
        // A function that makes a type, and has just one way to return it.
        let returned = body.last().first().present().filter(|last| last.is("return_expression")).map(Syntax::first);
        if let Some(made) = returned.filter(|made| is_container(*made)) {
            let returns_early =
                body.descendants().any(|other| other.is("return") && other.span().end < made.parent().span().start);
            let class = self.out.defs.since(first_def).position(|def| def.extent == made.span());
            if let Some(offset) = class.filter(|_| !returns_early) {
                let class = self.out.synthetic(Node::Def(DefId((first_def + offset) as u32)));
                returns = self.out.wrap(class, Node::TypeOf);
            }
        }
        let detail = self.out[function].detail_mut();
        detail.parameters = (!node.child("parameters").has_error()).then_some(parameters);
        detail.returns = Some(returns);
        self.out.leave();
    }

    fn parameters(&mut self, function: Syntax) -> Vec<Parameter> {
        let mut parameters = Vec::new();
        for parameter in function.child("parameters").children() {
            let (name, declared) = (parameter.field("name"), Some(self.expression(parameter.field("type"))));
            self.out.define(Def {
                spaces: Namespaces::VALUE,
                declared,
                ..Def::new(identifier(name), DefKind::Parameter, name)
            });
            let listed = if parameter.has("...") { Parameter::rest } else { Parameter::positional };
            parameters.push(listed(identifier(name)));
        }
        parameters
    }

    /// To the grammar an assignment is a declaration too, with no keyword. `in_container` tells, outside functions,
    /// whether the container has values.
    fn variables(&mut self, node: Syntax, in_container: Option<bool>) {
        let is_bound =
            |part: &Syntax| part.preceding().next().is_some_and(|before| before.is("const") || before.is("var"));
        let names: Vec<Syntax> = node.children().filter(is_bound).collect();
        let assigned = node.children().last().filter(|last| {
            last.preceding().next().is_some_and(|before| before.is("=")) && last.role().is_empty() && !is_bound(last)
        });
        if let ([name], Some(container)) = (&names[..], assigned.filter(|value| is_container(*value))) {
            let class = self.out.define(named(*name, DefKind::Class, node));
            self.container(class, container);
            return;
        }
        let (mut declared, mut value) = (None, ExprId::UNKNOWN);
        for part in node.children().filter(|part| !is_bound(part)) {
            let lowered = self.expression(part);
            if part.role() == "type" {
                declared = Some(lowered);
            } else if Some(part) == assigned {
                value = lowered;
            }
        }
        for &name in &names {
            let def = named(name, DefKind::Variable, node);
            // Another name for a function may be called as a method, with one argument less.
            let may_be_method =
                in_container == Some(true) && node.has("pub") && def.name.starts_with(char::is_lowercase);
            let (declared, value) =
                if names.len() > 1 || may_be_method { (None, None) } else { (declared, Some(value)) };
            let visible_from = if in_container.is_some() { 0 } else { name.span().start };
            let kind = if value.is_some_and(|value| matches!(self.out[value].node, Node::Module(_))) {
                DefKind::Import
            } else {
                def.kind
            };
            self.out.define(Def { kind, declared, value, visible_from, ..def });
        }
    }

    fn expression(&mut self, node: Syntax) -> ExprId {
        match node.kind() {
            // The grammar reads `struct {}` as having one field, with no text.
            "identifier" if is_primitive(node.text()) || node.text().is_empty() => ExprId::UNKNOWN,
            "identifier" => self.out.name(identifier(node), node, Namespaces::VALUE),
            "field_expression" => match node.field("object").present() {
                Some(object) => {
                    let (of, member) = (self.expression(object), node.field("member"));
                    self.out.member(of, identifier(member), member, Namespaces::ANY)
                }
                None => ExprId::UNKNOWN,
            },
            "call_expression" => {
                let callee = self.expression(node.field("function"));
                node.children().skip(1).for_each(|argument| _ = self.expression(argument));
                // `null` and `undefined` are bare tokens, not children.
                let is_argument = |token: &Syntax| !matches!(token.kind(), "(" | "," | ")" | "comment");
                let count = node.tokens().skip(1).filter(is_argument).count();
                let arguments = if node.has_error() { Arguments::unknown() } else { Arguments::counted(count) };
                if callee == ExprId::UNKNOWN { callee } else { self.out.call(callee, arguments) }
            }
            "builtin_function" => self.builtin_call(node),
            "struct_initializer" => {
                let class = self.expression(node.first());
                let value = self.out.instance(class);
                for item in node.child("initializer_list").children() {
                    let target = item.field("left");
                    if target.is("field_expression") && !target.field("object").exists() {
                        self.out.member(value, identifier(target.field("member")), target.field("member"), FIELD);
                    }
                    self.expression(item);
                }
                value
            }
            "pointer_type"
            | "nullable_type"
            | "error_union_type"
            | "parenthesized_expression"
            | "try_expression"
            | "null_coercion_expression"
            | "dereference_expression" => {
                let last = node.children().map(|part| self.expression(part)).last().unwrap_or_default();
                if node.has("[") { ExprId::UNKNOWN } else { last }
            }
            _ if is_container(node) => {
                let class = self.out.define(Def::new("", DefKind::Class, node));
                self.container(class, node)
            }
            _ => {
                self.valueless(node);
                ExprId::UNKNOWN
            }
        }
    }

    fn valueless(&mut self, node: Syntax) {
        match node.kind() {
            "block_label" | "break_label" | "error_type" | "error_set_declaration" | "ERROR" => {}
            "variable_declaration" => self.variables(node, None),
            "asm_input_item" | "asm_output_item" | "field_initializer" => {
                node.children().skip(1).for_each(|part| _ = self.expression(part));
            }
            _ => {
                let has_scope = node.is("block") || node.is("function_signature") || node.has("payload");
                if has_scope {
                    self.out.enter(ScopeKind::Block);
                }
                self.parameters(node);
                let mut condition = ExprId::UNKNOWN;
                for part in node.children().filter(|part| !part.is("parameters") && part.role() != "name") {
                    if part.is("payload") {
                        self.captures(part, std::mem::take(&mut condition));
                    } else {
                        let value = self.expression(part);
                        condition = if part.role() == "condition" { value } else { ExprId::UNKNOWN };
                    }
                }
                if has_scope {
                    self.out.leave();
                }
            }
        }
    }

    fn captures(&mut self, payload: Syntax, value: ExprId) {
        for name in payload.children() {
            let def = Def::new(identifier(name), DefKind::Variable, name);
            self.out.define(Def {
                spaces: Namespaces::VALUE,
                value: Some(value),
                visible_from: name.span().start,
                ..def
            });
        }
    }

    fn builtin_call(&mut self, node: Syntax) -> ExprId {
        let arguments = node.child("arguments");
        let values: Vec<ExprId> = arguments.children().map(|argument| self.expression(argument)).collect();
        let literal = arguments.last().child("string_content");
        match node.first().text() {
            "@This" => self.this,
            "@import" if literal.exists() => self.out.add(Node::Module(literal.text().into()), literal),
            "@as" => self.out.instance(values.first().copied().unwrap_or_default()),
            "@hasDecl" | "@hasField" => {
                self.out.note_dynamic_member(literal.text());
                ExprId::UNKNOWN
            }
            _ => ExprId::UNKNOWN,
        }
    }
}
