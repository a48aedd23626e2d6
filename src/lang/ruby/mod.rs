//! Ruby. Any file may reopen any class, so a method is absent only if the project defines no method of that name.

mod extract;

use std::sync::Arc;

use rustc_hash::FxHashMap;

use self::extract::BASE;
use super::facts::{Def, DefId, DefKind, Doubt, Excuse, Facts, Flags, Name, Namespaces, Node, ScopeKind};
use super::{
    BUNDLED, Bindings, DefRef, ExprRef, File, Files, Language, Located, LookupScopes, Miss, Module, Policy, Source,
};
use crate::lang::notes::{Place, Topic};
use crate::lang::stub_classes;
use crate::project::{FileKind, Lang, Text, relative_to};
use crate::syntax::Refusal;
use crate::table::Table;
use std::path::Path;

/// The top-level constants of the core and the standard library, those of the core with their methods.
const CONSTANTS: Table = Table::lines(include_str!("../../../config/ruby/constants.txt"));
const LIBRARIES: Table = Table::lines(include_str!("../../../config/ruby/libraries.txt"));
/// The methods of all their classes.
const METHODS: Table = Table::lines(include_str!("../../../config/ruby/methods.txt"));
/// What common gems add to every object and class.
const FROM_GEMS: &str = include_str!("../../../config/ruby/from_gems.txt");

const NATIVE: [Lang; 4] = [Lang::C, Lang::Cpp, Lang::Java, Lang::Rust];

static POLICY: Policy = Policy {
    bindings: Bindings::Merged,
    class_scope_encloses: false,
    duck_typed: true,
    constructors: &["initialize"],
    constructors_inherit: true,
    root_class: Some("Object"),
    class_class: Some("Class"),
    has_extensions: false,
    ..Policy::STATIC
};

pub struct Ruby;

/// The classes and modules that a file opens, with their full names.
fn classes(file: &File) -> impl Iterator<Item = (DefRef<'_>, &str)> {
    file.facts.notes_on(Topic::Class).filter_map(|note| match note.place {
        Place::Def(def) => Some((file.def(def), &*note.text)),
        _ => None,
    })
}

/// A file's constants by their last name, those that are classes with their full names.
type Constants = FxHashMap<Name, Vec<(DefId, Option<String>)>>;

fn constants(file: &File, files: &dyn Files) -> Arc<Constants> {
    files.remember(&file.path.to_string_lossy(), || {
        let is_assigned =
            |&def: &DefId| file.facts[def].kind == DefKind::Variable && file.facts[def].spaces == Namespaces::TYPE;
        let assigned = file.facts.def_ids().filter(is_assigned).map(|def| (def, None));
        let mut constants = Constants::default();
        for (def, full) in classes(file).map(|(class, full)| (class.id, Some(full.to_owned()))).chain(assigned) {
            constants.entry(file.facts[def].name.clone()).or_default().push((def, full));
        }
        constants
    })
}

fn mentioning<'i>(name: &str, files: &'i dyn Files) -> Vec<&'i File> {
    files.mentioning(name, Lang::Ruby)
}

/// The project's lists of gems, in lower case and without separators. None if it has none.
fn gems(from: &File, files: &dyn Files) -> Arc<Option<String>> {
    let lists = gem_lists(from, files);
    files.remember(&format!("gems above {}", from.folder().display()), || {
        (!lists.is_empty()).then(|| squashed(&lists.concat()))
    })
}

fn gem_lists(from: &File, files: &dyn Files) -> Arc<Vec<Text>> {
    let tree = files.tree();
    let folders = from.folder().ancestors().take_while(|folder| folder.starts_with(tree.root()));
    let is_list = |path: &std::path::PathBuf| {
        path.ends_with("Gemfile")
            || path.ends_with("Gemfile.lock")
            || path.extension().is_some_and(|it| it == "gemspec")
    };
    let lists_in = |folder: &Path| {
        tree.entries(folder).into_iter().filter(is_list).filter_map(|it| tree.read(&it).ok()).collect::<Vec<_>>()
    };
    files.remember(&format!("gem lists above {}", from.folder().display()), || {
        folders.clone().flat_map(lists_in).collect()
    })
}

