//! Generic modules, the options of variants, requirements, and shared programs.

use std::thread;

use clbake::{Context, ErrorKind, Float2, Result, cl_program};

cl_program! {
    mod ops = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/programs/kernels/", "generic.cl"),
    define(GAIN = 1),
    variants(
        single(REAL = "float"),
        boosted(REAL = "float", GAIN = 3) { std = "CL1.1", options = "-cl-fast-relaxed-math" },
        double(REAL = "double") { requires = ["cl_khr_fp64"] },
        unheard_of(REAL = "float") { requires = ["cl_khr_fp16", "cl_clbake_unheard_of"] },
    ),
    generic = true,
}
cl_program! {
    mod own_names = "tests/programs/kernels/own_names.cl",
    variants(a(T = "int"), v(T = "float")),
    runtime_define(N: i32),
    generic = true,
}
cl_program!(
    mod optional = "tests/cases/reading/optional_kernel.cl",
    requires = "cl_khr_subgroup_shuffle",
    std = "CL3.0"
);

use ops::{Variant, VariantId};

/// Subtracts 2 × 5 × the variant's gain from zero.
fn apply(program: &ops::Program<ops::Single>) -> Result<f32> {
    let ctx = program.context();
    // One `Place` serves all variants, and one `Change` all that have floats.
    let place = ops::Place {
        index: 1,
        sign: ops::Sign::SUBTRACT,
    };
    let changes = &ctx.upload(&[ops::boosted::Change { place, amount: 2.0 }])?;
    let x = &mut ctx.zeros::<f32>(2)?;
    // SAFETY: the one change is to an element of `x`.
    unsafe {
        program.apply()?.launch(
            1,
            ops::ApplyArgs {
                changes,
                scale: 5.0,
                x,
            },
        )?
    };
    Ok(x.to_vec()?[1])
}

fn describe<V: Variant>(ctx: &Context) -> Result<Vec<u32>> {
    let (program, out) = (ops::load::<V>(ctx)?, &mut ctx.zeros(2)?);
    // SAFETY: one work-item writes two elements, and the other kernel does nothing.
    unsafe {
        program.describe()?.launch(1, ops::DescribeArgs { out })?;
        program.nothing()?.launch(1, ops::NothingArgs::<V> {})?;
    }
    out.to_vec()
}

#[test]
fn each_variant_has_its_own_std_options_and_constants() -> Result<()> {
    let ctx = Context::new()?;
    assert_eq!(describe::<ops::Single>(&ctx)?, [4, 120]);
    assert_eq!(describe::<ops::Boosted>(&ctx)?, [4, 110]);
    for (id, is_relaxed) in [(VariantId::Single, false), (VariantId::Boosted, true)] {
        let program = id.load::<ops::Single>(&ctx)?;
        let options = program.build_logs()[0].options();
        assert_eq!(options.contains("-cl-fast-relaxed-math"), is_relaxed);
    }
    assert_eq!(
        (ops::consts::COUNT, ops::Single::GAIN, ops::Boosted::GAIN),
        (4, 1, 3)
    );
    assert_eq!((ops::Single::HALF, ops::Double::HALF), (0.5f32, 0.5f64));
    Ok(())
}

#[test]
fn a_type_that_the_source_does_not_name_is_associated_too() -> Result<()> {
    fn flatten<V: Variant>(ctx: &Context, pair: V::FlattenPair) -> Result<[V::REAL; 2]> {
        let (pair, rows) = (&ctx.upload(&[pair])?, &mut ctx.zeros(1)?);
        // SAFETY: one work-item reads and writes one element.
        unsafe {
            ops::load::<V>(ctx)?
                .flatten()?
                .launch(1, ops::FlattenArgs { pair, rows })?
        };
        Ok(rows.to_vec()?[0])
    }
    assert_eq!(
        flatten::<ops::Single>(&Context::new()?, Float2::from([1.0, 2.0]))?,
        [1.0, 2.0]
    );
    Ok(())
}

#[test]
fn a_variant_is_chosen_at_run_time() -> Result<()> {
    let ctx = Context::new()?;
    assert_eq!(
        VariantId::ALL.map(VariantId::name),
        ["single", "boosted", "double", "unheard_of"]
    );
    for id in [VariantId::Single, VariantId::Boosted] {
        let program = id.load(&ctx)?;
        assert_eq!(
            (program.variant(), apply(&program)?),
            (id, -10.0 * id.GAIN() as f32)
        );
    }

    struct SizeOfReal;
    impl ops::Visitor for SizeOfReal {
        type Output = usize;

        fn visit<V: Variant>(self) -> usize {
            size_of::<V::real>()
        }
    }
    assert_eq!(VariantId::ALL.map(|id| id.visit(SizeOfReal)), [4, 4, 8, 4]);
    Ok(())
}

