//! Declarations and definitions of functions (C99 6.7.5.3 and 6.9.1).

use clbake_frontend::{Scalar, preprocess::SkippedDeclarations, token::Dep};
use clbake_lean::{Collect, PushAll};

use super::{Dependence, EntityKind, Typer, expression::Constness, type_name::Attributed};
use crate::{
    builtins,
    finding::Finding,
    syntax::{self, AttributeKind, Declared, Derivation, Parameter, Parameters, Specifiers},
    tokens::{Name, Span},
    typed::{Definition, Function, FunctionId, Scope, Variable, VariableId, WorkGroupSize},
    types::{Ty, TypeKind},
};

/// The calls of a name with more overloads are left to the driver, which keeps them linear.
pub(super) const MOST_OVERLOADS: usize = 512;

/// The functions that share a name.
pub(super) struct OverloadSet {
    /// The latest declaration of each.
    pub functions: Vec<FunctionId>,
    /// Whether standard functions have the name too. Some drivers then let them compete.
    pub is_standard: bool,
}

impl Typer<'_, '_> {
    pub(super) fn function(
        &mut self,
        specifiers: &Specifiers,
        base: Attributed,
        declared: &Declared,
        parameters: &Parameters,
    ) -> FunctionId {
        let id = self.signature(specifiers, base, declared, parameters);
        self.add_overload(id, declared);
        if let syntax::Definition::Body(body) = declared.definition {
            self.function = Some(id);
            self.program.functions[id].definition = Definition::Body(self.body(body));
            self.function = None;
        }
        id
    }

    fn signature(
        &mut self,
        specifiers: &Specifiers,
        base: Attributed,
        declared: &Declared,
        parameters: &Parameters,
    ) -> FunctionId {
        let (name, declarator) = (
            self.syntax.bindings[declared.binding].name,
            &declared.declarator,
        );
        let Attributed {
            ty: mut result,
            effects,
        } = self.declarator(base, declarator, 1);
        if matches!(
            self.program.types.kind(result),
            TypeKind::Array(..) | TypeKind::Function
        ) {
            self.report(&|this| {
                Finding::new(
                    name.span(),
                    format!(
                        "{} cannot return an array or a function",
                        this.quote(name.sym)
                    ),
                )
            });
            result = Ty::UNKNOWN;
        }
        self.check_function_name(name);
        let has_body = !matches!(declared.definition, syntax::Definition::None);
        let mut variables = Vec::new();
        for parameter in &parameters.list {
            variables.push_all(self.parameter(parameter, parameters.list.len() == 1, has_body));
        }
        let dependence = self.dependence(declared.span());
        let attributes = specifiers.attributes.iter().chain(&declarator.attributes);
        let others = attributes.filter(|attribute| matches!(attribute.kind, AttributeKind::Other));
        let function = Function {
            name,
            head: specifiers.span.to(declarator.span),
            earlier: None,
            result,
            parameters: variables,
            is_exact: parameters.is_exact,
            storage: specifiers.storage,
            is_overloadable: effects.is_overloadable,
            work_group_size: effects.work_group_size,
            other_attributes: others.map_vec(|attribute| attribute.span),
            dep: dependence.values,
            type_dep: dependence.types,
            definition: if has_body {
                Definition::Unread
            } else {
                Definition::Absent
            },
        };
        FunctionId::push(&mut self.program.functions, function)
    }

    /// Reports a function that has the name of a vector type which every device has.
    fn check_function_name(&mut self, name: Name) {
        if let Some(TypeKind::Vector(scalar, _)) =
            builtins::type_named(self.cx.text(name.sym), name.sym)
            && !matches!(scalar, Scalar::Half | Scalar::Double)
            && self.function.is_none()
        {
            self.report(&|this| {
                let message = format!(
                    "{} is a type, so it cannot name a function",
                    this.quote(name.sym)
                );
                Finding::new(name.span(), message)
            });
        }
    }

