//! `init`. That its xtask builds and bakes is shown by the packaging tests.

use std::fs;

use crate::support::{Run, Scratch, assert_has, package, path_dependency, target_folder_lock};

const ALIAS: &str = "[alias]\nxtask = \"run --package xtask --\"\n";
const MAIN: &str = "fn main() { println!(\"hello\"); }\n";

/// A crate with these lines after its `[package]`.
fn single(rest: &str) -> Scratch {
    let scratch = Scratch::new();
    add_member(&scratch, ".", "app", rest);
    scratch.pin_versions();
    scratch
}

fn add_member(scratch: &Scratch, folder: &str, name: &str, rest: &str) {
    scratch.write(&format!("{folder}/Cargo.toml"), package(name) + rest);
    scratch.write(&format!("{folder}/src/main.rs"), MAIN);
}

/// Tiny crates that stand in for a checkout of clbake in `folder`.
fn add_checkout(scratch: &Scratch, folder: &str) {
    scratch.write(
        &format!("{folder}/Cargo.toml"),
        "[workspace]\nmembers = [\"lib\", \"tool\"]\n",
    );
    for (crate_folder, name) in [("lib", "clbake"), ("tool", "clbake-cli")] {
        scratch.write(
            &format!("{folder}/{crate_folder}/Cargo.toml"),
            package(name),
        );
        scratch.write(&format!("{folder}/{crate_folder}/src/lib.rs"), "");
    }
}

/// Runs `init` in `folder`, and again to see that the second run changes nothing.
#[track_caller]
fn init_in(scratch: &Scratch, folder: &str) -> String {
    let init = || (scratch.clbake(&["init"]).current_dir(scratch.path(folder))).exits(0);
    let printed = init();
    assert_eq!(printed.stdout, "");
    let after_first = scratch.snapshot();
    assert_has(&init().stderr, "Fresh there is nothing to add");
    assert!(scratch.snapshot() == after_first);
    printed.stderr
}

#[track_caller]
fn cli_dependency(scratch: &Scratch) -> String {
    let manifest = scratch.read("xtask/Cargo.toml");
    let line = manifest.lines().last().unwrap();
    line.strip_prefix("clbake-cli = ").unwrap().to_owned()
}

#[track_caller]
fn assert_runs(scratch: &Scratch, folder: &str) {
    let _lock = target_folder_lock();
    // Cargo takes one test's `app` for another's, unless its source is newer than that build.
    for file in scratch
        .snapshot()
        .into_keys()
        .filter(|file| file.ends_with("main.rs"))
    {
        fs::write(&file, fs::read(&file).unwrap()).unwrap();
    }
    let mut run = scratch.cargo(&["run", "--release"]);
    let printed = run.current_dir(scratch.path(folder)).exits(0);
    assert_eq!(printed.stdout, "hello\n");
}

#[test]
fn a_single_crate_gets_everything() {
    let scratch = Scratch::application("app", MAIN);
    let manifest = scratch.read("Cargo.toml");
    let said = init_in(&scratch, "src");
    assert_has(&said, "Updated Cargo.toml");
    assert_has(&said, "cl_program!(\"kernels/vec_add.cl\")");

    let workspace = "\n[workspace]\nmembers = [\"xtask\"]\n";
    assert_eq!(scratch.read("Cargo.toml"), manifest + workspace);
    assert_eq!(cli_dependency(&scratch), path_dependency("cli"));
    assert_eq!(scratch.read("xtask/src/main.rs").lines().count(), 3);
    assert_eq!(scratch.read(".cargo/config.toml"), ALIAS);
    assert_eq!(
        scratch.read(".gitattributes"),
        "*.clbake binary\n*.cljob binary\n"
    );
    assert_has(&scratch.read("kernels/vec_add.cl"), "kernel void vec_add(");
    assert_has(&scratch.read("Cargo.lock"), "name = \"app\"");
    assert_runs(&scratch, ".");
}

