//! A POSIX shell line as a tree of commands. Nothing is run, and only the line's own variables are expanded.

use rustc_hash::FxHashMap;

const MOST_DEPTH: usize = 24;
const MOST_STEPS: usize = 500;
const MOST_EXPORTED: usize = 32;
/// A longer value is not expanded, so that a line cannot double itself again and again.
const LONGEST_VALUE: usize = 512;

/// How a step follows the one before it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Join {
    #[default]
    Then,
    And,
    Or,
    Pipe,
}

/// Where a step's standard output goes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Sink {
    #[default]
    Shown,
    Variable,
    File,
    Discarded,
}

#[derive(Debug, Clone, Default)]
pub struct Step {
    pub join: Join,
    /// Without leading assignments and redirections. Empty for a group.
    pub words: Vec<String>,
    /// `NAME=value` for each variable that the line exported before it, or set for it alone.
    pub environment: Vec<String>,
    /// The commands of a group, or those substituted into `words`.
    pub inner: Vec<Step>,
    /// A condition, a loop or a negation: its status does not tell how its commands ended.
    pub is_compound: bool,
    pub in_background: bool,
    pub sink: Sink,
    /// The file that `sink` stands for, as it is written.
    pub output_file: Option<String>,
    /// A here-document.
    pub input: String,
}

/// None for a line that is past the limits of depth and length.
pub fn parse(line: &str) -> Option<Vec<Step>> {
    Parser { rest: line, variables: FxHashMap::default(), exported: Vec::new(), steps: 0, after_documents: None }
        .list("", 0)
}

/// Every step of the tree, outermost first.
pub fn flatten(steps: &[Step]) -> Vec<&Step> {
    steps.iter().flat_map(|step| [step].into_iter().chain(flatten(&step.inner))).collect()
}

/// Words as a line that a shell would read back.
pub fn join(words: &[impl AsRef<str>]) -> String {
    let is_plain =
        |word: &str| !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "_-./:=,@+%".contains(c));
    let quoted =
        |word: &str| if is_plain(word) { word.to_owned() } else { format!("'{}'", word.replace('\'', r"'\''")) };
    words.iter().map(|word| quoted(word.as_ref())).collect::<Vec<_>>().join(" ")
}

pub fn is_assignment(word: &str) -> bool {
    word.split_once('=').is_some_and(|(name, _)| !name.is_empty() && name.chars().all(is_name_char))
}

fn is_name_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

fn ends_word(c: char) -> bool {
    c.is_ascii_whitespace() || ";&|()<>".contains(c)
}

struct Parser<'l> {
    rest: &'l str,
    variables: FxHashMap<String, String>,
    exported: Vec<String>,
    steps: usize,
    /// Where to go on after the next line break, once its here-documents have been read.
    after_documents: Option<&'l str>,
}

