//! The launches of `language.cl`, `aggregates.cl` and `images.cl`.

use clbake::opencl3::memory::*;

use super::{Arg, Case, Check, Launch, SIDE, axes, noise};

pub fn language() -> Case {
    let number = |value: u32| Arg::Value(value.to_ne_bytes().into());
    let work_items = |global: &[usize], local: &[usize], offset, step: usize| {
        let out = zeros(global.iter().product::<usize>().div_ceil(step) * 22 * 8);
        Launch {
            offset,
            ..launch(
                "work_items",
                global,
                local,
                [out, number(step as u32), number(3)],
            )
        }
    };
    let input = || Arg::Buffer(random(1024));
    let spaces = [
        zeros(512),
        Arg::Local(67),
        input(),
        Arg::Local(1024),
        input(),
        input(),
        Arg::Local(512),
    ];
    let halves = Arg::Buffer((0..=u16::MAX).flat_map(u16::to_ne_bytes).collect());
    let mut launches = vec![
        work_items(&[96], &[32], [0; 3], 1),
        work_items(&[96], &[3], [1000, 0, 0], 1),
        work_items(&[8, 6, 4], &[4, 3, 2], [5, 70, 900], 1),
        // More groups than one grid of an NVIDIA GPU has along these axes.
        work_items(&[2, 280_000], &[1, 2], [3, 11, 0], 997),
        work_items(&[1, 2, 140_000], &[1, 1, 1], [0, 1, 2], 997),
        launch("required_size", &[8, 4, 4], &[4, 2, 2], [zeros(1024)]),
        launch("calls_a_kernel", &[8, 4, 4], &[4, 2, 2], [zeros(1024)]),
        launch("vectors", &[16], &[16], [zeros(2048), input()]),
        launch("address_spaces", &[128], &[64], spaces),
        launch(
            "barriers",
            &[256],
            &[128],
            [zeros(1024), input(), Arg::Local(512)],
        ),
        Launch {
            parts: [
                "default",
                "rte",
                "rtz",
                "rtp",
                "rtn",
                "double rte",
                "double rtp",
                "vectors",
            ]
            .map(|part| (part.into(), Check::Bytes))
            .into(),
            ..launch("halves", &[1 << 16], &[64], [zeros(1 << 20), halves])
        },
        launch("half_vectors", &[64], &[64], [zeros(4096), input()]),
        launch("macros", &[1], &[1], [zeros(20)]),
    ];
    launches.extend(["int", "uint", "long", "ulong"].map(|name| {
        launch(
            &format!("atomics_{name}"),
            &[128],
            &[128],
            [zeros(256), input()],
        )
    }));
    Case {
        name: "language",
        text: concat!(include_str!("widest.cl"), include_str!("language.cl")).into(),
        options: "-cl-std=CL1.2",
        launches,
    }
}

pub fn aggregates() -> Case {
    let value = |len| Arg::Value(random(len));
    let input = || Arg::Buffer(random(1024));
    let values = [1, 48, 2, 3, 16, 2, 4, 8, 16, 64, 1].map(value);
    let launches = vec![
        launch("values", &[80], &[], [zeros(640)].into_iter().chain(values)),
        Launch {
            // PoCL 7.1 gets this wrong from source.
            known: Some((0..64).collect()),
            ..launch(
                "changes_an_argument",
                &[64],
                &[64],
                [zeros(64), Arg::Value(vec![0; 48])],
            )
        },
        // NVIDIA's driver (580) gets these three wrong from source.
        Launch {
            known: Some(overlaid()),
            ..launch(
                "overlaid",
                &[48],
                &[1],
                [zeros(48), value(48), value(48), value(11)],
            )
        },
        Launch {
            known: Some(ints(&[36, 313, 434, 719, 438, 717, 840, 1103])),
            ..launch("returned_unions", &[8], &[8], [zeros(32)])
        },
        Launch {
            known: Some(tables()),
            ..launch("tables", &[4], &[4], [zeros(256)])
        },
        launch("copies", &[4], &[4], [zeros(4 * 164), input(), input()]),
        launch(
            "calls",
            &[32],
            &[1],
            [zeros(256), value(164), value(3), value(4)],
        ),
    ];
    Case {
        name: "aggregates",
        text: concat!(include_str!("widest.cl"), include_str!("aggregates.cl")).into(),
        options: "-cl-std=CL1.2",
        launches,
    }
}

