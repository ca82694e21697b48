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

cl_program! {
    mod wide = "tests/programs/kernels/wide.cl",
    variants(natural(ALIGNMENT = ""), explicit(ALIGNMENT = "__attribute__((aligned(32)))")),
}

#[test]
fn a_wide_vector_has_the_hosts_layout_or_the_error_names_the_cure() -> Result<()> {
    let ctx = Context::new()?;
    let aligns_less =
        cfg!(target_arch = "aarch64") && ctx.device().driver_version() == "3.1+debian";
    match wide::natural::load(&ctx) {
        Ok(_) => assert!(!aligns_less),
        Err(error) => {
            let cure = "declare `moments` with `__attribute__((aligned(32)))`";
            assert!(aligns_less && error.to_string().contains(cure), "{error}");
        }
    }

    let body = wide::explicit::Body {
        moments: [0., 1., 2., 3., 4., 5., 6., 7.].into(),
        ..Default::default()
    };
    let mut bodies = ctx.upload(&[body; 3])?;
    let mut weigh = wide::explicit::load(&ctx)?.weigh()?;
    // SAFETY: one body for each work-item.
    unsafe {
        weigh.launch(
            3,
            wide::explicit::WeighArgs {
                bodies: &mut bodies,
            },
        )?
    };
    assert!(bodies.to_vec()?.iter().all(|body| body.mass == 2.));
    Ok(())
}
