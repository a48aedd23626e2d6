//! Lowers Ruby. Methods of instances live in the `FUNCTION` space and those of classes in `MACRO`.

use rustc_hash::FxHashSet;

use crate::lang::Builder;
use crate::lang::facts::{
    Arguments, Def, DefId, DefKind, Doubt, Excuse, ExprId, Facts, Flags, Marks, Namespaces, Node, Parameter, Passing,
    ScopeId, ScopeKind,
};
use crate::lang::notes::{self, Topic};
use crate::project::Lang;
use crate::project::text::words;
use crate::syntax::Refusal;
use crate::syntax::cst::{Parsed, Syntax};

/// Marks a constant that names a superclass.
pub const BASE: &str = "<";

/// Methods that run their block with `self` as it is.
const PLAIN_BLOCKS: [&str; 22] = [
    "each",
    "each_with_index",
    "each_with_object",
    "each_pair",
    "each_line",
    "map",
    "flat_map",
    "filter_map",
    "select",
    "reject",
    "find",
    "any?",
    "all?",
    "sum",
    "inject",
    "reduce",
    "times",
    "loop",
    "tap",
    "sort_by",
    "group_by",
    "fetch",
];
/// Methods that surely run their block with another `self`.
const RUNS_ELSEWHERE: [&str; 10] = [
    "instance_eval",
    "instance_exec",
    "class_eval",
    "class_exec",
    "module_eval",
    "module_exec",
    "new",
    "define",
    "refine",
    "included",
];
const MAKES_METHODS: [&str; 8] = [
    "define_method",
    "define_singleton_method",
    "class_eval",
    "module_eval",
    "instance_eval",
    "class_exec",
    "alias_method",
    "eval",
];

#[derive(Clone, Copy, Default)]
struct Place {
    class: Option<DefId>,
    /// `self` is the class.
    is_class_side: bool,
    /// A `def` here is of the class: inside `class << self`.
    defines_static: bool,
    is_in_method: bool,
}

#[derive(Default)]
struct Extractor<'t> {
    facts: Builder,
    place: Place,
    /// The full names of the classes around here, outermost first.
    nesting: Vec<String>,
    /// The local variables so far, each with its scope. As in Ruby's parser, any other bare word is a call.
    locals: FxHashSet<(ScopeId, &'t str)>,
}

pub fn extract(text: &str) -> Result<Facts, Refusal> {
    let parsed = Parsed::new(Lang::Ruby, text)?;
    let mut extractor = Extractor::default();
    extractor.enter_code(ScopeKind::Block);
    extractor.walk(parsed.root());
    extractor.facts.excuse_unparsed(parsed.root());
    Ok(extractor.facts.finish())
}

/// The name that a symbol or a plain string spells.
fn spelled(node: Syntax<'_>) -> Option<&str> {
    match node.kind() {
        "simple_symbol" | "hash_key_symbol" => Some(node.text().trim_start_matches(':')),
        "string" | "delimited_symbol" | "bare_symbol" | "bare_string" if !node.has("interpolation") => {
            Some(node.first().text())
        }
        _ => None,
    }
}

impl<'t> Extractor<'t> {
    fn walk(&mut self, node: Syntax<'t>) {
        node.children().for_each(|child| {
            self.lower(child);
        });
    }

    /// Enters a scope that sees no outer variables.
    fn enter_code(&mut self, kind: ScopeKind) -> ScopeId {
        let scope = self.facts.add_scope(kind, Some(ScopeId::FILE));
        self.facts[scope].receiver = Some(self.self_value());
        self.facts.scope = scope;
        scope
    }

    fn self_value(&mut self) -> ExprId {
        let class = match self.place.class {
            Some(class) => self.facts.synthetic(Node::Def(class)),
            None => self.facts.builtin("Object"),
        };
        let instance = self.facts.synthetic(Node::This(class));
        if self.place.is_class_side { self.facts.synthetic(Node::TypeOf(instance)) } else { instance }
    }

    fn own_space(&self) -> Namespaces {
        if self.place.is_class_side { Namespaces::MACRO } else { Namespaces::FUNCTION }
    }

    fn members(&self) -> ScopeId {
        self.place.class.and_then(|class| self.facts[class].body).unwrap_or(ScopeId::FILE)
    }

    fn home_of(&self, name: &'t str) -> Option<ScopeId> {
        self.facts.outward(self.facts.scope).find(|&scope| self.locals.contains(&(scope, name)))
    }

