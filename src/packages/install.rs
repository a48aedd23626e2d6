//! The packages that a shell command would fetch.

use super::ecosystem::Ecosystem;
use super::manifests::without_version;
use crate::project::workspace::manifests::requirement;

/// The words that start each kind of install.
const INSTALLERS: [(Ecosystem, &str); 4] = [
    (
        Ecosystem::Python,
        "pip install|pip3 install|pipx install|uv add|uv tool install|poetry add|pdm add|pipenv install|rye add",
    ),
    (
        Ecosystem::Npm,
        "npm install|npm i|npm add|pnpm add|pnpm install|pnpm i|yarn add|yarn global add|bun add|bun install|bun i",
    ),
    (Ecosystem::Cargo, "cargo add|cargo install"),
    (Ecosystem::Go, "go get|go install"),
];
/// Options whose value is the next word.
const TAKES_VALUE: &str = "\
    -r --requirement --requirements -c --constraint -e --editable -t --target --prefix --root -f --find-links \
    --python -p --package --python-version --platform --only-binary --no-binary --group -G --extra --extras \
    --optional --workspace --filter --tag --omit --include --features -F --rename --version --vers --bin --timeout \
    --retries --cache-dir --cache --upgrade-strategy --extra-index-url --trusted-host --proxy --cwd --dir -C \
    --config-settings --loglevel --manifest-path --progress-bar --root-user-action -tags -ldflags";
/// Options that take the packages from somewhere other than the public registry.
const ELSEWHERE: [&str; 8] =
    ["--index-url", "-i", "--index", "--no-index", "--registry", "--git", "--path", "--source"];

/// `words` is one simple command.
pub fn fetched(words: &[String]) -> Vec<(Ecosystem, String)> {
    let words: Vec<&str> = words.iter().map(String::as_str).collect();
    let program = |word: &str| {
        word.rsplit(['/', '\\'])
            .next()
            .unwrap_or_default()
            .trim_end_matches(".exe")
            .split('.')
            .next()
            .unwrap_or_default()
            .to_owned()
    };
    let is_wrapper = |word: &str| {
        word.contains('=')
            || word.starts_with(['-', '$'])
            || program(word).starts_with("python")
            || matches!(word, "sudo" | "env" | "uv" | "py" | "time" | "command" | "run")
    };
    for start in (0..words.len()).take_while(|start| *start == 0 || is_wrapper(words[start - 1])) {
        for (ecosystem, forms) in INSTALLERS {
            let rest = forms.split('|').find_map(|form| {
                let (name, verbs) = form.split_once(' ')?;
                let verbs: Vec<&str> = verbs.split(' ').collect();
                let at = (start + 1..words.len()).find(|at| {
                    !words[*at].starts_with('-') && !TAKES_VALUE.split(' ').any(|option| option == words[at - 1])
                })?;
                words[at..].strip_prefix(&verbs[..]).filter(|_| program(words[start]) == name)
            });
            if let Some(arguments) = rest {
                return names(ecosystem, arguments).into_iter().map(|name| (ecosystem, name.to_owned())).collect();
            }
        }
    }
    Vec::new()
}

fn names<'w>(ecosystem: Ecosystem, arguments: &[&'w str]) -> Vec<&'w str> {
    if arguments.iter().any(|word| ELSEWHERE.contains(&word.split('=').next().unwrap_or(word))) {
        return Vec::new();
    }
    let takes_value = |option: &str| {
        TAKES_VALUE.split(' ').any(|known| known == option) && !(ecosystem == Ecosystem::Npm && option == "-f")
            || (option == "-w" && arguments.len() > 2)
    };
    let operands = (0..arguments.len()).filter(|at| {
        !arguments[*at].starts_with(['-', '.', '/', '~']) && (*at == 0 || !takes_value(arguments[at - 1]))
    });
    let name = |word: &'w str| match ecosystem {
        _ if word.contains(['$', '`']) => None,
        Ecosystem::Python => requirement(
            word.split_once('@').filter(|(_, version)| !version.contains(':')).map_or(word, |(name, _)| name),
        ),
        Ecosystem::Npm => {
            let spec = word.split_once("npm:").map_or(word, |(_, real)| real);
            Some(without_version(spec)).filter(|name| {
                !spec.contains(':') && !name.ends_with(".tgz") && (name.starts_with('@') || !name.contains('/'))
            })
        }
        Ecosystem::Cargo => Some(without_version(word)),
        Ecosystem::Go => Some(without_version(word).trim_end_matches("/..."))
            .filter(|name| name.split('/').next().is_some_and(|host| host.contains('.'))),
    };
    operands.filter_map(|at| name(arguments[at])).filter(|name| !name.is_empty()).collect()
}
