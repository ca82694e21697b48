//! Finds and opens the OpenCL library, once for the process.

use std::{
    env,
    fmt::Write,
    mem::ManuallyDrop,
    path::{Path, PathBuf},
    sync::{Mutex, OnceLock, PoisonError},
};

use clbake_lean::Collect;
use dlopen2::raw::Library;

use super::calls::Table;
use crate::error::{Error, ErrorKind, Result};

/// The variable that `opencl3` reads too, so that both end up on one library.
const PATH_VARIABLE: &str = "OPENCL_DYLIB_PATH";

const STATICALLY_LINKED: &str = "this executable is linked statically with musl, so it cannot open \
    any OpenCL library, whatever is installed. Build it for a `-gnu` target, or, to run on a musl \
    system, with RUSTFLAGS=\"-C target-feature=-crt-static\".";

struct Loaded {
    /// Never closed: drivers leave threads and exit handlers behind.
    library: ManuallyDrop<Library>,
    path: PathBuf,
    table: Table,
}

static LOADED: OnceLock<Loaded> = OnceLock::new();

/// Uses the OpenCL library at `path` instead of searching for one.
///
/// Call it before anything else that needs OpenCL. Users of a finished application get the same
/// effect from the variable `OPENCL_DYLIB_PATH`.
///
/// # Errors
/// The file is no OpenCL library, or this process already uses another one.
///
/// # Safety
/// Opening a library runs its code. It must be an OpenCL loader or driver, or harmless to load.
pub unsafe fn load_library(path: impl AsRef<Path>) -> Result<()> {
    let path = path.as_ref();
    let loaded = load_first(
        &[path.to_owned()],
        "Check the path given to `load_library`.",
    )?;
    // Two names of one library give the same handle.
    let same = Library::open(path).is_ok_and(|library| loaded.is(&library));
    if same {
        return Ok(());
    }
    let message = format!(
        "cannot use the OpenCL library {}: this process already uses {}. Call `load_library` \
         before anything else that needs OpenCL.",
        path.display(),
        loaded.path.display()
    );
    Err(Error::new(ErrorKind::InvalidArgument, message))
}

/// Opens the library unless it is open, and gives the name that it was found under.
pub(crate) fn load() -> Result<&'static Path> {
    search().map(|loaded| loaded.path.as_path())
}

/// Fails unless `opencl3` calls the library that we call. Only then may handles cross over.
pub(super) fn check_shared_with_opencl3() -> Result<()> {
    // Ours goes first: `opencl3` then finds it already open, if it bears the usual soname.
    let ours = search()?;
    // SAFETY: the handles are only compared.
    let same = |theirs: &cl3::OpenClRuntime| unsafe {
        theirs.into_raw().addr() == ours.library.into_raw().addr()
    };
    if cl3::load_library().as_ref().is_ok_and(same) {
        return Ok(());
    }
    let path = ours.path.display();
    let message = format!(
        "cannot share objects with opencl3: clbake uses the OpenCL library {path}, which opencl3 \
         has not loaded. Start the program with {PATH_VARIABLE}={path}, which both follow."
    );
    Err(Error::new(ErrorKind::Unsupported, message))
}

#[inline]
pub(super) fn table() -> Option<&'static Table> {
    LOADED.get().map(|loaded| &loaded.table)
}

fn search() -> Result<&'static Loaded> {
    if let Some(loaded) = LOADED.get() {
        return Ok(loaded);
    }
    let named = env::var_os(PATH_VARIABLE).unwrap_or_default();
    let named: Vec<_> = (named.to_string_lossy().split(';'))
        .filter(|path| !path.is_empty())
        .map_vec(PathBuf::from);
    if named.is_empty() {
        let system = System::CURRENT;
        load_first(&system.candidates(usize::BITS), system.install_advice())
    } else {
        let advice = format!("Correct {PATH_VARIABLE}, or unset it to search the usual places.");
        load_first(&named, &advice)
    }
}

fn load_first(paths: &[PathBuf], advice: &str) -> Result<&'static Loaded> {
    static LOADING: Mutex<()> = Mutex::new(());
    let _loading = LOADING.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(loaded) = LOADED.get() {
        return Ok(loaded);
    }
    if cfg!(all(target_env = "musl", target_feature = "crt-static")) {
        return Err(Error::new(ErrorKind::NoLibrary, STATICALLY_LINKED));
    }
    let mut message = String::from("found no OpenCL library. Tried:\n");
    for path in paths {
        match Loaded::open(path) {
            Ok(loaded) => {
                log::debug!(target: "clbake", "using the OpenCL library {}", path.display());
                return Ok(LOADED.get_or_init(|| loaded));
            }
            Err(why) => {
                let path = path.display().to_string();
                let why = why.strip_prefix(&format!("{path}: ")).unwrap_or(&why);
                let _ = writeln!(message, "  {path}: {why}");
            }
        }
    }
    Err(Error::new(ErrorKind::NoLibrary, message + advice))
}

impl Loaded {
    fn open(path: &Path) -> Result<Self, String> {
        let library = ManuallyDrop::new(Library::open(path).map_err(|error| match error {
            dlopen2::Error::OpeningLibraryError(error) => error.to_string(),
            error => error.to_string(),
        })?);
        // SAFETY: a library that exports OpenCL's names is taken at its word, and stays open.
        let table = unsafe { Table::of(&library) };
        if table.clGetPlatformIDs.is_none() {
            return Err("not an OpenCL library (it has no clGetPlatformIDs)".into());
        }
        let path = path.to_owned();
        Ok(Self {
            library,
            path,
            table,
        })
    }

