#ifdef cl_khr_fp64
typedef double Real;
#else
typedef float Real;
#endif
kernel void scale(global Real *x) { x[0] *= 2; }
kernel void drain(read_only pipe int numbers) {}
