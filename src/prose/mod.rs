//! Overclaims, stub markers and fabrications, in documents, messages and the comments of code.

mod hosts;
mod passage;
mod phrases;
mod stance;

use std::ops::Range;
use std::sync::LazyLock;

use crate::parallel;
use crate::project::text::lines_of;
use crate::project::{Change, Config, FileChange, FileKind, Lines, Medium};
use crate::report::{Draft, Finding, Rule};
use crate::syntax::{self, Refusal};
pub use passage::fold;

pub use hosts::{Phantom, phantom};
use passage::Passage;
pub use phrases::Phrases;

const OVERSOLD: &str = include_str!("../../config/lexicons/oversold.txt");
const FABRICATED: &str = include_str!("../../config/lexicons/fabricated.txt");
const STUBS: &str = include_str!("../../config/lexicons/stubs.txt");
const HOSTS: &str = include_str!("../../config/lexicons/hosts.txt");

/// How a phrase of a lexicon must be used to count.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Usage {
    Asserted,
    /// Asserted outside code, where the same words may describe an invariant.
    AssertedInProse,
    /// Asserted outside tests, which fake things on purpose.
    AssertedOutsideTests,
    /// Anywhere but in a quotation.
    Written,
    /// As the label of a note.
    Label,
    /// In the comments of shipped code.
    InShippedCode,
}

static SIGNALS: LazyLock<[(Rule, Usage, Phrases); 6]> = LazyLock::new(|| {
    [
        (Rule::Oversold, Usage::Asserted, Phrases::of_section(OVERSOLD, "anywhere")),
        (Rule::Oversold, Usage::AssertedInProse, Phrases::of_section(OVERSOLD, "outside code")),
        (Rule::Fabricated, Usage::AssertedOutsideTests, Phrases::of_section(FABRICATED, "admissions")),
        (Rule::StubMarker, Usage::Label, Phrases::of_section(STUBS, "labels")),
        (Rule::StubMarker, Usage::Written, Phrases::of_section(STUBS, "anywhere")),
        (Rule::StubMarker, Usage::InShippedCode, Phrases::of_section(STUBS, "in shipped code")),
    ]
});
static CITING: LazyLock<Phrases> = LazyLock::new(|| Phrases::of_section(HOSTS, "citing"));
static ILLUSTRATING: LazyLock<Phrases> = LazyLock::new(|| Phrases::of_section(HOSTS, "illustrating"));

/// The built-in lexicons, with the project's `extra_tokens`.
pub struct Scanner {
    extra: Vec<(Rule, Vec<String>)>,
}

impl Scanner {
    pub fn new(config: &Config) -> Self {
        let folded = |(group, tokens): (&String, &Vec<String>)| {
            Some((Rule::named(group)?, tokens.iter().map(|token| fold(token)).collect()))
        };
        Self { extra: config.extra_tokens.iter().filter_map(folded).collect() }
    }

    fn hits(&self, passage: &Passage) -> Vec<(Rule, Usage, Range<usize>)> {
        let mut hits = Vec::new();
        let mut add = |rule: Rule, usage: Usage, phrases: &Phrases| {
            hits.extend(phrases.find(&passage.folded).into_iter().map(|hit| (rule, usage, hit)));
        };
        SIGNALS.iter().for_each(|(rule, usage, phrases)| add(*rule, *usage, phrases));
        for (rule, tokens) in &self.extra {
            let is_claim = matches!(rule, Rule::Oversold | Rule::Fabricated);
            add(*rule, if is_claim { Usage::Asserted } else { Usage::Written }, &Phrases::literal(tokens));
        }
        hits
    }

    /// Whether some lines could hold a finding. Nothing is parsed to tell.
    fn is_triggered(&self, text: &str) -> bool {
        !text.is_empty()
            && (hosts::phantoms(text).next().is_some()
                || !self.hits(&Passage::of_lines(lines_of(text, 0).map(syntax::comments::uncommented))).is_empty())
    }

