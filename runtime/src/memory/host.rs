//! Room on the host for what a device sends.

use crate::{Error, Result};

/// Makes room in an empty vector, where `Vec::with_capacity` would abort for lack of memory. The
/// caller is about to fill all of it.
pub(super) fn reserve<T>(data: &mut Vec<T>, len: usize) -> Result<()> {
    let is_new = data.capacity() < len;
    data.try_reserve_exact(len).map_err(|error| {
        Error::invalid(format!("cannot read {len} elements to the host: {error}"))
    })?;
    if is_new {
        prefer_huge_pages(data.as_mut_ptr().cast(), len * size_of::<T>());
    }
    Ok(())
}

/// A read into new memory spends more time on page faults than on copying, unless pages are huge.
#[cfg(target_os = "linux")]
fn prefer_huge_pages(start: *mut u8, size: usize) {
    /// From this size glibc maps each block by itself, so the advice ends when the block is freed.
    const LEAST: usize = 32 << 20;
    /// A multiple of every size of an ordinary page.
    const HUGE_PAGE: usize = 2 << 20;
    if size >= LEAST {
        let skip = start.addr().wrapping_neg() % HUGE_PAGE;
        let whole = (size - skip) / HUGE_PAGE * HUGE_PAGE;
        // SAFETY: this advice changes no contents. A kernel that does not take it is only slower.
        unsafe { libc::madvise(start.wrapping_add(skip).cast(), whole, libc::MADV_HUGEPAGE) };
    }
}

#[cfg(not(target_os = "linux"))]
fn prefer_huge_pages(_: *mut u8, _: usize) {}
