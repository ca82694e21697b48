//! Why a kernel gets no handle, or one that does not hold for every build.

use clbake_frontend::{preprocess::is_optional_extension, symbol::sym, token::Pos, unit::Problem};

use super::Exporter;
use crate::{
    tokens::Tokens,
    typed::{Function, FunctionId, Variable},
    types::TypeKind,
};

const RUNTIME_HELP: &str = "handles and their types are fixed at compile time: give the macro a value with `define`, or several with `variants`";

impl Exporter<'_, '_> {
    fn name_pos(&self, kernel: &Function) -> Pos {
        self.cx.token(kernel.name.at).pos
    }

    /// Says whether the kernel `id` is the first of its name, and reports it if not.
    pub(super) fn is_first_definition(&mut self, id: FunctionId) -> bool {
        let kernel = &self.program.functions[id];
        let Some(first) = self.kernels.get(kernel.name.sym).checked_sub(1) else {
            self.kernels.set(kernel.name.sym, id.0 + 1);
            return true;
        };
        let first = self.name_pos(&self.program.functions[FunctionId(first)]);
        let message = format!(
            "the kernel {} is defined twice",
            self.cx.unit.quote(kernel.name.sym)
        );
        let problem = Problem::error(self.name_pos(kernel), message);
        self.cx
            .unit
            .report(problem.related([first; 2], "the first definition is here".to_owned()));
        false
    }

    pub(super) fn report_invalid_work_group_size(&mut self, kernel: &Function) {
        let name = self.cx.unit.quote(kernel.name.sym);
        let message = format!(
            "the `reqd_work_group_size` of {name} must be three positive integer constants"
        );
        let head = &self.cx.tokens[kernel.head.indices()];
        let attribute = head
            .iter()
            .find(|token| self.cx.text(token.sym).contains("reqd_work_group_size"));
        let pos = attribute.map_or(self.name_pos(kernel), |token| token.pos);
        self.cx.unit.report(Problem::error(pos, message));
    }

    /// Reports that the host cannot pass `parameter`, which is at `pos`.
    pub(super) fn report_uncallable(
        &mut self,
        kernel: &Function,
        parameter: &Variable,
        pos: Pos,
        spelling: &str,
    ) {
        let kernel = self.cx.unit.quote(kernel.name.sym);
        let subject = parameter.name.map_or("a parameter".to_owned(), |name| {
            format!("the parameter {}", self.cx.unit.quote(name.sym))
        });
        let mut ty = parameter.ty;
        if let TypeKind::Pointer(pointee) = self.types.kind(ty) {
            if self.space(ty).is_none() {
                let problem = Problem::error(
                    pos,
                    format!("{subject} of the kernel {kernel} points to private memory"),
                );
                return self
                    .cx
                    .unit
                    .report(problem.help("write `global`, `constant` or `local` before its type"));
            }
            ty = self.types.leaf(pointee);
        }
        let why = match self.types.kind(ty) {
            TypeKind::Bool | TypeKind::Named(..) | TypeKind::Atomic(..) => {
                "OpenCL C does not let a kernel take this type by value"
            }
            TypeKind::Record(_) => {
                "a struct needs a name at file scope and a layout that is known without a device: no bit-fields, opaque members or lengths that only a driver can compute"
            }
            _ => "the host has no type for it",
        };
        let spelling: String = spelling.chars().take(80).collect();
        let message = format!(
            "the kernel {kernel} gets no handle, because {subject} has the type `{spelling}`"
        );
        self.cx
            .unit
            .report(Problem::warning(pos, message).note(why.to_owned()));
    }

    pub(super) fn report_dependence(&mut self, kernel: &Function) {
        let (pos, unit) = (self.name_pos(kernel), &mut *self.cx.unit);
        let cause = unit.cause_name(self.dep);
        let start = format!(
            "the interface of the kernel {} depends on",
            unit.quote(kernel.name.sym)
        );
        let problem = if self.dep.is_runtime() {
            Problem::error(pos, format!("{start} the run-time define `{cause}`"))
                .help(RUNTIME_HELP)
                .about_runtime_define(cause)
        } else {
            let cause = if cause == unit.symbols.text(sym::SIZE_T) {
                "the size of an address".to_owned()
            } else {
                format!("the device macro `{cause}`")
            };
            Problem::warning(pos, format!("{start} {cause}"))
                .note("it was read as a typical device sees it; a device that sees other types refuses to build it".to_owned())
                .help("choose with a macro of your own, and list its values in `variants`")
        };
        unit.report(problem);
    }

    /// Reports the kernels that exist only for other values of a run-time define than its sample,
    /// or only with an extension that the typical device lacks.
    pub(super) fn report_skipped_kernels(&mut self, tokens: &Tokens) {
        let unit = &mut *self.cx.unit;
        let is_keyword = |word| tokens.spells(word, sym::KERNEL);
        let is_known = |name| self.kernels.get(name) != 0;
        let mut causes = Vec::new();
        for kernel in self
            .cx
            .output
            .untaken
            .kernels(&mut unit.symbols, &is_keyword, &is_known)
        {
            if causes.contains(&kernel.dep) {
                continue;
            }
            causes.push(kernel.dep);
            let cause = unit.cause_name(kernel.dep);
            if kernel.dep.is_runtime() && !self.reported.contains(&kernel.dep) {
                let message =
                    format!("whether this kernel exists depends on the run-time define `{cause}`");
                unit.report(
                    Problem::error(kernel.pos, message)
                        .help(RUNTIME_HELP)
                        .about_runtime_define(cause),
                );
            } else if !kernel.dep.is_runtime() && is_optional_extension(cause) {
                let subject = kernel.name.map_or("this kernel".to_owned(), |name| {
                    format!("the kernel {}", unit.quote(name))
                });
                let message = format!(
                    "{subject} gets no handle, because only devices with `{cause}` have it"
                );
                let help = format!(
                    "to call it, add `requires = [\"{cause}\"]` to the program or to one of its variants"
                );
                unit.report(Problem::warning(kernel.pos, message).help(help));
            }
        }
    }
}
