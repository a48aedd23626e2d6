//! Where a name is defined, and what it takes.

use std::collections::BTreeSet;

use serde::Serialize;

use super::Answer;
use super::symbols::{self, Symbol, last_part};
use crate::index::Index;
use crate::lang::facts::{DefKind, Parameter, Passing};
use crate::lang::{DefRef, Files};
use crate::names::{Resolved, Resolver};
use crate::project::{Lang, Project, near};

const LONGEST_DOC: usize = 600;

/// What a library had to say about a name that the project does not define.
#[derive(Default)]
struct Elsewhere {
    /// It exists, with no definition to show.
    known_as: Option<String>,
    near: Vec<String>,
}

/// Calls `each` for every definition of `query`: the project's, or failing that a library's.
fn definitions(
    project: &Project,
    query: &str,
    mut each: impl for<'i> FnMut(&'i Index, &Resolver<'i>, DefRef<'i>, Symbol),
) -> Elsewhere {
    let langs: BTreeSet<Lang> = project.tree().files().iter().filter_map(|path| Lang::of_path(path)).collect();
    let langs = if langs.is_empty() { BTreeSet::from([Lang::Python]) } else { langs };
    // An empty file at the root, from which imports are followed.
    let vantage = |lang: &Lang| format!("vantage.{}", lang.suffixes()[0]);
    let mut tree = project.tree();
    langs.iter().for_each(|lang| tree.replace(&vantage(lang), Some("".into())));
    let index = Index::new(project, tree);
    let resolver = Resolver::new(&index);
    let mut is_found = false;
    for path in index.paths_mentioning(last_part(query)).into_iter().filter(|path| !project.config.ignores(path)) {
        let Some(file) = index.lang_of(path).and_then(|lang| index.load(&project.root.join(path), lang)) else {
            continue;
        };
        for symbol in symbols::of_file(&index, file).into_iter().filter(|symbol| symbol.answers_to(query)) {
            is_found = true;
            each(&index, &resolver, file.def(symbol.def), symbol);
        }
    }
    let mut elsewhere = Elsewhere::default();
    let vantages =
        langs.iter().filter(|_| !is_found).filter_map(|lang| index.load(&project.root.join(vantage(lang)), *lang));
    let mut seen = Vec::new();
    for from in vantages {
        let mut resolved = resolver.resolve_dotted(from, query);
        // `Cart.total`, where a base of the project's `Cart` defines `total`.
        let owner = query.rsplit_once('.').map(|(owner, _)| owner).filter(|_| matches!(resolved, Resolved::Unknown));
        for file in owner.into_iter().flat_map(|owner| index.mentioning(last_part(owner), from.lang)) {
            if matches!(resolved, Resolved::Unknown) {
                resolved = resolver.resolve_dotted(file, query);
            }
        }
        match resolved {
            Resolved::Defs(defs) => {
                for def in defs {
                    let symbol = symbols::of_file(&index, def.file).into_iter().find(|symbol| symbol.def == def.id);
                    match symbol.filter(|_| !seen.contains(&def)) {
                        Some(symbol) => each(&index, &resolver, def, symbol),
                        None => elsewhere.known_as = Some(format!("a name in {}", from.lang.name())),
                    }
                    seen.push(def);
                }
            }
            Resolved::Module(name) => elsewhere.known_as = Some(format!("the {} module {name}", from.lang.name())),
            Resolved::Known => elsewhere.known_as = Some(format!("a name in {}", from.lang.name())),
            Resolved::Absent(present) => elsewhere.near.extend(crate::names::suggestions(last_part(query), &present)),
            Resolved::Unknown => {}
        }
    }
    elsewhere
}

/// Says whether the name exists, and if not, what is near it.
fn conclude(answer: &mut Answer, project: &Project, query: &str, found: usize, elsewhere: Elsewhere) {
    let exists = found > 0 || elsewhere.known_as.is_some();
    let mut near = elsewhere.near;
    if !exists && near.is_empty() {
        let (files, _) = symbols::of_project(project);
        near =
            near::nearest(last_part(query), files.iter().flat_map(|(_, symbols)| symbols).map(|symbol| &*symbol.name));
    }
    match elsewhere.known_as {
        Some(what) if found == 0 => answer.note(format!("`{query}` is {what}")),
        _ if exists => {}
        _ if near.is_empty() => {
            answer.note(format!("found no `{query}` in the project or in a library that guard can read"))
        }
        _ => answer.note(format!("found no `{query}`; did you mean `{}`?", near.join("` or `"))),
    }
    answer.ok = exists;
    answer.set("exists", exists);
    answer.set("suggestions", near);
}

#[derive(Serialize)]
struct Match {
    #[serde(flatten)]
    symbol: Symbol,
    r#match: &'static str,
    library: bool,
}

