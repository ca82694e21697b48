//! The file that holds one device's binary, in the cache or saved by the application.
//!
//! It is the magic, a checksum of all that follows, and the fields in the bundle's encoding.

use std::borrow::Cow;

use clbake_bundle::{
    Digest, Driver, Error,
    wire::{Reader, Writer},
};
use clbake_lean::Collect;

use crate::types::Unaligned;

/// Its last byte is the version of the format.
pub(super) const MAGIC: &[u8; 8] = b"CLBAKE\0\x02";

/// Version 1 has no parameters. Applications may have saved such files, so they are still read.
pub(crate) const MAGIC_1: &[u8; 8] = b"CLBAKE\0\x01";

const BODY_AT: usize = MAGIC.len() + size_of::<u64>();

/// One device's binary, with all that is needed to tell whether a device may be offered it.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Entry {
    /// The program's name, for people.
    pub name: String,
    /// A hash of what the binary was built from: the source, the options and the variables.
    pub input_hash: Digest,
    /// The device and driver that made it.
    pub driver: Driver,
    /// The options that it was built with.
    pub options: String,
    /// The log of that build.
    pub log: String,
    /// What the driver said of the kernels' parameters, encoded. Empty if that is not known.
    pub parameters: Vec<u8>,
    /// What the driver gets.
    pub binary: Vec<u8>,
}

impl Entry {
    /// Gives each entry its device's binary.
    pub(crate) fn with_binaries(entries: Vec<Self>, binaries: Vec<Vec<u8>>) -> Vec<Self> {
        let pairs = entries.into_iter().zip(binaries);
        pairs.map_vec(|(entry, binary)| Self { binary, ..entry })
    }

    /// The file.
    pub fn encode(&self) -> Vec<u8> {
        let mut writer = Writer::default();
        writer.raw(MAGIC);
        writer.raw(&0u64.to_le_bytes());
        writer.text(&self.name);
        writer.raw(&self.input_hash);
        self.driver.write(&mut writer);
        writer.text(&self.options);
        writer.text(&self.log);
        writer.bytes(&self.parameters);
        writer.bytes(&self.binary);
        let mut file = writer.finish();
        Self::seal(&mut file);
        file
    }

    /// Verifies and reads a file. One that is handed over becomes the binary, which may be large.
    pub fn decode<'a>(file: impl Into<Cow<'a, [u8]>>) -> Result<Self, Error> {
        let mut file = file.into().into_owned();
        let mut reader = Reader::new(&file);
        let magic = reader.array()?;
        if magic != *MAGIC && magic != *MAGIC_1 {
            return Err(Error::Damaged(
                "it does not start as a binary of this version does",
            ));
        }
        if u64::from_le_bytes(reader.array()?) != checksum(&file[BODY_AT..]) {
            return Err(Error::Damaged("its checksum does not match"));
        }
        let mut entry = Self {
            name: reader.text()?,
            input_hash: reader.array()?,
            driver: Driver::read(&mut reader)?,
            options: reader.text()?,
            log: reader.text()?,
            parameters: if magic == *MAGIC {
                reader.bytes()?.to_vec()
            } else {
                Vec::new()
            },
            binary: Vec::new(),
        };
        let binary_len = reader.bytes()?.len();
        reader.finish()?;
        file.drain(..file.len() - binary_len);
        entry.binary = file;
        Ok(entry)
    }

    /// Writes the checksum into a file. Does nothing to bytes too short to have one.
    pub fn seal(file: &mut [u8]) {
        if let Some((header, body)) = file.split_at_mut_checked(BODY_AT) {
            header[MAGIC.len()..].copy_from_slice(&checksum(body).to_le_bytes());
        }
    }
}

type Block = Unaligned<[u64; 4]>;

/// Finds accidental damage. Every step can be undone, so a change within one word always shows.
///
/// Applications compile this crate with their own profile, and unoptimised, a library's hash
/// takes longer over a large binary than the driver's own cache does. This loop makes no calls,
/// and keeps four sums, which a processor works on side by side.
fn checksum(bytes: &[u8]) -> u64 {
    const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
    macro_rules! mix {
        ($($sum:ident, $word:expr;)*) => {{$(
            $sum = ($sum ^ $word).wrapping_mul(ODD);
            $sum = ($sum ^ ($sum >> 29)).wrapping_mul(ODD);
        )*}};
    }
    let mut last = [0; size_of::<Block>()];
    let (whole, rest) = bytes.split_at(bytes.len() / last.len() * last.len());
    last[..rest.len()].copy_from_slice(rest);
    let [mut a, mut b, mut c, mut d] = [ODD; 4];
    for part in [whole, &last] {
        let mut blocks: &[Block] = bytemuck::cast_slice(part);
        while let [block, later @ ..] = blocks {
            let words = block.0;
            mix!(a, words[0]; b, words[1]; c, words[2]; d, words[3];);
            blocks = later;
        }
    }
    let mut sum = bytes.len() as u64;
    mix!(sum, a; sum, b; sum, c; sum, d;);
    sum
}
