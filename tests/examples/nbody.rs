#[allow(dead_code, reason = "its `main` is not called")]
#[path = "../../examples/nbody.rs"]
mod example;

use std::array;

use clbake::Context;
use example::{DT, SOFTENING, nbody::Body};

use crate::{assert_close, reals};

#[test]
fn bodies_move_as_on_the_cpu() {
    let mut bodies = example::solar_system(69);
    // Out of the plane, and heavy enough for each pair to count.
    for (body, random) in bodies.iter_mut().zip(reals(1, 70)) {
        body.position[2] = random as f32;
        body.mass += random.abs() as f32;
    }
    let actual = example::simulate(&Context::new().unwrap(), &bodies, 3).unwrap();

    let mut expected: Vec<_> = bodies.iter().map(numbers).collect();
    for _ in 0..3 {
        expected = expected
            .iter()
            .map(|body| advance(body, &expected))
            .collect();
    }
    let actual: Vec<_> = actual.iter().flat_map(numbers).collect();
    assert_close(&actual, expected.as_flattened(), 1e-4, "70 bodies");
}

/// Position, velocity and mass.
type Numbers = [f64; 7];

fn numbers(body: &Body) -> Numbers {
    let ([x, y, z], [u, v, w]) = (*body.position, *body.velocity);
    [x, y, z, u, v, w, body.mass].map(f64::from)
}

fn advance(body: &Numbers, all: &[Numbers]) -> Numbers {
    let (dt, softening) = (f64::from(DT), f64::from(SOFTENING));
    let mut moved = *body;
    for other in all {
        let offset: [f64; 3] = array::from_fn(|axis| other[axis] - body[axis]);
        let square = offset.iter().map(|x| x * x).sum::<f64>() + softening * softening;
        for axis in 0..3 {
            moved[3 + axis] += other[6] * offset[axis] / square.powf(1.5) * dt;
        }
    }
    for axis in 0..3 {
        moved[axis] += moved[3 + axis] * dt;
    }
    moved
}
