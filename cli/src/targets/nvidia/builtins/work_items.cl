// Work-item functions and synchronisation.
//
// The driver cuts a range that is too large for the hardware into several grids, and describes
// each in environment registers, three to a quantity:
//   0 to 2   the first group of this grid
//   3 to 5   its first global id, with the global offset
//   6 to 8   the number of groups in the whole range
//   9        the number of dimensions

#define REGISTER(name, ptx) int name(void) __asm("llvm.nvvm.read.ptx.sreg." #ptx);
#define AXES(name, X, Y, Z, beyond) \
    REGISTER(name##_x, X) REGISTER(name##_y, Y) REGISTER(name##_z, Z) \
    static int name(uint axis) { \
        return axis == 0 ? name##_x() : axis == 1 ? name##_y() : axis == 2 ? name##_z() : beyond; \
    }

AXES(first_group, envreg0, envreg1, envreg2, 0)
AXES(first_item, envreg3, envreg4, envreg5, 0)
AXES(groups, envreg6, envreg7, envreg8, 1)
AXES(block, ctaid.x, ctaid.y, ctaid.z, 0)
AXES(thread, tid.x, tid.y, tid.z, 0)
AXES(threads, ntid.x, ntid.y, ntid.z, 1)
REGISTER(dimensions, envreg9)

BUILTIN uint get_work_dim(void) { return dimensions(); }
BUILTIN size_t get_local_id(uint axis) { return thread(axis); }
BUILTIN size_t get_local_size(uint axis) { return threads(axis); }
BUILTIN size_t get_enqueued_local_size(uint axis) { return threads(axis); }
BUILTIN size_t get_num_groups(uint axis) { return groups(axis); }
BUILTIN size_t get_group_id(uint axis) { return first_group(axis) + block(axis); }
BUILTIN size_t get_global_size(uint axis) { return (long)groups(axis) * threads(axis); }

BUILTIN size_t get_global_id(uint axis) {
    return (long)block(axis) * threads(axis) + ((long)thread(axis) + first_item(axis));
}

BUILTIN size_t get_global_offset(uint axis) {
    return (int)((uint)first_item(axis) - (uint)first_group(axis) * threads(axis));
}

BUILTIN size_t get_local_linear_id(void) {
    return (thread(2) * threads(1) + thread(1)) * threads(0) + thread(0);
}

static size_t from_offset(uint axis) { return get_group_id(axis) * threads(axis) + thread(axis); }

BUILTIN size_t get_global_linear_id(void) {
    size_t row = from_offset(2) * get_global_size(1) + from_offset(1);
    return row * get_global_size(0) + from_offset(0);
}

BUILTIN void barrier(cl_mem_fence_flags flags) { __syncthreads(); }
BUILTIN void work_group_barrier(cl_mem_fence_flags flags) { __syncthreads(); }

// As strong as the driver's, which programs that pass data between groups rely on.
BUILTIN void mem_fence(cl_mem_fence_flags flags) { __nvvm_membar_cta(); }
BUILTIN void read_mem_fence(cl_mem_fence_flags flags) { __nvvm_membar_gl(); }
BUILTIN void write_mem_fence(cl_mem_fence_flags flags) { __nvvm_membar_gl(); }

