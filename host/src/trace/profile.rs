//! Writes the records that `cargo clbake profile` reads.
//!
//! The tool names a folder in `CLBAKE_PROFILE_DIR`, and each process writes a file of its own there. A
//! record is a line of fields with tabs between them. Times are in nanoseconds, and the host's count
//! from 1970. The tool may be of another release, so add only new kinds of record or further fields.
//!
//! ```text
//! process   ID     EXECUTABLE
//! queue     QUEUE  DEVICE
//! load      NAME   HOST_START  HOST_END  ORIGIN
//! kernel    QUEUE  NAME  0      START  END  OFFSET
//! transfer  QUEUE  KIND  BYTES  START  END  OFFSET
//! ```
//!
//! `START` and `END` are on the device's clock. The host's clock is at most `OFFSET` ahead of that. All
//! three are missing if the command has no times.

use std::{
    env,
    fmt::{Display, Write as _},
    fs::File,
    io::Write,
    process,
    sync::{LazyLock, Mutex, PoisonError},
    time::{Instant, SystemTime},
};

use crate::settings;

struct Output {
    file: Mutex<File>,
    /// One moment on both clocks. Only the second is shared with other processes, but it can jump.
    start: (Instant, i128),
}

static OUTPUT: LazyLock<Option<Output>> = LazyLock::new(|| {
    let folder = settings::path("CLBAKE_PROFILE_DIR")?;
    let since_1970 = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    let start = (Instant::now(), since_1970.as_nanos() as i128);
    let path = folder.join(format!("{}-{}", start.1, process::id()));
    let created = File::create_new(&path).inspect_err(|error| {
        log::warn!(target: "clbake", "cannot write the profile to {}: {error}", path.display());
    });
    let output = Output {
        file: Mutex::new(created.ok()?),
        start,
    };
    let executable = env::current_exe().unwrap_or_default();
    let mut records = Records::default();
    records.add(&[
        &"process",
        &process::id(),
        &executable.file_name().unwrap_or_default().display(),
    ]);
    output.write(&records);
    Some(output)
});

/// Whether this process is being profiled.
pub(crate) fn is_on() -> bool {
    OUTPUT.is_some()
}

/// The host's time, or zero if the process is not being profiled.
pub(crate) fn now() -> i128 {
    let time = |Output { start, .. }: &Output| start.1 + start.0.elapsed().as_nanos() as i128;
    OUTPUT.as_ref().map_or(0, time)
}

/// Records a load that began at `start`, from [`now`], and has just ended.
pub(crate) fn load(name: &str, start: i128, origin: &dyn Display) {
    if is_on() {
        let mut records = Records::default();
        records.add(&[&"load", &name, &start, &now(), origin]);
        records.write();
    }
}

/// What a command does.
pub(crate) enum Work {
    /// The program's name and the kernel's.
    Kernel(String),
    /// A word such as `read`, and the number of bytes.
    Transfer(&'static str, usize),
}

/// Records that are written together.
#[derive(Default)]
pub(crate) struct Records(String);

impl Records {
    pub(crate) fn queue(&mut self, number: usize, device: &dyn Display) {
        self.add(&[&"queue", &number, device]);
    }

    /// `times` are `START`, `END` and `OFFSET`.
    pub(crate) fn command(&mut self, queue: usize, work: &Work, times: Option<[i128; 3]>) {
        let mut fields: Vec<&dyn Display> = match work {
            Work::Kernel(name) => vec![&"kernel", &queue, name, &0],
            Work::Transfer(kind, bytes) => vec![&"transfer", &queue, kind, bytes],
        };
        if let Some([start, end, offset]) = &times {
            fields.extend_from_slice(&[start, end, offset]);
        }
        self.add(&fields);
    }

    pub(crate) fn write(self) {
        OUTPUT.iter().for_each(|output| output.write(&self));
    }

    fn add(&mut self, fields: &[&dyn Display]) {
        for field in fields {
            let _ = write!(
                self.0,
                "{}\t",
                field.to_string().replace(char::is_control, " ")
            );
        }
        self.0.pop();
        self.0.push('\n');
    }
}

impl Output {
    fn write(&self, Records(text): &Records) {
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        // The application's work matters more than the record of it.
        let _ = file.write_all(text.as_bytes());
    }
}
