//! Whether `run` can launch a kernel, and the lengths that it asks of the kernel's arguments.

use std::collections::BTreeMap;

use clbake_interface::{
    Interface, Kernel,
    proof::{Input, Operation, Plan, Proof, Risk, Step, Verdict},
};
use serde_json::{Value, json};

use super::formula::Formula;
use crate::ui;

/// What is shown of one proof.
struct Summary<'a> {
    verdict: &'static str,
    reason: Option<String>,
    /// The names of parameters, each with the least length that it must have.
    lengths: Vec<(&'a str, String)>,
    defines: &'a [String],
}

/// The lines that follow a kernel's parameters.
pub(super) fn lines(kernel: &Kernel, interface: &Interface) -> String {
    let mut text = String::new();
    for summary in summaries(kernel, interface) {
        let with = match summary.defines {
            [] => String::new(),
            defines => format!(" with {}", defines.join(", ")),
        };
        let reason = summary.reason.map(|reason| format!(": {reason}"));
        let line = format!(
            "run{with}: {}{}",
            summary.verdict,
            reason.unwrap_or_default()
        );
        text += &format!("\n  {}", ui::printable(&line));
        for (name, length) in summary.lengths {
            text += &format!("\n    {}", ui::printable(&format!("{name} needs {length}")));
        }
    }
    text
}

pub(super) fn json(kernel: &Kernel, interface: &Interface) -> Value {
    let json = |summary: Summary<'_>| {
        json!({
            "verdict": summary.verdict.replace(' ', "_"),
            "reason": summary.reason,
            "lengths": Value::from_iter(summary.lengths),
            "defines": summary.defines,
        })
    };
    summaries(kernel, interface).map(json).collect()
}

fn summaries<'a>(
    kernel: &'a Kernel,
    interface: &'a Interface,
) -> impl Iterator<Item = Summary<'a>> {
    let proofs = interface.proofs.iter();
    proofs
        .filter(|proof| proof.kernel == kernel.name)
        .map(|proof: &Proof| {
            let (verdict, reason, plan) = match &proof.verdict {
                Verdict::Runs(plans) => match plans.first() {
                    Some(plan) if plan.guarded.is_none() => ("proved", None, Some(plan)),
                    plan => ("guarded", None, plan),
                },
                Verdict::NeedsGuards(reason) => ("needs guards", Some(reason.to_string()), None),
                Verdict::Refused(reason) => ("refused", Some(reason.to_string()), None),
            };
            Summary {
                verdict,
                reason,
                lengths: plan.map_or(Vec::new(), |plan| lengths(plan, kernel, interface)),
                defines: &proof.defines,
            }
        })
}

fn lengths<'a>(plan: &Plan, kernel: &'a Kernel, interface: &Interface) -> Vec<(&'a str, String)> {
    let input = |input| Formula::of_input(input, kernel, interface);
    let mut slots = Vec::from_iter(plan.inputs.iter().map(input));
    slots.extend(plan.constants.iter().copied().map(Formula::constant));
    for &Step(operation, left, right) in plan.steps.iter().take(plan.first_steps as usize) {
        slots.push(slots[left as usize].apply(operation, &slots[right as usize]));
    }
    let mut needs = BTreeMap::<_, Formula>::new();
    for condition in &plan.conditions {
        if let Risk::Overrun(target) = &condition.risk
            && let Some(&Input::Bytes(param)) = plan.inputs.get(condition.limit as usize)
        {
            let own = slots[condition.value as usize].in_units_of(target.unit_size.into());
            let key = (param as usize, &target.unit);
            let all = needs
                .remove(&key)
                .map(|other| other.apply(Operation::Max, &own));
            needs.insert(key, all.unwrap_or(own));
        }
    }
    let length = |((param, unit), formula): ((usize, &String), Formula)| {
        Some((
            kernel.params.get(param)?.name.as_str(),
            formula.describe(unit),
        ))
    };
    needs.into_iter().filter_map(length).collect()
}
