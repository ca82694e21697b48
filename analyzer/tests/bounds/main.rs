//! The bounds analysis: which kernels it proves, and which launches their conditions let through.

mod hazards;
mod indices;
mod launch;
mod texts;
