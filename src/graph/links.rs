//! The whole project as symbols and the uses between them.

use std::ops::Range;
use std::path::PathBuf;

use rustc_hash::{FxHashMap, FxHashSet};

use super::symbols::{self, Enclosing, Symbol};
use crate::index::Index;
use crate::lang::facts::{DefId, DefKind, ExprId, Facts, Flags, Marks, Name, Node, ScopeKind};
use crate::lang::{DefRef, File, Files};
use crate::names::{self, Resolver};
use crate::project::{FileKind, Lang, Lines, Project, Tree, relative_to};
use crate::report::Skipped;

/// A place in `Graph::symbols`.
pub type Id = usize;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Call,
    Import,
    Read,
}

pub struct Use {
    pub file: usize,
    pub line: u32,
    pub column: u32,
    /// The definition that it stands in. None at the top of the file.
    pub within: Option<Id>,
    pub role: Role,
    /// It runs when the file is loaded.
    pub is_eager: bool,
    pub name: Name,
    /// Empty if it did not resolve, as with an unknown receiver.
    pub targets: Vec<Id>,
    /// It may also mean an override of its targets, or a namesake if it has none.
    pub dispatches: bool,
}

#[derive(Default, Clone)]
pub struct Family {
    /// The class that a member belongs to.
    pub owner: Option<Id>,
    /// A class's ancestors in the project.
    pub ancestors: Vec<Id>,
    /// A class with a base outside the project, or a member that such a base may call.
    pub serves_outside: bool,
}

pub struct Source {
    pub path: String,
    pub is_test: bool,
    pub symbols: Range<Id>,
    pub imports: Vec<usize>,
}

pub struct Graph {
    pub files: Vec<Source>,
    pub symbols: Vec<Symbol>,
    pub families: Vec<Family>,
    pub uses: Vec<Use>,
    pub skipped: Vec<Skipped>,
    /// For each symbol, the uses that are proved to mean it.
    proved: Vec<Vec<usize>>,
    /// By name, the uses that dispatch.
    dispatching: FxHashMap<Name, Vec<usize>>,
}

/// A definition before symbols have their numbers.
type Address = (PathBuf, DefId);

/// One file's part of the graph, with symbols numbered within the file.
struct Part {
    path: String,
    symbols: Vec<Symbol>,
    families: Vec<(Option<Address>, Vec<Address>, bool)>,
    uses: Vec<(Use, Vec<Address>)>,
    imports: Vec<PathBuf>,
}

impl Graph {
    pub fn build(project: &Project, tree: &Tree) -> Self {
        let (parts, skipped) = names::read_files(project, tree, &symbols::source_paths(project, tree), Part::read);
        let mut ids: FxHashMap<Address, Id> = FxHashMap::default();
        let mut by_place: FxHashMap<PathBuf, Vec<usize>> = FxHashMap::default();
        for (number, part) in parts.iter().enumerate() {
            let path = project.root.join(&part.path);
            let first = ids.len();
            ids.extend(part.symbols.iter().zip(first..).map(|(symbol, id)| ((path.clone(), symbol.def), id)));
            by_place.entry(path.parent().map(PathBuf::from).unwrap_or_default()).or_default().push(number);
            by_place.insert(path, vec![number]);
        }
        let resolve = |addresses: &[Address]| -> Vec<Id> {
            addresses.iter().filter_map(|address| ids.get(address).copied()).collect()
        };
        let mut graph = Self {
            files: Vec::new(),
            symbols: Vec::new(),
            families: Vec::new(),
            uses: Vec::new(),
            skipped,
            proved: vec![Vec::new(); ids.len()],
            dispatching: FxHashMap::default(),
        };
        for (file, part) in parts.into_iter().enumerate() {
            let first = graph.symbols.len();
            graph.symbols.extend(part.symbols);
            graph.families.extend(part.families.iter().map(|(owner, ancestors, serves_outside)| Family {
                owner: resolve(owner.as_slice()).pop(),
                ancestors: resolve(ancestors),
                serves_outside: *serves_outside,
            }));
            for (found, addresses) in part.uses {
                graph.add(Use {
                    file,
                    within: found.within.map(|within| first + within),
                    targets: resolve(&addresses),
                    ..found
                });
            }
            let imports = part.imports.iter().filter_map(|place| by_place.get(place)).flatten().copied().collect();
            let (is_test, symbols) = (FileKind::of(&part.path).is_test(), first..graph.symbols.len());
            graph.files.push(Source { path: part.path, is_test, symbols, imports });
        }
        graph
    }

