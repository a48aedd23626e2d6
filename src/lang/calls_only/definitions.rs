//! Classes, extensions, functions and variables.

use super::lower::{Frame, Lowering, UNREAD};
use super::shapes::{self, Variable, has_modifier, is_identifier, name_of, spelling};
use super::{CONSTRUCTOR, signatures};
use crate::lang::facts::{
    Arguments, Def, DefId, DefKind, ExprId, Extension, Flags, Marks, Namespaces, Node, Parameter, ScopeId, ScopeKind,
};
use crate::project::Lang;
use crate::syntax::cst::Syntax;

impl<'t> Lowering<'t> {
    /// Defines what `node` declares, and makes `frame` fit what is inside it.
    pub fn declare(&mut self, node: Syntax<'t>, frame: &mut Frame) {
        let kind = node.kind();
        if shapes::is_extension(node) {
            let target = node.field("class").present().unwrap_or(node.field("name"));
            self.extension(target, node, frame);
        } else if shapes::is_class(node) {
            self.class(node, frame);
        } else if shapes::UNFOLLOWED.contains(&kind) {
            self.unfollowed(name_of(node), frame.home);
        } else if kind == "using_directive" && node.has("=") {
            self.unfollowed(node.first(), frame.home);
        } else if kind == "using_declaration" {
            self.unfollowed(node.last().last(), frame.home);
        } else if self.dialect.is_c() && shapes::DECLARATIONS_OF_C.contains(&kind) {
            self.declaration_of_c(node, frame);
        } else if shapes::FUNCTIONS.contains(&kind) || (kind == "declaration" && shapes::signature(node).is_some()) {
            self.function(node, frame);
        } else if matches!(kind, "preproc_include" | "preproc_call") || node.text() == "operator->" {
            self.open_class(frame.home);
        } else if !self.dialect.is_c() {
            if shapes::INITIALISERS.contains(&kind) {
                self.start_unit(node, frame);
            }
            shapes::variables(node).into_iter().for_each(|variable| self.variable(variable, frame));
            // What a property's accessors and lambdas declare is no member.
            if node.parent().is("property_declaration") && !node.is("variable_declaration") && !self.is_local(frame) {
                frame.scope = self.out.add_scope(ScopeKind::Function, Some(frame.scope));
                frame.home = frame.scope;
            }
        }
    }

    fn is_local(&self, frame: &Frame) -> bool {
        self.out[frame.home].kind == ScopeKind::Function
    }

    fn open_class(&mut self, scope: ScopeId) {
        if self.out[scope].kind == ScopeKind::Class {
            self.out.doubt(scope, UNREAD);
        }
    }

    fn define(&mut self, name: Syntax, kind: DefKind, whole: Syntax, frame: &Frame) -> DefId {
        let spaces = if matches!(kind, DefKind::Class | DefKind::Alias) { Namespaces::TYPE } else { Namespaces::VALUE };
        // Not every use is followed, so nothing may be taken for unused.
        let mut flags = Flags::ENTRY_POINT;
        if ["private", "fileprivate", "file"].iter().any(|word| has_modifier(whole, word)) {
            flags |= Flags::PRIVATE;
        }
        let mut def = Def { spaces, flags, ..Def::written(name, kind, whole) };
        def.name = if is_identifier(name) { spelling(name).into() } else { Default::default() };
        if !name.exists() {
            def.span = (whole.span().start as usize..whole.span().start as usize).into();
        } else if !self.is_local(frame) {
            self.defined.insert(name.span());
        }
        self.out.define_in(frame.home, def)
    }

    fn unfollowed(&mut self, name: Syntax, scope: ScopeId) {
        if is_identifier(name) {
            self.out.define_in(scope, Def::new(spelling(name), DefKind::Import, name));
        }
    }

    pub fn named_type(&mut self, written: Syntax, frame: &Frame) -> ExprId {
        let Some(name) = shapes::plain_type(written) else { return ExprId::UNKNOWN };
        self.out.scope = frame.scope;
        let named = self.out.name(spelling(name), name, Namespaces::TYPE);
        self.out.mark(named, Marks::QUIET)
    }

    fn enter(&mut self, kind: ScopeKind, owner: Option<DefId>, frame: &mut Frame) {
        let body = self.out.add_scope(kind, Some(frame.scope));
        self.out[body].owner = owner;
        if let Some(owner) = owner {
            self.out[owner].body = Some(body);
        }
        (frame.scope, frame.home) = (body, body);
    }

