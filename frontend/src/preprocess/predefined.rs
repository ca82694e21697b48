//! The macros that exist before the first file: a typical device's, and the request's.

use std::{fmt::Write, rc::Rc};

use clbake_lean::{Collect, PushAll};

use super::{
    Preprocessor, device,
    macros::{Macro, Origin},
};
use crate::{
    DefineValue, Request, Std,
    flat::{DEFINES_FILE, RUNTIME_DEFINES_FILE},
    request::text_lines,
    symbol::Symbols,
    token::{Dep, Kind, Token},
};

/// The extensions of a typical device.
const EXTENSIONS: &[&str] = &[
    "cl_khr_3d_image_writes",
    "cl_khr_byte_addressable_store",
    "cl_khr_fp16",
    "cl_khr_fp64",
    "cl_khr_global_int32_base_atomics",
    "cl_khr_global_int32_extended_atomics",
    "cl_khr_int64_base_atomics",
    "cl_khr_int64_extended_atomics",
    "cl_khr_local_int32_base_atomics",
    "cl_khr_local_int32_extended_atomics",
];

/// What a typical device adds from OpenCL C 2.0 on.
const FEATURES: &[&str] = &[
    "cl_khr_depth_images",
    "cl_khr_subgroups",
    "__opencl_c_3d_image_writes",
    "__opencl_c_atomic_order_acq_rel",
    "__opencl_c_atomic_order_seq_cst",
    "__opencl_c_atomic_scope_all_devices",
    "__opencl_c_atomic_scope_device",
    "__opencl_c_fp64",
    "__opencl_c_generic_address_space",
    "__opencl_c_images",
    "__opencl_c_int64",
    "__opencl_c_program_scope_global_variables",
    "__opencl_c_read_write_images",
    "__opencl_c_subgroups",
    "__opencl_c_work_group_collective_functions",
];

/// The integers that are macros on every device, with values of the driver's own.
#[rustfmt::skip]
pub const DRIVER_CONSTANTS: &[&str] = &[
    "CLK_LOCAL_MEM_FENCE", "CLK_GLOBAL_MEM_FENCE", "FP_ILOGB0", "FP_ILOGBNAN",
    "CLK_NORMALIZED_COORDS_TRUE", "CLK_NORMALIZED_COORDS_FALSE", "CLK_ADDRESS_NONE",
    "CLK_ADDRESS_CLAMP", "CLK_ADDRESS_CLAMP_TO_EDGE", "CLK_ADDRESS_REPEAT",
    "CLK_ADDRESS_MIRRORED_REPEAT", "CLK_FILTER_NEAREST", "CLK_FILTER_LINEAR",
];

/// The mathematical constants, which each come as a double, a float (`_F`) and a half (`_H`).
const MATHEMATICAL: &[(&str, f64)] = {
    use std::f64::consts::*;
    &[
        ("M_E", E),
        ("M_LOG2E", LOG2_E),
        ("M_LOG10E", LOG10_E),
        ("M_LN2", LN_2),
        ("M_LN10", LN_10),
        ("M_PI", PI),
        ("M_PI_2", FRAC_PI_2),
        ("M_PI_4", FRAC_PI_4),
        ("M_1_PI", FRAC_1_PI),
        ("M_2_PI", FRAC_2_PI),
        ("M_2_SQRTPI", FRAC_2_SQRT_PI),
        ("M_SQRT2", SQRT_2),
        ("M_SQRT1_2", FRAC_1_SQRT_2),
    ]
};