#[test]
fn a_handle_is_refused_where_its_kernel_differs_or_is_absent() -> Result<()> {
    let ctx = Context::new()?;
    let program = VariantId::Single.load::<ops::Double>(&ctx)?;
    program.describe()?;
    assert_eq!(
        program.apply().unwrap_err().to_string(),
        "the kernel `apply(global const Change* changes, float scale, global float* x)` of \
         `ops::single` takes other types than the handle for \
         `apply(global const Change* changes, double scale, global double* x)` of `ops::double`"
    );
    ops::load::<ops::Boosted>(&ctx)?.loud()?;
    let error = ops::load::<ops::Single>(&ctx)?.loud().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::MissingKernel);

    let untyped = clbake::Program::from_source(&ctx, "kernel void nothing(void) {}")?;
    let error = untyped
        .kernel_as::<ops::single::NothingKernel>("nothing")
        .unwrap_err();
    assert!(
        error.to_string().contains("is not from `cl_program!`"),
        "{error}"
    );
    Ok(())
}

#[test]
fn a_device_that_lacks_a_requirement_is_unsupported() -> Result<()> {
    let ctx = Context::new()?;
    assert!(ops::Single::is_supported(ctx.device()) && !ops::UnheardOf::is_supported(ctx.device()));
    let error = ops::unheard_of::load(&ctx).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unsupported);
    let start = "cannot load `ops::unheard_of`: it requires `cl_clbake_unheard_of`";
    assert!(error.to_string().starts_with(start), "{error}");
    assert_eq!(
        ctx.device().supports("__opencl_c_images"),
        ctx.device().image_support()
    );
    Ok(())
}

#[test]
fn a_kernel_behind_a_required_extension_has_a_handle() -> Result<()> {
    let ctx = Context::new()?;
    if !ctx.device().has_extension("cl_khr_subgroup_shuffle") {
        assert_eq!(
            optional::load(&ctx).unwrap_err().kind(),
            ErrorKind::Unsupported
        );
        return Ok(());
    }
    let x = &mut ctx.upload(&Vec::from_iter(0..64))?;
    let range = clbake::Range::new(64).local(64);
    // SAFETY: there is an element for each work-item, and a sub-group has an even size.
    unsafe {
        optional::load(&ctx)?
            .swap_pairs()?
            .launch(range, optional::SwapPairsArgs { x })?
    };
    assert_eq!(x.to_vec()?, Vec::from_iter((0..64).map(|i| i ^ 1)));
    Ok(())
}

#[test]
fn a_shared_program_is_loaded_once_for_each_context_and_choice() -> Result<()> {
    let (first, second) = (Context::new()?, Context::new()?);
    // Two programs are one if they have one `Origin`.
    let address = |ctx, n| {
        let program = own_names::load_shared::<i32>(ctx, own_names::Defines { N: n }).unwrap();
        std::ptr::from_ref(program.origin()).addr()
    };
    let on_threads = thread::scope(|scope| {
        [(); 4]
            .map(|()| scope.spawn(|| address(&first, 1)))
            .map(|thread| thread.join().unwrap())
    });
    assert_eq!(on_threads, [address(&first, 1); 4]);
    assert_ne!(address(&first, 2), on_threads[0]);
    assert_ne!(address(&second, 1), on_threads[0]);
    Ok(())
}

#[test]
fn a_shared_program_does_not_keep_its_context_alive() -> Result<()> {
    let ctx = Context::new()?;
    ctx.set_cache(None);
    let raw = ctx.to_opencl3()?;
    ops::single::load_shared(&ctx)?.nothing()?;
    drop(ctx);
    assert_eq!(raw.reference_count()?, 1);
    Ok(())
}

#[test]
fn the_sources_names_win_over_newer_generated_ones() -> Result<()> {
    let ctx = Context::new()?;
    let program = own_names::a::load_shared_(&ctx, own_names::Defines { N: 4 })?;
    assert_eq!(program.defines_().N, 4);
    let program = own_names::load::<f32>(&ctx, own_names::Defines { N: 4 })?;
    let (a, b) = (
        &mut ctx.zeros::<own_names::Variant_>(1)?,
        &mut ctx.upload(&[own_names::V { value: 2 }])?,
    );
    let c = own_names::a::load_shared::ONE;
    // SAFETY: one work-item reads and writes one element.
    unsafe {
        program
            .defines()?
            .launch(1, own_names::DefinesArgs { a, b, c })?
    };
    assert_eq!(
        (a.to_vec()?[0].value, program.variant_()),
        (7, own_names::VariantId::V_)
    );
    Ok(())
}
