//! Lowers oxc's tree to facts. A file has three fixed scopes: its own, its exports, and what it makes global.

mod calls;
mod classes;
mod declarations;
mod dynamic;
mod expressions;
mod functions;
mod guards;
mod jsdoc;
mod literals;
mod modules;
mod prototypes;
mod statements;
mod types;

pub use expressions::ELEMENT;
use oxc_allocator::Allocator;
use oxc_ast::ast::Program;
use oxc_ast_visit::Visit;
use rustc_hash::{FxHashMap, FxHashSet};

use super::host_types::Host;
use super::parse;
use crate::lang::facts::{
    Def, DefId, DefKind, Doubt, Excuse, ExprId, Facts, Flags, Marks, Name, Namespaces, Node, ScopeId, ScopeKind, Span,
};
use crate::lang::narrowing::TypeTests;
use crate::lang::notes::Topic;
use crate::lang::{Builder, Source};
use crate::syntax::{Refusal, component};

pub const EXPORTS: ScopeId = ScopeId(1);
pub const GLOBALS: ScopeId = ScopeId(2);

/// The definition in `EXPORTS` that holds what `module.exports =` or `export =` gives.
pub const ASSIGNED: &str = "module.exports";

/// The members that stand for a call signature and a construct signature.
pub const CALL: &str = "__call";
pub const CONSTRUCT: &str = "__new";

/// What `this` is.
#[derive(Clone, Copy, Default)]
enum This {
    #[default]
    Unknown,
    Instance(DefId),
    Class(DefId),
    /// An instance of this type.
    Declared(ExprId),
}

/// What is gathered within one function.
#[derive(Default)]
struct Frame {
    /// A value of the declared type of its result.
    expected_result: ExprId,
    /// It returns a test of a type, from which TypeScript infers a type guard.
    may_guard: bool,
    returned: Vec<ExprId>,
}