pub fn find(project: &Project, query: &str, kind: Option<&str>) -> Answer {
    let mut matches = Vec::new();
    let elsewhere = definitions(project, query, |_, _, def, symbol| {
        matches.push(Match { symbol, r#match: "exact", library: def.file.is_library })
    });
    let exact = matches.len();
    if !query.contains('.') {
        let all: Vec<Symbol> = symbols::of_project(project).0.into_iter().flat_map(|(_, symbols)| symbols).collect();
        let (wanted, near) = (query.to_lowercase(), near::nearest(query, all.iter().map(|symbol| &*symbol.name)));
        let mut others: Vec<Match> = Vec::new();
        for symbol in all.into_iter().filter(|symbol| symbol.name != query) {
            let is_partial = symbol.name.to_lowercase().contains(&wanted);
            if is_partial || (exact == 0 && near.contains(&symbol.name)) {
                others.push(Match { symbol, r#match: if is_partial { "partial" } else { "fuzzy" }, library: false });
            }
        }
        others.sort_by_key(|found| (found.r#match == "fuzzy", found.symbol.name.len()));
        matches.extend(others);
    }
    matches.retain(|found| kind.is_none_or(|kind| kind == found.symbol.kind));
    let mut answer = Answer::default();
    conclude(&mut answer, project, query, exact, elsewhere);
    answer.ok |= !matches.is_empty();
    for found in matches {
        let how = if found.r#match == "exact" { String::new() } else { format!(" ({})", found.r#match) };
        answer.row(&found, found.symbol.line_of_text() + &how);
    }
    answer
}

#[derive(Serialize)]
struct Contract {
    #[serde(flatten)]
    symbol: Symbol,
    library: bool,
    required: Vec<String>,
    accepted: Vec<String>,
    /// Arguments beyond `accepted` may be right too.
    open_ended: bool,
    fields: Vec<String>,
    doc: Option<String>,
}

fn contract<'i>(index: &'i Index, resolver: &Resolver<'i>, def: DefRef<'i>, symbol: Symbol) -> Contract {
    let facts = &def.file.facts;
    let written = symbols::written_as(facts, def.get());
    let resolved = resolver.parameters_of(def);
    let is_callable = symbol.is_function() || symbol.kind == "class";
    let overloads = resolved.clone().or_else(|| Some(vec![written.detail().parameters.clone()?])).unwrap_or_default();
    let is_variadic = |parameter: &Parameter| matches!(parameter.passing, Passing::Rest | Passing::KeywordRest);
    let mut accepted: Vec<String> = Vec::new();
    for parameter in overloads.iter().flatten().filter(|parameter| !is_variadic(parameter)) {
        if !accepted.iter().any(|known| parameter.name == known) {
            accepted.push(parameter.name.to_string());
        }
    }
    let is_required =
        |name: &&String| overloads.iter().all(|all| all.iter().any(|known| known.name == name && !known.optional));
    let classes = if symbol.kind == "class" { [vec![def], resolver.ancestors(def).0].concat() } else { Vec::new() };
    let fields = classes.iter().filter(|class| class.file.is_library == def.file.is_library).flat_map(|class| {
        let members =
            class.get().body.into_iter().flat_map(|body| &class.file.facts[body].defs).map(|&id| &class.file.facts[id]);
        members
            .filter(|member| member.kind == DefKind::Variable && !member.name.starts_with('_'))
            .map(|member| member.name.to_string())
    });
    let text = index.text(def.file).unwrap_or_default();
    Contract {
        library: def.file.is_library,
        required: accepted.iter().filter(is_required).cloned().collect(),
        open_ended: is_callable && (resolved.is_none() || overloads.iter().flatten().any(is_variadic)),
        accepted,
        fields: fields.collect::<BTreeSet<_>>().into_iter().collect(),
        doc: written.detail().doc.or(def.get().detail().doc).and_then(|doc| text.get(doc.range())).map(plain_doc),
        symbol,
    }
}

/// A docstring or a doc comment without its quotes and comment signs.
fn plain_doc(written: &str) -> String {
    let unquoted = written.strip_prefix("r\"").unwrap_or(written).trim_matches(['"', '\'']).trim_end_matches("*/");
    let lines: Vec<&str> =
        unquoted.lines().map(|line| line.trim().trim_start_matches(['/', '*', '#']).trim()).collect();
    let doc = lines.join("\n").trim().to_owned();
    if doc.len() > LONGEST_DOC { format!("{}…", &doc[..doc.floor_char_boundary(LONGEST_DOC)]) } else { doc }
}

pub fn signature(project: &Project, query: &str) -> Answer {
    let mut contracts = Vec::new();
    let elsewhere = definitions(project, query, |index, resolver, def, symbol| {
        contracts.push(contract(index, resolver, def, symbol))
    });
    let mut answer = Answer::default();
    conclude(&mut answer, project, query, contracts.len(), elsewhere);
    for contract in contracts {
        let mut lines = vec![contract.symbol.line_of_text(), contract.symbol.signature.clone()];
        for (label, names) in
            [("requires", &contract.required), ("accepts", &contract.accepted), ("fields", &contract.fields)]
        {
            lines.extend((!names.is_empty()).then(|| format!("{label}: {}", names.join(", "))));
        }
        lines.extend(contract.open_ended.then(|| "open-ended: other arguments may be right too".to_owned()));
        lines.extend(
            contract.doc.iter().flat_map(|doc| doc.split("\n\n").next()).flat_map(str::lines).map(str::to_owned),
        );
        lines.iter_mut().skip(1).for_each(|line| line.insert_str(0, "    "));
        answer.row_of_lines(&contract, lines);
    }
    answer
}
