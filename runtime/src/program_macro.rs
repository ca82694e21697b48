//! `cl_program!`, and the part of its expansion that is the same for every kernel.

/// Embeds OpenCL C as a module with a typed handle for each kernel.
///
/// The source is read while the crate compiles, with no driver or tool: a syntax error or an
/// undeclared identifier in a kernel is a compile error, and so is a wrong argument in Rust.
/// Editing any file that was read rebuilds the crate. Paths start at the crate's `Cargo.toml`.
///
/// ```
/// use clbake::{Context, cl_program};
///
/// cl_program!("kernels/vec_add.cl"); // `mod vec_add`, named after the file
///
/// fn main() -> clbake::Result<()> {
///     let ctx = Context::new()?;
///     let mut kernel = vec_add::load(&ctx)?.vec_add()?;
///     let a = ctx.upload(&[1.0f32, 2.0])?;
///     let mut out = ctx.zeros::<f32>(2)?;
///     kernel.run(2, vec_add::VecAddArgs { a: &a, b: &a, out: &mut out, n: 2 })?;
///     assert_eq!(out.to_vec()?, [2.0, 4.0]);
///     Ok(())
/// }
/// ```
///
/// # Options
///
/// The long form names the module and may give it attributes and a visibility. Every option may
/// be left out, and options may also follow the path of the short form.
///
/// ```
/// clbake::cl_program! {
///     pub mod sums = ["kernels/vec_add.cl"],
///     include = ["kernels"],
///     define(TILE = 16, FAST, ACC = "float", "MAX(a, b)" = "((a) > (b) ? (a) : (b))"),
///     variants(single(REAL = "float"), double(REAL = "double")),
///     runtime_define(WIDTH: u32 in [640, 1280]),
///     std = "CL1.2",
///     options = "-cl-fast-relaxed-math",
///     check = "bodies",
///     binary_only = cfg(target_os = "android"),
/// }
///
/// fn main() -> clbake::Result<()> {
///     let ctx = clbake::Context::new()?;
///     let program = sums::single::load(&ctx, sums::single::Defines { WIDTH: 640 })?;
///     Ok(())
/// }
/// ```
///
/// | Option | Meaning |
/// |---|---|
/// | `mod name = ..` | One file, or a list that is joined in order. A path may use `concat!` and `env!`. |
/// | `include` | The folders that `#include` searches after the including file's own. |
/// | `define` | Macros. A value is a number, a `bool` or OpenCL C in quotes; with none it is 1. |
/// | `variants` | A submodule for each, built with its own defines after the shared ones. Braces give it its own `requires`, `std` and `options`: `double(REAL = "double") { requires = ["cl_khr_fp64"] }`. |
/// | `generic` | `true` adds `load::<V>`, `Program<V>`, handles and arguments for any `V: Variant`. |
/// | `runtime_define` | Macros whose values `load` takes: a number type, `bool`, `flag` (not defined if false) or `text` (OpenCL C). They may not change a Rust type. `in [..]` lists the values to bake. |
/// | `configs` | The combinations of run-time defines to bake, in place of all: `[(A = 1, B = 2), (A = 2, B = 4)]`. |
/// | `tune` | `tune(default(A = 1), only = "A * B <= 64")` makes the run-time defines a space for [tuning](crate::tuning), of which only the winners and the default are baked. |
/// | `requires` | Extensions and features. Loading on a device without one is [`Unsupported`](crate::ErrorKind::Unsupported), and `bake` skips it. |
/// | `std` | `CL1.0`, `CL1.1`, `CL1.2` (the default), `CL2.0`, `CL3.0` or `CL3.1`. |
/// | `options` | Further compiler options. `-D`, `-I` and `-cl-std` count as the options above. |
/// | `check` | `"bodies"` (the default), or `"interface"` to leave function bodies to the driver. |
/// | `guard` | `true` adds copies of the kernels that check what `run` cannot prove before a launch. |
/// | `binary_only` | `true` or a `cfg(..)`: embed the baked binaries and no source. |
/// | `reload` | `true` or a `cfg(..)`: `program.reload()` builds the files again if they were edited. Where it is false, that gives `None`. |
///
/// # What the module holds
///
/// | Item | Meaning |
/// |---|---|
/// | `load(&ctx)` | Loads the program. With run-time defines it is `load(&ctx, Defines { .. })`, and `program.defines()` gives them back. |
/// | `load_shared(&ctx)` | The same, but only once for each context. |
/// | `tune`, `tune_with`, `load_tuned`, `load_tuned_for` | With the option `tune`; see [`tuning`](crate::tuning). |
/// | `Program` | Has a method `foo_bar()` for a kernel `foo_bar`, and derefs to [`Program`](crate::Program). |
/// | `FooBarKernel` | The handle: `run`, which is safe where the kernel has a proof; the unsafe `launch`; their forms `…_with_event` and `…_after`; and `on`. It derefs to [`Kernel`](crate::Kernel). |
/// | `FooBarArgs` | The arguments, by name. |
/// | structs, unions, enums | A `#[repr(C)]` mirror of each that a kernel takes. |
/// | `consts` | The numeric macros and enum constants. |
/// | `Variant`, `VariantId`, `Visitor` | With `generic`: a trait with the types and constants that vary, and the variant as a value. A marker such as `Single` implements the trait, and so does a type that tells the variants apart, such as `f32`. |
///
/// | OpenCL C | Rust |
/// |---|---|
/// | `float`, `uint`, `half`, `float4` … | `f32`, `u32`, [`Half`](crate::Half), [`Float4`](crate::Float4) … |
/// | `global const T*`, `constant T*` | [`&Buffer<T>`](crate::Buffer) |
/// | `global T*` | `&mut Buffer<T>`; for `void*`, [any buffer](crate::AnyBuffer) |
/// | `local T*` | [`Local<T>`](crate::Local) |
/// | `image2d_t` … | [`&Image2d`](crate::Image2d) when read-only, else `&mut Image2d` … |
/// | `sampler_t` | [`&Sampler`](crate::Sampler) |
///
/// A Rust keyword becomes raw (`r#in`), or gets a `_` where Rust forbids that (`self_`). A name
/// that is already taken gets `_` appended until it is free.
#[macro_export]
macro_rules! cl_program {
    // `$crate` lets the expansion work where the dependency is renamed or re-exported.
    ($($arguments:tt)*) => {
        $crate::__private::cl_program! { $crate; $($arguments)* }
    };
}

