//! What the front end makes of OpenCL C, seen through its public surface.

mod cases;
mod comments;
mod declarations;
mod device_macros;
mod driver;
mod exotic;
mod files;
mod flat;
mod limits;
mod mistakes;
mod options;
mod preprocessor;
mod program;
mod runtime_defines;
