//! A runner's arguments as options with their values, and operands.

use super::program::is_like;
use super::runners::{Runner, TABLE};

#[derive(Debug, Clone)]
pub struct Argument<'w> {
    /// Its one or two places in the command's words.
    pub places: Vec<usize>,
    /// Empty for an operand.
    pub option: String,
    /// An option's value, or the operand.
    pub value: Option<&'w str>,
    /// An operand after an option that the table does not know, whose value it may be.
    pub may_be_value: bool,
}

impl Argument<'_> {
    pub fn operand(&self) -> Option<&str> {
        self.value.filter(|_| self.option.is_empty())
    }

    /// Whether it is one of these, written as in the table: `-k`, `-x=*Test|*:test`, or a subcommand.
    pub fn is_any(&self, patterns: &[String]) -> bool {
        patterns.iter().any(|pattern| match pattern.split_once('=') {
            Some((option, wanted)) => {
                option == self.option && self.value.is_some_and(|value| wanted.split('|').any(|it| is_like(it, value)))
            }
            None if self.option.is_empty() => self.value == Some(pattern),
            None => *pattern == self.option && self.value != Some("false"),
        })
    }
}

/// The arguments at these places in `words`.
pub fn parse<'w>(runner: &Runner, words: &'w [String], places: &[usize]) -> Vec<Argument<'w>> {
    let lists =
        [&runner.values, &runner.omits, &runner.targets, &runner.folders, &runner.reports, &TABLE.folder_options];
    let is_in = |list: &[String], option: &str| list.iter().any(|known| known == option);
    let takes_value = |option: &str| lists.iter().any(|list| is_in(list, option));
    let is_switch = |option: &str| option == "--" || is_in(&runner.switches, option);
    let (mut found, mut places) = (Vec::<Argument>::new(), places.iter().copied().peekable());
    while let Some(place) = places.next() {
        let word = &*words[place];
        if !word.starts_with(['-', '+']) {
            let is_unknown = |last: &Argument| last.value.is_none() && !is_switch(&last.option);
            let may_be_value = found.last().is_some_and(|last| is_unknown(last) && last.places[0] + 1 == place);
            found.push(Argument { places: vec![place], option: String::new(), value: Some(word), may_be_value });
            continue;
        }
        let mut options = Vec::new();
        if runner.clusters && !word.starts_with("--") && word.len() > 2 {
            // `-qk add` and `-kadd`
            for (index, letter) in word.char_indices().skip(1) {
                let (option, rest) = (format!("-{letter}"), &word[index + letter.len_utf8()..]);
                let is_last = takes_value(&option) || rest.starts_with('=');
                let value = rest.strip_prefix('=').unwrap_or(rest);
                options.push((option, (is_last && !rest.is_empty()).then_some(value)));
                if is_last {
                    break;
                }
            }
        } else {
            let (option, value) = word.split_once(['=', ':']).map_or((word, None), |(name, value)| (name, Some(value)));
            options.push((option.to_owned(), value));
        }
        for (option, attached) in options {
            let is_value = |next: &usize| *next == place + 1 && !words[*next].starts_with('-');
            let next = (attached.is_none() && takes_value(&option)).then(|| places.next_if(is_value)).flatten();
            let value = attached.or(next.map(|next| &*words[next]));
            found.push(Argument {
                places: [place].into_iter().chain(next).collect(),
                option,
                value,
                may_be_value: false,
            });
        }
    }
    found
}

/// The words of a name, in small letters: `--updateSnapshot` and `UPDATE_SNAPSHOT` are `update` and `snapshot`.
pub fn parts(name: &str) -> Vec<String> {
    let mut parts = Vec::new();
    for piece in name.split(|c: char| !c.is_alphanumeric()).filter(|piece| !piece.is_empty()) {
        let mut follows_small = false;
        parts.push(String::new());
        for c in piece.chars() {
            if follows_small && c.is_uppercase() {
                parts.push(String::new());
            }
            follows_small = c.is_lowercase();
            parts.last_mut().into_iter().for_each(|part| part.extend(c.to_lowercase()));
        }
    }
    parts
}

/// Whether one of the name's words is among these.
pub fn says(name: &str, words: &[String]) -> bool {
    parts(name).iter().any(|part| words.contains(part))
}
