//! Interned spellings, so that tokens are small and compare as integers.

/// A spelling. Equal text gives an equal symbol.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Sym(pub u32);

macro_rules! known_symbols {
    ($($name:ident $text:literal)*) => {
        /// The symbols that every table starts with.
        pub mod sym {
            #[expect(non_camel_case_types, clippy::upper_case_acronyms, reason = "named as the constants")]
            enum Index { $($name,)* }
            $(pub const $name: super::Sym = super::Sym(Index::$name as u32);)*
        }
        const KNOWN: &[&str] = &[$($text,)*];
    };
}

// The order matters: `Sym::is_specifier` and `Sym::is_keyword` test ranges.
known_symbols! {
    EMPTY "" ZERO "0" ONE "1"
    L_PAREN "(" R_PAREN ")" L_BRACKET "[" R_BRACKET "]" L_BRACE "{" R_BRACE "}"
    COMMA "," SEMICOLON ";" COLON ":" QUESTION "?" DOT "." ARROW "->" ELLIPSIS "..."
    HASH "#" HASH_HASH "##" TILDE "~" NOT "!" INCREMENT "++" DECREMENT "--"
    PLUS "+" MINUS "-" STAR "*" SLASH "/" PERCENT "%" AMPERSAND "&" BAR "|" CARET "^"
    SHIFT_LEFT "<<" SHIFT_RIGHT ">>" AND "&&" OR "||"
    LESS "<" GREATER ">" LESS_EQUAL "<=" GREATER_EQUAL ">=" EQUAL "==" NOT_EQUAL "!="
    ASSIGN "=" ADD_ASSIGN "+=" SUB_ASSIGN "-=" MUL_ASSIGN "*=" DIV_ASSIGN "/=" REM_ASSIGN "%="
    AND_ASSIGN "&=" OR_ASSIGN "|=" XOR_ASSIGN "^=" LEFT_ASSIGN "<<=" RIGHT_ASSIGN ">>="

    VOID "void" BOOL "bool" CHAR "char" SHORT "short" INT "int" LONG "long" HALF "half"
    FLOAT "float" DOUBLE "double" SIGNED "signed" UNSIGNED "unsigned" COMPLEX "_Complex"
    STRUCT "struct" UNION "union" ENUM "enum" TYPEOF "__typeof__" AUTO_TYPE "__auto_type"
    ATOMIC "_Atomic" TYPEDEF "typedef" EXTERN "extern" STATIC "static" AUTO "auto"
    REGISTER "register" INLINE "inline" NORETURN "_Noreturn" KERNEL "__kernel" PIPE "__pipe"
    ALIGNAS "_Alignas" ATTRIBUTE "__attribute__" CONST "const" VOLATILE "volatile"
    RESTRICT "restrict" GLOBAL "__global" LOCAL "__local" CONSTANT "__constant"
    PRIVATE "__private" GENERIC "__generic" READ_ONLY "__read_only" WRITE_ONLY "__write_only"
    READ_WRITE "__read_write"

    IF "if" ELSE "else" FOR "for" WHILE "while" DO "do" SWITCH "switch" CASE "case"
    DEFAULT "default" BREAK "break" CONTINUE "continue" RETURN "return" GOTO "goto"
    SIZEOF "sizeof" ALIGNOF "__alignof__" VEC_STEP "vec_step" TRUE "true" FALSE "false"
    ASM "__asm__" EXTENSION "__extension__" REAL "__real__" IMAG "__imag__" LABEL "__label__"
    OFFSETOF "__builtin_offsetof" STATIC_ASSERT "_Static_assert"

    PLAIN_ASM "asm" PLAIN_TYPEOF "typeof" SIZE_T "size_t" DEFINED "defined" VA_ARGS "__VA_ARGS__"
    VA_OPT "__VA_OPT__" PRAGMA "_Pragma" HAS_INCLUDE "__has_include"
    HAS_INCLUDE_NEXT "__has_include_next"
}

impl Sym {
    pub fn is_specifier(self) -> bool {
        self.0 >= sym::VOID.0 && self.0 <= sym::READ_WRITE.0
    }

