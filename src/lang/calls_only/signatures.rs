//! Lists of parameters and of arguments.

use super::shapes::{declared, has_modifier, name_of, spelling};
use crate::lang::facts::{Arguments, ExprId, Parameter, Passing};
use crate::project::Lang;
use crate::syntax::cst::Syntax;

/// None if calls cannot be held to the list. Swift's parameters are children of the function itself.
pub fn parameters(lang: Lang, list: Syntax) -> Option<Vec<Parameter>> {
    if !list.exists() || list.has_error() || list.children().any(|part| part.kind().starts_with("preproc")) {
        return None;
    }
    match lang {
        Lang::C | Lang::Cpp => of_c(lang, list),
        Lang::Dart => Some(of_dart(list)),
        _ => Some(with_names(lang, list)),
    }
}

fn of_c(lang: Lang, list: Syntax) -> Option<Vec<Parameter>> {
    let mut all = Vec::new();
    for part in list.tokens().filter(|part| part.text() != "void") {
        let name = declared(part.field("declarator")).0;
        match part.kind() {
            "..." | "variadic_parameter" | "variadic_parameter_declaration" => all.push(Parameter::rest("")),
            // An old-style list, or a macro that may stand for several parameters.
            "identifier" => return None,
            "parameter_declaration" if !part.text().contains(char::is_lowercase) => return None,
            "parameter_declaration" | "optional_parameter_declaration" => {
                let name = if name.is("identifier") { name.text() } else { "" };
                all.push(Parameter { optional: part.has("="), ..Parameter::positional(name) });
            }
            _ => {}
        }
    }
    (lang == Lang::Cpp || list.first().exists()).then_some(all)
}

fn of_dart(list: Syntax) -> Vec<Parameter> {
    let name = |part| name_of(part).present().unwrap_or(name_of(Syntax::last(part))).text();
    let is_parameter = |part: &Syntax| part.is("formal_parameter");
    let mut all: Vec<_> = list.children().filter(is_parameter).map(|part| Parameter::positional(name(part))).collect();
    let optional = list.child("optional_formal_parameters");
    let passing = if optional.has("{") { Passing::Keyword } else { Passing::Position };
    for part in optional.children().filter(is_parameter) {
        let is_required = part.preceding().take_while(|before| !before.is(",")).any(|before| before.is("required"));
        all.push(Parameter::new(name(part).trim_start_matches('_'), passing, !is_required));
    }
    all
}

fn with_names(lang: Lang, list: Syntax) -> Vec<Parameter> {
    let mut all: Vec<Parameter> = Vec::new();
    let (mut is_variadic, mut usual) = (false, Passing::PositionOrKeyword);
    for part in list.tokens() {
        match part.kind() {
            "parameter_modifiers" => is_variadic = part.text().contains("vararg"),
            "params" => is_variadic = true,
            "=" => all.last_mut().into_iter().for_each(|last| last.optional = true),
            "parameter" | "class_parameter" | "identifier" if !part.is("identifier") || is_variadic => {
                let own = if part.is("identifier") { part } else { name_of(part) };
                let name = spelling(part.field("external_name").present().unwrap_or(own));
                let passing = match (lang, name) {
                    (Lang::Swift, "_") => Passing::Position,
                    (Lang::Swift, _) => Passing::Keyword,
                    _ => usual,
                };
                is_variadic |= part.has("...") || has_modifier(part, "vararg") || part.text().contains("repeat ");
                let optional = is_variadic || part.has("=") || part.has("attribute_list");
                let name = if passing == Passing::Position { spelling(own) } else { name };
                if std::mem::take(&mut is_variadic) {
                    usual = Passing::Keyword;
                    all.extend([Parameter::rest(name), Parameter::new(name, usual, optional)]);
                } else {
                    all.push(Parameter::new(name, passing, optional));
                }
            }
            _ => {}
        }
    }
    all
}

/// `text` is the whole file's.
pub fn arguments(lang: Lang, call: Syntax, text: &str) -> Arguments {
    let holder = call.child("call_suffix").present().unwrap_or(call);
    let list = call.field("arguments").present().unwrap_or(holder.child("value_arguments"));
    if !list.exists() {
        return Arguments::unknown();
    }
    let is_c = matches!(lang, Lang::C | Lang::Cpp);
    let has_lambda = text.get(list.span().end as usize..).is_some_and(|rest| rest.trim_start().starts_with('{'))
        || call.has("annotated_lambda")
        || call.parent().has("annotated_lambda")
        || holder.has("lambda_literal");
    let mut all = if has_lambda && matches!(lang, Lang::Kotlin | Lang::Swift) {
        Arguments::unknown()
    } else {
        Arguments::default()
    };
    // Dart's `this` is a keyword, and no named node.
    let is_argument = |part: &Syntax| !matches!(part.kind(), "(" | "," | ")") && !part.kind().ends_with("comment");
    for part in list.tokens().filter(is_argument) {
        if part.kind().starts_with("preproc") || part.field("reference_specifier").exists() {
            return Arguments::unknown();
        }
        let label = match part.kind() {
            "named_argument" => part.first().first().present(),
            "value_argument" if part.has("=") => part.first().present(),
            "argument" | "value_argument" => part.field("name").present(),
            _ => None,
        };
        // A macro may stand for several arguments.
        let may_be_macro = || part.text().starts_with(char::is_uppercase) || part.is("call_expression");
        all.spreads |= part.is("parameter_pack_expansion") || (is_c && may_be_macro());
        match label {
            Some(label) => all.push_keyword(spelling(label), label.span(), ExprId::UNKNOWN),
            None if part.is("parameter_pack_expansion") => {}
            None => all.push(ExprId::UNKNOWN),
        }
    }
    // In C# and Kotlin an argument that is named in its own place may come before unnamed ones.
    let is_unnamed_last = all.keywords().next_back().is_some_and(|(_, span)| span.start < list.last().span().start);
    if is_unnamed_last && matches!(lang, Lang::CSharp | Lang::Kotlin) {
        all.given.retain(|argument| argument.keyword.is_some());
        all = Arguments { given: all.given, ..Arguments::unknown() };
    }
    all
}
