//! Calls of the program's own functions, each of which is analysed anew with its arguments.

use clbake_frontend::{RecordKind, Scalar};
use clbake_interface::proof::{Edges, Input};
use clbake_lean::{Collect, PushAll};

use super::{
    Analysis, Analyzed, Refusal,
    guards::{Call, CallId, Object},
    interval::Interval,
    state::State,
    statement::{Exit, ExitKind},
    value::{Cells, Kind, Pointer, Value},
};
use crate::{
    typed::{Definition, ExprId, Function, FunctionId, StatementId},
    types::{Length, Ty, TypeKind, is_integer},
};

/// In one argument, only this many integers are followed.
const MOST_INTEGERS: usize = 64;

impl Analysis<'_> {
    pub(super) fn run_kernel(&mut self) -> Analyzed {
        let mut arguments = Vec::new();
        for (index, &id) in (0..).zip(&self.kernel.parameters) {
            arguments.push(self.argument(index, self.program.variables[id].ty));
        }
        self.run_function(&mut State::default(), arguments)?;
        // A compiler sees that such an array has no value, as it does for a private one.
        let is_unset = |read: &&(_, _)| !self.local_writes.contains(&read.0);
        match self.local_reads.iter().find(is_unset) {
            Some(&(id, at)) => {
                let name = self.name_of(Object::Variable(0, id));
                Err(self.refuse(at, &format!("reads `{name}`, which nothing writes")))
            }
            None => Ok(()),
        }
    }

    /// What the kernel's parameter `index` holds at first.
    fn argument(&mut self, index: u32, ty: Ty) -> Value {
        Value::uniform(match self.program.types.kind(ty) {
            TypeKind::Pointer(_) => Kind::Pointer(Pointer::to(Object::Argument(index))),
            TypeKind::Image(_) => Kind::Image(index),
            TypeKind::Sampler => {
                let edges = Interval::new(0, Edges::Clamp as i128);
                Kind::Sampler(self.atoms.input(Input::Sampler(index), edges))
            }
            _ => {
                let mut cells = Cells::of(self.opaque(true), self.bytes_of(ty).unwrap_or(0));
                let mut integers = Vec::new();
                self.list_integers(ty, 0, &mut integers);
                for (start, scalar) in integers {
                    let input = Input::Argument {
                        param: index,
                        offset: start as u32,
                        scalar,
                    };
                    let sum = self.atoms.input(input, Interval::of(scalar));
                    let integer =
                        Cells::of(Value::uniform(Kind::Integer(sum, scalar)), scalar.size());
                    cells.write(start, start + scalar.size(), &integer);
                }
                Kind::Parts(cells)
            }
        })
    }

    /// Adds the offset and type of each integer in a `ty` that the host has surely initialised.
    fn list_integers(&self, ty: Ty, start: u64, found: &mut Vec<(u64, Scalar)>) {
        let types = &self.program.types;
        let (element, length) = match types.kind(ty) {
            _ if found.len() >= MOST_INTEGERS || start > u32::MAX.into() => return,
            TypeKind::Array(element, Length::Known(length)) => (element, length),
            TypeKind::Vector(scalar, width) if is_integer(scalar) => {
                (Ty::scalar(scalar), width.into())
            }
            TypeKind::Record(id) if types.records[id].kind == RecordKind::Struct => {
                for member in &types.records[id].members {
                    self.list_integers(member.ty, start + member.offset, found);
                }
                return;
            }
            TypeKind::Bool => return,
            _ => return found.push_all(self.integer_type(ty).map(|scalar| (start, scalar))),
        };
        let size = self.bytes_of(element).unwrap_or(0);
        for index in 0..length.min(MOST_INTEGERS as u64) {
            let before = found.len();
            self.list_integers(element, start + index * size, found);
            if found.len() == before {
                break;
            }
        }
    }

    pub(super) fn call_function(
        &mut self,
        state: &mut State,
        at: ExprId,
        declared: FunctionId,
        arguments: &[ExprId],
    ) -> Analyzed<Value> {
        let callee = self.callee(at, declared)?;
        let function = &self.program.functions[self.calls[callee as usize].function];
        if !function.is_exact || function.parameters.len() != arguments.len() {
            return Err(self.refuse(at, "calls a function without a fixed list of parameters"));
        }
        if self.open_calls.contains(&function.name.at) {
            return Err(self.refuse(at, "calls a function recursively"));
        }
        let mut values = Vec::new();
        let given = self.operands(state, arguments)?.into_iter().zip(arguments);
        for ((value, &argument), &id) in given.zip(&function.parameters) {
            let (from, to) = (
                self.program.expressions[argument].ty,
                self.program.variables[id].ty,
            );
            values.push(self.convert(state, value, from, to));
        }
        let caller = std::mem::replace(&mut self.call, callee);
        let result = self.run_function(state, values);
        self.call = caller;
        result
    }

    /// The call that the expression `at` makes of `declared`.
    fn callee(&mut self, at: ExprId, declared: FunctionId) -> Analyzed<CallId> {
        if let Some(&known) = self.calls[self.call as usize].callees.get(&at) {
            return Ok(known);
        }
        let (functions, own) = (&self.program.functions, &self.program.functions[declared]);
        let types = |function: &'_ Function| {
            let parameters = function.parameters.iter();
            parameters.map_vec(|&id| self.program.variables[id].ty.unqualified())
        };
        let defines = |other: &Function| {
            other.name.sym == own.name.sym
                && other.definition != Definition::Absent
                && (!other.is_overloadable || types(other) == types(own))
        };
        self.atoms.effort += functions.len() / 32;
        let function = match own.definition {
            Definition::Absent => functions
                .iter()
                .position(defines)
                .map(|index| FunctionId(index as u32)),
            _ => Some(declared),
        };
        let function = function.ok_or_else(|| {
            let name = self.cx.text(own.name.sym);
            self.refuse(
                at,
                &format!("calls `{name}`, which is not defined in the program"),
            )
        })?;
        let callee = self.calls.len() as CallId;
        self.calls.push(Call::of(function));
        self.calls[self.call as usize].callees.insert(at, callee);
        Ok(callee)
    }

    /// Runs the function of the current call.
    fn run_function(&mut self, state: &mut State, arguments: Vec<Value>) -> Analyzed<Value> {
        let id = self.calls[self.call as usize].function;
        let function = &self.program.functions[id];
        self.certainty.check_function(id)?;
        let Definition::Body(body) = function.definition else {
            return Err(Refusal::new(
                function.name.span(),
                "is a function that clbake has not read",
            ));
        };
        let (body, mut inside) = (&self.program.bodies[body], state.clone());
        for (&parameter, value) in function.parameters.iter().zip(arguments) {
            self.declare(&mut inside, parameter, Some(value))?;
        }
        let exits = self.exits.len();
        self.open_calls.push(function.name.at);
        let end = self.statement(body, StatementId(0), inside);
        self.open_calls.pop();

        let mut returns = self.take_exits(exits, ExitKind::Return);
        returns.push_all(end?.map(|state| Exit::new(ExitKind::Return, state)));
        if self.call == 0 {
            return Ok(self.opaque(false));
        }
        let mut joined = None;
        for Exit {
            state: mut own,
            value,
            ..
        } in returns
        {
            if value.is_none() && !function.result.is(Ty::VOID) {
                return Err(Refusal::new(
                    function.name.span(),
                    "may end without returning a value",
                ));
            }
            own.variables.truncate(state.variables.len());
            let value = value.unwrap_or(Value::constant(0, Scalar::Int));
            joined = self.join_results(joined, Some((own, value)));
        }
        Ok(self.rejoin(state, [joined, None]))
    }
}

impl Call {
    pub(super) fn of(function: FunctionId) -> Self {
        Self {
            function,
            callees: Default::default(),
            checks: Default::default(),
        }
    }
}
