//! Counts what Rust code allocates. A driver's own allocations are not seen.

use std::{
    alloc::{GlobalAlloc, Layout, System},
    cell::Cell,
};

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Allocated {
    pub calls: usize,
    pub bytes: usize,
    /// The part of `bytes` that had to be zero.
    pub zeroed: usize,
}

/// Runs `work`, and says what this thread allocated meanwhile.
pub fn watch<T>(work: impl FnOnce() -> T) -> (T, Allocated) {
    ALLOCATED.take();
    let result = work();
    (result, ALLOCATED.take())
}

thread_local! {
    // An atomic would slow down the peers that allocate.
    static ALLOCATED: Cell<Allocated> = const { Cell::new(Allocated { calls: 0, bytes: 0, zeroed: 0 }) };
}

fn count(bytes: usize, zeroed: usize) {
    let before = ALLOCATED.get();
    ALLOCATED.set(Allocated {
        calls: before.calls.wrapping_add(1),
        bytes: before.bytes.wrapping_add(bytes),
        zeroed: before.zeroed.wrapping_add(zeroed),
    });
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: every call goes to the system's allocator unchanged, and counting does not allocate.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout.size(), 0);
        // SAFETY: the caller keeps the same contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        count(layout.size(), layout.size());
        // SAFETY: the caller keeps the same contract.
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn realloc(&self, old: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        count(size, 0);
        // SAFETY: the caller keeps the same contract.
        unsafe { System.realloc(old, layout, size) }
    }

    unsafe fn dealloc(&self, old: *mut u8, layout: Layout) {
        // SAFETY: the caller keeps the same contract.
        unsafe { System.dealloc(old, layout) }
    }
}

#[test]
fn allocations_are_counted() {
    let (_, seen) = watch(|| std::hint::black_box((vec![0u8; 100], vec![1u8; 10])));
    assert_eq!((seen.calls, seen.bytes, seen.zeroed), (2, 110, 100));
}
