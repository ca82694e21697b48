//! The OpenCL calls that make a program and ask about it.

use std::{
    ffi::CString,
    ptr,
    sync::{Mutex, PoisonError},
};

use clbake_frontend::{Flat, LineMap};
use opencl3::program::{
    CL_PROGRAM_BINARIES, CL_PROGRAM_BINARY_SIZES, CL_PROGRAM_BUILD_LOG, CL_PROGRAM_DEVICES,
    CL_PROGRAM_KERNEL_NAMES, CL_PROGRAM_NUM_KERNELS,
};

use super::{BuildLog, pocl};
use crate::{
    Context, Device, Error, ErrorKind, Result,
    ffi::{self, OwnedProgram},
    launch,
};

/// The option with which drivers tell the types of a kernel's parameters.
pub(super) const ARGUMENT_INFO: &str = "-cl-kernel-arg-info";

const INFO: &str = "clGetProgramInfo";

/// A program that the driver has built for every device of a context.
pub(super) struct Built {
    pub handle: OwnedProgram,
    pub logs: Vec<BuildLog>,
    pub kernel_names: Vec<String>,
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
    // A length of 0 would mean that the text ends in a NUL.
    let text = if flat.text.is_empty() {
        "\n"
    } else {
        &flat.text
    };
    // SAFETY: one text is passed, with its length.
    let handle = create("clCreateProgramWithSource", |status| unsafe {
        ffi::clCreateProgramWithSource(context.raw(), 1, &text.as_ptr().cast(), &text.len(), status)
    })?;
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
    let devices: Vec<_> = context.devices().iter().map(Device::raw).collect();
    let binaries: Vec<_> = binaries
        .iter()
        .map(|binary| pocl::unshared(binary))
        .collect();
    let lengths: Vec<_> = binaries.iter().map(|binary| binary.len()).collect();
    let starts: Vec<_> = binaries.iter().map(|binary| binary.as_ptr()).collect();
    let mut statuses = vec![0; devices.len()];
    const CALL: &str = "clCreateProgramWithBinary";
    // SAFETY: the four arrays have one item for each device; the caller vouches for the bytes.
    let handle = create(CALL, |status| unsafe {
        ffi::clCreateProgramWithBinary(
            context.raw(),
            devices.len() as u32,
            devices.as_ptr(),
            lengths.as_ptr(),
            starts.as_ptr(),
            statuses.as_mut_ptr(),
            status,
        )
    })?;
    statuses
        .into_iter()
        .try_for_each(|status| ffi::check(CALL, status))?;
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
    // SAFETY: the module is passed with its length; the caller vouches for the bytes.
    let handle = create("clCreateProgramWithIL", |status| unsafe {
        ffi::clCreateProgramWithIL(context.raw(), module.as_ptr().cast(), module.len(), status)
    })?;
    build(context, handle, options, None)
}

/// The binary for each of `devices`, which are those of the program's context. `kernels` are its
/// [`Built::kernel_names`].
pub(super) fn binaries(
    program: &OwnedProgram,
    devices: &[Device],
    kernels: &[String],
) -> Result<Vec<Vec<u8>>> {
    pocl::check_fetch(&devices[0])?;
    launch::while_idle(devices, kernels, || fetch(program, devices))
}

