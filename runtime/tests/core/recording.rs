//! The records for `cargo clbake profile`, as each driver gives them. `cli/tests` has the command.

use std::fs;

use clbake::{Context, Program, Queue};

use crate::{
    answer::{SOURCE, run},
    child::files,
};

#[test]
fn every_command_is_recorded_with_its_times_if_the_driver_has_any() {
    let child = child!(|| {
        let context = Context::new()?;
        let program = Program::builder().source(SOURCE).name("quiz").no_cache();
        let program = program.build(&context)?;
        for _ in 0..3 {
            run(&program)?;
        }
        let mut data = context.zeros(1000)?.on(&Queue::profiled(&context)?)?;
        let write = data.write_async(vec![1u8; 1000])?;
        let has_times = write.event().profile().is_ok();
        write.wait()?;
        Ok(has_times.to_string())
    });
    let folder = child.path("records");
    fs::create_dir(&folder).unwrap();
    let has_times = child.run_with(&[("CLBAKE_PROFILE_DIR", folder.to_str().unwrap())]) == "true";

    let text = fs::read_to_string(&files(&folder)[0]).unwrap();
    let records = Vec::from_iter(text.lines().map(|line| Vec::from_iter(line.split('\t'))));
    let count = |start: &[&str]| {
        let matching = records.iter().filter(|fields| fields.starts_with(start));
        matching.count()
    };
    assert_eq!(count(&["load", "quiz"]), 1, "{text}");
    assert_eq!(count(&["kernel", "1", "quiz::answer"]), 3, "{text}");
    assert_eq!(count(&["transfer", "1", "read", "4"]), 3, "{text}");
    assert_eq!(count(&["transfer", "2", "write", "1000"]), 1, "{text}");

    let load = records.iter().find(|fields| fields[0] == "load").unwrap();
    let loaded: i128 = load[3].parse().unwrap();
    for fields in records.iter().filter(|fields| fields[0] == "kernel") {
        let times = Vec::from_iter(fields[4..].iter().map(|time| time.parse::<i128>().unwrap()));
        assert_eq!(!times.is_empty(), has_times, "{text}");
        if let [start, end, offset] = times[..] {
            assert!(start <= end && loaded <= end + offset, "{text}");
        }
    }
}
