//! PoCL before version 6 aborts when it makes or takes other code for a kernel that is running.

use std::{mem, process, thread, time::Duration};

use clbake::{Buffer, Cache, Context, Event, Program, Queue, Range, args, opencl3::event};

use crate::{answer, child::Child};

const SOURCE: &str = "kernel __attribute__((reqd_work_group_size(1, 1, 1)))
void count(volatile global long *sums, long steps) {
    for (long i = 0; i < steps; i++) ++sums[get_global_id(0)];
}";

/// Enough steps to outlast a compile.
const LONG: i64 = 600_000_000;

/// A launch on a queue of its own.
struct Count {
    sums: Buffer<i64>,
    event: Event,
}

impl Count {
    fn launch(program: &Program, range: impl Into<Range>, steps: i64) -> clbake::Result<Self> {
        let queue = Queue::new(program.context())?;
        let mut kernel = program.kernel("count")?.on(&queue)?;
        let mut sums = program.context().upload(&[0; 2])?.on(&queue)?;
        // SAFETY: no test has a work-item with an id above 1.
        let event = unsafe { kernel.launch_with_event(range, args![&mut sums, steps])? };
        Ok(Self { sums, event })
    }

    /// Returns once the kernel has begun.
    fn start(program: &Program, range: impl Into<Range>, steps: i64) -> clbake::Result<Self> {
        let count = Self::launch(program, range, steps)?;
        let event = count.event.to_opencl3()?;
        while event.command_execution_status().unwrap().0 > event::CL_RUNNING {
            thread::sleep(Duration::from_millis(1));
        }
        Ok(count)
    }

    fn sums(&self) -> clbake::Result<Vec<i64>> {
        self.event.wait()?;
        self.sums.to_vec()
    }
}

fn load() -> clbake::Result<Program> {
    Program::from_source(&Context::new()?, SOURCE)
}

fn abort_if_hung() {
    thread::spawn(|| {
        thread::sleep(Duration::from_secs(200));
        process::abort();
    });
}

/// With enough threads for each launch to run, however few cores there are.
fn on_pocl(child: Child) -> Child {
    child.on_pocl().set("POCL_MAX_PTHREAD_COUNT", "4")
}

/// Does `work` while the kernel runs over one work-item on three queues. PoCL 3.1 counts some uses
/// twice, and so gets away with fewer.
fn beside_three<T>(work: impl FnOnce(&Program) -> clbake::Result<T>) -> clbake::Result<T> {
    let program = load()?;
    let start = |_| Count::start(&program, 1, LONG);
    let running = (0..3).map(start).collect::<clbake::Result<Vec<_>>>()?;
    let result = work(&program)?;
    for count in &running {
        assert_eq!(count.sums()?, [LONG, 0]);
    }
    Ok(result)
}

fn launch_beside_three(range: Range) -> clbake::Result<String> {
    let count = beside_three(|program| Count::start(program, range, 5))?;
    Ok(format!("{:?}", count.sums()?))
}

#[test]
fn a_program_is_saved_while_its_kernel_runs() {
    let child = child!(|| {
        let saved = beside_three(|_| {
            Cache::flush();
            Cache::from_env()?.entries()
        });
        Ok(format!("{} saved", saved?.len()))
    });
    assert_eq!(on_pocl(child).run(), "1 saved");
}

#[test]
fn a_wait_does_not_save_or_block_while_the_kernel_runs_elsewhere() {
    let child = child!(|| {
        abort_if_hung();
        let program = load()?;
        let first = Count::launch(&program, 1, 5)?;
        let endless = Count::start(&program, 1, i64::MAX)?;
        let sums = first.sums()?;
        mem::forget(endless);
        Ok(format!(
            "{sums:?}, {} saved",
            Cache::from_env()?.entries()?.len()
        ))
    });
    assert_eq!(on_pocl(child).run(), "[5, 0], 0 saved");
}

#[test]
fn a_binary_is_fetched_while_a_copy_runs_in_another_context() {
    let child = child!(|| {
        let copy = Program::from_source(&answer::context(), SOURCE)?;
        let binaries = beside_three(|_| copy.binaries())?;
        Ok(format!("{} binary", binaries.len()))
    });
    assert_eq!(on_pocl(child).run(), "1 binary");
}

#[test]
fn a_running_kernel_is_launched_at_a_larger_size() {
    let child = child!(|| launch_beside_three(Range::new(2)));
    assert_eq!(on_pocl(child).run(), "[5, 5]");
}

#[test]
fn a_running_kernel_is_launched_at_a_larger_size_in_another_context() {
    let child = child!(|| {
        let copy = Program::from_source(&answer::context(), SOURCE)?;
        let count = beside_three(|_| Count::start(&copy, 2, 5))?;
        Ok(format!("{:?}", count.sums()?))
    });
    assert_eq!(on_pocl(child).run(), "[5, 5]");
}

#[test]
fn a_running_kernel_is_launched_at_an_offset() {
    let child = child!(|| launch_beside_three(Range::new(1).offset(1)));
    assert_eq!(on_pocl(child).run(), "[0, 5]");
}

#[test]
fn an_endless_kernel_holds_up_neither_a_launch_of_its_range_nor_the_exit() {
    let child = child!(|| {
        abort_if_hung();
        let program = load()?;
        let endless = Count::start(&program, 1, i64::MAX)?;
        let sums = Count::start(&program, 1, 5)?.sums()?;
        let is_done = endless.event.is_done()?;
        mem::forget(endless);
        Ok(format!("{sums:?}, {is_done}"))
    });
    assert_eq!(on_pocl(child).run(), "[5, 0], false");
}

/// Does `work` while a launch waits for a user event, and gives its sum.
fn beside_a_held_launch<T>(
    work: impl FnOnce(&Program) -> clbake::Result<T>,
) -> clbake::Result<(Vec<i64>, T)> {
    abort_if_hung();
    let program = load()?;
    let context = program.context();
    let theirs = event::create_user_event(context.to_opencl3()?.get()).unwrap();
    let theirs = event::Event::new(theirs);
    let go = Event::from_opencl3(context, &theirs)?;
    let mut kernel = program.kernel("count")?.on(&Queue::new(context)?)?;
    let mut sums = context.upload(&[0i64])?;
    // SAFETY: the one work-item writes the one element.
    unsafe { kernel.launch_after(&[&go], 1, args![&mut sums, 2i64])? };
    let result = work(&program)?;
    event::set_user_event_status(theirs.get(), event::CL_COMPLETE).unwrap();
    Ok((sums.to_vec()?, result))
}

#[test]
fn a_launch_of_another_range_returns_without_waiting() {
    let child = child!(|| {
        let (held, count) = beside_a_held_launch(|program| Count::launch(program, 2, 3))?;
        Ok(format!("{held:?} {:?}", count.sums()?))
    });
    assert_eq!(on_pocl(child).run(), "[2] [3, 3]");
}

#[test]
fn a_save_that_waits_for_a_user_event_lets_launches_through() {
    let child = child!(|| {
        let (held, (saving, count)) = beside_a_held_launch(|program| {
            let saving = thread::spawn(Cache::flush);
            thread::sleep(Duration::from_millis(200));
            Ok((saving, Count::launch(program, 1, 3)?))
        })?;
        saving.join().unwrap();
        let saved = Cache::from_env()?.entries()?.len();
        Ok(format!("{held:?} {:?}, {saved} saved", count.sums()?))
    });
    assert_eq!(on_pocl(child).run(), "[2] [3, 0], 1 saved");
}