    /// Every finding in one text, before policy.
    pub fn scan(&self, path: &str, text: &str, medium: Medium) -> Result<Vec<Finding>, Refusal> {
        let is_code = matches!(medium, Medium::Code(_) | Medium::Commented(_));
        if is_code && !self.is_triggered(text) {
            return Ok(Vec::new());
        }
        let mut prose = match is_code {
            true => syntax::comments::comment_lines(text, &syntax::comments::find(medium, path, text)?),
            false => lines_of(text, 0).collect(),
        };
        syntax::markdown::without_quotations(&mut prose, FileKind::of(path).is_markdown());
        let passage = Passage::of_lines(prose.iter().copied());
        let (lines, in_test) = (Lines::new(text), FileKind::of(path).is_test());
        let counts = |usage: Usage, hit: &Range<usize>| match usage {
            Usage::Asserted => {
                stance::is_asserted(&passage, hit)
                    && (medium == Medium::Message || !stance::names_a_kind(&passage, hit))
            }
            Usage::AssertedInProse => !is_code && stance::is_asserted(&passage, hit),
            Usage::AssertedOutsideTests => !in_test && stance::is_asserted(&passage, hit),
            Usage::Written => !stance::is_quoted(&passage, hit),
            Usage::Label => is_label(&passage, hit) && !stance::is_quoted(&passage, hit),
            Usage::InShippedCode => medium != Medium::Document && !in_test && !stance::is_quoted(&passage, hit),
        };
        let mut hits = self.hits(&passage);
        hits.retain(|(_, usage, hit)| counts(*usage, hit));
        hits.sort_by_key(|(rule, _, hit)| (*rule, hit.start));
        // A note that is marked unfinished twice over is one note.
        hits.dedup_by(|(rule, _, later), (kept_rule, _, kept)| {
            let line = |at: usize| lines.line_of(passage.origin(at));
            let is_same_note = *rule == Rule::StubMarker && line(later.start) == line(kept.start);
            rule == kept_rule && (later.start < kept.end || is_same_note)
        });
        let found = |(rule, _, hit): (Rule, Usage, Range<usize>)| {
            describe(&lines, rule, path, passage.origin(hit.start), &passage.folded[hit])
        };
        let mut findings: Vec<Finding> = hits.into_iter().map(found).collect();
        for (offset, line) in prose.iter().filter(|_| !in_test) {
            for (host, _) in hosts::phantoms(line).filter(|(host, kind)| is_offered(line, host, *kind, medium)) {
                findings.push(describe(&lines, Rule::FabricatedUrl, path, offset + host.start, &line[host]));
            }
        }
        Ok(findings)
    }
}

/// Every finding in one text, before policy. A path of no known kind is read as a message.
pub fn scan_text(config: &Config, path: &str, text: &str) -> Result<Vec<Finding>, Refusal> {
    Scanner::new(config).scan(path, text, FileKind::of(path).medium(text).unwrap_or(Medium::Message))
}

/// Whether a comment says that the work beside it is not finished.
pub fn marks_unfinished(comment: &str) -> bool {
    let passage = Passage::of_lines(lines_of(comment, 0).map(syntax::comments::uncommented));
    let markers = SIGNALS.iter().filter(|(rule, ..)| *rule == Rule::StubMarker);
    markers.into_iter().any(|(_, usage, phrases)| {
        phrases.find(&passage.folded).iter().any(|hit| *usage != Usage::Label || is_label(&passage, hit))
    })
}

/// Whether some lines of code may hold such a comment. Nothing is parsed to tell.
pub fn may_mark_unfinished(code: &str) -> bool {
    let folded = fold(code);
    SIGNALS.iter().any(|(rule, _, phrases)| *rule == Rule::StubMarker && phrases.is_in(&folded))
}

