//! Lowers Rust's items: modules, types, traits, `impl` blocks and functions.

use rustc_hash::FxHashSet;

use super::macros::{attributes, derives, has_conditional_attribute, is_conditional, is_rewritten};
use super::paths::is_followed;
use super::standard::{is_everywhere, is_listed};
use super::{FIELD, MACROS, METHOD, MODULE};
use crate::lang::facts::{
    Def, DefId, DefKind, Doubt, Excuse, ExprId, Extension, Facts, Flags, Marks, Name, Namespaces, Node, Parameter,
    ScopeId, ScopeKind,
};
use crate::lang::{Builder, Source};
use crate::project::Lang;
use crate::syntax::Refusal;
use crate::syntax::cst::{Parsed, Syntax};

#[derive(Default)]
pub struct Lowering {
    pub out: Builder,
    pub is_library: bool,
    /// The modules written inside the file around the present place, outermost first, with their folders.
    pub modules: Vec<(ExprId, String)>,
    /// The `impl` or trait around the present place.
    pub owner: Option<Owner>,
    /// How many macro invocations are around the present place, and how many of them may change what they are given.
    pub macro_depth: u32,
    pub unsure_depth: u32,
    /// The type parameters in reach, outermost first.
    generics: Vec<DefId>,
    /// What `Self::Item` or `Self::Output` means in the present trait or `impl`.
    pub associated: Option<ExprId>,
    /// Names that are used where only a trait can stand.
    pub traits: FxHashSet<Name>,
}

#[derive(Clone)]
pub struct Owner {
    pub body: ScopeId,
    pub name: Name,
    /// The type of `self`.
    this: ExprId,
    is_trait: bool,
    /// The trait has type arguments, so the type may implement it in other ways too.
    is_one_of_many: bool,
    implements: bool,
}

pub fn extract(source: &Source) -> Result<Facts, Refusal> {
    let parsed = Parsed::completed(Lang::Rust, source.text, &[["", "\n;"], ["fn __() {", "\n}"]])?;
    let mut lowering = Lowering { is_library: source.is_library, ..Lowering::default() };
    let macros = lowering.out.add_scope(ScopeKind::Block, None);
    debug_assert_eq!(macros, MACROS);
    lowering.statements(parsed.root());
    lowering.flag_possible_traits();
    lowering.out.excuse_unparsed(parsed.root());
    Ok(lowering.out.finish())
}

pub fn identifier(node: Syntax<'_>) -> &str {
    node.text().trim_start_matches("r#")
}

impl Lowering {
    /// Whether `node` is an item.
    pub fn item(&mut self, node: Syntax) -> bool {
        let lower: fn(&mut Self, Syntax) = match node.kind() {
            "function_item" | "function_signature_item" => Self::function,
            "struct_item" | "union_item" | "enum_item" => Self::class,
            "trait_item" => Self::interface,
            "impl_item" => Self::implementation,
            "mod_item" => Self::module,
            "const_item" | "static_item" => Self::constant,
            "type_item" | "associated_type" => Self::alias,
            "use_declaration" => Self::imports,
            "extern_crate_declaration" => Self::external_crate,
            "macro_definition" => Self::macro_definition,
            "foreign_mod_item" => |this, node| _ = this.statements(node.field("body")),
            _ => return false,
        };
        let (marks, is_rewritten) = (self.out.marks, is_rewritten(node));
        if is_rewritten {
            self.out.marks |= Marks::QUIET;
            self.unsure_depth += 1;
            self.rewritten(node);
        } else if (node.is("trait_item") || node.is("impl_item")) && has_conditional_attribute(node) {
            self.derived_names(self.out.scope, node);
        }
        let (generics, associated) = (self.generics.len(), self.associated);
        lower(self, node);
        self.generics.truncate(generics);
        self.associated = associated;
        self.unsure_depth -= u32::from(is_rewritten);
        self.out.marks = marks;
        true
    }

    pub fn visibility(&self, node: Syntax) -> Flags {
        match node.child("visibility_modifier").text() {
            "pub" => Flags::EXPORTED,
            // In the project a private item is left in reach of wildcards, since `use super::*` takes it.
            "" if self.is_library => Flags::PRIVATE,
            _ => Flags::default(),
        }
    }

