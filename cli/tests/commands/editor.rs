//! `check --message-format json`, read by the parser that rust-analyzer uses.

use std::{fs, process::Command};

use cargo_metadata::{
    CompilerMessage, Message,
    diagnostic::{DiagnosticLevel, DiagnosticSpan},
};

use crate::support::{OCLGRIND, Run, Scratch, assert_has, target_folder_lock};

const HEADER: &str = "typedef struct { float mass; } Body;\n";
/// Saved with a byte order mark, CRLF, a tab and a wide character.
const WRONG_MEMBER: &str = "\u{feff}#include \"body.h\"\r\n\
    kernel void weigh(global Body *b) {\r\n\t/* é */ b->mas = 1;\r\n}\r\n";

fn check(scratch: &Scratch, drivers: &[&str], args: &[&str]) -> Command {
    let mut command = scratch.clbake(&["check", "--message-format", "json"]);
    command.args(args).with_drivers(scratch, drivers);
    command
}

/// The messages that have a span. Every line must be a message, and the last must give the result.
#[track_caller]
fn messages(mut command: Command, status: i32) -> Vec<CompilerMessage> {
    let stdout = command.exits(status).stdout;
    let mut all = Vec::from_iter(Message::parse_stream(stdout.as_bytes()).map(Result::unwrap));
    assert!(
        matches!(all.pop(), Some(Message::BuildFinished(end)) if end.success == (status == 0)),
        "{stdout}"
    );
    let said = all.into_iter().filter_map(|message| match message {
        Message::CompilerMessage(said) => Some(said),
        Message::TextLine(_) | Message::BuildFinished(_) => panic!("{message:?}"),
        _ => None,
    });
    said.filter(|said| !said.message.spans.is_empty()).collect()
}

/// `file:line:columns`, and the bytes that the span covers in its file.
fn place(scratch: &Scratch, span: &DiagnosticSpan) -> String {
    assert!(span.is_primary);
    let bytes = fs::read(scratch.path(&span.file_name)).unwrap();
    let covered = &bytes[span.byte_start as usize..span.byte_end as usize];
    format!(
        "{}:{}:{}-{} {}",
        span.file_name,
        span.line_start,
        span.column_start,
        span.column_end,
        String::from_utf8_lossy(covered)
    )
}

fn first_places(scratch: &Scratch, messages: &[CompilerMessage]) -> Vec<String> {
    let first = |said: &CompilerMessage| place(scratch, &said.message.spans[0]);
    messages.iter().map(first).collect()
}

#[test]
fn a_workspace_gets_cargos_messages_with_spans_in_its_kernels() {
    let _lock = target_folder_lock();
    let main = "clbake::cl_program!(\"my kernels/weigh.cl\");\nfn main() {\n    missing();\n}\n";
    let scratch = Scratch::application("edited", main);
    scratch.write("my kernels/body.h", HEADER);
    scratch.write("my kernels/weigh.cl", WRONG_MEMBER);
    let in_workspace = |drivers: &[&str], more: &[&str]| {
        let mut command = check(&scratch, drivers, &["--release", "--bin", "edited"]);
        command.args(more).current_dir(scratch.path("src"));
        command
    };

    let said = messages(in_workspace(&[], &[]), 1);
    assert_eq!(
        first_places(&scratch, &said),
        [
            "my kernels/weigh.cl:3:13-16 mas",
            "src/main.rs:3:5-12 missing"
        ]
    );
    let error = &said[0].message;
    assert_eq!(error.level, DiagnosticLevel::Error);
    assert_eq!(error.message, "`Body` has no member `mas`");
    assert_eq!(
        place(&scratch, &error.spans[1]),
        "src/main.rs:1:21-42 \"my kernels/weigh.cl\""
    );
    assert_eq!(
        place(&scratch, &error.children[0].spans[0]),
        "my kernels/body.h:1:32-36 Body"
    );
    assert_eq!(error.children[1].message, "did you mean `mass`?");
    assert_has(
        error.rendered.as_ref().unwrap(),
        " --> my kernels/weigh.cl:3:13\n",
    );

    // The second time, Cargo repeats the warning and the macro does not run.
    let doubtful = "kernel void k(global float4 *x) {\n    x[0] *=\t2.0;\n}\n";
    scratch.write("my kernels/weigh.cl", doubtful);
    scratch.write("src/main.rs", main.replace("missing();", ""));
    for _ in 0..2 {
        let said = messages(in_workspace(&[], &["--no-drivers"]), 0);
        assert_eq!(
            first_places(&scratch, &said),
            ["my kernels/weigh.cl:2:10-12 *="]
        );
        assert_eq!(said[0].message.level, DiagnosticLevel::Warning);
    }

    let for_the_driver = "kernel void k(global int *x) {\n    x[0] = __nothing;\n}\n";
    scratch.write("my kernels/weigh.cl", for_the_driver);
    let said = messages(in_workspace(&[OCLGRIND], &[]), 1);
    assert_eq!(
        first_places(&scratch, &said),
        ["my kernels/weigh.cl:2:12-21 __nothing"]
    );
    assert_eq!(said[0].target.name, "edited");
}

#[test]
fn files_need_no_device_for_what_the_front_end_finds() {
    let scratch = Scratch::new();
    scratch.write("body.h", HEADER);
    scratch.write("weigh.cl", WRONG_MEMBER);
    let no_device = ["weigh.cl", "--device", "no such thing"];
    let said = messages(check(&scratch, &[], &no_device), 1);
    assert_eq!(first_places(&scratch, &said), ["weigh.cl:3:13-16 mas"]);

    let by_driver = ["weigh.cl", "--interface-only"];
    let said = messages(check(&scratch, &[OCLGRIND], &by_driver), 1);
    assert_eq!(first_places(&scratch, &said), ["weigh.cl:3:13-16 mas"]);
    assert_has(&said[0].message.children[1].message, "Oclgrind");

    scratch.write("weigh.cl", WRONG_MEMBER.replace("mas", "mass"));
    assert!(messages(check(&scratch, &[OCLGRIND], &["weigh.cl"]), 0).is_empty());
}