    fn lower(&mut self, node: Syntax<'t>) -> ExprId {
        match node.kind() {
            "identifier" => return self.identifier(node),
            "self" => return if self.is_self_sure() { self.self_value() } else { ExprId::UNKNOWN },
            "constant" | "scope_resolution" => return self.constant(node),
            "call" => return self.call(node),
            "class" | "module" => self.class(node),
            "singleton_class" => self.singleton_class(node),
            "method" | "singleton_method" => self.method(node),
            "block" | "do_block" | "lambda" => self.block(node, ""),
            "assignment" | "operator_assignment" => {
                let (left, right) = (node.field("left"), node.field("right"));
                // The variable is in reach on its own right side.
                let def = self.bind(left, DefKind::Variable);
                let value = self.lower(right);
                if let Some(def) = def.filter(|_| node.is("assignment") && right.field("method").text() == "new") {
                    self.facts[def].value = Some(value);
                }
            }
            "for" | "in_clause" | "match_pattern" | "test_pattern" => {
                self.bind(node.field("pattern"), DefKind::Variable);
                node.children().filter(|child| child.role() != "pattern").for_each(|child| {
                    self.lower(child);
                });
            }
            "exception_variable" => self.bind_all(node, DefKind::Variable),
            "alias" => self.facts.note_dynamic_member(node.field("name").text().trim_start_matches(':')),
            "undef" => {}
            "unary" if node.field("operator").text() == "defined?" => {
                words(node.text()).for_each(|word| self.facts.note_dynamic_member(word));
            }
            "regex" => {
                let groups = node.text().split("(?<").skip(1).filter_map(|rest| Some(rest.split_once('>')?.0));
                groups.for_each(|name| self.facts.note_dynamic_member(name));
                self.walk(node);
            }
            // A name that the project spells as data may be a method's, by way of some macro.
            _ => match spelled(node) {
                Some(name) if !name.contains(' ') && !node.is("hash_key_symbol") => {
                    self.facts.note_dynamic_member(name)
                }
                _ => self.walk(node),
            },
        }
        ExprId::UNKNOWN
    }

    fn is_self_sure(&self) -> bool {
        self.facts.outward(self.facts.scope).all(|scope| scope == ScopeId::FILE || self.facts[scope].doubt.is_none())
    }

    fn identifier(&mut self, node: Syntax<'t>) -> ExprId {
        let name = node.text();
        if self.home_of(name).is_some() {
            return self.facts.name_at(node, Namespaces::VALUE);
        }
        let is_implicit = name == "it" || name.strip_prefix('_').is_some_and(|rest| rest.parse::<u8>().is_ok());
        if !is_implicit && !name.starts_with("__") {
            let callee = self.bare(node);
            self.finish_call(callee, Arguments::default());
        }
        ExprId::UNKNOWN
    }

    fn bare(&mut self, name: Syntax) -> ExprId {
        self.facts.name_at(name, self.own_space())
    }

    fn finish_call(&mut self, callee: ExprId, arguments: Arguments) -> ExprId {
        let is_bare = matches!(self.facts[callee].node, Node::Name { .. });
        self.facts.call(callee, if is_bare && !self.is_self_sure() { Arguments::unknown() } else { arguments })
    }

    /// Its first part is judged as a name, and `locate` finds its value.
    fn constant(&mut self, node: Syntax<'t>) -> ExprId {
        let mut first = node;
        while first.is("scope_resolution") {
            first = first.field("scope").present().unwrap_or(first.field("name"));
        }
        if !first.is("constant") {
            self.lower(first);
            return ExprId::UNKNOWN;
        }
        self.facts.add(Node::Name { name: first.text().into(), scope: ScopeId::FILE, spaces: Namespaces::TYPE }, first);
        let role = if node.parent().is("superclass") { BASE } else { "" };
        self.facts.synthetic(Node::Module(format!("{} {role}{}", self.nesting.join(" "), node.text()).into()))
    }

    fn bind_all(&mut self, node: Syntax<'t>, kind: DefKind) {
        node.children().for_each(|child| {
            self.bind(child, kind);
        });
    }

