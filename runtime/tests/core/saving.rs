//! The cache across processes: however the first one ends, the next one works.

use std::{mem, process, sync::Mutex};

use clbake::{Context, Program, args};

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
fn a_leaked_program_and_an_exit_from_another_thread_lose_nothing() {
    let child = child!(|| {
        let program = load()?;
        mem::forget(program.clone());
        report(&outcome(&program)?);
        std::thread::spawn(|| process::exit(0)).join().unwrap()
    });
    assert_eq!([child.run(), child.run()], [MISS, HIT]);
}

#[test]
fn a_launch_that_is_never_waited_for_is_enough_to_hit() {
    thread_local! {
        static CONTEXT: Context = Context::new().unwrap();
    }
    let child = child!(|| CONTEXT.with(|context| {
        let program = Program::from_source(context, SOURCE)?;
        let mut out = context.zeros::<i32>(1)?;
        // SAFETY: the one work-item writes the one element.
        unsafe { program.kernel("answer")?.launch(1, args![&mut out])? };
        Ok(program.origin().kind().to_string())
    }));
    assert_eq!([child.run(), child.run()], ["source", "cache"]);
}

#[cfg(target_os = "linux")]
#[test]
fn the_cache_starts_no_thread() {
    let child = child!(|| {
        let threads = || std::fs::read_dir("/proc/self/task").unwrap().count();
        let context = crate::answer::context();
        outcome(&Program::from_source(&context, SOURCE)?)?;
        context.set_cache(Some(clbake::Cache::from_env()?));
        let before = threads();
        let program = Program::from_source(&context, SOURCE)?;
        assert_eq!(threads(), before);
        outcome(&program)?;
        Ok(format!("{} saved", files("cache".as_ref()).len()))
    });
    assert_eq!(child.run(), "1 saved");
}

/// The second run takes the program from the cache, and PoCL compiles it again for the new size.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[test]
fn an_exit_just_after_a_launch_is_clean() {
    /// Being registered first, it runs after the destructors of the driver's compiler, and gives a
    /// thread that is still compiling the time to trip over them.
    extern "C" fn linger() {
        std::thread::sleep(std::time::Duration::from_millis(700));
    }
    let child = child!(|| {
        // SAFETY: `linger` does not unwind.
        unsafe { libc::atexit(linger) };
        let program = load()?;
        let size = 1 + 6 * usize::from(program.origin().kind() == clbake::OriginKind::Cache);
        let mut out = program.context().upload(&[0i32; 7])?;
        let range = clbake::Range::new(size).local(size);
        report(&program.origin().kind().to_string());
        // SAFETY: there is an element for each work-item.
        unsafe { program.kernel("answer")?.launch(range, args![&mut out])? };
        if std::env::var_os("WAIT").is_some() {
            out.to_vec()?;
        }
        process::exit(0)
    });
    let run = |folder, wait: &[_]| {
        let folder = child.path(folder);
        child.run_with(&[&[("POCL_CACHE_DIR", folder.to_str().unwrap())], wait].concat())
    };
    assert_eq!(run("first", &[]), "source");
    run("second", &[("WAIT", "1")]);
    assert_eq!(run("third", &[]), "cache");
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
    let forced = child.run_with(&[("CLBAKE_FROM_SOURCE", "1")]);
    assert_eq!(forced, "42 from source (CLBAKE_FROM_SOURCE is set)");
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
