//! Which AMD GPUs run a code object. The rules are those of `Isa::isCompatible` in AMD's runtime.

use std::fmt;

use crate::{
    Error,
    wire::{Reader, Writer},
};

/// What AMD calls a target ID, such as `gfx90a:sramecc+:xnack-`. It describes a code object, and
/// is also the name of a device.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AmdIsa {
    /// The digits after `gfx`, read as hexadecimal.
    pub processor: u16,
    /// Whether memory on the chip is protected by ECC. With `None`, code runs either way.
    pub sramecc: Option<bool>,
    /// Whether an access is retried after a page fault. With `None`, code runs either way.
    pub xnack: Option<bool>,
}

impl AmdIsa {
    /// Reads a target ID, with its features in any order.
    pub fn parse(text: &str) -> Option<Self> {
        let mut parts = text.split(':');
        let digits = parts.next()?.strip_prefix("gfx")?;
        if !matches!(digits.len(), 3 | 4) || digits.starts_with(['+', '0']) {
            return None;
        }
        let mut isa = Self {
            processor: u16::from_str_radix(digits, 16).ok()?,
            sramecc: None,
            xnack: None,
        };
        for part in parts {
            let feature = match part {
                "sramecc+" | "sramecc-" => &mut isa.sramecc,
                "xnack+" | "xnack-" => &mut isa.xnack,
                _ => return None,
            };
            if feature.replace(part.ends_with('+')).is_some() {
                return None;
            }
        }
        Some(isa)
    }

    /// The same processor, with both features left open.
    pub fn without_features(self) -> Self {
        Self {
            sramecc: None,
            xnack: None,
            ..self
        }
    }

    /// `None` if this code does not run on `device`. Otherwise, how many features it leaves open:
    /// code for one setting may be faster.
    pub(crate) fn fit(&self, device: &Self) -> Option<u32> {
        // The runtime gives gfx909 the version of gfx902.
        let version = |isa: &Self| match isa.processor {
            0x909 => 0x902,
            processor => processor,
        };
        let open = |code: Option<bool>, device| match code {
            None => Some(1),
            setting => (setting == device).then_some(0),
        };
        let open = open(self.sramecc, device.sramecc)? + open(self.xnack, device.xnack)?;
        (version(self) == version(device)).then_some(open)
    }

    pub(crate) fn write(&self, writer: &mut Writer) {
        writer.text(&self.to_string());
    }

    pub(crate) fn read(reader: &mut Reader<'_>) -> Result<Self, Error> {
        Self::parse(&reader.text()?).ok_or(Error::Damaged("it names an unknown AMD target"))
    }
}

impl fmt::Display for AmdIsa {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "gfx{:x}", self.processor)?;
        for (name, setting) in [("sramecc", self.sramecc), ("xnack", self.xnack)] {
            if let Some(is_on) = setting {
                write!(f, ":{name}{}", if is_on { '+' } else { '-' })?;
            }
        }
        Ok(())
    }
}
