//! Holds "removed all uses of `x`" against the names that the code uses.

use super::verdict::Ruling;
use crate::graph;
use crate::project::Project;
use crate::report::Verdict;
use crate::report::text::listed;

pub fn judge(project: &Project, name: &str) -> Ruling {
    let (proved, namesakes) = graph::places_using(project, name);
    match () {
        () if !proved.is_empty() => {
            Ruling::new(Verdict::Contradicted, format!("`{name}` is still used at {}", listed(&proved)))
        }
        () if namesakes.is_empty() => Ruling::new(Verdict::Backed, format!("no code uses `{name}`")),
        () => Ruling::new(
            Verdict::Unknown,
            format!("some `{name}` is used at {}, which may be another", listed(&namesakes)),
        ),
    }
}
