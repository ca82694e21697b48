// Kernels whose indices come from memory, so that no proof can cover them.

// Multiplies `x` by a matrix in compressed sparse rows. Launch one work-item for each row.
kernel void sparse_product(global const uint *starts, global const uint *columns,
                           global const float *values, global const float *x, global float *y,
                           uint rows) {
    const uint row = get_global_id(0);
    if (row >= rows) return;
    float sum = 0;
    for (uint i = starts[row]; i < starts[row + 1]; i++) sum += values[i] * x[columns[i]];
    y[row] = sum;
}

#define BINS 256

// Adds to `counts` how often each number below `BINS` is among the `n` values.
kernel __attribute__((reqd_work_group_size(BINS, 1, 1)))
void histogram(global const uint *values, global uint *counts, uint n) {
    local uint own[BINS];
    const uint lane = get_local_id(0);
    own[lane] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint i = get_global_id(0); i < n; i += get_global_size(0)) atomic_inc(&own[values[i]]);
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(&counts[lane], own[lane]);
}
