//! Calls (C99 6.5.2.2).

use clbake_frontend::symbol::Sym;
use clbake_lean::Collect;

use super::{
    Operand, Typer,
    expression::{Category, Constness},
    function::{MOST_OVERLOADS, OverloadSet},
    overload::Choice,
};
use crate::{
    builtins::{Accepts, Checking, Overload},
    finding::{Doubt, Finding},
    tokens::Span,
    typed::{Callee, ExprKind, FunctionId},
    types::{Class, Ty, TypeKind},
};

/// `count` with `noun` in the singular or the plural.
pub(super) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

impl Typer<'_, '_> {
    /// Calls the operand that waits below `count` arguments, whose parentheses are `own`.
    pub(super) fn call(&mut self, count: u32, own: Span) -> Operand {
        let callee = self.operands[self.operands.len() - 1 - count as usize];
        let span = callee.span.to(own);
        if self.is_left_to_driver(callee) {
            // Its arguments need not be values: `enqueue_kernel` takes a function, for one.
            self.operands
                .truncate(self.operands.len() - 1 - count as usize);
            return self.unknown(span);
        }
        let arguments = self.take_values(count);
        self.pop();
        match callee.category {
            Category::BuiltInFunction(name) => {
                self.call_built_in(name, callee.span, arguments, span)
            }
            Category::Functions(set) => self.call_declared(set, callee, arguments, span),
            _ => self.refuse(span, &|this| {
                Finding::new(
                    callee.span,
                    format!("cannot call {}: it is not a function", this.show(callee.ty)),
                )
                .declared(callee.declaration)
            }),
        }
    }

    fn is_left_to_driver(&mut self, callee: Operand) -> bool {
        match callee.category {
            Category::BuiltInFunction(name) => matches!(*self.checking(name), Checking::Unchecked),
            Category::Functions(set) => {
                self.overload_sets[set as usize].functions.len() > MOST_OVERLOADS
            }
            _ => self.program.types.is_unknown(callee.ty),
        }
    }

    fn call_declared(
        &mut self,
        set: u32,
        callee: Operand,
        arguments: Vec<Operand>,
        span: Span,
    ) -> Operand {
        let OverloadSet {
            ref functions,
            is_standard,
        } = self.overload_sets[set as usize];
        let first = &self.program.functions[functions[0]];
        if functions.len() == 1 && !is_standard {
            return self.call_function(functions[0], callee.span, arguments, span);
        }
        let overload = |&id: &FunctionId| {
            let function = &self.program.functions[id];
            let parameters = function
                .parameters
                .iter()
                .map(|&id| Accepts::Value(self.program.variables[id].ty));
            Overload {
                result: function.result,
                parameters: parameters.collect_vec(),
                is_variadic: !function.is_exact,
            }
        };
        let overloads = functions.iter().map_vec(overload);
        let (name, functions) = (first.name.sym, functions.clone());
        let is_unknown =
            |accepts: &Accepts| matches!(*accepts, Accepts::Value(ty) if self.is_vague(ty));
        if arguments.iter().any(|argument| self.is_vague(argument.ty))
            || overloads
                .iter()
                .any(|overload| overload.parameters.iter().any(is_unknown))
        {
            return self.unknown(span);
        }
        match self.choose(&overloads, &arguments, &|_| true) {
            Choice::Best(index)
                if !is_standard || self.is_exact_match(&overloads[index], &arguments) =>
            {
                self.call_function(functions[index], callee.span, arguments, span)
            }
            Choice::None if !is_standard => self.refuse(span, &|this| {
                this.no_overload(name, callee.span, &overloads, &arguments)
                    .declared(callee.declaration)
            }),
            _ => self.unknown(span),
        }
    }

    /// Whether we know too little of `ty` to choose an overload by it.
    pub(super) fn is_vague(&self, ty: Ty) -> bool {
        match self.program.types.class(ty) {
            Class::Pointer(pointee) => self.program.types.is_unknown(pointee),
            class => matches!(class, Class::Unknown),
        }
    }

