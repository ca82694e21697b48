#[allow(dead_code, reason = "its `main` is not called")]
#[path = "../../examples/sort.rs"]
mod example;

use clbake::Context;

use crate::noise;

#[test]
fn any_number_of_keys_is_sorted() {
    let ctx = Context::new().unwrap();
    for len in [0, 1, 256, 257, 1500] {
        // With repeats, and with keys that equal the padding.
        let key = |bits: u32| {
            if bits.is_multiple_of(7) {
                u32::MAX
            } else {
                bits & 0xff00_000f
            }
        };
        let mut keys: Vec<_> = noise(1).take(len).map(key).collect();
        let sorted = example::sorted(&ctx, &keys).unwrap();
        keys.sort_unstable();
        assert!(sorted == keys, "{len} keys");
    }
}
