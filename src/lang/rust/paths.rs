//! Lowers Rust's paths, `use` trees and types.

use rustc_hash::FxHashSet;

use super::items::{Lowering, identifier, last_name};
use super::{CRATE, EXTERNAL, SUPER, standard};
use crate::lang::facts::{Def, DefKind, ExprId, Flags, Marks, Namespaces, Node};
use crate::lang::notes::Topic;
use crate::syntax::cst::Syntax;

/// What the segments of a path come to so far.
#[derive(Clone, Copy)]
enum Prefix {
    Empty,
    /// A leading `::`.
    External,
    /// `self`, and one more for each `super`.
    Above(usize),
    Value(ExprId),
}

/// Whether an associated type is one that guard follows, as if it were its trait's one type parameter.
pub fn is_followed(name: Syntax) -> bool {
    matches!(name.text(), "Item" | "Output")
}

impl Lowering {
    pub fn path(&mut self, node: Syntax, spaces: Namespaces) -> ExprId {
        let prefix = self.extend(Prefix::Empty, node, spaces);
        self.value_of(prefix)
    }

    fn value_of(&mut self, prefix: Prefix) -> ExprId {
        match prefix {
            Prefix::Empty | Prefix::External => ExprId::UNKNOWN,
            Prefix::Value(value) => value,
            Prefix::Above(steps) => match steps.checked_sub(self.modules.len()) {
                Some(beyond) => self.out.synthetic(Node::Module(format!("{SUPER}\t{beyond}").into())),
                None => self.modules[self.modules.len() - 1 - steps].0,
            },
        }
    }