    fn call_function(
        &mut self,
        id: FunctionId,
        callee: Span,
        mut arguments: Vec<Operand>,
        span: Span,
    ) -> Operand {
        let function = &self.program.functions[id];
        let (name, result, count, is_exact) = (
            function.name,
            function.result.unqualified(),
            function.parameters.len(),
            function.is_exact,
        );
        if is_exact && arguments.len() != count {
            // Too many are marked at the first one too many, and too few at the closing parenthesis.
            let at = match &arguments[count.min(arguments.len())..] {
                [first, .., last] => first.span.to(last.span),
                [only] => only.span,
                [] => Span::of_token(span.end - 1),
            };
            self.report(&|this| {
                let given = arguments.len();
                let message = format!(
                    "{} takes {}, and this call gives it {given}",
                    this.quote(name.sym),
                    counted(count, "argument")
                );
                Finding::new(at, message).declared(Some(name))
            });
            return self.add(
                ExprKind::Unknown,
                result,
                callee.to(span),
                Constness::Unknown,
            );
        }
        for (index, argument) in arguments.iter_mut().enumerate().take(count) {
            let parameter = &self.program.variables[self.program.functions[id].parameters[index]];
            *argument = self.assigned(*argument, parameter.ty, parameter.name.or(Some(name)));
        }
        let kind = ExprKind::Call(Callee::Function(id), self.store(&arguments).0);
        Operand {
            declaration: Some(name),
            ..self.add(kind, result, span, Constness::Variable)
        }
    }

    fn call_built_in(
        &mut self,
        name: Sym,
        callee: Span,
        mut arguments: Vec<Operand>,
        span: Span,
    ) -> Operand {
        let result = match &*self.checking(name) {
            Checking::SameSize(result) => self.reinterpret(name, callee, *result, &arguments),
            Checking::Overloads(overloads) => {
                match self.choose_built_in(name, callee, overloads, &arguments) {
                    Some(overload) => self.apply(name, overload, &mut arguments),
                    None => Ty::UNKNOWN,
                }
            }
            Checking::Unchecked => Ty::UNKNOWN,
        };
        let (arguments, mut constness) = self.store(&arguments);
        if result.is(Ty::SIZE) && self.cx.text(name).starts_with("get_") {
            constness = Constness::Variable;
        }
        self.add(
            ExprKind::Call(Callee::BuiltIn(name), arguments),
            result,
            span,
            constness,
        )
    }

    /// Checks a call of `as_int` or its kin, and gives `result`.
    fn reinterpret(&mut self, name: Sym, callee: Span, result: Ty, arguments: &[Operand]) -> Ty {
        match *arguments {
            [operand]
                if self.program.types.is_unknown(operand.ty)
                    || self.has_size_of(operand.ty, result) => {}
            [operand] => self.report(&|this| {
                let size = this
                    .program
                    .types
                    .layout(result)
                    .map_or(0, |layout| layout.size);
                let message = format!(
                    "{} needs a value of {}, and this is {}",
                    this.quote(name),
                    counted(size as usize, "byte"),
                    this.show(operand.ty)
                );
                let is_pointer =
                    matches!(this.program.types.kind(operand.ty), TypeKind::Pointer(_));
                Finding::new(callee, message)
                    .declared(operand.declaration)
                    .doubt(
                        this.narrower(operand.ty)
                            .filter(|(scalar, _)| scalar.size() == size)
                            .map(|(_, doubt)| doubt),
                    )
                    .doubt((is_pointer && size == 4).then_some(Doubt::ShortAddresses))
            }),
            _ => self.report(&|this| {
                Finding::new(
                    callee,
                    format!(
                        "{} takes 1 argument, and this call gives it {}",
                        this.quote(name),
                        arguments.len()
                    ),
                )
            }),
        }
        result
    }

    /// Converts `arguments` for `overload` of the standard function `name`, and gives the result's
    /// type.
    fn apply(&mut self, name: Sym, overload: &Overload, arguments: &mut [Operand]) -> Ty {
        // `sqrt(2.0)` is a `float` wherever `2.0` is.
        let like_result = |argument: &&Operand| {
            self.program
                .types
                .host_scalar(argument.ty)
                .is_some_and(|scalar| Ty::scalar(scalar).is(overload.result))
        };
        let mut alike = arguments
            .iter()
            .filter(like_result)
            .map(|argument| argument.ty);
        let inherited = alike
            .next()
            .filter(|&first| self.narrower(first).is_some() && alike.all(|ty| ty.is(first)));
        let result = inherited
            .filter(|_| !self.cx.text(name).starts_with("convert_"))
            .unwrap_or(overload.result);
        for (argument, accepts) in arguments.iter_mut().zip(&overload.parameters) {
            if let Accepts::Value(ty) = *accepts {
                *argument = self.assigned(*argument, ty, None);
            }
        }
        result
    }
}
