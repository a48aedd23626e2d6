//! The rules for `mcp.json`. No message repeats a value, which may be a credential.

use std::path::{Component, Path};

use rustc_hash::FxHashSet;
use serde_json::{Map, Value};
use url::{Host, Url};

use super::lint::{Effect, Lint};
use super::{SERVERS, secrets};

pub const ROOT: &str = "${PLUGIN_ROOT}";
pub const DATA: &str = "${PLUGIN_DATA}";
const RESERVED: [&str; 2] = ["PLUGIN_ROOT", "PLUGIN_DATA"];
const SECTION: &str = "7.2.1";
const NO_CREDENTIALS: &str = "take it out and revoke it; the client handles authorization";

pub fn check(lint: &mut Lint) {
    let path = lint.enter(SERVERS);
    if !lint.is_present(&path) || !lint.stays_inside(&path, Effect::TypeOff) {
        return;
    }
    if !lint.tree.is_file(&path) {
        return lint.breach("6.2", Effect::TypeOff, &[], "it is not a regular file", "make it one, or remove it");
    }
    let Some(fields) = lint.object(&path, SECTION, Effect::TypeOff) else { return };
    lint.schema(&fields, "mcp", SECTION, Effect::TypeOff);
    lint.only_keys(&fields, &[], &["$schema", "mcpServers"], SECTION, Effect::TypeOff);
    let Some(servers) = fields.get("mcpServers").and_then(Value::as_object) else {
        let what = "`mcpServers` is missing, or not an object";
        return lint.breach(SECTION, Effect::TypeOff, &["mcpServers"], what, "write \"mcpServers\": {...}");
    };
    for (name, server) in servers {
        let empty = Map::new();
        Server { lint, name, fields: server.as_object().unwrap_or(&empty) }.check();
    }
}

struct Server<'s, 't> {
    lint: &'s mut Lint<'t>,
    name: &'s str,
    fields: &'s Map<String, Value>,
}

