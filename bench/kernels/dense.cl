// Kernels for which a check at every access costs between nothing and most of their time. All take
// the same parameters. Matrices and grids are squares of `n`.

#define PARAMETERS global const float *a, global const float *b, global float *c, uint n

kernel void add(PARAMETERS) {
    const size_t i = get_global_id(0);
    if (i < n) c[i] = a[i] + b[i];
}

kernel void gather(PARAMETERS) {
    const uint i = get_global_id(0);
    float sum = 0;
    for (uint j = 0; j < 16; j++) {
        const uint at = (i * 16 + j) % n;
        sum += a[at] * b[(uint)(a[at] * 977) % n];
    }
    c[i] = sum;
}

kernel void naive_product(PARAMETERS) {
    const uint x = get_global_id(0), y = get_global_id(1);
    float sum = 0;
    for (uint k = 0; k < n; k++) sum += a[y * n + k] * b[k * n + x];
    c[y * n + x] = sum;
}

kernel void stencil(PARAMETERS) {
    const int x = get_global_id(0), y = get_global_id(1), width = n;
    float sum = 0;
    for (int i = -2; i <= 2; i++)
        for (int j = -2; j <= 2; j++)
            sum += b[(i + 2) * 5 + j + 2]
                * a[clamp(y + i, 0, width - 1) * width + clamp(x + j, 0, width - 1)];
    c[y * width + x] = sum;
}

#define GROUP 16
#define WORK 4
#define TILE 64

kernel __attribute__((reqd_work_group_size(GROUP, GROUP, 1)))
void tiled_product(PARAMETERS) {
    local float a_tile[GROUP][TILE + 1];
    local float b_tile[GROUP][TILE];
    const uint x = get_local_id(0), y = get_local_id(1);
    const uint column = get_group_id(0) * TILE + x, row = get_group_id(1) * TILE + y;

    float sums[WORK][WORK];
    for (uint i = 0; i < WORK; i++)
        for (uint j = 0; j < WORK; j++) sums[i][j] = 0;
    for (uint start = 0; start < n; start += GROUP) {
        for (uint i = 0; i < TILE; i += GROUP) {
            a_tile[x][y + i] = row + i < n && start + x < n ? a[(size_t)(row + i) * n + start + x] : 0;
            b_tile[y][x + i] = start + y < n && column + i < n ? b[(size_t)(start + y) * n + column + i] : 0;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint depth = 0; depth < GROUP; depth++) {
#pragma unroll
            for (uint i = 0; i < WORK; i++) {
                const float left = a_tile[depth][y + i * GROUP];
#pragma unroll
                for (uint j = 0; j < WORK; j++) sums[i][j] += left * b_tile[depth][x + j * GROUP];
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    for (uint i = 0; i < WORK; i++) {
        for (uint j = 0; j < WORK; j++) {
            const uint r = row + i * GROUP, s = column + j * GROUP;
            if (r < n && s < n) c[(size_t)r * n + s] = sums[i][j];
        }
    }
}

kernel __attribute__((reqd_work_group_size(16, 16, 1)))
void tiled_filter(PARAMETERS) {
    local float patch[22][22];
    const int x = get_local_id(0), y = get_local_id(1);
    const int left = get_group_id(0) * 16, top = get_group_id(1) * 16, width = n;
    for (int i = y; i < 22; i += 16) {
        const size_t row = clamp(top + i - 3, 0, width - 1);
        for (int j = x; j < 22; j += 16) patch[i][j] = a[row * width + clamp(left + j - 3, 0, width - 1)];
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    float sum = 0;
    for (int i = 0; i < 7; i++) {
#pragma unroll
        for (int j = 0; j < 7; j++) sum += b[i * 7 + j] * patch[y + i][x + j];
    }
    c[(size_t)(top + y) * width + left + x] = sum;
}
