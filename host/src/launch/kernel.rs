//! Kernels, and launching them.

use std::{ffi::CString, fmt, ptr, sync::Arc};

use clbake_interface::proof::GuardedCopy;
use clbake_lean::Collect;
use opencl3::{error_codes::CL_INVALID_KERNEL_NAME, kernel::CL_KERNEL_NUM_ARGS};

use super::{
    Arg, Range,
    admission::Admission,
    arg::Value,
    guarded::GuardArgs,
    limits::Limits,
    param::{Param, local_size},
    signature::Declaration,
    watched::WatchedShapes,
};
use crate::{
    error::{Error, ErrorKind, Result},
    ffi::{EventRef, OwnedEvent, OwnedKernel, Shape},
    memory::Access,
    program::{Program, stopwatch::Stopwatch},
    queue::{Event, Gate, Queue, Report, WatchedLaunch, wait_at_exit},
    trace::{
        self,
        profile::{self, Work},
    },
};

/// One kernel of a program, ready to launch.
///
/// A typed handle dereferences to one, and [`Program::kernel`] gives one by name. Each has a
/// kernel object of its own, so make one for each thread.
pub struct Kernel {
    handle: OwnedKernel,
    params: Vec<Param>,
    limits: Limits,
    watched: WatchedShapes,
    gate: Option<Arc<Gate>>,
    latest: Option<CheckedRange>,
    /// Made at the first launch from safe code.
    admission: Option<Box<Admission>>,
    /// The guarded copies that have been needed.
    copies: Vec<Guarded>,
    /// Set if this is a guarded copy itself.
    report: Option<Arc<Report>>,
    name: Arc<str>,
    declaration: Option<Declaration>,
    queue: Queue,
    program: Program,
}

struct Guarded {
    of: &'static GuardedCopy,
    kernel: Kernel,
    more_args: GuardArgs,
}

/// A range that has passed its checks. Most launches repeat the range of the one before.
struct CheckedRange {
    range: Range,
    shape: Shape,
    /// Whether a launch of this shape has been watched.
    is_watched: bool,
    /// Whether the next launch gets an event: to be watched, or to be timed.
    needs_event: bool,
}

impl Program {
    /// The kernel called `name`, on the context's own queue. Launch it with [`args!`](crate::args).
    ///
    /// # Errors
    /// The program has no such kernel, or its baked binary cannot run it.
    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        Kernel::new(self, name, None, self.first_queue())
    }
}

