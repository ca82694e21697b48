//! Saves a program on a driver that compiles every kernel before it gives out a binary.
//!
//! On PoCL that can take a minute, and can abort over a kernel that the application never uses. So
//! the save waits until each kernel has been launched and has finished, which shows that it compiles
//! and roughly how long that takes. The thread that next waits for the device then saves, if that will
//! be quick. Otherwise the program is left to PoCL's own cache, and a [`Note`] tells later runs why.
//!
//! No thread is started, and nothing is left to do at exit.

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex, MutexGuard, PoisonError, Weak},
    time::{Duration, Instant},
};

use clbake_lean::Collect;
use opencl3::event::CL_COMPLETE;

use super::{Cache, Note, entry::Entry};
use crate::{
    error::Result,
    ffi::{OwnedEvent, system},
    queue::{Context, Deferred, Patience},
};

/// A save compiles each kernel once more. It is made if the first launches took no longer than this.
const QUICK: Duration = Duration::from_millis(300);

/// How often a save waits briefly for the program's kernels to stop, before it gives up.
const ATTEMPTS: u32 = 3;

/// How many dropped programs a context keeps for [`Cache::flush`].
const MOST_KEPT: usize = 64;

/// Every pending save of the process, for [`Cache::flush`] and [`Cache::clear`].
static ALL: Mutex<Vec<Weak<PendingSave>>> = Mutex::new(Vec::new());

/// The latest pending saves of one context, which last until the context is dropped.
#[derive(Default)]
struct Kept(Mutex<VecDeque<Arc<PendingSave>>>);

/// Gets a binary for each device, or `None` if a kernel was still running when patience ran out.
type Fetch = Box<dyn Fn(Patience) -> Result<Option<Vec<Vec<u8>>>> + Send>;

/// All that it takes to save a program.
pub(crate) struct Unsaved {
    /// One for each device, without its binary.
    pub entries: Vec<Entry>,
    pub fetch: Fetch,
}

/// A program that has been built and may yet be saved.
pub(crate) struct PendingSave {
    cache: Cache,
    /// Locked while it is being saved, and `None` afterwards.
    unsaved: Mutex<Option<Unsaved>>,
    /// `None` once only [`Cache::flush`] would save the program.
    launches: Mutex<Option<FirstLaunches>>,
}

/// How far the application has got with launching each kernel once.
pub(crate) struct FirstLaunches {
    unlaunched: Vec<String>,
    /// The first launches that have not been seen to end, and when the earliest was made.
    running: Option<(Vec<OwnedEvent>, Stopwatch)>,
    /// How long the finished ones took, compiling included.
    time: Duration,
    is_known_to_be_quick: bool,
    attempts: u32,
}

impl FirstLaunches {
    /// `is_known_to_be_quick` has the program saved however long its launches take.
    pub(crate) fn new(kernels: &[String], is_known_to_be_quick: bool) -> Self {
        Self {
            unlaunched: kernels.to_vec(),
            running: None,
            time: Duration::ZERO,
            is_known_to_be_quick,
            attempts: 0,
        }
    }

    fn next_step(&mut self) -> Step {
        if let Some((events, stopwatch)) = &self.running {
            for event in events {
                match event.status() {
                    Ok(CL_COMPLETE) => {}
                    Ok(1..) => return Step::Wait,
                    _ => return Step::GiveUp,
                }
            }
            self.time += stopwatch.elapsed();
            self.running = None;
        }
        if self.time > QUICK && !self.is_known_to_be_quick {
            Step::Leave(Note::Costly)
        } else if !self.unlaunched.is_empty() {
            Step::Leave(Note::Unlaunched)
        } else if self.attempts < ATTEMPTS {
            self.attempts += 1;
            Step::Save
        } else {
            Step::GiveUp
        }
    }
}

enum Step {
    Wait,
    Save,
    Leave(Note),
    GiveUp,
}

