//! Parses a file and holds the state of lowering it. The other modules each lower one kind of syntax.

use ruff_python_ast::{self as ast, Expr, Stmt};
use ruff_python_parser::{Mode, ParseOptions};
use ruff_text_size::Ranged;
use rustc_hash::{FxHashMap, FxHashSet};

use super::guards::Excused;
use super::models::Framework;
use super::origins::Origin;
use super::reaching::Assignment;
use super::typeshed::{self, Version};
use crate::lang::facts::{Def, DefId, DefKind, ExprId, Facts, Flags, Name, ScopeId, ScopeKind, Span};
use crate::lang::narrowing::TypeTests;
use crate::lang::notes::Topic;
use crate::lang::{Builder, Source};
use crate::syntax::{MAX_DEPTH, Refusal, recovery};

/// What is known about the function being lowered.
#[derive(Default)]
pub struct Frame<'a> {
    /// The class whose method this is, or is inside.
    pub class: Option<DefId>,
    /// The name of that method's first parameter.
    pub receiver: Option<&'a str>,
    /// Names declared `global` or `nonlocal`, and the scope that each stands for.
    pub redirected: Vec<(&'a str, ScopeId)>,
    /// The start of the outermost loop around this point.
    pub loop_start: Option<u32>,
    pub innermost_loop: Option<u32>,
    pub parameters: Option<&'a ast::Parameters>,
    /// Of each local variable, in order.
    pub assignments: FxHashMap<Name, Vec<Assignment>>,
    /// A value of the declared type of its result.
    pub expected_result: ExprId,
    pub returned: Vec<ExprId>,
    pub yields: bool,
    /// The function that its `**kwargs` go straight on to.
    pub forwards: Option<ExprId>,
    /// In a method that copies or restores attributes which the object has anyway.
    pub is_restoring_state: bool,
    /// In a library's public method, which is seldom where an object is filled from data.
    pub is_public_in_library: bool,
}

pub struct Lowering<'a> {
    pub out: Builder,
    pub text: &'a str,
    pub is_stub: bool,
    pub is_package: bool,
    /// Only the interface is wanted.
    pub is_library: bool,
    /// Set for typeshed's stubs, whose version tests are then decided.
    pub version: Version,
    pub is_typing_stub: bool,
    pub frame: Frame<'a>,
    pub excused: Excused,
    pub tests: TypeTests,
    /// Each call of `isinstance` on a plain variable, by where it ends: the variable and the class.
    pub instance_tests: FxHashMap<u32, (String, ExprId)>,
    /// Where the suite being lowered ends.
    pub suite_end: u32,
    /// Names that some inner function has declared `nonlocal`, so that any call may assign them.
    pub nonlocals: FxHashSet<&'a str>,
    /// Variables whose collections are added to: `items` in `items.append(one)`.
    pub refilled: FxHashSet<Name>,
    /// In a library, one expression serves for each annotation that a scope repeats.
    pub annotations: FxHashMap<(ScopeId, &'a str), ExprId>,
    /// What a library assigns at the top of the file, for its `__getattr__` to refer to.
    pub tables: FxHashMap<&'a str, &'a Expr>,
    /// Set in the file that defines a framework's base of models.
    pub framework: Option<Framework>,
    /// Inside `if TYPE_CHECKING`.
    pub is_for_checkers: bool,
    /// Inside `if not TYPE_CHECKING`.
    pub is_hidden_from_checkers: bool,
    /// Local names of things imported from `typing`, and of that module itself under the name "".
    pub typing: FxHashMap<&'a str, &'a str>,
    pub origins: FxHashMap<Name, Origin<'a>>,
    /// The names in `__all__`, and whether that is all of them.
    pub exported: Option<(FxHashSet<&'a str>, bool)>,
    /// Variables that hold this module or its names: `_globals = globals()`.
    pub namespaces: Vec<ast::name::Name>,
    /// Names of things that are given attributes at run time.
    pub opened: Vec<String>,
    /// One expression serves for all literals of a class.
    pub literals: FxHashMap<&'static str, ExprId>,
    /// The name of the last function, if that was an overload.
    pub last_overload: Option<&'a str>,
    /// Where the statement being lowered ends.
    pub statement_end: u32,
    depth: usize,
    pub is_too_deep: bool,
}

pub fn span(node: &impl Ranged) -> Span {
    Span { start: node.start().into(), end: node.end().into() }
}

/// The last identifier of `a.b.c`, or of what `a.b.c(...)` calls.
pub fn last_name(expr: &Expr) -> &str {
    match expr {
        Expr::Name(name) => &name.id,
        Expr::Attribute(attribute) => &attribute.attr,
        Expr::Call(call) if !call.func.is_call_expr() => last_name(&call.func),
        _ => "",
    }
}

pub fn string_of(expr: &Expr) -> Option<&str> {
    Some(expr.as_string_literal_expr()?.value.to_str())
}

pub fn keyword<'e>(arguments: &'e ast::Arguments, name: &str) -> Option<&'e Expr> {
    arguments.find_keyword(name).map(|keyword| &keyword.value)
}

