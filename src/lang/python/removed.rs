//! Names that a library has removed, but hides behind `__getattr__` or a stub that raises.

use std::path::Path;
use std::sync::LazyLock;

use ruff_python_ast::{self as ast, CmpOp, Expr, Stmt};
use rustc_hash::FxHashMap;

use super::lower::{Lowering, span, string_of};
use crate::lang::facts::{Marks, ScopeId, Span};
use crate::lang::notes::Topic;
use crate::lang::{Files, Miss};

const NOTICES: [&str; 6] =
    ["been removed", "was removed", "is removed", "no longer supported", "no longer available", "no longer exists"];

struct Removal {
    package: &'static str,
    since: &'static str,
    /// A module, or a class by its bare name.
    owner: &'static str,
    /// An attribute of that name may be data, such as a column.
    only_calls: bool,
    replacement: &'static str,
}

static REMOVALS: LazyLock<FxHashMap<&str, Vec<Removal>>> = LazyLock::new(|| {
    let mut removals: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for line in include_str!("../../../config/python/removed.txt").lines().filter(|line| !line.starts_with('#')) {
        if let [package, since, used, replacement] = line.split(" | ").collect::<Vec<_>>()[..]
            && let Some((owner, name)) = used.trim_end_matches("()").rsplit_once('.')
        {
            removals.entry(name).or_default().push(Removal {
                package,
                since,
                owner,
                only_calls: used.ends_with("()"),
                replacement,
            });
        }
    }
    removals
});

pub fn is_listed(name: &str) -> bool {
    REMOVALS.contains_key(name)
}

pub fn replacement(used: &Miss, files: &dyn Files) -> Option<&'static str> {
    let applies = |removal: &&Removal| {
        let class = used.mro.iter().find(|class| class.get().name == removal.owner).map(|class| &class.file.path);
        let module = used.module.filter(|module| module.name == removal.owner).and_then(|module| module.places.first());
        // A subclass from another library may have the name still.
        let is_packages_own = |home: &Path| home.iter().any(|part| part == removal.package);
        let is_plain = used.class.is_none_or(|class| is_packages_own(&class.file.path));
        let installed = || version_of(removal.package, class.or(module)?, files);
        is_plain
            && (!removal.only_calls || used.at.get().marks.has(Marks::CALLED))
            && installed() >= Some(numbers(removal.since))
    };
    REMOVALS.get(used.name)?.iter().find(applies).map(|removal| removal.replacement)
}

fn numbers(version: &str) -> Vec<u32> {
    version.split('.').map_while(|part| part.parse().ok()).collect()
}

/// The version of a package that is installed beside `file`.
fn version_of(package: &str, file: &Path, files: &dyn Files) -> Option<Vec<u32>> {
    let site = file.ancestors().find(|folder| folder.ends_with("site-packages"))?;
    super::environment::version_in(site, package, files.tree()).map(|version| numbers(&version))
}

impl Lowering<'_> {
    /// The message of a library's function whose whole body is `raise Error("… has been removed …")`.
    pub fn removal_notice(&self, function: &ast::StmtFunctionDef) -> Option<Span> {
        let mut body =
            function.body.iter().filter(|it| !it.as_expr_stmt().is_some_and(|it| it.value.is_string_literal_expr()));
        let message = match (
            body.next().filter(|_| self.is_library && !super::is_dunder(&function.name))?,
            body.next(),
            body.next(),
        ) {
            (Stmt::Raise(raise), None, _) => raise.exc.as_ref()?.as_call_expr()?.arguments.args.first()?,
            (Stmt::Assign(message), Some(Stmt::Raise(_)), None) => &message.value,
            _ => return None,
        };
        NOTICES.iter().any(|notice| self.source(message).contains(notice)).then(|| span(message))
    }

    /// Notes the names that a library's `__getattr__` refuses at once: `if name in EXPIRED: raise …`.
    pub fn notice_refusals(&mut self, function: &ast::StmtFunctionDef) {
        let is_catch_all =
            self.is_library && self.out.scope == ScopeId::FILE && function.name.as_str() == "__getattr__";
        for branch in function.body.iter().take_while(|_| is_catch_all).filter_map(Stmt::as_if_stmt) {
            let only_raises = branch.body.last().is_some_and(Stmt::is_raise_stmt)
                && !branch.body.iter().any(|it| self.source(it).contains("return"));
            let Some(test) = branch.test.as_compare_expr().filter(|test| only_raises && test.left.is_name_expr())
            else {
                continue;
            };
            let (Some(CmpOp::In | CmpOp::Eq), [listed]) = (test.ops.first(), &test.comparators[..]) else { continue };
            let table = listed.as_name_expr().and_then(|name| self.tables.get(name.id.as_str()).copied());
            let names: Vec<&Expr> = match table.unwrap_or(listed) {
                Expr::Dict(dict) => dict.iter_keys().flatten().collect(),
                Expr::List(ast::ExprList { elts, .. })
                | Expr::Tuple(ast::ExprTuple { elts, .. })
                | Expr::Set(ast::ExprSet { elts, .. }) => elts.iter().collect(),
                single => vec![single],
            };
            names.into_iter().filter_map(string_of).for_each(|name| self.out.note(Topic::Removed, name));
        }
    }
}
