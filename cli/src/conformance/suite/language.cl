// What a compiler has to agree on with the driver that launches its kernels.

inline size_t from_offset(uint axis) { return get_global_id(axis) - get_global_offset(axis); }

size_t linear_id(void) {
    return (from_offset(2) * get_global_size(1) + from_offset(1)) * get_global_size(0) + from_offset(0);
}

// A large range leaves only every `step`th work-item's answers.
kernel void work_items(global ulong *out, uint step, uint axes) {
    if (linear_id() % step != 0) return;
    out += linear_id() / step * 22;
    *out++ = get_work_dim();
    for (uint axis = 0; axis < axes; axis++) {
        *out++ = get_global_id(axis);
        *out++ = get_global_size(axis);
        *out++ = get_global_offset(axis);
        *out++ = get_group_id(axis);
        *out++ = get_num_groups(axis);
        *out++ = get_local_id(axis);
        *out++ = get_local_size(axis);
    }
}

kernel __attribute__((reqd_work_group_size(4, 2, 2))) void required_size(global ulong *out) {
    out[linear_id()] = get_local_size(0) << 16 | get_local_id(1) << 8 | get_group_id(2);
}

kernel void calls_a_kernel(global ulong *out) {
    required_size(out);
    out[linear_id()] += 1;
}

kernel void vectors(global int4 *out, global const int4 *input) {
    local int gathered[16];
    local float swapped;
    uint i = get_global_id(0);
    event_t copied = async_work_group_strided_copy(gathered, (global const int *)input, 16, 3, 0);
    prefetch(input, 16);
    if (i == 0) swapped = 2;
    wait_group_events(1, &copied);
    barrier(CLK_LOCAL_MEM_FENCE);
    int4 a = input[i], b = input[i + 16];
    float4 x = convert_float4(a >> 24), y = convert_float4(b >> 24);
    out += i * 8;
    *out++ = shuffle(a, as_uint4(b));
    *out++ = shuffle2(a, b, as_uint4(a));
    *out++ = (int4)(any(a), all(a), any(as_char16(b)), gathered[i]);
    *out++ = convert_int4(cross(x, y));
    *out++ = as_int4(select(x, y, a)) ^ (a < b ? a : b);
    *out++ = as_int4(as_char16(a).sfedcba9876543210 * as_char16(b));
    *out++ = as_int4(vload8(i, (global const short *)input + 1));
    *out++ = (int4)(i == 0 ? (int)atomic_xchg(&swapped, 3.0f) : 0, isnan(nan(i)), vec_step(int3), 0);
}

constant int PRIMES[] = {2, 3, 5, 7, 11, 13, 17, 19};
constant char *constant WORDS[] = {"zero", "one!"};

