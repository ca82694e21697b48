//! What drivers say of a build, under the user's own files and lines.

use std::{fs, time::UNIX_EPOCH};

use clbake::{
    __private::{build, read_log},
    Diagnostic, Error, ErrorKind, Program, Severity,
};
use clbake_frontend::{Flat, Request};
use tempfile::TempDir;

use crate::{
    answer::{SOURCE, context},
    child::assert_has,
};

/// The file's name, the line and the column of each error.
fn places(error: &Error) -> Vec<(String, u32, Option<u32>)> {
    let diagnostics = error.build_logs()[0].diagnostics().iter();
    let errors = diagnostics.filter(|diagnostic| diagnostic.severity == Severity::Error);
    let locations = errors.filter_map(|diagnostic| diagnostic.location.clone());
    let name = |file: &str| file.rsplit('/').next().unwrap().to_owned();
    locations
        .map(|at| (name(&at.file), at.line, at.column))
        .collect()
}

/// `source` as the macro embeds it, under the name `k.cl`.
fn with_checks(source: &'static str) -> Flat {
    let request = Request {
        files: vec!["k.cl".into()],
        ..Request::default()
    };
    clbake_analyzer::read(&request, &mut |_| Ok(Box::new(source.as_bytes()))).flat
}

#[test]
fn errors_are_mapped_through_includes_and_defines() {
    let dir = TempDir::new().unwrap();
    fs::write(
        dir.path().join("a header.h"),
        "\n\nint f(void) { return first; }\n",
    )
    .unwrap();
    let file = dir.path().join("main.cl");
    let text = "\n#include \"a header.h\"\n\nkernel void k(global int* x) {\n  *x = second;\n}\n";
    fs::write(&file, text).unwrap();

    let context = context();
    let builder = Program::builder().file(&file).define("A", 1).define("B", 2);
    let error = builder.build(&context).unwrap_err();
    let expected = [
        ("a header.h".into(), 3, Some(22)),
        ("main.cl".into(), 5, Some(8)),
    ];
    assert_eq!(places(&error), expected, "{error}");
    assert_eq!(
        (error.kind(), error.call(), error.code()),
        (ErrorKind::Build, Some("clBuildProgram"), Some(-11))
    );

    // This is what `main` prints when it returns the error.
    let shown = format!("{error:?}");
    assert_has(
        &shown,
        "cannot build `main`: clBuildProgram failed with CL_BUILD_PROGRAM_FAILURE (-11)",
    );
    assert_has(&shown, &format!("\ndevice: {}", context.device()));
    assert_has(&shown, "\noptions: -cl-std=CL1.2");
    assert_has(
        &shown,
        "main.cl:5:8: error: use of undeclared identifier 'second'",
    );
    let log = &error.build_logs()[0];
    assert_eq!(log.text().lines().count(), log.raw().lines().count());
}

#[test]
fn an_error_inside_a_macro_is_at_its_use() {
    let source = "#define BAD (1 + missing)\n\nkernel void k(global int* x) { *x = BAD; }";
    let error = Program::from_source(&context(), source).unwrap_err();
    assert_eq!(
        places(&error),
        [("<string>".into(), 3, Some(37))],
        "{error}"
    );
}

#[test]
fn a_position_in_the_drivers_own_header_is_left_alone() {
    let source = format!(
        "kernel void k(global float* x) {{ *x = sin(x); }}{}",
        "\n".repeat(20_000)
    );
    let error = Program::from_source(&context(), &source).unwrap_err();
    let diagnostics = error.build_logs()[0].diagnostics().iter();
    for at in diagnostics.filter_map(|diagnostic| diagnostic.location.as_ref()) {
        assert!(at.file != "<string>" || at.line == 1, "{error}");
    }
    assert_eq!(places(&error)[0].1, 1);
}

#[test]
fn a_device_that_reads_the_interface_differently_says_which_declaration() {
    // The front end reads the source without this macro, and every driver with it.
    let source = "#ifdef ONLY_THE_DRIVER\ntypedef long wide;\n#else\ntypedef int wide;\n#endif
typedef struct { wide a; } Pair;
kernel void by_struct(global Pair* p) { p->a = 1; }
kernel void by_value(global int* x, wide n) { *x = n; }";
    let flat = with_checks(source);
    let context = context();
    build(&context, "k", &flat, "-cl-std=CL1.2").unwrap();

    let error = build(&context, "k", &flat, "-cl-std=CL1.2 -DONLY_THE_DRIVER").unwrap_err();
    let mut places = places(&error);
    places.dedup();
    places.sort();
    assert_eq!(
        places,
        [6, 8].map(|line| ("k.cl".into(), line, None)),
        "{error}"
    );
    let diagnostics = error.build_logs()[0].diagnostics().iter();
    let meanings = diagnostics.filter_map(|error| error.message.split_once(" (the driver says: "));
    let meanings: String = meanings.map(|(meaning, _)| meaning).collect();
    assert_has(&meanings, "`Pair`");
    assert_has(&meanings, "`by_value`");
}

