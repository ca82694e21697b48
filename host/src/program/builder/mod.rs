//! Describes programs that are made at run time; [`build`] gets them.

mod build;

use std::{
    fmt::{self, Display},
    path::{Path, PathBuf},
};

use clbake_frontend::{Define, Request};

use super::{CompiledUnit, spirv};

/// Describes a [`Program`](crate::Program) that is made at run time. Mistakes are reported by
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
    /// The `-cl-std` option for C++ for OpenCL, which the front end does not know.
    cpp_option: Option<String>,
    units: Vec<CompiledUnit>,
    binary: Option<Binary>,
    no_cache: bool,
    mistake: Option<String>,
}

#[derive(Clone)]
enum Binary {
    Saved(PathBuf),
    Raw(Vec<Vec<u8>>),
    Spirv(Vec<u8>),
}

/// The languages for `-cl-std` that are C++ for OpenCL, and the OpenCL C that each is built on.
const CPP: [(&str, &str); 3] = [
    ("CLC++2021", "CL3.0"),
    ("CLC++1.0", "CL2.0"),
    ("CLC++", "CL2.0"),
];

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
    ///
    /// `-cl-std=CLC++`, `CLC++1.0` or `CLC++2021` selects C++ for OpenCL, on drivers that have it.
    #[inline]
    pub fn options(mut self, options: &str) -> Self {
        let chosen = options
            .split_whitespace()
            .rev()
            .find_map(|word| word.strip_prefix("-cl-std="));
        let cpp = chosen.and_then(|chosen| {
            CPP.iter()
                .find(|(name, _)| name.eq_ignore_ascii_case(chosen))
        });
        let outcome = match (self.request.add_options(options), chosen.zip(cpp)) {
            (Err(_), Some((written, (cpp, c)))) => {
                self.cpp_option = Some(format!("-cl-std={cpp}"));
                let as_c = options.replace(&format!("-cl-std={written}"), &format!("-cl-std={c}"));
                self.request.add_options(&as_c)
            }
            (outcome, _) => {
                self.cpp_option
                    .take_if(|_| chosen.is_some() && cpp.is_none());
                outcome
            }
        };
        if let Err(why) = outcome {
            self.fail(why);
        }
        self
    }

    /// Links `unit` into the program. The builder's own source, if it has any, is one more unit.
    #[inline]
    pub fn link(mut self, unit: &CompiledUnit) -> Self {
        self.units.push(unit.clone());
        self
    }

    /// Names the program in errors, the log, the cache and saved binaries. The default is the stem
    /// of the last file, or else `program`.
    pub fn name(mut self, name: impl Into<String>) -> Self {
        self.name = Some(name.into());
        self
    }

    /// Keeps the program out of the cache, as suits one that will never be built again.
    #[inline]
    pub fn no_cache(mut self) -> Self {
        self.no_cache = true;
        self
    }

    /// First tries what [`Program::save_binaries`](crate::Program::save_binaries) wrote into `dir` for a program of this
    /// [`name`](Self::name).
    ///
    /// A file that is missing, damaged, for another driver, built from other source than this
    /// builder's or refused is passed over, and [`Program::origin`](crate::Program::origin) says so.
    ///
    /// # Safety
    /// A binary is code that this process runs. Accidents are caught, but nobody whom you distrust
    /// may be able to write to `dir`.
    pub unsafe fn saved_binaries(mut self, dir: impl AsRef<Path>) -> Self {
        self.binary = Some(Binary::Saved(dir.as_ref().to_owned()));
        self
    }

    /// First tries a driver's own binaries, from [`Program::binaries`](crate::Program::binaries) or a vendor's compiler: one
    /// for each device of the context. If the driver refuses them, the source is used. A SPIR-V
    /// module counts as if it were given to [`spirv`](Self::spirv).
    ///
    /// # Safety
    /// Each must be intact and made for its device and driver. Nothing can check that, and drivers
    /// crash on damaged or foreign binaries, or compute wrong results from them.
    #[inline]
    pub unsafe fn raw_binaries(mut self, binaries: Vec<Vec<u8>>) -> Self {
        let is_module = |first: &&Vec<u8>| {
            spirv::is_module(first) && binaries.iter().all(|other| other == *first)
        };
        self.binary = Some(match binaries.first().filter(is_module) {
            Some(module) => Binary::Spirv(module.clone()),
            None => Binary::Raw(binaries),
        });
        self
    }

    /// First tries a SPIR-V module from any compiler. What the driver makes of it is cached. If a
    /// device does not take the module, the source is used.
    ///
    /// # Safety
    /// The module is valid. That it is whole, is for OpenCL and suits the devices is checked, but
    /// drivers crash on a mistake inside it.
    pub unsafe fn spirv(mut self, module: impl Into<Vec<u8>>) -> Self {
        self.binary = Some(Binary::Spirv(module.into()));
        self
    }

    /// The front end takes paths as text with `/` between their parts.
    #[inline]
    fn path_text(&mut self, path: &Path) -> String {
        if path.to_str().is_none() {
            self.fail(format!("the path {} is not Unicode", path.display()));
        }
        path.to_string_lossy()
            .replace(std::path::MAIN_SEPARATOR, "/")
    }

    #[inline]
    fn fail(&mut self, why: String) {
        self.mistake.get_or_insert(why);
    }
}

impl fmt::Debug for ProgramBuilder {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ProgramBuilder")
            .field("files", &self.request.files)
            .field("options", &self.request.driver_options())
            .finish_non_exhaustive()
    }
}
