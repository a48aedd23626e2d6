//! What the extractors of class-based languages share: variables, lambdas, generics and members that nobody wrote.

use super::facts::{
    Arguments, Def, DefId, DefKind, ExprId, Flags, Marks, Namespaces, Node, Parameter, Passing, ScopeKind, Span,
};
use super::{Builder, CALL};
use crate::syntax::cst::Syntax;

/// What indexing a collection gives, as a member of its class.
pub const ELEMENT: &str = "<element>";
/// Likewise for a loop over it.
pub const ITEM: &str = "<item>";

/// What a call by a bare name may mean.
pub fn callable() -> Namespaces {
    Namespaces::FUNCTION | Namespaces::VALUE | Namespaces::TYPE
}

/// In C# and Kotlin a parameter that takes the rest may be named too, and those after it must be.
pub fn with_rest_by_name(mut parameters: Vec<Parameter>) -> Vec<Parameter> {
    if let Some(rest) = parameters.iter().position(|it| it.passing == Passing::Rest && !matches!(&*it.name, "" | "_")) {
        parameters[rest + 1..].iter_mut().for_each(|later| later.passing = Passing::Keyword);
        parameters.insert(rest, Parameter::new(&parameters[rest].name, Passing::Keyword, true));
    }
    parameters
}

pub fn is_capitalised(name: &str) -> bool {
    name.trim_start_matches(['$', '_']).starts_with(char::is_uppercase)
}

impl Builder {
    /// A variable that holds `value`, in reach from an offset on.
    pub fn local(&mut self, name: Syntax, value: ExprId, visible_from: u32) -> DefId {
        self.local_named(name.text().trim_matches('`').trim_start_matches('@'), name.span(), value, visible_from)
    }

    pub fn local_named(&mut self, name: &str, span: Span, value: ExprId, visible_from: u32) -> DefId {
        let def = Def::new(name, DefKind::Variable, span);
        self.define(Def { spaces: Namespaces::VALUE, value: Some(value), visible_from, ..def })
    }

    pub fn type_parameter(&mut self, name: &str, span: impl Into<Span>) -> (DefId, ExprId) {
        let def = self.define(Def { spaces: Namespaces::TYPE, ..Def::new(name, DefKind::TypeParameter, span) });
        (def, self.synthetic(Node::Def(def)))
    }

    /// A type parameter's value has the members of all its bounds.
    pub fn add_bound(&mut self, parameter: DefId, bound: ExprId) {
        let both = self[parameter].declared.map(|earlier| self.intersection(vec![earlier, bound]));
        self[parameter].declared = Some(both.unwrap_or(bound));
    }

    /// The type parameter of this name among those that the present scope has so far.
    pub fn type_parameter_named(&self, name: &str) -> Option<DefId> {
        let own = self.defs.iter().enumerate().rev().take(RECENT);
        let mut named =
            own.filter(|(_, def)| def.kind == DefKind::TypeParameter && def.scope == self.scope && def.name == name);
        named.next().map(|(index, _)| DefId(index as u32))
    }

    pub fn intersection(&mut self, parts: Vec<ExprId>) -> ExprId {
        match parts[..] {
            [only] => only,
            _ if parts.is_empty() || parts.contains(&ExprId::UNKNOWN) => ExprId::UNKNOWN,
            _ => self.synthetic(Node::Intersection(parts.into())),
        }
    }

    /// The class as its own members see it: `Box<T>`.
    pub fn own_type(&mut self, class: DefId) -> ExprId {
        let generic = self.synthetic(Node::Def(class));
        self.apply(generic, self[class].detail().type_parameters.clone())
    }

    /// The type of functions that take and give these types.
    pub fn function_type(&mut self, receiver: Option<ExprId>, parameters: &[ExprId], returns: ExprId) -> ExprId {
        let typed = |declared: &ExprId| Parameter { declared: Some(*declared), ..Parameter::positional("") };
        // Its calls are not judged: a receiver may be passed first, and names and defaults are not kept.
        let mut def = Def { flags: Flags::CONDITIONAL, ..Def::new("", DefKind::Function, Span::default()) };
        let detail = def.detail_mut();
        (detail.parameters, detail.returns) = (Some(parameters.iter().map(typed).collect()), Some(returns));
        detail.receiver = receiver;
        let def = self.define(def);
        let function = self.synthetic(Node::Def(def));
        self.synthetic(Node::TypeOf(function))
    }