    fn class(&mut self, node: Syntax<'t>, frame: &mut Frame) {
        let lang = self.dialect.lang;
        let typedef = Some(node.parent()).filter(|parent| parent.is("type_definition"));
        let name =
            name_of(node).present().or(typedef.map(|typedef| typedef.field("declarator"))).unwrap_or(name_of(node));
        let class = self.define(name, DefKind::Class, node, frame);
        // In C#, `Task` and `Task<T>` are different classes. In C++, a template's specialisations differ from it.
        if node.has("type_parameter_list") || node.parent().is("template_declaration") {
            self.unfollowed(name, frame.home);
        }
        let bases = shapes::bases(node).into_iter().map(|base| self.named_type(base, frame)).collect();
        self.out[class].detail_mut().bases = bases;
        let has_unwritten_constructor = match lang {
            Lang::CSharp => !node.is("class_declaration"),
            _ => lang == Lang::Kotlin && node.text().contains("invoke"),
        };
        if has_unwritten_constructor {
            self.out[class].flags |= Flags::OPEN_CONSTRUCTOR;
        }
        self.enter(ScopeKind::Class, Some(class), frame);
        // A class under `#if` may be a stand-in for a library's fuller one.
        let is_conditional = frame.is_conditional || self.directives > 0;
        if shapes::hides_members(node) || node.has_error() || frame.is_broken || is_conditional {
            self.out.doubt(frame.home, UNREAD);
        }
        let own = self.out.synthetic(Node::Def(class));
        frame.this = Some(self.out.synthetic(Node::This(own)));
        self.out[frame.home].receiver = frame.this.filter(|_| matches!(lang, Lang::CSharp | Lang::Swift));
        let primary = node.child("primary_constructor").child("class_parameters");
        if let Some(list) = primary.present().or(node.child("parameter_list").present()) {
            let mut def = Def::new(CONSTRUCTOR, DefKind::Function, list);
            def.flags = Flags::CONSTRUCTOR | Flags::ENTRY_POINT;
            def.span.end = def.span.start;
            def.detail_mut().parameters = signatures::parameters(lang, list);
            self.out.define_in(frame.home, def);
        }
    }

    fn extension(&mut self, written: Syntax, node: Syntax, frame: &mut Frame) {
        let mut target = self.named_type(written, frame);
        if target == ExprId::UNKNOWN && written.is("user_type") {
            target = self.named_type(written.first(), frame);
            for nested in written.children().skip(1).filter(|part| is_identifier(*part)) {
                target = self.out.synthetic_member(target, spelling(nested), Namespaces::TYPE);
            }
        }
        let bases = shapes::bases(node).into_iter().map(|base| self.named_type(base, frame)).collect();
        self.enter(ScopeKind::Class, None, frame);
        self.out.extensions.push(Extension { target, body: frame.home, bases });
        if frame.is_broken {
            self.out.doubt(frame.home, UNREAD);
        }
        let is_followed = !node.has("type_constraints") && !self.dialect.is_standard(written.text());
        frame.this = (is_followed && target != ExprId::UNKNOWN).then(|| self.out.synthetic(Node::This(target)));
        frame.sees_overloads = false;
    }

    fn function(&mut self, node: Syntax<'t>, frame: &mut Frame) {
        let lang = self.dialect.lang;
        let head = shapes::signature(node).unwrap_or(node);
        let name = head.fields("name").last().unwrap_or(head.field("name"));
        let list = match lang {
            Lang::Swift => node,
            Lang::Kotlin => node.child("function_value_parameters"),
            Lang::Dart => head.child("formal_parameter_list"),
            _ => node.child("parameter_list"),
        };
        let name = if lang == Lang::Swift { node.field("name") } else { name };
        let is_constructor = head.kind().contains("constructor") || node.is("init_declaration");
        let is_named_constructor = is_constructor && head.has(".") && name.text() != "new";
        let is_trait_method = (lang == Lang::Kotlin && node.has(".")) || has_modifier(list.first(), "this");
        let is_accessor = matches!(head.kind(), "getter_signature" | "setter_signature");
        // An override in Kotlin has the default values of what it overrides.
        let is_inherited = lang == Lang::Kotlin && has_modifier(node, "override");
        let is_judged = !(is_named_constructor || is_trait_method || is_accessor || is_inherited);
        let parameters = signatures::parameters(lang, list).filter(|_| is_judged);
        let function = self.callable(name, node, parameters, frame);
        if is_constructor && !is_named_constructor {
            self.out[function].name = if lang == Lang::Swift { "init" } else { CONSTRUCTOR }.into();
            self.out[function].flags |= Flags::CONSTRUCTOR;
        }
        if is_trait_method {
            let body = self.out.add_scope(ScopeKind::Class, None);
            self.unfollowed(name, body);
            self.out.extensions.push(Extension { target: ExprId::UNKNOWN, body, bases: Vec::new() });
        }
    }

