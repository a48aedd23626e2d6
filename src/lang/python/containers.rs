//! Displays, comprehensions and subscripts: what collections hold, and the keys of a `TypedDict`.

use ruff_python_ast::{self as ast, Expr};

use super::lower::{Lowering, span, string_of};
use crate::lang::facts::{Arguments, DefKind, ExprId, KeyUse, Namespaces, Node, ScopeKind, Span};

/// A longer display is a table of data, whose elements are not followed.
const MOST_ELEMENTS: usize = 8;
/// Methods that put something into a collection.
pub const FILLERS: [&str; 9] =
    ["append", "appendleft", "extend", "insert", "add", "update", "setdefault", "put", "put_nowait"];

/// Functions that put something into their first argument.
pub const FILLING_FUNCTIONS: [&str; 6] =
    ["heappush", "heappushpop", "heapreplace", "insort", "insort_left", "insort_right"];

/// Whether a declared type would tell anything about this expression.
pub fn takes_from_context(expr: &Expr) -> bool {
    match expr {
        Expr::Lambda(_) => true,
        Expr::Dict(dict) => !dict.is_empty(),
        Expr::List(list) => list.iter().any(Expr::is_dict_expr),
        _ => false,
    }
}

impl Lowering<'_> {
    /// Lowers an expression that stands where a value like `expected` is declared.
    pub fn expected_value(&mut self, expr: &Expr, expected: ExprId, usage: KeyUse) -> ExprId {
        if expected == ExprId::UNKNOWN || self.is_library || !takes_from_context(expr) {
            return self.value(expr);
        }
        self.nested(|this| match expr {
            Expr::Lambda(lambda) => this.lambda(lambda, expected),
            Expr::Dict(dict) if dict.iter().all(|item| item.key.is_some()) => {
                for item in dict {
                    let key = item.key.as_ref().and_then(|key| this.key(expected, key, usage));
                    this.values(item.key.as_ref().filter(|_| key.is_none()));
                    this.expected_value(&item.value, key.unwrap_or_default(), usage);
                }
                this.literal("dict")
            }
            Expr::List(list) => {
                let element = this.element_of(expected, false);
                list.iter().for_each(|item| _ = this.expected_value(item, element, usage));
                this.literal("list")
            }
            _ => this.value(expr),
        })
    }

    fn key(&mut self, of: ExprId, key: &Expr, usage: KeyUse) -> Option<ExprId> {
        let (name, at) = (string_of(key).filter(|_| of != ExprId::UNKNOWN)?, span(key));
        let id =
            self.out.add(Node::Key { of, name: name.into(), usage }, Span { start: at.start + 1, end: at.end - 1 });
        Some(self.quiet_if(self.excused.keys || self.excused.calls, id))
    }

    pub fn subscript(&mut self, subscript: &ast::ExprSubscript) -> ExprId {
        let container = self.owner(&subscript.value);
        if let Some(key) = self.key(container, &subscript.slice, KeyUse::Read) {
            return key;
        }
        let mut arguments = Arguments::default();
        arguments.push(if self.is_library { ExprId::UNKNOWN } else { self.value(&subscript.slice) });
        self.out.synthetic_call_with(container, "__getitem__", arguments)
    }

    pub fn element_of(&mut self, iterable: ExprId, is_async: bool) -> ExprId {
        let iterator = self.out.synthetic_call(iterable, if is_async { "__aiter__" } else { "__iter__" });
        let item = self.out.synthetic_call(iterator, if is_async { "__anext__" } else { "__next__" });
        if is_async { self.out.wrap(item, Node::Await) } else { item }
    }

    /// None for a display whose elements say nothing. A `None` among them holds the place for something else.
    pub fn display(&mut self, class: &'static str, elements: &[Expr]) -> Option<ExprId> {
        let is_telling = |element: &Expr| !element.is_starred_expr() && !element.is_none_literal_expr();
        if self.is_library || elements.len() > MOST_ELEMENTS || !elements.iter().all(is_telling) {
            return None;
        }
        let mut values: Vec<ExprId> = elements.iter().map(|element| self.value(element)).collect();
        values.dedup();
        let element = self.out.union(values);
        Some(self.holding(class, &[element]))
    }

    fn holding(&mut self, class: &'static str, contents: &[ExprId]) -> ExprId {
        let is_unknown = contents.iter().all(|content| *content == ExprId::UNKNOWN);
        if is_unknown { self.literal(class) } else { self.out.container(class, contents) }
    }

    /// `class` is None for a generator.
    pub fn comprehension(
        &mut self,
        clauses: &[ast::Comprehension],
        results: &[&Expr],
        class: Option<&'static str>,
    ) -> ExprId {
        if self.is_library {
            return class.map_or(ExprId::UNKNOWN, |class| self.literal(class));
        }
        let outer = self.out.scope;
        for clause in clauses {
            // Each clause sees the targets before it, and the first sees a class's own names.
            let item = self.iterate(&clause.iter, clause.is_async);
            self.out.enter(ScopeKind::Block);
            self.assign(&clause.target, item);
            self.values(&clause.ifs);
        }
        // The results are written before the tests that they follow.
        let tested = clauses.iter().flat_map(|clause| &clause.ifs);
        let written = results.iter().map(|result| span(*result)).reduce(|first, last| Span { end: last.end, ..first });
        self.tests.reach_back(written.unwrap_or_default().start);
        tested.for_each(|test| self.assume(test, true, written.unwrap_or_default()));
        let values: Vec<ExprId> = results.iter().map(|result| self.value(result)).collect();
        self.out.scope = outer;
        let is_async =
            clauses.iter().any(|it| it.is_async) || results.iter().any(|it| self.source(*it).contains("await "));
        match class {
            Some(class) => self.holding(class, &values),
            None if is_async || values.contains(&ExprId::UNKNOWN) => ExprId::UNKNOWN,
            None => {
                let module = self.out.synthetic(Node::Module("types".into()));
                let generator = self.out.synthetic_member(module, "GeneratorType", Namespaces::ANY);
                let yielded = values.iter().map(|value| self.out.wrap(*value, Node::TypeOf)).collect();
                let generator = self.out.apply(generator, yielded);
                self.out.instance(generator)
            }
        }
    }

    /// Notes the variable or field that holds `groups[key]` or `groups.setdefault(key, [])`.
    pub fn notice_refill(&mut self, collection: &Expr) {
        match collection {
            Expr::Name(name) => drop(self.refilled.insert(name.id.as_str().into())),
            Expr::Attribute(attribute) => {
                self.refilled.insert(attribute.attr.as_str().into());
                self.notice_refill(&attribute.value);
            }
            Expr::Subscript(subscript) => self.notice_refill(&subscript.value),
            Expr::Call(call) => self.notice_refill(&call.func),
            _ => {}
        }
    }

    /// A field or a global that is written out, as `HANDLERS = [Console()]` is, invites other files to add to it.
    pub fn settle_refills(&mut self) {
        for id in self.out.def_ids() {
            let def = &self.out[id];
            let is_shared = || !self.out.is_local(id) || self.out[def.scope].kind == ScopeKind::Class;
            let is_written_out = def.value.is_some_and(|value| matches!(self.out[value].node, Node::Literal(_)));
            let is_open = || self.refilled.contains(&def.name) || (is_written_out && is_shared());
            if def.kind == DefKind::Variable && def.declared.is_none() && is_open() {
                self.out[id].set_refilled();
            }
        }
    }
}
