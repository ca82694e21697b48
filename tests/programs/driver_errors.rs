//! What only a driver can refuse is reported under the user's own names.

use clbake::{Context, Result, cl_program};

cl_program!(
    "tests/cases/error_type.cl",
    options = "-cl-mad-enable",
    check = "interface"
);
cl_program! {
    #[expect(deprecated, reason = "the interface depends on a device macro")]
    mod device_dependent = "tests/programs/kernels/device_dependent.cl"
}

#[test]
fn a_type_error_shows_the_device_the_options_and_the_line() -> Result<()> {
    let ctx = Context::new()?;
    let error = error_type::load(&ctx).unwrap_err();
    // `main` prints an error that it returns with `Debug`.
    let shown = format!("{error:?}");
    assert_eq!(shown, error.to_string());
    for part in [
        ctx.device().name(),
        "-cl-std=CL1.2 -cl-mad-enable",
        "tests/cases/error_type.cl:2:",
    ] {
        assert!(shown.contains(part), "no `{part}` in:\n{shown}");
    }
    Ok(())
}

#[test]
fn a_device_that_sees_other_types_refuses_to_build() -> Result<()> {
    let shown = device_dependent::load(&Context::new()?)
        .unwrap_err()
        .to_string();
    for part in ["device_dependent.cl:8", "`set`", "variants"] {
        assert!(shown.contains(part), "no `{part}` in:\n{shown}");
    }
    Ok(())
}
