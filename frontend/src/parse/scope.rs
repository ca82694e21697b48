//! What each name means at the current point (C99 6.2.1).

use super::{Parser, operand::Operand};
use crate::{
    builtin,
    symbol::{Sym, SymbolTable},
    token::Dep,
    types::Ty,
};

#[derive(Clone, Copy)]
pub(super) enum Meaning {
    Type(Ty),
    /// A variable, function or enum constant.
    Value(Operand),
    Tag(Ty),
    /// Declared where we could not read it, or already reported: it may be anything.
    Unknown,
    Undeclared,
}

pub(super) struct Binding {
    pub name: Sym,
    pub meaning: Meaning,
    dep: Dep,
    /// The binding that this one hides, as in the tables.
    hidden: u32,
}

#[derive(Default)]
pub(super) struct Scopes {
    /// Those of all open scopes, outermost first.
    pub bindings: Vec<Binding>,
    /// For each name, its index in `bindings` plus one.
    ordinary: SymbolTable,
    tags: SymbolTable,
    /// Where in `bindings` each scope inside the file's starts.
    starts: Vec<usize>,
    /// What names without a binding were found to mean, likewise by index plus one.
    fallbacks: Vec<Meaning>,
    fallback: SymbolTable,
}

/// How many scopes were open before one was entered.
#[derive(Clone, Copy)]
pub(super) struct Outer(usize);

impl Scopes {
    pub fn enter(&mut self) -> Outer {
        self.starts.push(self.bindings.len());
        Outer(self.starts.len() - 1)
    }

    /// Leaves the scope that gave `outer`, and all inside it.
    pub fn leave(&mut self, outer: Outer) {
        let Some(&start) = self.starts.get(outer.0) else {
            return;
        };
        self.starts.truncate(outer.0);
        while self.bindings.len() > start
            && let Some(binding) = self.bindings.pop()
        {
            self.table(binding.meaning)
                .set(binding.name, binding.hidden);
        }
    }

    pub fn return_to_file(&mut self) {
        self.leave(Outer(0));
    }

    pub fn bind(&mut self, name: Sym, meaning: Meaning, dep: Dep) {
        let link = self.bindings.len() as u32 + 1;
        let table = self.table(meaning);
        let hidden = table.get(name);
        table.set(name, link);
        self.bindings.push(Binding {
            name,
            meaning,
            dep,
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

    /// The type with this tag, and whether it is of the innermost scope.
    pub fn tag(&self, name: Sym) -> Option<(Ty, bool)> {
        let index = (self.tags.get(name) as usize).checked_sub(1)?;
        match self.bindings[index].meaning {
            Meaning::Tag(ty) => Some((ty, self.starts.last().is_none_or(|&start| index >= start))),
            _ => None,
        }
    }

    /// Sets what `name` means wherever it has no binding.
    pub fn fall_back(&mut self, name: Sym, meaning: Meaning) {
        self.fallbacks.push(meaning);
        self.fallback.set(name, self.fallbacks.len() as u32);
    }
}

impl Parser<'_, '_> {
    pub(super) fn meaning(&mut self, name: Sym) -> Meaning {
        let scopes = &self.scopes;
        if let link @ 1.. = scopes.ordinary.get(name) {
            return (*scopes.bindings)[link as usize - 1].meaning;
        }
        if let link @ 1.. = scopes.fallback.get(name) {
            return (*scopes.fallbacks)[link as usize - 1];
        }
        let text = self.unit.symbols.text(name);
        let meaning = match builtin::type_named(text, name) {
            Some(shape) => Meaning::Type(self.program.types.add(shape)),
            None if builtin::is_value(text) => Meaning::Value(Operand::UNKNOWN),
            None => Meaning::Undeclared,
        };
        self.scopes.fall_back(name, meaning);
        meaning
    }

    /// Consumes a name, so that the current declaration depends on whatever its meaning does.
    pub(super) fn use_name(&mut self) {
        if let link @ 1.. = self.scopes.ordinary.get(self.token.sym)
            && self.evaluating
        {
            self.dep = self.dep.or(self.scopes.bindings[link as usize - 1].dep);
        }
        self.bump();
    }
}
