// Layouts that `repr(C)` and `repr(packed)` alone cannot give.
typedef struct { float4 v; } Wide;
typedef struct __attribute__((packed)) { uchar tag; float4 v; Wide wide; int3 rows[2]; uint n; } Tight;
typedef struct __attribute__((packed, aligned(8))) { uchar tag; uint value; ushort even; } Both;
typedef struct { uchar tag; uint value __attribute__((packed)); short last; } One;
#pragma pack(4)
typedef struct { int n; long big; float8 v; } Four;
#pragma pack()
typedef union __attribute__((packed)) { uint word; uchar bytes[5]; } Loose;
typedef struct { uchar count; float big[40]; } Long;

kernel void fill(global Tight *tight, global Both *both, global One *one, global Four *four,
                 global Loose *loose, global Long *list) {
    tight[1].v = (float4)(1, 2, 3, 4);
    tight[1].n = tight[1].tag + 1;
    both[1].value = 7;
    one[1].value = 8;
    one[1].last = 9;
    four[1].big = -10;
    loose[1].word = 0x04030201;
    list->big[39] = 11;
}