    fn callable(
        &mut self,
        name: Syntax,
        node: Syntax<'t>,
        parameters: Option<Vec<Parameter>>,
        frame: &mut Frame,
    ) -> DefId {
        let function = self.define(name, DefKind::Function, node, frame);
        self.out[function].detail_mut().parameters = parameters.filter(|_| !frame.is_broken);
        self.enter(ScopeKind::Function, Some(function), frame);
        self.start_unit(node, frame);
        function
    }

    fn declaration_of_c(&mut self, node: Syntax<'t>, frame: &mut Frame) {
        let (lang, outer, written) = (self.dialect.lang, *frame, node.field("type"));
        let (first, _) = shapes::declared(node.field("declarator"));
        let owner = self.out[frame.home].owner.map(|owner| self.out[owner].name.clone()).unwrap_or_default();
        // A macro among the members looks like a constructor of another name, or like a type with no declarator.
        let is_macro = match written.exists() {
            true => !first.exists() && !written.field("body").exists() && node.is("field_declaration"),
            false => is_identifier(first) && first.text() != owner,
        };
        if is_macro {
            self.open_class(frame.home);
        }
        for declarator in node.fields("declarator") {
            let (mut name, list) = shapes::declared(declarator);
            if node.is("type_definition") {
                let tag = written.field("name");
                if tag.text() != name.text() && (tag.exists() || !shapes::is_class(written) || name != first) {
                    let alias = self.define(name, DefKind::Alias, node, &outer);
                    self.out[alias].value = Some(self.named_type(written, &outer));
                }
            } else if let Some(list) = list {
                *frame = outer;
                while name.is("qualified_identifier") {
                    let is_first = frame.home == outer.home;
                    self.extension(name.field("scope"), node, frame);
                    frame.this = frame.this.filter(|_| is_first);
                    name = name.field("name");
                }
                // A free function of C++ may have overloads in any header, and in its arguments' namespaces.
                let is_member = self.out[frame.home].owner.is_some() && !node.parent().is("friend_declaration");
                let is_judged = (lang == Lang::C || is_member) && written.exists() && !node.has("ERROR");
                self.callable(name, node, signatures::parameters(lang, list).filter(|_| is_judged), frame);
            } else if !node.parent().is("parameter_list") || self.is_local(&outer) {
                self.variable(Variable { name, declared: Some(written), value: None, whole: node }, &outer);
            }
        }
    }

    fn variable(&mut self, variable: Variable<'t>, frame: &Frame) {
        let Variable { name, declared, value, whole } = variable;
        let is_parameter = whole.kind().contains("parameter");
        let is_local = self.is_local(frame);
        if !is_identifier(name) || (is_parameter && self.out[frame.home].kind == ScopeKind::Module) {
            return;
        }
        let kind = if is_parameter && is_local { DefKind::Parameter } else { DefKind::Variable };
        let id = self.define(name, kind, whole, frame);
        let is_variadic = whole.preceding().next().is_some_and(|before| before.is("parameter_modifiers"));
        if !is_local || is_variadic || !frame.is_in_unit || self.bindings.get(spelling(name)) != Some(&1) {
            return;
        }
        match (declared, value) {
            (Some(written), _) => self.out[id].declared = Some(self.named_type(written, frame)),
            (None, Some(value)) => self.out[id].value = Some(self.constructed(value, frame)),
            (None, None) => return,
        }
        // A parameter is in reach in its own function, and not in the one whose signature mentions its type.
        let function = self.out[frame.home].owner.map(|owner| self.out[owner].extent);
        let holder = whole.parent();
        let is_listed = is_parameter && holder.kind().contains("parameter");
        let is_own = std::iter::successors(holder.parent().present(), |node| node.parent().present())
            .take_while(|node| {
                node.kind().ends_with("signature")
                    || node.kind().ends_with("declarator")
                    || Some(node.span()) == function
            })
            .any(|node| Some(node.span()) == function);
        let reach = if is_listed { function.filter(|_| is_own) } else { Some(holder.span()) };
        if let Some(reach) = reach {
            self.locals.insert(spelling(name), (id, whole.span().end..reach.end));
        }
    }

    /// The value of `new Cart()` or `Cart()`.
    fn constructed(&mut self, value: Syntax, frame: &Frame) -> ExprId {
        if matches!(value.kind(), "object_creation_expression" | "new_expression" | "const_object_expression") {
            let class = self.named_type(value.field("type"), frame);
            return self.out.instance(class);
        }
        let name = value.first();
        if !is_identifier(name) || shapes::call_of(name) != Some(value) {
            return ExprId::UNKNOWN;
        }
        let callee =
            self.out.synthetic(Node::Name { name: spelling(name).into(), scope: frame.scope, spaces: Namespaces::ANY });
        self.out.synthetic(Node::Call { callee, arguments: Box::new(Arguments::unknown()) })
    }
}
