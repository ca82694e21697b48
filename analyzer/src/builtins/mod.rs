//! The names that OpenCL C declares, and those that a vendor might.
//!
//! Names of every version and Khronos extension count in every program: whether this device has
//! one is the driver's to say.

mod overloads;
mod table;

pub(crate) use clbake_frontend::preprocess::DRIVER_CONSTANTS as CONSTANTS;
use clbake_frontend::{ImageKind, Scalar, symbol::Sym};
use clbake_lean::PushAll;

pub(crate) use self::overloads::{Accepts, Checking, Overload, Pointee, checking};
use self::table::ROWS;
use crate::types::{SCALARS, ScalarName, TypeKind};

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

fn image_named(name: &str) -> Option<ImageKind> {
    use ImageKind::*;
    let kinds = [
        Image1d,
        Image1dArray,
        Image1dBuffer,
        Image2d,
        Image2dArray,
        Image3d,
    ];
    kinds.into_iter().find(|kind| kind.name() == name)
}

/// The type that OpenCL C calls `name`, whose symbol is `symbol`.
pub(crate) fn type_named(name: &str, symbol: Sym) -> Option<TypeKind> {
    if let Some(kind) = image_named(name) {
        return Some(TypeKind::Image(kind));
    }
    match name {
        "size_t" => return Some(TypeKind::Named(Scalar::Ulong, ScalarName::Size)),
        "uintptr_t" => return Some(TypeKind::Named(Scalar::Ulong, ScalarName::Uintptr)),
        "ptrdiff_t" => return Some(TypeKind::Named(Scalar::Long, ScalarName::Ptrdiff)),
        "intptr_t" => return Some(TypeKind::Named(Scalar::Long, ScalarName::Intptr)),
        "event_t" => return Some(TypeKind::Event),
        "sampler_t" => return Some(TypeKind::Sampler),
        "cl_mem_fence_flags" => return Some(TypeKind::Scalar(Scalar::Uint)),
        "queue_t"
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
        | "__builtin_va_list" => return Some(TypeKind::Opaque(symbol)),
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
        return Some(TypeKind::Atomic(scalar, symbol));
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
        TypeKind::Scalar(scalar)
    } else {
        TypeKind::Vector(scalar, width)
    })
}

/// Whether `name` is a standard function or constant.
pub(crate) fn is_value(name: &str) -> bool {
    is_constant(name) || ROWS.iter().any(|row| parts_of(name, row.names).is_some())
}

/// Whether `name` is a standard integer whose value the driver chooses.
pub(crate) fn is_constant(name: &str) -> bool {
    let is_member = |prefix, members: &[&str]| {
        name.strip_prefix(prefix)
            .is_some_and(|rest| members.contains(&rest))
    };
    CONSTANTS.contains(&name)
        || is_member(
            "memory_order_",
            &["relaxed", "acquire", "release", "acq_rel", "seq_cst"],
        )
        || is_member(
            "memory_scope_",
            &[
                "work_item",
                "sub_group",
                "work_group",
                "device",
                "all_svm_devices",
                "all_devices",
            ],
        )
}

/// One choice from each of `lists` that together spell `name`, last first.
fn parts_of(name: &str, lists: &[&[&'static str]]) -> Option<Vec<&'static str>> {
    let [choices, rest @ ..] = lists else {
        return name.is_empty().then(Vec::new);
    };
    for &part in *choices {
        let fits = if rest.is_empty() {
            name == part
        } else {
            name.starts_with(part)
        };
        if fits && let Some(mut parts) = parts_of(&name[part.len()..], rest) {
            parts.push(part);
            return Some(parts);
        }
    }
    None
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
pub(crate) fn device_name_of_host_type(name: &str) -> Option<String> {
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

/// The standard functions that are worth suggesting for `name`.
pub(crate) fn functions_like(name: &str) -> Vec<String> {
    let mut names = Vec::new();
    for row in ROWS {
        let mut made = vec![String::new()];
        for choices in row.names {
            let mut longer = Vec::new();
            for start in &made {
                // A family has hundreds of names, so it counts only if the first letter is right.
                if start.is_empty() || start.get(..1) == name.get(..1) {
                    let fitting = choices
                        .iter()
                        .filter(|part| start.len() + part.len() <= name.len() + 3);
                    longer.push_all(fitting.map(|part| format!("{start}{part}")));
                }
            }
            made = longer;
        }
        names.append(&mut made);
    }
    names
}

/// The standard types and qualifiers that are worth suggesting.
pub(crate) fn type_words() -> Vec<String> {
    #[rustfmt::skip]
    const OTHERS: &[&str] = &[
        "void", "bool", "unsigned", "size_t", "ptrdiff_t", "image1d_t", "image2d_t", "image3d_t",
        "sampler_t", "event_t", "struct", "typedef", "const", "static", "inline", "restrict",
        "kernel", "global", "local", "constant", "private", "read_only", "write_only", "__kernel",
        "__global", "__local", "__constant", "__private", "__read_only", "__write_only",
    ];
    let mut names = Vec::new();
    for width in &["", "2", "3", "4", "8", "16"] {
        for scalar in SCALARS {
            names.push(format!("{}{width}", scalar.name()));
        }
    }
    names.push_all(OTHERS.iter().map(|&name| name.to_owned()));
    names
}
