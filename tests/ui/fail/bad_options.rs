use clbake::cl_program;

cl_program!();
cl_program!(mod a = []);
cl_program!(mod b = "kernels/vec_add.cl", includes = ["kernels"]);
cl_program!(mod c = "kernels/vec_add.cl", std = "CL1.2", std = "CL2.0");
cl_program!(mod d = "kernels/vec_add.cl", std = "1.2");
cl_program!(mod e = "kernels/vec_add.cl", check = "all");
cl_program!(mod f = "kernels/vec_add.cl", define(A = 4 * 16));
cl_program!(mod g = "kernels/vec_add.cl", define(A = float));
cl_program!(mod h = "kernels/vec_add.cl", define(A, A = 2));
cl_program!(mod i = "kernels/vec_add.cl", define("A B" = 1));
cl_program!(mod j = "kernels/vec_add.cl", variants(x(A), x(B)));
cl_program!(mod k = "kernels/vec_add.cl", runtime_define(A: usize));
cl_program!(mod l = "kernels/vec_add.cl", runtime_define(A: u8 in [256]));
cl_program!(mod m = "kernels/vec_add.cl", runtime_define(A: u8), options = "-DA=1");
cl_program!(mod n = "kernels/vec_add.cl", binary_only = "ship");
cl_program!(mod o = "ui/sized.cl", runtime_define(N: u32));

fn main() {
    let _ = (b::load, j::x::load);
}
