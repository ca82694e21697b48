//! Loads what `cl_program!` embeds: baked machine code, else the cache, else baked portable code,
//! else source.

use std::fmt::Write;

use clbake_bundle::{Bundle, Digest, Entry, HEADER_LEN, Limits, Target, defines_label};
use clbake_frontend::{Flat, LineMap, check_text};
use clbake_interface::DefineValue;
use clbake_lean::Collect;

use super::{
    OriginKind, Program,
    driver::{self, Built},
    interface::EmbeddedInterface,
    load::{Load, Loaded},
    proofs::Provenance,
    shared, shortfall,
};
use crate::{
    device::Device,
    error::{Error, ErrorKind, Result},
    queue::Context,
};

/// One program, or one variant of it, as generated code holds it.
#[derive(Debug)]
pub struct Embedded {
    /// The module, and the variant if there is one: `gemm::single`.
    pub name: &'static str,
    /// `None` if the program is binary-only.
    pub source: Option<Source>,
    /// The options for `clBuildProgram`.
    pub options: &'static str,
    /// The extensions and features that a device must have.
    pub requires: &'static [&'static str],
    /// The kernels and their types.
    pub interface: EmbeddedInterface,
    /// The binaries.
    pub baked: Baked,
}

impl Embedded {
    /// Whether `device` has all that the program requires.
    pub fn is_supported(&self, device: &Device) -> bool {
        self.requires.iter().all(|name| device.supports(name))
    }

    /// The text that the driver gets for these values.
    pub(crate) fn flat(&self, defines: &[(&str, DefineValue)]) -> Result<Flat> {
        let message = "it is binary-only, so it has no source to build; use an ordinary build";
        let source = self
            .source
            .as_ref()
            .ok_or_else(|| Error::new(ErrorKind::Unsupported, message))?;
        Ok(source.flat(defines))
    }

    /// Builds from source, with no bundle and no cache.
    pub(crate) fn build(
        &'static self,
        context: &Context,
        defines: &[(&str, DefineValue)],
    ) -> Result<Program> {
        let mut load = Load::new(context, self.name, self.options);
        load.interface = Some(&self.interface);
        load.provenance = Provenance::analysed(defines);
        load.source(&self.flat(defines)?, None)
    }

    /// Refuses devices and text that the program cannot be built for.
    pub(crate) fn check(&self, context: &Context, defines: &[(&str, DefineValue)]) -> Result<()> {
        for device in context.devices() {
            if let Some(name) = self.requires.iter().find(|name| !device.supports(name)) {
                let message = format!("it requires `{name}`, which {device} does not have");
                return Err(Error::new(ErrorKind::Unsupported, message));
            }
        }
        defines.iter().try_for_each(|(name, value)| match value {
            DefineValue::Text(text) => check_text(name, text).map_err(Error::invalid),
            _ => Ok(()),
        })
    }
}

/// A flat source.
#[derive(Debug)]
pub struct Source {
    /// The text, without the run-time defines.
    pub text: &'static str,
    /// What `LineMap::encode` wrote.
    pub lines: &'static str,
}

/// The state of a program's bundle when the crate was compiled.
#[derive(Debug)]
pub enum Baked {
    /// It holds the program, and its checksum has been verified.
    Bundle {
        /// The file.
        bytes: &'static [u8],
        /// The program's id in it.
        id: Digest,
    },
    /// There is none, or it lacks the program.
    Missing,
    /// It was baked from other source.
    Stale,
}

/// Loads `program` with these values for its run-time defines.
///
/// # Safety
/// The program's bundle, if it has one, is intact, and each binary in it was made for its target.
/// The macro has verified the checksum, which is not done again.
pub unsafe fn load(
    context: &Context,
    program: &'static Embedded,
    defines: &[(&str, DefineValue)],
) -> Result<Program> {
    let refused = |error: Error| error.context(format!("cannot load `{}`", program.name));
    program.check(context, defines).map_err(refused)?;
    // SAFETY: the caller's promise.
    let loaded = unsafe { load_checked(context, program, defines) };
    loaded.map_err(|error| match error.kind() {
        ErrorKind::Build if !defines.is_empty() => {
            error.note(format_args!("run-time defines: {}", defines_label(defines)))
        }
        _ => error,
    })
}

