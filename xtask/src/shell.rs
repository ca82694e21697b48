//! Running other programs, in plain sight.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use clbake_cli::{
    anyhow::{Context, Result, ensure},
    ui,
};

/// The repository's folder.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .parent()
        .expect("xtask is a folder of the repository")
}

/// Cargo's target folder, in which `cargo xtask` has just built us.
pub fn target_dir() -> Result<PathBuf> {
    let executable = env::current_exe()?;
    let dir = executable
        .ancestors()
        .nth(2)
        .context("run this through `cargo xtask`")?;
    Ok(dir.to_owned())
}

/// Creates `folder`, in place of any that is there.
pub fn empty_folder(folder: &Path) -> Result<()> {
    if folder.exists() {
        fs::remove_dir_all(folder)?;
    }
    Ok(fs::create_dir_all(folder)?)
}

/// A path as text, for a manifest.
pub fn text(path: &Path) -> Result<&str> {
    path.to_str()
        .with_context(|| format!("{} is not UTF-8; move the checkout", path.display()))
}

pub fn cargo() -> Command {
    in_root(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()))
}

/// `cargo xtask`, without asking Cargo again.
pub fn xtask() -> Result<Command> {
    Ok(in_root(env::current_exe()?))
}

fn in_root(program: impl Into<PathBuf>) -> Command {
    let mut command = Command::new(program.into());
    command.current_dir(root());
    command
}

/// Says what it runs, runs it, and fails if it does.
pub fn run(command: &mut Command) -> Result<()> {
    ui::status("Running", format_args!("`{}`", spell(command)));
    output(command.stdout(Stdio::inherit())).map(drop)
}

/// What `command` prints; fails if it does.
pub fn output(command: &mut Command) -> Result<String> {
    let output = command
        .stdin(Stdio::inherit())
        .stderr(Stdio::inherit())
        .output();
    let output = output.with_context(|| format!("cannot start `{}`", spell(command)))?;
    ensure!(
        output.status.success(),
        "`{}` failed ({})",
        spell(command),
        output.status
    );
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// The command as it is typed into a POSIX shell.
pub fn spell(command: &Command) -> String {
    let program = Path::new(command.get_program())
        .file_name()
        .unwrap_or_default();
    let words = [program].into_iter().chain(command.get_args()).map(|word| {
        let word = word.to_string_lossy();
        if word
            .chars()
            .all(|letter| letter.is_alphanumeric() || "-_./=:,+".contains(letter))
        {
            word.into_owned()
        } else {
            format!("'{}'", word.replace('\'', r"'\''"))
        }
    });
    words.collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_printed_command_can_be_pasted() {
        let mut command = Command::new("/usr/bin/pip");
        command.args(["--target", "/it's here", "nvcc==13.0.*"]);
        assert_eq!(
            spell(&command),
            r"pip --target '/it'\''s here' 'nvcc==13.0.*'"
        );
    }
}