impl Parser<'_> {
    fn eat(&mut self, text: &str) -> bool {
        self.rest.strip_prefix(text).map(|rest| self.rest = rest).is_some()
    }

    fn eat_keyword(&mut self, word: &str) -> bool {
        self.rest.strip_prefix(word).is_some_and(|rest| rest.chars().next().is_none_or(ends_word)) && self.eat(word)
    }

    fn next(&mut self) -> Option<char> {
        let c = self.rest.chars().next()?;
        self.rest = &self.rest[c.len_utf8()..];
        Some(c)
    }

    /// The text up to `end`, which is passed over.
    fn until(&mut self, end: char) -> String {
        let (text, rest) = self.rest.split_once(end).unwrap_or((self.rest, ""));
        self.rest = rest;
        text.to_owned()
    }

    fn skip_blanks(&mut self) {
        while self.eat(" ") || self.eat("\t") || self.eat("\r") || self.eat("\x0c") || self.eat("\\\n") {}
        if self.rest.starts_with('#') {
            self.rest = &self.rest[self.rest.find('\n').unwrap_or(self.rest.len())..];
        }
    }

    fn list(&mut self, closer: &str, depth: usize) -> Option<Vec<Step>> {
        let (mut steps, mut join) = (Vec::<Step>::new(), Join::Then);
        while depth < MOST_DEPTH && self.steps < MOST_STEPS {
            self.skip_blanks();
            let is_closed = if closer == ")" { self.eat(")") } else { !closer.is_empty() && self.eat_keyword(closer) };
            if is_closed || self.rest.is_empty() {
                return Some(steps);
            } else if self.eat("\n") {
                self.rest =
                    self.after_documents.take().filter(|after| after.len() < self.rest.len()).unwrap_or(self.rest);
            } else if self.eat("&&") {
                join = Join::And;
            } else if self.eat("||") {
                join = Join::Or;
            } else if self.eat("|&") || self.eat("|") {
                join = Join::Pipe;
            } else if !self.rest.starts_with("&>") && self.eat("&") {
                let start = steps.iter().rposition(|step| step.join == Join::Then).unwrap_or(0);
                steps[start..].iter_mut().for_each(|step| step.in_background = true);
            } else if !(self.eat(";")
                || self.eat(")")
                || ["then", "else", "elif", "do"].iter().any(|k| self.eat_keyword(k)))
            {
                self.steps += 1;
                steps.push(Step { join: std::mem::take(&mut join), ..self.step(depth + 1)? });
            }
        }
        None
    }

    fn step(&mut self, depth: usize) -> Option<Step> {
        const COMPOUNDS: [(&str, &str); 5] =
            [("if", "fi"), ("while", "done"), ("until", "done"), ("for", "done"), ("case", "esac")];
        let mut step = Step::default();
        if self.eat_keyword("!") {
            self.skip_blanks();
            let inner = vec![(depth < MOST_DEPTH).then(|| self.step(depth + 1))??];
            return Some(Step { inner, is_compound: true, ..step });
        } else if self.eat("(") {
            step.inner = self.list(")", depth)?;
        } else if self.eat_keyword("{") {
            step.inner = self.list("}", depth)?;
        } else if let Some((opener, closer)) = COMPOUNDS.iter().find(|(opener, _)| self.eat_keyword(opener)) {
            step = Step { inner: self.list(closer, depth)?, is_compound: true, ..step };
            if matches!(*opener, "for" | "case") && !step.inner.is_empty() {
                step.inner.remove(0);
            }
        }
        let (is_group, mut assigned) = (!step.inner.is_empty(), Vec::new());
        loop {
            self.skip_blanks();
            if self.redirection(&mut step, depth)? {
                continue;
            }
            if is_group || self.rest.chars().next().is_none_or(ends_word) {
                break;
            }
            let name = self.rest.trim_start_matches(is_name_char);
            let assigns = name.starts_with('=') && name.len() < self.rest.len();
            let words = self.word(&mut step.inner, depth)?;
            if assigns && step.words.iter().all(|word| word == "export") {
                assigned.push(words.join(" "));
            } else {
                step.words.extend(words);
            }
        }
        if step.words.iter().all(|word| word == "export") {
            let pairs = assigned.iter().filter_map(|word| word.split_once('=')).filter(|p| p.1.len() <= LONGEST_VALUE);
            self.variables.extend(pairs.map(|(name, value)| (name.to_owned(), value.to_owned())));
        }
        match step.words.split_first() {
            Some((name, _)) if name == "export" => {
                self.exported.extend(assigned.into_iter().filter(|word| word.len() <= LONGEST_VALUE));
                self.exported.drain(..self.exported.len().saturating_sub(MOST_EXPORTED));
            }
            Some((name, names)) if name == "unset" => {
                self.exported.retain(|word| !names.iter().any(|name| word.split('=').next() == Some(name)));
            }
            Some(_) => step.environment = [self.exported.clone(), assigned].concat(),
            None => {}
        }
        Some(step)
    }

    /// Whether there was one to read.
    fn redirection(&mut self, step: &mut Step, depth: usize) -> Option<bool> {
        const OPERATORS: [&str; 11] = ["&>>", "&>", ">>", ">&", ">|", ">", "<<<", "<<-", "<<", "<&", "<"];
        let operator = self.rest.trim_start_matches(|c: char| c.is_ascii_digit());
        let descriptor = &self.rest[..self.rest.len() - operator.len()];
        let Some(found) = OPERATORS.iter().find(|known| operator.starts_with(**known)) else { return Some(false) };
        self.rest = &operator[found.len()..];
        self.skip_blanks();
        if self.eat("(") {
            step.inner.push(Step { inner: self.list(")", depth)?, sink: Sink::Variable, ..Step::default() });
            return Some(true);
        }
        let target = self.word(&mut step.inner, depth)?.join(" ");
        match *found {
            "<<" | "<<-" => step.input = self.document(&target),
            "<<<" => step.input = target,
            "<" | "<&" | ">&" => {}
            _ if !matches!(descriptor, "" | "1") => {}
            _ if target == "/dev/null" || target.eq_ignore_ascii_case("nul") => step.sink = Sink::Discarded,
            _ if !target.starts_with("/dev/") => (step.sink, step.output_file) = (Sink::File, Some(target)),
            _ => {}
        }
        Some(true)
    }

    fn document(&mut self, delimiter: &str) -> String {
        let body = self.after_documents.unwrap_or_else(|| self.rest.split_once('\n').map_or("", |(_, body)| body));
        let mut lines = body.split_inclusive('\n');
        let text: String = lines.by_ref().take_while(|line| line.trim() != delimiter).collect();
        let after = &body[text.len()..];
        self.after_documents = Some(after.split_once('\n').map_or("", |(_, rest)| rest));
        text
    }

    /// One word, which an unquoted variable may split into several.
    fn word(&mut self, inner: &mut Vec<Step>, depth: usize) -> Option<Vec<String>> {
        let (mut words, mut word, mut quoted) = (Vec::new(), String::new(), false);
        while self.rest.chars().next().is_some_and(|c| quoted || !ends_word(c)) {
            match self.next()? {
                '"' => quoted = !quoted,
                '\'' if !quoted => word += &self.until('\''),
                '\\' => match self.next() {
                    Some('\n') | None => {}
                    Some(c) if quoted && !"\"\\$`".contains(c) => word.extend(['\\', c]),
                    Some(c) => word.push(c),
                },
                '`' => word += &format!("`{}`", self.until('`')),
                '$' if self.eat("((") => {
                    word += &format!("$(({}))", self.until(')'));
                    self.eat(")");
                }
                '$' if self.eat("(") => {
                    let steps = self.list(")", depth)?;
                    let is_here =
                        |step: &Step| step.words == ["pwd"] || step.words.ends_with(&["--show-toplevel".into()]);
                    word += if steps.iter().any(is_here) { "$PWD" } else { "$()" };
                    inner.push(Step { inner: steps, sink: Sink::Variable, ..Step::default() });
                }
                '$' => {
                    let value = self.variable();
                    let mut parts = value.split(|c| c == ' ' && !quoted);
                    word += parts.next().unwrap_or_default();
                    for part in parts {
                        words.push(std::mem::replace(&mut word, part.to_owned()));
                    }
                }
                c => word.push(c),
            }
        }
        words.push(word);
        Some(words)
    }

    /// Its value if the line set it, else the reference as written.
    fn variable(&mut self) -> String {
        let name = if self.eat("{") {
            self.until('}')
        } else {
            let (name, rest) = self.rest.split_at(self.rest.find(|c| !is_name_char(c)).unwrap_or(self.rest.len()));
            self.rest = rest;
            name.to_owned()
        };
        self.variables.get(&name).cloned().unwrap_or_else(|| format!("${name}"))
    }
}
