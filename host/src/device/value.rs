//! The values of platform and device properties, and how they read.

use std::fmt;

use clbake_lean::Collect;

/// One fact that a platform or device reports. It displays as its readable value.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Property {
    /// OpenCL's name, such as `CL_DEVICE_LOCAL_MEM_SIZE`.
    pub name: &'static str,
    /// The value.
    pub value: PropertyValue,
}

/// The value of a [`Property`]. It displays for people: `48 KiB`, `yes`, `1024 x 1024 x 64`.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum PropertyValue {
    /// Yes or no.
    Bool(bool),
    /// A count or an identifier.
    Number(u64),
    /// A size in bytes.
    Bytes(u64),
    /// A number with its unit, such as `MHz`, `ns` or `bits`.
    Quantity(u64, &'static str),
    /// Text, or the OpenCL name of one of several choices.
    Text(String),
    /// Names, such as those of extensions.
    List(Vec<String>),
    /// One size for each dimension.
    Sizes(Vec<usize>),
    /// A bit field.
    Flags(Flags),
    /// A version.
    Version(Version),
    /// Names with their versions.
    Versions(Vec<(String, Version)>),
}

/// The names of the bits of a bit field, from bit 0 up.
pub(super) type BitNames = &'static [&'static str];

/// A bit field that knows the names of its bits. The constants are in [`opencl3::device`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Flags {
    pub(super) bits: u64,
    pub(super) names: BitNames,
}

impl Flags {
    /// The field as the driver gave it.
    pub fn bits(self) -> u64 {
        self.bits
    }

    /// Whether all of `bits` are set.
    pub fn contains(self, bits: u64) -> bool {
        self.bits & bits == bits
    }

    /// OpenCL's name for each bit that is set, such as `CL_FP_DENORM`; a vendor's bit is in hex.
    pub fn names(self) -> Vec<String> {
        let name = |bit: u32| match self.names.get(bit as usize) {
            Some(name) if !name.is_empty() => (*name).to_owned(),
            _ => format!("{:#x}", 1u64 << bit),
        };
        let set = (0..u64::BITS).filter(|bit| self.contains(1 << bit));
        set.map_vec(name)
    }
}

/// A version of OpenCL, of OpenCL C or of an extension. Later ones compare greater.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version {
    /// The 1 of 1.2.0.
    pub major: u32,
    /// The 2 of 1.2.0.
    pub minor: u32,
    /// The 0 of 1.2.0.
    pub patch: u32,
}

impl Version {
    /// The version `major.minor.0`.
    pub const fn new(major: u32, minor: u32) -> Self {
        Self {
            major,
            minor,
            patch: 0,
        }
    }

    /// Reads a `cl_version`.
    pub(super) fn unpack(bits: u32) -> Self {
        Self {
            major: bits >> 22,
            minor: bits >> 12 & 0x3ff,
            patch: bits & 0xfff,
        }
    }

    /// Reads the first `major.minor` among the words of `text`.
    pub(crate) fn find(text: &str) -> Option<Self> {
        text.split_whitespace().find_map(|word| {
            let (major, rest) = word.split_once('.')?;
            let minor = rest.split(|c: char| !c.is_ascii_digit()).next()?;
            Some(Self::new(major.parse().ok()?, minor.parse().ok()?))
        })
    }
}

impl fmt::Display for Property {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.value.fmt(f)
    }
}

impl fmt::Display for PropertyValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&match self {
            Self::Bool(true) => "yes".to_owned(),
            Self::Bool(false) => "no".to_owned(),
            Self::Number(number) => number.to_string(),
            Self::Bytes(bytes) => readable_size(*bytes),
            Self::Quantity(number, unit) => format!("{number} {unit}"),
            Self::Text(text) => text.clone(),
            Self::List(names) => join(names.clone(), " "),
            Self::Sizes(sizes) => join(sizes.iter().map_vec(usize::to_string), " x "),
            Self::Flags(flags) => flags.to_string(),
            Self::Version(version) => version.to_string(),
            Self::Versions(list) => {
                let items = list
                    .iter()
                    .map(|(name, version)| format!("{name} {version}"));
                join(items.collect_vec(), ", ")
            }
        })
    }
}

/// Writes the names with ` | ` between them, or `none`.
impl fmt::Display for Flags {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&join(self.names(), " | "))
    }
}

impl fmt::Debug for Flags {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Flags({self})")
    }
}

/// Writes `major.minor`, and the patch level unless it is 0.
impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&match self.patch {
            0 => format!("{}.{}", self.major, self.minor),
            patch => format!("{}.{}.{patch}", self.major, self.minor),
        })
    }
}

fn join(items: Vec<String>, separator: &str) -> String {
    if items.is_empty() {
        "none".to_owned()
    } else {
        items.join(separator)
    }
}

/// Such as `512 B`, `48 KiB` or `21.54 GiB`.
pub(crate) fn readable_size(bytes: u64) -> String {
    const UNITS: [&str; 5] = ["B", "KiB", "MiB", "GiB", "TiB"];
    let power = (bytes.max(1).ilog2() as usize / 10).min(UNITS.len() - 1);
    let number = format!("{:.2}", bytes as f64 / (1u64 << (10 * power)) as f64);
    let number = number.trim_end_matches('0').trim_end_matches('.');
    format!("{number} {}", UNITS[power])
}
