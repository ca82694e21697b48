//! The values of number and character tokens (C99 6.4.4).

use crate::{
    Scalar,
    value::{Value, fits},
};

/// The value of a number. `unsuffixed` is the type of a plain floating constant, and `narrowest`
/// the first type that an integer is tried in. `None` for anything that only a driver can judge.
pub fn number(text: &str, narrowest: Scalar, unsuffixed: Scalar) -> Option<Value> {
    let (radix, digits) = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &text[2..]),
        [b'0', b'b' | b'B', ..] => (2, &text[2..]),
        [b'0', ..] => (8, text),
        _ => (10, text),
    };
    let bytes = digits.as_bytes();
    let mut length = 0;
    while length < bytes.len() && (bytes[length] as char).is_digit(radix.max(10)) {
        length += 1;
    }
    let (unsigned, long) = match &bytes[length..] {
        [] => (false, false),
        [b'u' | b'U'] => (true, false),
        [b'l' | b'L'] | b"ll" | b"LL" => (false, true),
        [b'u' | b'U', b'l' | b'L'] | [b'l' | b'L', b'u' | b'U'] => (true, true),
        [b'u' | b'U', b'l', b'l'] | [b'u' | b'U', b'L', b'L'] => (true, true),
        [b'l', b'l', b'u' | b'U'] | [b'L', b'L', b'u' | b'U'] => (true, true),
        [b'.' | b'e' | b'E' | b'p' | b'P', ..] => return floating(digits, radix, unsuffixed),
        _ => return None,
    };
    let value = u64::from_str_radix(&digits[..length], radix).ok()?.into();
    let narrow = !long && narrowest == Scalar::Int;
    let scalar = if narrow && !unsigned && fits(value, Scalar::Int) {
        Scalar::Int
    } else if narrow && (unsigned || radix != 10) && fits(value, Scalar::Uint) {
        Scalar::Uint
    } else if !unsigned && fits(value, Scalar::Long) {
        Scalar::Long
    } else {
        Scalar::Ulong
    };
    Some(Value::wrapped(value, scalar))
}

/// Whether some compiler takes `text`, a preprocessing number, for a constant.
pub fn is_number(text: &str) -> bool {
    let (radix, bytes) = match text.as_bytes() {
        [b'0', b'x' | b'X', rest @ ..] => (16, rest),
        [b'0', b'b' | b'B', rest @ ..] => (2, rest),
        all => (10, all),
    };
    let digits_end = |mut at: usize, radix| {
        while at < bytes.len() && (bytes[at] as char).is_digit(radix) {
            at += 1;
        }
        at
    };
    let whole = digits_end(0, radix);
    let mut at = whole;
    if let [b'.', ..] = bytes[at..] {
        at = digits_end(at + 1, radix);
    }
    if let ([b'e' | b'E', rest @ ..], 10) | ([b'p' | b'P', rest @ ..], 16) = (&bytes[at..], radix) {
        let start = at + 1 + usize::from(matches!(rest, [b'+' | b'-', ..]));
        at = digits_end(start, 10);
        if at == start {
            return false;
        }
    }
    let suffix = bytes[at..].to_ascii_lowercase();
    // GNU's imaginary constants have an `i` or a `j` on either side of the suffix.
    let suffix = match &suffix[..] {
        [b'i' | b'j', rest @ ..] | [rest @ .., b'i' | b'j'] => rest,
        plain => plain,
    };
    if at > whole {
        return matches!(
            suffix,
            b"" | b"f" | b"h" | b"l" | b"d" | b"q" | b"f16" | b"f32" | b"f64" | b"bf16"
        );
    }
    let is_bad_octal = radix == 10 && bytes[0] == b'0' && digits_end(0, 8) < whole;
    whole > 0
        && !is_bad_octal
        && matches!(
            suffix,
            b"" | b"u"
                | b"l"
                | b"ul"
                | b"lu"
                | b"ll"
                | b"ull"
                | b"llu"
                | b"z"
                | b"uz"
                | b"zu"
                | b"wb"
                | b"uwb"
        )
}

fn floating(text: &str, radix: u32, unsuffixed: Scalar) -> Option<Value> {
    let (digits, scalar) = match text.strip_suffix(['f', 'F']) {
        Some(digits) => (digits, Scalar::Float),
        None => (text, unsuffixed),
    };
    match (radix, scalar) {
        (16, _) => Value::Double(hexadecimal(digits)?).convert(scalar),
        (_, Scalar::Float) => digits.parse().ok().map(Value::Float),
        _ => digits.parse().ok().map(Value::Double),
    }
}

fn hexadecimal(text: &str) -> Option<f64> {
    let (digits, exponent) = text.split_once(['p', 'P'])?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let mantissa = u128::from_str_radix(&format!("{whole}{fraction}"), 16).ok()?;
    let exponent = i32::from(exponent.parse::<i16>().ok()?) - 4 * fraction.len() as i32;
    // In two steps, because the power alone may be out of range when the result is not.
    let power = |exponent: i32| f64::from_bits(((exponent.clamp(-1022, 1023) + 1023) as u64) << 52);
    Some(mantissa as f64 * power(exponent / 2) * power(exponent - exponent / 2))
}

/// The value of a character constant.
pub fn character(text: &str) -> Option<Value> {
    let value = match bytes(text.strip_prefix('\'')?.strip_suffix('\'')?)?[..] {
        [] => return None,
        [only] => (only as i8).into(),
        ref several => several
            .iter()
            .fold(0, |sum: i128, &byte| sum << 8 | i128::from(byte)),
    };
    Some(Value::wrapped(value, Scalar::Int))
}

/// The bytes that the inside of a character constant or string literal stands for.
pub fn bytes(text: &str) -> Option<Vec<u8>> {
    let mut result = Vec::new();
    let mut rest = text.as_bytes();
    while let [first, tail @ ..] = rest {
        rest = tail;
        if *first != b'\\' {
            result.push(*first);
            continue;
        }
        let (&escape, tail) = rest.split_first()?;
        let (radix, digits, most) = match escape {
            b'0'..=b'7' => (8, rest, 3),
            b'x' => (16, tail, usize::MAX),
            b'u' | b'U' => return None,
            _ => {
                let named = b"abtnvfr".iter().position(|&name| name == escape);
                let plain = if escape == b'e' { 27 } else { escape };
                result.push(named.map_or(plain, |index| index as u8 + 7));
                rest = tail;
                continue;
            }
        };
        let length = digits
            .iter()
            .take(most)
            .take_while(|&&digit| (digit as char).is_digit(radix))
            .count();
        result.push(u8::from_str_radix(str::from_utf8(&digits[..length]).ok()?, radix).ok()?);
        rest = &digits[length..];
    }
    Some(result)
}
