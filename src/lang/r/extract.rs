//! Lowers R. Only the names that are called are judged, since any other may be a column of some data.

use crate::lang::Builder;
use crate::lang::facts::{
    Arguments, Def, DefId, DefKind, Doubt, Excuse, ExprId, Facts, Flags, Namespaces, Node, Parameter, ScopeId,
    ScopeKind,
};
use crate::lang::notes::Topic;
use crate::project::Lang;
use crate::syntax::Refusal;
use crate::syntax::cst::{Parsed, Syntax};

/// Functions whose arguments are code that is kept, not run.
const QUOTING: [&str; 9] = ["quote", "bquote", "substitute", "expression", "alist", "expr", "exprs", "quo", "quos"];
/// Functions whose first argument names what they define.
const DEFINING: [&str; 6] = ["assign", "setGeneric", "setGroupGeneric", "delayedAssign", "makeActiveBinding", "exists"];
/// Functions that run an argument among names of their own.
const EVALUATING: [&str; 6] = ["with", "within", "evalq", "setRefClass", "methods", "defineModule"];

pub fn extract(text: &str) -> Result<Facts, Refusal> {
    let parsed = Parsed::new(Lang::R, text)?;
    let mut facts = Builder::default();
    lower(&mut facts, parsed.root());
    facts.excuse_unparsed(parsed.root());
    Ok(facts.finish())
}

/// A name, whether bare, in backticks or in quotes.
fn name_of(node: Syntax<'_>) -> Option<&str> {
    match node.kind() {
        "identifier" => Some(node.text().trim_matches('`')),
        "string" => Some(node.field("content").text()),
        _ => None,
    }
}

fn lower(facts: &mut Builder, node: Syntax) {
    let (left, right) = (node.field("lhs"), node.field("rhs"));
    match (node.kind(), node.field("operator").text()) {
        (_, "~" | "?") => {}
        ("binary_operator", operator @ ("<-" | "=" | "<<-")) => assign(facts, left, right, operator.len() > 2, node),
        ("binary_operator", operator @ ("->" | "->>")) => assign(facts, right, left, operator.len() > 2, node),
        ("binary_operator", "%<-%") => {
            left.descendants()
                .filter(|part| part.role() == "value")
                .for_each(|part| assign(facts, part, right, false, node));
        }
        ("function_definition", _) => {
            let def = facts.define(Def::new("", DefKind::Function, node));
            function(facts, def, node);
        }
        ("for_statement", _) => {
            assign(facts, node.field("variable"), node.field("sequence"), false, node);
            lower(facts, node.field("body"));
        }
        ("call", _) => call(facts, node),
        // `data[, f(x)]` is evaluated as the class of `data` pleases.
        ("subset", _) => {
            lower(facts, node.field("function"));
            doubted(facts, node.field("arguments"), Doubt::WarnIfNowhere(Excuse::Dynamic));
        }
        _ => node.children().for_each(|child| lower(facts, child)),
    }
}

/// Lowers code in whose scope there may be more names. What it assigns stays outside.
fn doubted(facts: &mut Builder, node: Syntax, doubt: Doubt) {
    let scope = facts.enter(ScopeKind::Block);
    facts.doubt(scope, doubt);
    lower(facts, node);
    facts.leave();
}

fn assign(facts: &mut Builder, target: Syntax, value: Syntax, is_outer: bool, whole: Syntax) {
    let Some(name) = name_of(target) else {
        // `names(x) <- y` calls `names<-`, and `env$f <- g` may define a function for code that runs in `env`.
        lower(facts, target.field("arguments"));
        name_of(target.field("rhs")).into_iter().for_each(|name| facts.note_dynamic_member(name));
        return lower(facts, value);
    };
    let scope = facts.enclosing(ScopeKind::Function).filter(|_| !is_outer).unwrap_or(ScopeId::FILE);
    let is_function = value.is("function_definition");
    let kind = if is_function { DefKind::Function } else { DefKind::Variable };
    let flags = if scope == ScopeId::FILE { Flags::EXPORTED } else { Flags::default() };
    let def = facts.define_in(scope, Def { name: name.into(), flags, ..Def::written(target, kind, whole) });
    if is_function { function(facts, def, value) } else { lower(facts, value) }
}

