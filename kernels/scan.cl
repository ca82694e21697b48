// Prefix sums of any length, in three steps: scan each block, scan the blocks' totals in the same
// way, and add those back. Sums wrap at 2^32.

// Replaces each of the `n` values with the sum of its block up to and including it, and writes
// each block's sum to `totals`.
//
// A block is a work-group, of any size. `scratch` holds two elements for each work-item.
kernel void scan_blocks(global uint *values, global uint *totals, local uint *scratch, uint n) {
    const size_t i = get_global_id(0);
    const uint lane = get_local_id(0), width = get_local_size(0);

    // Each round reads one half of `scratch` and writes the other, so it needs only one barrier.
    uint side = 0;
    uint sum = i < n ? values[i] : 0;
    for (uint reach = 1; reach < width; reach *= 2) {
        scratch[side + lane] = sum;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lane >= reach) sum += scratch[side + lane - reach];
        side = width - side;
    }

    if (i < n) values[i] = sum;
    if (lane == width - 1) totals[get_group_id(0)] = sum;
}

// Adds to each of the `n` values the sum of all blocks before its own.
//
// `totals` is the scanned output of `scan_blocks`, which ran with the same work-group size.
kernel void add_totals(global uint *values, global const uint *totals, uint n) {
    const size_t i = get_global_id(0), block = get_group_id(0);
    if (i < n && block > 0) values[i] += totals[block - 1];
}
