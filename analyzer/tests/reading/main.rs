//! What the front end makes of OpenCL C, seen through its public surface.

mod cases;
mod comments;
mod declarations;
mod device_macros;
mod driver;
mod exotic;
mod families;
mod files;
mod fingerprint;
mod flat;
mod limits;
mod links;
mod mistakes;
mod options;
mod preprocessor;
mod program;
mod runtime_defines;
mod types;