#[test]
fn a_missing_dependency_comes_from_where_the_tool_did() {
    let scratch = single("\n[dependencies]\n");
    init_in(&scratch, ".");
    let dependency = format!("[dependencies]\nclbake = {}\n", path_dependency("runtime"));
    assert_has(&scratch.read("Cargo.toml"), &dependency);
    assert_eq!(cli_dependency(&scratch), path_dependency("cli"));
}

#[test]
fn the_xtask_takes_the_source_of_the_dependency() {
    let git = r#"{ git = "file:///no/such%20place", branch = "a/b" }"#;
    for (dependency, expected) in [
        ("[dependencies]\nclbake = \"0.99\"", "\"0.99\"".to_owned()),
        (
            "[dependencies]\ngpu = { package = \"clbake\", version = \"=0.99.1\", features = [\"half\"] }",
            "\"=0.99.1\"".to_owned(),
        ),
        (
            &format!("[target.'cfg(unix)'.dev-dependencies]\nclbake = {git}"),
            git.to_owned(),
        ),
        (
            "[dependencies.clbake]\nversion = '0.99'\nregistry = 'firm'\noptional = true",
            r#"{ version = "0.99", registry = "firm" }"#.to_owned(),
        ),
        (
            &format!(
                "[dependencies]\nclbake = \"0.1\"\n[patch.crates-io]\nclbake = {}",
                path_dependency("runtime")
            ),
            path_dependency("cli"),
        ),
    ] {
        let scratch = single(&format!("{dependency}\n"));
        scratch.write(
            ".cargo/config.toml",
            "[registries.firm]\nindex = \"file:///no/such/index\"\n",
        );
        init_in(&scratch, ".");
        assert_eq!(cli_dependency(&scratch), expected);
    }
}

#[test]
fn a_virtual_workspace_still_runs_its_binary() {
    let scratch = Scratch::new();
    add_checkout(&scratch, "../clbake");
    let shared = "[workspace.dependencies]\nclbake = { path = \"../clbake/lib\" }\n";
    let manifest =
        |members| format!("[workspace]\nresolver = \"3\"\nmembers = [{members}]\n\n{shared}");
    scratch.write("Cargo.toml", manifest("\"crates/*\""));
    add_member(
        &scratch,
        "crates/app",
        "app",
        "\n[dependencies]\nclbake.workspace = true\n",
    );

    init_in(&scratch, "crates/app/src");
    assert_eq!(
        scratch.read("Cargo.toml"),
        manifest("\"crates/*\", \"xtask\"")
    );
    assert_eq!(
        cli_dependency(&scratch),
        r#"{ path = "../../clbake/tool" }"#
    );
    assert!(scratch.path("crates/app/kernels/vec_add.cl").is_file());
    assert_runs(&scratch, ".");
}

#[test]
fn the_member_that_the_user_is_in_gets_the_dependency() {
    let scratch = single(
        "\n[workspace]\nmembers = [\"gpu\"]\n[workspace.dependencies]\nclbake.path = \"../clbake/lib\"\n",
    );
    add_checkout(&scratch, "../clbake");
    add_member(&scratch, "gpu", "gpu", "");
    init_in(&scratch, "gpu");
    let dependency = "\n[dependencies]\nclbake = { workspace = true }\n";
    assert_eq!(scratch.read("gpu/Cargo.toml"), package("gpu") + dependency);
    assert!(scratch.path("gpu/kernels/vec_add.cl").is_file());
    assert_runs(&scratch, ".");
}

#[test]
fn crates_inside_a_new_workspace_keep_working() {
    let scratch = single("[dependencies]\nclbake.path = \"third party/clbake/lib\"\n");
    add_checkout(&scratch, "third party/clbake");
    add_member(&scratch, "tools/convert", "convert", "");
    init_in(&scratch, ".");
    assert_has(
        &scratch.read("Cargo.toml"),
        "exclude = [\"third party/clbake\", \"tools/convert\"]",
    );
    assert_eq!(
        cli_dependency(&scratch),
        r#"{ path = "../third party/clbake/tool" }"#
    );
    assert_runs(&scratch, ".");
    assert_runs(&scratch, "tools/convert");
}