/// # Safety
/// As for [`load`].
unsafe fn load_checked(
    context: &Context,
    program: &'static Embedded,
    defines: &[(&str, DefineValue)],
) -> Result<Program> {
    let mut load = Load::new(context, program.name, program.options);
    load.interface = Some(&program.interface);
    load.provenance = Provenance::analysed(defines);
    let source = program.source.as_ref();
    if let Some(source) = source
        && load.source_is_forced()
    {
        return load.source(&source.flat(defines), None);
    }

    let label = defines_label(defines);
    let baked = read(&program.baked).map_err(|why| load.skip(why)).ok();
    let buildable = source.filter(|_| context.device().compiler_available() != Some(false));
    let (machine_code, portable) = match &baked {
        Some((baked, _)) => choose(&mut load, baked, &label, buildable.is_some()),
        None => (None, None),
    };
    if let Some(loaded) = machine_code.and_then(|candidate| candidate.build(&mut load, buildable)) {
        return Ok(load.finish(loaded));
    }

    // The binary that NVIDIA hands back for PTX is that PTX, so only SPIR-V gains from the cache.
    let spirv = portable.as_ref().filter(|candidate| candidate.is_spirv());
    if source.is_some() || spirv.is_some() {
        load.open_cache();
    }
    let source = source.map(|source| {
        let flat = source.flat(defines);
        let input_hash = load.input_hash(&[flat.text.as_bytes()]);
        (flat, input_hash)
    });
    let spirv_hash = spirv
        .zip(baked.as_ref())
        .map(|(candidate, (baked, header))| {
            // The header's checksum stands for the module, which need not be unpacked to be hashed.
            load.input_hash(&[
                header,
                &baked.id,
                label.as_bytes(),
                candidate.describe().as_bytes(),
            ])
        });
    if let Some((candidate, input_hash)) = spirv.zip(spirv_hash)
        && let Some(loaded) = load.cached(&input_hash, None)
        && candidate.has_all_kernels(&mut load, &loaded.built, buildable)
    {
        let detail = Some(format!("compiled from baked {}", candidate.describe()));
        return Ok(load.finish(Loaded {
            detail,
            limits: candidate.limits(),
            ..loaded
        }));
    }
    if let Some((flat, input_hash)) = &source
        && let Some(loaded) = load.cached(input_hash, Some(&flat.lines))
    {
        return Ok(load.finish(loaded));
    }

    if let Some(loaded) = portable.and_then(|candidate| candidate.build(&mut load, buildable)) {
        return Ok(load.finish(Loaded {
            input_hash: spirv_hash,
            ..loaded
        }));
    }
    match source {
        Some((flat, input_hash)) => load.source(&flat, Some(input_hash)),
        None => Err(not_baked(
            &load,
            baked.as_ref().map(|(baked, _)| baked),
            &label,
        )),
    }
}

/// Like [`load`], but only once for each context and choice of defines.
///
/// # Safety
/// As for [`load`].
#[inline]
pub unsafe fn load_shared(
    context: &Context,
    program: &'static Embedded,
    defines: &[(&str, DefineValue)],
) -> Result<Program> {
    // SAFETY: the caller's promise.
    let load = || unsafe { load(context, program, defines) };
    shared::get_or_load(context, program, defines_label(defines), load)
}

impl Source {
    pub(super) fn flat(&self, defines: &[(&str, DefineValue)]) -> Flat {
        let flat = Flat {
            text: self.text.to_owned(),
            lines: LineMap::decode(self.lines).unwrap_or_default(),
        };
        if defines.is_empty() {
            flat
        } else {
            flat.define(defines)
        }
    }
}

type BakedProgram = clbake_bundle::BakedProgram<'static>;

/// The program's part of its bundle, and the bundle's header.
fn read(baked: &Baked) -> Result<(BakedProgram, &'static [u8]), String> {
    match *baked {
        Baked::Missing => Err("not baked".into()),
        Baked::Stale => Err("the bundle is stale".into()),
        Baked::Bundle { bytes, id } => {
            let bundle = Bundle::parse_trusted(bytes).map_err(|why| format!("the bundle {why}"))?;
            let mut programs = bundle.programs.into_iter();
            let program = programs.find(|program| program.id == id);
            Ok((program.ok_or("not in the bundle")?, &bytes[..HEADER_LEN]))
        }
    }
}

/// An entry for each device of a context, which the driver gets together.
struct Candidate<'a>(Vec<&'a Entry<'static>>);

/// The machine code and the portable code that suit all devices.
fn choose<'a>(
    load: &mut Load<'_>,
    baked: &'a BakedProgram,
    label: &str,
    can_build: bool,
) -> (Option<Candidate<'a>>, Option<Candidate<'a>>) {
    let mut offers = Vec::new();
    for device in load.context.devices() {
        let mut entries = baked.select(device.identity(), |name| device.supports(name), label);
        if entries.is_empty() {
            let listed = baked.entries.iter().any(|entry| entry.defines == label);
            load.skip(match label {
                _ if listed || label.is_empty() => format!("not baked for {device}"),
                _ => format!("not baked for {label}"),
            });
        }
        entries.retain(|entry| {
            let shortfall = shortfall::declared(entry, device).filter(|_| can_build);
            if let Some(shortfall) = &shortfall {
                load.skip(format!("the baked {} {shortfall}", entry.target));
            }
            shortfall.is_none()
        });
        offers.push(entries);
    }
    // Machine code comes first in an offer, and portable code last.
    let firsts = offers
        .iter()
        .map(|offer| offer.first().copied())
        .collect_some();
    let lasts = offers
        .iter()
        .map(|offer| offer.last().copied())
        .collect_some();
    let machine_code = firsts
        .map(Candidate)
        .filter(|candidate| !candidate.is_portable());
    let portable = lasts.map(Candidate).filter(Candidate::is_portable);
    if machine_code.is_none() && portable.is_some() && load.skipped.is_empty() {
        load.skip("no machine code is baked for this device");
    }
    (machine_code, portable)
}

