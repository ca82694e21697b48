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
        thread::scope(|scope| {
            let threads: Vec<_> = (0..8)
                .map(|index| scope.spawn(move || work(index)))
                .collect();
            threads
                .into_iter()
                .try_for_each(|thread| thread.join().unwrap())
        })?;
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
