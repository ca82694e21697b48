//! The parser: declarations in full, and bodies for their syntax and names.
//!
//! It builds no tree. Types and constants are computed on the way, and what a declaration depends
//! on gathers in [`Parser::dep`] as its tokens are consumed. Only brackets make it recurse.

mod attribute;
mod declaration;
mod declarator;
mod expression;
mod operand;
mod recover;
mod scope;
mod specifiers;
mod statement;
mod tagged;
mod undeclared;

use self::{expression::Waiting, scope::Scopes};
use crate::{
    Check, Request, Scalar, Std,
    limit::{self, Limit},
    preprocess::{Output, SkippedDeclarations},
    symbol::{Sym, SymbolTable, sym},
    token::{Dep, Kind, Pos, Token},
    types::{Ty, Types},
    unit::Unit,
    value::Value,
};

/// What a program declares that matters to the host.
pub(crate) struct Program {
    pub types: Types,
    pub kernels: Vec<KernelDef>,
    /// The constants that are the same on every device.
    pub constants: Vec<(Sym, Value)>,
    /// The macros and typedefs that name the same type on every device.
    pub aliases: Vec<(Sym, Ty)>,
    pub work_group_sizes_vary: bool,
}

pub(crate) struct KernelDef {
    pub name: Token,
    /// The start of the definition.
    pub first: Pos,
    /// The start of an earlier prototype.
    pub prototype: Option<Pos>,
    pub params: Vec<ParamDef>,
    pub work_group: Option<[u64; 3]>,
    /// What the signature depends on, not counting the insides of the types that it names.
    pub dep: Dep,
}

pub(crate) struct ParamDef {
    pub name: Option<Sym>,
    /// With an array turned into a pointer.
    pub ty: Ty,
    pub pos: Pos,
    /// The position of its type specifier.
    pub type_pos: Pos,
}

/// A syntax error, which has been reported if it should be.
struct Failed;

type Parsed<T = ()> = Result<T, Failed>;

/// Parses the tokens of `output`, and then evaluates `macros`, each with its expansion.
pub(crate) fn parse(
    unit: &mut Unit<'_>,
    output: &mut Output,
    request: &Request,
    macros: Vec<(Sym, Vec<Token>)>,
) -> Program {
    let single = request.has_option("-cl-single-precision-constant");
    let mut parser = Parser {
        keywords: keywords(unit, request.std),
        tokens: Vec::new(),
        unit,
        check: if output.has_unknown_declarations {
            Check::Interface
        } else {
            request.check
        },
        output,
        unsuffixed: if single {
            Scalar::Float
        } else {
            Scalar::Double
        },
        at: 0,
        token: Token::end(0),
        dep: Dep::NONE,
        depth: 0,
        evaluating: true,
        place: Place::File,
        declaration_start: 0,
        unsure: false,
        lost: false,
        searches: 0,
        members: 0,
        waiting: Vec::new(),
        scopes: Scopes::default(),
        prototypes: Vec::new(),
        last_prototype: SymbolTable::default(),
        numbers: SymbolTable::default(),
        gotos: Vec::new(),
        labels: SymbolTable::default(),
        defined_kernels: SymbolTable::default(),
        program: Program {
            types: Types::new(),
            kernels: Vec::new(),
            constants: Vec::new(),
            aliases: Vec::new(),
            work_group_sizes_vary: false,
        },
    };
    let tokens = std::mem::take(&mut parser.output.tokens);
    parser.load(tokens);
    parser.translation_unit();
    parser.report_untaken_kernel();
    parser.evaluate_macros(macros);
    parser.program
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    File,
    Parameters,
    KernelParameters,
    Body,
}

