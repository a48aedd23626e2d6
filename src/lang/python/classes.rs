//! Classes: bases, metaclasses and decorators, and the assignments that make types.

use ruff_python_ast::{self as ast, Expr};

use super::lower::{Lowering, docstring, is_literally, keyword, last_name, span, string_of};
use super::origins::Origin;
use super::records;
use crate::lang::facts::{Def, DefKind, Detail, Doubt, ExprId, Flags, Namespaces, Node, ScopeKind, Traits};
use crate::lang::traits::{ClassTraits, Field, Form};

/// Standard decorators that add no member that guard reports, and leave the constructor alone.
const TRANSPARENT: [&str; 9] = [
    "final",
    "total_ordering",
    "unique",
    "runtime_checkable",
    "type_check_only",
    "disjoint_base",
    "deprecated",
    "verify",
    "dataclass_transform",
];
const ENUMS: [&str; 6] = ["Enum", "IntEnum", "StrEnum", "Flag", "IntFlag", "ReprEnum"];

impl<'a> Lowering<'a> {
    pub fn class(&mut self, class: &'a ast::StmtClassDef) {
        if self.is_library && self.scope_kind() == ScopeKind::Function {
            return;
        }
        let kind = if self.is_typing_stub && class.name.as_str() == "Any" { DefKind::Variable } else { DefKind::Class };
        let id = self.bind(Def { extent: span(class), ..Def::new(&class.name, kind, span(&class.name)) });
        let outer = self.out.scope;
        let mut detail = Detail { doc: docstring(&class.body), ..Detail::default() };
        let (mut flags, mut traits, mut doubt) = (Flags::default(), ClassTraits::default(), None);
        let has_init =
            class.body.iter().any(|it| it.as_function_def_stmt().is_some_and(|it| it.name.as_str() == "__init__"));
        for decorator in class.decorator_list.iter().map(|decorator| &decorator.expression) {
            match records::made_by(decorator, self.source(decorator), has_init) {
                Some((made, is_irregular)) => {
                    traits = made;
                    flags |= if is_irregular { Flags::OPEN_CONSTRUCTOR } else { Flags::default() };
                }
                None if TRANSPARENT.contains(&self.standard_name(decorator)) || marks_tests(self.source(decorator)) => {
                }
                None => {
                    detail.decorators.push(self.value(decorator));
                    doubt = Some(super::MAY_BE_ADDED);
                    flags |= Flags::ENTRY_POINT;
                    continue;
                }
            }
            self.values([decorator]);
        }
        if class.type_params.is_some() && self.scope_kind() != ScopeKind::Class {
            self.out.enter(ScopeKind::Block);
        }
        detail.type_parameters = self.type_parameters(class.type_params.as_deref());
        for base in class.bases() {
            let (more, form) = self.base(base, &mut detail);
            flags |= more;
            traits.form = if traits.form == Form::Plain { form } else { traits.form };
            if last_name(base) == "type" || last_name(base).ends_with("Meta") {
                // Its `self` is some class, with that class's own attributes.
                doubt = doubt.max((!self.is_library).then_some(Doubt::DYNAMIC));
                if self.is_plain_metaclass(class, base) && traits.form == Form::Plain {
                    traits.form = Form::PlainMetaclass;
                    doubt = doubt.max(self.is_library.then_some(super::MAY_BE_ADDED));
                }
            }
        }
        detail.metaclass = class
            .arguments
            .as_deref()
            .and_then(|given| keyword(given, "metaclass"))
            .map(|metaclass| self.value(metaclass));
        self.values(
            class.keywords().iter().filter(|given| given.arg.as_deref() != Some("metaclass")).map(|given| &given.value),
        );

        let body = self.out.enter_body(ScopeKind::Class, id);
        let first_member = self.out.defs.len();
        let frame = std::mem::take(&mut self.frame);
        self.body(&class.body);
        self.frame = frame;
        self.out.scope = outer;

        let (has_open_fields, is_open) =
            records::settle(class, traits.form, self.text, &mut self.out.defs.built()[first_member..], body);
        let has_constructor = self.out.defs.since(first_member).any(|def| def.scope == body && def.name == "__init__");
        if !detail.decorators.is_empty() && !has_constructor {
            flags |= Flags::OPEN_CONSTRUCTOR;
        }
        let takes_any_key = class.keywords().iter().any(|given| given.arg.as_deref() == Some("extra_items"));
        doubt
            .into_iter()
            .chain((is_open || takes_any_key).then_some(Doubt::DYNAMIC))
            .for_each(|doubt| self.out.doubt(body, doubt));
        self.out[id].flags |= flags;
        self.out[id].traits = Traits::Class(ClassTraits { has_open_fields, ..traits });
        self.out[id].detail = Some(Box::new(detail));
        self.adopt_base_of_models(id);
    }