impl<'s> Server<'s, '_> {
    fn report(&mut self, section: &'static str, effect: Effect, keys: &[&str], what: &str, fix: &str) {
        let what = format!("in the server `{}`, {what}", self.name);
        self.lint.breach(section, effect, &[&["mcpServers", self.name], keys].concat(), &what, fix);
    }

    fn skip(&mut self, keys: &[&str], what: &str, fix: &str) {
        self.report(SECTION, Effect::Skip, keys, what, fix);
    }

    fn check(mut self) {
        let known: &[&str] = match self.fields.get("type").and_then(Value::as_str) {
            Some("stdio") => {
                self.check_stdio();
                &["type", "command", "args", "env", "cwd"]
            }
            Some("streamable-http" | "sse") => {
                self.check_remote();
                &["type", "url", "headers"]
            }
            _ => {
                let fix = "make the server an object whose `type` is \"stdio\", \"streamable-http\" or \"sse\"";
                return self.skip(&["type"], "`type` is missing or unknown", fix);
            }
        };
        self.lint.only_keys(self.fields, &["mcpServers", self.name], known, SECTION, Effect::Skip);
    }

    fn check_stdio(&mut self) {
        match self.fields.get("command").and_then(Value::as_str).filter(|command| !command.is_empty()) {
            Some(command) => self.check_command(command),
            None => self.skip(&["command"], "`command` is missing, empty or no string", "name the program"),
        }
        match self.fields.get("args").map(|args| args.as_array()?.iter().map(Value::as_str).collect::<Option<Vec<_>>>())
        {
            Some(Some(args)) => self.check_placeholders(&["args"], &args.join(" "), &[ROOT, DATA]),
            Some(None) => self.skip(&["args"], "`args` is not a list of strings", "quote each argument"),
            None => {}
        }
        for (name, value) in self.strings("env") {
            let keys = ["env", name];
            if RESERVED.iter().any(|reserved| reserved.eq_ignore_ascii_case(name)) {
                let effect = if RESERVED.contains(&name) { Effect::Skip } else { Effect::Advice };
                self.report(
                    "9.2",
                    effect,
                    &keys,
                    &format!("`{name}` collides with a variable that the client sets"),
                    "remove it",
                );
            } else if secrets::is_credential(name, value) {
                self.report(
                    "9.2",
                    Effect::NotStated,
                    &keys,
                    &format!("`{name}` seems to hold a credential"),
                    NO_CREDENTIALS,
                );
            }
            self.check_placeholders(&keys, value, &[ROOT, DATA]);
        }
        if let Some(folder) = self.fields.get("cwd") {
            self.check_folder(folder.as_str().unwrap_or_default());
        }
    }

    fn check_command(&mut self, command: &str) {
        let (keys, path) = (["command"], self.lint.tree.root().join(command));
        let is_bundled = command.starts_with("./");
        let exists = self.lint.tree.is_file(&path);
        if command.contains(char::is_whitespace) && !(is_bundled && exists) {
            self.skip(&keys, "`command` is more than one token", "move the arguments to `args`");
        } else if !is_bundled
            && (command.contains(['/', '\\', ':']) || command.contains("${") || command.trim_matches('.').is_empty())
        {
            let fix = "use a bare program name, or a path that starts with ./; placeholders are not expanded here";
            self.skip(&keys, "`command` is neither a bare name nor a ./ path", fix);
        } else if !is_bundled {
            let path_is_own =
                self.fields.get("env").and_then(|env| env["PATH"].as_str()).is_some_and(|path| path.contains(ROOT));
            if exists || path_is_own {
                let what = "a bare `command` is sought on the client's PATH, so a bundled program may not start";
                self.report(SECTION, Effect::Advice, &keys, what, "name a bundled program by a ./ path");
            }
        } else if !self.lint.holds(&path) {
            self.report(
                "4.1",
                Effect::Skip,
                &keys,
                "`command` leaves the plugin's folder",
                "bundle the program, or use its bare name",
            );
        } else if which::which(&path).is_err() {
            let what = if exists {
                "`command` is not executable, so it will not start"
            } else {
                "`command` names no file, so it will not start"
            };
            self.report("7.2.2", Effect::Advice, &keys, what, "bundle the program with its executable bit");
        }
    }

    fn check_folder(&mut self, folder: &str) {
        let below = |base: &str| folder.strip_prefix(base).filter(|rest| rest.is_empty() || rest.starts_with('/'));
        let is_inside = match (folder.strip_prefix("./").or(below(ROOT)), below(DATA)) {
            (Some(rest), _) => self.lint.holds(&self.lint.tree.root().join(rest.trim_start_matches('/'))),
            (_, Some(rest)) => !climbs_out(rest.trim_start_matches('/')),
            _ => {
                return self.skip(
                    &["cwd"],
                    "`cwd` has no allowed form",
                    &format!("start it with ./, {ROOT} or {DATA}"),
                );
            }
        };
        if !is_inside {
            self.report("4.1", Effect::Skip, &["cwd"], "`cwd` leaves the folder that it starts in", "keep it inside");
        }
        self.check_placeholders(&["cwd"], folder, &[ROOT, DATA]);
    }

    fn check_remote(&mut self) {
        let url = self.fields.get("url").and_then(Value::as_str).unwrap_or_default();
        if let Some((what, fix)) = fault_in_url(url) {
            self.skip(&["url"], &format!("`url` {what}"), fix);
        }
        self.check_placeholders(&["url"], url, &[]);
        let mut seen = FxHashSet::default();
        for (name, value) in self.strings("headers") {
            let keys = ["headers", name];
            if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || "!#$%&'*+-.^_`|~".contains(c)) {
                self.skip(&keys, "a header's name is not an HTTP token", "use letters, digits and `-`");
            } else if !seen.insert(name.to_ascii_lowercase()) {
                self.skip(&keys, &format!("the header `{name}` is given twice, apart from case"), "keep one");
            } else if value.contains(|c: char| c.is_ascii_control() && c != '\t') {
                self.skip(&keys, &format!("the header `{name}` holds a control character"), "remove it");
            } else if secrets::is_credential(name, value) {
                self.skip(&keys, &format!("the header `{name}` seems to hold a credential"), NO_CREDENTIALS);
            }
            self.check_placeholders(&keys, value, &[]);
        }
    }

    /// The entries of an optional object of strings.
    fn strings(&mut self, key: &str) -> Vec<(&'s str, &'s str)> {
        let Some(value) = self.fields.get(key) else { return Vec::new() };
        if !value.as_object().is_some_and(|entries| entries.values().all(Value::is_string)) {
            self.skip(&[key], &format!("`{key}` is not an object of strings"), "quote each value");
        }
        value.as_object().into_iter().flatten().filter_map(|(name, value)| Some((&**name, value.as_str()?))).collect()
    }

    fn check_placeholders(&mut self, keys: &[&str], text: &str, expanded: &[&str]) {
        if text.match_indices("${").any(|(at, _)| !expanded.iter().any(|known| text[at..].starts_with(known))) {
            let what = format!("a placeholder in `{}` stays as typed", keys.join("."));
            let fix = format!("only {ROOT} and {DATA} are expanded, and only in `args`, `env` and `cwd`");
            self.report("9.2", Effect::Advice, keys, &what, &fix);
        }
    }
}

fn climbs_out(path: &str) -> bool {
    let step = |depth: usize, part| match part {
        Component::ParentDir => depth.checked_sub(1),
        Component::CurDir => Some(depth),
        _ => Some(depth + 1),
    };
    Path::new(path).components().try_fold(0, step).is_none()
}

fn fault_in_url(text: &str) -> Option<(&'static str, &'static str)> {
    // The parser forgives missing slashes, blanks and an empty user part; a client's may not.
    let authority = text.split_once("://").and_then(|(_, rest)| rest.split(['/', '?', '#']).next()).unwrap_or_default();
    let is_plain = !authority.is_empty() && !text.contains(|c: char| c.is_whitespace() || c.is_control() || c == '\\');
    let Some(url) = Url::parse(text).ok().filter(|url| is_plain && matches!(url.scheme(), "http" | "https")) else {
        return Some(("is not an absolute http or https URL", "write https://HOST/PATH"));
    };
    let is_loopback = match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    };
    if authority.contains('@') {
        Some(("has a user part", NO_CREDENTIALS))
    } else if url.fragment().is_some() {
        Some(("has a fragment", "remove the `#` and what follows it"))
    } else {
        (url.scheme() == "http" && !is_loopback).then_some(("uses http for a host that is not loopback", "use https"))
    }
}
