//! Makes sure that the tree is the code that every driver compiles, and holds nothing that the
//! analysis would walk past.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use clbake_frontend::{
    Check, DefineValue,
    symbol::{Sym, sym},
    token::{Dep, Kind, Token},
};
use clbake_lean::{Collect, PushAll};

use super::{Analyzed, Refusal, source::Source};
use crate::{
    builtins,
    tokens::Span,
    typed::{
        Body, Definition, ExprId, ExprKind, Function, FunctionId, Initializer, InitializerItem,
        Item, Program, StatementId, StatementKind, WorkGroupSize,
    },
};

/// How the compiler options start that change nothing which a proof relies on.
const HARMLESS_OPTIONS: &[&str] = &["-cl-", "-w", "-W", "-g", "-O"];
/// How the attributes end that only advise the compiler.
const HARMLESS_ATTRIBUTES: &[&str] = &[
    "_hint",
    "inline",
    "unused",
    "used",
    "sub_group_size",
    "nosvm",
    "fallthrough",
];
/// Those that the tree reflects.
const FOLLOWED_ATTRIBUTES: &[&str] = &[
    "aligned",
    "packed",
    "overloadable",
    "reqd_work_group_size",
    "ext_vector_type",
];
/// How the pragmas start that change no value but that of a float.
const HARMLESS_PRAGMAS: &[&str] = &[
    "OPENCL",
    "unroll",
    "nounroll",
    "STDC",
    "GCC diagnostic",
    "clang diagnostic",
    "clang fp",
    "message",
    "warning",
];

/// How the names start that drivers' headers define, and that do not count as device macros.
const DRIVER_MACROS: &[&str] = &[
    "LLVM_",
    "CLANG_",
    "CLK_",
    "_CL_",
    "_CLC_",
    "__CLC",
    "__AVX",
    "__SSE",
    "__ARM",
    "__IBM",
    "__COUNTER__",
];

pub(super) struct Certainty<'a> {
    cx: &'a Source<'a>,
    program: &'a Program,
    /// What other builds have before the token with each index, if that is whole declarations.
    skipped: Vec<(usize, Option<Vec<Sym>>)>,
    /// The functions that other builds may declare differently, with a place where they do.
    elsewhere: Vec<(Sym, usize)>,
    /// For each function, whether it has been found certain.
    checked: Vec<AtomicBool>,
}

impl<'a> Certainty<'a> {
    pub fn new(
        cx: &'a Source<'a>,
        program: &'a Program,
        skipped: Vec<(usize, Option<Vec<Sym>>)>,
    ) -> Self {
        let mut elsewhere = Vec::new();
        for (at, names) in &skipped {
            let is_in_function = definitions(program)
                .any(|own| (own.start as usize + 1..own.end as usize).contains(at));
            if !is_in_function {
                elsewhere.push_all(names.iter().flatten().map(|&name| (name, *at)));
            }
        }
        Self {
            cx,
            program,
            skipped,
            elsewhere,
            checked: program.functions.iter().map_vec(|_| AtomicBool::new(false)),
        }
    }