    /// Declares a parameter, unless it is the `void` of an empty list.
    fn parameter(
        &mut self,
        parameter: &Parameter,
        is_alone: bool,
        has_body: bool,
    ) -> Option<VariableId> {
        let syntax::TypeName {
            specifiers,
            declarator,
        } = &parameter.type_name;
        let outer = std::mem::take(&mut self.uses);
        let mut ty = self.parameter_type(specifiers, declarator);
        let (span, name) = (parameter.type_name.span(), declarator.name);
        let type_dep = self.cx.declared_type_dep(span).or(self.uses.types);
        self.uses.add(outer);
        let storage = specifiers.storage;
        match name {
            None if is_alone && ty.is(Ty::VOID) => return None,
            Some(name) if (has_body || ty.is(Ty::VOID)) && !self.is_sized(name, ty) => {
                ty = Ty::UNKNOWN
            }
            Some(name) if storage.is_static || storage.is_extern || storage.is_typedef => self
                .report(&|this| {
                    let name = this.quote(name.sym);
                    Finding::new(
                        span,
                        format!("the parameter {name} cannot be `static`, `extern` or a typedef"),
                    )
                }),
            Some(name) => self.check_variable_storage(name, storage),
            None if storage.is_kernel => self.report(&|_| {
                Finding::new(
                    span,
                    "only a function can be `kernel`, and this is a parameter",
                )
            }),
            None => {}
        }
        let variable = Variable {
            name,
            span,
            type_at: specifiers.base_at,
            ty,
            scope: Scope::Parameter,
            storage: specifiers.storage,
            aligned: None,
            initializer: None,
            type_dep,
        };
        let id = VariableId::push(&mut self.program.variables, variable);
        if let Some(binding) = parameter.binding {
            self.check_is_new(binding);
            self.define(
                binding,
                EntityKind::Variable(id, Constness::Variable),
                Dependence {
                    values: Dep::NONE,
                    types: type_dep,
                },
            );
        }
        Some(id)
    }

    /// The type of a parameter, with an array turned into a pointer.
    fn parameter_type(&mut self, specifiers: &Specifiers, declarator: &syntax::Declarator) -> Ty {
        let base = self.specifiers(specifiers);
        if let Some(&Derivation::Array(length, brackets)) = declarator.derivations.first() {
            let before = self.uses;
            if let Some(length) = length {
                self.length(length);
                self.hide_from_host(Span {
                    start: brackets.start + 1,
                    ..brackets
                });
            }
            self.uses = before;
            let element = self.declarator(base, declarator, 1).ty;
            return self.program.types.pointer_to(element);
        }
        let ty = self.declarator(base, declarator, 0).ty;
        match self.program.types.kind(ty) {
            TypeKind::Array(element, _) => self.program.types.pointer_to(element),
            _ => ty,
        }
    }

    /// Makes the function `id` one of those that its name stands for.
    fn add_overload(&mut self, id: FunctionId, declared: &Declared) {
        let earlier = self.syntax.bindings[declared.binding]
            .earlier
            .map(|earlier| self.entities[earlier.0 as usize]);
        let set = match earlier.map(|earlier| earlier.kind) {
            Some(EntityKind::Functions(set)) => set as usize,
            _ => {
                self.check_is_new(declared.binding);
                let is_standard =
                    builtins::is_value(self.cx.text(self.program.functions[id].name.sym));
                self.overload_sets.push(OverloadSet {
                    functions: Vec::new(),
                    is_standard,
                });
                self.overload_sets.len() - 1
            }
        };
        let overloads = &self.overload_sets[set].functions;
        match overloads
            .iter()
            .take(MOST_OVERLOADS)
            .position(|&other| self.is_same_function(id, other))
        {
            Some(index) => {
                let other = std::mem::replace(&mut self.overload_sets[set].functions[index], id);
                self.check_redeclaration(id, other, self.overload_sets[set].is_standard);
                self.inherit(id, other);
            }
            None => self.overload_sets[set].functions.push(id),
        }
        self.note_skipped_definitions(id);
        let types = earlier.map_or(Dep::NONE, |earlier| earlier.dependence.types);
        let types = types.or(self.program.functions[id].type_dep);
        self.define(
            declared.binding,
            EntityKind::Functions(set as u32),
            Dependence {
                values: Dep::NONE,
                types,
            },
        );
    }

