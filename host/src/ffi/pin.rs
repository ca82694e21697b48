//! Keeps this code in memory for the threads and callbacks that may still run it.
//!
//! It matters in a plug-in, whose host may unload it at any time. A callback cannot say that it has
//! returned, so there is no moment at which unloading is known to be safe.

use std::{ffi::c_void, sync::Once};

/// Makes the library that holds this crate stay loaded until the process ends.
pub(crate) fn keep_code_loaded() {
    static PINNED: Once = Once::new();
    PINNED.call_once(|| pin_library_at(keep_code_loaded as fn() as *const c_void));
}

#[cfg(unix)]
fn pin_library_at(address: *const c_void) {
    // SAFETY: `dladdr` fills `info`, and with RTLD_NOLOAD, `dlopen` runs no code. Either may fail
    // for the executable itself, which is never unloaded.
    unsafe {
        let mut info: libc::Dl_info = std::mem::zeroed();
        if libc::dladdr(address, &mut info) != 0 && !info.dli_fname.is_null() {
            let flags = libc::RTLD_LAZY | libc::RTLD_NOLOAD | libc::RTLD_NODELETE;
            libc::dlopen(info.dli_fname, flags);
        }
    }
}

#[cfg(windows)]
fn pin_library_at(address: *const c_void) {
    const PIN: u32 = 1;
    const FROM_ADDRESS: u32 = 4;
    #[link(name = "kernel32")]
    unsafe extern "system" {
        fn GetModuleHandleExW(flags: u32, name: *const u16, module: *mut *mut c_void) -> i32;
    }
    let mut module = std::ptr::null_mut();
    // SAFETY: with FROM_ADDRESS the name is an address, which is not read.
    unsafe { GetModuleHandleExW(PIN | FROM_ADDRESS, address.cast(), &mut module) };
}
