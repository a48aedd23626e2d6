//! Lowers a Swift file's imports, types and extensions.

use crate::lang::facts::{
    Def, DefId, DefKind, Doubt, Excuse, ExprId, Extension, Facts, Flags, Marks, Namespaces, Node, ScopeId, ScopeKind,
    Span,
};
use crate::lang::notes::Topic;
use crate::lang::{Builder, Source};
use crate::project::Lang;
use crate::syntax::Refusal;
use crate::syntax::cst::{Parsed, Syntax};

/// Attributes that are no macros, and so add no members.
const PLAIN_ATTRIBUTES: [&str; 16] = [
    "IBDesignable",
    "MainActor",
    "NSApplicationMain",
    "UIApplicationMain",
    "_spi",
    "available",
    "frozen",
    "globalActor",
    "main",
    "objc",
    "objcMembers",
    "preconcurrency",
    "propertyWrapper",
    "resultBuilder",
    "unchecked",
    "usableFromInline",
];
/// The types that an enum's raw value may have.
const RAW_TYPES: [&str; 15] = [
    "CGFloat",
    "Character",
    "Double",
    "Float",
    "Int",
    "Int16",
    "Int32",
    "Int64",
    "Int8",
    "String",
    "UInt",
    "UInt16",
    "UInt32",
    "UInt64",
    "UInt8",
];
/// Protocols that give a type no initialiser but those that `implicit_initializers` knows.
const PLAIN_PROTOCOLS: [&str; 9] =
    ["Codable", "Comparable", "Decodable", "Encodable", "Equatable", "Error", "Hashable", "Identifiable", "Sendable"];

#[derive(Default)]
pub struct Lowering {
    pub out: Builder,
    /// The types around the present place, outermost first.
    pub classes: Vec<ExprId>,
    /// The scope of the file's code. What it declares goes to the file's scope, and is found through its module.
    pub top: ScopeId,
}

pub fn extract(source: &Source) -> Result<Facts, Refusal> {
    let parsed = Parsed::new(Lang::Swift, source.text)?;
    let (mut lowering, root) = (Lowering::default(), parsed.root());
    lowering.top = lowering.out.add_scope(ScopeKind::Block, None);
    lowering.out.scope = lowering.top;
    root.children().for_each(|node| _ = lowering.expression(node));
    lowering.out.mark_within(&conditional_parts(root), Marks::DOUBTFUL);
    lowering.out.excuse_unparsed(root);
    // `#declareColors("red")` may declare anything.
    root.children()
        .filter(|node| node.is("macro_invocation") && node.first().text() != "Preview")
        .for_each(|node| lowering.out.note_unread(node));
    Ok(lowering.out.finish())
}

fn conditional_parts(root: Syntax) -> Vec<Span> {
    let (mut open, mut parts) = (Vec::new(), Vec::new());
    for directive in root.descendants().filter(|node| node.is("directive")) {
        if directive.has("#if") {
            open.push(directive.span().start);
        } else if directive.has("#endif") {
            parts.extend(open.pop().filter(|_| open.is_empty()).map(|start| Span { start, end: directive.span().end }));
        }
    }
    parts
}

pub fn identifier(node: Syntax<'_>) -> &str {
    node.text().trim_matches('`')
}

pub fn has_modifier(node: Syntax, word: &str) -> bool {
    node.child("modifiers").children().any(|modifier| modifier.text() == word)
}

/// The grammar gives most types the field `name`, so they are told by their kind.
pub fn is_type(node: Syntax) -> bool {
    node.kind().ends_with("_type") || node.is("metatype")
}