#[test]
fn lists_of_members_keep_their_style() {
    for (before, after) in [
        ("[]", "[\"xtask\"]"),
        ("[ '.' ]", "[ '.', \"xtask\" ]"),
        ("[\n\t'.', # us\n]", "[\n\t'.', # us\n\t\"xtask\",\n]"),
        ("[\n  '.' # us\n]", "[\n  '.', # us\n  \"xtask\"\n]"),
        ("['.', # us\n]", "['.', # us\n    \"xtask\",\n]"),
    ] {
        let manifest = |members| {
            format!("[workspace]\nmembers = {members} # all\n[dependencies]\nclbake = '0.99'\n")
        };
        let scratch = single(&manifest(before));
        init_in(&scratch, ".");
        assert_eq!(
            scratch.read("Cargo.toml"),
            package("app") + &manifest(after)
        );
    }
}

#[test]
fn files_from_windows_stay_as_they_were_saved() {
    let windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let scratch = single("");
    let manifest = package("app") + "[dependencies]\nclbake   =  '0.99'  # why\n# log = '0.4'";
    scratch.write("Cargo.toml", windows(&manifest));
    scratch.write(
        ".cargo/config",
        windows("[alias]\nb = 'build'\n\n[net]\nretry = 1\n"),
    );
    scratch.write(
        ".gitattributes",
        windows("*.clbake filter=lfs -text\n*.png binary"),
    );
    init_in(&scratch, ".");

    let workspace = "\n\n[workspace]\nmembers = [\"xtask\"]\n";
    assert_eq!(scratch.read("Cargo.toml"), windows(&(manifest + workspace)));
    let config = "[alias]\nb = 'build'\nxtask = \"run --package xtask --\"\n\n[net]\nretry = 1\n";
    assert_eq!(scratch.read(".cargo/config"), windows(config));
    assert!(!scratch.path(".cargo/config.toml").exists());
    let attributes = "*.clbake filter=lfs -text\n*.png binary\n*.cljob binary\n";
    assert_eq!(scratch.read(".gitattributes"), windows(attributes));
}

#[test]
fn mixed_line_ends_stay_mixed() {
    let manifest = |members| {
        format!("[workspace]\r\nmembers = [{members}]\n\r\n[dependencies]\nclbake = '0.99'\r\n")
    };
    let scratch = single(&manifest(""));
    init_in(&scratch, ".");
    assert_eq!(
        scratch.read("Cargo.toml"),
        package("app") + &manifest("\"xtask\"")
    );
}

#[test]
fn kernels_and_an_alias_that_are_there_are_kept() {
    let scratch = single("[dependencies]\nclbake = '0.99'\n");
    let config = "alias.xtask = ['run', '--release', '-p', 'xtask', '--']\n";
    scratch.write(".cargo/config.toml", config);
    scratch.write("src/gpu/blur.cl", "");
    init_in(&scratch, ".");
    assert_eq!(scratch.read(".cargo/config.toml"), config);
    assert!(scratch.path("xtask/src/main.rs").is_file());
    assert!(!scratch.path("kernels").exists());
}

#[test]
fn an_xtask_of_the_users_own_is_left_alone() {
    let setups: [fn(&Scratch); 3] = [
        |scratch| add_member(scratch, "xtask", "xtask", ""),
        |scratch| {
            add_member(scratch, "tools/tasks", "xtask", "");
            let manifest = scratch.read("Cargo.toml") + "[workspace]\nmembers = ['tools/tasks']\n";
            scratch.write("Cargo.toml", manifest);
        },
        |scratch| scratch.write(".cargo/config.toml", "[alias]\nxtask = 'run -p tasks --'\n"),
    ];
    for setup in setups {
        let scratch = single("[dependencies]\nclbake = '0.99'\n");
        setup(&scratch);
        let before = scratch.snapshot();
        let said = init_in(&scratch, ".");
        assert_has(&said, "\n    clbake-cli = \"0.99\"\n");
        assert_has(&said, "\n    clbake_cli::main()\n");
        let mut after = scratch.snapshot();
        for added in [".gitattributes", "kernels", "kernels/vec_add.cl"] {
            after.remove(&scratch.path(added)).unwrap();
        }
        assert!(after == before);
    }
}

