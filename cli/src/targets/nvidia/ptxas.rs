//! `ptxas`, which turns PTX into NVIDIA's machine code.

use std::{collections::BTreeMap, env, path::PathBuf, process::Command};

use anyhow::Result;
use clbake_bundle::Target;

use super::printf;
use crate::targets::{
    tool::{self, Search, Tool},
    toolchain::Plan,
};

/// The `ptxas` for one compute capability, or the reason why there is none.
pub(super) struct Assembler {
    capability: u32,
    /// The preferred installed one, even if it does not know the capability.
    installed: Option<Tool>,
    knows_capability: bool,
}

impl Assembler {
    /// # Errors
    /// `CLBAKE_PTXAS` names something else than `ptxas`.
    pub fn find(capability: u32) -> Result<Self> {
        let search = Search {
            name: "ptxas",
            variable: "CLBAKE_PTXAS",
            version_after: ", V",
            folders: cuda_roots().iter().map(|root| root.join("bin")).collect(),
        };
        let all = search.all()?;
        let able = all.iter().find(|ptxas| knows(ptxas, capability));
        Ok(Self {
            capability,
            installed: able.or(all.first()).cloned(),
            knows_capability: able.is_some(),
        })
    }

    /// The folder that holds `ptxas` in its `bin`.
    pub fn root(&self) -> Option<PathBuf> {
        self.installed.as_ref()?.prefix()
    }

    /// The plan for PTX that is made as `made_by` says, and for its cubin.
    pub fn plan(&self, made_by: String) -> Plan {
        let capability = self.capability;
        let mut plan = Plan {
            made_by,
            targets: vec![Target::Ptx(capability)],
            notes: Vec::new(),
        };
        let lost = format!(
            "so nvidia:sm_{capability} gets PTX and no machine code: the driver will compile it at \
             the first start, which takes seconds for a large program"
        );
        match &self.installed {
            Some(ptxas) if self.knows_capability => {
                plan.made_by += &format!(", {ptxas}");
                plan.targets.push(Target::Cubin(capability));
            }
            Some(ptxas) => plan.notes.push(format!(
                "{ptxas} does not know sm_{capability}, {lost}. Name one that does in \
                 CLBAKE_PTXAS; CUDA 12 is the last with sm_50 to sm_72"
            )),
            None => plan.notes.push(format!(
                "there is no ptxas, {lost}. Install the CUDA toolkit, or just `cuda-nvcc-tools` \
                 (conda) or `nvidia-cuda-nvcc` (PyPI), and put ptxas on PATH or in CLBAKE_PTXAS"
            )),
        }
        plan
    }

    /// The cubin, if the plan has one, or a warning instead. `options` are those of `clBuildProgram`.
    pub fn assemble(
        &self,
        ptx: &[u8],
        options: &str,
        notes: &mut Vec<String>,
    ) -> Result<Option<(Target, Vec<u8>)>> {
        let Some((ptxas, args)) = self.command(options) else {
            return Ok(None);
        };
        // The driver ends its PTX with NULs.
        let text = ptx.split(|byte| *byte == 0).next().unwrap_or_default();
        let cubin = ptxas.convert(&args, "program.ptx", text)?;
        // Driver 580 loads such a cubin, and crashes when a kernel is created from it.
        if printf::is_called_by(text) {
            notes.push(
                "it calls `printf`, which NVIDIA's driver cannot run from machine code. It gets \
                 only PTX, which the driver will compile at the first start"
                    .into(),
            );
            return Ok(None);
        }
        Ok(Some((Target::Cubin(self.capability), cubin)))
    }

    /// What each kernel of `ptx` would take, by its name; nothing if that cannot be found out.
    pub fn usage(&self, ptx: &str, options: &str) -> Result<BTreeMap<String, Usage>> {
        let Some((ptxas, mut args)) = self.command(options) else {
            return Ok(BTreeMap::new());
        };
        args.push("--verbose".into());
        let log = ptxas.run(&args, "program.ptx", ptx.as_bytes())?.log;
        let read = |report: &str| {
            let number_before = |unit| report.split_once(unit)?.0.rsplit(' ').next()?.parse().ok();
            let usage = Usage {
                registers: number_before(" registers")?,
                spilled: number_before(" bytes spill stores")?,
            };
            Some((report.split_once('\'')?.0.to_owned(), usage))
        };
        let reports = log.split("Compiling entry function '").skip(1);
        Ok(reports.filter_map(read).collect())
    }

