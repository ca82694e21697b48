//! Invocations that stand in a package's text and were not compiled, as under `#[cfg(windows)]` on
//! Linux. Reading the text is a guess, so it is only ever a reason to keep something.

use std::{
    fs,
    path::{Path, PathBuf},
};

use walkdir::{DirEntry, WalkDir};

use crate::discover::RecordedProgram;

/// A file of the package in `folder` that invokes the macro for `module` more often than the
/// programs in `compiled` account for.
pub(super) fn find(folder: &Path, module: &str, compiled: &[&RecordedProgram]) -> Option<PathBuf> {
    let entries = WalkDir::new(folder).min_depth(1).sort_by_file_name();
    let entries = entries.into_iter().filter_entry(may_be_baked).flatten();
    let files = entries.map(DirEntry::into_path);
    let mut files = files.filter(|file| file.extension() == Some("rs".as_ref()));
    files.find(|file| {
        let written = modules(&fs::read_to_string(file).unwrap_or_default());
        let written = written.iter().filter(|name| **name == plain(module));
        let is_this = |other: &PathBuf| fs::canonicalize(other).ok() == fs::canonicalize(file).ok();
        let seen = compiled.iter().filter(|p| p.invoked_in.iter().any(is_this));
        written.count() > seen.count()
    })
}

/// Leaves out tests, hidden files, build output and other packages.
fn may_be_baked(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    let is_for_tests = entry.depth() == 1 && matches!(&*name, "tests" | "benches");
    let holds = |file| entry.path().join(file).exists();
    !(is_for_tests || name.starts_with('.') || holds("CACHEDIR.TAG") || holds("Cargo.toml"))
}

/// The [`plain`] name of each invocation's module: the word after `mod`, else its file's stem.
fn modules(rust: &str) -> Vec<String> {
    let lines = rust.lines().map(str::trim_start);
    let code = Vec::from_iter(lines.filter(|line| !line.starts_with("//"))).join("\n");
    let names = code.split("cl_program!").skip(1).filter_map(|invocation| {
        let mut pieces = invocation.split('"');
        let words = pieces
            .next()?
            .split(|c: char| !c.is_alphanumeric() && !"_#".contains(c));
        let mut words = words.filter(|word| !word.is_empty());
        match words.any(|word| word == "mod") {
            true => Some(words.next()?.trim_start_matches("r#")),
            false => Path::new(pieces.next()?).file_stem()?.to_str(),
        }
    });
    names.map(plain).collect()
}

/// `name` without the characters in which a file's stem and its module can differ.
fn plain(name: &str) -> String {
    name.replace(|c: char| !c.is_alphanumeric(), "")
}

#[cfg(test)]
mod tests {
    #[test]
    fn reads_both_forms_and_no_comment() {
        let rust = r#"
            use clbake::cl_program;
            cl_program!("kernels/box-blur.cl");
            // cl_program!("kernels/old.cl");
            clbake::cl_program! {
                /// The "fast" one.
                pub(crate) mod r#match = ["kernels/common.cl", "kernels/other.cl"],
            }"#;
        assert_eq!(super::modules(rust), ["boxblur", "match"]);
    }
}
