//! Lowers Lua. The file's own scope holds its globals, and a table is a class for as long as nothing else can fill it.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::lang::Builder;
use crate::lang::facts::{
    Arguments, Def, DefId, DefKind, Doubt, Excuse, ExprId, Facts, Flags, Marks, Namespaces, Node, Parameter, ScopeId,
    ScopeKind, Span,
};
use crate::lang::notes::Topic;
use crate::project::Lang;
use crate::syntax::Refusal;
use crate::syntax::cst::{Parsed, Syntax};

/// The name under which the value that the file returns is defined. No code can spell it.
pub const RETURNED: &str = "module.returned";

#[derive(Default)]
struct Extractor<'t> {
    facts: Builder,
    /// The latest local of each name in each scope.
    locals: FxHashMap<(ScopeId, &'t str), DefId>,
    /// The table that a local was made with.
    tables: FxHashMap<DefId, DefId>,
    /// Globals that the file tests before it uses them.
    probed: FxHashSet<&'t str>,
}

pub fn extract(text: &str) -> Result<Facts, Refusal> {
    let parsed = Parsed::new(Lang::Lua, text)?;
    let mut extractor = Extractor::default();
    extractor.block(parsed.root());
    let Extractor { mut facts, probed, .. } = extractor;
    for expr in facts.exprs.built() {
        if matches!(&expr.node, Node::Name { name, .. } if probed.contains(name.as_str())) {
            expr.marks |= Marks::QUIET;
        }
    }
    facts.excuse_unparsed(parsed.root());
    Ok(facts.finish())
}

fn string_of(node: Syntax<'_>) -> Option<&str> {
    node.is("string").then(|| node.field("content").text())
}

impl<'t> Extractor<'t> {
    fn walk(&mut self, node: Syntax<'t>) {
        node.children().for_each(|child| {
            self.lower(child);
        });
    }

    fn block(&mut self, node: Syntax<'t>) {
        self.facts.enter(ScopeKind::Block);
        self.walk(node);
        // The condition of `repeat` sees the body's locals.
        if node.parent().is("repeat_statement") {
            self.lower(node.parent().field("condition"));
        }
        self.facts.leave();
    }

    fn local_of(&self, node: Syntax<'t>) -> Option<DefId> {
        self.facts.outward(self.facts.scope).find_map(|scope| self.locals.get(&(scope, node.text())).copied())
    }

    /// The scope of the members of the table that a name stands for.
    fn table_of(&self, node: Syntax<'t>) -> Option<ScopeId> {
        self.facts[*self.tables.get(&self.local_of(node)?)?].body
    }

    fn declare(&mut self, name: Syntax<'t>, kind: DefKind, whole: Syntax, from: u32) -> DefId {
        if name.text() == "_ENV" {
            let scope = self.facts.scope;
            self.facts.doubt(scope, Doubt::DYNAMIC);
        }
        let def = self.facts.define(Def { visible_from: from.max(1), ..Def::written(name, kind, whole) });
        self.locals.insert((self.facts.scope, name.text()), def);
        def
    }

    fn lower(&mut self, node: Syntax<'t>) -> ExprId {
        match node.kind() {
            "identifier" => return self.identifier(node),
            "parenthesized_expression" => return self.lower(node.first()),
            "dot_index_expression" => {
                let member = self.member(node);
                // Reading a field that is not there gives `nil`.
                self.facts.dynamic_members.extend(is_tested(node).then(|| node.field("field").text().into()));
                return self.facts.mark(member, Marks::QUIET);
            }
            "function_call" => return self.call(node),
            "table_constructor" => return self.table(node),
            "function_definition" => {
                let def = self.facts.define(Def::new("", DefKind::Function, node));
                self.function(def, node);
            }
            "function_declaration" => self.function_declaration(node),
            "variable_declaration" => self.variables(node),
            "assignment_statement" => {
                self.walk(node.child("expression_list"));
                for target in node.child("variable_list").fields("name") {
                    self.assign(target, node);
                }
            }
            "for_statement" => {
                let clause = node.field("clause");
                let names = clause.fields("name").chain(clause.child("variable_list").fields("name"));
                for part in clause.children().filter(|part| part.role() != "name" && !part.is("variable_list")) {
                    self.lower(part);
                }
                self.facts.enter(ScopeKind::Block);
                names.for_each(|name| {
                    self.declare(name, DefKind::Variable, name, 0);
                });
                self.walk(node.field("body"));
                self.facts.leave();
            }
            "repeat_statement" if node.field("body").exists() => self.block(node.field("body")),
            "return_statement" if node.parent().is("chunk") => {
                for (index, returned) in node.first().children().enumerate() {
                    let value = self.lower(returned);
                    if index == 0 {
                        let def = Def::new(RETURNED, DefKind::Variable, Span::default());
                        self.facts.define_in(ScopeId::FILE, Def { value: Some(value), ..def });
                    }
                }
            }
            "block" => self.block(node),
            "implicit_variable_declaration" => {
                self.facts.doubt(ScopeId::FILE, Doubt::WarnIfNowhere(Excuse::Environment))
            }
            "goto_statement" | "label_statement" | "attribute" => {}
            _ => self.walk(node),
        }
        ExprId::UNKNOWN
    }

