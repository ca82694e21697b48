//! Generated code needs no prelude and no crate named `clbake`, and trips no lint.

#![no_implicit_prelude]
#![forbid(missing_docs, unsafe_code)]
#![deny(warnings, missing_debug_implementations, unused_qualifications, unreachable_pub)]

extern crate clbake as gpu;
extern crate std as clbake;

gpu::cl_program!(pub mod layout = "cases/layout.cl");
gpu::cl_program!(pub mod signatures = "cases/signatures.cl", runtime_define(N: u8), reload = true);
gpu::cl_program! {
    pub mod family = "cases/signatures.cl",
    variants(a(BIAS = 0), b { requires = "cl_khr_fp64" }),
    runtime_define(F: flag, T: text),
    generic = true,
    reload = cfg(debug_assertions),
}
gpu::cl_program!(pub mod layouts = "cases/layout.cl", variants(a, b), generic = true, reload = false);
gpu::cl_program! {
    pub mod tuned = "cases/layout.cl",
    variants(a, b),
    generic = true,
    runtime_define(N: i8 in [-1, 1], X: f32 in [0.5], B: bool, F: flag, T: text in ["1"]),
    tune(),
}
gpu::cl_program!(mod unchecked = "cases/error_undeclared.cl", check = "interface");

fn main() {
    clbake::assert_eq!(signatures::consts::MODE_SCALE, 4);
}