/// Whether a top-level constant is that of a gem which the project uses, as `RSpec` is with `gem "rspec-rails"`.
fn is_gem(constant: &str, from: &File, files: &dyn Files) -> bool {
    let is_module = classes(from).any(|(class, full)| full == constant && class.get().flags.has(Flags::INTERFACE));
    *files.remember(&format!("gem {constant} {is_module} {}", from.folder().display()), || {
        let (wanted, lists) = (squashed(constant), gem_lists(from, files));
        let is_named = |gem: &str| {
            squashed(gem) == wanted || (is_module && gem.split('-').next().map(squashed).as_ref() == Some(&wanted))
        };
        let is_own = |path: &String| {
            let name = path.rsplit('/').next().and_then(|name| name.strip_suffix(".gemspec"));
            name.is_some_and(|name| squashed(name).starts_with(&wanted))
        };
        lists.iter().flat_map(|text| text.lines()).filter_map(gem_in).any(is_named) && !files.paths().iter().any(is_own)
    })
}

/// The gem that a line asks for: `gem "rack"`, `spec.add_dependency "rack"`, or a lock file's `    rack (3.1.0)`.
fn gem_in(line: &str) -> Option<&str> {
    match line.trim_start().starts_with("gem ") || line.contains("_dependency") {
        true => line.split(['"', '\'']).nth(1),
        false => Some(line.strip_prefix("    ")?.split_once(" (")?.0.trim()),
    }
}

fn is_in_test(file: &File, files: &dyn Files) -> bool {
    relative_to(files.tree().root(), &file.path).is_some_and(|path| FileKind::of(&path).is_test())
}

fn squashed(text: &str) -> String {
    text.to_lowercase().replace(['_', '-', '/'], "")
}

/// Whether a `require` names something that is neither standard nor the project's own.
fn requires_gem(file: &File, files: &dyn Files) -> bool {
    file.facts.noted(Topic::Requires).any(|library| {
        let own = format!("/{library}.rb");
        !LIBRARIES.has(library) && !files.paths().iter().any(|path| path.ends_with(&own) || *path == own[1..])
    })
}

impl Language for Ruby {
    fn policy(&self) -> &'static Policy {
        &POLICY
    }

    fn extract(&self, source: &Source) -> Result<Facts, Refusal> {
        stub_classes::class_facts(source).map_or_else(|| extract::extract(source.text), Ok)
    }

    fn bundled(&self, path: &str) -> Option<&'static str> {
        CONSTANTS.get(path).filter(|methods| !methods.is_empty())
    }

    /// `import` is the classes around a constant and then the constant as written, with spaces between.
    fn locate<'i>(&self, import: &str, _: &'i File, files: &'i dyn Files) -> Located<'i> {
        let found =
            files.remember(import, || class_named(import, files).map(|class| (class.file.path.clone(), class.id)));
        let class = Option::as_ref(&found).and_then(|(path, id)| Some(files.load(path, Lang::Ruby)?.expr(*id)));
        class.map_or(Located::Unknown, Located::Value)
    }

    fn members<'i>(&self, _: &Module, _: Option<&str>, _: &'i dyn Files) -> LookupScopes<'i> {
        LookupScopes { doubt: Some(Doubt::UNREAD), ..LookupScopes::default() }
    }

    fn ambient<'i>(&self, from: &'i File, name: Option<&str>, files: &'i dyn Files) -> LookupScopes<'i> {
        let Some(name) = name else { return LookupScopes::default() };
        let is_known =
            CONSTANTS.has(name) || from.facts.has_dynamic_member(name) || constants(from, files).contains_key(name);
        LookupScopes {
            scopes: stub_classes::class_file(name, Lang::Ruby, files).map(File::top).into_iter().collect(),
            known: is_known.then(|| name.into()).into_iter().collect(),
            ..LookupScopes::default()
        }
    }

    fn reconsider(&self, miss: &Miss, files: &dyn Files) -> Option<Doubt> {
        let (name, from) = (miss.name, miss.at.file);
        let defines = |file: &&File| {
            let is_local = |def: &&Def| def.spaces == Namespaces::VALUE || def.kind == DefKind::Import;
            [name, name.trim_end_matches(['?', '!'])].iter().any(|name| file.facts.has_dynamic_member(name))
                || file.facts.defs.iter().filter(|def| !is_local(def)).any(|def| def.name == name)
        };
        let gems = &*gems(from, files);
        let has_rails = gems.as_ref().is_some_and(|gems| gems.contains("rails") || gems.contains("activesupport"));
        // An extension defines its methods and constants by name.
        let is_native = |path: &&str| Lang::of_path(path).is_some_and(|lang| NATIVE.contains(&lang));
        if mentioning(name, files).iter().any(defines) || files.paths_mentioning(name).iter().any(is_native) {
            return Some(Doubt::Silent(Excuse::DefinedElsewhere));
        }
        if FROM_GEMS.lines().skip(1).flat_map(str::split_whitespace).any(|it| it == name) {
            return Some(Doubt::Silent(Excuse::InLibrary));
        }
        if let Node::Name { spaces: Namespaces::TYPE, .. } = miss.at.get().node {
            return of_constant(miss, gems.as_deref(), has_rails, files);
        }
        let doubt = miss.doubt.max(of_method(miss, gems.is_some(), files));
        let is_made = || {
            let making = mentioning("define_method", files);
            let mut parts = making.iter().flat_map(|file| file.facts.noted(Topic::NamePart));
            parts.any(|part| name.starts_with(part) || name.ends_with(part))
        };
        match doubt {
            Some(Doubt::WarnIfNowhere(Excuse::Unread)) if files.is_habit(from, name) => {
                Some(Doubt::Silent(Excuse::UsedElsewhere))
            }
            Some(Doubt::WarnIfNowhere(_)) if METHODS.has(name) => Some(Doubt::Silent(Excuse::InLibrary)),
            Some(Doubt::WarnIfNowhere(_)) if is_in_test(from, files) => Some(Doubt::Silent(Excuse::Environment)),
            Some(_) if has_rails || is_made() => Some(Doubt::DYNAMIC),
            None if has_rails => Some(Doubt::Warn(Excuse::Dynamic)),
            other => other,
        }
    }
}