fn fetch(program: &OwnedProgram, devices: &[Device]) -> Result<Vec<Vec<u8>>> {
    // PoCL builds a program's binary in place, with no lock, the first time that it is asked.
    static FETCHING: Mutex<()> = Mutex::new(());
    let _fetching = FETCHING.lock().unwrap_or_else(PoisonError::into_inner);
    let order: Vec<usize> = ffi::query_list(INFO, &info(program, CL_PROGRAM_DEVICES))?;
    let sizes: Vec<usize> = ffi::query_list(INFO, &info(program, CL_PROGRAM_BINARY_SIZES))?;
    let mut binaries: Vec<_> = sizes.into_iter().map(|size| vec![0u8; size]).collect();
    let mut starts: Vec<_> = binaries.iter_mut().map(Vec::as_mut_ptr).collect();
    // Each buffer has the size that the driver has just asked for.
    let (room, starts) = (size_of_val(&*starts), starts.as_mut_ptr().cast());
    ffi::check(
        INFO,
        info(program, CL_PROGRAM_BINARIES)(room, starts, ptr::null_mut()),
    )?;

    let binary_of = |(index, device): (usize, &Device)| {
        // PoCL lists a sub-device's parent in its place.
        let listed = order.iter().position(|&id| id == device.raw() as usize);
        let binary = binaries
            .get_mut(listed.unwrap_or(index))
            .map(std::mem::take);
        binary.filter(|binary| !binary.is_empty()).ok_or_else(|| {
            let message = format!("the driver gives no binary for {device}");
            Error::new(ErrorKind::Unsupported, message)
        })
    };
    devices.iter().enumerate().map(binary_of).collect()
}

fn create(
    call: &'static str,
    create: impl FnOnce(*mut i32) -> ffi::cl_program,
) -> Result<OwnedProgram> {
    // SAFETY: a new program comes with one reference.
    ffi::create(call, create).map(|raw| unsafe { OwnedProgram::from_raw(raw) })
}

fn build(
    context: &Context,
    handle: OwnedProgram,
    options: &str,
    map: Option<&LineMap>,
) -> Result<Built> {
    let options = &pocl::options(context.devices(), options);
    let c_options = CString::new(options.as_str()).map_err(|_| {
        Error::new(
            ErrorKind::InvalidArgument,
            "the options hold a NUL character",
        )
    })?;
    // SAFETY: the program is live and ours alone. No list means all devices; no callback, to wait.
    let status = unsafe {
        ffi::clBuildProgram(
            handle.raw(),
            0,
            ptr::null(),
            c_options.as_ptr(),
            ptr::null(),
            ptr::null_mut(),
        )
    };
    let log = |device| BuildLog::new(device, options, raw_log(&handle, device), map);
    let logs = context.devices().iter().map(log).collect();
    if let Err(error) = ffi::check("clBuildProgram", status) {
        return Err(error.with_kind(ErrorKind::Build).with_logs(logs));
    }
    Ok(Built {
        kernel_names: kernel_names(&handle)?,
        handle,
        logs,
        compiles_late: true,
    })
}

fn raw_log(program: &OwnedProgram, device: &Device) -> String {
    // SAFETY: both objects are live, and the query describes its own buffer.
    let log = ffi::query_text("clGetProgramBuildInfo", &|room, value, size| unsafe {
        ffi::clGetProgramBuildInfo(
            program.raw(),
            device.raw(),
            CL_PROGRAM_BUILD_LOG,
            room,
            value,
            size,
        )
    });
    log.unwrap_or_else(|error| format!("(the log is not to be had: {error})"))
}

/// Sorted, because drivers' orders differ.
fn kernel_names(program: &OwnedProgram) -> Result<Vec<String>> {
    // With no kernels, PoCL 3.1 leaves the list of names unwritten.
    if ffi::query::<usize>(INFO, &info(program, CL_PROGRAM_NUM_KERNELS))? == 0 {
        return Ok(Vec::new());
    }
    let list = ffi::query_text(INFO, &info(program, CL_PROGRAM_KERNEL_NAMES))?;
    let names = list.split(';').filter(|name| !name.is_empty());
    let mut names: Vec<_> = names.map(str::to_owned).collect();
    names.sort();
    Ok(names)
}

fn info(
    program: &OwnedProgram,
    name: u32,
) -> impl Fn(usize, *mut std::ffi::c_void, *mut usize) -> i32 {
    // SAFETY: the program is live, and each caller in this module describes its own buffer.
    move |room, value, size| unsafe {
        ffi::clGetProgramInfo(program.raw(), name, room, value, size)
    }
}
