//! Any bytes are refused, or are a job that can be written again.

#![no_main]

use clbake_bundle::{Job, seal};
use clbake_frontend::LineMap;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut file = bytes.to_vec();
    seal(&mut file);
    let Ok(job) = Job::parse(&file) else {
        return;
    };
    for build in job.tasks.iter().flat_map(|task| &task.builds) {
        if let Some(lines) = LineMap::decode(&build.lines) {
            for line in [0, 1, 2, 1000, u32::MAX] {
                std::hint::black_box(lines.resolve("<source>", line));
            }
        }
    }
    // Writing sorts, so only the second copy has to equal the first.
    let written = job.to_bytes().unwrap();
    let again = Job::parse(&written).unwrap();
    assert_eq!(again.tasks.len(), job.tasks.len());
    assert_eq!(again.to_bytes().unwrap(), written);
});
