//! Statements, their scopes and the names that they bind. oxc's visitor walks whatever needs no more than that.

use oxc_ast::ast::*;
use oxc_ast_visit::{Visit, walk};
use oxc_span::GetSpan;

use super::expressions::ELEMENT;
use super::{Extractor, at};
use crate::lang::facts::{Def, DefKind, Doubt, ExprId, Marks, Namespaces, Node, ScopeId};

/// Where and as what a pattern's names are bound.
#[derive(Clone, Copy)]
pub struct Binding {
    pub scope: ScopeId,
    pub kind: DefKind,
    pub extent: oxc_span::Span,
}

impl<'a> Visit<'a> for Extractor {
    fn visit_statement(&mut self, statement: &Statement<'a>) {
        self.item_start = statement.span().start;
        let outer = self.tests.loop_start;
        if statement.is_iteration_statement() {
            self.tests.loop_start = self.item_start;
        }
        walk::walk_statement(self, statement);
        self.tests.loop_start = outer;
    }

    fn visit_statements(&mut self, statements: &oxc_allocator::Vec<'a, Statement<'a>>) {
        for statement in statements {
            self.visit_statement(statement);
            self.assume_after(statement, statements.last().map_or(0, |last| last.span().end));
        }
    }

    fn visit_expression(&mut self, expression: &Expression<'a>) {
        self.value(expression);
    }

    fn visit_ts_type(&mut self, annotation: &TSType<'a>) {
        self.type_of(annotation);
    }

    fn visit_identifier_reference(&mut self, identifier: &IdentifierReference<'a>) {
        self.identifier(identifier);
    }

    fn visit_declaration(&mut self, declaration: &Declaration<'a>) {
        match declaration {
            Declaration::VariableDeclaration(variables) => self.variables(variables, None),
            Declaration::FunctionDeclaration(function) => drop(self.function_declaration(function)),
            Declaration::ClassDeclaration(class) => drop(self.class_declaration(class)),
            Declaration::TSTypeAliasDeclaration(alias) => self.alias(alias),
            Declaration::TSInterfaceDeclaration(interface) => drop(self.interface(interface)),
            Declaration::TSEnumDeclaration(enumeration) => self.enumeration(enumeration),
            Declaration::TSExternalModuleDeclaration(module) => self.declared_module(module),
            Declaration::TSNamespaceDeclaration(namespace) => self.namespace(namespace),
            Declaration::TSGlobalDeclaration(global) => self.augment(super::GLOBALS, &global.body),
            Declaration::TSImportEqualsDeclaration(import) => self.import_equals(import),
        }
    }

    fn visit_module_declaration(&mut self, declaration: &ModuleDeclaration<'a>) {
        self.module_declaration(declaration);
    }

    fn visit_variable_declaration(&mut self, variables: &VariableDeclaration<'a>) {
        self.variables(variables, None);
    }

    fn visit_block_statement(&mut self, block: &BlockStatement<'a>) {
        self.in_block(|this| this.visit_statements(&block.body));
    }

    fn visit_if_statement(&mut self, statement: &IfStatement<'a>) {
        self.test(&statement.test);
        self.value(&statement.test);
        for (branch, is_true) in
            [(&statement.consequent, true)].into_iter().chain(statement.alternate.iter().map(|it| (it, false)))
        {
            self.assume(&statement.test, is_true, at(branch.span()));
            self.visit_statement(branch);
        }
    }

    fn visit_while_statement(&mut self, statement: &WhileStatement<'a>) {
        self.test(&statement.test);
        walk::walk_while_statement(self, statement);
    }

    fn visit_for_statement(&mut self, statement: &ForStatement<'a>) {
        statement.test.iter().for_each(|test| self.test(test));
        self.in_block(|this| walk::walk_for_statement(this, statement));
    }

    fn visit_for_in_statement(&mut self, statement: &ForInStatement<'a>) {
        self.in_block(|this| walk::walk_for_in_statement(this, statement));
    }

    fn visit_for_of_statement(&mut self, statement: &ForOfStatement<'a>) {
        let iterated = self.value(&statement.right);
        if iterated != ExprId::UNKNOWN {
            self.facts.add(Node::Iterate(iterated), at(statement.right.span()));
        }
        let element = self.facts.synthetic_member(
            if statement.r#await { ExprId::UNKNOWN } else { iterated },
            ELEMENT,
            Namespaces::VALUE,
        );
        self.in_block(|this| {
            match &statement.left {
                ForStatementLeft::VariableDeclaration(variables) => this.variables(variables, Some(element)),
                target => this.visit_for_statement_left(target),
            }
            this.visit_statement(&statement.body);
        });
    }

    fn visit_switch_statement(&mut self, statement: &SwitchStatement<'a>) {
        self.test(&statement.discriminant);
        statement.cases.iter().filter_map(|case| case.test.as_ref()).for_each(|test| self.test(test));
        self.in_block(|this| walk::walk_switch_statement(this, statement));
    }

    fn visit_try_statement(&mut self, statement: &TryStatement<'a>) {
        let is_trying = self.is_trying || statement.handler.is_some();
        let was_trying = std::mem::replace(&mut self.is_trying, is_trying);
        walk::walk_try_statement(self, statement);
        self.is_trying = was_trying;
    }

    fn visit_catch_clause(&mut self, clause: &CatchClause<'a>) {
        self.in_block(|this| {
            if let Some(parameter) = &clause.param {
                let declared = this.annotation(parameter.type_annotation.as_deref());
                let binding = Binding { scope: this.facts.scope, kind: DefKind::Variable, extent: parameter.span };
                this.bind(&parameter.pattern, binding, declared, ExprId::UNKNOWN);
            }
            this.visit_block_statement(&clause.body);
        });
    }

