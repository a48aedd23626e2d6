//! Files and folders.

use super::Wording;
use crate::project::paths::{self, folder_of, folders_above, inside};
use crate::project::{FileKind, Lang, near};
use crate::references::lexicon::{is_file_suffix, is_listed, words_of};
use crate::references::read::Referrer;
use crate::references::reference::{Folder, Verdict};
use crate::references::survey::Survey;

/// A file of the same name is suggested only if so few have it.
const MOST_NAMESAKES: usize = 2;

type Moved<'m> = &'m dyn Fn(&str) -> Option<String>;

impl Survey<'_> {
    /// Where a link leads. None if that is outside the project, as GitHub's `../../issues` is.
    pub fn linked(&self, file: &Referrer, path: &str) -> Option<String> {
        match path.strip_prefix('/') {
            Some(_) if self.tree().top() != self.tree().root() => None,
            Some(from_root) => inside("", from_root),
            None => {
                let direct = inside(file.folder(), path);
                // An agent reads its instructions, commands and skills from the root.
                let is_read_from_root =
                    |_: &String| FileKind::of(&file.path).is_instructions() || file.path.starts_with('.');
                let from_root = || inside("", path).filter(is_read_from_root).filter(|it| self.has(it));
                direct.clone().filter(|it| self.has(it)).or_else(from_root).or(direct)
            }
        }
    }

    pub(super) fn link(&self, file: &Referrer, path: &str) -> Verdict {
        let Some(full) = self.linked(file, path) else { return Verdict::Excused };
        if self.has(&full) {
            return Verdict::Found;
        }
        let kind = FileKind::of(&full);
        let is_route = || {
            let stem = full.strip_suffix(".html").unwrap_or(&full);
            ["md", "mdx", "rst", "ipynb", "qmd"].iter().any(|suffix| self.is_file(&format!("{stem}.{suffix}")))
        };
        let is_of_host = full.split('/').next().is_some_and(|first| is_listed("pages of a repository's host", first));
        if is_route() || self.is_excused(file, &full) || (is_of_host && kind.suffix().is_empty()) {
            return Verdict::Excused;
        }
        let has_suffix = is_file_suffix(kind.suffix()) || is_listed("files with no suffix", kind.name());
        let is_sure = match self.is_in_site(file) {
            // A site may look for a page from its own top, or among those in its first language.
            true => kind.is_page() && !path.starts_with('/') && self.ending_in(tail_of(path)).next().is_none(),
            false if path.starts_with('/') => has_suffix && self.is_folder(full.split('/').next().unwrap_or(&full)),
            // `[text](url)` and `[site](example.com/a)` are no files.
            false if has_suffix || path.ends_with('/') => !path.split('/').next().is_some_and(is_host),
            false => path.contains('/') && self.is_folder(full.split('/').next().unwrap_or(&full)),
        };
        if is_sure && !self.is_built(&full) && !self.is_placeholder(&full) {
            Verdict::Absent
        } else {
            Verdict::Unproved
        }
    }

    pub(super) fn action(&self, file: &Referrer, path: &str) -> Verdict {
        let Some(full) = inside("", path) else { return Verdict::Excused };
        let is_there =
            ["", "/action.yml", "/action.yaml", "/Dockerfile"].iter().any(|it| self.is_file(&(full.clone() + it)));
        match () {
            () if is_there => Verdict::Found,
            () if self.is_excused(file, &full) => Verdict::Excused,
            () => Verdict::Absent,
        }
    }

    pub(super) fn path(&self, file: &Referrer, path: &str, folder: &Folder) -> Verdict {
        let bases = self.bases(file, folder);
        let places: Vec<String> = bases.iter().filter_map(|base| inside(base, path)).collect();
        if places.iter().any(|place| self.has(place)) {
            return Verdict::Found;
        }
        if places.is_empty() || places.iter().any(|place| self.is_excused(file, place) || self.lacks_suffix(place)) {
            return Verdict::Excused;
        }
        let is_exact = matches!(folder, Folder::Exactly(_));
        let (tail, kind) = (tail_of(path), FileKind::of(&places[0]));
        // Prose often leaves out a path's first folders, and sometimes its suffix.
        if !is_exact && self.ending_in(tail).next().is_some() {
            return Verdict::Elsewhere;
        }
        let is_sure = match () {
            () if places.iter().any(|place| self.is_built(place) || self.is_compiled(place)) => false,
            () if is_exact => true,
            () if self.is_made_by_code(file, tail) => false,
            () if !file.is_document() => true,
            () if self.is_in_site(file) || places.iter().all(|place| self.is_placeholder(place)) => false,
            () => self.is_anchored(file, &bases, path, kind),
        };
        if is_sure { Verdict::Absent } else { Verdict::Unproved }
    }

    /// Whether a document's path is plainly one of this project, and no package, branch or file of the reader's.
    fn is_anchored(&self, file: &Referrer, bases: &[String], path: &str, kind: FileKind) -> bool {
        let (tail, suffix) = (tail_of(path), kind.suffix());
        let first = tail.split_once('/').map(|(first, _)| first);
        // A folder that is only on the way up, as `internal` is, is nobody's starting point.
        let is_start = |base: &&String| {
            base.is_empty()
                || *base == file.folder()
                || self.names_in(base).iter().any(|it| FileKind::of(it).is_manifest())
        };
        let starts_here = first.is_some_and(|first| {
            bases.iter().filter(is_start).filter_map(|it| inside(it, first)).any(|it| self.is_folder(&it))
        });
        let is_code = Lang::of_suffix(suffix).is_some();
        let has_its_like =
            |folder: &str| self.names_in(folder).iter().any(|name| FileKind::of(name).suffix() == suffix);
        match is_file_suffix(suffix) {
            // `docs/fix-links` may be a branch, and `app/api` a route.
            false => starts_here && suffix.is_empty() && (path.ends_with('/') || tail.matches('/').count() > 1),
            true if starts_here => true,
            true if !FileKind::of(&file.path).is_about_the_repository() => false,
            true if let Some(first) = first => {
                let is_written = is_code || is_listed("suffixes of what is written", suffix);
                let is_usual = is_listed("usual folders", first) || self.ending_in(first).next().is_some();
                (is_written && is_usual) || self.ending_in(folder_of(tail)).any(has_its_like)
            }
            // `PixiJS.js` and `coverage.py` are no files, and `sysexits.h` is the system's.
            true => {
                let is_library = suffix == "h" || (suffix == "js" && tail.starts_with(char::is_uppercase));
                kind.is_requirements() || (is_code && words_of(kind.stem()).len() > 1 && !is_library)
            }
        }
    }

    /// Whether git ignores a path, a submodule that is not here may hold it, or the file's own commands make it.
    fn is_excused(&self, file: &Referrer, path: &str) -> bool {
        let root = self.tree().root();
        let is_ignored = || self.is_ignored(path) || self.is_ignored(&format!("{path}/file"));
        FileKind::of(path).is_installed()
            || file.made.contains(self.first_missing(path))
            || self.tree().is_in_absent_submodule(&root.join(path))
            || folders_above(path).any(|folder| self.tree().is_link(&root.join(folder)) && !self.is_folder(folder))
            || is_ignored()
    }

    /// Whether a file is there with a suffix that was left out.
    fn lacks_suffix(&self, path: &str) -> bool {
        let is_meant = |name: &String| {
            let other = FileKind::of(name);
            (Lang::of_path(name).is_some() || other.is_page()) && other.stem() == FileKind::of(path).name()
        };
        self.names_in(folder_of(path)).iter().any(is_meant)
    }

    /// Whether a file may be made from one beside it: `app.js` from `app.ts`.
    fn is_compiled(&self, path: &str) -> bool {
        let stem = FileKind::of(path).stem().trim_end_matches(".d");
        let is_source =
            |name: &String| FileKind::of(name).stem() == stem && Lang::of_path(name) == Some(Lang::TypeScript);
        may_be_emitted(path) && self.names_in(folder_of(path)).iter().any(is_source)
    }

    /// Whether the project's code spells a path out, as it would if it wrote that file when it runs.
    fn is_made_by_code(&self, file: &Referrer, tail: &str) -> bool {
        let name = FileKind::of(tail).name();
        let is_telling = (name.contains('.') || name == tail) && self.ending_in(name).next().is_none();
        self.mentions(if is_telling { name } else { tail }, &file.path)
    }

    fn is_built(&self, path: &str) -> bool {
        let (folder, missing) = (self.deepest_folder(path), self.first_missing(path));
        let is_written = Lang::of_path(path).is_some() && (missing == "bin" || !may_be_emitted(path));
        let is_out_dir = |settings: String| {
            let out_dir = self.data(&settings)["compilerOptions"]["outDir"].as_str().and_then(|it| inside(folder, it));
            out_dir.is_some_and(|it| paths::is_within(path, &it))
        };
        is_listed("built", missing)
            || (is_listed("built or written", missing) && !is_written)
            || inside(folder, "tsconfig.json").is_some_and(is_out_dir)
    }

    pub(super) fn is_placeholder(&self, path: &str) -> bool {
        let kind = FileKind::of(path);
        let missing = &path[self.deepest_folder(path).len()..];
        let is_generic = |part: &str| {
            let words = words_of(part.split('.').next().unwrap_or(part));
            !words.is_empty() && words.iter().all(|word| is_listed("generic words", word))
        };
        // `receipts/ID.json`
        let is_data = Lang::of_path(path).is_none() && !kind.is_page() && kind.suffix() != "txt";
        let is_in_capitals = is_data && kind.stem().chars().all(|c| c.is_ascii() && !c.is_lowercase());
        // `providers/PROVIDER_ID.js` and `plugin_name.lua`, but not `display_name.py`.
        let is_slot = match &words_of(kind.stem())[..] {
            [.., _, last] if !kind.stem().contains(char::is_lowercase) => matches!(&**last, "name" | "id" | "type"),
            [first, last] => last == "name" && is_listed("kinds of what the reader adds", first),
            _ => false,
        };
        (is_in_capitals && kind.name().find('.').is_some_and(|at| at > 0))
            || is_slot
            || missing.split('/').any(is_generic)
            || words_of(missing).iter().any(|word| is_listed("placeholders", word))
    }

    fn deepest_folder<'t>(&self, path: &'t str) -> &'t str {
        folders_above(path).find(|folder| self.is_folder(folder)).unwrap_or_default()
    }

    fn first_missing<'t>(&self, path: &'t str) -> &'t str {
        path[self.deepest_folder(path).len()..].split('/').find(|part| !part.is_empty()).unwrap_or(path)
    }

    pub(super) fn link_wording(&self, file: &Referrer, path: &str, moved: Moved) -> Wording {
        let full = self.linked(file, path).unwrap_or_default();
        let as_link =
            |meant: String| if path.starts_with('/') { format!("/{meant}") } else { paths::way(file.folder(), &meant) };
        (
            format!("the link leads to `{full}`, which does not exist"),
            self.meant(&full, moved).into_iter().map(as_link).collect(),
        )
    }

    pub(super) fn action_wording(&self, path: &str, moved: Moved) -> Wording {
        let meant = self.meant(&inside("", path).unwrap_or_default(), moved);
        (format!("there is no action or workflow at `{path}`"), meant.iter().map(|it| format!("./{it}")).collect())
    }

    pub(super) fn path_wording(&self, file: &Referrer, path: &str, folder: &Folder, moved: Moved) -> Wording {
        let bases = self.bases(file, folder);
        let placed = bases.iter().filter_map(|base| Some((base, inside(base, path)?)));
        let likeliest = placed.max_by_key(|(base, place)| {
            (moved(place).is_some(), self.deepest_folder(place).len().saturating_sub(base.len()))
        });
        let (base, place) = likeliest.map_or(("", String::new()), |(base, place)| (&**base, place));
        let is_exact = matches!(folder, Folder::Exactly(_));
        let shown =
            |meant: String| if is_exact || paths::is_within(&meant, base) { paths::way(base, &meant) } else { meant };
        let within =
            if is_exact && base != file.folder() && !base.is_empty() { format!(" in `{base}`") } else { String::new() };
        (format!("there is no `{path}`{within}"), self.meant(&place, moved).into_iter().map(shown).collect())
    }

    /// Where a missing path has moved to, or else the paths that are nearly it.
    fn meant(&self, path: &str, moved: Moved) -> Vec<String> {
        if let Some(place) = moved(path) {
            return vec![place];
        }
        let namesakes: Vec<String> = self.ending_in(FileKind::of(path).name()).map(str::to_owned).collect();
        let (folder, missing) = (self.deepest_folder(path), self.first_missing(path));
        let rest = &path[folder.len()..].trim_start_matches('/')[missing.len()..];
        let names = self.names_in(folder);
        // Names are compared without a suffix that they share, which would make any two short ones alike.
        let suffix = missing.rfind('.').filter(|at| *at > 0).map_or("", |at| &missing[at..]);
        let stems = names.iter().filter_map(|name| name.strip_suffix(suffix));
        let alike =
            near::nearest(&missing[..missing.len() - suffix.len()], stems).into_iter().map(|stem| stem + suffix);
        let retyped =
            names.iter().filter(|name| !suffix.is_empty() && FileKind::of(name).stem() == FileKind::of(missing).stem());
        let near = alike.chain(retyped.cloned()).filter_map(|name| inside(folder, &(name + rest)));
        let near: Vec<String> = near.filter(|place| self.has(place)).collect();
        // Every folder may have a README of its own.
        let is_telling = !FileKind::of(path).stem().eq_ignore_ascii_case("readme");
        if is_telling && (1..=MOST_NAMESAKES).contains(&namesakes.len()) { namesakes } else { near }
    }
}

fn may_be_emitted(path: &str) -> bool {
    matches!(FileKind::of(path).suffix(), "js" | "mjs" | "cjs") || path.ends_with(".d.ts")
}

fn is_host(part: &str) -> bool {
    matches!(FileKind::of(part).suffix(), "com" | "org" | "net" | "io" | "dev")
}

/// A path without its leading `./` and `../`, or a closing `/`.
fn tail_of(mut path: &str) -> &str {
    while let Some(rest) = path.strip_prefix("./").or_else(|| path.strip_prefix("../")) {
        path = rest;
    }
    path.trim_end_matches('/')
}
