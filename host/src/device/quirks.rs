//! The faults and habits of drivers that clbake works around, worked out once for each device.
//!
//! This is the only file that tells drivers apart by name. Other code asks for a behaviour. To add
//! one, give [`Quirks`] a field that is named for what the driver does, note the driver and version
//! that it was seen in, set it in [`Quirks::of`], and list it in `docs/drivers.md`.

use opencl3::device::{CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_GPU};

use super::{Platform, Version};

/// How one device's driver departs from what the OpenCL specification leads one to expect.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Quirks {
    // Devices and threads.
    /// It checks kernels instead of running them at speed, whatever type it claims (Oclgrind).
    pub is_simulator: bool,
    /// It crashes when two threads call it at once, even on separate queues (Oclgrind 21.10).
    pub crashes_on_concurrent_calls: bool,
    /// It runs a command inside the call that enqueues it, and deadlocks if the command has to wait
    /// for an event (the `basic` device of PoCL 3.1).
    pub runs_commands_on_caller: bool,
    /// In a child that was forked after the driver had started, it hangs (PoCL 3.1 and 7.1, rusticl
    /// 22.3) or crashes (NVIDIA 580).
    pub fails_after_fork: bool,
    /// It makes no callback for a command that fails (PoCL 3.1, rusticl 22.3).
    pub skips_callbacks_on_failure: bool,
    /// After a wait, the events of earlier commands may still say that those are only submitted
    /// (rusticl 22.3; mended in 24).
    pub completes_events_late: bool,
    /// Its profiling times count ticks of 125/3 ns, not nanoseconds (Apple's driver on its own GPUs;
    /// tinygrad scales them so).
    pub profiles_in_ticks: bool,
    /// It frees a sub-device that its own threads and objects still use. A context holds no reference to
    /// one (PoCL 3.1), nor do the parts that it was divided into (PoCL before 5, by its source).
    pub frees_sub_devices_early: bool,

    // Programs and binaries.
    /// It builds one program at a time in a process, and has a cache that processes share (NVIDIA 580,
    /// PoCL 3.1).
    pub builds_one_at_a_time: bool,
    /// Its binaries are PTX, and it takes cubins too (NVIDIA's own driver; PoCL and Mesa also drive
    /// NVIDIA's GPUs, and take neither).
    pub binary_is_ptx: bool,
    /// Its binaries are archives of LLVM IR and machine code (PoCL 3 to 7 on a CPU).
    pub binary_is_pocl_archive: bool,
    /// Its binaries hold the path of the working folder (Oclgrind 21.10).
    pub binary_names_working_folder: bool,
    /// Its binaries use the processor's vector extensions, which the device's name does not show
    /// (Intel's CPU runtime 2026.2).
    pub name_hides_instruction_set: bool,
    /// One device name covers several chips, which only `CL_DEVICE_IP_VERSION_INTEL` tells apart
    /// (Intel's GPU driver).
    pub name_hides_chip: bool,
    /// Asking for a binary makes it compile every kernel, and holds up launches meanwhile (PoCL 3.1
    /// and 7.1).
    pub compiles_all_kernels_for_binary: bool,
    /// It aborts when asked for a binary after its cache folder was deleted (PoCL 3.1 and 7.1).
    pub aborts_without_cache_folder: bool,
    /// It runs `ld` to make machine code, and aborts if there is none (PoCL before 7, on a CPU).
    pub aborts_without_linker: bool,
    /// It names a file after each kernel, and aborts if the name is too long for that (PoCL before 4,
    /// on a CPU).
    pub aborts_on_long_kernel_names: bool,
    /// It gives each unit the oldest version of SPIR-V that can hold it, and cannot link two versions
    /// (rusticl 22.3).
    pub links_one_spirv_version_only: bool,
    /// Its headers declare the image functions only under a macro of OpenCL C 3.0 (PoCL 7.1).
    pub hides_image_functions: bool,

    // Launches.
    /// It compiles a kernel again for each new shape of launch. If that fails, only the launch's
    /// event says so (PoCL 7.1; 3.1 aborts).
    pub compiles_each_shape: bool,
    /// It aborts if it makes or picks other machine code for a kernel that is running (PoCL before 6,
    /// on a CPU).
    pub aborts_on_overlapping_launches: bool,
    /// It knows images and samplers by the name of their type. Behind a typedef, an image reads as
    /// zeros and a sampler crashes (PoCL 3.1 and 7.1).
    pub misses_images_behind_typedefs: bool,
    /// It runs larger work-groups than `CL_KERNEL_WORK_GROUP_SIZE`, as long as their registers fit
    /// (NVIDIA 580).
    pub understates_kernel_group_limit: bool,
    /// It reports 64 address bits, and aborts at 2³² work-items or more (rusticl 22.3; mended in 24).
    pub counts_items_in_32_bits: bool,
    /// Without a local size, it cuts each global size down to 32 bits (AMD's ROCm 6.2, by its source).
    pub truncates_global_sizes: bool,
    /// It refuses a struct that is passed by value if that has padding or an array of arrays, because it
    /// expects another size (rusticl 22.3).
    pub miscounts_struct_sizes: bool,
    /// Past 2³² work-groups, it silently runs the first ones again (PoCL 3.1 and 7.1).
    pub counts_groups_in_32_bits: bool,

    // Memory.
    /// A fill of bytes hangs at a size of 2 GiB, and fails past that offset. Copies are right at any
    /// size (NVIDIA 580).
    pub overflows_in_large_fills: bool,
    /// A fill of a buffer is unreliable unless it is asked for an event (Apple; GROMACS works around it
    /// so).
    pub needs_event_for_fill: bool,
    /// It walks a buffer's sub-buffers without a lock at each enqueue, while its own threads may be
    /// freeing one (PoCL 7.1).
    pub races_on_freed_sub_buffers: bool,
    /// It crashes unless sub-buffers that overlap are freed in the reverse order of their first uses
    /// (NVIDIA 580).
    pub needs_sub_buffers_freed_in_order: bool,
    /// A copy between a buffer and an array of 1D images fails, and any later command may get the
    /// error (NVIDIA 580).
    pub fails_copies_of_1d_image_arrays: bool,
    /// While a launch waits, it holds a reference to the buffer under an image but not to the image
    /// (PoCL 3.1).
    pub frees_buffer_images_early: bool,
}

