// What a compiler has to agree on with the driver that launches its kernels.

#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable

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

typedef struct { char tag; int4 wide; short list[5]; } Padded;
typedef struct { uchar a, b, c; } Small;
typedef struct { int only; } Single;

kernel void values(global long *out, char c, Padded padded, ushort s, Small small, int3 three,
                   uchar2 two, Single single, long l, char16 sixteen, long8 eight, uchar last) {
    uint i = get_global_id(0);
    long all[] = {c, padded.tag, padded.wide.w, padded.list[i % 5], padded.list[4], s, small.a, small.c,
                  three.z, two.y, single.only, l, sixteen.sf, eight.s0, eight.s7, last};
    out[i] = all[i % 16];
}

// Each work-item has its own copy.
kernel void changes_an_argument(global uchar *out, Padded padded) {
    uint i = get_global_id(0);
    padded.list[i % 5] += i;
    out[i] = padded.list[i % 5] + padded.list[(i + 1) % 5];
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
ATOMICS(atom, long)
ATOMICS(atom, ulong)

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
    vstore_half_rte(off * (1 + 0x1p-40), i + 5 * n, target);
    vstore_half_rtp(off * (1 + 0x1p-40), i + 6 * n, target);
    vstore_half(vload_half4(i / 4, all).x == value ? 1.0f : vloada_half2(i / 2, all).x, i + 7 * n, target);
}

kernel void macros(global int *out) {
    *out++ = __OPENCL_C_VERSION__;
    *out++ = __ENDIAN_LITTLE__;
    *out++ = __IMAGE_SUPPORT__;
    *out++ = cl_khr_fp64;
    *out++ = sizeof(size_t);
}
