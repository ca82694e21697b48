//! Memory and launches, on whichever driver the environment selects.

mod allocations;
mod arguments;
mod awaiting;
mod buffers;
mod failure;
mod images;
mod interop;
mod large;
mod mapping;
mod optional;
mod queues;
mod ranges;
mod rects;
mod sub_devices;
mod threads;
mod transfers;
mod types;

use std::fmt::Debug;
use std::sync::OnceLock;

use clbake::{Context, ErrorKind, Kernel, Program, Result};

const SOURCE: &str = include_str!("kernels.cl");

/// The context that the tests share, as the threads of an application would.
fn context() -> &'static Context {
    static CONTEXT: OnceLock<Context> = OnceLock::new();
    CONTEXT.get_or_init(|| Context::new().unwrap())
}

fn program() -> &'static Program {
    static PROGRAM: OnceLock<Program> = OnceLock::new();
    PROGRAM.get_or_init(|| build(context(), SOURCE))
}

fn build(context: &Context, source: &str) -> Program {
    // Most drivers describe the parameters only of what they have built from source.
    Program::builder()
        .source(source)
        .no_cache()
        .build(context)
        .unwrap()
}

fn kernel(name: &str) -> Kernel {
    program().kernel(name).unwrap()
}

/// In a program of its own, since NVIDIA describes no kernel of a program that has this one.
fn nothing() -> Kernel {
    let program = build(context(), "kernel void nothing(void) {}");
    program.kernel("nothing").unwrap()
}

/// The message of an error that must have come before any call to the driver.
#[track_caller]
fn refusal<T: Debug>(result: Result<T>) -> String {
    let error = result.unwrap_err();
    assert_eq!(
        (error.kind(), error.code()),
        (ErrorKind::InvalidArgument, None),
        "{error}"
    );
    error.to_string()
}

#[track_caller]
fn assert_contains(text: &str, part: &str) {
    assert!(text.contains(part), "`{part}` is not in: {text}");
}
