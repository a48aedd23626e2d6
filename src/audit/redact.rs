//! Takes secrets out of text that is about to be stored.

use std::sync::{LazyLock, OnceLock};

use regex::bytes::{Captures, Regex, RegexBuilder};
use serde::Deserialize;

use crate::project::environment;
use crate::run::is_secret_variable;

const MARK: &str = "[redacted]";
/// A shorter value of a secret variable, such as `true`, would be found all over ordinary text.
const SHORTEST_VALUE: usize = 8;

#[derive(Deserialize)]
struct Table {
    secret: Vec<Secret>,
}

#[derive(Deserialize)]
struct Secret {
    hints: Vec<String>,
    pattern: String,
    #[serde(skip)]
    compiled: OnceLock<Regex>,
}

static TABLE: LazyLock<Table> = LazyLock::new(|| crate::table::from_toml(include_str!("../../config/secrets.toml")));

static OWN_SECRETS: LazyLock<Vec<String>> = LazyLock::new(|| {
    let variables = environment::all()
        .into_iter()
        .filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
    let is_secret = |(name, value): &(String, String)| {
        value.len() >= SHORTEST_VALUE && !value.starts_with('/') && is_secret_variable(name, value)
    };
    variables.filter(is_secret).map(|(_, value)| value).collect()
});

pub fn redact(text: &str) -> String {
    let lower = text.to_ascii_lowercase();
    let mut bytes = OWN_SECRETS.iter().fold(text.to_owned(), |text, value| text.replace(value, MARK)).into_bytes();
    for secret in TABLE.secret.iter().filter(|secret| secret.hints.iter().any(|hint| lower.contains(hint))) {
        let compile =
            || RegexBuilder::new(&secret.pattern).unicode(false).build().expect("a secret's pattern compiles");
        let hide = |found: &Captures| {
            let whole = found.get_match();
            let part = found.name("secret").unwrap_or(whole);
            [&bytes[whole.start()..part.start()], MARK.as_bytes(), &bytes[part.end()..whole.end()]].concat()
        };
        bytes = secret.compiled.get_or_init(compile).replace_all(&bytes, hide).into_owned();
    }
    String::from_utf8_lossy(&bytes).into_owned()
}
