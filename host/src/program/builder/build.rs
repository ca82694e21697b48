//! Gets the program that a builder describes: from its binaries, from the cache, or from its source.

use std::{fs::File, io, path::Path};

use clbake_bundle::Digest;
use clbake_frontend::{Flat, LineMap};
use clbake_lean::Collect;

use super::{Binary, ProgramBuilder};
use crate::{
    error::{Error, ErrorKind, Result},
    program::{
        CompiledUnit, OriginKind, Program, driver,
        load::{Load, Loaded},
        spirv,
    },
    queue::Context,
};

/// A name and a text that show the front end what a compiler of C++ defines. To that compiler the text
/// means nothing.
const CPP_MACROS: (&str, &str) = (
    "<c++>",
    "#ifndef __cplusplus\n#define __cplusplus 201703L\n#define __OPENCL_CPP_VERSION__ (__OPENCL_C_VERSION__ == 200 ? 100 : 202100)\n#endif\n",
);

impl ProgramBuilder {
    /// Compiles the source without linking it, for [`link`](Self::link). Units are not cached, but
    /// the programs that are linked from them are.
    ///
    /// # Errors
    /// As for [`build`](Self::build), or the builder has binaries or units, or a device has no linker.
    #[inline]
    pub fn compile(&self, context: &Context) -> Result<CompiledUnit> {
        let (name, options) = (self.program_name(), self.driver_options());
        let compile = || {
            self.check(context)?;
            let flat = self
                .flatten()?
                .filter(|_| self.binary.is_none() && self.units.is_empty());
            let flat = flat.ok_or_else(|| Error::invalid("a unit is made of source alone"))?;
            let compiled = CompiledUnit::compile(&Load::new(context, &name, &options), &flat);
            compiled.map_err(|error| self.explain_language(context, error))
        };
        compile().map_err(|error| error.context(format!("cannot compile `{name}`")))
    }

    /// Gets the program from the binaries if there are any, else from the cache, else from source.
    ///
    /// # Errors
    /// A define or option is malformed, a file cannot be read, the driver refuses the source (see
    /// [`Error::build_logs`]), or there is neither source nor a usable binary. A device that lacks
    /// SPIR-V or C++ for OpenCL gives [`ErrorKind::Unsupported`].
    #[inline]
    pub fn build(&self, context: &Context) -> Result<Program> {
        let (name, options) = (self.program_name(), self.driver_options());
        let failed = |error: Error| error.context(format!("cannot build `{name}`"));
        self.check(context).map_err(failed)?;
        let flat = self.flatten().map_err(failed)?;
        let mut load = Load::new(context, &name, &options);
        let has_source = flat.is_some() || !self.units.is_empty();
        if has_source && load.source_is_forced() {
            return self.build_source(load, flat.as_ref(), None);
        }
        let text = flat.iter().map(|flat| flat.text.as_bytes());
        let units = self.units.iter().map(|unit| &unit.input_hash()[..]);
        let input_hash = load.input_hash(&text.chain(units).collect_vec());
        let no_lines = LineMap::default();
        let lines = flat.as_ref().map_or(&no_lines, |flat| &flat.lines);

        let source = has_source.then_some((&input_hash, lines));
        if let Some(loaded) = self.load_binary(&mut load, source).map_err(failed)? {
            return Ok(load.finish(loaded));
        }
        if !has_source {
            let message = format!("it has no source, and {}", load.skipped.join("; "));
            return Err(failed(
                Error::new(ErrorKind::Build, message).with_logs(load.refusal_logs),
            ));
        }
        self.open_cache(&mut load);
        match load.cached(&input_hash, Some(lines)) {
            Some(loaded) => Ok(load.finish(loaded)),
            None => self.build_source(load, flat.as_ref(), Some(input_hash)),
        }
    }

    /// `None` if there is no binary, or it is passed over for `source`.
    #[inline]
    fn load_binary(
        &self,
        load: &mut Load<'_>,
        source: Option<(&Digest, &LineMap)>,
    ) -> Result<Option<Loaded>> {
        let (what, outcome) = match &self.binary {
            None => return Ok(None),
            // SAFETY: the promise made to `saved_binaries`.
            Some(Binary::Saved(dir)) => return Ok(unsafe { load.saved(dir, source) }),
            Some(Binary::Raw(binaries)) => {
                let binaries = binaries.iter().map_vec(Vec::as_slice);
                // SAFETY: the promise made to `raw_binaries`; `check` has counted them.
                let built = unsafe { driver::from_binaries(load.context, &binaries, load.options) };
                let built = built.map_err(|error| error.with_kind(ErrorKind::Build));
                (
                    "the binary",
                    built.map(|built| Loaded::new(built, OriginKind::Binary)),
                )
            }
            Some(Binary::Spirv(module)) => ("the SPIR-V", self.load_spirv(load, module)),
        };
        match outcome {
            Err(error) if source.is_some() => {
                load.refused(what, &error);
                Ok(None)
            }
            outcome => outcome.map(Some),
        }
    }

