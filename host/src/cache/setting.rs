//! Which cache a context uses.

use std::sync::{Mutex, PoisonError};

use super::Cache;
use crate::{queue::Context, settings};

/// What the application has chosen, if it has; the environment decides otherwise.
#[derive(Default)]
struct CacheSetting(Mutex<Option<Option<Cache>>>);

impl Context {
    /// Chooses the cache for programs that are loaded from now on, or none, whatever the
    /// environment says. An Android application, which has no home folder, gets a cache this way.
    pub fn set_cache(&self, cache: Option<Cache>) {
        let setting = self.attached::<CacheSetting>();
        *setting.0.lock().unwrap_or_else(PoisonError::into_inner) = Some(cache);
    }

    /// The cache, or why there is none.
    pub(crate) fn cache(&self) -> Result<Cache, String> {
        let setting = self.attached::<CacheSetting>();
        match &*setting.0.lock().unwrap_or_else(PoisonError::into_inner) {
            Some(Some(cache)) => Ok(cache.clone()),
            Some(None) => Err("the application has turned it off".into()),
            None if settings::flag("CLBAKE_NO_CACHE") => Err("CLBAKE_NO_CACHE is set".into()),
            None => Cache::from_env().map_err(|error| error.to_string()),
        }
    }
}
