//! The functions of a guarded copy, and the work-item's struct that they share.

use std::fmt::Write;

use clbake_frontend::{AddressSpace, Std};
use clbake_lean::PushAll;

use super::STATE;
use crate::{
    bounds::guards::{CallId, Object},
    print::{Printed, Printer, Unprintable},
    tokens::Span,
    typed::{Definition, ExprId, Function, Scope, StatementId, VariableId},
    types::{Class, Ty, TypeKind},
};

const REPORT: &str = "if (clbake->fault) *clbake_report = clbake->fault;";

/// A pointer to bytes in `space`.
pub(super) fn byte_pointer(space: Option<AddressSpace>) -> String {
    space.map_or("char *".to_owned(), |space| {
        format!("__{} char *", space.name())
    })
}

impl Printer<'_, '_> {
    pub(super) fn state_struct(&mut self) {
        let guarding = self.guarding();
        let mut text = format!("\nstruct {}_state {{ uint fault;", guarding.name);
        for (index, &object) in guarding.objects.iter().enumerate() {
            let pointer = byte_pointer(Some(self.space_of(object)));
            _ = write!(text, " {pointer}start{index}; ulong bytes{index};");
        }
        self.text += &(text + " };");
    }

    /// The variable of `object`, or the kernel's parameter that points to it.
    fn variable_of(&self, object: Object) -> Option<VariableId> {
        let kernel = &self.program.functions[self.guarding().guards.calls[0].function];
        match object {
            Object::Argument(index) => Some(kernel.parameters[index as usize]),
            Object::Variable(_, id) => Some(id),
            Object::Null => None,
        }
    }

    pub(super) fn space_of(&self, object: Object) -> AddressSpace {
        let Some(variable) = self
            .variable_of(object)
            .map(|id| &self.program.variables[id])
        else {
            return AddressSpace::Global;
        };
        let ty = match (object, self.program.types.kind(variable.ty)) {
            (Object::Argument(_), TypeKind::Pointer(pointee)) => pointee,
            _ => variable.ty,
        };
        let lasts = variable.scope == Scope::File || variable.storage.is_static;
        let unwritten = if lasts {
            AddressSpace::Global
        } else {
            AddressSpace::Private
        };
        ty.qualifiers.space.unwrap_or(unwritten)
    }

    /// The statements that put `object` into the struct; none if no check needs it.
    fn registration(&self, object: Object) -> String {
        let index = self
            .guarding()
            .objects
            .iter()
            .position(|&own| own == object);
        let Some((index, id)) = index.zip(self.variable_of(object)) else {
            return String::new();
        };
        let name = self.variable_name(id);
        let (start, bytes) = match object {
            Object::Argument(index) => (name, format!("clbake_bytes{index}")),
            _ => (format!("&{name}"), format!("sizeof {name}")),
        };
        let pointer = byte_pointer(Some(self.space_of(object)));
        format!(" {STATE}->start{index} = ({pointer}){start}; {STATE}->bytes{index} = {bytes};")
    }

    /// What follows the declaration of the variable `id` inside a function.
    pub(in crate::print) fn after_declaration(&self, id: VariableId) -> String {
        match &self.guarding {
            Some(guarding) => self.registration(Object::Variable(guarding.call, id)),
            None => String::new(),
        }
    }

    /// Refuses a variable that a copy cannot have one of its own of.
    pub(in crate::print) fn check_is_copyable(&self, id: VariableId) -> Printed {
        let variable = &self.program.variables[id];
        let (lasts, qualifiers) = (
            variable.scope == Scope::File || variable.storage.is_static,
            variable.ty.qualifiers,
        );
        let is_sampler = self.program.types.kind(variable.ty) == TypeKind::Sampler;
        // Only a kernel can have it, and a kernel that another calls becomes a plain function.
        let is_kernels = matches!(
            qualifiers.space,
            Some(AddressSpace::Local | AddressSpace::Constant)
        );
        let is_in_kernel = self
            .guarding
            .as_ref()
            .is_none_or(|guarding| guarding.call == 0);
        let is_copyable = match lasts {
            true => is_sampler || (qualifiers.is_read_only() && variable.initializer.is_some()),
            false => is_in_kernel || !is_kernels,
        };
        match is_copyable && !variable.storage.is_extern {
            true => Ok(()),
            false => Err(Unprintable(variable.span)),
        }
    }

