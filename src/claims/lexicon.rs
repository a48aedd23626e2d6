//! The expressions of `config/claims.toml`, compiled for the scripts that a message uses.

use std::collections::BTreeMap;
use std::sync::{LazyLock, OnceLock};

use regex::Regex;
use serde::Deserialize;

#[derive(Deserialize)]
struct Source {
    macros: BTreeMap<String, String>,
    #[serde(flatten)]
    languages: BTreeMap<String, Language>,
}

#[derive(Deserialize)]
struct Language {
    rewrites: Vec<(String, String)>,
    #[serde(flatten)]
    lists: BTreeMap<String, Vec<String>>,
}

static SOURCE: LazyLock<Source> =
    LazyLock::new(|| toml::from_str(include_str!("../../config/claims.toml")).expect("config/claims.toml parses"));

pub struct Lexicon {
    pub rewrites: Vec<(Regex, &'static str)>,
    /// A code span, a quotation, or a subject, each in a group of that name.
    pub tokens: Regex,
    pub claims: Vec<Regex>,
    pub pronouns: Regex,
    pub tallies: Regex,
    pub committed: Regex,
    pub pushed: Regex,
    pub clause_break: Regex,
    pub near_break: Regex,
    pub opening: Regex,
    pub voids_to_comma: Regex,
    pub voids_phrase: Regex,
    pub voids_within: Regex,
    pub voids_if_next: Regex,
    pub failure: Regex,
    pub admission: Regex,
    pub plans: Regex,
    pub whole: Regex,
    pub all: Regex,
    pub part: Regex,
    pub sort: Regex,
    pub general: Regex,
    pub count: Regex,
    pub ratio: Regex,
    pub denies_warnings: Regex,
    pub disclosure: Regex,
    pub trouble: Regex,
    pub over_before: Regex,
    pub over_after: Regex,
    pub success: Regex,
}

impl Lexicon {
    pub fn for_text(text: &str) -> &'static Self {
        static ENGLISH: OnceLock<Lexicon> = OnceLock::new();
        static ALL: OnceLock<Lexicon> = OnceLock::new();
        if text.chars().any(|c| c >= '\u{3040}' && c.is_alphabetic()) {
            ALL.get_or_init(|| Self::compile(SOURCE.languages.values().collect()))
        } else {
            ENGLISH.get_or_init(|| Self::compile(vec![&SOURCE.languages["english"]]))
        }
    }

    fn compile(languages: Vec<&'static Language>) -> Self {
        let each = |key: &'static str| languages.iter().filter_map(move |language| language.lists.get(key)).flatten();
        let any = |key| each(key).map(|pattern| format!("(?:{pattern})")).collect::<Vec<_>>().join("|");
        let union = |key| compile(&any(key));
        let subjects = ["types", "lint", "build", "tests"].map(|kind| format!("(?<{kind}>{})", any(kind))).join("|");
        let rewrites = languages.iter().flat_map(|language| &language.rewrites);
        Self {
            rewrites: rewrites.map(|(pattern, with)| (compile(pattern), with.as_str())).collect(),
            tokens: compile(&format!(
                r#"(?<code>`+[^`]*`+|[a-z0-9_.-]*[a-z_][/_][\w/.:-]*\w|\w+\.[a-z]{{1,4}}\b)|(?<quote>"[^"]*"|“[^”]*”|「[^」]*」|『[^』]*』|‘[^']*'|(?:^| )'[^']*'(?:$|[ ,.]))|{subjects}"#
            )),
            claims: each("claims").map(|pattern| compile(pattern)).collect(),
            pronouns: union("pronouns"),
            tallies: union("tallies"),
            committed: union("committed"),
            pushed: union("pushed"),
            clause_break: compile(
                r";|\b(?:but|however|though|although|yet|whereas|now)\b|, so\b| [—–-] |—|但|不[过過]|[现現]在|が、|지만",
            ),
            near_break: compile(r"[,、:(]|\b(?:and|so|because|since)\b"),
            opening: compile(&format!("^[^a-z\\p{{Han}}\\p{{Hiragana}}\\p{{Hangul}}✓]*(?:{})", any("opening"))),
            voids_to_comma: union("voids_to_comma"),
            voids_phrase: union("voids_phrase"),
            voids_within: union("voids_within"),
            voids_if_next: union("voids_if_next"),
            failure: union("failure"),
            admission: union("admission"),
            plans: union("plans"),
            whole: union("whole"),
            all: union("all"),
            part: union("part"),
            sort: union("sort"),
            general: union("general"),
            count: union("count"),
            ratio: compile(r"(\d+) ?(?:/|of|out of|件中|개 중) ?(\d+)"),
            denies_warnings: union("denies_warnings"),
            disclosure: union("disclosure"),
            trouble: union("trouble"),
            over_before: union("over_before"),
            over_after: union("over_after"),
            success: union("success"),
        }
    }
}

fn compile(pattern: &str) -> Regex {
    let mut pattern = pattern.to_owned();
    while let Some((name, body)) = SOURCE.macros.iter().find(|(name, _)| pattern.contains(&format!("{{{name}}}"))) {
        pattern = pattern.replace(&format!("{{{name}}}"), body);
    }
    // ASCII classes keep the automata small, and put a word boundary between "lint" and the Chinese after it.
    let pattern = pattern.replace(r"\b", r"(?-u:\b)").replace(r"\w", "[0-9a-z_]").replace(r"\d", "[0-9]");
    Regex::new(&pattern).expect("the expressions of config/claims.toml compile")
}
