//! A kernel whose result shows which program ran.

use clbake::{Context, Program, args};

/// Writes 42.
pub const SOURCE: &str = "kernel void answer(global int* out) { out[get_global_id(0)] = 42; }";

/// Writes the macro `VALUE`.
pub const TEMPLATE: &str = "kernel void answer(global int* out) { out[get_global_id(0)] = VALUE; }";

/// A context that leaves the user's cache alone.
pub fn context() -> Context {
    let context = Context::new().unwrap();
    context.set_cache(None);
    context
}

/// What the program's kernel `answer` writes.
pub fn run(program: &Program) -> clbake::Result<i32> {
    let mut out = program.context().zeros::<i32>(1)?;
    // SAFETY: the one work-item writes the one element.
    unsafe { program.kernel("answer")?.launch(1, args![&mut out])? };
    Ok(out.to_vec()?[0])
}

/// Such as `42 from cache`.
pub fn outcome(program: &Program) -> clbake::Result<String> {
    Ok(format!("{} from {}", run(program)?, program.origin()))
}
