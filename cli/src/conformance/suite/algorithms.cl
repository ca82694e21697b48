// Whole algorithms, whose nested loops, tiles and barriers give an optimiser work to do.

#define SIDE 8
#define BLOCK 4

// Each work-item keeps BLOCK by BLOCK sums in registers. `a` is `m` by `k`, and `b` is `k` by `n`.
#define PRODUCT(T) \
    kernel __attribute__((reqd_work_group_size(SIDE, SIDE, 1))) \
    void product_##T(global T *c, global const T *a, global const T *b, int m, int n, int k) { \
        local T rows[SIDE * BLOCK][SIDE + 1], columns[SIDE][SIDE * BLOCK]; \
        int x = get_local_id(0), y = get_local_id(1); \
        int top = get_group_id(1) * SIDE * BLOCK, left = get_group_id(0) * SIDE * BLOCK; \
        T sums[BLOCK * BLOCK] = {0}; \
        for (int done = 0; done < k; done += SIDE) { \
            for (int i = y; i < SIDE * BLOCK; i += SIDE) { \
                rows[i][x] = top + i < m && done + x < k ? a[(top + i) * k + done + x] : 0; \
                columns[x][i] = left + i < n && done + x < k ? b[(done + x) * n + left + i] : 0; \
            } \
            barrier(CLK_LOCAL_MEM_FENCE); \
            for (int step = 0; step < SIDE; step++) \
                _Pragma("unroll") for (int i = 0; i < BLOCK * BLOCK; i++) \
                    sums[i] += rows[y * BLOCK + i / BLOCK][step] * columns[step][x * BLOCK + i % BLOCK]; \
            barrier(CLK_LOCAL_MEM_FENCE); \
        } \
        for (int i = 0; i < BLOCK * BLOCK; i++) { \
            int row = top + y * BLOCK + i / BLOCK, column = left + x * BLOCK + i % BLOCK; \
            if (row < m && column < n) c[row * n + column] = sums[i]; \
        } \
    }
PRODUCT(float)
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
PRODUCT(double)
#endif

kernel void stencil(global float *out, global const float *in, constant float *weights, int width, int height) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    if (at.x >= width || at.y >= height) return;
    float sum = 0;
    for (int down = -3; down <= 3; down++)
        for (int right = -3; right <= 3; right++) {
            int2 near = clamp(at + (int2)(right, down), (int2)0, (int2)(width, height) - 1);
            sum += *weights++ * in[near.y * width + near.x];
        }
    out[at.y * width + at.x] = sum;
}

// Sorts the keys of each work-group, whose size is a power of two.
kernel void bitonic_sort(global uint *keys, local uint *shared) {
    uint lane = get_local_id(0), key = keys[get_global_id(0)];
    for (uint run = 2; run <= get_local_size(0); run *= 2)
        for (uint gap = run / 2; gap > 0; gap /= 2) {
            shared[lane] = key;
            barrier(CLK_LOCAL_MEM_FENCE);
            uint other = shared[lane ^ gap];
            key = !(lane & gap) == !(lane & run) ? min(key, other) : max(key, other);
            barrier(CLK_LOCAL_MEM_FENCE);
        }
    keys[get_global_id(0)] = key;
}

kernel void histogram(global uint *bins, global const uchar *bytes, uint count) {
    local uint own[256];
    for (uint bin = get_local_id(0); bin < 256; bin += get_local_size(0)) own[bin] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (size_t i = get_global_id(0); i < count; i += get_global_size(0)) atomic_inc(own + bytes[i]);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint bin = get_local_id(0); bin < 256; bin += get_local_size(0))
        if (own[bin]) atomic_add(bins + bin, own[bin]);
}

typedef struct { float3 place; float charge; } Particle;

kernel void potential(global float *out, global const Particle *particles, uint count) {
    if (get_global_id(0) >= count) return;
    Particle own = particles[get_global_id(0)];
    float sum = 0;
    for (global const Particle *other = particles; other < particles + count; other++)
        sum += other->charge / (1 + distance(own.place, other->place));
    out[get_global_id(0)] = own.charge * sum;
}

// Rounds of a made-up hash: a long chain of rotations and sums over a private array.
kernel void hash_rounds(global ulong *out, global const uint *in) {
    uint words[16];
    for (int i = 0; i < 16; i++) words[i] = in[get_global_id(0) + i];
    uint4 state = vload4(0, words);
    for (uint round = 0; round < 48; round++) {
        words[round % 16] += rotate(words[(round + 9) % 16], 7u) ^ words[(round + 14) % 16] >> 3;
        state.x += bitselect(state.y, state.z, state.w) + words[round % 16];
        state = (uint4)(state.yzw, rotate(state.x, round) + state.y);
    }
    out[get_global_id(0)] = upsample(state.x, state.y) * upsample(state.z, state.w);
}
