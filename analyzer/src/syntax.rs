//! The syntax tree: what the program says, before any type or value is worked out.
//!
//! C cannot be parsed without knowing which names are types, so each use of a name already points
//! to its declaration.
//!
//! Declarations nest only through brackets, whose depth is limited, so they own their parts and
//! can be walked by recursion. Operators and statements form chains of any length, so they lie in
//! lists, in an order in which a plain loop can visit them.

use clbake_frontend::symbol::Sym;

use crate::{
    arena::id,
    tokens::{Name, Span},
    types::{Qualifiers, TypeKind},
};

#[derive(Default)]
pub(crate) struct Syntax {
    /// The declarations and function definitions at file scope that could be read.
    pub declarations: Vec<Declaration>,
    /// The first code at file scope that could not.
    pub unread: Option<Span>,
    /// The macros that expand to one expression or one type.
    pub macros: Vec<(Sym, TypeOrExpression)>,
    /// The names of all the macros that were tried as one.
    pub macro_names: Vec<Sym>,
    pub nodes: Vec<Node>,
    pub type_names: Vec<TypeName>,
    pub bodies: Vec<Body>,
    pub compound_literals: Vec<CompoundLiteral>,
    pub offsets: Vec<OffsetOf>,
    pub bindings: Vec<Binding>,
    pub tags: Vec<Tag>,
    /// The token of the first syntax error, from which on the tree may not say what was meant.
    pub first_error: Option<u32>,
}

id!(TypeNameId of TypeName);
id!(BodyId of Body);
id!(StatementId of Statement);
id!(CompoundLiteralId of CompoundLiteral);
id!(OffsetOfId of OffsetOf);
id!(BindingId of Binding);
id!(TagId of Tag);

/// One declaration of a variable, function, typedef or enum constant.
#[derive(Clone, Copy)]
pub(crate) struct Binding {
    pub name: Name,
    /// The declaration of the same name before it in the same scope.
    pub earlier: Option<BindingId>,
}

/// One struct, union or enum, however often it is named.
#[derive(Clone, Copy)]
pub(crate) struct Tag {
    /// `struct`, `union` or `enum`.
    pub keyword: Sym,
    pub name: Option<Name>,
    /// Whether it was first named in a parameter list, outside which it does not exist.
    pub in_prototype: bool,
    pub has_body: bool,
    /// Whether its body is in a declaration that could not be read.
    pub is_unread: bool,
    /// Another definition of its name before it in the same scope.
    pub earlier: Option<Name>,
}

pub(crate) struct Declaration {
    pub specifiers: Specifiers,
    pub declared: Vec<Declared>,
}

/// One of the names that a declaration declares.
pub(crate) struct Declared {
    pub binding: BindingId,
    pub declarator: Declarator,
    pub definition: Definition,
}

impl Declared {
    pub fn span(&self) -> Span {
        self.declarator.span.with_gap_before()
    }
}

pub(crate) enum Definition {
    None,
    Initializer(Initializer),
    Body(BodyId),
    /// A body or an initialiser that is left to the driver.
    Unread,
}

