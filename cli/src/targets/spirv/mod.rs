//! `--for spirv`: clang, then `llvm-spirv`.
//!
//! The module is not optimised. Each driver does that for its own device, and LLVM's passes make
//! types and intrinsics that SPIR-V lacks. A source that tests for optional features gets a module
//! for each of their [`profiles`].

mod profiles;
mod repairs;
mod words;

use std::{ffi::OsString, fmt, sync::Arc};

use anyhow::{Context, Result, bail};
use clbake_bundle::{Build, Limits, SpirvVersion, Target, Task};

use self::profiles::Profile;
use super::{
    clang::{self, Clang},
    features,
    ir::Module,
    kind::{OfflineKind, OfflineTarget},
    tool::{Run, Search, Tool},
    toolchain::{Baked, Plan, Toolchain},
};

/// Goes up whenever the same tools would give another module.
const REVISION: u32 = 3;

/// No OpenCL driver is known to take a later version than 1.4.
const LATEST_MINOR: u8 = 4;

/// The extensions of SPIR-V that stand for extensions of OpenCL C. A module declares one only if
/// the source calls its functions.
const EXTENSIONS: &str = "--spirv-ext=+SPV_INTEL_subgroups,+SPV_KHR_integer_dot_product,\
                          +SPV_EXT_shader_atomic_float_add,+SPV_EXT_shader_atomic_float_min_max";

pub(super) const OFFLINE: OfflineKind = OfflineKind {
    example: "spirv",
    parse: |text| (text == "spirv").then(|| Ok(Arc::new(Spirv) as _)),
};

/// Every 64-bit device that takes SPIR-V.
struct Spirv;

impl OfflineTarget for Spirv {
    fn toolchain(&self) -> Result<Box<dyn Toolchain>> {
        Ok(Box::new(Tools::find()?))
    }

    fn names(&self, target: &Target) -> bool {
        matches!(target, Target::Spirv(_))
    }
}

impl fmt::Display for Spirv {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("spirv")
    }
}

/// A clang and an `llvm-spirv` of one LLVM release.
struct Tools {
    clang: Clang,
    translator: Tool,
}

impl Toolchain for Tools {
    fn plan(&self) -> Plan {
        Plan {
            made_by: format!("{}, {}, method {REVISION}", self.clang, self.translator),
            targets: vec![Target::Spirv(SpirvVersion { major: 1, minor: 0 })],
            notes: Vec::new(),
        }
    }

    fn bake(&self, task: &Task, build: &Build) -> Result<Baked> {
        let mut args = self.pointer_args();
        args.extend(clang::options(&task.options, |_| false)?);
        let mut all = Baked::default();
        let mut failures = Vec::new();
        for profile in Profile::all(&self.clang, &args, &build.text)? {
            match self.bake_profile(task, build, &profile) {
                // Where conditions nest, several profiles give the same module.
                Ok(baked) if all.entries.contains(&baked.entries[0]) => {}
                Ok(baked) => {
                    all.entries.extend(baked.entries);
                    all.notes.extend(baked.notes);
                }
                Err(error) => failures.push((profile, error)),
            }
        }
        if all.entries.is_empty() {
            return Err(failures.swap_remove(0).1);
        }
        let note = |(profile, error): &(Profile, anyhow::Error)| {
            format!("there is no module for devices {profile}: {error:#}")
        };
        // A source may well reject a device that lacks a feature, but not one that has them all.
        let unexpected = failures
            .iter()
            .filter(|(profile, _)| profile.lacks_nothing());
        Ok(all.with_notes(unexpected.map(note)))
    }
}

