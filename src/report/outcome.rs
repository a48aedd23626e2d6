//! What became of each file, and the one place where that and the findings make a verdict.

use std::collections::BTreeMap;

use super::{Claim, Excused, Finding, Report, Severity, Skipped};

/// Why a file is not judged, by design.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum LeftOut {
    Ignored,
    Vendored,
    Installed,
    Generated,
    Bundle,
    TestInput,
    Xml,
    OtherInterpreter,
    LfsPointer,
    /// It has no text of its own, for this reason.
    NoText(String),
}

impl std::fmt::Display for LeftOut {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Ignored => "the config ignores it",
            Self::Vendored => "vendored",
            Self::Installed => "in a folder of installed packages or tool state",
            Self::Generated => "generated",
            Self::Bundle => "a bundle",
            Self::TestInput => "an input of tests",
            Self::Xml => "it is XML",
            Self::OtherInterpreter => "its `#!` line names another language than its suffix",
            Self::LfsPointer => "a pointer to a file in Git LFS",
            Self::NoText(reason) => reason,
        })
    }
}

/// Whose doing it is that a part of a file was not checked.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gap {
    /// It was so before the change, or is a limit of guard's.
    Standing,
    /// The change brings it, but the code may be right.
    Added,
    /// The change adds code that a trusty grammar rejects.
    Broken,
}

/// In the order of weight: where checks differ on a file, the later one stands.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum FileOutcome {
    Checked,
    Partial(Gap, String),
    LeftOut(LeftOut),
    Refused(String),
}

impl FileOutcome {
    pub fn refused(cause: impl ToString) -> Self {
        Self::Refused(cause.to_string())
    }

    /// None for a file that was checked.
    pub fn skipped(self, path: &str) -> Option<Skipped> {
        let (refused, partial) = (matches!(self, Self::Refused(_)), matches!(self, Self::Partial(..)));
        let is_expected = matches!(self, Self::Partial(Gap::Standing, _) | Self::LeftOut(LeftOut::Ignored));
        let reason = match self {
            Self::Checked => return None,
            Self::LeftOut(why) => why.to_string(),
            Self::Partial(_, reason) | Self::Refused(reason) => reason,
        };
        Some(Skipped { path: path.to_owned(), reason, refused, partial, is_expected })
    }
}

/// The least that fails a report.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Threshold {
    #[default]
    Errors,
    /// `--strict`.
    Warnings,
}

impl Threshold {
    pub fn strict_if(is_strict: bool) -> Self {
        if is_strict { Self::Warnings } else { Self::Errors }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Passed,
    Failed,
    /// No check failed, but a file was refused.
    Incomplete,
}

/// What checks have found so far. It has no verdict until it is finalized.
#[derive(Debug, Clone, Default)]
pub struct Draft {
    pub findings: Vec<Finding>,
    pub suppressed: Vec<Finding>,
    pub claims: Vec<Claim>,
    pub notes: Vec<String>,
    /// What was required and is not so, such as a receipt that matches.
    pub unmet: Vec<String>,
    /// None unless the user asked for them.
    pub excused: Option<Vec<Excused>>,
    pub outcomes: BTreeMap<String, FileOutcome>,
}

impl Draft {
    pub fn of(findings: Vec<Finding>) -> Self {
        Self { findings, ..Self::default() }
    }

    /// The findings in one file, all of which was checked.
    pub fn of_file(path: &str, findings: Vec<Finding>) -> Self {
        Self { outcomes: [(path.to_owned(), FileOutcome::Checked)].into(), ..Self::of(findings) }
    }

    pub fn record(&mut self, path: &str, outcome: FileOutcome) {
        if self.outcomes.get(path).is_none_or(|known| *known < outcome) {
            self.outcomes.insert(path.to_owned(), outcome);
        }
    }

