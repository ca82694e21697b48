//! The cache across processes: however the first one ends, the next one works.

use std::{env, mem, process, sync::Mutex};

use clbake::{Cache, Context, Program};

use crate::{
    answer::{SOURCE, outcome},
    child::{assert_has, files, report, reported},
};

const MISS: &str = "42 from source (not in the cache)";
const HIT: &str = "42 from cache";

fn load() -> clbake::Result<Program> {
    Program::from_source(&Context::new()?, SOURCE)
}

#[test]
fn a_short_lived_program_hits_on_its_second_run() {
    let child = child!(|| outcome(&load()?));
    assert_eq!([child.run(), child.run()], [MISS, HIT]);
}

#[test]
fn a_program_that_is_leaked_and_never_launched_hits_too() {
    let child = child!(|| {
        let program = load()?;
        mem::forget(program.clone());
        Ok(program.origin().to_string())
    });
    assert_eq!(
        [child.run(), child.run()],
        ["source (not in the cache)", "cache"]
    );
}

#[test]
fn an_exit_from_another_thread_is_clean_and_flush_saves_before_it() {
    let child = child!(|| {
        let program = load()?;
        report(&outcome(&program)?);
        if env::var_os("FLUSH").is_some() {
            Cache::flush();
        }
        process::exit(0)
    });
    assert_eq!(child.run(), MISS);
    Cache::new(child.path("cache")).clear().unwrap();
    assert_eq!(
        [child.run_with(&[("FLUSH", "1")]), child.run()],
        [MISS, HIT]
    );
}

#[test]
fn sixteen_processes_at_once_leave_one_entry() {
    let child = child!(|| outcome(&load()?));
    for expected in ["42 from ", HIT] {
        let running = [(); 16].map(|()| child.command(&[]).spawn().unwrap());
        for process in running {
            let outcome = reported(&process.wait_with_output().unwrap());
            assert!(outcome == MISS || outcome == HIT, "{outcome}");
            assert_has(outcome, expected);
        }
        assert_eq!(files(&child.path("cache")).len(), 1);
    }
}

#[test]
fn variables_turn_the_cache_off_or_bound_it() {
    let child = child!(|| outcome(&load()?));
    for (name, value, why) in [
        ("CLBAKE_NO_CACHE", "1", "no cache: CLBAKE_NO_CACHE is set"),
        (
            "CLBAKE_CACHE_LIMIT",
            "lots",
            "no cache: CLBAKE_CACHE_LIMIT=lots is not a size such as 500M or 2G",
        ),
        ("CLBAKE_CACHE_LIMIT", "0", "not in the cache"),
    ] {
        assert_eq!(
            child.run_with(&[(name, value)]),
            format!("42 from source ({why})")
        );
        assert!(files(&child.path("cache")).is_empty());
    }
    assert_eq!(
        child.run_with(&[("CLBAKE_NO_CACHE", "0"), ("CLBAKE_CACHE_LIMIT", "5 m")]),
        MISS
    );
    assert_eq!(child.run(), HIT);
    let insisting = child.run_with(&[("CLBAKE_FROM_SOURCE", "1")]);
    assert_eq!(insisting, "42 from source (CLBAKE_FROM_SOURCE is set)");
}

#[cfg(target_os = "linux")]
#[test]
fn the_default_folder_is_the_users_and_there_may_be_none() {
    let child = child!(|| outcome(&load()?));
    let (home, xdg, pocl) = (child.path("home"), child.path("xdg"), child.path("pocl"));
    let child = child.set("POCL_CACHE_DIR", pocl);
    let child = child
        .unset("CLBAKE_CACHE_DIR")
        .unset("HOME")
        .unset("XDG_CACHE_HOME");
    assert_has(
        child.run(),
        "42 from source (no cache: the user has no cache folder",
    );

    child.run_with(&[
        ("HOME", home.to_str().unwrap()),
        ("XDG_CACHE_HOME", "relative"),
    ]);
    assert_eq!(files(&home.join(".cache/clbake")).len(), 1);
    child.run_with(&[("XDG_CACHE_HOME", xdg.to_str().unwrap())]);
    assert_eq!(files(&xdg.join("clbake")).len(), 1);
}

#[test]
fn the_origin_goes_to_the_log() {
    struct Recorder(Mutex<Vec<String>>);

    impl log::Log for Recorder {
        fn enabled(&self, _: &log::Metadata<'_>) -> bool {
            true
        }
        fn log(&self, record: &log::Record<'_>) {
            let line = format!("{} {} {}", record.level(), record.target(), record.args());
            self.0.lock().unwrap().push(line);
        }
        fn flush(&self) {}
    }

    static RECORDER: Recorder = Recorder(Mutex::new(Vec::new()));
    let child = child!(|| {
        let context = Context::new()?;
        log::set_logger(&RECORDER).unwrap();
        log::set_max_level(log::LevelFilter::Info);
        Program::from_source(&context, SOURCE)?;
        Ok(RECORDER.0.lock().unwrap().join("\n"))
    });
    assert_eq!(
        child.run(),
        "INFO clbake program: source (not in the cache)"
    );
}
