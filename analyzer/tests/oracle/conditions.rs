//! Random `#if` conditions choose the branches that clang chooses.

use fastrand::Rng;

use crate::{cases, expansion::assert_same_tokens, expression::Integers};

#[test]
fn conditions_hold_as_in_clang() {
    assert_same_tokens(&cases(500, |rng, _| program(rng)));
}

const MACROS: &str = "#define SUM 1 + 2\n#define NEGATIVE -7\n#define TWICE(x) x * 2\n";

const CONDITIONS: Integers = Integers {
    leaves: &[
        "SUM",
        "NEGATIVE",
        "TWICE(SUM)",
        "UNKNOWN",
        "defined SUM",
        "defined(TWICE)",
        "defined ( UNKNOWN )",
    ],
    casts: &[],
    max_shift: 63,
};

/// Asks enough about one expression to show its signedness and, nearly always, a wrong value.
fn program(rng: &mut Rng) -> String {
    let value = CONDITIONS.expression(rng, 3);
    let bit = rng.u32(..64);
    format!(
        "{MACROS}#define VALUE ({value})
#if {value}
    nonzero
#   if VALUE % 3 == 0
        third
#   elif VALUE % 5 & 1
        fifth
#   else
        neither
#   endif
#elif 1
    zero
#elif 1 / 0
#endif
#if VALUE * 0 - 1 < 0
    is_signed
#endif
#if VALUE >> {bit} & 1
    bit
#endif
"
    )
}
