use std::ops::Bound;

use clbake::{AnyBuffer, Context, Double16, Result, args};

use crate::{assert_contains, context, kernel, refusal};

#[test]
fn upload_takes_arrays_vectors_and_slices() -> Result<()> {
    let vector = vec![1u16, 2, 3];
    assert_eq!(context().upload(&[1.5f32; 1024])?.to_vec()?, [1.5; 1024]);
    assert_eq!(context().upload(&vector)?.to_vec()?, vector);
    let buffer = context().upload(&vector[1..])?;
    assert_eq!((buffer.len(), buffer.byte_len()), (2, 4));
    assert_eq!(format!("{buffer:?}"), "Buffer<u16> of 2");
    Ok(())
}

#[test]
fn zeros_never_shows_what_the_memory_held_before() -> Result<()> {
    for len in [1, 2, 3, 8, 100, 4096, 100_001] {
        drop(context().upload(&vec![0xffu8; len])?);
        context().finish()?;
        assert_eq!(context().zeros::<u8>(len)?.to_vec()?, vec![0; len]);
    }
    Ok(())
}

#[test]
fn empty_buffers_do_everything() -> Result<()> {
    let mut empty = context().zeros::<i32>(0)?;
    let uploaded = context().upload::<i32>(&[])?;
    let sliced = context().upload(&[1, 2, 3])?.slice(1..1)?;
    empty.write(&[])?;
    empty.fill(1)?;
    empty.copy_from(&sliced)?;
    assert!(empty.is_empty() && empty.map_mut(..)?.is_empty());
    assert_eq!(empty.read_async(vec![7])?.wait()?, []);
    // SAFETY: with `n` zero, the kernel touches nothing.
    unsafe { kernel("add").launch(4, args![&uploaded, &sliced, &mut empty, 0u32])? };
    assert_eq!(empty.to_vec()?, []);
    assert_eq!(context().upload(&[(); 3])?.to_vec()?.len(), 3);
    Ok(())
}

#[test]
fn a_length_that_overflows_or_exceeds_the_device_is_refused() {
    // In `usize`, this many elements of four bytes wrap round to four bytes.
    let wraps = usize::MAX / 4 + 2;
    let message = refusal(context().zeros::<u32>(wraps));
    assert_contains(
        &message,
        &format!("cannot allocate {wraps} elements of 4 bytes"),
    );
    refusal(context().pinned::<u32>(wraps));
    let limit = context().device().max_mem_alloc_size();
    let message = refusal(context().zeros::<u8>(limit as usize + 1));
    assert_contains(&message, &format!("allows {limit} in one piece"));
}

#[test]
fn slices_read_write_and_fill_at_any_offset() -> Result<()> {
    let buffer = context().zeros::<u8>(8)?;
    buffer.slice(1..4)?.write(&[1, 2, 3])?;
    buffer.slice(3..)?.slice(2..=3)?.fill(9)?;
    let mut middle = [0; 3];
    buffer.slice(3..6)?.read(&mut middle)?;
    assert_eq!(middle, [3, 0, 9]);
    assert_eq!(buffer.to_vec()?, [0, 1, 2, 3, 0, 9, 9, 0]);
    Ok(())
}

#[test]
fn wrong_ranges_and_lengths_are_refused() -> Result<()> {
    let mut buffer = context().upload(&[1, 2, 3])?;
    assert_eq!(
        refusal(buffer.slice(2..4)),
        "2..4 is not a range within a buffer of 3 elements"
    );
    refusal(buffer.slice(4..));
    refusal(buffer.slice(..=usize::MAX));
    refusal(buffer.slice((Bound::Excluded(usize::MAX), Bound::Unbounded)));
    refusal(buffer.slice((Bound::Included(2), Bound::Excluded(1))));
    assert_eq!(
        refusal(buffer.write(&[0; 4])),
        "cannot write 4 elements to a buffer of 3. Use `slice` for a part of the buffer."
    );
    refusal(buffer.read(&mut [0; 2]));
    refusal(buffer.copy_from(&context().zeros(2)?));
    let foreign = Context::new()?.zeros(3)?;
    assert_contains(&refusal(buffer.copy_from(&foreign)), "another context");
    assert_eq!(buffer.to_vec()?, [1, 2, 3]);
    Ok(())
}

#[test]
fn fill_takes_elements_of_any_size() -> Result<()> {
    fn check<const N: usize>() -> Result<()> {
        let value: [u8; N] = std::array::from_fn(|i| i as u8 | 1);
        let buffer = context().zeros::<[u8; N]>(13)?;
        buffer.slice(1..12)?.fill(value)?;
        assert_eq!(
            buffer.to_vec()?,
            [&[[0; N]][..], &[value; 11], &[[0; N]]].concat()
        );
        Ok(())
    }
    for check in [
        check::<1>,
        check::<3>,
        check::<12>,
        check::<16>,
        check::<128>,
        check::<256>,
    ] {
        check()?;
    }
    // An element of a good size, at an offset that is no multiple of it.
    let bytes = context().zeros::<u8>(10)?;
    bytes.slice(1..9)?.cast::<[u8; 4]>()?.fill([1, 2, 3, 4])?;
    assert_eq!(bytes.to_vec()?, [0, 1, 2, 3, 4, 1, 2, 3, 4, 0]);
    Ok(())
}

