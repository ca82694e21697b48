// Two-dimensional convolution with a square filter whose size is known when the program is built.

// The filter reaches this far to each side.
#ifndef RADIUS
#define RADIUS 3
#endif
// The side of the filter.
#define SIDE (2 * RADIUS + 1)
// The side of a work-group.
#define GROUP 16
// The side of what a work-group reads: its own elements and a border.
#define PATCH (GROUP + 2 * RADIUS)

// Filters `source`, which has `height` rows of `width`, into `target`. Edges are repeated.
//
// `weights` has `SIDE` rows of `SIDE` and is not flipped. Launch `[width, height]`, each rounded up
// to a multiple of `GROUP`.
kernel __attribute__((reqd_work_group_size(GROUP, GROUP, 1)))
void convolve(global const float *source, constant float *weights, global float *target,
              int width, int height) {
    local float patch[PATCH][PATCH];

    const int x = get_local_id(0), y = get_local_id(1);
    const int left = get_group_id(0) * GROUP, top = get_group_id(1) * GROUP;

    // Global memory is read once for each element, not once for each weight.
    for (int i = y; i < PATCH; i += GROUP) {
        const size_t row = clamp(top + i - RADIUS, 0, height - 1);
        for (int j = x; j < PATCH; j += GROUP)
            patch[i][j] = source[row * width + clamp(left + j - RADIUS, 0, width - 1)];
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    float sum = 0;
    for (int i = 0; i < SIDE; i++) {
#pragma unroll
        for (int j = 0; j < SIDE; j++) sum += weights[i * SIDE + j] * patch[y + i][x + j];
    }
    if (left + x < width && top + y < height) target[(size_t)(top + y) * width + left + x] = sum;
}