fn overlaid() -> Vec<u8> {
    let (list, packed) = (random(48), random(11));
    let wide = i64::from_le_bytes(packed[1..].as_chunks().0[0]);
    let byte = |i: usize| list[(i + 1) % 48] ^ list[i] ^ (wide >> i) as u8 ^ packed[9];
    (0..48).map(byte).collect()
}

fn tables() -> Vec<u8> {
    let corners = [
        [1, 2, 3, 'f' as i32],
        [4, 5, 6, 'e' as i32],
        [0, 0, 0, 'r' as i32],
        [7, 8, 9, 'o' as i32],
    ];
    let marks = [
        [10, 11, 12, 13, 14, 15, 16, 1],
        [20, 21, 22, 23, 24, 25, 26, 0],
    ];
    let own = [[30, 31, 32, 0], [33, 34, 35, 0], [36, 37, 38, 0]];
    let row = |i: usize| ints(&[&corners[i][..], &marks[i % 2], &own[i % 3]].concat());
    (0..4).flat_map(row).collect()
}

fn ints(values: &[i32]) -> Vec<u8> {
    values
        .iter()
        .flat_map(|value| value.to_ne_bytes())
        .collect()
}

/// Ids that do not fit 31 or 32 bits.
pub fn wide_ranges() -> Case {
    let ids = |offset| Launch {
        offset: [offset, 0, 0],
        parts: vec![(format!("from {offset}"), Check::Bytes)],
        ..launch("ids", &[256], &[64], [zeros(256 * 16)])
    };
    Case {
        name: "wide_ranges",
        text: "kernel void ids(global ulong2 *out) {
                   size_t index = get_group_id(0) * get_local_size(0) + get_local_id(0);
                   out[index] = (ulong2)(get_global_id(0), get_global_offset(0));
               }"
        .into(),
        options: "-cl-std=CL1.2",
        launches: [1 << 30, (1 << 31) - 100, 3 << 30, 1 << 33].map(ids).into(),
    }
}

/// What OpenCL C 3.0 adds on every device.
pub fn version_3() -> Case {
    let ids = launch("linear", &[8, 6, 4], &[4, 3, 2], [zeros(192 * 32)]);
    Case {
        name: "version_3",
        text: "kernel void linear(global ulong4 *out) {
                   work_group_barrier(CLK_LOCAL_MEM_FENCE);
                   out[get_global_linear_id()] = (ulong4)(get_local_linear_id(),
                       get_enqueued_local_size(1), ctz((uint)get_global_id(0)), __OPENCL_C_VERSION__);
               }"
        .into(),
        options: "-cl-std=CL3.0",
        launches: vec![Launch { offset: [5, 70, 900], ..ids }],
    }
}

/// Forms that shipped programs use, and that an offline compiler needs help with.
pub fn idioms() -> Case {
    let input = || Arg::Buffer(random(1024));
    let stride = Arg::Value(9i32.to_ne_bytes().into());
    Case {
        name: "idioms",
        text: include_str!("idioms.cl").into(),
        options: "-cl-std=CL1.2",
        launches: vec![
            launch("half_arithmetic", &[64], &[64], [zeros(1024), input()]),
            launch("constant_bits", &[1], &[1], [zeros(64)]),
            launch("assembly", &[64], &[64], [zeros(256), input()]),
            launch("bit_selects", &[64], &[64], [zeros(256), input()]),
            launch(
                "signed_indices",
                &[64],
                &[64],
                [zeros(256), input(), stride],
            ),
        ],
    }
}

