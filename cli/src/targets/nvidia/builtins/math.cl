// Floating-point functions. `LIBDEVICE` says whether that library will be linked; `FLUSHES`,
// `RELAXED` and `EXACT` are the fields of `Precision` in `tuning.rs`.

#if FLUSHES
#define APPROXIMATE(instruction) __nvvm_##instruction##_approx_ftz_f
#else
#define APPROXIMATE(instruction) __nvvm_##instruction##_approx_f
#endif

// libclc's `native_` functions use intrinsics that LLVM cannot generate PTX for.
UNARY(float, native_sin, APPROXIMATE(sin)(a))
UNARY(float, native_cos, APPROXIMATE(cos)(a))
UNARY(float, native_exp2, APPROXIMATE(ex2)(a))
UNARY(float, native_log2, APPROXIMATE(lg2)(a))
UNARY(float, native_sqrt, APPROXIMATE(sqrt)(a))
UNARY(float, native_rsqrt, APPROXIMATE(rsqrt)(a))
BINARY(float, native_divide, APPROXIMATE(div)(a, b))
UNARY(float, native_recip, native_divide(1.0f, a))
UNARY(float, native_tan, native_divide(native_sin(a), native_cos(a)))
UNARY(float, native_exp, native_exp2(a * M_LOG2E_F))
UNARY(float, native_exp10, native_exp2(a * (float)(M_LN10 / M_LN2)))
UNARY(float, native_log, native_log2(a) * M_LN2_F)
UNARY(float, native_log10, native_log2(a) * (float)(M_LN2 / M_LN10))
BINARY(float, native_powr, native_exp2(b * native_log2(a)))

UNARY(float, rsqrt, native_rsqrt(a))
UNARY(float, sqrt, EXACT ? __nvvm_sqrt_rn_f(a) : native_sqrt(a))
#if RELAXED
BINARY(float, powr, native_powr(a, b))
#endif

// One instruction each, where libclc compares and selects.
#define SCALAR_LIMITS(N, LO, HI, T) \
    BUILTIN T##N min(T##N a, T b) { return min(a, (T##N)b); } \
    BUILTIN T##N max(T##N a, T b) { return max(a, (T##N)b); } \
    BUILTIN T##N clamp(T##N a, T b, T c) { return clamp(a, (T##N)b, (T##N)c); }
#define LIMITS(T) \
    BINARY(T, min, fmin(a, b)) \
    BINARY(T, max, fmax(a, b)) \
    TERNARY(T, clamp, fmin(fmax(a, b), c)) \
    WIDTHS(SCALAR_LIMITS, T)
LIMITS(float)
LIMITS(double)

#define GEOMETRIC(T, prefix) \
    BUILTIN float prefix##length(T a) { return native_sqrt(dot(a, a)); } \
    BUILTIN float prefix##distance(T a, T b) { return prefix##length(a - b); } \
    BUILTIN T prefix##normalize(T a) { return dot(a, a) == 0 ? a : a * native_rsqrt(dot(a, a)); }
#define UNSCALED(prefix) \
    GEOMETRIC(float, prefix) GEOMETRIC(float2, prefix) \
    GEOMETRIC(float3, prefix) GEOMETRIC(float4, prefix)
UNSCALED(fast_)
#if RELAXED
UNSCALED()
#endif

// libclc's loses denormals and NaNs. Only the last product here can round, since the steps down
// stop a whole significand short of the denormals.
#define SCALAR_LDEXP(N, LO, HI, T) \
    BUILTIN T##N ldexp(T##N a, int n) { return ldexp(a, (int##N)n); }
#define LDEXP(T, Bits, top, digits) \
    static T power_##T(int n) { return as_##T((Bits)(n + top) << (digits - 1)); } \
    BUILTIN T ldexp(T a, int n) { \
        for (int round = 0; round < 2; round++) { \
            int step = n > top ? top : n < 1 - top ? 1 - top + digits : 0; \
            a *= power_##T(step); \
            n -= step; \
        } \
        return a * power_##T(n > top ? top : n < 1 - top ? 1 - top : n); \
    } \
    WIDTHS(VECTOR_WITH_INT, T, ldexp) \
    WIDTHS(SCALAR_LDEXP, T)
LDEXP(float, int, 127, 24)
LDEXP(double, long, 1023, 53)

#define FROM_LIBDEVICE_1(T, name, symbol) T symbol(T); UNARY(T, name, symbol(a))
#define FROM_LIBDEVICE_2(T, name, symbol) T symbol(T, T); BINARY(T, name, symbol(a, b))
#define FLOAT(arity, name) FROM_LIBDEVICE_##arity(float, name, __nv_##name##f)
#define DOUBLE(arity, name) FROM_LIBDEVICE_##arity(double, name, __nv_##name)
#define BOTH(arity, name) FLOAT(arity, name) DOUBLE(arity, name)

// libclc 15 gets these wrong for ordinary arguments, so without libdevice they stay undefined.
BOTH(1, tgamma)
BOTH(1, lgamma)
#define LGAMMA_R(N, T, space) \
    BUILTIN T##N lgamma_r(T##N a, space int##N *sign) { \
        T##N halved = floor(a) / 2; \
        *sign = convert_int##N(a < 0 && halved != floor(halved) ? (T##N)(-1) : (T##N)(1)); \
        return lgamma(a); \
    }
EACH_WIDTH(EACH_SPACE, LGAMMA_R, float)
EACH_WIDTH(EACH_SPACE, LGAMMA_R, double)

