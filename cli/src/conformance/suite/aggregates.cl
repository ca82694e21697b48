// Structs, unions and vectors: as arguments, as results, and in variables.

#pragma OPENCL EXTENSION cl_khr_fp64 : enable

typedef struct { char tag; int4 wide; short list[5]; } Padded;
typedef struct { uchar a, b, c; } Small;
typedef struct { int only; } Single;

kernel void values(global long *out, char c, Padded padded, ushort s, Small small, int3 three,
                   uchar2 two, Single single, long l, char16 sixteen, long8 eight, uchar last) {
    uint i = get_global_id(0);
    long all[] = {c, padded.tag, padded.wide.w, padded.list[i % 5], padded.list[4], s, small.a, small.c,
                  three.z, two.y, single.only, l, sixteen.sf, eight.s0, eight.s7, last};
    out[i] = all[i % 16];
}

// Each work-item has its own copy.
kernel void changes_an_argument(global uchar *out, Padded padded) {
    uint i = get_global_id(0);
    padded.list[i % 5] += i;
    out[i] = padded.list[i % 5] + padded.list[(i + 1) % 5];
}

// The bytes of `list` lie in the padding of `padded`.
typedef union { Padded padded; uchar list[48]; } Overlaid;
typedef struct __attribute__((packed)) { char tag; long wide; short tail; } Packed;

kernel void overlaid(global uchar *out, Overlaid changed, Overlaid unchanged, Packed packed) {
    uint i = get_global_id(0);
    changed.list[i] ^= 1;
    out[i] = changed.list[(i + 1) % 48] ^ unchanged.list[i] ^ packed.wide >> i ^ packed.tail;
}

typedef union { int3 three; int four[4]; } Lanes;
typedef struct { char name[3]; Lanes lanes; } Named;
constant Named NAMED[] = {{"%s", {.four = {1, 2, 3, 4}}}, {"ab", {(int3)(5)}}};

Lanes lanes_from(int first) {
    Lanes lanes = {.four = {first, first + 1, first + 2, first + 3}};
    return lanes;
}

__attribute__((noinline)) Named turned(Named named, uint lane) {
    named.lanes.four[lane] = -named.lanes.four[lane];
    return named;
}

kernel void returned_unions(global int *out) {
    uint i = get_global_id(0);
    Named named = turned(NAMED[i / 7], i % 3);
    out[i] = lanes_from(i).four[i % 4] * 100 + named.lanes.four[i % 7 % 4] + named.name[i % 2];
}

// A vector of three takes the room of four, in a variable's initial value too.
constant int3 CORNERS[] = {(int3)(1, 2, 3), (int3)(4, 5, 6), (int3)(0), (int3)(7, 8, 9)};
constant struct { uchar3 color; uchar alpha; WIDEST(3) place; constant char *name; bool on; } MARKS[] = {
    {(uchar3)(10, 11, 12), 13, (WIDEST(3))(14, 15, 16), "first", true},
    {(uchar3)(20, 21, 22), 23, (WIDEST(3))(24, 25, 26), "second", false},
};

kernel void tables(global int4 *out) {
    uint i = get_global_id(0);
    const float3 own[] = {(float3)(30, 31, 32), (float3)(33, 34, 35), (float3)(36, 37, 38)};
    out += i * 4;
    *out++ = (int4)(CORNERS[i], MARKS[i % 2].name[i]);
    *out++ = (int4)(convert_int3(MARKS[i % 2].color), MARKS[i % 2].alpha);
    *out++ = (int4)(convert_int3(MARKS[i % 2].place), MARKS[i % 2].on);
    *out++ = (int4)(convert_int3(own[i % 3]), 0);
}

typedef struct { int list[40]; short last; } Large;
constant Large TEMPLATE = {{1, 2, 3, [39] = 4}, 5};

kernel void copies(global Large *out, global const Large *input, global const Packed *packed) {
    local Large shared[4];
    uint i = get_local_id(0);
    Large own = TEMPLATE, empty = {{0}};
    own.list[input[i].list[0] & 31] = empty.list[i] + (packed[i].wide >> 20);
    shared[i] = input[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = i % 2 ? own : shared[3 - i];
    ((global short *)&out[i])[81] = 0;
}

__attribute__((noinline)) short3 mixed(char3 a, bool flip, Small b, WIDEST(3) c, uchar d, Large large) {
    large.list[d % 40] = 1;
    return convert_short3(flip ? a.zyx : a) + (short3)(b.c, (short)c.z, d) ^ (short)large.list[b.a % 40];
}

kernel void calls(global short4 *out, Large large, Small small, char3 three) {
    uint i = get_global_id(0);
    large.list[i] ^= 7;
    out[i] = (short4)(mixed(three, i % 2, small, (WIDEST(3))(i), i * 37, large), large.last);
}
