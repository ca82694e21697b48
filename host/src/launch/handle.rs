//! Typed handles: a kernel of one program, seen through the types that the macro has generated.

use std::ptr;

use clbake_interface::{Comparison, Interface};
use clbake_lean::Collect;

use super::{Kernel, Signature, signature::Declaration};
use crate::{
    error::{Error, ErrorKind, Result},
    program::{Program, embedded::Embedded},
};

/// A typed handle that `cl_program!` has generated, such as `VecAddKernel`.
/// Only the macro implements it.
pub trait KernelHandle: Sized {
    /// The program and the kernel that it was generated for.
    #[doc(hidden)]
    fn __declaration() -> (&'static Embedded, &'static str);

    #[doc(hidden)]
    fn __wrap(kernel: Kernel) -> Self;
}

impl Program {
    /// The kernel called `name`, as a handle that was generated for any kernel with the same types
    /// of parameters. This chooses at run time among kernels of one signature, of this program or of
    /// several. The arguments are passed by position.
    ///
    /// # Errors
    /// The program is not from `cl_program!`, it has no such kernel, or the
    /// kernel takes other types than the handle.
    pub fn kernel_as<H: KernelHandle>(&self, name: &str) -> Result<H> {
        let program = self.name();
        let interface = self.interface().ok_or_else(|| {
            Error::invalid(format!(
                "`{program}` is not from `cl_program!`, so the types of its kernels are not known; \
                 use `kernel({name:?})`"
            ))
        })?;
        let (home, handle_name) = H::__declaration();
        let found = interface.kernel(name);
        let found = found.ok_or_else(|| missing(program, interface, name))?;
        let expected = home.interface.get();
        if !ptr::eq(expected, interface) || handle_name != name {
            let wanted = expected.kernel(handle_name);
            let wanted = wanted.ok_or_else(|| missing(home.name, expected, handle_name))?;
            if !Comparison::new(interface, expected).same_signature(found, wanted) {
                return Err(Error::invalid(format!(
                    "the kernel `{}` of `{program}` takes other types than the handle for `{}` of `{}`",
                    interface.signature(found),
                    expected.signature(wanted),
                    home.name
                )));
            }
        }
        let declaration = Declaration::new(interface, found);
        Kernel::new(self, name, Some(declaration), self.first_queue()).map(H::__wrap)
    }

    /// The kernel as `signature` declares it, whatever the program is from.
    #[doc(hidden)]
    pub fn __typed_kernel(&self, signature: &'static Signature) -> Result<Kernel> {
        let queue = self.first_queue();
        Kernel::new(self, signature.name, Some(signature.into()), queue)
    }
}

fn missing(program: &str, interface: &Interface, name: &str) -> Error {
    let names = interface
        .kernels
        .iter()
        .map(|kernel| format!("`{}`", kernel.name));
    let advice = match names.collect_vec().join(", ") {
        names if names.is_empty() => "It has no kernels.".to_owned(),
        names => format!("It has {names}."),
    };
    let message = format!("program `{program}` has no kernel `{name}`. {advice}");
    Error::new(ErrorKind::MissingKernel, message)
}

/// `T` under a name that mentions `V`, for the generic arguments of a kernel that is the same in
/// all variants.
pub trait Unchanged<V> {
    /// `Self`.
    type Type;
}

impl<T, V> Unchanged<V> for T {
    type Type = T;
}

/// The generic arguments of a kernel that has no parameters.
#[derive(Debug)]
pub struct NoArgs {}

impl NoArgs {
    /// The arguments.
    pub fn list(&self) -> [super::Arg<'_>; 0] {
        []
    }
}
