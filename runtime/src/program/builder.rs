//! Programs that are made at run time.

use std::{
    fmt::{self, Display},
    fs::File,
    io,
    path::{Path, PathBuf},
};

use clbake_frontend::{Define, Flat, Request};

use super::{
    OriginKind, Program, driver,
    load::{Load, Loaded},
};
use crate::{
    error::{Error, ErrorKind, Result},
    queue::Context,
};

/// Describes a [`Program`] that is made at run time. Mistakes are reported by
/// [`build`](Self::build).
///
/// ```
/// use clbake::{Context, Program};
///
/// let program = Program::builder()
///     .source("kernel void scale(global REAL* x) { x[get_global_id(0)] *= FACTOR; }")
///     .define("REAL", "float")
///     .define("FACTOR", 3)
///     .options("-cl-mad-enable")
///     .build(&Context::new()?)?;
/// assert_eq!(program.kernel_names(), ["scale"]);
/// # Ok::<(), clbake::Error>(())
/// ```
#[derive(Clone, Default)]
#[must_use]
pub struct ProgramBuilder {
    name: Option<String>,
    request: Request,
    /// The sources that are no files, under the names that `request` has for them.
    strings: Vec<(String, String)>,
    binary: Option<Binary>,
    no_cache: bool,
    mistake: Option<String>,
}

#[derive(Clone)]
enum Binary {
    Saved(PathBuf),
    Raw(Vec<Vec<u8>>),
}

impl ProgramBuilder {
    /// Adds OpenCL C. Sources and files are joined in the order in which they are added.
    ///
    /// Logs call it `<string>`, the next one `<string 2>`, and so on. Its includes are looked for
    /// in the working folder and then in those of [`include`](Self::include).
    pub fn source(mut self, text: impl Into<String>) -> Self {
        let name = match self.strings.len() {
            0 => "<string>".to_owned(),
            earlier => format!("<string {}>", earlier + 1),
        };
        self.request.files.push(name.clone());
        self.strings.push((name, text.into()));
        self
    }

    /// Adds a file of OpenCL C. It and its includes are read by each [`build`](Self::build).
    pub fn file(mut self, path: impl AsRef<Path>) -> Self {
        let path = self.path_text(path.as_ref());
        self.request.files.push(path);
        self
    }

    /// Adds a folder for `#include` to search.
    pub fn include(mut self, dir: impl AsRef<Path>) -> Self {
        let dir = self.path_text(dir.as_ref());
        self.request.include.push(dir);
        self
    }

    /// Defines a macro, which may have parameters (`MAX(a, b)`), in place of an earlier one.
    ///
    /// The value is OpenCL C, and needs no quoting. It is written as Rust displays it, so `2.0f32`
    /// becomes the integer `2`: write a floating-point constant as text, `"2.0f"`.
    pub fn define(mut self, name: &str, value: impl Display) -> Self {
        match Define::new(name, &value.to_string()) {
            Ok(define) => self.request.defines.push(define),
            Err(why) => self.fail(why),
        }
        self
    }

    /// Defines each macro of a map. Its order does not matter to the cache.
    pub fn defines(self, map: impl IntoIterator<Item = (impl AsRef<str>, impl Display)>) -> Self {
        let mut pairs: Vec<_> = map.into_iter().collect();
        pairs.sort_by(|(a, _), (b, _)| a.as_ref().cmp(b.as_ref()));
        let define =
            |builder: Self, (name, value)| builder.define(AsRef::<str>::as_ref(&name), value);
        pairs.into_iter().fold(self, define)
    }

    /// Adds compiler options as on a command line. `-D` and `-I` count as
    /// [`define`](Self::define) and [`include`](Self::include); the default is `-cl-std=CL1.2`.
    pub fn options(mut self, options: &str) -> Self {
        if let Err(why) = self.request.add_options(options) {
            self.fail(why);
        }
        self
    }

    /// Names the program in errors, the log, the cache and saved binaries. The default is the stem
    /// of the last file, or else `program`.
    pub fn name(mut self, name: impl Into<String>) -> Self {
        self.name = Some(name.into());
        self
    }

    /// Keeps the program out of the cache, as suits one that will never be built again.
    pub fn no_cache(mut self) -> Self {
        self.no_cache = true;
        self
    }

    /// First tries what [`Program::save_binaries`] wrote into `dir` for a program of this
    /// [`name`](Self::name).
    ///
    /// A file that is missing, damaged, for another driver, built from other source than this
    /// builder's or refused is passed over, and [`Program::origin`] says so.
    ///
    /// # Safety
    /// A binary is code that this process runs. Accidents are caught, but nobody whom you distrust
    /// may be able to write to `dir`.
    pub unsafe fn saved_binaries(mut self, dir: impl AsRef<Path>) -> Self {
        self.binary = Some(Binary::Saved(dir.as_ref().to_owned()));
        self
    }

