//! What the bounds analysis has proved of a kernel: the conditions under which a launch is safe.
//!
//! The conditions are a short program without branches. Each of its values has a *slot*: first
//! come the inputs, then the constants, and then the result of each step.

mod evaluate;

pub use evaluate::Failure;

/// The greatest global id plus one, in any dimension, that proofs reckon with.
pub const ID_LIMIT: u64 = (1 << 31) - 1;
/// The greatest local size, in any dimension, that proofs reckon with.
pub const GROUP_LIMIT: u64 = 1 << 15;

/// The result of the analysis for one kernel.
#[derive(Debug, Clone, PartialEq)]
pub struct Proof {
    /// The kernel's name.
    pub kernel: String,
    /// The values of run-time defines that it needs, each as its label, such as `TILE=16u`.
    pub defines: Vec<String>,
    /// Whether the kernel can be run.
    pub verdict: Verdict,
}

/// Whether a kernel can be run from safe code.
#[derive(Debug, Clone, PartialEq)]
pub enum Verdict {
    /// A launch takes the first of these plans whose conditions it meets. There is at least one.
    Runs(Vec<Plan>),
    /// It could be run if its program had guards.
    NeedsGuards(Reason),
    /// Guards would not help.
    Refused(Reason),
}

/// The first thing that stands in the way of a proof.
#[derive(Debug, Clone, PartialEq)]
pub struct Reason {
    /// `file:line:column`.
    pub place: String,
    /// A clause that follows the place, such as "uses `goto`".
    pub text: String,
}

impl std::fmt::Display for Reason {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {}", self.place, self.text)
    }
}

/// One way to run a kernel, with the conditions that make it safe.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Plan {
    /// The copy to launch; `None` for the kernel itself.
    pub guarded: Option<GuardedCopy>,
    /// What the conditions read of a launch.
    pub inputs: Vec<Input>,
    /// The numbers in the conditions.
    pub constants: Vec<i128>,
    /// Each reads only earlier slots.
    pub steps: Vec<Step>,
    /// How many of `steps` the values and limits of the conditions need. The others only tell
    /// whether a condition that has failed is reached.
    pub first_steps: u32,
    /// All must hold.
    pub conditions: Vec<Condition>,
    /// The parameters whose memory the proof takes to stay unchanged during the launch.
    pub unchanging: Vec<u32>,
    /// The parameters whose memory the kernel may write.
    pub written: Vec<u32>,
    /// The size of all private variables of one work-item, in all the calls that it makes.
    pub private_bytes: u64,
    /// Whether the size of a work-group matters, so that the driver cannot be left to choose it.
    pub needs_local_size: bool,
    /// The kernel's `reqd_work_group_size`, which the conditions take for granted.
    pub required_size: Option<[u32; 3]>,
}

/// A copy of a kernel that checks accesses as it runs. It is a kernel of the same program.
///
/// After the parameters of the original it takes one `ulong` for each of [`Self::sizes`], and then
/// a `global uint *` to a zeroed buffer of [`Self::report_bytes`]. A work-item whose check fails
/// writes the index of that check in [`Self::checks`], plus one, to the start of that buffer.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct GuardedCopy {
    /// The copy's name, which starts with [`Self::PREFIX`] and holds a hash of its text.
    pub name: String,
    /// The pointer parameters whose sizes in bytes it takes.
    pub sizes: Vec<u32>,
    /// The size of the buffer that it reports to.
    pub report_bytes: u64,
    /// For each check, what its failure means, such as "sum.cl:3:5 writes outside `out`".
    pub checks: Vec<String>,
}

impl GuardedCopy {
    /// How the names of all copies start.
    pub const PREFIX: &str = "clbake_guarded_";
}

/// A number that the host knows at a launch.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Input {
    /// An integer in the argument `param`: all of it, or a member or component.
    Argument {
        /// The parameter's index.
        param: u32,
        /// In bytes from the start of the argument.
        offset: u32,
        /// The integer's type.
        scalar: crate::Scalar,
    },
    /// The size in bytes of the buffer or local memory that this parameter is given.
    Bytes(u32),
    /// The size of this parameter's image along the coordinate with this index.
    ImageSize(u32, u8),
    /// The [`Edges`] of this parameter's sampler.
    Sampler(u32),
    /// The value of the run-time define with this name.
    Define(String),
    /// `get_work_dim()`.
    Dimensions,
    /// `get_global_size` of this dimension.
    GlobalSize(u8),
    /// `get_global_offset` of this dimension.
    GlobalOffset(u8),
    /// `get_local_size` of this dimension.
    LocalSize(u8),
}

/// What a sampler does with coordinates outside its image.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Edges {
    /// The result is undefined.
    Undefined = 0,
    /// Floating-point coordinates wrap round.
    Repeat = 1,
    /// All coordinates are safe.
    Clamp = 2,
}

/// An operation on the values of two slots.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Step(pub Operation, pub u32, pub u32);

/// An operation on unbounded integers.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "most variants are the usual operations")]
pub enum Operation {
    Add,
    Subtract,
    Multiply,
    /// Rounds down. A divisor below 1 counts as 1.
    Divide,
    Min,
    Max,
    And,
    Or,
    Xor,
    /// The count is taken modulo 64.
    ShiftLeft,
}

/// The demand that `value <= limit`, unless `reached` is negative. All three are slots.
#[derive(Debug, Clone, PartialEq)]
pub struct Condition {
    /// For an access, the end of what it may touch, or how far that is before the start.
    pub value: u32,
    /// For an access, the size of the memory, or zero.
    pub limit: u32,
    /// Negative if no work-item gets to this place.
    pub reached: u32,
    /// `file:line:column`.
    pub place: String,
    /// What could happen if the condition does not hold.
    pub risk: Risk,
}

/// What a [`Condition`] rules out.
#[derive(Debug, Clone, PartialEq)]
pub enum Risk {
    /// An access past the end.
    Overrun(Target),
    /// An access before the start.
    Underrun(Target),
    /// A clause that follows the place, such as "may divide by zero".
    Other(String),
}

/// What an access touches.
#[derive(Debug, Clone, PartialEq)]
pub struct Target {
    /// Whether the access writes.
    pub is_write: bool,
    /// The parameter or variable.
    pub name: String,
    /// What its size is counted in, such as "element" or "row".
    pub unit: String,
    /// How much of a condition's value and limit is one of those.
    pub unit_size: u64,
}
