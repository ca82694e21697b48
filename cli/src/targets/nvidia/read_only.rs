//! Has all loads from a kernel's `const restrict` buffers go through the read-only cache.
//!
//! The code generator looks for such loads itself, but follows a pointer for only a few steps, and
//! does so after it has chained the pointers of a loop to each other.

use std::collections::BTreeSet;

use crate::targets::ir::{Function, words};

const GLOBAL_POINTER: &str = "ptr addrspace(1) ";

/// `kernel` is optimised, so that its parameters are marked `readonly`.
pub(super) fn mark_loads(kernel: &mut Function) {
    let pointers = read_only_pointers(kernel);
    for line in &mut kernel.body {
        if let [_, "=", "load", kind, ..] = words(line)[..]
            && !["volatile", "atomic"].contains(&kind)
            && pointer_operand(line).is_some_and(|pointer| pointers.contains(pointer))
            && !line.contains("!invariant.load")
        {
            *line += ", !invariant.load !{}";
        }
    }
}

/// The parameters that nothing writes through, and the pointers that can only come from them.
fn read_only_pointers(kernel: &Function) -> BTreeSet<String> {
    let parameters = kernel.header.split(GLOBAL_POINTER).skip(1);
    let mut pointers = BTreeSet::from_iter(parameters.filter_map(|parameter| {
        let (attributes, rest) = parameter.split_once('%')?;
        let name = rest.split([',', ')']).next()?;
        (attributes.contains("noalias ") && attributes.contains("readonly "))
            .then(|| format!("%{name}"))
    }));
    let derived = Vec::from_iter(kernel.body.iter().filter_map(|line| match words(line)[..] {
        [name, "=", "getelementptr", ..] => Some((name, vec![pointer_operand(line)?])),
        [name, "=", "phi", "ptr", "addrspace(1)", ..] => {
            let incoming = line.split("[ ").skip(1);
            Some((
                name,
                incoming.filter_map(|pair| pair.split(',').next()).collect(),
            ))
        }
        _ => None,
    }));
    // A pointer in a loop comes from itself, so all count until another origin is found.
    pointers.extend(derived.iter().map(|(name, _)| name.to_string()));
    loop {
        let before = pointers.len();
        for (name, origins) in &derived {
            if !origins.iter().all(|origin| pointers.contains(*origin)) {
                pointers.remove(*name);
            }
        }
        if pointers.len() == before {
            return pointers;
        }
    }
}

/// The global pointer that a `load` or a `getelementptr` starts from.
fn pointer_operand(line: &str) -> Option<&str> {
    let (_, rest) = line.split_once(&format!(", {GLOBAL_POINTER}"))?;
    rest.split(',').next()
}
