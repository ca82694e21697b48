use clbake::cl_program;

cl_program!(mod a = "kernels/vec_add.cl", tune());
cl_program!(mod b = "kernels/vec_add.cl", runtime_define(N: u32), tune());
cl_program!(mod c = "kernels/vec_add.cl", runtime_define(N: u32 in [1, 2]), tune(default(N = 3)));
cl_program!(mod d = "kernels/vec_add.cl", runtime_define(N: u32 in [1, 2]), tune(default(N = 1), only = "N > 1"));
cl_program!(mod e = "kernels/vec_add.cl", runtime_define(N: u32 in [1, 2]), tune(only = "N > 2"));
cl_program!(mod f = "kernels/vec_add.cl", runtime_define(N: u32 in [1, 2]), tune(only = "M > 2"));
cl_program!(mod g = "kernels/vec_add.cl", runtime_define(X: f32 in [1.0, 2.0]), tune(only = "X > 1"));
cl_program!(mod h = "kernels/vec_add.cl", runtime_define(N: u32 in [1, 2]), tune(budget = 5));
cl_program!(mod i = "kernels/vec_add.cl", runtime_define(N: u32 in [1, 2]), tune = true);

fn main() {}
