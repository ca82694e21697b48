#if VW == 1
typedef float input;
#elif VW == 2
typedef float2 input;
#elif VW == 4
typedef float4 input;
#elif VW == 8
typedef float8 input;
#else
typedef int input;
#endif

// Two defines decide this width together.
#if defined(WIDE) && VW == 4
#define OUTPUT uint4
#elif defined(WIDE)
#define OUTPUT uint2
#else
#define OUTPUT uint
#endif

#ifdef WIDE
__attribute__((reqd_work_group_size(2, 1, 1)))
#endif
kernel void twice(global input *x, global OUTPUT *size, local input *scratch) {
    scratch[get_local_id(0)] = x[get_global_id(0)];
    x[get_global_id(0)] += scratch[get_local_id(0)];
    if (get_global_id(0) == 0) *size = (OUTPUT)(sizeof(OUTPUT));
}