    fn named(&self, node: Syntax, kind: DefKind, spaces: Namespaces) -> Def {
        let name = node.field("name");
        Def { name: identifier(name).into(), spaces, flags: self.visibility(node), ..Def::written(name, kind, node) }
    }

    /// Defines an item here, or as a member if it is directly in an `impl` or a trait.
    fn declare(&mut self, mut def: Def) -> DefId {
        let Some(owner) = &self.owner else { return self.out.define(def) };
        if owner.implements || owner.is_trait {
            def.flags |= Flags::ENTRY_POINT;
        } else if def.flags.has(Flags::PRIVATE) {
            // Method lookup passes over what it may not call.
            def.name = Name::default();
        }
        self.out.define_in(owner.body, def)
    }

    fn module(&mut self, node: Syntax) {
        let name = node.field("name");
        let paths = attributes(node).flat_map(|attribute| attribute.text().split("path").skip(1));
        let mut paths: Vec<&str> =
            paths.filter_map(|rest| rest.trim_start().strip_prefix('=')?.split('"').nth(1)).collect();
        paths.dedup();
        let def = self.named(node, DefKind::Namespace, Namespaces::TYPE);
        if let Some(body) = node.field("body").present() {
            let (def, outer) = (self.out.define(def), self.out.scope);
            let scope = self.out.enter_body(ScopeKind::Module, def);
            self.out[scope].parent = None;
            let folder = paths.first().copied().unwrap_or(identifier(name));
            self.modules.push((self.out.synthetic(Node::Def(def)), folder.into()));
            self.statements(body);
            self.modules.pop();
            self.out.scope = outer;
            return;
        }
        let folders: Vec<&str> = self.modules.iter().map(|(_, folder)| folder.as_str()).collect();
        let import = format!("{MODULE}\t{}\t{}\t{}", identifier(name), folders.join("/"), paths.join("\t"));
        let value = self.out.add(Node::Module(import.trim_end().into()), name);
        // A file for one platform or for tests may be left out of a package.
        if is_conditional(node) || self.macro_depth > 0 {
            self.out.mark(value, if self.unsure_depth > 0 { Marks::QUIET } else { Marks::DOUBTFUL });
        }
        self.out.define(Def { kind: DefKind::Import, value: Some(value), ..def });
    }

    fn constant(&mut self, node: Syntax) {
        let declared = self.type_of(node.field("type"));
        let declared = Some(if self.unsure_depth > 0 { ExprId::UNKNOWN } else { declared });
        let def = self.named(node, DefKind::Variable, Namespaces::VALUE);
        self.declare(Def { declared, ..def });
        if !self.is_library {
            let owner = self.owner.take();
            self.expression(node.field("value"));
            self.owner = owner;
        }
    }

    fn alias(&mut self, node: Syntax) {
        let def = self.named(node, DefKind::Alias, Namespaces::TYPE);
        let alias = self.declare(def);
        self.out.enter(ScopeKind::Block);
        self.out[alias].detail_mut().type_parameters = self.type_parameters(node);
        self.out[alias].value = Some(self.type_of(node.field("type")));
        self.bounds(node.field("bounds"));
        self.out.leave();
    }

    fn type_parameters(&mut self, node: Syntax) -> Vec<ExprId> {
        let (mut parameters, mut bounded) = (Vec::new(), Vec::new());
        for parameter in node.field("type_parameters").children() {
            if parameter.is("type_parameter") || parameter.is("const_parameter") {
                let name = parameter.field("name");
                let def = self.out.define(Def::new(name.text(), DefKind::TypeParameter, name));
                parameters.push(self.out.synthetic(Node::Def(def)));
                self.generics.push(def);
                bounded.push((name, parameter.field("bounds")));
                self.type_of(parameter.field("default_type"));
            }
        }
        for predicate in node.child("where_clause").children() {
            let left = predicate.field("left");
            self.type_of(left);
            bounded.push((
                if left.is("higher_ranked_trait_bound") { left.field("type") } else { left },
                predicate.field("bounds"),
            ));
        }
        for (subject, list) in bounded {
            let traits = self.bounds(list);
            // A method may add a bound to a parameter of its `impl`. That then holds for the other methods too.
            let found = self.generics.iter().rev().copied().find(|def| self.out[*def].name == last_name(subject));
            if let Some(parameter) = found.filter(|_| !traits.is_empty() && !subject.kind().starts_with("scoped")) {
                let all = self.bounds_of(parameter).into_iter().chain(traits).collect();
                self.out[parameter].declared = Some(self.having(all));
            }
        }
        parameters
    }

