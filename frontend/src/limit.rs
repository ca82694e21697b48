//! The bounds that keep any input within a gigabyte of memory and a small stack.

pub const SOURCE_BYTES: usize = 64 << 20;
pub const TOKENS: usize = 10_000_000;
/// Tokens that macro expansion handles on the way, most of which never reach the parser.
pub const EXPANSION_STEPS: usize = 3 * TOKENS;
pub const DIRECTIVES: usize = 500_000;
pub const INCLUDE_DEPTH: usize = 200;
pub const BRACKET_DEPTH: usize = 256;
pub const MEMBERS: usize = 250_000;
/// What entering a file counts for besides its text, so that empty headers cannot multiply freely.
pub const INCLUSION_BYTES: usize = 256;

/// A bound that the input went past.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Limit {
    Source,
    Tokens,
    Directives,
    Includes,
    Brackets,
    Members,
}

impl Limit {
    /// The message and the help.
    pub fn describe(self) -> (&'static str, &'static str) {
        match self {
            Self::Source => (
                "the program is larger than the limit of 64 MiB of source",
                "a header counts each time it is included: give headers include guards, and pass \
                 large tables in buffers",
            ),
            Self::Tokens => (
                "the program expands past the limit of 10 million tokens",
                "look for macros that multiply each other, and pass large tables in buffers",
            ),
            Self::Directives => (
                "the program has more than the limit of 500,000 directives",
                "split it into several programs",
            ),
            Self::Includes => (
                "includes are nested past the limit of 200 levels",
                "if headers include each other, give them include guards or `#pragma once`",
            ),
            Self::Brackets => (
                "brackets are nested past the limit of 256 levels",
                "move the inner part into a variable, function or type of its own",
            ),
            Self::Members => (
                "the program passes the limit of 250,000 types, members, enum constants or kernel \
                 parameters",
                "split the program into several",
            ),
        }
    }
}
