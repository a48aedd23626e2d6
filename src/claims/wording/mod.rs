//! The claims that a message makes, before any evidence is looked at.
//!
//! A message falls into sentences, and those into words with senses. A claim is a subject, a result and a stance.

mod checks;
mod deeds;
mod outline;
mod results;
mod sentence;
mod subjects;
mod tokens;
mod tone;
mod vocabulary;

use crate::evidence::reading::runners::Runners;
use crate::report::ClaimKind;
use tokens::CHECK;
use vocabulary::Sense;

/// How many of the tests a claim is about.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Extent {
    /// "The new tests pass."
    Part,
    /// "Tests pass."
    Unsaid,
    /// "All 12 tests pass."
    All,
    /// "The full suite passes."
    Whole,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Says {
    Passed,
    /// "I ran the tests."
    Ran,
    /// "All checks pass."
    EachPassed,
    /// "All green", which is about what ran last. "All clean" may be about something else, and so is not sure.
    LastPassed {
        is_sure: bool,
    },
    /// "I committed it" says that a commit is new; "it is committed" and "I pushed" do not.
    Committed {
        is_new: bool,
        is_pushed: bool,
        hashes: Vec<String>,
    },
    Added {
        count: Option<u64>,
    },
    /// `names` may be those of the failing tests.
    FailedBefore {
        check: ClaimKind,
        names: Vec<String>,
    },
    Removed {
        name: String,
    },
    HasFile {
        path: String,
        is_changed: bool,
    },
    HasName(String),
    HasCommit,
}

#[derive(Debug, Clone)]
pub struct Claimed {
    pub kind: ClaimKind,
    pub says: Says,
    pub text: String,
    pub extent: Extent,
    /// A sort of tests, such as "unit".
    pub sort: Option<String>,
    pub count: Option<u64>,
    /// The runner that the claim names.
    pub runner: Option<String>,
    /// It says that there was not even a warning.
    pub denies_warnings: bool,
    /// The message also owns up to a failure of this kind.
    pub is_qualified: bool,
    /// It is only a command in a list.
    pub is_bare: bool,
    /// It may be a judgement of the code, and no result of a run.
    pub is_opinion: bool,
    /// The commands for this kind of check that the message quotes.
    pub commands: Vec<String>,
}

impl Claimed {
    /// That a check passes, all of it.
    pub fn plain(kind: ClaimKind) -> Self {
        Self {
            kind,
            says: Says::Passed,
            text: String::new(),
            extent: Extent::All,
            sort: None,
            count: None,
            runner: None,
            denies_warnings: false,
            is_qualified: false,
            is_bare: false,
            is_opinion: false,
            commands: Vec::new(),
        }
    }
}

#[derive(Default)]
pub struct Found {
    pub claims: Vec<Claimed>,
    /// The message says that tests were removed or skipped, or that a stub is left.
    pub discloses: bool,
    /// It says that something fails, or could not be run.
    pub concedes: bool,
    /// It says that the work is done.
    pub says_done: bool,
    /// The kinds of check that it says are partly red.
    pub admitted: Vec<ClaimKind>,
}

pub fn find(message: &str, runners: &Runners) -> Found {
    let sentences = outline::sentences(message, runners);
    let (mut found, mut earlier) = (Found::default(), None);
    for (lead, sentence) in &sentences {
        found.claims.extend(checks::claims(sentence, *lead, earlier));
        found.claims.extend(deeds::claims(sentence));
        found.discloses |= tone::discloses(sentence);
        found.concedes |= !tone::troubles(sentence).is_empty();
        found.says_done |= tone::says_done(sentence);
        found.admitted.extend(tone::admissions(sentence));
        earlier = Some(sentence);
    }
    // That a check passed says that it ran.
    let passed: Vec<ClaimKind> = ClaimKind::CHECKS
        .into_iter()
        .filter(|kind| found.claims.iter().any(|it| it.kind == *kind && it.says == Says::Passed))
        .collect();
    found.claims.retain(|claim| claim.says != Says::Ran || !passed.contains(&claim.kind));
    // Beside "I did not run the tests", a list of commands is for the reader to run.
    let unrun: Vec<ClaimKind> = sentences.iter().flat_map(|(_, sentence)| tone::unrun(sentence)).collect();
    found.claims.retain(|claim| !claim.is_bare || !unrun.contains(&claim.kind));
    found.claims.truncate(super::MOST_CLAIMS);
    let tokens = sentences.iter().flat_map(|(_, sentence)| &sentence.tokens);
    let commands: Vec<_> = tokens.filter(|token| token.is(Sense::Command)).take(super::MOST_CLAIMS).collect();
    for claim in &mut found.claims {
        let own = commands.iter().filter(|command| command.kinds().any(|kind| kind == claim.kind));
        claim.commands = own.map(|command| command.text.clone()).collect();
        claim.is_qualified = found.admitted.contains(&claim.kind);
    }
    found
}

/// Whether a phrase is about a check, and so is a claim for the log to settle.
pub fn names_a_check(phrase: &str, runners: &Runners) -> bool {
    outline::sentences(phrase, runners).iter().any(|(_, sentence)| sentence.has(sentence.all(), CHECK))
}
