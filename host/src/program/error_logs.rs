//! The build logs that an [`Error`] carries.

use std::fmt;

use super::BuildLog;
use crate::error::{Details, Error};

struct Logs(Vec<BuildLog>);

impl Details for Logs {}

impl fmt::Display for Logs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|log| write!(f, "\n{log}"))
    }
}

impl Error {
    /// What the driver said of a build that it refused: a log for each device. Else empty.
    pub fn build_logs(&self) -> &[BuildLog] {
        self.details().map_or(&[], |Logs(logs)| logs)
    }

    pub(super) fn with_logs(self, logs: Vec<BuildLog>) -> Self {
        self.with_details(Logs(logs))
    }
}
