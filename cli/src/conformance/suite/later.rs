//! What OpenCL C 2.0 and sub-groups add. Few drivers build all of it from source, so each kernel
//! checks its own results against plain loops, and writes 1 wherever they agree.

use super::{
    Arg, Case, Launch,
    features::{launch, random, zeros},
};

const COLLECTIVE_TYPES: [&str; 4] = ["int", "ulong", "float", "double"];

/// Atomics with an order, and the generic address space.
pub fn version_2() -> Case {
    let types = ["int", "uint", "long", "ulong", "float", "double"];
    let atomics = types.map(|ty| {
        let checks = if ty == "float" || ty == "double" {
            1
        } else {
            16
        };
        let mut launch = agrees(&format!("ordered_{ty}"), 64, 64, checks);
        launch.args.push(zeros(64));
        launch
    });
    let pointers = agrees("generic_pointers", 64, 64, 64);
    Case {
        name: "version_2",
        text: include_str!("version_2.cl").into(),
        options: "-cl-std=CL2.0",
        launches: atomics.into_iter().chain([pointers]).collect(),
    }
}

pub fn work_groups() -> Case {
    Case {
        name: "work_groups",
        text: include_str!("work_groups.cl").into(),
        options: "-cl-std=CL2.0",
        launches: collectives("work_group"),
    }
}

pub fn sub_groups() -> Case {
    Case {
        name: "sub_groups",
        text: include_str!("sub_groups.cl").into(),
        options: "-cl-std=CL2.0",
        launches: collectives("sub_group"),
    }
}

/// Two groups for each type and size. A group of 80 ends in half a warp.
fn collectives(prefix: &str) -> Vec<Launch> {
    let of_type = |ty: &str| {
        [128, 80].map(|group| agrees(&format!("{prefix}_{ty}"), 2 * group, group, 2 * group * 8))
    };
    COLLECTIVE_TYPES.into_iter().flat_map(of_type).collect()
}

fn agrees(kernel: &str, items: usize, group: usize, checks: usize) -> Launch {
    let args = [zeros(checks), Arg::Buffer(random(1024))];
    Launch {
        known: Some(vec![1; checks]),
        ..launch(kernel, &[items], &[group], args)
    }
}
