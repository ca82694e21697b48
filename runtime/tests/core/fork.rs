//! A child that is forked after its parent has used OpenCL works or gets an error. It never hangs.

use std::env;

use clbake::{__private::quirks, Context, Device, Platform, Program};

use crate::{
    answer::{self, SOURCE},
    child::{assert_has, in_fork},
};

fn answer_in_new_context() -> clbake::Result<i32> {
    answer::run(&Program::from_source(&Context::new()?, SOURCE)?)
}

#[track_caller]
fn assert_works_or_names_fork(outcome: String) {
    match quirks(&Device::best().unwrap()).fails_after_fork {
        true => assert_has(outcome, "this process was made by `fork` after its parent"),
        false => assert_eq!(outcome, "Ok(42)"),
    }
}

#[test]
fn a_new_context_in_a_forked_child() {
    let child = child!(|| {
        match env::var("PARENT").unwrap().as_str() {
            "idle" => {}
            "platforms" => drop(Platform::all()?),
            "devices" => drop(Device::all()?),
            _ => drop(answer_in_new_context()?),
        }
        Ok(in_fork(answer_in_new_context))
    });
    let after = |parent| child.run_with(&[("PARENT", parent)]);
    assert_eq!(after("idle"), "Ok(42)");
    // Listing platforms starts their drivers only if there are several.
    let outcome = after("platforms");
    assert!(
        outcome == "Ok(42)" || outcome.contains("`fork`"),
        "{outcome}"
    );
    assert_works_or_names_fork(after("devices"));
    assert_works_or_names_fork(after("launch"));
}

#[test]
fn the_parents_context_in_a_forked_child() {
    let child = child!(|| {
        let program = Program::from_source(&Context::new()?, SOURCE)?;
        answer::run(&program)?;
        // The child drops the program and its context too.
        Ok(in_fork(move || answer::run(&program)))
    });
    assert_works_or_names_fork(child.run());
}
