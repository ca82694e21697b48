//! The typed tree: a program with every name resolved, every type known, and every implicit
//! conversion written out.
//!
//! Where something is left to the driver, the tree says so: with [`Ty::UNKNOWN`],
//! [`ExprKind::Unknown`], [`StatementKind::Unknown`] or [`Definition::Unread`]. A pass that must be
//! sound gives up there.
//!
//! An expression comes after its operands in [`Program::expressions`], and a statement before those
//! inside it in its [`Body`]. Chains of either can be of any length, so passes loop over these
//! lists, or keep a stack of their own.

use clbake_frontend::{
    symbol::Sym,
    token::{Dep, Pos},
    value::Value,
};

pub(crate) use crate::syntax::StatementId;
use crate::{
    arena::id,
    syntax::Storage,
    tokens::{Name, Span},
    types::{Ty, Types},
};

pub(crate) struct Program {
    pub types: Types,
    /// What is declared at file scope, in source order.
    pub items: Vec<Item>,
    /// The first code at file scope that is left to the driver, and so is not among `items`.
    pub unread: Option<Span>,
    pub functions: Vec<Function>,
    pub variables: Vec<Variable>,
    pub bodies: Vec<Body>,
    pub expressions: Vec<Expr>,
    /// The arguments of calls, and the parts of vector literals.
    pub arguments: Vec<ExprId>,
    /// The initialisers of compound literals.
    pub initializers: Vec<Initializer>,
    /// The macros and enum constants whose value is the same on every device.
    pub constants: Vec<(Sym, Value)>,
    /// The macros and typedefs at file scope that name the same type on every device.
    pub aliases: Vec<(Sym, Ty)>,
}

id!(FunctionId of Function);
id!(VariableId of Variable);
id!(BodyId of Body);
id!(ExprId of Expr);
id!(InitializerId of Initializer);

#[derive(Clone, Copy)]
pub(crate) enum Item {
    Function(FunctionId),
    Variable(VariableId),
}

/// One declaration of a function, with what it inherits from those before it.
pub(crate) struct Function {
    pub name: Name,
    /// From its first specifier to the end of its declarator.
    pub head: Span,
    /// The start of the declaration before it.
    pub earlier: Option<Pos>,
    pub result: Ty,
    pub parameters: Vec<VariableId>,
    /// Whether a call must match `parameters`.
    pub is_exact: bool,
    pub storage: Storage,
    pub is_overloadable: bool,
    pub work_group_size: WorkGroupSize,
    /// The attributes that only a driver acts on.
    pub other_attributes: Vec<Span>,
    /// What the host's view of it depends on, not counting the insides of the types that it names.
    pub dep: Dep,
    /// What the types in its signature depend on.
    pub type_dep: Dep,
    pub definition: Definition,
}

/// What `reqd_work_group_size` says.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum WorkGroupSize {
    #[default]
    Any,
    Fixed([u32; 3]),
    /// It depends on a run-time define.
    ChosenAtLoad,
    /// It has a name that only a driver knows.
    Unknown,
    /// It is not three positive constants.
    Invalid,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Definition {
    /// This declaration is a prototype.
    Absent,
    Unread,
    Body(BodyId),
}

pub(crate) struct Variable {
    /// `None` for a parameter without a name.
    pub name: Option<Name>,
    /// From its first specifier to the end of its declarator.
    pub span: Span,
    /// The index of the first token that names its type.
    pub type_at: u32,
    /// As it is declared, but with a parameter's array turned into a pointer, and with the length
    /// that an initialiser gives an array.
    pub ty: Ty,
    pub scope: Scope,
    pub storage: Storage,
    /// The value of its attribute `aligned`.
    pub aligned: Option<u64>,
    pub initializer: Option<Initializer>,
    /// What its type depends on.
    pub type_dep: Dep,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Scope {
    File,
    Parameter,
    Block,
}

/// The braces, designators and values of an initialiser as they are written, with each value
/// converted to the type of the part that it initialises.
pub(crate) type Initializer = Vec<InitializerItem>;

#[derive(Clone, Copy)]
pub(crate) enum InitializerItem {
    Open,
    Close,
    Member(Sym),
    Index(u64),
    Value(ExprId),
    /// Something that is left to the driver.
    Unknown,
}

/// The statements between a pair of braces, starting with the block itself.
pub(crate) struct Body {
    pub statements: Vec<Statement>,
}

impl Body {
    /// A statement has the same index as in the syntax tree.
    pub fn get(&self, id: StatementId) -> &Statement {
        &self.statements[id.0 as usize]
    }