    fn command(&self, options: &str) -> Option<(&Tool, Vec<String>)> {
        let ptxas = self.installed.as_ref().filter(|_| self.knows_capability)?;
        let mut args = vec![format!("--gpu-name=sm_{}", self.capability)];
        args.extend(tuning(options));
        Some((ptxas, args))
    }
}

/// What one work-item of a kernel takes.
pub(super) struct Usage {
    pub registers: u32,
    /// The bytes that it moves from registers to memory.
    pub spilled: u32,
}

fn knows(ptxas: &Tool, capability: u32) -> bool {
    let help = Command::new(&ptxas.path).arg("--help").output();
    help.is_ok_and(|help| {
        String::from_utf8_lossy(&help.stdout).contains(&format!("'sm_{capability}'"))
    })
}

/// The options of `cl_nv_compiler_options`, which leave no trace in the PTX, as `ptxas` takes them.
fn tuning(options: &str) -> Vec<String> {
    let joined = options.replace('=', " ");
    let words: Vec<_> = joined.split_whitespace().collect();
    let translate = |pair: &[&str]| {
        let name = pair[0].strip_prefix("-cl-nv-")?;
        let value: u32 = pair[1].parse().ok()?;
        matches!(name, "maxrregcount" | "opt-level").then(|| format!("--{name}={value}"))
    };
    words.windows(2).filter_map(translate).collect()
}

/// The folders where the CUDA toolkit may be, the preferred one first.
pub(super) fn cuda_roots() -> Vec<PathBuf> {
    let named = ["CUDA_PATH", "CUDA_HOME", "CUDA_ROOT"]
        .into_iter()
        .filter_map(env::var_os);
    let mut roots: Vec<_> = named.map(PathBuf::from).collect();
    roots.extend(
        [
            "/usr/local/cuda",
            "/opt/cuda",
            "/usr/lib/nvidia-cuda-toolkit",
        ]
        .map(Into::into),
    );
    let versioned = [
        ("/usr/local", "cuda-"),
        (r"C:\Program Files\NVIDIA GPU Computing Toolkit\CUDA", "v"),
    ];
    for (folder, prefix) in versioned {
        roots.extend(tool::starting_with(folder, prefix).into_iter().rev());
    }
    roots
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_registers_and_spills_of_each_kernel_are_read() {
        // It holds 64 numbers at once.
        let each = |instruction: &str| {
            String::from_iter((0..64).map(|n| instruction.replace('N', &n.to_string())))
        };
        let kernel = |name, limit| {
            format!(
                ".entry {name}(.param .u64 p) {limit} {{ .reg .b32 %r<64>; .reg .b64 %p; \
                 ld.param.u64 %p, [p]; {} {} ret; }}\n",
                each("ld.volatile.global.u32 %rN, [%p];\n"),
                each("st.volatile.global.u32 [%p], %rN;\n")
            )
        };
        let (free, limited) = (kernel("free", ""), kernel("limited", ".maxnreg 32"));
        let ptx = format!(".version 7.1\n.target sm_86\n.address_size 64\n{free}{limited}");
        let usage = Assembler::find(90).unwrap().usage(&ptx, "").unwrap();
        assert!(usage["free"].registers > 64 && usage["free"].spilled == 0);
        assert!(usage["limited"].registers == 32 && usage["limited"].spilled > 100);
    }

    #[test]
    fn register_limits_reach_ptxas_in_both_spellings() {
        let options = "-cl-std=CL1.2 -cl-nv-maxrregcount=32 -cl-nv-verbose -cl-nv-opt-level 2";
        assert_eq!(tuning(options), ["--maxrregcount=32", "--opt-level=2"]);
    }
}
