//! Has the driver build a program from source, binaries or SPIR-V, and fetches its binaries.

use std::{
    ffi::{CStr, CString},
    sync::{
        Mutex, PoisonError,
        atomic::{AtomicU64, Ordering},
    },
};

use clbake_frontend::{Flat, LineMap};
use clbake_interface::proof::GuardedCopy;
use clbake_lean::{Collect, Order};
use opencl3::program::{
    CL_PROGRAM_BUILD_LOG, CL_PROGRAM_DEVICES, CL_PROGRAM_KERNEL_NAMES, CL_PROGRAM_NUM_KERNELS,
};

use super::{BuildLog, parameters::Parameters, pocl};
use crate::{
    device::Device,
    error::{Error, ErrorKind, Result},
    ffi::OwnedProgram,
    queue::{self, Context, Patience},
};

/// The option with which drivers tell the types of a kernel's parameters.
pub(super) const ARGUMENT_INFO: &str = "-cl-kernel-arg-info";

/// A program that the driver has built for every device of a context.
pub(super) struct Built {
    pub handle: OwnedProgram,
    pub logs: Vec<BuildLog>,
    pub kernel_names: Vec<String>,
    /// The same with the guarded copies.
    pub all_kernels: Vec<String>,
    /// What was stored beside the binary. Empty after a build from source.
    pub stored_parameters: Parameters,
    /// False for a binary of PoCL without the intermediate code, which it would compile at a launch.
    pub compiles_late: bool,
}

pub(super) fn from_source(context: &Context, flat: &Flat, options: &str) -> Result<Built> {
    match compile(context, flat, options) {
        Err(error) if options.contains(ARGUMENT_INFO) && is_broken_argument_info(&error) => {
            compile(context, flat, options.replace(ARGUMENT_INFO, "").trim())
        }
        outcome => outcome,
    }
}

/// NVIDIA 580 describes the parameters of a kernel that has none in PTX that it cannot read back.
fn is_broken_argument_info(error: &Error) -> bool {
    let mut lines = error.build_logs().iter().flat_map(|log| log.raw().lines());
    lines.any(|line| line.starts_with("ptxas") && line.contains("Parsing error near '}'"))
}

fn compile(context: &Context, flat: &Flat, options: &str) -> Result<Built> {
    let handle = context.handle().create_program_from_source(&flat.text)?;
    build(context, handle, options, Some(&flat.lines))
}

/// # Safety
/// There is a binary for each device of the context, intact and made for that device.
pub(super) unsafe fn from_binaries(
    context: &Context,
    binaries: &[&[u8]],
    options: &str,
) -> Result<Built> {
    assert_eq!(binaries.len(), context.devices().len());
    let binaries = binaries.iter().map_vec(|binary| pocl::unshared(binary));
    let devices = context.devices().iter().map(Device::handle);
    let pairs = devices
        .zip(binaries.iter().map(|binary| &**binary))
        .collect_vec();
    // SAFETY: the caller vouches for the bytes.
    let handle = unsafe { context.handle().create_program_from_binaries(&pairs)? };
    Ok(Built {
        compiles_late: binaries
            .iter()
            .any(|binary| !pocl::is_machine_code_only(binary)),
        ..build(context, handle, options, None)?
    })
}

/// # Safety
/// `module` is valid SPIR-V for OpenCL.
pub(super) unsafe fn from_spirv(context: &Context, module: &[u8], options: &str) -> Result<Built> {
    // Oclgrind 21.10 hangs in the call.
    let mut devices = context.devices().iter();
    if let Some(device) = devices.find(|device| device.identity().spirv.is_empty()) {
        let message = format!("{device} does not take SPIR-V");
        return Err(Error::new(ErrorKind::Unsupported, message));
    }
    // SAFETY: the caller vouches for the bytes, and the devices take SPIR-V.
    let handle = unsafe { context.handle().create_program_from_spirv(module)? };
    build(context, handle, options, None)
}

/// The binary for each of `devices`, which are those of the program's context. `kernels` are its
/// [`Built::kernel_names`]. It gives `None` if one of them runs for longer than `patience` allows.
pub(super) fn binaries(
    program: &OwnedProgram,
    devices: &[Device],
    kernels: &[String],
    patience: Patience,
) -> Result<Option<Vec<Vec<u8>>>> {
    pocl::check_fetch(&devices[0], kernels)?;
    queue::while_idle(devices, kernels, patience, || fetch(program, devices))
}

fn fetch(program: &OwnedProgram, devices: &[Device]) -> Result<Vec<Vec<u8>>> {
    // PoCL builds a program's binary in place, with no lock, the first time that it is asked.
    static FETCHING: Mutex<()> = Mutex::new(());
    let _fetching = FETCHING.lock().unwrap_or_else(PoisonError::into_inner);
    let order: Vec<usize> = program.info(CL_PROGRAM_DEVICES).list()?;
    let mut binaries = program.binaries()?;

    let binary_of = |(index, device): (usize, &Device)| {
        // PoCL lists a sub-device's parent in its place.
        let listed = order
            .iter()
            .position(|&address| address == device.handle().address());
        let binary = binaries
            .get_mut(listed.unwrap_or(index))
            .map(std::mem::take);
        binary.filter(|binary| !binary.is_empty()).ok_or_else(|| {
            let message = format!("the driver gives no binary for {device}");
            Error::new(ErrorKind::Unsupported, message)
        })
    };
    devices.iter().enumerate().map(binary_of).collect_ok()
}

