//! Prints the guarded copies of kernels: the same code, with the checks that [`Guards`] lists.
//!
//! The text stands before the user's own in the flat source, so it is whole in itself and every
//! name in it is new. Each call that the analysis has followed gets a function of its own.
//!
//! A work-item keeps one struct, which all its functions share. That has the start and the size of
//! each object that a check needs, and the number of the last check that failed. The number goes to
//! the host only when the kernel returns: a store to global memory beside each check would keep
//! the compiler from moving loads.

mod access;
mod arithmetic;
mod function;
mod sequence;

use std::fmt::Write;

use clbake_interface::proof::GuardedCopy;
use clbake_lean::{Collect, Order, PushAll};

use super::{Printed, Printer, Unprintable};
use crate::{
    bounds::guards::{Call, CallId, CheckKind, Guards, Object},
    context::Context,
    tokens::Span,
    typed::{Callee, ExprKind, FunctionId, Item, Program, VariableId},
    types::{Class, RecordId},
};

/// The pointer to the work-item's struct.
const STATE: &str = "clbake";

/// No warning about a copy is of use, and `-Werror` would make one fail the build.
const QUIET: &str = "#ifdef __clang__\n#pragma clang diagnostic push\n\
                     #pragma clang diagnostic ignored \"-Weverything\"\n#endif\n";
const LOUD: &str = "#ifdef __clang__\n#pragma clang diagnostic pop\n#endif\n";

/// The text that holds `copies`; and for each, how to launch it or what cannot be printed.
pub(crate) fn print(
    cx: &Context<'_, '_>,
    program: &Program,
    copies: &[(FunctionId, &Guards)],
) -> (String, Vec<Result<GuardedCopy, Span>>) {
    let effects = effects(cx, program);
    let text_with = |hash: u64| {
        let mut printer = Printer::new(cx, program);
        printer.prefix = format!("{}{hash:016x}_", GuardedCopy::PREFIX);
        printer.all_copies(copies, &effects)
    };
    text_with(hash_of(&text_with(0).0))
}

/// FNV-1a, which unlike the standard hasher is the same in every version of Rust.
fn hash_of(text: &str) -> u64 {
    text.bytes().fold(0xcbf2_9ce4_8422_2325, |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
    })
}

/// The first token of each expression that does more than give a value, in order.
fn effects(cx: &Context<'_, '_>, program: &Program) -> Vec<u32> {
    let is_number = |ty| {
        matches!(
            program.types.class(ty),
            Class::Number(_) | Class::Vector(..)
        )
    };
    let mut starts = Vec::new();
    for expression in &program.expressions {
        let has_effect = match expression.kind {
            ExprKind::Call(Callee::BuiltIn(name), arguments) => {
                let mut arguments = program.arguments(arguments).iter();
                !is_number(expression.ty)
                    || !arguments.all(|&id| is_number(program.expressions[id].ty))
                    || ["work_group_", "sub_group_"]
                        .iter()
                        .any(|start| cx.text(name).starts_with(start))
            }
            ExprKind::Call(..) | ExprKind::Assign { .. } | ExprKind::Step { .. } => true,
            _ => false,
        };
        starts.push_all(has_effect.then_some(expression.span.start));
    }
    starts.order();
    starts
}

/// The copy that is being printed.
pub(super) struct Guarding<'a> {
    guards: &'a Guards,
    effects: &'a [u32],
    /// What the names of its kernel, its functions and its struct start with.
    name: String,
    /// The objects whose start and size are in the struct, each under its index here.
    objects: Vec<Object>,
    /// What the failure of each check so far means.
    messages: Vec<String>,
    /// The function that is being printed, and the declarations of its temporary variables.
    call: CallId,
    temporaries: Vec<String>,
}

impl<'a> Guarding<'a> {
    fn new(guards: &'a Guards, effects: &'a [u32], name: String) -> Self {
        let mut objects = Vec::new();
        for call in &guards.calls {
            // The same program must give the same text.
            let mut checks = call.checks.iter().collect_vec();
            checks.order_by_key(|(expression, _)| expression.0);
            for (_, check) in checks {
                if let CheckKind::Pointee(extent) | CheckKind::BuiltIn { extent, .. } = &check.kind
                {
                    for &object in &extent.objects {
                        if object != Object::Null && !objects.contains(&object) {
                            objects.push(object);
                        }
                    }
                }
            }
        }
        Self {
            guards,
            effects,
            name,
            objects,
            messages: Vec::new(),
            call: 0,
            temporaries: Vec::new(),
        }
    }

