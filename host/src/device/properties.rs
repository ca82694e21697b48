//! The table of platform and device properties. It makes both their typed methods and their list.

use cl3::{device::*, ext::CL_PLATFORM_ICD_SUFFIX_KHR, platform::*};

use super::{
    Device, Platform,
    query::Query,
    value::{BitNames, Flags, Property, PropertyValue, Version},
};

/// For each kind of property: its Rust type, how to read it, and the value that lists it.
macro_rules! kind {
    (type number($ty:ty $(, $unit:literal)?)) => { $ty };
    (type bytes($ty:ty)) => { $ty };
    (type boolean()) => { bool };
    (type text()) => { String };
    (type choice($names:ident)) => { &'static str };
    (type flags($names:ident)) => { Flags };
    (type version()) => { Version };
    (type versions()) => { Vec<(String, Version)> };
    (type sizes()) => { Vec<usize> };
    (type words()) => { Vec<String> };
    (type partitions()) => { Vec<String> };

    (read $query:expr, number($ty:ty $(, $unit:literal)?)) => { $query.scalar::<$ty>() };
    (read $query:expr, bytes($ty:ty)) => { $query.scalar::<$ty>() };
    (read $query:expr, sizes()) => { $query.array::<usize>() };
    (read $query:expr, $reader:ident($($names:ident)?)) => { $query.$reader($($names)?) };

    (list $v:ident, number($ty:ty)) => { PropertyValue::Number($v as u64) };
    (list $v:ident, number($ty:ty, $unit:literal)) => { PropertyValue::Quantity($v as u64, $unit) };
    (list $v:ident, bytes($ty:ty)) => { PropertyValue::Bytes($v as u64) };
    (list $v:ident, boolean()) => { PropertyValue::Bool($v) };
    (list $v:ident, text()) => { PropertyValue::Text($v) };
    (list $v:ident, choice($names:ident)) => { PropertyValue::Text($v.to_owned()) };
    (list $v:ident, flags($names:ident)) => { PropertyValue::Flags($v) };
    (list $v:ident, version()) => { PropertyValue::Version($v) };
    (list $v:ident, versions()) => { PropertyValue::Versions($v) };
    (list $v:ident, sizes()) => { PropertyValue::Sizes($v) };
    (list $v:ident, words()) => { PropertyValue::List($v) };
    (list $v:ident, partitions()) => { PropertyValue::List($v) };

    (unit number($ty:ty, $unit:literal)) => { concat!(", in ", $unit) };
    (unit bytes($ty:ty)) => { ", in bytes" };
    (unit $($other:tt)*) => { "" };
}

/// A row without a method is one that the type reads once and has its own method for.
macro_rules! properties {
    ($owner:ident; $($name:ident: $kind:ident $details:tt $(=> $method:ident)?;)*) => {
        /// The properties that are asked of the driver each time. `None` means that it lacks one.
        impl $owner {
            /// Every property that the driver reports, in a fixed order.
            #[inline]
            pub fn properties(&self) -> Vec<Property> {
                let mut list = Vec::new();
                $(if let Some(value) = kind!(read Query::$owner(self, $name), $kind $details) {
                    let value = kind!(list value, $kind $details);
                    list.push(Property { name: stringify!($name), value });
                })*
                list
            }

            $($(
                #[doc = concat!("`", stringify!($name), "`", kind!(unit $kind $details), ".")]
                #[inline]
                pub fn $method(&self) -> Option<kind!(type $kind $details)> {
                    kind!(read Query::$owner(self, $name), $kind $details)
                }
            )?)*
        }
    };
}

properties! {
    Platform;
    CL_PLATFORM_NAME: text();
    CL_PLATFORM_VENDOR: text();
    CL_PLATFORM_VERSION: text();
    CL_PLATFORM_NUMERIC_VERSION: version() => numeric_version;
    CL_PLATFORM_PROFILE: text() => profile;
    CL_PLATFORM_HOST_TIMER_RESOLUTION: number(u64, "ns") => host_timer_resolution;
    CL_PLATFORM_ICD_SUFFIX_KHR: text() => icd_suffix_khr;
    CL_PLATFORM_EXTENSIONS: words() => extensions;
    CL_PLATFORM_EXTENSIONS_WITH_VERSION: versions() => extensions_with_version;
}

properties! {
    Device;
    CL_DEVICE_NAME: text();
    CL_DEVICE_VENDOR: text();
    CL_DEVICE_VENDOR_ID: number(u32) => vendor_id;
    CL_DEVICE_TYPE: flags(TYPE);
    CL_DEVICE_VERSION: text();
    CL_DEVICE_NUMERIC_VERSION: version() => numeric_version;
    CL_DRIVER_VERSION: text();
    CL_DEVICE_OPENCL_C_VERSION: text() => opencl_c_version;
    CL_DEVICE_OPENCL_C_ALL_VERSIONS: versions() => opencl_c_all_versions;
    CL_DEVICE_OPENCL_C_FEATURES: versions() => opencl_c_features;
    CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED: text() => latest_conformance_version_passed;
    CL_DEVICE_PROFILE: text() => profile;
    CL_DEVICE_AVAILABLE: boolean() => available;
    CL_DEVICE_COMPILER_AVAILABLE: boolean() => compiler_available;
    CL_DEVICE_LINKER_AVAILABLE: boolean() => linker_available;

    CL_DEVICE_MAX_COMPUTE_UNITS: number(u32) => max_compute_units;
    CL_DEVICE_MAX_CLOCK_FREQUENCY: number(u32, "MHz") => max_clock_frequency;
    CL_DEVICE_PARTITION_MAX_SUB_DEVICES: number(u32) => partition_max_sub_devices;
    CL_DEVICE_PARTITION_PROPERTIES: partitions() => partition_properties;
    CL_DEVICE_PARTITION_AFFINITY_DOMAIN: flags(AFFINITY) => partition_affinity_domain;
    CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS: number(u32) => max_work_item_dimensions;
    CL_DEVICE_MAX_WORK_ITEM_SIZES: sizes();
    CL_DEVICE_MAX_WORK_GROUP_SIZE: number(usize);
    CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE: number(usize) => preferred_work_group_size_multiple;
    CL_DEVICE_MAX_NUM_SUB_GROUPS: number(u32) => max_num_sub_groups;
    CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS: boolean() => sub_group_independent_forward_progress;
    CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT: boolean() => non_uniform_work_group_support;
    CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT: boolean() => work_group_collective_functions_support;

    CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR: number(u32) => preferred_vector_width_char;
    CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT: number(u32) => preferred_vector_width_short;
    CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT: number(u32) => preferred_vector_width_int;
    CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG: number(u32) => preferred_vector_width_long;
    CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF: number(u32) => preferred_vector_width_half;
    CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT: number(u32) => preferred_vector_width_float;
    CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE: number(u32) => preferred_vector_width_double;
    CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR: number(u32) => native_vector_width_char;
    CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT: number(u32) => native_vector_width_short;
    CL_DEVICE_NATIVE_VECTOR_WIDTH_INT: number(u32) => native_vector_width_int;
    CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG: number(u32) => native_vector_width_long;
    CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF: number(u32) => native_vector_width_half;
    CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT: number(u32) => native_vector_width_float;
    CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE: number(u32) => native_vector_width_double;
    CL_DEVICE_HALF_FP_CONFIG: flags(FP) => half_fp_config;
    CL_DEVICE_SINGLE_FP_CONFIG: flags(FP) => single_fp_config;
    CL_DEVICE_DOUBLE_FP_CONFIG: flags(FP) => double_fp_config;

    CL_DEVICE_ADDRESS_BITS: number(u32) => address_bits;
    CL_DEVICE_ENDIAN_LITTLE: boolean() => endian_little;
    CL_DEVICE_GLOBAL_MEM_SIZE: bytes(u64);
    CL_DEVICE_MAX_MEM_ALLOC_SIZE: bytes(u64);
    CL_DEVICE_ERROR_CORRECTION_SUPPORT: boolean() => error_correction_support;
    CL_DEVICE_HOST_UNIFIED_MEMORY: boolean() => host_unified_memory;
    CL_DEVICE_SVM_CAPABILITIES: flags(SVM) => svm_capabilities;
    CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE: bytes(u32) => min_data_type_align_size;
    CL_DEVICE_MEM_BASE_ADDR_ALIGN: number(u32, "bits");
    CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT: bytes(u32) => preferred_platform_atomic_alignment;
    CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT: bytes(u32) => preferred_global_atomic_alignment;
    CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT: bytes(u32) => preferred_local_atomic_alignment;
    CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES: flags(ATOMIC) => atomic_memory_capabilities;
    CL_DEVICE_ATOMIC_FENCE_CAPABILITIES: flags(ATOMIC) => atomic_fence_capabilities;
    CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE: bytes(usize) => max_global_variable_size;
    CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE: bytes(usize) => global_variable_preferred_total_size;
    CL_DEVICE_GLOBAL_MEM_CACHE_TYPE: choice(CACHE_TYPE) => global_mem_cache_type;
    CL_DEVICE_GLOBAL_MEM_CACHE_SIZE: bytes(u64) => global_mem_cache_size;
    CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE: bytes(u32) => global_mem_cacheline_size;
    CL_DEVICE_LOCAL_MEM_TYPE: choice(LOCAL_TYPE) => local_mem_type;
    CL_DEVICE_LOCAL_MEM_SIZE: bytes(u64);
    CL_DEVICE_MAX_CONSTANT_ARGS: number(u32) => max_constant_args;
    CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE: bytes(u64) => max_constant_buffer_size;
    CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT: boolean() => generic_address_space_support;
    CL_DEVICE_MAX_PARAMETER_SIZE: bytes(usize) => max_parameter_size;

    CL_DEVICE_IMAGE_SUPPORT: boolean();
    CL_DEVICE_MAX_SAMPLERS: number(u32) => max_samplers;
    CL_DEVICE_IMAGE_MAX_BUFFER_SIZE: number(usize, "pixels") => image_max_buffer_size;
    CL_DEVICE_IMAGE_MAX_ARRAY_SIZE: number(usize) => image_max_array_size;
    CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT: number(u32, "pixels") => image_base_address_alignment;
    CL_DEVICE_IMAGE_PITCH_ALIGNMENT: number(u32, "pixels") => image_pitch_alignment;
    CL_DEVICE_IMAGE2D_MAX_WIDTH: number(usize, "pixels") => image2d_max_width;
    CL_DEVICE_IMAGE2D_MAX_HEIGHT: number(usize, "pixels") => image2d_max_height;
    CL_DEVICE_IMAGE3D_MAX_WIDTH: number(usize, "pixels") => image3d_max_width;
    CL_DEVICE_IMAGE3D_MAX_HEIGHT: number(usize, "pixels") => image3d_max_height;
    CL_DEVICE_IMAGE3D_MAX_DEPTH: number(usize, "pixels") => image3d_max_depth;
    CL_DEVICE_MAX_READ_IMAGE_ARGS: number(u32) => max_read_image_args;
    CL_DEVICE_MAX_WRITE_IMAGE_ARGS: number(u32) => max_write_image_args;
    CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS: number(u32) => max_read_write_image_args;

    CL_DEVICE_PIPE_SUPPORT: boolean() => pipe_support;
    CL_DEVICE_MAX_PIPE_ARGS: number(u32) => max_pipe_args;
    CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS: number(u32) => pipe_max_active_reservations;
    CL_DEVICE_PIPE_MAX_PACKET_SIZE: bytes(u32) => pipe_max_packet_size;

    CL_DEVICE_QUEUE_PROPERTIES: flags(QUEUE) => queue_properties;
    CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES: flags(ENQUEUE) => device_enqueue_capabilities;
    CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES: flags(QUEUE) => queue_on_device_properties;
    CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE: bytes(u32) => queue_on_device_preferred_size;
    CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE: bytes(u32) => queue_on_device_max_size;
    CL_DEVICE_MAX_ON_DEVICE_QUEUES: number(u32) => max_on_device_queues;
    CL_DEVICE_MAX_ON_DEVICE_EVENTS: number(u32) => max_on_device_events;
    CL_DEVICE_PREFERRED_INTEROP_USER_SYNC: boolean() => preferred_interop_user_sync;
    CL_DEVICE_PROFILING_TIMER_RESOLUTION: number(usize, "ns") => profiling_timer_resolution;
    CL_DEVICE_EXECUTION_CAPABILITIES: flags(EXECUTION) => execution_capabilities;
    CL_DEVICE_PRINTF_BUFFER_SIZE: bytes(usize) => printf_buffer_size;

    CL_DEVICE_IL_VERSION: words() => il_version;
    CL_DEVICE_ILS_WITH_VERSION: versions() => ils_with_version;
    CL_DEVICE_BUILT_IN_KERNELS: words() => built_in_kernels;
    CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION: versions() => built_in_kernels_with_version;
    CL_DEVICE_EXTENSIONS: words();
    CL_DEVICE_EXTENSIONS_WITH_VERSION: versions() => extensions_with_version;

    CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV: number(u32) => compute_capability_major_nv;
    CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV: number(u32) => compute_capability_minor_nv;
    CL_DEVICE_WARP_SIZE_NV: number(u32) => warp_size_nv;
}

const TYPE: BitNames = &[
    "CL_DEVICE_TYPE_DEFAULT",
    "CL_DEVICE_TYPE_CPU",
    "CL_DEVICE_TYPE_GPU",
    "CL_DEVICE_TYPE_ACCELERATOR",
    "CL_DEVICE_TYPE_CUSTOM",
];
const AFFINITY: BitNames = &[
    "CL_DEVICE_AFFINITY_DOMAIN_NUMA",
    "CL_DEVICE_AFFINITY_DOMAIN_L4_CACHE",
    "CL_DEVICE_AFFINITY_DOMAIN_L3_CACHE",
    "CL_DEVICE_AFFINITY_DOMAIN_L2_CACHE",
    "CL_DEVICE_AFFINITY_DOMAIN_L1_CACHE",
    "CL_DEVICE_AFFINITY_DOMAIN_NEXT_PARTITIONABLE",
];
const FP: BitNames = &[
    "CL_FP_DENORM",
    "CL_FP_INF_NAN",
    "CL_FP_ROUND_TO_NEAREST",
    "CL_FP_ROUND_TO_ZERO",
    "CL_FP_ROUND_TO_INF",
    "CL_FP_FMA",
    "CL_FP_SOFT_FLOAT",
    "CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT",
];
const SVM: BitNames = &[
    "CL_DEVICE_SVM_COARSE_GRAIN_BUFFER",
    "CL_DEVICE_SVM_FINE_GRAIN_BUFFER",
    "CL_DEVICE_SVM_FINE_GRAIN_SYSTEM",
    "CL_DEVICE_SVM_ATOMICS",
];
const ATOMIC: BitNames = &[
    "CL_DEVICE_ATOMIC_ORDER_RELAXED",
    "CL_DEVICE_ATOMIC_ORDER_ACQ_REL",
    "CL_DEVICE_ATOMIC_ORDER_SEQ_CST",
    "CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM",
    "CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP",
    "CL_DEVICE_ATOMIC_SCOPE_DEVICE",
    "CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES",
];
const QUEUE: BitNames = &[
    "CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE",
    "CL_QUEUE_PROFILING_ENABLE",
    "CL_QUEUE_ON_DEVICE",
    "CL_QUEUE_ON_DEVICE_DEFAULT",
];
const ENQUEUE: BitNames = &[
    "CL_DEVICE_QUEUE_SUPPORTED",
    "CL_DEVICE_QUEUE_REPLACEABLE_DEFAULT",
];
const EXECUTION: BitNames = &["CL_EXEC_KERNEL", "CL_EXEC_NATIVE_KERNEL"];
const CACHE_TYPE: &[&str] = &["CL_NONE", "CL_READ_ONLY_CACHE", "CL_READ_WRITE_CACHE"];
const LOCAL_TYPE: &[&str] = &["CL_NONE", "CL_LOCAL", "CL_GLOBAL"];

/// The name that OpenCL 1.2 has for it.
const CL_DEVICE_QUEUE_PROPERTIES: u32 = CL_DEVICE_QUEUE_ON_HOST_PROPERTIES;
