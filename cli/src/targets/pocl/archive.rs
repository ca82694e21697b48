//! PoCL's program binary: a header, the program's files, and each kernel's description and files.
//!
//! Numbers are little-endian. A file is its path and its contents, each after a 32-bit length.

use std::{borrow::Cow, ops::RangeInclusive};

const MAGIC: &[u8] = b"poclbin\0";

/// PoCL 3 writes 9, and 4 to 7.1 write 11. They differ only in what is carried along unread.
const VERSIONS: RangeInclusive<u32> = 9..=11;

/// The flag for a further 8 bytes after the hash.
const HAS_PROGRAM_VARIABLES: u64 = 1 << 1;

/// The letters of a hash, and a NUL.
const HASH_LEN: usize = 41;

/// A kernel starts with its own length and that of its files.
const KERNEL_LENGTHS: usize = 16;

pub(super) struct Archive<'a> {
    /// All that comes before the hash.
    header: &'a [u8],
    hash: [u8; HASH_LEN],
    variables_len: &'a [u8],
    /// The program's own files, in groups that the header counts.
    pub root: Vec<Vec<File<'a>>>,
    pub kernels: Vec<Kernel<'a>>,
}

pub(super) struct Kernel<'a> {
    pub name: &'a str,
    description: &'a [u8],
    pub files: Vec<File<'a>>,
}

pub(super) struct File<'a> {
    /// From the program's folder in PoCL's cache, with a leading `/`.
    pub path: Cow<'a, str>,
    pub contents: &'a [u8],
}

impl<'a> Archive<'a> {
    /// `None` unless every byte of `binary` is understood.
    pub fn parse(binary: &'a [u8]) -> Option<Self> {
        let mut reader = Reader(binary.strip_prefix(MAGIC)?);
        let _device = reader.u64()?;
        reader.u32().filter(|version| VERSIONS.contains(version))?;
        let (kernels, flags, groups) = (reader.u32()?, reader.u64()?, reader.u32()?);
        let archive = Self {
            header: &binary[..binary.len() - reader.0.len()],
            hash: reader.take(HASH_LEN)?.try_into().ok()?,
            variables_len: reader.take(if flags & HAS_PROGRAM_VARIABLES == 0 {
                0
            } else {
                8
            })?,
            root: (0..groups).map(|_| reader.group()).collect::<Option<_>>()?,
            kernels: (0..kernels)
                .map(|_| reader.kernel())
                .collect::<Option<_>>()?,
        };
        reader.0.is_empty().then_some(archive)
    }

    /// Replaces the hash with one of the contents, spelt as PoCL's are: `AB/CDEF…`.
    pub fn rename(&mut self) {
        self.hash = [0; HASH_LEN];
        let digest = clbake_bundle::sha256(&[&self.to_bytes()]);
        let letters = digest
            .into_iter()
            .flat_map(|byte| [b'A' + (byte & 15), b'A' + (byte >> 4)]);
        for (place, letter) in self.hash[..HASH_LEN - 1].iter_mut().zip(letters) {
            *place = letter;
        }
        self.hash[2] = b'/';
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = [self.header, &self.hash, self.variables_len].concat();
        for files in self.root.iter().map(|group| write_files(group)) {
            bytes.extend((files.len() as u64).to_le_bytes());
            bytes.extend(files);
        }
        for kernel in &self.kernels {
            let files = write_files(&kernel.files);
            let whole = KERNEL_LENGTHS + kernel.description.len() + files.len();
            bytes.extend((whole as u64).to_le_bytes());
            bytes.extend((files.len() as u64).to_le_bytes());
            bytes.extend(kernel.description);
            bytes.extend(files);
        }
        bytes
    }
}

fn write_files(files: &[File<'_>]) -> Vec<u8> {
    let mut bytes = Vec::new();
    for part in files
        .iter()
        .flat_map(|file| [file.path.as_bytes(), file.contents])
    {
        bytes.extend((part.len() as u32).to_le_bytes());
        bytes.extend(part);
    }
    bytes
}

struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn kernel(&mut self) -> Option<Kernel<'a>> {
        let (whole, files) = (self.length()?, self.length()?);
        let description = self.take(whole.checked_sub(files)?.checked_sub(KERNEL_LENGTHS)?)?;
        Some(Kernel {
            // The length of the arguments' description comes first.
            name: Reader(description.get(4..)?).text()?,
            description,
            files: self.files(files)?,
        })
    }

    fn group(&mut self) -> Option<Vec<File<'a>>> {
        let len = self.length()?;
        self.files(len)
    }

    fn files(&mut self, len: usize) -> Option<Vec<File<'a>>> {
        let (mut reader, mut files) = (Reader(self.take(len)?), Vec::new());
        while !reader.0.is_empty() {
            files.push(File {
                path: reader.text()?.into(),
                contents: reader.bytes()?,
            });
        }
        Some(files)
    }

    fn text(&mut self) -> Option<&'a str> {
        str::from_utf8(self.bytes()?).ok()
    }

    fn bytes(&mut self) -> Option<&'a [u8]> {
        let len = self.u32()?;
        self.take(len.try_into().ok()?)
    }

    fn length(&mut self) -> Option<usize> {
        self.u64()?.try_into().ok()
    }

    fn u32(&mut self) -> Option<u32> {
        Some(u32::from_le_bytes(self.take(4)?.try_into().ok()?))
    }

    fn u64(&mut self) -> Option<u64> {
        Some(u64::from_le_bytes(self.take(8)?.try_into().ok()?))
    }

    fn take(&mut self, len: usize) -> Option<&'a [u8]> {
        self.0.split_off(..len)
    }
}
