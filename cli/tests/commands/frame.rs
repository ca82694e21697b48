//! What all commands share: help, statuses, colour and pipes.

use std::{env::consts::EXE_SUFFIX, fs, io};

use crate::support::{Run, Scratch, assert_has};

const COMMANDS: [&str; 10] = [
    "init",
    "check",
    "bake",
    "tune",
    "inspect",
    "sanitize",
    "conformance",
    "info",
    "cache",
    "completions",
];

#[test]
fn every_command_has_help_with_examples() {
    let scratch = Scratch::new();
    let overview = scratch.clbake(&["--help"]).exits(0).stdout;
    assert!(!overview.contains("__"), "{overview}");
    for command in COMMANDS {
        assert_has(&overview, &format!("\n  {command} "));
        let help = scratch.clbake(&[command, "--help"]).exits(0).stdout;
        assert_has(&help, &format!("Usage: cargo clbake {command}"));
        assert_has(&help, &format!("Examples:\n  cargo clbake {command}"));
    }
}

#[test]
fn an_xtask_goes_by_its_own_name() {
    let scratch = Scratch::new();
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let xtask = folder.path().join(format!("xtask{EXE_SUFFIX}"));
    fs::hard_link(env!("CARGO_BIN_EXE_cargo-clbake"), &xtask).unwrap();
    let help = scratch.command(xtask).args(["init", "-h"]).exits(0).stdout;
    assert_has(&help, "Usage: cargo xtask init");
    assert_has(&help, "Examples:\n  cargo xtask init");
}

#[test]
fn misuse_has_status_2() {
    let scratch = Scratch::new();
    let printed = scratch.clbake(&["inspekt"]).exits(2);
    assert_has(&printed.stderr, "'inspect'");
    assert_eq!(printed.stdout, "");
    assert_has(&scratch.clbake(&[]).exits(2).stderr, "Usage:");
    let version = scratch.clbake(&["--version"]).exits(0).stdout;
    assert_eq!(version, format!("clbake {}\n", env!("CARGO_PKG_VERSION")));
}

#[test]
fn colour_is_off_in_a_pipe_unless_asked_for() {
    let scratch = Scratch::new();
    let is_coloured = |flags: &[&str], variables: &[(&str, &str)]| {
        let mut command = scratch.clbake(&["inspect", "missing.cl"]);
        let printed = command.args(flags).envs(variables.iter().copied()).exits(1);
        printed.stderr.contains('\x1b')
    };
    assert!(!is_coloured(&[], &[]));
    assert!(is_coloured(&["--color", "always"], &[]));
    assert!(is_coloured(&[], &[("CARGO_TERM_COLOR", "always")]));
    assert!(is_coloured(&[], &[("CLICOLOR_FORCE", "1")]));
    assert!(!is_coloured(
        &[],
        &[("CLICOLOR_FORCE", "1"), ("NO_COLOR", "1")]
    ));
    assert!(!is_coloured(
        &["--color=never"],
        &[("CARGO_TERM_COLOR", "always")]
    ));
}

#[test]
fn a_closed_pipe_is_no_error() {
    let scratch = Scratch::new();
    for args in [&["completions", "bash"][..], &["--help"]] {
        let (reader, writer) = io::pipe().unwrap();
        drop(reader);
        assert_eq!(scratch.clbake(args).stdout(writer).exits(0).stderr, "");
    }
}

#[test]
fn completions_know_the_commands_and_not_the_hidden_ones() {
    let scratch = Scratch::new();
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        let script = scratch.clbake(&["completions", shell]).exits(0).stdout;
        for word in ["sanitize", "matrix", "extract"] {
            assert_has(&script, word);
        }
        assert!(!script.contains("worker"), "{shell}");
    }
}
