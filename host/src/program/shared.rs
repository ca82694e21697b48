//! Programs that are loaded once for each context.

use std::{
    collections::HashMap,
    ptr,
    sync::{Arc, Mutex, PoisonError},
};

use super::{Inner, Program, embedded::Embedded};
use crate::{error::Result, queue::Context};

/// A context's shared programs, by the address of the embedded program and the label of its
/// defines. A whole [`Program`] holds its context, so it would keep itself alive here.
#[derive(Default)]
struct SharedPrograms(Mutex<HashMap<(usize, String), Arc<Slot>>>);

/// It is locked during the load, so that other threads wait for this program and for no other.
type Slot = Mutex<Option<Arc<Inner>>>;

/// The program that `context` keeps for `embedded` and `label`. If it has none, `load` makes it. A
/// failure is not kept.
#[inline]
pub(super) fn get_or_load(
    context: &Context,
    embedded: &'static Embedded,
    label: String,
    load: impl FnOnce() -> Result<Program>,
) -> Result<Program> {
    let programs = context.attached::<SharedPrograms>();
    let key = (ptr::from_ref(embedded).addr(), label);
    let mut slots = programs.0.lock().unwrap_or_else(PoisonError::into_inner);
    let slot = slots.entry(key).or_default().clone();
    drop(slots);

    let mut slot = slot.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(inner) = &*slot {
        return Ok(Program(inner.clone(), context.clone()));
    }
    let program = load()?;
    *slot = Some(program.0.clone());
    Ok(program)
}