    /// Whether it is a metaclass that gives its classes only attributes that it spells out.
    fn is_plain_metaclass(&mut self, class: &ast::StmtClassDef, base: &Expr) -> bool {
        let text = self.source(class);
        let keys: Vec<&str> =
            text.lines().filter_map(|line| Some(line.split_once("] = ")?.0.rsplit_once('[')?.1)).collect();
        // `if not TYPE_CHECKING` hides a `__getattr__` that only explains mistakes.
        let text = text.split("if not TYPE_CHECKING:").next().filter(|_| self.is_library).unwrap_or(text);
        let is_plain = !self.is_stub
            && matches!(last_name(base), "type" | "ABCMeta")
            && !["setattr", "__getattr", ".update(", "**", "__prepare__", "bases =", "__init__ =", "__init__\"]"]
                .iter()
                .any(|sign| text.replace("**kw", "").contains(sign))
            && keys.iter().all(|key| key.starts_with(['"', '\'']));
        keys.iter().for_each(|key| self.out.note_dynamic_member(key.trim_matches(['"', '\''])));
        is_plain
    }

    fn base(&mut self, base: &Expr, detail: &mut Detail) -> (Flags, Form) {
        let subscript = base.as_subscript_expr();
        let named = subscript.map_or(base, |subscript| &subscript.value);
        let given = subscript.map_or(&[][..], |subscript| {
            subscript.slice.as_tuple_expr().map_or(std::slice::from_ref(&*subscript.slice), |tuple| &tuple.elts)
        });
        let name = last_name(named);
        let is_marker =
            matches!(name, "Generic" | "Protocol") && (self.typing_name(named).is_some() || subscript.is_some());
        if is_marker || detail.type_parameters.is_empty() {
            // Those that turn out to be no type parameters are passed over later.
            let names: Vec<ExprId> = given
                .iter()
                .filter_map(Expr::as_name_expr)
                .filter(|name| !name.id.starts_with(char::is_lowercase))
                .map(|name| Node::Name {
                    name: name.id.as_str().into(),
                    scope: self.out.scope,
                    spaces: Namespaces::ANY,
                })
                .collect::<Vec<_>>()
                .into_iter()
                .map(|node| self.out.synthetic(node))
                .collect();
            if !names.is_empty() {
                detail.type_parameters = names;
            }
        }
        if is_marker || name == "object" {
            self.values([base]);
        } else if let (Expr::Call(call), "namedtuple") = (base, name) {
            detail.bases.push(self.named_tuple("", call).unwrap_or(ExprId::UNKNOWN));
        } else if self.typing_name(named) == Some("TypedDict") {
            self.values([base]);
            detail.bases.push(self.out.builtin("dict"));
            return (Flags::default(), Form::Keyed);
        } else if matches!(name, "tuple" | "Tuple") {
            self.values([base]);
            detail.bases.push(self.out.builtin("tuple"));
        } else {
            detail.bases.push(if name == "type" || base.is_call_expr() {
                self.value(base)
            } else {
                self.annotation(base)
            });
        }
        match name {
            "Protocol" => (Flags::INTERFACE, Form::Plain),
            "NamedTuple" if !base.is_call_expr() => (Flags::default(), Form::Record),
            // A project's own `Flag` is an enum if it descends from one, which its MRO shows.
            _ if ENUMS.contains(&name) && !self.is_own(named) && !is_sibling(self.origin(named)) => {
                (Flags::OPEN_CONSTRUCTOR, Form::Enum)
            }
            _ => Default::default(),
        }
    }

