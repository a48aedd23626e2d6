//! The walk over a file, and the uses of names that it finds.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::shapes::{self, spelling};
use super::{CallsOnly, reach, signatures};
use crate::lang::facts::{Arguments, DefId, Doubt, Excuse, ExprId, Facts, Namespaces, Node, ScopeId, ScopeKind, Span};
use crate::lang::notes::Topic;
use crate::lang::{Builder, Source};
use crate::project::Lang;
use crate::project::text::words;
use crate::syntax::Refusal;
use crate::syntax::cst::{Parsed, Syntax};

/// A statement may be loose, or stand where the language wants a function around it.
const FRAMES: [[&str; 2]; 4] = [["", "\n;"], ["void _() {", "\n;}"], ["fun _() {", "\n}"], ["class _ {", "\n}"]];

pub const UNREAD: Doubt = Doubt::WarnIfNowhere(Excuse::Unread);

/// What holds inside a node.
#[derive(Clone, Copy, Default)]
pub struct Frame {
    /// Where names are looked up from. It never leads to the file's own scope, as other files may overload that.
    pub scope: ScopeId,
    /// Where definitions go.
    pub home: ScopeId,
    pub this: Option<ExprId>,
    /// Inside an outermost function or initialiser that parsed, for which `bindings` and `locals` hold.
    pub is_in_unit: bool,
    /// Whether the lookup of a bare name meets every function that it may mean.
    pub sees_overloads: bool,
    pub is_conditional: bool,
    pub is_broken: bool,
}

pub struct Lowering<'t> {
    pub dialect: &'t CallsOnly,
    text: &'t str,
    pub out: Builder,
    /// How many `#if`s are open, in C# and Swift, whose grammars do not nest what they enclose.
    pub directives: u32,
    /// The names of definitions, which are no uses.
    pub defined: FxHashSet<Span>,
    /// How often each name may be bound or narrowed in the present unit.
    pub bindings: FxHashMap<&'t str, u32>,
    /// The unit's variables that are bound just once, and where each is in reach.
    pub locals: FxHashMap<&'t str, (DefId, Range<u32>)>,
}

pub fn extract(dialect: &CallsOnly, source: &Source) -> Result<Facts, Refusal> {
    let parsed = Parsed::completed(dialect.lang, source.text, &FRAMES)?;
    let mut lowering = Lowering {
        dialect,
        text: source.text,
        out: Builder::default(),
        directives: 0,
        defined: FxHashSet::default(),
        bindings: FxHashMap::default(),
        locals: FxHashMap::default(),
    };
    lowering.walk(parsed.root());
    let mut out = lowering.out;
    out.unparsed = parsed.root().unparsed();
    for id in out.def_ids() {
        let is_open = out[out[id].scope].kind == ScopeKind::Class && out[out[id].scope].doubt.is_some();
        if let Some(detail) = out[id].detail.as_mut().filter(|_| is_open) {
            detail.parameters = None;
        }
    }
    Ok(out.finish())
}

impl<'t> Lowering<'t> {
    fn walk(&mut self, root: Syntax<'t>) {
        let scope = self.out.add_scope(ScopeKind::Block, None);
        if root.has_error() {
            self.out.doubt(scope, UNREAD);
            self.out.doubt(ScopeId::FILE, Doubt::WarnIfNowhere(Excuse::Unparsed));
        }
        // In C, macros cause errors that stay where they are. Elsewhere an error may move members out of their class.
        let is_broken = root.has_error() && !self.dialect.is_c();
        let outermost = Frame { scope, is_broken, sees_overloads: true, ..Frame::default() };
        let mut around: Vec<(Syntax, Frame)> = Vec::new();
        let mut before = [""; 2];
        for node in root.descendants().filter(|node| !node.kind().contains("comment")) {
            while around.last().is_some_and(|(outer, _)| *outer != node.parent())
                && !node.parent().kind().contains("comment")
            {
                around.pop();
            }
            let mut frame = around.last().map_or(outermost, |(_, frame)| *frame);
            if let Some(import) = (self.dialect.import)(node) {
                self.out.note(Topic::Includes, import);
            }
            if !self.dialect.is_c() && matches!(node.kind(), "preproc_if" | "preproc_endif" | "directive") {
                let word = words(node.text()).next();
                self.directives =
                    (self.directives + u32::from(word == Some("if"))).saturating_sub(u32::from(word == Some("endif")));
            }
            if node.tokens().next().is_none() {
                self.leaf(node, before, &frame);
                before = [before[1], node.text()];
                continue;
            }
            reach::note(self.dialect.lang, node, &mut self.out);
            if node.first().exists() && (self.dialect.is_open)(node) {
                frame.scope = self.doubtful(frame.scope, UNREAD);
                frame.this = frame.this.filter(|_| self.dialect.lang != Lang::Kotlin);
            }
            let is_guard = || node.has("#ifndef") && node.parent() == root;
            frame.is_conditional |= matches!(node.kind(), "preproc_if" | "preproc_ifdef") && !is_guard();
            frame.is_broken |= node.is("ERROR");
            frame.this = frame.this.filter(|_| !node.is("anonymous_function"));
            self.declare(node, &mut frame);
            around.push((node, frame));
        }
    }

