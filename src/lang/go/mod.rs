//! Go.

mod code;
mod declarations;
mod imports;
mod modules;
mod packages;
mod standard;

use std::path::Path;

use modules::Build;
use packages::Package;

use super::facts::{Doubt, Excuse, Facts, Namespaces, Node};
use super::{BUNDLED, DefRef, File, Files, Language, Located, LookupScopes, Miss, Module, Policy, Source};
use crate::project::Lang;
use crate::syntax::Refusal;

/// Marks the `Key` of `T{Key: value}`, which is a field only if `T` is a struct. Go has no namespaces otherwise.
const LITERAL_KEY: Namespaces = Namespaces::VALUE;

pub struct Go;

impl Language for Go {
    fn has_standard_word(&self, name: &str) -> bool {
        standard::has_word(name)
    }

    fn policy(&self) -> &'static Policy {
        &Policy { class_scope_encloses: false, ..Policy::STATIC }
    }

    fn extract(&self, source: &Source) -> Result<Facts, Refusal> {
        declarations::extract(source)
    }

    fn locate<'i>(&self, import: &str, from: &'i File, files: &'i dyn Files) -> Located<'i> {
        modules::locate(import, from, files)
    }

    fn members<'i>(&self, module: &Module, name: Option<&str>, files: &'i dyn Files) -> LookupScopes<'i> {
        Package::imported(&module.places[0], module.places.len() > 1, files).reach(name, files)
    }

    fn ambient<'i>(&self, from: &'i File, name: Option<&str>, files: &'i dyn Files) -> LookupScopes<'i> {
        let mut reach = Package::around(from, files).reach(name, files);
        if name.is_some() && !reach.scopes.is_empty() {
            return reach;
        }
        let builtins = files.load(&standard::stub_path("builtin"), Lang::Go).map(File::top);
        reach.scopes.extend(builtins);
        let Some(name) = name else { return reach };
        let is_builtin = builtins.is_some_and(|top| !top.file.facts.named(top.id, name).is_empty());
        let unlikely = || (!is_builtin).then(|| imports::unlikely(name, from, files)).flatten();
        imports::likely(name, from, files).or_else(unlikely).unwrap_or(reach)
    }

    fn bundled(&self, path: &str) -> Option<&'static str> {
        standard::stub_text(path)
    }

    fn extending<'i>(&self, class: DefRef<'i>, member: Option<&str>, files: &'i dyn Files) -> Vec<&'i File> {
        Package::around(class.file, files).with_method(member, files)
    }

    fn import_for(&self, name: &str, from: &File, _defined: &[DefRef], files: &dyn Files) -> Option<String> {
        imports::path_for(name, from, files).map(|path| format!("import \"{path}\""))
    }

    fn reconsider(&self, miss: &Miss, files: &dyn Files) -> Option<Doubt> {
        let from = miss.at.file;
        let is_key = matches!(miss.at.get().node, Node::Member { spaces: LITERAL_KEY, .. });
        if is_key && !miss.class.is_some_and(is_struct) {
            return Some(Doubt::Silent(Excuse::Environment));
        }
        let owner = miss.class.map(|class| class.file.path.as_path()).or(miss.module.map(|module| &*module.places[0]));
        let is_too_new = owner.is_some_and(|owner| is_outdated(owner, from, files));
        let unread = miss.class.and_then(|class| Package::around(class.file, files).doubt());
        miss.doubt.max(unread).max(is_too_new.then_some(Doubt::Warn(Excuse::Unread)))
    }

    fn may_have_method(&self, name: &str, from: &File, files: &dyn Files) -> bool {
        let uses_c = || from.facts.exprs.iter().any(|expr| matches!(&expr.node, Node::Module(path) if path == "C"));
        let may_be_foreign = || !Build::of(from, files).stands_alone() || standard::has_word(name);
        (name.starts_with(char::is_uppercase) && may_be_foreign()) || uses_c()
    }

    fn describe_libraries(&self, files: &dyn Files) -> Vec<String> {
        let mut lines = vec![match &*standard::TOOLCHAIN {
            Some(toolchain) => format!("Go 1.{} at {}", toolchain.release, toolchain.root.display()),
            None => format!("no Go toolchain found; using the stubs of Go 1.{}", standard::stub_release()),
        }];
        for manifest in files.paths().iter().filter(|path| Path::new(path).ends_with("go.mod")) {
            let path = files.tree().root().join(manifest);
            let build = Build::around(path.parent().unwrap_or(&path), files);
            let unread: Vec<&str> =
                build.dependencies(files).filter(|(_, found)| !found).map(|(path, _)| path).collect();
            if !unread.is_empty() {
                lines.push(format!(
                    "{manifest}: not downloaded, so not checked (run `go mod download`): {}",
                    unread.join(", ")
                ));
            }
        }
        lines
    }
}

fn is_struct(class: DefRef) -> bool {
    let has_fields = class.get().body.is_some_and(|body| !class.file.facts[body].defs.is_empty());
    has_fields && !class.get().name.starts_with('_')
}

/// Whether `owner` is part of a standard library that is older than the one that `from` is written for.
fn is_outdated(owner: &Path, from: &File, files: &dyn Files) -> bool {
    let installed = standard::TOOLCHAIN.as_ref().filter(|toolchain| owner.starts_with(&toolchain.root));
    let release =
        installed.map(|toolchain| toolchain.release).or(owner.starts_with(BUNDLED).then(standard::stub_release));
    release.is_some_and(|release| release < Build::of(from, files).release_for(from))
}