impl PendingSave {
    /// Without `launches`, only [`Cache::flush`] saves the program.
    pub(crate) fn new(
        context: &Context,
        cache: Cache,
        unsaved: Unsaved,
        launches: Option<FirstLaunches>,
    ) -> Arc<Self> {
        let save = Arc::new(Self {
            cache,
            unsaved: Mutex::new(Some(unsaved)),
            launches: Mutex::new(launches),
        });
        let mut all = lock(&ALL);
        all.retain(|other| other.strong_count() > 0);
        all.push(Arc::downgrade(&save));
        drop(all);

        let kept = context.attached::<Kept>();
        let mut kept = lock(&kept.0);
        kept.truncate(MOST_KEPT - 1);
        kept.push_front(save.clone());
        save
    }

    /// Notes a launch of `kernel`, which may be its first.
    pub(crate) fn launched(self: &Arc<Self>, context: &Context, kernel: &str, event: &OwnedEvent) {
        if let Some(launches) = &mut *lock(&self.launches)
            && let Some(index) = launches.unlaunched.iter().position(|name| name == kernel)
            && let Ok(event) = event.try_clone()
        {
            launches.unlaunched.swap_remove(index);
            let (events, _) = launches.running.get_or_insert_with(|| {
                context.defer(self.clone());
                (Vec::new(), Stopwatch::start())
            });
            events.push(event);
        }
    }

    /// Returns false, and leaves `unsaved` as it is, if a kernel outlasted the patience.
    fn save(&self, unsaved: &mut Option<Unsaved>, patience: Patience) -> bool {
        let Some(Unsaved { entries, fetch }) = unsaved else {
            return true;
        };
        // Without the check, every run on a read-only or full disk would compile for nothing.
        let binaries = self
            .cache
            .check_writable(&entries[0])
            .and_then(|()| fetch(patience));
        let Some(binaries) = binaries.transpose() else {
            return false;
        };
        let name = entries[0].name.clone();
        self.cache.save(
            &name,
            binaries.map(|binaries| Entry::with_binaries(std::mem::take(entries), binaries)),
        );
        *unsaved = None;
        true
    }
}

impl Deferred for PendingSave {
    fn try_now(&self) -> bool {
        // A wait for the device must not also wait for another thread's save.
        let Ok(mut unsaved) = self.unsaved.try_lock() else {
            return false;
        };
        let mut launches = lock(&self.launches);
        let (Some(Unsaved { entries, .. }), Some(progress)) = (&*unsaved, &mut *launches) else {
            return true;
        };
        match progress.next_step() {
            Step::Wait => return false,
            Step::Save => {
                drop(launches);
                return self.save(&mut unsaved, Patience::Brief);
            }
            Step::Leave(note) => {
                self.cache.write_note(&entries[0], note);
                launches.take_if(|_| note == Note::Costly);
            }
            Step::GiveUp => *launches = None,
        }
        true
    }
}

/// Saves every pending program, whether or not its kernels were launched.
pub(super) fn save_all() {
    for pending in all() {
        pending.save(&mut lock(&pending.unsaved), Patience::Unlimited);
    }
}

/// Forgets what was to be saved to `cache`.
#[inline]
pub(super) fn discard(cache: &Cache) {
    for pending in all()
        .iter()
        .filter(|pending| pending.cache.dir == cache.dir)
    {
        *lock(&pending.unsaved) = None;
    }
}

fn all() -> Vec<Arc<PendingSave>> {
    lock(&ALL).iter().filter_map(Weak::upgrade).collect_vec()
}

/// Gives an upper bound on the time that one of the driver's threads has spent compiling.
struct Stopwatch {
    started: Instant,
    processor_time: Option<Duration>,
}

impl Stopwatch {
    fn start() -> Self {
        Self {
            started: Instant::now(),
            processor_time: system::processor_time(),
        }
    }

    /// The clock also counts a busy machine and an idle application, and the processor time also counts
    /// other threads. So the smaller of them is the closer.
    fn elapsed(&self) -> Duration {
        let used = system::processor_time().zip(self.processor_time);
        let used = used.map_or(Duration::MAX, |(now, then)| now.saturating_sub(then));
        self.started.elapsed().min(used)
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
