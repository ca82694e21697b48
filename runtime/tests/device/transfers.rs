use std::mem;

use clbake::{Long16, Queue, Result, args};

use crate::{context, kernel, refusal};

const LEN: usize = 1 << 18;

#[test]
fn transfers_hand_their_memory_back() -> Result<()> {
    let mut buffer = context().zeros::<i32>(LEN)?;
    let data = vec![1; LEN];
    let address = data.as_ptr();
    let written = buffer.write_async(data)?;
    // SAFETY: the buffer is longer than the range.
    unsafe { kernel("bump").launch(4, args![&mut buffer, 1])? };
    let read = buffer.read_async(written.wait()?)?;
    buffer.fill(0)?;
    while !read.event().is_done()? {
        std::thread::yield_now();
    }
    let data = read.wait()?;
    assert_eq!((data.as_ptr(), data.len()), (address, LEN));
    assert_eq!((&data[..5], data[LEN - 1]), (&[2, 2, 2, 2, 1][..], 1));
    Ok(())
}

#[test]
fn a_dropped_or_forgotten_transfer_keeps_its_memory_from_reuse() -> Result<()> {
    let endings: [fn(_); 2] = [drop, mem::forget];
    for end in endings {
        let mut buffer = context().zeros::<u32>(LEN)?.on(&Queue::new(context())?)?;
        crate::queues::start_slow_write(&mut buffer, &context().queue())?;
        end(buffer.write_async(vec![7; LEN])?);
        let first = vec![1u32; LEN];
        end(buffer.read_async(Vec::new())?);
        let second = vec![2u32; LEN];
        assert!(buffer.to_vec()? == vec![7; LEN]);
        assert!(first == vec![1; LEN] && second == vec![2; LEN]);
    }
    Ok(())
}

#[test]
fn pinned_memory_goes_through_every_transfer() -> Result<()> {
    let mut pinned = context().pinned::<u32>(LEN)?;
    assert!(*pinned == vec![0; LEN]);
    pinned.fill(3);
    let mut buffer = context().upload(&pinned)?;
    pinned.fill(4);
    buffer.read(&mut pinned)?;
    assert!(*pinned == vec![3; LEN]);

    pinned[1] = 5;
    let mut pinned = buffer.write_async(pinned)?.wait()?;
    pinned.fill(0);
    assert_eq!(buffer.read_async(pinned)?.wait()?[..3], [3, 5, 3]);
    Ok(())
}

#[test]
fn pinned_memory_is_aligned_and_may_be_empty() -> Result<()> {
    for len in 0..4 {
        let pinned = context().pinned::<Long16>(len)?;
        assert!(pinned.as_ptr().is_aligned());
        assert_eq!(*pinned, vec![Long16::default(); len]);
    }
    Ok(())
}

#[test]
fn transfers_of_the_wrong_length_are_refused() -> Result<()> {
    let mut buffer = context().zeros::<u8>(4)?;
    refusal(buffer.write_async(vec![1; 3]));
    refusal(buffer.read_async(context().pinned(3)?));
    assert_eq!(buffer.read_async(vec![1; 9])?.wait()?, [0; 4]);
    Ok(())
}
