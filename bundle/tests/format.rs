//! Bundles and jobs through their public interface.

use clbake_bundle::{
    BakedProgram, Build, Bundle, DeviceIdentity, Driver, Entry, Error, Features, HEADER_LEN, Job,
    Limits, Packed, SpirvVersion, Target, Task, seal,
};

const SPIRV_1_2: SpirvVersion = SpirvVersion { major: 1, minor: 2 };

fn driver() -> Driver {
    Driver {
        platform: "Platform".into(),
        platform_version: "OpenCL 3.0 p".into(),
        vendor: "Vendor".into(),
        device: "Device".into(),
        device_version: "OpenCL 3.0 d".into(),
        driver_version: "1.2".into(),
        address_bits: 64,
        isa: "avx2".into(),
    }
}

/// An entry whose binary spells its own target.
fn entry(defines: &str, target: Target) -> Entry<'static> {
    Entry {
        defines: defines.into(),
        made_by: "a compiler".into(),
        limits: Limits::default(),
        binary: Packed::new(target.to_string().repeat(20).as_bytes()).unwrap(),
        target,
    }
}

fn program(entries: Vec<Entry<'static>>) -> BakedProgram<'static> {
    BakedProgram {
        name: "gemm::single".into(),
        id: [1; 32],
        source: [2; 32],
        interface: Packed::new(b"interface").unwrap().into(),
        entries,
    }
}

/// Uses every part of format 1. The fixtures hold these values, so they never change.
fn every_part() -> BakedProgram<'static> {
    let limits = Limits {
        no_global_offset: true,
        missing_kernels: vec![("blur".into(), "it uses images".into())],
        ..Limits::default()
    };
    program(vec![
        entry("", Target::Device(driver())),
        entry("", Target::Named("Mali-G78".into())),
        entry("", Target::Cubin(90)),
        Entry {
            limits,
            ..entry("", Target::Ptx(120))
        },
        entry("WIDTH=640u", Target::Spirv(SPIRV_1_2)),
    ])
}

fn bundle() -> Bundle<'static> {
    Bundle {
        programs: vec![every_part()],
    }
}

fn job() -> Job {
    let task = Task {
        package: "app".into(),
        module: "gemm".into(),
        program: every_part(),
        options: "-cl-std=CL1.2".into(),
        builds: vec![Build {
            defines: "W=1".into(),
            text: "text".into(),
            lines: "map".into(),
            required_sizes: Vec::new(),
            is_winner: false,
        }],
        text_hash: None,
        requires: Vec::new(),
        unlisted: vec!["W".into()],
    };
    Job { tasks: vec![task] }
}

#[test]
fn files_of_format_1_open_whole() {
    let stored = Bundle::parse(include_bytes!("fixtures/format1.clbake")).unwrap();
    let unpacked = stored.programs[0].entries[2].unpack().unwrap();
    assert_eq!(unpacked, "nvidia:sm_90 cubin".repeat(20).as_bytes());
    assert_eq!(stored, bundle());
    assert_eq!(
        Job::parse(include_bytes!("fixtures/format1.cljob")).unwrap(),
        job()
    );
}

#[test]
fn what_is_written_reads_back() {
    assert_eq!(
        Bundle::parse(&bundle().to_bytes().unwrap()).unwrap(),
        bundle()
    );
    assert_eq!(Job::parse(&job().to_bytes().unwrap()).unwrap(), job());
}

#[test]
fn what_format_2_adds_reads_back() {
    let mut job = job();
    let task = &mut job.tasks[0];
    (task.text_hash, task.requires) = (Some([3; 32]), vec!["cl_khr_fp64".into()]);
    task.builds[0].required_sizes = vec![("a".into(), [256, 2, 1])];
    task.program.entries[0].limits.lacks = task.requires.clone();
    task.program.entries[1].limits.required_sizes = task.builds[0].required_sizes.clone();
    task.program.entries[2].limits.features = Some(Features {
        present: ["cl_khr_fp64".into()].into(),
        absent: ["cl_khr_fp16".into(), "__opencl_c_subgroups".into()].into(),
    });
    assert_eq!(Job::parse(&job.to_bytes().unwrap()).unwrap(), job);

    // An entry that records a skipped target is offered to no device.
    let device = DeviceIdentity {
        driver: driver(),
        ..Default::default()
    };
    assert_eq!(offered(&job.tasks[0].program, &device, ""), []);
}

#[test]
fn the_order_of_baking_does_not_show_in_the_file() {
    let other = BakedProgram {
        id: [0; 32],
        ..every_part()
    };
    let forward = Bundle {
        programs: vec![every_part(), other],
    };
    let mut backward = forward.clone();
    backward.programs.reverse();
    backward.programs[0].entries.reverse();
    assert_eq!(forward.to_bytes(), backward.to_bytes());
}

#[test]
fn inserting_replaces_only_the_same_defines_and_target() {
    let mut program = program(vec![
        entry("", Target::Ptx(90)),
        entry("W=1", Target::Ptx(90)),
    ]);
    program.insert(Entry {
        made_by: "newer".into(),
        ..entry("", Target::Ptx(90))
    });
    let held: Vec<_> = program
        .entries
        .iter()
        .map(|e| (&*e.defines, &*e.made_by))
        .collect();
    assert_eq!(held, [("W=1", "a compiler"), ("", "newer")]);
}

