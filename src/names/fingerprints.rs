//! Hashes by which the same expression or definition is known in two versions of a file, wherever it has moved.

use std::hash::{Hash, Hasher};

use rustc_hash::{FxHashMap, FxHasher};

use crate::lang::facts::{DefId, DefKind, ExprId, Facts, Marks, Node, ScopeId};

pub fn hash(value: impl Hash) -> u64 {
    let mut hasher = FxHasher::default();
    value.hash(&mut hasher);
    hasher.finish()
}

pub struct Fingerprints<'f> {
    facts: &'f Facts,
    /// One that is being worked out holds 0, which ends a cycle.
    values: Vec<Option<u64>>,
    locals: FxHashMap<(ScopeId, &'f str), u64>,
    scopes: Vec<u64>,
}

impl<'f> Fingerprints<'f> {
    pub fn of(facts: &'f Facts) -> Self {
        let mut scopes: Vec<u64> = Vec::with_capacity(facts.scopes.len());
        for scope in &facts.scopes {
            let parent = scope.parent.and_then(|parent| scopes.get(parent.0 as usize));
            scopes.push(hash((parent, scope.kind as u8, scope.owner.map(|owner| &facts[owner].name), scope.doubt)));
        }
        Self { facts, values: vec![None; facts.exprs.len()], locals: FxHashMap::default(), scopes }
    }

    /// Of what an expression evaluates to. A local name counts with what it was given, so that `x = A(); return x`
    /// differs from `x = B(); return x`.
    pub fn value(&mut self, id: ExprId) -> u64 {
        if let Some(known) = self.values[id.0 as usize] {
            return known;
        }
        self.values[id.0 as usize] = Some(0);
        let expr = &self.facts[id];
        let own = match &expr.node {
            Node::Name { name, scope, .. } => hash((name, self.local(*scope, name))),
            Node::Member { name, .. } | Node::Module(name) | Node::Builtin(name) => hash(name),
            Node::Key { name, usage, .. } => hash((name, usage)),
            Node::Constant { spellings, .. } => hash(spellings),
            Node::Expected { argument: index, .. } | Node::ParameterOf { index, .. } => hash(index),
            Node::Narrowed { outcome, .. } => hash(outcome),
            Node::Derived { operator, .. } => hash(operator),
            Node::Call { arguments, .. } => {
                let given = arguments
                    .given
                    .iter()
                    .map(|it| (it.keyword.as_ref().map(|(name, _)| name), it.value == ExprId::UNKNOWN));
                given.fold(hash((arguments.spreads, arguments.spreads_keywords)), |sum, one| hash((sum, one)))
            }
            Node::Def(def) => self.definition(*def),
            Node::Item { index, .. } => hash(index),
            Node::TypeArgument { index, .. } => hash(index),
            _ => 0,
        };
        let start = hash((std::mem::discriminant(&expr.node), own, expr.marks.has(Marks::OPAQUE)));
        let whole = expr.node.operands().fold(start, |sum, operand| hash((sum, self.value(operand))));
        *self.values[id.0 as usize].insert(whole)
    }

    pub fn scope(&self, id: ScopeId) -> u64 {
        self.scopes[id.0 as usize]
    }

    fn local(&mut self, start: ScopeId, name: &'f str) -> u64 {
        let facts = self.facts;
        let home = facts.outward(start).find(|scope| !facts.named(*scope, name).is_empty());
        let Some(home) = home.filter(|home| facts.is_in_function(*home)) else { return 0 };
        if let Some(known) = self.locals.get(&(home, name)) {
            return *known;
        }
        self.locals.insert((home, name), 0);
        let all = facts.named(home, name).iter().fold(1, |sum, def| hash((sum, self.definition(*def))));
        self.locals.insert((home, name), all);
        all
    }

    /// Of all that decides what a definition's name evaluates to, or its call gives.
    pub fn meaning(&mut self, id: DefId) -> u64 {
        let def = &self.facts[id];
        let doubt = def.body.filter(|_| def.kind != DefKind::Function).and_then(|body| self.facts[body].doubt);
        def.operands().fold(hash((def.kind, def.flags, def.traits, def.spaces, doubt)), |sum, operand| {
            hash((sum, self.value(operand)))
        })
    }

    /// As `meaning`, and of the parameters too.
    pub fn definition(&mut self, id: DefId) -> u64 {
        hash((self.meaning(id), self.parameters(id)))
    }

    /// Of what a call of it may pass.
    pub fn parameters(&mut self, id: DefId) -> u64 {
        let (def, parameters) = (&self.facts[id], &self.facts[id].detail().parameters);
        let shape = parameters.iter().flatten().map(|it| (&it.name, it.passing, it.optional, it.declared.is_some()));
        let shape = shape.fold(u64::from(parameters.is_some()), |sum, parameter| hash((sum, parameter)));
        def.inputs().fold(shape, |sum, input| hash((sum, self.value(input))))
    }

    /// Of all in the file that decides whether an expression is a suspect.
    pub fn site(&mut self, id: ExprId) -> u64 {
        let expr = &self.facts[id];
        let context = match &expr.node {
            Node::Name { scope, .. } => self.scopes[scope.0 as usize],
            _ => 0,
        };
        hash((self.value(id), expr.marks, context))
    }
}
