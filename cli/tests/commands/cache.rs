//! `cache`.

use clbake::{Cache, Context, Program};

use crate::support::{Run, Scratch, assert_has};

#[test]
fn entries_are_listed_and_cleared_and_other_files_stay() {
    let scratch = Scratch::new();
    let folder = scratch.path("my cache");
    let cache = |action| {
        (scratch
            .clbake(&["cache", action])
            .env("CLBAKE_CACHE_DIR", &folder))
        .exits(0)
    };
    assert_eq!(cache("dir").stdout, format!("{}\n", folder.display()));
    assert_eq!(cache("list").stdout, "");
    assert_has(&cache("clear").stderr, "Removed 0 cached programs");
    assert!(!folder.exists());

    let context = Context::new().unwrap();
    context.set_cache(Some(Cache::new(&folder)));
    scratch.write("ones.cl", "kernel void ones(global int *x) { *x = 1; }\n");
    Program::from_file(&context, scratch.path("ones.cl")).unwrap();
    Cache::flush();
    scratch.write("my cache/notes.txt", "mine");

    let printed = cache("list");
    let row = printed.stdout.lines().nth(1).unwrap();
    assert_has(row, "ones");
    assert_has(row, context.device().name());
    assert_has(&printed.stderr, "Total 1 cached program, ");

    assert_has(&cache("clear").stderr, "Removed 1 cached program from");
    assert_eq!(cache("list").stdout, "");
    assert_eq!(scratch.read("my cache/notes.txt"), "mine");
    scratch.clbake(&["cache"]).exits(2);
}
