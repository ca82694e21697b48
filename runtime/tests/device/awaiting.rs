//! Awaiting events and transfers. A user event holds each command back for as long as the test likes,
//! so a call that waited for it would hang.

use std::{
    mem,
    pin::{Pin, pin},
    sync::{Arc, Mutex, mpsc},
    task::{self, Poll, Wake, Waker},
    time::Duration,
};

use clbake::{
    Context, DeviceType, ErrorKind, Event, EventFuture, Queue, Result, args,
    opencl3::event::{self as cl, CL_COMPLETE},
};

use crate::{allocations::freed, context, kernel};

const LEN: usize = 1 << 16;

/// Only a test that has failed waits this long.
const PATIENCE: Duration = Duration::from_secs(120);

/// Sends a message when it is woken.
struct Bell(mpsc::Sender<()>);

impl Wake for Bell {
    fn wake(self: Arc<Self>) {
        let _ = self.0.send(());
    }
}

fn bell() -> (Waker, mpsc::Receiver<()>) {
    let (sender, rung) = mpsc::channel();
    (Arc::new(Bell(sender)).into(), rung)
}

fn poll<F: Future + Unpin>(future: &mut F, waker: &Waker) -> Poll<F::Output> {
    Pin::new(future).poll(&mut task::Context::from_waker(waker))
}

/// Polls at most twice, so it fails for a future that wakes itself to be polled again.
pub fn block_on<F: IntoFuture>(future: F) -> F::Output {
    let (mut future, (waker, rung)) = (pin!(future.into_future()), bell());
    if let Poll::Ready(output) = poll(&mut future, &waker) {
        return output;
    }
    rung.recv_timeout(PATIENCE).expect("it is woken");
    match poll(&mut future, &waker) {
        Poll::Ready(output) => output,
        Poll::Pending => panic!("it was woken before its command had ended"),
    }
}

/// Holds back a queue until it is dropped.
struct Hold(cl::Event, i32);

impl Hold {
    /// `None` on Oclgrind, which runs commands only while the host waits for them.
    fn of(queue: &Queue) -> Result<Option<Self>> {
        if queue.device().device_type() == DeviceType::Simulator {
            return Ok(None);
        }
        let hold = Self::new(queue.context(), CL_COMPLETE)?;
        queue.wait_for(&Event::from_opencl3(queue.context(), &hold.0)?)?;
        Ok(Some(hold))
    }

    fn new(context: &Context, status_at_end: i32) -> Result<Self> {
        let event = cl::create_user_event(context.to_opencl3()?.get()).unwrap();
        Ok(Self(cl::Event::new(event), status_at_end))
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        cl::set_user_event_status(self.0.get(), self.1).unwrap();
    }
}

#[test]
fn launches_and_transfers_are_awaited() -> Result<()> {
    fn can_be_spawned<F: IntoFuture<IntoFuture: Send + 'static>>(future: F) -> F {
        future
    }
    let mut buffer = context().zeros::<i32>(LEN)?;
    let mut data = vec![0; LEN];
    for round in 1..20 {
        data = block_on(can_be_spawned(buffer.write_async(data)?))?;
        // SAFETY: the buffer is longer than the range.
        let event = unsafe { kernel("bump").launch_with_event(4, args![&mut buffer, 1])? };
        block_on(&event)?;
        assert!(event.is_done()?);
        block_on(can_be_spawned(event))?;
        data = block_on(buffer.read_async(data)?)?;
        assert_eq!((data.len(), &data[3..5]), (LEN, &[round, 0][..]));
    }
    let pinned = block_on(can_be_spawned(buffer.read_async(context().pinned(LEN)?)?))?;
    assert!(*pinned == data);
    assert_eq!(block_on(buffer.slice(..0)?.read_async(data)?)?, []);
    Ok(())
}

#[test]
fn each_clone_of_an_event_wakes_its_latest_waker() -> Result<()> {
    let queue = Queue::new(context())?;
    let Some(hold) = Hold::of(&queue)? else {
        return Ok(());
    };
    let event = queue.marker()?;
    let mut futures = [event.clone(), event].map(|event| (event.into_future(), bell()));
    let (replaced, rung_too_late) = bell();
    for (future, (waker, rung)) in &mut futures {
        assert!(poll(future, &replaced).is_pending() && poll(future, waker).is_pending());
        assert!(rung.try_recv().is_err());
    }
    drop(hold);
    for (future, (waker, rung)) in &mut futures {
        rung.recv_timeout(PATIENCE).unwrap();
        assert!(matches!(poll(future, waker), Poll::Ready(Ok(()))));
    }
    assert!(rung_too_late.try_recv().is_err());
    Ok(())
}

