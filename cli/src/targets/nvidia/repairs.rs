//! Corrects instructions that LLVM 15 gets wrong when it generates PTX.

/// `ptx` with each fault mended. Code without them stays as it is.
pub(super) fn apply(ptx: &str) -> String {
    let extend = |line: &str| extend_sign(line).unwrap_or_else(|| line.to_owned());
    let lines: Vec<_> = wrap_rotations(ptx).lines().map(extend).collect();
    lines.join("\n")
}

/// A field of bits that reaches past the top comes from `(x >> n) & mask` with a signed `x`, so
/// copies of the sign belong there. `bfe.u64` would give zeros.
fn extend_sign(line: &str) -> Option<String> {
    let operands = line.trim().strip_prefix("bfe.u64")?.strip_suffix(';')?;
    let [result, value, start, len] = Vec::from_iter(operands.trim().split(", "))[..] else {
        return None;
    };
    let (start, len) = (start.parse::<u32>().ok()?, len.parse::<u32>().ok()?);
    let mask = 1u64.checked_shl(len).filter(|_| start + len > 64)? - 1;
    Some(format!(
        "\tshr.s64 \t{result}, {value}, {start};\n\tand.b64 \t{result}, {result}, {mask};"
    ))
}

/// Makes rotations by a variable amount wrap around.
///
/// LLVM 15 drops a program's `& 63` because its rotations wrap, and then writes two shifts that
/// do not. It sets them in a block with these registers, and does the same for 32 bits on `sm_30`.
fn wrap_rotations(ptx: &str) -> String {
    let mut lines: Vec<_> = ptx.lines().map(str::to_owned).collect();
    for index in 1..lines.len() {
        let words: Vec<_> = lines[index].split_whitespace().collect();
        let [subtract @ ("sub.u32" | "sub.s32"), "%amt2,", width, amount] = words[..] else {
            continue;
        };
        let Some((shift, _)) = lines[index - 1].rsplit_once(' ') else {
            continue;
        };
        let mask = if width == "64," { 63 } else { 31 };
        let amount = amount.trim_end_matches(';');
        let first = format!("\tand.b32 \t%amt2, {amount}, {mask};\n{shift} %amt2;");
        lines[index] = format!("\t{subtract} \t%amt2, {width} %amt2;");
        lines[index - 1] = first;
    }
    lines.join("\n")
}
