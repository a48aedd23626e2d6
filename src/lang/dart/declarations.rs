//! Lowers a Dart file's directives, classes and types.

use super::PREFIXES;
use crate::lang::facts::{Def, DefId, DefKind, Doubt, ExprId, Facts, Flags, Marks, Namespaces, Node, ScopeKind};
use crate::lang::narrowing::TypeTests;
use crate::lang::notes::Topic;
use crate::lang::{Builder, CONSTRUCTOR, Source};
use crate::project::Lang;
use crate::syntax::Refusal;
use crate::syntax::cst::{Parsed, Syntax};

#[derive(Default)]
pub struct Lowering {
    pub out: Builder,
    pub tests: TypeTests,
    pub is_library: bool,
    /// The value of `this`.
    pub this: ExprId,
    /// Inside an extension: the type that it is on, and its type parameters.
    pub extension: Option<(ExprId, Vec<ExprId>)>,
    /// What the present `..` applies to.
    pub cascaded: ExprId,
}

pub fn extract(source: &Source) -> Result<Facts, Refusal> {
    let parsed =
        Parsed::completed(Lang::Dart, source.text, &[["", "\n;"], ["void _() {", "\n}"], ["void _() {", "\n;}"]])?;
    let mut lowering = Lowering { is_library: source.is_library, ..Lowering::default() };
    let prefixes = lowering.out.add_scope(ScopeKind::Block, None);
    debug_assert_eq!(prefixes, PREFIXES);
    parsed.root().children().for_each(|node| lowering.top_level(node));
    lowering.out.excuse_unparsed(parsed.root());
    Ok(lowering.out.finish())
}

fn address(uri: Syntax<'_>) -> &str {
    uri.text().trim_start_matches('r').trim_matches(['"', '\''])
}

impl Lowering {
    fn top_level(&mut self, node: Syntax) {
        match node.kind() {
            "import_or_export" => {
                self.directive(node.first().child("import_specification").present().unwrap_or(node.first()))
            }
            "part_directive" => {
                self.out.add(Node::Module(address(node.field("uri")).into()), node.field("uri"));
                self.out.note(Topic::Part, address(node.field("uri")));
            }
            "part_of_directive" => {
                self.out.note(Topic::PartOf, if node.has("uri") { address(node.last()) } else { node.last().text() })
            }
            "class_declaration" | "mixin_declaration" | "enum_declaration" | "extension_type_declaration" => {
                self.class(node)
            }
            "extension_declaration" => self.extension(node),
            "type_alias" => self.alias(node),
            "library_name" | "script_tag" | "ERROR" => {}
            _ => self.member(node),
        }
    }

    /// An import that depends on the platform brings the names of all its libraries.
    fn directive(&mut self, node: Syntax) {
        let combinators = node.children().filter(|child| child.is("combinator"));
        let spelt = |list: Syntax| {
            format!("\t{}", list.tokens().map(Syntax::text).filter(|it| *it != ",").collect::<Vec<_>>().join(" "))
        };
        let (lists, prefix): (String, _) = (combinators.clone().map(spelt).collect(), node.field("alias"));
        for (index, uri) in node.field("uri").descendants().filter(|it| it.is("uri")).enumerate() {
            let module = self.out.add(Node::Module(address(uri).into()), uri);
            let topic = match () {
                () if node.is("library_export") => Topic::Exports,
                () if prefix.exists() => Topic::Prefixed,
                () => Topic::Includes,
            };
            self.out.note(topic, &format!("{}{lists}", address(uri)));
            for name in combinators.clone().filter(|list| list.has("show") && index == 0).flat_map(Syntax::children) {
                let shown = self.out.member_at(module, name, Namespaces::ANY);
                // The compiler lets an absent one pass.
                self.out.mark(shown, Marks::IMPORTED | Marks::DOUBTFUL);
            }
            if prefix.exists() {
                // A deferred library has `loadLibrary` too.
                let value = Some(if node.has("deferred") { ExprId::UNKNOWN } else { module });
                let def = Def {
                    spaces: Namespaces::TYPE,
                    flags: Flags::PRIVATE,
                    value,
                    ..Def::new(prefix.text(), DefKind::Import, prefix)
                };
                self.out.define_in(PREFIXES, def);
            }
        }
    }

