#include "include/live.h"

#define COUNT 4
enum { SPARE = 7 };

typedef struct { int unused; } Scratch;

#ifdef __IMAGE_SUPPORT__
kernel void optional(global Pair *pairs, global struct Opaque *handle) {}
#endif

__attribute__((reqd_work_group_size(1, 1, 1)))
kernel void answer(global Pair *out, int a, int b) {
    out->first = combine(a, b) * SCALE;
}
