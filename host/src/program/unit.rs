//! Source that is compiled apart, and linked into programs.

use std::{fmt, sync::Arc};

use clbake_bundle::Digest;
use clbake_frontend::Flat;
use clbake_lean::Collect;

use super::{
    BuildLog,
    driver::{self, Built},
    load::Load,
};
use crate::{error::Result, ffi::OwnedProgram, queue::Context};

/// Source that is compiled and not yet linked; from [`ProgramBuilder::compile`](crate::ProgramBuilder::compile).
///
/// It has its own defines, options and `static` names, and can be linked into any number of programs
/// of its context. Cheap to clone.
///
/// ```
/// use clbake::{Context, Program};
///
/// let ctx = Context::new()?;
/// let library = Program::builder().source("int twice(int x) { return 2 * x; }").compile(&ctx)?;
/// let program = Program::builder()
///     .source("int twice(int x); kernel void answer(global int *out) { *out = twice(21); }")
///     .link(&library)
///     .build(&ctx)?;
/// assert_eq!(program.kernel_names(), ["answer"]);
/// # Ok::<(), clbake::Error>(())
/// ```
#[derive(Clone)]
pub struct CompiledUnit(Arc<Inner>);

struct Inner {
    // Fields drop in order, and the unit goes before its context.
    handle: OwnedProgram,
    logs: Vec<BuildLog>,
    name: String,
    input_hash: Digest,
    context: Context,
}

impl CompiledUnit {
    /// What the driver said, for each device of the context.
    #[inline]
    pub fn build_logs(&self) -> &[BuildLog] {
        &self.0.logs
    }

    #[inline]
    pub(super) fn compile(load: &Load<'_>, flat: &Flat) -> Result<Self> {
        let (handle, logs) = driver::compile_unit(load.context, flat, load.options)?;
        Ok(Self(Arc::new(Inner {
            handle,
            logs,
            name: load.name.to_owned(),
            input_hash: load.input_hash(&[flat.text.as_bytes()]),
            context: load.context.clone(),
        })))
    }

    /// Links `units`, of which there is at least one, and which all belong to one context.
    #[inline]
    pub(super) fn link(units: &[&Self]) -> Result<Built> {
        let handles = units.iter().map_vec(|unit| &unit.0.handle);
        driver::link(units[0].context(), &handles, units[0].build_logs())
    }

    #[inline]
    pub(super) fn context(&self) -> &Context {
        &self.0.context
    }

    #[inline]
    pub(super) fn input_hash(&self) -> &Digest {
        &self.0.input_hash
    }
}

impl fmt::Debug for CompiledUnit {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CompiledUnit")
            .field("name", &self.0.name)
            .finish_non_exhaustive()
    }
}
