//! Imports and exports, as ES modules and as CommonJS.

use oxc_ast::ast::*;
use oxc_ast_visit::Visit;
use oxc_span::GetSpan;

use super::expressions::{literal_text, member_name};
use super::{ASSIGNED, EXPORTS, Extractor, GLOBALS, at};
use crate::lang::facts::{
    Def, DefId, DefKind, Doubt, ExprId, Flags, Marks, Namespaces, Node, ScopeId, ScopeKind, Span,
};
use crate::lang::notes::Topic;

impl Extractor {
    pub(super) fn module(&mut self, specifier: &str, span: oxc_span::Span) -> ExprId {
        let id = self.facts.add(Node::Module(specifier.into()), at(span.shrink(1)));
        if self.is_trying { self.facts.mark(id, Marks::QUIET) } else { id }
    }

    fn imported(&mut self, module: ExprId, name: &str, span: oxc_span::Span) -> ExprId {
        let member = self.facts.member(module, name, at(span), Namespaces::ANY);
        self.facts.mark(member, Marks::IMPORTED)
    }

    fn import_as(&mut self, local: &BindingIdentifier, value: ExprId) {
        self.declare(Def { value: Some(value), ..Def::new(&local.name, DefKind::Import, at(local.span)) });
    }

    /// Inside a namespace, everything is a member already.
    fn export_scope(&self) -> ScopeId {
        if self.facts.scope == ScopeId::FILE { EXPORTS } else { self.facts.scope }
    }

    fn export(&mut self, scope: ScopeId, name: &str, span: Span, value: ExprId) {
        let def = Def { value: Some(value), flags: Flags::EXPORTED, ..Def::new(name, DefKind::Import, span) };
        self.declare_in(scope, def);
    }

    /// Exports what has been defined at the top of the file since `first`.
    fn export_since(&mut self, first: usize, with_imports: bool) {
        for def in (first..self.facts.defs.len()).map(|index| DefId(index as u32)) {
            let Def { name, span, scope, spaces, kind, .. } = &self.facts[def];
            if *scope == ScopeId::FILE && !name.is_empty() && (with_imports || *kind != DefKind::Import) {
                let (name, span, spaces) = (name.clone(), *span, *spaces);
                self.flag(def, Flags::EXPORTED);
                // A constant and a type of one name are exported apart, so that neither blurs the other.
                let mut earlier = self.declared.get(&(EXPORTS, name.clone())).into_iter().flatten();
                if !earlier.any(|&export| self.facts[export].spaces == spaces) {
                    let value = Some(self.implied_name(&name, spaces));
                    self.declare_in(
                        EXPORTS,
                        Def { value, spaces, flags: Flags::EXPORTED, ..Def::new(&name, DefKind::Import, span) },
                    );
                }
            }
        }
    }

    /// A bare name here may mean a type as well as a value.
    fn exported_value(&mut self, expression: &Expression) -> ExprId {
        match expression {
            Expression::Identifier(name) => self.facts.name(&name.name, at(name.span), Namespaces::ANY),
            _ => self.value(expression),
        }
    }