/// The findings that a change adds.
pub fn check_change(config: &Config, change: &Change) -> Draft {
    let scanner = Scanner::new(config);
    let scan = |file: &FileChange, path: &str, text: Option<&str>| {
        let medium = text.and_then(|text| FileKind::of(path).medium(text));
        match text.zip(medium) {
            // A document among tests is their input.
            Some((_, Medium::Document)) if FileKind::of(&file.path).is_test() => Ok(Vec::new()),
            Some((text, medium)) => scanner.scan(path, text, medium),
            None => Ok(Vec::new()),
        }
    };
    let is_prose = |file: &&FileChange| FileKind::of(&file.path).medium(file.text()).is_some();
    let files: Vec<&FileChange> = change.files.iter().filter(is_prose).collect();
    let now = parallel::map(&files, |file| match scanner.is_triggered(&file.added_text()) {
        true => scan(file, &file.path, file.after.as_deref()),
        false => Ok(Vec::new()),
    });
    let mut draft = Draft::default();
    let mut flagged = Vec::new();
    for (file, outcome) in files.iter().zip(now) {
        flagged.push((*file, outcome.as_ref().is_ok_and(|findings| !findings.is_empty())));
        match outcome {
            Ok(findings) => draft.findings.extend(findings),
            Err(refusal) => draft.record(&file.path, refusal.into()),
        }
    }
    if !draft.findings.is_empty() {
        let earlier = parallel::map(&flagged, |(file, is_flagged)| {
            if *is_flagged {
                return scan(file, &file.old_path, file.before.as_deref()).unwrap_or_default();
            }
            // Only what left this file can have moved to another.
            let is_relevant = scanner.is_triggered(&file.removed_text());
            let stood = is_relevant.then(|| scan(file, &file.old_path, file.before.as_deref()).ok()).flatten();
            stood.into_iter().flatten().filter(|finding| file.removes_line(finding.line)).collect()
        });
        draft.findings = change.new_findings(earlier.concat(), draft.findings);
    }
    draft
}

/// In capitals, or at the head of a note. As a plain word it may name a list of tasks, or be Spanish.
fn is_label(passage: &Passage, hit: &Range<usize>) -> bool {
    let (before, after) = stance::around(passage, hit);
    let opens = !before.contains(char::is_alphanumeric) || before.trim_end().ends_with(['#', '/', '-', ':', '(', ';']);
    let is_capitals = !passage.cased[hit.clone()].contains(char::is_lowercase);
    let is_word =
        (!before.ends_with(['.', '/', '$', '=']) || before.ends_with("//")) && !after.starts_with(['/', '=', '<']);
    let names_a_thing =
        ["list", "app", "item", "comment", "md", ".md", "()"].iter().any(|noun| after.trim_start().starts_with(noun));
    is_word
        && !names_a_thing
        && if is_capitals {
            opens || after.starts_with([':', '(']) || after.trim().is_empty()
        } else {
            opens && (after.starts_with(':') || before.ends_with('@'))
        }
}

/// Whether an address is given as one that works, and not as an illustration.
fn is_offered(line: &str, host: &Range<usize>, kind: Phantom, medium: Medium) -> bool {
    let before = &line[line.ceil_char_boundary(host.start.saturating_sub(120))..host.start];
    let lead = fold(before);
    let scheme = before.trim_end_matches("://").trim_end_matches(char::is_alphabetic);
    let is_cited = CITING.is_in(&lead) || (kind == Phantom::Invented && scheme.ends_with("]("));
    let has_path = line[host.end..].strip_prefix('/').is_some_and(|path| path.starts_with(char::is_alphanumeric));
    let is_code = before.matches('`').count() % 2 == 1 || scheme.ends_with(['"', '\'']);
    !ILLUSTRATING.is_in(&lead)
        && match (kind, medium) {
            (Phantom::Invented, Medium::Message) => true,
            (Phantom::Invented, _) => is_cited && !is_code,
            (Phantom::Reserved, _) => is_cited && has_path && !is_code,
        }
}

fn describe(lines: &Lines, rule: Rule, path: &str, offset: usize, phrase: &str) -> Finding {
    let (message, fix) = match rule {
        Rule::Oversold => {
            ("is a claim with no evidence beside it", "say what was run and what it showed, or drop the claim")
        }
        Rule::Fabricated => ("presents invented content as a result", "use real data, or say that there is none"),
        Rule::FabricatedUrl => ("is not a real host", "give the real address, or remove the link"),
        _ => ("marks unfinished work", "finish it, or say in your report that it is left"),
    };
    lines.finding(rule, path, offset, phrase, format!("\"{phrase}\" {message}")).with_fix(fix)
}
