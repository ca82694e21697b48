//! The tokens that the parser reads, and places among them.

use clbake_frontend::{
    Std,
    symbol::{Sym, SymbolTable, Symbols, sym},
    token::{Kind, Token},
};

/// A run of tokens, by their indices.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Span {
    pub start: u32,
    /// The index after the last token.
    pub end: u32,
}

impl Span {
    pub fn of_token(index: u32) -> Self {
        Self {
            start: index,
            end: index + 1,
        }
    }

    /// From the start of this span to the end of `last`.
    #[must_use]
    pub fn to(self, last: Self) -> Self {
        Self {
            start: self.start,
            end: last.end,
        }
    }

    /// This span and the token before it. A conditional that starts or ends just before a span
    /// counts as outside that span, and as inside the longer one.
    #[must_use]
    pub fn with_gap_before(self) -> Self {
        Self {
            start: self.start.saturating_sub(1),
            ..self
        }
    }

    pub fn indices(self) -> std::ops::Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// An identifier, and the index of its token.
#[derive(Clone, Copy)]
pub(crate) struct Name {
    pub sym: Sym,
    pub at: u32,
}

impl Name {
    pub fn span(self) -> Span {
        Span::of_token(self.at)
    }
}

/// The program's tokens, and after them the expansion of each macro that may be a constant or a
/// type. Each of these runs ends with a [`Kind::End`].
pub(crate) struct Tokens {
    pub all: Vec<Token>,
    /// The name of each macro, and the index at which its expansion starts.
    pub macros: Vec<(Sym, u32)>,
    /// For each spelling of a keyword, the symbol of its main spelling.
    keywords: SymbolTable,
}

impl Tokens {
    /// Joins the runs, and turns every spelling of a keyword into that keyword.
    pub fn new(
        mut all: Vec<Token>,
        expansions: Vec<(Sym, Vec<Token>)>,
        symbols: &mut Symbols,
        std: Std,
    ) -> Self {
        let end_run =
            |all: &mut Vec<Token>| all.push(Token::end(all.last().map_or(0, |last| last.pos)));
        end_run(&mut all);
        let mut macros = Vec::new();
        for (name, expansion) in expansions {
            macros.push((name, all.len() as u32));
            all.extend_from_slice(&expansion);
            end_run(&mut all);
        }
        let keywords = keywords(symbols, std);
        for token in &mut all {
            if let Kind::Identifier = token.kind
                && let keyword @ 1.. = keywords.get(token.sym)
            {
                (token.kind, token.sym) = (Kind::Keyword, Sym(keyword));
            }
        }
        Self {
            all,
            macros,
            keywords,
        }
    }

    /// Whether `word` is one of the spellings of `keyword`.
    pub fn spells(&self, word: Sym, keyword: Sym) -> bool {
        self.keywords.get(word) == keyword.0
    }
}

fn keywords(symbols: &mut Symbols, std: Std) -> SymbolTable {
    #[rustfmt::skip]
    const SPELLINGS: &[(Sym, &[&str])] = &[
        (sym::KERNEL, &["kernel"]), (sym::GLOBAL, &["global"]), (sym::LOCAL, &["local"]),
        (sym::CONSTANT, &["constant"]), (sym::PRIVATE, &["private"]), (sym::BOOL, &["_Bool"]),
        (sym::READ_ONLY, &["read_only"]), (sym::WRITE_ONLY, &["write_only"]),
        (sym::READ_WRITE, &["read_write"]), (sym::CONST, &["__const", "__const__"]),
        (sym::VOLATILE, &["__volatile", "__volatile__"]), (sym::TYPEOF, &["__typeof"]),
        (sym::RESTRICT, &["__restrict", "__restrict__", "_Nonnull", "_Nullable"]),
        (sym::INLINE, &["__inline", "__inline__"]), (sym::SIGNED, &["__signed", "__signed__"]),
        (sym::ATTRIBUTE, &["__attribute"]), (sym::ALIGNOF, &["__alignof", "_Alignof"]),
        (sym::ASM, &["__asm"]), (sym::REAL, &["__real"]), (sym::IMAG, &["__imag"]),
    ];
    const SINCE_2_0: &[(Sym, &[&str])] = &[(sym::GENERIC, &["generic"]), (sym::PIPE, &["pipe"])];
    let mut table = SymbolTable::default();
    for keyword in sym::VOID.0..=sym::STATIC_ASSERT.0 {
        table.set(Sym(keyword), keyword);
    }
    let newer = if std >= Std::Cl20 { SINCE_2_0 } else { &[] };
    for (keyword, spellings) in SPELLINGS.iter().chain(newer) {
        for spelling in *spellings {
            table.set(symbols.intern(spelling), keyword.0);
        }
    }
    table
}