pub fn type_in(node: Syntax<'_>) -> Syntax<'_> {
    node.children().find(|child| is_type(*child)).unwrap_or(node.child(""))
}

impl Lowering {
    /// Whether `node` is one.
    pub fn declaration(&mut self, node: Syntax) -> bool {
        match node.kind() {
            "import_declaration" => self.out.note(Topic::Includes, node.last().first().text()),
            "class_declaration" if node.has("extension") => self.extension(node),
            "class_declaration" | "protocol_declaration" => self.class(node),
            "function_declaration"
            | "protocol_function_declaration"
            | "init_declaration"
            | "deinit_declaration"
            | "subscript_declaration" => self.function(node),
            "property_declaration" | "protocol_property_declaration" => self.properties(node),
            "enum_entry" => self.cases(node),
            "typealias_declaration" | "associatedtype_declaration" => {
                let alias = self.define(node, node.child("type_identifier"), DefKind::Alias, Namespaces::TYPE);
                self.out.enter(ScopeKind::Block);
                self.type_parameters(alias, node);
                let meaning = self.type_of(type_in(node));
                self.out[alias].value = Some(meaning).filter(|_| node.is("typealias_declaration"));
                self.out.leave();
            }
            "macro_declaration" | "operator_declaration" | "precedence_group_declaration" | "directive" => {}
            _ => return false,
        }
        true
    }

    pub fn define(&mut self, node: Syntax, name: Syntax, kind: DefKind, spaces: Namespaces) -> DefId {
        let mut def = Def { name: identifier(name).into(), spaces, ..Def::written(name, kind, node) };
        let is_called_unnamed = has_modifier(node, "override") || node.child("modifiers").has("attribute");
        let modifiers = [
            (Flags::STATIC, has_modifier(node, "static") || has_modifier(node, "class")),
            (Flags::EXPORTED, has_modifier(node, "public") || has_modifier(node, "open")),
            (Flags::PRIVATE, has_modifier(node, "private") || has_modifier(node, "fileprivate")),
            (Flags::ENTRY_POINT, is_called_unnamed || def.name == "main"),
        ];
        def.flags = modifiers.into_iter().filter(|(_, applies)| *applies).fold(def.flags, |all, (flag, _)| all | flag);
        self.out.define_in(if self.out.scope == self.top { ScopeId::FILE } else { self.out.scope }, def)
    }

    fn bases(&mut self, node: Syntax) -> Vec<ExprId> {
        let written = node.children().filter(|it| it.is("inheritance_specifier")).map(Syntax::first);
        let is_base = |base: &Syntax| {
            let is_raw = node.has("enum") && RAW_TYPES.contains(&base.text());
            !is_raw && !base.is("suppressed_constraint") && !matches!(base.text(), "AnyObject" | "Sendable" | "class")
        };
        written.filter(is_base).map(|base| self.type_of(base)).collect()
    }

    fn class(&mut self, node: Syntax) {
        let class = self.define(node, node.child("type_identifier"), DefKind::Class, Namespaces::TYPE);
        if node.is("protocol_declaration") {
            self.out[class].flags |= Flags::INTERFACE;
        }
        self.out.enter(ScopeKind::Block);
        self.type_parameters(class, node);
        let mut bases = self.bases(node);
        bases.extend(self.constraints_on_self(node));
        self.out[class].detail_mut().bases = bases;
        let own = self.out.own_type(class);
        let body = self.out.enter_body(ScopeKind::Class, class);
        // Its extensions see its type parameters too.
        for (written, value) in
            node.child("type_parameters").children().zip(self.out[class].detail().type_parameters.clone())
        {
            let def = Def::new(
                written.descendants().find(|it| it.is("type_identifier")).map_or("", identifier),
                DefKind::Import,
                Span::default(),
            );
            self.out.define(Def { spaces: Namespaces::TYPE, value: Some(value), ..def });
        }
        let attributes = node.child("modifiers").children().filter(|it| it.is("attribute"));
        if !attributes.map(|it| it.first().text()).all(|name| PLAIN_ATTRIBUTES.contains(&name)) {
            self.out.doubt(body, Doubt::WarnIfNowhere(Excuse::Macro));
        }
        let inherited: Vec<&str> =
            node.children().filter(|it| it.is("inheritance_specifier")).map(Syntax::text).collect();
        if node.has("enum") && !inherited.is_empty() {
            self.out.implicit_field("rawValue", ExprId::UNKNOWN, Flags::default());
        }
        if node.has("struct") && inherited.iter().all(|name| PLAIN_PROTOCOLS.contains(name)) {
            self.implicit_initializers(node, own);
        } else if !inherited.is_empty() || !node.has("class") {
            self.out[class].flags |= Flags::OPEN_CONSTRUCTOR;
        }
        self.members(node, own);
        self.out.leave();
        self.out.leave();
    }

    /// `where Self: View`
    fn constraints_on_self(&mut self, node: Syntax) -> Vec<ExprId> {
        let constraints =
            node.child("type_constraints").children().map(Syntax::first).filter(|it| it.first().text() == "Self");
        constraints.map(|constraint| self.type_of(constraint.last())).collect()
    }

    fn members(&mut self, node: Syntax, this: ExprId) {
        let body = self.out.scope;
        self.out[body].receiver = Some(self.out.synthetic(Node::This(this)));
        self.classes.push(this);
        for member in node.field("body").children() {
            if !self.declaration(member) && member.is("macro_invocation") {
                self.out.doubt(body, Doubt::Silent(Excuse::Macro));
            }
        }
        self.classes.pop();
    }

    fn extension(&mut self, node: Syntax) {
        let written = type_in(node);
        // `extension [Cart]` does not name its type, so its members excuse a miss on any.
        let target = match written.is("user_type") {
            true => self.type_of(written),
            false => ExprId::UNKNOWN,
        };
        let (bases, narrower) = (self.bases(node), self.constraints_on_self(node));
        // The types around a nested one are in reach too.
        let outer = self.out.enter(ScopeKind::Block);
        let around = std::iter::successors(Some(target), |part| {
            if let Node::Member { of, .. } = self.out[*part].node { Some(of) } else { None }
        });
        self.out[outer].wildcards = around.skip(1).collect();
        // Under `where Self: View`, `self` is of one type that is both.
        let this = if narrower.is_empty() {
            target
        } else {
            let both = self.out.define(Def::new("Self", DefKind::Class, Span::default()));
            self.out[both].detail_mut().bases = [target].into_iter().chain(narrower).collect();
            self.out[both].flags |= Flags::INTERFACE | Flags::OPEN_CONSTRUCTOR;
            self.out.enter_body(ScopeKind::Class, both);
            self.out.leave();
            self.out.own_type(both)
        };
        let body = self.out.enter(ScopeKind::Class);
        self.members(node, this);
        self.out.extensions.push(Extension { target, body, bases });
        self.out.leave();
        self.out.leave();
    }

    /// A bound is kept only where no `where` can add to it.
    pub fn type_parameters(&mut self, owner: DefId, node: Syntax) {
        let is_whole = self.out[owner].kind == DefKind::Function && !node.has("type_constraints");
        let mut parameters = Vec::new();
        for written in node.child("type_parameters").children().filter(|it| it.is("type_parameter")) {
            let name = written.descendants().find(|it| it.is("type_identifier")).unwrap_or(written);
            let (parameter, value) = self.out.type_parameter(identifier(name), name);
            parameters.push(value);
            if written.has(":") && is_whole {
                let bound = self.type_of(written.last());
                self.out.add_bound(parameter, bound);
            }
        }
        self.out[owner].detail_mut().type_parameters = parameters;
    }

    pub fn type_of(&mut self, node: Syntax) -> ExprId {
        let inner = || node.children().filter(|child| is_type(*child));
        match node.kind() {
            "user_type" => {
                let mut named = ExprId::UNKNOWN;
                for (index, part) in node.children().enumerate() {
                    named = match part.text() {
                        _ if part.is("type_arguments") => {
                            let arguments = part.children().map(|argument| self.type_of(argument)).collect();
                            self.out.apply(named, arguments)
                        }
                        "Type" | "Protocol" if index > 0 => ExprId::UNKNOWN,
                        _ if index > 0 => self.out.member(named, identifier(part), part, Namespaces::TYPE),
                        "Self" => self.out.synthetic(Node::SelfType),
                        "Any" | "AnyObject" | "Optional" | "Swift" | "Void" | "_" => ExprId::UNKNOWN,
                        _ => self.out.name(identifier(part), part, Namespaces::TYPE),
                    };
                }
                named
            }
            "optional_type" => {
                let wrapped = self.type_of(node.first());
                self.out.wrap(wrapped, Node::Optional)
            }
            "array_type" | "dictionary_type" => {
                let arguments = inner().map(|argument| self.type_of(argument)).collect();
                let class = self.out.builtin(if node.is("array_type") { "Array" } else { "Dictionary" });
                self.out.apply(class, arguments)
            }
            "opaque_type" | "existential_type" | "protocol_composition_type" => {
                let parts = inner().map(|part| self.type_of(part)).collect();
                self.out.intersection(parts)
            }
            "function_type" => {
                let parameters: Vec<ExprId> =
                    node.field("params").children().map(|item| self.type_of(type_in(item))).collect();
                let returns = self.type_of(node.last());
                self.out.function_type(None, &parameters, returns)
            }
            "tuple_type" => {
                let items: Vec<ExprId> = node.children().map(|item| self.type_of(type_in(item))).collect();
                if let [only] = items[..] { only } else { ExprId::UNKNOWN }
            }
            _ => ExprId::UNKNOWN,
        }
    }
}
