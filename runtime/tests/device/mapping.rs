use std::mem;

use clbake::{Long16, Queue, Result, args};

use crate::{assert_contains, context, kernel, refusal};

#[test]
fn a_mapping_sees_kernels_and_kernels_see_it() -> Result<()> {
    let mut data = context().upload(&[1, 2, 3, 4])?;
    let mut bump = kernel("bump");
    // SAFETY: one element for each work-item.
    unsafe { bump.launch(4, args![&mut data, 10])? };
    assert_eq!(*data.map(1..3)?, [12, 13]);
    data.map_mut(2..)?[0] = 0;
    // SAFETY: as above.
    unsafe { bump.launch(4, args![&mut data, 1])? };
    assert_eq!(data.to_vec()?, [12, 13, 1, 15]);
    refusal(data.map(..5));
    Ok(())
}

#[test]
fn memory_with_another_handle_is_not_mapped() -> Result<()> {
    let mut data = context().upload(&[1, 2, 3, 4])?;
    let alias = data.alias();
    assert_contains(&refusal(data.map(..)), "Drop those first");
    drop(alias);
    let cast = data.cast::<u8>()?;
    refusal(data.map_mut(..));
    drop(cast);
    let mut slice = data.slice(1..)?;
    refusal(data.map(..));
    refusal(slice.map(..));
    drop(data);
    assert_eq!(*slice.map(1..)?, [3, 4]);
    Ok(())
}

#[test]
fn a_forgotten_guard_is_unmapped_by_the_next_use() -> Result<()> {
    let mut data = context().zeros::<i32>(4)?;
    let mut elsewhere = kernel("bump").on(&Queue::new(context())?)?;
    for round in 1..=2 {
        let mut guard = data.map_mut(..)?;
        guard[0] += 10;
        mem::forget(guard);
        // SAFETY: one element for each work-item.
        unsafe { elsewhere.launch(4, args![&mut data, 1])? };
        assert_eq!(data.to_vec()?, [11 * round, round, round, round]);
    }
    mem::forget(data.map(..)?);
    mem::forget(data.map(..)?);
    drop(data);
    context().finish()
}

#[test]
fn a_mapping_is_aligned_for_the_widest_vectors() -> Result<()> {
    for len in 1..8 {
        let mut data = context().upload(&vec![Long16::splat(3); len])?;
        assert!(data.map(..)?.as_ptr().is_aligned());
        data.map_mut(..)?[len - 1][15] += 1;
        assert_eq!(data.to_vec()?[len - 1][14..], [3, 4]);
    }
    Ok(())
}

#[test]
fn a_mappable_buffer_is_the_very_memory_that_kernels_use_on_a_cpu() -> Result<()> {
    use clbake::opencl3::memory::{CL_MEM_ALLOC_HOST_PTR, ClMem};

    let device = context().device();
    let mut data = context().mappable::<u64>(1024)?;
    let is_on_host = data.to_opencl3()?.flags()? & CL_MEM_ALLOC_HOST_PTR != 0;
    assert_eq!(Some(is_on_host), device.host_unified_memory());

    data.map_mut(..)?[1] = 41;
    let source = "kernel void locate(global ulong *x) { x[0] = (ulong)x; x[1] += 1; }";
    // SAFETY: one work-item touches two elements.
    unsafe {
        crate::build(context(), source)
            .kernel("locate")?
            .launch(1, args![&mut data])?
    };
    let mapped = data.map(..)?;
    assert_eq!(mapped[1..3], [42, 0]);
    if device.device_type() == clbake::DeviceType::Cpu {
        assert_eq!(mapped[0], mapped.as_ptr().addr() as u64);
    }
    Ok(())
}