#[test]
fn cancelling_waits_for_nothing_and_the_memory_outlasts_the_copy() -> Result<()> {
    let context = Context::new()?;
    let mut pinned = context.pinned::<u32>(LEN)?;
    pinned.fill(7);
    let buffer = context.zeros::<u32>(2 * LEN)?;
    let (first, second) = (buffer.slice(..LEN)?, buffer.slice(LEN..)?);
    let queue = Queue::new(&context)?;
    let Some(hold) = Hold::of(&queue)? else {
        return Ok(());
    };

    // The task owns its queue, which would wait for its commands if it were really dropped.
    let mut task = Box::pin(async move {
        let _never_polled = first.on(&queue)?.write_async(pinned)?.into_future();
        let mut scratch = queue.context().zeros::<u32>(LEN)?.on(&queue)?;
        drop(scratch.read_async(Vec::new())?.into_future());
        scratch.fill(1)?;
        second.on(&queue)?.write_async(vec![8; LEN])?.await
    });
    let (waker, rung) = bell();
    assert!(
        freed(|| {
            assert!(poll(&mut task, &waker).is_pending());
            drop(task);
        }) < 4 * LEN
    );
    drop(waker);
    assert_eq!(rung.try_recv(), Err(mpsc::TryRecvError::Disconnected));

    drop(hold);
    assert!(
        freed(|| {
            let mut data = [0; 2];
            buffer
                .slice(LEN - 1..=LEN)
                .unwrap()
                .read(&mut data)
                .unwrap();
            assert_eq!(data, [7, 8]);
            context.finish().unwrap();
        }) >= 2 * 4 * LEN
    );
    Ok(())
}

#[test]
fn a_context_outlasts_the_copies_of_its_cancelled_futures() -> Result<()> {
    let context = Context::new()?;
    let buffer = context.zeros::<u32>(LEN)?.on(&Queue::new(&context)?)?;
    drop(buffer.read_async(context.pinned(LEN)?)?.into_future());
    let transfer = buffer.read_async(Vec::new())?;
    let event = transfer.event().to_opencl3()?;
    // Pinned memory holds its context, and must not keep it alive from within.
    assert!(freed(|| drop((transfer.into_future(), buffer, context))) >= 4 * LEN);
    assert_eq!(event.command_execution_status()?.0, CL_COMPLETE);
    Ok(())
}

#[test]
fn a_forgotten_future_keeps_its_memory() -> Result<()> {
    let queue = Queue::new(context())?;
    let mut buffer = context().zeros::<u32>(LEN)?.on(&queue)?;
    let hold = Hold::of(&queue)?;
    let mut future = buffer.write_async(vec![7; LEN])?.into_future();
    let _ = poll(&mut future, Waker::noop());
    mem::forget(future);
    let other = vec![1u32; LEN];
    drop(hold);
    assert!(buffer.to_vec()? == vec![7; LEN] && other == vec![1; LEN]);
    Ok(())
}

#[test]
fn a_waker_may_call_the_driver_and_drop_the_context() -> Result<()> {
    /// Runs its task on the spot, as the simplest executors do.
    struct Inline(Mutex<Option<EventFuture>>, mpsc::Sender<bool>);

    impl Wake for Inline {
        fn wake(self: Arc<Self>) {
            let mut future = self.0.lock().unwrap().take().unwrap();
            let is_done = matches!(poll(&mut future, Waker::noop()), Poll::Ready(Ok(())));
            drop(future);
            self.1.send(is_done).unwrap();
        }
    }

    let queue = Context::new()?.queue();
    let Some(hold) = Hold::of(&queue)? else {
        return Ok(());
    };
    let (sender, done) = mpsc::channel();
    let task = Arc::new(Inline(
        Mutex::new(Some(queue.marker()?.into_future())),
        sender,
    ));
    let waker = task.clone().into();
    assert!(poll(task.0.lock().unwrap().as_mut().unwrap(), &waker).is_pending());
    drop((queue, waker, task, hold));
    assert_eq!(done.recv_timeout(PATIENCE), Ok(true));
    Ok(())
}

#[test]
fn an_event_that_fails_wakes_its_future_with_the_error() -> Result<()> {
    let context = Context::new()?;
    // No command waits for it, since PoCL 3.1 would abort.
    let hold = Hold::new(&context, -5)?;
    let mut future = Event::from_opencl3(&context, &hold.0)?.into_future();
    let (waker, rung) = bell();
    assert!(poll(&mut future, &waker).is_pending());
    drop(hold);
    rung.recv_timeout(PATIENCE).unwrap();
    let Poll::Ready(result) = poll(&mut future, &waker) else {
        panic!("it is not ready")
    };
    assert_eq!(result.unwrap_err().kind(), ErrorKind::LaunchFailed);
    Ok(())
}
