//! The attributes, fields and lookups that Django derives from what a model declares.

use std::path::PathBuf;

use super::super::libraries;
use super::{Framework, calls, declared, field_names, is_given_as_name, spelling};
use crate::lang::facts::{Arguments, Def, DefId, DefKind, ExprId, Flags, Name, Namespaces, Node, ScopeId, Span};
use crate::lang::{BUNDLED, Builder, DefRef, File, Files, LooseKeyword};
use crate::project::Lang;
use crate::project::text::quotes;

/// The stub of a default manager, its name among the bundled files, and the import that leads to it.
pub const ROWS: &str = include_str!("../../../../config/python/django_rows.txt");
pub const ROWS_FILE: &str = "django_rows.pyi";
pub const ROWS_IMPORT: &str = "<django rows>";

const RELATIONS: [&str; 3] = ["ForeignKey", "OneToOneField", "ManyToManyField"];
/// What follows one of these in a lookup is a key, an index or a part.
const STRUCTURED: [&str; 4] = ["JSONField", "HStoreField", "ArrayField", "GeneratedField"];
/// `Count("book")` is annotated as `book__count`.
const AGGREGATES: [&str; 7] = ["count", "sum", "avg", "min", "max", "stddev", "variance"];

/// To suggest from.
const USUAL_LOOKUPS: [&str; 12] =
    ["exact", "iexact", "contains", "icontains", "startswith", "endswith", "in", "gt", "gte", "lt", "lte", "isnull"];

/// Gives `Model` what its metaclass gives every model.
pub fn give_members(out: &mut Builder, body: ScopeId) {
    out.defs
        .built()
        .iter_mut()
        .filter(|def| def.scope == body && def.name == "objects")
        .for_each(|def| def.name.clear());
    let mut imported = |module: &str, name: &str| {
        let module = out.synthetic(Node::Module(module.into()));
        out.synthetic_member(module, name, Namespaces::ANY)
    };
    let installed =
        vec![imported("django.db.models.query", "QuerySet"), imported("django.db.models.manager", "BaseManager")];
    let rows = imported(ROWS_IMPORT, "QuerySet");
    let arguments = vec![out.synthetic(Node::SelfType), out.union(installed)];
    let declared = Some(out.apply(rows, arguments));
    let member = |name| Def { flags: Flags::STATIC, ..Def::new(name, DefKind::Variable, Span::default()) };
    out.define_in(body, Def { declared, ..member("objects") });
    for name in ["id", "DoesNotExist", "MultipleObjectsReturned", "NotUpdated"] {
        out.define_in(body, member(name));
    }
}

/// A field's class, by its name, and its arguments.
struct Field<'i> {
    file: &'i File,
    name: &'i str,
    /// None if it is not Django's own.
    kind: Option<&'i str>,
    arguments: &'i Arguments,
}

impl Field<'_> {
    /// The model that a relation leads to.
    fn target(&self) -> Option<ExprId> {
        self.arguments.positional().next().or(self.arguments.keyword("to"))
    }
}

fn fields<'m, 'i>(model: &'m [DefRef<'i>]) -> impl Iterator<Item = Field<'i>> + 'm {
    declared(model)
        .filter(|(file, def)| def.flags.has(Flags::STATIC) && Framework::at_home_in(&file.path).is_none())
        .filter_map(|(file, def)| {
            let Node::Call { callee, arguments } = &file.facts[def.value?].node else { return None };
            let kind = file.facts[*callee].name().filter(|_| is_from_django(file, *callee));
            Some(Field { file, name: &def.name, kind, arguments })
        })
}

fn is_from_django(file: &File, id: ExprId) -> bool {
    let facts = &file.facts;
    match &facts[id].node {
        Node::Module(import) => import.split('.').next() == Some("django") && !import.contains(".gis"),
        Node::Member { of, .. } => is_from_django(file, *of),
        Node::Name { name, .. } => facts.named(ScopeId::FILE, name).iter().any(|def| {
            facts[*def]
                .value
                .is_some_and(|value| facts[*def].kind == DefKind::Import && value < id && is_from_django(file, value))
        }),
        _ => false,
    }
}

