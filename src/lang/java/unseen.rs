//! Classes that exist although no Java file of the project declares them.

use crate::lang::Files;
use crate::lang::facts::{Doubt, Excuse};

const OTHER_LANGUAGES: [&str; 4] = [".kt", ".scala", ".groovy", ".aj"];
/// Files that a build step makes classes from.
const SCHEMAS: [&str; 15] = [
    ".proto",
    ".avsc",
    ".avdl",
    ".thrift",
    ".g4",
    ".jj",
    ".jjt",
    ".flex",
    ".jflex",
    ".aidl",
    ".xsd",
    ".wsdl",
    ".template",
    ".java.in",
    ".fbs",
];
/// What Android's build writes into an application's own package.
const ANDROID_CLASSES: [&str; 4] = ["R", "BR", "BuildConfig", "Manifest"];
/// What annotation processors add before and after the name of the class that they start from.
const PREFIXES: [&str; 6] = ["Dagger", "Immutable", "Modifiable", "Q", "Hilt_", "Auto"];
const SUFFIXES: [&str; 9] =
    ["Impl", "Builder", "Factory", "Binding", "Directions", "Args", "JsonAdapter", "Grpc", "OuterClass"];

/// The texts of the project's files that classes may come from, in lower case.
struct Sources(Vec<(String, bool)>);

pub fn doubt_about(class: &str, files: &dyn Files) -> Option<Doubt> {
    if ANDROID_CLASSES.contains(&class) || class.contains(['_', '$']) && class.contains(char::is_lowercase) {
        return Some(Doubt::Silent(Excuse::Generated));
    }
    let sources = files.remember("", || {
        let read = |path: &String| {
            let is_schema = SCHEMAS.iter().any(|end| path.ends_with(end));
            let is_source = is_schema || OTHER_LANGUAGES.iter().any(|end| path.ends_with(end));
            let text = is_source.then(|| files.tree().read(&files.tree().root().join(path)).ok())??;
            Some((format!("{path} {text}").to_lowercase().replace('_', ""), is_schema))
        };
        Sources(files.paths().iter().filter_map(read).collect())
    });
    let base = ["Kt", "OrBuilder"].iter().find_map(|end| class.strip_suffix(end)).unwrap_or(class).to_lowercase();
    if sources.0.iter().any(|(text, _)| text.contains(&base)) {
        return Some(Doubt::Silent(Excuse::Unread));
    }
    let prefixed = PREFIXES.iter().filter_map(|start| class.strip_prefix(start));
    let mut origins = prefixed.chain(SUFFIXES.iter().filter_map(|end| class.strip_suffix(end)));
    let is_class = |name: &str| {
        let ending = format!("/{name}.java");
        files.paths().iter().any(|path| path.ends_with(&ending))
    };
    let is_derived = class.ends_with("Binding") || origins.any(is_class);
    (is_derived || sources.0.iter().any(|(_, is_schema)| *is_schema)).then_some(Doubt::WarnIfNowhere(Excuse::Generated))
}
