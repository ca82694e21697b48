//! Expressions (C99 6.5): the loop over their nodes, and names, literals and `sizeof`.
//!
//! Nodes come after their operands, so each takes its operands from a stack and leaves its result
//! there.

use clbake_frontend::{
    AddressSpace, Scalar, literal,
    symbol::{Sym, SymbolTable, sym},
    token::{Dep, Kind},
    value::Value,
};

use super::{EntityKind, Typer};
use crate::{
    builtins,
    finding::Finding,
    syntax::{self, BindingId, Expression, InitializerItem, Node, NodeKind},
    tokens::{Name, Span},
    typed::{Expr, ExprId, ExprKind, InitializerId, Scope, StatementId, StatementKind},
    types::{Class, Length, Qualifiers, ScalarName, Ty, TypeKind},
};

/// A longer string literal is not decoded for its length, since macros can repeat one without end.
const LONGEST_STRING: usize = 256;

/// A typed expression, with what the rules need to know of it.
#[derive(Clone, Copy)]
pub(super) struct Operand {
    pub id: ExprId,
    pub ty: Ty,
    pub span: Span,
    pub category: Category,
    /// For a place, that of the value in it.
    pub constness: Constness,
    /// The variable, member or function whose declaration explains its type.
    pub declaration: Option<Name>,
}

#[derive(Clone, Copy)]
pub(super) enum Category {
    Value,
    /// C's lvalue.
    Place,
    /// A swizzle that names a component twice, and so can be read but not written.
    RepeatingSwizzle,
    /// The name of the functions in this overload set.
    Functions(u32),
    BuiltInFunction(Sym),
}

#[derive(Clone, Copy)]
pub(super) enum Constness {
    Known(Value),
    /// `(void *)0`.
    Null,
    /// A compiler may or may not know the value.
    Unknown,
    /// No compiler knows the value.
    Variable,
}

impl Constness {
    pub fn of(value: Option<Value>) -> Self {
        value.map_or(Self::Unknown, Self::Known)
    }

    pub fn value(self) -> Option<Value> {
        if let Self::Known(value) = self {
            Some(value)
        } else {
            None
        }
    }

    /// That of a result which we do not compute from operands with this and `other`.
    pub fn and(self, other: Self) -> Self {
        if matches!(self, Self::Variable) || matches!(other, Self::Variable) {
            Self::Variable
        } else {
            Self::Unknown
        }
    }

    pub fn without_value(self) -> Self {
        self.and(Self::Unknown)
    }
}

impl Operand {
    /// The value, if it is a known whole number that is not negative.
    pub fn count(self) -> Option<u64> {
        self.constness.value()?.integer()?.try_into().ok()
    }

    pub fn is_null(self) -> bool {
        matches!(self.constness, Constness::Null) || self.count() == Some(0)
    }
}

/// The type and value of each spelling of a literal that was met, to work them out only once.
#[derive(Default)]
pub(super) struct Literals {
    /// Indices into `known`, plus one.
    index: SymbolTable,
    known: Vec<(Ty, Value)>,
}

impl Typer<'_, '_> {
    /// Types an expression, and leaves it a place if it is one.
    pub(super) fn expression(&mut self, expression: Expression) -> Operand {
        let nodes = self.syntax.nodes.as_slice();
        let (mut index, end) = (
            expression.first_node as usize,
            (expression.first_node + expression.node_count) as usize,
        );
        loop {
            let operand = self.node(nodes[index]);
            index += 1;
            if index == end {
                return operand;
            }
            self.operands.push(operand);
        }
    }

    pub(super) fn value_of(&mut self, expression: Expression) -> Operand {
        let operand = self.expression(expression);
        self.value(operand)
    }