    fn add(&mut self, found: Use) {
        found.targets.iter().for_each(|&target| self.proved[target].push(self.uses.len()));
        if found.dispatches {
            self.dispatching.entry(found.name.clone()).or_default().push(self.uses.len());
        }
        self.uses.push(found);
    }

    pub fn named(&self, query: &str) -> Vec<Id> {
        (0..self.symbols.len()).filter(|&id| self.symbols[id].answers_to(query)).collect()
    }

    pub fn file_of(&self, id: Id) -> usize {
        self.files.partition_point(|file| file.symbols.end <= id)
    }

    pub fn proved_uses(&self, id: Id) -> impl Iterator<Item = &Use> {
        self.proved[id].iter().map(|&number| &self.uses[number])
    }

    /// Uses of its name that may mean it: on an unknown receiver, or on a class that it overrides or implements.
    pub fn likely_uses(&self, id: Id) -> impl Iterator<Item = &Use> {
        let symbol = &self.symbols[id];
        let ancestors = self.families[id].owner.map_or(&[][..], |owner| &self.families[owner].ancestors);
        let is_overridden = move |&target: &Id| {
            let is_interface = |owner: Id| self.symbols[owner].flags.has(Flags::INTERFACE);
            self.families[target]
                .owner
                .is_some_and(|owner| ancestors.contains(&owner) || (symbol.is_member() && is_interface(owner)))
        };
        let namesakes = self.dispatching.get(&*symbol.name).into_iter().flatten().map(|&number| &self.uses[number]);
        namesakes.filter(move |found| {
            !found.targets.contains(&id) && (found.targets.is_empty() || found.targets.iter().any(is_overridden))
        })
    }

    /// Each use, with whether it is proved.
    pub fn all_uses(&self, id: Id) -> impl Iterator<Item = (&Use, bool)> {
        self.proved_uses(id).map(|found| (found, true)).chain(self.likely_uses(id).map(|found| (found, false)))
    }

    pub fn is_constructor(&self, id: Id) -> bool {
        let symbol = &self.symbols[id];
        symbol.flags.has(Flags::CONSTRUCTOR) || symbol.lang.language().policy().constructors.contains(&&*symbol.name)
    }

    /// Whether the language or a framework calls it with no use of its name, once its class is in use.
    pub fn is_called_implicitly(&self, id: Id) -> bool {
        let symbol = &self.symbols[id];
        let is_special = symbol.name.starts_with("__") && (symbol.name.ends_with("__") || symbol.lang != Lang::Python);
        let is_operator = !symbol.name.starts_with(|c: char| c.is_alphabetic() || matches!(c, '_' | '$' | '#'));
        symbol.is_member()
            && (is_special
                || is_operator
                || self.is_constructor(id)
                || self.families[id].serves_outside
                || symbol.flags.has(Flags::ENTRY_POINT))
    }
}

fn address(def: DefRef) -> Address {
    // Every assignment to a variable stands for its first.
    let first =
        def.file.facts.named(def.get().scope, &def.get().name).first().filter(|_| def.get().kind == DefKind::Variable);
    (def.file.path.clone(), first.copied().unwrap_or(def.id))
}

