//! `cl_program!` from end to end: generated code on a real device, with any driver.

#![deny(warnings)]

mod cases;
mod defines;
mod driver_errors;
mod families;
mod guards;
mod layout;
mod names;
mod options;
mod reload;
mod safe;
mod tuning;
mod types;