    fn doubtful(&mut self, parent: ScopeId, doubt: Doubt) -> ScopeId {
        let scope = self.out.add_scope(ScopeKind::Block, Some(parent));
        self.out.doubt(scope, doubt);
        scope
    }

    pub fn start_unit(&mut self, unit: Syntax<'t>, frame: &mut Frame) {
        frame.is_broken |= unit.has_error();
        if frame.is_in_unit || frame.is_broken {
            return;
        }
        frame.is_in_unit = true;
        (self.bindings, self.locals) = Default::default();
        let names = unit.descendants().filter(|node| shapes::is_identifier(*node) && shapes::may_bind(*node));
        for name in names {
            *self.bindings.entry(spelling(name)).or_default() += 1;
        }
    }

    fn leaf(&mut self, node: Syntax<'t>, before: [&str; 2], frame: &Frame) {
        let name = spelling(node);
        if node.is("preproc_arg") {
            words(name).for_each(|word| self.out.note_dynamic_member(word));
            let pieces: Vec<&str> = name.split("##").collect();
            for pair in pieces.windows(2) {
                let pasted = words(pair[0]).last().into_iter().chain(words(pair[1]).next());
                pasted.for_each(|piece| self.out.note(Topic::Pastes, piece));
            }
        }
        let is_macro = node.parent().is("preproc_function_def");
        if !node.kind().ends_with("identifier") || name.is_empty() || (self.defined.contains(&node.span()) && !is_macro)
        {
            return;
        }
        // Kotlin's grammar takes `@Preview private fun Badge() {}` for a chain of calls.
        let is_declared = self.dialect.lang == Lang::Kotlin && before[1] == "fun";
        let call = shapes::call_of(node).filter(|_| !matches!(before[1], "@" | "#" | "~") && !is_declared);
        let is_on_self = matches!(before, ["this" | "self", "." | "->"]);
        if let Some(receiver) = shapes::receiver_of(node).and_then(|receiver| self.receiver(receiver, frame)) {
            let member = self.out.member(receiver, name, node, Namespaces::ANY);
            if let Some(call) = call {
                self.call(member, call, true, frame);
            }
        } else if let Some(call) =
            call.filter(|_| is_on_self || !matches!(before[1], "." | "?." | "->" | "::" | ".." | "?.."))
        {
            self.out.scope = match (frame.is_conditional, is_on_self) {
                (true, _) => self.doubtful(frame.scope, Doubt::WarnIfNowhere(Excuse::Environment)),
                (_, true) => self.doubtful(frame.scope, UNREAD),
                _ => frame.scope,
            };
            let callee = self.out.name(name, node, Namespaces::ANY);
            self.call(callee, call, frame.sees_overloads && !self.bindings.contains_key(name), frame);
        } else {
            self.out.note_dynamic_member(name);
            if node.parent().is("object_creation_expression") && node.role() == "type" {
                let class = self.named_type(node, frame);
                self.call(class, node.parent(), true, frame);
            }
        }
    }

    fn receiver(&mut self, node: Syntax, frame: &Frame) -> Option<ExprId> {
        if frame.is_broken {
            return None;
        }
        if shapes::is_this(node) {
            return frame.this.filter(|_| frame.is_in_unit);
        }
        let (local, reach) = self.locals.get(node.text()).filter(|_| frame.is_in_unit)?.clone();
        reach.contains(&node.span().start).then(|| self.out.synthetic(Node::Def(local)))
    }

    fn call(&mut self, callee: ExprId, call: Syntax, is_judged: bool, frame: &Frame) {
        // The standard library may overload a method, by an extension or in the root class.
        let may_be_standard = matches!(self.dialect.lang, Lang::CSharp | Lang::Kotlin | Lang::Swift)
            && self.out[callee].name().is_some_and(|name| self.dialect.library.has(name) || name == "copy");
        let arguments = match is_judged && frame.is_in_unit && !frame.is_broken && !may_be_standard {
            true => signatures::arguments(self.dialect.lang, call, self.text),
            false => Arguments::unknown(),
        };
        self.out.call(callee, arguments);
    }
}
