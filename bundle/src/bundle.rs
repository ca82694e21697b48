//! The file that holds one module's baked programs.

use std::path::{Path, PathBuf};

use clbake_lean::{Collect, Order, PushAll};

use crate::{
    DeviceIdentity, Digest, Error, Features, Packed, PackedInterface, Target,
    container::Container,
    interface::{RequiredSizes, read_required_sizes, write_required_sizes},
    wire::{Reader, Writer},
};

const BUNDLE: Container = Container {
    name: "bundle",
    magic: b"CLBAKE.B",
};

/// The baked programs of every invocation in a crate that declares one module name.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Bundle<'a> {
    /// One for each invocation and variant.
    pub programs: Vec<BakedProgram<'a>>,
}

impl<'a> Bundle<'a> {
    /// Where a crate keeps the bundle of `module`, from its manifest's folder.
    pub fn path(module: &str) -> PathBuf {
        Path::new("baked").join(format!("{module}.clbake"))
    }

    /// Verifies and reads a bundle. Nothing is unpacked or copied but names.
    pub fn parse(file: &'a [u8]) -> Result<Self, Error> {
        Self::read(BUNDLE.open(file)?)
    }

    /// Reads a bundle whose checksum was verified before, as an embedded one's was.
    pub fn parse_trusted(file: &'a [u8]) -> Result<Self, Error> {
        Self::read(BUNDLE.open_trusted(file)?)
    }

    fn read(mut reader: Reader<'a>) -> Result<Self, Error> {
        let programs = reader.list(BakedProgram::read)?;
        reader.finish()?;
        Ok(Self { programs })
    }

    /// The file. Equal contents give equal bytes, in whichever order they were added.
    #[inline]
    pub fn to_bytes(&self) -> Result<Vec<u8>, Error> {
        let mut programs = self.programs.iter().collect_vec();
        programs.order_by_key(|program| (&program.name, program.id));
        BUNDLE.write(|writer| writer.list(&programs, |writer, program| program.write(writer)))
    }

    /// The program with this [`BakedProgram::id`].
    pub fn program(&self, id: &Digest) -> Option<&BakedProgram<'a>> {
        self.programs.iter().find(|program| program.id == *id)
    }

    /// Copies what is borrowed from the file.
    #[inline]
    pub fn into_owned(self) -> Bundle<'static> {
        Bundle {
            programs: self.programs.into_iter().map_vec(BakedProgram::into_owned),
        }
    }
}

/// One invocation of the macro, or one variant of it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct BakedProgram<'a> {
    /// The module, and the variant if there is one: `gemm::single`.
    pub name: String,
    /// A hash of the invocation's options. It finds the program when the source files are gone.
    pub id: Digest,
    /// A hash of the files that the binaries were built from: a [`source_hash`](crate::source_hash),
    /// or a [`text_hash`](crate::text_hash) if it was baked in format 1.
    pub source: Digest,
    /// The kernels, types and constants that the binaries were checked against.
    pub interface: PackedInterface<'a>,
    /// At most one for each choice of run-time defines, target and features.
    pub entries: Vec<Entry<'a>>,
}

impl<'a> BakedProgram<'a> {
    /// The entries that `device` may be offered, in the order to try them: the closest machine
    /// code, then the closest portable code. Either may be absent. `supports` says whether the
    /// device has a feature.
    pub fn select(
        &self,
        device: &DeviceIdentity,
        supports: impl Fn(&str) -> bool,
        defines: &str,
    ) -> Vec<&Entry<'a>> {
        let closest = |portable: bool| {
            let mut best = None;
            for entry in &self.entries {
                if entry.defines == defines
                    && entry.target.is_portable() == portable
                    && !entry.is_skipped()
                    && let Some(fit) = entry.target.fit(device)
                {
                    let distance = (entry.limits.misfit(&supports), fit);
                    if best.is_none_or(|(least, _)| distance < least) {
                        best = Some((distance, entry));
                    }
                }
            }
            Some(best?.1)
        };
        let mut entries = Vec::new();
        entries.push_all(closest(false));
        entries.push_all(closest(true));
        entries
    }

    /// Adds `entry`, in place of one for the same run-time defines, target and features.
    #[inline]
    pub fn insert(&mut self, entry: Entry<'a>) {
        self.entries.retain(|old| old.key() != entry.key());
        self.entries.push(entry);
    }

    /// Copies what is borrowed from the file.
    #[inline]
    pub fn into_owned(self) -> BakedProgram<'static> {
        let entries = self.entries.into_iter().map(|entry| Entry {
            defines: entry.defines,
            target: entry.target,
            made_by: entry.made_by,
            limits: entry.limits,
            binary: entry.binary.into_owned(),
        });
        BakedProgram {
            name: self.name,
            id: self.id,
            source: self.source,
            interface: self.interface.into_owned(),
            entries: entries.collect_vec(),
        }
    }

    pub(crate) fn write(&self, writer: &mut Writer) {
        writer.text(&self.name);
        writer.raw(&self.id);
        writer.raw(&self.source);
        self.interface.write(writer);
        let mut entries = self.entries.iter().collect_vec();
        entries.order_by_key(|entry| entry.key());
        writer.list(&entries, |writer, entry| entry.write(writer));
    }

    pub(crate) fn read(reader: &mut Reader<'a>) -> Result<Self, Error> {
        Ok(Self {
            name: reader.text()?,
            id: reader.array()?,
            source: reader.array()?,
            interface: PackedInterface::read(reader)?,
            entries: reader.list(Entry::read)?,
        })
    }
}

