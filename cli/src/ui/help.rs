//! How messages and help name our commands.

use std::{env, sync::LazyLock};

use super::style::HELP_STYLES;

/// What the user types to reach us: `cargo clbake` or `cargo xtask`.
pub(crate) fn invocation() -> &'static str {
    static IS_XTASK: LazyLock<bool> = LazyLock::new(|| {
        let executable = env::current_exe().unwrap_or_default();
        let name = executable.file_stem().unwrap_or_default();
        name.to_string_lossy().contains("xtask")
    });
    if *IS_XTASK {
        "cargo xtask"
    } else {
        "cargo clbake"
    }
}

/// The end of a command's help, from pairs of arguments and what they do.
pub(crate) fn examples(lines: &[(&str, &str)]) -> String {
    let (header, literal) = (HELP_STYLES.get_header(), HELP_STYLES.get_literal());
    let mut text = format!("{header}Examples:{header:#}");
    for (arguments, meaning) in lines {
        let command = invocation();
        text += &format!("\n  {literal}{command} {arguments}{literal:#}\n      {meaning}");
    }
    text
}
