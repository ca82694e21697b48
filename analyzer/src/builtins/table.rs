//! The standard functions, from "Built-in Functions" in the OpenCL C specification and from the
//! Khronos extensions.
//!
//! A row has names and signatures. A name is one choice from each list of parts. A signature is
//! `result(parameters)`, and stands for one overload for each of the row's scalars and widths.
//!
//! | In a signature | Stands for |
//! |---|---|
//! | `T` | the row's scalar, as a vector of the row's width |
//! | `I`, `U` | the same with the signed or unsigned integer of that size |
//! | `R` | `int` for a scalar and `I` for a vector, as comparisons give |
//! | `W` | the same with the integer of twice the size |
//! | `N` | the same with the scalar in the function's name |
//! | `T1`, `U4`, ... | the same with that width |
//! | `int#` | that scalar, as a vector of the row's width |
//! | `T*`, `global T*` | a pointer to any address space, or to that one |
//! | `const T*` | a pointer that is only read through, so it may point to constant memory |
//! | `atomic T*` | a pointer to the atomic type of `T` |
//! | `read image2d`, `write image2d` | an image that allows this; a bare `image` is any |
//!
//! A width in a function's name replaces the row's widths.

use clbake_frontend::Scalar::{self, *};

use crate::types::{SCALARS as ALL, WIDTHS as ANY};