/// One binary.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Entry<'a> {
    /// The values of the run-time defines, such as `WIDTH=640u`; empty if there are none.
    pub defines: String,
    /// What the binary was made for.
    pub target: Target,
    /// The tools and settings that made it. A later bake keeps the entry if its own are the same.
    pub made_by: String,
    /// What the binary cannot do.
    pub limits: Limits,
    /// What the driver gets.
    pub binary: Packed<'a>,
}

impl<'a> Entry<'a> {
    /// What [`Self::made_by`] says of a binary that clbake has not made from the program's source.
    pub const IMPORTED: &'static str = "imported";

    /// Whether it only records that its target cannot have the program.
    pub fn is_skipped(&self) -> bool {
        !self.limits.lacks.is_empty()
    }

    /// The bytes for the driver.
    pub fn unpack(&self) -> Result<Vec<u8>, Error> {
        self.binary.unpack()
    }

    fn key(&self) -> (&str, &Target, &Option<Features>) {
        (&self.defines, &self.target, &self.limits.features)
    }

    fn write(&self, writer: &mut Writer) {
        writer.text(&self.defines);
        self.target.write(writer);
        writer.text(&self.made_by);
        writer.number(self.limits.no_global_offset);
        writer.list(&self.limits.missing_kernels, |writer, (kernel, reason)| {
            writer.text(kernel);
            writer.text(reason);
        });
        writer.texts(&self.limits.lacks);
        write_required_sizes(writer, &self.limits.required_sizes);
        writer.option(self.limits.features.as_ref(), |writer, features| {
            features.write(writer);
        });
        self.binary.write(writer);
    }

    fn read(reader: &mut Reader<'a>) -> Result<Self, Error> {
        Ok(Self {
            defines: reader.text()?,
            target: Target::read(reader)?,
            made_by: reader.text()?,
            limits: Limits {
                no_global_offset: reader.flag()?,
                missing_kernels: reader.list(|reader| Ok((reader.text()?, reader.text()?)))?,
                lacks: reader.since(2, |reader| reader.list(Reader::text))?,
                required_sizes: reader.since(2, read_required_sizes)?,
                features: reader.since(2, |reader| reader.option(Features::read))?,
            },
            binary: Packed::read(reader)?,
        })
    }
}

/// What a binary cannot do that the driver's own build can. The runtime refuses these.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Limits {
    /// The binary would ignore a global offset.
    pub no_global_offset: bool,
    /// Kernels that the binary cannot run, each with the reason.
    pub missing_kernels: Vec<(String, String)>,
    /// What the program requires and the target lacks. If there is any, the entry has no binary: it
    /// records that the target was skipped, so that the bundle is known to be complete.
    pub lacks: Vec<String>,
    /// The kernels' required work-group sizes, if run-time defines decide some. A driver may not
    /// report those of a binary.
    pub required_sizes: RequiredSizes,
    /// The kind of device that it was compiled for; `None` if that is not known.
    pub features: Option<Features>,
}

impl Limits {
    /// How many features the binary uses that a device lacks, and how many the device has that the
    /// binary goes without. Lower is closer.
    pub fn misfit(&self, supports: impl Fn(&str) -> bool) -> (usize, usize) {
        let count = |own: &Features| {
            (
                own.lacking(&supports).count(),
                own.unused(&supports).count(),
            )
        };
        self.features.as_ref().map_or((0, 0), count)
    }

    /// Whether the binary can do all that the driver's own build can, on a device that has its
    /// [`features`](Self::features).
    pub fn is_empty(&self) -> bool {
        !self.no_global_offset && self.missing_kernels.is_empty() && self.lacks.is_empty()
    }
}
