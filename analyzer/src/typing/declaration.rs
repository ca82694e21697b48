//! Declarations of typedefs and variables (C99 6.7).

use clbake_frontend::{AddressSpace, token::Dep};

use super::{Dependence, EntityKind, Typer, expression::Constness, type_name::Attributed};
use crate::{
    finding::Finding,
    syntax::{BindingId, Declaration, Declared, Definition, Derivation, Specifiers, Storage},
    tokens::{Name, Span},
    typed::{InitializerItem, Item, Scope, Variable, VariableId},
    types::{Length, Ty, TypeKind},
};

impl Typer<'_, '_> {
    /// Declares what `declaration` does, and gives its variables and functions.
    pub(super) fn declaration(&mut self, declaration: &Declaration) -> Vec<Item> {
        let specifiers = &declaration.specifiers;
        self.subject = specifiers.span;
        let base = self.specifiers(specifiers);
        self.uses = self.dependence(specifiers.span);
        let (shared, mut items) = (self.uses, Vec::new());
        for declared in &declaration.declared {
            (self.uses, self.subject) = (shared, declared.span());
            if specifiers.storage.is_typedef {
                self.typedef(specifiers, base, declared);
            } else if let Some(Derivation::Function(parameters)) =
                declared.declarator.derivations.first()
            {
                items.push(Item::Function(
                    self.function(specifiers, base, declared, parameters),
                ));
            } else {
                items.push(Item::Variable(self.variable(specifiers, base, declared)));
            }
        }
        items
    }

    fn typedef(&mut self, specifiers: &Specifiers, base: Attributed, declared: &Declared) {
        let binding = self.syntax.bindings[declared.binding];
        let Attributed { mut ty, effects } = self.declarator(base, &declared.declarator, 0);
        if effects.packing.unknown {
            ty = Ty::UNKNOWN;
        }
        ty.aligned = effects
            .packing
            .aligned
            .map(|aligned| aligned.ilog2() as u8)
            .or(ty.aligned);
        let mut dependence = self.dependence(declared.span());
        let alternatives =
            self.dep_of_alternatives(binding.name, specifiers.span.to(declared.declarator.span));
        dependence.values = dependence.values.or(alternatives);
        match binding.earlier.map(|earlier| self.resolve(earlier).kind) {
            Some(EntityKind::Typedef(earlier))
                if !self.program.types.surely_differ(earlier, ty) => {}
            _ => self.check_is_new(declared.binding),
        }
        self.define(declared.binding, EntityKind::Typedef(ty), dependence);
        if self.function.is_none() {
            self.name_after_typedef(binding.name, ty);
            if !dependence.values.is_some() {
                self.program.aliases.push((binding.name.sym, ty));
            }
        }
    }

    /// Lets a struct, union or enum go by the typedef `name` of `ty`, unless it has a better one.
    fn name_after_typedef(&mut self, name: Name, ty: Ty) {
        let types = &mut self.program.types;
        let (target, is_direct) = match types.kind(ty) {
            TypeKind::Pointer(pointee) => (pointee, false),
            _ => (ty, true),
        };
        let Some(&origin) = types.origin(target) else {
            return;
        };
        let is_better = match origin.typedef {
            Some((_, earlier)) => is_direct && types.origin(earlier).is_none(),
            None => is_direct || origin.tag.is_none(),
        };
        if is_better && let Some(origin) = types.origin_mut(target) {
            origin.typedef = Some((name, ty));
        }
    }

    fn variable(
        &mut self,
        specifiers: &Specifiers,
        base: Attributed,
        declared: &Declared,
    ) -> VariableId {
        let id = self.declare_variable(specifiers, base, declared);
        let initializer = match &declared.definition {
            Definition::Initializer(initializer) => initializer,
            Definition::Unread => {
                self.program.variables[id].initializer = Some(vec![InitializerItem::Unknown]);
                return id;
            }
            Definition::None | Definition::Body(_) => return id,
        };
        let variable = &self.program.variables[id];
        let (name, ty) = (variable.name, variable.ty);
        let is_static = variable.scope == Scope::File
            || variable.storage.is_static
            || ty.qualifiers.space == Some(AddressSpace::Constant);
        self.subject.end = initializer.span.end;
        let initialized = self.initializer(initializer, ty, name, is_static);
        let variable = &mut self.program.variables[id];
        (variable.ty, variable.initializer) = (initialized.ty, Some(initialized.items));
        // Clang folds a variable that cannot be written wherever C asks for a constant.
        if ty.qualifiers.is_read_only() || !ty.is(initialized.ty) {
            self.note_initial_value(
                declared.binding,
                id,
                initialized.constness,
                specifiers.span.to(initializer.span),
            );
        }
        id
    }

