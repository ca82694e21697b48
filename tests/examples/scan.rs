#[allow(dead_code, reason = "its `main` is not called")]
#[path = "../../examples/scan.rs"]
mod example;

use clbake::Context;

use crate::noise;

#[test]
fn sums_match_within_a_block_and_across_levels_of_blocks() {
    let ctx = Context::new().unwrap();
    let mut scanner = example::Scanner::new(&ctx).unwrap();
    // Three levels take more values than a simulator gets through quickly.
    let is_simulated = ctx.device().device_type() == clbake::DeviceType::Simulator;
    let longest = if is_simulated { 1000 } else { 256 * 256 + 300 };

    for len in [0, 1, 255, 256, 257, longest] {
        let mut values: Vec<_> = noise(1).take(len).collect();
        let mut buffer = ctx.upload(&values).unwrap();
        scanner.scan(&mut buffer).unwrap();

        for i in 1..len {
            values[i] = values[i].wrapping_add(values[i - 1]);
        }
        assert!(buffer.to_vec().unwrap() == values, "{len} values");
    }
}