#[derive(Default)]
struct Extractor {
    facts: Builder,
    is_typed: bool,
    is_declaration: bool,
    is_library: bool,
    /// TypeScript's own declarations or those of Node, which define what others add to.
    host: Option<Host>,
    is_svelte: bool,
    /// Assigning to an undeclared name is an error.
    is_strict: bool,
    is_esm: bool,
    is_commonjs: bool,
    /// Inside a `try`, where a module may be optional.
    is_trying: bool,
    /// Inside `declare global` or `declare module`, where interfaces add to ones declared elsewhere.
    is_augmenting: bool,
    /// The scope of the conditional type that an `infer` here belongs to.
    inferring: Option<ScopeId>,
    /// The value of the latest `new`.
    constructed: Option<ExprId>,
    this: This,
    frame: Frame,
    tests: TypeTests,
    /// Each test of a plain variable whose outcome can be followed, by where it ends: the variable and the class.
    followed_tests: FxHashMap<u32, (String, ExprId)>,
    /// Where the calls end that stand in a condition.
    tested_calls: FxHashSet<u32>,
    /// A value of the type that is declared for the function that is about to be lowered.
    expected_function: ExprId,
    /// One expression serves for each built-in class, and one for its literals.
    builtins: FxHashMap<(&'static str, bool), ExprId>,
    /// The tags of each doc comment of plain JavaScript, by where the comment starts.
    tags: FxHashMap<u32, Vec<jsdoc::Tag>>,
    /// The names in documented types.
    documented: Vec<ExprId>,
    /// The doc comments, by the offset of what follows each.
    docs: FxHashMap<u32, Span>,
    /// Where the statement or member that is being lowered starts.
    item_start: u32,
    /// The names declared so far, outside classes.
    declared: FxHashMap<(ScopeId, Name), Vec<DefId>>,
    assigned: Vec<(Name, ScopeId, Span)>,
    /// Variables of plain JavaScript that some code so far assigns, and so any call may.
    reassigned: FxHashSet<Name>,
    /// Names that the file tests with `typeof`.
    probed: FxHashSet<Name>,
    /// Where the `require` declarations start that bind a name which is tested. All their names may be optional.
    tested_imports: FxHashSet<u32>,
    /// Names bound to a whole module.
    modules: FxHashSet<Name>,
    /// Functions that are used as classes.
    constructors: FxHashSet<Name>,
    /// Names whose object may get members out of sight.
    escaped: FxHashSet<Name>,
    /// Members assigned on something other than `this`.
    overwritten: FxHashSet<Name>,
}

pub fn extract(source: &Source, is_typescript: bool) -> Result<Facts, Refusal> {
    let suffix = source.path.extension().and_then(|suffix| suffix.to_str()).unwrap_or_default();
    let scripts = matches!(suffix, "vue" | "svelte").then(|| component::scripts(source.text));
    let (text, dialect) = match &scripts {
        Some(scripts) => (scripts.code.as_str(), scripts.dialect),
        None => (source.text, parse::dialect(source.path, is_typescript)),
    };
    let arena = Allocator::default();
    let parsed = parse::parse(&arena, text, dialect)?;
    let recovered = (!parsed.is_whole && !source.is_library).then(|| parse::recover(text, dialect)).flatten();
    let (text, parsed) = match &recovered {
        Some(recovered) => (&*recovered.text, parse::parse(&arena, &recovered.text, dialect)?),
        None => (text, parsed),
    };
    let blanked = recovered.as_ref().map_or(&[][..], |recovered| &recovered.blanked);
    let program = &parsed.tree.program;
    let is_esm = scripts.is_some()
        || matches!(suffix, "mjs" | "mts")
        || program.body.iter().any(|statement| statement.is_module_declaration());
    let mut extractor = Extractor {
        is_typed: dialect.is_typescript(),
        is_declaration: dialect.is_typescript_definition(),
        is_library: source.is_library,
        host: Host::of(source.path).filter(|_| source.is_library),
        is_svelte: suffix == "svelte",
        is_strict: is_esm || dialect.is_typescript() || program.has_use_strict_directive(),
        is_esm,
        is_commonjs: matches!(suffix, "cjs" | "cts"),
        ..Extractor::default()
    };
    extractor.facts.add_scope(ScopeKind::Module, None);
    extractor.facts.add_scope(ScopeKind::Module, Some(ScopeId::FILE));
    extractor.facts.problems.extend(parsed.problem);
    extractor.facts.problems.extend(blanked.iter().map(|(_, problem)| problem.clone()));
    if !parsed.is_whole {
        extractor.facts.give_up(source.text);
        return Ok(extractor.facts.finish());
    }
    for name in scripts.iter().flat_map(|scripts| &scripts.type_parameters) {
        extractor.probed.insert(name.into());
    }
    extractor.read_comments(program);
    extractor.read_tags(program);
    extractor.find_constructors(text);
    extractor.visit_statements(&program.body);
    extractor.settle_exports(program);
    for (statement, problem) in blanked {
        extractor.facts.note_unparsed(source.text, *statement);
        extractor.facts.doubt(EXPORTS, Doubt::Silent(Excuse::Unparsed));
        // A template's placeholders may stand for any code.
        if !problem.proved {
            extractor.facts.doubt(ScopeId::FILE, Doubt::Silent(Excuse::Unparsed));
        }
    }
    Ok(extractor.finish())
}

fn at(span: oxc_span::Span) -> Span {
    Span { start: span.start, end: span.end }
}

impl Extractor {
    fn read_comments(&mut self, program: &Program) {
        let mut parts = 0;
        for comment in &program.comments {
            let text = comment.content_span().source_text(program.source_text).trim();
            let (directive, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
            let listed = rest.split([',', '\n']).filter_map(|item| item.trim_start().split([':', ' ']).next());
            match directive {
                "global" | "globals" if comment.is_block() => self.probed.extend(listed.map(Name::from)),
                "eslint-env" => listed.for_each(|name| self.facts.note(Topic::Environment, name)),
                "@ts-check" => self.facts.note(Topic::AsksForCheck, ""),
                "@ts-nocheck" => self.is_typed = false,
                "/" if rest.starts_with("<reference types") => {
                    self.facts.note(Topic::ReferencesTypes, rest.split(['"', '\'']).nth(1).unwrap_or_default());
                }
                "/" if rest.starts_with("<reference path") => parts += 1,
                _ if comment.is_jsdoc() => drop(self.docs.insert(comment.attached_to, at(comment.span))),
                _ => {}
            }
        }
        // A package that is put together from many parts has most of each interface in them.
        self.is_augmenting = self.is_declaration && parts > 2 && self.host.is_none();
    }

    fn declare_in(&mut self, scope: ScopeId, def: Def) -> DefId {
        let key = (scope, def.name.clone());
        let id = self.facts.define_in(scope, def);
        if !key.1.is_empty() {
            self.declared.entry(key).or_default().push(id);
        }
        id
    }

    fn declare(&mut self, def: Def) -> DefId {
        self.declare_in(self.facts.scope, def)
    }

    /// The definitions so far that `name` means in `scope`.
    fn lookup(&self, name: &str, scope: ScopeId) -> &[DefId] {
        let found = self.facts.outward(scope).find_map(|scope| self.declared.get(&(scope, name.into())));
        found.map_or(&[], Vec::as_slice)
    }

    /// Where a `var` goes.
    fn hoisting_scope(&self) -> ScopeId {
        let holds_vars = |&scope: &ScopeId| self.facts[scope].kind != ScopeKind::Block;
        self.facts.outward(self.facts.scope).find(holds_vars).unwrap_or(ScopeId::FILE)
    }

    fn within<T>(&mut self, scope: ScopeId, lower: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.facts.scope, scope);
        let result = lower(self);
        self.facts.scope = outer;
        result
    }

