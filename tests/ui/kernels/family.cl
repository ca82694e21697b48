#define PASTE(a, b) a##b
#define VECTOR(width) PASTE(float, width)

#if N > 100
typedef double number;
#else
typedef float number;
#endif

kernel void scale(global number *x) {}

#ifdef EXTRA
kernel void extra(void) {}
#endif

#if VW > 1
kernel void copy(global VECTOR(VW) *x) {}
#else
kernel void copy(global float *x) {}
#endif

kernel void count(int n
#if defined(LONGER)
                  , int m
#endif
) {}
