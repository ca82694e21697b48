//! Every kernel of `kernels/`, at sizes that leave the last work-groups partly empty.

use std::io;

use clbake::opencl3::memory::*;
use clbake_frontend::Request;

use super::{
    features::{launch, random, zeros},
    launch::SIDE,
    suite::{Arg, Case, Check, Launch, Tolerance::Near, noise},
};

macro_rules! files {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../../../../kernels/", $name)))),*] };
}

const FILES: [(&str, &str); 8] = files![
    "blur.cl",
    "convolve.cl",
    "include/body.h",
    "matmul.cl",
    "nbody.cl",
    "scan.cl",
    "sort.cl",
    "vec_add.cl"
];

/// Compilers are free to fuse the products and sums of a long chain differently.
const FLOATS: Check = Check::Float(Near(16));

pub fn all() -> Vec<Case> {
    let halves = |len| {
        let half = |index| (0x2000 + noise(index) as u16 % 0x1C00).to_ne_bytes();
        Arg::Buffer((0..len).flat_map(half).collect())
    };
    let doubles = |len| Arg::Buffer(reals(len).flat_map(f64::to_ne_bytes).collect());
    vec![
        vec_add(),
        matmul("matmul", "", floats, FLOATS),
        matmul("matmul_half", "-DHALF", halves, Check::Bytes),
        matmul(
            "matmul_double",
            "-DREAL=double",
            doubles,
            Check::Double(Near(16)),
        ),
        convolve(),
        sort(),
        nbody(),
        scan(),
        blur(),
    ]
}

fn vec_add() -> Case {
    let args = [floats(1000), floats(1001), floats(1002), number(1000)];
    let add = checked(launch("vec_add", &[1024], &[], args), 2, Check::Bytes);
    case("vec_add", "vec_add.cl", "", vec![add])
}

fn matmul(name: &'static str, define: &str, matrix: fn(usize) -> Arg, check: Check) -> Case {
    let (m, n, k) = (70, 130, 50);
    let matrices = [m * k, k * n, m * n].map(matrix);
    let args = matrices.into_iter().chain([m, n, k].map(number));
    let multiply = checked(launch("matmul", &[48, 32], &[16, 16], args), 2, check);
    case(name, "matmul.cl", define, vec![multiply])
}

fn convolve() -> Case {
    let args = [
        floats(2000),
        floats(49),
        zeros(8000),
        number(50),
        number(40),
    ];
    let filter = checked(launch("convolve", &[64, 48], &[16, 16], args), 2, FLOATS);
    case("convolve", "convolve.cl", "", vec![filter])
}

fn sort() -> Case {
    let step = |kernel, sizes: &[usize]| {
        let sizes = sizes.iter().copied().map(number);
        let args = [Arg::Buffer(random(8192))].into_iter().chain(sizes);
        launch(kernel, &[1024], &[128], args)
    };
    let steps = vec![
        step("sort_blocks", &[]),
        step("merge_far", &[1024, 256]),
        step("merge_blocks", &[512]),
    ];
    case("sort", "sort.cl", "", steps)
}

fn nbody() -> Case {
    const COUNT: usize = 300;
    let step = [0.001f32.to_bits(), 0.1f32.to_bits(), COUNT as u32];
    let step = Arg::Value(step.into_iter().flat_map(u32::to_ne_bytes).collect());
    let args = [floats(COUNT * 12), zeros(COUNT * 48), step];
    let advance = Launch {
        // A store of a `float3` may put anything in the fourth lane.
        padding: Some(|byte| byte % 16 >= 12),
        ..checked(launch("advance", &[320], &[64], args), 1, FLOATS)
    };
    case("nbody", "nbody.cl", "", vec![advance])
}

fn scan() -> Case {
    let [values, totals] = [4000, 44].map(|len| Arg::Buffer(random(len)));
    let blocks = |output| {
        let args = [
            values.clone(),
            totals.clone(),
            Arg::Local(768),
            number(1000),
        ];
        checked(
            launch("scan_blocks", &[1056], &[96], args),
            output,
            Check::Bytes,
        )
    };
    let args = [values.clone(), totals.clone(), number(1000)];
    let add = launch("add_totals", &[1056], &[96], args);
    case("scan", "scan.cl", "", vec![blocks(0), blocks(1), add])
}

fn blur() -> Case {
    let image = |channel, pixels| Arg::Image(CL_MEM_OBJECT_IMAGE2D, (CL_RGBA, channel), pixels);
    let args = [
        image(CL_UNORM_INT8, random(SIDE * SIDE * 4)),
        image(CL_FLOAT, vec![0; SIDE * SIDE * 16]),
        Arg::Value(1.2f32.to_ne_bytes().into()),
    ];
    let blur = checked(launch("blur", &[12, 12], &[4, 4], args), 1, FLOATS);
    case("blur", "blur.cl", "", vec![blur])
}

fn case(name: &'static str, file: &str, define: &str, launches: Vec<Launch>) -> Case {
    let mut request = Request {
        files: vec![file.into()],
        ..Request::default()
    };
    request.add_options(define).unwrap();
    let reading = clbake_frontend::flatten(&request, &mut |path| {
        let (_, text) =
            (FILES.iter().find(|(name, _)| *name == path)).ok_or(io::ErrorKind::NotFound)?;
        Ok(Box::new(text.as_bytes()))
    });
    assert!(reading.errors().next().is_none(), "cannot read {file}");
    Case {
        name,
        text: reading.flat.text,
        options: "-cl-std=CL1.2",
        launches,
    }
}

fn checked(mut launch: Launch, output: usize, check: Check) -> Launch {
    launch.parts[0].1 = check;
    Launch { output, ..launch }
}

fn number(value: usize) -> Arg {
    Arg::Value((value as u32).to_ne_bytes().into())
}

fn floats(len: usize) -> Arg {
    Arg::Buffer(
        reals(len)
            .flat_map(|real| (real as f32).to_ne_bytes())
            .collect(),
    )
}

/// Numbers from 0 to 1.
fn reals(len: usize) -> impl Iterator<Item = f64> {
    (0..len).map(move |index| noise(index + len) as f64 / u64::MAX as f64)
}
