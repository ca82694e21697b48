//! Platforms, devices and contexts.

use std::{
    env, slice,
    sync::{LazyLock, Mutex},
};

use opencl_sys::*;

use crate::{Handle, created, query, sizes, status_of, text, uint, ulong};

const CL_DEVICE_IP_VERSION_INTEL: u32 = 0x4250;

/// A device's handle is this times its platform's, plus its index.
const STRIDE: usize = 100;

/// Each platform's name and its devices' names.
static PLATFORMS: LazyLock<Vec<(String, Vec<String>)>> = LazyLock::new(|| {
    let platform = |spec: &str| {
        let (name, devices) = spec.split_once('=')?;
        let devices = devices.split_terminator(',').map(str::to_owned);
        Some((name.to_owned(), devices.collect()))
    };
    let specs = env::var("TEST_DRIVER_PLATFORMS").unwrap_or_default();
    specs.split(';').filter_map(platform).collect()
});

/// The devices of the latest context.
pub(crate) static CONTEXT: Mutex<Vec<Handle>> = Mutex::new(Vec::new());

pub(crate) fn device_name(device: Handle) -> &'static str {
    &PLATFORMS[device / STRIDE - 1].1[device % STRIDE]
}

/// # Safety
/// `list` has room for `room` handles.
unsafe fn list(first: Handle, len: usize, room: u32, list: *mut Handle, count: Option<&mut u32>) {
    if let Some(count) = count {
        *count = len as u32;
    }
    for index in 0..len.min(room as usize) {
        // SAFETY: there is room.
        unsafe { list.add(index).write(first + index) };
    }
}

#[unsafe(no_mangle)]
unsafe extern "system" fn clGetPlatformIDs(
    room: u32,
    ids: *mut Handle,
    count: Option<&mut u32>,
) -> i32 {
    if crate::wrapper::is_in_use() {
        return CL_PLATFORM_NOT_FOUND_KHR;
    }
    // SAFETY: the caller keeps OpenCL's contract.
    unsafe { list_platforms(room, ids, count) }
}

pub(crate) unsafe extern "system" fn list_platforms(
    room: u32,
    ids: *mut Handle,
    count: Option<&mut u32>,
) -> i32 {
    // SAFETY: the caller keeps OpenCL's contract.
    unsafe { list(1, PLATFORMS.len(), room, ids, count) };
    match status_of("clGetPlatformIDs") {
        CL_SUCCESS if PLATFORMS.is_empty() => CL_PLATFORM_NOT_FOUND_KHR,
        code => code,
    }
}

#[unsafe(no_mangle)]
unsafe extern "system" fn clGetDeviceIDs(
    platform: Handle,
    _: u64,
    room: u32,
    ids: *mut Handle,
    count: Option<&mut u32>,
) -> i32 {
    match PLATFORMS[platform - 1].1.as_slice() {
        [] => CL_DEVICE_NOT_FOUND,
        [only] if only == "failing" => CL_OUT_OF_HOST_MEMORY,
        [only] if only == "unwanted" => std::process::abort(),
        devices => {
            // SAFETY: the caller keeps OpenCL's contract.
            unsafe { list(platform * STRIDE, devices.len(), room, ids, count) };
            CL_SUCCESS
        }
    }
}

query! {
    fn clGetPlatformInfo(platform: Handle, name: u32) {
        match name {
            CL_PLATFORM_NAME => Some(text(&PLATFORMS[platform - 1].0)),
            CL_PLATFORM_VENDOR if PLATFORMS[platform - 1].0.starts_with("Intel") => Some(text("Intel")),
            CL_PLATFORM_VENDOR => Some(text("Test platforms")),
            CL_PLATFORM_VERSION => Some(text("OpenCL 3.0")),
            _ => None,
        }
    }
}

