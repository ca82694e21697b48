//! Times every command while the process is being [profiled](profile).
//!
//! Each command then gets an event, which is kept until it has ended. The events are looked at when the
//! application waits or transfers, so the profile adds no thread of its own. Nor does it add a wait, unless
//! the driver completes events late.

use std::{
    collections::VecDeque,
    fmt::Display,
    ptr,
    sync::{Mutex, MutexGuard, PoisonError},
};

use opencl3::types::cl_event;

use super::{Clock, OwnedEvent, OwnedQueue};
use crate::{
    error::Result,
    trace::profile::{self, Records, Work},
};

/// A queue that only launches has its events looked at after this many.
const BATCH: usize = 256;

struct Queues {
    made: usize,
    /// One that is adopted twice has one backlog.
    live: Vec<Backlog>,
}

static QUEUES: Mutex<Queues> = Mutex::new(Queues {
    made: 0,
    live: Vec::new(),
});

struct Backlog {
    /// The address of the queue.
    queue: usize,
    number: usize,
    users: usize,
    clock: Clock,
    completes_events_late: bool,
    /// They end in this order.
    commands: VecDeque<Command>,
}

struct Command {
    event: OwnedEvent,
    work: Work,
    /// The host's time just after it was enqueued.
    enqueued: i128,
}

impl OwnedQueue {
    /// Has this queue's commands recorded, until a matching [`stop_recording`](Self::stop_recording).
    pub(crate) fn start_recording(
        &self,
        device: &dyn Display,
        clock: Clock,
        completes_events_late: bool,
    ) {
        if !profile::is_on() {
            return;
        }
        let mut queues = lock();
        if let Some(backlog) = queues.backlog_of(self) {
            backlog.users += 1;
            return;
        }
        queues.made += 1;
        let (number, mut records) = (queues.made, Records::default());
        records.queue(number, device);
        records.write();
        queues.live.push(Backlog {
            queue: self.address(),
            number,
            users: 1,
            clock,
            completes_events_late,
            commands: VecDeque::new(),
        });
    }

    pub(crate) fn stop_recording(&self) {
        if profile::is_on() {
            lock().live.retain_mut(|backlog| {
                backlog.users -= usize::from(backlog.queue == self.address());
                backlog.users > 0
            });
        }
    }

    /// Records the command that `event` belongs to, which has just been enqueued here.
    pub(crate) fn record(&self, event: &OwnedEvent, work: Work) {
        let (enqueued, is_transfer) = (profile::now(), matches!(work, Work::Transfer(..)));
        let mut queues = lock();
        let (Some(backlog), Ok(event)) = (queues.backlog_of(self), event.try_clone()) else {
            return;
        };
        backlog.commands.push_back(Command {
            event,
            work,
            enqueued,
        });
        if is_transfer || backlog.commands.len() % BATCH == 0 {
            queues.write_ended();
        }
    }

    /// Has `enqueue` put a transfer on this queue, and asks for its event only to record it.
    ///
    /// # Safety
    /// If `enqueue` succeeds, it has put a new event in the place that it was given, unless that is null.
    pub(super) unsafe fn recorded<R>(
        &self,
        work: &dyn Fn() -> Work,
        enqueue: impl FnOnce(*mut cl_event) -> Result<R>,
    ) -> Result<R> {
        if !profile::is_on() {
            return enqueue(ptr::null_mut());
        }
        // SAFETY: the caller's promise.
        unsafe { self.recorded_with_event(work, enqueue) }.map(|(result, _)| result)
    }

    /// Like [`recorded`](Self::recorded), for a caller that wants the event.
    ///
    /// # Safety
    /// As for [`recorded`](Self::recorded).
    pub(super) unsafe fn recorded_with_event<R>(
        &self,
        work: &dyn Fn() -> Work,
        enqueue: impl FnOnce(*mut cl_event) -> Result<R>,
    ) -> Result<(R, OwnedEvent)> {
        let mut event = ptr::null_mut();
        let result = enqueue(&raw mut event)?;
        // SAFETY: the handle takes the new event's reference.
        let event = unsafe { OwnedEvent::from_raw(event) };
        if profile::is_on() {
            self.record(&event, work());
        }
        Ok((result, event))
    }
}

/// Call this after a wait for the device.
pub(super) fn write_ended() {
    if profile::is_on() {
        lock().write_ended();
    }
}

impl Queues {
    fn backlog_of(&mut self, queue: &OwnedQueue) -> Option<&mut Backlog> {
        let mut live = self.live.iter_mut();
        live.find(|backlog| backlog.queue == queue.address())
    }

    fn write_ended(&mut self) {
        let mut records = Records::default();
        for Backlog {
            number,
            clock,
            completes_events_late,
            commands,
            ..
        } in &mut self.live
        {
            while let Some(command) = commands.front() {
                if *completes_events_late {
                    command.event.catch_up();
                }
                if !command.event.has_ended() {
                    break;
                }
                records.command(*number, &command.work, command.times(*clock));
                commands.pop_front();
            }
        }
        records.write();
    }
}

impl Command {
    fn times(&self, clock: Clock) -> Option<[i128; 3]> {
        let times = self.event.times(clock).ok()??;
        let [queued, _, start, end] = times.map(|time| time.as_nanos() as i128);
        // It was queued before the host noted that, and it has ended by now.
        Some([
            start,
            end,
            (self.enqueued - queued).min(profile::now() - end),
        ])
    }
}

fn lock() -> MutexGuard<'static, Queues> {
    QUEUES.lock().unwrap_or_else(PoisonError::into_inner)
}
