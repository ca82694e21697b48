//! Rewrites integer code so that it ends up as the driver's does.

use std::collections::BTreeSet;

use crate::targets::ir::{Function, words};

/// Lets a private `volatile` integer live in a register, as the driver does. Programs such as
/// CLBlast use one as a hint for other compilers, and nothing but its work-item can see it.
pub(super) fn promote_volatile(function: &mut Function) {
    let mut variables = BTreeSet::new();
    for line in &mut function.body {
        match words(line)[..] {
            [name, "=", "alloca", "i8" | "i16" | "i32" | "i64", ..] => {
                variables.insert(name.to_owned());
            }
            [_, "=", "load", "volatile", _, "ptr", pointer, ..]
            | ["store", "volatile", _, _, "ptr", pointer, ..]
                if variables.contains(pointer) =>
            {
                *line = line.replacen(" volatile ", " ", 1);
            }
            _ => {}
        }
    }
}

/// Keeps `(a & mask) | (b & ~mask)` in one piece, which is one instruction. LLVM would turn the `|`
/// into a `+` and scatter its terms over the sum around it, as in the rounds of MD5.
pub(super) fn keep_bit_selects(function: &mut Function) {
    let (mut complements, mut masked, mut masked_by_complement) = Default::default();
    for line in &mut function.body {
        let add = |set: &mut BTreeSet<String>, name: &str| set.insert(name.to_owned());
        match words(line)[..] {
            [name, "=", "xor", "i32", _, "-1"] => {
                add(&mut complements, name);
            }
            [name, "=", "and", "i32", a, b] if a.starts_with('%') && b.starts_with('%') => {
                match complements.contains(a) || complements.contains(b) {
                    true => add(&mut masked_by_complement, name),
                    false => add(&mut masked, name),
                };
            }
            [name, "=", "or", "i32", a, b]
                if [(a, b), (b, a)]
                    .iter()
                    .any(|(a, b)| masked.contains(*a) && masked_by_complement.contains(*b)) =>
            {
                *line = format!(
                    r#"  {name} = call i32 asm "or.b32 $0, $1, $2;", "=r,r,r"(i32 {a}, i32 {b}) nounwind readnone"#
                );
            }
            _ => {}
        }
    }
}

/// Has an optimised kernel take each `char2` as a `short`. LLVM 19 reads such a parameter as if its
/// lanes had 16 bits.
pub(super) fn pack_byte_pairs(kernel: &mut Function) {
    const PAIR: &str = "<2 x i8>";
    let header = kernel.header.clone();
    for parameter in header.split(PAIR).skip(1) {
        let parameter = parameter.split([',', ')']).next().unwrap_or_default();
        let Some((_, name)) = parameter.split_once('%') else {
            continue;
        };
        kernel.rename(&format!("%{name}"), &format!("%pair.{name}"));
        let labels = kernel.body.iter().take_while(|line| !line.starts_with(' '));
        let cast = format!("  %pair.{name} = bitcast i16 %{name} to {PAIR}");
        kernel.body.insert(labels.count(), cast);
    }
    kernel.header = header.replace(PAIR, "i16");
}