fn class_named<'i>(import: &str, files: &'i dyn Files) -> Option<ExprRef<'i>> {
    let (nesting, written) = import.rsplit_once(' ').unwrap_or_default();
    let (is_base, written) = (written.starts_with(BASE), written.trim_start_matches(BASE));
    let nesting = if written.starts_with("::") { "" } else { nesting };
    let written = written.trim_start_matches(':');
    let nested = nesting.split_whitespace().rev().map(|outer| format!("{outer}::{written}"));
    let full_names: Vec<String> = nested.chain([written.to_owned()]).collect();
    let last = written.rsplit(':').next().unwrap_or(written);
    let mentioning = mentioning(last, files);
    // A constant of that name that is no class may stand in between.
    let mut openings = Vec::new();
    for file in mentioning {
        for (def, full) in constants(file, files).get(last).into_iter().flatten() {
            openings.push((file.def(*def), full.clone()?));
        }
    }
    let size = |class: &DefRef| class.get().body.map_or(0, |body| class.file.facts[body].defs.len());
    let named =
        |full: &String| openings.iter().filter(|(_, name)| name == full).map(|(class, _)| *class).max_by_key(size);
    let own = full_names.iter().filter(|full| !CONSTANTS.has(full)).find_map(named);
    // No module is a superclass: the name then means a class that is defined out of sight.
    if is_base && own.is_some_and(|class| class.get().flags.has(Flags::INTERFACE)) {
        return None;
    }
    let own = own.and_then(|class| Some(class.file.expr(class.get().value?)));
    // Through an included module or a base class, the name may still mean a class of the project.
    let is_namesake = openings.iter().any(|(_, name)| name != written);
    let built_in =
        || stub_classes::class_file(written, Lang::Ruby, files).filter(|_| !is_namesake).map(stub_classes::class_value);
    own.or_else(built_in)
}

fn of_constant(miss: &Miss, gems: Option<&str>, has_rails: bool, files: &dyn Files) -> Option<Doubt> {
    let requiring = mentioning("require", files);
    let wanted = squashed(miss.name);
    let is_library = gems.is_some_and(|gems| gems.contains(&wanted))
        || requiring.iter().flat_map(|file| file.facts.noted(Topic::Requires)).any(|it| squashed(it).contains(&wanted));
    let is_made = || {
        ["const_set", "const_missing"]
            .iter()
            .flat_map(|word| mentioning(word, files))
            .any(|file| file.facts.has_note(Topic::MakesConstants))
    };
    // A module that is mixed in brings its constants along.
    let has_bases = miss.at.file.facts.defs.iter().any(|def| !def.detail().bases.is_empty());
    if is_library || has_rails {
        Some(Doubt::UNREAD)
    } else {
        let may_be_elsewhere =
            gems.is_some() || has_bases || is_made() || requiring.iter().any(|file| requires_gem(file, files));
        let is_likely_real = !miss.name.contains(char::is_lowercase) || is_in_test(miss.at.file, files);
        miss.doubt.max(may_be_elsewhere.then_some(if is_likely_real {
            Doubt::UNREAD
        } else {
            Doubt::WarnIfNowhere(Excuse::Unread)
        }))
    }
}