pub fn is_literally(expr: Option<&Expr>, value: bool) -> bool {
    expr.and_then(Expr::as_boolean_literal_expr).is_some_and(|literal| literal.value == value)
}

pub fn docstring(body: &[Stmt]) -> Option<Span> {
    Some(span(body.first()?.as_expr_stmt()?.value.as_string_literal_expr()?))
}

pub fn extract(source: &Source) -> Result<Facts, Refusal> {
    if nests_too_deep(source.text) {
        return Err(Refusal::TooDeep);
    }
    let mode = if super::is_notebook(source.path) { Mode::Ipython } else { Mode::Module };
    let parse = |text: &str| ruff_python_parser::parse_unchecked(text, ParseOptions::from(mode));
    let parsed = parse(source.text);
    // Further errors are mostly echoes of the first.
    let first_error =
        |text: &str| parse(text).errors().first().map(|error| (error.location.start().to_usize(), error.clone()));
    let recovered = (!parsed.errors().is_empty() && !source.is_library)
        .then(|| recovery::recover(source.text, first_error))
        .flatten();
    let parsed = recovered.as_ref().map_or(parsed, |recovered| parse(&recovered.text));
    let bundled = typeshed::split(source.path);
    let mut lowering = Lowering {
        out: Builder::default(),
        text: recovered.as_ref().map_or(source.text, |recovered| &recovered.text),
        is_stub: source.path.extension().is_some_and(|suffix| suffix == "pyi"),
        is_package: super::imports::is_init(source.path),
        is_library: source.is_library,
        version: bundled.as_ref().and_then(|(version, _)| *version),
        is_typing_stub: bundled.is_some_and(|(_, inside)| inside.starts_with("typing")),
        frame: Frame::default(),
        excused: Excused::default(),
        tests: TypeTests::default(),
        instance_tests: FxHashMap::default(),
        suite_end: 0,
        nonlocals: FxHashSet::default(),
        refilled: FxHashSet::default(),
        annotations: FxHashMap::default(),
        tables: FxHashMap::default(),
        framework: Framework::at_home_in(source.path).filter(|_| source.is_library),
        is_for_checkers: false,
        is_hidden_from_checkers: false,
        typing: FxHashMap::default(),
        origins: FxHashMap::default(),
        exported: None,
        namespaces: Vec::new(),
        opened: Vec::new(),
        literals: FxHashMap::default(),
        last_overload: None,
        statement_end: 0,
        depth: 0,
        is_too_deep: false,
    };
    lowering.body(parsed.syntax().as_module().map_or(&[], |module| &module.body));
    lowering.open_up_named();
    lowering.settle_exports();
    lowering.settle_refills();
    let Lowering { mut out, is_too_deep, .. } = lowering;
    if is_too_deep {
        // Dropping the tree would recurse as deep as it is.
        std::mem::forget(parsed);
        return Err(Refusal::TooDeep);
    }
    let blanked = recovered.iter().flat_map(|recovered| &recovered.blanked);
    for error in blanked.clone().map(|(_, error)| error).chain(parsed.errors().first()) {
        let place = span(&error.location);
        let token = source
            .text
            .get(place.range())
            .and_then(|text| text.split_whitespace().next())
            .filter(|token| token.len() < 40);
        out.syntax_error(place, token.unwrap_or_default(), error.error.to_string());
    }
    blanked.for_each(|(statement, _)| out.note_unparsed(source.text, *statement));
    if !parsed.errors().is_empty() {
        out.give_up(source.text);
    }
    Ok(out.finish())
}

