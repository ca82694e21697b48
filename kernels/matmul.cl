// Matrix multiplication, tiled twice: a work-group stages tiles in local memory, and each
// work-item keeps a block of the result in registers.
//
// Define REAL as `float` or `double`. Or define HALF, to store the matrices in 16 bits and compute
// in `float`, which needs no extension.

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#ifndef REAL
#define REAL float
#endif

#ifdef HALF
typedef half stored;
#define LOAD(matrix, index) vload_half(index, matrix)
#define STORE(matrix, index, value) vstore_half(value, index, matrix)
#else
typedef REAL stored;
#define LOAD(matrix, index) (matrix)[index]
#define STORE(matrix, index, value) (matrix)[index] = (value)
#endif

// The side of a work-group, and the depth of a staged tile.
#ifndef GROUP
#define GROUP 16
#endif
// The side of one work-item's block of the result.
#ifndef WORK
#define WORK 4
#endif
// The side of one work-group's tile of the result.
#define TILE (GROUP * WORK)

// Computes `c = a * b`, where `a` has `m` rows of `k` and `b` has `k` rows of `n`.
//
// Any sizes will do. Launch one work-group for each `TILE` columns and rows of `c`.
kernel __attribute__((reqd_work_group_size(GROUP, GROUP, 1)))
void matmul(global const stored *a, global const stored *b, global stored *c,
            uint m, uint n, uint k) {
    // The spare column spreads the transposing writes over the banks of a GPU's local memory.
    local REAL a_tile[GROUP][TILE + 1];
    local REAL b_tile[GROUP][TILE];

    const uint x = get_local_id(0), y = get_local_id(1);
    // A work-item's elements lie GROUP apart, so that neighbours touch neighbouring addresses.
    const uint column = get_group_id(0) * TILE + x, row = get_group_id(1) * TILE + y;

    REAL sums[WORK][WORK];
    for (uint i = 0; i < WORK; i++)
        for (uint j = 0; j < WORK; j++) sums[i][j] = 0;

    for (uint start = 0; start < k; start += GROUP) {
        // Zeros past the edges leave the inner loop without checks.
        for (uint i = 0; i < TILE; i += GROUP) {
            const bool in_a = row + i < m && start + x < k;
            const bool in_b = start + y < k && column + i < n;
            a_tile[x][y + i] = in_a ? LOAD(a, (size_t)(row + i) * k + start + x) : 0;
            b_tile[y][x + i] = in_b ? LOAD(b, (size_t)(start + y) * n + column + i) : 0;
        }
        barrier(CLK_LOCAL_MEM_FENCE);

        for (uint depth = 0; depth < GROUP; depth++) {
#pragma unroll
            for (uint i = 0; i < WORK; i++) {
                const REAL left = a_tile[depth][y + i * GROUP];
#pragma unroll
                for (uint j = 0; j < WORK; j++) sums[i][j] += left * b_tile[depth][x + j * GROUP];
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    for (uint i = 0; i < WORK; i++) {
        for (uint j = 0; j < WORK; j++) {
            const uint r = row + i * GROUP, s = column + j * GROUP;
            if (r < m && s < n) STORE(c, (size_t)r * n + s, sums[i][j]);
        }
    }
}
