#include "body.h"

#define GROUP 4
#define SCALE 0.5f
#define MASK (0xFFul << 40)

kernel void scalars(global long *out, char a, uchar b, short c, ushort d, int e, uint f, long g,
                    ulong h, float i) {
    out[0] = a; out[1] = b; out[2] = c; out[3] = d; out[4] = e;
    out[5] = f; out[6] = g; out[7] = h; out[8] = i * 4;
}

kernel void vectors(global const int3 *in, global float4 *out, float2 scale, constant uchar16 *bytes) {
    size_t i = get_global_id(0);
    out[i] = (float4)(convert_float3(in[i]) * scale.x, bytes->sf * scale.y);
}

kernel void halves(global const half *in, global half *out) {
    size_t i = get_global_id(0);
    vstore_half(vload_half(i, in) * SCALE, i, out);
}

__attribute__((reqd_work_group_size(GROUP, 1, 1)))
kernel void reverse_groups(global int *values, local int *scratch) {
    size_t i = get_local_id(0);
    scratch[i] = values[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    values[get_global_id(0)] = scratch[get_local_size(0) - 1 - i];
}

kernel void grow(global Body *bodies, Step by, State state) {
    global Body *body = bodies + get_global_id(0);
    body->position += by.distance;
    body->age += by.years;
    body->is_old = body->age > MAX_AGE;
    body->state = state;
}

kernel void copy_bytes(global const void *from, global void *to) {
    size_t i = get_global_id(0);
    ((global uchar *)to)[i] = ((global const uchar *)from)[i];
}

kernel void sum_rows(global const int (*rows)[3], global int *sums) {
    size_t i = get_global_id(0);
    sums[i] = rows[i][0] + rows[i][1] + rows[i][2];
}