    fn node(&mut self, Node { span, kind }: Node) -> Operand {
        match kind {
            NodeKind::Name(binding) => self.name(binding, span),
            NodeKind::Literal => self.literal(span),
            NodeKind::Strings => self.strings(span),
            NodeKind::BuiltIn => self.built_in(span),
            NodeKind::UnknownName => {
                self.add(ExprKind::Verbatim, Ty::UNKNOWN, span, Constness::Unknown)
            }
            NodeKind::Unread => self.unknown(span),
            NodeKind::Measure(operator, ty) => {
                let ty = self.type_name(ty);
                self.measure(operator, ty, span)
            }
            NodeKind::OffsetOf(id) => self.offset_of(&self.syntax.offsets[id], span),
            NodeKind::CompoundLiteral(id) => {
                self.compound_literal(&self.syntax.compound_literals[id], span)
            }
            NodeKind::Statements(body) => self.statement_expression(body, span),
            NodeKind::Call(count) => self.call(count, span),
            NodeKind::VectorLiteral(ty, count) => self.vector_literal(ty, count, span),
            NodeKind::Cast(ty) => {
                let ty = self.type_name(ty);
                let operand = self.pop();
                self.cast(operand, ty, span.to(operand.span))
            }
            _ => self.operator(kind, span),
        }
    }

    /// Takes the last operand that waits for its node.
    pub(super) fn pop(&mut self) -> Operand {
        self.operands
            .pop()
            .expect("the parser gives each node its operands")
    }

    /// Adds an expression that is a value.
    pub(super) fn add(
        &mut self,
        kind: ExprKind,
        ty: Ty,
        span: Span,
        constness: Constness,
    ) -> Operand {
        let id = ExprId::push(&mut self.program.expressions, Expr { kind, ty, span });
        Operand {
            id,
            ty,
            span,
            category: Category::Value,
            constness,
            declaration: None,
        }
    }

    pub(super) fn unknown(&mut self, span: Span) -> Operand {
        self.add(ExprKind::Unknown, Ty::UNKNOWN, span, Constness::Unknown)
    }

    /// Reports a mistake in the expression at `span`, and gives what stands for that expression.
    pub(super) fn refuse(&mut self, span: Span, describe: &dyn Fn(&Self) -> Finding) -> Operand {
        self.report(describe);
        self.unknown(span)
    }

    fn known(&mut self, value: Value, ty: Ty, dep: Dep, span: Span) -> Operand {
        self.add(
            ExprKind::Constant(value, dep),
            ty,
            span,
            Constness::Known(value),
        )
    }

    fn name(&mut self, binding: BindingId, span: Span) -> Operand {
        let entity = self.resolve(binding);
        let mut operand = match entity.kind {
            EntityKind::Variable(id, constness) => {
                let variable = &self.program.variables[id];
                let mut ty = variable.ty;
                if self.has_generic_space() && ty.qualifiers.space.is_none() {
                    let lasts = variable.scope == Scope::File
                        || variable.storage.is_static
                        || variable.storage.is_extern;
                    ty.qualifiers.space = Some(if lasts {
                        AddressSpace::Global
                    } else {
                        AddressSpace::Private
                    });
                }
                Operand {
                    category: Category::Place,
                    ..self.add(ExprKind::Variable(id), ty, span, constness)
                }
            }
            EntityKind::Enumerator(Some(value)) => {
                self.known(value, type_of(value), entity.dependence.values, span)
            }
            EntityKind::Functions(set) => self.callee(Category::Functions(set), span),
            _ => self.unknown(span),
        };
        operand.declaration = Some(self.syntax.bindings[binding].name);
        operand
    }

    fn built_in(&mut self, span: Span) -> Operand {
        let name = self.cx.token(span.start).sym;
        if !self.builtins.is_known_function(name) && builtins::is_constant(self.cx.text(name)) {
            self.add(ExprKind::Verbatim, Ty::INT, span, Constness::Unknown)
        } else {
            self.callee(Category::BuiltInFunction(name), span)
        }
    }

    /// The name of a function, which has no expression of its own in the typed tree.
    fn callee(&mut self, category: Category, span: Span) -> Operand {
        Operand {
            id: ExprId(u32::MAX),
            ty: Ty::UNKNOWN,
            span,
            category,
            constness: Constness::Unknown,
            declaration: None,
        }
    }

