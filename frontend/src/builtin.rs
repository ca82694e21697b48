//! The names that OpenCL C declares, and those that a vendor might.
//!
//! Names of every version and Khronos extension count in every program: whether this device has
//! one is the driver's to say.

use crate::{
    ImageKind, Scalar,
    symbol::Sym,
    types::{SCALARS, Shape, Twin},
};

#[rustfmt::skip]
const FUNCTIONS: &[&str] = &[
    "get_global_id", "get_local_id", "get_group_id", "get_global_size", "get_local_size", "barrier",
    "get_num_groups", "get_work_dim", "get_global_offset", "get_enqueued_local_size",
    "get_global_linear_id", "get_local_linear_id", "min", "max", "mad", "clamp", "select", "dot",
    "abs", "abs_diff", "add_sat", "hadd", "rhadd", "clz", "ctz", "mad_hi", "mad_sat", "mul_hi",
    "rotate", "sub_sat", "upsample", "popcount", "mad24", "mul24", "degrees", "mix", "radians",
    "step", "smoothstep", "sign", "cross", "distance", "length", "normalize", "fast_distance",
    "fast_length", "fast_normalize", "acos", "acosh", "acospi", "asin", "asinh", "asinpi", "atan",
    "atan2", "atanh", "atanpi", "atan2pi", "cbrt", "ceil", "copysign", "cos", "cosh", "cospi",
    "erfc", "erf", "exp", "exp2", "exp10", "expm1", "fabs", "fdim", "floor", "fma", "fmax", "fmin",
    "fmod", "fract", "frexp", "hypot", "ilogb", "ldexp", "lgamma", "lgamma_r", "log", "log2",
    "log10", "log1p", "logb", "maxmag", "minmag", "modf", "nan", "nextafter", "pow", "pown", "powr",
    "remainder", "remquo", "rint", "rootn", "round", "rsqrt", "sin", "sincos", "sinh", "sinpi",
    "sqrt", "tan", "tanh", "tanpi", "tgamma", "trunc", "isequal", "isnotequal", "isgreater",
    "isgreaterequal", "isless", "islessequal", "islessgreater", "isfinite", "isinf", "isnan",
    "isnormal", "isordered", "isunordered", "signbit", "any", "all", "bitselect", "shuffle",
    "shuffle2", "printf", "mem_fence", "read_mem_fence", "write_mem_fence", "to_global", "to_local",
    "to_private", "get_fence", "async_work_group_copy", "async_work_group_strided_copy",
    "async_work_group_copy_2D2D", "async_work_group_copy_3D3D", "async_work_group_copy_fence",
    "wait_group_events", "prefetch", "read_imagef", "read_imagei", "read_imageui", "read_imageh",
    "write_imagef", "write_imagei", "write_imageui", "write_imageh", "get_image_width",
    "get_image_height", "get_image_depth", "get_image_channel_data_type", "get_image_channel_order",
    "get_image_dim", "get_image_array_size", "get_image_num_samples", "get_image_num_mip_levels",
    "atomic_init", "atomic_work_item_fence", "work_group_barrier", "work_group_all",
    "work_group_any", "work_group_broadcast", "sub_group_barrier", "sub_group_all", "sub_group_any",
    "sub_group_broadcast", "get_sub_group_size", "get_max_sub_group_size", "get_num_sub_groups",
    "get_enqueued_num_sub_groups", "get_sub_group_id", "get_sub_group_local_id",
    "get_sub_group_eq_mask", "get_sub_group_ge_mask", "get_sub_group_gt_mask",
    "get_sub_group_le_mask", "get_sub_group_lt_mask", "read_pipe", "write_pipe",
    "reserve_read_pipe", "reserve_write_pipe", "commit_read_pipe", "commit_write_pipe",
    "is_valid_reserve_id", "get_pipe_num_packets", "get_pipe_max_packets", "enqueue_kernel",
    "enqueue_marker", "get_kernel_work_group_size", "get_kernel_preferred_work_group_size_multiple",
    "get_kernel_sub_group_count_for_ndrange", "get_kernel_max_sub_group_size_for_ndrange",
    "retain_event", "release_event", "create_user_event", "is_valid_event", "set_user_event_status",
    "capture_event_profiling_info", "get_default_queue", "ndrange_1D", "ndrange_2D", "ndrange_3D",
    "dot_acc_sat", "bitfield_insert", "bitfield_extract_signed", "bitfield_extract_unsigned",
    "bit_reverse", "named_barrier_init", "popcnt",
];