#[test]
fn a_check_that_fails_after_a_mistake_does_not_blame_the_device() {
    let source = "typedef struct { FIELD a; } Pair;\nkernel void k(global Pair* p) {}";
    let source = format!("#ifndef FIELD\n#define FIELD int\n#endif\n{source}\nint x = 1;");
    let options = "-cl-std=CL1.2 -DFIELD=long";
    let error = build(&context(), "k", &with_checks(source.leak()), options).unwrap_err();
    assert_has(&error, "k.cl:6:5: error: ");
    assert_has(&error, "k.cl:4: error: this declaration cannot be checked");
    assert!(!error.to_string().contains("variants"), "{error}");
}

#[test]
fn one_mistake_is_not_repeated_for_every_declaration_that_depends_on_it() {
    let mut source = "#ifndef FIELD\n#define FIELD int\n#endif\n".to_owned();
    for n in 0..6 {
        source += &format!("typedef struct {{ FIELD a; }} S{n};\n");
        source += &format!("kernel void k{n}(global S{n}* p) {{}}\n");
    }
    source += "int x = 1;";
    let options = "-cl-std=CL1.2 -DFIELD=long";
    let error = build(&context(), "k", &with_checks(source.leak()), options).unwrap_err();
    let places = places(&error);
    assert_eq!((places.len(), places[0].1), (2, 16), "{error}");
    let log = &error.build_logs()[0];
    assert_eq!(log.text().matches("cannot be checked until").count(), 1);
    assert_has(
        log.text(),
        " more like it, which follow from the same error",
    );
    // Most drivers also quote the source line of each error.
    assert!(log.text().matches("__clbake").count() <= 2, "{error}");
    assert!(log.raw().matches("error").count() > 6, "{}", log.raw());
}

#[test]
fn an_unknown_option_is_a_build_error_that_shows_it() {
    let builder = Program::builder()
        .source(SOURCE)
        .options("-cl-no-such-option");
    let error = builder.build(&context()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Build);
    assert_has(error, "options: -cl-std=CL1.2 -cl-no-such-option");
}

#[test]
fn a_good_build_has_its_warnings_and_no_errors() {
    let context = context();
    // PoCL's own cache goes by the preprocessed text, and a hit there has an empty log.
    let now = UNIX_EPOCH.elapsed().unwrap().as_nanos();
    let source = format!("\n#warning look here\n{SOURCE}\nconstant int unseen_{now} = 0;");
    let program = Program::from_source(&context, &source).unwrap();
    let [log] = program.build_logs() else {
        panic!("one device, one log")
    };
    // Intel adds notes on vectorising.
    let is_serious = |diagnostic: &&Diagnostic| diagnostic.severity != Severity::Note;
    let serious = log.diagnostics().iter().filter(is_serious);
    let shown: Vec<_> = serious.map(ToString::to_string).collect();
    if context.device().platform().name() == "rusticl" && shown.is_empty() {
        // Mesa 22 keeps no log of a good build.
        assert_has(log, "the driver's log is empty");
    } else {
        assert_eq!(shown.len(), 1, "{log}");
        assert_has(&shown[0], "<string>:2:2: warning: look here");
    }
}

#[test]
fn every_drivers_dialect_is_read() {
    for (line, expected) in [
        (
            "error: /tmp/a.cl:41:7: no: such",
            "/tmp/a.cl:41:7: error: no: such",
        ),
        (
            "warning: a.cl:4:7 <Spelling=b.h:1:9>: odd",
            "a.cl:4:7: warning: odd",
        ),
        ("<kernel>:3:7: error: text", "<kernel>:3:7: error: text"),
        ("1:3:7: fatal error: text", "1:3:7: error: text"),
        (
            "C:\\a b\\k.cl:3:7: note: text\r",
            "C:\\a b\\k.cl:3:7: note: text",
        ),
        (
            "\"/tmp/OCL1.cl\", line 3: error: text",
            "/tmp/OCL1.cl:3: error: text",
        ),
        (
            "Error: unimplemented function(s) used:",
            "error: unimplemented function(s) used:",
        ),
    ] {
        let (_, diagnostics) = read_log(line, None);
        let shown: Vec<_> = diagnostics.iter().map(ToString::to_string).collect();
        assert_eq!(shown, [expected]);
    }
    for line in [
        "Compilation started",
        "  x = a ? 1:2:3;",
        "   ^~~",
        "é:1:99999999999: error: x",
        ":",
    ] {
        assert_eq!(read_log(line, None), (format!("{line}\n"), Vec::new()));
    }
}
