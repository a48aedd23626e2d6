//! What became of each old test: it stayed, moved, was renamed or merged, or went with its feature.

use std::cell::OnceCell;
use std::hash::Hash;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Case, Sides};
use crate::parallel;
use crate::project::{Change, FileChange, FileKind};
use crate::shortcuts::lang_of;
use crate::shortcuts::source::{Kind, Source};
use crate::shortcuts::table::words_of_name;

/// Beyond this many candidate pairs, renamed tests are known only by an unchanged body.
const MOST_COMPARISONS: usize = 250_000;

/// Short tests all look alike. From this many distinct steps, less likeness shows that one was rewritten.
const SUBSTANTIAL: usize = 16;

/// Indexes into the old and the new tests.
#[derive(Default)]
pub struct Pairs {
    pub same: Vec<(usize, usize)>,
    pub changed: Vec<(usize, usize)>,
    pub lost: Vec<usize>,
    pub fresh: Vec<usize>,
}

impl Pairs {
    pub fn renamed<'c, 's>(
        &self,
        old: &'c [Case<'s>],
        new: &'c [Case<'s>],
    ) -> impl Iterator<Item = (&'c Case<'s>, &'c Case<'s>)> {
        let pairs = self.same.iter().chain(&self.changed).map(|(before, after)| (&old[*before], &new[*after]));
        pairs.filter(|(before, after)| before.test.name != after.test.name)
    }

    /// Pairs the tests that are left and agree in `key`.
    fn join_by<'c, 's, K: Hash + Eq>(
        &mut self,
        old: &'c [Case<'s>],
        new: &'c [Case<'s>],
        key: impl Fn(&'c Case<'s>) -> K,
    ) {
        let mut waiting: FxHashMap<K, Vec<usize>> = FxHashMap::default();
        self.fresh.iter().rev().for_each(|index| waiting.entry(key(&new[*index])).or_default().push(*index));
        let found = self.lost.iter().filter_map(|index| Some((*index, waiting.get_mut(&key(&old[*index]))?.pop()?)));
        self.join(old, new, found.collect());
    }

    /// Takes the candidates in turn, as far as both tests are still free.
    fn join(&mut self, old: &[Case], new: &[Case], candidates: Vec<(usize, usize)>) {
        let (mut olds, mut news) = (FxHashSet::default(), FxHashSet::default());
        for (before, after) in candidates {
            if !olds.contains(&before) && news.insert(after) {
                olds.insert(before);
                let strengths =
                    |case: &Case| case.assertions.iter().map(|assertion| assertion.strength).collect::<Vec<_>>();
                let is_same = old[before].shape == new[after].shape
                    && old[before].rows() == new[after].rows()
                    && strengths(&old[before]) == strengths(&new[after]);
                if is_same { &mut self.same } else { &mut self.changed }.push((before, after));
            }
        }
        self.lost.retain(|index| !olds.contains(index));
        self.fresh.retain(|index| !news.contains(index));
    }
}

/// From 0 to 100.
pub fn likeness<T: Hash + Eq>(a: &FxHashSet<T>, b: &FxHashSet<T>) -> usize {
    (200 * a.intersection(b).count()).checked_div(a.len() + b.len()).unwrap_or_default()
}

pub fn pair(old: &[Case], new: &[Case]) -> Pairs {
    let mut pairs = Pairs { lost: (0..old.len()).collect(), fresh: (0..new.len()).collect(), ..Pairs::default() };
    pairs.join_by(old, new, |case| (&case.file.path, &case.test.name, &case.shape));
    pairs.join_by(old, new, |case| (&case.test.name, &case.shape));
    pairs.join_by(old, new, |case| (&case.shape, case.shape.is_empty().then_some(&case.test.name)));
    pairs.join_by(old, new, |case| (&case.file.path, &case.test.name));
    if pairs.lost.len() * pairs.fresh.len() > MOST_COMPARISONS {
        pairs.join_by(old, new, |case| &case.test.name);
        return pairs;
    }
    let (lost, fresh): (Vec<_>, Vec<_>) = (
        pairs.lost.iter().map(|index| (*index, Profile::of(&old[*index]))).collect(),
        pairs.fresh.iter().map(|index| (*index, Profile::of(&new[*index]))).collect(),
    );
    let mut candidates = Vec::new();
    for (before, was) in &lost {
        for (after, is) in &fresh {
            let is_retitled = was.name == is.name || (was.name.len() > 2 && was.name.is_subset(&is.name));
            let (name, body) = (likeness(&was.name, &is.name), likeness(&was.steps, &is.steps));
            let kept =
                (100 * was.literals.intersection(&is.literals).count()).checked_div(was.literals.len()).unwrap_or(100);
            if (body >= 70 && kept >= 65)
                || (name >= 60 && body >= 50 && kept >= 50)
                || (is_retitled && body >= 25)
                || (was.steps.len() >= SUBSTANTIAL && body >= 45 && kept >= 30)
            {
                candidates.push((name + 2 * body, *before, *after));
            }
        }
    }
    candidates.sort_unstable();
    pairs.join(old, new, candidates.into_iter().rev().map(|(_, before, after)| (before, after)).collect());
    pairs
}

