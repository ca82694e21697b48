//! The two functions through which `libOpenCL-pixel.so` gives out its entry points.

use std::{
    env,
    ffi::{CStr, c_char, c_void},
    ptr,
    sync::atomic::{AtomicBool, Ordering},
};

use crate::machine::list_platforms;

static IS_ENABLED: AtomicBool = AtomicBool::new(false);

pub(crate) fn is_in_use() -> bool {
    env::var_os("TEST_DRIVER_WRAPPED").is_some()
}

#[unsafe(no_mangle)]
extern "C" fn enableOpenCL() {
    IS_ENABLED.store(true, Ordering::Relaxed);
}

#[unsafe(no_mangle)]
unsafe extern "C" fn loadOpenCLPointer(name: *const c_char) -> *const c_void {
    // SAFETY: the caller passes a C string.
    let name = unsafe { CStr::from_ptr(name) };
    if is_in_use() && IS_ENABLED.load(Ordering::Relaxed) && name == c"clGetPlatformIDs" {
        return list_platforms as _;
    }
    ptr::null()
}