    fn identifier(&mut self, node: Syntax<'t>) -> ExprId {
        let id = self.facts.name_at(node, Namespaces::ANY);
        if let Some(table) = self.table_of(node).filter(|_| may_be_filled(node)) {
            self.facts.doubt(table, Doubt::DYNAMIC);
        }
        if self.local_of(node).is_none() && is_tested(node) {
            self.probed.insert(node.text());
        }
        // A global that is not there is `nil`, which fails only once it is called or indexed.
        if matches!(node.role(), "name" | "table") { id } else { self.facts.mark(id, Marks::DOUBTFUL) }
    }

    fn member(&mut self, node: Syntax<'t>) -> ExprId {
        let of = self.lower(node.field("table"));
        self.facts.member_at(of, node.last(), Namespaces::ANY)
    }

    fn table(&mut self, node: Syntax<'t>) -> ExprId {
        let class = self.facts.define(Def::new("", DefKind::Class, node));
        let outer = self.facts.scope;
        let body = self.facts.add_scope(ScopeKind::Class, Some(outer));
        (self.facts[body].owner, self.facts[class].body) = (Some(class), Some(body));
        for field in node.children() {
            let key = field.field("name");
            let name = if field.has("[") { string_of(key) } else { key.present().map(Syntax::text) };
            match name {
                Some(name) => {
                    self.facts.note_dynamic_member(name);
                    self.facts.define_in(body, Def { extent: field.span(), ..Def::new(name, DefKind::Variable, key) });
                }
                None if key.exists() => {
                    self.lower(key);
                    self.facts.doubt(body, Doubt::DYNAMIC);
                }
                None => {}
            }
            self.lower(field.field("value"));
        }
        let class = self.facts.synthetic(Node::Def(class));
        self.facts.synthetic(Node::Literal(class))
    }

    fn variables(&mut self, node: Syntax<'t>) {
        let inner = node.child("assignment_statement").present().unwrap_or(node);
        let values: Vec<ExprId> = inner.child("expression_list").children().map(|value| self.lower(value)).collect();
        for (index, name) in inner.child("variable_list").fields("name").enumerate() {
            let (def, value) =
                (self.declare(name, DefKind::Variable, node, node.span().end), values.get(index).copied());
            self.facts[def].value = value;
            match value.map(|value| self.facts[value].node.clone()) {
                Some(Node::Literal(class)) if let Node::Def(table) = self.facts[class].node => {
                    self.tables.insert(def, table);
                }
                Some(Node::Module(_)) => self.facts[def].kind = DefKind::Import,
                _ => {}
            }
        }
    }

    /// Gives the definition that the assignment makes, if it makes one.
    fn assign(&mut self, target: Syntax<'t>, whole: Syntax) -> Option<DefId> {
        let (table, key) = (target.field("table"), target.last());
        let global = |it: &mut Self, name: &str| {
            let def = Def {
                flags: Flags::EXPORTED,
                name: name.into(),
                ..Def::written(key.present().unwrap_or(target), DefKind::Variable, whole)
            };
            Some(it.facts.define_in(ScopeId::FILE, def))
        };
        if target.is("identifier") {
            let Some(local) = self.local_of(target) else {
                if target.text() == "_ENV" {
                    self.facts.doubt(ScopeId::FILE, Doubt::DYNAMIC);
                }
                return global(self, target.text());
            };
            self.facts[local].value = None;
            return None;
        }
        let name = if target.is("bracket_index_expression") { string_of(key) } else { Some(key.text()) };
        let is_global = matches!(table.text(), "_G" | "_ENV");
        self.lower(table);
        let Some(name) = name else {
            self.lower(key);
            if is_global {
                self.facts.note(Topic::MakesGlobals, string_of(key.field("left")).unwrap_or_default());
            }
            self.facts.note(Topic::Fills, table.text());
            self.table_of(table).into_iter().for_each(|table| self.facts.doubt(table, Doubt::DYNAMIC));
            return None;
        };
        self.facts.note_dynamic_member(name);
        if is_global {
            return global(self, name);
        }
        let def = Def { flags: Flags::EXPORTED, name: name.into(), ..Def::written(key, DefKind::Variable, whole) };
        Some(self.facts.define_in(self.table_of(table)?, def))
    }

