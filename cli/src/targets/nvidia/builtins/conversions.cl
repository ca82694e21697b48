// Conversions that saturate a floating-point number, or round to one in a given direction. Each is
// one instruction, where libclc compares and corrects.

#define CONVERT_VECTOR(N, Low, High, LO, HI, To, From, suffix) \
    BUILTIN To##N convert_##To##N##suffix(From##N a) { \
        return (To##N)(convert_##To##Low##suffix(a.LO), convert_##To##High##suffix(a.HI)); \
    }

// `Held` is the type of the register that takes the result; `out` and `in` are constraints.
#define CONVERT(To, From, suffix, instruction, Held, out, in) \
    BUILTIN To convert_##To##suffix(From a) { \
        Held result; \
        __asm(instruction " %0, %1;" : "=" out(result) : in(a)); \
        return result; \
    } \
    CONVERT_VECTOR(2, , , s0, s1, To, From, suffix) \
    CONVERT_VECTOR(3, 2, , s01, s2, To, From, suffix) \
    CONVERT_VECTOR(4, 2, 2, lo, hi, To, From, suffix) \
    CONVERT_VECTOR(8, 4, 4, lo, hi, To, From, suffix) \
    CONVERT_VECTOR(16, 8, 8, lo, hi, To, From, suffix)

// As with the driver, a NaN gives 0 only from `float` to 32 bits or fewer.
#define SATURATE_AS(To, suffix, rounding, type, Held, out) \
    CONVERT(To, float, suffix, "cvt." rounding type ".f32", Held, out, "f") \
    CONVERT(To, double, suffix, "cvt." rounding type ".f64", Held, out, "d")
#define SATURATE(To, ...) \
    SATURATE_AS(To, _sat, "rzi", __VA_ARGS__) \
    SATURATE_AS(To, _sat_rtz, "rzi", __VA_ARGS__) \
    SATURATE_AS(To, _sat_rte, "rni", __VA_ARGS__) \
    SATURATE_AS(To, _sat_rtp, "rpi", __VA_ARGS__) \
    SATURATE_AS(To, _sat_rtn, "rmi", __VA_ARGS__)
SATURATE(char, ".s8", int, "r")
SATURATE(uchar, ".u8", uint, "r")
SATURATE(short, ".s16", int, "r")
SATURATE(ushort, ".u16", uint, "r")
SATURATE(int, ".s32", int, "r")
SATURATE(uint, ".u32", uint, "r")
SATURATE(long, ".s64", long, "l")
SATURATE(ulong, ".u64", ulong, "l")

#define ROUND(To, From, types, out, in) \
    CONVERT(To, From, _rtz, "cvt.rz" types, To, out, in) \
    CONVERT(To, From, _rtp, "cvt.rp" types, To, out, in) \
    CONVERT(To, From, _rtn, "cvt.rm" types, To, out, in)
ROUND(float, int, ".f32.s32", "f", "r")
ROUND(float, uint, ".f32.u32", "f", "r")
ROUND(float, long, ".f32.s64", "f", "l")
ROUND(float, ulong, ".f32.u64", "f", "l")
ROUND(float, double, ".f32.f64", "f", "d")
ROUND(double, long, ".f64.s64", "d", "l")
ROUND(double, ulong, ".f64.u64", "d", "l")

// Stores as `half` with a given rounding. An aligned vector of three takes the room of four.
#define STORE_HALVES(N, name, stride, T, space, suffix) \
    BUILTIN void name##N##suffix(T##N a, size_t index, space half *p) { \
        for (int lane = 0; lane < N; lane++) vstore_half##suffix(a[lane], lane, p + index * stride); \
    }
#define STORE_VECTOR(N, LO, HI, ...) \
    STORE_HALVES(N, vstore_half, N, __VA_ARGS__) \
    STORE_HALVES(N, vstorea_half, (N == 3 ? 4 : N), __VA_ARGS__)
#define STORE_HALF(T, space, suffix, instruction, in) \
    BUILTIN void vstore_half##suffix(T a, size_t index, space half *p) { \
        ushort bits; \
        __asm(instruction " %0, %1;" : "=h"(bits) : in(a)); \
        ((space ushort *)p)[index] = bits; \
    } \
    WIDTHS(STORE_VECTOR, T, space, suffix)
#define STORE_ROUNDED(space, suffix, rounding) \
    STORE_HALF(float, space, suffix, "cvt." rounding ".f16.f32", "f") \
    STORE_HALF(double, space, suffix, "cvt." rounding ".f16.f64", "d")
#define STORE_IN(space) \
    STORE_ROUNDED(space, _rte, "rn") STORE_ROUNDED(space, _rtz, "rz") \
    STORE_ROUNDED(space, _rtp, "rp") STORE_ROUNDED(space, _rtn, "rm")
STORE_IN(global)
STORE_IN(local)

