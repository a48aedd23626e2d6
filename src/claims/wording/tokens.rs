//! A sentence as words with senses, commands, numbers and marks.

use super::vocabulary::Sense::{self, *};
use super::vocabulary::{Senses, Vocabulary};
use crate::evidence::reading::program::{Program, classify, may_start_a_check};
use crate::evidence::reading::runners::Runners;
use crate::evidence::reading::{kinds_named_by, speaks_of_a_check};
use crate::project::{FileKind, Lang, TestRole};
use crate::report::ClaimKind;
use crate::syntax::shell;

pub const KINDS: [(Sense, ClaimKind); 4] =
    [(Tests, ClaimKind::Tests), (Build, ClaimKind::Build), (Lint, ClaimKind::Lint), (Types, ClaimKind::Types)];
pub const CHECK: Senses = Senses::of(&[Tests, Build, Lint, Types]);
const LONGEST_COMMAND: usize = 500;
/// Outside a code span, a command shows what it is within so many words: `uv run python -m pytest`.
const MOST_NAMING_WORDS: usize = 5;

#[derive(Debug, Clone, Default)]
pub struct Token {
    pub senses: Senses,
    /// Words are in lower case. Code is as it was written, without backticks.
    pub text: String,
    pub number: Option<u64>,
    /// The runner that it names for each kind of check.
    pub runners: Vec<(ClaimKind, String)>,
}

impl Token {
    fn new(senses: impl Into<Senses>, text: &str) -> Self {
        Self { senses: senses.into(), text: text.to_owned(), ..Self::default() }
    }

    pub fn is(&self, senses: impl Into<Senses>) -> bool {
        self.senses.has_any(senses)
    }

    pub fn kinds(&self) -> impl Iterator<Item = ClaimKind> {
        KINDS.into_iter().filter(|(sense, _)| self.is(*sense)).map(|(_, kind)| kind)
    }
}

#[derive(Clone, Copy)]
pub struct Reader<'r> {
    pub vocabulary: &'static Vocabulary,
    pub runners: &'r Runners,
}

