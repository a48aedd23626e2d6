//! Whether a document says that a name is there, or only imagines, denies, remembers or asks for it.

use std::sync::LazyLock;

use super::lexicon::is_listed;
use super::read::Referrer;
use super::reference::{Example, Position, Reference, Target};
use crate::project::Lang;
use crate::prose::{Phrases, fold};
use crate::syntax::markdown::{Page, Part, Piece, SPAN};

const TABLE: &str = include_str!("../../config/lexicons/references.txt");
/// How many bytes on each side of a name can change its meaning.
const REACH: usize = 240;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stance {
    Asserted,
    /// It need not exist. If it did until now, it was still the one that was meant.
    Hedged,
    /// The reader or a program is to make it.
    Made,
    /// It is of the past or the future.
    Void,
}

struct Cues {
    another_time: Phrases<'static>,
    headings: Phrases<'static>,
    plan: Phrases<'static>,
    not_meant: Phrases<'static>,
    denied: Phrases<'static>,
    no_denial: Phrases<'static>,
    made: Phrases<'static>,
    made_by_a_run: Phrases<'static>,
    source: Phrases<'static>,
    advice: Phrases<'static>,
    written: Phrases<'static>,
    later: Phrases<'static>,
    kinds: Phrases<'static>,
    wrong: Phrases<'static>,
}

static CUES: LazyLock<Cues> = LazyLock::new(|| {
    let of = |name| Phrases::of_section(TABLE, name);
    Cues {
        another_time: of("another time"),
        headings: of("headings of another time"),
        plan: of("headings of a plan"),
        not_meant: of("not meant"),
        denied: of("denied"),
        no_denial: of("done to what is there"),
        made: of("made"),
        made_by_a_run: of("made by a run"),
        source: of("source of what is made"),
        advice: of("advice"),
        written: of("written"),
        later: of("later"),
        kinds: of("kinds of symbol"),
        wrong: of("wrong on purpose"),
    }
});

/// The folded words around a part of a page.
struct Context {
    before: String,
    after: String,
    lead_ins: String,
}

impl Context {
    fn of(page: &Page, part: &Part) -> Self {
        let prose = &page.prose;
        let before = |start: usize, at: usize| {
            let line = prose[prose.ceil_char_boundary(at.saturating_sub(REACH).max(start))..at].rsplit('\n').next();
            let line = line.unwrap_or_default();
            fold(&line[sentence_ends(line).last().unwrap_or(0)..])
        };
        let rest = prose[part.at..prose.floor_char_boundary(part.at + REACH)].split('\n').next().unwrap_or_default();
        let rest = if matches!(part.piece, Piece::Fence { .. }) { "" } else { rest };
        Self {
            before: before(0, part.at),
            after: fold(&rest[..sentence_ends(rest).next().unwrap_or(rest.len())]),
            lead_ins: part.lead_ins.clone().map(|line| before(line.start, line.end)).join("\n"),
        }
    }
}

fn sentence_ends(line: &str) -> impl Iterator<Item = usize> {
    let is_end = |at: usize, mark: &str| {
        let is_short = ["e.g", "i.e", "etc", "vs"].iter().any(|short| line[..at].ends_with(short));
        mark == "。" || (line[at + 1..].starts_with(' ') && !is_short)
    };
    line.match_indices(['.', '!', '?', '。']).filter(move |(at, mark)| is_end(*at, mark)).map(|(at, it)| at + it.len())
}

/// A sentence from its last clause on. The commas of "`a`, `b` and `c`" end none.
fn last_clause(sentence: &str) -> &str {
    let has_words = |rest: &str| rest.split(|c: char| !c.is_alphabetic()).any(|it| !matches!(it, "" | "and" | "or"));
    let starts = sentence.rmatch_indices([',', ';', '，', '；']).map(|(at, mark)| &sentence[at + mark.len()..]);
    starts.into_iter().find(|rest| has_words(rest)).unwrap_or(sentence)
}

/// Whether a document is titled or laid out as a plan is, whatever its name.
pub fn is_plan(page: &Page) -> bool {
    page.headings.first().is_some_and(|title| title.level == 1 && CUES.headings.is_in(&fold(&title.text)))
        || page.headings.iter().filter(|heading| CUES.plan.is_in(&fold(&heading.text))).count() > 1
}

fn is_in_void_section(page: &Page, part: &Part) -> bool {
    part.is_void || page.headings_from(part.heading).any(|heading| CUES.headings.is_in(&fold(&heading.text)))
}