struct Parser<'p, 'a> {
    unit: &'p mut Unit<'a>,
    output: &'p mut Output,
    check: Check,
    /// The type of a floating constant without a suffix.
    unsuffixed: Scalar,
    /// For each spelling of a keyword, the symbol of its main spelling.
    keywords: SymbolTable,
    /// Ends with a [`Kind::End`].
    tokens: Vec<Token>,
    at: usize,
    /// `tokens[at]`.
    token: Token,
    /// What the tokens and names of the current declaration depend on.
    dep: Dep,
    depth: usize,
    /// Whether expressions get types and values. Those in bodies never matter to the host.
    evaluating: bool,
    place: Place,
    declaration_start: usize,
    /// Whether the current statement has a name that only a driver knows, and so may have syntax
    /// that only a driver knows.
    unsure: bool,
    /// Set from a syntax error until the next function, while more errors would be its echoes.
    lost: bool,
    /// How many searches for a similar name were made.
    searches: usize,
    /// How many structs, unions and enums, and members of them, there are.
    members: usize,
    waiting: Vec<Waiting>,
    scopes: Scopes,
    prototypes: Vec<declaration::Prototype>,
    /// For each function, its index in `prototypes` plus one.
    last_prototype: SymbolTable,
    /// The numbers whose spelling was checked.
    numbers: SymbolTable,
    /// The targets of the current function's `goto`s.
    gotos: Vec<Token>,
    /// For each label, the index plus one of the last token that may define it.
    labels: SymbolTable,
    defined_kernels: SymbolTable,
    program: Program,
}

fn keywords(unit: &mut Unit<'_>, std: Std) -> SymbolTable {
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
    let mut table = SymbolTable::default();
    for keyword in sym::VOID.0..=sym::STATIC_ASSERT.0 {
        table.set(Sym(keyword), keyword);
    }
    let newer: &[(Sym, &[&str])] = &[(sym::GENERIC, &["generic"]), (sym::PIPE, &["pipe"])];
    for (keyword, spellings) in SPELLINGS
        .iter()
        .chain(newer.iter().filter(|_| std >= Std::Cl20))
    {
        for spelling in *spellings {
            table.set(unit.symbols.intern(spelling), keyword.0);
        }
    }
    table
}

impl Parser<'_, '_> {
    fn load(&mut self, mut tokens: Vec<Token>) {
        let (slice, mut index) = (&mut *tokens, 0);
        while index < slice.len() {
            let token = &mut slice[index];
            if let Kind::Identifier = token.kind
                && let keyword @ 1.. = self.keywords.get(token.sym)
            {
                (token.kind, token.sym) = (Kind::Keyword, Sym(keyword));
            }
            index += 1;
        }
        tokens.push(Token::end(tokens.last().map_or(0, |last| last.pos)));
        self.tokens = tokens;
        self.seek(0);
    }

    fn evaluate_macros(&mut self, macros: Vec<(Sym, Vec<Token>)>) {
        let enumerators = std::mem::take(&mut self.program.constants);
        let typedefs = std::mem::take(&mut self.program.aliases);
        let mut taken = SymbolTable::default();
        // No name is worth a search for a similar one now.
        self.searches = usize::MAX;
        for (name, tokens) in macros {
            let mark = self.unit.mark();
            self.load(tokens);
            self.reset();
            self.place = Place::Body;
            self.scopes.enter();
            let (ty, value) = if self.starts_type(0) {
                (self.type_name().ok(), None)
            } else {
                (
                    None,
                    self.expression().ok().and_then(|operand| operand.value),
                )
            };
            self.scopes.return_to_file();
            let is_plain = self.unit.roll_back(mark) && self.token.is_end() && !self.dep.is_some();
            if let Some(value) = value.filter(|_| is_plain) {
                self.program.constants.push((name, value));
            }
            self.program
                .aliases
                .extend(ty.filter(|_| is_plain).map(|ty| (name, ty)));
            taken.set(name, 1);
        }
        self.program
            .aliases
            .extend(typedefs.iter().filter(|(name, _)| taken.get(*name) == 0));
        self.program
            .constants
            .extend(enumerators.iter().filter(|(name, _)| taken.get(*name) == 0));
    }

    /// Prepares for something new at file scope.
    fn reset(&mut self) {
        (self.dep, self.depth, self.place) = (Dep::NONE, 0, Place::File);
        (self.evaluating, self.unsure) = (true, false);
        self.waiting.clear();
        self.declaration_start = self.at;
    }

    fn seek(&mut self, index: usize) {
        self.at = index.min(self.tokens.len() - 1);
        self.token = self.tokens[self.at];
    }

