//! What one compiler made of one program.

use serde::{Deserialize, Serialize};

/// One cell of the grid.
#[derive(Serialize, Deserialize)]
pub(crate) struct Outcome {
    pub status: Status,
    /// The compiler's log, as it wrote it.
    pub log: String,
    /// What went wrong, beyond what the log says; or why it was skipped.
    pub error: Option<String>,
    pub kernels: Vec<Kernel>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Status {
    Ok,
    Failed,
    Crashed,
    TimedOut,
    /// The front end refused the program, so no compiler saw it.
    NotBuilt,
    /// The device lacks something that the program requires.
    Skipped,
}

/// What a kernel needs on a device.
#[derive(Serialize, Deserialize)]
pub(crate) struct Kernel {
    pub name: String,
    pub max_work_group_size: usize,
    pub reqd_work_group_size: Option<[usize; 3]>,
    pub local_mem_size: u64,
    pub private_mem_size: u64,
}

impl Outcome {
    pub(super) fn new(status: Status, error: Option<String>) -> Self {
        Self {
            status,
            log: String::new(),
            error,
            kernels: Vec::new(),
        }
    }
}

impl Status {
    pub(super) fn word(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::Failed => "failed",
            Self::Crashed => "crashed",
            Self::TimedOut => "timed out",
            Self::NotBuilt => "not built",
            Self::Skipped => "skipped",
        }
    }
}