/// Declares a kernel's handle. `$args` has a private method `list` that gives an array of `Arg`.
/// `$embedded` is the program that declares the kernel `$name`.
#[doc(hidden)]
#[macro_export]
macro_rules! __kernel_handle {
    (#[$doc:meta] $handle:ident $(<$variant:ident: $bound:ident>)?, $args:ty, $embedded:expr, $name:literal, $($proof:ident)?) => {
        #[$doc]
        #[derive(::core::fmt::Debug)]
        pub struct $handle $(<$variant: $bound>)? {
            kernel: $crate::Kernel,
            $(variant: ::core::marker::PhantomData<$variant>,)?
        }

        impl $(<$variant: $bound>)? $crate::KernelHandle for $handle $(<$variant>)? {
            fn __declaration() -> (&'static $crate::__private::Embedded, &'static ::core::primitive::str) {
                ($embedded, $name)
            }

            fn __wrap(__kernel: $crate::Kernel) -> Self {
                Self {
                    kernel: __kernel,
                    $(variant: ::core::marker::PhantomData::<$variant>,)?
                }
            }
        }

        impl $(<$variant: $bound>)? $handle $(<$variant>)? {
            /// Enqueues the kernel over `range`, if that is proved to stay inside its memory. The
            /// range is `n`, `[x, y]`, `[x, y, z]` or a `Range`.
            ///
            /// # Errors
            /// `ErrorKind::OutOfBounds` if the launch could overrun an argument, and those of
            /// [`launch`](Self::launch). A kernel that has no proof is a compile error.
            #[inline]
            pub fn run(
                &mut self,
                range: impl ::core::convert::Into<$crate::Range> $(+ $proof)?,
                args: $args,
            ) -> $crate::Result<()> {
                // SAFETY: the arguments have the kernel's types.
                unsafe { self.kernel.__run(&range.into(), &args.list()) }
            }

            /// Like [`run`](Self::run), and returns an event to wait for or to time.
            #[inline]
            pub fn run_with_event(
                &mut self,
                range: impl ::core::convert::Into<$crate::Range> $(+ $proof)?,
                args: $args,
            ) -> $crate::Result<$crate::Event> {
                self.run_after(&[], range, args)
            }

            /// Like [`run_with_event`](Self::run_with_event), starting after `wait`.
            #[inline]
            pub fn run_after(
                &mut self,
                wait: &[&$crate::Event],
                range: impl ::core::convert::Into<$crate::Range> $(+ $proof)?,
                args: $args,
            ) -> $crate::Result<$crate::Event> {
                // SAFETY: as in `run`.
                unsafe { self.kernel.__run_after(wait, &range.into(), &args.list()) }
            }

            /// Enqueues the kernel over `range` with no proof: `n`, `[x, y]`, `[x, y, z]` or a `Range`.
            ///
            /// # Safety
            /// With this range and these arguments, the kernel must stay inside its buffers,
            /// images and local memory, and do nothing else that OpenCL C leaves undefined.
            #[inline]
            pub unsafe fn launch(
                &mut self,
                range: impl ::core::convert::Into<$crate::Range>,
                args: $args,
            ) -> $crate::Result<()> {
                // SAFETY: the arguments have the kernel's types; the caller vouches for the rest.
                unsafe { self.kernel.launch(range, &args.list()) }
            }

            /// Like [`launch`](Self::launch), and returns an event to wait for or to time.
            ///
            /// # Safety
            /// As for [`launch`](Self::launch).
            #[inline]
            pub unsafe fn launch_with_event(
                &mut self,
                range: impl ::core::convert::Into<$crate::Range>,
                args: $args,
            ) -> $crate::Result<$crate::Event> {
                // SAFETY: as in `launch`.
                unsafe { self.kernel.launch_with_event(range, &args.list()) }
            }

            /// Like [`launch_with_event`](Self::launch_with_event), starting after `wait`.
            ///
            /// # Safety
            /// As for [`launch`](Self::launch).
            #[inline]
            pub unsafe fn launch_after(
                &mut self,
                wait: &[&$crate::Event],
                range: impl ::core::convert::Into<$crate::Range>,
                args: $args,
            ) -> $crate::Result<$crate::Event> {
                // SAFETY: as in `launch`.
                unsafe { self.kernel.launch_after(wait, range, &args.list()) }
            }

            /// Moves the handle to another queue of its context.
            pub fn on(self, queue: &$crate::Queue) -> $crate::Result<Self> {
                self.kernel.on(queue).map(<Self as $crate::KernelHandle>::__wrap)
            }
        }

        impl $(<$variant: $bound>)? ::core::ops::Deref for $handle $(<$variant>)? {
            type Target = $crate::Kernel;

            fn deref(&self) -> &$crate::Kernel {
                &self.kernel
            }
        }
    };
}
