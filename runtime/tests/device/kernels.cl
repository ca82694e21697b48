kernel void add(global const int *a, global const int *b, global int *out, uint n) {
    size_t i = get_global_id(0);
    if (i < n) out[i] = a[i] + b[i];
}

kernel void bump(global int *data, int step) { data[get_global_id(0)] += step; }

// Takes long enough that a command which failed to wait for it would see the old value.
kernel void churn(global const uint *in, global uint *const out, uint rounds) {
    uint x = 0;
    for (uint i = 0; i < rounds; i++) x = x * 1664525u + in[0];
    out[0] = x;
}

void describe(global uint *out) {
    if (get_group_id(0) || get_group_id(1) || get_group_id(2)) return;
    if (get_local_id(0) || get_local_id(1) || get_local_id(2)) return;
    vstore3((uint3)(get_global_size(0), get_global_size(1), get_global_size(2)), 0, out);
    vstore3((uint3)(get_local_size(0), get_local_size(1), get_local_size(2)), 1, out);
    vstore3((uint3)(get_global_id(0), get_global_id(1), get_global_id(2)), 2, out);
}

kernel void shape(global uint *out) { describe(out); }

kernel __attribute__((reqd_work_group_size(4, 2, 1))) void shape_4x2(global uint *out) { describe(out); }

// Reverses each work-group's part of `data`, through 4096 bytes of its own and `scratch`.
kernel void reverse(global int *data, local int *scratch) {
    local int own[1024];
    size_t i = get_local_id(0), last = get_local_size(0) - 1;
    own[1023 - i] = data[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    scratch[i] = own[1023 - (last - i)];
    barrier(CLK_LOCAL_MEM_FENCE);
    data[get_global_id(0)] = scratch[i];
}

kernel void two_locals(global int *out, local int *first, local int *second) {
    first[0] = 1;
    second[0] = 2;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[0] = first[0] + second[0];
}

kernel void scale(global float3 *data, float3 factor) { data[get_global_id(0)] *= factor; }

kernel void first_byte(constant void *any, global uchar *out) { out[0] = *(constant uchar *)any; }

kernel void to_half(global const float *in, global half *out) {
    vstore_half_rte(in[get_global_id(0)], get_global_id(0), out);
}