    /// First tries a driver's own binaries, from [`Program::binaries`] or a vendor's compiler: one
    /// for each device of the context. If the driver refuses them, the source is used.
    ///
    /// # Safety
    /// Each must be intact and made for its device and driver. Nothing can check that, and drivers
    /// crash on damaged or foreign binaries, or compute wrong results from them.
    pub unsafe fn raw_binaries(mut self, binaries: Vec<Vec<u8>>) -> Self {
        self.binary = Some(Binary::Raw(binaries));
        self
    }

    /// Gets the program from the binaries if there are any, else from the cache, else from source.
    ///
    /// # Errors
    /// A define or option is malformed, a file cannot be read, the driver refuses the source (see
    /// [`Error::build_logs`]), or there is neither source nor a usable binary.
    pub fn build(&self, context: &Context) -> Result<Program> {
        let name = self.program_name();
        let failed = |error: Error| error.context(format!("cannot build `{name}`"));
        self.check(context).map_err(failed)?;
        let flat = self.flatten().map_err(failed)?;
        // A kernel that is taken by name checks its arguments against what the driver tells.
        let options = format!(
            "{} {}",
            self.request.driver_options(),
            driver::ARGUMENT_INFO
        );
        let mut load = Load::new(context, &name, &options);
        if let Some(flat) = &flat
            && load.source_is_forced()
        {
            return load.source(flat, None);
        }
        let source = flat.map(|flat| (load.input_hash(&[flat.text.as_bytes()]), flat));

        let loaded = match &self.binary {
            // SAFETY: the promise made to `saved_binaries`.
            Some(Binary::Saved(dir)) => unsafe {
                load.saved(
                    dir,
                    source
                        .as_ref()
                        .map(|(input_hash, flat)| (input_hash, &flat.lines)),
                )
            },
            Some(Binary::Raw(binaries)) => {
                let binaries: Vec<_> = binaries.iter().map(Vec::as_slice).collect();
                // SAFETY: the promise made to `raw_binaries`; `check` has counted them.
                match unsafe { driver::from_binaries(context, &binaries, &options) } {
                    Ok(built) => Some(Loaded::new(built, OriginKind::Binary)),
                    Err(error) if source.is_none() => {
                        return Err(failed(error.with_kind(ErrorKind::Build)));
                    }
                    Err(error) => {
                        load.refused("the binary", &error);
                        None
                    }
                }
            }
            None => None,
        };
        if let Some(loaded) = loaded {
            return Ok(load.finish(loaded));
        }
        let Some((input_hash, flat)) = source else {
            let message = format!("it has no source, and {}", load.skipped.join("; "));
            return Err(failed(
                Error::new(ErrorKind::Build, message).with_logs(load.refusal_logs),
            ));
        };

        if self.no_cache {
            load.skip("no cache: the application has turned it off");
        } else {
            load.open_cache();
        }
        match load.cached(&input_hash, Some(&flat.lines)) {
            Some(loaded) => Ok(load.finish(loaded)),
            None => load.source(&flat, Some(input_hash)),
        }
    }

    fn check(&self, context: &Context) -> Result<()> {
        let devices = context.devices().len();
        let mistake = match &self.binary {
            _ if self.mistake.is_some() => self.mistake.clone(),
            None if self.request.files.is_empty() => {
                Some("it has no source; add some with `source` or `file`".to_owned())
            }
            Some(Binary::Raw(binaries)) if binaries.len() != devices => Some(format!(
                "it needs a binary for each of the context's devices ({devices}), and has {}",
                binaries.len()
            )),
            _ => None,
        };
        mistake.map_or(Ok(()), |why| {
            Err(Error::new(ErrorKind::InvalidArgument, why))
        })
    }

    fn flatten(&self) -> Result<Option<Flat>> {
        if self.request.files.is_empty() {
            return Ok(None);
        }
        let reading = clbake_frontend::flatten(&self.request, &mut |path| {
            Ok(match self.strings.iter().find(|(name, _)| name == path) {
                Some((_, text)) => Box::new(io::Cursor::new(text.clone())),
                None => {
                    clbake_frontend::Link::answer_for_folder(Path::new(""), path)?;
                    Box::new(File::open(path)?)
                }
            })
        });
        let errors: Vec<_> = reading.errors().map(ToString::to_string).collect();
        if errors.is_empty() {
            Ok(Some(reading.flat))
        } else {
            Err(Error::new(ErrorKind::Build, errors.join("\n")))
        }
    }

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

    /// The front end takes paths as text with `/` between their parts.
    fn path_text(&mut self, path: &Path) -> String {
        if path.to_str().is_none() {
            self.fail(format!("the path {} is not Unicode", path.display()));
        }
        path.to_string_lossy()
            .replace(std::path::MAIN_SEPARATOR, "/")
    }

    fn fail(&mut self, why: String) {
        self.mistake.get_or_insert(why);
    }
}

impl fmt::Debug for ProgramBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ProgramBuilder")
            .field("files", &self.request.files)
            .field("options", &self.request.driver_options())
            .finish_non_exhaustive()
    }
}
