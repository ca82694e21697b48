//! A crate outside the checkout runs and bakes, with clbake from its packages and from git.
//!
//! Both are made of the files as they are now, committed or not. They keep their paths from run to
//! run, so that the shared target folder does not grow.

#[path = "../support/mod.rs"]
mod support;

use std::{
    env::consts::EXE_SUFFIX,
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use support::{Run, Scratch, assert_has, checkout, package, target_folder_lock};
use toml_edit::{DocumentMut, Value};

const VERSION: &str = env!("CARGO_PKG_VERSION");
const PUBLISHED: [&str; 11] = [
    "clbake",
    "clbake-analyzer",
    "clbake-bundle",
    "clbake-cli",
    "clbake-codegen",
    "clbake-frontend",
    "clbake-host",
    "clbake-interface",
    "clbake-lean",
    "clbake-macros",
    "clbake-tuning",
];

const MAIN: &str = r#"
clbake::cl_program!("kernels/vec_add.cl");

fn main() -> clbake::Result<()> {
    let ctx = clbake::Context::new()?;
    let program = vec_add::load(&ctx)?;
    let (a, b) = (ctx.upload(&[1.0f32, 2.0])?, ctx.upload(&[10.0f32, 20.0])?);
    let mut out = ctx.zeros::<f32>(2)?;
    let args = vec_add::VecAddArgs { a: &a, b: &b, out: &mut out, n: 2 };
    // SAFETY: each buffer holds `n` elements.
    unsafe { program.vec_add()?.launch(2, args)? };
    println!("{:?} {}", out.to_vec()?, program.origin());
    Ok(())
}
"#;

#[test]
fn from_packages_with_the_xtask() {
    let _lock = target_folder_lock();
    let scratch = Scratch::new();
    let mut dependencies = format!("clbake = \"{VERSION}\"\n\n[patch.crates-io]\n");
    for (name, folder) in unpacked_packages(&scratch) {
        let manifest = fs::read_to_string(folder.join("Cargo.toml")).unwrap();
        let manifest: DocumentMut = manifest.parse().unwrap();
        for key in [
            "description",
            "license",
            "rust-version",
            "keywords",
            "categories",
        ] {
            assert!(
                manifest["package"].get(key).is_some(),
                "{name} has no {key}"
            );
        }
        for file in ["README.md", "LICENSE-APACHE", "LICENSE-MIT"] {
            assert!(folder.join(file).is_file(), "{name} has no {file}");
        }
        let path = Value::from(folder.to_str().unwrap());
        dependencies += &format!("{name}.path = {path}\n");
    }
    write_application(&scratch, "from-packages", &dependencies);
    scratch.clbake(&["init"]).exits(0);
    assert_has(
        &scratch.read("xtask/Cargo.toml"),
        &format!("clbake-cli = \"{VERSION}\""),
    );

    // The packaged templates are whole.
    let kernel = scratch.read("kernels/vec_add.cl");
    fs::remove_dir_all(scratch.path("kernels")).unwrap();
    fs::remove_file(scratch.path(".gitattributes")).unwrap();
    scratch.cargo(&["xtask", "init"]).exits(0);
    assert_eq!(scratch.read("kernels/vec_add.cl"), kernel);

    (scratch.cargo(&[
        "doc",
        "--release",
        "--no-deps",
        "-p",
        "clbake",
        "-p",
        "from-packages",
    ]))
    .env("OPENCL_DYLIB_PATH", scratch.path("no library"))
    .exits(0);
    runs_and_bakes(&scratch, "from-packages", scratch.cargo(&["xtask"]));
}

#[test]
fn from_git_with_the_binary() {
    let _lock = target_folder_lock();
    let scratch = Scratch::new();
    let path = repository(&scratch).to_str().unwrap().replace('\\', "/");
    let url = Value::from(format!("file:///{}", path.trim_start_matches('/')));
    write_application(
        &scratch,
        "from-git",
        &format!("clbake = {{ git = {url} }}\n"),
    );
    // Offline, Cargo would not even read a local repository.
    scratch
        .clbake(&["init"])
        .env_remove("CARGO_NET_OFFLINE")
        .exits(0);
    assert_has(
        &scratch.read("xtask/Cargo.toml"),
        &format!("clbake-cli = {{ git = {url} }}"),
    );
    assert_has(&scratch.read("Cargo.lock"), "name = \"clbake-cli\"");
    runs_and_bakes(&scratch, "from-git", scratch.clbake(&[]));
}

fn write_application(scratch: &Scratch, name: &str, dependencies: &str) {
    let manifest = format!("{}\n[dependencies]\n{dependencies}", package(name));
    scratch.write("Cargo.toml", manifest);
    scratch.write("src/main.rs", MAIN);
    scratch.pin_versions();
}

fn runs_and_bakes(scratch: &Scratch, name: &str, mut clbake: Command) {
    assert_has(
        &scratch.cargo(&["run", "--release"]).exits(0).stdout,
        "[11.0, 22.0] source",
    );

    clbake.args(["bake", "--out", "dist"]).exits(0);
    assert!(scratch.path("baked/vec_add.clbake").is_file());
    for folder in ["kernels", "baked"] {
        fs::remove_dir_all(scratch.path(folder)).unwrap();
    }
    let artifact = scratch.path(&format!("dist/{name}{EXE_SUFFIX}"));
    let printed = (scratch.command(&artifact))
        .env("CLBAKE_CACHE_DIR", scratch.path("empty cache"))
        .env("POCL_CACHE_DIR", scratch.path("empty driver cache"))
        .exits(0);
    assert_has(&printed.stdout, "[11.0, 22.0] baked");
    let bytes = fs::read(artifact).unwrap();
    assert_eq!(memchr::memmem::find(&bytes, b"a[i] + b[i]"), None);
}

fn fresh_folder(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    if folder.exists() {
        fs::remove_dir_all(&folder).unwrap();
    }
    fs::create_dir_all(&folder).unwrap();
    folder
}

/// Runs `cargo package`, and gives each package's name and the folder that it is unpacked in.
fn unpacked_packages(scratch: &Scratch) -> [(&'static str, PathBuf); PUBLISHED.len()] {
    let folder = fresh_folder("packages");
    // The application's build is the verification.
    (scratch.cargo(&["package", "--allow-dirty", "--no-verify", "--target-dir"]))
        .arg(&folder)
        .args(PUBLISHED.map(|name| format!("--package={name}")))
        .current_dir(checkout())
        .exits(0);
    PUBLISHED.map(|name| {
        // With the archive's fixed dates, Cargo would take an earlier run's build for fresh.
        let archive = format!("package/{name}-{VERSION}.crate");
        Command::new("tar")
            .args(["-xzmf", &archive])
            .current_dir(&folder)
            .exits(0);
        (name, folder.join(format!("{name}-{VERSION}")))
    })
}

/// A git repository of one commit. The same files give the same commit.
fn repository(scratch: &Scratch) -> PathBuf {
    let folder = fresh_folder("clbake.git");
    let git = |args: &[&str]| {
        let mut git = scratch.command("git");
        git.env("GIT_DIR", &folder)
            .env("GIT_WORK_TREE", checkout())
            .env("GIT_INDEX_FILE", folder.join("index"))
            .env("GIT_CONFIG_GLOBAL", scratch.path("no settings"))
            .env("GIT_CONFIG_NOSYSTEM", "1");
        for role in ["AUTHOR", "COMMITTER"] {
            git.env(format!("GIT_{role}_NAME"), "test")
                .env(format!("GIT_{role}_EMAIL"), "test@example.com")
                .env(format!("GIT_{role}_DATE"), "2025-01-01T00:00:00Z");
        }
        git.args(args).current_dir(checkout()).exits(0)
    };
    git(&["init"]);
    git(&["add", "--all"]);
    git(&["commit", "--message", "The working tree"]);
    folder
}
