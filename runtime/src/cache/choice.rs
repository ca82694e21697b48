//! Which cache a context uses.

use std::sync::{Mutex, PoisonError};

use super::{Cache, saver};
use crate::settings;

/// What the application has chosen, if it has; the environment decides otherwise.
#[derive(Default)]
pub(crate) struct Choice(Mutex<Option<Option<Cache>>>);

impl Choice {
    pub(crate) fn set(&self, cache: Option<Cache>) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = Some(cache);
    }

    /// The cache, or why there is none.
    pub(crate) fn get(&self) -> Result<Cache, String> {
        match &*self.0.lock().unwrap_or_else(PoisonError::into_inner) {
            Some(Some(cache)) => Ok(cache.clone()),
            Some(None) => Err("the application has turned it off".into()),
            None if settings::flag("CLBAKE_NO_CACHE") => Err("CLBAKE_NO_CACHE is set".into()),
            None => Cache::from_env().map_err(|error| error.to_string()),
        }
    }
}

/// It goes with its context, after the context's queue has finished.
impl Drop for Choice {
    fn drop(&mut self) {
        saver::context_dropped();
    }
}