    pub fn define(&mut self, node: Syntax, name: Syntax, kind: DefKind, spaces: Namespaces) -> DefId {
        let whole = if node.parent().is("member_declaration") { node.parent() } else { node };
        let mut def = Def { spaces, ..Def::written(name, kind, whole) };
        def.flags = if def.name.starts_with('_') { Flags::PRIVATE } else { Flags::EXPORTED };
        if def.name == "main" || whole.has("annotation") || node.has("annotation") {
            def.flags |= Flags::ENTRY_POINT;
        }
        self.out.define(def)
    }

    fn class(&mut self, node: Syntax) {
        let applied = node.child("mixin_application_class");
        let head = applied.present().or(node.child("extension_type_name").present()).unwrap_or(node);
        let name = if head == node { node.field("name") } else { head.first() };
        let class = self.define(node, name, DefKind::Class, Namespaces::TYPE);
        self.out.enter(ScopeKind::Block);
        self.type_parameters(class, head);
        // Mixins come before the superclass, and the last of them first.
        let holders = [node.field("superclass"), applied.child("mixin_application"), node];
        let mixins: Vec<Syntax> = holders.iter().flat_map(|it| it.child("mixins").children()).collect();
        let others = holders
            .iter()
            .flat_map(|it| it.children().chain(it.child("interfaces").children()))
            .filter(|it| it.is("type"));
        let mut bases: Vec<ExprId> = mixins.into_iter().rev().chain(others).map(|base| self.type_of(base)).collect();
        bases.extend(node.is("enum_declaration").then(|| self.out.builtin("Enum")));
        self.out[class].detail_mut().bases = bases;
        let own = self.out.own_type(class);
        let body = self.out.enter_body(ScopeKind::Class, class);
        self.this = self.out.synthetic(Node::This(own));
        self.out[body].receiver = Some(self.this);
        let first = self.out.defs.len();
        if node.is("enum_declaration") {
            let list = self.out.builtin("List");
            let values = self.out.apply(list, vec![own]);
            self.out.implicit_field("values", values, Flags::STATIC);
        }
        let representation = node.field("representation");
        if representation.exists() {
            let declared = self.type_of(representation.field("type"));
            self.out.implicit_field(representation.field("name").text(), declared, Flags::default());
        }
        // The parameters of a primary constructor may be fields.
        for name in node
            .child("primary_constructor")
            .descendants()
            .filter(|it| it.is("identifier"))
            .chain(head.children().skip(1).filter(|it| head != node && it.is("identifier")))
        {
            self.out.implicit_field(name.text(), ExprId::UNKNOWN, Flags::default());
        }
        node.field("body").children().for_each(|member| self.member(member));
        let has_constructor =
            self.out.defs.since(first).any(|def| def.scope == body && def.flags.has(Flags::CONSTRUCTOR));
        if head != node || node.has("primary_constructor") {
            self.out[class].flags |= Flags::OPEN_CONSTRUCTOR;
        } else if !has_constructor && !node.field("body").has_error() {
            self.out.implicit_method(CONSTRUCTOR, Some(Vec::new()), own, Flags::CONSTRUCTOR);
        }
        // A mixin application has the constructors of its superclass, named ones too.
        if applied.exists() {
            self.out.doubt(body, Doubt::UNREAD);
        }
        self.this = ExprId::UNKNOWN;
        self.out.leave();
        self.out.leave();
    }

    /// Its static members are those of a class, which also stands for the extension in `Words(text).count`.
    fn extension(&mut self, node: Syntax) {
        let holder = self.define(node, node.field("name"), DefKind::Class, Namespaces::TYPE);
        self.out[holder].flags |= Flags::ENTRY_POINT;
        self.out.enter(ScopeKind::Block);
        self.type_parameters(holder, node);
        self.out[holder].detail_mut().bases = vec![ExprId::UNKNOWN];
        let target = self.type_of(node.field("class"));
        let body = self.out.enter_body(ScopeKind::Class, holder);
        self.this = self.out.instance(target);
        self.out[body].receiver = Some(self.this);
        self.extension = Some((target, self.out[holder].detail().type_parameters.clone()));
        node.field("body").children().for_each(|member| self.member(member));
        (self.this, self.extension) = (ExprId::UNKNOWN, None);
        self.out.leave();
        self.out.leave();
    }

