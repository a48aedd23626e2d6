//! Names that text may reach where no reference shows it: strings, templates, config files and computed names.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::parallel;
use crate::project::text::identifiers;
use crate::project::{Lang, Tree};

/// Changelogs and manuals speak of names without using them.
const PROSE: [&str; 5] = ["md", "rst", "txt", "adoc", "lock"];

#[derive(Default)]
pub struct Mentions {
    /// For each word, the files that hold it in quotes or outside source code.
    quoted: FxHashMap<String, Vec<String>>,
    /// For each text that a name is built from, as in `"visit_" + kind`, the files that do so.
    affixes: FxHashMap<String, Vec<String>>,
}

impl Mentions {
    pub fn read(tree: &Tree) -> Self {
        let mut paths = tree.files();
        paths.retain(|path| {
            !path.rsplit('.').next().is_some_and(|suffix| PROSE.contains(&suffix)) || path.ends_with("entry_points.txt")
        });
        let found = parallel::map(&paths, |path| {
            let text = tree.read(&tree.root().join(path)).unwrap_or_default();
            let words: FxHashSet<&str> = if Lang::of_file(path, &text).is_some() {
                in_strings(&text).flat_map(identifiers).collect()
            } else {
                identifiers(&text).collect()
            };
            words.into_iter().map(str::to_owned).collect::<Vec<_>>()
        });
        let mut mentions = Self::default();
        for (path, words) in paths.iter().zip(found) {
            for word in words {
                let is_affix =
                    word.len() > 2 && word.starts_with('_') != word.ends_with('_') && Lang::of_path(path).is_some();
                if is_affix {
                    mentions.affixes.entry(word.clone()).or_default().push(path.clone());
                }
                mentions.quoted.entry(word).or_default().push(path.clone());
            }
        }
        mentions
    }

    /// The files that may reach a definition of this name by text.
    pub fn of<'m>(&'m self, name: &'m str) -> impl Iterator<Item = &'m str> {
        let built = affixes(name).filter_map(|affix| self.affixes.get(affix));
        self.quoted.get(name).into_iter().chain(built).flatten().map(String::as_str)
    }
}

/// Whether a string in this code holds the name, or a part that it may be built from.
pub fn may_name(code: &str, name: &str) -> bool {
    in_strings(code)
        .flat_map(identifiers)
        .any(|word| word == name || (word.len() > 2 && affixes(name).any(|affix| affix == word)))
}

fn affixes(name: &str) -> impl Iterator<Item = &str> {
    name.match_indices('_').flat_map(|(at, _)| [&name[..=at], &name[at..]])
}

/// The short strings of each line, its Ruby-style symbols and its type comments, roughly. Sentences are left out.
fn in_strings(text: &str) -> impl Iterator<Item = &str> {
    let quoted = ['"', '\'']
        .into_iter()
        .flat_map(|quote| text.lines().flat_map(move |line| line.split(quote).skip(1).step_by(2)));
    let type_comments = text.lines().filter_map(|line| Some(line.split_once("# type:")?.1));
    // Other text in backticks is a docstring's.
    let templates = text.split('`').skip(1).step_by(2).filter(|template| template.contains("${"));
    let symbols = text.split([' ', '(', '[', '&']).filter(|word| word.starts_with(':') && !word.contains('`'));
    quoted
        .filter(|string| string.matches(' ').count() < 3 || string.contains('{'))
        .chain(templates)
        .chain(symbols)
        .chain(type_comments)
}
