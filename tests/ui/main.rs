//! Pins what the compiler says of mistakes. `TRYBUILD=overwrite` accepts new wording.

use std::{env, fs, io, path::Path};

#[test]
fn compiler_messages() -> io::Result<()> {
    // Some messages name the project's folder, which trybuild shortens only inside the checkout.
    let target = Path::new(env!("CARGO_MANIFEST_DIR")).join("target");
    // SAFETY: this is the only test of its executable, so no other thread uses the environment.
    unsafe { env::set_var("CARGO_TARGET_DIR", &target) };

    // Paths start at the manifest, which here is the one that trybuild writes.
    let project = target.join("tests/trybuild/clbake-examples");
    for (from, to) in [
        ("kernels", "kernels"),
        ("tests/cases", "cases"),
        ("tests/ui/kernels", "ui"),
        ("tests/ui/baked", "baked"),
    ] {
        copy_files(Path::new(from), &project.join(to))?;
    }

    let cases = trybuild::TestCases::new();
    cases.compile_fail("tests/ui/fail/*.rs");
    cases.pass("tests/ui/pass/*.rs");
    Ok(())
}

fn copy_files(from: &Path, to: &Path) -> io::Result<()> {
    if to.exists() {
        fs::remove_dir_all(to)?;
    }
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        if entry.file_type()?.is_file() {
            fs::copy(entry.path(), to.join(entry.file_name()))?;
        }
    }
    Ok(())
}
