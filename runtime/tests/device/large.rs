//! Sizes at which drivers overflow a counter or a stack.

use clbake::{Buffer, DeviceType, Range, Result, args};

use crate::{build, context};

const GIB: usize = 1 << 30;

/// The first and last byte of each GiB.
fn edges(buffer: &Buffer<u8>) -> Result<Vec<u8>> {
    let places = (0..buffer.len() / GIB).flat_map(|gib| [gib * GIB, (gib + 1) * GIB - 1]);
    places
        .map(|at| Ok(buffer.slice(at..=at)?.to_vec()?[0]))
        .collect()
}

#[cfg(target_pointer_width = "64")]
#[test]
#[ignore = "needs 10 GiB on the device and 5 GiB on the host"]
fn fills_copies_and_transfers_are_right_past_2_and_4_gib() -> Result<()> {
    let mut exactly_2 = context().zeros::<u8>(2 * GIB)?;
    exactly_2.fill(7)?;
    assert_eq!(edges(&exactly_2)?, [7; 4]);
    drop(exactly_2);

    let mut first = context().zeros::<u8>(5 * GIB)?;
    assert_eq!(edges(&first)?, [0; 10]);
    first.fill(1)?;
    first.slice(2 * GIB - 1..4 * GIB + 1)?.fill(2)?;
    first
        .slice(3 * GIB..4 * GIB)?
        .cast::<[u8; 4]>()?
        .fill([3, 0, 0, 4])?;
    first.slice(5 * GIB - 1..)?.fill(5)?;
    let mut expected = [1, 1, 1, 2, 2, 2, 3, 4, 2, 5];
    assert_eq!(edges(&first)?, expected);

    let mut second = context().zeros::<u8>(5 * GIB)?;
    second.copy_from(&first)?;
    let mut host = second.to_vec()?;
    assert_eq!(edges(&second)?, expected);
    assert!(
        host[..2 * GIB - 1]
            .chunks(1 << 20)
            .all(|chunk| chunk == &host[..chunk.len()])
    );
    assert_eq!(
        [
            host[2 * GIB],
            host[4 * GIB],
            host[4 * GIB + 1],
            host[5 * GIB - 1]
        ],
        [2, 2, 1, 5]
    );

    (host[4 * GIB], expected[8]) = (6, 6);
    first.write(&host)?;
    assert_eq!(edges(&first)?, expected);
    Ok(())
}

#[cfg_attr(
    not(all(target_os = "linux", target_env = "gnu", target_pointer_width = "64")),
    ignore = "PoCL's stacks can be raised only with glibc"
)]
#[test]
fn large_private_arrays_run_at_any_local_size() -> Result<()> {
    let mut deep = build(context(), include_str!("deep.cl")).kernel("deep")?;
    // An interpreter takes minutes over the full size.
    let items = if context().device().device_type() == DeviceType::Simulator {
        8
    } else {
        8192
    };
    let largest = 1 << deep.max_work_group_size().min(items).ilog2();
    for range in [Range::new(items), Range::new(items).local(largest)] {
        let mut out = context().zeros::<u32>(items)?;
        // SAFETY: one element for each work-item.
        unsafe { deep.launch(range, args![&mut out])? };
        assert_eq!(
            out.to_vec()?,
            Vec::from_iter((0..items as u32).map(|id| id % 4096))
        );
    }
    Ok(())
}
