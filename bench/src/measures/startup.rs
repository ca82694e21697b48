//! From nothing to a first result, for each way of getting a program, in fresh processes.

use std::{env, path::PathBuf, process::Command, sync::Mutex, thread};

use anyhow::{Context, Result, ensure};
use clbake_cli::ui;

use super::turns;
use crate::{
    baking,
    bench::{self, Bench, Caches, Driver},
    peers::Library,
    probe::{self, Answer, Input, Request, Start, Started},
    programs::{Size, Workload},
    report::{self, Limit, Report},
};

/// How the names of the measures in the chart begin.
pub const FIRST_RESULT: &str = "Load to first result";

/// A build of the heavy program takes half a minute.
const MOST_SLOW_SAMPLES: usize = 3;

pub fn measure(bench: &Bench, report: &mut Report) -> Result<()> {
    let debug_build = debug_build(bench)?;
    if debug_build.is_none() {
        report.note("to measure an unoptimised application without Cargo, give `--debug-build`");
    }
    for size in crate::chosen(&bench.options.programs) {
        let workload = match size {
            Size::Small => Workload::small()?,
            Size::Realistic => Workload::realistic()?,
            Size::Heavy => {
                Workload::generated(bench.full_or_quick(41, 2), bench.full_or_quick(24, 2))?
            }
        };
        ui::status("Starting", format_args!("the {size} program"));
        let starter = Starter {
            bench,
            workload: &workload,
        };
        starter.compare(size, debug_build.clone(), report)?;
    }
    Ok(())
}

/// Starts one workload in fresh processes.
#[derive(Clone, Copy)]
pub(super) struct Starter<'a> {
    pub bench: &'a Bench,
    pub workload: &'a Workload,
}

/// One way to get the program.
#[derive(Clone)]
pub(super) struct Way {
    pub name: String,
    library: Library,
    input: Input,
    /// How clbake's account of where the program came from must begin.
    origin: &'static str,
    /// Without these, each sample gets empty caches.
    caches: Option<Caches>,
    /// Without this, it is the running executable.
    executable: Option<PathBuf>,
    /// Where the first sample leaves the binary that the driver hands out.
    save_to: Option<PathBuf>,
}

pub(super) struct Sample {
    pub answer: Answer<Started>,
    /// As the process left them.
    pub caches: Caches,
}

/// Medians, in seconds.
#[derive(Clone, Copy)]
struct Times {
    load: f64,
    first_result: f64,
    process: f64,
    /// From before the process is created until it has exited.
    whole_run: f64,
}

impl Way {
    pub fn clbake(name: &str, input: Input, origin: &'static str) -> Self {
        Self {
            origin,
            ..Self::peer(Library::Clbake, name, input)
        }
    }

    fn peer(library: Library, name: &str, input: Input) -> Self {
        let name = format!("{library}, {name}");
        Self {
            name,
            library,
            input,
            origin: "",
            caches: None,
            executable: None,
            save_to: None,
        }
    }

    pub fn with_caches(self, caches: &Caches) -> Self {
        Self {
            caches: Some(caches.clone()),
            ..self
        }
    }
}

