//! Proves kernels for each known value of the run-time defines, where one proof does not cover all.
//!
//! A define that is only a number in a kernel's expressions is an input of its proof. One that sets
//! the length of an array, or selects code, makes another text for each value.

use std::slice;

use clbake_analyzer::{Proved, Proving};
use clbake_bundle::defines_label;
use clbake_frontend::{Open, Reading, Request};
use clbake_interface::DefineValue;
use clbake_lean::{Collect, Order, PushAll};

use crate::{
    family,
    invocation::{RuntimeDefines, product},
};

/// With more combinations of values, none is proved.
const MOST_CHOICES: usize = 64;
/// Once this much effort has gone into one program, its further choices are not proved.
const MOST_EFFORT: usize = 2_000_000;

/// Reads `request`, with proofs. Also gives the guarded copies, which it has put into the flat source.
pub fn read(
    request: &Request,
    defines: &RuntimeDefines,
    guard: bool,
    open: &mut Open<'_>,
) -> (Reading, String) {
    let mut proving = Proving { only: None, guard };
    let Proved {
        mut reading,
        dependent_kernels,
        mut guarded_text,
        mut effort,
    } = clbake_analyzer::prove(request, &proving, open);
    let choices = if dependent_kernels.is_empty() {
        Vec::new()
    } else {
        choices(defines)
    };
    proving.only = Some(dependent_kernels);
    let (mut found, mut sections) = (Vec::new(), Vec::new());
    for values in choices {
        if effort > MOST_EFFORT {
            break;
        }
        let mut fixed = family::with_fixed(request, &values);
        fixed.check = request.check;
        let own = clbake_analyzer::prove(&fixed, &proving, open);
        effort += own.effort;
        for mut proof in own.reading.interface.proofs {
            proof.defines = values
                .iter()
                .map_vec(|value| defines_label(slice::from_ref(value)));
            found.push(proof);
        }
        let section = format!("#if {}\n{}#endif\n", condition(&values), own.guarded_text);
        if !own.guarded_text.is_empty() && !sections.contains(&section) {
            sections.push(section);
        }
    }
    let proofs = &mut reading.interface.proofs;
    proofs.retain(|proof| found.iter().all(|own| own.kernel != proof.kernel));
    proofs.push_all(found);
    guarded_text.extend(sections);
    if !guarded_text.is_empty() {
        reading.flat.add_guards(&guarded_text);
    }
    (reading, guarded_text)
}

/// A condition for `#if` that holds with `values`. It cannot test floats, so the copies for all their
/// values are compiled; their names differ.
fn condition(values: &[(&str, DefineValue)]) -> String {
    let tests = values.iter().filter_map(|(name, value)| match value {
        DefineValue::Flag(true) => Some(format!(" && defined {name}")),
        DefineValue::Flag(false) => Some(format!(" && !defined {name}")),
        DefineValue::Number(number) => number.integer().map(|_| format!(" && {name} == {number}")),
        DefineValue::Text(_) => None,
    });
    tests.fold("1".to_owned(), |all, test| all + &test)
}

/// Each combination of the known values. A define that has none is left out.
fn choices(defines: &RuntimeDefines) -> Vec<Vec<(&str, DefineValue)>> {
    if let Some(tuning) = &defines.tuning
        && let Some(mut points) = tuning.space.list(MOST_CHOICES)
    {
        // The effort may run out, and the default is the one choice that every device can load.
        points.order_by_key(|point| *point != tuning.default);
        let named = |point: &Vec<usize>| defines.named(&tuning.choice(point));
        return points.iter().map_vec(named);
    }
    if !defines.configs.is_empty() {
        return defines
            .configs
            .iter()
            .map_vec(|config| defines.named(config));
    }
    let known = defines.declared.iter().enumerate();
    let known = known.map(|(index, define)| (&*define.name, defines.known_values(index)));
    let (names, lists): (Vec<_>, Vec<_>) = known.filter(|(_, values)| !values.is_empty()).unzip();
    if names.is_empty() || lists.iter().map(Vec::len).fold(1, usize::saturating_mul) > MOST_CHOICES
    {
        return Vec::new();
    }
    let combinations = product(lists.iter().map(Vec::as_slice)).into_iter();
    combinations.map_vec(|values| names.iter().copied().zip(values).collect_vec())
}
