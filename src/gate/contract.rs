//! Holds code to the symbols that it must define and the things that it must not use.

use anyhow::{Result, anyhow, ensure};
use rustc_hash::FxHashMap;
use serde::Deserialize;

use crate::lang::facts::{Def, DefKind, ExprId, Facts, Node, ScopeKind};
use crate::names;
use crate::project::{Lang, Lines};
use crate::report::{Draft, FileOutcome, Finding, Gap, Rule};
use crate::shortcuts::Source;

/// Longer chains of members and aliases are not followed.
const LONGEST_PATH: usize = 16;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Contract {
    pub requires: Vec<String>,
    pub prohibits: Vec<String>,
    /// For the reader alone.
    #[serde(rename = "description")]
    _description: serde::de::IgnoredAny,
}

pub struct Held {
    pub draft: Draft,
    pub lang: Option<Lang>,
    /// The required symbols that are not defined, and the prohibited things that are used.
    pub missing: Vec<String>,
    pub used: Vec<String>,
}

/// Holds some files, each a path, a text and a language. Any of them may define a required symbol.
pub fn check(contract: &Contract, files: &[(&str, &str, Lang)]) -> Result<Held> {
    ensure!(
        !contract.requires.is_empty() || !contract.prohibits.is_empty(),
        "the contract neither requires nor prohibits anything"
    );
    let mut draft = Draft::default();
    let (mut missing, mut hits): (Vec<&String>, Vec<&String>) = (contract.requires.iter().collect(), Vec::new());
    for (path, text, lang) in files {
        let cannot = |cause: String| anyhow!("cannot check {path}: {cause}");
        let facts = names::outline(path, text, *lang).map_err(cannot)?;
        let source = Source::parse(*lang, path, text).map_err(|refusal| cannot(refusal.to_string()))?;
        let (lines, uses) = (Lines::new(text), uses(&facts));
        draft.record(
            path,
            match facts.unparsed.first() {
                Some(span) => FileOutcome::Partial(
                    Gap::Standing,
                    format!("line {} did not parse", lines.line_of(span.start as usize)),
                ),
                None => FileOutcome::Checked,
            },
        );
        for problem in facts.problems.iter().filter(|problem| problem.rule == Rule::SyntaxError) {
            draft.findings.push(lines.finding(
                problem.rule,
                path,
                problem.span.start as usize,
                &*problem.symbol,
                &*problem.message,
            ));
        }
        missing.retain(|symbol| !facts.defs.iter().any(|def| defines(&facts, def, &dotted(symbol))));
        for thing in &contract.prohibits {
            let wanted = dotted(thing);
            let is_use =
                |used: &str| used.strip_prefix(&wanted).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'));
            let resolved = uses.iter().filter(|(used, _)| is_use(used)).map(|(_, offset)| *offset);
            let mut places: Vec<usize> = spelt(&source, thing).chain(resolved).collect();
            places.sort_unstable();
            places.dedup_by_key(|offset| lines.line_of(*offset));
            hits.extend((!places.is_empty() && !hits.contains(&thing)).then_some(thing));
            let message = format!("the contract prohibits `{thing}`");
            draft.findings.extend(
                places.into_iter().map(|offset| lines.finding(Rule::ContractBroken, path, offset, thing, &message)),
            );
        }
    }
    let path = files.first().map_or("", |(path, ..)| path);
    let undefined = |symbol: &&String| {
        Finding::new(
            Rule::ContractBroken,
            path,
            *symbol,
            format!("the contract requires `{symbol}`, which is not defined"),
        )
    };
    draft.findings.extend(missing.iter().map(undefined));
    let [missing, used] = [missing, hits].map(|names| names.into_iter().cloned().collect());
    Ok(Held { draft, lang: files.first().map(|(.., lang)| *lang), missing, used })
}

/// A name with one separator for every language's.
fn dotted(name: &str) -> String {
    name.trim()
        .trim_start_matches("node:")
        .trim_end_matches(['(', ')'])
        .replace("::", ".")
        .replace(['#', '/', '\\'], ".")
}

fn defines(facts: &Facts, def: &Def, symbol: &str) -> bool {
    let (owner, name) =
        symbol.rsplit_once('.').map_or((None, symbol), |(owner, name)| (owner.rsplit('.').next(), name));
    let scope = &facts[def.scope];
    let is_owned_by = |owner: &str| {
        let mut extensions = facts.extensions.iter().filter(|extension| extension.body == def.scope);
        scope.owner.is_some_and(|class| facts[class].name == owner)
            || extensions.any(|extension| {
                path_of(facts, &FxHashMap::default(), extension.target, 0).is_some_and(|target| target == owner)
            })
    };
    def.name == name
        && !matches!(def.kind, DefKind::Import | DefKind::Parameter | DefKind::TypeParameter)
        && (matches!(scope.kind, ScopeKind::Module | ScopeKind::Class) || def.kind != DefKind::Variable)
        && owner.is_none_or(is_owned_by)
}

/// Each dotted name that the code uses, with imports and their aliases spelt out, and where.
fn uses(facts: &Facts) -> Vec<(String, usize)> {
    let aliases = facts
        .defs
        .iter()
        .filter(|def| def.kind == DefKind::Import)
        .filter_map(|def| Some((&*def.name, def.value?)))
        .collect();
    let written = facts.expr_ids().filter(|id| facts[*id].span.end > facts[*id].span.start);
    written.filter_map(|id| Some((path_of(facts, &aliases, id, 0)?, facts[id].span.start as usize))).collect()
}

fn path_of(facts: &Facts, aliases: &FxHashMap<&str, ExprId>, id: ExprId, depth: usize) -> Option<String> {
    let inner = |id: ExprId| (depth < LONGEST_PATH).then(|| path_of(facts, aliases, id, depth + 1)).flatten();
    match &facts[id].node {
        Node::Module(name) => Some(dotted(name)),
        Node::Name { name, .. } => aliases.get(&**name).and_then(|value| inner(*value)).or(Some(name.to_string())),
        Node::Member { of, name, .. } if name == "default" => inner(*of),
        Node::Member { of, name, .. } => Some(format!("{}.{name}", inner(*of)?)),
        Node::Apply { of, .. } => inner(*of),
        _ => None,
    }
}

/// Where whole tokens of the code spell `thing`, whatever the spaces. Comments and strings spell nothing.
fn spelt(source: &Source, thing: &str) -> impl Iterator<Item = usize> {
    let packed: String = thing.split_whitespace().collect();
    let spells = move |start: &usize| {
        let mut rests = source.tokens[*start..].iter().scan(&*packed, |rest, token| {
            *rest = rest.strip_prefix(token.text)?;
            Some(*rest)
        });
        rests.any(str::is_empty)
    };
    (0..source.tokens.len()).filter(spells).map(|start| source.tokens[start].offset)
}
