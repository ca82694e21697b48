// Structs with padding at their end, or inside them, as arguments.
typedef struct { int n; char last; } Tail;
typedef struct { long n; Tail tail; } EndsInTail;
typedef struct { Tail tail; char last; } StartsWithTail;
typedef struct { float4 v; short list[3]; } EndsInArray;
typedef struct { char n; int3 v; } EndsInThree;

kernel void ends(global int *out, Tail a, EndsInTail b, EndsInArray c, EndsInThree d, char after) {
    out[0] = a.last; out[1] = b.tail.last; out[2] = c.list[2]; out[3] = d.v.z; out[4] = after;
}

kernel void inside(global int *out, StartsWithTail a) { out[0] = a.last; }