    fn bind(&mut self, target: Syntax<'t>, kind: DefKind) -> Option<DefId> {
        match target.kind() {
            "identifier" => return Some(self.local(target, target.text(), kind)),
            "constant" | "scope_resolution"
                if target.role() == "left" || target.parent().is("left_assignment_list") =>
            {
                let name = target.field("name").present().unwrap_or(target);
                let def = Def { spaces: Namespaces::TYPE, ..Def::written(name, DefKind::Variable, target.parent()) };
                self.facts.define_in(self.members(), def);
            }
            "keyword_pattern" if !target.field("value").exists() => {
                self.local(target, spelled(target.field("key")).unwrap_or_default(), kind);
            }
            "optional_parameter" | "keyword_parameter" => {
                self.bind(target.field("name"), kind);
                self.lower(target.field("value"));
            }
            "call" => {
                self.lower(target.field("receiver"));
            }
            "element_reference"
            | "expression_reference_pattern"
            | "lambda"
            | "constant"
            | "scope_resolution"
            | "string" => {
                self.lower(target);
            }
            _ => self.bind_all(target, kind),
        }
        None
    }

    fn local(&mut self, place: Syntax, name: &'t str, kind: DefKind) -> DefId {
        let home = self.home_of(name).filter(|_| kind != DefKind::Parameter).unwrap_or(self.facts.scope);
        self.locals.insert((home, name));
        self.facts.define_in(home, Def { spaces: Namespaces::VALUE, ..Def::new(name, kind, place) })
    }

    fn within(&mut self, place: Place, lower: impl FnOnce(&mut Self)) {
        let outer = (std::mem::replace(&mut self.place, place), self.facts.scope);
        lower(self);
        (self.place, self.facts.scope) = outer;
    }

    fn class(&mut self, node: Syntax<'t>) {
        let written = node.field("name");
        let base = node.field("superclass").first().present().map(|base| {
            let value = self.lower(base);
            if base.is("call") { ExprId::UNKNOWN } else { value }
        });
        let name = written.field("name").present().unwrap_or(written);
        let def = Def { spaces: Namespaces::TYPE, flags: Flags::EXPORTED, ..Def::written(name, DefKind::Class, node) };
        let outer = self.members();
        let class = self.facts.define_in(outer, def);
        let body = self.facts.add_scope(ScopeKind::Class, Some(outer));
        (self.facts[body].owner, self.facts[class].body) = (Some(class), Some(body));
        self.facts[class].value = Some(self.facts.synthetic(Node::Def(class)));
        self.facts[class].detail_mut().bases.extend(base);
        if node.is("module") {
            self.facts[class].flags |= Flags::INTERFACE;
        }
        // It may reopen a class that is made elsewhere.
        if base.is_none() && written.is("scope_resolution") {
            self.facts.doubt(body, Doubt::WarnIfNowhere(Excuse::Unread));
        }
        let full = match self.nesting.last() {
            Some(outer) if !written.text().starts_with(':') => format!("{outer}::{}", written.text()),
            _ => written.text().trim_start_matches(':').to_owned(),
        };
        self.facts.note_at(Topic::Class, &full, notes::Place::Def(class));
        self.nesting.push(full);
        self.within(Place { class: Some(class), is_class_side: true, ..Place::default() }, |it| {
            it.enter_code(ScopeKind::Block);
            it.walk(node.field("body"));
        });
        self.nesting.pop();
    }

    fn singleton_class(&mut self, node: Syntax<'t>) {
        self.lower(node.field("value"));
        let is_own = node.field("value").is("self") && self.place.is_class_side;
        self.within(Place { is_class_side: true, defines_static: true, is_in_method: false, ..self.place }, |it| {
            let scope = it.enter_code(ScopeKind::Block);
            it.facts[scope].doubt = (!is_own).then_some(Doubt::DYNAMIC);
            it.walk(node.field("body"));
        });
    }