const FIXED: &str = "\
#define __ENDIAN_LITTLE__ 1
#define __IMAGE_SUPPORT__ 1
#define __STDC__ 1
#define __STDC_VERSION__ 199901L
#define CL_VERSION_1_0 100
#define CL_VERSION_1_1 110
#define CL_VERSION_1_2 120
#define CL_VERSION_2_0 200
#define CL_VERSION_3_0 300
#define __kernel_exec(X, T) __kernel __attribute__((work_group_size_hint(X, 1, 1), vec_type_hint(T)))
#define kernel_exec(X, T) __kernel_exec(X, T)
#define NULL ((void*)0)
#define CHAR_BIT 8
#define CHAR_MAX 127
#define CHAR_MIN (-128)
#define SCHAR_MAX 127
#define SCHAR_MIN (-128)
#define UCHAR_MAX 255
#define SHRT_MAX 32767
#define SHRT_MIN (-32768)
#define USHRT_MAX 65535
#define INT_MAX 2147483647
#define INT_MIN (-2147483647-1)
#define UINT_MAX 0xffffffff
#define LONG_MAX 0x7fffffffffffffffL
#define LONG_MIN (-0x7fffffffffffffffL-1)
#define ULONG_MAX 0xffffffffffffffffUL
#define MAXFLOAT 0x1.fffffep127f
#define INFINITY (1.0f/0.0f)
#define HUGE_VALF (1.0f/0.0f)
#define HUGE_VAL ((double)INFINITY)
#define NAN (0.0f/0.0f)
#define FLT_DIG 6
#define FLT_MANT_DIG 24
#define FLT_MAX_10_EXP 38
#define FLT_MAX_EXP 128
#define FLT_MIN_10_EXP (-37)
#define FLT_MIN_EXP (-125)
#define FLT_RADIX 2
#define FLT_MAX 0x1.fffffep127f
#define FLT_MIN 0x1p-126f
#define FLT_EPSILON 0x1p-23f
#define DBL_DIG 15
#define DBL_MANT_DIG 53
#define DBL_MAX_10_EXP 308
#define DBL_MAX_EXP 1024
#define DBL_MIN_10_EXP (-307)
#define DBL_MIN_EXP (-1021)
#define DBL_RADIX 2
#define DBL_MAX 0x1.fffffffffffffp1023
#define DBL_MIN 0x1p-1022
#define DBL_EPSILON 0x1p-52
#define HALF_DIG 3
#define HALF_MANT_DIG 11
#define HALF_MAX_10_EXP 4
#define HALF_MAX_EXP 16
#define HALF_MIN_10_EXP (-4)
#define HALF_MIN_EXP (-13)
#define HALF_RADIX 2
#define HALF_MAX 0x1.ffcp15h
#define HALF_MIN 0x1p-14h
#define HALF_EPSILON 0x1p-10h
";

/// Whether we know all the built-ins that the extension `name` brings.
pub(super) fn is_known_extension(name: &str) -> bool {
    EXTENSIONS.contains(&name)
        || FEATURES.contains(&name)
        || matches!(name, "cl_amd_fp64" | "cl_amd_printf" | "cl_intel_printf")
}

/// Whether `name` is a device macro that the typical device defines.
pub fn is_typical(name: &str) -> bool {
    EXTENSIONS.contains(&name)
        || FEATURES.contains(&name)
        || name.starts_with("CL_VERSION_")
        || matches!(
            name,
            "__OPENCL_VERSION__" | "__ENDIAN_LITTLE__" | "__IMAGE_SUPPORT__"
        )
}

/// Whether `name` is an extension or feature that the typical device lacks.
pub fn is_optional_extension(name: &str) -> bool {
    let prefixes = ["cl_", "cles_", "__opencl_c_"];
    prefixes.iter().any(|prefix| name.starts_with(prefix)) && !is_typical(name)
}

/// The texts to read before the request's files, with their names.
pub(super) fn files(request: &Request) -> Vec<(&'static str, String, Origin)> {
    let (mut samples, mut names) = (String::new(), Symbols::default());
    for define in &request.runtime_defines {
        names.insert(&define.name);
        let value = match &define.sample {
            DefineValue::Number(number) => number.to_string(),
            DefineValue::Flag(true) => "1".to_owned(),
            DefineValue::Flag(false) => continue,
            DefineValue::Text(text) => text_lines(&define.name, text).unwrap_or_default().join(" "),
        };
        _ = writeln!(samples, "#define {} {value}", define.name);
    }

    let last_of_each = request
        .defines
        .iter()
        .rev()
        .filter(|define| names.insert(define.bare_name()))
        .collect_vec();
    let mut defines = String::new();
    for define in last_of_each.iter().rev() {
        _ = writeln!(defines, "#define {} {}", define.name(), define.value());
    }
    let mut files = vec![("<built-in>", built_in(request), Origin::BuiltIn)];
    files.push_all((!samples.is_empty()).then_some((
        RUNTIME_DEFINES_FILE,
        samples,
        Origin::Runtime,
    )));
    files.push_all((!defines.is_empty()).then_some((DEFINES_FILE, defines, Origin::Source)));
    files
}

