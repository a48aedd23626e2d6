//! Turns a suspect that no excuse covers into a finding.

use super::calls::{ArgumentError, Signature};
use super::resolver::{Resolver, language};
use super::suggest;
use super::suspects::{Fault, Suspect};
use super::value::Value;
use crate::lang::facts::{Def, DefKind, Doubt, Flags, KeyUse, Name, Namespaces, Node, Passing, ScopeKind};
use crate::lang::{DefRef, ExprRef, File, Located};
use crate::project::Lines;
use crate::report::text::counted;
use crate::report::{Finding, Fix, Rule, Severity};
use crate::syntax::suppressions;

pub fn owner(value: &Value) -> String {
    let describe = |part: &Value| match (part, part.as_object()) {
        (Value::Module(module), _) => format!("module `{}`", module.name),
        (Value::Namespace(body), _) => {
            format!("`{}`", body.get().owner.map_or("", |owner| &body.file.facts[owner].name))
        }
        (_, Some((object, _))) if object.class.get().name.is_empty() => nameless(object.class),
        (_, Some((object, _))) => {
            let name = format!("`{}{}`", package_prefix(object.class.file), object.class.get().name);
            if object.refinement.is_some() && object.spellings().is_none() {
                format!("this part of {name}")
            } else {
                name
            }
        }
        _ => "this value".to_owned(),
    };
    let mut parts: Vec<String> = value.alternatives().iter().map(describe).collect();
    parts.dedup();
    parts.join(" or ")
}

/// An object literal or a type literal, by the innermost definition that it stands in.
fn nameless(class: DefRef) -> String {
    let start = class.get().span.start;
    let is_around = |def: &&Def| !def.name.is_empty() && def.extent.start < start && def.extent.contains(start);
    match class.file.facts.defs.iter().filter(is_around).max_by_key(|def| def.extent.start) {
        Some(def) if def.kind == DefKind::Function => format!("the object in `{}`", def.name),
        Some(def) if def.declared.is_some_and(|it| matches!(class.file.facts[it].node, Node::Apply { .. })) => {
            format!("the type in `{}`", def.name)
        }
        Some(def) => format!("`{}{}`", package_prefix(class.file), def.name),
        None => format!("the object in {}", class.file.path.file_name().unwrap_or_default().display()),
    }
}

/// The function or the tag that a key is given to, with the keys that lead to it: `serve`, or `tls` of `serve`.
fn taker(at: ExprRef) -> Option<String> {
    match &at.get().node {
        Node::Key { of, .. } => match &at.file.facts[*of].node {
            Node::Key { name, .. } => Some(format!("`{name}` of {}", taker(at.file.expr(*of))?)),
            _ => taker(at.file.expr(*of)),
        },
        Node::Call { callee, .. } => Some(format!("`{}`", at.file.facts[*callee].name()?)),
        node => taker(at.file.expr(node.operands().next()?)),
    }
}

/// "polars." for a class of that installed package.
fn package_prefix(file: &File) -> String {
    let parts: Vec<_> = file.path.iter().filter_map(|part| part.to_str()).collect();
    let store = parts.iter().rposition(|part| matches!(*part, "site-packages" | "dist-packages" | "node_modules"));
    let package = store.and_then(|store| parts[store + 1..].iter().find(|part| !part.starts_with('@')));
    package
        .filter(|package| **package != "typescript")
        .and_then(|package| package.split('.').next())
        .map(|package| format!("{package}."))
        .unwrap_or_default()
}

pub fn argument_error(callee: &str, argument_error: &ArgumentError) -> String {
    match argument_error {
        ArgumentError::UnknownKeyword(keyword, _) => format!("`{callee}` takes no argument `{keyword}`"),
        ArgumentError::TooMany { most, given } => {
            format!("`{callee}` takes at most {}, and is given {given}", counted(*most, "positional argument"))
        }
        ArgumentError::Twice(name) => format!("`{callee}` is given `{name}` twice, by position and by keyword"),
        ArgumentError::Lacks(names) if names.iter().any(|name| name.is_empty()) => {
            format!("`{callee}` needs {}", counted(names.len(), "more argument"))
        }
        ArgumentError::Lacks(names) => format!("`{callee}` is not given `{}`", names.join("`, `")),
    }
}