    fn is(&self, other: &Library) -> bool {
        // SAFETY: the handles are only compared.
        unsafe { self.library.into_raw() == other.into_raw() }
    }
}

/// The families of systems that keep OpenCL in different places.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum System {
    Linux,
    MacOs,
    Windows,
    Android,
    OpenHarmony,
}

impl System {
    pub(crate) const CURRENT: Self = if cfg!(windows) {
        Self::Windows
    } else if cfg!(target_vendor = "apple") {
        Self::MacOs
    } else if cfg!(target_os = "android") {
        Self::Android
    } else if cfg!(target_env = "ohos") {
        Self::OpenHarmony
    } else {
        Self::Linux
    };

    /// What a program of `bits` bits tries, in order. Where `opencl3` has a name, it is the first.
    fn candidates(self, bits: u32) -> Vec<PathBuf> {
        let lib = if bits == 64 { "lib64" } else { "lib" };
        let within = |folders: &[&str], names: &[&str]| -> Vec<PathBuf> {
            let paths = |folder| {
                names
                    .iter()
                    .map(move |name| format!("{folder}{name}").into())
            };
            folders.iter().flat_map(paths).collect_vec()
        };
        match self {
            Self::Linux => {
                let folders = [
                    "",
                    "/usr/lib/",
                    "/usr/lib64/",
                    "/usr/lib32/",
                    "/usr/local/lib/",
                ];
                let mut paths = within(&folders, &["libOpenCL.so.1", "libOpenCL.so"]);
                paths.push("libpocl.so".into());
                paths
            }
            Self::MacOs => vec![
                "/System/Library/Frameworks/OpenCL.framework/OpenCL".into(),
                "libOpenCL.so".into(),
            ],
            Self::Windows => {
                let root = env::var("SystemRoot").unwrap_or_else(|_| r"C:\Windows".into());
                let mut folders = vec![String::new(), format!(r"{root}\System32\")];
                if bits == 32 {
                    folders.push(format!(r"{root}\SysWOW64\"));
                }
                let folders = folders.iter().map_vec(String::as_str);
                within(&folders, &["OpenCL.dll"])
            }
            Self::Android => within(
                &[
                    "",
                    &format!("/system/vendor/{lib}/"),
                    &format!("/system/vendor/{lib}/egl/"),
                    &format!("/system/{lib}/"),
                    &format!("/system/{lib}/egl/"),
                ],
                &[
                    "libOpenCL.so",
                    "libGLES_mali.so",
                    "libmali.so",
                    "libOpenCL-pixel.so",
                    "libPVROCL.so",
                ],
            ),
            Self::OpenHarmony => vec![
                format!("/vendor/{lib}/chipsetsdk/libhvgr_v200.so").into(),
                format!("/vendor/{lib}/chipsetsdk/libGLES_mali.so").into(),
                format!("/system/{lib}/libGLES_mali.so").into(),
            ],
        }
    }

    pub(crate) fn install_advice(self) -> &'static str {
        match self {
            Self::Linux => {
                "Install the OpenCL loader and a driver: your GPU vendor's, or PoCL for the CPU \
                 (Debian and Ubuntu: `apt install ocl-icd-libopencl1 pocl-opencl-icd`; Fedora: \
                 `dnf install ocl-icd pocl`; Arch: `pacman -S ocl-icd pocl`)."
            }
            Self::MacOs => {
                "OpenCL is a part of macOS. To use another library, set OPENCL_DYLIB_PATH to it."
            }
            Self::Windows => {
                "Install your GPU vendor's graphics driver, or Intel's CPU runtime for OpenCL."
            }
            Self::Android => {
                "OpenCL comes with the device or not at all. From Android 12, name the library in \
                 the manifest: <uses-native-library android:name=\"libOpenCL.so\" \
                 android:required=\"false\"/>."
            }
            Self::OpenHarmony => {
                "OpenCL comes with the device or not at all. If it is in another place, set \
                 OPENCL_DYLIB_PATH to it."
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn candidates(system: System, bits: u32) -> Vec<String> {
        let paths = system.candidates(bits).into_iter();
        paths.map(|path| path.display().to_string()).collect()
    }

    #[test]
    fn the_library_of_opencl3_comes_first() {
        assert_eq!(candidates(System::Linux, 64)[0], "libOpenCL.so.1");
        assert_eq!(candidates(System::Windows, 64)[0], "OpenCL.dll");
        assert!(candidates(System::MacOs, 64)[0].ends_with("OpenCL.framework/OpenCL"));
    }

    #[test]
    fn folders_follow_the_width_of_the_program() {
        for (system, bits, path) in [
            (
                System::Android,
                64,
                "/system/vendor/lib64/egl/libGLES_mali.so",
            ),
            (System::Android, 32, "/system/lib/libPVROCL.so"),
            (
                System::OpenHarmony,
                64,
                "/vendor/lib64/chipsetsdk/libhvgr_v200.so",
            ),
            (System::Windows, 32, r"\SysWOW64\OpenCL.dll"),
        ] {
            let has = |bits| {
                candidates(system, bits)
                    .iter()
                    .any(|other| other.ends_with(path))
            };
            assert!(has(bits) && !has(96 - bits), "{path}");
        }
    }
}
