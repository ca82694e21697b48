//! Made-up integer arithmetic, for the patterns that a code generator turns into one instruction:
//! bit fields, rotations, widening products and the like. None of it is undefined behaviour.

use super::{
    Case,
    Tolerance::Ulps,
    builtins::{INTEGERS, add_expressions, empty},
    noise,
};

const KERNELS: usize = 12;
const PER_KERNEL: usize = 50;

/// `$` is a smaller expression, `#` a number below 32, and `@` an integer type.
const FORMS: [&str; 28] = [
    "(@)$",
    "(@)((ulong)$ + (ulong)$)",
    "(@)((ulong)$ - (ulong)$)",
    "(@)((uint)$ * (uint)$)",
    "(long)(int)$ * (short)$",
    "(ulong)(uint)$ * (uint)$",
    "(ulong)(@)$ << #",
    "(uint)$ << #",
    "$ >> #",
    "$ >> # >> #",
    "$ >> # & (1u << #) - 1",
    "($ & (1ul << # << #) - 1 << #) >> #",
    "$ >> $",
    "(long)$ >> 32 >> # & (1ul << # << #) - 1",
    "($ & (@)(~0ul << #)) >> #",
    "min((short)$, (short)$) ^ max((ulong)$, (ulong)$)",
    "clz((ushort)$) + popcount((long)$) + abs((char)$)",
    "mul_hi((int)$, (int)$) ^ add_sat((short)$, (short)$)",
    "(long)((WIDEST())(int)$ / 4) ^ (int)(float)(short)$",
    "(ulong)$ / ((ulong)$ | 1) ^ (long)$ / (((long)$ | 2) & -2)",
    "as_uint(as_uchar4((uint)$).wxzy + as_uchar4((uint)$))",
    "$ ^ ~$",
    "$ & $ | #",
    "$ < $ ? $ : $",
    "(@)-($ == (@)$)",
    "$ / (# + 1)",
    "$ % ((uchar)$ + 1)",
    "rotate((uint)$, (uint)$) | rotate((ulong)$, (ulong)#)",
];

pub fn integers() -> Case {
    let (mut case, mut seed) = (empty("expressions", "-cl-std=CL1.2 -w"), 0);
    for _ in 0..KERNELS {
        let texts = (0..PER_KERNEL).map(|index| (Ulps(0), expression(2 + index % 2, &mut seed)));
        add_expressions(&mut case, "long", "long", &[1], texts);
    }
    case
}

fn expression(depth: usize, seed: &mut usize) -> String {
    fn pick(seed: &mut usize, choices: usize) -> usize {
        *seed += 1;
        noise(*seed) as usize % choices
    }
    if depth == 0 {
        let (to, variable) = (INTEGERS[pick(seed, 8)], ["a", "b", "c"][pick(seed, 3)]);
        return format!("(({to}){variable})");
    }
    let form = FORMS[pick(seed, FORMS.len())];
    let fill = |character| match character {
        '$' => expression(depth - 1, seed),
        '#' => pick(seed, 32).to_string(),
        '@' => INTEGERS[pick(seed, 8)].into(),
        other => other.into(),
    };
    format!("({})", form.chars().map(fill).collect::<String>())
}
