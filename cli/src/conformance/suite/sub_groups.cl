// Sub-groups differ in size from one build to the next, so each result is compared in the kernel
// with a loop over local memory. The output is 1 wherever they agree.

#pragma OPENCL EXTENSION cl_khr_subgroups : enable

#define SUB_GROUP(T) \
    kernel void sub_group_##T(global uchar *out, global const short *in) { \
        local T values[128]; \
        uint id = get_local_id(0), lane = get_sub_group_local_id(), size = get_sub_group_size(); \
        T value = values[id] = in[get_global_id(0)]; \
        sub_group_barrier(CLK_LOCAL_MEM_FENCE); \
        local T *own = values + id - lane; \
        T total = 0, before = 0, least = value, most_so_far = value; \
        for (uint other = 0; other < size; other++) { \
            total += own[other]; \
            least = min(least, own[other]); \
            if (other < lane) before += own[other], most_so_far = max(most_so_far, own[other]); \
        } \
        out += 8 * get_global_id(0); \
        out[0] = sub_group_reduce_add(value) == total; \
        out[1] = sub_group_reduce_min(value) == least; \
        out[2] = sub_group_scan_exclusive_add(value) == before; \
        out[3] = sub_group_scan_inclusive_max(value) == most_so_far; \
        out[4] = sub_group_broadcast(value, size - 1) == own[size - 1]; \
        out[5] = sub_group_any(lane == size - 1) != 0; \
        out[6] = sub_group_all(lane != 0) == 0; \
        out[7] = get_sub_group_id() * get_max_sub_group_size() + lane == id \
                 && get_sub_group_id() < get_num_sub_groups(); \
    }
SUB_GROUP(int)
SUB_GROUP(ulong)
SUB_GROUP(float)
#ifdef cl_khr_fp64
SUB_GROUP(double)
#endif
