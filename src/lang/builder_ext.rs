//! What every extractor on a tree-sitter grammar does with a `Builder`.

use super::Builder;
use super::facts::{Def, DefKind, Doubt, Excuse, ExprId, Marks, Namespaces, Node, Parameter, Passing, ScopeId, Span};
use crate::project::text::words;
use crate::syntax::cst::Syntax;

impl Def {
    /// The definition that `whole` makes, with its doc comment.
    pub fn written(name: Syntax, kind: DefKind, whole: Syntax) -> Self {
        let mut def = Self { extent: whole.span(), ..Self::new(name.text(), kind, name) };
        if let Some(doc) = whole.doc() {
            def.detail_mut().doc = Some(doc);
        }
        def
    }
}

impl Parameter {
    pub fn new(name: &str, passing: Passing, optional: bool) -> Self {
        Self { name: name.into(), passing, optional, declared: None }
    }

    /// Required, and passed by position alone.
    pub fn positional(name: &str) -> Self {
        Self::new(name, Passing::Position, false)
    }

    pub fn rest(name: &str) -> Self {
        Self::new(name, Passing::Rest, true)
    }
}

impl Builder {
    /// A use of the name that `node` spells; unknown if the node is absent.
    pub fn name_at(&mut self, node: Syntax, spaces: Namespaces) -> ExprId {
        if node.text().is_empty() { ExprId::UNKNOWN } else { self.name(node.text(), node, spaces) }
    }

    /// The member of `of` that `node` spells; unknown if the node is absent.
    pub fn member_at(&mut self, of: ExprId, node: Syntax, spaces: Namespaces) -> ExprId {
        if node.text().is_empty() { ExprId::UNKNOWN } else { self.member(of, node.text(), node, spaces) }
    }

    /// A synthetic node around `of`, such as `Node::Instance`; unknown if `of` is.
    pub fn wrap(&mut self, of: ExprId, node: impl FnOnce(ExprId) -> Node) -> ExprId {
        if of == ExprId::UNKNOWN { of } else { self.synthetic(node(of)) }
    }

    pub fn instance(&mut self, of: ExprId) -> ExprId {
        self.wrap(of, Node::Instance)
    }

    pub fn builtin(&mut self, name: &str) -> ExprId {
        self.synthetic(Node::Builtin(name.into()))
    }

    pub fn apply(&mut self, of: ExprId, arguments: Vec<ExprId>) -> ExprId {
        if arguments.is_empty() { of } else { self.wrap(of, |of| Node::Apply { of, arguments: arguments.into() }) }
    }

    pub fn item(&mut self, of: ExprId, index: usize) -> ExprId {
        self.wrap(of, |of| Node::Item { of, index: index as u32 })
    }

    pub fn type_argument(&mut self, of: ExprId, index: i32) -> ExprId {
        self.wrap(of, |of| Node::TypeArgument { of, index })
    }

    pub fn synthetic_member(&mut self, of: ExprId, name: &str, spaces: Namespaces) -> ExprId {
        let scope = self.scope;
        self.wrap(of, |of| Node::Member { of, name: name.into(), spaces, scope })
    }

    /// Call it after `excuse_unparsed`, for a part that parsed but could not be lowered. It may define any of its words.
    pub fn note_unread(&mut self, node: Syntax) {
        words(node.text()).for_each(|word| self.note_dynamic_member(word));
        self.unparsed.push(node.span());
    }

    /// Call it last. Where the grammar gave up, nothing is reported, and the innermost function around the place may
    /// hold more names than were seen. Outside functions, or if braces are at fault, so may the file and the classes
    /// around it.
    pub fn excuse_unparsed(&mut self, root: Syntax) {
        const DOUBT: Doubt = Doubt::WarnIfNowhere(Excuse::Unparsed);
        self.unparsed = root.unparsed();
        let errors = root.errors();
        if errors.is_empty() {
            return;
        }
        let is_balanced = |error: &Syntax| {
            let count = |brace: &str| error.descendants().filter(|node| node.is(brace)).count();
            count("{") == count("}")
        };
        // An error in a list of arguments leaves the callee's name as it is, and hides no definition outside the list.
        let (in_calls, errors): (Vec<_>, Vec<_>) =
            errors.into_iter().partition(|error| error.parent().kind().contains("argument") && is_balanced(error));
        let calls = merged(in_calls.iter().map(|error| error.parent().parent().span()).collect());
        let lists = in_calls.iter().map(|error| error.parent().span());
        let lists = merged(lists.map(|list| Span { start: list.start + 1, ..list }).collect());
        let mut unsure: Vec<Span> = Vec::new();
        for error in &errors {
            words(error.text()).for_each(|word| self.note_dynamic_member(word));
            // The node around an error may have lost an operand to it.
            let is_in_line = error.parent() != root && !error.parent().text().trim_end().contains('\n');
            unsure.push(if is_in_line { error.parent().span() } else { error.span() });
        }
        let unsure = merged(unsure);
        for expr in self.exprs.built() {
            let in_call = if matches!(expr.node, Node::Call { .. }) { &calls } else { &lists };
            if touches(&unsure, expr.span) || touches(in_call, expr.span) {
                expr.marks |= Marks::QUIET;
            }
        }
        let mut functions = Vec::new();
        for id in self.def_ids() {
            let Def { kind, extent, body, span, .. } = self[id];
            if let Some(body) = body.filter(|_| kind == DefKind::Function && touches(&unsure, extent)) {
                self.doubt(body, DOUBT);
                functions.push(Span { start: span.end, end: extent.end });
            }
        }
        let functions = merged(functions);
        let is_contained = |error: &Syntax| {
            let start = error.span().start;
            let function = functions.get(functions.partition_point(|function| function.end <= start));
            function.is_some_and(|function| function.contains(start)) && is_balanced(error)
        };
        let loose = merged(errors.iter().filter(|error| !is_contained(error)).map(|error| error.span()).collect());
        if !loose.is_empty() {
            self.doubt(ScopeId::FILE, DOUBT);
            for id in self.def_ids() {
                if let Some(body) = self[id].body.filter(|_| touches(&loose, self[id].extent)) {
                    self.doubt(body, DOUBT);
                }
            }
        }
    }
}

fn touches(merged: &[Span], span: Span) -> bool {
    merged.get(merged.partition_point(|other| other.end < span.start)).is_some_and(|hit| hit.start <= span.end)
}

/// Sorted, with those that touch made one.
fn merged(mut spans: Vec<Span>) -> Vec<Span> {
    spans.sort_by_key(|span| span.start);
    spans.dedup_by(|next, kept| {
        let touch = next.start <= kept.end;
        if touch {
            kept.end = kept.end.max(next.end);
        }
        touch
    });
    spans
}
