//! Tokens, and what their presence depends on.

use crate::symbol::{Sym, sym};

/// A place in the source: an offset into the texts of all inclusions laid end to end.
pub type Pos = u32;

#[derive(Clone, Copy)]
pub struct Token {
    pub kind: Kind,
    pub flags: u8,
    pub dep: Dep,
    pub sym: Sym,
    /// For a token from a macro's replacement list, the place where the macro was used.
    pub pos: Pos,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Identifier,
    Number,
    Character,
    String,
    Punctuator,
    /// A character that starts no token, or a quote that its line does not close.
    Stray,
    End,
    /// Made from an identifier when the parser takes over.
    Keyword,
    /// In a replacement list: a parameter, whose index is in `sym`.
    Parameter,
    /// In a replacement list: `#` and a parameter.
    Stringify,
    /// In a replacement list: `##`.
    Paste,
    /// Among tokens to rescan: the end of the expansion of the macro `sym`.
    MacroEnd,
}

impl Token {
    /// White space comes before it.
    pub const SPACED: u8 = 1;
    /// It named a macro inside that macro's expansion, so it is never expanded (C99 6.10.3.4).
    pub const PAINTED: u8 = 2;
    /// It comes from a replacement list.
    pub const EXPANDED: u8 = 4;
    /// `dep` is about the gap before it, where other builds may have more tokens.
    pub const SEAM: u8 = 8;
    /// It is part of the sample of a run-time define, whose type is the same for every value.
    pub const SAMPLE: u8 = 16;

    pub const fn new(kind: Kind, sym: Sym, pos: Pos) -> Self {
        Self {
            kind,
            flags: 0,
            dep: Dep::NONE,
            sym,
            pos,
        }
    }

    pub const fn end(pos: Pos) -> Self {
        Self::new(Kind::End, sym::EMPTY, pos)
    }

    pub fn has(self, flag: u8) -> bool {
        self.flags & flag != 0
    }

    pub fn is(self, symbol: Sym) -> bool {
        self.sym.0 == symbol.0
    }

    pub fn is_end(self) -> bool {
        matches!(self.kind, Kind::End)
    }

    pub fn is_identifier(self) -> bool {
        matches!(self.kind, Kind::Identifier)
    }
}

/// The device macro or run-time define that something depends on, as an index into
/// [`Unit::causes`](crate::unit::Unit). Of several, one is kept, and a run-time define wins.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Dep(pub u16);

impl Dep {
    pub const NONE: Self = Self(0);
    pub const RUNTIME: u16 = 0x8000;

    pub fn is_some(self) -> bool {
        self.0 != 0
    }

    pub fn is_runtime(self) -> bool {
        self.0 & Self::RUNTIME != 0
    }

    /// The index in [`Unit::causes`](crate::unit::Unit::causes) of the macro that it depends on.
    pub fn cause_index(self) -> usize {
        usize::from(self.0 & !Self::RUNTIME) - 1
    }

    #[must_use]
    pub fn or(self, other: Self) -> Self {
        if self.0 == 0 || other.0 & Self::RUNTIME > self.0 & Self::RUNTIME {
            other
        } else {
            self
        }
    }
}