#[test]
fn every_flipped_bit_and_every_cut_is_refused() {
    let file = bundle().to_bytes().unwrap();
    for at in 0..file.len() {
        assert!(Bundle::parse(&file[..at]).is_err(), "cut at {at}");
        for bit in 0..8 {
            let mut flipped = file.clone();
            flipped[at] ^= 1 << bit;
            assert!(Bundle::parse(&flipped).is_err(), "bit {bit} of byte {at}");
        }
    }
}

#[test]
fn a_valid_checksum_does_not_make_lengths_trusted() {
    let sealed = |body: &[u8]| {
        let mut file = [&bundle().to_bytes().unwrap()[..HEADER_LEN], body].concat();
        seal(&mut file);
        Bundle::parse(&file).map(drop).unwrap_err().to_string()
    };
    let huge = [0xff, 0xff, 0xff, 0xff, 0x7f];
    assert_eq!(sealed(&huge), "is damaged: it ends too early");
    assert_eq!(
        sealed(&[0xff; 11]),
        "is damaged: a number in it is out of range"
    );
    assert_eq!(sealed(&[0, 0]), "is damaged: there are bytes after its end");
    let bomb = [&[1, 0][..], &[0; 64], &[0xff, 0xff, 0x7f], &[1, 0]].concat();
    assert_eq!(
        sealed(&bomb),
        "is damaged: a part of it claims an impossible size"
    );
}

#[test]
fn the_usual_accidents_are_named() {
    let file = bundle().to_bytes().unwrap();
    let mut newer = file.clone();
    newer[12] = 9;
    assert_eq!(Bundle::parse(&newer), Err(Error::Newer(9)));
    let without_returns: Vec<_> = file.iter().copied().filter(|&byte| byte != b'\r').collect();
    assert_eq!(Bundle::parse(&without_returns), Err(Error::ConvertedAsText));
    let pointer = b"version https://git-lfs.github.com/spec/v1\noid sha256:00\n";
    assert_eq!(Bundle::parse(pointer), Err(Error::LfsPointer));
    assert_eq!(Job::parse(&file), Err(Error::NotA("job")));
}

fn offered(program: &BakedProgram<'_>, device: &DeviceIdentity, defines: &str) -> Vec<Target> {
    program
        .select(device, |_| true, defines)
        .iter()
        .map(|entry| entry.target.clone())
        .collect()
}

#[test]
fn nvidia_code_is_matched_by_compute_capability() {
    use Target::{Cubin, Ptx};
    let targets = [Cubin(80), Ptx(80), Cubin(86), Ptx(86), Cubin(90), Ptx(90)];
    let program = program(targets.map(|target| entry("", target)).into());
    let on = |compute_capability| {
        offered(
            &program,
            &DeviceIdentity {
                compute_capability,
                ..Default::default()
            },
            "",
        )
    };
    assert_eq!(on(Some(90)), [Cubin(90), Ptx(90)]);
    assert_eq!(on(Some(89)), [Cubin(86), Ptx(86)]);
    assert_eq!(on(Some(80)), [Cubin(80), Ptx(80)]);
    assert_eq!(on(Some(120)), [Ptx(90)]);
    assert_eq!(on(Some(75)), []);
    assert_eq!(on(None), []);
}

#[test]
fn a_drivers_binary_needs_every_field_to_match() {
    let on = |driver| {
        offered(
            &every_part(),
            &DeviceIdentity {
                driver,
                ..Default::default()
            },
            "",
        )
    };
    assert_eq!(on(driver()), [Target::Device(driver())]);
    let changes: [fn(&mut Driver); 8] = [
        |driver| driver.platform.push('x'),
        |driver| driver.platform_version.push('x'),
        |driver| driver.vendor.push('x'),
        |driver| driver.device.push('x'),
        |driver| driver.device_version.push('x'),
        |driver| driver.driver_version.push('x'),
        |driver| driver.address_bits = 32,
        |driver| driver.isa.push('x'),
    ];
    for change in changes {
        let mut other = driver();
        change(&mut other);
        assert_eq!(on(other), []);
    }
    let mali = Driver {
        device: "Mali-G78".into(),
        ..driver()
    };
    assert_eq!(on(mali), [Target::Named("Mali-G78".into())]);
}

#[test]
fn spirv_needs_its_version_64_bits_and_the_same_defines() {
    let program = every_part();
    let mut device = DeviceIdentity {
        driver: driver(),
        ..Default::default()
    };
    assert_eq!(offered(&program, &device, "WIDTH=640u"), []);
    device.spirv.push(SPIRV_1_2);
    assert_eq!(
        offered(&program, &device, "WIDTH=640u"),
        [Target::Spirv(SPIRV_1_2)]
    );
    assert_eq!(offered(&program, &device, "WIDTH=641u"), []);
    device.driver.address_bits = 32;
    assert_eq!(offered(&program, &device, "WIDTH=640u"), []);
}

#[test]
fn features_are_sorted_and_named_once_in_whichever_order_they_come() {
    let names = ["cl_z", "cl_khr_fp64", "cl_a", "cl_khr_fp16", "cl_z"];
    let mut features = Features::split(&names, |name| name.contains("khr"));
    features.add("cl_khr_fp64", true);
    features.add("__opencl_c_int64", true);
    assert_eq!(
        features.present,
        ["__opencl_c_int64", "cl_khr_fp16", "cl_khr_fp64"]
    );
    assert_eq!(features.absent, ["cl_a", "cl_z"]);
}
