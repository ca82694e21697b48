//! Random structs and unions have the layout that a real device gives them.

use opencl3::{
    command_queue::CommandQueue,
    context::Context,
    device::{CL_DEVICE_TYPE_ALL, Device},
    kernel::{ExecuteKernel, Kernel},
    memory::{Buffer, CL_MEM_COPY_HOST_PTR},
    platform::get_platforms,
    program::Program,
    types::CL_BLOCKING,
};

use crate::{assert_none, cases, records::Case};

#[test]
fn layouts_match_the_device() {
    let cases = cases(100, Case::new);
    let mut claims = Vec::new();
    for case in &cases {
        let values = case.claims().values.into_iter();
        claims.extend(values.map(|(expression, value)| (case, expression, value)));
    }
    let declarations: String = cases.iter().map(|case| case.source.as_str()).collect();
    let expressions: Vec<_> = claims.iter().map(|claim| claim.1.as_str()).collect();
    let reported = evaluate(&declarations, &expressions).unwrap();

    let mut differences = Vec::new();
    for ((case, expression, ours), theirs) in claims.iter().zip(reported) {
        if *ours != theirs {
            let source = &case.source;
            differences.push(format!("{source}{expression} is {theirs}, not {ours}"));
        }
    }
    assert_none(differences);
}

/// Runs a kernel that reports the value of each constant expression.
fn evaluate(declarations: &str, expressions: &[&str]) -> opencl3::Result<Vec<u64>> {
    let source = format!(
        "{declarations}
        constant ulong values[] = {{ {} }};
        kernel void run(global ulong *out) {{ out[get_global_id(0)] = values[get_global_id(0)]; }}",
        expressions.join(",\n")
    );
    run(&source, expressions.len(), expressions.len())
}

/// Runs the kernel `run` of `source` on a buffer of `results` zeros, within which it must stay.
pub fn run(source: &str, work_items: usize, results: usize) -> opencl3::Result<Vec<u64>> {
    let context = Context::from_device(&first_device())?;
    let queue = CommandQueue::create_default(&context, 0)?;
    let program = Program::create_and_build_from_source(&context, source, "-cl-std=CL1.2 -w")
        .unwrap_or_else(|log| panic!("{log}"));
    let kernel = Kernel::create(&program, "run")?;

    let mut values = vec![0; results];
    // SAFETY: the buffer is a copy of `values`, the tests' kernels stay within it, and the read blocks.
    unsafe {
        let out = Buffer::create(
            &context,
            CL_MEM_COPY_HOST_PTR,
            results,
            values.as_mut_ptr().cast(),
        )?;
        ExecuteKernel::new(&kernel)
            .set_arg(&out)
            .set_global_work_size(work_items)
            .enqueue_nd_range(&queue)?;
        queue.enqueue_read_buffer(&out, CL_BLOCKING, 0, &mut values, &[])?;
    }
    Ok(values)
}

fn first_device() -> Device {
    get_platforms()
        .unwrap_or_default()
        .iter()
        .flat_map(|platform| platform.get_devices(CL_DEVICE_TYPE_ALL).unwrap_or_default())
        .map(Device::new)
        .next()
        .expect("no OpenCL device; install the Debian package `pocl-opencl-icd`")
}
