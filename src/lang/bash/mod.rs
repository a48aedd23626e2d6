//! Bash and `sh`. Any command may be installed where the script runs, so a call that nothing defines is only a warning,
//! and only if it is named as functions are.

use super::facts::{Arguments, Def, DefKind, Doubt, Excuse, Facts, Flags, Namespaces, ScopeId, ScopeKind};
use super::{Bindings, Builder, File, Files, Language, Located, LookupScopes, Miss, Module, Policy, Source};
use crate::lang::notes::Topic;
use crate::project::Lang;
use crate::syntax::Refusal;
use crate::syntax::cst::{Parsed, Syntax};

/// Programs, and functions of system libraries, that are named as a script's own functions are.
const COMMANDS: &str = include_str!("../../../config/bash/commands.txt");

static POLICY: Policy = Policy { bindings: Bindings::Merged, has_extensions: false, ..Policy::STATIC };

pub struct Bash;

fn lower(facts: &mut Builder, node: Syntax) {
    if node.is("function_definition") {
        let def = Def { flags: Flags::EXPORTED, ..Def::written(node.field("name"), DefKind::Function, node) };
        let def = facts.define_in(ScopeId::FILE, def);
        facts.enter_body(ScopeKind::Function, def);
        lower(facts, node.field("body"));
        return facts.leave();
    }
    let name = node.field("name").first();
    if node.is("command") && name.is("word") {
        command(facts, name, node);
    }
    node.children().for_each(|child| lower(facts, child));
}

fn command(facts: &mut Builder, name: Syntax, node: Syntax) {
    let argument = node.field("argument").text().trim_matches(['"', '\'']);
    match name.text() {
        "." | "source" | "load" => {
            let file = argument.rsplit('/').next().filter(|file| !file.contains(['$', ')', '}']));
            facts.note(Topic::Sources, file.unwrap_or("?"));
        }
        "eval" if let Some((head, _)) = node.text().split_once("()") => {
            let made = head.trim_end().rsplit([' ', '"', '\'', '\n']).next().unwrap_or_default();
            facts.note(Topic::MakesGlobals, made.split('$').next().unwrap_or_default());
        }
        // `eval "$(tool init)"` defines whatever the tool prints.
        "eval" if argument.starts_with("$(") => facts.note(Topic::Sources, "?"),
        word if word.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '-' | ':')) => {
            let callee = facts.name_at(name, Namespaces::ANY);
            facts.call(callee, Arguments::unknown());
        }
        _ => {}
    }
}

fn is_named_as_function(name: &str) -> bool {
    let is_camel = name.starts_with(char::is_lowercase) && name.contains(char::is_uppercase);
    name.len() > 3 && (name.contains('_') || name.contains("::") || is_camel)
}

/// Whether a file that the script sources, at any remove and whatever its suffix, defines the function.
fn is_in_sourced_file(function: &str, from: &File, files: &dyn Files) -> bool {
    let (mut sourced, mut next): (Vec<&str>, _) = (from.facts.noted(Topic::Sources).collect(), 0);
    while let Some(&name) = sourced.get(next) {
        next += 1;
        for path in files.paths_named(name) {
            let Some(file) = files.load(&files.tree().root().join(path), Lang::Bash) else { continue };
            if !file.facts.named(ScopeId::FILE, function).is_empty() {
                return true;
            }
            let further: Vec<&str> = file.facts.noted(Topic::Sources).filter(|it| !sourced.contains(it)).collect();
            sourced.extend(further);
        }
    }
    false
}

impl Language for Bash {
    fn policy(&self) -> &'static Policy {
        &POLICY
    }

    fn extract(&self, source: &Source) -> Result<Facts, Refusal> {
        let parsed = Parsed::new(Lang::Bash, source.text)?;
        let mut facts = Builder::default();
        lower(&mut facts, parsed.root());
        facts.excuse_unparsed(parsed.root());
        Ok(facts.finish())
    }

    fn locate<'i>(&self, _: &str, _: &'i File, _: &'i dyn Files) -> Located<'i> {
        Located::Unknown
    }

    fn members<'i>(&self, _: &Module, _: Option<&str>, _: &'i dyn Files) -> LookupScopes<'i> {
        LookupScopes { doubt: Some(Doubt::UNREAD), ..LookupScopes::default() }
    }

    fn ambient<'i>(&self, from: &'i File, name: Option<&str>, files: &'i dyn Files) -> LookupScopes<'i> {
        let Some(name) = name else { return LookupScopes::default() };
        let is_listed = |entry: &str| entry.strip_suffix('*').map_or(entry == name, |start| name.starts_with(start));
        // A plain word is a program, unless it is one slip away from a function of this script.
        let is_slip = |def: &Def| name.len() > 5 && strsim::osa_distance(&def.name, name) == 1;
        let is_function = is_named_as_function(name) || from.facts.defs.iter().any(is_slip);
        if !is_function || COMMANDS.lines().skip(1).flat_map(str::split_whitespace).any(is_listed) {
            return LookupScopes { known: vec![name.into()], ..LookupScopes::default() };
        }
        let mentioning = files.mentioning(name, Lang::Bash);
        LookupScopes {
            scopes: mentioning
                .into_iter()
                .map(File::top)
                .filter(|top| !top.file.facts.named(top.id, name).is_empty())
                .collect(),
            doubt: Some(Doubt::Warn(Excuse::Environment)),
            ..LookupScopes::default()
        }
    }

    fn reconsider(&self, miss: &Miss, files: &dyn Files) -> Option<Doubt> {
        let (name, from) = (miss.name, miss.at.file);
        // Where it stands as anything but a command, something may test for it, install it or make it.
        let is_more_than_called = |path: &&str| {
            let path = files.tree().root().join(path);
            let calls = files
                .load(&path, Lang::Bash)
                .map_or(0, |file| file.facts.exprs.iter().filter(|it| it.name() == Some(name)).count());
            let text = files.tree().read(&path).unwrap_or_default();
            let code = text.lines().filter(|line| !line.trim_start().starts_with('#'));
            code.flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && !matches!(c, '_' | '-' | ':')))
                .filter(|word| *word == name)
                .count()
                > calls
        };
        let mentioning = files.paths_mentioning(name);
        let is_script = |path: &&str| Lang::of_path(path).is_none_or(|lang| lang == Lang::Bash);
        let is_file = |name: &str| {
            files
                .paths()
                .iter()
                .filter_map(|path| path.rsplit('/').next())
                .any(|file| file.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('.')))
        };
        let evaluating = files.mentioning("eval", Lang::Bash);
        let is_made = evaluating
            .iter()
            .flat_map(|file| file.facts.noted(Topic::MakesGlobals))
            .any(|start| !start.is_empty() && name.starts_with(start));
        if is_made
            || is_in_sourced_file(name, from, files)
            || is_file(name)
            || which::which(name).is_ok()
            || mentioning.iter().copied().filter(is_script).any(|it| is_more_than_called(&it))
        {
            return Some(Doubt::Silent(Excuse::Environment));
        }
        // A library of functions is sourced by scripts that may have sourced anything before it.
        let is_library = !files.text(from).is_some_and(|text| text.starts_with("#!"));
        let sees_all = !is_library && from.facts.noted(Topic::Sources).all(is_file) && mentioning.iter().all(is_script);
        miss.doubt.max((!sees_all).then_some(Doubt::WarnIfNowhere(Excuse::Unread)))
    }
}
