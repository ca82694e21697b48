//! The header of a 64-bit little-endian ELF file, in which GPU vendors keep machine code.

const START: &[u8] = b"\x7fELF\x02\x01";
const HEADER_LEN: usize = 64;

/// A file that has a whole header.
pub(super) struct Elf<'a>(&'a [u8]);

impl<'a> Elf<'a> {
    pub fn new(file: &'a [u8]) -> Option<Self> {
        (file.len() >= HEADER_LEN && file.starts_with(START)).then_some(Self(file))
    }

    /// `EI_ABIVERSION`.
    pub fn abi_version(&self) -> u8 {
        self.0[8]
    }

    /// Whether `e_type` is `ET_DYN`.
    pub fn is_shared_object(&self) -> bool {
        self.field(16, 2) == 3
    }

    /// `e_machine`.
    pub fn machine(&self) -> u16 {
        self.field(18, 2) as u16
    }

    /// `e_flags`.
    pub fn flags(&self) -> u32 {
        self.field(48, 4) as u32
    }

    /// Whether the tables of segments and of sections are there. One of them ends the file.
    pub fn is_whole(&self) -> bool {
        let table_end = |offset, size, count| {
            let len = self.field(size, 2) * self.field(count, 2);
            self.field(offset, 8).saturating_add(len)
        };
        table_end(32, 54, 56).max(table_end(40, 58, 60)) <= self.0.len() as u64
    }

    fn field(&self, offset: usize, len: usize) -> u64 {
        let bytes = self.0[offset..offset + len].iter().rev();
        bytes.fold(0, |value, byte| value << 8 | u64::from(*byte))
    }
}