impl Starter<'_> {
    fn compare(self, size: Size, debug_build: Option<PathBuf>, report: &mut Report) -> Result<()> {
        let (bench, program) = (self.bench, &self.workload.program);
        let source = Input::Source(bench.file(&program.source)?);
        let flat = Input::flat(bench, program)?;
        let saved_file = bench.fresh_path();

        let mut cold = vec![
            Way {
                save_to: Some(saved_file.clone()),
                ..Way::peer(Library::Raw, "source", source.clone())
            },
            Way::clbake("first run", flat.clone().cached(), "source"),
            Way::clbake("cache off", flat.clone(), "source"),
        ];
        let (mut samples, mut at_once) = (bench.samples(), 1);
        if size == Size::Heavy {
            // Compilers use one thread each. Half of the cores stay free, as they may be hyperthreads.
            (samples, at_once) = (
                samples.min(MOST_SLOW_SAMPLES),
                (report::cores() / 2).saturating_sub(1).max(1),
            );
        } else {
            let bindings = Library::ALL
                .iter()
                .filter(|library| ![Library::Clbake, Library::Raw].contains(library));
            cold.extend(bindings.map(|&library| Way::peer(library, "source", source.clone())));
        }
        let saved = [Way::peer(
            Library::Opencl3,
            "saved binary",
            Input::Binary(saved_file),
        )];
        let sample_slow = || {
            let cold = self.sample_at_once(&cold, samples, at_once)?;
            anyhow::Ok((cold, self.sample_at_once(&saved, samples, at_once)?))
        };
        let bake = || baking::for_device(bench, program);
        let (baked, slow) = match at_once {
            1 => (bake(), sample_slow()),
            _ => thread::scope(|scope| {
                let (baking, slow) = (scope.spawn(bake), sample_slow());
                (baking.join().expect("the bake's thread has panicked"), slow)
            }),
        };
        let (baked, (cold_samples, saved_samples)) = (baked?, slow?);

        let entry = baking::chosen_entry(bench, &baked)?;
        let (target, sizes) = (
            &entry.target,
            [entry.binary.unpacked_len(), entry.binary.packed_len()],
        );
        let [unpacked, packed] = sizes.map(|len| ui::size(len as u64));
        report.note(format!(
            "the {size} program is baked as {target}: {unpacked}, packed to {packed}"
        ));
        let bytes = Input::Binary(bench.file(entry.unpack()?)?);
        let bundle = baking::bundle(bench, baked)?;
        // PoCL's programs are saved only once all their kernels have run, and a probe runs one.
        let is_saved = bench.driver() != Driver::Pocl || size == Size::Small;
        let mut fast = vec![
            Way::peer(Library::Raw, "driver's cache warm", source)
                .with_caches(&cold_samples[0][0].caches),
            Way::clbake(
                "second run",
                flat.cached(),
                if is_saved { "cache" } else { "source" },
            )
            .with_caches(&cold_samples[1][0].caches),
            Way::peer(Library::Raw, "the baked bytes", bytes),
            Way::clbake("baked", bundle.clone(), "baked"),
        ];
        if let executable @ Some(_) = debug_build {
            fast.push(Way {
                executable,
                ..Way::clbake("baked, debug build", bundle, "baked")
            });
        }
        let fast_samples = self.sample(&fast, bench.samples())?;

        let mut record = |ways: &[Way], samples: &[Vec<Sample>]| -> Vec<_> {
            ways.iter()
                .zip(samples)
                .map(|(way, samples)| record(report, size, way, samples))
                .collect()
        };
        let (cold, saved, fast) = (
            record(&cold, &cold_samples),
            record(&saved, &saved_samples),
            record(&fast, &fast_samples),
        );
        let results = Results {
            source: cold[0],
            first_run: cold[1],
            cache_off: cold[2],
            is_saved,
            saved: saved[0],
            drivers_cache: fast[0],
            second_run: fast[1],
            bytes: fast[2],
            baked: fast[3],
            debug_build: fast.get(4).copied(),
        };
        results.judge(bench.driver(), size, report);
        Ok(())
    }

    /// `count` samples of each way, one process at a time.
    pub fn sample(self, ways: &[Way], count: usize) -> Result<Vec<Vec<Sample>>> {
        self.sample_at_once(ways, count, 1)
    }

    fn sample_at_once(
        self,
        ways: &[Way],
        count: usize,
        processes: usize,
    ) -> Result<Vec<Vec<Sample>>> {
        let queue = Mutex::new(turns(ways.len(), count).enumerate());
        let next = || queue.lock().ok()?.next();
        let work = || {
            let sample = |(turn, index): (usize, usize)| {
                let way = &ways[index];
                let save_to = way.save_to.clone().filter(|_| turn < ways.len());
                Ok((
                    index,
                    self.start(way, save_to).with_context(|| way.name.clone())?,
                ))
            };
            std::iter::from_fn(next)
                .map(sample)
                .collect::<Result<Vec<_>>>()
        };
        let mut samples: Vec<_> = ways.iter().map(|_| Vec::new()).collect();
        thread::scope(|scope| {
            for worker in Vec::from_iter((0..processes).map(|_| scope.spawn(work))) {
                for (index, sample) in worker.join().expect("a worker has panicked")? {
                    samples[index].push(sample);
                }
            }
            Ok(samples)
        })
    }

    fn start(self, way: &Way, save_to: Option<PathBuf>) -> Result<Sample> {
        let caches = way
            .caches
            .clone()
            .map_or_else(|| self.bench.empty_caches(), Ok)?;
        let executable = way.executable.clone().map_or_else(env::current_exe, Ok)?;
        let request = Request::Start(Start {
            library: way.library,
            address: self.bench.address,
            input: way.input.clone(),
            call: self.workload.call.clone(),
            save_to,
        });
        let answer = probe::ask::<Started>(self.bench, &executable, &caches, &request)?;
        self.workload.verify(&answer.value.output)?;
        let origin = answer.value.origin.as_deref().unwrap_or_default();
        ensure!(
            origin.starts_with(way.origin),
            "the program came from {origin}"
        );
        Ok(Sample { answer, caches })
    }
}

