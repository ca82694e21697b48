//! A crate in a temporary folder, and the commands that its author would run.

use std::{
    env::consts::EXE_SUFFIX, ffi::OsStr, fs, ops::Deref, process::Command, time::SystemTime,
};

use clbake_bundle::{Bundle, Target};
use tempfile::TempDir;

pub use crate::support::target_folder;
use crate::support::{self, Run, Scratch, checkout};

/// The selectors of the two devices.
pub const POCL: &str = "Portable Computing Language";
pub const RUSTICL: &str = "llvmpipe";

/// The sentence and the statement of [`KERNEL`] that must never be in a release.
pub const SECRETS: [&str; 2] = ["the recipe of the house, which", "out[i] = scaled + OFFSET"];

pub const KERNEL: &str = r#"#include "offset.h"

// Follows the recipe of the house, which nobody else is to read.
kernel void fill(global int *out) {
    size_t i = get_global_id(0);
    int scaled = (int)i * 10;
    out[i] = scaled + OFFSET;
}
"#;

/// Runs the program `$module` and prints `[1, 11] from source`, or the like.
pub const SHOW: &str = r#"
macro_rules! show {
    ($($module:ident)::+ $(, $defines:expr)?) => {{
        let ctx = clbake::Context::new()?;
        let program = $($module)::+::load(&ctx $(, $defines)?)?;
        let mut out = ctx.zeros::<i32>(2)?;
        unsafe { program.fill()?.launch(2, $($module)::+::FillArgs { out: &mut out })? };
        println!("{:?} from {}", out.to_vec()?, program.origin());
    }};
}
"#;

/// A `main.rs` with these items, which runs these statements.
pub fn main_rs(items: &str, body: &str) -> String {
    format!("{SHOW}\n{items}\nfn main() -> clbake::Result<()> {{ {body} Ok(()) }}\n")
}

/// A manifest that ends in its dependencies, and then `rest`.
pub fn manifest(name: &str, rest: &str) -> String {
    let runtime = checkout().join("runtime");
    format!(
        "[package]\nname = {name:?}\nversion = \"1.2.3\"\nedition = \"2024\"\n\n\
         [dependencies]\nclbake = {{ path = {runtime:?}, version = {:?} }}\n{rest}\n",
        env!("CARGO_PKG_VERSION")
    )
}

/// All tests build in one folder, so the names of their packages must differ.
pub struct Project {
    scratch: Scratch,
    name: String,
}

impl Deref for Project {
    type Target = Scratch;

    fn deref(&self) -> &Scratch {
        &self.scratch
    }
}

impl Project {
    /// An empty folder, with a space in its name.
    pub fn empty() -> Self {
        Self {
            scratch: Scratch::new(),
            name: String::new(),
        }
    }

    /// A binary crate that runs [`KERNEL`].
    pub fn new(name: &str) -> Self {
        let project = Self {
            name: name.to_owned(),
            ..Self::empty()
        };
        project.package(".", name, "");
        project.main(r#"clbake::cl_program!("kernels/fill.cl");"#, "show!(fill);");
        project
    }

    /// Writes a manifest and the kernel into `folder`.
    pub fn package(&self, folder: &str, name: &str, rest: &str) {
        self.write(&format!("{folder}/Cargo.toml"), manifest(name, rest));
        self.write(&format!("{folder}/kernels/fill.cl"), KERNEL);
        self.write(&format!("{folder}/kernels/offset.h"), "#define OFFSET 1\n");
        self.pin_versions();
    }

    pub fn main(&self, items: &str, body: &str) {
        self.write("src/main.rs", main_rs(items, body));
    }

    pub fn read(&self, file: &str) -> Vec<u8> {
        fs::read(self.path(file)).unwrap_or_else(|error| panic!("{file}: {error}"))
    }

    /// A file's bytes and time, to see that it is left alone.
    pub fn stamp(&self, file: &str) -> (Vec<u8>, SystemTime) {
        let time = fs::metadata(self.path(file)).unwrap().modified().unwrap();
        (self.read(file), time)
    }

    /// The names in `folder`, sorted.
    pub fn list(&self, folder: &str) -> Vec<String> {
        let files = fs::read_dir(self.path(folder)).unwrap();
        let names = files.map(|file| file.unwrap().file_name().into_string().unwrap());
        let mut names = Vec::from_iter(names);
        names.sort();
        names
    }

    pub fn bundle(&self, file: &str) -> Bundle<'static> {
        Bundle::parse(&self.read(file)).unwrap().into_owned()
    }