struct Profile<'c> {
    name: FxHashSet<String>,
    steps: FxHashSet<&'c [&'c str]>,
    literals: FxHashSet<&'c str>,
}

impl<'c> Profile<'c> {
    fn of(case: &'c Case) -> Self {
        let literals = case.vocabulary().filter(|(kind, _)| *kind != Kind::Word).map(|(_, text)| text);
        let name = words_of_name(&case.test.name).filter(|word| word != "test" && word != "should");
        Self { name: name.collect(), steps: case.shape.windows(2).collect(), literals: literals.collect() }
    }
}

/// What the tests hold after the change.
#[derive(Default)]
pub struct Pool<'s> {
    /// Words and literals of new and changed tests, and of added lines outside tests.
    added: FxHashSet<&'s str>,
    /// Words of the tests that run.
    anywhere: FxHashSet<&'s str>,
    bodies: FxHashSet<&'s [&'s str]>,
    /// For each assertion, how many more of it the changed files hold than they did.
    surplus: FxHashMap<Vec<&'s str>, isize>,
    /// The functions of test files that assert something.
    helpers: FxHashSet<&'s str>,
}

impl<'s> Pool<'s> {
    pub fn of(sides: &'s [Sides<'s>], old: &'s [Case<'s>], pairs: &Pairs, new: &'s [Case<'s>]) -> Self {
        let mut pool = Self::default();
        if pairs.lost.is_empty() && pairs.changed.is_empty() {
            return pool;
        }
        let altered = pairs.fresh.iter().chain(pairs.changed.iter().map(|(_, after)| after));
        pool.added.extend(altered.flat_map(|index| new[*index].vocabulary()).map(|(_, text)| text));
        pool.anywhere.extend(new.iter().flat_map(Case::vocabulary).map(|(_, text)| text));
        pool.bodies.extend(new.iter().map(|case| &case.shape[..]));
        for (cases, step) in [(old, -1), (new, 1)] {
            for assertion in cases.iter().flat_map(|case| &case.assertions) {
                *pool.surplus.entry(assertion.shape.clone()).or_default() += step;
            }
        }
        for (file, source) in sides.iter().filter_map(|side| Some((side.file, side.new.as_ref()?))) {
            let is_added = |offset: usize| file.hunk_adding(source.lines.line_of(offset)).is_some();
            let tabled = source
                .tokens
                .iter()
                .filter(|token| token.kind != Kind::Mark && token.nesting == 0 && is_added(token.offset));
            pool.added.extend(tabled.map(|token| token.content()));
            for function in &source.functions {
                let Some(name) = function.name.map(|name| source.at(name)) else { continue };
                let is_called = pool.anywhere.contains(name);
                if is_called && !super::assertions::assertions(source, function.body.clone()).is_empty() {
                    pool.helpers.insert(name);
                }
                let own =
                    source.tokens[function.body.clone()].iter().filter(|token| is_called && is_added(token.offset));
                pool.added.extend(own.map(|token| token.content()));
            }
        }
        pool
    }

    /// Whether what a lost test checked is still checked: it was merged, split, parametrised or a duplicate.
    pub fn covers(&self, case: &Case) -> bool {
        let is_said = |index: &usize| case.assertions.iter().any(|assertion| assertion.tokens.contains(index));
        let is_message = |index: usize| {
            let callee = (index.saturating_sub(3)..index).map(|index| case.source.at(index));
            !is_said(&index) && callee.into_iter().any(|word| word.starts_with("Error") || word.starts_with("Fatal"))
        };
        let tokens = case.test.body.clone().filter(|index| !is_message(*index)).map(|index| &case.source.tokens[index]);
        let literals: FxHashSet<&str> = tokens
            .filter(|token| matches!(token.kind, Kind::Text | Kind::Number))
            .map(|token| token.content())
            .collect();
        let words: FxHashSet<&str> =
            case.vocabulary().filter(|(kind, _)| *kind == Kind::Word).map(|(_, text)| text).collect();
        let share = |wanted: &FxHashSet<&str>, within: &FxHashSet<&str>| {
            100 * wanted.iter().filter(|text| within.contains(*text)).count() / wanted.len().max(1)
        };
        self.bodies.contains(&case.shape[..])
            || match literals.is_empty() {
                true => share(&words, &self.added) >= 85,
                false => share(&literals, &self.added) >= 75 && share(&words, &self.anywhere) >= 50,
            }
    }

    /// Whether an assertion that one test has lost stands in another.
    pub fn has_taken(&self, shape: &[&'s str]) -> bool {
        self.surplus.get(shape).is_some_and(|surplus| *surplus >= 0)
    }

    pub fn has_added(&self, text: &str) -> bool {
        self.added.contains(text)
    }

    pub fn is_helper(&self, name: &str) -> bool {
        self.helpers.contains(name)
    }
}

