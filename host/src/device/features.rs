//! Extensions and optional features, under the names of their macros in OpenCL C.

use super::Device;

/// The features of OpenCL C 3.0 that every device of OpenCL 2.x has, which has no list of them.
const MANDATORY_IN_2: [&str; 10] = [
    "__opencl_c_atomic_order_acq_rel",
    "__opencl_c_atomic_order_seq_cst",
    "__opencl_c_atomic_scope_all_devices",
    "__opencl_c_atomic_scope_device",
    "__opencl_c_device_enqueue",
    "__opencl_c_generic_address_space",
    "__opencl_c_pipes",
    "__opencl_c_program_scope_global_variables",
    "__opencl_c_read_write_images",
    "__opencl_c_work_group_collective_functions",
];

impl Device {
    /// Whether the device has an extension, such as `cl_khr_fp64`, or a feature of OpenCL C, such as
    /// `__opencl_c_images`. This is the test that `requires` makes. A feature counts if the device
    /// lists it, as from OpenCL 3.0, or if it follows from the device's version and extensions.
    pub fn supports(&self, name: &str) -> bool {
        if !name.starts_with("__opencl_c_") {
            return self.has_extension(name);
        }
        let listed = self.opencl_c_features().unwrap_or_default();
        if listed.iter().any(|(feature, _)| feature == name) {
            return true;
        }
        // Oclgrind 21.10 answers with a list that lacks what it has.
        match name {
            "__opencl_c_fp64" => self.has_extension("cl_khr_fp64"),
            "__opencl_c_3d_image_writes" => self.has_extension("cl_khr_3d_image_writes"),
            "__opencl_c_subgroups" => self.has_extension("cl_khr_subgroups"),
            "__opencl_c_images" => self.image_support(),
            "__opencl_c_read_write_images" if !self.image_support() => false,
            "__opencl_c_int64" if self.profile().as_deref() == Some("EMBEDDED_PROFILE") => {
                self.has_extension("cles_khr_int64")
            }
            "__opencl_c_int64" => true,
            _ => self.opencl_version().major == 2 && MANDATORY_IN_2.contains(&name),
        }
    }
}