    /// The prefix of the last segment of `node`, and that segment.
    fn split<'t>(&mut self, prefix: Prefix, node: Syntax<'t>) -> (Prefix, Syntax<'t>) {
        if !node.is("scoped_identifier") && !node.is("scoped_type_identifier") {
            return (prefix, node);
        }
        let before = node.field("path").present().map(|path| self.extend(prefix, path, Namespaces::TYPE));
        (before.unwrap_or(Prefix::External), node.field("name"))
    }

    fn extend(&mut self, prefix: Prefix, node: Syntax, spaces: Namespaces) -> Prefix {
        let (prefix, segment) = self.split(prefix, node);
        let name = identifier(segment);
        Prefix::Value(match (prefix, segment.kind()) {
            (Prefix::Empty, "self") => return Prefix::Above(0),
            (_, "self") => return prefix,
            (Prefix::Empty, "super") => return Prefix::Above(1),
            (Prefix::Above(steps), "super") => return Prefix::Above(steps + 1),
            (_, "crate") => self.out.synthetic(Node::Module(CRATE.into())),
            (Prefix::External, _) => self.out.synthetic(Node::Module(format!("{EXTERNAL}\t{name}").into())),
            (Prefix::Empty, "identifier" | "type_identifier") => {
                if node.role() == "path" || node.parent().is("use_wildcard") || node.parent().kind().starts_with("use_")
                {
                    self.note_once(Topic::PathRoot, name);
                }
                self.out.name(name, segment, spaces)
            }
            (_, "identifier" | "type_identifier") => {
                let of = self.value_of(prefix);
                self.out.member(of, name, segment, spaces)
            }
            _ => self.type_of(segment),
        })
    }

    fn note_once(&mut self, key: Topic, value: &str) {
        let is_crate_like = value.starts_with(char::is_lowercase);
        if is_crate_like && !self.is_library && !self.out.noted(key).take(200).any(|noted| noted == value) {
            self.out.note(key, value);
        }
    }

    pub fn imports(&mut self, node: Syntax) {
        self.use_tree(Prefix::Empty, node.field("argument"), self.visibility(node));
    }

    fn note_import_root(&mut self, prefix: Prefix, tree: Syntax) {
        if matches!(prefix, Prefix::Empty) && !tree.is("use_list") {
            self.note_once(Topic::ImportRoot, tree.text().split([':', ' ']).next().unwrap_or_default());
        }
    }

    fn use_tree(&mut self, prefix: Prefix, node: Syntax, flags: Flags) {
        self.note_import_root(prefix, node);
        let follow = |this: &mut Self, path: Syntax| match path.present() {
            Some(path) => this.extend(prefix, path, Namespaces::TYPE),
            None if node.has("::") => Prefix::External,
            None => prefix,
        };
        match node.kind() {
            "use_list" => node.children().for_each(|tree| self.use_tree(prefix, tree, flags)),
            "scoped_use_list" => {
                let prefix = follow(self, node.field("path"));
                self.use_tree(prefix, node.field("list"), flags);
            }
            "use_wildcard" => {
                let prefix = follow(self, node.first());
                let (source, scope) = (self.value_of(prefix), self.out.scope);
                // A library that picks its names by platform has too many ways to follow, and most do not apply.
                let is_by_platform = self.is_library && self.macro_depth > self.unsure_depth;
                self.out[scope].wildcards.push(if is_by_platform { ExprId::UNKNOWN } else { source });
            }
            "use_as_clause" => self.import(prefix, node.field("path"), node.field("alias"), flags),
            "self" => {
                let path = node.parent().parent().field("path");
                self.import(prefix, node, path.field("name").present().unwrap_or(path), flags);
            }
            _ => self.import(prefix, node, node.field("name").present().unwrap_or(node), flags),
        }
    }

    /// An import binds its name in each namespace apart, so that a function does not pass for a module of its name.
    fn import(&mut self, prefix: Prefix, path: Syntax, alias: Syntax, flags: Flags) {
        let (prefix, last) = self.split(prefix, path);
        let is_named = last.is("identifier") && !matches!(prefix, Prefix::External);
        let judged = self.extend(prefix, last, Namespaces::ANY);
        let judged = self.value_of(judged);
        self.out.mark(judged, Marks::IMPORTED);
        for spaces in
            [Namespaces::TYPE, Namespaces::VALUE | Namespaces::MACRO].into_iter().take(if is_named { 2 } else { 1 })
        {
            let value = match self.out[judged].node.clone() {
                Node::Member { of, name, .. } if is_named => self.out.synthetic_member(of, &name, spaces),
                Node::Name { name, scope, .. } if is_named => self.out.synthetic(Node::Name { name, scope, spaces }),
                _ => judged,
            };
            let def = Def::new(identifier(alias), DefKind::Import, alias);
            self.out.define(Def { spaces, flags, value: Some(value), ..def });
        }
    }

    pub fn external_crate(&mut self, node: Syntax) {
        let name = node.field("name");
        let import = if name.text() == "self" { CRATE.into() } else { format!("{EXTERNAL}\t{}", name.text()) };
        let value = self.out.synthetic(Node::Module(import.into()));
        let alias = node.field("alias").present().unwrap_or(name);
        let def = self.out.import(alias.text(), alias, value);
        self.out[def].spaces = Namespaces::TYPE;
        self.out.note(Topic::ExternCrate, alias.text());
    }

    /// A trait is often imported for its methods alone, so an import is taken for one unless it is used as a type.
    pub fn flag_possible_traits(&mut self) {
        let written = self.out.exprs.iter().filter(|expr| expr.span.end > 0 && matches!(expr.node, Node::Name { .. }));
        let used: FxHashSet<String> = written.filter_map(|expr| Some(expr.name()?.into())).collect();
        for def in self.out.defs.built().iter_mut().filter(|def| def.kind == DefKind::Import) {
            let is_camel_case = def.name.starts_with(char::is_uppercase) && def.name.contains(char::is_lowercase);
            let is_type = used.contains(&*def.name) && !self.traits.contains(&def.name) && !def.name.ends_with("Ext");
            if def.name == "_" || (is_camel_case && !is_type) {
                def.flags |= Flags::INTERFACE;
            }
            // A trait that is named in a bound or an `impl` is seldom one that every type has, as extension traits are.
            let is_extension = def.name.ends_with("Ext") || def.name.ends_with("tools");
            if self.traits.contains(&def.name) && !is_extension {
                def.flags |= Flags::CONDITIONAL;
            }
        }
    }

    pub fn bounds(&mut self, list: Syntax) -> Vec<ExprId> {
        let written =
            list.children().filter(|bound| !matches!(bound.kind(), "lifetime" | "removed_trait_bound" | "use_bounds"));
        written
            .flat_map(|bound| if bound.is("bounded_type") { self.bounds(bound) } else { vec![self.bound(bound)] })
            .collect()
    }

    pub fn bound(&mut self, node: Syntax) -> ExprId {
        let named = match node.kind() {
            "higher_ranked_trait_bound" => node.field("type"),
            "abstract_type" | "dynamic_type" => node.field("trait"),
            _ => node,
        };
        self.traits.insert(last_name(named).into());
        let value = self.type_of(named);
        // What it derefs to has members too.
        if last_name(named).starts_with("Deref") && !node.parent().is("impl_item") {
            return ExprId::UNKNOWN;
        }
        let value = if value == ExprId::UNKNOWN { self.out.synthetic(Node::Unknown) } else { value };
        self.out.mark(value, Marks::TRAIT_BOUND)
    }

    /// The type of a value that has these traits. A closure's is its signature alone.
    pub fn having(&mut self, traits: Vec<ExprId>) -> ExprId {
        match traits.iter().find(|bound| matches!(self.out[**bound].node, Node::TypeOf(_))) {
            Some(function) => *function,
            None if traits.is_empty() => ExprId::UNKNOWN,
            None => self.out.synthetic(Node::Intersection(traits.into())),
        }
    }

    /// A reference has the members of what it refers to, so the two are one type here.
    pub fn type_of(&mut self, node: Syntax) -> ExprId {
        match node.kind() {
            "type_identifier" if node.text() == "_" => ExprId::UNKNOWN,
            // A bare name among type arguments may be a constant.
            "type_identifier" if node.parent().is("type_arguments") && !node.text().contains(char::is_lowercase) => {
                self.path(node, Namespaces::TYPE | Namespaces::VALUE)
            }
            "scoped_type_identifier" if node.field("path").text() == "Self" => {
                self.associated.filter(|_| is_followed(node.field("name"))).unwrap_or_default()
            }
            "abstract_type" | "dynamic_type" if node.field("trait").is("bounded_type") => {
                self.type_of(node.field("trait"))
            }
            "abstract_type" | "dynamic_type" | "bounded_type" => {
                let traits = if node.is("bounded_type") { self.bounds(node) } else { vec![self.bound(node)] };
                self.having(traits)
            }
            "function_type" => {
                let written = node
                    .field("parameters")
                    .children()
                    .map(|it| if it.is("parameter") { it.field("type") } else { it });
                let parameters: Vec<ExprId> = written.map(|parameter| self.type_of(parameter)).collect();
                let returns = self.type_of(node.field("return_type"));
                self.out.function_type(None, &parameters, returns)
            }
            "type_binding" if is_followed(node.field("name")) && node.parent().children().count() == 1 => {
                self.type_of(node.field("type"))
            }
            "type_identifier" | "scoped_type_identifier" | "identifier" | "scoped_identifier" => {
                self.path(node, Namespaces::TYPE)
            }
            "primitive_type" => self.out.builtin(&standard::primitive(node.text())),
            "reference_type" => self.type_of(node.field("type")),
            "generic_type" | "generic_type_with_turbofish" => {
                let generic = self.type_of(node.field("type"));
                let arguments = self.type_arguments(node.field("type_arguments"));
                self.out.apply(generic, arguments)
            }
            "array_type" => {
                let element = self.type_of(node.field("element"));
                self.expression(node.field("length"));
                let class = self.out.builtin(&standard::primitive(if node.has(";") { "array" } else { "slice" }));
                self.out.apply(class, vec![element])
            }
            "tuple_type" => {
                let items: Vec<ExprId> = node.children().map(|item| self.type_of(item)).collect();
                if node.has(",") { self.out.synthetic(Node::Tuple(items.into())) } else { ExprId::UNKNOWN }
            }
            kind => {
                match kind {
                    "qualified_type" => _ = (self.type_of(node.field("type")), self.bound(node.field("alias"))),
                    "type_binding" | "parameter" => _ = self.type_of(node.field("type")),
                    "block" => _ = self.expression(node),
                    "lifetime" | "macro_invocation" | "for_lifetimes" | "use_bounds" | "attribute_item" => {}
                    _ => node.children().for_each(|part| _ = self.type_of(part)),
                }
                ExprId::UNKNOWN
            }
        }
    }

    pub fn type_arguments(&mut self, list: Syntax) -> Vec<ExprId> {
        let is_bounded = |argument: &Syntax| {
            list.children().any(|next| next.is("trait_bounds") && next.preceding().next() == Some(*argument))
        };
        let written = list.children().filter(|argument| !argument.is("lifetime") && !is_bounded(argument));
        written.map(|argument| self.type_of(argument)).collect()
    }
}