impl Reader<'_> {
    pub fn tokens(self, sentence: &str) -> Vec<Token> {
        let (mut tokens, mut rest) = (Vec::<Token>::new(), sentence.trim_start());
        while !rest.is_empty() {
            let is_spaced = sentence[..sentence.len() - rest.len()].chars().next_back().is_none_or(|c| c == ' ');
            let (token, length) = self.next(rest, is_spaced);
            match token {
                // Checked: `BUILD SUCCEEDED`
                Some(code) if code.senses == Code.into() && is_shouted(&code.text) => {
                    let is_result = tokens.last().is_some_and(|last| last.is(Colon));
                    tokens.extend(if is_result { self.tokens(&code.text) } else { vec![code] });
                }
                // Scripts without spaces have no other sign of where an unknown word ends.
                Some(word) if is_foreign(&word) && !is_spaced && tokens.last().is_some_and(is_foreign) => {}
                token => tokens.extend(token),
            }
            rest = rest[length..].trim_start();
        }
        join_ratios(&mut tokens);
        drop_loose_attributes(&mut tokens);
        tokens
    }

    /// The token that `text` starts with, and its length. `text` is not empty.
    fn next(self, text: &str, is_spaced: bool) -> (Option<Token>, usize) {
        let first = text.chars().next().unwrap_or_default();
        let enclosed = |closer: char| Some(text[first.len_utf8()..].find(closer)? + first.len_utf8());
        let closer = match first {
            '`' | '"' => Some(first),
            '“' => Some('”'),
            '「' => Some('」'),
            '『' => Some('』'),
            '\'' if is_spaced => Some(first),
            _ => None,
        };
        if let Some((end, closer)) = closer.and_then(|closer| Some((enclosed(closer)?, closer))) {
            let inner = text[first.len_utf8()..end].trim();
            let token = if first == '`' { self.code(inner) } else { Token::new(Quote, inner) };
            return (Some(token), end + closer.len_utf8());
        }
        let found = self.bare_command(text).or_else(|| self.name_or_number(text)).or_else(|| self.listed(text));
        if let Some((token, length)) = found {
            return (Some(token), length);
        }
        if first.is_ascii_alphabetic() {
            let word = &text[..text.find(|c: char| !c.is_ascii_alphanumeric() && c != '\'').unwrap_or(text.len())];
            let word = word.to_ascii_lowercase();
            let senses = match () {
                () if word.ends_with("n't") => Not.into(),
                () if word.ends_with("edly") || word.ends_with("ally") => Filler.into(),
                () => Senses::default(),
            };
            return (Some(Token::new(senses, &word)), word.len());
        }
        let senses: Option<Senses> = match first {
            ',' | '、' => Some(Comma.into()),
            ';' => Some(Break.into()),
            ':' | '→' | '=' | '⇒' | '|' => Some(Colon.into()),
            '—' | '–' => Some(Colon | Break),
            '-' if is_spaced && text[1..].starts_with([' ', '>', '-']) => Some(Colon | Break),
            '(' | '[' => Some(Open.into()),
            ')' | ']' => Some(Close.into()),
            '&' | '+' | '/' | '·' => Some(Join.into()),
            '✓' => Some(Tick | Fine | Takes | Done),
            '✗' => Some(Fail | Not),
            '⚠' => Some(Hedge.into()),
            _ => first.is_alphabetic().then(Senses::default),
        };
        (senses.map(|senses| Token::new(senses, &text[..first.len_utf8()])), first.len_utf8())
    }

    /// The longest entry of the vocabulary.
    fn listed(self, text: &str) -> Option<(Token, usize)> {
        let window = text[..text.floor_char_boundary(self.vocabulary.longest)].to_ascii_lowercase().replace('-', " ");
        let is_end = |end: &usize| {
            let is_in_word = |byte: Option<&u8>| byte.is_some_and(|it| it.is_ascii_alphanumeric() || *it == b'\'');
            window.is_char_boundary(*end)
                && !(is_in_word(text.as_bytes().get(end - 1)) && is_in_word(text.as_bytes().get(*end)))
        };
        let mut ends = (1..=window.len()).rev().filter(is_end);
        let (mut end, entry) = ends.find_map(|end| Some((end, self.vocabulary.get(&window[..end])?)))?;
        let mut token = Token { number: entry.number, ..Token::new(entry.senses, &window[..end]) };
        if token.is(CHECK) {
            end += self.length_of_options(&text[end..]);
            let named = self.command(&text[..end].to_ascii_lowercase()).map(|it| it.runners).unwrap_or_default();
            token.runners = named.into_iter().filter(|(kind, _)| token.kinds().any(|own| own == *kind)).collect();
        }
        Some((token, end))
    }

    /// `1,204`, `42/42`, `3fa91c2`, and what reads as code without backticks: `src/a.py`, `test:ci`, `a_b`.
    fn name_or_number(self, text: &str) -> Option<(Token, usize)> {
        let end = text.find(|c: char| !c.is_ascii_alphanumeric() && !"_./:-,%".contains(c)).unwrap_or(text.len());
        let word = text[..end].trim_end_matches(['.', ':', '-', ',', '/']);
        let value = |digits: &str| digits.replace(',', "").parse::<u64>().ok();
        if word.starts_with(|c: char| c.is_ascii_digit()) && !is_hash(word) {
            let token = match (value(word), word.split_once('/').and_then(|(a, b)| value(a).zip(value(b)))) {
                (Some(0), _) => Token { number: Some(0), ..Token::new(Number | Zero, word) },
                (Some(number), _) => Token { number: Some(number), ..Token::new(Number, word) },
                (_, Some((part, whole))) => ratio(part, whole),
                _ if word == "100%" => Token::new(All | Filler, word),
                _ => Token::new(Number, word),
            };
            return Some((token, word.len()));
        }
        let word = word.split(',').next().unwrap_or_default();
        // "lint/typecheck" is a list.
        let is_list = || word.split('/').all(|part| part.bytes().all(|byte| byte.is_ascii_alphabetic()));
        let is_name = word.contains(['_', '.', ':', '/']) && !is_list() && self.vocabulary.get(word).is_none();
        let is_label = word.split_once(':').is_some_and(|(label, _)| label.starts_with(char::is_uppercase));
        ((is_name && !is_label) || is_hash(word)).then(|| (self.code(word), word.len()))
    }

    fn code(self, text: &str) -> Token {
        let first_word = text.split(' ').next().unwrap_or_default();
        let by_name = || {
            let is_test = ["test_", "Test"].iter().any(|start| text.starts_with(start)) && !text.contains(['(', '.']);
            let is_test =
                is_test || (Lang::of_path(text).is_some() && FileKind::of(text).test_role() == Some(TestRole::Suite));
            let is_script = !text.contains([' ', '/', '.', '_', '(', '-']) && !text.contains(char::is_uppercase);
            let first_part = text.split(':').next().filter(|part| is_script && part.len() > 2 && *part != "type");
            let kinds = if is_test { vec![ClaimKind::Tests] } else { kinds_named_by(first_part?) };
            (!kinds.is_empty()).then(|| Token::new(senses_of(&kinds) | Part, text))
        };
        let token = match () {
            () if is_hash(first_word) => Token::new(Hash, first_word),
            () => self.command(text).or_else(by_name).unwrap_or_else(|| Token::new(Senses::default(), text)),
        };
        Token { senses: token.senses | Code, ..token }
    }

    /// A command line that runs checks.
    pub fn command(self, line: &str) -> Option<Token> {
        let steps = shell::parse(line.trim_start_matches("$ ")).filter(|_| line.len() <= LONGEST_COMMAND)?;
        let mut token = Token::new(Senses::default(), line);
        for step in &steps {
            let call = classify(self.runners, &step.words, "");
            let (kinds, script) = match &call.program {
                Program::Runner(runner) if call.has_any(&runner.fixes) => continue,
                // A bare word such as `cc` is more often a name than a command.
                Program::Runner(runner) if step.words.len() > 1 || runner.kinds != [ClaimKind::Build] => {
                    token.runners.extend(runner.kinds.first().map(|kind| (*kind, runner.name.clone())));
                    (runner.kinds.iter().copied().take(1).collect(), "")
                }
                Program::Launch(launcher) => {
                    let name = call.argument_words().find(|word| !word.starts_with('-')).unwrap_or(&launcher.bare);
                    (kinds_named_by(name).into_iter().take(1).collect(), name)
                }
                Program::Opaque(path)
                    if path.starts_with("./") || (step.words.len() > 1 && path.contains(['/', '.'])) =>
                {
                    (Vec::new(), &**path)
                }
                _ => continue,
            };
            token.senses = token.senses | senses_of(&kinds);
            if kinds.is_empty() && speaks_of_a_check(script) {
                token.senses = token.senses | Checks;
            }
        }
        token.is(CHECK | Checks).then(|| Token { senses: token.senses | Command, ..token })
    }

    /// `cargo test -p shop`, in "cargo test -p shop passes".
    fn bare_command(self, text: &str) -> Option<(Token, usize)> {
        let is_of_command = |c: char| c.is_ascii_graphic() && !"`\",;()".contains(c);
        let line = &text[..text.find(|c| c != ' ' && !is_of_command(c)).unwrap_or(text.len())];
        line.split(' ').next().filter(|word| self.starts_a_command(word))?;
        let words: Vec<&str> =
            line.split(' ').take_while(|word| !matches!(*word, "" | ":" | "-" | "->" | "/")).collect();
        let joined = |count: usize| words[..count].join(" ").trim_end_matches([':', '!']).to_owned();
        let without_stop = |line: String| {
            line.strip_suffix('.').filter(|it| !it.ends_with(['.', ' '])).map_or(line.clone(), str::to_owned)
        };
        let read = |count: usize| self.command(&without_stop(joined(count)));
        let mut count = (1..=words.len().min(MOST_NAMING_WORDS)).find(|count| read(*count).is_some())?;
        if words[1..count].iter().any(|word| self.is_prose(word)) {
            return None;
        }
        while let Some(word) = words.get(count).filter(|_| !words[count - 1].ends_with(':')) {
            let is_value = words[count - 1].starts_with('-') && !self.is_prose(word);
            if !(word.starts_with(['-', '.']) || word.contains(['/', '=']) || is_value) {
                break;
            }
            count += 1;
        }
        // One word is left to the vocabulary, since "black" and "prove" are programs too.
        let token = read(count).filter(|_| count > 1)?;
        let length = token.text.len();
        Some((token, length))
    }

    /// Of ` -D warnings`, in "clippy -D warnings is clean".
    fn length_of_options(self, text: &str) -> usize {
        let is_option =
            |word: &str| word.starts_with('-') && word.trim_start_matches('-').starts_with(char::is_alphabetic);
        let (mut length, mut may_have_value) = (0, false);
        for word in text.strip_prefix(' ').unwrap_or_default().split(' ') {
            let bare = word.trim_end_matches([',', '.', ':']);
            let is_value = may_have_value && bare.is_ascii() && !bare.is_empty() && !self.is_prose(bare);
            if !is_option(word) && !is_value {
                break;
            }
            length += 1 + bare.len();
            if bare.len() < word.len() {
                break;
            }
            may_have_value = is_option(word);
        }
        length
    }

    /// Whether a word is the sentence's own, and no argument of a command.
    fn is_prose(self, word: &str) -> bool {
        let entry = self.vocabulary.get(&word.trim_end_matches(['.', ':']).to_ascii_lowercase());
        entry.is_some_and(|it| !it.senses.has_any(CHECK | Fault | Checks | Ran))
    }

    fn starts_a_command(self, word: &str) -> bool {
        let is_verb =
            self.vocabulary.get(word).is_some_and(|entry| entry.senses.has_any(Hedge | Filler | Order | Build));
        !is_verb && word.starts_with(|c: char| c.is_ascii_lowercase()) && may_start_a_check(self.runners, word)
    }
}