impl Part {
    fn read(index: &Index, file: &File, path: &str) -> Self {
        let (resolver, facts) = (Resolver::new(index), &file.facts);
        let text = index.text(file).unwrap_or_default();
        let (symbols, lines) = (symbols::of_facts(facts, file.lang, path, &text), Lines::new(&text));
        let decorators: FxHashSet<ExprId> =
            facts.defs.iter().flat_map(|def| def.detail().decorators.iter().copied()).collect();
        let imported: FxHashSet<ExprId> =
            facts.defs.iter().filter(|def| def.kind == DefKind::Import).filter_map(|def| def.value).collect();
        let mut references: Vec<_> = resolver.references(file).collect();
        references.sort_by_key(|reference| reference.at.get().span.start);
        let (mut enclosing, mut uses, mut imports) = (Enclosing::new(&symbols), Vec::new(), Vec::new());
        for reference in references {
            let (id, expr) = (reference.at.id, reference.at.get());
            let is_module = !reference.places.is_empty();
            imports.extend(reference.places);
            let targets: Vec<Address> = reference
                .targets
                .iter()
                .filter(|def| !def.file.is_library && !def.file.facts.is_local(def.id))
                .map(|&def| address(def))
                .collect();
            imports.extend(targets.iter().map(|(path, _)| path.clone()));
            let is_unresolved = !is_module && reference.targets.iter().all(|def| def.get().kind == DefKind::Import);
            let Some(name) = expr.name().filter(|_| !targets.is_empty() || is_unresolved) else { continue };
            let role = if expr.marks.has(Marks::CALLED) || decorators.contains(&id) {
                Role::Call
            } else if expr.marks.has(Marks::IMPORTED) || imported.contains(&id) {
                Role::Import
            } else {
                Role::Read
            };
            let (line, column) = lines.position(expr.span.start as usize);
            let within = enclosing.at(expr.span.start as usize);
            let is_eager = role == Role::Call && runs_at_load(facts, id).unwrap_or(within.is_none());
            let dispatches = reference.dispatches || is_unresolved;
            uses.push((
                Use {
                    file: 0,
                    line,
                    column,
                    within,
                    role,
                    is_eager,
                    name: name.into(),
                    targets: Vec::new(),
                    dispatches,
                },
                targets,
            ));
        }
        imports.retain(|place| relative_to(index.tree().root(), place).is_some());
        imports.sort();
        imports.dedup();
        let families = symbols.iter().map(|symbol| family(&resolver, file.def(symbol.def))).collect();
        Self { path: path.to_owned(), symbols, families, uses, imports }
    }
}

/// Whether an expression stands outside every function, as far as the name that it starts with shows.
fn runs_at_load(facts: &Facts, id: ExprId) -> Option<bool> {
    match &facts[id].node {
        Node::Name { scope, .. } => Some(facts.outward(*scope).all(|scope| facts[scope].kind != ScopeKind::Function)),
        node => runs_at_load(facts, node.operands().next()?),
    }
}

fn family<'i>(resolver: &Resolver<'i>, def: DefRef<'i>) -> (Option<Address>, Vec<Address>, bool) {
    let (file, facts, scope) = (def.file, &def.file.facts, def.get().scope);
    let extension = facts.extensions.iter().find(|extension| extension.body == scope);
    let owner = match extension {
        Some(extension) => resolver.extended_class(file, extension),
        None => facts[scope].owner.map(|owner| file.def(owner)).filter(|owner| owner.get().kind == DefKind::Class),
    };
    if def.get().kind == DefKind::Class {
        let (ancestors, has_unread_base) = resolver.ancestors(def);
        let is_foreign = has_unread_base || def.get().detail().metaclass.is_some();
        return (owner.map(address), ancestors.into_iter().map(address).collect(), is_foreign);
    }
    let serves_outside = extension.is_some_and(|extension| !extension.bases.is_empty() || owner.is_none())
        || owner.is_some_and(|owner| {
            let (ancestors, has_unread_base) = resolver.ancestors(owner);
            let declares = |class: &DefRef| {
                class.get().body.is_some_and(|body| !class.file.facts.named(body, &def.get().name).is_empty())
            };
            // A library's base class may find a method by a prefix, as `visit_` or `do_`, and its stub hides private ones.
            let may_look_up = |class: &DefRef| {
                !class.get().detail().bases.is_empty() || def.get().name.contains('_') && class.get().name != "object"
            };
            has_unread_base
                || owner.get().name.is_empty()
                || ancestors.iter().any(|class| class.file.is_library && (declares(class) || may_look_up(class)))
        });
    (owner.map(address), Vec::new(), serves_outside)
}