    /// Checks all but the functions that are defined. A refusal without a span is about `kernel`.
    pub fn check_program(&self, kernel: Span) -> Analyzed {
        let (request, output) = (self.cx.request, &self.cx.output);
        let refuse = |text: String| Err(Refusal::new(kernel, text));
        let is_text = |define: &&clbake_frontend::RuntimeDefine| {
            matches!(define.sample, DefineValue::Text(_))
        };
        if let Some(define) = request.runtime_defines.iter().find(is_text) {
            return refuse(format!(
                "is in a program with the `text` define `{}`, which may hold any code",
                define.name
            ));
        }
        if self.cx.check == Check::Interface {
            return refuse("is not read, because of `check = \"interface\"`".to_owned());
        }
        let is_harmless =
            |text: &str, starts: &[&str]| starts.iter().any(|start| text.starts_with(start));
        let mut options = request.options.iter();
        if let Some(option) = options.find(|word| {
            !is_harmless(word, HARMLESS_OPTIONS)
                || word.contains(',')
                || word.starts_with("-cl-ext")
        }) {
            return refuse(format!(
                "is built with the option `{option}`, whose effect only the driver knows"
            ));
        }
        if let Some((_, pragma)) = output
            .pragmas
            .iter()
            .find(|pragma| !is_harmless(&pragma.1, HARMLESS_PRAGMAS))
        {
            return refuse(format!(
                "is in a program with `#pragma {pragma}`, whose effect only the driver knows"
            ));
        }
        if let Some(span) = self.program.unread {
            return Err(Refusal::new(
                span,
                "has code that only the driver understands",
            ));
        }
        if let Some(&(at, _, dep)) = output.packs.iter().find(|pack| pack.2.is_some()) {
            return Err(self.dependence(at.min(self.cx.tokens.len() - 1), dep));
        }
        // Drivers define many built-ins as macros, each others.
        let is_drivers = |name: &&str| builtins::is_value(name) || is_harmless(name, DRIVER_MACROS);
        if let Some(name) = output
            .undefined_names
            .iter()
            .map(|&name| self.cx.text(name))
            .find(is_drivers)
        {
            return refuse(format!(
                "is in a program that depends on the macro `{name}`, which differs between drivers"
            ));
        }
        // What is inside a definition can change no other, unless it defines a struct in its head.
        let mut start = 0;
        for own in definitions(self.program) {
            self.check_tokens(
                Span {
                    start,
                    end: own.start,
                },
                &|_| false,
            )?;
            let mut head = self.cx.tokens[own.indices()]
                .iter()
                .take_while(|token| !token.is(sym::L_PAREN));
            start = if head.any(|token| token.is(sym::L_BRACE)) {
                own.start
            } else {
                own.end
            };
        }
        let end = self
            .cx
            .tokens
            .iter()
            .skip(start as usize)
            .position(|token| token.is_end());
        let end = start + end.unwrap_or(0) as u32;
        // Nothing that only some builds have after the last token can change what comes before.
        self.check_tokens(Span { start, end }, &|_| false)
    }

    pub fn check_function(&self, id: FunctionId) -> Analyzed {
        let function = &self.program.functions[id];
        let is_checked = &self.checked[id.0 as usize];
        let (Definition::Body(body), false) = (function.definition, is_checked.load(Relaxed))
        else {
            return Ok(());
        };
        let body = &self.program.bodies[body];
        let whole = function.head.to(body.get(StatementId(0)).span);
        let has_samples = self.cx.tokens[whole.indices()]
            .iter()
            .any(|token| token.has(Token::SAMPLE));
        let operands = if has_samples {
            self.literal_operands(body)
        } else {
            Vec::new()
        };
        self.check_tokens(whole, &|index| operands.contains(&index))?;
        for (token, next) in self.cx.tokens[whole.indices()]
            .iter()
            .zip(&self.cx.tokens[whole.start as usize + 1..])
        {
            let mut others = self
                .elsewhere
                .iter()
                .filter(|_| next.is(sym::L_PAREN) && token.is_identifier());
            if let Some(&(name, at)) = others.find(|other| token.is(other.0)) {
                let name = self.cx.text(name);
                let text = format!("follows a branch in which other builds may declare `{name}`");
                let mut refusal = Refusal::new(Span::of_token(at as u32), text);
                refusal.is_about_define = self.cx.tokens[at].dep.is_runtime();
                return Err(refusal);
            }
        }
        check_statements(body)?;
        check_head(function)?;
        is_checked.store(true, Relaxed);
        Ok(())
    }

    /// `is_operand` says of a token's index whether it is a literal that is evaluated as the kernel
    /// runs. There, and only there, the value of a run-time define can be left to the launch.
    fn check_tokens(&self, span: Span, is_operand: &dyn Fn(u32) -> bool) -> Analyzed {
        let indices = span.indices();
        let mut doubts = self.cx.output.doubtful_macros.iter();
        if let Some(&(at, dep)) = doubts.find(|doubt| indices.contains(&doubt.0)) {
            return Err(self.dependence(at, dep));
        }
        let mut regions = self.cx.output.regions.iter().peekable();
        while let Some(&(start, dep)) = regions.next() {
            let end = regions
                .peek()
                .map_or(usize::MAX, |next| next.0)
                .min(indices.end);
            let start = start.max(indices.start);
            if dep.is_some() && start < end {
                return Err(self.dependence(start, dep));
            }
        }
        let mut depth = 0;
        for (index, token) in indices.clone().zip(&self.cx.tokens[indices]) {
            let is_harmless_gap =
                || token.has(Token::SEAM) && depth == 0 && self.follows_declarations(index);
            if token.dep.is_some()
                && !is_harmless_gap()
                && !(self.is_plain_sample(token) && is_operand(index as u32))
            {
                return Err(self.dependence(index, token.dep));
            }
            match token.sym {
                sym::L_PAREN | sym::L_BRACE => depth += 1,
                sym::R_PAREN | sym::R_BRACE => depth -= 1,
                _ => {}
            }
            if token.is(sym::ATTRIBUTE) {
                self.check_attribute(index)?;
            } else if matches!(token.sym, sym::SIZEOF | sym::ALIGNOF | sym::TYPEOF) {
                self.check_measured(index)?;
            } else if token.is(sym::ASM) {
                return Err(Refusal::new(
                    Span::of_token(index as u32),
                    "has inline assembly",
                ));
            }
        }
        Ok(())
    }