    /// Whether two declarations of one name are of one function, as opposed to two overloads.
    fn is_same_function(&self, ours: FunctionId, theirs: FunctionId) -> bool {
        let [ours, theirs] = [ours, theirs].map(|id| &self.program.functions[id]);
        let ty = |&parameter: &VariableId| self.program.variables[parameter].ty.unqualified();
        (!ours.is_overloadable && !theirs.is_overloadable)
            || ours
                .parameters
                .iter()
                .map(ty)
                .eq(theirs.parameters.iter().map(ty))
    }

    fn check_redeclaration(&mut self, id: FunctionId, earlier: FunctionId, is_standard: bool) {
        let [ours, theirs] = [id, earlier].map(|id| &self.program.functions[id]);
        let (name, earlier_name, dep) = (ours.name, theirs.name, theirs.type_dep);
        let is_twice =
            ours.definition != Definition::Absent && theirs.definition != Definition::Absent;
        // GNU lets `extern inline` be defined again, and some drivers make a standard name
        // overloadable. A kernel that is defined twice is the interface's to report.
        if (theirs.storage.is_extern && theirs.storage.is_inline)
            || is_standard
            || (is_twice && ours.storage.is_kernel && theirs.storage.is_kernel)
        {
            return;
        }
        if is_twice {
            self.uses.types = self.uses.types.or(dep);
            self.report_redefinition(name, earlier_name);
        } else if let Some(difference) = self.difference(ours, theirs) {
            self.report_depending(dep, &|this| {
                Finding::new(
                    name.span(),
                    format!("this declaration of {} {difference}", this.quote(name.sym)),
                )
                .related(earlier_name.span(), "the earlier one is here")
            });
        }
    }

    /// Gives the declaration `id` what the `earlier` one of the same function says.
    fn inherit(&mut self, id: FunctionId, earlier: FunctionId) {
        let theirs = &self.program.functions[earlier];
        let (start, is_kernel, size, dep) = (
            theirs.head.start,
            theirs.storage.is_kernel,
            theirs.work_group_size,
            theirs.dep,
        );
        let ours = &mut self.program.functions[id];
        ours.earlier = Some(self.cx.token(start).pos);
        ours.storage.is_kernel |= is_kernel;
        ours.dep = ours.dep.or(dep);
        if ours.work_group_size == WorkGroupSize::Any {
            ours.work_group_size = size;
        }
    }

    /// How the signature of `ours` differs from that of `theirs`, if it surely does.
    fn difference(&self, ours: &Function, theirs: &Function) -> Option<String> {
        let differs = |ours: Ty, theirs: Ty, what: &str| {
            let found = self.program.types.surely_differ(ours, theirs);
            found.then(|| {
                format!(
                    "{what} {}, and an earlier one {}",
                    self.show(ours),
                    self.show(theirs)
                )
            })
        };
        let mut found = differs(ours.result, theirs.result, "returns");
        let counts = [ours, theirs].map(|function| function.parameters.len());
        if ours.is_exact
            && theirs.is_exact
            && counts[0] != counts[1]
            && counts[0].min(counts[1]) > 0
        {
            found = Some(format!(
                "has {}, and an earlier one {}",
                super::call::counted(counts[0], "parameter"),
                counts[1]
            ));
        }
        for (number, (&ours, &theirs)) in (1..).zip(ours.parameters.iter().zip(&theirs.parameters))
        {
            let [ours, theirs] = [ours, theirs].map(|id| self.program.variables[id].ty);
            found = found
                .or_else(|| differs(ours, theirs, &format!("gives parameter {number} the type")));
        }
        found
    }

    /// Makes a kernel depend on the branch around it, if other builds have another or none.
    fn note_skipped_definitions(&mut self, id: FunctionId) {
        let function = &self.program.functions[id];
        if !function.storage.is_kernel || function.definition == Definition::Absent {
            return;
        }
        let (name, head) = (function.name, function.head);
        let region = self.cx.region(head.end - 1);
        let dep = match self.compare_with_skipped(name, head) {
            SkippedDeclarations::Different => region,
            // A device may lack a kernel, but a value of a run-time define may not.
            SkippedDeclarations::None if region.is_runtime() => region,
            _ => Dep::NONE,
        };
        self.program.functions[id].dep = self.program.functions[id].dep.or(dep);
    }
}