    fn literal(&mut self, span: Span) -> Operand {
        let token = self.cx.token(span.start);
        if let link @ 1.. = self.literals.index.get(token.sym) {
            let (ty, value) = self.literals.known.as_slice()[link as usize - 1];
            return self.known(value, ty, token.dep, span);
        }
        let text = self.cx.text(token.sym);
        let is_single = self.cx.request.has_option("-cl-single-precision-constant");
        let value = match token.kind {
            Kind::Number => literal::number(
                text,
                Scalar::Int,
                if is_single {
                    Scalar::Float
                } else {
                    Scalar::Double
                },
            ),
            Kind::Character => literal::character(text),
            _ => Some(Value::Bool(token.is(sym::TRUE))),
        };
        let Some(value) = value else {
            return self.literal_without_value(span);
        };
        let ty = match value {
            Value::Double(_) => Ty::UNSUFFIXED_DOUBLE,
            Value::Integer(_, scalar)
                if token.kind == Kind::Number && (text.contains("ll") || text.contains("LL")) =>
            {
                self.program
                    .types
                    .intern(TypeKind::Named(scalar, ScalarName::LongLong))
            }
            _ => type_of(value),
        };
        self.literals.known.push((ty, value));
        self.literals
            .index
            .set(token.sym, self.literals.known.len() as u32);
        self.known(value, ty, token.dep, span)
    }

    fn literal_without_value(&mut self, span: Span) -> Operand {
        let token = self.cx.token(span.start);
        let text = self.cx.text(token.sym);
        if token.kind == Kind::Number && !literal::is_number(text) {
            return self.refuse(span, &|this| {
                Finding::new(span, format!("{} is not a number", this.quote(token.sym)))
                    .help("OpenCL C writes numbers like `1000`, `10u`, `10l`, `0xff` and `1.0f`")
            });
        }
        let ty = if text.ends_with(['h', 'H']) {
            Ty::scalar(Scalar::Half)
        } else {
            Ty::UNKNOWN
        };
        self.add(ExprKind::Verbatim, ty, span, Constness::Unknown)
    }

    fn strings(&mut self, span: Span) -> Operand {
        let length = |index: usize| {
            let text = self
                .cx
                .text(self.cx.tokens[index].sym)
                .strip_prefix('"')?
                .strip_suffix('"')?;
            Some(
                literal::bytes(Some(text).filter(|text| text.len() <= LONGEST_STRING)?)?.len()
                    as u64,
            )
        };
        let total: Option<u64> = span.indices().map(length).sum();
        let length = total.map_or(Length::Unknown, |total| Length::Known(total + 1));
        let is_wide = span
            .indices()
            .any(|index| self.cx.text(self.cx.tokens[index].sym).starts_with('L'));
        let element =
            Ty::scalar(Scalar::Char).qualified(Qualifiers::in_space(AddressSpace::Constant));
        let ty = if is_wide {
            Ty::UNKNOWN
        } else {
            self.program.types.intern(TypeKind::Array(element, length))
        };
        Operand {
            category: Category::Place,
            ..self.add(ExprKind::Verbatim, ty, span, Constness::Unknown)
        }
    }

    /// Whether `operand` is a string literal, or the pointer that one decays to.
    pub(super) fn is_string(&self, operand: Operand) -> bool {
        let Some(mut expr) = self.program.expressions.get(operand.id.0 as usize) else {
            return false;
        };
        if let ExprKind::Decay(array) = expr.kind {
            expr = &self.program.expressions[array];
        }
        matches!(expr.kind, ExprKind::Verbatim)
            && self.cx.token(expr.span.start).kind == Kind::String
    }

    /// Applies `sizeof`, `__alignof__` or `vec_step`.
    pub(super) fn measure(&mut self, operator: Sym, ty: Ty, span: Span) -> Operand {
        let result = match (operator, self.program.types.kind(ty)) {
            _ if self.program.types.is_incomplete(ty) => return self.refuse_incomplete(ty, span),
            (sym::SIZEOF, _) => self.layout(ty).map(|layout| layout.size),
            (sym::ALIGNOF, _) => self.layout(ty).map(|layout| layout.align),
            (_, TypeKind::Vector(_, width)) => Some(width.next_power_of_two().into()),
            (_, TypeKind::Scalar(_)) => Some(1),
            _ => None,
        };
        self.size(result, span)
    }

