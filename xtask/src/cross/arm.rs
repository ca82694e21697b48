//! Programs for 64-bit Arm Linux under QEMU, with Debian's own Arm build of PoCL.

use std::{
    ffi::OsStr,
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use clbake_cli::anyhow::{Context, Result};

use super::{Rust, add_bake, add_device_tests, expect_baked};
use crate::{
    drivers,
    install::{Manager::Apt, Need},
    shell,
};

pub(super) const TARGET: &str = "aarch64-unknown-linux-gnu";
const COMPILER: &str = "aarch64-linux-gnu-gcc";

/// These, and all that they depend on, are unpacked into a folder. PoCL runs the linker.
const ARM_PACKAGES: &[&str] = &["pocl-opencl-icd", "ocl-icd-libopencl1", "binutils"];

/// A shell script that runs the Arm program in its arguments.
///
/// That program must be able to start other Arm programs: the linker, and copies of itself. So QEMU
/// is registered for their ELF header, in a user namespace where that changes nothing for others.
const RUNNER: &str = r#"
export HEADER='\x7fELF\x02\x01\x01\x00\x00\x00\x00\x00\x00\x00\x00\x00\x02\x00\xb7\x00'
export MASK='\xff\xff\xff\xff\xff\xff\xff\x00\xff\xff\xff\xff\xff\xff\xff\xff\xfe\xff\xff\xff'
exec unshare --user --map-root-user --mount sh -ec '
    mount -t binfmt_misc none /proc/sys/fs/binfmt_misc
    printf %s ":arm:M::$HEADER:$MASK:/usr/bin/qemu-aarch64:" >/proc/sys/fs/binfmt_misc/register
    export PATH="$QEMU_LD_PREFIX/usr/bin" LD_LIBRARY_PATH="$QEMU_LD_PREFIX/usr/lib/aarch64-linux-gnu"
    exec "$@"
' sh "$@"
"#;

pub(super) const NEEDS: &[Need] = &[
    Need {
        what: "QEMU",
        is_met: || Path::new("/usr/bin/qemu-aarch64").is_file(),
        packages: &[(Apt, &["qemu-user"])],
    },
    Need {
        what: COMPILER,
        is_met: || which::which(COMPILER).is_ok(),
        packages: &[(Apt, &["gcc-aarch64-linux-gnu", "libc6-dev-arm64-cross"])],
    },
];

pub(super) fn run(rust: &Rust, folder: &Path, test_args: &[String]) -> Result<()> {
    let machine = Machine::new(&folder.join("arm"))?;
    let for_arm = |mut command: Command| {
        rust.select(&mut command);
        command.env("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER", COMPILER);
        command
    };
    let no_programs =
        "cannot start Arm programs; that takes user namespaces and Linux 6.7 or later";
    shell::output(machine.command("ld").arg("--version")).context(no_programs)?;

    let runner = toml_edit::Array::from_iter(["sh", shell::text(&machine.runner)?]);
    let mut tests = for_arm(rust.cargo());
    tests.args(["--config", &format!("target.{TARGET}.runner={runner}")]);
    add_device_tests(&mut tests, TARGET, test_args);
    machine.set_variables(&mut tests);
    shell::run(&mut tests)?;

    // The release is made as for any other machine: a job goes there, and its results come back.
    let scratch = tempfile::tempdir()?;
    let [job, results] = ["job.cljob", "results.cljob"].map(|name| scratch.path().join(name));
    let mut export = shell::xtask()?;
    export.args(["bake", "-p", "clbake-examples", "--example", "vec_add"]);
    shell::run(export.arg("--export-job").arg(&job))?;

    let cli = ["build", "-p", "clbake-cli", "--target", TARGET];
    shell::run(for_arm(rust.cargo()).args(cli))?;
    let mut bake = machine.command(rust.built(TARGET, "cargo-clbake"));
    bake.args(["bake", "--from-job"]).arg(&job);
    shell::run(bake.arg("--results").arg(&results))?;

    let mut merge = for_arm(shell::xtask()?);
    add_bake(&mut merge, TARGET, scratch.path());
    shell::run(merge.arg("--merge").arg(&results))?;
    let mut release = machine.command(scratch.path().join("vec_add"));
    expect_baked(&shell::output(&mut release)?)
}

/// An Arm machine, made of QEMU and a folder of Debian's files.
struct Machine {
    root: PathBuf,
    /// The file that holds [`RUNNER`].
    runner: PathBuf,
    caches: tempfile::TempDir,
}

impl Machine {
    fn new(folder: &Path) -> Result<Self> {
        let root = folder.join("root");
        if !root.is_dir() {
            shell::empty_folder(folder)?;
            fs::rename(unpack_packages(folder)?, &root)?;
        }
        let runner = folder.join("run");
        fs::write(&runner, RUNNER)?;
        Ok(Self {
            root,
            runner,
            caches: tempfile::tempdir()?,
        })
    }

    /// `program`, to be run on this machine.
    fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new("sh");
        self.set_variables(command.arg(&self.runner).arg(program));
        command
    }

    fn set_variables(&self, command: &mut Command) {
        drivers::isolate(command, self.caches.path());
        command
            .env("QEMU_LD_PREFIX", &self.root)
            .env("QEMU_CPU", "cortex-a72")
            .env("OCL_ICD_VENDORS", self.root.join("etc/OpenCL/vendors"));
    }
}

/// Downloads [`ARM_PACKAGES`] with a state of apt's own in `folder`, and returns their files.
fn unpack_packages(folder: &Path) -> Result<PathBuf> {
    let [lists, archives, files] = ["lists", "archives", "files"].map(|name| folder.join(name));
    fs::create_dir_all(lists.join("partial"))?;
    fs::create_dir_all(archives.join("partial"))?;
    let apt = || {
        let mut apt = Command::new("apt-get");
        apt.args([
            "--quiet=2",
            "-oDebug::NoLocking=1",
            "-oDir::State::status=/dev/null",
        ]);
        apt.args(["-oAPT::Architecture=arm64", "-oAPT::Architectures=arm64"]);
        apt.arg(format!("-oDir::State::Lists={}", lists.display()));
        apt.arg(format!("-oDir::Cache={}", folder.display()));
        apt
    };
    shell::run(apt().arg("update"))?;
    let download = ["install", "--download-only", "--no-install-recommends"];
    shell::run(apt().args(download).args(ARM_PACKAGES))?;
    for package in fs::read_dir(&archives)? {
        let package = package?.path();
        if package.extension() == Some("deb".as_ref()) {
            shell::output(Command::new("dpkg").arg("-x").arg(package).arg(&files))?;
        }
    }
    Ok(files)
}
