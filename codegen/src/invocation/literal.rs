//! Rust literals as the values of defines.

use clbake_frontend::{RuntimeDefine, check_text};
use clbake_interface::{DefineValue, Number};
use proc_macro2::Ident;
use syn::{Error, Lit, Result, Token, parse::ParseStream};

/// Reads a define's value, and spells it in OpenCL C.
pub fn define_value(input: ParseStream) -> Result<String> {
    let expected = "expected a number, `true`, `false`, or OpenCL C in quotes, such as \"float\"";
    let literal: Lit = input
        .parse()
        .map_err(|error| Error::new(error.span(), expected))?;
    if !input.is_empty() && !input.peek(Token![,]) {
        return Err(input.error("put an expression in quotes, such as \"(4 * 16)\""));
    }
    let (digits, suffix) = match &literal {
        Lit::Str(text) => return Ok(text.value()),
        Lit::Bool(value) => return Ok(u8::from(value.value).to_string()),
        // C types a hexadecimal literal differently, so it stays one. `010` is ten, as in Rust.
        Lit::Int(int) => match int.base10_parse::<u64>() {
            Ok(value) if int.to_string().starts_with("0x") => (format!("{value:#x}"), int.suffix()),
            _ => (int.base10_digits().to_owned(), int.suffix()),
        },
        Lit::Float(float) => (float.base10_digits().to_owned(), float.suffix()),
        _ => return Err(Error::new(literal.span(), expected)),
    };
    let point = if matches!(literal, Lit::Int(_)) {
        ".0"
    } else {
        ""
    };
    Ok(match suffix.to_ascii_lowercase().as_str() {
        "" | "i8" | "u8" | "i16" | "u16" | "i32" => digits,
        "u32" | "u" => format!("{digits}u"),
        "i64" | "l" => format!("{digits}l"),
        "u64" | "ul" => format!("{digits}ul"),
        "f32" | "f" => format!("{digits}{point}f"),
        "f64" => format!("{digits}{point}"),
        _ => {
            let message = format!("OpenCL C has no `{suffix}` literals; leave the suffix out");
            return Err(Error::new(literal.span(), message));
        }
    })
}

/// The value that stands in for a run-time define of type `ty` that lists none.
pub fn placeholder(ty: &Ident) -> Result<DefineValue> {
    let number = match ty.to_string().as_str() {
        "flag" => return Ok(DefineValue::Flag(false)),
        "text" => return Ok(DefineValue::Text(RuntimeDefine::UNKNOWN_TEXT.to_owned())),
        "bool" => parse_as(ty, "true"),
        _ => parse_as(ty, "1"),
    };
    let message = "a run-time define is a `flag`, `text`, `bool`, `f32`, `f64`, or an integer of \
                   fixed size from `i8` to `u64`";
    number
        .map(DefineValue::Number)
        .ok_or_else(|| Error::new(ty.span(), message))
}

/// `literal` as a value of the run-time define `name`, which has the type `ty`.
pub fn typed_value(literal: &Lit, ty: &Ident, name: &str) -> Result<DefineValue> {
    let refuse = |message| Error::new(literal.span(), message);
    let (text, suffix) = match literal {
        Lit::Bool(value) if ty == "flag" => return Ok(DefineValue::Flag(value.value)),
        Lit::Str(text) if ty == "text" => {
            check_text(name, &text.value()).map_err(refuse)?;
            return Ok(DefineValue::Text(text.value()));
        }
        Lit::Bool(value) => (value.value.to_string(), ""),
        Lit::Int(int) => (int.base10_digits().to_owned(), int.suffix()),
        Lit::Float(float) => (float.base10_digits().to_owned(), float.suffix()),
        _ => Default::default(),
    };
    parse_as(ty, &text)
        .filter(|_| suffix.is_empty() || ty == suffix)
        .map(DefineValue::Number)
        .ok_or_else(|| refuse(format!("this is not a value of type `{ty}`")))
}

pub fn parse_as(ty: &Ident, text: &str) -> Option<Number> {
    Some(match ty.to_string().as_str() {
        "bool" => Number::Bool(text.parse().ok()?),
        "i8" => Number::I8(text.parse().ok()?),
        "u8" => Number::U8(text.parse().ok()?),
        "i16" => Number::I16(text.parse().ok()?),
        "u16" => Number::U16(text.parse().ok()?),
        "i32" => Number::I32(text.parse().ok()?),
        "u32" => Number::U32(text.parse().ok()?),
        "i64" => Number::I64(text.parse().ok()?),
        "u64" => Number::U64(text.parse().ok()?),
        "f32" => Number::F32(text.parse().ok().filter(|value: &f32| value.is_finite())?),
        "f64" => Number::F64(text.parse().ok().filter(|value: &f64| value.is_finite())?),
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use syn::parse::Parser;

    #[test]
    fn literals_keep_their_value_and_type_in_c() {
        for (rust, c) in [
            ("1_000", "1000"),
            ("010", "10"),
            ("0b101", "5"),
            ("0xFFFF_FFFF", "0xffffffff"),
            ("-3", "-3"),
            ("7u32", "7u"),
            ("7UL", "7ul"),
            ("1f32", "1.0f"),
            ("-0.5f32", "-0.5f"),
            ("1e-3f", "1e-3f"),
            ("2.5", "2.5"),
            ("false", "0"),
            (r#""a \"b\"""#, r#"a "b""#),
        ] {
            assert_eq!(super::define_value.parse_str(rust).unwrap(), c, "{rust}");
        }
    }
}