/// Whether a model has a field of this name that it does not declare: `author_id`, or a relation from another model.
pub fn makes_field(model: &[DefRef], name: &str, from: &File, files: &dyn Files) -> bool {
    let is_derived = |field: &Field| match name.strip_prefix(field.name).and_then(|rest| rest.strip_prefix('_')) {
        // Libraries add `title_en` for translations, and their own fields may add any: `price_currency`.
        Some(ending) => field.kind.is_none() || ending.split('_').all(|part| part.len() == 2),
        None => field.kind.is_none() && name.ends_with(field.name),
    };
    let is_parent =
        |class: &DefRef| name.trim_end_matches("_id").strip_suffix("_ptr") == Some(&class.get().name.to_lowercase());
    // Installed applications point at a model that a library defines or starts, as they do at the user's.
    let is_installed = |class: &DefRef| {
        class.file.is_library
            && !class.file.path.starts_with(BUNDLED)
            && !class.file.path.parent().is_some_and(|it| it.ends_with("db/models"))
    };
    let has_foreign_part =
        model.iter().any(is_installed) || fields(model).any(|it| it.kind.is_none() && it.name != "objects");
    fields(model).any(|field| is_derived(&field))
        || model.iter().any(is_parent)
        || is_related(model, name, files)
        || is_given_as_name(name, &[], &["add_to_class", "contribute_to_class"], files)
        || (model.iter().any(is_installed) && (name.ends_with("_set") || !name.contains('_')))
        || (has_foreign_part && libraries::may_have(name, from, files))
}

/// Whether another model of the project may reach this one under this name: `book_set`, `book`, a `related_name`.
fn is_related(model: &[DefRef], name: &str, files: &dyn Files) -> bool {
    let stem = name.trim_end_matches("_set");
    let may_point_here = |file: &File, class: DefId| {
        let is_plain = |base: &ExprId| file.facts[*base].name() == Some("Model");
        let names_other = |target: ExprId| {
            let named =
                spelling(&file.facts, target).and_then(|it| it.rsplit('.').next()).or(file.facts[target].name());
            named.is_some_and(|it| {
                it.contains(char::is_lowercase)
                    && it.starts_with(char::is_uppercase)
                    && it != "User"
                    && !model.iter().any(|class| class.get().name.eq_ignore_ascii_case(it))
            })
        };
        let points = |field: Field| {
            field.kind.is_none_or(|kind| RELATIONS.contains(&kind) && !field.target().is_some_and(names_other))
        };
        !file.facts[class].detail().bases.iter().all(is_plain) || fields(&[file.def(class)]).any(points)
    };
    let has_class = |file: &File| {
        let is_named = |def: &Def| def.kind == DefKind::Class && def.name.eq_ignore_ascii_case(stem);
        file.facts.def_ids().any(|id| is_named(&file.facts[id]) && may_point_here(file, id))
    };
    let own = model.first().map_or("", |class| &class.get().name);
    let may_be_named_so = |File { facts, .. }: &File| {
        let given = calls(facts)
            .flat_map(|(_, it)| it.keyword("related_name").into_iter().chain(it.keyword("related_query_name")));
        // `"%(class)s_items"` is filled in for each subclass, and a computed name may be any.
        given.map(|it| spelling(facts, it)).any(|written| {
            written.is_none_or(|it| {
                it.contains('%')
                    && it.split('%').all(|part| name.contains(part.split_once(")s").map_or(part, |it| it.1)))
            })
        })
    };
    let is_default = |file: &File| files.text(file).is_some_and(|text| quotes(&text, name) || text.contains("%("));
    let mentioning = |word| files.each_mentioning(word, Lang::Python);
    mentioning(own).any(has_class)
        || is_given_as_name(name, &["related_name", "related_query_name"], &[], files)
        || mentioning("related_name").chain(mentioning("related_query_name")).any(may_be_named_so)
        || mentioning("default_related_name").any(is_default)
        || mentioning("models").any(has_class)
}

/// Whether a query of the project's adds this name to its rows.
fn is_annotated(name: &str, files: &dyn Files) -> bool {
    let annotates = |file: &File| {
        calls(&file.facts).any(|(function, arguments)| match function {
            "annotate" | "alias" | "values" | "values_list" => {
                arguments.keyword(name).is_some() || (arguments.spreads_keywords && is_spelt(file, name, files))
            }
            "raw" | "extra" => true,
            _ => false,
        })
    };
    // `annotate(**{f"{field}_total": …})`
    let computes = |file: &File| {
        let cuts = name.match_indices('_').map(|(at, _)| at);
        let mut pieces = cuts.flat_map(|at| [format!("}}{}", &name[at..]), format!("{}{{", &name[..=at])]);
        calls(&file.facts).any(|(function, arguments)| function == "annotate" && arguments.spreads_keywords)
            && files.text(file).is_some_and(|text| pieces.any(|piece| text.contains(&piece)))
    };
    files.each_mentioning(name, Lang::Python).any(annotates)
        || files.each_mentioning("annotate", Lang::Python).any(computes)
        || is_given_as_name(name, &["to_attr"], &[], files)
}