query! {
    fn clGetDeviceInfo(device: Handle, name: u32) {
        let words = || device_name(device).split(' ');
        let is = |word| words().any(|other| other == word);
        let number = |prefix| words().find_map(|word| word.strip_prefix(prefix)?.parse::<u32>().ok());
        let version = || env::var("TEST_DRIVER_VERSION").unwrap_or_else(|_| "1.0".into());
        Some(match name {
            _ if is("mute") => return None,
            CL_DEVICE_TYPE if is("cpu") => ulong(CL_DEVICE_TYPE_CPU),
            CL_DEVICE_TYPE if is("accelerator") => ulong(CL_DEVICE_TYPE_ACCELERATOR),
            CL_DEVICE_TYPE if is("simulator") => ulong(0xf),
            CL_DEVICE_TYPE => ulong(CL_DEVICE_TYPE_GPU),
            // Chips with different IP versions share a name.
            CL_DEVICE_NAME if number("ip").is_some() => text("Graphics"),
            CL_DEVICE_NAME => text(device_name(device)),
            CL_DEVICE_IP_VERSION_INTEL => uint(number("ip")?),
            CL_DEVICE_VERSION if is("cl11") => text("OpenCL 1.1 Mesa 22.3.6"),
            CL_DEVICE_VENDOR => text(&format!("Vendor {}", device / STRIDE - 1)),
            CL_DEVICE_VERSION => text(if is("cl12") { "OpenCL 1.2" } else { "OpenCL 3.0" }),
            CL_DRIVER_VERSION => text(&version()),
            CL_DEVICE_EXTENSIONS => text(&Vec::from_iter(words().filter(|word| word.starts_with("cl_"))).join(" ")),
            CL_DEVICE_IL_VERSION if is("spirv") => text("SPIR-V_1.0 SPIR-V_1.2"),
            CL_DEVICE_AVAILABLE => uint((!is("unavailable")).into()),
            CL_DEVICE_COMPILER_AVAILABLE => uint((!is("nocompiler")).into()),
            CL_DEVICE_HOST_UNIFIED_MEMORY => uint((!is("discrete")).into()),
            CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV => uint(number("sm")? / 10),
            CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV => uint(number("sm")? % 10),
            CL_DEVICE_ADDRESS_BITS => uint(64),
            CL_DEVICE_MAX_WORK_GROUP_SIZE => sizes(&[256]),
            CL_DEVICE_MAX_WORK_ITEM_SIZES if is("wide") => sizes(&[1024; 3]),
            CL_DEVICE_MAX_WORK_ITEM_SIZES => sizes(&[256, 256, 64]),
            CL_DEVICE_LOCAL_MEM_SIZE => ulong(48 << 10),
            CL_DEVICE_MAX_MEM_ALLOC_SIZE if is("huge") => ulong(64 << 30),
            CL_DEVICE_GLOBAL_MEM_SIZE | CL_DEVICE_MAX_MEM_ALLOC_SIZE => ulong(3 << 29),
            CL_DEVICE_MEM_BASE_ADDR_ALIGN => uint(1024),
            CL_DEVICE_IMAGE_SUPPORT => uint(is("images").into()),
            CL_DEVICE_SINGLE_FP_CONFIG => ulong(CL_FP_INF_NAN | CL_FP_FMA | 1 << 31),
            _ => return None,
        })
    }
}

#[unsafe(no_mangle)]
unsafe extern "system" fn clCreateContext(
    _: usize,
    count: u32,
    devices: *const Handle,
    _: usize,
    _: usize,
    status: Option<&mut i32>,
) -> Handle {
    // SAFETY: the caller keeps OpenCL's contract.
    *CONTEXT.lock().unwrap() = unsafe { slice::from_raw_parts(devices, count as usize) }.to_vec();
    created(1, status_of("clCreateContext"), status)
}

#[unsafe(no_mangle)]
extern "system" fn clCreateCommandQueue(
    _: Handle,
    _: Handle,
    _: u64,
    status: Option<&mut i32>,
) -> Handle {
    created(1, status_of("clCreateCommandQueue"), status)
}