pub fn of(file: &Referrer, reference: &Reference) -> Stance {
    let least = if reference.is_optional { Stance::Hedged } else { Stance::Asserted };
    let Position::Part(part, _) = reference.position else { return least };
    let (page, next, part) = (&file.page, file.page.parts.get(part + 1), &file.page.parts[part]);
    let Context { before, after, lead_ins } = Context::of(page, part);
    // A link is there to be followed, whatever time its sentence tells of.
    if matches!(part.piece, Piece::Link(_) | Piece::Import(_)) {
        // Rules for an agent may show how a link is to be written.
        let is_shown = CUES.not_meant.is_in(&before) || before.ends_with("example:");
        return if part.is_void || (is_shown && file.path.starts_with('.')) { Stance::Hedged } else { least };
    }
    let is_whole_span = matches!(&part.piece, Piece::Span(code) if !code.trim().contains(' '));
    let made = match &reference.target {
        Target::Symbol { .. } => vec![&CUES.written],
        Target::Path(path, _) if is_whole_span && Lang::of_path(path).is_some() => vec![&CUES.made],
        Target::Path(..) if is_whole_span => vec![&CUES.made, &CUES.made_by_a_run],
        _ => Vec::new(),
    };
    let (clause, is_before) = (last_clause(&before), |cues: &Phrases| cues.is_in(&before) || cues.is_in(&lead_ins));
    // A path alone above a block names the file that the block is to go in.
    let is_caption = before.is_empty()
        && after.trim_start_matches(SPAN).trim_end_matches(':').is_empty()
        && next.is_some_and(|next| matches!(next.piece, Piece::Fence { .. }) && next.lead_ins[0].contains(&part.at));
    let is_made = |cues: &&Phrases| {
        is_caption
            || CUES.later.is_in(&after)
            || lead_ins.lines().map(last_clause).chain([clause]).any(|it| cues.is_in(it) && !CUES.source.is_in(it))
    };
    let is_denied = matches!(part.piece, Piece::Span(_)) && CUES.denied.is_in(clause) && !CUES.no_denial.is_in(clause);
    // A flag or a variable that is given as an example is still meant to work.
    let may_be_example = !matches!(reference.target, Target::Flag(_) | Target::Variable);
    match () {
        () if is_in_void_section(page, part) => Stance::Void,
        () if !is_caption && (is_before(&CUES.another_time) || CUES.another_time.is_in(&after)) => Stance::Void,
        () if made.iter().any(is_made) => Stance::Made,
        () if may_be_example && (is_before(&CUES.not_meant) || is_denied) => Stance::Hedged,
        () => least,
    }
}

/// Whether a sentence advises the use of a name, as in "prefer `useMemo()`".
pub fn is_advised(file: &Referrer, reference: &Reference) -> bool {
    let Position::Part(part, _) = reference.position else { return false };
    CUES.advice.is_in(&Context::of(&file.page, &file.page.parts[part]).before)
}

/// Whether the words next to a code span say what it is, as in "the `open_cart` function".
pub fn calls_it_a_symbol(file: &Referrer, reference: &Reference) -> bool {
    let Position::Part(part, _) = reference.position else { return false };
    let Context { before, after, .. } = Context::of(&file.page, &file.page.parts[part]);
    let next = after.trim_start_matches(SPAN).split_whitespace().next();
    [before.split_whitespace().next_back(), next].into_iter().flatten().any(|word| CUES.kinds.is_in(word))
}

/// Whether an example is meant to work today.
pub fn is_meant(file: &Referrer, example: &Example) -> bool {
    let (page, part) = (&file.page, &file.page.parts[example.part]);
    let comments =
        example.lines.iter().filter_map(|(_, line)| Some(line.split_once("//").or(line.split_once("# "))?.1));
    let heading = page.headings_from(part.heading).take(1).map(|heading| &*heading.text);
    let lead_ins = Context::of(page, part).lead_ins;
    let is_label =
        |line: &str| is_listed("labels of what is wrong", line.split([':', '(']).next().unwrap_or(line).trim());
    let is_void =
        |words: &str| CUES.wrong.is_in(words) || CUES.another_time.is_in(words) || words.lines().any(is_label);
    !is_in_void_section(page, part) && !is_void(&lead_ins) && !comments.chain(heading).any(|it| is_void(&fold(it)))
}
