// Every driver is a clang or NVIDIA's, and the typical device that clbake reads for is neither.
#if defined(__VERSION__) || defined(__NV_CL_C_VERSION) || defined(__clang_major__)
typedef int Number;
#else
typedef float Number;
#endif

kernel void set(global Number *out) { out[0] = 1; }
