//! The colours, which are Cargo's.

use clap::builder::styling::{AnsiColor, Style, Styles};

pub(crate) const GOOD: Style = AnsiColor::BrightGreen.on_default().bold();
pub(crate) const BAD: Style = AnsiColor::BrightRed.on_default().bold();
pub(crate) const DOUBTFUL: Style = AnsiColor::Yellow.on_default().bold();
pub(crate) const NOTABLE: Style = AnsiColor::BrightCyan.on_default().bold();
pub(crate) const STRONG: Style = Style::new().bold();

pub(crate) const HELP_STYLES: Styles = Styles::styled()
    .header(GOOD)
    .usage(GOOD)
    .literal(NOTABLE)
    .placeholder(AnsiColor::Cyan.on_default())
    .error(BAD)
    .valid(NOTABLE)
    .invalid(DOUBTFUL);
