//! What there is to bake: as the macro records it, and as it travels to another machine.

use clbake_interface::Kernel;

use crate::{
    BakedProgram, Digest, Error,
    container::Container,
    interface::{RequiredSizes, read_required_sizes, read_work_group_size, write_required_sizes},
    wire::{Reader, Writer},
};

/// Names a folder in which the macro leaves a [`Recording`] of each invocation. While it is set,
/// a missing, stale or damaged bundle is no error.
pub const RECORD_VARIABLE: &str = "CLBAKE_RECORD";

/// Lists the packages whose programs are binary-only, as `NAME` or `NAME@VERSION`, with commas.
pub const BINARY_ONLY_VARIABLE: &str = "CLBAKE_BINARY_ONLY";

const JOB: Container = Container {
    name: "job",
    magic: b"CLBAKE.J",
};
const RECORDING: Container = Container {
    name: "recording",
    magic: b"CLBAKE.R",
};

/// Programs to bake elsewhere, or the results that come back. It holds no path of this machine.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Job {
    /// The programs. Results have entries and no builds, so they hold no source text.
    pub tasks: Vec<Task>,
}

impl Job {
    /// Verifies and reads a job.
    #[inline]
    pub fn parse(file: &[u8]) -> Result<Self, Error> {
        let mut reader = JOB.open(file)?;
        let tasks = reader.list(Task::read)?;
        reader.finish()?;
        Ok(Self { tasks })
    }

    /// The file.
    pub fn to_bytes(&self) -> Result<Vec<u8>, Error> {
        JOB.write(|writer| writer.list(&self.tasks, |writer, task| task.write(writer)))
    }
}

/// One invocation of the macro. It lives for one run of a command.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Recording {
    /// The folder of the package's manifest.
    pub manifest_dir: String,
    /// The Rust file with the invocation, as an absolute path; empty if the compiler does not say.
    /// Cargo cannot watch a file that is not there, so touch this one after creating a bundle.
    pub rust_file: String,
    /// The OpenCL C files that were read, from `manifest_dir`.
    pub inputs: Vec<String>,
    /// Whether the invocation is binary-only in this configuration.
    pub binary_only: bool,
    /// One for each variant.
    pub tasks: Vec<Task>,
}

impl Recording {
    /// Verifies and reads a recording.
    #[inline]
    pub fn parse(file: &[u8]) -> Result<Self, Error> {
        let mut reader = RECORDING.open(file)?;
        let recording = Self {
            manifest_dir: reader.text()?,
            rust_file: reader.text()?,
            inputs: reader.list(Reader::text)?,
            binary_only: reader.flag()?,
            tasks: reader.list(Task::read)?,
        };
        reader.finish()?;
        Ok(recording)
    }

    /// The file.
    pub fn to_bytes(&self) -> Result<Vec<u8>, Error> {
        RECORDING.write(|writer| {
            writer.text(&self.manifest_dir);
            writer.text(&self.rust_file);
            writer.texts(&self.inputs);
            writer.number(self.binary_only);
            writer.list(&self.tasks, |writer, task| task.write(writer));
        })
    }
}

/// One program, and all that it takes to build it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Task {
    /// The package's name.
    pub package: String,
    /// The module's name, which is also the bundle's.
    pub module: String,
    /// The program as the bundle will hold it; without entries until it is baked.
    pub program: BakedProgram<'static>,
    /// The [`text_hash`](crate::text_hash) of the files, by which format 1 knows the same source.
    pub text_hash: Option<Digest>,
    /// The options for `clBuildProgram`.
    pub options: String,
    /// One for each choice of run-time defines. Empty if the source files are gone.
    pub builds: Vec<Build>,
    /// The run-time defines that list no values. If there are any, `builds` gives them a sample
    /// value and is good for checking only; if one is text, which has no sample, it is empty.
    pub unlisted: Vec<String>,
    /// The extensions and features that a target must have.
    pub requires: Vec<String>,
}

impl Task {
    /// Whether `baked` was built from the same source files as this task has.
    pub fn is_source_of(&self, baked: &BakedProgram<'_>) -> bool {
        baked.source == self.program.source || Some(baked.source) == self.text_hash
    }

    /// The kernels that a typical device sees in `build`; none if the stored interface is damaged.
    #[inline]
    pub fn kernels(&self, build: &Build) -> Vec<Kernel> {
        let mut kernels = self.program.interface.unpack().unwrap_or_default().kernels;
        for (name, size) in &build.required_sizes {
            if let Some(kernel) = kernels.iter_mut().find(|kernel| kernel.name == *name) {
                kernel.reqd_work_group_size = Some(*size);
            }
        }
        kernels
    }

    fn write(&self, writer: &mut Writer) {
        writer.text(&self.package);
        writer.text(&self.module);
        self.program.write(writer);
        writer.text(&self.options);
        writer.list(&self.builds, |writer, build| {
            writer.text(&build.defines);
            writer.text(&build.text);
            writer.text(&build.lines);
            write_required_sizes(writer, &build.required_sizes);
            writer.number(build.is_winner);
        });
        writer.texts(&self.unlisted);
        writer.option(self.text_hash, |writer, hash| writer.raw(&hash));
        writer.texts(&self.requires);
    }

    #[inline]
    fn read(reader: &mut Reader<'_>) -> Result<Self, Error> {
        let (package, module) = (reader.text()?, reader.text()?);
        let program = BakedProgram::read(reader)?.into_owned();
        let options = reader.text()?;
        if reader.format() == 1 {
            skip_kernel_list(reader)?;
        }
        Ok(Self {
            package,
            module,
            program,
            options,
            builds: reader.list(|reader| {
                Ok(Build {
                    defines: reader.text()?,
                    text: reader.text()?,
                    lines: reader.text()?,
                    required_sizes: reader.since(2, read_required_sizes)?,
                    is_winner: reader.since(2, Reader::flag)?,
                })
            })?,
            unlisted: reader.list(Reader::text)?,
            text_hash: reader.since(2, |reader| reader.option(Reader::array))?,
            requires: reader.since(2, |reader| reader.list(Reader::text))?,
        })
    }
}

/// Format 1 repeats each kernel's name and required work-group size, which the interface holds too.
#[inline]
fn skip_kernel_list(reader: &mut Reader<'_>) -> Result<(), Error> {
    let skip_kernel = |reader: &mut Reader<'_>| {
        reader.text()?;
        reader.option(read_work_group_size).map(drop)
    };
    reader.list(skip_kernel).map(drop)
}

/// One text to compile.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Build {
    /// The value for [`Entry::defines`](crate::Entry::defines).
    pub defines: String,
    /// The flat source, with the run-time defines written in.
    pub text: String,
    /// The front end's line map, encoded.
    pub lines: String,
    /// The value for [`Limits::required_sizes`](crate::Limits::required_sizes).
    pub required_sizes: RequiredSizes,
    /// Whether it is some device's winner from tuning, which a target may be unable to build.
    pub is_winner: bool,
}