    /// The initialiser that the variable `id` gets if it must not be read without a value.
    pub(in crate::print) fn clearing(&self, id: VariableId) -> Printed<&'static str> {
        let (types, variable) = (&self.program.types, &self.program.variables[id]);
        let Some(guarding) = &self.guarding else {
            return Ok("");
        };
        let (object, cleared) = (
            Object::Variable(guarding.call, id),
            &guarding.guards.cleared,
        );
        // Copying a struct takes its unset members along, so any struct may be their source.
        let has_records = matches!(types.kind(types.leaf(variable.ty)), TypeKind::Record(_));
        let is_cleared = cleared.contains(&object)
            || (has_records
                && !cleared.is_empty()
                && self.space_of(object) == AddressSpace::Private);
        match (&variable.initializer, types.class(variable.ty)) {
            _ if !is_cleared => Ok(""),
            (Some(_), _) if has_records => Ok(""),
            // Its initialiser reads it.
            (Some(_), _) => Err(Unprintable(variable.span)),
            (None, Class::Other) => Ok(" = {}"),
            (None, _) => Ok(" = 0"),
        }
    }

    /// Writes a `return` of the copy's kernel, and says whether it is one.
    pub(in crate::print) fn kernel_return(&mut self, value: Option<ExprId>) -> Printed<bool> {
        if self
            .guarding
            .as_ref()
            .is_none_or(|guarding| guarding.call != 0)
        {
            return Ok(false);
        }
        self.text += "{ ";
        if let Some(value) = value {
            self.expression(value)?;
            self.text += "; ";
        }
        _ = write!(self.text, "{REPORT} return; }}");
        Ok(true)
    }

    pub(super) fn function_name(&self, call: CallId) -> String {
        format!("{}_call{call}", self.guarding().name)
    }

    pub(super) fn guarded_function(&mut self, call: CallId) -> Printed {
        self.guarding_mut().call = call;
        let function = &self.program.functions[self.guarding().current().function];
        let Definition::Body(body) = function.definition else {
            return Err(Unprintable(function.head));
        };
        let body = &self.program.bodies[body];
        self.guarded_head(function)?;

        let first = body.get(StatementId(0)).span.start as usize + 1;
        let pragmas = &self.cx.output.pragmas;
        self.pragmas = pragmas.partition_point(|pragma| pragma.0 < first);
        // Those that must start a block go before our own declarations.
        while pragmas
            .get(self.pragmas)
            .is_some_and(|own| own.0 == first && is_about_floats(&own.1))
        {
            self.pragmas += 1;
        }
        let mut start = self.float_pragmas(function.head);
        let head = std::mem::take(&mut self.text);
        self.body(body)?;
        let inside = std::mem::replace(&mut self.text, head);
        let inside = inside.trim_start().strip_prefix('{');
        let inside = inside.and_then(|text| text.strip_suffix('}'));
        let inside = inside.ok_or(Unprintable(function.head))?;

        start += &self.prologue(function);
        let end = if call == 0 { REPORT } else { "" };
        _ = write!(self.text, " {{{start}{inside}{end}}}");
        Ok(())
    }

    fn guarded_head(&mut self, function: &Function) -> Printed {
        let (guarding, mut parameters) = (self.guarding(), self.parameters(function)?);
        let (call, mut name) = (guarding.call, guarding.name.clone());
        if call == 0 {
            let sizes = guarding.sizes().into_iter();
            parameters.push_all(sizes.map(|index| format!("ulong clbake_bytes{index}")));
            parameters.push("__global uint *clbake_report".to_owned());
            self.text += "\n__kernel ";
            self.attributes(function)?;
        } else {
            parameters.insert(0, format!("__private struct {name}_state *{STATE}"));
            name = self.function_name(call);
            // The struct dissolves into registers only if every function is inlined.
            let has_static = self.cx.request.std >= Std::Cl12;
            self.text += if has_static { "\nstatic " } else { "\n" };
            self.text += "__attribute__((always_inline)) ";
        }
        let head = format!("{name}({})", parameters.join(", "));
        let result = if call == 0 { Ty::VOID } else { function.result };
        self.write_type(result, &head, function.head)
    }

    /// The pragmas about floats that are in force at the start of the function at `head`. Inside
    /// its braces they change nothing else.
    fn float_pragmas(&self, head: Span) -> String {
        let is_in_earlier_body = |at: usize| {
            let mut spans = self
                .program
                .bodies
                .iter()
                .map(|body| body.get(StatementId(0)).span);
            spans.any(|span| (span.start as usize) < at && at < span.end.min(head.start) as usize)
        };
        let mut text = String::new();
        for (at, pragma) in &self.cx.output.pragmas[..self.pragmas] {
            if is_about_floats(pragma) && !is_in_earlier_body(*at) {
                _ = write!(text, "\n#pragma {pragma}");
            }
        }
        text
    }

    /// What the current function starts with.
    fn prologue(&mut self, function: &Function) -> String {
        let temporaries = std::mem::take(&mut self.guarding_mut().temporaries);
        let (guarding, mut text) = (self.guarding(), String::new());
        for declaration in temporaries {
            _ = write!(text, "\n    {declaration};");
        }
        text += "\n   ";
        if guarding.call == 0 {
            let ty = format!("struct {}_state", guarding.name);
            _ = write!(
                text,
                " {ty} clbake_state = {{}}; __private {ty} *{STATE} = &clbake_state;"
            );
            for &object in &guarding.objects {
                if !matches!(object, Object::Variable(_, id) if self.program.variables[id].scope != Scope::File)
                {
                    text += &self.registration(object);
                }
            }
        }
        for &id in &function.parameters {
            text += &self.after_declaration(id);
        }
        text
    }
}

fn is_about_floats(pragma: &str) -> bool {
    pragma.contains("FP_CONTRACT") || pragma.starts_with("clang fp") || pragma.starts_with("STDC")
}
