//! What passes between a command and its child processes.

use anyhow::{Context, Result};
use serde::{Serialize, de::DeserializeOwned};

/// One thing for a child process to do. Both sides are the same executable, so the encoding has no
/// version.
pub(crate) trait Work: Serialize + DeserializeOwned + Sync {
    /// Tells the child which type to read.
    const NAME: &str;

    type Reply: Serialize + DeserializeOwned + Send + Sync;

    /// Runs in the child.
    fn perform(self) -> Result<Self::Reply>;
}

/// The reply, or the text of the error that [`Work::perform`] returned.
pub(super) type Answer<W> = Result<<W as Work>::Reply, String>;

pub(super) fn encode(message: &impl Serialize) -> Result<Vec<u8>> {
    postcard::to_stdvec(message).context("cannot encode a message for another process")
}

pub(super) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    postcard::from_bytes(bytes).context("cannot read the message of another process")
}