    pub(super) fn module_declaration(&mut self, declaration: &ModuleDeclaration) {
        let scope = self.export_scope();
        match declaration {
            ModuleDeclaration::ImportDeclaration(import) => self.import(import),
            ModuleDeclaration::ExportDeclaration(export) => {
                let first = self.facts.defs.len();
                self.visit_declaration(&export.declaration);
                self.export_since(first, true);
            }
            ModuleDeclaration::ExportNamedDeclaration(export) => {
                for specifier in &export.specifiers {
                    let (local, exported) = (specifier.local.name(), specifier.exported.name());
                    let is_local = self.declared.contains_key(&(scope, local.as_str().into()));
                    // In a namespace, `export { x }` must not find itself.
                    let from = match self.facts[scope].parent {
                        Some(outer) if local == exported && !is_local => outer,
                        Some(_) if local == exported => continue,
                        _ => self.facts.scope,
                    };
                    let value =
                        self.within(from, |it| it.facts.name(&local, at(specifier.local.span()), Namespaces::ANY));
                    self.export(scope, &exported, at(specifier.exported.span()), value);
                }
            }
            ModuleDeclaration::ExportFromDeclaration(export) => {
                let module = self.module(&export.source.value, export.source.span);
                for specifier in &export.specifiers {
                    let value = self.imported(module, &specifier.local.name(), specifier.local.span());
                    self.export(scope, &specifier.exported.name(), at(specifier.exported.span()), value);
                }
            }
            ModuleDeclaration::ExportAllDeclaration(export) => {
                let module = self.module(&export.source.value, export.source.span);
                match &export.exported {
                    Some(name) => self.export(scope, &name.name(), at(name.span()), module),
                    None => self.facts[scope].wildcards.push(module),
                }
            }
            ModuleDeclaration::ExportDefaultDeclaration(export) => {
                let def = match &export.declaration {
                    ExportDefaultDeclarationKind::FunctionDeclaration(it) => self.function_declaration(it),
                    ExportDefaultDeclarationKind::ClassDeclaration(it) => self.class_declaration(it),
                    ExportDefaultDeclarationKind::TSInterfaceDeclaration(it) => self.interface(it),
                    expression => {
                        let value = self.exported_value(expression.to_expression());
                        return self.export(scope, "default", at(expression.span()), value);
                    }
                };
                self.flag(def, Flags::EXPORTED);
                let Def { name, span, .. } = self.facts[def].clone();
                let value = match name.as_str() {
                    "" => self.facts.synthetic(Node::Def(def)),
                    name => self.implied_name(name, Namespaces::ANY),
                };
                self.export(scope, "default", span, value);
            }
            ModuleDeclaration::TSExportAssignment(export) => {
                let value = self.exported_value(&export.expression);
                self.export(scope, ASSIGNED, at(export.expression.span()), value);
            }
            ModuleDeclaration::TSNamespaceExportDeclaration(global) => {
                self.declare_in(GLOBALS, Def::new(&global.id.name, DefKind::Variable, at(global.id.span)));
            }
        }
    }

    fn import(&mut self, import: &ImportDeclaration) {
        let mut module = self.module(&import.source.value, import.source.span);
        // An attribute such as `type: "text"` changes what the module gives.
        if import.with_clause.is_some() || import.phase.is_some() {
            module = ExprId::UNKNOWN;
        }
        for specifier in import.specifiers.iter().flatten() {
            let value = match specifier {
                ImportDeclarationSpecifier::ImportSpecifier(it) => {
                    self.imported(module, &it.imported.name(), it.imported.span())
                }
                ImportDeclarationSpecifier::ImportDefaultSpecifier(it) => self.imported(module, "default", it.span),
                ImportDeclarationSpecifier::ImportNamespaceSpecifier(it) => {
                    self.modules.insert(it.local.name.as_str().into());
                    module
                }
            };
            self.import_as(specifier.local(), value);
        }
    }

    pub(super) fn import_equals(&mut self, import: &TSImportEqualsDeclaration) {
        let value = match &import.module_reference {
            TSModuleReference::ExternalModuleReference(it) => self.required(&it.expression.value, it.expression.span),
            TSModuleReference::IdentifierReference(name) => self.facts.name(&name.name, at(name.span), Namespaces::ANY),
            TSModuleReference::QualifiedName(name) => self.qualified_name(name, Namespaces::ANY),
        };
        self.import_as(&import.id, value);
    }

    fn required(&mut self, specifier: &str, span: oxc_span::Span) -> ExprId {
        self.is_commonjs |= !self.is_augmenting;
        self.facts.note(Topic::Requires, specifier);
        self.module(specifier, span)
    }

    pub(super) fn require(&mut self, call: &CallExpression) -> Option<ExprId> {
        let [argument] = &call.arguments[..] else { return None };
        if !call.callee.is_specific_id("require") {
            return None;
        }
        let specifier = literal_text(argument.as_expression()?)?;
        // A `require` of the file's own, as in a bundle, may look anywhere.
        if !self.lookup("require", self.facts.scope).is_empty() {
            return Some(ExprId::UNKNOWN);
        }
        let module = self.required(specifier, argument.span());
        Some(if self.is_typed || self.is_trying { ExprId::UNKNOWN } else { module })
    }