    fn function_declaration(&mut self, node: Syntax<'t>) {
        let name = node.field("name");
        let def = match node.has("local") {
            true => Some(self.declare(name, DefKind::Function, node, node.span().start)),
            false => self.assign(name, node),
        };
        let def = def.unwrap_or_else(|| self.facts.define(Def::new("", DefKind::Function, node)));
        self.function(def, node);
    }

    fn function(&mut self, def: DefId, node: Syntax<'t>) {
        let name = node.field("name");
        let table = self.table_of(name.field("table")).and_then(|body| self.facts[body].owner);
        self.facts[def].kind = DefKind::Function;
        let scope = self.facts.enter_body(ScopeKind::Function, def);
        if name.is("method_index_expression") {
            let class = table.map_or(ExprId::UNKNOWN, |table| self.facts.synthetic(Node::Def(table)));
            let value = Some(self.facts.wrap(class, Node::This));
            let receiver = self.facts.define(Def { value, ..Def::new("self", DefKind::Parameter, name) });
            self.locals.insert((scope, "self"), receiver);
        }
        let mut parameters = Vec::new();
        for parameter in node.field("parameters").descendants().filter(|part| part.is("identifier")) {
            self.declare(parameter, DefKind::Parameter, parameter, 0);
            parameters.push(Parameter { optional: true, ..Parameter::positional(parameter.text()) });
        }
        self.facts[def].detail_mut().parameters = Some(parameters);
        self.walk(node.field("body"));
        self.facts.leave();
    }

    fn call(&mut self, node: Syntax<'t>) -> ExprId {
        let (name, arguments) = (node.field("name"), node.field("arguments"));
        let is_member = matches!(name.kind(), "dot_index_expression" | "method_index_expression");
        let callee = if is_member { self.member(name) } else { self.lower(name) };
        // `self.done()` calls a field, which whoever makes the object may set.
        if name.is("dot_index_expression") && name.field("table").text() == "self" {
            self.facts.mark(callee, Marks::QUIET);
        }
        self.walk(arguments);
        let (scope, first) = (self.facts.scope, arguments.first());
        match (name.text(), first.text()) {
            ("require", _) if let Some(module) = string_of(first) => {
                return self.facts.add(Node::Module(module.into()), first);
            }
            ("setfenv" | "module", _) => self.facts.doubt(scope, Doubt::DYNAMIC),
            ("rawset" | "setmetatable", "_G") => {
                let key = arguments.children().nth(1).and_then(string_of);
                self.facts.note(Topic::MakesGlobals, key.unwrap_or_default());
            }
            _ => {}
        }
        // Lua drops the arguments that are too many and fills in those that are too few.
        self.facts.call(callee, Arguments::unknown());
        ExprId::UNKNOWN
    }
}

/// Whether a value is a condition, or is compared or tested for its type.
fn is_tested(node: Syntax) -> bool {
    let parent = node.parent();
    node.role() == "condition"
        || matches!(parent.field("operator").kind(), "and" | "or" | "not" | "==" | "~=")
        || (parent.is("arguments") && matches!(parent.parent().field("name").text(), "type" | "pcall"))
}

/// Whether this use of a table lets other code put members in it that no file names.
fn may_be_filled(node: Syntax) -> bool {
    let (parent, outer) = (node.parent(), node.parent().parent());
    let is_metatable = outer.field("name").text() == "setmetatable" && parent.first() != node;
    let is_renamed = outer.is("assignment_statement") && outer.child("variable_list").first().is("identifier");
    (parent.is("arguments") && !is_metatable) || is_renamed
}
