//! What a guarded copy of a kernel must check: all that the analysis hands to the printer.

use std::collections::HashMap;

use crate::typed::{ExprId, FunctionId, VariableId};

/// An index into [`Guards::calls`].
pub(crate) type CallId = u32;

/// The checks that make one plan of one kernel safe.
pub(crate) struct Guards {
    /// The kernel comes first, and each other call after the one that makes it. A function that is
    /// called from two places is here twice, as its pointers may point to other objects.
    pub calls: Vec<Call>,
    /// The private variables that may be read before they are set. They must start as zeros.
    pub cleared: Vec<Object>,
    /// Whether signed `+`, `-`, `*`, `++`, `--` and negation must wrap round, on scalars and
    /// vectors.
    pub wraps: bool,
}

/// One function, as one chain of calls reaches it.
pub(crate) struct Call {
    /// The declaration that has the body.
    pub function: FunctionId,
    /// What each of its call expressions calls. One that is missing here is never evaluated.
    pub callees: HashMap<ExprId, CallId>,
    pub checks: HashMap<ExprId, Check>,
}

/// A piece of memory that a pointer can point into.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Object {
    /// The buffer or local memory that the kernel's parameter with this index is given.
    Argument(u32),
    /// A variable or parameter of that call, in any address space. The call is 0 at file scope.
    Variable(CallId, VariableId),
    /// Where `NULL` points. It has no bytes.
    Null,
}

/// A check of one expression. If it fails, a write does nothing and a read gives zeros.
#[derive(Clone, PartialEq)]
pub(crate) struct Check {
    pub kind: CheckKind,
    /// Whether a compiler might compute the checked value anew for its use, and get another result.
    /// It must then pass through a `volatile` variable before the check.
    pub is_erratic: bool,
    /// What a failure means, such as "sum.cl:3:5 writes outside `out`".
    pub message: String,
}

#[derive(Clone, PartialEq)]
pub(crate) enum CheckKind {
    /// On a `Dereference`, or an `Index` of a pointer, that is read or written, whole or in part.
    /// The whole pointee must be valid.
    Pointee(Extent),
    /// On an `Index` of an array or a vector: the index must be below this length.
    Subscript(u64),
    /// On a call of a built-in that goes through a pointer, such as `vload4` or `atomic_add`.
    BuiltIn {
        /// The index of the pointer among the arguments.
        pointer: usize,
        /// The index of the argument that moves the pointer, and the bytes that it counts in.
        offset: Option<(usize, u64)>,
        extent: Extent,
    },
    /// On a `Binary` or an `Assign` that divides integers. A divisor of zero, or of -1 for the least
    /// signed number, must be replaced by 1. OpenCL C allows any result, so this is not reported.
    Divisor,
    /// On a call that reads or writes an image at integer coordinates, which must be inside it.
    Pixel,
}

/// So many bytes, at a multiple of `align`, that must lie within one of `objects`.
#[derive(Clone, PartialEq)]
pub(crate) struct Extent {
    pub objects: Vec<Object>,
    pub size: u64,
    pub align: u64,
}