pub(super) struct Row {
    pub names: &'static [&'static [&'static str]],
    pub scalars: &'static [Scalar],
    pub widths: &'static [u8],
    /// Separated by `;`. Calls of a function with none are left to the driver.
    pub signatures: &'static str,
}

const fn row(
    names: &'static [&'static [&'static str]],
    scalars: &'static [Scalar],
    widths: &'static [u8],
    signatures: &'static str,
) -> Row {
    Row {
        names,
        scalars,
        widths,
        signatures,
    }
}

/// A row whose signatures name all their types.
const fn fixed(names: &'static [&'static [&'static str]], signatures: &'static str) -> Row {
    row(names, &[Int], ONE, signatures)
}

const FLOATS: &[Scalar] = &[Float, Double, Half];
const INTEGERS: &[Scalar] = &[Char, Uchar, Short, Ushort, Int, Uint, Long, Ulong];
const WORDS: &[Scalar] = &[Int, Uint, Long, Ulong];
const ONE: &[u8] = &[1];
const VECTORS: &[u8] = &[2, 3, 4, 8, 16];

const TYPE: &[&str] = &[
    "char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "half", "float", "double",
];
const WIDTH: &[&str] = &["2", "3", "4", "8", "16"];
const ROUNDING: &[&str] = &["", "_rte", "_rtz", "_rtp", "_rtn"];
const EXPLICIT: &[&str] = &["", "_explicit"];

/// The signature of `as_int` and its kin, which take anything of their result's size.
pub(super) const SAME_SIZE: &str = "N(same_size)";

#[rustfmt::skip]
pub(super) const ROWS: &[Row] = &[
    // Work-items.
    fixed(&[&["get_global_id", "get_local_id", "get_group_id", "get_global_size", "get_local_size",
        "get_num_groups", "get_global_offset", "get_enqueued_local_size"]], "size_t(uint)"),
    fixed(&[&["get_global_linear_id", "get_local_linear_id"]], "size_t()"),
    fixed(&[&["get_work_dim", "get_sub_group_size", "get_max_sub_group_size", "get_num_sub_groups",
        "get_enqueued_num_sub_groups", "get_sub_group_id", "get_sub_group_local_id"]], "uint()"),
    fixed(&[&["get_sub_group_"], &["eq", "ge", "gt", "le", "lt"], &["_mask"]], "uint4()"),

    // Mathematics.
    row(&[&["acos", "acosh", "acospi", "asin", "asinh", "asinpi", "atan", "atanh", "atanpi", "cbrt",
        "ceil", "cos", "cosh", "cospi", "erfc", "erf", "exp", "exp2", "exp10", "expm1", "fabs", "floor",
        "lgamma", "log", "log2", "log10", "log1p", "logb", "rint", "round", "rsqrt", "sin", "sinh",
        "sinpi", "sqrt", "tan", "tanh", "tanpi", "tgamma", "trunc", "degrees", "radians", "sign"]],
        FLOATS, &ANY, "T(T)"),
    row(&[&["atan2", "atan2pi", "copysign", "fdim", "fmod", "hypot", "maxmag", "minmag", "nextafter",
        "pow", "powr", "remainder"]], FLOATS, &ANY, "T(T, T)"),
    row(&[&["fma", "mad"]], FLOATS, &ANY, "T(T, T, T)"),
    row(&[&["fmax", "fmin"]], FLOATS, &ANY, "T(T, T); T(T, T1)"),
    row(&[&["fract", "modf", "sincos"]], FLOATS, &ANY, "T(T, T*)"),
    row(&[&["frexp", "lgamma_r"]], FLOATS, &ANY, "T(T, int#*)"),
    row(&[&["remquo"]], FLOATS, &ANY, "T(T, T, int#*)"),
    row(&[&["ilogb"]], FLOATS, &ANY, "int#(T)"),
    row(&[&["ldexp"]], FLOATS, &ANY, "T(T, int#); T(T, int)"),
    row(&[&["pown", "rootn"]], FLOATS, &ANY, "T(T, int#)"),
    row(&[&["nan"]], FLOATS, &ANY, "T(U)"),
    row(&[&["native_", "half_"], &["cos", "exp", "exp2", "exp10", "log", "log2", "log10", "recip", "rsqrt",
        "sin", "sqrt", "tan"]], &[Float], &ANY, "T(T)"),
    row(&[&["native_", "half_"], &["divide", "powr"]], &[Float], &ANY, "T(T, T)"),

    // Integers.
    row(&[&["abs"]], INTEGERS, &ANY, "U(T)"),
    row(&[&["abs_diff"]], INTEGERS, &ANY, "U(T, T)"),
    row(&[&["clz", "ctz", "popcount", "popcnt", "bit_reverse"]], INTEGERS, &ANY, "T(T)"),
    row(&[&["add_sat", "hadd", "rhadd", "mul_hi", "rotate", "sub_sat"]], INTEGERS, &ANY, "T(T, T)"),
    row(&[&["mad_hi", "mad_sat"]], INTEGERS, &ANY, "T(T, T, T)"),
    row(&[&["upsample"]], &[Char, Uchar, Short, Ushort, Int, Uint], &ANY, "W(T, U)"),
    row(&[&["mul24"]], &[Int, Uint], &ANY, "T(T, T)"),
    row(&[&["mad24"]], &[Int, Uint], &ANY, "T(T, T, T)"),
    row(&[&["bitfield_insert"]], INTEGERS, &ANY, "T(T, T, uint, uint)"),
    row(&[&["bitfield_extract_signed"]], INTEGERS, &ANY, "I(T, uint, uint)"),
    row(&[&["bitfield_extract_unsigned"]], INTEGERS, &ANY, "U(T, uint, uint)"),

    // Common functions and geometry.
    row(&[&["min", "max"]], &ALL, &ANY, "T(T, T); T(T, T1)"),
    row(&[&["clamp"]], &ALL, &ANY, "T(T, T, T); T(T, T1, T1)"),
    row(&[&["mix"]], FLOATS, &ANY, "T(T, T, T); T(T, T, T1)"),
    row(&[&["step"]], FLOATS, &ANY, "T(T, T); T(T1, T)"),
    row(&[&["smoothstep"]], FLOATS, &ANY, "T(T, T, T); T(T1, T1, T)"),
    row(&[&["cross"]], FLOATS, &[3, 4], "T(T, T)"),
    row(&[&["dot", "distance"]], FLOATS, &[1, 2, 3, 4], "T1(T, T)"),
    fixed(&[&["dot"]], "uint(uchar4, uchar4); int(char4, char4); int(uchar4, char4); int(char4, uchar4)"),
    row(&[&["length"]], FLOATS, &[1, 2, 3, 4], "T1(T)"),
    row(&[&["normalize"]], FLOATS, &[1, 2, 3, 4], "T(T)"),
    row(&[&["fast_distance"]], &[Float], &[1, 2, 3, 4], "T1(T, T)"),
    row(&[&["fast_length"]], &[Float], &[1, 2, 3, 4], "T1(T)"),
    row(&[&["fast_normalize"]], &[Float], &[1, 2, 3, 4], "T(T)"),

    // Relations.
    row(&[&["isequal", "isnotequal", "isgreater", "isgreaterequal", "isless", "islessequal",
        "islessgreater", "isordered", "isunordered"]], FLOATS, &ANY, "R(T, T)"),
    row(&[&["isfinite", "isinf", "isnan", "isnormal", "signbit"]], FLOATS, &ANY, "R(T)"),
    row(&[&["any", "all"]], &[Char, Short, Int, Long], &ANY, "int(T)"),
    row(&[&["bitselect"]], &ALL, &ANY, "T(T, T, T)"),
    row(&[&["select"]], &ALL, &ANY, "T(T, T, I); T(T, T, U)"),
    row(&[&["shuffle"]], &ALL, &[2, 4, 8, 16], "T(T2, U); T(T4, U); T(T8, U); T(T16, U)"),
    row(&[&["shuffle2"]], &ALL, &[2, 4, 8, 16], "T(T2, T2, U); T(T4, T4, U); T(T8, T8, U); T(T16, T16, U)"),

    // Conversions.
    row(&[&["convert_"], TYPE, &["", "_sat"], ROUNDING], &ALL, ONE, "N(T)"),
    row(&[&["convert_"], TYPE, WIDTH, &["", "_sat"], ROUNDING], &ALL, VECTORS, "N(T)"),
    row(&[&["as_"], TYPE], &[Int], ONE, SAME_SIZE),
    row(&[&["as_"], TYPE, WIDTH], &[Int], VECTORS, SAME_SIZE),

    // Loads and stores.
    row(&[&["vload"], WIDTH], &ALL, VECTORS, "T(size_t, const T1*)"),
    row(&[&["vstore"], WIDTH], &ALL, VECTORS, "void(T, size_t, T1*)"),
    fixed(&[&["vload_half", "vloada_half"]], "float(size_t, const half*)"),
    row(&[&["vload_half", "vloada_half"], WIDTH], &[Float], VECTORS, "T(size_t, const half*)"),
    row(&[&["vstore_half", "vstorea_half"], ROUNDING], &[Float, Double], ONE, "void(T, size_t, half*)"),
    row(&[&["vstore_half", "vstorea_half"], WIDTH, ROUNDING], &[Float, Double], VECTORS, "void(T, size_t, half*)"),
    row(&[&["async_work_group_copy"]], &ALL, &ANY,
        "event(local T*, const global T*, size_t, event); event(global T*, const local T*, size_t, event)"),
    row(&[&["async_work_group_strided_copy"]], &ALL, &ANY,
        "event(local T*, const global T*, size_t, size_t, event); event(global T*, const local T*, size_t, size_t, event)"),
    fixed(&[&["wait_group_events"]], "void(int, event*)"),
    row(&[&["prefetch"]], &ALL, &ANY, "void(const global T*, size_t)"),

    // Synchronisation, and the atomics of OpenCL C 1.
    fixed(&[&["barrier", "mem_fence", "read_mem_fence", "write_mem_fence"]], "void(uint)"),
    fixed(&[&["work_group_barrier", "sub_group_barrier"]], "void(uint); void(uint, uint)"),
    row(&[&["atomic_"], &["add", "sub", "xchg", "min", "max", "and", "or", "xor"]], &[Int, Uint], ONE,
        "T(global T*, T); T(local T*, T)"),
    fixed(&[&["atomic_xchg"]], "float(global float*, float); float(local float*, float)"),
    row(&[&["atomic_inc", "atomic_dec"]], &[Int, Uint], ONE, "T(global T*); T(local T*)"),
    row(&[&["atomic_cmpxchg"]], &[Int, Uint], ONE, "T(global T*, T, T); T(local T*, T, T)"),
    row(&[&["atom_"], &["add", "sub", "xchg", "min", "max", "and", "or", "xor"]], WORDS, ONE,
        "T(global T*, T); T(local T*, T)"),
    row(&[&["atom_inc", "atom_dec"]], WORDS, ONE, "T(global T*); T(local T*)"),
    row(&[&["atom_cmpxchg"]], WORDS, ONE, "T(global T*, T, T); T(local T*, T, T)"),

    // The atomics of OpenCL C 2.0. Orders and scopes are enums.
    row(&[&["atomic_init", "atomic_store"]], &ALL, ONE, "void(atomic T*, T)"),
    row(&[&["atomic_store_explicit"]], &ALL, ONE, "void(atomic T*, T, uint); void(atomic T*, T, uint, uint)"),
    row(&[&["atomic_load"]], &ALL, ONE, "T(atomic T*)"),
    row(&[&["atomic_load_explicit"]], &ALL, ONE, "T(atomic T*, uint); T(atomic T*, uint, uint)"),
    row(&[&["atomic_exchange"]], &ALL, ONE, "T(atomic T*, T)"),
    row(&[&["atomic_fetch_"], &["add", "sub", "or", "xor", "and", "min", "max"]], &ALL, ONE, "T(atomic T*, T)"),
    row(&[&["atomic_"], &["exchange", "fetch_add", "fetch_sub", "fetch_or", "fetch_xor", "fetch_and", "fetch_min",
        "fetch_max"], &["_explicit"]], &ALL, ONE, "T(atomic T*, T, uint); T(atomic T*, T, uint, uint)"),
    row(&[&["atomic_compare_exchange_"], &["strong", "weak"]], &ALL, ONE, "bool(atomic T*, T*, T)"),
    row(&[&["atomic_compare_exchange_"], &["strong", "weak"], &["_explicit"]], &ALL, ONE,
        "bool(atomic T*, T*, T, uint, uint); bool(atomic T*, T*, T, uint, uint, uint)"),
    fixed(&[&["atomic_work_item_fence"]], "void(uint, uint, uint)"),

    // Work-groups and sub-groups.
    fixed(&[&["work_group_", "sub_group_"], &["all", "any"]], "int(int)"),
    row(&[&["work_group_broadcast"]], &[Int, Uint, Long, Ulong, Float, Double, Half], ONE,
        "T(T, size_t); T(T, size_t, size_t); T(T, size_t, size_t, size_t)"),
    row(&[&["work_group_"], &["reduce_", "scan_exclusive_", "scan_inclusive_"], &["add", "min", "max", "mul", "and", "or", "xor"]],
        &[Int, Uint, Long, Ulong, Float, Double, Half], ONE, "T(T)"),
    row(&[&["sub_group_broadcast"]], &ALL, &ANY, "T(T, uint)"),
    row(&[&["sub_group_"], &["reduce_", "scan_exclusive_", "scan_inclusive_"], &["add", "min", "max", "mul", "and", "or", "xor"]],
        &ALL, ONE, "T(T)"),

    // Images. The forms with a level of detail, or with gradients, are those of mipmaps.
    row(&[&["read_imagef"]], &[Float], &[4], READ_IMAGE),
    row(&[&["read_imagei"]], &[Int], &[4], READ_IMAGE),
    row(&[&["read_imageui"]], &[Uint], &[4], READ_IMAGE),
    row(&[&["read_imageh"]], &[Half], &[4], READ_IMAGE),
    row(&[&["write_imagef"]], &[Float], &[4], WRITE_IMAGE),
    row(&[&["write_imagei"]], &[Int], &[4], WRITE_IMAGE),
    row(&[&["write_imageui"]], &[Uint], &[4], WRITE_IMAGE),
    row(&[&["write_imageh"]], &[Half], &[4], WRITE_IMAGE),
    fixed(&[&["get_image_"], &["width", "channel_data_type", "channel_order", "num_mip_levels"]], "int(image)"),
    fixed(&[&["get_image_height"]], "int(image2d); int(image2d_array); int(image3d)"),
    fixed(&[&["get_image_depth"]], "int(image3d)"),
    fixed(&[&["get_image_dim"]], "int2(image2d); int2(image2d_array); int4(image3d)"),
    fixed(&[&["get_image_array_size"]], "size_t(image1d_array); size_t(image2d_array)"),

    fixed(&[&["printf"]], "int(const char*, ...)"),

    // Functions of types that we do not follow: pipes, blocks, device queues and so on.
    fixed(&[&["to_global", "to_local", "to_private", "get_fence", "vload", "vstore", "as_size_t", "as_ptrdiff_t",
        "as_intptr_t", "as_uintptr_t", "async_work_group_copy_2D2D", "async_work_group_copy_3D3D",
        "async_work_group_copy_fence", "get_image_num_samples", "read_pipe", "write_pipe", "reserve_read_pipe",
        "reserve_write_pipe", "commit_read_pipe", "commit_write_pipe", "is_valid_reserve_id",
        "get_pipe_num_packets", "get_pipe_max_packets", "enqueue_kernel", "enqueue_marker",
        "get_kernel_work_group_size", "get_kernel_preferred_work_group_size_multiple",
        "get_kernel_sub_group_count_for_ndrange", "get_kernel_max_sub_group_size_for_ndrange",
        "retain_event", "release_event", "create_user_event", "is_valid_event", "set_user_event_status",
        "capture_event_profiling_info", "get_default_queue", "ndrange_1D", "ndrange_2D", "ndrange_3D",
        "dot_acc_sat", "named_barrier_init"]], ""),
    fixed(&[&["atomic_flag_"], &["test_and_set", "clear"], EXPLICIT], ""),
];

const READ_IMAGE: &str = "\
    T(read image2d, sampler, int2); T(read image2d, sampler, float2); T(read image2d, int2); \
    T(read image3d, sampler, int4); T(read image3d, sampler, float4); T(read image3d, int4); \
    T(read image1d, sampler, int); T(read image1d, sampler, float); T(read image1d, int); \
    T(read image1d_buffer, int); \
    T(read image1d_array, sampler, int2); T(read image1d_array, sampler, float2); T(read image1d_array, int2); \
    T(read image2d_array, sampler, int4); T(read image2d_array, sampler, float4); T(read image2d_array, int4); \
    T(read image1d, sampler, float, float); T(read image1d, sampler, float, float, float); \
    T(read image1d_array, sampler, float2, float); T(read image1d_array, sampler, float2, float, float); \
    T(read image2d, sampler, float2, float); T(read image2d, sampler, float2, float2, float2); \
    T(read image2d_array, sampler, float4, float); T(read image2d_array, sampler, float4, float2, float2); \
    T(read image3d, sampler, float4, float); T(read image3d, sampler, float4, float4, float4)";

const WRITE_IMAGE: &str = "\
    void(write image2d, int2, T); void(write image3d, int4, T); void(write image1d, int, T); \
    void(write image1d_buffer, int, T); void(write image1d_array, int2, T); void(write image2d_array, int4, T); \
    void(write image1d, int, int, T); void(write image1d_array, int2, int, T); void(write image2d, int2, int, T); \
    void(write image2d_array, int4, int, T); void(write image3d, int4, int, T)";
