//! Lowers the structs, unions, classes and enums of C and C++.

use super::TAGS;
use super::declarations::Lowering;
use crate::lang::facts::{Def, DefId, DefKind, Doubt, Excuse, ExprId, Flags, Marks, Namespaces, Node, ScopeKind};
use crate::lang::notes::Topic;
use crate::project::text::words;
use crate::syntax::cst::Syntax;

impl Lowering {
    /// The type that `struct cart`, with or without a body, stands for.
    pub fn class(&mut self, node: Syntax) -> ExprId {
        let (written, members) = (node.field("name"), node.field("body"));
        let name = std::iter::successors(Some(written), |it| it.field("name").present()).last().unwrap_or(written);
        if !members.exists() {
            self.out.note(Topic::Forward, name.text());
            let marks = std::mem::replace(&mut self.out.marks, Marks::QUIET);
            let tag = self.qualified(written, TAGS);
            self.out.marks = marks;
            return tag;
        }
        let outer_scope = self.out.scope;
        // The members of a struct or union with no name at all are those of what it stands in.
        let is_anonymous =
            !written.exists() && !node.is("enum_specifier") && !node.parent().field("declarator").exists();
        if is_anonymous && !node.parent().is("type_descriptor") {
            members.children().for_each(|member| self.declaration(member));
            return ExprId::UNKNOWN;
        }
        // C has no scopes for tags: one that is defined inside a struct is the file's.
        while !self.is_cpp && self.out[self.out.scope].kind == ScopeKind::Class {
            self.out.leave();
        }
        let is_template = self.template.is_some();
        let class = self.define(node, name, DefKind::Class, Namespaces::TYPE | TAGS);
        if !written.exists() {
            self.out[class].span = node.first().span();
        }
        if node.is("enum_specifier") {
            self.enumerators(node, class);
            self.out.scope = outer_scope;
            return ExprId::UNKNOWN;
        }
        let (template, outer_class) = (self.template.take(), self.class);
        // `class Cart::Item { ... }` sees the members of `Cart`.
        if written.is("qualified_identifier") {
            let (owner, _) = self.owner_of(written);
            let around = self.out.enter(ScopeKind::Block);
            self.out[around].receiver = Some(owner);
        }
        let bases = node
            .child("base_class_clause")
            .children()
            .filter(|it| !it.is("access_specifier") && !it.kind().starts_with("attribute"));
        self.out[class].detail_mut().bases = bases.map(|base| self.type_of(base)).collect();
        self.class = self.out.own_type(class);
        let body = self.out.enter_body(ScopeKind::Class, class);
        self.out[body].receiver = self.is_cpp.then(|| self.out.synthetic(Node::This(self.class)));
        let from = self.standing.partition_point(|span| span.start < members.span().start);
        let has_macro = self.standing.get(from).is_some_and(|span| members.span().contains(span.start));
        // A template may be specialised anywhere, and a class under `#if` may stand in for a library's.
        if has_macro || is_template || self.out.marks.has(Marks::DOUBTFUL | Marks::QUIET) {
            self.out.doubt(body, Doubt::WarnIfNowhere(Excuse::Macro));
        }
        if members.children().any(|member| member.field("directive").text().ends_with("include")) {
            self.out.doubt(body, Doubt::Silent(Excuse::Macro));
        }
        members.children().for_each(|member| self.declaration(member));
        let own = self.out.synthetic(Node::Def(class));
        (self.out.scope, self.class, self.template) = (outer_scope, outer_class, template);
        own
    }

    fn enumerators(&mut self, node: Syntax, class: DefId) {
        let (list, is_scoped) = (node.field("body"), node.has("class") || node.has("struct"));
        let names: Vec<Syntax> =
            list.descendants().filter(|it| it.is("enumerator")).map(|it| it.field("name")).collect();
        names
            .iter()
            .filter(|_| !is_scoped)
            .for_each(|name| _ = self.define(name.parent(), *name, DefKind::Variable, Namespaces::VALUE));
        let body = self.out.enter_body(ScopeKind::Class, class);
        for name in &names {
            let span = if is_scoped { name.span() } else { Default::default() };
            self.out.define(Def {
                spaces: Namespaces::VALUE,
                flags: Flags::ENTRY_POINT,
                ..Def::new(name.text(), DefKind::Variable, span)
            });
        }
        // `enum colour { COLOURS(AS_ENUM) }`
        if list.has_error()
            || list.text().contains("#include")
            || self.standing.iter().any(|span| list.span().contains(span.start))
        {
            self.out.doubt(body, Doubt::Silent(Excuse::Macro));
            words(list.text()).for_each(|word| self.out.note_dynamic_member(word));
        }
    }
}