    /// The entries of a bundle as `PROGRAM DEFINES TARGET`, with a short word for a device.
    pub fn entries(&self, file: &str) -> Vec<String> {
        let mut lines = Vec::new();
        for program in self.bundle(file).programs {
            for entry in program.entries {
                let target = match &entry.target {
                    Target::Device(driver) if driver.platform == POCL => "pocl".to_owned(),
                    Target::Device(driver) => driver.platform.clone(),
                    target => target.to_string(),
                };
                let line = format!("{} {} {target}", program.name, entry.defines);
                lines.push(line.replace("  ", " "));
            }
        }
        lines.sort();
        lines
    }

    /// A command in the project's folder, for which rusticl is the default device.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = self.scratch.command(program);
        let caches = TempDir::new_in(self.path("..")).unwrap().keep();
        command
            .with_drivers(self, &[support::POCL, support::RUSTICL])
            .env("CLBAKE_DEVICE", RUSTICL)
            .env("CLBAKE_CACHE_DIR", caches.join("clbake"))
            .env("POCL_CACHE_DIR", caches.join("pocl"))
            .env("MESA_SHADER_CACHE_DISABLE", "true");
        command
    }

    /// `cargo clbake bake ARGS`, not yet run.
    pub fn baking(&self, args: &[&str]) -> Command {
        let mut command = self.command(env!("CARGO_BIN_EXE_cargo-clbake"));
        command.args(["clbake", "bake"]).args(args);
        command
    }

    pub fn bake(&self, args: &[&str]) -> Ran {
        run(&mut self.baking(args))
    }

    /// Bakes on a machine where OpenCL finds nothing.
    pub fn bake_without_devices(&self, args: &[&str]) -> Ran {
        run(self.baking(args).with_drivers(self, &[]))
    }

    /// `cargo VERB --release ARGS`, not yet run.
    pub fn cargo(&self, verb: &str, args: &[&str]) -> Command {
        let mut command = self.command(env!("CARGO"));
        command.args([verb, "--release"]).args(args);
        command
    }

    /// `cargo run`.
    pub fn run_ordinary(&self) -> Ran {
        run(&mut self.cargo("run", &[]))
    }

    /// `cargo run`, binary-only.
    pub fn run_binary_only(&self) -> Ran {
        run(self.cargo("run", &[]).env("CLBAKE_BINARY_ONLY", &self.name))
    }

    /// Runs `dist/NAME` on `device`, with empty caches.
    pub fn run_shipped(&self, name: &str, device: &str) -> Ran {
        let executable = self.path(&format!("dist/{name}{EXE_SUFFIX}"));
        run(self.command(executable).env("CLBAKE_DEVICE", device))
    }
}

/// What a command printed, stderr first.
pub struct Ran {
    pub status: Option<i32>,
    pub text: String,
}

pub fn run(command: &mut Command) -> Ran {
    let output = command.output().unwrap();
    Ran {
        status: output.status.code(),
        text: String::from_utf8_lossy(&[output.stderr, output.stdout].concat()).into_owned(),
    }
}

impl Ran {
    #[track_caller]
    pub fn ok(self) -> Self {
        self.exits(0)
    }

    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, Some(status), "{}", self.text);
        self
    }

    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        assert!(self.text.contains(words), "no {words:?} in:\n{}", self.text);
        self
    }

    #[track_caller]
    pub fn omits(self, words: &str) -> Self {
        assert!(!self.text.contains(words), "{words:?} in:\n{}", self.text);
        self
    }
}

pub fn holds(bytes: &[u8], text: &str) -> bool {
    memchr::memmem::find(bytes, text.as_bytes()).is_some()
}
