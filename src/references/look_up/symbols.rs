//! The functions, classes and members that a document names in code spans.

use std::collections::{BTreeMap, BTreeSet};

use super::{Depth, Wording};
use crate::lang::facts::{Def, DefKind, Name, ScopeKind};
use crate::lang::{File, Files};
use crate::names::{self, Resolved, Resolver};
use crate::project::text::{identifiers, quotes};
use crate::project::{FileKind, Lang, near};
use crate::references::lexicon::{is_listed, spellings, words_of};
use crate::references::read::Referrer;
use crate::references::reference::{Reference, Target, Verdict};
use crate::references::stance;
use crate::references::survey::Survey;

/// Suggestions come from no more files than these.
const MOST_READ: usize = 200;
/// A name of so few bytes is near some other by chance.
const SHORTEST_SLIP: usize = 6;

impl Survey<'_> {
    fn loaded(&self, path: &str) -> Option<&File> {
        let is_read = !self.index.is_bundle(path) && !FileKind::of(path).is_vendored();
        self.index.load(&self.tree().root().join(path), self.index.lang_of(path).filter(|_| is_read)?)
    }

    /// The files that define a name for others to use. One that is named after it comes first.
    fn defining<'s>(&'s self, name: &'s str, is_wanted: fn(&Def) -> bool) -> impl Iterator<Item = &'s File> {
        let mut paths = self.index.paths_mentioning(name);
        paths.sort_by_key(|path| FileKind::of(path).stem() != name);
        paths.into_iter().filter_map(|path| self.loaded(path)).filter(move |file| {
            let is_offered = |def: &Def| matches!(file.facts[def.scope].kind, ScopeKind::Module | ScopeKind::Class);
            file.facts
                .defs
                .iter()
                .any(|def| def.name == name && def.kind != DefKind::Import && is_offered(def) && is_wanted(def))
        })
    }

    pub(super) fn symbol(
        &self,
        file: &Referrer,
        reference: &Reference,
        owners: &[String],
        is_call: bool,
        depth: Depth,
    ) -> Verdict {
        let name = &reference.symbol;
        let is_mentioned = self.mentions(name, &file.path);
        let member = owners.last().map(|_| self.member(owners, name));
        match member {
            Some(Some(Resolved::Absent(_)))
                if (is_mentioned && self.may_be_member(owners, name)) || self.may_be_of_a_trait(owners, name) =>
            {
                return Verdict::Unproved;
            }
            Some(Some(Resolved::Absent(_))) if !self.is_in_site(file) || !is_mentioned => {
                return self.unless_imagined(file, name);
            }
            Some(Some(Resolved::Absent(_))) => return Verdict::Unproved,
            Some(Some(Resolved::Unknown) | None) | None => {}
            Some(Some(_)) => return Verdict::Found,
        }
        if is_mentioned {
            return if depth == Depth::Definitions && owners.last().is_none_or(|it| self.is_module(it)) {
                self.definition(name)
            } else {
                Verdict::Excused
            };
        }
        let is_own = match owners.last() {
            // `cart.apply_coupon()` is a `Cart`'s.
            Some(owner) => {
                let class = &spellings(&words_of(owner))[3];
                let is_module = || self.is_module(owner) || self.own_names().is_project(owner);
                is_call && (member.flatten().is_some() || self.classes(class).next().is_some() || is_module())
            }
            None if is_call || stance::calls_it_a_symbol(file, reference) => {
                // `O(n)`, `feat(scope)` and "use `useMemo()`" are not the project's, unless it has nearly that name.
                let is_described = words_of(name).len() > 1 && !stance::is_advised(file, reference);
                is_described || (name.len() > SHORTEST_SLIP && !self.near_symbol(name).is_empty())
            }
            None => false,
        };
        let is_sure = is_own
            && !self.is_in_site(file)
            && !FileKind::of(&file.path).is_shipped_skill()
            && (!owners.is_empty() || self.is_about_own_code(file))
            && !self.is_standard(name);
        if is_sure { self.unless_imagined(file, name) } else { Verdict::Unproved }
    }

    /// Whether a document is for contributors, or else nearly all of its symbols are the project's. One that teaches
    /// another library's API names many that the project never uses.
    fn is_about_own_code(&self, file: &Referrer) -> bool {
        let kind = FileKind::of(&file.path);
        let is_mostly_own = || {
            let symbols =
                file.references.iter().filter(|it| matches!(it.target, Target::Symbol { .. }) && !it.is_optional);
            let names: BTreeSet<&str> = symbols.map(|it| &*it.symbol).collect();
            let unknown = names.iter().filter(|name| self.index.paths_mentioning(name).is_empty()).count();
            unknown <= (names.len() / 4).max(2)
        };
        kind.is_about_the_repository() || *self.files().remember(&format!("symbols of {}", file.path), is_mostly_own)
    }

    /// A name that the document's own examples define, or a placeholder, is not the project's.
    fn unless_imagined(&self, file: &Referrer, name: &str) -> Verdict {
        let defines = |line: &String| {
            let words: Vec<&str> = identifiers(line).collect();
            words.windows(2).any(|pair| pair[1] == name && is_listed("words that define", pair[0]))
        };
        let words = words_of(name);
        let is_placeholder = words.iter().any(|word| is_listed("placeholders in symbols", word))
            || words.iter().all(|word| is_listed("generic words", word));
        if is_placeholder || file.fenced_lines().any(defines) { Verdict::Unproved } else { Verdict::Absent }
    }

    pub(super) fn definition(&self, name: &str) -> Verdict {
        if self.defining(name, |_| true).next().is_some() {
            return Verdict::Found;
        }
        let is_used = |path: &str| {
            let in_facts = |file: &File| {
                file.facts.exprs.iter().any(|it| it.name() == Some(name))
                    || file.facts.defs.iter().any(|it| it.name == name)
            };
            !self.index.is_bundle(path)
                && (self.loaded(path).is_none_or(in_facts) || self.read(path).is_some_and(|text| quotes(&text, name)))
        };
        let is_still_used = self.index.paths_mentioning(name).into_iter().any(is_used);
        // `actions/checkout` in a workflow does not vouch for a function `checkout`.
        let is_in_data = || words_of(name).len() > 1 && !self.index.data_mentioning(name).is_empty();
        if is_still_used || is_in_data() { Verdict::Excused } else { Verdict::Unproved }
    }

    fn classes<'s>(&'s self, name: &'s str) -> impl Iterator<Item = &'s File> {
        let is_named_as_one = name.starts_with(char::is_uppercase);
        is_named_as_one.then(|| self.defining(name, |def| def.kind == DefKind::Class)).into_iter().flatten()
    }

    fn is_module(&self, name: &str) -> bool {
        let is_go_package = |folder: &str| self.names_in(folder).iter().any(|file| file.ends_with(".go"));
        ["py", "rs", "ts", "js", "lua"]
            .iter()
            .any(|suffix| self.ending_in(&format!("{name}.{suffix}")).next().is_some())
            || self.ending_in(name).any(is_go_package)
    }

    /// What the resolver makes of a member of one of the project's classes or Python packages. None for other owners.
    fn member<'s>(&'s self, owners: &'s [String], name: &str) -> Option<Resolved<'s>> {
        let (resolver, owner) = (Resolver::new(&self.index), owners.last()?);
        let of_classes = self.classes(owner).map(|file| resolver.resolve_member(file, owner, name));
        let is_package =
            |root: &String| self.python_file(root, &owners[0]).is_some_and(|it| it.path.ends_with("__init__.py"));
        let roots = self.roots_of(&owners[0], &[String::new()]).into_iter().filter(is_package);
        let module = owners.join(".");
        let of_modules =
            roots.filter_map(|root| Some(resolver.resolve_imported(self.python_file(&root, &module)?, &module, name)));
        let mut absent = None;
        for resolved in of_classes.chain(of_modules) {
            match resolved {
                Resolved::Absent(_) => absent = absent.or(Some(resolved)),
                _ => return Some(resolved),
            }
        }
        absent
    }

    /// Whether code writes `Owner.name` too, as for a library's class of the same name, or adds the member elsewhere.
    fn may_be_member(&self, owners: &[String], name: &str) -> bool {
        let owner = owners.last().map_or("", String::as_str);
        let homes: Vec<&File> = self.classes(owner).collect();
        let adds = |file: &File| {
            let is_home = homes.iter().any(|home| std::ptr::eq(*home, file));
            let is_quoted = self.index.text(file).is_some_and(|text| quotes(&text, name));
            if is_home {
                is_quoted
            } else {
                file.facts.defs.iter().any(|def| def.name == name && def.kind != DefKind::Import)
            }
        };
        [".", "::"].iter().any(|mark| self.mentions(&format!("{owner}{mark}{name}"), ""))
            || self
                .index
                .paths_mentioning(&format!("{owner} {name}"))
                .into_iter()
                .filter_map(|it| self.loaded(it))
                .any(adds)
    }

    /// `Cart.to_string()` comes with a trait that Rust implements for it.
    fn may_be_of_a_trait(&self, owners: &[String], name: &str) -> bool {
        let is_standard = |home: &File| home.lang == Lang::Rust && Resolver::new(&self.index).is_standard(name, home);
        owners.last().is_some_and(|owner| self.classes(owner).any(is_standard))
    }

    /// Whether a language of the project has such a name. With no code that guard reads, any name may be its.
    fn is_standard(&self, name: &str) -> bool {
        let samples = self.files().remember("a file in each language", || {
            let sources = self.index.paths().iter().filter_map(|path| Some((Lang::of_path(path)?, path.clone())));
            // To a shell, any name may be a program's.
            sources.filter(|(lang, _)| *lang != Lang::Bash).collect::<BTreeMap<Lang, String>>()
        });
        let resolver = Resolver::new(&self.index);
        samples.is_empty()
            || samples.values().filter_map(|it| self.loaded(it)).any(|from| resolver.is_standard(name, from))
    }

    pub(super) fn symbol_wording(&self, name: &str, owners: &[String]) -> Wording {
        match (self.member(owners, name), owners.last()) {
            (Some(Resolved::Absent(present)), Some(owner)) => {
                (format!("`{owner}` has no member `{name}`"), names::suggestions(name, &present))
            }
            _ => (format!("the project does not define `{name}`"), self.near_symbol(name)),
        }
    }

    fn near_symbol(&self, name: &str) -> Vec<String> {
        let sources =
            self.index.paths().iter().filter(|path| Lang::of_path(path).is_some() && FileKind::of(path).ships());
        let known = self.files().remember("symbols to suggest", || {
            let files = sources.clone().take(MOST_READ).filter_map(|path| self.loaded(path));
            let offered = |def: &&Def| matches!(def.kind, DefKind::Function | DefKind::Class);
            files
                .flat_map(|file| file.facts.defs.iter().filter(offered))
                .map(|def| def.name.clone())
                .collect::<BTreeSet<Name>>()
        });
        near::nearest(name, known.iter().map(Name::as_str))
    }
}
