//! The file that holds one device's binary, in the cache or saved by the application.
//!
//! It is the magic, a checksum of all that follows, and the fields in the bundle's encoding.

use bytemuck::{Pod, Zeroable};
use clbake_bundle::{
    Digest, Driver, Error,
    wire::{Reader, Writer},
};

/// Its last byte is the format version, which also counts in every key.
pub(super) const MAGIC: &[u8; 8] = b"CLBAKE\0\x01";

const BODY_AT: usize = MAGIC.len() + size_of::<u64>();

/// One device's binary, with all that is needed to tell whether a device may be offered it.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Entry {
    /// The program's name, for people.
    pub name: String,
    /// A hash of what the binary was built from.
    pub recipe: Digest,
    /// The device and driver that made it.
    pub driver: Driver,
    /// The options that it was built with.
    pub options: String,
    /// The log of that build.
    pub log: String,
    /// What the driver gets.
    pub binary: Vec<u8>,
}

impl Entry {
    /// The file.
    pub fn encode(&self) -> Vec<u8> {
        let mut writer = Writer::default();
        writer.raw(MAGIC);
        writer.raw(&0u64.to_le_bytes());
        writer.text(&self.name);
        writer.raw(&self.recipe);
        self.driver.write(&mut writer);
        writer.text(&self.options);
        writer.text(&self.log);
        writer.bytes(&self.binary);
        let mut file = writer.finish();
        Self::seal(&mut file);
        file
    }

    /// Verifies and reads a file.
    pub fn decode(file: &[u8]) -> Result<Self, Error> {
        let mut reader = Reader::new(file);
        if reader.array()? != *MAGIC {
            return Err(Error::Damaged(
                "it does not start as a binary of this version does",
            ));
        }
        if u64::from_le_bytes(reader.array()?) != checksum(&file[BODY_AT..]) {
            return Err(Error::Damaged("its checksum does not match"));
        }
        let entry = Self {
            name: reader.text()?,
            recipe: reader.array()?,
            driver: Driver::read(&mut reader)?,
            options: reader.text()?,
            log: reader.text()?,
            binary: reader.bytes()?.to_vec(),
        };
        reader.finish().map(|()| entry)
    }

    /// Writes the checksum into a file. Does nothing to bytes too short to have one.
    pub fn seal(file: &mut [u8]) {
        if let Some((header, body)) = file.split_at_mut_checked(BODY_AT) {
            header[MAGIC.len()..].copy_from_slice(&checksum(body).to_le_bytes());
        }
    }
}

#[derive(Clone, Copy)]
#[repr(C, packed)]
struct Word(u64);

// SAFETY: it is a `u64` and nothing else.
unsafe impl Zeroable for Word {}
// SAFETY: it is a `u64` and nothing else.
unsafe impl Pod for Word {}

/// Finds accidental damage. Every step can be undone, so a change within one word always shows.
///
/// Applications compile this crate with their own profile, and unoptimised, a library's hash
/// takes longer over a large binary than the driver's own cache does. This loop makes no calls.
fn checksum(bytes: &[u8]) -> u64 {
    const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
    let (whole, rest) = bytes.split_at(bytes.len() / 8 * 8);
    let mut last = [0; 8];
    last[..rest.len()].copy_from_slice(rest);
    let mut sum = (bytes.len() as u64).wrapping_add(ODD);
    for part in [whole, &last] {
        let mut words: &[Word] = bytemuck::cast_slice(part);
        while let [word, later @ ..] = words {
            sum = (sum ^ word.0).wrapping_mul(ODD);
            sum ^= sum >> 29;
            sum = sum.wrapping_mul(ODD);
            words = later;
        }
    }
    sum
}
