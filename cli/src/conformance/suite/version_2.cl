// Atomics with an order, and the generic address space, in one group of 64. The output is 1 wherever
// a result is right.

// Each slot gets a result that does not depend on the order of the work-items.
#define FEW_BITS(value) (value & value >> 3 & value >> 7 & 0x1111)
#define MANY_BITS(value) (value | value >> 3 | value >> 7 | 0x1111)
#define UPDATE(T, slots, value) { \
    atomic_fetch_add(slots + 0, value); \
    atomic_fetch_sub_explicit(slots + 1, value, memory_order_relaxed); \
    atomic_fetch_xor_explicit(slots + 2, value, memory_order_acq_rel, memory_scope_work_group); \
    atomic_fetch_or(slots + 3, FEW_BITS(value)); \
    atomic_fetch_and(slots + 4, MANY_BITS(value)); \
    atomic_fetch_min(slots + 5, value); \
    atomic_fetch_max(slots + 6, value); \
    T seen = atomic_load_explicit(slots + 7, memory_order_relaxed, memory_scope_work_group); \
    while (!atomic_compare_exchange_strong(slots + 7, &seen, (T)((ulong)seen + value))) {} \
}

#define INTEGER(T) \
    static T in_turn_##T(size_t slot, global const T *in) { \
        T result = in[slot]; \
        for (int item = 0; item < 64; item++) { \
            T value = in[item], sum = (ulong)result + value; \
            T results[8] = {sum, (ulong)result - value, result ^ value, result | FEW_BITS(value), \
                            result & MANY_BITS(value), min(result, value), max(result, value), sum}; \
            result = results[slot]; \
        } \
        return result; \
    } \
    kernel void ordered_##T(global uchar *out, global const T *in, global atomic_##T *slots) { \
        local atomic_##T shared[8]; \
        size_t id = get_local_id(0); \
        if (id < 8) { \
            atomic_init(shared + id, in[id]); \
            atomic_store(slots + id, in[id]); \
        } \
        work_group_barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE, memory_scope_device); \
        UPDATE(T, slots, in[id]) \
        UPDATE(T, shared, in[id]) \
        atomic_work_item_fence(CLK_LOCAL_MEM_FENCE, memory_order_seq_cst, memory_scope_work_group); \
        work_group_barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE); \
        if (id < 8) { \
            out[id] = atomic_load(slots + id) == in_turn_##T(id, in); \
            out[8 + id] = atomic_exchange(shared + id, (T)0) == in_turn_##T(id, in); \
        } \
    }

#define FLOATING(T) \
    kernel void ordered_##T(global uchar *out, global const uchar *in, global atomic_##T *sum) { \
        T seen = atomic_load(sum); \
        while (!atomic_compare_exchange_weak(sum, &seen, seen + get_local_id(0))) {} \
        work_group_barrier(CLK_GLOBAL_MEM_FENCE); \
        if (get_local_id(0) == 0) *out = atomic_exchange(sum, (T)1) == 63 * 32 && atomic_load(sum) == 1; \
    }

INTEGER(int)
INTEGER(uint)
FLOATING(float)
#if defined(cl_khr_int64_base_atomics) && defined(cl_khr_int64_extended_atomics)
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
INTEGER(long)
INTEGER(ulong)
#ifdef cl_khr_fp64
FLOATING(double)
#endif
#endif

static int sum_of_pair(const int *pair) { return vload2(0, pair).y + pair[0]; }

kernel void generic_pointers(global uchar *out, global int *in) {
    local int shared[128];
    size_t id = get_local_id(0);
    int value = in[2 * id] >> 2, own[2] = {value, 0};
    shared[2 * id] = in[2 * id] = value;
    shared[2 * id + 1] = 1;
    in[2 * id + 1] = 2;
    int *any = id % 3 == 0 ? (int *)own : id % 3 == 1 ? (int *)(shared + 2 * id) : (int *)(in + 2 * id);
    out[id] = sum_of_pair(any) == value + (int)(id % 3);
}
