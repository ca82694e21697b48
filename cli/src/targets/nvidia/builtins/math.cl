// Floating-point functions. `LIBDEVICE` says whether that library will be linked, and `RELAXED`
// whether the program's options allow the hardware's approximations.

// libclc's `native_` functions use intrinsics that LLVM cannot generate PTX for.
UNARY(float, native_sin, __nvvm_sin_approx_f(a))
UNARY(float, native_cos, __nvvm_cos_approx_f(a))
UNARY(float, native_exp2, __nvvm_ex2_approx_f(a))
UNARY(float, native_log2, __nvvm_lg2_approx_f(a))
UNARY(float, native_sqrt, __nvvm_sqrt_approx_f(a))
UNARY(float, native_rsqrt, __nvvm_rsqrt_approx_f(a))
BINARY(float, native_divide, __nvvm_div_approx_f(a, b))
UNARY(float, native_recip, native_divide(1.0f, a))
UNARY(float, native_tan, native_divide(native_sin(a), native_cos(a)))
UNARY(float, native_exp, native_exp2(a * M_LOG2E_F))
UNARY(float, native_exp10, native_exp2(a * (float)(M_LN10 / M_LN2)))
UNARY(float, native_log, native_log2(a) * M_LN2_F)
UNARY(float, native_log10, native_log2(a) * (float)(M_LN2 / M_LN10))
BINARY(float, native_powr, native_exp2(b * native_log2(a)))

UNARY(float, half_exp, native_exp(a))
UNARY(float, half_exp2, native_exp2(a))
UNARY(float, half_exp10, native_exp10(a))
UNARY(float, half_rsqrt, native_rsqrt(a))

#if RELAXED
UNARY(float, rsqrt, __nvvm_rsqrt_approx_ftz_f(a))
#else
UNARY(float, rsqrt, native_rsqrt(a))
#endif

#define FROM_LIBDEVICE_1(T, name, symbol) T symbol(T); UNARY(T, name, symbol(a))
#define FROM_LIBDEVICE_2(T, name, symbol) T symbol(T, T); BINARY(T, name, symbol(a, b))

#if LIBDEVICE
#define FLOAT(arity, name) FROM_LIBDEVICE_##arity(float, name, __nv_##name##f)
#define DOUBLE(arity, name) FROM_LIBDEVICE_##arity(double, name, __nv_##name)
#else
#define FLOAT(arity, name)
#define DOUBLE(arity, name)
#endif
#define BOTH(arity, name) FLOAT(arity, name) DOUBLE(arity, name)

#if RELAXED
#define ELEMENTARY(name) UNARY(float, name, native_##name(a)) DOUBLE(1, name)
#else
#define ELEMENTARY(name) BOTH(1, name)
#endif

ELEMENTARY(sin) ELEMENTARY(cos) ELEMENTARY(tan)
ELEMENTARY(exp) ELEMENTARY(exp2) ELEMENTARY(exp10)
ELEMENTARY(log) ELEMENTARY(log2) ELEMENTARY(log10)
BOTH(1, asin) BOTH(1, acos) BOTH(1, atan) BOTH(2, atan2) BOTH(1, sinpi) BOTH(1, cospi)
BOTH(1, sinh) BOTH(1, cosh) BOTH(1, tanh) BOTH(1, asinh) BOTH(1, acosh) BOTH(1, atanh)
BOTH(1, expm1) BOTH(1, log1p) BOTH(1, logb) BOTH(2, pow) BOTH(1, cbrt) BOTH(2, hypot)
BOTH(1, erf) BOTH(1, erfc) BOTH(1, lgamma) BOTH(1, tgamma)
BOTH(2, fmod) BOTH(2, remainder) BOTH(2, nextafter) BOTH(1, round)
DOUBLE(1, rsqrt)

#if LIBDEVICE
#define SINCOS_IN(space, T) \
    BUILTIN T sincos(T a, space T *cosine) { *cosine = cos(a); return sin(a); }
#define SINCOS(T) SINCOS_IN(private, T) SINCOS_IN(local, T) SINCOS_IN(global, T)
#define SINCOS_VECTOR(N, LO, HI, T) SINCOS(T##N)
SINCOS(float) WIDTHS(SINCOS_VECTOR, float)
SINCOS(double) WIDTHS(SINCOS_VECTOR, double)
#endif

// One instruction each, where libclc compares and selects.
#define LIMITS(T) \
    BINARY(T, min, fmin(a, b)) \
    BINARY(T, max, fmax(a, b)) \
    TERNARY(T, clamp, fmin(fmax(a, b), c)) \
    WIDTHS(SCALAR_LIMITS, T)
#define SCALAR_LIMITS(N, LO, HI, T) \
    BUILTIN T##N min(T##N a, T b) { return min(a, (T##N)b); } \
    BUILTIN T##N max(T##N a, T b) { return max(a, (T##N)b); } \
    BUILTIN T##N clamp(T##N a, T b, T c) { return clamp(a, (T##N)b, (T##N)c); }
LIMITS(float)
LIMITS(double)

