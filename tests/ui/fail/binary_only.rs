use clbake::cl_program;

cl_program!(mod unbaked = "kernels/vec_add.cl", binary_only = cfg(all()));
cl_program!(mod damaged = "kernels/vec_add.cl", binary_only = true);
cl_program!(mod open = "kernels/vec_add.cl", runtime_define(N: u32), binary_only = true);
cl_program!(mod gone = "kernels/gone.cl", binary_only = true);

fn main() {}
