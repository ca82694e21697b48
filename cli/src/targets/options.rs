//! The flags of `bake` that reach a toolchain.

use std::{collections::BTreeSet, fmt, str::FromStr};

use serde::{Deserialize, Serialize};

/// The flags of `bake` that change what a target's binaries hold.
#[derive(Debug, Clone, Default, PartialEq, Eq, clap::Args, Serialize, Deserialize)]
#[group(id = "target_options")]
pub(crate) struct Options {
    /// Also bake PoCL's faster, specialised code for this local size, such as 256 or 16x16
    #[arg(long = "local-size", value_name = "SIZE")]
    pub local_sizes: Vec<LocalSize>,
}

impl Options {
    /// The local sizes, in an order that does not depend on the command line's.
    pub(super) fn sizes(&self) -> BTreeSet<LocalSize> {
        self.local_sizes.iter().copied().collect()
    }
}

/// The work-items of a group in each dimension.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct LocalSize(pub [u64; 3]);

impl FromStr for LocalSize {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        const HOW: &str = "write one to three numbers above 0, such as `256`, `16x16` or `8x8x4`";
        let mut size = [1; 3];
        for (axis, part) in text.split(['x', 'X']).enumerate() {
            let items = part.parse::<u16>().ok().filter(|items| *items > 0);
            *size.get_mut(axis).ok_or(HOW)? = items.ok_or(HOW)?.into();
        }
        Ok(Self(size))
    }
}

impl fmt::Display for LocalSize {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            [x, 1, 1] => write!(f, "{x}"),
            [x, y, 1] => write!(f, "{x}x{y}"),
            [x, y, z] => write!(f, "{x}x{y}x{z}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn local_sizes_have_one_to_three_axes() {
        assert_eq!("16x8".parse(), Ok(LocalSize([16, 8, 1])));
        for text in ["256", "16x16", "1x1x4"] {
            assert_eq!(text.parse::<LocalSize>().unwrap().to_string(), text);
        }
        for text in ["", "0", "16x", "16,16", "1x1x1x1", "-4", "4294967296"] {
            assert!(text.parse::<LocalSize>().is_err(), "{text}");
        }
    }
}