/// Compiles `flat` without linking it.
pub(super) fn compile_unit(
    context: &Context,
    flat: &Flat,
    options: &str,
) -> Result<(OwnedProgram, Vec<BuildLog>)> {
    if let Some(device) = context
        .devices()
        .iter()
        .find(|device| device.linker_available() == Some(false))
    {
        let message = format!("{device} has no linker. Give all the sources to one builder.");
        return Err(Error::new(ErrorKind::Unsupported, message));
    }
    // NVIDIA's fault with the descriptions would show only when the units are linked.
    let options = match context.device().quirks().binary_is_ptx {
        true => &options.replace(ARGUMENT_INFO, ""),
        false => options,
    };
    let mut text = flat.text.clone();
    if context.device().quirks().links_one_spirv_version_only {
        // Signed arithmetic needs the newest version that the driver writes.
        static UNITS: AtomicU64 = AtomicU64::new(0);
        let number = UNITS.fetch_add(1, Ordering::Relaxed);
        text +=
            &format!("\nint __clbake_unit_{number}(int __a, int __b) {{ return __a + __b; }}\n");
    }
    let mut handle = context.handle().create_program_from_source(&text)?;
    let logs = run_compiler(
        context,
        &mut handle,
        OwnedProgram::compile,
        options.trim(),
        Some(&flat.lines),
    )?;
    Ok((handle, logs))
}

/// Links `units`. The program's logs are `first_logs`, those of its first unit, or the linker's if it fails.
pub(super) fn link(
    context: &Context,
    units: &[&OwnedProgram],
    first_logs: &[BuildLog],
) -> Result<Built> {
    match context.handle().link(units) {
        (Some(handle), Ok(())) => Built::new(context, handle, first_logs.to_vec()),
        (handle, outcome) => {
            let logs = handle.map_or(Vec::new(), |handle| logs_of(context, &handle, "", None));
            let error = outcome.expect_err("a link that succeeds gives a program");
            let advice = "Every function that is called must be defined in exactly one unit, and not as `static`.";
            Err(error
                .with_kind(ErrorKind::Build)
                .note(advice)
                .with_logs(logs))
        }
    }
}

fn build(
    context: &Context,
    mut handle: OwnedProgram,
    options: &str,
    map: Option<&LineMap>,
) -> Result<Built> {
    let logs = run_compiler(context, &mut handle, OwnedProgram::build, options, map)?;
    Built::new(context, handle, logs)
}

/// Runs `step`, which builds or compiles, and gives the log for each device.
fn run_compiler(
    context: &Context,
    handle: &mut OwnedProgram,
    step: fn(&mut OwnedProgram, &CStr) -> Result<()>,
    options: &str,
    map: Option<&LineMap>,
) -> Result<Vec<BuildLog>> {
    let options = &pocl::options(context.devices(), options);
    let c_options = CString::new(options.as_str())
        .map_err(|_| Error::invalid("the options hold a NUL character"))?;
    let outcome = step(handle, &c_options);
    let logs = logs_of(context, handle, options, map);
    match outcome {
        Ok(()) => Ok(logs),
        Err(error) => Err(explain_age(context, error)
            .with_kind(ErrorKind::Build)
            .with_logs(logs)),
    }
}

fn logs_of(
    context: &Context,
    handle: &OwnedProgram,
    options: &str,
    map: Option<&LineMap>,
) -> Vec<BuildLog> {
    let log = |device| BuildLog::new(device, options, raw_log(handle, device), map);
    context.devices().iter().map_vec(log)
}

impl Built {
    fn new(context: &Context, handle: OwnedProgram, logs: Vec<BuildLog>) -> Result<Self> {
        let all_kernels = kernel_names(&handle).map_err(|error| explain_age(context, error))?;
        let is_users = |name: &&String| !name.starts_with(GuardedCopy::PREFIX);
        Ok(Self {
            kernel_names: all_kernels.iter().filter(is_users).cloned().collect_vec(),
            all_kernels,
            handle,
            logs,
            stored_parameters: Parameters::default(),
            compiles_late: true,
        })
    }
}

/// An old driver refuses `-cl-std=CL1.2` with an empty log, and cannot list a program's kernels.
fn explain_age(context: &Context, error: Error) -> Error {
    match context.devices().iter().find(|device| device.is_too_old()) {
        Some(device) => error.note(format_args!(
            "{device} has OpenCL {}, and clbake needs 1.2 or later. Install a newer driver, or \
             choose another device with CLBAKE_DEVICE.",
            device.opencl_version()
        )),
        None => error,
    }
}

fn raw_log(program: &OwnedProgram, device: &Device) -> String {
    let log = program
        .build_info(device.handle(), CL_PROGRAM_BUILD_LOG)
        .text();
    log.unwrap_or_else(|error| format!("(the log is not to be had: {error})"))
}

/// Sorted, because drivers' orders differ.
fn kernel_names(program: &OwnedProgram) -> Result<Vec<String>> {
    // With no kernels, PoCL 3.1 leaves the list of names unwritten.
    if program.info(CL_PROGRAM_NUM_KERNELS).value::<usize>()? == 0 {
        return Ok(Vec::new());
    }
    let list = program.info(CL_PROGRAM_KERNEL_NAMES).text()?;
    let names = list.split(';').filter(|name| !name.is_empty());
    let mut names = names.map_vec(str::to_owned);
    names.order();
    Ok(names)
}
