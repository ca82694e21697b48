//! Sorts a million keys with three kernels that take their sizes from the OpenCL C.
//!
//! `cargo run --release --example sort`

#![forbid(unsafe_code)]

use std::iter;

use clbake::{Context, cl_program};

cl_program!("kernels/sort.cl");

/// The kernel's own `#define BLOCK`.
const BLOCK: u32 = sort::consts::BLOCK as u32;

fn main() -> clbake::Result<()> {
    let ctx = Context::new()?;
    let keys: Vec<_> = (0..1_000_000u32)
        .map(|i| i.wrapping_mul(2_654_435_761))
        .collect();
    let sorted = sorted(&ctx, &keys)?;

    println!("{} keys, from {:?} up", sorted.len(), &sorted[..5]);
    assert!(sorted.is_sorted());
    Ok(())
}

pub(crate) fn sorted(ctx: &Context, unsorted: &[u32]) -> clbake::Result<Vec<u32>> {
    let program = sort::load(ctx)?;
    let mut sort_blocks = program.sort_blocks()?;
    let mut merge_far = program.merge_far()?;
    let mut merge_blocks = program.merge_blocks()?;

    // The network needs a power of two. The padding sorts to the end.
    let len = unsorted.len().next_power_of_two().max(BLOCK as usize);
    let count = u32::try_from(len).expect("the kernels count in 32 bits");
    let keys = &mut ctx.zeros(len)?;
    keys.slice(..unsorted.len())?.write(unsorted)?;
    keys.slice(unsorted.len()..)?.fill(u32::MAX)?;

    sort_blocks.run(len / 2, sort::SortBlocksArgs { keys })?;
    for run in halves(count, 2 * BLOCK).into_iter().rev() {
        for distance in halves(run / 2, BLOCK) {
            let args = sort::MergeFarArgs {
                keys,
                run,
                distance,
            };
            merge_far.run(len / 2, args)?;
        }
        merge_blocks.run(len / 2, sort::MergeBlocksArgs { keys, run })?;
    }
    keys.slice(..unsorted.len())?.to_vec()
}

/// `from`, half of it, a quarter, and so on down to `to`.
fn halves(from: u32, to: u32) -> Vec<u32> {
    iter::successors(Some(from), |size| Some(size / 2))
        .take_while(|&size| size >= to)
        .collect()
}