#if RELAXED
#define ELEMENTARY(name) UNARY(float, name, native_##name(a)) UNARY(float, half_##name, name(a))
#define PERIODIC ELEMENTARY
#elif LIBDEVICE
#define ELEMENTARY(name) FLOAT(1, name) UNARY(float, half_##name, name(a))
// From this size on, libdevice reduces an argument with a long loop. Inlined, that loop costs every
// kernel registers; after this test, the optimiser removes it from the inlined copy.
#define PERIODIC(name) \
    float __nv_##name##f(float); \
    static __attribute__((noinline)) float __internal_far_##name(float a) { return __nv_##name##f(a); } \
    UNARY(float, name, __builtin_fabsf(a) >= 105615.0f ? __internal_far_##name(a) : __nv_##name##f(a)) \
    UNARY(float, half_##name, name(a))
#else
#define ELEMENTARY(name)
#define PERIODIC(name)
// libclc's lose denormals. `rest` is what a power of two leaves of the exponent, in twice the
// precision; beyond the limits the result is 0 or infinite.
static float exp_float(float a) {
    a = a < -105 ? -105 : a > 89 ? 89 : a;
    float whole = __builtin_rintf(a * M_LOG2E_F);
    float rest = __builtin_fmaf(a, M_LOG2E_F, -whole);
    rest = __builtin_fmaf(a, (float)(M_LOG2E - M_LOG2E_F), rest);
    return ldexp(native_exp2(rest), convert_int_sat(whole));
}
UNARY(float, exp, exp_float(a))
UNARY(float, exp2, native_exp2(a))
#endif
PERIODIC(sin) PERIODIC(cos) PERIODIC(tan)
ELEMENTARY(exp) ELEMENTARY(exp2) ELEMENTARY(exp10)
ELEMENTARY(log) ELEMENTARY(log2) ELEMENTARY(log10)
UNARY(float, half_sqrt, native_sqrt(a))
UNARY(float, half_rsqrt, native_rsqrt(a))

#if LIBDEVICE
DOUBLE(1, sin) DOUBLE(1, cos) DOUBLE(1, tan) DOUBLE(1, exp) DOUBLE(1, exp2) DOUBLE(1, exp10)
DOUBLE(1, log) DOUBLE(1, log2) DOUBLE(1, log10) DOUBLE(1, rsqrt) FLOAT(2, hypot)
BOTH(1, asin) BOTH(1, acos) BOTH(1, atan) BOTH(2, atan2) BOTH(1, sinpi) BOTH(1, cospi)
BOTH(1, sinh) BOTH(1, cosh) BOTH(1, tanh) BOTH(1, asinh) BOTH(1, acosh) BOTH(1, atanh)
BOTH(1, expm1) BOTH(1, log1p) BOTH(1, logb) BOTH(2, pow) BOTH(1, cbrt) BOTH(1, erf) BOTH(1, erfc)
BOTH(2, fmod) BOTH(2, remainder) BOTH(2, nextafter) BOTH(1, round)

#define SINCOS(N, T, space) \
    BUILTIN T##N sincos(T##N a, space T##N *cosine) { *cosine = cos(a); return sin(a); }
EACH_WIDTH(EACH_SPACE, SINCOS, float)
EACH_WIDTH(EACH_SPACE, SINCOS, double)
#endif

#if !LIBDEVICE
// In `float`, libclc's lose denormals. Both are exact, so nothing is rounded twice.
#define IN_DOUBLE(name) \
    BUILTIN double name(double, double); \
    BINARY(float, name, name((double)a, (double)b))
IN_DOUBLE(fmod)
IN_DOUBLE(remainder)
#endif

// libclc 19's gives a number for a NaN.
#define FREXP(N, T, space) \
    BUILTIN T##N frexp(T##N a, space int##N *exponent) { \
        long##N bits = as_long##N(fabs(a) < DBL_MIN ? a * 0x1p54 : a), field = 0x7FFL << 52; \
        long##N bias = fabs(a) < DBL_MIN ? (long##N)(1022 + 54) : (long##N)1022; \
        *exponent = convert_int##N(a != 0 && isfinite(a) ? ((bits & field) >> 52) - bias : (long##N)0); \
        return a != 0 && isfinite(a) ? as_##T##N(bits & ~field | 1022L << 52) : a; \
    }
EACH_WIDTH(EACH_SPACE, FREXP, double)

// libclc's gives a number for a NaN.
UNARY(double, acospi, acos(a) / M_PI)

// In `float`, libclc's lose denormals.
BUILTIN double rootn(double, int);
BUILTIN float rootn(float a, int n) { return rootn((double)a, n); }
WIDTHS(VECTOR_WITH_INT, float, rootn)
#define REMQUO(N, T, space) \
    BUILTIN double##N remquo(double##N, double##N, space int##N *); \
    BUILTIN T##N remquo(T##N a, T##N b, space int##N *quotient) { \
        return convert_float##N(remquo(convert_double##N(a), convert_double##N(b), quotient)); \
    }
EACH_WIDTH(EACH_SPACE, REMQUO, float)

// libclc lacks the forms for `double` with scalar edges.
#define SMOOTHSTEP(N, LO, HI, T) \
    BUILTIN T##N smoothstep(T##N, T##N, T##N); \
    BUILTIN T##N smoothstep(T low, T high, T##N a) { return smoothstep((T##N)low, (T##N)high, a); }
WIDTHS(SMOOTHSTEP, double)

