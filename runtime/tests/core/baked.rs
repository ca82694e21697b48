//! Embedded programs whose bundles hold the real driver's binaries.
//!
//! Each binary computes something else than its source, so a result shows which one ran.

use clbake::{
    __private::{Baked, Number, identity},
    Addressing, Context, ErrorKind, Filter, Program, Sampler, args,
};
use clbake_bundle::{Entry, Target};

use crate::{
    answer::{SOURCE, TEMPLATE, context, outcome},
    child::assert_has,
    embed::{bundle, embed, entry, load},
};

fn baked(context: &Context, value: i32) -> Entry<'static> {
    let program = Program::builder()
        .source(TEMPLATE)
        .define("VALUE", value)
        .build(context);
    let binary = program.unwrap().binaries().unwrap().remove(0);
    entry(Target::Device(identity(context.device()).driver), &binary)
}

/// Bytes that crash some drivers, for this device with another driver version.
fn foreign(context: &Context) -> Entry<'static> {
    let mut driver = identity(context.device()).driver;
    driver.driver_version = "0.0-older".into();
    entry(Target::Device(driver), b"BC\xc0\xde not a binary")
}

#[test]
fn machine_code_comes_before_source_unless_the_user_insists() {
    let child = child!(|| {
        let context = Context::new()?;
        let entries = vec![foreign(&context), baked(&crate::answer::context(), 1)];
        outcome(&load(&context, embed(Some(SOURCE), bundle(entries)), &[])?)
    });
    assert_has(child.run(), "1 from baked (binary for ");
    let insisting = child.run_with(&[("CLBAKE_FROM_SOURCE", "1")]);
    assert_eq!(insisting, "42 from source (CLBAKE_FROM_SOURCE is set)");
    assert!(!child.path("cache").exists());
}

#[test]
fn a_sampler_behind_a_typedef_is_refused_where_it_would_be_misread() {
    let source = "typedef sampler_t picker; kernel void k(picker p, global int* out) { *out = 3; }";
    let context = context();
    let program = load(&context, embed(Some(source), Baked::Missing), &[]).unwrap();
    let sampler = Sampler::new(&context, Addressing::ClampToEdge, Filter::Nearest).unwrap();
    let mut out = context.zeros::<i32>(1).unwrap();
    // SAFETY: the one work-item writes the one element.
    let launched = unsafe {
        program
            .kernel("k")
            .unwrap()
            .launch(1, args![&sampler, &mut out])
    };
    if context.device().platform().version().contains("PoCL") {
        assert_has(launched.unwrap_err(), "behind a typedef");
    } else {
        assert_eq!(launched.and_then(|()| out.to_vec()).unwrap(), [3]);
    }
}

#[test]
fn source_is_used_with_the_reason() {
    let context = context();
    let for_others = format!("not baked for {}", context.device());
    for (baked, why) in [
        (Baked::Missing, "not baked"),
        (Baked::Stale, "the bundle is stale"),
        (bundle(vec![foreign(&context)]), &for_others),
    ] {
        let program = load(&context, embed(Some(SOURCE), baked), &[]).unwrap();
        let expected =
            format!("42 from source ({why}; no cache: the application has turned it off)");
        assert_eq!(outcome(&program).unwrap(), expected);
    }
}

#[test]
fn run_time_defines_choose_the_entry() {
    let context = context();
    let mut listed = baked(&context, 1);
    listed.defines = "VALUE=640".into();
    let load = |source, value| {
        let program = embed(source, bundle(vec![listed.clone()]));
        outcome(&load(&context, program, &[("VALUE", Number::I32(value))])?)
    };
    assert_has(load(None, 640).unwrap(), "1 from baked");
    assert_has(
        load(Some(TEMPLATE), 9).unwrap(),
        "9 from source (not baked for VALUE=9;",
    );
    let error = load(None, 9).unwrap_err();
    assert_has(&error, " with VALUE=640\n");
    assert_has(
        &error,
        "To add VALUE=9, list the values in `runtime_define(.. in [..])`",
    );
}

#[test]
fn a_binary_only_program_names_its_targets_and_this_device() {
    let context = context();
    let entries = vec![foreign(&context), entry(Target::Cubin(10), b"old")];
    let error = load(&context, embed(None, bundle(entries)), &[]).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::NotBaked);
    let text = error.to_string();
    let (targets, device) = text.split_once("this device is:").unwrap();
    assert_has(targets, "cannot load `demo`, which is binary-only");
    assert_has(targets, "0.0-older");
    assert_has(targets, "nvidia:sm_10 cubin");
    assert_has(device, context.device().driver_version());
    assert_has(device, "run `cargo clbake bake`");
}

#[test]
fn a_binary_with_limits_is_used_only_without_source() {
    let context = context();
    let mut limited = baked(&context, 1);
    limited
        .limits
        .missing_kernels
        .push(("answer".into(), "it uses images".into()));
    let load = |source| load(&context, embed(source, bundle(vec![limited.clone()])), &[]).unwrap();
    let whole = outcome(&load(Some(SOURCE))).unwrap();
    assert_has(&whole, "42 from source");
    assert_has(&whole, "cannot do all that source can");
    assert_has(load(None).kernel("answer").unwrap_err(), "it uses images");
}