/// As a string, or as a keyword of `dict`.
fn is_spelt(file: &File, name: &str, files: &dyn Files) -> bool {
    files.text(file).is_some_and(|text| quotes(&text, name))
        || calls(&file.facts).any(|(it, given)| it == "dict" && given.keyword(name).is_some())
}

pub fn makes_attribute(model: &[DefRef], name: &str, from: &File, files: &dyn Files) -> bool {
    let of_field = ["get_next_by_", "get_previous_by_"].iter().find_map(|start| name.strip_prefix(start));
    let of_field = of_field.or_else(|| name.strip_prefix("get_")?.strip_suffix("_display"));
    of_field.is_some_and(|wanted| declared(model).any(|(_, def)| def.name == wanted))
        || ((name.starts_with("get_") || name.starts_with("set_")) && name.ends_with("_order"))
        || name.contains("__")
        || makes_field(model, name, from, files)
        || is_annotated(name, files)
}

/// For a keyword of `filter`, `create` and their kin.
pub fn refuses_in_query<'i>(keyword: &LooseKeyword<'_, 'i>, files: &'i dyn Files) -> Option<Vec<Name>> {
    let rest = keyword.function.get().detail().parameters.as_ref()?.last()?;
    let mut model = (keyword.subject)().filter(|_| rest.name != "options" && !keyword.name.starts_with('_'))?;
    let (mut steps, mut path) = (keyword.name.split("__").peekable(), String::new());
    while let Some(step) = steps.next() {
        let is_known = declared(&model).any(|(_, def)| def.name == step)
            || (!path.is_empty() && is_lookup(step, &model, files))
            || makes_field(&model, step, keyword.from, files)
            || is_annotated(step, files);
        if !is_known {
            return Some(field_names(&model).iter().map(|name| Name::from(format!("{path}{name}"))).collect());
        }
        let (next, field) = (*steps.peek()?, fields(&model).find(|field| field.name == step)?);
        path += &format!("{step}__");
        if !RELATIONS.contains(&field.kind?) {
            let is_plain = field.kind?.ends_with("Field") && !STRUCTURED.contains(&field.kind?);
            let is_refused = is_plain && !is_lookup(next, &model, files);
            return is_refused.then(|| USUAL_LOOKUPS.iter().map(|name| Name::from(format!("{path}{name}"))).collect());
        }
        model = target_of(&field, &model, keyword)?;
    }
    None
}

fn target_of<'i>(
    relation: &Field<'i>,
    model: &[DefRef<'i>],
    keyword: &LooseKeyword<'_, 'i>,
) -> Option<Vec<DefRef<'i>>> {
    let (file, facts) = (relation.file, &relation.file.facts);
    let target = relation.target()?;
    match spelling(facts, target) {
        Some("self") => Some(model.to_vec()),
        Some(name) => (keyword.ancestors)(file.def(*facts.named(ScopeId::FILE, name).first()?)),
        None => (keyword.class_at)(file.expr(target)),
    }
}

/// The lookups and transforms, such as `icontains` and `year`, of the installed Django and the packages named after it.
fn lookups(model: &[DefRef], files: &dyn Files) -> Vec<String> {
    let base = model.iter().find(|class| Framework::at_home_in(&class.file.path).is_some());
    let site = base.and_then(|base| base.file.path.ancestors().nth(4));
    let is_related = |package: &PathBuf| {
        package.file_name().is_some_and(|it| it.to_string_lossy().starts_with("django"))
            && package.extension().is_none()
    };
    let packages = site.into_iter().flat_map(|site| files.tree().entries(site)).filter(is_related);
    packages.flat_map(|package| libraries::strings_assigned_to("lookup_name", &package, files)).collect()
}

fn is_lookup(name: &str, model: &[DefRef], files: &dyn Files) -> bool {
    let registers = |file: &File| files.text(file).is_some_and(|text| quotes(&text, name));
    let known = lookups(model, files);
    AGGREGATES.contains(&name)
        || known.is_empty()
        || known.iter().any(|lookup| lookup == name)
        || ["lookup_name", "register_lookup"]
            .iter()
            .flat_map(|word| files.mentioning(word, Lang::Python))
            .any(registers)
}