impl Kernel {
    /// Enqueues the kernel over `range`, and returns without waiting. Later commands on its
    /// buffers and images see what it wrote.
    ///
    /// # Safety
    /// With these arguments and this range, the kernel has no undefined behaviour: it stays within
    /// its buffers and has no data race. Each argument has the type of its parameter; what the
    /// driver can tell of that is checked.
    ///
    /// # Errors
    /// An argument or the range does not suit the kernel or the device, or the driver refuses the
    /// launch. If the kernel fails later, the next read or wait says so.
    #[inline]
    pub unsafe fn launch(&mut self, range: impl Into<Range>, args: &[Arg<'_>]) -> Result<()> {
        // SAFETY: the caller keeps the same contract.
        unsafe { self.submit(&range.into(), args, &[], None) }
    }

    /// Like [`launch`](Self::launch), with an event to wait for or to time. Some drivers take a
    /// third longer over a launch that has one.
    ///
    /// # Safety
    /// As for [`launch`](Self::launch).
    ///
    /// # Errors
    /// As for [`launch`](Self::launch).
    pub unsafe fn launch_with_event(
        &mut self,
        range: impl Into<Range>,
        args: &[Arg<'_>],
    ) -> Result<Event> {
        // SAFETY: the caller keeps the same contract.
        unsafe { self.submit_with_event(&range.into(), args, &[]) }
    }

    /// Like [`launch_with_event`](Self::launch_with_event), and the kernel starts only when the
    /// events in `wait` are done.
    ///
    /// # Safety
    /// As for [`launch`](Self::launch).
    ///
    /// # Errors
    /// As for [`launch`](Self::launch), or an event belongs to another context.
    pub unsafe fn launch_after(
        &mut self,
        wait: &[&Event],
        range: impl Into<Range>,
        args: &[Arg<'_>],
    ) -> Result<Event> {
        // SAFETY: the caller keeps the same contract.
        unsafe { self.submit_with_event(&range.into(), args, wait) }
    }

    /// Launches the kernel if its proof covers the launch.
    ///
    /// # Safety
    /// Each argument has the type of its parameter.
    #[doc(hidden)]
    #[inline]
    pub unsafe fn __run(&mut self, range: &Range, args: &[Arg<'_>]) -> Result<()> {
        // SAFETY: the caller's promise.
        let (range, copy) = unsafe { self.admit(range, args)? };
        let Some(copy) = copy else {
            // SAFETY: the proof covers the launch.
            return unsafe { self.submit(&range, args, &[], None) };
        };
        let Guarded {
            kernel, more_args, ..
        } = self.copy(copy)?;
        // SAFETY: the proof covers all that the copy does not check.
        unsafe { kernel.submit(&range, &more_args.after(args), &[], None) }
    }

    /// The same, as [`launch_after`](Self::launch_after) does it.
    ///
    /// # Safety
    /// Each argument has the type of its parameter.
    #[doc(hidden)]
    pub unsafe fn __run_after(
        &mut self,
        wait: &[&Event],
        range: &Range,
        args: &[Arg<'_>],
    ) -> Result<Event> {
        // SAFETY: the caller's promise.
        let (range, copy) = unsafe { self.admit(range, args)? };
        let Some(copy) = copy else {
            // SAFETY: the proof covers the launch.
            return unsafe { self.submit_with_event(&range, args, wait) };
        };
        let Guarded {
            kernel, more_args, ..
        } = self.copy(copy)?;
        // SAFETY: the proof covers all that the copy does not check.
        unsafe { kernel.submit_with_event(&range, &more_args.after(args), wait) }
    }

    /// Moves the kernel to `queue`, which may be on another device of the context.
    ///
    /// # Errors
    /// The queue belongs to another context.
    #[inline]
    pub fn on(mut self, queue: &Queue) -> Result<Self> {
        let queue = queue.within(self.program.context(), &format!("kernel `{}`", self.name))?;
        if queue.device() != self.queue.device() {
            return Self::new(&self.program, &self.name, self.declaration, queue);
        }
        self.queue = queue;
        self.copies.clear();
        Ok(self)
    }

    /// The kernel's name in the source.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The queue that it is launched on.
    pub fn queue(&self) -> &Queue {
        &self.queue
    }

    /// `CL_KERNEL_WORK_GROUP_SIZE`: how many work-items a group of this kernel can hold on this device.
    pub fn max_work_group_size(&self) -> usize {
        self.limits.work_group_size
    }

    /// `CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE`: groups run best at a multiple of this.
    pub fn preferred_work_group_size_multiple(&self) -> usize {
        self.limits.preferred_multiple
    }

    /// The kernel's `reqd_work_group_size`, which a launch applies by itself.
    pub fn required_work_group_size(&self) -> Option<[usize; 3]> {
        self.limits.required
    }

    /// `CL_KERNEL_LOCAL_MEM_SIZE`: the bytes of local memory that a work-group takes, not counting
    /// [`Local`](crate::Local) arguments.
    pub fn local_mem_size(&self) -> u64 {
        self.limits.local_memory
    }

    /// `CL_KERNEL_PRIVATE_MEM_SIZE`: the least bytes of private memory that a work-item takes.
    pub fn private_mem_size(&self) -> u64 {
        self.limits.private_memory
    }

    pub(super) fn new(
        program: &Program,
        name: &str,
        declaration: Option<Declaration>,
        queue: Queue,
    ) -> Result<Self> {
        Self::create(program, name, name, declaration, queue)
    }

    /// `symbol` is what the driver calls the kernel.
    fn create(
        program: &Program,
        name: &str,
        symbol: &str,
        declaration: Option<Declaration>,
        queue: Queue,
    ) -> Result<Self> {
        let handle = create(program, symbol, declaration.is_some())?;
        let described = || {
            let count: u32 = handle.info(CL_KERNEL_NUM_ARGS).value()?;
            let stored = program.stored_parameters(name);
            let params = match &declaration {
                None => (0..count)
                    .map_vec(|index| Param::described(&handle, index, stored, queue.device())),
                Some(Declaration { params, .. }) if params.len() == count as usize => (0..count)
                    .zip(params)
                    .map_vec(|(index, param)| Param::typed(&handle, index, param, queue.device())),
                Some(Declaration { params, .. }) => {
                    return Err(Error::new(
                        ErrorKind::Build,
                        format!(
                            "the device sees {count} parameters, and its typed handle has {}",
                            params.len()
                        ),
                    ));
                }
            };
            let baked = program.required_size(name);
            let declared = baked
                .map(|size| size.map(|items| items as usize))
                .or_else(|| declaration.as_ref()?.required_size);
            Ok((
                params,
                Limits::of(&handle, queue.device(), declared, program)?,
            ))
        };
        let (params, limits) =
            described().map_err(|error| error.context(format!("cannot use kernel `{name}`")))?;
        Ok(Self {
            handle,
            params,
            limits,
            watched: WatchedShapes::new(queue.device()),
            gate: Gate::of(queue.device(), symbol),
            latest: None,
            admission: None,
            copies: Vec::new(),
            report: None,
            name: name.into(),
            declaration,
            queue,
            program: program.clone(),
        })
    }

    /// The range over which a launch from safe code may go ahead, and the copy that it needs.
    ///
    /// # Safety
    /// Each argument has the type of its parameter.
    #[inline]
    unsafe fn admit(
        &mut self,
        range: &Range,
        args: &[Arg<'_>],
    ) -> Result<(Range, Option<&'static GuardedCopy>)> {
        let mut admit = || {
            let admission = match &mut self.admission {
                Some(admission) => admission,
                none => none
                    .insert(Admission::new(&self.program, &self.name, self.queue.device())?.into()),
            };
            // SAFETY: the caller's promise.
            unsafe { admission.admit(range, args, &self.params, &self.limits) }
        };
        admit().map_err(|error: Error| {
            error.context(format_args!("cannot run kernel `{}`", self.name))
        })
    }

    /// The guarded copy `of` this kernel, with a report that holds no failure yet.
    fn copy(&mut self, of: &'static GuardedCopy) -> Result<&mut Guarded> {
        let more_args = || GuardArgs::new(self.program.context(), self.name.clone(), of);
        let index = match self.copies.iter().position(|copy| ptr::eq(copy.of, of)) {
            Some(index) => index,
            None => {
                let declaration = self.declaration.as_ref().map(|own| own.guarded(of));
                let kernel = Self::create(
                    &self.program,
                    &self.name,
                    &of.name,
                    declaration,
                    self.queue.clone(),
                )?;
                self.copies.push(Guarded {
                    of,
                    kernel,
                    more_args: more_args()?,
                });
                self.copies.len() - 1
            }
        };
        let copy = &mut self.copies[index];
        if copy.more_args.report.is_spent() {
            copy.more_args = more_args()?;
        }
        copy.kernel.report = Some(copy.more_args.report.clone());
        Ok(copy)
    }

    /// # Safety
    /// As for [`launch`](Self::launch).
    unsafe fn submit_with_event(
        &mut self,
        range: &Range,
        args: &[Arg<'_>],
        wait: &[&Event],
    ) -> Result<Event> {
        let list = wait.iter().map(|event| {
            let event = event.awaited_by(&self.queue)?;
            self.queue
                .state()
                .prepare_to_await(event)
                .map(|()| event.borrow())
        });
        let list: Vec<_> = list.collect_ok().map_err(|error| self.failed(error))?;
        let mut event = None;
        // SAFETY: the caller vouches for the launch.
        unsafe { self.submit(range, args, &list, Some(&mut event))? };
        match event {
            Some(event) => Ok(Event::new(event, self.queue.context(), self.queue.state())),
            // The range was empty.
            None => {
                wait.iter()
                    .try_for_each(|event| self.queue.wait_for(event))?;
                self.queue.marker()
            }
        }
    }

    /// # Safety
    /// As for [`launch`](Self::launch).
    unsafe fn submit(
        &mut self,
        range: &Range,
        args: &[Arg<'_>],
        wait: &[EventRef<'_>],
        event: Option<&mut Option<OwnedEvent>>,
    ) -> Result<()> {
        let submit = || {
            let checked = match &mut self.latest {
                Some(latest) if latest.range == *range => latest,
                latest => latest.insert(CheckedRange::new(
                    range,
                    &self.limits,
                    &self.watched,
                    &self.program,
                )?),
            };
            // SAFETY: the caller vouches for `args`.
            unsafe {
                set_args(
                    &mut self.handle,
                    &mut self.params,
                    args,
                    &self.limits,
                    &self.queue,
                )?
            };
            if checked.shape.is_empty() {
                // OpenCL before 2.1 refuses an empty range.
                return Ok(());
            }

            if checked.needs_event
                && let Some(stopwatch) = self.program.stopwatch()
            {
                prepare_buffers(stopwatch, &self.params, args)?;
            }
            let (queue, shape) = (self.queue.state(), &checked.shape);
            for (param, arg) in self.params.iter().zip(args) {
                if let Some(allocation) = arg.allocation() {
                    allocation.usage.claim(queue, param.access(arg))?;
                }
            }
            let wants_event = checked.needs_event || event.is_some() || self.report.is_some();
            let turn = self
                .gate
                .as_ref()
                .map(|gate| gate.enter(&self.queue, *shape));
            let turn = turn.transpose()?;
            // SAFETY: the shape is checked, the arguments are set, and the caller vouches for the rest.
            let own_event = unsafe {
                queue
                    .handle()
                    .launch(&self.handle, shape, wait, wants_event)?
            };
            drop(turn);
            for (param, arg) in self.params.iter().zip(args) {
                if let Some(allocation) = arg.allocation() {
                    let context = self.queue.context();
                    allocation.usage.confirm(queue, param.access(arg), context);
                }
            }
            own_event.map_or(Ok(()), |own| self.watch(own, event))
        };
        submit().map_err(|error| self.failed(error))
    }

    /// Has the latest launch's event watched, and gives the caller a reference if it wants one.
    #[inline(never)]
    fn watch(&mut self, event: OwnedEvent, wanted: Option<&mut Option<OwnedEvent>>) -> Result<()> {
        if profile::is_on() {
            let name = format!("{}::{}", self.program.name(), self.name);
            self.queue
                .state()
                .handle()
                .record(&event, Work::Kernel(name));
        }
        if let Some(stopwatch) = self.program.stopwatch() {
            stopwatch.launched(&event, &self.queue)?;
        }
        let shared = wanted.map_or(Ok(()), |wanted| {
            event.try_clone().map(|own| *wanted = Some(own))
        });
        let unwatched = self.latest.as_mut().filter(|latest| !latest.is_watched);
        let has_new_shape = unwatched.is_some();
        if let Some(latest) = unwatched {
            latest.is_watched = true;
            latest.needs_event = is_timed(&self.program);
            self.watched.add(latest.shape);
            trace::first_launch(&self.name, self.queue.device().device_type());
            self.program.launched(&self.name, &event);
            if self.queue.device().quirks().compiles_each_shape {
                wait_at_exit();
            }
        }
        let failures = self.queue.context().failures();
        let kernel = self.name.clone();
        failures.watch(
            self.queue.state(),
            WatchedLaunch {
                event,
                kernel,
                has_new_shape,
                report: self.report.clone(),
            },
        );
        shared
    }

    #[cold]
    fn failed(&self, error: Error) -> Error {
        error.context(format_args!("cannot launch kernel `{}`", self.name))
    }
}

impl CheckedRange {
    #[inline(never)]
    fn new(
        range: &Range,
        limits: &Limits,
        watched: &WatchedShapes,
        program: &Program,
    ) -> Result<Self> {
        let shape = limits.shape(range)?;
        let is_watched = watched.covers(&shape);
        Ok(Self {
            range: *range,
            shape,
            is_watched,
            needs_event: !is_watched || is_timed(program),
        })
    }
}

fn is_timed(program: &Program) -> bool {
    profile::is_on() || program.stopwatch().is_some()
}

#[cold]
fn prepare_buffers(stopwatch: &Stopwatch, params: &[Param], args: &[Arg<'_>]) -> Result<()> {
    params
        .iter()
        .zip(args)
        .try_for_each(|(param, arg)| match arg.value {
            Value::Buffer(_, region) if param.access(arg) == Access::Write => {
                stopwatch.prepare(region)
            }
            _ => Ok(()),
        })
}

/// # Safety
/// These are the parameters of `kernel`, and each argument is of its parameter's kind.
#[inline]
unsafe fn set_args(
    kernel: &mut OwnedKernel,
    params: &mut [Param],
    args: &[Arg<'_>],
    limits: &Limits,
    queue: &Queue,
) -> Result<()> {
    if args.len() != params.len() {
        let (wanted, given) = (params.len(), args.len());
        return Err(Error::invalid(format!(
            "it takes {wanted} arguments, and was given {given}"
        )));
    }
    let mut local_memory = 0u128;
    for (param, arg) in params.iter_mut().zip(args) {
        let mut set = || {
            if let Value::Local { len, element } = arg.value {
                local_memory += local_size(len, element);
                limits.check_local_memory(local_memory)?;
            }
            // SAFETY: the caller's promise.
            unsafe { param.set(kernel, arg, queue) }
        };
        if let Err(error) = set() {
            return Err(error.context(format_args!("argument {param}")));
        }
    }
    limits.check_local_memory(local_memory)
}

fn create(program: &Program, name: &str, is_typed: bool) -> Result<OwnedKernel> {
    program.check_runnable(name)?;
    if let Some(reason) = program.kernel_limit(name) {
        let message = format!(
            "the baked binary of `{}` cannot run kernel `{name}`: {reason}",
            program.name()
        );
        return Err(Error::new(ErrorKind::Unsupported, message));
    }
    let missing = || {
        let advice = match program.kernel_names() {
            _ if is_typed => {
                "The device's compiler left it out: see the `#if` around it.".to_owned()
            }
            [] => "It has no kernels.".to_owned(),
            names => format!("It has `{}`.", names.join("`, `")),
        };
        let (program, device) = (program.name(), program.context().device());
        let message = format!("program `{program}` has no kernel `{name}` on {device}. {advice}");
        Error::new(ErrorKind::MissingKernel, message)
    };
    let text = CString::new(name).map_err(|_| missing())?;
    let created = program.handle().create_kernel(&text);
    created.map_err(|error| match error.code() {
        Some(CL_INVALID_KERNEL_NAME) => missing(),
        _ => error.context(format!("cannot use kernel `{name}`")),
    })
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Kernel")
            .field("name", &self.name)
            .field("device", self.queue.device())
            .finish_non_exhaustive()
    }
}