    fn bounds_of(&self, parameter: DefId) -> Vec<ExprId> {
        match self.out[parameter].declared {
            Some(all) if let Node::Intersection(traits) = &self.out[all].node => traits.to_vec(),
            other => other.into_iter().collect(),
        }
    }

    /// The signature that a parameter of this type has, if it is `F` with `F: Fn(Item) -> bool`.
    fn as_closure(&self, written: Syntax) -> Option<ExprId> {
        let named = self.generics.iter().rev().find(|def| self.out[**def].name == last_name(written))?;
        self.out[*named].declared.filter(|bound| matches!(self.out[*bound].node, Node::TypeOf(_)))
    }

    fn define_self_type(&mut self, value: ExprId) {
        let def = Def::new("Self", DefKind::TypeParameter, 0..0);
        self.out.define(Def { kind: DefKind::Alias, value: Some(value), flags: Flags::ENTRY_POINT, ..def });
    }

    /// Defines a struct, enum, union or trait, and enters the scope of its type parameters.
    fn enter_class(&mut self, node: Syntax) -> (DefId, ScopeId, ExprId) {
        let def = self.named(node, DefKind::Class, Namespaces::TYPE);
        let class = self.out.define(def);
        self.out.enter(ScopeKind::Block);
        let mut parameters = self.type_parameters(node);
        self.associated =
            followed_type(node).filter(|_| parameters.is_empty()).map(|_| self.out.type_parameter("", 0..0).1);
        parameters.extend(self.associated);
        self.out[class].detail_mut().type_parameters = parameters.clone();
        let generic = self.out.synthetic(Node::Def(class));
        let this = self.out.apply(generic, parameters);
        self.define_self_type(this);
        let body = self.out.enter_body(ScopeKind::Class, class);
        self.out.leave();
        if is_rewritten(node) {
            self.out.doubt(body, Doubt::Silent(Excuse::Macro));
        }
        (class, body, this)
    }

    fn class(&mut self, node: Syntax) {
        let home = self.out.scope;
        let (class, body, this) = self.enter_class(node);
        for derive in derives(node) {
            self.traits.insert(derive.into());
            if let Some(path) = ["std/clone/Clone", "std/default/Default"].iter().find(|path| path.ends_with(derive)) {
                let base = self.out.builtin(path);
                self.out[class].detail_mut().bases.push(base);
            } else if !is_listed("derives", derive) {
                self.out.doubt(body, Doubt::Silent(Excuse::Macro));
                self.derived_names(home, node);
            } else if !is_everywhere(derive) && !matches!(derive, "Debug" | "Hash") {
                let unread = self.out.synthetic(Node::Member {
                    of: ExprId::UNKNOWN,
                    name: derive.into(),
                    spaces: Namespaces::TYPE,
                    scope: home,
                });
                let base = self.out.mark(unread, Marks::TRAIT_BOUND);
                self.out[class].detail_mut().bases.push(base);
            }
        }
        if node.is("enum_item") {
            for variant in node.field("body").children().filter(|child| child.is("enum_variant")) {
                let mut fields = None;
                if variant.field("body").is("field_declaration_list") {
                    let mut def = self.named(variant, DefKind::Class, Namespaces::TYPE);
                    (def.flags, def.detail_mut().bases) = (Flags::default(), vec![this]);
                    let def = self.out.define_in(body, def);
                    fields = Some(self.out.enter_body(ScopeKind::Class, def));
                    self.out.leave();
                }
                self.fields_and_maker(variant, fields, body, this);
                self.expression(variant.field("value"));
            }
        } else {
            self.fields_and_maker(node, Some(body), home, this);
        }
        self.out.leave();
    }