    /// Whether a declaration ends just before the token at `index`, in this build and all others.
    fn follows_declarations(&self, index: usize) -> bool {
        let ends_here = |own: Span| own.end as usize == index;
        let ends = index == 0
            || self.cx.tokens[index - 1].is(sym::SEMICOLON)
            || definitions(self.program).any(ends_here);
        ends && self
            .skipped
            .iter()
            .all(|(at, names)| *at != index || names.is_some())
    }

    /// Whether `token` is the whole value of a run-time define.
    fn is_plain_sample(&self, token: &Token) -> bool {
        let is_value = |define: &clbake_frontend::RuntimeDefine| match &define.sample {
            DefineValue::Number(number) => {
                define.name == self.cx.cause_name(token.dep)
                    && number.to_string() == self.cx.text(token.sym)
            }
            _ => false,
        };
        token.has(Token::SAMPLE)
            && !token.has(Token::SEAM)
            && token.kind == Kind::Number
            && token.dep.is_runtime()
            && self.cx.request.runtime_defines.iter().any(is_value)
    }

    /// Refuses the size or type of `1.0` or `1LL`, which differ between devices. The operator is the
    /// token `start`.
    fn check_measured(&self, start: usize) -> Analyzed {
        let mut depth = 0;
        for token in &self.cx.tokens[start + 1..] {
            let text = self.cx.text(token.sym);
            if token.kind == Kind::Number
                && ["ll", "LL", ".", "e", "E", "p", "P"]
                    .iter()
                    .any(|part| text.contains(part))
            {
                let text =
                    format!("asks for the size or type of `{text}`, which differs between devices");
                return Err(Refusal::new(Span::of_token(start as u32), text));
            }
            depth += i32::from(token.is(sym::L_PAREN)) - i32::from(token.is(sym::R_PAREN));
            if depth <= 0 && !matches!(token.sym, sym::MINUS | sym::PLUS) {
                break;
            }
        }
        Ok(())
    }

    /// Checks the names in the `__attribute__((...))` that starts at the token `start`.
    fn check_attribute(&self, start: usize) -> Analyzed {
        let mut depth = 0;
        for (index, token) in self.cx.tokens.iter().enumerate().skip(start + 1) {
            let name = self.cx.text(token.sym).trim_matches('_');
            match (token.sym, depth) {
                (sym::L_PAREN, _) => depth += 1,
                (sym::R_PAREN, 2..) => depth -= 1,
                (_, 0 | 1) => break,
                (sym::COMMA, _) | (_, 3..) => {}
                _ if FOLLOWED_ATTRIBUTES.contains(&name)
                    || HARMLESS_ATTRIBUTES.iter().any(|end| name.ends_with(end)) => {}
                _ => {
                    let text =
                        format!("has the attribute `{name}`, whose effect only the driver knows");
                    return Err(Refusal::new(Span::of_token(index as u32), text));
                }
            }
        }
        Ok(())
    }

    fn dependence(&self, at: usize, dep: Dep) -> Box<Refusal> {
        let name = self.cx.cause_name(dep);
        let text = match dep.is_runtime() {
            true => format!(
                "depends on the run-time define `{name}` for more than a number to compute with"
            ),
            false => {
                format!("depends on the device macro `{name}`, so a device may compile other code")
            }
        };
        let mut refusal = Refusal::new(Span::of_token(at as u32), text);
        refusal.is_about_define = dep.is_runtime();
        refusal
    }

