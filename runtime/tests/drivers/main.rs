//! Tests that need more than the chosen driver: the fake one of `test-driver`, the system's PoCL
//! whichever driver is chosen, and `clinfo`.

#[macro_use]
#[path = "../core/child.rs"]
mod child;
#[cfg(target_os = "linux")]
#[path = "../core/answer.rs"]
mod answer;
#[path = "../core/embed.rs"]
mod embed;

mod clinfo;
mod fake;
mod faults;
mod finding;
mod load_order;
#[cfg(target_os = "linux")]
mod overlap;
#[cfg(target_os = "linux")]
mod pocl;
mod vendors;