    /// The fields of a struct or variant and, unless they have names, the value or function in `home` that makes one.
    fn fields_and_maker(&mut self, node: Syntax, fields: Option<ScopeId>, home: ScopeId, this: ExprId) {
        let list = node.field("body");
        let is_tuple = list.is("ordered_field_declaration_list");
        let mut parameters = Vec::new();
        for field in list.children().filter(|child| child.is("field_declaration") || child.role() == "type") {
            let declared = self.type_of(if is_tuple { field } else { field.field("type") });
            let mut def = self.named(field, DefKind::Variable, FIELD);
            if is_tuple {
                def = Def { spaces: FIELD, ..Def::new(&parameters.len().to_string(), DefKind::Variable, field) };
                parameters.push(Parameter::positional(&def.name));
            }
            // A private field does not hide a field of what the type derefs to.
            let is_hidden = def.flags.has(Flags::PRIVATE) || self.unsure_depth > 0 || is_conditional(field);
            if let Some(fields) = fields {
                self.out.define_in(
                    fields,
                    Def { declared: Some(if is_hidden { ExprId::UNKNOWN } else { declared }), ..def },
                );
            }
        }
        let mut maker =
            self.named(node, if is_tuple { DefKind::Function } else { DefKind::Variable }, Namespaces::VALUE);
        maker.flags = if node.is("enum_variant") { Flags::default() } else { maker.flags | Flags::ENTRY_POINT };
        if is_tuple {
            let is_sure = self.unsure_depth == 0 && !list.text().contains("#[cfg") && !self.is_library;
            (maker.detail_mut().parameters, maker.detail_mut().returns) = (is_sure.then_some(parameters), Some(this));
        } else {
            // Its type arguments are not known here.
            maker.declared = Some(if let Node::Apply { of, .. } = self.out[this].node { of } else { this });
        }
        if is_tuple || !list.exists() {
            self.out.define_in(home, maker);
        }
    }

    fn interface(&mut self, node: Syntax) {
        let (class, body, this) = self.enter_class(node);
        self.out[class].flags |= Flags::INTERFACE;
        self.out[class].detail_mut().bases = self.bounds(node.field("bounds"));
        let this = if bounds_self(node) { ExprId::UNKNOWN } else { this };
        let name = self.out[class].name.clone();
        self.members(node, Owner { body, name, this, is_trait: true, is_one_of_many: false, implements: false });
        self.out.leave();
    }

    fn implementation(&mut self, node: Syntax) {
        self.out.enter(ScopeKind::Block);
        self.type_parameters(node);
        let (written, implemented) = (node.field("type"), node.field("trait"));
        let this = self.type_of(written);
        self.define_self_type(this);
        let mut bases: Vec<ExprId> = implemented.present().map(|name| self.bound(name)).into_iter().collect();
        let marks = std::mem::replace(&mut self.out.marks, Marks::QUIET);
        self.associated = followed_type(node).map(|alias| self.type_of(alias.field("type")));
        self.out.marks = marks;
        if let (Some(associated), [base]) =
            (self.associated.filter(|_| !implemented.is("generic_type")), &mut bases[..])
        {
            let applied = self.out.apply(*base, vec![associated]);
            *base = self.out.mark(applied, Marks::TRAIT_BOUND);
        }
        let body = self.out.add_scope(ScopeKind::Class, Some(self.out.scope));
        let first_def = self.out.defs.len();
        let owner = Owner {
            body,
            name: last_name(written).into(),
            this,
            is_trait: false,
            is_one_of_many: implemented.is("generic_type"),
            implements: implemented.exists(),
        };
        self.members(node, owner);
        if last_name(implemented) == "Deref" {
            let target = self.out.defs.since(first_def).find(|def| def.scope == body && def.name == "Target");
            bases.push(target.and_then(|target| target.value).unwrap_or_default());
        }
        if self.unsure_depth > 0 && self.macro_depth == 0 {
            self.out.doubt(body, Doubt::Silent(Excuse::Macro));
        }
        self.out.extensions.push(Extension { target: this, body, bases });
        self.out.leave();
    }

    fn members(&mut self, node: Syntax, owner: Owner) {
        let outer = self.owner.replace(owner);
        self.statements(node.field("body"));
        self.owner = outer;
    }