impl<'i> Resolver<'i> {
    /// None if the project excuses the suspect. Suggestions are costly, so the caller may go without.
    pub fn finding(&self, suspect: &Suspect<'i>, path: &str, lines: &Lines, suggests: bool) -> Option<Finding> {
        let doubt = self.weigh(suspect);
        if matches!(doubt, Some(Doubt::Silent(_))) {
            return None;
        }
        let Suspect { at, name, .. } = *suspect;
        let file = at.file;
        let offset = at.get().span.start as usize;
        let place = |rule, message: String| lines.finding(rule, path, offset, name, message);
        let near = |name: &str, candidates: &dyn Fn() -> Vec<Name>| {
            if suggests { suggest::best(name, &candidates()) } else { Vec::new() }
        };
        let mut finding = match (&suspect.fault, &at.get().node) {
            (Fault::Problem(problem), _) => {
                lines.finding(problem.rule, path, problem.span.start as usize, name, &problem.message)
            }
            (Fault::Name, &Node::Name { scope, .. }) => match self.import_for(name, file) {
                Some(import) => place(Rule::MissingImport, format!("`{name}` is not imported"))
                    .with_typed_fix(Fix::AddImport(import)),
                None => Finding {
                    suggestions: near(name, &|| self.names_around(file.scope(scope))),
                    ..place(Rule::UndefinedName, format!("`{name}` is not defined"))
                },
            },
            (Fault::Member(value), _) if let Some(import) = self.import_of_extension(value, name, file) => {
                place(Rule::MissingImport, format!("the extension `{name}` is not imported"))
                    .with_typed_fix(Fix::AddImport(import))
            }
            (Fault::Member(value), _) => Finding {
                suggestions: near(name, &|| self.members_of(value)),
                owner: Some(owner(value).trim_matches('`').to_owned()),
                ..place(Rule::UnknownMember, format!("{} has no member `{name}`", owner(value)))
            },
            (Fault::Key(holders, usage), _) => {
                let is_given = matches!(usage, KeyUse::Argument | KeyUse::Attribute);
                let what = if *usage == KeyUse::Attribute { "prop" } else { "key" };
                let found = match taker(at).filter(|_| is_given) {
                    Some(taker) => place(Rule::UnknownArgument, format!("{taker} takes no {what} `{name}`")),
                    None => {
                        let rule = if is_given { Rule::UnknownArgument } else { Rule::UnknownMember };
                        place(rule, format!("{} has no {what} `{name}`", owner(holders)))
                    }
                };
                let keys = self.keys_of_holder(holders);
                match near(name, &|| keys.clone()) {
                    none if none.is_empty() && !keys.is_empty() => found.with_fix(format!("it has {}", some_of(keys))),
                    suggestions => Finding { suggestions, ..found },
                }
            }
            (Fault::Removed(value, advice), _) => {
                let from = value.as_ref().map_or("its library".to_owned(), owner);
                place(Rule::UnknownMember, format!("`{name}` was removed from {from}")).with_fix(advice)
            }
            (Fault::Method, _) => {
                place(Rule::UnknownMember, format!("nothing that guard can read has a method `{name}`"))
            }
            (Fault::Module, _) => {
                let Located::Absent { missing, present, .. } = language(file).locate(name, file, self.files) else {
                    return None;
                };
                let suggestions = near(&missing, &|| present.iter().map(Name::from).collect());
                // An import that a language wrote down in fields is not for people to read.
                let shown = if name.contains('\t') { missing.clone() } else { name.to_owned() };
                Finding {
                    suggestions,
                    symbol: missing,
                    ..place(Rule::UnknownModule, format!("there is no module `{shown}`"))
                }
            }
            (Fault::Call { callee, argument_error: wrong }, _) => {
                let signatures = self.signatures(&self.value(file, callee.id))?;
                match wrong {
                    ArgumentError::UnknownKeyword(keyword, span) => {
                        let taken =
                            |it| self.refusal(it, keyword, file).unwrap_or_else(|| it.keywords().cloned().collect());
                        let named = || signatures.iter().flat_map(taken).collect::<Vec<_>>();
                        let found = lines.finding(
                            Rule::UnknownArgument,
                            path,
                            span.start as usize,
                            &**keyword,
                            argument_error(name, wrong),
                        );
                        match near(keyword, &named) {
                            none if none.is_empty() && signatures.iter().any(is_by_keywords) => {
                                found.with_fix(format!("it takes {}", some_of(named())))
                            }
                            none if none.is_empty() => found.with_fix(takes(name, signatures.last()?)),
                            suggestions => Finding { suggestions, ..found },
                        }
                    }
                    _ => place(Rule::ArgumentCount, argument_error(name, wrong))
                        .with_fix(takes(name, signatures.last()?)),
                }
            }
            (Fault::NotCallable(what), _) => {
                place(Rule::NotCallable, format!("`{name}` is {what}, and cannot be called"))
            }
            (Fault::NotIterable(what), _) => {
                place(Rule::NotIterable, format!("`{name}` is {what}, and cannot be iterated"))
            }
            (Fault::Name, _) => return None,
        };
        if let Some(doubt) = doubt {
            finding.severity = Severity::Warning;
            if !matches!(suspect.fault, Fault::Problem(_)) {
                finding.message += &format!(" (not proved: {})", doubt.excuse().explain());
            }
        }
        let is_certain_without = || Resolver::without_callers(self.files).suspects_among(file, |id| id == at.id);
        let is_by_callers = self.follows_callers
            && matches!(suspect.fault, Fault::Member(_) | Fault::Key(..) | Fault::Call { .. } | Fault::Removed(..))
            && !self.mentions.borrow().is_empty()
            && !is_certain_without().iter().any(|it| it.at == at && !matches!(it.fault, Fault::Method));
        if is_by_callers {
            finding.message += " (by what the function's callers pass)";
        }
        finding.is_marked = suppressions::covering(&finding, lines).is_some();
        Some(finding)
    }

