clbake::cl_program!("ui/unproved.cl");

fn run(program: unproved::Program, values: &clbake::Buffer<u32>) -> clbake::Result<()> {
    let bins = &mut program.context().zeros(4)?;
    program.count()?.run(4, unproved::CountArgs { values, bins })?;
    program.talk()?.run_with_event(1, unproved::TalkArgs { n: 1 })?;
    Ok(())
}

fn main() {
    let _ = run;
}
