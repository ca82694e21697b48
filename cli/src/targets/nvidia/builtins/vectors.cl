// Built-in functions that libclc lacks, gets wrong for NVIDIA's driver, or makes slow. The files
// of this folder are compiled as one text, with this one first.

#define BUILTIN __attribute__((overloadable))

// clang declares a name's overloads only if the program has none, so each function that is used
// here and defined here is defined for all the types that it is used with.

// A vector function is its narrower self on each part. Overriding only the scalar one would not
// do: libclc's vector functions have their scalar ones inlined.
#define WIDTHS(DEFINE, ...) \
    DEFINE(2, s0, s1, __VA_ARGS__) \
    DEFINE(3, s01, s2, __VA_ARGS__) \
    DEFINE(4, lo, hi, __VA_ARGS__) \
    DEFINE(8, lo, hi, __VA_ARGS__) \
    DEFINE(16, lo, hi, __VA_ARGS__)

#define VECTOR_1(N, LO, HI, T, f) \
    BUILTIN T##N f(T##N a) { return (T##N)(f(a.LO), f(a.HI)); }
#define VECTOR_2(N, LO, HI, T, f) \
    BUILTIN T##N f(T##N a, T##N b) { return (T##N)(f(a.LO, b.LO), f(a.HI, b.HI)); }
#define VECTOR_3(N, LO, HI, T, f) \
    BUILTIN T##N f(T##N a, T##N b, T##N c) { \
        return (T##N)(f(a.LO, b.LO, c.LO), f(a.HI, b.HI, c.HI)); \
    }
#define VECTOR_WITH_INT(N, LO, HI, T, f) \
    BUILTIN T##N f(T##N a, int##N n) { return (T##N)(f(a.LO, n.LO), f(a.HI, n.HI)); }

// Defines `f` for `T` as `value`, an expression in `a`, `b` and `c`, and for the vectors of `T`.
#define UNARY(T, f, value) BUILTIN T f(T a) { return value; } WIDTHS(VECTOR_1, T, f)
#define BINARY(T, f, value) BUILTIN T f(T a, T b) { return value; } WIDTHS(VECTOR_2, T, f)
#define TERNARY(T, f, value) BUILTIN T f(T a, T b, T c) { return value; } WIDTHS(VECTOR_3, T, f)

// Repeats a definition for `T` and its vectors; `N` is the width, and empty for `T` itself.
#define EACH_WIDTH(DEFINE, ...) \
    DEFINE(, __VA_ARGS__) DEFINE(2, __VA_ARGS__) DEFINE(3, __VA_ARGS__) \
    DEFINE(4, __VA_ARGS__) DEFINE(8, __VA_ARGS__) DEFINE(16, __VA_ARGS__)

// Repeats a definition for each address space that a second result can be stored in.
#define EACH_SPACE(N, DEFINE, T) DEFINE(N, T, private) DEFINE(N, T, local) DEFINE(N, T, global)