    fn visit_with_statement(&mut self, statement: &WithStatement<'a>) {
        self.value(&statement.object);
        self.in_block(|this| {
            let block = this.facts.scope;
            this.facts.doubt(block, Doubt::DYNAMIC);
            this.visit_statement(&statement.body);
        });
    }

    fn visit_labeled_statement(&mut self, statement: &LabeledStatement<'a>) {
        let assigned = self.assigned.len();
        self.visit_statement(&statement.body);
        // Svelte's `$: total = price * count` declares `total`.
        if self.is_svelte && statement.label.name == "$" {
            self.probed.extend(self.assigned[assigned..].iter().map(|(name, ..)| name.clone()));
        }
    }

    fn visit_return_statement(&mut self, statement: &ReturnStatement<'a>) {
        if let Some(argument) = &statement.argument {
            self.give_back(argument);
        }
    }

    fn visit_simple_assignment_target(&mut self, target: &SimpleAssignmentTarget<'a>) {
        match target {
            SimpleAssignmentTarget::AssignmentTargetIdentifier(identifier) => self.assign_name(identifier),
            _ => match target.as_member_expression() {
                Some(member) => self.assign_member(member, ExprId::UNKNOWN),
                None => walk::walk_simple_assignment_target(self, target),
            },
        }
    }

    fn visit_assignment_target_property_identifier(&mut self, property: &AssignmentTargetPropertyIdentifier<'a>) {
        self.assign_name(&property.binding);
        property.init.iter().for_each(|default| self.visit_expression(default));
    }

    fn visit_jsx_opening_element(&mut self, tag: &JSXOpeningElement<'a>) {
        self.tag(tag);
    }

    fn visit_jsx_closing_element(&mut self, _: &JSXClosingElement<'a>) {}
}

impl Extractor {
    /// `given` is the value of a loop's variable.
    fn variables(&mut self, variables: &VariableDeclaration, given: Option<ExprId>) {
        let scope = if variables.kind.is_var() { self.hoisting_scope() } else { self.facts.scope };
        for declarator in &variables.declarations {
            let declared = self.annotation(declarator.type_annotation.as_deref()).or_else(|| self.documented_type());
            if let (BindingPattern::BindingIdentifier(name), Some(init), None) =
                (&declarator.id, &declarator.init, declared)
            {
                let def = Def { spaces: Namespaces::VALUE, ..Def::new(&name.name, DefKind::Variable, at(name.span)) };
                let def = Def { extent: at(declarator.span), ..def };
                if self.named_value(scope, def, init) {
                    continue;
                }
            }
            let value =
                declarator.init.as_ref().map(|init| self.declared_value(init, declared)).or(given).unwrap_or_default();
            let is_import = self.is_from_module(value) && declared.is_none();
            let kind = if is_import { DefKind::Import } else { DefKind::Variable };
            self.bind(&declarator.id, Binding { scope, kind, extent: declarator.span }, declared, value);
        }
    }

    fn is_from_module(&self, value: ExprId) -> bool {
        match self.facts[value].node {
            Node::Member { of, .. } => self.is_from_module(of),
            ref node => matches!(node, Node::Module(_)),
        }
    }

    pub(super) fn bind(&mut self, pattern: &BindingPattern, binding: Binding, declared: Option<ExprId>, value: ExprId) {
        match pattern {
            BindingPattern::BindingIdentifier(name) => {
                if matches!(self.facts[value].node, Node::Module(_)) {
                    self.modules.insert(name.name.as_str().into());
                }
                let def = Def {
                    spaces: Namespaces::VALUE,
                    extent: at(binding.extent),
                    declared,
                    value: (value != ExprId::UNKNOWN).then_some(value),
                    ..Def::new(&name.name, binding.kind, at(name.span))
                };
                self.tests.forget(&name.name);
                self.declare_in(binding.scope, def);
            }
            BindingPattern::AssignmentPattern(pattern) => {
                let default = self.value(&pattern.right);
                let value = self.facts.union(vec![value, default]);
                self.bind(&pattern.left, binding, declared, value);
            }
            BindingPattern::ObjectPattern(object) => {
                let whole = declared.map_or(value, |declared| self.facts.wrap(declared, Node::Instance));
                for property in &object.properties {
                    let mut part = ExprId::UNKNOWN;
                    if let Some(key) = self.key(&property.key).filter(|_| whole != ExprId::UNKNOWN) {
                        part = self.read_member(whole, &key, property.key.span());
                        if matches!(property.value, BindingPattern::AssignmentPattern(_)) {
                            self.facts.mark(part, Marks::QUIET);
                        } else if binding.kind == DefKind::Import {
                            self.facts.mark(part, Marks::IMPORTED);
                        }
                    }
                    self.bind(&property.value, binding, None, part);
                }
                object.rest.iter().for_each(|rest| self.bind(&rest.argument, binding, None, ExprId::UNKNOWN));
            }
            BindingPattern::ArrayPattern(array) => {
                let whole = declared.map_or(value, |declared| self.facts.instance(declared));
                for (index, element) in array.elements.iter().enumerate() {
                    let item = self.facts.item(whole, index);
                    element.iter().for_each(|element| self.bind(element, binding, None, item));
                }
                array.rest.iter().for_each(|rest| self.bind(&rest.argument, binding, None, ExprId::UNKNOWN));
            }
        }
    }
}
