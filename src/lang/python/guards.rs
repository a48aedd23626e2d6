//! Code that expects a name to be missing, or makes names at run time.

use ruff_python_ast::{self as ast, CmpOp, Expr};

use super::lower::{Lowering, last_name, span, string_of};
use super::origins::Origin;
use crate::lang::facts::{Def, DefKind, Doubt, ExprId, Marks, ScopeId};
use crate::lang::notes::Topic;

/// Which failures the surrounding code is ready for.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Excused {
    pub names: bool,
    pub imports: bool,
    pub members: bool,
    pub keys: bool,
    pub calls: bool,
}

impl Excused {
    pub const ALL: Self = Self { names: true, imports: true, members: true, keys: true, calls: true };

    /// Also what catching these exceptions excuses.
    pub fn catching(mut self, exceptions: &Expr) -> Self {
        match (exceptions, last_name(exceptions)) {
            (Expr::Tuple(all), _) => return all.iter().fold(self, Self::catching),
            (_, "NameError" | "UnboundLocalError") => self.names = true,
            (_, "ImportError" | "ModuleNotFoundError" | "Exception" | "BaseException") => self.imports = true,
            (_, "AttributeError") => self.members = true,
            (_, "KeyError" | "LookupError") => self.keys = true,
            (_, "TypeError" | "ValidationError") => self.calls = true,
            _ => {}
        }
        self
    }

    /// Also what `with suppress(...)` or `with raises(...)` excuses.
    pub fn expecting(self, manager: &Expr) -> Self {
        let name = last_name(manager);
        let expects = name == "suppress" || expects_exception(name);
        match manager.as_call_expr().filter(|_| expects).map(|call| &call.arguments.args) {
            Some(caught)
                if caught.iter().any(|exception| last_name(exception) == "Exception") && name != "suppress" =>
            {
                Self::ALL
            }
            Some(caught) => caught.iter().fold(self, Self::catching),
            None => self,
        }
    }
}

/// `pytest.raises`, `assertRaisesRegex`, `assert_raises` and the like.
pub fn expects_exception(callee: &str) -> bool {
    callee.contains("Raises") || callee.split('_').any(|word| word == "raises")
}

/// The standard library's functions that take a namespace only to read it.
const NAMESPACE_READERS: [&str; 14] = [
    "Timer",
    "__import__",
    "dict",
    "dir",
    "eval",
    "format_map",
    "get_type_hints",
    "getattr",
    "getmembers",
    "hasattr",
    "list",
    "runctx",
    "sorted",
    "timeit",
];

fn is_named_as_version(word: &str) -> bool {
    let bare = word.trim_start_matches('_').trim_start_matches("IS_").trim_start_matches("is_");
    ["PY2", "PY3", "PY_3", "py2", "py3", "PYPY", "pypy", "JYTHON"].iter().any(|flag| bare.starts_with(flag))
        || matches!(word, "hexversion" | "__version__")
        || word.trim_matches('_').ends_with("version_info")
        || matches!(word.rsplit('_').next(), Some("VERSION" | "PYVERSION" | "V1" | "V2"))
}

