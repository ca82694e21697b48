#if defined(cl_khr_fp16) || defined(__NV_CL_C_VERSION)
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define HALF half
#define HALF4 half4
#else
#define HALF float
#define HALF4 float4
#endif

// The inputs are small integers, so that every result is exact in either type.
kernel void half_arithmetic(global float *out, global const char *in) {
    local HALF shared[64];
    size_t id = get_local_id(0);
    HALF a = in[id] / 8, b = in[id + 1] / 8;
    shared[id] = a * b + (HALF)0.5f;
    barrier(CLK_LOCAL_MEM_FENCE);
    HALF4 vector = (HALF4)(a, b, shared[63 - id], 2) * (HALF4)(2) - (HALF4)(b);
    vstore4((float4)((float)vector.x, (float)vector.y, (float)(vector.z / (HALF)4), a < b), id, out);
}

kernel void constant_bits(global int *out) {
#ifdef cl_khr_fp64
    vstore2(as_int2(2.5), 0, out);
    vstore2(as_int2(-0.7), 1, out);
#endif
    vstore2(as_int2(as_float2(0x3F800000C0200000L)), 2, out);
    vstore4(convert_int4(as_uchar4(1.1f)), 2, out);
    vstore4(convert_int4(as_short4(-2L)), 3, out);
}

kernel void assembly(global uint *out, global const uint *in) {
    uint value = in[get_global_id(0)];
#ifdef __NV_CL_C_VERSION
    asm volatile("prmt.b32 %0, %0, 0, 0x0123;" : "+r"(value));
#else
    value = as_uint(as_uchar4(value).wzyx);
#endif
    out[get_global_id(0)] = value;
}

kernel void bit_selects(global uint *out, global const uint *in) {
    volatile int id = get_global_id(0);
    uint a = in[id], b = in[id + 1], mask = in[id + 2];
    out[id] = a + ((b & mask) | (~mask & a)) + ((a & b) | (mask & ~a));
}

static void advance(int *index) { *index += 2; }

// Indices with negative terms and a negative step, in nested loops. Their variables are assigned
// once, twice, and through a pointer.
kernel void signed_indices(global int *out, global const int *restrict in, int stride) {
    int id = get_global_id(0), sum = 0;
    for (int row = 3; row > -4; row--)
        for (int column = -stride; column < stride; column += 2) {
            int once = row * stride - column, twice = once, indirect = id > 9 && row ? id - 32 : -row;
            if (column > row) twice = -once;
            advance(&indirect);
            sum ^= (in + 128)[once + indirect] >> (row + 3);
            sum += (in + 128)[twice - (id & 1 ? in[id] % 4 : row)] >> 8;
        }
    out[id] = sum;
}
