#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#define PASTE(a, b) a##b
#define PAIR_OF(type) PASTE(type, 2)
#define COUNT 4
#define HALF ((REAL)0.5)

typedef REAL real;
typedef enum { ADD = 1, SUBTRACT = -1 } Sign;
typedef struct { uint index; Sign sign; } Place;
typedef struct { Place place; real amount; } Change;

kernel void apply(global const Change *changes, real scale, global real *x) {
    const Change change = changes[get_global_id(0)];
    x[change.place.index] += change.place.sign * change.amount * scale * GAIN;
}

kernel void flatten(global const PAIR_OF(REAL) *pair, global REAL (*rows)[2]) {
    rows[0][0] = pair[0].x;
    rows[0][1] = pair[0].y;
}

kernel void describe(global uint *out) {
    out[0] = sizeof(REAL);
    out[1] = __OPENCL_C_VERSION__;
}

kernel void nothing(void) {}

#if GAIN > 1
kernel void loud(global REAL *x) { x[0] = GAIN; }
#endif
