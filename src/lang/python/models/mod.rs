//! The models of Django and SQLAlchemy. Their metaclasses make members, but only from what is declared.

mod django;
mod sqlalchemy;

use std::path::Path;

use ruff_python_ast as ast;

use super::lower::{Lowering, keyword, last_name, string_of};
use super::origins::Origin;
use crate::lang::facts::{Arguments, Def, DefId, Doubt, ExprId, Facts, Name, Namespaces, Node, Traits};
use crate::lang::traits::{ClassTraits, Form};
use crate::lang::{DefRef, File, Files, LooseKeyword, Miss};
use crate::project::Lang;

pub use django::{ROWS, ROWS_FILE, ROWS_IMPORT};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Framework {
    Django,
    SqlAlchemy,
}

impl Framework {
    /// The framework whose base of models an installed file defines.
    pub fn at_home_in(path: &Path) -> Option<Self> {
        let is = |homes: &[&str]| homes.iter().any(|home| path.ends_with(home));
        let django = is(&["django/db/models/base.py", "django-stubs/db/models/base.pyi"]).then_some(Self::Django);
        django.or(is(&["sqlalchemy/orm/decl_api.py"]).then_some(Self::SqlAlchemy))
    }

    /// The framework of which a class with these ancestors is a model.
    pub fn of(ancestors: &[DefRef]) -> Option<Self> {
        let is_base =
            |class: &&DefRef| matches!(&*class.get().name, "Model" | "DeclarativeBase" | "DeclarativeBaseNoMeta");
        ancestors
            .iter()
            .filter(|class| class.file.is_library)
            .filter(is_base)
            .find_map(|it| Self::at_home_in(&it.file.path))
    }
}

impl Lowering<'_> {
    /// A framework's own classes set attributes by computed names, which are those that `doubt_about` knows.
    pub fn adopt_base_of_models(&mut self, class: DefId) {
        let Some((framework, body)) = self.framework.zip(self.out[class].body) else { return };
        match (framework, &*self.out[class].name) {
            (Framework::Django, "Model") => django::give_members(&mut self.out, body),
            (Framework::Django, "ModelBase")
            | (Framework::SqlAlchemy, "DeclarativeAttributeIntercept" | "DeclarativeMeta") => {
                self.out[class].traits =
                    Traits::Class(ClassTraits { form: Form::PlainMetaclass, ..ClassTraits::default() });
            }
            _ => return,
        }
        self.out[body].doubt = None;
    }

    /// The result of a framework's function that declares none. `first` is its first argument, lowered.
    pub fn model_call(&mut self, call: &ast::ExprCall, first: ExprId) -> Option<ExprId> {
        let Origin::Import { module, name, is_relative: false } = self.origin(&call.func)? else { return None };
        let name = call.func.as_attribute_expr().map_or(name, |function| function.attr.as_str());
        let is_plain =
            |given: &ast::Keyword| matches!(given.arg.as_deref(), Some("metadata" | "name" | "type_annotation_map"));
        match (module.split('.').next()?, name) {
            ("django", "get_object_or_404") => {
                let manager = self.out.synthetic_member(first, "objects", Namespaces::ANY);
                Some(self.out.synthetic_call(manager, "get"))
            }
            ("sqlalchemy", "declarative_base") if call.arguments.keywords.iter().all(is_plain) => {
                let module = self.out.synthetic(Node::Module("sqlalchemy.orm".into()));
                Some(self.out.synthetic_member(module, "DeclarativeBase", Namespaces::ANY))
            }
            _ => None,
        }
    }
}

/// `relationship(lazy="dynamic")` gives a query, and `as_mutable` a wrapper, whatever `Mapped[…]` says.
pub fn overrules_annotation(column: &ast::Expr) -> bool {
    let Some(call) = column.as_call_expr().filter(|_| matches!(last_name(column), "relationship" | "mapped_column"))
    else {
        return false;
    };
    matches!(keyword(&call.arguments, "lazy").and_then(string_of), Some("dynamic" | "write_only"))
        || keyword(&call.arguments, "collection_class").is_some()
        || call.arguments.args.iter().any(|argument| last_name(argument) == "as_mutable")
}