    fn method(&mut self, node: Syntax<'t>) {
        let (name, object) = (node.field("name"), node.field("object"));
        let is_static = object.exists() || self.place.defines_static;
        // A `def` in a block, or on another object, belongs to a class that guard cannot tell.
        let is_placed = self.is_self_sure() && (!object.exists() || object.is("self"));
        let mut def = Def::written(name, DefKind::Function, node);
        (def.spaces, def.flags) = match name.text() {
            _ if is_static => (Namespaces::MACRO, Flags::STATIC),
            "initialize" => (Namespaces::FUNCTION, Flags::CONSTRUCTOR),
            _ if self.place.class.is_none() => (Namespaces::FUNCTION | Namespaces::MACRO, Flags::default()),
            _ => (Namespaces::FUNCTION, Flags::default()),
        };
        // `memoize def f` and its like may change what the method takes.
        let is_wrapped = node.parent().is("argument_list")
            && !matches!(node.parent().parent().field("method").text(), "private" | "protected" | "public");
        def.flags |= if is_wrapped { Flags::CONDITIONAL } else { Flags::EXPORTED };
        let members = if is_placed { self.members() } else { self.facts.scope };
        if name.text() == "method_missing" || (is_static && name.text() == "new") {
            self.facts.doubt(members, Doubt::DYNAMIC);
            self.place.class.into_iter().for_each(|class| self.facts[class].flags |= Flags::OPEN_CONSTRUCTOR);
        } else if name.text() == "const_missing" {
            self.facts.note(Topic::MakesConstants, "");
        }
        let def = self.facts.define_in(members, def);
        self.facts[def].detail_mut().parameters = Some(parameters(node.field("parameters")));
        let is_mixin =
            !is_static && self.place.class.is_some_and(|class| self.facts[class].flags.has(Flags::INTERFACE));
        self.within(
            Place { is_class_side: is_static, defines_static: false, is_in_method: true, ..self.place },
            |it| {
                let scope = it.enter_code(ScopeKind::Function);
                (it.facts[scope].owner, it.facts[def].body) = (Some(def), Some(scope));
                it.facts[scope].doubt = match (is_placed, is_mixin) {
                    (false, _) => Some(Doubt::DYNAMIC),
                    (_, true) => Some(Doubt::WarnIfNowhere(Excuse::Subclass)),
                    _ => None,
                };
                it.bind_all(node.field("parameters"), DefKind::Parameter);
                it.lower(node.field("body"));
            },
        );
    }

    /// The callee may run a block with another `self`. Outside classes, that is what blocks are for.
    fn block(&mut self, node: Syntax<'t>, callee: &str) {
        let scope = self.facts.enter(ScopeKind::Block);
        self.facts[scope].doubt = match callee {
            _ if PLAIN_BLOCKS.contains(&callee) => None,
            _ if (self.place.is_in_method || self.place.class.is_some()) && !RUNS_ELSEWHERE.contains(&callee) => {
                Some(Doubt::WarnIfNowhere(Excuse::Dynamic))
            }
            _ => Some(Doubt::DYNAMIC),
        };
        self.bind_all(node.field("parameters"), DefKind::Parameter);
        let body = node.field("body");
        self.walk(if node.is("lambda") { body.field("body") } else { body });
        self.facts.leave();
    }

    fn call(&mut self, node: Syntax<'t>) -> ExprId {
        let (receiver, method, arguments) = (node.field("receiver"), node.field("method"), node.field("arguments"));
        let of = self.lower(receiver);
        let is_constant = matches!(receiver.kind(), "constant" | "scope_resolution");
        let callee = match method.text() {
            _ if !matches!(method.kind(), "identifier" | "constant") => ExprId::UNKNOWN,
            _ if !receiver.exists() => self.bare(method),
            "new" if is_constant && of != ExprId::UNKNOWN => {
                let name = receiver.field("name").present().unwrap_or(receiver);
                let class = Def { value: Some(of), ..Def::new(name.text(), DefKind::Import, name) };
                let scope = self.facts.add_scope(ScopeKind::Block, None);
                self.facts.define_in(scope, class);
                let id = self.facts.add(Node::Name { name: name.text().into(), scope, spaces: Namespaces::ANY }, name);
                self.facts.mark(id, Marks::CALLED)
            }
            _ if is_constant => self.facts.member_at(of, method, Namespaces::MACRO),
            _ if receiver.is("self") => self.facts.member_at(of, method, self.own_space()),
            _ => self.facts.member_at(of, method, Namespaces::FUNCTION),
        };
        let mut shape = Arguments::default();
        let values: Vec<ExprId> = arguments.children().map(|argument| self.argument(argument, &mut shape)).collect();
        self.metaprogram(node, &values);
        if node.field("block").exists() {
            self.block(node.field("block"), method.text());
        }
        if callee == ExprId::UNKNOWN { callee } else { self.finish_call(callee, shape) }
    }