    pub fn is_keyword(self) -> bool {
        self.0 >= sym::VOID.0 && self.0 <= sym::STATIC_ASSERT.0
    }

    pub fn is_assignment(self) -> bool {
        self.0 >= sym::ASSIGN.0 && self.0 <= sym::RIGHT_ASSIGN.0
    }
}

/// A set of texts, numbered in the order of their arrival.
///
/// The table is written out, with plain loops, because the macro runs unoptimised, where the
/// standard map costs more than all the rest of the lexer.
pub struct Symbols {
    text: String,
    /// Where each symbol starts in `text`, and where the last one ends.
    starts: Vec<u32>,
    /// Open addressing: the hash in the upper half, the symbol plus one in the lower.
    slots: Vec<u64>,
}

impl Default for Symbols {
    fn default() -> Self {
        Self {
            text: String::new(),
            starts: vec![0],
            slots: vec![0; 16],
        }
    }
}

impl Symbols {
    /// A table that starts with the constants of [`sym`].
    pub fn with_known() -> Self {
        let mut symbols = Self {
            slots: vec![0; 4096],
            ..Self::default()
        };
        for text in KNOWN {
            symbols.intern(text);
        }
        symbols
    }

    pub fn text(&self, symbol: Sym) -> &str {
        let index = symbol.0 as usize;
        &self.text[self.starts[index] as usize..self.starts[index + 1] as usize]
    }

    pub fn intern(&mut self, text: &str) -> Sym {
        self.intern_part(text, 0, text.len())
    }

    /// Adds `text`, and says whether it is new.
    pub fn insert(&mut self, text: &str) -> bool {
        let before = self.starts.len();
        self.intern(text);
        self.starts.len() > before
    }

    /// Interns `text[start..end]`.
    pub fn intern_part(&mut self, text: &str, start: usize, end: usize) -> Sym {
        let bytes = text.as_bytes();
        let mut hash = 0xcbf2_9ce4_u64;
        let mut at = start;
        while at < end {
            hash = ((hash ^ bytes[at] as u64) * 0x9e37_79b1) & 0xffff_ffff;
            hash ^= hash >> 15;
            at += 1;
        }
        let (slots, starts, known) = (&mut *self.slots, &*self.starts, self.text.as_bytes());
        let mask = slots.len() - 1;
        let mut index = hash as usize & mask;
        while slots[index] != 0 {
            if slots[index] >> 32 == hash {
                let found = slots[index] as u32 as usize - 1;
                let (mut theirs, mut ours) = (starts[found] as usize, start);
                if starts[found + 1] as usize - theirs == end - start {
                    while ours < end && known[theirs] == bytes[ours] {
                        theirs += 1;
                        ours += 1;
                    }
                    if ours == end {
                        return Sym(found as u32);
                    }
                }
            }
            index = (index + 1) & mask;
        }
        let count = starts.len();
        slots[index] = hash << 32 | count as u64;
        self.text.push_str(&text[start..end]);
        self.starts.push(self.text.len() as u32);
        if count * 3 > mask * 2 {
            self.grow();
        }
        Sym(count as u32 - 1)
    }

    fn grow(&mut self) {
        let mut slots = vec![0; self.slots.len() * 2];
        let mask = slots.len() - 1;
        for &slot in &self.slots {
            if slot != 0 {
                let mut index = (slot >> 32) as usize & mask;
                while slots[index] != 0 {
                    index = (index + 1) & mask;
                }
                slots[index] = slot;
            }
        }
        self.slots = slots;
    }
}

/// A number for each symbol; zero until it is set.
#[derive(Default)]
pub struct SymbolTable(Vec<u32>);

impl SymbolTable {
    pub fn get(&self, symbol: Sym) -> u32 {
        let (values, index) = (&*self.0, symbol.0 as usize);
        if index < values.len() {
            values[index]
        } else {
            0
        }
    }

    pub fn set(&mut self, symbol: Sym, value: u32) {
        let index = symbol.0 as usize;
        if index >= self.0.len() {
            self.0.resize(index + 256, 0);
        }
        self.0[index] = value;
    }
}
