//! Launches that are accepted and then fail.

use std::process::Command;
use std::{env, fs};

use clbake::{Context, ErrorKind, Range, Result, args};

use crate::{assert_contains, build};

const TEST: &str = "failure::a_launch_that_fails_never_looks_like_success";
const IN_CHILD: &str = "CLBAKE_TEST_WITHOUT_LINKER";

/// PoCL runs `ld` for each new local size. Here `ld` goes missing after the first launch, in a
/// process of its own. Other drivers need none, and must give the right result.
#[cfg_attr(
    not(unix),
    ignore = "only on Unix does `PATH` reach the driver's linker"
)]
#[test]
fn a_launch_that_fails_never_looks_like_success() -> Result<()> {
    if env::var_os(IN_CHILD).is_some() {
        return lose_the_linker();
    }
    let cache = env::temp_dir().join(format!("clbake-no-linker-{}", std::process::id()));
    let child = Command::new(env::current_exe().unwrap())
        .args([TEST, "--exact", "--nocapture", "--test-threads=1"])
        .env(IN_CHILD, "1")
        .env("CLBAKE_NO_CACHE", "1")
        .env("POCL_CACHE_DIR", &cache)
        .output()
        .unwrap();
    let _ = fs::remove_dir_all(cache);
    let said = String::from_utf8_lossy(&child.stdout) + String::from_utf8_lossy(&child.stderr);
    println!("{said}");
    assert_contains(&said, "the first launch ran");
    // PoCL 3.1 aborts. The crate looks for `ld` when a kernel is asked for, and it was there.
    let aborts = crate::context()
        .device()
        .platform()
        .version()
        .contains("PoCL 3.");
    assert_eq!(child.status.success(), !aborts, "{said}");
    Ok(())
}

fn lose_the_linker() -> Result<()> {
    let context = Context::new()?;
    let source = "kernel void bump(global int *data) { data[get_global_id(0)] += 1; }";
    let mut bump = build(&context, source).kernel("bump")?;
    let mut data = context.zeros::<i32>(8)?;
    // SAFETY: one element for each work-item.
    unsafe { bump.launch(Range::new(8).local(2), args![&mut data])? };
    assert_eq!(data.to_vec()?, [1; 8]);
    println!("the first launch ran");

    // SAFETY: this process runs one test, and the driver is idle.
    unsafe { env::set_var("PATH", "/nonexistent") };
    for _ in 0..3 {
        // SAFETY: as for the first launch.
        unsafe { bump.launch(Range::new(8).local(4), args![&mut data])? };
    }
    let awaited = crate::awaiting::block_on(data.read_async(Vec::new())?);
    let Err(error) = awaited.map(|data| assert_eq!(data, [4; 8])) else {
        return Ok(());
    };
    println!("{error}");
    assert_eq!(error.kind(), ErrorKind::LaunchFailed, "{error}");
    assert_contains(
        &error.to_string(),
        "kernel `bump` was enqueued, and then failed",
    );
    let later = [
        data.to_vec().map(drop),
        data.read_async(Vec::new())?.wait().map(drop),
        data.map(..).map(drop),
        context.finish(),
    ];
    for result in later {
        assert_eq!(result.unwrap_err().kind(), ErrorKind::LaunchFailed);
    }
    Ok(())
}