    /// Consumes the current token.
    fn bump(&mut self) -> Token {
        let token = self.token;
        if token.dep.0 != 0 && !(token.has(Token::SEAM) && self.at == self.declaration_start) {
            self.dep = self.dep.or(token.dep);
        }
        if !matches!(token.kind, Kind::End) {
            self.at += 1;
            self.token = (*self.tokens)[self.at];
        }
        token
    }

    fn peek(&self, ahead: usize) -> Token {
        let tokens = &*self.tokens;
        tokens[if self.at + ahead < tokens.len() {
            self.at + ahead
        } else {
            tokens.len() - 1
        }]
    }

    fn eat(&mut self, symbol: Sym) -> bool {
        let found = self.token.sym.0 == symbol.0;
        if found {
            self.bump();
        }
        found
    }

    fn expect(&mut self, symbol: Sym) -> Parsed {
        if self.eat(symbol) {
            Ok(())
        } else {
            Err(self.missing(symbol))
        }
    }

    fn identifier(&mut self) -> Parsed<Token> {
        if self.token.is_identifier() {
            Ok(self.bump())
        } else {
            Err(self.expected("a name"))
        }
    }

    /// Consumes an opening bracket, and goes one level down.
    ///
    /// The preprocessor has counted brackets, but a stray closing one can hide some from it.
    fn open(&mut self, bracket: Sym) -> Parsed {
        self.depth += 1;
        if self.depth > limit::BRACKET_DEPTH {
            self.unit.exceed(Limit::Brackets, Some(self.token.pos));
            return Err(Failed);
        }
        self.expect(bracket)
    }

    fn close(&mut self, bracket: Sym) -> Parsed {
        self.depth -= 1;
        self.expect(bracket)
    }

    /// Consumes the bracket that comes next, and everything up to its partner.
    fn skip_brackets(&mut self) -> Parsed {
        let mut open = Vec::new();
        loop {
            match self.token.sym {
                sym::L_PAREN => open.push(sym::R_PAREN),
                sym::L_BRACKET => open.push(sym::R_BRACKET),
                sym::L_BRACE => open.push(sym::R_BRACE),
                sym::R_PAREN | sym::R_BRACKET | sym::R_BRACE | sym::EMPTY => match open.pop() {
                    Some(wanted) if wanted == self.token.sym => {}
                    wanted => return Err(self.missing(wanted.unwrap_or(sym::L_PAREN))),
                },
                _ if open.is_empty() => return Err(self.missing(sym::L_PAREN)),
                _ => {}
            }
            self.bump();
            if open.is_empty() {
                return Ok(());
            }
        }
    }

    fn count_member(&mut self) -> Parsed {
        self.members += 1;
        if self.members > limit::MEMBERS {
            self.unit.exceed(Limit::Members, Some(self.token.pos));
            return Err(Failed);
        }
        Ok(())
    }

    /// What the branches around the token at `index` depend on.
    fn region(&self, index: usize) -> Dep {
        let regions = &self.output.regions;
        let count = regions.partition_point(|region| region.0 <= index);
        regions[..count].last().map_or(Dep::NONE, |region| region.1)
    }

    /// Compares the declaration of `name`, from `first` to the last token consumed, with those in
    /// the branches that we skipped.
    fn compare_with_skipped(&mut self, name: Token, first: usize) -> SkippedDeclarations {
        if self.place != Place::File || !self.region(self.at - 1).is_some() {
            return SkippedDeclarations::None;
        }
        let span = [self.tokens[first].pos, self.tokens[self.at - 1].pos];
        self.output.untaken.compare_with_skipped(
            name,
            span,
            &self.unit.sources,
            &mut self.unit.symbols,
        )
    }

    /// What it depends on whether `name` means what was just declared, or something else.
    fn dep_of_alternatives(&mut self, name: Token, first: usize) -> Dep {
        match self.compare_with_skipped(name, first) {
            SkippedDeclarations::Different => self.region(self.at - 1),
            SkippedDeclarations::None | SkippedDeclarations::Same => Dep::NONE,
        }
    }
}