    pub(super) fn is_exports(&self, expression: &Expression) -> bool {
        let is_free = |name| self.lookup(name, self.facts.scope).is_empty();
        (expression.is_specific_id("exports") && is_free("exports"))
            || (expression.is_specific_member_access("module", "exports") && is_free("module"))
    }

    /// `exports` or `module` is used in a way that may add any export.
    pub(super) fn exports_escape(&mut self, name: &str) {
        if !self.is_esm && self.lookup(name, self.facts.scope).is_empty() {
            self.is_commonjs = true;
            self.facts.doubt(EXPORTS, Doubt::DYNAMIC);
        }
    }

    /// Lowers `module.exports = value` and `exports.name = value`.
    pub(super) fn assign_export(&mut self, target: &MemberExpression, value: &Expression) -> bool {
        let Some((name, span)) = member_name(target).filter(|_| !self.is_esm) else { return false };
        let is_whole = target.is_specific_member_access("module", "exports");
        if is_whole && self.lookup("module", self.facts.scope).is_empty() {
            let value = self.value(value);
            self.export(EXPORTS, ASSIGNED, at(span), value);
        } else if self.is_exports(target.object()) {
            let def = Def { flags: Flags::EXPORTED, ..Def::new(&name, DefKind::Variable, at(span)) };
            if !self.named_value(EXPORTS, Def { extent: at(span.merge(value.span())), ..def.clone() }, value) {
                let value = Some(self.held_value(value));
                self.declare_in(EXPORTS, Def { value, ..def });
            }
        } else {
            return false;
        }
        self.is_commonjs = true;
        // A function may run at any time, and so may whatever it is given.
        if self.facts.enclosing(ScopeKind::Function).is_some() {
            self.facts.doubt(EXPORTS, Doubt::DYNAMIC);
        }
        true
    }

    pub(super) fn settle_exports(&mut self, program: &Program) {
        let lists_exports = program.body.iter().any(|statement| {
            matches!(statement, Statement::ExportNamedDeclaration(_) | Statement::TSExportAssignment(_))
        });
        if self.is_declaration && self.is_esm && !lists_exports {
            self.export_since(0, false);
        }
        let exports: Vec<Def> = self.facts.defs.iter().filter(|def| def.scope == EXPORTS).cloned().collect();
        if exports.is_empty() && !self.is_esm {
            self.facts.doubt(EXPORTS, Doubt::DYNAMIC);
        }
        let assigned: Vec<ExprId> =
            exports.iter().filter(|def| def.name == ASSIGNED).filter_map(|def| def.value).collect();
        self.facts[EXPORTS].wildcards.extend(&assigned);
        for def in &exports {
            if !assigned.is_empty() {
                self.facts.note_dynamic_member(&def.name);
            }
            self.flag_exported(def.value.unwrap_or_default());
        }
        // An ES module that imports this one gets the assigned value as the default.
        if let ([value], false) = (&assigned[..], self.declared.contains_key(&(EXPORTS, "default".into()))) {
            let value = if self.facts[EXPORTS].doubt.is_some() { ExprId::UNKNOWN } else { *value };
            self.export(EXPORTS, "default", Span::default(), value);
        }
    }

    /// Flags the definitions that an export names, directly or as the properties of an object.
    fn flag_exported(&mut self, value: ExprId) {
        match self.facts[value].node.clone() {
            Node::Name { name, .. } => {
                self.lookup(&name, ScopeId::FILE).to_vec().into_iter().for_each(|def| self.flag(def, Flags::EXPORTED));
            }
            Node::Literal(class) if self.is_commonjs => {
                let Node::Def(object) = self.facts[class].node else { return };
                let (body, end) = (self.facts[object].body, self.facts[object].extent.end);
                let inside = self.facts.defs.since(object.0 as usize).take_while(|def| def.span.start < end);
                let values: Vec<_> = inside.filter(|def| Some(def.scope) == body).filter_map(|def| def.value).collect();
                values.into_iter().for_each(|value| self.flag_exported(value));
            }
            _ => {}
        }
    }
}
