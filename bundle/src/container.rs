//! The header that every stored file starts with: magic, format version and checksum.

use crate::{
    Error,
    wire::{Reader, Writer},
};

/// The format that this release writes. It reads this one and every earlier one.
pub const FORMAT_VERSION: u32 = 2;

/// The most bytes in a file, and in one unpacked binary.
pub const MAX_LEN: usize = 1 << 30;

/// The bytes before the body.
pub const HEADER_LEN: usize = CHECKSUM_AT + size_of::<Digest>();

const VERSION_AT: usize = 12;
const CHECKSUM_AT: usize = 16;
const CRC_AT: usize = HEADER_LEN - size_of::<u32>();

/// Follows the name in the magic, to reveal a tool that has treated the file as text.
const LINE_ENDS: &[u8; 4] = b"\r\n\0\n";

/// A SHA-256 hash.
pub type Digest = [u8; 32];

/// Hashes the parts as one run of bytes.
pub fn sha256(parts: &[&[u8]]) -> Digest {
    let mut hasher = hmac_sha256::Hash::new();
    for part in parts {
        hasher.update(part);
    }
    hasher.finalize()
}

/// Writes the checksum into a file's header. Does nothing to bytes too short to have one.
///
/// Format 1 has a SHA-256 there. The macro verifies a bundle at every `cargo check`, unoptimised,
/// and that is too slow, so later formats keep its first 28 bytes, which tell files apart, and end
/// with a CRC-32, which is what readers verify.
pub fn seal(file: &mut [u8]) {
    if file.len() >= HEADER_LEN {
        let hash = content_hash(file);
        file[CHECKSUM_AT..HEADER_LEN].copy_from_slice(&hash);
        if !is_format_1(file) {
            let crc = crc(file);
            file[CRC_AT..HEADER_LEN].copy_from_slice(&crc);
        }
    }
}

fn is_intact(file: &[u8]) -> bool {
    if is_format_1(file) {
        content_hash(file) == file[CHECKSUM_AT..HEADER_LEN]
    } else {
        crc(file) == file[CRC_AT..HEADER_LEN]
    }
}

fn is_format_1(file: &[u8]) -> bool {
    file[VERSION_AT..CHECKSUM_AT] == 1u32.to_le_bytes()
}

fn content_hash(file: &[u8]) -> Digest {
    sha256(&[&file[..CHECKSUM_AT], &file[HEADER_LEN..]])
}

fn crc(file: &[u8]) -> [u8; 4] {
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(&file[..CRC_AT]);
    hasher.update(&file[HEADER_LEN..]);
    hasher.finalize().to_le_bytes()
}

/// A kind of stored file.
pub(crate) struct Container {
    pub name: &'static str,
    pub magic: &'static [u8; 8],
}

impl Container {
    pub fn write(&self, body: impl FnOnce(&mut Writer)) -> Result<Vec<u8>, Error> {
        let mut writer = Writer::default();
        writer.raw(self.magic);
        writer.raw(LINE_ENDS);
        writer.raw(&FORMAT_VERSION.to_le_bytes());
        writer.raw(&Digest::default());
        body(&mut writer);
        let mut file = writer.finish();
        if file.len() > MAX_LEN {
            return Err(Error::TooLarge);
        }
        seal(&mut file);
        Ok(file)
    }

    /// Checks the header and the checksum, and returns a reader of the body.
    pub fn open<'a>(&self, file: &'a [u8]) -> Result<Reader<'a>, Error> {
        let body = self.open_trusted(file)?;
        if !is_intact(file) {
            return Err(Error::Damaged("its checksum does not match"));
        }
        Ok(body)
    }

    /// Checks the header, and returns a reader of the body.
    pub fn open_trusted<'a>(&self, file: &'a [u8]) -> Result<Reader<'a>, Error> {
        if !file.starts_with(self.magic) {
            return Err(if file.starts_with(b"version https://git-lfs") {
                Error::LfsPointer
            } else if self.magic.starts_with(file) {
                Error::Damaged("it ends too early")
            } else {
                Error::NotA(self.name)
            });
        }
        if file.len() > MAX_LEN {
            return Err(Error::TooLarge);
        }
        let mut reader = Reader::new(file);
        let start: [u8; VERSION_AT] = reader.array()?;
        if !start.ends_with(LINE_ENDS) {
            return Err(Error::ConvertedAsText);
        }
        let format = u32::from_le_bytes(reader.array()?);
        let _checksum: Digest = reader.array()?;
        match format {
            0 => Err(Error::Damaged("its format version is 0")),
            1..=FORMAT_VERSION => Ok(reader.in_format(format)),
            _ => Err(Error::Newer(format)),
        }
    }
}
