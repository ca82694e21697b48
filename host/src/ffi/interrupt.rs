//! Writes a line to a file when the process is asked to end, as by Ctrl-C.
//!
//! The next process can then tell an interruption from a crash. The signal goes on to whatever
//! handled it before, so it ends the process, or does not, just as it would have.

use std::{
    ffi::c_int,
    fs::File,
    mem,
    os::fd::AsRawFd,
    ptr,
    sync::{
        Mutex, PoisonError,
        atomic::{AtomicI32, AtomicPtr, Ordering::SeqCst},
    },
};

const SIGNALS: [c_int; 3] = [libc::SIGHUP, libc::SIGINT, libc::SIGTERM];
const FREE: c_int = -1;

/// The descriptors of the files to write to.
static FILES: [AtomicI32; 64] = [const { AtomicI32::new(FREE) }; 64];
/// What each signal did before. They are never freed, as the handler may be reading one.
static EARLIER: [AtomicPtr<libc::sigaction>; 3] = [const { AtomicPtr::new(ptr::null_mut()) }; 3];
/// Held while a slot is taken or freed.
static CHANGING: Mutex<()> = Mutex::new(());

/// While it lives, an interruption adds [`LINE`](Self::LINE) to its file.
pub(crate) struct InterruptNote {
    slot: &'static AtomicI32,
    _file: File,
}

impl InterruptNote {
    pub(crate) const LINE: &str = "interrupted\n";

    /// `None` if too many files are waiting for one.
    #[inline]
    pub(crate) fn new(file: File) -> Option<Self> {
        let _changing = CHANGING.lock().unwrap_or_else(PoisonError::into_inner);
        let slot = FILES.iter().find(|slot| slot.load(SeqCst) == FREE)?;
        if is_unused() {
            super::keep_code_loaded();
            (0..SIGNALS.len()).for_each(install);
        }
        slot.store(file.as_raw_fd(), SeqCst);
        Some(Self { slot, _file: file })
    }
}

impl Drop for InterruptNote {
    #[inline]
    fn drop(&mut self) {
        let _changing = CHANGING.lock().unwrap_or_else(PoisonError::into_inner);
        self.slot.store(FREE, SeqCst);
        if is_unused() {
            // A handler that was installed after ours stays.
            let ours = (0..SIGNALS.len()).filter(|&index| action(index).sa_sigaction == handler());
            ours.for_each(restore);
        }
    }
}

#[inline]
fn is_unused() -> bool {
    FILES.iter().all(|slot| slot.load(SeqCst) == FREE)
}

#[inline]
fn handler() -> libc::sighandler_t {
    on_signal as extern "C" fn(c_int) as libc::sighandler_t
}

#[inline]
fn action(index: usize) -> libc::sigaction {
    // SAFETY: zeros are a valid action, and with no new action the call only reads.
    unsafe {
        let mut action = mem::zeroed();
        libc::sigaction(SIGNALS[index], ptr::null(), &mut action);
        action
    }
}

#[inline]
fn install(index: usize) {
    let earlier = action(index);
    if [libc::SIG_IGN, handler()].contains(&earlier.sa_sigaction) {
        return;
    }
    EARLIER[index].store(Box::into_raw(Box::new(earlier)), SeqCst);
    let mut ours = earlier;
    (ours.sa_sigaction, ours.sa_flags) = (handler(), libc::SA_RESTART);
    // SAFETY: the handler makes only calls that are safe in one.
    unsafe { libc::sigaction(SIGNALS[index], &ours, ptr::null_mut()) };
}

#[inline]
fn restore(index: usize) {
    // SAFETY: it is an action that this signal has had, or null, which changes nothing.
    unsafe { libc::sigaction(SIGNALS[index], EARLIER[index].load(SeqCst), ptr::null_mut()) };
}

extern "C" fn on_signal(signal: c_int) {
    let line = InterruptNote::LINE;
    for file in FILES
        .iter()
        .map(|slot| slot.load(SeqCst))
        .filter(|&file| file != FREE)
    {
        // SAFETY: the bytes are static, and a slot holds its file open.
        unsafe { libc::write(file, line.as_ptr().cast(), line.len()) };
    }
    (0..SIGNALS.len())
        .filter(|&index| SIGNALS[index] == signal)
        .for_each(restore);
    // SAFETY: `raise` has no preconditions. The signal is delivered when this handler returns.
    unsafe { libc::raise(signal) };
}
