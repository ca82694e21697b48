// `WIDEST()` is `double` on a device that has it, and otherwise `float`.
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define WIDEST(lanes) double##lanes
#define TO_WIDEST(lanes) convert_double##lanes
#else
#define WIDEST(lanes) float##lanes
#define TO_WIDEST(lanes) convert_float##lanes
#endif
