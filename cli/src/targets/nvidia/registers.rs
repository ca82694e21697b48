//! Limits the registers of a kernel where that lets half as many work-items again run at once.
//!
//! A scheduler of the GPU holds three warps that have up to 168 registers each, and two that have
//! more. `ptxas` often takes more for LLVM's code although that many would do.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::ptxas::Usage;

const FOR_THREE_WARPS: u32 = 168;

/// With larger groups, the room for a third warp may stay empty.
const LARGEST_GROUP: u64 = 128;

/// How many bytes a limited kernel may move from registers to memory.
const MOST_SPILLED: u32 = 64;

/// `ptx`, with a limit on each kernel that gains from one. `usage_of` assembles PTX on trial.
pub(super) fn limit(
    ptx: String,
    options: &str,
    usage_of: impl Fn(&str) -> Result<BTreeMap<String, Usage>>,
) -> Result<String> {
    let mut chosen = BTreeSet::from_iter(ptx.split(".entry ").skip(1).filter_map(small_kernel));
    if chosen.is_empty() || options.contains("-cl-nv-maxrregcount") {
        return Ok(ptx);
    }
    let free = usage_of(&ptx)?;
    chosen.retain(|name| {
        free.get(*name)
            .is_some_and(|usage| usage.registers > FOR_THREE_WARPS)
    });
    if !chosen.is_empty() {
        let limited = usage_of(&with_limits(&ptx, &chosen))?;
        chosen.retain(|name| {
            limited
                .get(*name)
                .is_some_and(|usage| usage.spilled <= MOST_SPILLED)
        });
    }
    Ok(with_limits(&ptx, &chosen))
}

/// The name of the kernel that `text` starts with, if it requires a small work-group.
fn small_kernel(text: &str) -> Option<&str> {
    let (header, _) = text.split_once('{')?;
    let size = header.split_once(".reqntid ")?.1.lines().next()?;
    let items: Option<u64> = size
        .split(", ")
        .map(|side| side.parse::<u64>().ok())
        .product();
    (items? <= LARGEST_GROUP).then_some(header.split_once('(')?.0)
}

fn with_limits(ptx: &str, kernels: &BTreeSet<&str>) -> String {
    let limit = |text: &str| match small_kernel(text) {
        Some(name) if kernels.contains(name) => {
            text.replacen('{', &format!(".maxnreg {FOR_THREE_WARPS}\n{{"), 1)
        }
        _ => text.to_owned(),
    };
    Vec::from_iter(ptx.split(".entry ").map(limit)).join(".entry ")
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each kernel's name and group, the registers that it takes, and what it spills with a limit.
    const KERNELS: [(&str, &str, u32, u32); 5] = [
        ("gains", ".reqntid 8, 8, 1\n", 214, 8),
        ("fits", ".reqntid 64, 1, 1\n", 168, 0),
        ("spills", ".reqntid 64, 1, 1\n", 255, 400),
        ("large", ".reqntid 16, 16, 1\n", 214, 0),
        ("any_size", "", 214, 0),
    ];

    fn limited_kernels(options: &str) -> Vec<&'static str> {
        let is_limited = |ptx: &str, name: &str, group: &str| {
            ptx.contains(&format!("{name}()\n{group}.maxnreg 168\n{{"))
        };
        let usage_of = |ptx: &str| {
            Ok(BTreeMap::from(KERNELS.map(
                |(name, group, free, spills)| {
                    let (registers, spilled) = match is_limited(ptx, name, group) {
                        true => (168, spills),
                        false => (free, 0),
                    };
                    (name.to_owned(), Usage { registers, spilled })
                },
            )))
        };
        let ptx = KERNELS.map(|(name, group, ..)| format!(".entry {name}()\n{group}{{\n}}\n"));
        let ptx = limit(ptx.concat(), options, usage_of).unwrap();
        let limited = KERNELS
            .iter()
            .filter(|(name, group, ..)| is_limited(&ptx, name, group));
        limited.map(|(name, ..)| *name).collect()
    }

    #[test]
    fn only_a_kernel_that_gains_a_warp_and_spills_little_is_limited() {
        assert_eq!(limited_kernels(""), ["gains"]);
        assert_eq!(limited_kernels("-cl-nv-maxrregcount=200"), [""; 0]);
    }
}
