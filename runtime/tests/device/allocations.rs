//! What the crate asks of Rust's allocator. Drivers use their own.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use clbake::{Local, Queue, Range, Result, args};

use crate::{context, kernel};

thread_local! {
    static BYTES: Cell<usize> = const { Cell::new(0) };
    static FREED: Cell<usize> = const { Cell::new(0) };
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: it passes everything on to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        BYTES.set(BYTES.get() + layout.size());
        // SAFETY: the caller keeps the same contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        FREED.set(FREED.get() + layout.size());
        // SAFETY: the caller keeps the same contract.
        unsafe { System.dealloc(pointer, layout) }
    }
}

/// The bytes that this thread allocates during `work`.
fn allocated<T>(work: impl FnOnce() -> Result<T>) -> Result<usize> {
    let before = BYTES.get();
    work().map(|_| BYTES.get() - before)
}

/// The bytes that this thread frees during `work`.
pub fn freed(work: impl FnOnce()) -> usize {
    let before = FREED.get();
    work();
    FREED.get() - before
}

#[test]
fn a_launch_allocates_nothing() -> Result<()> {
    let (a, b) = (context().upload(&[1; 4])?, context().upload(&[2; 4])?);
    let mut out = context().zeros::<i32>(4)?;
    let (mut add, mut reverse) = (kernel("add"), kernel("reverse"));
    for queue in [context().queue(), Queue::new(context())?] {
        (add, reverse) = (add.on(&queue)?, reverse.on(&queue)?);
        let mut launch = |round: u32| {
            let (a, b) = if round.is_multiple_of(2) {
                (&a, &b)
            } else {
                (&b, &a)
            };
            // SAFETY: each buffer and the scratch space hold an element for each work-item.
            unsafe {
                add.launch(4, args![a, b, &mut out, round])?;
                reverse.launch(
                    Range::new(4).local(4),
                    args![&mut out, Local::<i32>::new(4)],
                )
            }
        };
        // Memory that moves to another queue is put on its list once.
        launch(0)?;
        assert_eq!(allocated(|| (0..300).try_for_each(&mut launch))?, 0);
        assert_eq!(out.to_vec()?, [3; 4]);
    }
    Ok(())
}

#[test]
fn transfers_make_no_copy_on_the_host() -> Result<()> {
    let mut data = vec![1u8; 1 << 20];
    let mut buffer = context().upload(&data)?;
    assert!(allocated(|| context().upload(&data))? < 1024);
    assert!(allocated(|| context().zeros::<u8>(data.len()))? < 1024);
    assert_eq!(allocated(|| buffer.write(&data))?, 0);
    assert_eq!(allocated(|| buffer.read(&mut data))?, 0);
    assert_eq!(allocated(|| buffer.to_vec())?, data.len());
    assert_eq!(allocated(|| buffer.read_async(data)?.wait())?, 0);
    Ok(())
}
