// Integer functions and 64-bit atomics.

#define WIDENED_MUL_HI(T, Wide) BINARY(T, mul_hi, (T)((Wide)a * b >> 8 * sizeof(T)))
WIDENED_MUL_HI(char, int)
WIDENED_MUL_HI(uchar, uint)
WIDENED_MUL_HI(short, int)
WIDENED_MUL_HI(ushort, uint)
BINARY(int, mul_hi, __nvvm_mulhi_i(a, b))
BINARY(uint, mul_hi, __nvvm_mulhi_ui(a, b))
long mul_hi_long(long, long) __asm("llvm.nvvm.mulhi.ll");
ulong mul_hi_ulong(ulong, ulong) __asm("llvm.nvvm.mulhi.ull");
BINARY(long, mul_hi, mul_hi_long(a, b))
BINARY(ulong, mul_hi, mul_hi_ulong(a, b))

#define INTEGER(T, Unsigned) \
    TERNARY(T, mad_hi, (T)((Unsigned)mul_hi(a, b) + (Unsigned)c)) \
    UNARY(T, ctz, a == 0 ? 8 * sizeof(T) : sizeof(T) == 8 ? __builtin_ctzl(a) : __builtin_ctz(a))
INTEGER(char, uchar)
INTEGER(uchar, uchar)
INTEGER(short, ushort)
INTEGER(ushort, ushort)
INTEGER(int, uint)
INTEGER(uint, uint)
INTEGER(long, ulong)
INTEGER(ulong, ulong)

// libclc 15 gets these wrong at the ends of the range.
#define SUB_SAT(T, least, most) \
    static T sub_sat_##T(T a, T b) { \
        T difference; \
        return !__builtin_sub_overflow(a, b, &difference) ? difference : a < 0 ? least : most; \
    } \
    BINARY(T, sub_sat, sub_sat_##T(a, b))
SUB_SAT(int, INT_MIN, INT_MAX)
SUB_SAT(long, LONG_MIN, LONG_MAX)

static long mad_sat_long(long a, long b, long c) {
    ulong low = (ulong)a * b + c;
    long high = mul_hi(a, b) + (low < (ulong)c) + (c >> 63);
    return high == (long)low >> 63 ? low : high < 0 ? LONG_MIN : LONG_MAX;
}
TERNARY(long, mad_sat, mad_sat_long(a, b, c))

#define ATOMIC(P, T, name, instruction) \
    BUILTIN T atom_##name(P p, T value) { \
        T old; \
        __asm volatile(instruction " %0, [%1], %2;" : "=l"(old) : "l"(p), "l"(value) : "memory"); \
        return old; \
    }
#define ATOMICS(P, T, atom, type) \
    ATOMIC(P, T, add, atom ".add.u64") \
    ATOMIC(P, T, min, atom ".min" type) \
    ATOMIC(P, T, max, atom ".max" type) \
    ATOMIC(P, T, and, atom ".and.b64") \
    ATOMIC(P, T, or, atom ".or.b64") \
    ATOMIC(P, T, xor, atom ".xor.b64") \
    ATOMIC(P, T, xchg, atom ".exch.b64") \
    BUILTIN T atom_sub(P p, T value) { return atom_add(p, (T)-(ulong)value); } \
    BUILTIN T atom_inc(P p) { return atom_add(p, (T)1); } \
    BUILTIN T atom_dec(P p) { return atom_add(p, (T)-1); } \
    BUILTIN T atom_cmpxchg(P p, T old, T value) { \
        return __sync_val_compare_and_swap(p, old, value); \
    }
ATOMICS(volatile global long *, long, "atom.global", ".s64")
ATOMICS(volatile global ulong *, ulong, "atom.global", ".u64")
ATOMICS(volatile local long *, long, "atom.shared", ".s64")
ATOMICS(volatile local ulong *, ulong, "atom.shared", ".u64")