    fn declare_variable(
        &mut self,
        specifiers: &Specifiers,
        base: Attributed,
        declared: &Declared,
    ) -> VariableId {
        let binding = self.syntax.bindings[declared.binding];
        let (name, storage) = (binding.name, specifiers.storage);
        let Attributed { mut ty, effects } = self.declarator(base, &declared.declarator, 0);
        let dependence = self.dependence(declared.span());
        let scope = if self.function.is_some() {
            Scope::Block
        } else {
            Scope::File
        };
        let is_defined = !matches!(declared.definition, Definition::None);
        let needs_size =
            !storage.is_extern && (scope == Scope::Block || is_defined || ty.is(Ty::VOID));
        if needs_size && !self.is_sized(name, ty) {
            ty = Ty::UNKNOWN;
        } else if needs_size
            && !is_defined
            && matches!(
                self.program.types.kind(ty),
                TypeKind::Array(_, Length::Open)
            )
        {
            self.report(&|this| {
                Finding::new(
                    name.span(),
                    format!(
                        "the array {} needs a length or an initialiser",
                        this.quote(name.sym)
                    ),
                )
            });
        } else {
            self.check_variable_storage(name, storage);
        }
        let may_repeat = |earlier: &Variable| {
            let has_linkage =
                scope == Scope::File || (storage.is_extern && earlier.storage.is_extern);
            has_linkage && !(is_defined && earlier.initializer.is_some())
        };
        match binding
            .earlier
            .map(|earlier| self.entities[earlier.0 as usize].kind)
        {
            Some(EntityKind::Variable(earlier, _))
                if may_repeat(&self.program.variables[earlier]) => {}
            _ => self.check_is_new(declared.binding),
        }
        let variable = Variable {
            name: Some(name),
            span: specifiers.span.to(declared.declarator.span),
            type_at: specifiers.base_at,
            ty,
            scope,
            storage,
            aligned: effects.packing.aligned,
            initializer: None,
            type_dep: dependence.types,
        };
        let id = VariableId::push(&mut self.program.variables, variable);
        let constness = if ty.qualifiers.is_read_only() {
            Constness::Unknown
        } else {
            Constness::Variable
        };
        self.define(
            declared.binding,
            EntityKind::Variable(id, constness),
            dependence,
        );
        id
    }

    /// Reports the variable or parameter `name` if it has a keyword that is for functions.
    pub(super) fn check_variable_storage(&mut self, name: Name, storage: Storage) {
        let keyword = match storage {
            Storage {
                is_kernel: true, ..
            } => "kernel",
            Storage {
                is_inline: true, ..
            } => "inline",
            _ => return,
        };
        self.report(&|this| {
            let message = format!(
                "only a function can be `{keyword}`, and {} is a variable",
                this.quote(name.sym)
            );
            Finding::new(name.span(), message)
        });
    }

    /// Records what reading a variable gives, and that it depends on its initialiser, which ends
    /// `span`.
    fn note_initial_value(
        &mut self,
        binding: BindingId,
        id: VariableId,
        constness: Constness,
        span: Span,
    ) {
        let name = self.syntax.bindings[binding].name;
        let is_read_only = self.program.variables[id].ty.qualifiers.is_read_only();
        let values = self
            .token_dep(self.subject)
            .or(self.uses.values)
            .or(self.dep_of_alternatives(name, span));
        let dependence = Dependence {
            values,
            types: self.program.variables[id].type_dep,
        };
        let constness = if is_read_only {
            constness
        } else {
            Constness::Variable
        };
        self.define(binding, EntityKind::Variable(id, constness), dependence);
    }

    /// Says whether an object of type `ty` has a size, and reports `name` if not.
    pub(super) fn is_sized(&mut self, name: Name, ty: Ty) -> bool {
        if !ty.is(Ty::VOID) && !self.program.types.is_incomplete(ty) {
            return true;
        }
        self.report_depending(self.record_dep(ty), &|this| {
            let why = if ty.is(Ty::VOID) {
                "which has no values"
            } else {
                "which is not defined here"
            };
            Finding::new(
                name.span(),
                format!(
                    "{} has the type {}, {why}",
                    this.quote(name.sym),
                    this.show(ty)
                ),
            )
        });
        false
    }

    /// What the members of `ty` depend on, if it is a struct or union.
    pub(super) fn record_dep(&self, ty: Ty) -> Dep {
        match self.program.types.kind(ty) {
            TypeKind::Record(id) => self.program.types.records[id].type_dep,
            _ => Dep::NONE,
        }
    }

    /// Reports `binding` if its scope already has the name.
    pub(super) fn check_is_new(&mut self, binding: BindingId) {
        let binding = self.syntax.bindings[binding];
        if let Some(earlier) = binding.earlier
            && !matches!(self.entities[earlier.0 as usize].kind, EntityKind::Unknown)
        {
            self.report_redefinition(binding.name, self.syntax.bindings[earlier].name);
        }
    }

    pub(super) fn report_redefinition(&mut self, name: Name, earlier: Name) {
        let dep = self
            .cx
            .type_dep(earlier.span())
            .or(self.cx.type_dep(name.span()));
        self.report_depending(dep, &|this| {
            Finding::new(
                name.span(),
                format!("{} is defined twice", this.quote(name.sym)),
            )
            .related(earlier.span(), "the first definition is here")
        });
    }
}
