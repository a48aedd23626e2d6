//! The members that Lombok writes into a class, by the annotations on it and on its members.

use super::declarations::Lowering;
use crate::lang::facts::{Def, DefKind, Doubt, Excuse, ExprId, Flags, Marks, Namespaces, Node, Parameter, ScopeKind};
use crate::lang::notes::Topic;
use crate::lang::{Files, Miss};
use crate::syntax::cst::Syntax;

const CONSTRUCTORS: [&str; 8] = [
    "AllArgsConstructor",
    "Builder",
    "Data",
    "NoArgsConstructor",
    "RequiredArgsConstructor",
    "StandardException",
    "SuperBuilder",
    "Value",
];
const LOGGERS: [&str; 9] =
    ["CommonsLog", "CustomLog", "Flogger", "JBossLog", "Log", "Log4j", "Log4j2", "Slf4j", "XSlf4j"];
/// The keys of `lombok.config` that change what is written.
const RENAMING_KEYS: [&str; 5] = ["accessors.", "noIsPrefix", "fieldName", "className", "innerTypeName"];

/// The annotations on a declaration.
#[derive(Clone, Copy)]
struct Annotated<'t>(Syntax<'t>);

impl<'t> Annotated<'t> {
    fn get(self, name: &str) -> Option<Syntax<'t>> {
        self.0.child("modifiers").children().find(|it| it.field("name").text().rsplit('.').next() == Some(name))
    }

    fn has(self, names: &[&str]) -> bool {
        names.iter().any(|name| self.get(name).is_some())
    }
}

/// What an annotation gives for one of its elements, without quotes.
fn setting<'t>(annotation: Syntax<'t>, key: &str) -> Option<&'t str> {
    let pair = annotation.field("arguments").children().find(|pair| pair.field("key").text() == key)?;
    Some(pair.field("value").text().trim_matches('"'))
}

fn capitalised(name: &str) -> String {
    let mut letters = name.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// A field, a record's component or a parameter.
#[derive(Clone, Copy)]
struct Field<'t> {
    name: &'t str,
    declared: ExprId,
    node: Syntax<'t>,
}

impl Lowering {
    /// Call it inside the class's body.
    pub fn lombok_members(&mut self, node: Syntax, this: ExprId) {
        let (class, body) = (Annotated(node), self.out.scope);
        let members = || {
            let listed = node.field("body");
            listed.children().chain(listed.child("enum_body_declarations").children())
        };
        let fields =
            self.fields(members().filter(|it| it.is("field_declaration")).chain(node.field("parameters").children()));
        let is_builder = node.field("name").text().ends_with("Builder") || node.field("name").text() == "Fields";
        if is_builder || members().any(|member| Annotated(member).has(&["Delegate"])) {
            self.out.doubt(body, Doubt::Silent(Excuse::Generated));
        }
        if class.has(&["ExtensionMethod"]) {
            self.extended_by_lombok.push(node.span());
        }
        fields.iter().for_each(|field| self.accessors(class, *field, this));
        if let Some(owner) = self.out[body].owner.filter(|_| class.has(&CONSTRUCTORS)) {
            self.out[owner].flags |= Flags::OPEN_CONSTRUCTOR;
        }
        let annotations = CONSTRUCTORS.iter().filter_map(|name| class.get(name));
        for factory in annotations.filter_map(|it| setting(it, "staticName").or(setting(it, "staticConstructor"))) {
            self.out.implicit_method(factory, None, this, Flags::STATIC);
        }
        if class.has(&["Data", "Value", "EqualsAndHashCode"]) {
            self.out.implicit_method("canEqual", None, ExprId::UNKNOWN, Flags::default());
        }
        if class.has(&LOGGERS) {
            self.out.implicit_field("log", ExprId::UNKNOWN, Flags::STATIC);
        }
        if let Some(constants) = class.get("FieldNameConstants") {
            let name = setting(constants, "innerTypeName").unwrap_or("Fields");
            self.generated_class(name, |this| this.out.doubt(this.out.scope, Doubt::Silent(Excuse::Generated)));
        }
        let name = node.field("name").text();
        if let Some(builder) = class.get("Builder").or(class.get("SuperBuilder")) {
            let is_whole = class.has(&["Builder"]);
            self.builder(builder, name, &fields, this, is_whole);
        }
        for member in members().filter(|member| member.field("parameters").exists()) {
            let Some(builder) = Annotated(member).get("Builder") else { continue };
            let parameters = self.fields(member.field("parameters").children());
            let is_constructor = member.is("constructor_declaration");
            let made =
                if is_constructor { name } else { member.field("type").text().split('<').next().unwrap_or(name) };
            self.builder(
                builder,
                &capitalised(made),
                &parameters,
                if is_constructor { this } else { ExprId::UNKNOWN },
                true,
            );
        }
    }

