//! What is known to be true at one point of a kernel, from the branches that lead there.

use std::rc::Rc;

use clbake_interface::proof::Operation;
use clbake_lean::Collect;

use super::{
    atoms::{Atoms, Definition},
    memo::{AtomSet, set_of},
    sum::{Atom, Sum},
};

/// More facts than this are not kept, as each makes every later bound slower to find.
const MOST_FACTS: usize = 96;

/// A sum that is not negative.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct Fact {
    /// The atoms of the sum that vary. It comes first because it tells most facts apart.
    pub varying: AtomSet,
    pub sum: Rc<Sum>,
    /// Whether it only says that a value fits its type, which is of no use as a bound on an index.
    pub is_about_type: bool,
}

impl Fact {
    pub fn new(atoms: &Atoms, sum: Sum, is_about_type: bool) -> Self {
        Self {
            varying: atoms.varying(&sum),
            sum: Rc::new(sum),
            is_about_type,
        }
    }
}

/// Facts in the order in which they were learnt.
#[derive(Clone, Default)]
pub(super) struct Facts {
    pub list: Rc<Vec<Fact>>,
}

impl Facts {
    /// Adds that `sum` is not negative, and says whether that is possible.
    pub fn assume(&mut self, atoms: &mut Atoms, sum: &Sum) -> bool {
        self.add(atoms, sum, false, 2)
    }

    /// The same for a value's distance from an end of its type.
    pub fn assume_of_type(&mut self, atoms: &mut Atoms, sum: &Sum) {
        self.add(atoms, sum, true, 0);
    }

    fn add(&mut self, atoms: &mut Atoms, sum: &Sum, is_about_type: bool, depth: u32) -> bool {
        let interval = atoms.interval(sum);
        if interval.low >= 0 || interval.high < 0 || sum.is_lost {
            return interval.high >= 0;
        }
        // What is below a minimum is below both its operands.
        for &(atom, coefficient) in &sum.terms {
            let splits = if coefficient > 0 {
                Operation::Min
            } else {
                Operation::Max
            };
            if depth > 0
                && atoms.varies(atom)
                && let Definition::Result(operation, left, right) = &*atoms.definition(atom)
                && *operation == splits
            {
                for operand in [left, right] {
                    self.add(atoms, &sum.replace(atom, operand), is_about_type, depth - 1);
                }
            }
        }
        let sum = in_lowest_terms(atoms, sum);
        self.insert(Fact::new(atoms, sum, is_about_type));
        true
    }

    pub fn insert(&mut self, fact: Fact) {
        if self.list.len() < MOST_FACTS && !fact.sum.is_lost && !self.list.contains(&fact) {
            Rc::make_mut(&mut self.list).push(fact);
        }
    }

    pub fn mention(&self, atom: Atom) -> bool {
        let is_about =
            |fact: &Fact| fact.varying & set_of(atom) != 0 && fact.sum.coefficient(atom) != 0;
        self.list.iter().any(is_about)
    }

    /// The facts of each that come after those with which both start. Two paths mostly have a long
    /// past in common, and no list has a fact twice.
    fn after_common_start<'f>(&'f self, other: &'f Self) -> [&'f [Fact]; 2] {
        let pairs = self.list.iter().zip(other.list.iter());
        let count = pairs
            .take_while(|(own, theirs)| Rc::ptr_eq(&own.sum, &theirs.sum))
            .count();
        [&self.list[count..], &other.list[count..]]
    }

    /// The facts that `other` lacks.
    pub fn beyond(&self, other: &Self) -> Vec<Fact> {
        let [own, theirs] = self.after_common_start(other);
        own.iter()
            .filter(|fact| !theirs.contains(fact))
            .cloned()
            .collect_vec()
    }

    /// Whether both are copies of one list. Equal facts that were learnt apart are not.
    pub fn are_same(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.list, &other.list)
    }

    pub fn are_among(&self, other: &Self) -> bool {
        if self.are_same(other) {
            return true;
        }
        let [own, theirs] = self.after_common_start(other);
        own.iter().all(|fact| theirs.contains(fact))
    }

    /// The facts that `other` has too.
    pub fn shared_with(&self, other: &Self) -> Self {
        if self.are_among(other) {
            return self.clone();
        }
        let is_shared = |fact: &&Fact| other.list.contains(fact);
        Self {
            list: Rc::new(self.list.iter().filter(is_shared).cloned().collect_vec()),
        }
    }
}

/// Turns `n - 1 - 16 * t` into `(n - 1) / 16 - t`, which says more of integers.
fn in_lowest_terms(atoms: &mut Atoms, sum: &Sum) -> Sum {
    let (varying, known) = atoms.split(sum);
    match varying.common_factor() {
        0 | 1 => sum.clone(),
        factor => &varying.divided(factor) + &atoms.divide(&known, &Sum::constant(factor)),
    }
}