    /// Lowers `T = TypeVar(...)`, `P = namedtuple(...)` and `__slots__`. False for any other assignment.
    pub fn special_assignment(&mut self, target: &ast::ExprName, value: &Expr) -> bool {
        let at = span(target);
        match (value, last_name(value)) {
            (Expr::Call(call), "TypeVar" | "ParamSpec" | "TypeVarTuple") => {
                self.values([value]);
                let declared = self.bound_in(call);
                self.bind(Def { declared, ..Def::new(&target.id, DefKind::TypeParameter, at) });
            }
            (Expr::Call(call), "namedtuple") => {
                let class = self.named_tuple(&target.id, call).unwrap_or(ExprId::UNKNOWN);
                self.bind_variable(&target.id, at, class);
            }
            (Expr::List(ast::ExprList { elts, .. }) | Expr::Tuple(ast::ExprTuple { elts, .. }), _)
                if target.id == "__slots__" =>
            {
                for (slot, item) in elts.iter().filter_map(|item| Some((string_of(item)?, item))) {
                    let value = Some(self.out.synthetic(Node::Nothing));
                    self.out.define(Def {
                        value,
                        visible_from: u32::MAX,
                        ..Def::new(slot, DefKind::Variable, span(item))
                    });
                }
                return false;
            }
            _ => return false,
        }
        true
    }

    fn named_tuple(&mut self, name: &str, call: &ast::ExprCall) -> Option<ExprId> {
        self.values(
            [&*call.func]
                .into_iter()
                .chain(&call.arguments.args)
                .chain(call.arguments.keywords.iter().map(|given| &given.value)),
        );
        let fields: Vec<&str> = match call.arguments.args.get(1)? {
            Expr::List(ast::ExprList { elts, .. }) | Expr::Tuple(ast::ExprTuple { elts, .. }) => {
                elts.iter().map(string_of).collect::<Option<_>>()?
            }
            text => string_of(text)?.split([' ', ',', '\n']).filter(|field| !field.is_empty()).collect(),
        };
        let module = self.out.synthetic(Node::Module("typing".into()));
        let base = self.out.synthetic_member(module, "NamedTuple", Namespaces::ANY);
        let traits = Traits::Class(ClassTraits { form: Form::Record, ..ClassTraits::default() });
        let class = self.out.define(Def { traits, ..Def::new("", DefKind::Class, span(call)) });
        self.out[class].detail_mut().bases.push(base);
        self.out.enter_body(ScopeKind::Class, class);
        // Defaults may also be given later, through `__new__.__defaults__`.
        let has_defaults =
            keyword(&call.arguments, "defaults").is_some() || self.text.contains(&format!("{name}.__new__"));
        for field in fields {
            let def = self.out.define(Def::new(field, DefKind::Variable, span(call)));
            self.out[def].set_field(Some(Field { is_optional: has_defaults, is_keyword_only: false }));
        }
        self.out.leave();
        (!is_literally(keyword(&call.arguments, "rename"), true)).then(|| self.out.synthetic(Node::Def(class)))
    }
}

/// Whether a decorator only tells a test runner how to treat a class.
fn marks_tests(decorator: &str) -> bool {
    let path = decorator.split('(').next().unwrap_or_default();
    path.split('.').any(|part| {
        part.starts_with("skip") || matches!(part, "mark" | "patch" | "expectedFailure" | "override_settings")
    })
}

/// Whether it comes by a relative import.
fn is_sibling(origin: Option<Origin>) -> bool {
    matches!(origin, Some(Origin::Import { is_relative: true, .. }))
}
