//! Bytes that stay compressed until someone needs them.

use std::{borrow::Cow, fmt};

use crate::{
    Error, MAX_LEN,
    wire::{Reader, Writer},
};

/// No LZ4 block grows by more than this factor.
const MAX_RATIO: usize = 255;

/// One LZ4 block.
#[derive(Clone, PartialEq, Eq)]
pub struct Packed<'a> {
    unpacked_len: usize,
    block: Cow<'a, [u8]>,
}

impl<'a> Packed<'a> {
    /// Compresses `bytes`; fails past [`MAX_LEN`].
    pub fn new(bytes: &[u8]) -> Result<Self, Error> {
        if bytes.len() > MAX_LEN {
            return Err(Error::TooLarge);
        }
        Ok(Self {
            unpacked_len: bytes.len(),
            block: lz4_flex::block::compress(bytes).into(),
        })
    }

    /// The original bytes.
    pub fn unpack(&self) -> Result<Vec<u8>, Error> {
        lz4_flex::block::decompress(&self.block, self.unpacked_len)
            .ok()
            .filter(|bytes| bytes.len() == self.unpacked_len)
            .ok_or(Error::Damaged("a part of it does not unpack"))
    }

    /// The size of the original bytes.
    pub fn unpacked_len(&self) -> usize {
        self.unpacked_len
    }

    /// The size in the file.
    pub fn packed_len(&self) -> usize {
        self.block.len()
    }

    pub(crate) fn into_owned(self) -> Packed<'static> {
        Packed {
            unpacked_len: self.unpacked_len,
            block: self.block.into_owned().into(),
        }
    }

    pub(crate) fn write(&self, writer: &mut Writer) {
        writer.number(self.unpacked_len as u64);
        writer.bytes(&self.block);
    }

    pub(crate) fn read(reader: &mut Reader<'a>) -> Result<Self, Error> {
        let unpacked_len: usize = reader.number()?;
        let block = reader.bytes()?;
        if unpacked_len > block.len().saturating_mul(MAX_RATIO).min(MAX_LEN) {
            return Err(Error::Damaged("a part of it claims an impossible size"));
        }
        Ok(Self {
            unpacked_len,
            block: block.into(),
        })
    }
}

impl fmt::Debug for Packed<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "Packed({} bytes in {})",
            self.unpacked_len,
            self.block.len()
        )
    }
}