/// What a device says of itself, as far as its quirks depend on it.
pub(super) struct Description<'a> {
    pub(super) platform: &'a Platform,
    pub(super) type_bits: u64,
    pub(super) name: &'a str,
    pub(super) driver_version: &'a str,
}

#[derive(Clone, Copy)]
enum Driver {
    Amd,
    Apple,
    Intel,
    Nvidia,
    Oclgrind,
    Pocl,
    Rusticl,
    Other,
}

impl Driver {
    fn of(platform: &Platform) -> Self {
        match platform.name() {
            "AMD Accelerated Parallel Processing" => Self::Amd,
            "Apple" => Self::Apple,
            "NVIDIA CUDA" => Self::Nvidia,
            "Oclgrind" => Self::Oclgrind,
            "Portable Computing Language" => Self::Pocl,
            "rusticl" => Self::Rusticl,
            _ if platform.vendor().contains("Intel") => Self::Intel,
            _ => Self::Other,
        }
    }
}

impl Quirks {
    pub(super) fn of(device: &Description<'_>) -> Self {
        let is_cpu = device.type_bits & CL_DEVICE_TYPE_CPU != 0;
        let is_gpu = device.type_bits & CL_DEVICE_TYPE_GPU != 0;
        let version = Version::find(device.driver_version);
        // A version that cannot be read counts as a new one.
        let is_before = |major| version.is_some_and(|version| version.major < major);
        let none = Self::default();
        match Driver::of(device.platform) {
            Driver::Amd => Self {
                truncates_global_sizes: true,
                ..none
            },
            Driver::Apple => Self {
                profiles_in_ticks: is_gpu && device.name.starts_with("Apple"),
                needs_event_for_fill: true,
                ..none
            },
            Driver::Intel => Self {
                name_hides_chip: is_gpu,
                name_hides_instruction_set: is_cpu,
                ..none
            },
            Driver::Nvidia => Self {
                fails_after_fork: true,
                builds_one_at_a_time: true,
                binary_is_ptx: true,
                overflows_in_large_fills: true,
                understates_kernel_group_limit: true,
                needs_sub_buffers_freed_in_order: true,
                fails_copies_of_1d_image_arrays: true,
                ..none
            },
            Driver::Oclgrind => Self {
                is_simulator: true,
                crashes_on_concurrent_calls: true,
                binary_names_working_folder: true,
                ..none
            },
            Driver::Pocl => Self {
                runs_commands_on_caller: device.name.starts_with("basic"),
                fails_after_fork: !device.name.starts_with("basic"),
                frees_sub_devices_early: is_before(5),
                builds_one_at_a_time: true,
                binary_is_pocl_archive: is_cpu,
                aborts_on_long_kernel_names: is_cpu && is_before(4),
                compiles_all_kernels_for_binary: true,
                aborts_without_cache_folder: true,
                aborts_without_linker: cfg!(unix) && is_cpu && is_before(7),
                hides_image_functions: !is_before(7),
                compiles_each_shape: true,
                skips_callbacks_on_failure: is_before(7),
                aborts_on_overlapping_launches: is_cpu && is_before(6),
                misses_images_behind_typedefs: true,
                counts_groups_in_32_bits: true,
                races_on_freed_sub_buffers: !is_before(7),
                frees_buffer_images_early: true,
                ..none
            },
            Driver::Rusticl => Self {
                fails_after_fork: true,
                completes_events_late: is_before(24),
                counts_items_in_32_bits: is_before(24),
                miscounts_struct_sizes: true,
                links_one_spirv_version_only: true,
                skips_callbacks_on_failure: true,
                ..none
            },
            Driver::Other => none,
        }
    }
}

/// Whether the platform keeps a whole work-group's private memory on the stack of a thread that it
/// starts when its devices are listed, and does not check that it fits (PoCL 3.1 and 7.1).
pub(super) fn needs_large_stacks(platform: &Platform) -> bool {
    matches!(Driver::of(platform), Driver::Pocl)
}

/// What commonly makes this platform list no device, if that is known.
pub(super) fn why_no_device(platform: &Platform) -> Option<&'static str> {
    match Driver::of(platform) {
        Driver::Nvidia if platform.is_inherited() => Some(
            "it lists none in a child that `fork` made after it had started; fork before the first \
             use of OpenCL",
        ),
        Driver::Pocl => {
            Some("PoCL lists none if it cannot create its cache folder; set POCL_CACHE_DIR")
        }
        Driver::Rusticl => {
            Some("set RUSTICL_ENABLE to a Mesa driver, such as llvmpipe, iris or radeonsi")
        }
        _ => None,
    }
}