    fn alias(&mut self, node: Syntax) {
        let alias = self.define(node, node.child("type_identifier"), DefKind::Alias, Namespaces::TYPE);
        self.out.enter(ScopeKind::Block);
        self.type_parameters(alias, node);
        let written = self.type_of(node.child("type"));
        self.out[alias].value = Some(if node.has("=") {
            written
        } else {
            self.function_type(written, node.child("formal_parameter_list"))
        });
        self.out.leave();
    }

    pub fn type_parameters(&mut self, owner: DefId, node: Syntax) {
        let list = node.child("type_parameters");
        let defined: Vec<_> =
            list.children().map(|it| self.out.type_parameter(it.field("name").text(), it.field("name"))).collect();
        for (written, (parameter, _)) in list.children().zip(&defined).filter(|(it, _)| it.field("bound").exists()) {
            let bound = self.type_of(written.field("bound"));
            self.out.add_bound(*parameter, bound);
        }
        self.out[owner].detail_mut().type_parameters = defined.into_iter().map(|(_, value)| value).collect();
    }

    /// Of a `type`, or of any node whose children spell one. A nullable type has the members of the plain one.
    pub fn type_of(&mut self, node: Syntax) -> ExprId {
        let function = node.child("function_type");
        if function.exists() {
            self.out.enter(ScopeKind::Block);
            function
                .children()
                .filter(|it| it.is("type_parameters"))
                .flat_map(Syntax::children)
                .for_each(|it| _ = self.out.type_parameter(it.field("name").text(), it));
            let returns = self.type_of(function.child("type"));
            // In `int Function() Function(int)`, the last list is the function's own.
            let lists: Vec<ExprId> = function
                .children()
                .filter(|it| it.is("parameter_type_list"))
                .map(|list| self.function_type(returns, list))
                .collect();
            self.out.leave();
            return if let [only] = lists[..] { only } else { ExprId::UNKNOWN };
        }
        let arguments = self.type_arguments(node.child("type_arguments"));
        let mut names = node.children().filter(|part| part.is("type_identifier"));
        match names.next().filter(|first| {
            !matches!(
                first.text(),
                "dynamic" | "Function" | "FutureOr" | "Never" | "Null" | "Record" | "_" | "required"
            )
        }) {
            Some(first) => {
                let start = self.out.name_at(first, Namespaces::TYPE);
                let named =
                    names.fold(start, |of, name| self.out.member_at(of, name, Namespaces::TYPE | super::CONSTRUCTORS));
                self.out.apply(named, arguments)
            }
            None => {
                let fields = node.child("record_type").children();
                fields.for_each(|field| {
                    _ = self.type_of(field.child("typed_identifier").present().unwrap_or(field).field("type"))
                });
                ExprId::UNKNOWN
            }
        }
    }

    pub fn type_arguments(&mut self, list: Syntax) -> Vec<ExprId> {
        list.children().map(|argument| self.type_of(argument)).collect()
    }

    /// Only the parameters that are passed by position are kept.
    pub fn function_type(&mut self, returns: ExprId, list: Syntax) -> ExprId {
        let optional = list.child("optional_parameter_types").child("optional_positional_parameter_types");
        let written = list
            .children()
            .chain(optional.children())
            .filter(|it| it.is("normal_parameter_type") || it.is("formal_parameter"));
        let typed = |it: Syntax| match it.has("formal_parameter_list") {
            true => ExprId::UNKNOWN,
            false => self.type_of(it.child("typed_identifier").present().unwrap_or(it).child("type")),
        };
        let parameters: Vec<ExprId> = written.map(typed).collect();
        self.out.function_type(None, &parameters, returns)
    }
}
