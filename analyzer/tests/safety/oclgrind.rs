//! Runs a test in a process whose only driver is Oclgrind, and reads what that finds.

use std::{cell::RefCell, env, fs::File, io::Read, process::Command};

use opencl3::{
    command_queue::CommandQueue,
    context::Context,
    device::{CL_DEVICE_TYPE_ALL, Device},
    platform::get_platforms,
};

const LIBRARY: &str = "/usr/lib/oclgrind/liboclgrind-rt-icd.so";
const LOG: &str = "OCLGRIND_LOG";

pub struct Oclgrind {
    pub queue: CommandQueue,
    pub context: Context,
    log: RefCell<File>,
}

impl Oclgrind {
    /// What it has found since the last call.
    pub fn findings(&self) -> String {
        let mut text = String::new();
        self.log.borrow_mut().read_to_string(&mut text).unwrap();
        text
    }
}

/// Runs `body`, which is the test `name`.
pub fn run(name: &str, body: impl FnOnce(&Oclgrind)) {
    let Some(log) = env::var_os(LOG) else {
        let log = tempfile::NamedTempFile::new().unwrap();
        let output = Command::new(env::current_exe().unwrap())
            .args([name, "--exact", "--nocapture"])
            .env("OCL_ICD_VENDORS", LIBRARY)
            .env_remove("OCL_ICD_FILENAMES")
            .env(LOG, log.path())
            .env("OCLGRIND_MAX_ERRORS", i32::MAX.to_string())
            // Work-items then run in a fixed order, so a data race has one result.
            .env("OCLGRIND_NUM_THREADS", "1")
            .output()
            .unwrap();
        let [out, errors] =
            [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
        println!("{out}");
        let errors = &errors[errors.rfind("CLBAKE_TEST_SEED").unwrap_or(0)..];
        return assert!(out.contains("1 passed"), "{}\n{errors}", output.status);
    };
    let platforms = get_platforms().expect("install the Debian package `oclgrind`");
    assert_eq!(platforms[0].name().unwrap(), "Oclgrind");
    let device = Device::new(platforms[0].get_devices(CL_DEVICE_TYPE_ALL).unwrap()[0]);
    let context = Context::from_device(&device).unwrap();
    body(&Oclgrind {
        queue: CommandQueue::create_default(&context, 0).unwrap(),
        context,
        log: File::open(log).unwrap().into(),
    });
}
