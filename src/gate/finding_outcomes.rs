//! What became of the findings in the log: how often guard was right.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::evidence::Asked;
use super::policy::Policy;
use super::{Request, Subject};
use crate::audit::entry::{Entry, Event, Noted};
use crate::project::scope::{Scope, Scoped};
use crate::project::text::{self, identifiers};
use crate::project::{Change, Config, FileChange, Project};
use crate::report::{Finding, Place, Rule, Severity};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Fate {
    /// The code that drew it is gone.
    Mended,
    /// The name is still used, and has been defined since.
    Early,
    Suppressed,
    Stands,
    /// It was about a change that is history now, or about text that is not in the project.
    Unknown,
}

impl Fate {
    pub const ALL: [Self; 5] = [Self::Mended, Self::Early, Self::Suppressed, Self::Stands, Self::Unknown];

    pub fn as_str(self) -> &'static str {
        ["mended", "early", "suppressed", "stands", "unknown"][self as usize]
    }
}

#[derive(Debug, Serialize)]
pub struct Reviewed {
    #[serde(flatten)]
    pub finding: Noted,
    pub fate: Fate,
}

type Key = (String, String, String);

/// Each distinct finding, as it was first reported, held against the project as it is now.
pub fn review(project: &Project, entries: &[Entry]) -> Vec<Reviewed> {
    let mut past: BTreeMap<Key, &Noted> = BTreeMap::new();
    for entry in entries {
        let Event::Check(check) = &entry.event else { continue };
        for found in check.findings.iter().filter(|found| found.severity > Severity::Info) {
            past.entry((found.rule.clone(), found.path.clone(), found.symbol.clone())).or_insert(found);
        }
    }
    let paths: BTreeSet<&str> =
        past.values().map(|found| &*found.path).filter(|path| project.relative(path.as_ref()).is_some()).collect();
    let texts: BTreeMap<&str, text::Text> =
        paths.into_iter().filter_map(|path| Some((path, text::read(&project.root.join(path)).ok()?))).collect();
    let whole = Change::of(texts.iter().map(|(path, text)| FileChange::new(path, None, Some(text.clone()))).collect());
    let keys = |findings: Vec<Finding>| {
        findings.into_iter().map(|found| (found.rule.id().to_owned(), found.path, found.symbol))
    };

    let judge = |project: &Project, subject: Subject, policy: Policy| {
        let request = Request { policy, evidence: Asked::Nothing, ..Request::default() };
        super::run(project, subject, request).map(|outcome| outcome.report).unwrap_or_default()
    };
    let all = || Subject::Given(Scoped { is_whole_project: true, ..whole.clone().into() });
    let (now, unmerged) =
        (judge(project, all(), Policy::Own), judge(project, Subject::Scope(Scope::Base(None)), Policy::Own));
    let standing: BTreeSet<Key> = keys(now.findings).chain(keys(unmerged.findings)).collect();
    let unquiet = judge(&project.with_config(Config::default()), all(), Policy::WithBaseline(None));
    let silenced: BTreeSet<Key> = keys(now.suppressed).chain(keys(unquiet.findings)).collect();

    let fate = |key: &Key, found: &Noted| {
        let name = found.symbol.rsplit(['.', '/', ':']).next().unwrap_or_default();
        let is_still_used = || texts.get(&*found.path).is_some_and(|text| identifiers(text).any(|word| word == name));
        match Rule::from_id(&found.rule) {
            _ if standing.contains(key) => Fate::Stands,
            _ if silenced.contains(key) => Fate::Suppressed,
            _ if Place::of(&found.path) != Place::File || found.path.starts_with('/') || found.path == "-" => {
                Fate::Unknown
            }
            Some(Rule::UndefinedName | Rule::UnknownMember | Rule::UnknownModule | Rule::UnknownArgument)
                if is_still_used() =>
            {
                Fate::Early
            }
            None
            | Some(
                Rule::TestRemoved
                | Rule::TestWeakened
                | Rule::CheckSuppressed
                | Rule::GateLoosened
                | Rule::ContractBroken
                | Rule::SchemaViolation,
            ) => Fate::Unknown,
            Some(_) => Fate::Mended,
        }
    };
    past.iter().map(|(key, found)| Reviewed { finding: (*found).clone(), fate: fate(key, found) }).collect()
}
