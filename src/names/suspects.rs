//! The cheap half of judging a file: what does not resolve by following its own references. It never sweeps the project.

use std::collections::BTreeSet;

use super::calls::ArgumentError;
use super::members::is_bundled;
use super::resolver::{Lookup, Resolver, language, policy};
use super::value::Value;
use crate::lang::facts::{
    Arguments, DefKind, Doubt, Excuse, ExprId, KeyUse, Marks, Node, Passing, Problem, ScopeKind, Span,
};
use crate::lang::{DefRef, ExprRef, File, Miss};

#[derive(Clone)]
pub enum Fault<'i> {
    Problem(&'i Problem),
    Name,
    Member(Value<'i>),
    /// A key that these types lack.
    Key(Value<'i>, KeyUse),
    /// A member or function that its library has removed, with its owner if it has one, and what to do about it.
    Removed(Option<Value<'i>>, String),
    Module,
    /// A call on a receiver of unknown type.
    Method,
    Call {
        callee: ExprRef<'i>,
        argument_error: ArgumentError,
    },
    NotCallable(String),
    NotIterable(String),
}

#[derive(Clone)]
pub struct Suspect<'i> {
    pub at: ExprRef<'i>,
    pub name: &'i str,
    pub fault: Fault<'i>,
    pub doubt: Option<Doubt>,
}

impl Suspect<'_> {
    /// Equal for the same suspicion in two versions of the project.
    pub fn key(&self) -> (String, String, Option<Doubt>, bool) {
        let kind = match &self.fault {
            Fault::Problem(problem) => problem.message.clone(),
            Fault::Name => "name".into(),
            Fault::Member(owner) | Fault::Key(owner, _) => super::wording::owner(owner),
            Fault::Removed(..) => "removed".into(),
            Fault::Module => "module".into(),
            Fault::Method => "method".into(),
            Fault::Call { argument_error, .. } => super::wording::argument_error(self.name, argument_error),
            Fault::NotCallable(what) | Fault::NotIterable(what) => what.clone(),
        };
        (self.name.to_owned(), kind, self.doubt, self.at.get().marks.has(Marks::DOUBTFUL))
    }
}

impl<'i> Resolver<'i> {
    pub fn suspects(&self, file: &'i File) -> Vec<Suspect<'i>> {
        self.suspects_among(file, |_| true)
    }

    pub fn suspects_among(&self, file: &'i File, is_wanted: impl Fn(ExprId) -> bool) -> Vec<Suspect<'i>> {
        let problem = |problem: &'i Problem| Suspect {
            at: file.expr(ExprId::UNKNOWN),
            name: &problem.symbol,
            fault: Fault::Problem(problem),
            doubt: (!problem.proved).then_some(Doubt::Warn(Excuse::Dynamic)),
        };
        let judged = file
            .facts
            .expr_ids()
            .filter(|&id| is_wanted(id))
            .map(|id| file.expr(id))
            .filter(|expr| !expr.get().marks.has(Marks::QUIET));
        let open =
            judged.filter_map(|expr| self.suspect(expr)).filter(|it| !matches!(it.doubt, Some(Doubt::Silent(_))));
        file.facts.problems.iter().map(problem).chain(open).collect()
    }

    /// The suspects that bear one of these names or pass an argument by one, and the file's problems.
    pub fn suspects_named(&self, file: &'i File, names: &BTreeSet<&str>) -> Vec<Suspect<'i>> {
        let passes = |node: &Node| matches!(node, Node::Call { arguments, .. } if arguments.keywords().any(|(keyword, _)| names.contains(keyword.as_str())));
        self.suspects_among(file, |id| {
            subject_of(file.expr(id)).is_some_and(|name| names.contains(name)) || passes(&file.facts[id].node)
        })
    }

    /// Each name that was not found, or whose call does not fit, and that draws no finding.
    pub fn excused(&self, file: &'i File, is_wanted: impl Fn(ExprId) -> bool) -> Vec<(Suspect<'i>, Excuse)> {
        let is_written = |at: &ExprRef| is_wanted(at.id) && at.get().span != Span::default();
        let excused = |suspect: Suspect<'i>| {
            let start = suspect.at.get().span.start;
            let excuse = match suspect.doubt {
                // A field of an unknown value is no suspect: nothing was looked for.
                Some(Doubt::Silent(Excuse::UnknownReceiver)) => return None,
                Some(Doubt::Silent(excuse)) => excuse,
                _ if file.facts.unparsed.iter().any(|span| span.contains(start)) => Excuse::Unparsed,
                _ if suspect.at.get().marks.has(Marks::QUIET) => Excuse::Guarded,
                _ => self.weigh(&suspect).filter(|doubt| matches!(doubt, Doubt::Silent(_)))?.excuse(),
            };
            Some((suspect, excuse))
        };
        let written = file.facts.expr_ids().map(|id| file.expr(id)).filter(is_written);
        written.filter_map(|at| self.suspect(at)).filter_map(excused).collect()
    }

    fn suspect(&self, at: ExprRef<'i>) -> Option<Suspect<'i>> {
        let (file, expr) = (at.file, at.get());
        let missing = || match self.lookup(at) {
            Lookup::Missing(doubt) => Some(doubt),
            Lookup::Found { .. } => None,
        };
        let (name, fault, doubt): (&str, _, _) = match &expr.node {
            Node::Name { name, .. } => (name, Fault::Name, missing()?),
            Node::Module(import) => (import, Fault::Module, missing()?),
            Node::Key { of, name, usage } => {
                let doubt = missing()?;
                (name, Fault::Key(self.holders_of_keys(file, &self.value(file, *of), *usage), *usage), doubt)
            }
            Node::Member { of, name, .. } if let Some(removed) = self.removed_member(at, *of, name) => {
                (name, removed, None)
            }
            Node::Member { of, name, .. } => match missing()? {
                Some(Doubt::Silent(Excuse::UnknownReceiver))
                    if expr.marks.has(Marks::CALLED) && !self.is_undefined(file.expr(*of)) =>
                {
                    (name, Fault::Method, Some(Doubt::WarnIfNowhere(Excuse::UnknownReceiver)))
                }
                doubt => (name, Fault::Member(self.owner(file, *of)), doubt),
            },
            Node::Call { callee, arguments } => return self.suspect_call(at, file.expr(*callee), arguments),
            Node::Iterate(of) if let Node::Call { callee, .. } = file.facts[*of].node => {
                // An extractor marks a call as iterated only if it is written like a mapping's lookup with no default.
                let Value::Function(lookup) = self.value(file, callee) else { return None };
                let owner = lookup.context.receiver.as_ref()?.class;
                let is_mapping = policy(file).indexer.is_some() && is_bundled(owner) && lookup.defs.len() > 1;
                let fault = Fault::NotIterable("empty for a missing key, having no default".into());
                (file.facts[callee].name().filter(|_| is_mapping)?, fault, Some(Doubt::Warn(Excuse::KeyPresent)))
            }
            Node::Iterate(of) => {
                let what = self.plain_constant(file.expr(*of), policy(file).scalars)?;
                (file.facts[*of].name()?, Fault::NotIterable(what), None)
            }
            _ => return None,
        };
        Some(Suspect { at, name, fault, doubt })
    }

    fn removed_member(&self, at: ExprRef<'i>, of: ExprId, name: &str) -> Option<Fault<'i>> {
        if !language(at.file).may_be_removed(name) || self.lookup(at).defs().iter().any(|def| !def.file.is_library) {
            return None;
        }
        let owner = self.owner(at.file, of);
        let mro: Vec<DefRef> =
            owner.as_object().map(|(it, _)| self.mro(it, None).classes().collect()).unwrap_or_default();
        let module = if let Value::Module(module) = &owner { Some(&**module) } else { None };
        let used = Miss { at, name, class: mro.first().copied(), mro: &mro, module, is_documented: false, doubt: None };
        let advice = format!("use {}", language(at.file).replacement(&used, self.files)?);
        Some(Fault::Removed(Some(owner), advice))
    }

    /// What a function says when it is there only to say that it is gone.
    fn removal_notice(&self, callee: &Value<'i>) -> Option<String> {
        let Value::Function(function) = callee else { return None };
        let def = function.defs.first().filter(|_| function.defs.iter().all(|def| def.get().function().is_removed))?;
        let text = self.files.text(def.file)?;
        let notice = text.get(def.get().detail().doc?.range())?.split_whitespace().collect::<Vec<_>>().join(" ");
        Some(format!("the library says {notice}"))
    }

    fn is_undefined(&self, expr: ExprRef<'i>) -> bool {
        matches!(self.lookup(expr), Lookup::Missing(None))
    }

    fn suspect_call(&self, at: ExprRef<'i>, callee: ExprRef<'i>, arguments: &Arguments) -> Option<Suspect<'i>> {
        let suspect = |fault| Some(Suspect { at, name: name_of(callee)?, fault, doubt: None });
        if callee.get().marks.has(Marks::QUIET) && callee.get().span == Default::default() {
            return None;
        }
        if let Some(what) = self.plain_constant(callee, policy(at.file).constants) {
            return suspect(Fault::NotCallable(what));
        }
        let value = self.value(at.file, callee.id);
        if let Some(notice) = self.removal_notice(&value) {
            return suspect(Fault::Removed(None, notice));
        }
        let mut argument_errors = Vec::new();
        for signature in self.signatures(&value)? {
            let refused = || {
                let mut keywords = arguments.keywords().filter(|_| signature.takes(Passing::KeywordRest));
                let (name, span) = keywords.find(|(name, _)| self.refusal(&signature, name, at.file).is_some())?;
                Some(ArgumentError::UnknownKeyword(name.clone(), *span))
            };
            argument_errors.push(signature.argument_error(arguments).or_else(refused)?);
        }
        // A keyword is to blame only if no overload takes it.
        let is_everywhere =
            |argument_error: &&ArgumentError| argument_errors.iter().all(|other| other == *argument_error);
        let is_count = |argument_error: &&ArgumentError| !matches!(argument_error, ArgumentError::UnknownKeyword(..));
        let nearness = |argument_error: &&ArgumentError| match argument_error {
            ArgumentError::TooMany { most, given } => given - most,
            ArgumentError::Lacks(names) => names.len(),
            _ => 0,
        };
        let nearest = || argument_errors.iter().filter(is_count).min_by_key(nearness);
        let argument_error = argument_errors.iter().find(is_everywhere).or_else(nearest).or(argument_errors.last())?;
        suspect(Fault::Call { callee, argument_error: argument_error.clone() })
    }

    /// The class of a variable that is only ever given a literal of one of these classes, or nothing.
    fn plain_constant(&self, expr: ExprRef<'i>, classes: &[&str]) -> Option<String> {
        if classes.is_empty() || expr.get().marks.has(Marks::OPAQUE) {
            return None;
        }
        let lookup = self.lookup(expr);
        let what = match lookup.value() {
            Value::Nothing => "empty".to_owned(),
            Value::Object(object) if classes.contains(&&*object.class.get().name) => {
                format!("of type `{}`", object.class.get().name)
            }
            _ => return None,
        };
        let is_plain = |def: &DefRef| {
            let (facts, def) = (&def.file.facts, def.get());
            let is_literal =
                def.value.is_some_and(|value| matches!(facts[value].node, Node::Literal(_) | Node::Nothing));
            let is_member = facts[def.scope].kind == ScopeKind::Class;
            let is_alone = facts.named(def.scope, &def.name).len() == 1;
            def.kind == DefKind::Variable && is_literal && is_alone && !is_member && def.declared.is_none()
        };
        let origins = self.origins(&lookup);
        (!origins.is_empty() && origins.iter().all(is_plain)).then_some(what)
    }

    /// The packages that a file imports and that are neither standard, local nor installed.
    pub fn uninstalled(&self, file: &'i File) -> Vec<(String, ExprRef<'i>)> {
        let package = |expr: ExprRef<'i>| match &expr.get().node {
            Node::Module(import) => match language(file).locate(import, file, self.files) {
                crate::lang::Located::Uninstalled(package) => Some((package, expr)),
                _ => None,
            },
            _ => None,
        };
        file.facts.expr_ids().filter_map(|id| package(file.expr(id))).collect()
    }
}

/// The name that a suspect at this expression would bear.
fn subject_of(expr: ExprRef<'_>) -> Option<&str> {
    match &expr.get().node {
        Node::Module(import) => Some(import),
        Node::Call { callee: of, .. } | Node::Iterate(of) | Node::Apply { of, .. } => subject_of(expr.file.expr(*of)),
        _ => expr.get().name(),
    }
}

/// The identifier by which something is called.
fn name_of(callee: ExprRef<'_>) -> Option<&str> {
    match callee.get().node {
        Node::Apply { of, .. } => name_of(callee.file.expr(of)),
        _ => callee.get().name(),
    }
}
