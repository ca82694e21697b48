//! Gives large stacks to the threads that a driver starts.
//!
//! PoCL keeps the private memory of a whole work-group on the stack of one of its threads. It puts up
//! to 4096 work-items in a group, and neither checks nor reports how much they need. So 2 KiB of
//! private arrays overflow the usual 8 MiB. It takes the C library's default size for its threads,
//! and glibc lets us raise that default while they are started. Stack that is never touched costs
//! address space only.

/// Runs `start_driver`. Threads that are started meanwhile, without a size of their own, get large
/// stacks, if the system can give them.
pub(crate) fn with_large_stacks<T>(start_driver: impl FnOnce() -> T) -> T {
    #[cfg(all(target_os = "linux", target_env = "gnu", target_pointer_width = "64"))]
    let _raised = glibc::RaisedDefault::new();
    start_driver()
}

/// The size of the stack of a thread that was started without one. A driver's threads have at least
/// this much: more is not certain, since other code may have started the driver.
pub(crate) fn usual_stack_size() -> usize {
    #[cfg(all(target_os = "linux", target_env = "gnu", target_pointer_width = "64"))]
    if let Some(size) = glibc::usual_size() {
        return size;
    }
    if cfg!(any(windows, target_os = "android")) {
        1 << 20
    } else if cfg!(target_vendor = "apple") {
        512 << 10
    } else {
        // That of musl, which is the least.
        128 << 10
    }
}

#[cfg(all(target_os = "linux", target_env = "gnu", target_pointer_width = "64"))]
mod glibc {
    use std::{fs, mem};

    use libc::{c_int, pthread_attr_t};

    /// Enough for a little under 256 KiB in each of 4096 work-items.
    const LARGE: usize = 1 << 30;

    unsafe extern "C" {
        fn pthread_getattr_default_np(attributes: *mut pthread_attr_t) -> c_int;
        fn pthread_setattr_default_np(attributes: *const pthread_attr_t) -> c_int;
    }

    /// glibc's default comes from the limit on the main thread's stack, where there is one.
    pub(super) fn usual_size() -> Option<usize> {
        let mut limit = libc::rlimit {
            rlim_cur: 0,
            rlim_max: 0,
        };
        // SAFETY: `limit` can be written.
        let is_known = unsafe { libc::getrlimit(libc::RLIMIT_STACK, &mut limit) } == 0;
        is_known.then_some(match limit.rlim_cur {
            libc::RLIM_INFINITY => 2 << 20,
            size => size.min(8 << 20) as usize,
        })
    }

    /// Holds the usual size, and puts it back when dropped.
    pub(super) struct RaisedDefault(usize);

    impl RaisedDefault {
        pub(super) fn new() -> Option<Self> {
            let size = affordable_size()?;
            change_default(&|usual| usual.max(size)).map(Self)
        }
    }

    impl Drop for RaisedDefault {
        fn drop(&mut self) {
            change_default(&|_| self.0);
        }
    }

    /// `None` where untouched stack is not free. PoCL aborts if it cannot start a thread.
    fn affordable_size() -> Option<usize> {
        let read = |path| fs::read_to_string(path).unwrap_or_default();
        let counts_reserved_memory = read("/proc/sys/vm/overcommit_memory").trim() == "2";
        let locks_memory = read("/proc/self/status").lines().any(|line| {
            line.strip_prefix("VmLck:")
                .is_some_and(|size| !size.trim_start().starts_with('0'))
        });
        let is_limited = [libc::RLIMIT_AS, libc::RLIMIT_DATA]
            .into_iter()
            .any(|resource| {
                let mut limit = libc::rlimit {
                    rlim_cur: 0,
                    rlim_max: 0,
                };
                // SAFETY: `limit` can be written. If the call fails, it stays 0, which is a limit.
                unsafe { libc::getrlimit(resource, &mut limit) };
                limit.rlim_cur != libc::RLIM_INFINITY
            });
        if counts_reserved_memory || locks_memory || is_limited {
            return None;
        }
        // SAFETY: `sysconf` has no preconditions.
        let [pages, page] =
            [libc::_SC_PHYS_PAGES, libc::_SC_PAGESIZE].map(|name| unsafe { libc::sysconf(name) });
        // Linux refuses a single mapping that is larger than the machine's memory.
        let half_of_memory = usize::try_from((pages / 2).checked_mul(page)?).ok()?;
        Some(LARGE.min(half_of_memory))
    }

    /// Gives the size that was the default before.
    fn change_default(new_size: &dyn Fn(usize) -> usize) -> Option<usize> {
        // SAFETY: the attributes are used only once the first call has initialised them.
        unsafe {
            let (mut attributes, mut size) = (mem::zeroed(), 0);
            if pthread_getattr_default_np(&mut attributes) != 0 {
                return None;
            }
            let is_changed = libc::pthread_attr_getstacksize(&attributes, &mut size) == 0
                && libc::pthread_attr_setstacksize(&mut attributes, new_size(size)) == 0
                && pthread_setattr_default_np(&attributes) == 0;
            libc::pthread_attr_destroy(&mut attributes);
            is_changed.then_some(size)
        }
    }
}