/// Families of functions, as the parts that their names are put together from.
#[rustfmt::skip]
const FAMILIES: &[&[&[&str]]] = {
    const TYPES: &[&str] = &["char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "half", "float", "double"];
    const WIDTHS: &[&str] = &["", "2", "3", "4", "8", "16"];
    const ROUNDINGS: &[&str] = &["", "_rte", "_rtz", "_rtp", "_rtn"];
    &[
        &[&["convert_"], TYPES, WIDTHS, &["", "_sat"], ROUNDINGS],
        &[&["as_"], TYPES, WIDTHS],
        &[&["as_"], &["size_t", "ptrdiff_t", "intptr_t", "uintptr_t"]],
        &[&["vload", "vstore", "vload_half", "vloada_half"], WIDTHS],
        &[&["vstore_half", "vstorea_half"], WIDTHS, ROUNDINGS],
        &[&["native_", "half_"], &["cos", "divide", "exp", "exp2", "exp10", "log", "log2", "log10", "powr", "recip", "rsqrt", "sin", "sqrt", "tan"]],
        &[&["atomic_", "atom_"], &["add", "sub", "xchg", "inc", "dec", "cmpxchg", "min", "max", "and", "or", "xor"]],
        &[&["atomic_"], &["store", "load", "exchange", "compare_exchange_strong", "compare_exchange_weak", "flag_test_and_set", "flag_clear"], &["", "_explicit"]],
        &[&["atomic_fetch_"], &["add", "sub", "or", "xor", "and", "min", "max"], &["", "_explicit"]],
        &[&["work_group_", "sub_group_"], &["reduce_", "scan_exclusive_", "scan_inclusive_"], &["add", "min", "max", "mul", "and", "or", "xor"]],
    ]
};

#[rustfmt::skip]
pub(crate) const CONSTANTS: &[&str] = &[
    "CLK_LOCAL_MEM_FENCE", "CLK_GLOBAL_MEM_FENCE", "FP_ILOGB0", "FP_ILOGBNAN",
    "CLK_NORMALIZED_COORDS_TRUE", "CLK_NORMALIZED_COORDS_FALSE", "CLK_ADDRESS_NONE",
    "CLK_ADDRESS_CLAMP", "CLK_ADDRESS_CLAMP_TO_EDGE", "CLK_ADDRESS_REPEAT",
    "CLK_ADDRESS_MIRRORED_REPEAT", "CLK_FILTER_NEAREST", "CLK_FILTER_LINEAR",
];

/// How the names of drivers' own functions, types and macros start.
#[rustfmt::skip]
const VENDOR_PREFIXES: &[&str] = &[
    "__", "_cl_", "cl_", "cles_", "clk_", "CL_", "CLK_", "amd_", "AMD_", "arm_", "ARM_", "intel_", "INTEL_",
    "img_", "IMG_", "nv_", "NV_", "qcom_", "QCOM_", "viv_", "VIV_", "vxc_", "VXC_", "xcl_", "XCL_",
    "pocl_", "POCL_", "apple_", "memory_order_", "memory_scope_", "FP_FAST_FMA", "ATOMIC_",
    "MAX_WORK_DIM", "sub_group_", "clock_read_", "dot_4x8packed", "dot_acc_sat_",
];
const VENDOR_SUFFIXES: &[&str] = &[
    "_intel", "_INTEL", "_altera", "_amd", "_arm", "_qcom", "_QCOM", "_img", "_khr", "_ext",
    "_EXT", "_APPLE",
];

/// How the names of families that extensions add to start.
#[rustfmt::skip]
const OPEN_PREFIXES: &[&str] = &[
    "get_", "work_group_", "atomic_", "atom_", "native_", "half_", "fast_", "async_", "read_image",
    "write_image", "read_pipe", "write_pipe", "convert_", "as_", "vload", "vstore",
];

/// The type that OpenCL C calls `name`, whose symbol is `symbol`.
pub(crate) fn type_named(name: &str, symbol: Sym) -> Option<Shape> {
    let image = |kind| Some(Shape::Image(kind, symbol));
    match name {
        "size_t" | "uintptr_t" => return Some(Shape::Twin(Twin::Address, Scalar::Ulong, symbol)),
        "ptrdiff_t" | "intptr_t" => return Some(Shape::Twin(Twin::Address, Scalar::Long, symbol)),
        "image1d_t" => return image(ImageKind::Image1d),
        "image1d_array_t" => return image(ImageKind::Image1dArray),
        "image1d_buffer_t" => return image(ImageKind::Image1dBuffer),
        "image2d_t" => return image(ImageKind::Image2d),
        "image2d_array_t" => return image(ImageKind::Image2dArray),
        "image3d_t" => return image(ImageKind::Image3d),
        "sampler_t" => return Some(Shape::Sampler),
        "cl_mem_fence_flags" => return Some(Shape::Scalar(Scalar::Uint)),
        "event_t"
        | "queue_t"
        | "clk_event_t"
        | "ndrange_t"
        | "reserve_id_t"
        | "memory_order"
        | "memory_scope"
        | "kernel_enqueue_flags_t"
        | "clk_profiling_info"
        | "image2d_depth_t"
        | "image2d_array_depth_t"
        | "image2d_msaa_t"
        | "image2d_array_msaa_t"
        | "image2d_msaa_depth_t"
        | "image2d_array_msaa_depth_t"
        | "__int128"
        | "__int128_t"
        | "__uint128_t"
        | "__fp16"
        | "_Float16"
        | "__builtin_va_list" => return Some(Shape::Opaque(symbol)),
        _ => {}
    }
    if let Some(plain) = name.strip_prefix("atomic_") {
        let scalar = match plain {
            "flag" | "int" => Scalar::Int,
            "uint" => Scalar::Uint,
            "long" | "intptr_t" | "ptrdiff_t" => Scalar::Long,
            "ulong" | "uintptr_t" | "size_t" => Scalar::Ulong,
            "half" => Scalar::Half,
            "float" => Scalar::Float,
            "double" => Scalar::Double,
            _ => return None,
        };
        return Some(Shape::Twin(Twin::Atomic, scalar, symbol));
    }
    let (stem, width) = match name.as_bytes() {
        [stem @ .., b'1', b'6'] => (stem, 16),
        [stem @ .., digit @ (b'2' | b'3' | b'4' | b'8')] => (stem, digit - b'0'),
        stem @ [b'u', ..] => (stem, 1),
        _ => return None,
    };
    let scalar = SCALARS
        .into_iter()
        .find(|scalar| scalar.name().as_bytes() == stem)?;
    Some(if width == 1 {
        Shape::Scalar(scalar)
    } else {
        Shape::Vector(scalar, width)
    })
}

/// Whether `name` is a standard function or constant.
pub(crate) fn is_value(name: &str) -> bool {
    fn is_made_of(name: &str, parts: &[&[&str]]) -> bool {
        match parts {
            [] => name.is_empty(),
            [first, rest @ ..] => first.iter().any(|part| {
                name.strip_prefix(part)
                    .is_some_and(|name| is_made_of(name, rest))
            }),
        }
    }
    FAMILIES.iter().any(|family| is_made_of(name, family))
        || FUNCTIONS.contains(&name)
        || CONSTANTS.contains(&name)
}

/// Whether `name` is of a kind that is the implementation's to declare.
pub(crate) fn is_vendors(name: &str) -> bool {
    VENDOR_PREFIXES
        .iter()
        .any(|prefix| name.starts_with(prefix))
        || VENDOR_SUFFIXES.iter().any(|suffix| name.ends_with(suffix))
        || matches!(name.as_bytes(), [b'_', b'A'..=b'Z', ..])
}

/// OpenCL C's name for a type of the host, such as `cl_float4` or `uint32_t`.
pub(crate) fn device_twin(name: &str) -> Option<String> {
    if let Some(plain) = name.strip_prefix("cl_") {
        let stem = plain.trim_end_matches(|c: char| c.is_ascii_digit());
        return SCALARS
            .iter()
            .any(|scalar| scalar.name() == stem)
            .then(|| plain.to_owned());
    }
    let (sign, bits) = name.strip_suffix("_t")?.split_once("int")?;
    let stem = match bits {
        "8" => "char",
        "16" => "short",
        "32" => "int",
        "64" => "long",
        _ => return None,
    };
    matches!(sign, "" | "u").then(|| format!("{sign}{stem}"))
}

/// Whether a function called `name` could be an extension's addition to a standard family.
pub(crate) fn is_in_open_family(name: &str) -> bool {
    OPEN_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
}

/// The standard functions and constants that are worth suggesting for `name`.
pub(crate) fn values_like(name: &str) -> Vec<String> {
    let mut names: Vec<_> = FUNCTIONS
        .iter()
        .chain(CONSTANTS)
        .map(|&name| name.to_owned())
        .collect();
    for family in FAMILIES {
        let mut made: Vec<_> = family[0]
            .iter()
            .filter(|first| first.as_bytes().first() == name.as_bytes().first())
            .map(|&first| first.to_owned())
            .collect();
        for parts in &family[1..] {
            let longer = |start: &String| {
                parts
                    .iter()
                    .map(|part| format!("{start}{part}"))
                    .collect::<Vec<_>>()
            };
            made = made
                .iter()
                .flat_map(longer)
                .filter(|made| made.len() <= name.len() + 2)
                .collect();
        }
        names.extend(made);
    }
    names
}

/// The standard types and qualifiers that are worth suggesting.
pub(crate) fn types() -> Vec<String> {
    #[rustfmt::skip]
    const OTHERS: &[&str] = &[
        "void", "bool", "unsigned", "size_t", "ptrdiff_t", "image1d_t", "image2d_t", "image3d_t",
        "sampler_t", "event_t", "struct", "typedef", "const", "static", "inline", "restrict",
        "kernel", "global", "local", "constant", "private", "read_only", "write_only", "__kernel",
        "__global", "__local", "__constant", "__private", "__read_only", "__write_only",
    ];
    let vectors = ["", "2", "3", "4", "8", "16"]
        .iter()
        .flat_map(|width| SCALARS.map(|scalar| format!("{}{width}", scalar.name())));
    vectors
        .chain(OTHERS.iter().map(|&name| name.to_owned()))
        .collect()
}
