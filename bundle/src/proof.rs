//! The proofs in a stored interface.

use clbake_interface::proof::{
    Condition, GuardedCopy, Input, Operation, Plan, Proof, Reason, Risk, Step, Target, Verdict,
};

use crate::{
    Error,
    interface::{INVALID, SCALARS, read_choice, write_choice},
    wire::{Reader, Writer},
};

/// An operation is stored as its index here, so the table only ever grows at the end.
const OPERATIONS: &[Operation] = {
    use Operation::*;
    &[
        Add, Subtract, Multiply, Divide, Min, Max, And, Or, Xor, ShiftLeft,
    ]
};

pub(crate) fn write(writer: &mut Writer, proof: &Proof) {
    writer.text(&proof.kernel);
    writer.texts(&proof.defines);
    let (tag, reason) = match &proof.verdict {
        Verdict::Runs(plans) => {
            writer.number(0_u8);
            return writer.list(plans, write_plan);
        }
        Verdict::NeedsGuards(reason) => (1_u8, reason),
        Verdict::Refused(reason) => (2, reason),
    };
    writer.number(tag);
    writer.text(&reason.place);
    writer.text(&reason.text);
}

pub(crate) fn read(reader: &mut Reader<'_>) -> Result<Proof, Error> {
    let reason = |reader: &mut Reader<'_>| {
        Ok::<_, Error>(Reason {
            place: reader.text()?,
            text: reader.text()?,
        })
    };
    Ok(Proof {
        kernel: reader.text()?,
        defines: reader.list(Reader::text)?,
        verdict: match reader.number::<u8>()? {
            0 => match reader.list(read_plan)? {
                plans if plans.is_empty() => return Err(INVALID),
                plans => Verdict::Runs(plans),
            },
            1 => Verdict::NeedsGuards(reason(reader)?),
            2 => Verdict::Refused(reason(reader)?),
            _ => return Err(INVALID),
        },
    })
}

fn write_numbers(writer: &mut Writer, numbers: &[u32]) {
    writer.list(numbers, |writer, &number| writer.number(number));
}

fn write_plan(writer: &mut Writer, plan: &Plan) {
    writer.option(plan.guarded.as_ref(), |writer, copy| {
        writer.text(&copy.name);
        write_numbers(writer, &copy.sizes);
        writer.number(copy.report_bytes);
        writer.texts(&copy.checks);
    });
    writer.list(&plan.inputs, write_input);
    writer.list(&plan.constants, |writer, constant| {
        writer.raw(&constant.to_le_bytes())
    });
    writer.list(&plan.steps, |writer, &Step(operation, left, right)| {
        write_choice(writer, OPERATIONS, operation);
        writer.number(left);
        writer.number(right);
    });
    writer.number(plan.first_steps);
    writer.list(&plan.conditions, write_condition);
    write_numbers(writer, &plan.unchanging);
    write_numbers(writer, &plan.written);
    writer.number(plan.private_bytes);
    writer.number(plan.needs_local_size);
    writer.option(plan.required_size, |writer, sizes| {
        sizes.into_iter().for_each(|size| writer.number(size));
    });
}

fn read_plan(reader: &mut Reader<'_>) -> Result<Plan, Error> {
    let plan = Plan {
        guarded: reader.option(|reader| {
            Ok(GuardedCopy {
                name: reader.text()?,
                sizes: reader.list(Reader::number)?,
                report_bytes: reader.number()?,
                checks: reader.list(Reader::text)?,
            })
        })?,
        inputs: reader.list(read_input)?,
        constants: reader.list(|reader| reader.array().map(i128::from_le_bytes))?,
        steps: reader.list(|reader| {
            let operation = read_choice(reader, OPERATIONS)?;
            Ok(Step(operation, reader.number()?, reader.number()?))
        })?,
        first_steps: reader.number()?,
        conditions: reader.list(read_condition)?,
        unchanging: reader.list(Reader::number)?,
        written: reader.list(Reader::number)?,
        private_bytes: reader.number()?,
        needs_local_size: reader.flag()?,
        required_size: reader
            .option(|reader| Ok([reader.number()?, reader.number()?, reader.number()?]))?,
    };
    Some(plan).filter(Plan::is_well_formed).ok_or(INVALID)
}

fn write_input(writer: &mut Writer, input: &Input) {
    let numbers: &[u32] = match *input {
        Input::Argument { param, offset, .. } => &[0, param, offset],
        Input::Bytes(param) => &[1, param],
        Input::ImageSize(param, axis) => &[2, param, axis.into()],
        Input::Sampler(param) => &[3, param],
        Input::Define(_) => &[4],
        Input::Dimensions => &[5],
        Input::GlobalSize(axis) => &[6, axis.into()],
        Input::GlobalOffset(axis) => &[7, axis.into()],
        Input::LocalSize(axis) => &[8, axis.into()],
    };
    numbers.iter().for_each(|&number| writer.number(number));
    match input {
        Input::Argument { scalar, .. } => write_choice(writer, SCALARS, *scalar),
        Input::Define(name) => writer.text(name),
        _ => {}
    }
}

fn read_input(reader: &mut Reader<'_>) -> Result<Input, Error> {
    let axis = |reader: &mut Reader<'_>| read_choice(reader, &[0_u8, 1, 2]);
    Ok(match reader.number::<u8>()? {
        0 => Input::Argument {
            param: reader.number()?,
            offset: reader.number()?,
            scalar: read_choice(reader, SCALARS)?,
        },
        1 => Input::Bytes(reader.number()?),
        2 => Input::ImageSize(reader.number()?, axis(reader)?),
        3 => Input::Sampler(reader.number()?),
        4 => Input::Define(reader.text()?),
        5 => Input::Dimensions,
        6 => Input::GlobalSize(axis(reader)?),
        7 => Input::GlobalOffset(axis(reader)?),
        8 => Input::LocalSize(axis(reader)?),
        _ => return Err(INVALID),
    })
}

fn write_condition(writer: &mut Writer, condition: &Condition) {
    for slot in [condition.value, condition.limit, condition.reached] {
        writer.number(slot);
    }
    writer.text(&condition.place);
    let (tag, target) = match &condition.risk {
        Risk::Overrun(target) => (0_u8, target),
        Risk::Underrun(target) => (1, target),
        Risk::Other(text) => {
            writer.number(2_u8);
            return writer.text(text);
        }
    };
    writer.number(tag);
    writer.number(target.is_write);
    writer.text(&target.name);
    writer.text(&target.unit);
    writer.number(target.unit_size);
}

fn read_condition(reader: &mut Reader<'_>) -> Result<Condition, Error> {
    let target = |reader: &mut Reader<'_>| {
        Ok::<_, Error>(Target {
            is_write: reader.flag()?,
            name: reader.text()?,
            unit: reader.text()?,
            unit_size: reader.number()?,
        })
    };
    Ok(Condition {
        value: reader.number()?,
        limit: reader.number()?,
        reached: reader.number()?,
        place: reader.text()?,
        risk: match reader.number::<u8>()? {
            0 => Risk::Overrun(target(reader)?),
            1 => Risk::Underrun(target(reader)?),
            2 => Risk::Other(reader.text()?),
            _ => return Err(INVALID),
        },
    })
}