impl Lowering<'_> {
    /// Whether a condition asks which Python, or which version of a library, is running.
    pub fn tests_version(&self, condition: &Expr) -> bool {
        // `API_VERSION = 2` is the same wherever the file runs.
        let is_constant = |word: &str| matches!(self.origins.get(word), Some(Origin::Variable { is_constant: true }));
        let mut words = self.source(condition).split(|c: char| !c.is_alphanumeric() && c != '_' && c != '.');
        words.any(|path| !is_constant(path) && path.split('.').any(is_named_as_version))
    }

    pub fn quiet_if(&mut self, is_excused: bool, id: ExprId) -> ExprId {
        if is_excused { self.out.mark(id, Marks::QUIET) } else { id }
    }

    pub fn with_excused<T>(&mut self, excused: Excused, lower: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.excused, excused);
        let result = lower(self);
        self.excused = outer;
        result
    }

    /// Notes what a call tests or makes up, by the name of its callee. `first` is its first argument, lowered.
    pub fn notice_call(&mut self, call: &ast::ExprCall, first: ExprId) {
        let name = last_name(&call.func);
        let arguments = &call.arguments.args;
        let literal = arguments.get(1).and_then(string_of);
        match (name, arguments.first()) {
            ("hasattr" | "getattr" | "setattr" | "__setattr__", Some(object)) => {
                match literal.or_else(|| string_of(object)) {
                    Some(member) if name != "getattr" || arguments.len() > 2 => {
                        self.out.note_member_of(if literal.is_some() { first } else { ExprId::UNKNOWN }, member)
                    }
                    None if name.contains("setattr") && arguments.len() == 3 => self.notice_setattr(object),
                    _ => {}
                }
                if name == "hasattr" {
                    self.narrow(object);
                }
            }
            ("exec" | "execfile" | "_convert_" | "global_enum", _)
                if arguments.len() < 2 || name != "exec" || self.source(call).contains("globals()") =>
            {
                self.out.doubt(ScopeId::FILE, Doubt::DYNAMIC);
            }
            ("update" | "setdefault" | "__setitem__", _) => {
                call.func.as_attribute_expr().into_iter().for_each(|method| self.notice_store_into(&method.value))
            }
            // `add_property(Node, "depth")` may give the class that member.
            (_, Some(class)) if let Some(member) = literal.filter(|_| class.is_name_expr() && self.is_own(class)) => {
                self.out.note_member_of(first, member)
            }
            _ => {}
        }
        // Whatever is handed this module's namespace may fill it.
        let is_namespace = |argument: &Expr| match self.source(argument) {
            "locals()" | "vars()" => self.out.scope == ScopeId::FILE,
            _ => self.is_this_module(argument),
        };
        let mut passed =
            arguments.iter().chain(call.arguments.keywords.iter().filter(|it| it.arg.is_some()).map(|it| &it.value));
        if passed.any(is_namespace) && !NAMESPACE_READERS.contains(&self.standard_name(&call.func)) {
            self.out.doubt(ScopeId::FILE, Doubt::DYNAMIC);
        }
    }

    /// Notes a write into `container`, if that is the table of some object's names.
    pub fn notice_store_into(&mut self, container: &Expr) {
        match (container, last_name(container)) {
            _ if self.frame.is_restoring_state => {}
            (Expr::Name(_), _) if self.is_this_module(container) => self.out.doubt(ScopeId::FILE, Doubt::DYNAMIC),
            (Expr::Attribute(table), "__dict__") => self.open_up(&table.value),
            (Expr::Attribute(_), "modules") => self.out.note(Topic::RewiresImports, ""),
            (Expr::Call(call), "globals" | "locals" | "vars") => match call.arguments.args.first() {
                Some(object) => self.open_up(object),
                None => self.out.doubt(ScopeId::FILE, Doubt::DYNAMIC),
            },
            _ => {}
        }
    }

    /// A loop that sets attributes takes their names from data. A single call takes one from its caller.
    fn notice_setattr(&mut self, object: &Expr) {
        let is_single = self.frame.is_public_in_library && self.frame.loop_start.is_none();
        match self.frame.class.and_then(|class| self.out[class].body) {
            Some(body) if is_single && Some(self.source(object)) == self.frame.receiver => {
                self.out.doubt(body, super::MAY_BE_ADDED)
            }
            _ => self.open_up(object),
        }
    }

    /// `object` is given attributes whose names guard cannot see.
    pub fn open_up(&mut self, object: &Expr) {
        let text = self.source(object);
        let own = text.trim_end_matches(".__class__").trim_start_matches("type(").trim_end_matches(')');
        if self.frame.is_restoring_state {
            return;
        }
        if Some(own) == self.frame.receiver {
            if let Some(body) = self.frame.class.and_then(|class| self.out[class].body) {
                self.out.doubt(body, Doubt::DYNAMIC);
            }
        } else if self.may_be_this_module(object) {
            self.out.doubt(ScopeId::FILE, Doubt::DYNAMIC);
        } else {
            if let Some(Origin::Import { .. }) = self.origin(object) {
                self.out.note(Topic::Fills, last_name(object));
            }
            self.narrow(object);
            self.opened.push(last_name(object).to_owned());
        }
    }

    /// `sys.modules[__name__]`, or a variable that was given it or `globals()`.
    pub fn is_this_module(&self, expr: &Expr) -> bool {
        let is_own_name = |key: &Expr| key.as_name_expr().is_some_and(|name| name.id == "__name__");
        match expr {
            Expr::Name(name) => self.namespaces.contains(&name.id),
            Expr::Subscript(item) => last_name(&item.value) == "modules" && is_own_name(&item.slice),
            // `logging.getLogger(__name__)` is no module.
            Expr::Call(call) => match last_name(expr) {
                "globals" => true,
                "get" | "import_module" | "__import__" => call.arguments.args.first().is_some_and(is_own_name),
                _ => false,
            },
            _ => false,
        }
    }

    /// Also `sys.modules[cls.__module__]` and `inspect.getmodule(frame)`.
    pub fn may_be_this_module(&self, expr: &Expr) -> bool {
        let is_computed =
            |item: &ast::ExprSubscript| last_name(&item.value) == "modules" && string_of(&item.slice).is_none();
        self.is_this_module(expr) || expr.as_subscript_expr().is_some_and(is_computed) || last_name(expr) == "getmodule"
    }

    /// Makes open-ended the classes, and the variables of the module, that were given unseen attributes by name.
    pub fn open_up_named(&mut self) {
        let opened: rustc_hash::FxHashSet<String> = self.opened.drain(..).collect();
        for id in self.out.def_ids().take_while(|_| !opened.is_empty()) {
            let def = &mut self.out[id];
            match (def.kind, def.body) {
                _ if !opened.contains(&*def.name) => {}
                (DefKind::Class, Some(body)) => self.out.doubt(body, Doubt::DYNAMIC),
                (DefKind::Variable, _) => (def.value, def.declared) = (None, None),
                _ => {}
            }
        }
    }

    /// Notes `x.__class__ is T` and `"name" in dir(x)`.
    pub fn notice_comparison(&mut self, comparison: &ast::ExprCompare) {
        let right = comparison.comparators.first();
        if last_name(&comparison.left) == "__class__" {
            self.narrow(&comparison.left);
        }
        let lists_names =
            right.is_some_and(|right| matches!(last_name(right), "dir" | "vars" | "globals" | "locals" | "__dict__"));
        if let Some(name) = string_of(&comparison.left).filter(|_| lists_names) {
            self.out.note_dynamic_member(name);
            if right.and_then(Expr::as_call_expr).is_some_and(|call| call.arguments.is_empty()) {
                self.out.define_in(ScopeId::FILE, Def::new(name, DefKind::Variable, span(&*comparison.left)));
            }
        }
    }

    /// Whether `sys.version_info` passes this test, if the version is known and the test is of nothing else.
    pub fn decide(&self, test: &Expr) -> Option<bool> {
        let minor = u64::from(self.version?);
        match test {
            Expr::BoolOp(chain) => {
                let deciding = chain.op == ast::BoolOp::Or;
                let parts: Vec<Option<bool>> = chain.values.iter().map(|part| self.decide(part)).collect();
                if parts.contains(&Some(deciding)) {
                    Some(deciding)
                } else {
                    parts.iter().all(Option::is_some).then_some(!deciding)
                }
            }
            Expr::Compare(comparison) if last_name(&comparison.left) == "version_info" => {
                let [_, bound] = &comparison.comparators.first()?.as_tuple_expr()?.elts[..] else { return None };
                let bound = bound.as_number_literal_expr()?.value.as_int()?.as_u64()?;
                match comparison.ops.first()? {
                    CmpOp::GtE => Some(minor >= bound),
                    CmpOp::Lt => Some(minor < bound),
                    _ => None,
                }
            }
            _ => None,
        }
    }
}
