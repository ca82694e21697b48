//! Programs, each of which is a binary for each device.

use std::{env, ffi::c_void, process, slice, sync::Mutex};

use opencl_sys::*;

use crate::{
    Handle, answer, created,
    machine::{CONTEXT, device_name},
    query, sizes, status_of, text,
};

static PROGRAMS: Mutex<Vec<Vec<String>>> = Mutex::new(Vec::new());

fn create(call: &str, binaries: Vec<String>, status: Option<&mut i32>) -> Handle {
    if binaries.iter().any(|binary| binary.ends_with("foreign")) {
        process::abort();
    }
    let refused = binaries.iter().any(|binary| binary.ends_with("refused"));
    let code = if refused {
        CL_INVALID_BINARY
    } else {
        status_of(call)
    };
    let mut programs = PROGRAMS.lock().unwrap();
    programs.push(binaries);
    created(programs.len(), code, status)
}

fn for_all_devices(binary: String) -> Vec<String> {
    vec![binary; CONTEXT.lock().unwrap().len()]
}

fn binaries(program: Handle) -> Vec<String> {
    PROGRAMS.lock().unwrap()[program - 1].clone()
}

#[unsafe(no_mangle)]
extern "system" fn clCreateProgramWithSource(
    _: Handle,
    _: u32,
    _: usize,
    _: usize,
    status: Option<&mut i32>,
) -> Handle {
    create(
        "clCreateProgramWithSource",
        for_all_devices("from_source".into()),
        status,
    )
}

#[unsafe(no_mangle)]
unsafe extern "system" fn clCreateProgramWithIL(
    _: Handle,
    module: *const u8,
    len: usize,
    status: Option<&mut i32>,
) -> Handle {
    // SAFETY: the caller keeps OpenCL's contract.
    let module = String::from_utf8_lossy(unsafe { slice::from_raw_parts(module, len) });
    create(
        "clCreateProgramWithIL",
        for_all_devices(format!("compiled_{module}")),
        status,
    )
}

#[unsafe(no_mangle)]
unsafe extern "system" fn clCreateProgramWithBinary(
    _: Handle,
    count: u32,
    _: *const Handle,
    lens: *const usize,
    starts: *const *const u8,
    _: *mut i32,
    status: Option<&mut i32>,
) -> Handle {
    // SAFETY: the caller keeps OpenCL's contract.
    let bytes = |index| unsafe { slice::from_raw_parts(*starts.add(index), *lens.add(index)) };
    let binaries = (0..count as usize).map(|index| String::from_utf8_lossy(bytes(index)).into());
    create("clCreateProgramWithBinary", binaries.collect(), status)
}

#[unsafe(no_mangle)]
extern "system" fn clBuildProgram(
    program: Handle,
    _: u32,
    _: usize,
    _: usize,
    _: usize,
    _: usize,
) -> i32 {
    match binaries(program)[0].as_str() {
        "unbuildable" => CL_BUILD_PROGRAM_FAILURE,
        _ => status_of("clBuildProgram"),
    }
}

query! {
    fn clGetProgramBuildInfo(_program: Handle, device: Handle, name: u32) {
        let log = env::var("TEST_DRIVER_LOG").unwrap_or_default();
        (name == CL_PROGRAM_BUILD_LOG).then(|| text(&log.replace("{device}", device_name(device))))
    }
}

#[unsafe(no_mangle)]
unsafe extern "system" fn clGetProgramInfo(
    program: Handle,
    name: u32,
    room: usize,
    value: *mut c_void,
    size: Option<&mut usize>,
) -> i32 {
    let binaries = binaries(program);
    let bytes = match name {
        CL_PROGRAM_NUM_KERNELS => Some(sizes(&[binaries.len()])),
        CL_PROGRAM_KERNEL_NAMES => Some(text(&binaries.join(";"))),
        CL_PROGRAM_DEVICES => Some(sizes(&CONTEXT.lock().unwrap())),
        CL_PROGRAM_BINARY_SIZES => {
            Some(sizes(&binaries.iter().map(String::len).collect::<Vec<_>>()))
        }
        CL_PROGRAM_BINARIES => {
            for (index, binary) in binaries.iter().enumerate() {
                // SAFETY: `value` holds a buffer for each device, of the size that was reported.
                unsafe {
                    let buffer = *value.cast::<*mut u8>().add(index);
                    buffer.copy_from(binary.as_ptr(), binary.len());
                }
            }
            return status_of("binaries");
        }
        _ => None,
    };
    // SAFETY: the caller keeps OpenCL's contract.
    unsafe { answer(bytes, room, value, size) }
}
