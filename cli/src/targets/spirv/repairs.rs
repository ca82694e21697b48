//! Changes to the IR that avoid faults of `llvm-spirv` and of the drivers that take its modules.

use crate::targets::ir::{Call, Module};

pub(super) fn apply(module: &mut Module) {
    copy_changed_structs(module);
    compare_as_integers(module);
    declare_half(module);
    let bodies = module
        .functions
        .iter_mut()
        .flat_map(|function| &mut function.body);
    for line in bodies {
        fold_bit_casts(line);
    }
}

/// Has the module say that it needs `cl_khr_fp16` if it has values of type `half`, and not only
/// pointers to them. `llvm-spirv` looks for that in a list that clang no longer writes.
fn declare_half(module: &mut Module) {
    let has_value = |line: &String| {
        let words = Vec::from_iter(line.split(' ').chain([""]));
        let is_value = |pair: &[&str]| {
            let ty = pair[0].rsplit('(').next().unwrap_or_default();
            ty.trim_end_matches(['>', ']', ',']) == "half" && !pair[1].starts_with("addrspace")
        };
        !line.contains("getelementptr") && words.windows(2).any(is_value)
    };
    let mut lines = module.functions.iter().flat_map(|function| &function.body);
    if lines.any(has_value) {
        module.add_metadata("opencl.used.extensions", r#"!"cl_khr_fp16""#);
    }
}

/// `llvm-spirv` 15 aborts on an `atomic_compare_exchange_…` of `float` or `double`. It compares
/// bits, so the function for integers does the same.
fn compare_as_integers(module: &mut Module) {
    let mut declarations = Vec::new();
    for function in &mut module.functions {
        for line in std::mem::take(&mut function.body) {
            match Call::parse(&line).and_then(|call| integer_comparison(&call)) {
                Some((lines, declaration)) => {
                    function.body.extend(lines);
                    declarations.push(declaration);
                }
                None => function.body.push(line),
            }
        }
    }
    for declaration in declarations {
        module.declare(declaration);
    }
}

/// The lines that replace `call` if it is such a comparison, and the declaration that they need.
fn integer_comparison(call: &Call<'_>) -> Option<(Vec<String>, String)> {
    let (name, parameters) = call.callee.split_once("_Atomic")?;
    let (float, integer, mangled) = match parameters.chars().next()? {
        _ if !name.contains("atomic_compare_exchange_") => return None,
        'f' => ("float", "i32", parameters.replacen('f', "i", 3)),
        'd' => ("double", "i64", parameters.replacen('d', "l", 3)),
        _ => return None,
    };
    let (mut lines, mut types, mut arguments) = (Vec::new(), Vec::new(), Vec::new());
    for (index, (ty, value)) in call.arguments.iter().enumerate() {
        let bits = format!("%bits.{}.{index}", call.result.trim_start_matches('%'));
        let bits_type = ty.replace(float, integer);
        lines.push(format!("  {bits} = bitcast {ty} {value} to {bits_type}"));
        arguments.push(format!("{bits_type} {bits}"));
        types.push(bits_type);
    }
    let function = format!("spir_func zeroext i1 @{name}_Atomic{mangled}");
    let (result, arguments) = (call.result, arguments.join(", "));
    lines.push(format!("  {result} = call {function}({arguments})"));
    Some((lines, format!("declare {function}({})", types.join(", "))))
}

/// For a constant such as `as_int2(2.5)`, clang casts a vector of one element. SPIR-V has no such
/// type, and `llvm-spirv` aborts, so this writes out the resulting vector instead.
fn fold_bit_casts(line: &mut String) {
    const START: &str = "bitcast (<1 x ";
    while let Some((before, rest)) = line.split_once(START)
        && let Some((cast, after)) = rest.split_once(')')
        && let Some(vector) = cast_result(cast)
    {
        *line = format!("{before}{vector}{after}");
    }
}

/// The value of a cast, from its text after `<1 x`: `double> <double 2.5> to <2 x i32>`.
fn cast_result(cast: &str) -> Option<String> {
    let words = Vec::from_iter(cast.split([' ', '<', '>']).filter(|word| !word.is_empty()));
    let [from, _, literal, "to", count, "x", to] = words[..] else {
        return None;
    };
    let (bits, width) = (literal_bits(from, literal)?, width(to)?);
    let element = |index: u32| {
        let part = bits.checked_shr(index * width).unwrap_or(0) & u64::MAX >> (64 - width);
        format!("{to} bitcast (i{width} {part} to {to})")
    };
    let elements = Vec::from_iter((0..count.parse().ok()?).map(element));
    Some(format!("<{}>", elements.join(", ")))
}

fn width(scalar: &str) -> Option<u32> {
    match scalar {
        "half" => Some(16),
        "float" => Some(32),
        "double" => Some(64),
        _ => scalar.strip_prefix('i')?.parse().ok(),
    }
}

fn literal_bits(scalar: &str, literal: &str) -> Option<u64> {
    let hexadecimal = |prefix| u64::from_str_radix(literal.strip_prefix(prefix)?, 16).ok();
    // LLVM writes a `float` as the `double` of the same value.
    let number = || {
        hexadecimal("0x")
            .map(f64::from_bits)
            .or(literal.parse().ok())
    };
    match scalar {
        "half" => hexadecimal("0xH"),
        "float" => Some((number()? as f32).to_bits().into()),
        "double" => Some(number()?.to_bits()),
        _ => Some(literal.parse::<i64>().ok()? as u64),
    }
}

/// Gives each work-item its own copy of a struct argument that the kernel may change. When it gets
/// SPIR-V, Intel's CPU runtime (2026.2) has the work-items of a group share one.
fn copy_changed_structs(module: &mut Module) {
    let mut declaration = None;
    for kernel in module
        .functions
        .iter_mut()
        .filter(|function| function.is_kernel())
    {
        for (index, parameter) in kernel.header.clone().split("byval(").skip(1).enumerate() {
            let words: Vec<_> = parameter
                .split([' ', ',', ')'])
                .filter(|word| !word.is_empty())
                .collect();
            let [record, "align", align, original, ..] = words[..] else {
                continue;
            };
            if kernel.only_reads(original) {
                continue;
            }
            let (pointer, bytes, memcpy) = match kernel.header.contains(&format!("{record}*")) {
                true => (format!("{record}*"), "i8*", "@llvm.memcpy.p0i8.p0i8.i64"),
                false => ("ptr".into(), "ptr", "@llvm.memcpy.p0.p0.i64"),
            };
            let copy = format!("%copy{index}");
            kernel.rename(original, &copy);
            let start = [
                format!("{copy}.to = bitcast {pointer} {copy} to {bytes}"),
                format!("{copy}.from = bitcast {pointer} {original} to {bytes}"),
                format!("{copy}.end = getelementptr {record}, {pointer} null, i32 1"),
                format!("{copy}.len = ptrtoint {pointer} {copy}.end to i64"),
                format!(
                    "call void {memcpy}({bytes} {copy}.to, {bytes} {copy}.from, i64 {copy}.len, i1 false)"
                ),
            ];
            // SPIR-V wants a function's variables before all else.
            let lines = kernel.body.iter();
            let variables = lines.take_while(|line| line.contains(" = alloca ")).count();
            kernel.body.splice(variables..variables, start);
            kernel
                .body
                .insert(0, format!("{copy} = alloca {record}, align {align}"));
            declaration = Some(format!("declare void {memcpy}({bytes}, {bytes}, i64, i1)"));
        }
    }
    if let Some(declaration) = declaration {
        module.declare(declaration);
    }
}