    /// The statements directly inside `outer`.
    pub fn inside(&self, outer: StatementId) -> Vec<StatementId> {
        let (mut found, mut id) = (Vec::new(), StatementId(outer.0 + 1));
        while id != self.get(outer).next {
            found.push(id);
            id = self.get(id).next;
        }
        found
    }
}

pub(crate) struct Statement {
    pub span: Span,
    /// The first statement after this one that is not inside it.
    pub next: StatementId,
    pub kind: StatementKind,
}

pub(crate) enum StatementKind {
    Empty,
    /// It has no items if it declares only types.
    Declaration(Vec<Item>),
    Expression(ExprId),
    Block,
    /// One statement is inside it, or two with `else`.
    If(ExprId),
    While(ExprId),
    Do(ExprId),
    For(Box<ForHeader>),
    Switch(ExprId),
    /// Labels hold the statement that they label.
    Case(Case),
    Default,
    Label(Name),
    Goto(Name),
    Break,
    Continue,
    Return(Option<ExprId>),
    Unknown,
}

pub(crate) struct ForHeader {
    /// Empty, a declaration or an expression.
    pub start: StatementKind,
    pub condition: Option<ExprId>,
    pub step: Option<ExprId>,
}

#[derive(Clone, Copy)]
pub(crate) struct Case {
    pub first: ExprId,
    /// The end of GNU's range.
    pub last: Option<ExprId>,
    /// The value of `first`, if it is the same in every build.
    pub value: Option<Value>,
}

#[derive(Clone, Copy)]
pub(crate) struct Expr {
    pub kind: ExprKind,
    /// The type of a place has its address space, if that is not the generic one.
    pub ty: Ty,
    pub span: Span,
}

/// A run of [`Program::arguments`].
#[derive(Clone, Copy)]
pub(crate) struct Arguments {
    pub first: u32,
    pub count: u32,
}

#[derive(Clone, Copy)]
pub(crate) enum ExprKind {
    Unknown,
    /// A literal, an enum constant, or the result of `sizeof` or its kin, with what the value
    /// depends on. With a dependence, it holds only for the build that was read.
    Constant(Value, Dep),
    /// The tokens of its span: strings, a `half` literal, or a constant that the driver defines.
    Verbatim,

    // Places, which name memory without reading it.
    Variable(VariableId),
    Dereference(ExprId),
    /// An element of an array or a vector, or what a pointer plus an integer points to.
    Index {
        base: ExprId,
        index: ExprId,
    },
    /// By its index among the members of its struct or union. A place if `base` is one.
    Member {
        base: ExprId,
        member: u32,
    },
    /// The components of a vector, four bits each from the lowest on. A place if `base` is one.
    Swizzle {
        base: ExprId,
        components: u64,
    },
    CompoundLiteral(InitializerId),

    // The implicit conversions.
    /// Reads a place.
    Load(ExprId),
    /// Turns an array into a pointer to its first element.
    Decay(ExprId),
    /// Converts a value to the type of this expression; from a scalar, to each component.
    Convert(ExprId),

    Cast(ExprId),
    AddressOf(ExprId),
    /// `+`, `-`, `~` or `!`.
    Unary(Sym, ExprId),
    /// `++` or `--` on a place.
    Step {
        operator: Sym,
        place: ExprId,
        is_postfix: bool,
    },
    /// Any binary operator but an assignment, with both operands converted to the type that it
    /// works on. Those of shifts, `&&`, `||`, `,` and pointer arithmetic may differ.
    Binary(Sym, ExprId, ExprId),
    /// With `=`, `value` has the type of `place`. With `+=` and its kin it has the type that the
    /// operator works on, to which the old value is converted, and from which the result is.
    Assign {
        operator: Sym,
        place: ExprId,
        value: ExprId,
    },
    Conditional {
        condition: ExprId,
        yes: ExprId,
        no: ExprId,
    },
    Call(Callee, Arguments),
    VectorLiteral(Arguments),
    /// GNU's `({ ... })`.
    Statements(BodyId),
}

#[derive(Clone, Copy)]
pub(crate) enum Callee {
    Function(FunctionId),
    BuiltIn(Sym),
}

impl Program {
    pub fn new() -> Self {
        Self {
            types: Types::new(),
            items: Vec::new(),
            unread: None,
            functions: Vec::new(),
            variables: Vec::new(),
            bodies: Vec::new(),
            expressions: Vec::new(),
            arguments: Vec::new(),
            initializers: Vec::new(),
            constants: Vec::new(),
            aliases: Vec::new(),
        }
    }

    pub fn arguments(&self, run: Arguments) -> &[ExprId] {
        &self.arguments[run.first as usize..][..run.count as usize]
    }
}
