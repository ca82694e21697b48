//! Devices, contexts, programs and the cache, on whichever driver the environment chooses.
//!
//! This binary needs no other file or tool, so it can be copied to any machine.

#[macro_use]
#[cfg_attr(not(target_os = "linux"), expect(dead_code))]
mod child;

mod answer;
mod baked;
mod build_log;
mod builder;
mod cache;
mod context;
mod embed;
#[cfg(target_os = "linux")]
mod fork;
mod languages;
mod linking;
mod recording;
mod saving;
