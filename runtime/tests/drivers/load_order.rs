//! Which baked binary reaches which device. The fake driver names its kernel after the bytes.

use clbake::{Context, Device};
use clbake_bundle::{Entry, SpirvVersion, Target};

use crate::{
    child::{assert_has, files},
    embed::{bundle, embed, entry, load},
};

fn loaded(entries: Vec<Entry<'static>>) -> clbake::Result<String> {
    let source = std::env::var_os("WITH_SOURCE").map(|_| "source");
    let context = Context::from_devices(&Device::all()?)?;
    let program = load(&context, embed(source, bundle(entries)), &[])?;
    Ok(format!(
        "{}: {}",
        program.kernel_names().join(" "),
        program.origin()
    ))
}

fn on(platforms: &str) -> [(&str, &str); 1] {
    [("TEST_DRIVER_PLATFORMS", platforms)]
}

const SPIRV: Target = Target::Spirv(SpirvVersion { major: 1, minor: 2 });

#[test]
fn nvidia_gets_its_cubin_or_else_the_closest_ptx() {
    let child = child!(|| loaded(vec![
        entry(Target::Cubin(70), b"foreign"),
        entry(Target::Cubin(80), b"cubin80"),
        entry(Target::Cubin(90), b"cubin90"),
        entry(Target::Ptx(80), b"ptx80"),
        entry(Target::Ptx(90), b"ptx90"),
    ]));
    let child = child.on_fake("NVIDIA CUDA=sm90");
    assert_eq!(child.run(), "cubin90: baked (nvidia:sm_90 cubin)");
    assert_eq!(
        child.run_with(&[("TEST_DRIVER_VERSION", "2.0")]),
        child.run()
    );
    assert_eq!(
        child.run_with(&on("NVIDIA CUDA=sm86")),
        "cubin80: baked (nvidia:sm_80 cubin)"
    );
    assert_eq!(
        child.run_with(&on("NVIDIA CUDA=sm120")),
        "ptx90: baked (nvidia:sm_90 PTX; no machine code is baked for this device)"
    );
    assert_has(
        child.run_with(&on("NVIDIA CUDA=sm80,sm90")),
        "cubin80 cubin90: baked",
    );
    assert_has(
        child.run_with(&on("NVIDIA CUDA=sm80,sm120")),
        "ptx80 ptx90: baked",
    );
    assert!(files(&child.path("cache")).is_empty());

    let old = child.run_with(&on("NVIDIA CUDA=sm61"));
    assert_has(
        &old,
        "NotBaked: cannot load `demo`, which is binary-only: not baked for sm61",
    );
    assert_has(
        &old,
        "or `cargo clbake bake --for nvidia:sm_61` on any machine",
    );
    assert_has(child.run_with(&on("rusticl=sm70")), "NotBaked: ");
}

#[test]
fn a_refused_cubin_falls_back_to_ptx_and_that_to_source() {
    let child = child!(|| loaded(vec![
        entry(Target::Cubin(80), b"refused"),
        entry(Target::Cubin(90), b"refused"),
        entry(Target::Ptx(80), b"unbuildable"),
        entry(Target::Ptx(90), b"ptx90"),
    ]));
    let child = child.on_fake("NVIDIA CUDA=sm90");
    assert_eq!(
        child.run(),
        "ptx90: baked (nvidia:sm_90 PTX; the baked nvidia:sm_90 cubin was refused: \
         clCreateProgramWithBinary failed with CL_INVALID_BINARY (-42))"
    );
    let child = child.on_fake("NVIDIA CUDA=sm80");
    let refusal = "the baked nvidia:sm_80 PTX was refused: clBuildProgram failed";
    let error = child.run_with(&[("TEST_DRIVER_LOG", "ptxas fatal: unsupported version")]);
    assert_has(&error, "NotBaked: ");
    assert_has(&error, refusal);
    assert_has(&error, "ptxas fatal: unsupported version");

    let child = child.set("WITH_SOURCE", "1");
    let first = child.run();
    assert_has(&first, "from_source: source (");
    assert_has(&first, refusal);
    let second = child.run();
    assert_has(&second, "from_source: cache (");
    assert!(
        !second.contains(refusal),
        "the cache comes before portable code"
    );
}

#[test]
fn spirv_is_compiled_once_and_only_where_it_is_reported() {
    let child = child!(|| loaded(vec![entry(
        SPIRV,
        std::env::var("MODULE").unwrap().as_bytes()
    )]));
    let child = child.on_fake("A=spirv").set("MODULE", "one");
    assert_has(child.run(), "compiled_one: baked (SPIR-V 1.2;");
    assert_has(
        child.run(),
        "compiled_one: cache (compiled from baked SPIR-V 1.2;",
    );
    assert_has(child.run_with(&[("MODULE", "two")]), "compiled_two: baked");

    let child = child.set("MODULE", "foreign");
    for platforms in ["A=cpu", "A=spirv cl12", "A=spirv,cpu"] {
        assert_has(child.run_with(&on(platforms)), "NotBaked: ");
    }
}

#[test]
fn a_binary_with_limits_beats_source_only_where_there_is_no_compiler() {
    let child = child!(|| {
        let mut limited = entry(Target::Cubin(90), b"limited");
        limited.limits.no_global_offset = true;
        loaded(vec![limited])
    });
    let child = child.on_fake("NVIDIA CUDA=sm90").set("WITH_SOURCE", "1");
    assert_has(
        child.run(),
        "from_source: source (the baked nvidia:sm_90 cubin cannot do all",
    );
    assert_has(
        child.run_with(&on("NVIDIA CUDA=sm90 nocompiler")),
        "limited: baked",
    );
}
