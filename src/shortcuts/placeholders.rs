//! Dummy keys, filler text and phantom hosts in the strings of shipped code.

use std::sync::LazyLock;

use super::LEXICON;
use super::source::{Kind, Source};
use super::table::Words;
use crate::project::{FileChange, Lines};
use crate::prose::Phrases;
use crate::prose::fold;
use crate::prose::{Phantom, phantom};
use crate::report::{Finding, Rule};

/// No key or address is longer.
const LONGEST_VALUE: usize = 200;

static HINTS: Words = Words::named("hints");
static SETTINGS: Words = Words::named("settings");
static DESCRIPTIVE: Words = Words::named("descriptive files");
static DUMMIES: LazyLock<[Phrases; 3]> =
    LazyLock::new(|| ["dummy values", "dummy secrets", "filler"].map(|name| Phrases::of_section(LEXICON, name)));

pub fn is_triggered(added: &str) -> bool {
    added.lines().any(|line| {
        let name = line.split(['"', '\'', '`']).next().unwrap_or_default().to_ascii_lowercase();
        let is_markup = line.contains('>') || !line.contains(['(', '=']);
        line.split(['"', '\'', '`']).skip(1).any(|value| placeholder(value, &name).is_some())
            || (is_markup && is_filler(line))
    })
}

fn is_filler(text: &str) -> bool {
    let lower = text.to_ascii_lowercase();
    (!text.is_ascii() || ["lorem", "dolor", "here"].iter().any(|word| lower.contains(word)))
        && DUMMIES[2].is_in(&fold(text))
}

/// What kind of placeholder a string is. `name` is the code that leads up to it, in lower case.
fn placeholder(value: &str, name: &str) -> Option<&'static str> {
    if is_filler(value) {
        return Some("filler text");
    }
    if !(3..=LONGEST_VALUE).contains(&value.len()) {
        return None;
    }
    let is_named = |words: &[&str]| words.iter().any(|word| name.contains(word));
    if value.contains('.') && !value.contains(' ') {
        let after_scheme = value.split_once("://").map_or(value, |(_, rest)| rest);
        let (authority, path) = after_scheme.split_once('/').unwrap_or((after_scheme, ""));
        let host = authority.rsplit('@').next()?.split(':').next()?;
        let names_address =
            is_named(&["url", "uri", "host", "endpoint", "domain", "mail", "server", "from", "webhook"]);
        let is_address = value.contains("://") || value.contains('@') || names_address;
        // The bare reserved domain is the usual base for parsing a relative address.
        let is_mere_base = host.matches('.').count() == 1 && path.is_empty() && (!names_address || name.contains('('));
        match phantom(host).filter(|_| is_address) {
            Some(Phantom::Reserved) if is_mere_base => {}
            Some(_) => return Some("a phantom address"),
            None => {}
        }
    }
    let words = fold(&value.replace('_', "-"));
    let is_whole = |phrases: &Phrases| phrases.find(&words).contains(&(0..words.len()));
    // "Enter your password" is a prompt.
    let is_sentence =
        value.trim_start_matches("Bearer ").contains(' ') && !value.starts_with('<') && !words.ends_with("here");
    let is_secret =
        is_named(&["api_key", "apikey", "secret", "password", "access_key", "auth_token", "access_token", "api_token"])
            && !name.trim_end().ends_with(['(', '[']);
    let is_blank = (words.contains("your ") && words.ends_with(" here") && !value.contains(' '))
        || value.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| word.starts_with("YOUR_"))
        || words.contains("xxxxxxxx") && is_named(&["key", "token", "secret"]);
    (!is_sentence && (is_whole(&DUMMIES[0]) || is_blank || (is_secret && is_whole(&DUMMIES[1]))))
        .then_some("a dummy value")
}

/// The placeholders that a change adds to a page or a file of settings.
pub fn in_settings(file: &FileChange) -> Vec<Finding> {
    let (path, text) = (file.path.to_ascii_lowercase(), file.text());
    let is_page = path.ends_with(".html");
    if !(is_page || SETTINGS.all().iter().any(|suffix| path.ends_with(suffix))) || DESCRIPTIVE.is_in(&path) {
        return Vec::new();
    }
    let (lines, removed) = (Lines::new(text), file.removed_text());
    let judge = |index: usize| {
        let (line, start) = (lines.line(index as u32 + 1), lines.start_of(index as u32 + 1));
        let (name, value) = if is_page { ("", line) } else { line.rsplit_once(": ").or(line.split_once('='))? };
        let (name, value) = (name.to_ascii_lowercase(), value.trim_matches([' ', '"', '\'', ',', '}']));
        let is_hint = name.trim_start().starts_with(['#', '/'])
            || HINTS.is_in(&name)
            || (is_page && line.contains("placeholder="));
        // A reserved host is what settings for development should have.
        let what =
            placeholder(value, "").filter(|_| !is_hint && !value.contains("example.") && !removed.contains(value))?;
        Some(described(&lines, &file.path, start + line.find(value)?, value, what))
    };
    file.hunks().iter().flat_map(|(_, added)| added.clone()).filter_map(judge).collect()
}

fn described(lines: &Lines, path: &str, offset: usize, value: &str, what: &str) -> Finding {
    let value: String = value.lines().next().unwrap_or_default().chars().take(60).collect();
    let finding = lines.finding(Rule::PlaceholderValue, path, offset, &*value, format!("\"{value}\" is {what}"));
    finding.with_fix("give the real value, or read it from configuration")
}

pub fn check(source: &Source, is_shipped: impl Fn(usize) -> bool) -> Vec<Finding> {
    let judge = |(index, token): (usize, &super::source::Token)| {
        if token.kind != Kind::Text || token.text.starts_with([':', '/']) {
            return None;
        }
        let line_start = (index.saturating_sub(8)..=index).rfind(|index| source.tokens[*index].starts_line);
        let from = line_start.filter(|start| *start < index).unwrap_or(index.saturating_sub(if token.starts_line {
            3
        } else {
            8
        }));
        let name = source.tokens[from..index]
            .iter()
            .map(|token| token.content())
            .collect::<Vec<_>>()
            .join(" ")
            .to_ascii_lowercase();
        let what = placeholder(token.content(), &name)?;
        let is_compared = |text: &str| matches!(text, "==" | "===" | "!=" | "!==" | "in" | "case" | "~=");
        let is_tested = is_compared(source.before(index, 1))
            || is_compared(source.at(index + 1))
            || ["equals", "contains", "includes", "startswith", "endswith", "replace"]
                .contains(&&*source.before(index, 2).to_ascii_lowercase());
        let given_to =
            source.tokens[index.saturating_sub(4).max(from)..index].iter().rev().find(|token| token.kind != Kind::Mark);
        let is_hint = given_to.is_some_and(|token| HINTS.is_in(&token.content().to_ascii_lowercase()))
            && (what != "filler text" || name.contains("placeholder"));
        let offset = token.offset + token.text.find(token.content()).unwrap_or_default();
        let counts = !is_tested && !is_hint && !name.contains("placeholder") && is_shipped(index);
        counts.then(|| described(&source.lines, source.path, offset, token.content(), what))
    };
    source.tokens.iter().enumerate().filter_map(judge).collect()
}
