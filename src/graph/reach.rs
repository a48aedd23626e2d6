//! Who uses a definition, directly and in the end.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::json;

use super::Answer;
use super::links::{Graph, Id, Role, Use};
use super::symbols::last_part;
use crate::project::{Project, near};

/// Mermaid cannot lay out much more than this.
const MOST_EDGES: usize = 300;

/// A definition, or the top of a file.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Place {
    Symbol(Id),
    File(usize),
}

impl Place {
    fn of(found: &Use) -> Self {
        found.within.map_or(Self::File(found.file), Self::Symbol)
    }

    /// Its name, path and line.
    fn describe(self, graph: &Graph) -> (&str, &str, u32) {
        match self {
            Self::Symbol(id) => (&graph.symbols[id].qualified, &graph.symbols[id].path, graph.symbols[id].line),
            Self::File(file) => ("(top level)", &graph.files[file].path, 1),
        }
    }
}

/// The graph and the definitions that `query` names, in an answer that says so if there are none.
fn start(project: &Project, query: &str) -> (Graph, Vec<Id>, Answer) {
    let graph = Graph::build(project, &project.tree());
    let ids = graph.named(query);
    let mut answer = Answer::default();
    answer.set("definitions", ids.iter().map(|&id| &graph.symbols[id]).collect::<Vec<_>>());
    if ids.is_empty() {
        let near = near::nearest(last_part(query), graph.symbols.iter().map(|symbol| &*symbol.name));
        let hint = near.first().map(|near| format!("; did you mean `{near}`?")).unwrap_or_default();
        answer.note(format!("the project defines no `{query}`{hint}"));
        answer.ok = false;
    }
    graph
        .skipped
        .iter()
        .filter(|skipped| skipped.refused)
        .for_each(|skipped| answer.note(format!("not read: {}: {}", skipped.path, skipped.reason)));
    (graph, ids, answer)
}

fn certainty(is_proved: bool) -> &'static str {
    if is_proved { "proved" } else { "likely" }
}

pub fn usages(project: &Project, query: &str, no_tests: bool) -> Answer {
    let (graph, ids, mut answer) = start(project, query);
    let mut uses: Vec<(&Use, bool, Id)> =
        ids.iter().flat_map(|&id| graph.all_uses(id).map(move |(found, is_proved)| (found, is_proved, id))).collect();
    uses.retain(|(found, ..)| !no_tests || !graph.files[found.file].is_test);
    uses.sort_by_key(|(found, is_proved, _)| (found.file, found.line, found.column, !is_proved));
    uses.dedup_by_key(|(found, ..)| (found.file, found.line, found.column));
    uses.sort_by_key(|(_, is_proved, _)| !is_proved);
    let proved = uses.iter().filter(|(_, is_proved, _)| *is_proved).count();
    answer.set("proved", proved);
    answer.set("likely", uses.len() - proved);
    for (found, is_proved, id) in uses {
        let role = match found.role {
            Role::Call => "call",
            Role::Import => "import",
            Role::Read => "use",
        };
        let (path, (within, ..)) = (&graph.files[found.file].path, Place::of(found).describe(&graph));
        let (line, column, certainty, of) =
            (found.line, found.column, certainty(is_proved), &graph.symbols[id].qualified);
        let data = json!({"path": path, "line": line, "column": column, "role": role, "certainty": certainty, "of": of, "within": within});
        answer.row(data, format!("{path}:{line}:{column}: {certainty} {role} of {of} in {within}"));
    }
    if ids.is_empty() { answer } else { answer.or_note("nothing uses it") }
}

/// The definitions whose uses run `id`: itself, and for a constructor its class.
fn with_class(graph: &Graph, id: Id) -> impl Iterator<Item = Id> {
    std::iter::once(id).chain(graph.families[id].owner.filter(|_| graph.is_constructor(id)))
}

