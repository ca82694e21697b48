//! Simulates planets around a star, with structs that Rust and OpenCL C get from one header.
//!
//! `cargo run --release --example nbody`

#![forbid(unsafe_code)]

use std::mem;

use clbake::{Context, Range, cl_program};

cl_program!(pub(crate) mod nbody = "kernels/nbody.cl");

// Both are declared in kernels/include/body.h, and nowhere else.
use nbody::{Body, Step};

/// The length of a step.
pub(crate) const DT: f32 = 0.01;
/// The distance below which gravity stops growing.
pub(crate) const SOFTENING: f32 = 0.05;

fn main() -> clbake::Result<()> {
    let ctx = Context::new()?;
    let before = solar_system(1000);
    let after = simulate(&ctx, &before, 200)?;

    println!("{} bodies on {}", after.len(), ctx.device());
    println!("first planet before: {:.3?}", before[1]);
    println!("first planet after:  {:.3?}", after[1]);
    Ok(())
}

/// A star at rest, and light planets on circular orbits around it.
pub(crate) fn solar_system(planets: u16) -> Vec<Body> {
    let star = Body {
        mass: 1.0,
        ..Default::default()
    };
    let planet = |index: u16| {
        let radius = 1.0 + f32::from(index) / f32::from(planets);
        let (sin, cos) = (f32::from(index) * 2.4).sin_cos();
        let speed = (star.mass / radius).sqrt();
        Body {
            position: [radius * cos, radius * sin, 0.0].into(),
            velocity: [-speed * sin, speed * cos, 0.0].into(),
            mass: 1e-5,
            ..Default::default()
        }
    };
    [star].into_iter().chain((0..planets).map(planet)).collect()
}

/// The bodies after `steps` steps, all of which run without waiting for the host.
pub(crate) fn simulate(ctx: &Context, bodies: &[Body], steps: u32) -> clbake::Result<Vec<Body>> {
    let mut advance = nbody::load(ctx)?.advance()?;
    let mut before = ctx.upload(bodies)?;
    let mut after = ctx.zeros(bodies.len())?;
    let step = Step {
        dt: DT,
        softening: SOFTENING,
        count: u32::try_from(bodies.len()).expect("the kernel counts in 32 bits"),
    };

    for _ in 0..steps {
        let args = nbody::AdvanceArgs {
            before: &before,
            after: &mut after,
            step,
        };
        advance.run(Range::new(bodies.len()).round_up(), args)?;
        mem::swap(&mut before, &mut after);
    }
    before.to_vec()
}