fn record(report: &mut Report, size: Size, way: &Way, samples: &[Sample]) -> Times {
    let mut median = |measure: &str, time: fn(&Answer<Started>) -> _| {
        let times = samples.iter().map(|sample| time(&sample.answer));
        report.times(format_args!("{measure}, {size} program"), &way.name, times)
    };
    Times {
        load: median("Load", |answer| answer.value.load),
        first_result: median(FIRST_RESULT, |answer| answer.value.first_result),
        process: median("Process to first result", |answer| answer.answered),
        whole_run: median("Whole process", |answer| answer.exited),
    }
}

struct Results {
    source: Times,
    first_run: Times,
    cache_off: Times,
    /// Whether the first run leaves an entry for the second.
    is_saved: bool,
    saved: Times,
    drivers_cache: Times,
    second_run: Times,
    bytes: Times,
    baked: Times,
    debug_build: Option<Times>,
}

impl Results {
    /// Drivers put off part of a build until the first launch, so most targets count that in.
    fn judge(&self, driver: Driver, size: Size, report: &mut Report) {
        use Limit::{AtLeast, AtMost, Below};
        let name = |target: &str| format!("{target}, {size} program");
        let (baked, is_nvidia) = (self.baked, driver == Driver::Nvidia);

        if size == Size::Heavy {
            let sooner = |other: Times| other.first_result / baked.first_result;
            report.judge_if(
                is_nvidia,
                name("Source / baked"),
                AtLeast(1000.0),
                sooner(self.source),
            );
            report.judge_if(
                is_nvidia,
                name("Saved binary / baked"),
                AtLeast(500.0),
                sooner(self.saved),
            );
            report.judge_if(
                is_nvidia,
                name("Baked, in ms"),
                Below(25.0),
                baked.first_result * 1e3,
            );
        }

        let raw = self.bytes.load;
        let twice_or_a_millisecond = AtMost(f64::max(2.0, 1.0 + 1e-3 / raw));
        report.judge(
            name("Baked load / raw bytes"),
            twice_or_a_millisecond,
            baked.load / raw,
        );
        let unoptimised = self.debug_build.map(|times| times.load / raw);
        report.judge(
            name("Baked load in a debug build / raw bytes"),
            Below(10.0),
            unoptimised,
        );

        let sooner = self.source.process / baked.process;
        report.judge_if(
            driver == Driver::Pocl,
            name("Whole process, source / baked"),
            AtLeast(15.0),
            sooner,
        );

        let hit = self.second_run.first_result / self.drivers_cache.first_result;
        let limit = if is_nvidia { AtMost(1.2) } else { Below(1.0) };
        report.judge_if(
            driver != Driver::Other && self.is_saved,
            name("Cache hit / driver's cache"),
            limit,
            hit,
        );
        let cache_off = self.cache_off.whole_run;
        let a_fifth_or_half_a_second = AtMost(f64::max(1.2, 1.0 + 0.5 / cache_off));
        report.judge(
            name("Whole first run, cache on / off"),
            a_fifth_or_half_a_second,
            self.first_run.whole_run / cache_off,
        );
    }
}

/// An unoptimised build of this executable, if one can be had.
fn debug_build(bench: &Bench) -> Result<Option<PathBuf>> {
    if let Some(path) = &bench.options.debug_build {
        return Ok(Some(std::path::absolute(path)?));
    }
    if cfg!(debug_assertions) {
        return Ok(Some(env::current_exe()?));
    }
    let Some((root, cargo)) = bench::cargo() else {
        return Ok(None);
    };
    let mut build = Command::new(cargo);
    build
        .current_dir(root)
        .stderr(std::process::Stdio::inherit());
    build.args([
        "build",
        "--message-format=json-render-diagnostics",
        "--package",
        env!("CARGO_PKG_NAME"),
    ]);
    let output = build.output().context("cannot run Cargo")?;
    ensure!(output.status.success(), "cannot make a debug build");
    let messages =
        serde_json::Deserializer::from_slice(&output.stdout).into_iter::<serde_json::Value>();
    Ok(messages
        .flatten()
        .find_map(|message| Some(message["executable"].as_str()?.into())))
}
