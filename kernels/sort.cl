// Bitonic sort of `uint` keys, whose number is a power of two and at least `BLOCK`.
//
// Sorted runs of alternating direction are merged into runs twice as long, by comparing keys at
// distances that halve. Distances within a block stay in local memory:
//
//     sort_blocks
//     for run in 2 * BLOCK, 4 * BLOCK .. count:
//         for distance in run / 2, run / 4 .. BLOCK: merge_far
//         merge_blocks
//
// Every kernel takes one work-item for each two keys.

// The size of a work-group.
#define GROUP 128
// The number of keys that a work-group holds in local memory.
#define BLOCK (2 * GROUP)

// The lower index of the `pair`th two keys that lie `distance` apart.
static uint lower_index(uint pair, uint distance) {
    return 2 * pair - (pair & (distance - 1));
}

// The two keys in the order of the run that holds `index`: ascending in even runs.
static uint2 in_order(uint a, uint b, uint index, uint run) {
    const uint2 ascending = (uint2)(min(a, b), max(a, b));
    return (index & run) == 0 ? ascending : ascending.yx;
}

// The steps of merging into runs of `run` from `distance` down, on the block that starts at `base`.
static void merge_near(local uint *block, uint base, uint run, uint distance) {
    for (; distance > 0; distance /= 2) {
        const uint i = lower_index(get_local_id(0), distance);
        const uint2 keys = in_order(block[i], block[i + distance], base + i, run);
        block[i] = keys.x;
        block[i + distance] = keys.y;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}

// Sorts each block of `keys`, in alternating directions.
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void sort_blocks(global uint *keys) {
    local uint block[BLOCK];
    const uint base = get_group_id(0) * BLOCK, lane = get_local_id(0);

    for (uint i = lane; i < BLOCK; i += GROUP) block[i] = keys[base + i];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint run = 2; run <= BLOCK; run *= 2) merge_near(block, base, run, run / 2);
    for (uint i = lane; i < BLOCK; i += GROUP) keys[base + i] = block[i];
}

// One step of merging into runs of `run`, at a `distance` of `BLOCK` or more.
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void merge_far(global uint *keys, uint run, uint distance) {
    const uint i = lower_index(get_global_id(0), distance);
    const uint2 pair = in_order(keys[i], keys[i + distance], i, run);
    keys[i] = pair.x;
    keys[i + distance] = pair.y;
}

// The remaining steps of merging into runs of `run`: those at distances below `BLOCK`.
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void merge_blocks(global uint *keys, uint run) {
    local uint block[BLOCK];
    const uint base = get_group_id(0) * BLOCK, lane = get_local_id(0);

    for (uint i = lane; i < BLOCK; i += GROUP) block[i] = keys[base + i];
    barrier(CLK_LOCAL_MEM_FENCE);
    merge_near(block, base, run, BLOCK / 2);
    for (uint i = lane; i < BLOCK; i += GROUP) keys[base + i] = block[i];
}
