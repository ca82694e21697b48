// Functions of a whole work-group, against a loop. The output is 1 wherever they agree.

#define WORK_GROUP(T) \
    kernel void work_group_##T(global uchar *out, global const short *in) { \
        uint id = get_local_id(0), size = get_local_size(0); \
        in += get_group_id(0) * size; \
        T value = in[id], total = 0, before = 0, least = value, most_so_far = value; \
        for (uint other = 0; other < size; other++) { \
            total += in[other]; \
            least = min(least, (T)in[other]); \
            if (other < id) before += in[other], most_so_far = max(most_so_far, (T)in[other]); \
        } \
        out += 8 * get_global_id(0); \
        out[0] = work_group_reduce_add(value) == total; \
        out[1] = work_group_reduce_min(value) == least; \
        out[2] = work_group_scan_exclusive_add(value) == before; \
        out[3] = work_group_scan_inclusive_add(value) == before + value; \
        out[4] = work_group_scan_inclusive_max(value) == most_so_far; \
        out[5] = work_group_broadcast(value, 41) == (T)in[41]; \
        out[6] = work_group_any(id == size - 1) != 0; \
        out[7] = work_group_all(id != 3) == 0; \
    }
WORK_GROUP(int)
WORK_GROUP(ulong)
WORK_GROUP(float)
#ifdef cl_khr_fp64
WORK_GROUP(double)
#endif
