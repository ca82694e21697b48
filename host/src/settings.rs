//! Reads environment variables. An empty one counts as unset.

use std::{env, path::PathBuf};

use crate::error::{Error, ErrorKind, Result};

/// Whether a variable is set to anything but `0` or `false`.
pub(crate) fn flag(name: &str) -> bool {
    env::var_os(name).is_some_and(|value| {
        !(value.is_empty() || value == "0" || value.eq_ignore_ascii_case("false"))
    })
}

pub(crate) fn path(name: &str) -> Option<PathBuf> {
    env::var_os(name)
        .filter(|value| !value.is_empty())
        .map(PathBuf::from)
}

/// A number of bytes, or of KiB, MiB or GiB if `K`, `M` or `G` follows it.
pub(crate) fn size(name: &str) -> Result<Option<u64>> {
    let value = env::var_os(name).unwrap_or_default();
    let value = value.to_string_lossy();
    let text = value.trim().to_ascii_uppercase();
    if text.is_empty() {
        return Ok(None);
    }
    let (number, unit) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
    let unit = match unit.trim() {
        "" | "B" => Some(1),
        "K" | "KB" | "KIB" => Some(1 << 10),
        "M" | "MB" | "MIB" => Some(1 << 20),
        "G" | "GB" | "GIB" => Some(1 << 30),
        _ => None,
    };
    match (number.parse::<u64>(), unit) {
        (Ok(number), Some(unit)) => Ok(Some(number.saturating_mul(unit))),
        _ => {
            let message = format!("{name}={value} is not a size such as 500M or 2G");
            Err(Error::new(ErrorKind::InvalidArgument, message))
        }
    }
}
