use std::thread;

use clbake::{Buffer, Event, Image2d, Kernel, Pinned, Queue, Result, Sampler, Transfer, args};

use crate::{context, kernel};

const _: () = {
    const fn shared<T: Send + Sync>() {}
    shared::<(Buffer<f32>, Image2d, Sampler, Pinned<u8>, Transfer<Vec<u8>>)>();
    shared::<(Kernel, Queue, Event)>();
};

/// Oclgrind is not thread-safe, and this holds there too since the crate takes turns in it.
#[test]
fn eight_threads_share_a_program_and_an_input() -> Result<()> {
    let mut input = context().upload(&[0; 64])?;
    for value in 1..=2 {
        input.fill(value)?;
        let work = |index: i32| -> Result<()> {
            let mut add = kernel("add");
            if index % 2 == 1 {
                add = add.on(&Queue::new(context())?)?;
            }
            let mut sum = context().upload(&[index; 64])?;
            let before = sum.alias();
            for round in 1..=100 {
                // SAFETY: each buffer holds `n` elements, and each work-item has its own.
                unsafe { add.launch(64, args![&input, &before, &mut sum, 64u32])? };
                if round % 25 == 0 {
                    assert_eq!(sum.to_vec()?, [index + round * value; 64]);
                }
            }
            Ok(())
        };
        on_threads(8, |index| work(index as i32))?;
    }
    Ok(())
}

#[test]
fn threads_with_their_own_queues_fill_slices_of_one_buffer() -> Result<()> {
    let whole = context().zeros::<usize>(8)?;
    thread::scope(|scope| {
        for index in 0..8 {
            let queue = Queue::new(context())?;
            let mut part = whole.slice(index..=index)?.on(&queue)?;
            scope.spawn(move || (0..=20).for_each(|round| part.fill(round + index).unwrap()));
        }
        Result::<()>::Ok(())
    })?;
    assert_eq!(whole.to_vec()?, (20..28).collect::<Vec<_>>());
    Ok(())
}

/// NVIDIA crashes on this unless overlapping sub-buffers are freed in the right order.
#[test]
fn threads_pass_short_lived_slices_to_kernels() -> Result<()> {
    let step = context().device().mem_base_addr_align() as usize / 32;
    let ones = context().upload(&vec![1; 320 * step])?;
    let work = |index: usize| -> Result<()> {
        let mut add = kernel("add");
        if index % 2 == 1 {
            add = add.on(&Queue::new(context())?)?;
        }
        for round in 0..10 {
            let sums = context().zeros::<i32>(8 * step)?;
            for part in 0..8 {
                let input = ones.slice((index * 80 + round * 8 + part) * step..)?;
                let mut tail = sums.slice(part * step..)?;
                let (before, n) = (tail.alias(), tail.len().min(input.len()));
                // SAFETY: each slice holds `n` elements, and each work-item has its own.
                unsafe { add.launch(n, args![&input, &before, &mut tail, n as u32])? };
            }
            // In the other rounds the buffer is dropped with its launches still waiting.
            if round % 2 == 0 {
                let expected: Vec<_> = (0..8 * step).map(|at| (at / step + 1) as i32).collect();
                assert_eq!(sums.to_vec()?, expected);
            }
        }
        Ok(())
    };
    on_threads(4, work)
}

fn on_threads(count: usize, work: impl Fn(usize) -> Result<()> + Send + Copy) -> Result<()> {
    thread::scope(|scope| {
        let spawn = |index| scope.spawn(move || work(index));
        let threads: Vec<_> = (0..count).map(spawn).collect();
        let mut threads = threads.into_iter();
        threads.try_for_each(|thread| thread.join().unwrap())
    })
}