    fn import_for(&self, name: &str, from: &'i File) -> Option<String> {
        let is_importable = |def: &DefRef| {
            let (facts, found) = (&def.file.facts, def.get());
            found.name == name
                && found.kind != DefKind::Import
                && !found.spaces.has(Namespaces::EXTENSION)
                && !found.flags.has(Flags::PRIVATE)
                && facts[found.scope].kind == ScopeKind::Module
        };
        let related = self.related(name, from);
        let others = related.iter().copied().filter(|file| !std::ptr::eq(*file, from));
        let defined: Vec<DefRef> =
            others.flat_map(|file| file.facts.def_ids().map(|id| file.def(id))).filter(is_importable).collect();
        language(from).import_for(name, from, &defined, self.files)
    }
}

/// Whether its own parameters would not show a reader what it takes.
fn is_by_keywords(signature: &Signature) -> bool {
    signature.takes(Passing::KeywordRest) || (signature.function.is_none() && signature.takes(Passing::Position))
}

const MOST_SHOWN: usize = 12;

fn some_of(mut names: Vec<Name>) -> String {
    names.sort();
    names.dedup();
    let more = if names.len() > MOST_SHOWN { ", …" } else { "" };
    format!("`{}`{more}", names[..names.len().min(MOST_SHOWN)].join("`, `"))
}

fn takes(callee: &str, signature: &Signature) -> String {
    let mut shown: Vec<String> = signature.parameters.iter().take(MOST_SHOWN).map(ToString::to_string).collect();
    if signature.parameters.len() > MOST_SHOWN {
        shown.push("…".into());
    }
    format!("the signature is `{callee}({})`", shown.join(", "))
}