    /// The tokens of the literals that the statements of `body` evaluate.
    fn literal_operands(&self, body: &Body) -> Vec<u32> {
        let program = self.program;
        let values = |items: &Initializer| {
            items
                .iter()
                .filter_map(|item| match *item {
                    InitializerItem::Value(id) => Some(id),
                    _ => None,
                })
                .collect_vec()
        };
        let mut kinds = body.statements.iter().map_vec(|statement| &statement.kind);
        let mut pending: Vec<ExprId> = Vec::new();
        while let Some(kind) = kinds.pop() {
            match kind {
                StatementKind::Declaration(items) => {
                    for &item in items {
                        if let Item::Variable(id) = item {
                            pending.push_all(
                                program.variables[id].initializer.iter().flat_map(values),
                            );
                        }
                    }
                }
                StatementKind::For(header) => {
                    kinds.push(&header.start);
                    pending.push_all(header.condition.into_iter().chain(header.step));
                }
                &(StatementKind::Expression(id)
                | StatementKind::If(id)
                | StatementKind::While(id)
                | StatementKind::Do(id)
                | StatementKind::Switch(id)
                | StatementKind::Return(Some(id))) => pending.push(id),
                _ => {}
            }
        }
        let mut tokens = Vec::new();
        while let Some(id) = pending.pop() {
            let expression = program.expressions[id];
            match expression.kind {
                ExprKind::Constant(..) => {
                    let is_parenthesis = |&index: &usize| {
                        matches!(self.cx.tokens[index].sym, sym::L_PAREN | sym::R_PAREN)
                    };
                    let mut own = expression
                        .span
                        .indices()
                        .filter(|index| !is_parenthesis(index));
                    if let (Some(only), None) = (own.next(), own.next()) {
                        tokens.push(only as u32);
                    }
                }
                ExprKind::Dereference(inner)
                | ExprKind::Member { base: inner, .. }
                | ExprKind::Swizzle { base: inner, .. }
                | ExprKind::Load(inner)
                | ExprKind::Decay(inner)
                | ExprKind::Convert(inner)
                | ExprKind::Cast(inner)
                | ExprKind::AddressOf(inner)
                | ExprKind::Unary(_, inner)
                | ExprKind::Step { place: inner, .. } => pending.push(inner),
                ExprKind::Index {
                    base: left,
                    index: right,
                }
                | ExprKind::Binary(_, left, right)
                | ExprKind::Assign {
                    place: left,
                    value: right,
                    ..
                } => pending.push_all([left, right]),
                ExprKind::Conditional { condition, yes, no } => {
                    pending.push_all([condition, yes, no])
                }
                ExprKind::Call(_, run) | ExprKind::VectorLiteral(run) => {
                    pending.extend(program.arguments(run))
                }
                ExprKind::CompoundLiteral(id) => {
                    pending.push_all(values(&program.initializers[id]))
                }
                _ => {}
            }
        }
        tokens
    }
}

/// The tokens of each function that is defined, in order.
fn definitions(program: &Program) -> impl Iterator<Item = Span> {
    program.items.iter().filter_map(|&item| {
        let Item::Function(id) = item else {
            return None;
        };
        let function = &program.functions[id];
        let Definition::Body(body) = function.definition else {
            return None;
        };
        Some(
            function
                .head
                .to(program.bodies[body].get(StatementId(0)).span),
        )
    })
}

fn check_head(function: &Function) -> Analyzed {
    match function.work_group_size {
        WorkGroupSize::Any | WorkGroupSize::Fixed(_) => Ok(()),
        _ => {
            let mut refusal = Refusal::new(
                function.name.span(),
                "requires a work-group size that is not a constant",
            );
            refusal.is_about_define = function.work_group_size == WorkGroupSize::ChosenAtLoad;
            Err(refusal)
        }
    }
}

/// Refuses jumps into the middle of a statement, which could lead to code that seems unreachable.
fn check_statements(body: &Body) -> Analyzed {
    let is_label = |id: StatementId| {
        matches!(
            body.get(id).kind,
            StatementKind::Case(_) | StatementKind::Default
        )
    };
    let mut expected = Vec::new();
    for (index, statement) in (0..).zip(&body.statements) {
        let (id, inner) = (StatementId(index), StatementId(index + 1));
        let text = match statement.kind {
            StatementKind::Switch(_) if matches!(body.get(inner).kind, StatementKind::Block) => {
                expected.push_all(body.inside(inner).into_iter().filter(|&id| is_label(id)));
                continue;
            }
            StatementKind::Case(_) | StatementKind::Default if !expected.contains(&id) => {
                "has a label of a `switch` inside another statement"
            }
            StatementKind::Case(_) | StatementKind::Default => {
                expected.push_all((inner != statement.next).then_some(inner));
                continue;
            }
            StatementKind::Goto(_) => "uses `goto`",
            StatementKind::Unknown => "has code that only the driver understands",
            _ => continue,
        };
        return Err(Refusal::new(statement.span, text));
    }
    Ok(())
}
