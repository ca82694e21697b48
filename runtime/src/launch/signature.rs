//! What generated code tells the runtime about a kernel.

/// What the macro has read of a kernel.
#[doc(hidden)]
#[derive(Debug)]
pub struct Signature {
    pub name: &'static str,
    pub params: &'static [&'static str],
    pub reqd_work_group_size: Option<[usize; 3]>,
    /// The index of each parameter that is a struct with padding at its end, and its size without.
    pub unpadded: &'static [(u32, usize)],
}
