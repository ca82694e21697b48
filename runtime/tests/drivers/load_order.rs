//! Which baked binary reaches which device. The fake driver names its kernel after the bytes.

use clbake::{
    __private::{Embedded, EmbeddedInterface, Source},
    Context, Device,
};
use clbake_bundle::{AmdIsa, Entry, Features, IpVersion, SpirvVersion, Target};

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

fn amd(isa: &str, binary: &str) -> Entry<'static> {
    entry(Target::Amd(AmdIsa::parse(isa).unwrap()), binary.as_bytes())
}

/// A machine with these devices on AMD's driver.
fn amd_gpus(names: &str) -> String {
    format!("AMD Accelerated Parallel Processing={names}")
}

#[test]
fn amd_gets_the_code_object_of_its_processor_and_features_on_any_driver_version() {
    let child = child!(|| loaded(vec![
        amd("gfx902", "raven"),
        amd("gfx906:xnack+", "foreign"),
        amd("gfx90a", "any"),
        amd("gfx90a:xnack-", "no_retry"),
        amd("gfx90a:sramecc-:xnack-", "neither"),
        amd("gfx1100", "navi31"),
    ]));
    let child = child.on_fake("");
    for (device, expected) in [
        ("gfx1100", "navi31: baked (amd:gfx1100 code object)"),
        ("gfx90a:sramecc+:xnack+", "any: baked"),
        ("gfx90a:sramecc+:xnack-", "no_retry: baked"),
        ("gfx90a:sramecc-:xnack-", "neither: baked"),
        ("gfx909:xnack-", "raven: baked"),
        ("gfx1100,gfx90a:sramecc+:xnack+", "any navi31: baked"),
        ("gfx1101", "NotBaked: "),
        (
            "gfx906:sramecc+:xnack-",
            "bake --for amd:gfx906` on any machine",
        ),
        ("Ellesmere", "NotBaked: "),
    ] {
        let platforms = amd_gpus(device);
        for version in ["3423.0", "3635.0"] {
            let machine = [on(&platforms)[0], ("TEST_DRIVER_VERSION", version)];
            assert_has(child.run_with(&machine), expected);
        }
    }
    assert_has(child.on_fake("rusticl=gfx1100").run(), "NotBaked: ");
}

#[test]
fn a_refused_code_object_falls_back_to_source() {
    // AMD's runtime finds a mismatch when it builds the program, not when it creates it.
    let child = child!(|| loaded(vec![amd("gfx1100", "unbuildable")]));
    let child = child.on_fake(&amd_gpus("gfx1100"));
    let refusal = "the baked amd:gfx1100 code object was refused: clBuildProgram failed";
    assert_has(child.run(), refusal);
    let with_source = child.run_with(&[("WITH_SOURCE", "1")]);
    assert_has(&with_source, "from_source: source (");
    assert_has(&with_source, refusal);
}

