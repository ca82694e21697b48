//! `tune` and `load_tuned`. A slow candidate makes a hundred launches where a fast one makes one, so
//! no test rests on a close timing.

use std::panic::{AssertUnwindSafe, catch_unwind};

use clbake::{
    Buffer, Cache, Context, DeviceType, ErrorKind, Float2, Half, Range, Result, cl_program,
    tuning::{Options, Outcome, Output, Report, WinnerKind},
};
use tempfile::TempDir;

cl_program! {
    mod faulty = "tests/programs/kernels/tuned.cl",
    runtime_define(SLOW: flag, FAULT: i32 in [0, 1, 2, 3, 4], STEP: f32),
    tune(default(SLOW, STEP = 2.0), only = "!SLOW || FAULT == 0"),
}
cl_program! {
    mod pair = "tests/programs/kernels/tuned.cl",
    variants(plain(FAULT = 0), rough(FAULT = 2)),
    generic = true,
    runtime_define(SLOW: bool, STEP: text),
    configs = [(SLOW = true, STEP = "2.0f"), (SLOW = false, STEP = "(1.0f\n + 1.0f) /* \"two\" */")],
    tune(),
}
cl_program! {
    mod proved = "tests/programs/kernels/tuned.cl",
    define(STEP = 0),
    runtime_define(FAULT: i32 in [0, 2]),
    tune(),
}
cl_program! {
    mod guarded = "tests/programs/kernels/guards.cl",
    define(FACTOR = 10),
    runtime_define(SIZE: u32 in [4, 2, 8]),
    guard = true,
    tune(),
}
cl_program! {
    mod vast = "tests/programs/kernels/tuned.cl",
    define(FAULT = 0, STEP = 1),
    runtime_define(
        A: u8 in [0, 1, 2, 3, 4, 5, 6, 7, 8, 9], B: u8 in [0, 1, 2, 3, 4, 5, 6, 7, 8, 9],
        C: u8 in [0, 1, 2, 3, 4, 5, 6, 7, 8, 9], D: u8 in [0, 1, 2, 3, 4, 5, 6, 7, 8, 9],
        E: u8 in [0, 1, 2, 3, 4, 5, 6, 7, 8, 9], F: u8 in [0, 1, 2, 3, 4, 5, 6, 7, 8, 9],
        G: u8 in [0, 1, 2, 3, 4, 5, 6, 7, 8, 9], H: u8 in [0, 1, 2, 3, 4, 5, 6, 7, 8, 9],
    ),
    tune(only = "A + B == 9"),
}

/// A context with a cache of its own, and buffers that outlive each run of a workload.
struct Bench {
    ctx: Context,
    numbers: Buffer<f32>,
    noise: Buffer<u32>,
    cache: TempDir,
}

impl Bench {
    fn new() -> Result<Self> {
        let (ctx, cache) = (Context::new()?, tempfile::tempdir().unwrap());
        ctx.set_cache(Some(Cache::new(cache.path())));
        Ok(Self {
            numbers: ctx.zeros(16)?,
            noise: ctx.zeros(16)?,
            ctx,
            cache,
        })
    }

    /// Adds to `numbers` once, and if it `is_slow`, 99 times to a buffer that is thrown away.
    fn run(&mut self, program: &clbake::Program, is_slow: bool) -> Result<Vec<f32>> {
        let is_simulated = self.ctx.device().device_type() == DeviceType::Simulator;
        let rounds = if is_simulated { 10 } else { 50_000 };
        let mut kernel = program.kernel_as::<faulty::AddKernel>("add")?;
        let (noise, spare) = (&mut self.noise, &mut self.ctx.zeros(16)?);
        // SAFETY: each buffer has an element for each work-item.
        unsafe {
            for _ in 0..if is_slow { 99 } else { 0 } {
                kernel.launch(
                    16,
                    faulty::AddArgs {
                        numbers: spare,
                        noise,
                        rounds,
                    },
                )?;
            }
            kernel.launch(
                16,
                faulty::AddArgs {
                    numbers: &mut self.numbers,
                    noise,
                    rounds,
                },
            )?;
        }
        Ok(self.numbers.map(..)?.to_vec())
    }

    fn tune_faulty(
        &mut self,
        options: &Options,
        mut before: impl FnMut(i32),
    ) -> Result<Report<faulty::Defines>> {
        faulty::tune_with(&self.ctx.clone(), options, |program| {
            before(program.defines().FAULT);
            if program.defines().FAULT == 4 {
                let (numbers, noise) = (&mut self.numbers, &mut self.noise);
                let too_large = Range::new(1 << 24).local(1 << 24);
                // SAFETY: no device has such work-groups.
                unsafe {
                    program.add()?.launch(
                        too_large,
                        faulty::AddArgs {
                            numbers,
                            noise,
                            rounds: 0,
                        },
                    )?
                };
            }
            self.run(program, program.defines().SLOW)
        })
    }
}

