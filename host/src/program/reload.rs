//! Builds a program of `cl_program!` again from its files, after they were edited.

use std::{
    collections::HashMap,
    fs, io,
    path::{Path, PathBuf},
    sync::{Mutex, OnceLock, PoisonError},
};

use clbake_frontend::{
    Define, Diagnostic, Input, Link, Original, Reading, Request, RuntimeDefine, read_edited,
};
use clbake_interface::DefineValue;
use clbake_lean::Collect;

use super::{
    OriginKind, Program, driver,
    embedded::Embedded,
    load::{Load, Loaded},
    proofs::Provenance,
};
use crate::error::{Error, ErrorKind, Result};

/// What generated code holds of a program that can be reloaded, beside its [`Embedded`].
#[derive(Debug)]
pub struct Reloadable {
    /// The folder at which paths start.
    pub root: &'static str,
    /// The files to join.
    pub files: &'static [&'static str],
    /// The folders that `#include` searches.
    pub include: &'static [&'static str],
    /// The name and the value of each define.
    pub defines: &'static [(&'static str, &'static str)],
    /// The path and the text of each file that the macro read.
    pub inputs: &'static [(&'static str, &'static str)],
    /// The names of the interface's constants.
    pub constants: &'static [&'static str],
}

/// What a program knows of its files.
#[derive(Default)]
pub(super) struct Edits {
    /// What it was built from, if that is not what the macro read.
    inputs: OnceLock<Vec<Input>>,
    /// The files at the last call that had nothing to hand out: they were unchanged, or had a mistake.
    settled: Mutex<Option<Snapshot>>,
}

/// Each path that a reading has tried, and what was there.
#[derive(Default)]
struct Snapshot(HashMap<PathBuf, Option<Vec<u8>>>);

impl Snapshot {
    #[inline]
    fn read(&mut self, path: PathBuf) -> io::Result<Box<dyn io::Read>> {
        let bytes = read_file(&path);
        self.0.insert(path, bytes.as_ref().ok().cloned());
        Ok(Box::new(io::Cursor::new(bytes?)))
    }

    /// It compares contents, because two saves can fall within one tick of a file system's clock.
    #[inline]
    fn is_current(&self) -> bool {
        let mut files = self.0.iter();
        files.all(|(path, bytes)| read_file(path).ok() == *bytes)
    }
}

/// A folder does not hide a header further along the search path, and a pipe would block.
#[inline]
fn read_file(path: &Path) -> io::Result<Vec<u8>> {
    match path.is_file() {
        true => fs::read(path),
        false => Err(io::ErrorKind::NotFound.into()),
    }
}

/// The program as its files are now, or `None` if there is nothing new in them.
#[inline]
pub fn reload(
    program: &Program,
    embedded: &'static Embedded,
    reloadable: &Reloadable,
    defines: &[(&str, DefineValue)],
) -> Result<Option<Program>> {
    let settled = program.0.edits.settled.lock();
    let mut settled = settled.unwrap_or_else(PoisonError::into_inner);
    if settled.as_ref().is_some_and(Snapshot::is_current) {
        return Ok(None);
    }
    let mut snapshot = Snapshot::default();
    let outcome = reloadable.rebuild(program, embedded, defines, &mut snapshot);
    // Each clone of the old program gets a new one, but a mistake is reported once.
    *settled = (!matches!(outcome, Ok(Some(_)))).then_some(snapshot);
    outcome.map_err(|error| error.context(format!("cannot reload `{}`", embedded.name)))
}

impl Reloadable {
    #[inline]
    fn rebuild(
        &self,
        program: &Program,
        embedded: &'static Embedded,
        defines: &[(&str, DefineValue)],
        snapshot: &mut Snapshot,
    ) -> Result<Option<Program>> {
        let mut load = Load::new(program.context(), embedded.name, embedded.options);
        let (reading, change) = self.read(embedded, defines, snapshot)?;
        // The macro has judged what run-time defines do to the declarations, and those are the same.
        let errors = reading
            .errors()
            .filter(|error| error.runtime_define.is_none());
        let errors = errors.map_vec(ToString::to_string);
        if !errors.is_empty() {
            return Err(Error::new(ErrorKind::Build, errors.join("\n")));
        }
        let is_unchanged = match program.0.edits.inputs.get() {
            Some(inputs) => *inputs == reading.inputs,
            None => (reading.inputs.iter())
                .map(|input| (&*input.path, &*input.text))
                .eq(self.inputs.iter().copied()),
        };
        if is_unchanged {
            return Ok(None);
        }

        let flat = reading.flat.define(defines);
        let built = driver::from_source(load.context, &flat, load.options)?;
        if let Some(change) = change {
            return Err(Error::new(ErrorKind::InterfaceChanged, change.to_string()));
        }
        let is_lost = |name: &&String| {
            embedded.interface.get().kernel(name).is_some() && !built.kernel_names.contains(name)
        };
        if let Some(name) = program.kernel_names().iter().find(is_lost) {
            let message = format!("this device no longer has the kernel `{name}`; undo that edit");
            return Err(Error::new(ErrorKind::InterfaceChanged, message));
        }
        load.interface = Some(&embedded.interface);
        load.provenance = Provenance::Reloaded;
        let reloaded = load.finish(Loaded {
            detail: Some("reloaded".into()),
            ..Loaded::new(built, OriginKind::Source)
        });
        reloaded.0.edits.inputs.get_or_init(|| reading.inputs);
        Ok(Some(reloaded))
    }

    /// The files as they are now, and the first change to the interface.
    #[inline]
    fn read(
        &self,
        embedded: &Embedded,
        values: &[(&str, DefineValue)],
        snapshot: &mut Snapshot,
    ) -> Result<(Reading, Option<Diagnostic>)> {
        let root = Path::new(self.root);
        let request = self.request(embedded, values).map_err(Error::invalid)?;
        let no_source = || Error::new(ErrorKind::Unsupported, "it is binary-only");
        let source = embedded.source.as_ref().ok_or_else(no_source)?;
        let kernels = embedded.interface.get().kernels.iter();
        let kernels = kernels.filter(|kernel| kernel.is_callable());
        let original = Original {
            open: &mut |path| {
                Link::answer_for_folder(root, path)?;
                let input = self.inputs.iter().find(|(known, _)| *known == path);
                Ok(Box::new(input.ok_or(io::ErrorKind::NotFound)?.1.as_bytes()))
            },
            flat: &source.flat(&[]),
            kernels: &kernels.map_vec(|kernel| &*kernel.name),
            constants: self.constants,
        };
        let mut open = |path: &str| {
            Link::answer_for_folder(root, path)?;
            snapshot.read(root.join(path.replace('\\', "/")))
        };
        Ok(read_edited(&request, &mut open, original))
    }

    #[inline]
    fn request(
        &self,
        embedded: &Embedded,
        values: &[(&str, DefineValue)],
    ) -> Result<Request, String> {
        let owned = |texts: &[&str]| texts.iter().map_vec(|&text| text.to_owned());
        let define = |(name, value): &(&str, &str)| Define::new(name, value);
        let runtime_define = |(name, value): &(&str, DefineValue)| RuntimeDefine {
            name: (*name).to_owned(),
            sample: value.clone(),
        };
        let mut request = Request {
            files: owned(self.files),
            include: owned(self.include),
            defines: self.defines.iter().map(define).collect_ok()?,
            runtime_defines: values.iter().map_vec(runtime_define),
            requires: owned(embedded.requires),
            ..Request::default()
        };
        request.add_options(embedded.options)?;
        Ok(request)
    }
}