    pub fn enter_lambda(&mut self, node: Syntax) -> DefId {
        let place = Span { end: node.span().start, ..node.span() };
        let def = Def { extent: node.span(), flags: Flags::CONDITIONAL, ..Def::new("", DefKind::Function, place) };
        let lambda = self.define(def);
        self.enter_body(ScopeKind::Function, lambda);
        lambda
    }

    /// `result` is the value that the lambda gives.
    pub fn leave_lambda(&mut self, lambda: DefId, result: ExprId) -> ExprId {
        self[lambda].detail_mut().returns = Some(self.wrap(result, Node::TypeOf));
        self.leave();
        self.synthetic(Node::Def(lambda))
    }

    /// An argument that has a name if `label` is there. In `f(a: 1, 2)` positions say nothing, so the call is not judged.
    pub fn push_argument(arguments: &mut Arguments, label: Syntax, value: ExprId) {
        match label.present() {
            Some(label) => arguments.push_keyword(label.text().trim_matches(['`', '@']), label.span(), value),
            None => {
                let is_late = arguments.keywords().next().is_some();
                arguments.is_any_count |= is_late;
                arguments.spreads |= is_late;
                arguments.push(value);
            }
        }
    }

    /// A call whose arguments have been lowered with `expected`. A callee that is not followed makes no call.
    pub fn finish_known_call(&mut self, call: ExprId, callee: ExprId, arguments: Arguments) -> ExprId {
        if callee == ExprId::UNKNOWN { callee } else { self.finish_call(call, callee, arguments) }
    }

    /// A method of the present class that the compiler writes.
    pub fn implicit_method(
        &mut self,
        name: &str,
        parameters: Option<Vec<Parameter>>,
        returns: ExprId,
        flags: Flags,
    ) -> DefId {
        let flags = flags | Flags::ENTRY_POINT;
        let mut def =
            Def { spaces: Namespaces::FUNCTION, flags, ..Def::new(name, DefKind::Function, self.place_of_owner()) };
        (def.detail_mut().parameters, def.detail_mut().returns) = (parameters, Some(returns));
        self.define(def)
    }

    /// Likewise for a field or a property.
    pub fn implicit_field(&mut self, name: &str, declared: ExprId, flags: Flags) -> DefId {
        let def = Def::new(name, DefKind::Variable, self.place_of_owner());
        self.define(Def {
            spaces: Namespaces::VALUE,
            flags: flags | Flags::ENTRY_POINT,
            declared: Some(declared),
            ..def
        })
    }

    /// An empty span, so that it is listed nowhere.
    fn place_of_owner(&self) -> Span {
        let start = self[self.scope].owner.map_or(0, |class| self[class].span.start);
        Span { start, end: start }
    }

    /// Lets a lambda stand for the class that `method` is in.
    pub fn let_lambdas_implement(&mut self, method: DefId) {
        let value = Some(self.synthetic(Node::Def(method)));
        let def = Def { spaces: Namespaces::FUNCTION, value, ..Def::new(CALL, DefKind::Import, Span::default()) };
        self.define_in(self[method].scope, def);
    }

    /// Gives the class around `companion` its members.
    pub fn lend_members(&mut self, companion: DefId) {
        if let Some(class) = self[self[companion].scope].owner {
            let base = self.synthetic(Node::Def(companion));
            self[class].detail_mut().bases.push(base);
        }
    }

    /// Marks the expressions that start in any of these sorted places.
    pub fn mark_within(&mut self, places: &[Span], marks: Marks) {
        for expr in self.exprs.built().iter_mut().filter(|expr| !places.is_empty() && expr.span != Span::default()) {
            let place = places.get(places.partition_point(|place| place.end <= expr.span.start));
            if place.is_some_and(|place| place.contains(expr.span.start)) {
                expr.marks |= marks;
            }
        }
    }
}

/// A declaration's type parameters are among this many definitions before its constraints.
const RECENT: usize = 256;