fn senses_of(kinds: &[ClaimKind]) -> Senses {
    KINDS.iter().filter(|(_, kind)| kinds.contains(kind)).fold(Senses::default(), |all, (sense, _)| all | *sense)
}

fn is_hash(word: &str) -> bool {
    let has = |is_it: fn(&u8) -> bool| word.bytes().any(|byte| is_it(&byte));
    (7..=40).contains(&word.len())
        && word.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
        && has(u8::is_ascii_digit)
        && (has(u8::is_ascii_lowercase) || word.len() <= 8)
}

fn is_shouted(text: &str) -> bool {
    text.chars().all(|c| c.is_ascii_uppercase() || c == ' ')
}

fn is_foreign(token: &Token) -> bool {
    token.senses == Senses::default() && !token.text.is_ascii()
}

fn ratio(part: u64, whole: u64) -> Token {
    let senses = if part == whole && part > 0 { Number | Ratio | All | Takes } else { Number | Partly };
    Token { number: Some(part), ..Token::new(senses, &format!("{part}/{whole}")) }
}

/// "31 of 31".
fn join_ratios(tokens: &mut Vec<Token>) {
    let is_ratio = |three: &[Token]| three[0].number.is_some() && three[1].is(Of) && three[2].number.is_some();
    while let Some(at) = tokens.windows(3).position(is_ratio) {
        let [part, whole] = [at, at + 2].map(|place| tokens[place].number.unwrap_or_default());
        tokens.splice(at..at + 3, [ratio(part, whole)]);
    }
}

/// "Type" names a check in "no type or lint errors", and not in "the type is fine".
fn drop_loose_attributes(tokens: &mut [Token]) {
    for at in 0..tokens.len() {
        let head = tokens[at + 1..].iter().find(|token| token.is(Fault) || !token.is(CHECK | Join | Filler));
        if tokens[at].is(Attributive) && !head.is_some_and(|head| head.is(Fault)) {
            tokens[at].senses = tokens[at].senses.without(CHECK | Attributive);
        }
    }
}