kernel void address_spaces(global int *out, local char *bytes, constant int *table, local int4 *wide,
                           global const int *restrict input, constant int4 *vectors, local long *longs) {
    local short fixed[64];
    uint i = get_local_id(0), next = (i + 1) % get_local_size(0);
    bytes[i] = input[get_global_id(0)];
    wide[i] = vectors[i % 4] ^ table[i];
    longs[i] = PRIMES[i % 8] + WORDS[i % 2][i % 4];
    fixed[i] = i * get_group_id(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = (bytes[next] + longs[next] + fixed[next]) ^ wide[next].w;
}

__attribute__((noinline)) int exchange(local int *shared, int value) {
    barrier(CLK_LOCAL_MEM_FENCE);
    shared[get_local_id(0)] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    return shared[get_local_size(0) - 1 - get_local_id(0)];
}

kernel void barriers(global int *out, global int *input, local int *shared) {
    size_t first = get_group_id(0) * get_local_size(0);
    event_t copied = async_work_group_copy(shared, input + first, get_local_size(0), 0);
    wait_group_events(1, &copied);
    int value = shared[(get_local_id(0) + 33) % get_local_size(0)];
    for (int round = 0; round < (input[0] & 3) + 3; round++) value = exchange(shared, value) ^ get_local_id(0) << round;
    out[get_global_id(0)] = value;
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    barrier(CLK_GLOBAL_MEM_FENCE);
    value = out[first + (get_local_id(0) + 40) % get_local_size(0)];
    barrier(CLK_GLOBAL_MEM_FENCE);
    out[get_global_id(0)] = value;
}

// Each result is the same in whichever order the work-items come.
#define UPDATE(prefix, T, at, value) \
    prefix##_add(at, value); \
    prefix##_sub(at + 1, value); \
    prefix##_inc(at + 2); \
    prefix##_dec(at + 3); \
    prefix##_min(at + 4, value); \
    prefix##_max(at + 5, value); \
    prefix##_and(at + 6, value | 0x5555); \
    prefix##_or(at + 7, value & 0x5555); \
    prefix##_xor(at + 8, value); \
    prefix##_add(at + 9, prefix##_xchg(at + 10, (T)7)); \
    prefix##_add(at + 11, prefix##_cmpxchg(at + 12, (T)1, (T)9));
#define ATOMICS(prefix, T) \
    kernel void atomics_##T(global T *out, global const T *input) { \
        local T shared[16]; \
        uint i = get_local_id(0); \
        if (i < 16) shared[i] = out[i] = i == 6 ? ~(T)0 : 1; \
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE); \
        UPDATE(prefix, T, out, input[i]) \
        UPDATE(prefix, T, shared, input[i]) \
        barrier(CLK_LOCAL_MEM_FENCE); \
        if (i < 16) out[16 + i] = shared[i]; \
    }
ATOMICS(atomic, int)
ATOMICS(atomic, uint)
#if defined(cl_khr_int64_base_atomics) && defined(cl_khr_int64_extended_atomics)
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
ATOMICS(atom, long)
ATOMICS(atom, ulong)
#endif

// Every `half` but the NaNs is loaded, and stored again a little off in each rounding mode.
kernel void halves(global ushort *out, global const half *all) {
    size_t i = get_global_id(0), n = get_global_size(0);
    global half *target = (global half *)out;
    float value = vload_half(i, all);
    if (isnan(value)) return;
    float off = i % 3 == 0 ? value : i % 3 == 1 ? value * 1.0003f : value * (1 + 0x1p-11f);
    vstore_half(off, i, target);
    vstore_half_rte(off, i + n, target);
    vstore_half_rtz(off, i + 2 * n, target);
    vstore_half_rtp(off, i + 3 * n, target);
    vstore_half_rtn(off, i + 4 * n, target);
    vstore_half_rte(off * (1 + (WIDEST())0x1p-40f), i + 5 * n, target);
    vstore_half_rtp(off * (1 + (WIDEST())0x1p-40f), i + 6 * n, target);
    vstore_half(vload_half4(i / 4, all).x == value ? 1.0f : vloada_half2(i / 2, all).x, i + 7 * n, target);
}

kernel void half_vectors(global ushort *out, global const int4 *input) {
    local ushort staged[64 * 2];
    size_t i = get_global_id(0);
    global half *target = (global half *)out + i * 32;
    float4 value = convert_float4(input[i]) * 0x1p-20f;
    vstore_half3_rtz(value.xyz, 1, target);
    vstorea_half2_rtp(value.zw, 3, target);
    vstore_half8_rtn(TO_WIDEST(8)(value.xyzwwzyx), 1, target);
    vstorea_half4_rte(value, 4, target);
    vstorea_half3_rtp(value.wzy, 5, target);
    out[i * 32 + 23] = 0;
    vstore_half2_rtz(value.yw, i, (local half *)staged);
    out[i * 32 + 24] = staged[i * 2 + 1];
}

kernel void macros(global int *out) {
    *out++ = __OPENCL_C_VERSION__;
    *out++ = __ENDIAN_LITTLE__;
#ifdef __IMAGE_SUPPORT__
    *out++ = __IMAGE_SUPPORT__;
#endif
    *out++ = sizeof(WIDEST());
    *out++ = sizeof(size_t);
}