/// The outcome of each fast candidate, by its fault.
fn outcomes(report: &Report<faulty::Defines>) -> Vec<Outcome> {
    let mut fast = Vec::from_iter(report.trials().iter().filter(|trial| !trial.defines.SLOW));
    fast.sort_by_key(|trial| trial.defines.FAULT);
    fast.iter().map(|trial| trial.outcome).collect()
}

#[track_caller]
fn assert_has(text: impl ToString, part: &str) {
    let text = text.to_string();
    assert!(text.contains(part), "no {part:?} in:\n{text}");
}

#[test]
fn only_a_candidate_that_builds_fits_and_is_right_can_win() -> Result<()> {
    let mut bench = Bench::new()?;
    let untuned = faulty::load_tuned(&bench.ctx)?;
    assert_eq!(untuned.origin().winner(), Some(WinnerKind::Default));
    assert_has(
        untuned.origin(),
        "with the default: SLOW=true FAULT=0 STEP=2.0; there is no winner",
    );

    let report = bench.tune_faulty(&Options::new(), |_| {})?;
    let winner = faulty::Defines {
        SLOW: false,
        FAULT: 0,
        STEP: 2.0,
    };
    assert_eq!(*report.best(), winner, "{report}");
    assert!(report.gain() > 1.0);
    // Fault 3 writes nothing, and would find the result of the run before it.
    use Outcome::*;
    assert_eq!(
        outcomes(&report),
        [Passed, NotBuilt, WrongResult, WrongResult, NotRun]
    );
    assert_has(&report, "6 of its 6 candidates");
    assert_has(&report, "this candidate does not build");
    assert_has(
        &report,
        "SLOW=false FAULT=3 STEP=2.0: element 0 is 0.0, not 2.0",
    );
    assert_has(&report, "is too large");

    let tuned = faulty::load_tuned(&bench.ctx)?;
    assert_eq!(
        (*tuned.defines(), tuned.origin().winner()),
        (winner, Some(WinnerKind::Machine))
    );
    assert_eq!(faulty::load(&bench.ctx, winner)?.origin().winner(), None);
    Ok(())
}

#[test]
fn a_search_resumes_without_the_candidate_that_ended_it() -> Result<()> {
    let mut bench = Bench::new()?;
    let options = Options::new().tolerance(0.02).parallel_builds(1);
    let mut seen = Vec::new();
    // The third candidate that runs, after the default.
    let ended = catch_unwind(AssertUnwindSafe(|| {
        bench.tune_faulty(&options, |fault| {
            seen.extend((fault != 0 && !seen.contains(&fault)).then_some(fault));
            assert!(seen.len() < 3, "this candidate ends the search");
        })
    }));
    assert!(ended.is_err());

    let report = bench.tune_faulty(&options, |fault| {
        assert!(fault == 0 || fault == 2 && seen[2] != 2)
    })?;
    use Outcome::*;
    let mut expected = [Passed, NotBuilt, Passed, WrongResult, NotRun];
    expected[seen[2] as usize] = Fatal;
    assert_eq!(outcomes(&report), expected, "{report}");
    assert_eq!(outcomes(&bench.tune_faulty(&options, |_| {})?), expected);
    assert!(!outcomes(&bench.tune_faulty(&options.fresh(), |_| {})?).contains(&Fatal));
    Ok(())
}

