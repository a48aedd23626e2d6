//! Which files git has, and which of them differ.

use std::path::Path;

use anyhow::{Context, Result};
use rustc_hash::FxHashSet;

use super::{Git, split};
use crate::project::text::{Text, Unreadable};
use crate::project::{normalize, paths, relative_to};

/// A link to a link is followed this far.
const MOST_LINKS: usize = 8;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    File,
    Link,
    Submodule,
}

/// A file as a commit or the index holds it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Stored {
    pub mode: Mode,
    pub id: String,
}

impl Stored {
    /// None for a side that has no such file.
    fn of(mode: &str, id: &str) -> Option<Self> {
        let mode = match mode {
            "000000" | "040000" => return None,
            "120000" => Mode::Link,
            "160000" => Mode::Submodule,
            _ => Mode::File,
        };
        Some(Self { mode, id: id.to_owned() })
    }
}

#[derive(Debug, Clone)]
pub struct Difference {
    pub path: String,
    pub old: Option<Stored>,
    /// Its id means nothing if that side is the working tree.
    pub new: Option<Stored>,
}

/// A row of the index.
#[derive(Debug, Clone)]
pub struct Tracked {
    pub path: String,
    pub stored: Stored,
    /// `skip-worktree`, which a sparse checkout sets: the file counts as there, whether or not it is.
    pub is_skipped: bool,
    /// `assume-unchanged`.
    pub is_assumed: bool,
}

impl Git {
    fn listed(&self, options: &[&str]) -> Result<Vec<String>> {
        self.fields(&[&["ls-files", "-z"], options, &["--", &self.pathspec("")]].concat())
    }

    fn own_path(&self, from_top: &str) -> Option<String> {
        Some(from_top.strip_prefix(&self.prefix)?.trim_end_matches('/').to_owned()).filter(|path| !path.is_empty())
    }

    fn own_paths(&self, from_top: Vec<String>) -> Vec<String> {
        from_top.iter().filter_map(|path| self.own_path(path)).collect()
    }

    /// Tracked and untracked files, less the ignored. A tracked file may be missing from the disk.
    pub fn files(&self) -> Result<Vec<String>> {
        Ok(self.own_paths(self.listed(&["--cached", "--others", "--exclude-standard"])?))
    }

    pub fn untracked(&self) -> Result<Vec<String>> {
        Ok(self.own_paths(self.listed(&["--others", "--exclude-standard"])?))
    }

    /// The tracked files at or below `path`, in any case of its letters.
    pub fn tracked_below(&self, path: &str) -> Result<Vec<String>> {
        Ok(self.own_paths(self.fields(&["ls-files", "-z", "--", &format!(":(literal,icase){}{path}", self.prefix)])?))
    }

    /// The rows of the index that are no plain file on the disk, or that git has been told not to look at.
    pub fn unusual_rows(&self) -> Result<Vec<Tracked>> {
        // `H 100644 ID 0\tPATH`
        let row = |line: &String| {
            let (about, path) = line.split_once('\t').filter(|(about, _)| !about.starts_with("H 100"))?;
            let [tag, mode, id, _] = about.split(' ').collect::<Vec<_>>()[..] else { return None };
            let (is_skipped, is_assumed) = (tag.eq_ignore_ascii_case("s"), tag.starts_with(char::is_lowercase));
            Some(Tracked { path: self.own_path(path)?, stored: Stored::of(mode, id)?, is_skipped, is_assumed })
        };
        Ok(self.listed(&["--stage", "-v"])?.iter().filter_map(row).collect())
    }

    /// What `git diff` lists with these arguments. A submodule differs only by its commit: to see more, git would
    /// work inside it, under a config that guard has not disarmed.
    pub fn differences(&self, sides: &[&str]) -> Result<Vec<Difference>> {
        const DIFF: [&str; 9] = [
            "diff",
            "--raw",
            "-z",
            "--no-abbrev",
            "--no-renames",
            "--no-ext-diff",
            "--no-textconv",
            "--no-relative",
            "--ignore-submodules=dirty",
        ];
        let is_of_disk = sides.len() < 2 && !sides.contains(&"--cached");
        let command = if is_of_disk { self.command_without_filters()? } else { self.command()? };
        let listed = self.output(command, &[&DIFF, sides, &["--", &self.pathspec("")]].concat(), &[]);
        // Where git will not work at all, `diff` prints its usage and not the cause.
        let fields = split(&listed.or_else(|error| self.head().and(Err(error)))?);
        // `:MODE MODE ID ID STATUS`, then the path.
        let difference = |pair: &[String]| {
            let about: Vec<&str> = pair[0].strip_prefix(':')?.split(' ').collect();
            let [old_mode, new_mode, old_id, new_id, _] = about[..] else { return None };
            let (old, new) = (Stored::of(old_mode, old_id), Stored::of(new_mode, new_id));
            Some(Difference { path: self.own_path(&pair[1])?, old, new })
        };
        let mut found: Vec<Difference> = fields.chunks_exact(2).filter_map(difference).collect();
        // A file in conflict is listed twice, the second time with its sides.
        found.reverse();
        found.dedup_by(|a, b| a.path == b.path);
        found.reverse();
        if is_of_disk {
            self.drop_unchanged_filtered(&mut found)?;
        }
        Ok(found)
    }

    pub fn differing(&self, sides: &[&str]) -> Result<Vec<String>> {
        Ok(self.differences(sides)?.into_iter().map(|difference| difference.path).collect())
    }

