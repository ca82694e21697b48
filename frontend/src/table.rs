//! The few kinds of map that the crate uses.
//!
//! Every application compiles this crate, and each distinct type of standard map adds some 30 KB of
//! code to it. So keys are indices, or text through [`Symbols`](crate::symbol::Symbols).

use std::collections::BTreeSet;

/// An ordered set, for keys that are too sparse to be indices.
pub(crate) type Triples = BTreeSet<(usize, usize, usize)>;

/// A value for each index; the default until it is set.
#[derive(Default)]
pub(crate) struct Table<T>(Vec<T>);

impl<T: Copy + Default> Table<T> {
    pub fn get(&self, index: usize) -> T {
        if index < self.0.len() {
            self.0[index]
        } else {
            T::default()
        }
    }

    pub fn set(&mut self, index: usize, value: T) {
        while self.0.len() <= index {
            self.0.push(T::default());
        }
        self.0[index] = value;
    }
}
