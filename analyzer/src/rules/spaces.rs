//! Variables lie in an address space that their scope allows, and kernels return nothing.

use clbake_frontend::{AddressSpace, Std};

use super::Rules;
use crate::{
    finding::{Doubt, Finding},
    typed::{Body, Function, Item, StatementId, StatementKind, Variable},
    types::{Class, Speller, Ty, TypeKind},
};

impl Rules<'_, '_> {
    pub(super) fn check_signature(&mut self, function: &Function) {
        let (types, result) = (&self.program.types, function.result);
        if function.storage.is_kernel && !result.is(Ty::VOID) && !types.is_unknown(result) {
            let result = Speller {
                types,
                symbols: &self.cx.unit.symbols,
            }
            .quoted(result);
            let message = format!(
                "the kernel {} returns {result}, and a kernel must return `void`",
                self.cx.unit.quote(function.name.sym)
            );
            self.report(
                Finding::new(function.name.span(), message)
                    .help("write the result to a `global` buffer"),
                function.type_dep,
            );
        }
        for &id in &function.parameters {
            let parameter = &self.program.variables[id];
            if let Some(space) = parameter
                .ty
                .qualifiers
                .space
                .filter(|&space| space != AddressSpace::Private)
            {
                let help = "only what a pointer points to has an address space; add a `*`, or remove the keyword";
                let is_handle = matches!(
                    types.kind(parameter.ty),
                    TypeKind::Image(_) | TypeKind::Sampler
                );
                self.refuse(
                    parameter,
                    &format!("is a parameter, so it cannot be `{}`", space.name()),
                    help,
                    is_handle,
                );
            }
        }
    }

    pub(super) fn check_file_variable(&mut self, variable: &Variable) {
        let qualifiers = variable.ty.qualifiers;
        let has_globals = self.cx.request.std >= Std::Cl20;
        let is_sampler = matches!(self.program.types.kind(variable.ty), TypeKind::Sampler);
        match qualifiers.space {
            None if is_sampler && !qualifiers.is_const => self.refuse(
                variable,
                "is a sampler outside a function, so it must be `const` or `constant`",
                "write `const` before its type",
                true,
            ),
            _ if is_sampler => {}
            Some(AddressSpace::Constant) => self.check_constant(variable),
            None | Some(AddressSpace::Global) if has_globals => {}
            space => {
                let help = "write `constant` before its type; to write to it, pass a `global` buffer instead";
                let is_old_habit = qualifiers.is_const || space == Some(AddressSpace::Global);
                self.refuse(
                    variable,
                    "is outside a function, so it must be `constant`",
                    help,
                    is_old_habit,
                );
            }
        }
    }

    pub(super) fn check_block_variables(&mut self, function: &Function, body: &Body) {
        let mut next_outermost = StatementId(1);
        for (index, statement) in (0..).zip(&body.statements) {
            let is_outermost = index == next_outermost.0;
            if is_outermost {
                next_outermost = statement.next;
            }
            let (items, is_outermost) = match &statement.kind {
                StatementKind::Declaration(items) => (items, is_outermost),
                StatementKind::For(header) => match &header.start {
                    StatementKind::Declaration(items) => (items, false),
                    _ => continue,
                },
                _ => continue,
            };
            for item in items {
                if let Item::Variable(id) = *item {
                    self.check_block_variable(
                        &self.program.variables[id],
                        function.storage.is_kernel && is_outermost,
                    );
                }
            }
        }
    }

    fn check_block_variable(&mut self, variable: &Variable, is_at_top_of_kernel: bool) {
        let lasts = variable.storage.is_static || variable.storage.is_extern;
        match variable.ty.qualifiers.space {
            _ if variable.storage.is_static && self.cx.request.std < Std::Cl20 => {
                self.refuse(
                    variable,
                    "is inside a function, so it cannot be `static` before OpenCL C 2.0",
                    "move it out of the function",
                    true,
                );
            }
            Some(AddressSpace::Global) if !lasts => {
                self.refuse(
                    variable,
                    "is inside a function, so it cannot be `global`",
                    "to point into a buffer, add a `*`",
                    false,
                );
            }
            Some(AddressSpace::Local) if variable.initializer.is_some() => {
                self.refuse(
                    variable,
                    "is `local`, so it cannot have an initialiser",
                    "assign to it, and then call `barrier`",
                    false,
                );
            }
            Some(AddressSpace::Constant) if variable.initializer.is_none() => {
                self.check_constant(variable)
            }
            Some(space @ (AddressSpace::Local | AddressSpace::Constant))
                if !lasts && !is_at_top_of_kernel =>
            {
                let why = format!(
                    "is `{}`, so it must be in the outermost block of a kernel",
                    space.name()
                );
                self.refuse(
                    variable,
                    &why,
                    "declare it there, and pass a pointer to it",
                    true,
                );
            }
            _ if matches!(self.program.types.kind(variable.ty), TypeKind::Image(_)) => {
                self.refuse(
                    variable,
                    "is an image, which only a parameter can be",
                    "use the parameter itself",
                    true,
                );
            }
            _ => {}
        }
    }

    fn check_constant(&mut self, variable: &Variable) {
        if variable.initializer.is_none() && !variable.storage.is_extern {
            self.refuse(
                variable,
                "is `constant`, so it needs an initialiser",
                "give it one, or pass a `constant` buffer instead",
                false,
            );
        }
    }

    /// Reports that `variable` is as `why` says.
    fn refuse(&mut self, variable: &Variable, why: &str, help: &str, older_compilers_accept: bool) {
        let types = &self.program.types;
        // An unknown type may bring an address space with it.
        if matches!(types.class(types.leaf(variable.ty)), Class::Unknown) {
            return;
        }
        let (span, name) = variable
            .name
            .map_or((variable.span, "this".to_owned()), |name| {
                (name.span(), self.cx.unit.quote(name.sym))
            });
        let finding = Finding::new(span, format!("{name} {why}"))
            .help(help)
            .doubt(older_compilers_accept.then_some(Doubt::OlderCompilers));
        self.report(finding, variable.type_dep);
    }
}
