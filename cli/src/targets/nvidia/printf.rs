//! Turns calls of `printf` into calls of the driver's `vprintf`.
//!
//! That takes the format and a pointer to the other arguments, which are laid out as a struct. It
//! reads a vector as an array of its lanes. Strings are in global memory, as in the driver's own PTX.

use std::collections::BTreeSet;

use crate::targets::ir::{Call, Module};

/// The driver defines it when it loads the program.
pub(super) const DRIVER_FUNCTION: &str = "vprintf";

/// Whether `ptx`, which may be the driver's own, declares [`DRIVER_FUNCTION`].
pub(super) fn is_called_by(ptx: &[u8]) -> bool {
    memchr::memmem::find(ptx, format!(" {DRIVER_FUNCTION}_param_0").as_bytes()).is_some()
}

pub(super) fn rewrite(module: &mut Module) {
    if !module.undefined().contains("printf") {
        return;
    }
    let mut strings = BTreeSet::new();
    for function in &mut module.functions {
        let (mut variables, mut body) = (Vec::new(), Vec::new());
        for line in std::mem::take(&mut function.body) {
            match Call::parse(&line).filter(|call| call.callee == "printf") {
                Some(call) => {
                    let record = format!("%printf{}", variables.len());
                    let ty = write_call(&call, &record, &mut body, &mut strings);
                    variables.push(format!("  {record} = alloca {ty}, align 8"));
                }
                None => body.push(line),
            }
        }
        function.body = [variables, body].concat();
    }
    let global_copy = |line: &String| {
        let (suffix, definition) = line.strip_prefix("@.str")?.split_once(" = ")?;
        let definition = definition.replacen("addrspace(4)", "addrspace(1)", 1);
        (strings.contains(suffix)).then(|| format!("@.printed{suffix} = {definition}"))
    };
    let copies = Vec::from_iter(module.head.iter().filter_map(global_copy));
    module.head.extend(copies);
    module.declare(format!("declare i32 @{DRIVER_FUNCTION}(ptr, ptr)"));
}

/// Adds to `body` what fills `record` and prints it, and gives the record's type. `strings` gets the
/// suffix in the name of each string literal.
fn write_call(
    call: &Call<'_>,
    record: &str,
    body: &mut Vec<String>,
    strings: &mut BTreeSet<String>,
) -> String {
    let mut arguments = Vec::new();
    for (index, &(ty, value)) in call.arguments.iter().enumerate() {
        if !ty.starts_with("ptr ") {
            arguments.push((ty, value.to_owned()));
            continue;
        }
        let pointer = match value.strip_prefix("@.str") {
            Some(suffix) => {
                strings.insert(suffix.to_owned());
                format!("ptr addrspace(1) @.printed{suffix}")
            }
            None => format!("{ty} {value}"),
        };
        let generic = format!("{record}.pointer{index}");
        body.push(format!("  {generic} = addrspacecast {pointer} to ptr"));
        arguments.push(("ptr", generic));
    }
    let (_, format) = arguments.remove(0);
    let as_array = |(ty, _): &(&str, String)| ty.replace('<', "[").replace('>', "]");
    let fields = Vec::from_iter(arguments.iter().map(as_array)).join(", ");
    for (index, (ty, value)) in arguments.iter().enumerate() {
        let field = format!("{record}.field{index}");
        body.extend([
            format!("  {field} = getelementptr {{ {fields} }}, ptr {record}, i32 0, i32 {index}"),
            format!("  store {ty} {value}, ptr {field}, align 1"),
        ]);
    }
    let result = call.result;
    body.push(format!(
        "  {result} = call i32 @{DRIVER_FUNCTION}(ptr {format}, ptr {record})"
    ));
    format!("{{ {fields} }}")
}
