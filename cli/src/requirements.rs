//! Which of the extensions and features that a program `requires` a target lacks.
//!
//! A device is asked. An offline compiler says it by the macros that it defines, so its source gets
//! a test of each, and no table of targets has to be kept true.

use clbake::Device;

/// What a target lacks if it cannot build the winner of another device.
pub(crate) const FOR_WINNER: &str = "what this winner needs";

/// Starts the `#error` for a macro that is not defined.
const MARK: &str = "clbake_target_lacks_";

/// Macros that mean the same, of which each version of OpenCL C may have only one.
const SYNONYMS: [[&str; 2]; 4] = [
    ["__opencl_c_fp64", "cl_khr_fp64"],
    ["__opencl_c_images", "__IMAGE_SUPPORT__"],
    ["__opencl_c_3d_image_writes", "cl_khr_3d_image_writes"],
    ["__opencl_c_subgroups", "cl_khr_subgroups"],
];

/// Those of `requires` that `device` lacks.
pub(crate) fn lacked_by_device(device: &Device, requires: &[String]) -> Vec<String> {
    let lacked = requires.iter().filter(|name| !device.supports(name));
    lacked.cloned().collect()
}

/// `source`, made to fail in a way that [`lacked_by_compiler`] recognises.
pub(crate) fn with_tests(source: &str, requires: &[String]) -> String {
    let test = |name: &String| {
        let synonym = SYNONYMS.iter().find(|[feature, _]| feature == name);
        let synonym = synonym.map_or(name.as_str(), |[_, other]| other);
        format!("#if !defined({name}) && !defined({synonym})\n#error {MARK}{name}.\n#endif\n")
    };
    String::from_iter(requires.iter().map(test)) + source
}

/// Those of `requires` that the log of a failed build of [`with_tests`] says are lacking.
pub(crate) fn lacked_by_compiler(log: &str, requires: &[String]) -> Vec<String> {
    let lacked = requires
        .iter()
        .filter(|name| log.contains(&format!("{MARK}{name}.")));
    lacked.cloned().collect()
}

/// Why a target is skipped: `lacks cl_khr_fp64`.
pub(crate) fn reason(lacked: &[String]) -> String {
    crate::ui::printable(&format!("lacks {}", lacked.join(", ")))
}