#[test]
fn a_failure_leaves_nothing_behind() {
    type Setup = fn(&Scratch);
    let failures: [(Setup, &str); 5] = [
        (|scratch| scratch.write("kernels", "a file"), "kernels"),
        (
            |scratch| scratch.write(".cargo/config.toml", "[alias"),
            "config.toml",
        ),
        (
            |scratch| fs::remove_dir_all(scratch.path("../clbake/tool")).unwrap(),
            "no folder beside that holds `clbake-cli`",
        ),
        (
            |scratch| {
                scratch.write(".gitattributes", "*.png binary\n");
                let mut permissions = scratch
                    .path(".gitattributes")
                    .metadata()
                    .unwrap()
                    .permissions();
                permissions.set_readonly(true);
                fs::set_permissions(scratch.path(".gitattributes"), permissions).unwrap();
            },
            ".gitattributes` is read-only",
        ),
        (
            |scratch| {
                let manifest = package("clbake-cli") + "[dependencies]\ngone.path = '../gone'\n";
                scratch.write("../clbake/tool/Cargo.toml", manifest);
            },
            "Cargo refuses the workspace",
        ),
    ];
    for (setup, cause) in failures {
        let scratch = single("[dependencies]\nclbake.path = '../clbake/lib'\n");
        add_checkout(&scratch, "../clbake");
        setup(&scratch);
        let before = scratch.snapshot();
        assert_has(&scratch.clbake(&["init"]).exits(1).stderr, cause);
        assert!(scratch.snapshot() == before, "{cause}");
    }
}

/// A limit of 0 on the size of files stands in for a disk that fills up.
#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_leaves_nothing_behind() {
    use std::os::unix::fs::PermissionsExt;

    // The disk fills while Cargo writes the lock file, after every other file has been changed.
    let cargo = format!(
        r#"#!/bin/sh
        [ "$*" = "update --workspace --quiet" ] || exec '{}' "$@"
        prlimit --pid $PPID --fsize=0
        : >Cargo.lock
        echo 'error: No space left on device' >&2
        exit 101"#,
        env!("CARGO")
    );
    let scratch = single("[dependencies]\nclbake.path = '../clbake/lib'\n");
    add_checkout(&scratch, "../clbake");
    scratch.write(".gitattributes", "*.png binary\n");
    scratch.write("../cargo", cargo);
    let executable = fs::Permissions::from_mode(0o755);
    fs::set_permissions(scratch.path("../cargo"), executable).unwrap();
    let before = scratch.snapshot();

    for (limit, cause) in [("", "No space left"), ("ulimit -f 0;", "File too large")] {
        let script = format!(r#"trap '' XFSZ; {limit} exec "$0" init"#);
        let mut init = scratch.command("sh");
        init.args(["-c", &script, env!("CARGO_BIN_EXE_cargo-clbake")]);
        let printed = init.env("CARGO", scratch.path("../cargo")).exits(1);
        assert_has(&printed.stderr, "nothing was changed");
        assert_has(&printed.stderr, cause);
        assert!(scratch.snapshot() == before, "{cause}");
    }
}

#[test]
fn outside_a_crate_it_says_how_to_make_one() {
    let printed = Scratch::new().clbake(&["init"]).exits(1);
    assert_has(&printed.stderr, "`cargo init` makes a crate");
}

#[test]
fn quiet_prints_nothing() {
    let scratch = single("[dependencies]\nclbake = '0.99'\n");
    assert_eq!(scratch.clbake(&["init", "-q"]).exits(0).stderr, "");
    assert_eq!(scratch.read(".cargo/config.toml"), ALIAS);
}
