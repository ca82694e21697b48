// Functions that a whole sub-group or work-group calls together. A sub-group is a warp, and the
// last one of a work-group may be smaller.

#define WARP 32u

static uint group_size(void) { return get_local_size(0) * get_local_size(1) * get_local_size(2); }

BUILTIN uint get_max_sub_group_size(void) { return min(WARP, group_size()); }
BUILTIN uint get_num_sub_groups(void) { return (group_size() + WARP - 1) / WARP; }
BUILTIN uint get_enqueued_num_sub_groups(void) { return get_num_sub_groups(); }
BUILTIN uint get_sub_group_id(void) { return (uint)get_local_linear_id() / WARP; }
BUILTIN uint get_sub_group_local_id(void) { return (uint)get_local_linear_id() % WARP; }
BUILTIN uint get_sub_group_size(void) { return min(WARP, group_size() - get_sub_group_id() * WARP); }

// A bit for each work-item of this sub-group.
static uint lanes(void) { return UINT_MAX >> (WARP - get_sub_group_size()); }

BUILTIN void sub_group_barrier(cl_mem_fence_flags flags) {
    __asm volatile("bar.warp.sync %0;" : : "r"(lanes()) : "memory");
}

BUILTIN void sub_group_barrier(cl_mem_fence_flags flags, memory_scope scope) {
    if (scope != memory_scope_sub_group) fence(scope);
    sub_group_barrier(flags);
}

// The value that `lane` passes; any value if there is no such lane.
static BUILTIN uint from_lane(uint value, uint lane) {
    uint result;
    __asm volatile("shfl.sync.idx.b32 %0, %1, %2, 31, %3;"
                   : "=r"(result) : "r"(value), "r"(lane), "r"(lanes()));
    return result;
}

static BUILTIN ulong from_lane(ulong value, uint lane) {
    return (ulong)from_lane((uint)(value >> 32), lane) << 32 | from_lane((uint)value, lane);
}

// Room for one value from each sub-group. OpenCL C lets only a kernel declare local memory.
__asm(".shared .align 8 .b8 __clbake_partials[256];");

static local void *partials(void) {
    local void *address;
    __asm("mov.u64 %0, __clbake_partials;" : "=l"(address));
    return address;
}

#define SUM(a, b) ((a) + (b))

#define OPERATION(T, name, combine, identity) \
    BUILTIN T sub_group_scan_inclusive_##name(T value) { \
        uint lane = get_sub_group_local_id(); \
        for (uint distance = 1; distance < WARP; distance *= 2) { \
            T earlier = sub_group_broadcast(value, lane - distance); \
            if (lane >= distance) value = combine(earlier, value); \
        } \
        return value; \
    } \
    BUILTIN T sub_group_scan_exclusive_##name(T value) { \
        uint lane = get_sub_group_local_id(); \
        T earlier = sub_group_broadcast(sub_group_scan_inclusive_##name(value), lane - 1); \
        return lane == 0 ? (T)(identity) : earlier; \
    } \
    BUILTIN T sub_group_reduce_##name(T value) { \
        return sub_group_broadcast(sub_group_scan_inclusive_##name(value), get_sub_group_size() - 1); \
    } \
    /* Combines the values of the first `count` sub-groups. */ \
    static BUILTIN T leading_##name(T value, uint count) { \
        local T *totals = partials(); \
        T own = sub_group_reduce_##name(value), result = identity; \
        if (get_sub_group_local_id() == 0) totals[get_sub_group_id()] = own; \
        barrier(CLK_LOCAL_MEM_FENCE); \
        for (uint index = 0; index < count; index++) result = combine(result, totals[index]); \
        barrier(CLK_LOCAL_MEM_FENCE); \
        return result; \
    } \
    BUILTIN T work_group_reduce_##name(T value) { return leading_##name(value, get_num_sub_groups()); } \
    BUILTIN T work_group_scan_inclusive_##name(T value) { \
        return combine(leading_##name(value, get_sub_group_id()), sub_group_scan_inclusive_##name(value)); \
    } \
    BUILTIN T work_group_scan_exclusive_##name(T value) { \
        return combine(leading_##name(value, get_sub_group_id()), sub_group_scan_exclusive_##name(value)); \
    }

#define COLLECTIVES(T, Bits, least, most) \
    BUILTIN T sub_group_broadcast(T value, uint lane) { return as_##T(from_lane(as_##Bits(value), lane)); } \
    BUILTIN T work_group_broadcast(T value, size_t x) { \
        local T *chosen = partials(); \
        if (get_local_linear_id() == x) *chosen = value; \
        barrier(CLK_LOCAL_MEM_FENCE); \
        value = *chosen; \
        barrier(CLK_LOCAL_MEM_FENCE); \
        return value; \
    } \
    BUILTIN T work_group_broadcast(T value, size_t x, size_t y) { \
        return work_group_broadcast(value, y * get_local_size(0) + x); \
    } \
    BUILTIN T work_group_broadcast(T value, size_t x, size_t y, size_t z) { \
        return work_group_broadcast(value, x, z * get_local_size(1) + y); \
    } \
    OPERATION(T, add, SUM, 0) \
    OPERATION(T, min, min, most) \
    OPERATION(T, max, max, least)
COLLECTIVES(int, uint, INT_MIN, INT_MAX)
COLLECTIVES(uint, uint, 0, UINT_MAX)
COLLECTIVES(long, ulong, LONG_MIN, LONG_MAX)
COLLECTIVES(ulong, ulong, 0, ULONG_MAX)
COLLECTIVES(float, uint, -INFINITY, INFINITY)
COLLECTIVES(double, ulong, -INFINITY, INFINITY)

BUILTIN int sub_group_any(int predicate) { return sub_group_reduce_max(predicate != 0); }
BUILTIN int sub_group_all(int predicate) { return sub_group_reduce_min(predicate != 0); }
BUILTIN int work_group_any(int predicate) { return work_group_reduce_max(predicate != 0); }
BUILTIN int work_group_all(int predicate) { return work_group_reduce_min(predicate != 0); }