#[test]
fn copies_may_overlap() -> Result<()> {
    for (from, to) in [(0, 3), (0, 1), (2, 0), (1, 1)] {
        let mut expected = [1, 2, 3, 4, 5, 6];
        let buffer = context().upload(&expected)?;
        buffer
            .slice(to..to + 3)?
            .copy_from(&buffer.slice(from..from + 3)?)?;
        expected.copy_within(from..from + 3, to);
        assert_eq!(buffer.to_vec()?, expected);
    }
    Ok(())
}

#[test]
fn a_cast_shares_the_bytes() -> Result<()> {
    let floats = context().upload(&[1.0f32, 2.0])?;
    floats.cast::<u32>()?.slice(1..)?.fill(3.0f32.to_bits())?;
    assert_eq!(floats.to_vec()?, [1.0, 3.0]);
    assert_contains(
        &refusal(floats.cast::<Double16>()),
        "not a whole number of 128-byte",
    );
    assert_contains(
        &refusal(floats.cast::<u8>()?.slice(1..5)?.cast::<u32>()),
        "not aligned to 4",
    );
    refusal(floats.cast::<()>());
    Ok(())
}

#[test]
fn an_alias_lets_a_kernel_work_in_place() -> Result<()> {
    let mut data = context().upload(&[1, 2, 3, 4])?;
    let input = data.alias();
    // SAFETY: each work-item reads and writes its own element.
    unsafe { kernel("add").launch(4, args![&input, &input, &mut data, 4u32])? };
    assert_eq!(input.to_vec()?, [2, 4, 6, 8]);
    Ok(())
}

#[test]
fn a_slice_is_a_kernels_argument_where_the_device_allows() -> Result<()> {
    let step = context().device().mem_base_addr_align() as usize / 32;
    let mut whole = context().zeros::<i32>(3 * step)?;
    let mut bump = kernel("bump");
    // SAFETY: each slice has four elements.
    let message = unsafe {
        bump.launch(
            4,
            args![&mut whole.slice(step..)?.slice(step..step + 4)?, 7],
        )?;
        bump.launch(4, args![&mut whole.slice(..4)?, 1])?;
        bump.launch(4, args![&mut whole, 1])?;
        refusal(bump.launch(4, args![&mut whole.slice(1..5)?, 7]))
    };
    assert_contains(
        &message,
        "kernel `bump`: argument `data`: the slice starts at byte 4 ",
    );
    let mut expected = vec![0; 3 * step];
    expected[..4].fill(2);
    expected[2 * step..][..4].fill(7);
    assert_eq!(whole.to_vec()?, expected);
    Ok(())
}

#[test]
fn a_union_with_undefined_bytes_lives_in_a_buffer() -> Result<()> {
    #[derive(Clone, Copy)]
    #[repr(C)]
    union Either {
        small: u8,
        large: [u32; 3],
    }
    // SAFETY: any bytes are a valid `Either`.
    unsafe impl bytemuck::Zeroable for Either {}
    // SAFETY: as above.
    unsafe impl bytemuck::AnyBitPattern for Either {}

    let mut buffer = context().upload(&[Either { large: [1; 3] }; 2])?;
    buffer.fill(Either { small: 5 })?;
    // SAFETY: this is the member that was written.
    assert_eq!(unsafe { buffer.to_vec()?[1].small }, 5);
    Ok(())
}

#[test]
fn short_lived_slices_that_overlap_stay_in_step_with_their_buffer() -> Result<()> {
    let step = context().device().mem_base_addr_align() as usize / 32;
    let mut expected = vec![0; 6 * step + 5];
    let mut whole = context().upload(&expected)?;
    let mut bump = kernel("bump");
    for round in 0..300 {
        let start = round * 5 % 7 * step;
        let end = expected.len().min(start + 4 + round % 3 * (step - 1));
        // SAFETY: the slice and the buffer each have at least four elements.
        unsafe {
            bump.launch(4, args![&mut whole.slice(start..end)?, 3])?;
            bump.launch(4, args![&mut whole, 1])?;
        }
        expected[start..][..4]
            .iter_mut()
            .for_each(|value| *value += 3);
        expected[..4].iter_mut().for_each(|value| *value += 1);
    }
    assert_eq!(whole.to_vec()?, expected);
    Ok(())
}

/// From 32 MiB, the new vector is given huge pages.
#[test]
fn a_large_download_arrives_whole() -> Result<()> {
    let data = b"clbake!".repeat(5 << 20);
    assert!(context().upload(&data)?.to_vec()? == data);
    Ok(())
}