/// The parser grows its stack without limit, so the worst of inputs is refused before it.
fn nests_too_deep(text: &str) -> bool {
    let count = |a, b, c| memchr::memchr3_iter(a, b, c, text.as_bytes()).count();
    let (mut brackets, mut signs) = (0usize, 0usize);
    count(b'(', b'[', b'{').max(count(b'-', b'+', b'~')) > MAX_DEPTH
        && text.bytes().any(|byte| {
            match byte {
                b'(' | b'[' | b'{' => brackets += 1,
                b')' | b']' | b'}' => brackets = brackets.saturating_sub(1),
                b'-' | b'+' | b'~' => signs += 1,
                b' ' => {}
                _ => signs = 0,
            }
            brackets.max(signs) > MAX_DEPTH
        })
}

impl<'a> Lowering<'a> {
    /// Runs `lower` one level further down, unless that is past the limit.
    pub fn nested(&mut self, lower: impl FnOnce(&mut Self) -> ExprId) -> ExprId {
        self.is_too_deep |= self.depth >= MAX_DEPTH;
        if self.is_too_deep {
            return ExprId::UNKNOWN;
        }
        self.depth += 1;
        let result = lower(self);
        self.depth -= 1;
        result
    }

    pub fn source(&self, node: &impl Ranged) -> &'a str {
        self.text.get(span(node).range()).unwrap_or_default()
    }

    pub fn scope_kind(&self) -> ScopeKind {
        self.out[self.out.scope].kind
    }

    /// Binds a name in the present scope, or in the one that `global` or `nonlocal` names.
    pub fn bind(&mut self, mut def: Def) -> DefId {
        self.tests.forget(&def.name);
        if let Some(&(_, scope)) = self.frame.redirected.iter().find(|(name, _)| *name == def.name) {
            if let Some(Origin::Variable { is_constant }) = self.origins.get_mut(&def.name) {
                *is_constant = false;
            }
            return self.out.define_in(scope, def);
        }
        let kind = self.scope_kind();
        let origin = match def.kind {
            _ if kind != ScopeKind::Module || self.is_library => None,
            DefKind::Function => Some(Origin::Function),
            DefKind::Class => Some(Origin::Class),
            DefKind::Variable => {
                let is_literal =
                    ["int", "float", "str"].iter().any(|class| self.literals.get(class) == def.value.as_ref());
                Some(Origin::Variable { is_constant: is_literal && !self.origins.contains_key(&def.name) })
            }
            _ => None,
        };
        // What stands in for a failed import is meant to be its like.
        if let Some(origin) = origin.filter(|_| !matches!(self.origins.get(&def.name), Some(Origin::Import { .. }))) {
            self.origins.insert(def.name.clone(), origin);
        }
        // A stub has no order of execution.
        if !self.is_stub && kind != ScopeKind::Block {
            def.visible_from = self.frame.loop_start.unwrap_or(self.statement_end);
        }
        if kind == ScopeKind::Class && def.kind == DefKind::Variable {
            def.flags |= Flags::STATIC;
        }
        let id = self.out.define(def);
        self.note_assignment(id);
        id
    }

    pub fn bind_variable(&mut self, name: &str, at: Span, value: ExprId) -> DefId {
        self.bind(Def { value: Some(value), ..Def::new(name, DefKind::Variable, at) })
    }

    /// Decides what a star import of this module brings in.
    fn settle_exports(&mut self) {
        let (listed, is_complete) =
            self.exported.take().map_or((None, false), |(names, is_complete)| (Some(names), is_complete));
        if listed.is_some() {
            self.out.note(Topic::ListsExports, "");
        }
        for def in self.out.defs.built().iter_mut().filter(|def| def.scope == ScopeId::FILE) {
            match &listed {
                Some(names) if names.contains(&*def.name) => {
                    def.flags = def.flags.without(Flags::PRIVATE) | Flags::EXPORTED
                }
                Some(_) if is_complete => def.flags |= Flags::PRIVATE,
                None if def.name.starts_with('_') => def.flags |= Flags::PRIVATE,
                _ => {}
            }
        }
    }
}
