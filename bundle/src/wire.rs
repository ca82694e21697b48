//! The encoding inside stored files: LEB128 numbers, and bytes, text and lists led by their length.

use crate::{Error, FORMAT_VERSION};

const ENDS_EARLY: Error = Error::Damaged("it ends too early");
const OUT_OF_RANGE: Error = Error::Damaged("a number in it is out of range");

/// Builds a run of encoded values.
#[derive(Debug, Default)]
pub struct Writer(Vec<u8>);

impl Writer {
    /// Writes bytes whose length the reader knows.
    pub fn raw(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    /// Writes a number.
    pub fn number(&mut self, value: impl Into<u64>) {
        let mut value = value.into();
        while value >= 0x80 {
            self.0.push(value as u8 | 0x80);
            value >>= 7;
        }
        self.0.push(value as u8);
    }

    /// Writes bytes after their length.
    pub fn bytes(&mut self, bytes: &[u8]) {
        self.number(bytes.len() as u64);
        self.raw(bytes);
    }

    /// Writes text after its length.
    pub fn text(&mut self, text: &str) {
        self.bytes(text.as_bytes());
    }

    /// Writes items after their count. Each must take at least one byte.
    pub fn list<T>(&mut self, items: &[T], mut write: impl FnMut(&mut Self, &T)) {
        self.number(items.len() as u64);
        for item in items {
            write(self, item);
        }
    }

    /// Writes a list of texts.
    pub fn texts(&mut self, texts: &[impl AsRef<str>]) {
        self.list(texts, |writer, text| writer.text(text.as_ref()));
    }

    /// Writes a flag, and the item if there is one.
    pub fn option<T>(&mut self, item: Option<T>, write: impl FnOnce(&mut Self, T)) {
        self.number(item.is_some());
        if let Some(item) = item {
            write(self, item);
        }
    }

    /// The encoded values.
    pub fn finish(self) -> Vec<u8> {
        self.0
    }
}

/// Reads what a [`Writer`] wrote. Every method fails with [`Error::Damaged`] on other bytes.
#[derive(Debug)]
pub struct Reader<'a> {
    rest: &'a [u8],
    format: u32,
}

impl<'a> Reader<'a> {
    /// Starts at the first of `bytes`, which this release has written.
    pub fn new(bytes: &'a [u8]) -> Self {
        Self {
            rest: bytes,
            format: FORMAT_VERSION,
        }
    }

    pub(crate) fn in_format(self, format: u32) -> Self {
        Self { format, ..self }
    }

    /// The format version of the file that is being read.
    pub fn format(&self) -> u32 {
        self.format
    }

    /// Reads a field that `format` has added. An older file lacks it, and gives the default.
    pub fn since<T: Default>(
        &mut self,
        format: u32,
        read: impl FnOnce(&mut Self) -> Result<T, Error>,
    ) -> Result<T, Error> {
        if self.format >= format {
            read(self)
        } else {
            Ok(T::default())
        }
    }

    /// Reads [`Writer::raw`].
    pub fn array<const N: usize>(&mut self) -> Result<[u8; N], Error> {
        let (array, rest) = self.rest.split_first_chunk().ok_or(ENDS_EARLY)?;
        self.rest = rest;
        Ok(*array)
    }

    /// Reads [`Writer::number`].
    pub fn number<T: TryFrom<u64>>(&mut self) -> Result<T, Error> {
        T::try_from(self.leb128()?).map_err(|_| OUT_OF_RANGE)
    }

    fn leb128(&mut self) -> Result<u64, Error> {
        let mut value = 0;
        for shift in (0..u64::BITS).step_by(7) {
            let [byte] = self.array()?;
            let bits = u64::from(byte & 0x7f);
            if bits << shift >> shift != bits {
                break;
            }
            value |= bits << shift;
            if byte < 0x80 {
                return Ok(value);
            }
        }
        Err(OUT_OF_RANGE)
    }

    /// Reads a `bool` written as a number.
    pub fn flag(&mut self) -> Result<bool, Error> {
        match self.leb128()? {
            0 => Ok(false),
            1 => Ok(true),
            _ => Err(OUT_OF_RANGE),
        }
    }

    /// Reads [`Writer::bytes`].
    pub fn bytes(&mut self) -> Result<&'a [u8], Error> {
        let len = self.number()?;
        let (bytes, rest) = self.rest.split_at_checked(len).ok_or(ENDS_EARLY)?;
        self.rest = rest;
        Ok(bytes)
    }

    /// Reads [`Writer::text`].
    pub fn text(&mut self) -> Result<String, Error> {
        String::from_utf8(self.bytes()?.to_vec())
            .map_err(|_| Error::Damaged("text in it is not UTF-8"))
    }

    /// Reads [`Writer::list`].
    pub fn list<T>(
        &mut self,
        mut read: impl FnMut(&mut Self) -> Result<T, Error>,
    ) -> Result<Vec<T>, Error> {
        // The count is not trusted for an allocation: the items run out with the bytes.
        let mut items = Vec::new();
        for _ in 0..self.leb128()? {
            items.push(read(self)?);
        }
        Ok(items)
    }

    /// Reads [`Writer::option`].
    pub fn option<T>(
        &mut self,
        read: impl FnOnce(&mut Self) -> Result<T, Error>,
    ) -> Result<Option<T>, Error> {
        self.flag()?.then(|| read(self)).transpose()
    }

    /// Whether nothing is left.
    pub fn is_at_end(&self) -> bool {
        self.rest.is_empty()
    }

    /// Checks that nothing is left.
    pub fn finish(self) -> Result<(), Error> {
        match self.rest {
            [] => Ok(()),
            _ => Err(Error::Damaged("there are bytes after its end")),
        }
    }
}
