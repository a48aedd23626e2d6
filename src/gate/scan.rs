//! The prose check on whole texts, old findings and new.

use super::policy;
use crate::project::{FileKind, Medium, Project, Text};
use crate::report::{Draft, FileOutcome};
use crate::{parallel, prose};

/// The findings in each text, with all policy but the baseline applied.
pub fn texts(project: &Project, texts: &[(String, Text)]) -> Draft {
    let outcomes = parallel::map(texts, |(path, text)| prose::scan_text(&project.config, path, text));
    let (mut draft, mut tree) = (Draft::default(), project.tree());
    for ((path, text), outcome) in texts.iter().zip(outcomes) {
        tree.replace(path, Some(text.clone()));
        match outcome {
            Ok(findings) => {
                draft.record(path, FileOutcome::Checked);
                draft.findings.extend(findings);
            }
            Err(refusal) => draft.record(path, refusal.into()),
        }
    }
    policy::apply_config(&project.config, &tree, None, &mut draft);
    if texts.iter().any(|(path, text)| matches!(FileKind::of(path).medium(text), Some(Medium::Code(_)))) {
        draft.notes.push("of code, scan reads the comments; `guard verify` checks its names".to_owned());
    }
    draft
}