fn built_in(request: &Request) -> String {
    let version = match request.std {
        Std::Cl10 => 100,
        Std::Cl11 => 110,
        Std::Cl12 => 120,
        Std::Cl20 => 200,
        Std::Cl30 => 300,
        Std::Cl31 => 310,
    };
    let mut text = format!("{FIXED}#define __OPENCL_C_VERSION__ {version}\n");
    _ = writeln!(text, "#define __OPENCL_VERSION__ {}", version.max(300));
    if request.std >= Std::Cl31 {
        text.push_str("#define CL_VERSION_3_1 310\n");
    }
    let features = if request.std >= Std::Cl20 {
        FEATURES
    } else {
        &[]
    };
    let relaxed = request
        .has_option("-cl-fast-relaxed-math")
        .then_some(&"__FAST_RELAXED_MATH__");
    for name in EXTENSIONS.iter().chain(features).chain(relaxed) {
        _ = writeln!(text, "#define {name} 1");
    }
    for name in &request.requires {
        _ = writeln!(text, "#define {name} 1");
    }
    for name in DRIVER_CONSTANTS {
        _ = writeln!(text, "#define {name} {name}");
    }
    for (name, value) in MATHEMATICAL {
        _ = writeln!(text, "#define {name} {value}\n#define {name}_F {value}f");
        _ = writeln!(text, "#define {name}_H {value}h");
    }
    text
}

impl Preprocessor<'_> {
    pub(super) fn define_dynamic_macros(&mut self) {
        let definition = Rc::new(Macro {
            parameters: None,
            variadic: false,
            body: Vec::new(),
            origin: Origin::Dynamic,
            dep: Dep::NONE,
            pos: 0,
            fingerprint: 0,
        });
        let names = [
            "__LINE__",
            "__FILE__",
            "__COUNTER__",
            "__DATE__",
            "__TIME__",
            "__has_include",
            "__has_include_next",
        ];
        for name in names.iter().chain(device::QUERIES) {
            let name = self.unit.symbols.intern(name);
            self.macros.slot(name).definition = Some(definition.clone());
        }
    }

    /// Replaces `__LINE__` or one of its kin, and says whether it did.
    pub(super) fn expand_dynamic(&mut self, name: &Token) -> bool {
        let (inclusion, offset) = self.unit.sources.positions.split(name.pos);
        let (renamed, line) =
            inclusion.presumed(offset, inclusion.file.text.written_offset(offset));
        let (kind, text) = match self.unit.symbols.text(name.sym) {
            "__LINE__" => (Kind::Number, line.to_string()),
            "__FILE__" => (
                Kind::String,
                format!("{:?}", renamed.unwrap_or(&inclusion.file.name)),
            ),
            "__COUNTER__" => {
                self.output.undefined_names.push(name.sym);
                self.expansion.counter += 1;
                (Kind::Number, (self.expansion.counter - 1).to_string())
            }
            // Only their lengths can matter to the host, and a reading must not follow the clock.
            "__DATE__" => (Kind::String, "\"Jan  1 1970\"".to_owned()),
            "__TIME__" => (Kind::String, "\"00:00:00\"".to_owned()),
            _ => return false,
        };
        self.expansion.is_positional = true;
        self.spend(text.len(), name.pos);
        let sym = self.unit.symbols.intern(&text);
        self.expansion.pending.push(Token { kind, sym, ..*name });
        true
    }
}