pub fn calls(project: &Project, query: &str, mermaid: bool) -> Answer {
    let (graph, ids, mut answer) = start(project, query);
    // From caller to callee, and whether that is proved.
    let mut edges: BTreeMap<(Place, Place), bool> = BTreeMap::new();
    for &id in &ids {
        for (found, is_proved) in
            with_class(&graph, id).flat_map(|used| graph.all_uses(used)).filter(|(found, _)| found.role == Role::Call)
        {
            *edges.entry((Place::of(found), Place::Symbol(id))).or_default() |= is_proved;
        }
    }
    for found in graph
        .uses
        .iter()
        .filter(|found| found.role == Role::Call && found.within.is_some_and(|within| ids.contains(&within)))
    {
        edges.extend(found.targets.iter().map(|&target| ((Place::of(found), Place::Symbol(target)), true)));
    }
    let is_asked = |place: &Place| matches!(place, Place::Symbol(id) if ids.contains(id));
    for direction in ["caller", "callee"] {
        for ((from, to), &is_proved) in &edges {
            let (this, other) = if direction == "caller" { (to, from) } else { (from, to) };
            if is_asked(this) {
                let ((name, path, line), certainty) = (other.describe(&graph), certainty(is_proved));
                let data = json!({"direction": direction, "name": name, "path": path, "line": line, "certainty": certainty, "of": this.describe(&graph).0});
                answer.row(data, format!("{path}:{line}: {certainty} {direction} {name}"));
            }
        }
    }
    finish(answer, &graph, &edges, mermaid)
}

pub fn impact(project: &Project, query: &str, most_steps: Option<usize>, mermaid: bool) -> Answer {
    let (graph, ids, mut answer) = start(project, query);
    let mut seen: BTreeSet<Place> = ids.iter().copied().map(Place::Symbol).collect();
    let mut edges = BTreeMap::new();
    let mut frontier: Vec<(Id, bool)> = ids.iter().map(|&id| (id, true)).collect();
    for depth in (1..=most_steps.unwrap_or(usize::MAX)).take_while(|_| !ids.is_empty()) {
        let mut reached: BTreeMap<Place, (bool, Id)> = BTreeMap::new();
        for &(id, is_sure) in &frontier {
            for (found, is_proved) in with_class(&graph, id).flat_map(|used| graph.all_uses(used)) {
                let place = Place::of(found);
                if found.role != Role::Import
                    && !seen.contains(&place)
                    && reached.get(&place).is_none_or(|(was_proved, _)| !was_proved)
                {
                    reached.insert(place, (is_sure && is_proved, id));
                }
            }
        }
        if reached.is_empty() {
            break;
        }
        frontier.clear();
        for (place, (is_proved, through)) in reached {
            let ((name, path, line), certainty, via) =
                (place.describe(&graph), certainty(is_proved), &graph.symbols[through].qualified);
            let data = json!({"name": name, "path": path, "line": line, "depth": depth, "certainty": certainty, "through": via});
            answer.row(data, format!("{path}:{line}: {name} ({certainty}, step {depth}, through {via})"));
            edges.insert((place, Place::Symbol(through)), is_proved);
            seen.insert(place);
            if let Place::Symbol(id) = place {
                frontier.push((id, is_proved));
            }
        }
    }
    answer.set("files", seen.iter().map(|place| place.describe(&graph).1).collect::<BTreeSet<_>>());
    finish(answer, &graph, &edges, mermaid)
}

fn finish(mut answer: Answer, graph: &Graph, edges: &BTreeMap<(Place, Place), bool>, mermaid: bool) -> Answer {
    if mermaid {
        let node = |place: &Place| {
            let (name, path, _) = place.describe(graph);
            let (id, label) = match place {
                Place::Symbol(id) => (format!("s{id}"), name),
                Place::File(file) => (format!("f{file}"), path),
            };
            // Mermaid's own escape, so that a name stays text.
            let escape = |c: char| {
                if c.is_alphanumeric() || "._/ ".contains(c) { c.to_string() } else { format!("#{};", u32::from(c)) }
            };
            format!("{id}[\"{}\"]", label.chars().map(escape).collect::<String>())
        };
        let edge = |((from, to), &is_proved): (&(Place, Place), &bool)| {
            format!("    {} {} {}", node(from), if is_proved { "-->" } else { "-.->" }, node(to))
        };
        answer.show_as(
            "mermaid",
            ["flowchart LR".to_owned()].into_iter().chain(edges.iter().take(MOST_EDGES).map(edge)).collect(),
        );
        if edges.len() > MOST_EDGES {
            answer.note(format!("the graph shows {MOST_EDGES} of {} edges", edges.len()));
        }
    }
    if answer.ok { answer.or_note("nothing in the project is linked to it") } else { answer }
}
