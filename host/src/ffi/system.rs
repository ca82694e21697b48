//! The calls to the operating system that the standard library lacks.

use std::time::Duration;

/// The user whom this process runs as.
#[cfg(unix)]
pub(crate) fn effective_user() -> u32 {
    // SAFETY: `geteuid` has no preconditions.
    unsafe { libc::geteuid() }
}

/// Asks for the whole huge pages within `room` to be backed as such. It is only advice.
#[cfg(target_os = "linux")]
pub(crate) fn prefer_huge_pages(room: super::Host<'_>) {
    /// A multiple of every size of an ordinary page.
    const HUGE_PAGE: usize = 2 << 20;
    let skip = room.address.addr().wrapping_neg() % HUGE_PAGE;
    let whole = room.size.saturating_sub(skip) / HUGE_PAGE * HUGE_PAGE;
    // SAFETY: this advice changes no contents. A system that does not take it is only slower.
    unsafe {
        libc::madvise(
            room.address.wrapping_byte_add(skip),
            whole,
            libc::MADV_HUGEPAGE,
        )
    };
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn prefer_huge_pages(_: super::Host<'_>) {}

/// Has `handler` run in the child after each `fork`. It may do only what a signal handler may.
#[cfg(unix)]
pub(super) fn on_fork_in_child(handler: extern "C" fn()) {
    // SAFETY: the C library forgets the handler if the library that holds it is closed.
    unsafe { libc::pthread_atfork(None, None, Some(handler)) };
}

#[cfg(not(unix))]
pub(super) fn on_fork_in_child(_: extern "C" fn()) {}

/// The processor time that all threads of the process have used.
#[cfg(unix)]
pub(crate) fn processor_time() -> Option<Duration> {
    // SAFETY: zeros are a valid time, and it can be written.
    let (status, time) = unsafe {
        let mut time = std::mem::zeroed();
        (
            libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut time),
            time,
        )
    };
    (status == 0).then(|| Duration::new(time.tv_sec as u64, time.tv_nsec as u32))
}

#[cfg(not(unix))]
pub(crate) fn processor_time() -> Option<Duration> {
    None
}

/// Fails with `WouldBlock` if another open file has this one's lock. A file system that has no
/// locks lets everyone through.
#[cfg(unix)]
pub(crate) fn try_lock(file: &std::fs::File) -> std::io::Result<()> {
    use std::{io, os::fd::AsRawFd};
    // SAFETY: the descriptor is open.
    let status = unsafe { libc::flock(file.as_raw_fd(), libc::LOCK_EX | libc::LOCK_NB) };
    match io::Error::last_os_error() {
        error if status != 0 && error.kind() == io::ErrorKind::WouldBlock => Err(error),
        _ => Ok(()),
    }
}

/// Without Unix's signals, an interruption is not told from a crash.
#[cfg(not(unix))]
pub(crate) struct InterruptNote;

#[cfg(not(unix))]
impl InterruptNote {
    pub(crate) const LINE: &str = "interrupted\n";

    pub(crate) fn new(_: std::fs::File) -> Option<Self> {
        None
    }
}
