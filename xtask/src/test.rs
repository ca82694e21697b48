//! `cargo xtask test`.

use std::{
    env,
    ffi::OsString,
    path::{Path, PathBuf},
    process::Command,
};

use clbake_cli::{
    anyhow::{Context, Result},
    clap,
};

use crate::{
    drivers::Driver,
    install::{Manager::Apt, Need, Plan},
    shell,
};

/// The test binaries that hold for any driver.
pub const DEVICE_TESTS: &[&str] = &["core", "device", "examples", "programs"];

/// NVIDIA's own package of `ptxas`. Debian has it only inside the whole non-free toolkit.
const PTXAS_PACKAGE: &str = "nvidia-cuda-nvcc==13.0.*";

/// The releases of clang and libclc that are tested beside 15.
const LATER_LLVMS: [(&str, u32); 2] = [("clang 19", 19), ("clang 22", 22)];

macro_rules! tool {
    ($program:literal from $package:literal) => {
        Need {
            what: $program,
            is_met: || which::which($program).is_ok(),
            packages: &[(Apt, &[$package])],
        }
    };
}

pub const POCL: Need = Need {
    what: "PoCL",
    is_met: || Driver::pocl().is_some(),
    packages: &[(Apt, &["ocl-icd-libopencl1", "pocl-opencl-icd"])],
};

const NEEDS: &[Need] = &[
    POCL,
    Need {
        what: "rusticl",
        is_met: || Driver::rusticl().is_some(),
        packages: &[(Apt, &["mesa-opencl-icd"])],
    },
    Need {
        what: "Oclgrind",
        is_met: || Driver::oclgrind().is_some(),
        packages: &[(Apt, &["oclgrind"])],
    },
    Need {
        what: "libclc",
        is_met: || Path::new("/usr/lib/clc/nvptx64--nvidiacl.bc").is_file(),
        packages: &[(Apt, &["libclc-15"])],
    },
    Need {
        what: "AMD's device libraries",
        is_met: || {
            let file = format!(
                "/usr/lib/{}-linux-gnu/amdgcn/bitcode/ocml.bc",
                env::consts::ARCH
            );
            Path::new(&file).is_file()
        },
        packages: &[(Apt, &["rocm-device-libs"])],
    },
    tool!("ld.lld-15" from "lld-15"),
    tool!("ocloc" from "intel-opencl-icd"),
    tool!("clinfo" from "clinfo"),
    tool!("clang-15" from "clang-15"),
    tool!("llvm-link-15" from "llvm-15"),
    tool!("llvm-spirv-15" from "llvm-spirv-15"),
    tool!("spirv-val" from "spirv-tools"),
    tool!("git" from "git"),
];

const PIP: Need = Need {
    what: "pip",
    is_met: || {
        pip()
            .arg("--version")
            .output()
            .is_ok_and(|output| output.status.success())
    },
    packages: &[(Apt, &["python3-pip"])],
};

#[derive(clap::Args)]
pub struct Args {
    /// Install the drivers and tools that are missing
    #[arg(long)]
    install: bool,

    /// Run only the device tests, on the driver in this library
    #[arg(long, value_name = "LIBRARY", conflicts_with = "install")]
    driver: Vec<PathBuf>,
}

pub fn run(args: &Args) -> Result<()> {
    if !args.driver.is_empty() {
        return args
            .driver
            .iter()
            .try_for_each(|library| device_tests(&Driver::other(library)));
    }

    let tools = shell::target_dir()?.join("tools");
    if args.install {
        plan(&tools)?.carry_out()?;
    }
    plan(&tools)?.demand_nothing()?;

    let pocl = Driver::pocl().context("PoCL is gone")?;
    pocl.run(cargo_test().env("PATH", search_path(&tools)?))?;
    device_tests(&Driver::rusticl().context("rusticl is gone")?)?;
    device_tests(&Driver::oclgrind().context("Oclgrind is gone")?)
}

fn plan(tools: &Path) -> Result<Plan> {
    let mut plan = plan_with_ptxas(tools)?;
    for (what, release) in LATER_LLVMS {
        let folder = tools.join(format!("llvm-{release}"));
        if !folder.join("usr").is_dir() {
            plan.add(what, unpack_llvm(release, &folder));
        }
    }
    Ok(plan)
}

/// Unpacks Debian's packages into `folder`. Installing them would remove libclc 15, and rusticl with it.
fn unpack_llvm(release: u32, folder: &Path) -> Command {
    let script = format!(
        "mkdir -p \"$0/work/partial\"; cd \"$0/work\"; \
         for task in update \"download clang-{release} libclang-common-{release}-dev \
         libclang-cpp{release} libllvm{release} libclc-{release}\"; do \
         apt-get -qq -oDebug::NoLocking=1 -oDir::State::Lists=\"$PWD\" -oDir::Cache=\"$PWD\" $task; done; \
         for package in *.deb; do dpkg -x \"$package\" .; done; mv usr ..; cd ..; rm -r work"
    );
    let mut command = Command::new("sh");
    command.args(["-ec", &script]).arg(folder);
    command
}

fn plan_with_ptxas(tools: &Path) -> Result<Plan> {
    if which::which_in("ptxas", Some(search_path(tools)?), shell::root()).is_ok() {
        return Plan::new(NEEDS);
    }
    let mut plan = Plan::new(&[NEEDS, &[PIP]].concat())?;
    let mut install = pip();
    install.args([
        "install",
        "--upgrade",
        "--no-deps",
        "--only-binary=:all:",
        "--target",
    ]);
    install.arg(tools).arg(PTXAS_PACKAGE);
    plan.add("ptxas", install);
    Ok(plan)
}

fn pip() -> Command {
    let mut pip = Command::new("python3");
    pip.args(["-m", "pip"]);
    pip
}

/// `PATH`, and then the folder in which [`PTXAS_PACKAGE`] has its programs.
fn search_path(tools: &Path) -> Result<OsString> {
    let path = env::var_os("PATH").unwrap_or_default();
    Ok(env::join_paths(
        env::split_paths(&path).chain([tools.join("nvidia/cu13/bin")]),
    )?)
}

fn device_tests(driver: &Driver) -> Result<()> {
    let mut command = cargo_test();
    command.args(DEVICE_TESTS.iter().flat_map(|name| ["--test", name]));
    if !driver.is_thread_safe() {
        command.args(["--", "--test-threads=1"]);
    }
    driver.run(&mut command)
}

/// Always the same packages and features, so that the tests are compiled once. It stops at the
/// first test binary that fails, which keeps the cause at the end of a long log.
fn cargo_test() -> Command {
    let mut command = shell::cargo();
    command.args(["test", "--workspace", "--all-features"]);
    command
}