fn function(facts: &mut Builder, def: DefId, node: Syntax) {
    facts.enter_body(ScopeKind::Function, def);
    let mut parameters = Vec::new();
    for parameter in node.field("parameters").fields("parameter") {
        let name = parameter.field("name");
        facts.define(Def::new(name_of(name).unwrap_or_default(), DefKind::Parameter, name));
        lower(facts, parameter.field("default"));
        // An argument that is left out fails only once it is used.
        let named = Parameter { optional: true, ..Parameter::positional(name.text()) };
        parameters.push(if name.is("dots") { Parameter::rest("...") } else { named });
    }
    facts[def].detail_mut().parameters = Some(parameters);
    lower(facts, node.field("body"));
    facts.leave();
}

fn call(facts: &mut Builder, node: Syntax) {
    let (function, arguments) = (node.field("function"), node.field("arguments"));
    let name = name_of(function).or(name_of(function.field("rhs"))).unwrap_or_default();
    let callee = match function.kind() {
        "identifier" => facts.name(name, function, Namespaces::ANY),
        "namespace_operator" if function.has("::") => {
            let package = facts.synthetic(Node::Module(name_of(function.field("lhs")).unwrap_or_default().into()));
            facts.member(package, name, function.field("rhs"), Namespaces::ANY)
        }
        _ => {
            lower(facts, function);
            ExprId::UNKNOWN
        }
    };
    let given = arguments.fields("argument");
    if callee != ExprId::UNKNOWN {
        // Names match by their start, so only the count of arguments can be wrong.
        let counted = given.clone().filter(|argument| !argument.field("value").is("dots")).count();
        facts.call(callee, Arguments::counted(counted));
    }
    let first = arguments.field("argument").field("value");
    let is_computed = || arguments.text().contains("character.only");
    let first_note = facts.notes.len();
    match name {
        _ if QUOTING.contains(&name) => return,
        "library" | "require" => facts.note(Topic::Attaches, name_of(first).filter(|_| !is_computed()).unwrap_or("?")),
        "attach" | "load" | "p_load" | "use" | "load_all" | "list2env" | "sourceCpp" | "cppFunction"
        | "source_python" => {
            facts.note(Topic::Attaches, "?");
        }
        "lapply" | "sapply" | "walk" if given.clone().any(|it| matches!(it.text(), "library" | "require")) => {
            facts.note(Topic::Attaches, "?")
        }
        "source" | "sys.source" => {
            let last = first.descendants().filter(|part| part.is("string")).last().and_then(name_of);
            facts.note(Topic::Sources, last.and_then(|path| path.rsplit('/').next()).unwrap_or("?"));
        }
        _ if DEFINING.contains(&name) && first.is("string") => {
            facts.define_in(ScopeId::FILE, Def::new(name_of(first).unwrap_or_default(), DefKind::Variable, first));
        }
        "assign" => facts.doubt(ScopeId::FILE, Doubt::WarnIfNowhere(Excuse::Dynamic)),
        _ => {}
    }
    // What a function loads is surely there only for that function.
    if let Some(function) = facts.enclosing(ScopeKind::Function).filter(|_| facts.notes.len() > first_note) {
        facts.doubt(function, Doubt::UNREAD);
        facts.notes[first_note].topic = Topic::MayAttach;
    }
    // The methods of a reference class call one another by bare name.
    for argument in given.filter(|argument| argument.field("value").is("function_definition")) {
        name_of(argument.field("name")).into_iter().for_each(|name| facts.note_dynamic_member(name));
    }
    if EVALUATING.contains(&name) { doubted(facts, arguments, Doubt::DYNAMIC) } else { lower(facts, arguments) }
}
