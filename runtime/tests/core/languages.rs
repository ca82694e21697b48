//! SPIR-V and C++ for OpenCL in the builder. Each runs, or is `Unsupported`.

use clbake::{Cache, Context, ErrorKind, OriginKind, Program, ProgramBuilder};
use tempfile::TempDir;

use crate::{
    answer::{SOURCE, context, run},
    child::assert_has,
};

/// A module whose kernel `answer` writes 7.
fn module(minor_version: u32, addressing: u32, memory_model: u32) -> Vec<u8> {
    let [void, int, pointer, signature, seven, kernel, out, entry] = [1, 2, 3, 4, 5, 6, 7, 8];
    let name = [*b"answ", *b"er\0\0"].map(u32::from_le_bytes);
    let instructions: [(u32, &[u32]); 15] = [
        (17, &[4]),                           // OpCapability Addresses
        (17, &[6]),                           // OpCapability Kernel
        (14, &[addressing, memory_model]),    // OpMemoryModel
        (15, &[6, kernel, name[0], name[1]]), // OpEntryPoint Kernel
        (19, &[void]),                        // OpTypeVoid
        (21, &[int, 32, 0]),                  // OpTypeInt
        (32, &[pointer, 5, int]),             // OpTypePointer CrossWorkgroup
        (33, &[signature, void, pointer]),    // OpTypeFunction
        (43, &[int, seven, 7]),               // OpConstant
        (54, &[void, kernel, 0, signature]),  // OpFunction
        (55, &[pointer, out]),                // OpFunctionParameter
        (248, &[entry]),                      // OpLabel
        (62, &[out, seven]),                  // OpStore
        (253, &[]),                           // OpReturn
        (56, &[]),                            // OpFunctionEnd
    ];
    let mut words = vec![0x0723_0203, 1 << 16 | minor_version << 8, 0, 9, 0];
    for (opcode, operands) in instructions {
        words.push((operands.len() as u32 + 1) << 16 | opcode);
        words.extend(operands);
    }
    clbake::bytemuck::cast_slice(&words).to_vec()
}

fn good_module() -> Vec<u8> {
    module(0, usize::BITS / 32, 2)
}

fn from_spirv(module: Vec<u8>) -> ProgramBuilder {
    // SAFETY: each module is valid, or has a fault that the builder finds.
    unsafe { Program::builder().spirv(module) }
}

#[test]
fn spirv_runs_and_is_cached_or_is_unsupported() {
    let (context, dir) = (Context::new().unwrap(), TempDir::new().unwrap());
    context.set_cache(Some(Cache::new(dir.path())));
    // SAFETY: the module is valid.
    let as_raw = unsafe { Program::builder().raw_binaries(vec![good_module()]) };
    let builders = [from_spirv(good_module()), as_raw];

    if context.device().il_version().unwrap_or_default().is_empty() {
        for builder in builders {
            let error = builder.build(&context).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Unsupported, "{error}");
            let program = builder.source(SOURCE).no_cache().build(&context).unwrap();
            assert_eq!(run(&program).unwrap(), 42);
            assert_has(program.origin(), "does not take SPIR-V");
        }
        return;
    }
    for (builder, origin) in builders
        .into_iter()
        .zip([OriginKind::Binary, OriginKind::Cache])
    {
        let program = builder.build(&context).unwrap();
        assert_eq!(
            (run(&program).unwrap(), program.origin().kind()),
            (7, origin)
        );
        Cache::flush();
    }
}

#[test]
fn a_module_that_cannot_work_never_reaches_the_driver() {
    let (context, good) = (context(), good_module());
    let refusal = |module| {
        let error = from_spirv(module).build(&context).unwrap_err();
        assert_eq!(error.call(), None, "{error}");
        error
    };
    assert_has(refusal(b"; SPIR-V\nOpCapability Kernel".into()), "spirv-as");
    assert_has(refusal(module(0, 0, 1)), "is for Vulkan");
    for len in 0..good.len() {
        assert_eq!(
            refusal(good[..len].into()).kind(),
            ErrorKind::InvalidArgument
        );
    }
    for module in [module(99, 2, 2), module(0, 3 - usize::BITS / 32, 2)] {
        assert_eq!(refusal(module).kind(), ErrorKind::Unsupported);
    }
}

#[test]
fn cpp_for_opencl_runs_or_is_unsupported() {
    let context = context();
    let guard = "#ifndef __OPENCL_CPP_VERSION__\n#error not C++\n#endif\n#if !defined(__cplusplus)\n#error not C++\n#endif\n";
    let source = include_str!("cpp.cl").replace("void k(", "void answer(");
    let builder = Program::builder()
        .source(guard)
        .source(source)
        .options("-cl-std=CLC++ -w");
    match builder.build(&context) {
        Ok(program) => {
            assert_eq!(run(&program).unwrap(), 42);
            let error = builder
                .clone()
                .source("int x = nowhere;")
                .build(&context)
                .unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Build, "{error}");
            assert_has(error, "nowhere");
        }
        Err(error) => {
            assert_eq!(error.kind(), ErrorKind::Unsupported, "{error}");
            assert_has(error, "does not have C++ for OpenCL");
            assert!(!context.device().platform().vendor().contains("Intel"));
        }
    }
    let error = builder
        .options("-cl-std=CL1.2")
        .build(&context)
        .unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Build, "{error}");
}
