//! Runs a part of a test in a process of its own, for whatever needs its own environment or exit.

use std::{
    ffi::OsStr,
    fs,
    path::{Path, PathBuf},
    process::{Command, Output, Stdio},
};

use tempfile::TempDir;

pub const MARK: &str = "TEST_IS_CHILD";

/// In the child, runs the closure, reports the text that it gives and ends the test. In the parent,
/// gives a [`Child`] that does so.
macro_rules! child {
    ($body:expr) => {{
        if std::env::var_os($crate::child::MARK).is_some() {
            let body: fn() -> clbake::Result<String> = $body;
            $crate::child::report(&body().unwrap_or_else(|e| format!("{:?}: {e}", e.kind())));
            return;
        }
        fn marker() {}
        $crate::child::Child::new(std::any::type_name_of_val(&marker))
    }};
}

pub fn report(text: &str) {
    println!("\n<<<{text}>>>");
}

/// A test's other half, with an empty working folder whose `cache` is its cache.
pub struct Child {
    test: String,
    home: TempDir,
    variables: Vec<(String, Option<String>)>,
}

impl Child {
    pub fn new(marker: &str) -> Self {
        let (_, test) = marker.split_once("::").unwrap();
        Self {
            test: test.strip_suffix("::marker").unwrap().to_owned(),
            home: TempDir::new().unwrap(),
            variables: Vec::new(),
        }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.home.path().join(name)
    }

    /// Sets a variable for every run.
    pub fn set(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        let value = value.as_ref().to_str().unwrap().to_owned();
        self.variables.push((name.to_owned(), Some(value)));
        self
    }

    pub fn unset(mut self, name: &str) -> Self {
        self.variables.push((name.to_owned(), None));
        self
    }

    pub fn run(&self) -> String {
        self.run_with(&[])
    }

    pub fn run_with(&self, variables: &[(&str, &str)]) -> String {
        reported(&self.command(variables).output().unwrap())
    }

    pub fn command(&self, variables: &[(&str, &str)]) -> Command {
        let mut command = Command::new(std::env::current_exe().unwrap());
        command
            .args([&self.test, "--exact", "--nocapture"])
            .current_dir(self.home.path())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .env(MARK, "1")
            .env("CLBAKE_CACHE_DIR", self.path("cache"));
        for name in [
            "CLBAKE_NO_CACHE",
            "CLBAKE_CACHE_LIMIT",
            "CLBAKE_FROM_SOURCE",
        ] {
            command.env_remove(name);
        }
        for (name, value) in &self.variables {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        command.envs(variables.iter().copied());
        command
    }
}

/// What a child reported, which must have exited cleanly.
pub fn reported(output: &Output) -> String {
    let stdout = String::from_utf8_lossy(&output.stdout);
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.success(),
        "{}\n{stdout}\n{stderr}",
        output.status
    );
    let (_, rest) = stdout.split_once("<<<").expect("the child reports");
    rest.rsplit_once(">>>").unwrap().0.to_owned()
}

/// The files in a folder, sorted; none if it does not exist.
pub fn files(dir: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(dir).into_iter().flatten();
    let mut files: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    files.sort();
    files
}

#[track_caller]
pub fn assert_has(text: impl ToString, part: &str) {
    let text = text.to_string();
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}

/// What `work` gives in a forked child.
#[cfg(target_os = "linux")]
pub fn in_fork<T: std::fmt::Debug>(work: impl FnOnce() -> T) -> String {
    // SAFETY: the child leaves by `_exit`, and the test harness's other thread holds no lock.
    unsafe {
        let child = libc::fork();
        if child == 0 {
            libc::alarm(120);
            fs::write("outcome", format!("{:?}", work())).unwrap();
            libc::_exit(0);
        }
        let mut status = 0;
        libc::waitpid(child, &mut status, 0);
        assert_eq!(status, 0);
    }
    fs::read_to_string("outcome").unwrap()
}