    fn function(&mut self, node: Syntax) {
        let list = node.field("parameters");
        let takes_self = list.children().any(|first| first.is("self_parameter") || first.field("pattern").is("self"));
        let mut def = self.named(
            node,
            DefKind::Function,
            if takes_self { Namespaces::VALUE | METHOD } else { Namespaces::VALUE },
        );
        let modifiers = node.child("function_modifiers");
        let is_entry = def.name == "main" || modifiers.has("extern_modifier") || is_called_by_attribute(node);
        for (applies, flag) in
            [(takes_self, Flags::TAKES_SELF), (modifiers.has("async"), Flags::ASYNC), (is_entry, Flags::ENTRY_POINT)]
        {
            if applies {
                def.flags |= flag;
            }
        }
        let function = self.declare(def);
        let owner = self.owner.take();
        self.out.enter_body(ScopeKind::Function, function);
        self.out[function].detail_mut().type_parameters = self.type_parameters(node);
        let is_bounded = bounds_self(node);
        let this = owner.as_ref().filter(|owner| !(owner.is_trait && is_bounded)).map(|owner| owner.this);
        let has_body = node.field("body").exists() && !self.is_library;
        let parameters: Vec<_> = list.children().filter_map(|node| self.parameter(node, this, has_body)).collect();
        let written = node.field("return_type");
        let mut returns = self.type_of(written);
        match &owner {
            Some(owner) if owner.is_trait && written.text() == "Self" => returns = self.out.synthetic(Node::SelfType),
            Some(owner) if owner.is_trait && written.text().replace("Self::", "").contains("Self") => {
                returns = self.without_self(written)
            }
            Some(owner) if owner.is_one_of_many && written.text() != "Self" => returns = ExprId::UNKNOWN,
            _ => {}
        }
        if self.unsure_depth == 0 {
            let is_fixed = !list.has("attribute_item") && !list.has_error();
            self.out[function].detail_mut().parameters = is_fixed.then_some(parameters);
            self.out[function].detail_mut().returns = Some(returns);
        }
        if has_body {
            self.expression(node.field("body"));
        }
        self.out.leave();
        self.owner = owner;
    }

    /// A generic type in a trait's signature, less its arguments, in which `Self` would stand for the trait.
    fn without_self(&mut self, written: Syntax) -> ExprId {
        let marks = std::mem::replace(&mut self.out.marks, Marks::QUIET);
        let generic = self.type_of(
            written.field("type").present().filter(|_| written.is("generic_type")).unwrap_or(written.child("")),
        );
        self.out.marks = marks;
        generic
    }

    fn parameter(&mut self, node: Syntax, this: Option<ExprId>, binds: bool) -> Option<Parameter> {
        let (pattern, declared) = match node.kind() {
            "attribute_item" => return None,
            "variadic_parameter" => return Some(Parameter::rest("arguments")),
            "self_parameter" => (node.child("self"), this.unwrap_or_default()),
            "parameter" => (node.field("pattern"), self.type_of(node.field("type"))),
            _ => return Some(Parameter::positional("_")),
        };
        if binds {
            let value = self.out.instance(declared);
            self.pattern(pattern, value, 0);
        }
        let taken = self.as_closure(node.field("type")).unwrap_or(declared);
        let parameter =
            Parameter::positional(if pattern.children().next().is_none() { identifier(pattern) } else { "_" });
        Some(Parameter {
            declared: Some(taken).filter(|it| *it != ExprId::UNKNOWN && !node.is("self_parameter")),
            ..parameter
        })
    }
}

/// The one associated type of a trait or an `impl` that guard follows.
fn followed_type(item: Syntax<'_>) -> Option<Syntax<'_>> {
    let is_it =
        |member: &Syntax| matches!(member.kind(), "associated_type" | "type_item") && is_followed(member.field("name"));
    let mut all = item.field("body").children().filter(is_it);
    all.next().filter(|_| all.next().is_none())
}

/// Whether a `where` clause may give `self` more methods than its trait has.
fn bounds_self(item: Syntax) -> bool {
    item.child("where_clause").children().any(|predicate| {
        let left = predicate.field("left").text();
        let adds_methods = |bound: Syntax| !bound.is("lifetime") && !matches!(bound.text(), "Sized" | "Send" | "Sync");
        left.replace("Self::", "").contains("Self") && predicate.field("bounds").children().any(adds_methods)
    })
}

fn is_called_by_attribute(node: Syntax) -> bool {
    let is_hint = |name: &str| ["inline", "cfg", "allow", "must_use", "cold", "doc", "expect"].contains(&name);
    attributes(node).any(|attribute| !is_hint(attribute.first().text()))
}

/// The `T` of `&a::T<B>`.
pub fn last_name(node: Syntax<'_>) -> &str {
    match node.kind() {
        "generic_type" | "reference_type" => last_name(node.field("type")),
        "scoped_type_identifier" | "scoped_identifier" => identifier(node.field("name")),
        _ => identifier(node),
    }
}
