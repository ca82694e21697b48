//! The one error type.

mod codes;

use std::{any::Any, fmt, io, panic::RefUnwindSafe, path::Path, sync::Arc};

use opencl3::error_codes::ClError;

/// The result of everything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What failed, where, and what to do about it.
///
/// `Debug` prints the same as `Display`, so an error that `main` returns is readable and whole.
#[derive(Clone)]
pub struct Error(Box<Inner>);

#[derive(Clone)]
struct Inner {
    kind: ErrorKind,
    message: String,
    call: Option<&'static str>,
    code: Option<i32>,
    details: Option<Arc<dyn Details>>,
}

/// What a higher layer attaches to an error, such as build logs. It is printed after the message.
pub(crate) trait Details: Any + fmt::Display + Send + Sync + RefUnwindSafe {}

/// The sort of an [`Error`], for programs that react to it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// No OpenCL library could be opened.
    NoLibrary,
    /// The library lists no platform: no driver is installed or registered.
    NoPlatform,
    /// There is no device, or none that was asked for.
    NoDevice,
    /// The source could not be put together, or the driver refused the program.
    Build,
    /// A binary-only program holds no binary for this device or these run-time defines.
    NotBaked,
    /// The program has no kernel of that name on this device.
    MissingKernel,
    /// An argument was refused before the driver saw it.
    InvalidArgument,
    /// The device, driver or binary cannot do what was asked.
    Unsupported,
    /// A command was enqueued, and failed when it ran.
    LaunchFailed,
    /// A file could not be read or written.
    Io,
    /// An OpenCL call failed; [`Error::call`] and [`Error::code`] say which and how.
    Driver,
    /// A launch from safe code could touch memory outside its arguments, and was refused; or a guard
    /// has stopped such an access.
    OutOfBounds,
    /// An edited file declares a kernel, type or constant differently than the Rust code was
    /// compiled for, so it cannot be reloaded.
    InterfaceChanged,
    /// None of the above. clbake itself never gives it; it is for [`Error::new`].
    Other,
}

impl Error {
    /// What sort of error this is.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The OpenCL status code behind this error, such as -5.
    pub fn code(&self) -> Option<i32> {
        self.0.code
    }

    /// The name of [`code`](Self::code), such as `CL_OUT_OF_RESOURCES`, if it has one.
    pub fn code_name(&self) -> Option<&'static str> {
        self.0.code.and_then(codes::name)
    }

    /// The OpenCL function that failed, such as `clBuildProgram`.
    pub fn call(&self) -> Option<&'static str> {
        self.0.call
    }

    /// An error of your own, so that a library built on clbake needs no error type besides this one.
    #[cold]
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Inner {
            kind,
            message: message.into(),
            call: None,
            code: None,
            details: None,
        }))
    }

    /// An argument is refused before the driver sees it.
    #[cold]
    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::InvalidArgument, message)
    }

    /// The OpenCL function `call` returned `code`.
    #[cold]
    pub(crate) fn driver(call: &'static str, code: i32) -> Self {
        let message = format!("{call} failed with {}", Code(code));
        let mut error = Self::new(ErrorKind::Driver, message).with_code(code);
        error.0.call = Some(call);
        error
    }

    /// Puts `what: ` before the message.
    #[cold]
    pub(crate) fn context(mut self, what: impl fmt::Display) -> Self {
        self.0.message = format!("{what}: {}", self.0.message);
        self
    }

    /// Adds a line to the message.
    pub(crate) fn note(mut self, line: impl fmt::Display) -> Self {
        self.0.message = format!("{}\n{line}", self.0.message);
        self
    }

    pub(crate) fn with_details(mut self, details: impl Details) -> Self {
        self.0.details = Some(Arc::new(details));
        self
    }

    /// The details, if there are any of this type.
    pub(crate) fn details<T: Details>(&self) -> Option<&T> {
        let details: &dyn Any = self.0.details.as_deref()?;
        details.downcast_ref()
    }

    /// `cannot {action} {path}: {error}`.
    pub(crate) fn io(action: &str, path: &Path, error: &io::Error) -> Self {
        let message = format!("cannot {action} {}: {error}", path.display());
        Self::new(ErrorKind::Io, message)
    }

    /// The message without the details.
    pub(crate) fn message(&self) -> &str {
        &self.0.message
    }

    pub(crate) fn with_kind(mut self, kind: ErrorKind) -> Self {
        self.0.kind = kind;
        self
    }

    pub(crate) fn with_code(mut self, code: i32) -> Self {
        self.0.code = Some(code);
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)?;
        self.0.details.iter().try_for_each(|details| details.fmt(f))
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}

/// Lets `?` pass on the errors of `opencl3`, which do not say which call failed.
impl From<ClError> for Error {
    fn from(ClError(code): ClError) -> Self {
        let message = format!("an OpenCL call failed with {}", Code(code));
        Self::new(ErrorKind::Driver, message).with_code(code)
    }
}

/// Prints a status code with its name and number.
pub(crate) struct Code(pub(crate) i32);

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = codes::name(self.0).unwrap_or("an unknown code");
        write!(f, "{name} ({})", self.0)
    }
}
