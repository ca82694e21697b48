//! Prefix sums of a buffer of any length, with local memory whose size the host chooses.
//!
//! `cargo run --release --example scan`

#![forbid(unsafe_code)]

use clbake::{Buffer, Context, Local, Range, cl_program};

cl_program!("kernels/scan.cl");

fn main() -> clbake::Result<()> {
    let ctx = Context::new()?;
    // The length of each line of a text; the sums say where each line ends.
    let lengths: Vec<u32> = (0..1_000_000).map(|line| line * 37 % 101).collect();

    let mut ends = ctx.upload(&lengths)?;
    Scanner::new(&ctx)?.scan(&mut ends)?;
    let ends = ends.to_vec()?;

    println!("{} lines end at {:?} and so on", ends.len(), &ends[..5]);
    assert_eq!(ends.last(), Some(&lengths.iter().sum()));
    Ok(())
}

/// The two kernels, kept so that they can be launched again and again.
pub(crate) struct Scanner {
    scan_blocks: scan::ScanBlocksKernel,
    add_totals: scan::AddTotalsKernel,
    group: usize,
}

impl Scanner {
    pub(crate) fn new(ctx: &Context) -> clbake::Result<Self> {
        let program = scan::load(ctx)?;
        let (scan_blocks, add_totals) = (program.scan_blocks()?, program.add_totals()?);
        let limit = scan_blocks
            .max_work_group_size()
            .min(add_totals.max_work_group_size());
        // Blocks of one would never shrink the problem. A device that allows no more refuses them.
        let group = limit.clamp(2, 256);
        Ok(Self {
            scan_blocks,
            add_totals,
            group,
        })
    }

    /// Replaces each value with the sum of the values up to and including it.
    pub(crate) fn scan(&mut self, values: &mut Buffer<u32>) -> clbake::Result<()> {
        let n = u32::try_from(values.len()).expect("the kernels count in 32 bits");
        let range = Range::new(values.len()).local(self.group).round_up();
        let totals = &mut values.context().zeros(values.len().div_ceil(self.group))?;
        let scratch = Local::new(2 * self.group);

        let args = scan::ScanBlocksArgs {
            values,
            totals,
            scratch,
            n,
        };
        self.scan_blocks.run(range, args)?;

        if totals.len() > 1 {
            self.scan(totals)?;
            let args = scan::AddTotalsArgs { values, totals, n };
            self.add_totals.run(range, args)?;
        }
        Ok(())
    }
}
