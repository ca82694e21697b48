//! Declares images and samplers in PTX as the driver expects them.
//!
//! clang passes them as pointers. The driver wants `.texref`, `.surfref` and `.samplerref`
//! parameters, whose addresses serve as handles, and a variable for each constant sampler.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, ensure};

use crate::targets::ir::Module;

/// `builtins/images.cl` names a constant sampler by this and its value.
const SAMPLER: &str = "__clbake_sampler_";

/// An `image1d_buffer_t` that is written is passed as a pointer to its surface.
const WRITTEN_BUFFER: &str = ".u64 .ptr .surfref";

/// `ptx`, which was generated from `module`, with its images and samplers declared.
pub(super) fn declare(ptx: &str, module: &Module) -> Result<String> {
    let parameters = opaque_parameters(module);
    let mut declared = 0;
    let mut result = String::with_capacity(ptx.len());
    let named: String = ptx.split_inclusive("\n}\n").map(name_samplers).collect();
    for line in named.lines() {
        let words = words(line);
        match (
            words.as_slice(),
            words.last().and_then(|name| parameters.get(*name)),
        ) {
            ([".param", .., name], Some(kind)) => {
                let comma = if line.ends_with(',') { "," } else { "" };
                result += &format!("\t.param {kind} {name}{comma}");
                declared += 1;
            }
            ([load, register, name], Some(kind))
                if load.starts_with("ld.param.") && *kind != WRITTEN_BUFFER =>
            {
                result += &format!("\tmov.u64 \t{register}, {name};");
            }
            _ => result += line,
        }
        result.push('\n');
        if line.starts_with(".address_size") {
            result.extend(samplers(ptx).into_iter().map(sampler));
        }
    }
    ensure!(
        declared == parameters.len(),
        "this clang writes image parameters in an unknown way; use clang 15, or bake on the device"
    );
    Ok(result)
}

/// Has the reads of one function name their constant samplers. Only then does `ptxas` fetch a pixel
/// at integer coordinates without sampling, which makes a blur a tenth faster.
fn name_samplers(function: &str) -> String {
    let is_read = |line: &str| line.trim_start().starts_with("tex.");
    let mut lines: Vec<_> = function.split_inclusive('\n').map(str::to_owned).collect();
    for line in function.lines().filter(|line| line.contains(SAMPLER)) {
        let ["mov.u64", register, name] = words(line)[..] else {
            continue;
        };
        // Elsewhere the register may be given another sampler.
        let elsewhere = |line: &&str| !is_read(line) && words(line).contains(&register);
        let mentions = function.lines().filter(|line| line.contains(register));
        if mentions.filter(elsewhere).count() == 1 {
            for read in lines.iter_mut().filter(|line| is_read(line)) {
                *read = read.replace(&format!(" {register},"), &format!(" {name},"));
            }
        }
    }
    lines.concat()
}

fn words(line: &str) -> Vec<&str> {
    let words = line.split(|c: char| c.is_whitespace() || ",;[]{}".contains(c));
    words.filter(|word| !word.is_empty()).collect()
}

/// The name and the PTX type of each parameter that is an image or a sampler.
fn opaque_parameters(module: &Module) -> BTreeMap<String, &'static str> {
    let mut parameters = BTreeMap::new();
    for kernel in module.kernels() {
        let types = module.metadata(kernel, "kernel_arg_base_type");
        let access = module.metadata(kernel, "kernel_arg_access_qual");
        for (index, parameter) in types.into_iter().zip(access).enumerate() {
            let kind = match parameter {
                ("sampler_t", _) => ".samplerref",
                ("image1d_buffer_t", "write_only") => WRITTEN_BUFFER,
                (_, "read_only") => ".texref",
                (_, "write_only" | "read_write") => ".surfref",
                _ => continue,
            };
            parameters.insert(format!("{}_param_{index}", kernel.name), kind);
        }
    }
    parameters
}

/// The values of the constant samplers that `ptx` uses.
fn samplers(ptx: &str) -> BTreeSet<u32> {
    let uses = ptx.split(SAMPLER).skip(1);
    uses.filter_map(|rest| rest.split(';').next()?.parse().ok())
        .collect()
}

/// The variable for a sampler whose value is made of clang's `CLK_` constants.
fn sampler(value: u32) -> String {
    let address = match value & 0xE {
        2 => "clamp_to_edge",
        4 => "clamp_to_border",
        8 => "mirror",
        _ => "wrap",
    };
    let filter = if value & 0x20 == 0 {
        "nearest"
    } else {
        "linear"
    };
    let coordinates = if value & 1 == 0 {
        ", force_unnormalized_coords = 1"
    } else {
        ""
    };
    format!(
        ".global .samplerref {SAMPLER}{value} = {{ addr_mode_0 = {address}, addr_mode_1 = \
         {address}, addr_mode_2 = {address}, filter_mode = {filter}{coordinates} }};\n"
    )
}
