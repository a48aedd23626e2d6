//! The declarations of the browser and of Node, as the project has them installed.

use std::path::{Path, PathBuf};

use super::extract::{ASSIGNED, EXPORTS};
use super::manifest::{self, installed};
use super::{holds_word, load};
use crate::lang::facts::DefKind;
use crate::lang::notes::{Place, Topic};
use crate::lang::{File, Files, ScopeRef};

/// Hosts whose own `Request`, `WebSocket` and the like differ from a browser's.
const OTHER_HOSTS: [&str; 6] =
    ["@cloudflare/workers-types", "wrangler", "bun", "bun-types", "react-native", "@deno/types"];
/// Node's versions of these give objects, where a browser's give numbers.
const TIMERS: [&str; 4] = ["setTimeout", "setInterval", "clearTimeout", "clearInterval"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Host {
    /// `lib.dom.d.ts`
    TypeScript,
    /// `@types/node`
    Node,
}

impl Host {
    pub fn of(path: &Path) -> Option<Self> {
        let is_node = path.ancestors().any(|folder| folder.ends_with("@types/node"));
        path.ends_with("typescript/lib/lib.dom.d.ts").then_some(Self::TypeScript).or(is_node.then_some(Self::Node))
    }
}

/// A library goes by the settings of the project that uses it.
fn vantage<'p>(from: &'p File, files: &'p dyn Files) -> &'p Path {
    if from.is_library { files.tree().root() } else { from.folder() }
}

/// Where the DOM defines a global name, if the file is compiled with it.
pub fn in_dom<'i>(name: &str, from: &File, files: &'i dyn Files) -> Option<ScopeRef<'i>> {
    struct Dom(Option<PathBuf>);
    let folder = vantage(from, files);
    let dom = files.remember(&folder.to_string_lossy(), || {
        let settings = manifest::settings(folder, files);
        let is_asked = settings.libs.is_empty() || settings.libs.contains("dom");
        let lib = installed("typescript/lib", folder)
            .filter(|_| is_asked && !OTHER_HOSTS.iter().any(|host| settings.declares(host)));
        Dom(lib.and_then(|lib| dunce::canonicalize(lib.join("lib.dom.d.ts")).ok()))
    });
    // Another script may put its own `Image` or `Comment` in the browser's place.
    let may_mean_it = !TIMERS.contains(&name) && (from.is_library || !from.facts.has_note(Topic::Script));
    let top = load(dom.0.as_ref().filter(|_| may_mean_it)?, files)?.top();
    (!top.file.facts.named(top.id, name).is_empty()).then_some(top)
}

/// Whether one of the files that add iteration to the DOM's interfaces holds a word.
pub fn is_added_to_dom(word: &str, dom: &File, files: &dyn Files) -> bool {
    let holds = |name: &&str| files.tree().read(&dom.folder().join(name)).is_ok_and(|text| holds_word(&text, word));
    ["lib.dom.iterable.d.ts", "lib.dom.asynciterable.d.ts"].iter().any(holds)
}

/// The file of `@types/node` for one of Node's modules. Those that are one class or function stay as bundled.
pub fn of_node_module(module: &str, bundled: &File, from: &File, files: &dyn Files) -> Option<PathBuf> {
    struct Types(Option<PathBuf>);
    let folder = vantage(from, files);
    let types = files.remember(&folder.to_string_lossy(), || {
        let settings = manifest::settings(folder, files);
        let is_node = !OTHER_HOSTS.iter().any(|host| settings.declares(host));
        Types(installed("@types/node", folder).filter(|_| is_node).and_then(|types| dunce::canonicalize(types).ok()))
    });
    let path = types.0.as_ref()?.join(format!("{module}.d.ts"));
    (bundled.facts.named(EXPORTS, ASSIGNED).is_empty() && files.tree().is_file(&path)).then_some(path)
}

/// The scopes in which `@types/node` declares a member of a module.
pub fn declaring<'i>(types: &'i File, name: &str) -> Vec<ScopeRef<'i>> {
    let scope_of = |place| if let Place::Scope(scope) = place { Some(types.scope(scope)) } else { None };
    let declares = |scope: &ScopeRef| {
        types.facts.named(scope.id, name).iter().any(|def| types.facts[*def].kind != DefKind::Import)
    };
    types.facts.notes_on(Topic::DeclaresModule).filter_map(|note| scope_of(note.place)).filter(declares).collect()
}