/// Why a model, or a Django manager, may have a member that it does not declare.
pub fn doubt_about(miss: &Miss, files: &dyn Files) -> Option<Doubt> {
    let is_made = match Framework::of(miss.mro) {
        Some(_) if miss.name.starts_with('_') => true,
        Some(Framework::Django) => django::makes_attribute(miss.mro, miss.name, miss.at.file, files),
        Some(Framework::SqlAlchemy) => sqlalchemy::makes(miss.mro, miss.name, files),
        // `cls.objects` may be the manager of a subclass.
        None => {
            let defines = |file: &&File| file.facts.defs.iter().any(|def| def.name == miss.name);
            miss.class?.file.path.ends_with(ROWS_FILE) && files.mentioning(miss.name, Lang::Python).iter().any(defines)
        }
    };
    is_made.then_some(Doubt::DYNAMIC)
}

pub fn refuses<'i>(keyword: &LooseKeyword<'_, 'i>, files: &'i dyn Files) -> Option<Vec<Name>> {
    let (file, function) = (keyword.function.file, keyword.function.get());
    if file.path.ends_with(ROWS_FILE) {
        return django::refuses_in_query(keyword, files);
    }
    Framework::at_home_in(&file.path).filter(|_| function.name == "__init__")?;
    let model = (keyword.receiver)()?;
    let is_taken = declared(&model).any(|(_, def)| def.name == keyword.name)
        || match Framework::of(&model)? {
            Framework::Django => django::makes_field(&model, keyword.name, keyword.from, files),
            Framework::SqlAlchemy => sqlalchemy::makes(&model, keyword.name, files),
        };
    (!is_taken).then(|| field_names(&model))
}

/// What the classes of a model define, with their files.
fn declared<'m, 'i>(model: &'m [DefRef<'i>]) -> impl Iterator<Item = (&'i File, &'i Def)> + 'm {
    model.iter().flat_map(|class| {
        let members = class.get().body.into_iter().flat_map(|body| &class.file.facts[body].defs);
        members.map(|def| (class.file, &class.file.facts[*def]))
    })
}

fn field_names(model: &[DefRef]) -> Vec<Name> {
    let is_field = |(file, def): &(&File, &Def)| {
        Framework::at_home_in(&file.path).is_none()
            && def.detail.is_none()
            && !def.name.starts_with('_')
            && def.name != "objects"
    };
    declared(model).filter(is_field).map(|(_, def)| def.name.clone()).collect()
}

/// Each call in a file, by the last name of its callee.
fn calls(facts: &Facts) -> impl Iterator<Item = (&str, &Arguments)> {
    facts.exprs.iter().filter_map(|expr| match &expr.node {
        Node::Call { callee, arguments } => Some((facts[*callee].name()?, &**arguments)),
        _ => None,
    })
}

fn spelling(facts: &Facts, argument: ExprId) -> Option<&str> {
    if let Node::Constant { spellings, .. } = &facts[argument].node {
        spellings.first().map(Name::as_str)
    } else {
        None
    }
}

/// Whether the project gives `name` as the string of one of these keywords, or first to one of these functions.
fn is_given_as_name(name: &str, keywords: &[&str], functions: &[&str], files: &dyn Files) -> bool {
    files.each_mentioning(name, Lang::Python).any(|File { facts, .. }| {
        calls(facts).any(|(function, arguments)| {
            let by_position = arguments.positional().take(2).filter(|_| functions.contains(&function));
            let mut given = keywords.iter().filter_map(|keyword| arguments.keyword(keyword)).chain(by_position);
            given.any(|argument| spelling(facts, argument) == Some(name))
        })
    })
}