    pub(super) fn refuse_incomplete(&mut self, ty: Ty, span: Span) -> Operand {
        self.uses.types = self.uses.types.or(self.record_dep(ty));
        self.refuse(span, &|this| {
            Finding::new(
                span,
                format!("{} is declared, but not defined here", this.show(ty)),
            )
            .declared(this.program.types.origin(ty).and_then(|origin| origin.tag))
        })
    }

    fn size(&mut self, size: Option<u64>, span: Span) -> Operand {
        match size {
            Some(size) => {
                // The tokens of a nested `sizeof` are passed again for each level, so only few are.
                let dep = self.token_dep(Span {
                    end: span.end.min(span.start + 256),
                    ..span
                });
                self.known(
                    Value::wrapped(size.into(), Scalar::Ulong),
                    Ty::SIZE,
                    self.uses.values.or(dep),
                    span,
                )
            }
            None => self.add(ExprKind::Unknown, Ty::SIZE, span, Constness::Unknown),
        }
    }

    fn offset_of(&mut self, offset_of: &syntax::OffsetOf, span: Span) -> Operand {
        let mut ty = self.type_name(offset_of.ty);
        let mut offset = self.layout(ty).map(|_| 0_u64);
        for &step in &offset_of.path {
            let distance = self.offset_of_part(&mut ty, step);
            offset = offset
                .zip(distance)
                .and_then(|(offset, distance)| offset.checked_add(distance));
        }
        self.size(offset, span)
    }

    /// Goes from `ty` to the part that `step` names, and gives that part's offset.
    fn offset_of_part(&mut self, ty: &mut Ty, step: InitializerItem) -> Option<u64> {
        let whole = std::mem::replace(ty, Ty::UNKNOWN);
        match (step, self.program.types.kind(whole)) {
            (InitializerItem::Member(name), TypeKind::Record(_)) => {
                let (mut part, mut offset) = (whole, 0);
                for index in self.path_to_member(whole, name, None)? {
                    let member = self.program.types.member(part, index)?;
                    (part, offset) = (member.ty, offset + member.offset);
                }
                *ty = part;
                Some(offset)
            }
            (InitializerItem::Index(index), TypeKind::Array(element, _)) => {
                *ty = element;
                self.count(index)?
                    .checked_mul(self.program.types.layout(element)?.size)
            }
            _ => None,
        }
    }

    fn compound_literal(&mut self, literal: &syntax::CompoundLiteral, span: Span) -> Operand {
        let ty = self.type_name(literal.ty);
        let initialized = self.initializer(&literal.initializer, ty, None, false);
        let id = InitializerId::push(&mut self.program.initializers, initialized.items);
        let mut ty = initialized.ty;
        // Outside a function, compilers put it in different address spaces.
        ty.qualifiers.is_uncertain |=
            self.function.is_none() && matches!(self.program.types.class(ty), Class::Other);
        if self.has_generic_space() {
            ty.qualifiers.space = ty.qualifiers.space.or(Some(AddressSpace::Private));
        }
        Operand {
            category: Category::Place,
            ..self.add(ExprKind::CompoundLiteral(id), ty, span, Constness::Unknown)
        }
    }

    fn statement_expression(&mut self, body: syntax::BodyId, span: Span) -> Operand {
        let (subject, uses) = (self.subject, self.uses);
        let id = self.body(body);
        self.subject = subject;
        self.uses.add(uses);
        let body = &self.program.bodies[id];
        let ty = match body
            .inside(StatementId(0))
            .last()
            .map(|&last| &body.get(last).kind)
        {
            Some(&StatementKind::Expression(value)) => self.program.expressions[value].ty,
            _ => Ty::UNKNOWN,
        };
        self.add(ExprKind::Statements(id), ty, span, Constness::Unknown)
    }
}

fn type_of(value: Value) -> Ty {
    match value {
        Value::Bool(_) => Ty::BOOL,
        Value::Integer(_, scalar) => Ty::scalar(scalar),
        real => Ty::scalar(real.promoted()),
    }
}
