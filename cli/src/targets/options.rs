//! What the command line says about targets.

use std::{collections::BTreeSet, fmt, str::FromStr};

/// A value of `--for`: devices that need not be in this machine.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Offline {
    /// NVIDIA GPUs of this compute capability, such as 90 for `sm_90`, and later ones.
    Nvidia(u32),
    /// Every 64-bit device that takes SPIR-V.
    Spirv,
}

impl FromStr for Offline {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.to_ascii_lowercase();
        if text == "spirv" {
            return Ok(Self::Spirv);
        }
        let Some(architecture) = text.strip_prefix("nvidia:sm_") else {
            return Err(
                "write `spirv`, or `nvidia:` and an architecture such as `nvidia:sm_90` \
                        for compute capability 9.0"
                    .into(),
            );
        };
        let digits = architecture.trim_end_matches(['a', 'f']);
        let capability = Some(digits)
            .filter(|digits| digits.bytes().all(|byte| byte.is_ascii_digit()))
            .and_then(|digits| digits.parse().ok())
            .filter(|capability| (30..1000).contains(capability))
            .ok_or(
                "an architecture is the compute capability without its dot, from `sm_30` on: \
                 `sm_86` for 8.6, `sm_120` for 12.0",
            )?;
        if digits != architecture {
            return Err(format!(
                "code for `sm_{architecture}` would not run on later GPUs; \
                 write `nvidia:sm_{capability}`"
            ));
        }
        Ok(Self::Nvidia(capability))
    }
}

impl fmt::Display for Offline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Nvidia(capability) => write!(f, "nvidia:sm_{capability}"),
            Self::Spirv => f.write_str("spirv"),
        }
    }
}

/// The flags of `bake` that change what a target's binaries hold.
#[derive(Debug, Clone, Default, PartialEq, Eq, clap::Args)]
#[group(id = "target_options")]
pub struct Options {
    /// Also bake PoCL's faster, specialised code for this local size, such as 256 or 16x16
    #[arg(long = "local-size", value_name = "SIZE")]
    pub local_sizes: Vec<LocalSize>,
}

impl Options {
    /// The flags that give a child process these options.
    pub fn to_args(&self) -> Vec<String> {
        let flag = |size| format!("--local-size={size}");
        self.sizes().into_iter().map(flag).collect()
    }

    /// The local sizes, in an order that does not depend on the command line's.
    pub(super) fn sizes(&self) -> BTreeSet<LocalSize> {
        self.local_sizes.iter().copied().collect()
    }
}

/// The work-items of a group in each dimension.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct LocalSize(pub [u64; 3]);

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
    fn targets_read_back() {
        for text in ["spirv", "nvidia:sm_30", "nvidia:sm_90", "nvidia:sm_120"] {
            assert_eq!(text.parse::<Offline>().unwrap().to_string(), text);
        }
        assert_eq!("NVIDIA:SM_86".parse(), Ok(Offline::Nvidia(86)));
    }

    #[test]
    fn a_bad_target_says_how_to_write_it() {
        let error = |text: &str| text.parse::<Offline>().unwrap_err();
        for text in ["", "nvidia", "sm_90", "amd:gfx1100", "spirv:1.2"] {
            assert!(error(text).starts_with("write `spirv`, or"), "{text}");
        }
        for tail in ["", "9", "9.0", "+90", "20", "9000", "90x", "99999999999"] {
            assert!(error(&format!("nvidia:sm_{tail}")).contains("`sm_86` for 8.6"));
        }
        assert_eq!(
            error("nvidia:sm_90a"),
            "code for `sm_90a` would not run on later GPUs; write `nvidia:sm_90`"
        );
    }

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
