//! Why a name that C or C++ code seems to lack may be there: a macro, an unread header or the build.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::includes::Closure;
use super::{headers, is_header, is_macro_like, is_standard};
use crate::lang::facts::{DefKind, Doubt, Excuse, Flags, Marks, Name, Namespaces, Node};
use crate::lang::notes::Topic;
use crate::lang::unread::{defining_at_top, is_in_files_like};
use crate::lang::{File, Files, Miss};
use crate::project::Lang;

const BUILD_FILES: &[&str] = &["Makefile", ".mk", ".am", "CMakeLists.txt", ".cmake", "meson.build"];

pub fn reconsider(miss: &Miss, files: &dyn Files) -> Option<Doubt> {
    let (from, name) = (miss.at.file, miss.name);
    let closure = Closure::of(from, files);
    let of_open_owner = miss.of_open_owner(files);
    let is_conditional = miss.at.get().marks.has(Marks::DOUBTFUL);
    let is_in_std = miss.module.is_some_and(|module| module.name == "std");
    match () {
        () if matches!(of_open_owner, Some(Doubt::Silent(_))) => of_open_owner,
        () if is_macro_like(name) || name.starts_with("__") || closure.may_make_by_macro(name, files) => {
            Some(Doubt::Silent(Excuse::Macro))
        }
        () if is_given_to_macro(miss, &closure, files) => Some(Doubt::Silent(Excuse::Macro)),
        // The stubs do not tell a nested type from any other member.
        () if miss.spaces() == Namespaces::TYPE && miss.class.is_some() => Some(Doubt::UNREAD),
        () if miss.class.is_some() => doubt_about_member(miss, &closure, files).max(of_open_owner),
        () if is_standard(name) && (is_in_std || miss.module.is_some_and(|it| it.name.is_empty())) => {
            Some(Doubt::Silent(Excuse::InLibrary))
        }
        // Lookup by argument, friends and the `using` of another header bring names into reach too.
        () if !is_in_std && !closure.defining(name, files).is_empty() => Some(Doubt::Silent(Excuse::DefinedElsewhere)),
        () if headers::have(name, &closure.system, files) => Some(Doubt::Silent(Excuse::InLibrary)),
        () if is_in_std => is_conditional.then_some(Doubt::Silent(Excuse::Environment)),
        () if (bears_prefix_of(name, &closure.unread) && !Uses::of(from, files).prefixes.contains(prefix(name)))
            || (!closure.unread.is_empty() && miss.module.is_some()) =>
        {
            Some(Doubt::UNREAD)
        }
        () if !closure.unread.is_empty() && is_widely_used(name, files) => Some(Doubt::Silent(Excuse::UsedElsewhere)),
        // A header leans on what its includer has included, and a build may include a header in every file.
        () if !closure.is_whole()
            || is_header(&from.path)
            || is_conditional
            || of_open_owner.is_some()
            || is_elsewhere(miss, files) =>
        {
            match miss.is_called() {
                _ if is_elsewhere(miss, files) && files.is_new_to(from, name) && !is_header(&from.path) => {
                    Some(Doubt::Warn(Excuse::DefinedElsewhere))
                }
                true => miss.unless_new(Excuse::Unread, files),
                false if closure.unread.is_empty() && !is_conditional && !is_header(&from.path) => {
                    miss.unless_new(Excuse::Unread, files)
                }
                false => Some(Doubt::UNREAD),
            }
        }
        // `CFLAGS += -Dbuild_size=1`
        () => is_in_files_like(&format!("{name}="), BUILD_FILES, files).then_some(Doubt::Silent(Excuse::Macro)),
    }
}

/// Such a name is no invention, and to find where it is defined would load every one of its users.
fn is_widely_used(name: &str, files: &dyn Files) -> bool {
    const MANY_FILES: usize = 10;
    files.paths_mentioning(name).into_iter().filter(|path| !files.is_new_in(path, name)).nth(MANY_FILES).is_some()
}