    /// `module` is the builder's own.
    #[inline]
    fn load_spirv(&self, load: &mut Load<'_>, module: &[u8]) -> Result<Loaded> {
        spirv::check(module, load.context.devices())?;
        self.open_cache(load);
        let input_hash = load.input_hash(&[module]);
        if let Some(loaded) = load.cached(&input_hash, None) {
            return Ok(loaded);
        }
        // SAFETY: the promise made to `spirv` or `raw_binaries`.
        let built = unsafe { driver::from_spirv(load.context, module, load.options)? };
        Ok(Loaded {
            detail: Some("SPIR-V".into()),
            input_hash: Some(input_hash),
            ..Loaded::new(built, OriginKind::Binary)
        })
    }

    /// Builds the source and the units, and caches the program if the hash of its inputs is given.
    #[inline]
    fn build_source(
        &self,
        load: Load<'_>,
        flat: Option<&Flat>,
        input_hash: Option<Digest>,
    ) -> Result<Program> {
        let context = load.context;
        if let Some(flat) = flat.filter(|_| self.units.is_empty()) {
            let built = load.source(flat, input_hash);
            return built.map_err(|error| self.explain_language(context, error));
        }
        let link = || {
            let own = flat
                .map(|flat| CompiledUnit::compile(&load, flat))
                .transpose();
            let own = own.map_err(|error| self.explain_language(context, error))?;
            CompiledUnit::link(&own.iter().chain(&self.units).collect_vec())
        };
        let built =
            link().map_err(|error| error.context(format!("cannot build `{}`", load.name)))?;
        Ok(load.finish(Loaded {
            input_hash,
            ..Loaded::new(built, OriginKind::Source)
        }))
    }

    #[inline]
    fn open_cache(&self, load: &mut Load<'_>) {
        if self.no_cache {
            load.skip("no cache: the application has turned it off");
        } else {
            load.open_cache();
        }
    }

    #[inline]
    fn driver_options(&self) -> String {
        let language = self
            .cpp_option
            .clone()
            .unwrap_or(format!("-cl-std={}", self.request.std));
        // A kernel that is taken by name checks its arguments against what the driver tells.
        let others = self
            .request
            .options
            .iter()
            .map(String::as_str)
            .chain([driver::ARGUMENT_INFO]);
        others.fold(language, |text, option| text + " " + option)
    }

    /// Tells a driver without C++ for OpenCL from a mistake in the source. Not all that have it list
    /// the extension, so it is tried on a program that is known to be right.
    #[inline]
    fn explain_language(&self, context: &Context, error: Error) -> Error {
        let Some(option) = self
            .cpp_option
            .as_ref()
            .filter(|_| error.kind() == ErrorKind::Build)
        else {
            return error;
        };
        let text = "template <class T> T same(T x) { return x; } kernel void k(global int *x) { *x = same(1); }";
        let probe = Flat {
            text: text.into(),
            lines: LineMap::default(),
        };
        if driver::from_source(context, &probe, option).is_ok() {
            return error;
        }
        error.with_kind(ErrorKind::Unsupported).note(format_args!(
            "{} does not have C++ for OpenCL (`{option}`). Compile it with clang, and load it with \
             `ProgramBuilder::spirv` where the driver takes that.",
            context.device()
        ))
    }

    #[inline]
    fn check(&self, context: &Context) -> Result<()> {
        let devices = context.devices().len();
        let mistake = match &self.binary {
            _ if self.mistake.is_some() => self.mistake.clone(),
            _ if self.units.iter().any(|unit| unit.context() != context) => {
                Some("one of its units was compiled for another context".to_owned())
            }
            None if self.request.files.is_empty() && self.units.is_empty() => {
                Some("it has no source; add some with `source` or `file`".to_owned())
            }
            Some(Binary::Raw(binaries)) if binaries.len() != devices => Some(format!(
                "it needs a binary for each of the context's devices ({devices}), and has {}",
                binaries.len()
            )),
            Some(Binary::Raw(binaries))
                if binaries.iter().any(|binary| spirv::is_module(binary)) =>
            {
                Some("one SPIR-V module must serve all devices of a context".to_owned())
            }
            _ => None,
        };
        mistake.map_or(Ok(()), |why| Err(Error::invalid(why)))
    }

    #[inline]
    fn flatten(&self) -> Result<Option<Flat>> {
        if self.request.files.is_empty() {
            return Ok(None);
        }
        let mut request = self.request.clone();
        if self.cpp_option.is_some() {
            request.files.insert(0, CPP_MACROS.0.into());
        }
        let reading = clbake_frontend::flatten(&request, &mut |path| {
            Ok(match self.strings.iter().find(|(name, _)| name == path) {
                Some((_, text)) => Box::new(io::Cursor::new(text.clone())),
                None if path == CPP_MACROS.0 => Box::new(CPP_MACROS.1.as_bytes()),
                None => {
                    clbake_frontend::Link::answer_for_folder(Path::new(""), path)?;
                    Box::new(File::open(path)?)
                }
            })
        });
        let errors = reading.errors().map_vec(ToString::to_string);
        if errors.is_empty() {
            Ok(Some(reading.flat))
        } else {
            Err(Error::new(ErrorKind::Build, errors.join("\n")))
        }
    }

    #[inline]
    fn program_name(&self) -> String {
        let is_file = |path: &&String| self.strings.iter().all(|(name, _)| name != *path);
        let file = self.request.files.iter().rfind(is_file);
        let stem = file.and_then(|path| Path::new(path).file_stem()?.to_str());
        self.name
            .as_deref()
            .or(stem)
            .unwrap_or("program")
            .to_owned()
    }
}
