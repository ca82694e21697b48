//! Puts a child on the fake driver.

use std::{
    env::{self, consts},
    path::PathBuf,
};

use crate::child::Child;

/// Cargo builds it beside the test.
pub fn library() -> PathBuf {
    let name = format!(
        "{}clbake_test_driver{}",
        consts::DLL_PREFIX,
        consts::DLL_SUFFIX
    );
    env::current_exe().unwrap().with_file_name(name)
}

impl Child {
    /// See the crate `clbake-test-driver` for what `platforms` holds.
    pub fn on_fake(self, platforms: &str) -> Self {
        self.set("OPENCL_DYLIB_PATH", library())
            .set("TEST_DRIVER_PLATFORMS", platforms)
            .unset("CLBAKE_DEVICE")
    }
}
