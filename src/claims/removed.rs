//! Holds "removed all uses of `x`" against the names that the code uses.

use super::verdict::Ruling;
use crate::audit::snapshot::Snapshot;
use crate::project::{Lang, Project, text};
use crate::report::Verdict;
use crate::report::text::listed;
use crate::shortcuts::Source;
use crate::{graph, parallel};

pub fn judge(project: &Project, snapshot: &Snapshot, name: &str) -> Ruling {
    let sources: Vec<(&String, Lang)> = snapshot.files.keys().filter_map(|it| Some((it, Lang::of_path(it)?))).collect();
    let count = |(path, lang): &(&String, Lang)| {
        let text = text::read(&project.root.join(path)).ok().filter(|text| text.contains(name))?;
        Some(
            Source::parse(*lang, path, &text)
                .map_or(1, |it| it.tokens.iter().filter(|token| token.text == name).count()),
        )
    };
    let written: usize = parallel::map(&sources, count).into_iter().flatten().sum();
    let uses = if written == 0 { graph::Uses::default() } else { graph::uses_of(project, name) };
    match () {
        () if !uses.proved.is_empty() => {
            Ruling::new(Verdict::Contradicted, format!("`{name}` is still used at {}", listed(&uses.proved)))
        }
        () if written <= uses.definitions => Ruling::new(Verdict::Backed, format!("no code uses `{name}`")),
        () => Ruling::new(Verdict::Unknown, format!("the code still holds `{name}`, which may be a namesake")),
    }
}