    fn current(&self) -> &'a Call {
        &self.guards.calls[self.call as usize]
    }

    /// The number that a work-item reports if the check with this message fails.
    fn report_number(&mut self, message: &str) -> usize {
        let known = self.messages.iter().position(|known| known == message);
        known.map_or_else(
            || {
                self.messages.push(message.to_owned());
                self.messages.len()
            },
            |index| index + 1,
        )
    }

    /// The kernel's parameters whose sizes the host must pass.
    fn sizes(&self) -> Vec<u32> {
        let index = |object: &Object| match *object {
            Object::Argument(index) => Some(index),
            _ => None,
        };
        self.objects.iter().filter_map(index).collect_vec()
    }
}

impl<'a> Printer<'a, '_> {
    fn all_copies(
        mut self,
        copies: &[(FunctionId, &'a Guards)],
        effects: &'a [u32],
    ) -> (String, Vec<Result<GuardedCopy, Span>>) {
        let (mut code, mut results) = (String::new(), Vec::new());
        for (index, &(kernel, guards)) in copies.iter().enumerate() {
            let own_name = self.cx.text(self.program.functions[kernel].name.sym);
            let name = format!("{}{index}_{own_name}", self.prefix);
            let named = self.named.borrow().clone();
            let copy = self.copy(Guarding::new(guards, effects, name));
            let text = std::mem::take(&mut self.text);
            // What the copy names at file scope must be printable too.
            let copy = copy.and_then(|copy| self.file_scope().map(|_| copy));
            match copy {
                Ok(_) => code += &text,
                Err(_) => *self.named.get_mut() = named,
            }
            results.push(copy.map_err(|Unprintable(span)| span));
        }
        if code.is_empty() {
            return (code, results);
        }
        let declarations = self.file_scope().unwrap_or_default();
        let extensions = self.extensions();
        (
            format!("{QUIET}{extensions}{declarations}{code}\n{LOUD}"),
            results,
        )
    }

    fn copy(&mut self, guarding: Guarding<'a>) -> Printed<GuardedCopy> {
        let calls = guarding.guards.calls.len() as CallId;
        (self.guarding, self.depth) = (Some(guarding), 0);
        self.text.clear();
        self.state_struct();
        let printed = (0..calls)
            .rev()
            .try_for_each(|call| self.guarded_function(call));
        let guarding = self.guarding.take().expect("it was set above");
        printed.map(|()| GuardedCopy {
            sizes: guarding.sizes(),
            name: guarding.name,
            report_bytes: 4,
            checks: guarding.messages,
        })
    }

    fn guarding(&self) -> &Guarding<'a> {
        self.guarding.as_ref().expect("a copy is being printed")
    }

    fn guarding_mut(&mut self) -> &mut Guarding<'a> {
        self.guarding.as_mut().expect("a copy is being printed")
    }

    /// The pragmas that enable extensions. They stay in force, as the user's text has them too.
    fn extensions(&self) -> String {
        let mut text = String::new();
        for (_, pragma) in &self.cx.output.pragmas {
            let words = pragma.replace(':', " ");
            if let ["OPENCL", "EXTENSION", name, "enable"] =
                words.split_whitespace().collect_vec()[..]
            {
                _ = writeln!(text, "#ifdef {name}\n#pragma {pragma}\n#endif");
            }
        }
        text
    }

    /// The structs and the variables at file scope that the copies name, or that those do.
    fn file_scope(&mut self) -> Printed<String> {
        self.pragmas = usize::MAX;
        loop {
            let named = self.named.borrow().clone();
            self.text.clear();
            for &id in &named.records.0 {
                _ = writeln!(self.text, "{};", self.record_name(RecordId(id)));
            }
            let completed = self.program.types.completed.iter();
            for &id in completed.filter(|id| named.records.contains(id.0)) {
                self.record(id)?;
            }
            for &id in &named.variables.0 {
                self.check_is_copyable(VariableId(id))?;
                self.item(Item::Variable(VariableId(id)))?;
            }
            if *self.named.borrow() == named {
                return Ok(std::mem::take(&mut self.text));
            }
        }
    }
}

/// The structs and the variables at file scope that have been named.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Named {
    pub records: Indices,
    pub variables: Indices,
}

/// A set of indices, in ascending order.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Indices(Vec<u32>);

impl Indices {
    pub fn insert(&mut self, index: u32) {
        if let Err(place) = self.0.binary_search(&index) {
            self.0.insert(place, index);
        }
    }

    fn contains(&self, index: u32) -> bool {
        self.0.binary_search(&index).is_ok()
    }
}