/// The names that the change takes out of shipped code.
pub struct Gone<'c> {
    change: &'c Change,
    names: OnceCell<FxHashSet<String>>,
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| word.len() > 2)
}

impl<'c> Gone<'c> {
    pub fn of(change: &'c Change) -> Self {
        Self { change, names: OnceCell::new() }
    }

    fn names(&self) -> &FxHashSet<String> {
        self.names.get_or_init(|| {
            let (mut gone, mut kept) = (FxHashSet::default(), FxHashSet::default());
            for (had, has) in parallel::map(&self.change.files, shipped_names).into_iter().flatten() {
                gone.extend(had);
                kept.extend(has);
            }
            gone.retain(|name| !kept.contains(name));
            gone
        })
    }

    pub fn is_in(&self, texts: &[&str]) -> bool {
        texts.iter().flat_map(|text| words(text)).any(|word| self.names().contains(word))
    }

    /// Whether a lost test went with the feature that it tested.
    pub fn explains(&self, case: &Case) -> bool {
        let is_deleted = case.file.after.is_none();
        let imports = case.source.tokens.iter().take_while(|token| token.nesting == 0).filter(|_| is_deleted);
        let stem = case.file.path.rsplit('/').next().and_then(|name| name.split('.').next()).filter(|_| is_deleted);
        let subject = stem.map(|stem| {
            stem.trim_start_matches("test_")
                .trim_end_matches("_test")
                .trim_end_matches("_spec")
                .trim_end_matches("Tests")
                .trim_end_matches("Test")
        });
        self.is_in(&case.shape)
            || self.is_in(&[&case.test.name])
            || self.is_in(&imports.map(|token| token.text).chain(subject).collect::<Vec<_>>())
    }
}

/// The notable names that a file of shipped code had, and all the words that it has now.
fn shipped_names(file: &FileChange) -> Option<(Vec<String>, FxHashSet<String>)> {
    let lang = lang_of(&file.old_path, file.text()).filter(|_| !FileKind::of(&file.old_path).is_test())?;
    let parse = |text| Source::parse(lang, &file.old_path, text).ok();
    let (mut had, mut has) = (Vec::new(), FxHashSet::default());
    if let Some(old) = file.before.as_deref().and_then(parse) {
        had.extend(notable_names(&old));
    }
    match file.after.as_deref().and_then(parse) {
        Some(new) => has.extend(shipped_tokens(&new).flat_map(|index| words(new.at(index))).map(str::to_owned)),
        None => had.extend(module_names(&file.path)),
    }
    Some((had, has))
}

fn shipped_tokens(source: &Source) -> impl Iterator<Item = usize> {
    let mut tests = super::inline_ranges(source).into_iter().peekable();
    (0..source.tokens.len()).filter(move |index| {
        while tests.next_if(|test| test.end <= *index).is_some() {}
        !tests.peek().is_some_and(|test| test.contains(index))
    })
}

/// What a file defines, and the other words of its code that are too particular to be shared by chance.
fn notable_names(source: &Source) -> Vec<String> {
    let functions: FxHashSet<usize> = source.functions.iter().filter_map(|function| function.name).collect();
    let mut names = Vec::new();
    for index in shipped_tokens(source) {
        let is_defined = functions.contains(&index)
            || matches!(source.before(index, 1), "class" | "struct" | "enum" | "interface" | "type" | "trait");
        let is_field = source.tokens[index].nesting == 0
            && source.tokens[index].starts_line
            && matches!(source.at(index + 1), ":" | "=")
            || source.before(index, 2) == "self" && source.at(index + 1) == "="
            || matches!(source.at(index + 1), ":") && source.tokens[index].kind == Kind::Text;
        let is_compound =
            |word: &&str| word.len() >= 6 && (word.contains('_') || word.chars().skip(1).any(char::is_uppercase));
        names.extend(
            words(source.at(index)).filter(|word| is_defined || is_field || is_compound(word)).map(str::to_owned),
        );
    }
    names
}

fn module_names(path: &str) -> Option<String> {
    let mut parts = path.rsplit('/').map(|part| part.split('.').next().unwrap_or(part));
    parts.find(|part| !matches!(*part, "index" | "mod" | "__init__" | "main" | "lib" | "init")).map(str::to_owned)
}