#[test]
fn each_variant_and_key_has_its_own_winner() -> Result<()> {
    let mut bench = Bench::new()?;
    let ctx = bench.ctx.clone();
    let options = Options::new().key("large \"one\"");
    let report = pair::tune_with::<pair::Plain, _>(&ctx, &options, |program| {
        bench.run(program, program.defines().SLOW)
    })?;
    assert_has(report.to_json(), r#""key":"large \"one\"","space_size":2,"#);
    assert_has(
        report.to_json(),
        r#"{"defines":{"SLOW":"false","STEP":"(1.0f\u000a + 1.0f) /* \"two\" */"},"outcome":"passed""#,
    );
    assert_eq!(
        pair::plain::load_tuned_for(&ctx, "large \"one\"")?.defines(),
        report.best()
    );
    assert!(
        pair::load_tuned_for::<pair::Rough>(&ctx, "large \"one\"")?
            .defines()
            .SLOW
    );
    assert!(pair::load_tuned::<pair::Plain>(&ctx)?.defines().SLOW);

    // A winner with no key serves the keys that have none.
    pair::plain::tune(&ctx, |program| bench.run(program, program.defines().SLOW))?;
    assert!(!pair::plain::load_tuned_for(&ctx, "small")?.defines().SLOW);

    for file in std::fs::read_dir(bench.cache.path().join("tuning")).unwrap() {
        std::fs::write(file.unwrap().path(), "version 1\npair::plain -> SLOW=").unwrap();
    }
    let program = pair::plain::load_tuned(&ctx)?;
    assert_eq!(program.origin().winner(), Some(WinnerKind::Default));
    assert_has(program.origin(), ".tuned:2: expected a value for `SLOW`");
    Ok(())
}

#[test]
fn every_candidate_of_a_small_space_runs_from_safe_code() -> Result<()> {
    let Bench {
        ctx,
        mut numbers,
        mut noise,
        cache: _cache,
    } = Bench::new()?;
    let report = proved::tune(&ctx, |program| {
        let args = proved::AddArgs {
            numbers: &mut numbers,
            noise: &mut noise,
            rounds: 0,
        };
        program.add()?.run(16, args)?;
        numbers.to_vec()
    })?;
    let outcomes = report.trials().iter().map(|trial| trial.outcome);
    assert_eq!(Vec::from_iter(outcomes), [Outcome::Passed; 2], "{report}");
    Ok(())
}

#[test]
fn a_vast_space_is_searched_within_its_budget() -> Result<()> {
    let mut bench = Bench::new()?;
    let ctx = bench.ctx.clone();
    ctx.set_cache(None);
    let mut tried = |options: Options| -> Result<Vec<vast::Defines>> {
        let report = vast::tune_with(&ctx, &options, |program| bench.run(program, false))?;
        assert_has(&report, "The winner is not kept on this machine: no cache");
        let mut trials = report.trials().to_vec();
        trials.sort_by_key(|trial| trial.order);
        Ok(trials.iter().map(|trial| trial.defines).collect())
    };
    let options = Options::new().evaluations(3).parallel_builds(1);
    let first = tried(options.clone())?;
    assert_eq!((first.len(), first[0].A, first[0].B), (3, 0, 9));
    assert!(first.iter().all(|defines| defines.A + defines.B == 9));
    assert_eq!(tried(options.clone())?, first);
    assert_ne!(tried(options.evaluations(2).seed(1))?[1], first[1]);
    assert_eq!(
        tried(Options::new().time(std::time::Duration::ZERO))?,
        first[..1]
    );
    Ok(())
}

#[test]
fn a_workload_that_cannot_be_judged_is_refused() -> Result<()> {
    let mut bench = Bench::new()?;
    let ctx = bench.ctx.clone();
    let error = faulty::tune(&ctx, |_| Ok(())).unwrap_err();
    assert_has(
        error,
        "cannot tune `faulty`: the workload fails with the default: it launched no kernel",
    );

    let mut runs = 0;
    let count_runs = |program: &faulty::Program| {
        runs += 1;
        Ok((bench.run(program, false)?, runs))
    };
    let error = faulty::tune(&ctx, count_runs).unwrap_err();
    assert_has(
        error,
        "another result each time: in field 1, element 0 is 2, not 1",
    );

    for options in [
        Options::new().evaluations(0),
        Options::new().tolerance(f64::NAN),
    ] {
        let error = bench.tune_faulty(&options, |_| {}).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidArgument);
    }
    Ok(())
}

#[test]
fn results_are_compared_within_a_tolerance() {
    let differs = |found: &[f32], tolerance| {
        found
            .to_vec()
            .difference(&vec![300.0, 0.0, f32::NAN, f32::INFINITY], tolerance)
    };
    // The mean magnitude is 150.
    assert_eq!(
        differs(&[300.02, 0.01, f32::NAN, f32::INFINITY], None),
        None
    );
    assert_eq!(
        differs(&[300.0, 0.02, f32::NAN, f32::INFINITY], None).unwrap(),
        "element 1 is 0.02, not 0.0"
    );
    assert_eq!(
        differs(&[300.0, 0.02, f32::NAN, f32::INFINITY], Some(1e-3)),
        None
    );
    assert!(differs(&[f32::NAN, 0.0, f32::NAN, f32::INFINITY], Some(1.0)).is_some());
    assert!(differs(&[300.0, 0.0, 0.0, f32::INFINITY], Some(1.0)).is_some());
    assert!(differs(&[300.0, 0.0, f32::NAN, f32::MAX], Some(1.0)).is_some());
    assert_eq!(differs(&[], None).unwrap(), "it has 0 elements, not 4");

    assert!(u64::MAX.difference(&(u64::MAX - 1), None).is_some());
    assert_eq!([200u8].difference(&[201], Some(0.01)), None);
    assert_eq!(
        Half::from_f32(1.001).difference(&Half::from_f32(1.0), None),
        None
    );
    let vectors = |last| vec![Float2::splat(1.0), Float2::new([1.0, last])];
    assert_eq!(
        vectors(2.0).difference(&vectors(1.0), None).unwrap(),
        "element 1 is 2.0, not 1.0"
    );
}

#[test]
fn a_failed_guard_counts_against_its_own_candidate_only() -> Result<()> {
    let Bench {
        ctx, cache: _cache, ..
    } = Bench::new()?;
    let (places, out) = (&ctx.upload(&[3])?, &mut ctx.zeros(1)?);
    // The workload itself never waits for the device.
    let report = guarded::tune(&ctx, |program| {
        program
            .look_up()?
            .run(1, guarded::LookUpArgs { places, out })
    })?;
    assert_eq!(report.trials().len(), 3);
    for trial in report.trials() {
        let is_too_small = trial.defines.SIZE == 2;
        assert_eq!(trial.outcome != Outcome::Passed, is_too_small, "{report}");
        assert_eq!(
            trial.reason.contains("outside `table`"),
            is_too_small,
            "{report}"
        );
    }
    Ok(())
}
