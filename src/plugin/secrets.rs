//! Guesses at credentials that must not ship in a package.

use crate::audit::redact;
use crate::run::is_secret_variable;

const SHORTEST: usize = 8;
/// Last words of names whose value says something about a credential and is none.
const ABOUT: [&str; 14] =
    ["FILE", "PATH", "DIR", "URL", "URI", "ENDPOINT", "NAME", "TYPE", "MODE", "METHOD", "HEADER", "ENV", "VAR", "ID"];
const STAND_INS: [&str; 6] = ["your", "example", "change", "replace", "placeholder", "xxxx"];

/// Whether the text holds a token in a shape that its issuer publishes, or a private key.
pub fn holds_token(text: &str) -> bool {
    const SHORTEST_TOKEN: usize = 18;
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && !matches!(c, '_' | '-' | '.'));
    let mut candidates =
        words.filter(|word| word.len() >= SHORTEST_TOKEN && word.contains(|c: char| c.is_ascii_digit()));
    text.lines().any(|line| line.starts_with("-----BEGIN ") && line.contains("PRIVATE KEY"))
        || candidates.any(|word| !is_stand_in(word) && redact(word) != word)
}

/// Whether a header or a variable has a literal credential for its value.
pub fn is_credential(name: &str, value: &str) -> bool {
    let name = name.to_ascii_uppercase().replace('-', "_");
    let last = name.rsplit('_').next().unwrap_or_default();
    let is_password = ["PASSWORD", "PASSWD", "PASSPHRASE", "SECRET"].iter().any(|word| name.ends_with(word));
    let is_named = (last == "AUTHORIZATION" || is_secret_variable(&name, ""))
        && !ABOUT.contains(&last)
        && !name.contains("PUBLIC");
    let literal = value.split_whitespace().last().unwrap_or_default();
    let is_mixed = literal.contains(|c: char| c.is_ascii_alphabetic())
        && literal.chars().skip(1).any(|c| c.is_ascii_digit() || c.is_ascii_uppercase());
    let is_opaque = (literal.len() >= SHORTEST && is_mixed) || (is_password && literal.len() > "false".len());
    let is_location = literal.starts_with(['/', '.', '~']) || literal.contains("://");
    let has_password = is_secret_variable("", value) && !value.contains("${");
    holds_token(value) || has_password || (is_named && is_opaque && !is_location && !is_stand_in(literal))
}

fn is_stand_in(value: &str) -> bool {
    let lower = value.to_ascii_lowercase();
    value.contains("${") || value.starts_with(['<', '$', '{']) || STAND_INS.iter().any(|word| lower.contains(word))
}

/// Whether a file is, by its name, one in which credentials are kept.
pub fn is_secret_file(path: &str) -> bool {
    const NAMES: [&str; 10] = [
        ".env",
        ".envrc",
        ".netrc",
        ".npmrc",
        ".pypirc",
        ".git-credentials",
        "credentials.json",
        "id_rsa",
        "id_ecdsa",
        "id_ed25519",
    ];
    let name = path.rsplit('/').next().unwrap_or(path);
    let is_template = [".example", ".sample", ".template"].iter().any(|ending| name.ends_with(ending));
    NAMES.contains(&name)
        || (name.starts_with(".env.") && !is_template)
        || [".key", ".p12", ".pfx", ".keystore"].iter().any(|ending| name.ends_with(ending))
}
