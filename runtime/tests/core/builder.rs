//! Programs made at run time.

use std::{collections::HashMap, fs};

use clbake::{Context, ErrorKind, OriginKind, Program, ProgramBuilder};
use tempfile::TempDir;

use crate::{
    answer::{SOURCE, TEMPLATE, context, run},
    child::{assert_has, files},
};

fn answer_of(builder: ProgramBuilder) -> i32 {
    run(&builder.build(&context()).unwrap()).unwrap()
}

#[test]
fn defines_need_no_quoting() {
    let builder = || Program::builder().source(TEMPLATE);
    let map = HashMap::from([("VALUE", "SUM(40, sizeof(TEXT))"), ("SUM(a, b)", "a + b")]);
    assert_eq!(
        answer_of(builder().defines(&map).define("TEXT", r#""a b""#)),
        44
    );
    assert_eq!(
        answer_of(builder().options(r#"-DVALUE="1 + 2" -cl-mad-enable"#)),
        3
    );
    assert_eq!(
        answer_of(builder().define("VALUE", 1).define("VALUE", -7)),
        -7
    );
}

#[test]
fn sources_and_files_are_joined_in_order() {
    let dir = TempDir::new().unwrap();
    let headers = dir.path().join("my headers");
    fs::create_dir(&headers).unwrap();
    fs::write(headers.join("far.h"), "#define FAR 30").unwrap();
    fs::write(
        dir.path().join("near.h"),
        b"// caf\xe9\r\n#define NEAR 10\r\n",
    )
    .unwrap();
    let file = dir.path().join("sum.cl");
    let text =
        "\u{feff}#include \"near.h\"\r\n#include <far.h>\r\n#define VALUE FIRST + NEAR + FAR";
    fs::write(&file, text).unwrap();

    let builder = Program::builder()
        .source("enum { FIRST = 2 };")
        .file(&file)
        .source(TEMPLATE);
    let program = builder.include(&headers).build(&context()).unwrap();
    assert_eq!((program.name(), run(&program).unwrap()), ("sum", 42));
}

#[test]
fn kernel_names_are_sorted_and_may_be_none() {
    let context = context();
    let names = |source| {
        Program::from_source(&context, source)
            .unwrap()
            .kernel_names()
            .to_vec()
    };
    let source =
        "kernel void b(global int* x) { *x = 1; } kernel void a(global int* x) { *x = 2; }";
    assert_eq!(names(source), ["a", "b"]);
    assert!(names("int helper(int x) { return x; }").is_empty());
    assert!(names("").is_empty());
}

#[test]
fn mistakes_are_reported_before_the_driver_sees_anything() {
    let context = context();
    let source = || Program::builder().source(SOURCE);
    for (builder, kind, part) in [
        (
            Program::builder(),
            ErrorKind::InvalidArgument,
            "it has no source",
        ),
        (
            source().define("two words", 1),
            ErrorKind::InvalidArgument,
            "two words",
        ),
        (
            source().options("-cl-std=CL9"),
            ErrorKind::InvalidArgument,
            "CL9",
        ),
        (
            source().options("-w\0"),
            ErrorKind::InvalidArgument,
            "cannot build",
        ),
        (source().file("nowhere.cl"), ErrorKind::Build, "nowhere.cl"),
        (
            source().source("\n#include \"gone.h\""),
            ErrorKind::Build,
            "gone.h",
        ),
    ] {
        let error = builder.build(&context).unwrap_err();
        assert_eq!(error.kind(), kind, "{error}");
        assert_has(error, part);
    }
}

fn saved(dir: &TempDir) -> ProgramBuilder {
    // SAFETY: only this test writes to the folder.
    unsafe {
        Program::builder()
            .name("../a name")
            .saved_binaries(dir.path())
    }
}

#[test]
fn saved_binaries_load_with_and_without_source() {
    let (context, dir) = (context(), TempDir::new().unwrap());
    let first = saved(&dir).source(SOURCE).build(&context).unwrap();
    assert_has(first.origin(), "source (cannot read ");
    assert_eq!(first.save_binaries(dir.path()).unwrap(), files(dir.path()));

    for builder in [saved(&dir), saved(&dir).source(SOURCE)] {
        let program = builder.build(&context).unwrap();
        assert_eq!(program.origin().kind(), OriginKind::Binary);
        assert_eq!(run(&program).unwrap(), 42);
    }
}

#[test]
fn a_stale_or_damaged_saved_binary_falls_back_to_source() {
    let (context, dir) = (context(), TempDir::new().unwrap());
    let program = saved(&dir).source(SOURCE).build(&context).unwrap();
    let file = program.save_binaries(dir.path()).unwrap().remove(0);

    let edited = saved(&dir)
        .source(TEMPLATE)
        .define("VALUE", 7)
        .build(&context)
        .unwrap();
    assert_has(edited.origin(), "was built from other source");
    assert_eq!(run(&edited).unwrap(), 7);

    let bytes = fs::read(&file).unwrap();
    fs::write(&file, &bytes[..bytes.len() / 2]).unwrap();
    let rebuilt = saved(&dir).source(SOURCE).build(&context).unwrap();
    assert_has(rebuilt.origin(), "is damaged");
    assert_eq!(run(&rebuilt).unwrap(), 42);
    let error = saved(&dir).build(&context).unwrap_err();
    assert_has(&error, "it has no source, and ");
    assert_has(&error, "is damaged: its checksum does not match");
}

#[test]
fn threads_may_ask_for_the_binaries_at_once() {
    let program = Program::from_source(&context(), SOURCE).unwrap();
    let [first, rest @ ..] = std::thread::scope(|scope| {
        [(); 4]
            .map(|()| scope.spawn(|| program.binaries().unwrap()))
            .map(|thread| thread.join().unwrap())
    });
    assert!(rest.iter().all(|binaries| *binaries == first));
}

fn raw(binaries: Vec<Vec<u8>>, context: &Context, source: Option<&str>) -> clbake::Result<Program> {
    // SAFETY: the callers pass the driver's own binary, or an empty one.
    let builder = unsafe { Program::builder().raw_binaries(binaries) };
    source
        .into_iter()
        .fold(builder, ProgramBuilder::source)
        .build(context)
}

#[test]
fn raw_binaries_load_and_refused_ones_fall_back() {
    let context = context();
    let binaries = Program::from_source(&context, SOURCE)
        .unwrap()
        .binaries()
        .unwrap();
    let program = raw(binaries, &context, None).unwrap();
    assert_eq!(program.origin().to_string(), "binary");
    assert_eq!(run(&program).unwrap(), 42);

    let program = raw(vec![Vec::new()], &context, Some(SOURCE)).unwrap();
    assert_has(
        program.origin(),
        "source (the binary was refused: clCreateProgramWithBinary failed",
    );
    let error = raw(vec![Vec::new()], &context, None).unwrap_err();
    assert_eq!(error.call(), Some("clCreateProgramWithBinary"));
    assert_has(
        raw(Vec::new(), &context, None).unwrap_err(),
        "devices (1), and has 0",
    );
}
