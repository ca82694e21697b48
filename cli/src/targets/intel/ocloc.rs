//! `ocloc`, which runs the compilers of Intel's GPU driver with no GPU.

use std::{
    env,
    ffi::OsString,
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, anyhow, ensure};
use clbake_bundle::{Build, Features, IpVersion, Limits, Target, Task};
use clbake_frontend::LineMap;
use memchr::memmem;

use crate::targets::{
    clang,
    tool::{Run, Search, Tool},
    toolchain::{Baked, Plan, Toolchain},
};

/// Goes up whenever the same `ocloc` would give other code.
const REVISION: u32 = 1;

const PROBE: &str = "kernel void probe(void) {}";

const INPUT: &str = "program.cl";

/// Newer versions add `.bin` to a name that does not end in `.out`.
const MACHINE_CODE: &str = "program.out";
const SPIRV: &str = "program.out.spv";

pub(super) struct Ocloc {
    tool: Tool,
    chip: IpVersion,
}

impl Ocloc {
    /// The first installed one that knows `chip`, which the user calls `name`.
    pub fn find(chip: IpVersion, name: &str) -> Result<Self> {
        let oneapi = env::var_os("ONEAPI_ROOT").map(PathBuf::from);
        let search = Search {
            name: "ocloc",
            variable: "CLBAKE_OCLOC",
            version_after: "",
            folders: Vec::from_iter(oneapi.map(|root| root.join("ocloc/latest/bin"))),
        };
        let tools = search.all_described_by(driver_version)?;
        ensure!(
            !tools.is_empty(),
            "`--for {name}` needs ocloc, and there is none; install it (Debian 12: \
             `intel-opencl-icd`; later ones and Ubuntu: `intel-ocloc`), or name it in CLBAKE_OCLOC"
        );
        let mut failures = String::new();
        for tool in tools {
            let ocloc = Self { tool, chip };
            let Run { output, log } = ocloc.compile(PROBE, "".into())?;
            if output.is_some() {
                return Ok(ocloc);
            }
            failures += &format!("\n  {}: {}", ocloc.tool, log.lines().next().unwrap_or(""));
        }
        Err(anyhow!(
            "no ocloc here compiles for {name}:{failures}\n\
             Each version knows the chips of its time, and may have dropped old ones. Name another \
             in CLBAKE_OCLOC, or bake for an older chip: its SPIR-V serves newer ones."
        ))
    }

    /// Gives the machine code, and the SPIR-V that it was made from.
    fn compile(&self, text: &str, options: OsString) -> Result<Run<[Vec<u8>; 2]>> {
        let chip = self.chip.to_string();
        let args = [
            ["compile", "-output_no_suffix"],
            ["-file", INPUT],
            ["-output", MACHINE_CODE],
            ["-device", &chip],
            // Current drivers no longer read the format that 22.43 writes by default.
            ["--format", "zebin"],
            // With SPIR-V inside, a driver that cannot use the machine code would silently compile
            // at each start. This way it refuses, and the other entry is compiled and cached.
            ["-exclude_ir", "-64"],
        ];
        let mut args = Vec::from_iter(args.as_flattened().iter().map(OsString::from));
        if !options.is_empty() {
            args.extend(["-options".into(), options]);
        }
        (self.tool).run_for_files(&args, INPUT, text.as_bytes(), [MACHINE_CODE, SPIRV])
    }

    /// The features that `text` tests for, as this chip has them. A newer chip that gets the SPIR-V
    /// may differ, and would take other branches of the source.
    fn features(&self, text: &str, options: OsString) -> Result<Features> {
        let tested = Features::tested_in(text);
        if tested.is_empty() {
            return Ok(Features::default());
        }
        let kernel =
            |name: &&str| format!("#ifdef {name}\nkernel void has_{name}(void) {{}}\n#endif\n");
        let probe = String::from_iter(tested.iter().map(kernel)) + PROBE;
        let Run { output, log } = self.compile(&probe, options)?;
        let [_, module] = output.with_context(|| format!("{} failed:\n{log}", self.tool))?;
        let is_defined =
            |name: &str| memmem::find(&module, format!("has_{name}\0").as_bytes()).is_some();
        Ok(Features::split(&tested, is_defined))
    }
}

/// 22.43 has no `--version`. Every version answers a query in a file of the query's name.
fn driver_version(ocloc: &Path) -> Option<Vec<u8>> {
    const QUERY: &str = "OCL_DRIVER_VERSION";
    let folder = tempfile::tempdir().ok()?;
    let mut query = Command::new(ocloc);
    query
        .args(["query", QUERY])
        .current_dir(&folder)
        .output()
        .ok()?;
    fs::read(folder.path().join(QUERY)).ok()
}

impl Toolchain for Ocloc {
    fn plan(&self) -> Plan {
        Plan {
            made_by: format!("{}, method {REVISION}", self.tool),
            targets: vec![Target::Intel(self.chip), Target::IntelSpirv(self.chip)],
            notes: vec![
                "clbake's binaries for Intel have never been run on an Intel GPU. Before you ship \
                 them, run `cargo clbake conformance --for TARGET` and your own tests on one"
                    .to_owned(),
            ],
        }
    }

    fn bake(&self, task: &Task, build: &Build) -> Result<Baked> {
        let is_intels = |word: &str| word.starts_with("-cl-intel-");
        let mut options = clang::options(&task.options, is_intels)?;
        let intels = task
            .options
            .split_whitespace()
            .filter(|word| is_intels(word));
        options.extend(intels.map(OsString::from));
        let options = options.join(" ".as_ref());
        let Run { output, log } = self.compile(&build.text, options.clone())?;
        let binaries = output.with_context(|| {
            let lines = LineMap::decode(&build.lines);
            let (log, _) = clbake::__private::read_log(&log, lines.as_ref());
            let cause = log.split("Build failed with error code").next();
            let cause = cause.unwrap_or_default().trim();
            format!("{} cannot compile the program:\n{cause}", self.tool)
        })?;
        ensure!(
            binaries.iter().all(|binary| !binary.is_empty()),
            "{} did not write both machine code and SPIR-V",
            self.tool
        );
        let Plan {
            made_by, targets, ..
        } = self.plan();
        let binaries = targets.into_iter().zip(binaries).collect();
        let mut baked = Baked::new(build, &made_by, &Limits::default(), binaries)?;
        if let [_, portable] = &mut *baked.entries {
            portable.limits.features = Some(self.features(&build.text, options)?);
        }
        Ok(baked)
    }
}