pub(crate) struct Specifiers {
    pub span: Span,
    pub base: BaseType,
    /// The index of the first token that names the type.
    pub base_at: u32,
    pub qualifiers: Qualifiers,
    pub storage: Storage,
    pub attributes: Vec<Attribute>,
    /// A keyword that contradicts one before it.
    pub conflict: Option<Name>,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Storage {
    pub is_typedef: bool,
    pub is_kernel: bool,
    pub is_static: bool,
    pub is_extern: bool,
    pub is_inline: bool,
}

pub(crate) enum BaseType {
    BuiltIn(TypeKind),
    Typedef(BindingId),
    Tagged(Box<Tagged>),
    TypeOf(TypeOrExpression),
}

#[derive(Clone, Copy)]
pub(crate) enum TypeOrExpression {
    Type(TypeNameId),
    Expression(Expression),
}

/// From `struct`, `union` or `enum` to the end of the attributes after its body, if it has one.
pub(crate) struct Tagged {
    pub span: Span,
    pub keyword: Sym,
    pub tag: TagId,
    pub attributes: Vec<Attribute>,
    /// The type after the `:` of an enum.
    pub underlying: Option<Specifiers>,
    /// The braces, and what is in them.
    pub body: Option<(Span, TaggedBody)>,
}

pub(crate) enum TaggedBody {
    Members(Vec<MemberDeclaration>),
    Enumerators(Vec<Enumerator>),
}

pub(crate) struct MemberDeclaration {
    pub specifiers: Specifiers,
    /// Each with whether it is a bit-field. An anonymous struct or union has none.
    pub declarators: Vec<(Declarator, bool)>,
    /// The index of the token that ends it.
    pub end: u32,
}

pub(crate) struct Enumerator {
    pub span: Span,
    pub binding: BindingId,
    pub value: Option<Expression>,
}

pub(crate) struct Declarator {
    pub span: Span,
    pub name: Option<Name>,
    /// From the name outwards: `*a[2]` is an array, then a pointer.
    pub derivations: Vec<Derivation>,
    pub attributes: Vec<Attribute>,
}

pub(crate) enum Derivation {
    /// With the pointer's own qualifiers.
    Pointer(Qualifiers),
    /// With the length, and the span of the brackets.
    Array(Option<Expression>, Span),
    Function(Parameters),
}

pub(crate) struct Parameters {
    pub list: Vec<Parameter>,
    /// Whether a call must match `list`: there is no `...`, and the style is not that from before
    /// prototypes.
    pub is_exact: bool,
}

pub(crate) struct Parameter {
    pub type_name: TypeName,
    pub binding: Option<BindingId>,
}

pub(crate) struct TypeName {
    pub specifiers: Specifiers,
    pub declarator: Declarator,
}

impl TypeName {
    pub fn span(&self) -> Span {
        self.specifiers.span.to(self.declarator.span)
    }
}

pub(crate) struct Attribute {
    /// The name and the operands.
    pub span: Span,
    pub kind: AttributeKind,
}

pub(crate) enum AttributeKind {
    Packed,
    /// Also `_Alignas`.
    Aligned(Option<TypeOrExpression>),
    WorkGroupSize(Box<[Expression; 3]>),
    VectorWidth(Expression),
    /// One that makes a type which only the driver knows, such as `vector_size`.
    OtherType,
    /// One that names an address space.
    AddressSpace,
    Overloadable,
    Other,
}

/// An initialiser, as the sequence of its braces, designators and values.
pub(crate) struct Initializer {
    pub span: Span,
    pub items: Vec<InitializerItem>,
}

#[derive(Clone, Copy)]
pub(crate) enum InitializerItem {
    /// With the index of the `{`.
    Open(u32),
    Close,
    Member(Name),
    Index(Expression),
    /// GNU's `[first ... last]`.
    Range,
    Value(Expression),
}

pub(crate) struct CompoundLiteral {
    pub ty: TypeNameId,
    pub initializer: Initializer,
}

pub(crate) struct OffsetOf {
    pub ty: TypeNameId,
    /// Members and indices.
    pub path: Vec<InitializerItem>,
}

/// An expression: a run of [`Syntax::nodes`] in which each node follows its operands.
#[derive(Clone, Copy)]
pub(crate) struct Expression {
    pub span: Span,
    pub first_node: u32,
    pub node_count: u32,
}

#[derive(Clone, Copy)]
pub(crate) struct Node {
    /// Its own tokens: an operator, or brackets with what is in them.
    pub span: Span,
    pub kind: NodeKind,
}

#[derive(Clone, Copy)]
pub(crate) enum NodeKind {
    // Without operands.
    /// A number, a character, `true` or `false`.
    Literal,
    Strings,
    Name(BindingId),
    /// A standard function or constant.
    BuiltIn,
    /// A name that only a driver may know.
    UnknownName,
    /// Tokens that are left to the driver, such as a block or a call of a vendor's function.
    Unread,
    /// `sizeof`, `__alignof__` or `vec_step` of a type.
    Measure(Sym, TypeNameId),
    OffsetOf(OffsetOfId),
    CompoundLiteral(CompoundLiteralId),
    /// GNU's `({ ... })`.
    Statements(BodyId),

    // With one operand.
    Parentheses,
    Prefix(Sym),
    Postfix(Sym),
    Cast(TypeNameId),
    /// `.` or `->`, and a name.
    Member(Sym),

    // With two.
    Binary(Sym),
    Index,
    /// GNU's `a ?: b`.
    OrElse,

    // With more.
    Conditional,
    /// The function, and this many arguments.
    Call(u32),
    /// `(float4)(a, b)`, with this many parts.
    VectorLiteral(TypeNameId, u32),
}

/// The statements between a pair of braces, in source order, starting with the block itself.
pub(crate) struct Body {
    pub statements: Vec<Statement>,
}

pub(crate) struct Statement {
    pub span: Span,
    /// The first statement after this one that is not inside it.
    pub next: StatementId,
    pub kind: StatementKind,
}

/// The statements inside one follow it in its [`Body`].
pub(crate) enum StatementKind {
    Empty,
    Declaration(Box<Declaration>),
    Expression(Expression),
    Block,
    /// One statement is inside it, or two with `else`.
    If(Expression),
    While(Expression),
    /// The condition is `None` until the parser has reached it.
    Do(Option<Expression>),
    For(Box<ForHeader>),
    Switch(Expression),
    /// With the end of GNU's range, if it is one. Labels hold the statement that they label.
    Case(Expression, Option<Expression>),
    Default,
    Label(Name),
    Goto(Name),
    Break,
    Continue,
    Return(Option<Expression>),
    /// Inline assembly, or a computed `goto`.
    Unread,
}

pub(crate) struct ForHeader {
    /// Empty, a declaration or an expression.
    pub start: StatementKind,
    pub condition: Option<Expression>,
    pub step: Option<Expression>,
}