    /// With its filter off, git takes a file that it has just checked out for changed. The index knows better.
    fn drop_unchanged_filtered(&self, found: &mut Vec<Difference>) -> Result<()> {
        let edited = found.iter().filter(|file| file.old.is_some() && file.new.is_some());
        let filtered = self.filtered(edited.map(|file| &*file.path), None)?;
        if filtered.is_empty() {
            return Ok(());
        }
        // `MODE ID 0\tPATH\0`, then lines such as `  mtime: SECONDS:NANOSECONDS` and `  size: BYTES\tflags: 0`.
        let pieces = self.output(self.command()?, &["ls-files", "-z", "--stage", "--debug"], &[])?;
        let pieces: Vec<String> = pieces.split(|byte| *byte == 0).map(paths::spelt).collect();
        let unchanged = |(number, pair): (usize, &[String])| {
            let row = if number == 0 { &pair[0] } else { pair[0].splitn(6, '\n').last()? };
            let (about, path) = row.split_once('\t')?;
            let path = self.own_path(path).filter(|path| filtered.contains(path))?;
            let now = paths::on_disk(&self.root.join(&path)).metadata().ok()?;
            let time = now.modified().ok()?.duration_since(std::time::UNIX_EPOCH).ok()?;
            let marks =
                [format!("mtime: {}:{}\n", time.as_secs(), time.subsec_nanos()), format!("size: {}\t", now.len())];
            marks.iter().all(|mark| pair[1].contains(mark)).then_some((path, about.split(' ').nth(1)?.to_owned()))
        };
        let unchanged: FxHashSet<(String, String)> = pieces.windows(2).enumerate().filter_map(unchanged).collect();
        found.retain(|file| {
            file.old.as_ref().is_none_or(|old| !unchanged.contains(&(file.path.clone(), old.id.clone())))
        });
        Ok(())
    }

    /// Those of the paths that git stores through a filter, so that the stored text is not the file's. The
    /// attributes are those of `commit`, or else the disk's.
    pub fn filtered<'p>(
        &self,
        given: impl IntoIterator<Item = &'p str>,
        commit: Option<&str>,
    ) -> Result<FxHashSet<String>> {
        let from_top = |path: &str| paths::unspelt(format!("{}{path}\0", self.prefix).as_bytes());
        let input: Vec<u8> = given.into_iter().flat_map(from_top).collect();
        if input.is_empty() || self.filters().is_empty() {
            return Ok(FxHashSet::default());
        }
        let ask = |source: &[&str]| {
            self.output(self.command()?, &[&["check-attr", "-z", "--stdin"], source, &["filter"]].concat(), &input)
        };
        // Git has `--source` since 2.40.
        let at_commit = commit.and_then(|commit| ask(&["--source", commit]).ok());
        let fields = split(&at_commit.map_or_else(|| ask(&[]), Ok)?);
        let rows = fields.chunks_exact(3).filter(|row| self.filters().contains(&row[2]));
        Ok(rows.filter_map(|row| self.own_path(&row[0])).collect())
    }

    /// The text of each path in a commit, with links inside the checkout followed.
    pub fn texts_at(&self, commit: &str, wanted: &[&str]) -> Result<Vec<Result<Text, Unreadable>>> {
        /// More paths than this may not fit on a command line.
        const AT_ONCE: usize = 100;
        let (filtered, mut objects) = (self.filtered(wanted.iter().copied(), Some(commit))?, self.objects());
        let mut texts = Vec::new();
        for batch in wanted.chunks(AT_ONCE) {
            let from_top: Vec<String> = batch.iter().map(|path| format!("{}{path}", self.prefix)).collect();
            let listed = self.stored_at(commit, &from_top)?;
            for (path, from_top) in batch.iter().zip(from_top) {
                let mut found = listed.iter().find(|(listed, _)| *listed == from_top).cloned();
                for _ in 0..MOST_LINKS {
                    let Some((link, Stored { mode: Mode::Link, id })) = &found else { break };
                    let beside = self.checkout.top.join(link);
                    let target = normalize(&beside.parent().unwrap_or(Path::new("")).join(&*objects.read(id)?));
                    let target = relative_to(&self.checkout.top, &target).filter(|target| !target.is_empty());
                    found = target
                        .map(|target| self.stored_at(commit, &[target]))
                        .transpose()?
                        .and_then(|mut all| all.pop());
                }
                texts.push(match found {
                    None => Err(Unreadable::Missing),
                    Some(_) if filtered.contains(*path) => Err(Unreadable::Filtered),
                    Some((_, Stored { mode: Mode::File, id })) => objects.read(&id),
                    Some(_) => Err(Unreadable::Special),
                });
            }
        }
        Ok(texts)
    }

    /// The text of a file as it was last committed.
    pub fn committed_text(&self, path: &str) -> Result<Text, Unreadable> {
        let read = || self.head()?.map(|head| self.texts_at(&head, &[path])?.pop().context("no text")).transpose();
        read().map_err(|error| Unreadable::Failed(format!("{error:#}")))?.unwrap_or(Err(Unreadable::Missing))
    }

    fn stored_at(&self, commit: &str, from_top: &[String]) -> Result<Vec<(String, Stored)>> {
        let specs: Vec<String> = from_top.iter().map(|path| format!(":(literal){path}")).collect();
        let args: Vec<&str> =
            ["ls-tree", "-z", commit, "--"].into_iter().chain(specs.iter().map(String::as_str)).collect();
        // `MODE TYPE ID\tPATH`
        let row = |line: &String| {
            let (about, path) = line.split_once('\t')?;
            Some((path.to_owned(), Stored::of(about.split(' ').next()?, about.rsplit(' ').next()?)?))
        };
        Ok(self.fields(&args)?.iter().filter_map(row).collect())
    }
}
