#include <body.h>

constant char text[] = TEXT;

kernel void report(global REAL *out, global char *letters) {
    out[0] = clamped(-100) + TILE * FAST + PASTED + MAX_AGE;
    out[1] = WIDTH * GAIN;
#if WIDTH > 1000 && SHIFT < 0
    out[2] = SHIFT;
#endif
#if __OPENCL_C_VERSION__ == 120
    out[3] = 1;
#endif
    for (int i = 0; i < sizeof text; i++) letters[i] = text[i];
}