impl Tools {
    fn bake_profile(&self, task: &Task, build: &Build, profile: &Profile) -> Result<Baked> {
        let dialects = profile.dialects();
        let (mut module, dialect) = self.clang.to_ir(&dialects, &[], build)?;
        module.hide_helpers();
        repairs::apply(&mut module);

        // Only the translator knows which of the undefined functions are built-in ones.
        let mut binary = self.translate(&module)?;
        let missing = &words::imports(&binary) & &module.undefined();
        let missing_kernels = module.remove_users(&missing, |name| {
            format!("it uses `{name}`, which is not defined in the program or in SPIR-V")
        })?;
        if !missing.is_empty() {
            binary = self.translate(&module)?;
        }

        let needed = words::needed_features(&binary);
        let mut features = features::deciding(&self.clang, dialect, &build.text)?;
        for name in &needed {
            features.add(name, true);
        }
        let mut limits = Limits {
            missing_kernels,
            features: Some(features),
            ..Limits::default()
        };
        // With a feature lacking, the device's own build would lack kernels too.
        if profile.lacks_nothing() {
            let why = "it is under a condition that only a device's own compiler can decide";
            let absent = features::absent_kernels(task, &module, &limits);
            (limits.missing_kernels).extend(absent.into_iter().map(|name| (name, why.into())));
        }

        let target = Target::Spirv(words::version(&binary)?);
        let bytes = binary.iter().flat_map(|word| word.to_le_bytes()).collect();
        let baked = Baked::new(build, &self.plan().made_by, &limits, vec![(target, bytes)])?;
        let always_needed = needed.into_iter().filter(|name| !profile.varies(name));
        Ok(baked.with_notes(needs_note(always_needed.collect(), &module)))
    }

    fn find() -> Result<Self> {
        let clangs = Clang::all().context("`--for spirv` needs clang and llvm-spirv")?;
        let search = Search {
            name: "llvm-spirv",
            variable: "CLBAKE_LLVM_SPIRV",
            version_after: "LLVM version ",
            folders: clang::llvm_folders(),
        };
        let translators = search.all()?;
        for clang in &clangs {
            let matches = |tool: &&Tool| tool.version.major() == clang.version().major();
            if let Some(translator) = translators.iter().find(matches) {
                return Ok(Self {
                    clang: clang.clone(),
                    translator: translator.clone(),
                });
            }
        }
        let (clang, major) = (&clangs[0], clangs[0].version().major());
        let found = translators
            .first()
            .map_or("none".into(), |other| format!("only {other}"));
        bail!(
            "`--for spirv` needs an llvm-spirv of the same release as {clang}, and there is \
             {found}; install it (Debian and Ubuntu: `llvm-spirv-{major}`), or name it in \
             CLBAKE_LLVM_SPIRV"
        )
    }

    /// `llvm-spirv` 15 cannot tell an image from a buffer in IR with opaque pointers.
    fn pointer_args(&self) -> Vec<OsString> {
        match self.clang.version().major() {
            ..=16 => vec!["-Xclang".into(), "-no-opaque-pointers".into()],
            _ => Vec::new(),
        }
    }

    /// The module in the lowest version of SPIR-V that can express it.
    fn translate(&self, module: &Module) -> Result<Vec<u32>> {
        let mut args = self.pointer_args();
        args.extend(["--target=spir64", "-c", "-fno-crash-diagnostics"].map(Into::into));
        args.extend(clang::UNOPTIMISED_IR.map(Into::into));
        let bitcode = self
            .clang
            .0
            .convert(&args, "program.ll", module.to_string().as_bytes())?;
        let mut last_log = String::new();
        for minor in 0..=LATEST_MINOR {
            let version = format!("--spirv-max-version=1.{minor}");
            let Run { output, log } =
                self.translator
                    .run(&[version.as_str(), EXTENSIONS], "program.bc", &bitcode)?;
            if let Some(bytes) = output {
                let words = bytes.as_chunks().0.iter();
                return Ok(words.map(|word| u32::from_ne_bytes(*word)).collect());
            }
            last_log = log;
        }
        bail!(
            "{} cannot express the program in SPIR-V:\n{last_log}",
            self.translator
        )
    }
}

/// A note on the devices that will refuse `module` although they take SPIR-V.
fn needs_note(features: Vec<&str>, module: &Module) -> Option<String> {
    if features.is_empty() {
        return None;
    }
    let mut note = format!(
        "the SPIR-V module loads only on devices with {}",
        features.join(" and ")
    );
    let mut lines = module.functions.iter().flat_map(|function| &function.body);
    let stores_double =
        lines.any(|line| line.contains("alloca double") || line.contains("store double"));
    if features.contains(&"cl_khr_fp64") && !stores_double {
        note += ". A constant such as `0.1` is a `double`: if the program needs none, write \
                 `0.1f`, or add `-cl-single-precision-constant` to its `options`";
    }
    Some(note)
}
