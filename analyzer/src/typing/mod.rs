//! Builds the typed tree from the syntax tree, and reports the mistakes that stand in the way.
//!
//! The rules are clang's. After a mistake, and wherever something is not understood, the result has
//! an unknown type, which every rule lets pass: so one mistake is one error, and a vendor's
//! extension is none.

mod attribute;
mod call;
mod cast;
mod conversion;
mod declaration;
mod dependence;
mod expression;
mod function;
mod initializer;
mod operator;
mod overload;
mod place;
mod statement;
mod tagged;
mod type_name;

use clbake_frontend::{
    symbol::{Sym, SymbolTable},
    token::Dep,
    value::Value,
};
use clbake_lean::PushAll;

pub(crate) use self::operator::without_assignment;
use self::{dependence::Dependence, expression::Operand};
use crate::{
    context::Context,
    finding::{Finding, Findings},
    syntax::{BindingId, Syntax, TypeOrExpression},
    tokens::Span,
    typed::{FunctionId, Program, VariableId},
    types::{Speller, Ty},
};

pub(crate) fn build(cx: Context<'_, '_>, syntax: &Syntax, findings: &mut Findings) -> Program {
    let mut typer = Typer {
        syntax,
        findings,
        program: Program::new(),
        entities: vec![Entity::UNKNOWN; syntax.bindings.len()],
        tags: vec![None; syntax.tags.len()],
        overload_sets: Vec::new(),
        builtins: overload::Builtins::default(),
        uses: Dependence::default(),
        hidden_from_host: vec![false; cx.tokens.len()],
        subject: Span::default(),
        function: None,
        operands: Vec::new(),
        literals: expression::Literals::default(),
        cx,
    };
    for declaration in &syntax.declarations {
        typer.uses = Dependence::default();
        let items = typer.declaration(declaration);
        typer.program.items.push_all(items);
    }
    typer.evaluate_macros();
    Program {
        unread: syntax.unread,
        ..typer.program
    }
}

struct Typer<'c, 'a> {
    cx: Context<'c, 'a>,
    syntax: &'c Syntax,
    findings: &'c mut Findings,
    program: Program,
    /// What each of the syntax tree's bindings declares.
    entities: Vec<Entity>,
    /// The type of each of the syntax tree's tags.
    tags: Vec<Option<Ty>>,
    overload_sets: Vec<function::OverloadSet>,
    builtins: overload::Builtins,
    /// What the names in the current declaration or statement depend on.
    uses: Dependence,
    /// For each token, whether it has no effect on what the host sees of its declaration.
    hidden_from_host: Vec<bool>,
    /// The code whose dependence on the build makes a finding a warning.
    subject: Span,
    /// The function whose body is being typed.
    function: Option<FunctionId>,
    operands: Vec<Operand>,
    literals: expression::Literals,
}

/// What a name declares, and what that depends on.
#[derive(Clone, Copy)]
struct Entity {
    kind: EntityKind,
    dependence: Dependence,
}

#[derive(Clone, Copy)]
enum EntityKind {
    Unknown,
    Typedef(Ty),
    /// With what reading it gives.
    Variable(VariableId, expression::Constness),
    Enumerator(Option<Value>),
    /// An index into [`Typer::overload_sets`].
    Functions(u32),
}

impl Entity {
    const UNKNOWN: Self = Self {
        kind: EntityKind::Unknown,
        dependence: Dependence::NONE,
    };
}

impl Typer<'_, '_> {
    /// What `binding` declares, on which the current code then depends.
    fn resolve(&mut self, binding: BindingId) -> Entity {
        let entity = self.entities.as_slice()[binding.0 as usize];
        self.uses.add(entity.dependence);
        entity
    }

    fn define(&mut self, binding: BindingId, kind: EntityKind, dependence: Dependence) {
        self.entities[binding.0 as usize] = Entity { kind, dependence };
    }

    /// Reports a mistake in types, which `describe` words only if it will be shown.
    fn report(&mut self, describe: &dyn Fn(&Self) -> Finding) {
        self.report_depending(Dep::NONE, describe);
    }

    /// Reports a mistake in the value of the constant at `span`. The sample of a run-time define is
    /// no evidence of one.
    fn report_value(&mut self, span: Span, describe: &dyn Fn(&Self) -> Finding) {
        let dep = self.uses.values.or(self.token_dep(span));
        if !dep.is_runtime() {
            self.report_depending(dep, describe);
        }
    }

    fn report_depending(&mut self, dep: Dep, describe: &dyn Fn(&Self) -> Finding) {
        if self.findings.is_listening() {
            let dep = dep
                .or(self.uses.types)
                .or(self.findings.dep_of(&self.cx, self.subject));
            let finding = describe(self);
            self.findings.report(&mut self.cx, finding, dep);
        }
    }

    fn speller(&self) -> Speller<'_> {
        Speller {
            types: &self.program.types,
            symbols: &self.cx.unit.symbols,
        }
    }

    /// A type in backticks.
    fn show(&self, ty: Ty) -> String {
        self.speller().quoted(ty)
    }

    /// A name or an operator in backticks.
    fn quote(&self, symbol: Sym) -> String {
        self.cx.unit.quote(symbol)
    }

    /// Puts the macros that are constants or types before the enum constants and typedefs.
    fn evaluate_macros(&mut self) {
        let enumerators = std::mem::take(&mut self.program.constants);
        let typedefs = std::mem::take(&mut self.program.aliases);
        let was_muted = std::mem::replace(&mut self.findings.muted, true);
        self.function = None;
        for &(name, expansion) in &self.syntax.macros {
            self.uses = Dependence::default();
            match expansion {
                TypeOrExpression::Expression(expression) => {
                    let value = self.expression(expression).constness.value();
                    if !self
                        .token_dep(expression.span)
                        .or(self.uses.values)
                        .is_some()
                    {
                        self.program
                            .constants
                            .push_all(value.map(|value| (name, value)));
                    }
                }
                TypeOrExpression::Type(id) => {
                    let ty = self.type_name(id);
                    if !self
                        .token_dep(self.syntax.type_names[id].span())
                        .or(self.uses.values)
                        .is_some()
                    {
                        self.program.aliases.push((name, ty));
                    }
                }
            }
        }
        self.findings.muted = was_muted;
        let mut is_macro = SymbolTable::default();
        for &name in &self.syntax.macro_names {
            is_macro.set(name, 1);
        }
        for (name, value) in enumerators {
            if is_macro.get(name) == 0 {
                self.program.constants.push((name, value));
            }
        }
        for (name, ty) in typedefs {
            if is_macro.get(name) == 0 {
                self.program.aliases.push((name, ty));
            }
        }
    }
}