    pub fn absorb(&mut self, other: Self) {
        self.findings.extend(other.findings);
        self.suppressed.extend(other.suppressed);
        self.claims.extend(other.claims);
        self.notes.extend(other.notes);
        self.unmet.extend(other.unmet);
        other.excused.into_iter().for_each(|more| self.excused.get_or_insert_default().extend(more));
        other.outcomes.into_iter().for_each(|(path, outcome)| self.record(&path, outcome));
    }

    pub fn finalize(self, threshold: Threshold) -> Report {
        let Self { mut findings, mut suppressed, claims, mut notes, mut unmet, mut excused, outcomes } = self;
        for findings in [&mut findings, &mut suppressed] {
            findings.sort_by(|a, b| a.order().cmp(&b.order()));
            findings.dedup_by(|a, b| a.order() == b.order());
        }
        for excused in excused.iter_mut() {
            excused.sort();
            excused.dedup();
        }
        let is_strict = threshold == Threshold::Warnings;
        let broken =
            outcomes.iter().filter(|(_, outcome)| is_strict && matches!(outcome, FileOutcome::Partial(Gap::Broken, _)));
        unmet.extend(broken.map(|(path, _)| format!("--strict fails on the code in {path} that does not parse")));
        let least = if is_strict { Severity::Warning } else { Severity::Error };
        let has_fault =
            findings.iter().any(|it| it.severity >= least) || claims.iter().any(|claim| claim.fails(is_strict));
        let has_refusal = outcomes.values().any(|outcome| matches!(outcome, FileOutcome::Refused(_)));
        let status = match () {
            () if has_fault || !unmet.is_empty() => Status::Failed,
            () if has_refusal => Status::Incomplete,
            () => Status::Passed,
        };
        notes.extend(unmet.iter().cloned());
        Report {
            ok: status == Status::Passed,
            checked: outcomes.values().filter(|outcome| **outcome == FileOutcome::Checked).count(),
            skipped: outcomes.into_iter().filter_map(|(path, outcome)| outcome.skipped(&path)).collect(),
            findings,
            suppressed,
            claims,
            notes,
            excused,
            unmet,
            status,
            ..Report::default()
        }
    }
}

impl Report {
    /// The report on an edit, whose verdict is the hook profile's: it fails only if `refusal` gives a reason.
    pub(crate) fn with_ruling(mut self, objections: Vec<Finding>, refusal: Option<String>) -> Self {
        self.findings.extend(objections);
        self.findings.sort_by(|a, b| a.order().cmp(&b.order()));
        self.findings.dedup_by(|a, b| a.order() == b.order());
        let status = if refusal.is_some() { Status::Failed } else { Status::Passed };
        Self { ok: status == Status::Passed, status, ..self }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::Rule;

    fn report(outcomes: &[FileOutcome], findings: Vec<Finding>, threshold: Threshold) -> Report {
        let mut draft = Draft::of(findings);
        outcomes.iter().for_each(|outcome| draft.record("a.rs", outcome.clone()));
        draft.finalize(threshold)
    }

    #[test]
    fn a_file_has_the_weightiest_of_its_outcomes() {
        let partial = FileOutcome::Partial(Gap::Added, "line 2".into());
        let report = report(&[FileOutcome::Checked, partial, FileOutcome::Checked], Vec::new(), Threshold::Warnings);
        assert_eq!((report.ok, report.checked, report.skipped.len(), report.skipped[0].partial), (true, 0, 1, true));
    }

    #[test]
    fn broken_code_fails_only_a_strict_report() {
        let status =
            |threshold| report(&[FileOutcome::Partial(Gap::Broken, "line 2".into())], Vec::new(), threshold).status;
        assert_eq!([Threshold::Errors, Threshold::Warnings].map(status), [Status::Passed, Status::Failed]);
    }

    #[test]
    fn a_failed_check_outranks_a_refusal() {
        let status = |findings| report(&[FileOutcome::refused("too large")], findings, Threshold::Errors).status;
        assert_eq!(status(Vec::new()), Status::Incomplete);
        assert_eq!(status(vec![Finding::new(Rule::UndefinedName, "b.rs", "x", "")]), Status::Failed);
    }
}