#[test]
fn intel_gets_machine_code_by_ip_version_and_else_the_closest_older_spirv() {
    let child = child!(|| {
        let chip = |version| IpVersion::parse(version).unwrap();
        loaded(vec![
            entry(Target::Intel(chip("12.0.0")), b"refused"),
            entry(Target::IntelSpirv(chip("12.0.0")), b"tgllp"),
            entry(Target::Intel(chip("12.55.0")), b"early_g10"),
            entry(Target::Intel(chip("12.55.8")), b"g10"),
            entry(Target::IntelSpirv(chip("12.55.8")), b"g10"),
            entry(SPIRV, b"generic"),
        ])
    });
    let child = child.on_fake("");
    // The numbers are those of Intel's own table of chips.
    let gpu = |ip_version: u32| {
        let platforms = format!("Intel(R) OpenCL Graphics=spirv ip{ip_version}");
        child.run_with(&on(&platforms))
    };
    assert_eq!(gpu(0x030d_c008), "g10: baked (intel:12.55.8 machine code)");
    assert_has(gpu(0x030d_c001), "early_g10: baked");
    assert_has(
        gpu(0x0500_4000),
        "compiled_g10: baked (intel:12.55.8 SPIR-V; no machine code",
    );
    assert_has(
        gpu(0x0500_4000),
        "compiled_g10: cache (compiled from baked intel:12.55.8",
    );
    assert_has(gpu(0x0300_c000), "compiled_tgllp: baked");
    assert_has(
        gpu(0x0300_0000),
        "compiled_tgllp: baked (intel:12.0.0 SPIR-V; the baked intel:12.0.0 machine code was refused",
    );
    assert_has(gpu(0x0240_0009), "compiled_generic: baked");
    for other in ["Intel(R) OpenCL=cpu spirv", "rusticl=spirv ip51232776"] {
        assert_has(child.run_with(&on(other)), "compiled_generic: baked");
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

/// A module for devices that have `present` and lack `absent`.
fn module_for(name: &str, present: &[&str], absent: &[&str]) -> Entry<'static> {
    let set = |names: &[&str]| names.iter().map(|name| name.to_string()).collect();
    let mut module = entry(SPIRV, name.as_bytes());
    module.limits.features = Some(Features {
        present: set(present),
        absent: set(absent),
    });
    module
}

#[test]
fn each_device_gets_the_module_for_its_features() {
    let child = child!(|| loaded(vec![
        module_for("half", &["cl_khr_fp16"], &[]),
        module_for("plain", &[], &["cl_khr_fp16"]),
    ]));
    let child = child.on_fake("A=spirv cl_khr_fp16").set("WITH_SOURCE", "1");
    assert_has(child.run(), "compiled_half: baked");
    assert_has(child.run_with(&on("A=spirv")), "compiled_plain: baked");
    let mixed = child.run_with(&on("B=spirv,spirv cl_khr_fp16"));
    assert_has(&mixed, "from_source from_source: source");
    assert_has(&mixed, "it does not suit every device of the context");
}

#[test]
fn source_wins_on_a_device_with_other_features() {
    let child = child!(|| loaded(vec![module_for("x", &["cl_khr_fp64"], &["cl_khr_fp16"])]));
    let child = child.on_fake("A=spirv cl_khr_fp64 cl_khr_fp16");
    assert_has(child.run(), "compiled_x: baked");

    let child = child.set("WITH_SOURCE", "1");
    assert_has(
        child.run(),
        "from_source: source (the baked SPIR-V 1.2 lacks what the source has for cl_khr_fp16;",
    );
    assert_has(
        child.run_with(&on("A=spirv")),
        "from_source: source (the baked SPIR-V 1.2 is for devices with cl_khr_fp64;",
    );
    assert_has(
        child.run_with(&on("A=spirv cl_khr_fp64")),
        "compiled_x: baked",
    );
}

/// As with an entry of format 1, whose module lacks a kernel and does not say so.
#[test]
fn source_wins_if_a_binary_turns_out_to_lack_a_kernel() {
    const TEXT: &str = "#ifdef cl_khr_fp16\nkernel void twice(void) {}\n#endif\n";
    let child = child!(|| {
        let request = clbake_frontend::Request {
            files: vec!["demo.cl".into()],
            ..Default::default()
        };
        let open = &mut |_: &str| Ok(Box::new(TEXT.as_bytes()) as _);
        let interface = clbake_analyzer::read(&request, open).interface;
        let program = Box::leak(Box::new(Embedded {
            name: "demo",
            source: std::env::var_os("WITH_SOURCE").map(|_| Source {
                text: TEXT,
                lines: "",
            }),
            options: "",
            requires: &[],
            interface: EmbeddedInterface::new(clbake_bundle::encode_interface(&interface).leak()),
            baked: bundle(vec![entry(SPIRV, b"x"), entry(Target::Cubin(90), b"twice")]),
        }));
        let program = load(&Context::new()?, program, &[])?;
        clbake::Result::Ok(program.origin().to_string())
    });
    // This also puts the module into the cache.
    let child = child.on_fake("A=spirv cl_khr_fp16");
    assert_has(child.run(), "baked (SPIR-V");

    let child = child.set("WITH_SOURCE", "1");
    let origin = child.run();
    assert!(origin.starts_with("source ("), "{origin}");
    assert_has(origin, "the baked SPIR-V 1.2 lacks the kernel `twice`");
    for platforms in ["A=spirv", "NVIDIA CUDA=sm90 cl_khr_fp16"] {
        assert!(child.run_with(&on(platforms)).starts_with("baked ("));
    }
}
