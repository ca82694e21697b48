//! All that the commands print. Results go to stdout and everything else to stderr, as with Cargo.

mod diagnostic;
mod help;
mod output;
mod style;
mod table;
mod text;

pub(crate) use diagnostic::{diagnostic, locate, plain_diagnostic};
pub(crate) use help::{examples, invocation};
pub(crate) use output::{chatter, configure, is_colored, is_quiet, print_json, progress};
pub use output::{error, note, print, status, warning};
pub(crate) use style::{BAD, GOOD, HELP_STYLES, STRONG};
pub use table::Table;
pub use text::size;
pub(crate) use text::{bullets, count, printable, show};