/// Whether some file of the project that is not included here defines the name.
fn is_elsewhere(miss: &Miss, files: &dyn Files) -> bool {
    [Lang::C, Lang::Cpp].into_iter().any(|lang| !defining_at_top(miss.name, lang, files).is_empty())
}

fn doubt_about_member(miss: &Miss, closure: &Closure, files: &dyn Files) -> Option<Doubt> {
    let is_macro = |file: &&File| {
        file.facts
            .defs
            .iter()
            .any(|def| def.name == miss.name && def.spaces == Namespaces::ANY && def.kind == DefKind::Variable)
    };
    let is_in_c = || !miss.at.file.facts.has_note(Topic::IsCpp);
    match () {
        // `#define st_mtime st_mtim.tv_sec`
        () if closure.defining(miss.name, files).iter().any(is_macro)
            || (is_in_c() && is_standard(miss.name) && miss.name.contains('_')) =>
        {
            Some(Doubt::Silent(Excuse::Macro))
        }
        () if miss.at.get().marks.has(Marks::DOUBTFUL) => miss.unless_new(Excuse::Environment, files),
        () => None,
    }
}

/// `entry` in `list_for_each(item, &list, entry)`: a macro may take any word.
fn is_given_to_macro(miss: &Miss, closure: &Closure, files: &dyn Files) -> bool {
    let at = miss.at.get().span.start;
    let is_macro = |name: &str| {
        let defs = closure
            .defining(name, files)
            .into_iter()
            .flat_map(|file| file.facts.defs.iter().filter(move |def| def.name == name));
        let kinds: Vec<bool> = defs.map(|def| def.spaces == Namespaces::ANY).collect();
        kinds.contains(&true)
            || matches!(name, "offsetof" | "va_arg")
            || (kinds.is_empty() && !is_standard(name) && !closure.is_whole())
    };
    // It may declare the word too, for the code that follows.
    let uses = Uses::of(miss.at.file, files);
    let mut takers = uses.given_to.get(miss.name).into_iter().flatten();
    miss.is_bare() && takers.any(|(callee, first)| *first <= at && is_macro(callee))
}

/// What misses ask about their file, gathered once.
#[derive(Default)]
struct Uses {
    /// For each bare word that is an argument, what it is given to, and where first.
    given_to: FxHashMap<Name, FxHashMap<Name, u32>>,
    /// The first words of its public functions.
    prefixes: FxHashSet<Name>,
}

impl Uses {
    fn of(file: &File, files: &dyn Files) -> Arc<Self> {
        files.remember(&file.path.to_string_lossy(), || {
            let (facts, mut uses) = (&file.facts, Self::default());
            for expr in facts.exprs.iter() {
                let Node::Call { callee, arguments } = &expr.node else { continue };
                let Node::Name { name: callee, .. } = &facts[*callee].node else { continue };
                for given in arguments.positional().map(|id| &facts[id]).filter(|it| !it.marks.has(Marks::CALLED)) {
                    let Some(word) = given.name() else { continue };
                    let first = uses.given_to.entry(word.into()).or_default().entry(callee.clone()).or_insert(u32::MAX);
                    *first = given.span.start.min(*first);
                }
            }
            let public =
                facts.defs.iter().filter(|def| def.kind == DefKind::Function && def.flags.has(Flags::EXPORTED));
            uses.prefixes = public.map(|def| prefix(&def.name).into()).collect();
            uses
        })
    }
}

fn prefix(name: &str) -> &str {
    name.split('_').next().unwrap_or(name)
}

/// `gtk_widget_show` with `<gtk/gtk.h>`, and `evbuffer_add` with `<event2/buffer.h>`.
fn bears_prefix_of(name: &str, headers: &[String]) -> bool {
    let Some((prefix, _)) = name.split_once('_').filter(|(prefix, _)| prefix.len() > 1) else { return false };
    let is_namesake = |word: &str| {
        word == prefix || (prefix.len() > 2 && word.starts_with(prefix)) || (word.len() > 3 && prefix.ends_with(word))
    };
    headers.iter().flat_map(|header| header.split(['/', '-', '.', '_'])).any(is_namesake)
}