    fn fields<'t>(&mut self, declarations: impl Iterator<Item = Syntax<'t>>) -> Vec<Field<'t>> {
        let marks = std::mem::replace(&mut self.out.marks, Marks::QUIET);
        let mut fields = Vec::new();
        for node in declarations {
            let written = self.type_of(node.field("type"));
            for named in node.fields("declarator").chain(node.field("name").exists().then_some(node)) {
                let declared = self.with_dimensions(written, named.field("dimensions"));
                fields.push(Field { name: named.field("name").text(), declared, node });
            }
        }
        self.out.marks = marks;
        fields
    }

    fn accessors(&mut self, class: Annotated, field: Field, this: ExprId) {
        let own = Annotated(field.node);
        let wants = |names: &[&str]| own.has(names) || class.has(names);
        let naming = own.get("Accessors").or(class.get("Accessors"));
        if naming.is_some_and(|it| setting(it, "prefix").is_some()) {
            return self.out.doubt(self.out.scope, Doubt::Silent(Excuse::Generated));
        }
        let is_fluent = naming.is_some_and(|it| setting(it, "fluent") == Some("true"));
        // `boolean isOpen` gives `isOpen` and `setOpen`.
        let is_boolean = field.node.field("type").is("boolean_type");
        let stem =
            field.name.strip_prefix("is").filter(|rest| is_boolean && rest.starts_with(|c: char| !c.is_lowercase()));
        let named = |prefix: &str| format!("{prefix}{}", capitalised(stem.unwrap_or(field.name)));
        let accessor = |prefix: &str| if is_fluent { field.name.to_owned() } else { named(prefix) };
        let one = || Some(vec![Parameter { declared: Some(field.declared), ..Parameter::positional(field.name) }]);
        if wants(&["Getter", "Data", "Value"]) {
            let getter = accessor(if is_boolean { "is" } else { "get" });
            self.out.implicit_method(&getter, Some(Vec::new()), field.declared, Flags::default());
        }
        if wants(&["Setter", "Data"]) {
            self.out.implicit_method(&accessor("set"), one(), this, Flags::default());
        }
        if wants(&["With", "Wither"]) {
            self.out.implicit_method(&named("with"), one(), this, Flags::default());
        }
        if wants(&["WithBy"]) {
            self.out.implicit_method(&(named("with") + "By"), None, this, Flags::default());
        }
    }

    fn generated_class(&mut self, name: &str, fill: impl FnOnce(&mut Self)) {
        let def = Def { spaces: Namespaces::TYPE, flags: Flags::ENTRY_POINT, ..Def::new(name, DefKind::Class, 0..0) };
        let class = self.out.define(def);
        self.out.enter_body(ScopeKind::Class, class);
        fill(self);
        self.out.leave();
    }

    /// Unless it `is_whole`, the builder has its bases' fields too.
    fn builder(&mut self, annotation: Syntax, made: &str, fields: &[Field], result: ExprId, is_whole: bool) {
        let name = setting(annotation, "builderClassName").map_or_else(|| format!("{made}Builder"), String::from);
        // The class may be written out in part, and then its name means both.
        let named = self.out.synthetic(Node::Name {
            name: name.as_str().into(),
            scope: self.out.scope,
            spaces: Namespaces::TYPE,
        });
        self.generated_class(&name, |this| {
            // `@Singular` makes `item` of `items`, by the rules of English.
            if !is_whole || fields.iter().any(|field| Annotated(field.node).has(&["Singular"])) {
                this.out.doubt(this.out.scope, Doubt::Silent(Excuse::Generated));
            }
            for field in fields {
                let prefixed =
                    setting(annotation, "setterPrefix").map(|prefix| format!("{prefix}{}", capitalised(field.name)));
                let takes =
                    Some(vec![Parameter { declared: Some(field.declared), ..Parameter::positional(field.name) }]);
                this.out.implicit_method(prefixed.as_deref().unwrap_or(field.name), takes, named, Flags::default());
            }
            let build = setting(annotation, "buildMethodName").unwrap_or("build");
            this.out.implicit_method(build, Some(Vec::new()), result, Flags::default());
        });
        let start = setting(annotation, "builderMethodName").unwrap_or("builder");
        self.out.implicit_method(start, Some(Vec::new()), named, Flags::STATIC);
        if setting(annotation, "toBuilder").is_some() {
            self.out.implicit_method("toBuilder", Some(Vec::new()), named, Flags::default());
        }
    }
}

/// Whether a `lombok.config` may have changed the names of what Lombok writes into the class that lacks a member.
pub fn may_be_configured(miss: &Miss, files: &dyn Files) -> bool {
    let renames = |path: &&str| {
        let text = files.tree().read(&files.tree().root().join(path)).unwrap_or_default();
        RENAMING_KEYS.iter().any(|key| text.contains(key))
    };
    let mut homes = miss.mro.iter().map(|class| class.file).chain(miss.is_bare().then_some(miss.at.file));
    homes.any(|file| file.facts.has_note(Topic::Lombok)) && files.paths_named("lombok.config").iter().any(renames)
}
