clbake::cl_program!("kernels/vec_add.cl");

fn run(kernel: &mut vec_add::VecAddKernel, args: vec_add::VecAddArgs<'_>) -> clbake::Result<()> {
    kernel.launch(1, args)
}

fn main() {
    let _ = run;
}
