#![deny(deprecated)]

use clbake::cl_program;

// Run-time defines that would change a Rust type.
cl_program!(mod a = "ui/family.cl", runtime_define(N: u32 in [64, 256]));
cl_program!(mod b = "ui/family.cl", runtime_define(N: u32));
cl_program!(mod c = "ui/family.cl", runtime_define(EXTRA: flag));
cl_program!(mod d = "ui/family.cl", runtime_define(N: u8), configs = [(N = 1), (N = 101)]);
cl_program!(mod e = "ui/family.cl", runtime_define(VW: u32 in [1, 4]));

// Warnings.
cl_program!(mod f = "ui/family.cl", runtime_define(LONGER: bool));
cl_program!(mod g = "ui/family.cl", variants(fast(options = "-cl-mad-enable")));
cl_program!(mod h = "ui/family.cl", variants(short, long(LONGER)), generic = true);

// Mistakes in the options.
cl_program!(mod i = "ui/family.cl", generic = true);
cl_program!(mod j = "ui/family.cl", variants(x(requires = ["cl_khr_fp64"])));
cl_program!(mod k = "ui/family.cl", variants(x { check = "interface" }));
cl_program!(mod l = "ui/family.cl", requires = ["cl_khr_fp64 cl_khr_fp16"]);
cl_program!(mod m = "ui/family.cl", runtime_define(A: u8, B: u8), configs = [(A = 1)]);
cl_program!(mod n = "ui/family.cl", runtime_define(A: u8), configs = [(A = 1, C = 2)]);
cl_program!(mod o = "ui/family.cl", runtime_define(A: text in ["/* open"]));
cl_program!(mod p = concat!(env!("NO_SUCH_VARIABLE"), "/k.cl"));
cl_program!(mod q = stringify!(k.cl));

fn main() {}