pub fn images() -> Case {
    const KINDS: [(&str, u32); 5] = [
        ("1d", CL_MEM_OBJECT_IMAGE1D),
        ("1d_array", CL_MEM_OBJECT_IMAGE1D_ARRAY),
        ("2d", CL_MEM_OBJECT_IMAGE2D),
        ("2d_array", CL_MEM_OBJECT_IMAGE2D_ARRAY),
        ("3d", CL_MEM_OBJECT_IMAGE3D),
    ];
    const RGBA: (u32, u32) = (CL_RGBA, CL_UNORM_INT8);
    // Each has four bytes to a pixel.
    const FORMATS: [(&str, (u32, u32)); 4] = [
        ("f", RGBA),
        ("f", (CL_BGRA, CL_UNORM_INT8)),
        ("i", (CL_RGBA, CL_SIGNED_INT8)),
        ("ui", (CL_RGBA, CL_UNSIGNED_INT8)),
    ];
    let pixels = |kind| SIDE.pow(axes(kind));
    let image = |kind, format| Arg::Image(kind, format, random(pixels(kind) * 4));
    let mut launches = Vec::new();
    for (name, kind) in KINDS {
        let global = vec![SIDE; axes(kind) as usize];
        for (suffix, format) in FORMATS {
            let filter = if suffix == "f" {
                CL_FILTER_LINEAR
            } else {
                CL_FILTER_NEAREST
            };
            let sampler = Arg::Sampler(false, CL_ADDRESS_CLAMP, filter);
            let args = [zeros(pixels(kind) * 48), image(kind, format), sampler];
            launches.push(launch(&format!("read{suffix}_{name}"), &global, &[], args));
            let channel = |index| match suffix {
                "f" => ((noise(index) % 300) as f32 / 255.0).to_ne_bytes(),
                _ => (noise(index) as u32 % 120).to_ne_bytes(),
            };
            let colors = Arg::Buffer((0..pixels(kind) * 4).flat_map(channel).collect());
            let args = [image(kind, format), colors];
            launches.push(launch(&format!("write{suffix}_{name}"), &global, &[], args));
        }
    }
    let [row, flat, cube, layers] = [
        CL_MEM_OBJECT_IMAGE1D_BUFFER,
        CL_MEM_OBJECT_IMAGE2D,
        CL_MEM_OBJECT_IMAGE3D,
        CL_MEM_OBJECT_IMAGE2D_ARRAY,
    ]
    .map(|kind| image(kind, RGBA));
    launches.extend([
        launch("read_buffer", &[SIDE], &[], [zeros(SIDE * 16), row.clone()]),
        launch("write_buffer", &[SIDE], &[], [row, Arg::Buffer(random(64))]),
        launch(
            "constant_samplers",
            &[SIDE, SIDE],
            &[],
            [zeros(SIDE * SIDE * 48), flat.clone()],
        ),
        launch("queries", &[1], &[], [zeros(36), flat, cube, layers]),
    ]);
    Case {
        name: "images",
        text: include_str!("images.cl").into(),
        options: "-cl-std=CL1.2",
        launches,
    }
}

pub fn launch(
    kernel: &str,
    global: &[usize],
    local: &[usize],
    args: impl IntoIterator<Item = Arg>,
) -> Launch {
    Launch {
        kernel: kernel.into(),
        global: global.into(),
        local: local.into(),
        args: args.into_iter().collect(),
        parts: vec![(format!("over {global:?}"), Check::Bytes)],
        ..Launch::default()
    }
}

pub fn zeros(len: usize) -> Arg {
    Arg::Buffer(vec![0; len])
}

pub fn random(len: usize) -> Vec<u8> {
    (0..len).map(|index| noise(index + len) as u8).collect()
}