impl Candidate<'_> {
    /// `None` if the driver refuses it, or if `source` would give more.
    fn build(&self, load: &mut Load<'_>, source: Option<&Source>) -> Option<Loaded> {
        let built = self.unpack().and_then(|binaries| {
            let binaries = binaries.iter().map_vec(Vec::as_slice);
            // SAFETY: the caller of `load` vouches for the bundle, and each entry's target is its device's.
            unsafe {
                if self.is_spirv() {
                    driver::from_spirv(load.context, binaries[0], load.options)
                } else {
                    driver::from_binaries(load.context, &binaries, load.options)
                }
            }
        });
        let what = self.describe();
        let built = built.map_err(|error| load.refused(&format!("the baked {what}"), &error));
        let built = built
            .ok()
            .filter(|built| self.has_all_kernels(load, built, source))?;
        if self.0.iter().any(|entry| entry.made_by == Entry::IMPORTED) {
            load.provenance = Provenance::Imported;
        }
        Some(Loaded {
            detail: Some(what),
            limits: self.limits(),
            ..Loaded::new(built, OriginKind::Baked)
        })
    }

    /// Whether `built`, which was made of these entries, has every kernel that `source` may give.
    fn has_all_kernels(&self, load: &mut Load<'_>, built: &Built, source: Option<&Source>) -> bool {
        let pairs = self.0.iter().zip(load.context.devices());
        let mut undeclared = pairs.filter(|(entry, _)| shortfall::is_undeclared(entry));
        let lost = undeclared.find_map(|(_, device)| {
            let (text, interface) = (source?.text, load.interface?.get());
            shortfall::lost_kernel(interface, &built.kernel_names, text, device)
        });
        if let Some(lost) = &lost {
            load.skip(format!("the baked {} {lost}", self.describe()));
        }
        lost.is_none()
    }

    fn unpack(&self) -> Result<Vec<Vec<u8>>> {
        let failed = |message: String| Error::new(ErrorKind::NotBaked, message);
        if self.is_spirv() && self.0.iter().any(|entry| *entry != self.0[0]) {
            return Err(failed(
                "it does not suit every device of the context".into(),
            ));
        }
        let unpack = |entry: &&Entry<'_>| {
            entry
                .unpack()
                .map_err(|why| failed(format!("the bundle {why}")))
        };
        self.0.iter().map(unpack).collect_ok()
    }

    fn is_portable(&self) -> bool {
        self.0.iter().any(|entry| entry.target.is_portable())
    }

    fn is_spirv(&self) -> bool {
        self.0.iter().any(|entry| entry.target.is_spirv())
    }

    fn limits(&self) -> Limits {
        let mut all = Limits::default();
        for Entry { limits, .. } in &self.0 {
            all.required_sizes.clone_from(&limits.required_sizes);
            all.no_global_offset |= limits.no_global_offset;
            all.missing_kernels
                .extend_from_slice(&limits.missing_kernels);
        }
        all
    }

    fn describe(&self) -> String {
        let name = |entry: &&Entry<'_>| match &entry.target {
            Target::Device(driver) => format!("binary for {}", driver.device),
            Target::Named(device) => format!("binary for {device}"),
            target => target.to_string(),
        };
        let mut names = self.0.iter().map_vec(name);
        names.dedup();
        names.join(", ")
    }
}

fn not_baked(load: &Load<'_>, baked: Option<&BakedProgram>, label: &str) -> Error {
    let (name, why) = (load.name, load.skipped.join("; "));
    let mut message =
        format!("cannot load `{name}`, which is binary-only: {why}\nit is baked for:");
    let entries = baked.iter().flat_map(|baked| &baked.entries);
    let entries = entries.filter(|entry| !entry.is_skipped()).collect_vec();
    let mut listed = entries
        .iter()
        .map_vec(|entry| (&entry.target, &entry.defines));
    listed.dedup();
    for (target, defines) in listed {
        let with = if defines.is_empty() { "" } else { " with " };
        let _ = write!(message, "\n  {target:#}{with}{defines}");
    }
    if entries.is_empty() {
        message += " nothing";
    }
    let mut offline_target = None;
    for device in load.context.devices() {
        let identity = device.identity();
        let _ = write!(message, "\nthis device is:\n  {identity:#}");
        offline_target = identity.offline_target();
    }
    if !label.is_empty() && entries.iter().all(|entry| entry.defines != label) {
        let _ = write!(
            message,
            "\nTo add {label}, list the values in `runtime_define(.. in [..])` or `configs`, and run \
             `cargo clbake bake`."
        );
    } else {
        message += "\nTo add it, run `cargo clbake bake` on a machine with this device and driver";
        if let Some(target) = offline_target {
            let _ = write!(
                message,
                ", or `cargo clbake bake --for {target}` on any machine"
            );
        }
        message += ".";
    }
    Error::new(ErrorKind::NotBaked, message).with_logs(load.refusal_logs.clone())
}
