//! What each name means at the current point (C99 6.2.1).

use clbake_frontend::symbol::{Sym, SymbolTable};

use super::Parser;
use crate::{
    builtins,
    syntax::{Binding, BindingId, TagId},
    tokens::Name,
    types::TypeKind,
};

#[derive(Clone, Copy)]
pub(super) enum Meaning {
    /// A variable, function or enum constant.
    Value(BindingId),
    Typedef {
        binding: BindingId,
        /// `(name)(a, b)` is a literal if it names a vector, and a cast otherwise.
        is_vector: bool,
    },
    Tag(TagId),
    BuiltInValue,
    BuiltInType(TypeKind),
    /// Declared where we could not read it, or already reported: it may be anything.
    Unknown,
    Undeclared,
}

pub(super) struct Entry {
    pub name: Sym,
    pub meaning: Meaning,
    /// The entry that this one hides, as an index plus one.
    hidden: u32,
}

#[derive(Default)]
pub(super) struct Scopes {
    /// Those of all open scopes, outermost first.
    pub entries: Vec<Entry>,
    /// For each name, its index in `entries` plus one.
    ordinary: SymbolTable,
    tags: SymbolTable,
    /// Where in `entries` each scope inside the file's starts.
    starts: Vec<usize>,
    /// What names without a declaration were found to mean, and for each its index plus one.
    fallbacks: Vec<Meaning>,
    fallback: SymbolTable,
}

/// How many scopes were open before one was entered.
#[derive(Clone, Copy)]
pub(super) struct Outer(usize);

impl Scopes {
    pub fn enter(&mut self) -> Outer {
        self.starts.push(self.entries.len());
        Outer(self.starts.len() - 1)
    }

    /// Leaves the scope that gave `outer`, and all inside it.
    pub fn leave(&mut self, outer: Outer) {
        let Some(&start) = self.starts.get(outer.0) else {
            return;
        };
        self.starts.truncate(outer.0);
        while self.entries.len() > start
            && let Some(entry) = self.entries.pop()
        {
            self.table(entry.meaning).set(entry.name, entry.hidden);
        }
    }

    pub fn return_to_file(&mut self) {
        self.leave(Outer(0));
    }

    pub fn add(&mut self, name: Sym, meaning: Meaning) {
        let link = self.entries.len() as u32 + 1;
        let table = self.table(meaning);
        let hidden = table.get(name);
        table.set(name, link);
        self.entries.push(Entry {
            name,
            meaning,
            hidden,
        });
    }

    fn table(&mut self, meaning: Meaning) -> &mut SymbolTable {
        if matches!(meaning, Meaning::Tag(_)) {
            &mut self.tags
        } else {
            &mut self.ordinary
        }
    }

    /// The meaning that `table` has for `name`, and whether it is of the innermost scope.
    fn find(&self, table: &SymbolTable, name: Sym) -> Option<(Meaning, bool)> {
        let index = (table.get(name) as usize).checked_sub(1)?;
        let is_innermost = self.starts.last().is_none_or(|&start| index >= start);
        Some((self.entries[index].meaning, is_innermost))
    }

    /// The struct, union or enum with this tag, and whether it is of the innermost scope.
    pub fn tag(&self, name: Sym) -> Option<(TagId, bool)> {
        match self.find(&self.tags, name)? {
            (Meaning::Tag(tag), is_innermost) => Some((tag, is_innermost)),
            _ => None,
        }
    }

    /// Sets what `name` means wherever it has no declaration.
    pub fn fall_back(&mut self, name: Sym, meaning: Meaning) {
        self.fallbacks.push(meaning);
        self.fallback.set(name, self.fallbacks.len() as u32);
    }
}

impl Parser<'_, '_> {
    pub(super) fn meaning(&mut self, name: Sym) -> Meaning {
        let scopes = &self.scopes;
        if let link @ 1.. = scopes.ordinary.get(name) {
            return scopes.entries.as_slice()[link as usize - 1].meaning;
        }
        if let link @ 1.. = scopes.fallback.get(name) {
            return scopes.fallbacks.as_slice()[link as usize - 1];
        }
        let text = self.cx.text(name);
        let meaning = match builtins::type_named(text, name) {
            Some(kind) => Meaning::BuiltInType(kind),
            None if builtins::is_value(text) => Meaning::BuiltInValue,
            None => Meaning::Undeclared,
        };
        self.scopes.fall_back(name, meaning);
        meaning
    }

    /// Declares `name` in the innermost scope, with the meaning that `meaning` makes of it.
    pub(super) fn declare(
        &mut self,
        name: Name,
        meaning: &dyn Fn(BindingId) -> Meaning,
    ) -> BindingId {
        let earlier = match self.scopes.find(&self.scopes.ordinary, name.sym) {
            Some((Meaning::Value(binding) | Meaning::Typedef { binding, .. }, true)) => {
                Some(binding)
            }
            _ => None,
        };
        let binding = BindingId::push(&mut self.syntax.bindings, Binding { name, earlier });
        self.scopes.add(name.sym, meaning(binding));
        binding
    }
}