    fn argument(&mut self, node: Syntax<'t>, shape: &mut Arguments) -> ExprId {
        match node.kind() {
            "block_argument" | "heredoc_body" => {}
            // A method with no keywords takes them as one more positional argument.
            "pair" if node.field("key").is("hash_key_symbol") => {
                shape.push_keyword(node.field("key").text(), node.field("key").span(), ExprId::UNKNOWN);
                shape.spreads = true;
            }
            "pair" | "splat_argument" | "hash_splat_argument" | "forward_argument" => {
                (shape.spreads, shape.spreads_keywords) = (true, true);
            }
            _ => shape.push(ExprId::UNKNOWN),
        }
        self.lower(node)
    }

    /// What a call does to classes and to what is in reach.
    fn metaprogram(&mut self, node: Syntax<'t>, values: &[ExprId]) {
        let (method, receiver) = (node.field("method").text(), node.field("receiver"));
        let arguments = node.field("arguments").children();
        let is_own = !receiver.exists() || receiver.is("self");
        let members = self.members();
        match method {
            "require" | "load" | "gem" if is_own => {
                self.facts.note(Topic::Requires, arguments.filter_map(spelled).next().unwrap_or("?"))
            }
            "const_set" => self.facts.note(Topic::MakesConstants, ""),
            "include" | "prepend" | "extend" if is_own => match self.place.class {
                Some(class) if method != "prepend" => {
                    let mixins = arguments.zip(values).filter(|(written, _)| !written.is("self"));
                    self.facts[class].detail_mut().bases.extend(mixins.map(|(_, value)| *value));
                }
                Some(class) => self.facts[class].detail_mut().decorators.push(ExprId::UNKNOWN),
                None => self.facts.doubt(members, Doubt::WarnIfNowhere(Excuse::Unread)),
            },
            "include" | "prepend" | "extend" | "class_eval" => {
                self.facts.note(Topic::Opens, receiver.field("name").present().unwrap_or(receiver).text());
                if let Some(home) = self.home_of(receiver.text()) {
                    self.facts.define_in(
                        home,
                        Def { spaces: Namespaces::VALUE, ..Def::new(receiver.text(), DefKind::Variable, receiver) },
                    );
                }
            }
            "using" if is_own => self.facts.doubt(ScopeId::FILE, Doubt::WarnIfNowhere(Excuse::Dynamic)),
            _ if method.starts_with("attr") && is_own && self.place.class.is_some() && !self.place.is_in_method => {
                for (name, place) in arguments.filter_map(|argument| Some((spelled(argument)?, argument))) {
                    let spaces = if self.place.defines_static { Namespaces::MACRO } else { Namespaces::FUNCTION };
                    self.facts.define_in(members, Def { spaces, ..Def::new(name, DefKind::Variable, place) });
                }
            }
            _ => {}
        }
        let first = node.field("arguments").first();
        let makes_methods =
            MAKES_METHODS.contains(&method) || (method == "send" && spelled(first) == Some("define_method"));
        if makes_methods && first.exists() && (spelled(first).is_none() || method.ends_with("eval") || method == "send")
        {
            self.facts.doubt(members, Doubt::WarnIfNowhere(Excuse::Dynamic));
            // The fixed parts of a name that is put together, as in `"#{state}?"`.
            let parts = node.field("arguments").descendants().filter(|part| part.is("string_content"));
            parts.filter(|_| !method.ends_with("eval")).for_each(|part| self.facts.note(Topic::NamePart, part.text()));
        }
    }
}

fn parameters(list: Syntax) -> Vec<Parameter> {
    let mut parameters = Vec::new();
    for node in list.children() {
        let name = node.field("name").present().unwrap_or(node).text();
        let (passing, optional) = match node.kind() {
            "identifier" | "destructured_parameter" => (Passing::Position, false),
            "optional_parameter" => (Passing::Position, true),
            "keyword_parameter" => (Passing::Keyword, node.field("value").exists()),
            "splat_parameter" | "forward_parameter" => (Passing::Rest, true),
            "hash_splat_parameter" => (Passing::KeywordRest, true),
            _ => continue,
        };
        parameters.push(Parameter::new(name.trim_start_matches(['*', '.']), passing, optional));
    }
    let takes_keywords = parameters.iter().any(|it| matches!(it.passing, Passing::Keyword | Passing::KeywordRest));
    if !takes_keywords && !parameters.is_empty() {
        parameters.push(Parameter { passing: Passing::KeywordRest, ..Parameter::rest("") });
    }
    parameters
}
