// Operations on arrays of REAL. The host chooses GROUP, a power of two, for its device.

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

// `count` elements of an array, from `start` on and `stride` apart.
typedef struct {
    ulong start;
    ulong stride;
    ulong count;
} Slice;

kernel void axpy(REAL k, global const REAL *x, global REAL *y) {
    const size_t i = get_global_id(0);
    y[i] += k * x[i];
}

#define ELEMENTWISE(name, result)                                                    \
    kernel void name(global const REAL *x, global const REAL *y, global REAL *out) { \
        const size_t i = get_global_id(0);                                           \
        out[i] = result;                                                             \
    }

ELEMENTWISE(add, x[i] + y[i])
ELEMENTWISE(multiply, x[i] * y[i])
ELEMENTWISE(larger, max(x[i], y[i]))

// Adds up a slice of `x`. Launch one work-group.
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void sum(global const REAL *x, Slice slice, global REAL *total) {
    local REAL partial[GROUP];
    const uint id = get_local_id(0);

    REAL own = 0;
    for (ulong i = id; i < slice.count; i += GROUP) own += x[slice.start + i * slice.stride];
    partial[id] = own;

    for (uint step = GROUP / 2; step > 0; step /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (id < step) partial[id] += partial[id + step];
    }
    if (id == 0) *total = partial[0];
}
