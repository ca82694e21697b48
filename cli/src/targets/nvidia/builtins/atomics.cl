// The atomics of OpenCL C 2.0, and the generic address space. This file and `groups.cl` are
// compiled as one text of OpenCL C 3.0.
//
// As with the driver, an atomic instruction orders nothing, and fences around it give the order.

#define BUILTIN __attribute__((overloadable))

static void fence(memory_scope scope) {
    if (scope == memory_scope_all_svm_devices) __nvvm_membar_sys();
    else if (scope == memory_scope_device) __nvvm_membar_gl();
    else __nvvm_membar_cta();
}

static void fence_before(memory_order order, memory_scope scope) {
    if (order != memory_order_relaxed && order != memory_order_acquire) fence(scope);
}

static void fence_after(memory_order order, memory_scope scope) {
    if (order != memory_order_relaxed && order != memory_order_release) fence(scope);
}

BUILTIN void atomic_work_item_fence(cl_mem_fence_flags flags, memory_order order, memory_scope scope) {
    if (order != memory_order_relaxed) fence(scope);
}

BUILTIN void work_group_barrier(cl_mem_fence_flags flags, memory_scope scope) {
    if (scope == memory_scope_device || scope == memory_scope_all_svm_devices) fence(scope);
    barrier(flags);
}

#define LIST(...) __VA_ARGS__

// Defines the three forms of a function that has one order. `body` makes the result of type `T`.
#define ORDERED(T, name, parameters, arguments, body) \
    BUILTIN T name##_explicit(LIST parameters, memory_order order, memory_scope scope) { \
        T result; \
        fence_before(order, scope); \
        body; \
        fence_after(order, scope); \
        return result; \
    } \
    SHORT_FORMS(T, name, parameters, arguments)
#define SHORT_FORMS(T, name, parameters, arguments) \
    BUILTIN T name##_explicit(LIST parameters, memory_order order) { \
        return name##_explicit(LIST arguments, order, memory_scope_device); \
    } \
    BUILTIN T name(LIST parameters) { return name##_explicit(LIST arguments, memory_order_seq_cst); }

// `P` is the type of the pointer to the object, and `r` the constraint for a register that holds `T`.
#define UPDATE(P, T, r, name, instruction, operand) \
    ORDERED(T, atomic_##name, (P p, T value), (p, value), \
            __asm volatile("atom." instruction " %0, [%1], %2;" \
                           : "=" r(result) : "l"((volatile void *)p), r(operand) : "memory"))

// The comparison is of bits, which matters for a NaN and for the two zeros.
#define COMPARE(space, P, T, Bits, r, size, name) \
    BUILTIN bool name##_explicit(P p, space T *expected, T value, memory_order success, \
                                 memory_order failure, memory_scope scope) { \
        Bits wanted = as_##Bits(*expected), found; \
        fence_before(success, scope); \
        __asm volatile("atom.cas.b" size " %0, [%1], %2, %3;" \
                       : "=" r(found) \
                       : "l"((volatile void *)p), r(wanted), r(as_##Bits(value)) : "memory"); \
        fence_after(found == wanted ? success : failure, scope); \
        if (found != wanted) *expected = as_##T(found); \
        return found == wanted; \
    } \
    BUILTIN bool name##_explicit(P p, space T *expected, T value, memory_order success, \
                                 memory_order failure) { \
        return name##_explicit(p, expected, value, success, failure, memory_scope_device); \
    } \
    BUILTIN bool name(P p, space T *expected, T value) { \
        return name##_explicit(p, expected, value, memory_order_seq_cst, memory_order_seq_cst); \
    }
#define COMPARE_IN(...) \
    COMPARE(__VA_ARGS__, atomic_compare_exchange_strong) \
    COMPARE(__VA_ARGS__, atomic_compare_exchange_weak)

#define ANY_TYPE(P, T, r, Bits, bits_r, size) \
    BUILTIN void atomic_init(P p, T value) { *(volatile T *)p = value; } \
    ORDERED(T, atomic_load, (P p), (p), result = *(volatile T *)p) \
    BUILTIN void atomic_store_explicit(P p, T value, memory_order order, memory_scope scope) { \
        fence_before(order, scope); \
        *(volatile T *)p = value; \
        fence_after(order, scope); \
    } \
    SHORT_FORMS(void, atomic_store, (P p, T value), (p, value)) \
    UPDATE(P, T, r, exchange, "exch.b" size, value) \
    COMPARE_IN(generic, P, T, Bits, bits_r, size) \
    COMPARE_IN(global, P, T, Bits, bits_r, size) \
    COMPARE_IN(local, P, T, Bits, bits_r, size)

#define INTEGER(P, T, r, Bits, sign, size) \
    ANY_TYPE(P, T, r, Bits, r, size) \
    UPDATE(P, T, r, fetch_add, "add.u" size, value) \
    UPDATE(P, T, r, fetch_sub, "add.u" size, -(Bits)value) \
    UPDATE(P, T, r, fetch_and, "and.b" size, value) \
    UPDATE(P, T, r, fetch_or, "or.b" size, value) \
    UPDATE(P, T, r, fetch_xor, "xor.b" size, value) \
    UPDATE(P, T, r, fetch_min, "min." sign size, value) \
    UPDATE(P, T, r, fetch_max, "max." sign size, value)

// An `atomic_flag` is an `atomic_int`.
#define FLAG(P) \
    BUILTIN bool atomic_flag_test_and_set_explicit(P p, memory_order order, memory_scope scope) { \
        return atomic_exchange_explicit(p, 1, order, scope); \
    } \
    SHORT_FORMS(bool, atomic_flag_test_and_set, (P p), (p)) \
    BUILTIN void atomic_flag_clear_explicit(P p, memory_order order, memory_scope scope) { \
        atomic_store_explicit(p, 0, order, scope); \
    } \
    SHORT_FORMS(void, atomic_flag_clear, (P p), (p))

// A private pointer and a generic one have the same name in a symbol, so `generic` serves both.
#define ATOMICS(space) \
    INTEGER(volatile space atomic_int *, int, "r", uint, "s", "32") \
    INTEGER(volatile space atomic_uint *, uint, "r", uint, "u", "32") \
    INTEGER(volatile space atomic_long *, long, "l", ulong, "s", "64") \
    INTEGER(volatile space atomic_ulong *, ulong, "l", ulong, "u", "64") \
    ANY_TYPE(volatile space atomic_float *, float, "f", uint, "r", "32") \
    ANY_TYPE(volatile space atomic_double *, double, "d", ulong, "l", "64") \
    FLAG(volatile space atomic_flag *)
ATOMICS(generic)
ATOMICS(global)
ATOMICS(local)

#define TO_SPACE(space, ptx) \
    space void *__to_##space(void *p) { \
        return __nvvm_isspacep_##ptx(p) ? (space void *)p : (space void *)0; \
    }
TO_SPACE(global, global)
TO_SPACE(local, shared)
TO_SPACE(private, local)

