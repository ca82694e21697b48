//! Units that are compiled apart and linked.

use clbake::{Cache, CompiledUnit, Context, DeviceType, ErrorKind, OriginKind, Program};
use tempfile::TempDir;

use crate::{
    answer::{context, run},
    child::assert_has,
};

/// Both have a `static` function of one name, so they cannot be one text.
const LIBRARY: &str = "static int own(void) { return VALUE; } int add(int x) { return x + own(); }";
const MAIN: &str = "int add(int x); static int own(void) { return VALUE; }
    kernel void answer(global int *out) { *out = add(own()); }";

fn library(context: &Context, value: i32) -> CompiledUnit {
    let builder = Program::builder().source(LIBRARY).define("VALUE", value);
    builder.compile(context).unwrap()
}

#[test]
fn a_unit_has_its_own_defines_and_links_into_several_programs() {
    let context = context();
    let library = library(&context, 40);
    let main = |value| Program::builder().source(MAIN).define("VALUE", value);
    let builders = [
        main(1).link(&library),
        main(2).link(&library),
        Program::builder()
            .link(&library)
            .link(&main(3).compile(&context).unwrap()),
    ];
    drop(library);
    let answers = builders.map(|builder| run(&builder.build(&context).unwrap()).unwrap());
    assert_eq!(answers, [41, 42, 43]);
}

#[test]
fn a_linked_program_is_cached_until_a_unit_changes() {
    let (context, dir) = (Context::new().unwrap(), TempDir::new().unwrap());
    context.set_cache(Some(Cache::new(dir.path())));
    let outcomes = [40, 40, 50].map(|value| {
        let builder = Program::builder().source(MAIN).define("VALUE", 2);
        let program = builder
            .link(&library(&context, value))
            .build(&context)
            .unwrap();
        let outcome = (run(&program).unwrap(), program.origin().kind());
        Cache::flush();
        outcome
    });
    assert_eq!(
        outcomes,
        [
            (42, OriginKind::Source),
            (42, OriginKind::Cache),
            (52, OriginKind::Source)
        ]
    );
}

#[test]
fn mistakes_in_units_are_errors() {
    let context = context();
    let broken = Program::builder()
        .name("broken")
        .source("\nint f(void) { return nowhere; }");
    let error = broken.compile(&context).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Build);
    assert_has(&error, "cannot compile `broken`");
    assert_has(&error, "<string>:2:");

    let (main, unit) = (
        Program::builder().source(MAIN).define("VALUE", 2),
        library(&context, 1),
    );
    let misuses = [
        main.clone().link(&unit).build(&self::context()).map(drop),
        main.clone().link(&unit).compile(&context).map(drop),
        Program::builder().compile(&context).map(drop),
    ];
    assert_eq!(
        misuses.map(|result| result.unwrap_err().kind()),
        [ErrorKind::InvalidArgument; 3]
    );

    // Oclgrind exits over a function that is defined twice, and links a program that lacks one.
    if context.device().device_type() == DeviceType::Simulator {
        return;
    }
    let other = Program::builder()
        .source("int other(void) { return 0; }")
        .compile(&context);
    let twice = main.clone().link(&unit).link(&library(&context, 2));
    for builder in [twice, main.link(&other.unwrap())] {
        let error = builder.build(&context).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Build);
        assert_has(error, "must be defined in exactly one unit");
    }
}