    fn in_block<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.facts.scope;
        let block = self.facts.add_scope(ScopeKind::Block, Some(outer));
        self.within(block, lower)
    }

    fn document(&mut self, def: DefId) {
        if let Some(doc) = self.docs.remove(&self.item_start) {
            self.facts[def].detail_mut().doc = Some(doc);
        }
    }

    fn builtin(&mut self, class: &'static str) -> ExprId {
        *self.builtins.entry((class, false)).or_insert_with(|| self.facts.builtin(class))
    }

    fn literal(&mut self, class: &'static str) -> ExprId {
        *self.builtins.entry((class, true)).or_insert_with(|| self.facts.literal(class))
    }

    fn implied_name(&mut self, name: &str, spaces: Namespaces) -> ExprId {
        let scope = self.facts.scope;
        self.facts.synthetic(Node::Name { name: name.into(), scope, spaces })
    }

    fn finish(mut self) -> Facts {
        self.settle_documented();
        let is_optional = |def: &&Def| def.kind == DefKind::Import && self.tested_imports.contains(&def.extent.start);
        let optional: Vec<ExprId> = self.facts.defs.iter().filter(is_optional).filter_map(|def| def.value).collect();
        for value in optional {
            if matches!(self.facts[value].node, Node::Member { spaces: Namespaces::VALUE, .. }) {
                self.facts.mark(value, Marks::QUIET);
            }
        }
        self.settle_assignments();
        self.settle_escapes();
        self.merge_interfaces();
        for expr in self.facts.exprs.built().iter_mut().filter(|_| !self.probed.is_empty()) {
            if matches!(&expr.node, Node::Name { name, .. } if self.probed.contains(name)) {
                expr.marks |= Marks::QUIET;
            }
        }
        let traits = [
            (Topic::Typed, self.is_typed),
            (Topic::Script, !self.is_esm && !self.is_commonjs),
            (Topic::IsOwnDefault, !self.is_esm || self.is_declaration),
        ];
        traits.iter().filter(|(_, holds)| *holds).for_each(|(topic, _)| self.facts.note(*topic, ""));
        self.facts.notes.sort();
        self.facts.notes.dedup();
        self.facts.finish()
    }

    /// A variable that is assigned again may hold anything, unless a type checker holds it to its first value.
    fn settle_assignments(&mut self) {
        let mut seen = FxHashSet::default();
        for (name, scope, span) in std::mem::take(&mut self.assigned) {
            let variable = Def { spaces: Namespaces::VALUE, ..Def::new(&name, DefKind::Variable, span) };
            match self.lookup(&name, scope).first().copied() {
                Some(def) if self.is_typed && self.facts[def].kind != DefKind::Function => {}
                Some(def) if seen.insert(def) => {
                    let home = self.facts[def].scope;
                    self.facts.define_in(home, variable);
                }
                None if !self.is_strict => drop(self.facts.define_in(GLOBALS, variable)),
                _ => {}
            }
        }
    }

    /// Each interface of one name in one scope adds to the class of that name, or else to the first of them.
    fn merge_interfaces(&mut self) {
        let mut merged: Vec<_> = self.declared.values().filter(|defs| defs.len() > 1).cloned().collect();
        merged.sort();
        for mut defs in merged {
            defs.retain(|&def| self.facts[def].kind == DefKind::Class);
            defs.sort_by_key(|&def| self.facts[def].spaces == Namespaces::TYPE);
            for &other in defs.iter().skip(1) {
                if self.facts[other].spaces == Namespaces::TYPE {
                    let base = self.facts.synthetic(Node::Def(other));
                    self.facts[defs[0]].detail_mut().bases.push(base);
                }
            }
        }
    }

    fn flag(&mut self, def: DefId, flags: Flags) {
        self.facts[def].flags |= flags;
    }
}
