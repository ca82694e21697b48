#![deny(deprecated)]

clbake::cl_program!("ui/doubtful.cl", std = "CL2.0");
clbake::cl_program!(mod damaged = "kernels/vec_add.cl");

fn main() {}
