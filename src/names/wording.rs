//! Turns a suspect that no excuse covers into a finding.

use super::calls::ArgumentError;
use super::resolver::{Resolver, language};
use super::suggest;
use super::suspects::{Fault, Suspect};
use super::value::Value;
use crate::lang::facts::{DefKind, Doubt, Flags, Name, Node, Passing, ScopeKind};
use crate::lang::{DefRef, File, Located};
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
        (_, Some((object, _))) if object.class.get().name.is_empty() => "this object".to_owned(),
        (_, Some((object, _))) => format!("`{}{}`", package_prefix(object.class.file), object.class.get().name),
        _ => "this value".to_owned(),
    };
    let mut parts: Vec<String> = value.alternatives().iter().map(describe).collect();
    parts.dedup();
    parts.join(" or ")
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
            (Fault::Member(value), _) => Finding {
                suggestions: near(name, &|| self.members_of(value)),
                owner: Some(owner(value).trim_matches('`').to_owned()),
                ..place(Rule::UnknownMember, format!("{} has no member `{name}`", owner(value)))
            },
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
                let parameters = || signatures.iter().flat_map(|signature| signature.parameters.iter());
                match wrong {
                    ArgumentError::UnknownKeyword(keyword, span) => {
                        let named = || {
                            parameters()
                                .filter(|known| known.passing != Passing::Position)
                                .map(|known| known.name.clone())
                                .collect()
                        };
                        let found = lines.finding(
                            Rule::UnknownArgument,
                            path,
                            span.start as usize,
                            &**keyword,
                            argument_error(name, wrong),
                        );
                        match near(keyword, &named) {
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
        finding.is_marked = suppressions::covering(&finding, lines).is_some();
        Some(finding)
    }

    fn import_for(&self, name: &str, from: &'i File) -> Option<String> {
        let is_importable = |def: &DefRef| {
            let (facts, found) = (&def.file.facts, def.get());
            found.name == name
                && found.kind != DefKind::Import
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

fn takes(callee: &str, signature: &super::calls::Signature) -> String {
    const MOST_SHOWN: usize = 12;
    let mut shown: Vec<String> = signature.parameters.iter().take(MOST_SHOWN).map(ToString::to_string).collect();
    if signature.parameters.len() > MOST_SHOWN {
        shown.push("…".into());
    }
    format!("the signature is `{callee}({})`", shown.join(", "))
}