fn of_method(miss: &Miss, has_gems: bool, files: &dyn Files) -> Option<Doubt> {
    let from = miss.at.file;
    let mut mro = miss.mro.to_vec();
    if let Node::Name { scope, .. } = miss.at.get().node {
        let method = from.facts.outward(scope).find(|&scope| from.facts[scope].kind == ScopeKind::Function);
        let offset = miss.at.get().span.start;
        let class = classes(from).map(|(class, _)| class).filter(|class| class.get().extent.contains(offset)).last();
        // Code outside methods is where gems offer their own little languages.
        let is_hosted = has_gems
            || requires_gem(from, files)
            || from.path.extension().is_some_and(|suffix| suffix != "rb")
            || is_in_test(from, files);
        match (method, class) {
            (None, Some(_)) if miss.doubt >= Some(Doubt::WarnIfNowhere(Excuse::Unread)) => return Some(Doubt::UNREAD),
            (None, None) if is_hosted => return Some(Doubt::UNREAD),
            (None, _) | (_, None) if is_hosted => return Some(Doubt::WarnIfNowhere(Excuse::Unread)),
            (Some(_), Some(class)) if miss.doubt.is_none() && is_abstract(class, files) => {
                return Some(Doubt::Warn(Excuse::Subclass));
            }
            _ => mro.extend(class),
        }
    }
    if miss.class.is_some_and(|class| class.file.path.starts_with(BUNDLED)) {
        let may_be_patched = has_gems || from.facts.has_note(Topic::Requires);
        return Some(if may_be_patched { Doubt::UNREAD } else { Doubt::Warn(Excuse::Unread) });
    }
    mro.iter()
        .filter(|class| !class.file.path.starts_with(BUNDLED))
        .map(|&class| of_other_openings(class, files))
        .max()
        .flatten()
}

/// Whether a class looks meant for others to complete, who may be outside the project.
fn is_abstract(class: DefRef, files: &dyn Files) -> bool {
    let is_named_so =
        |(own, name): (DefRef, &str)| own == class && (name.contains("Abstract") || name.ends_with("Base"));
    classes(class.file).any(is_named_so)
        || files.text(class.file).is_some_and(|text| text.contains("NotImplementedError"))
}

/// The doubt that comes from the other places where a class of this name is opened or added to.
fn of_other_openings(class: DefRef, files: &dyn Files) -> Option<Doubt> {
    let name = class.get().name.as_str();
    let mentioning = mentioning(name, files);
    let others = mentioning
        .iter()
        .flat_map(|file| classes(file))
        .filter(|(other, _)| *other != class && other.get().name == name);
    let doubts = others.map(|(other, _)| {
        let has_bases = !other.get().detail().bases.is_empty();
        other
            .get()
            .body
            .and_then(|body| other.file.facts[body].doubt)
            .max(has_bases.then_some(Doubt::WarnIfNowhere(Excuse::Unread)))
    });
    let is_opened = mentioning.iter().any(|file| file.facts.noted(Topic::Opens).any(|opened| opened == name));
    let full = classes(class.file).find(|(own, _)| *own == class).map_or(name, |(_, full)| full);
    // It may reopen a class of the standard library, or of a gem.
    let root = full.split(':').next().unwrap_or(full);
    let is_foreign =
        CONSTANTS.has(root) || class.file.facts.noted(Topic::Requires).any(|it| squashed(it) == squashed(root));
    let reopened = (CONSTANTS.has(root) || is_gem(root, class.file, files)).then_some(Doubt::UNREAD);
    doubts.max().flatten().max((is_opened || is_foreign).then_some(Doubt::WarnIfNowhere(Excuse::Unread))).max(reopened)
}
