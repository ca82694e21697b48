//! Remembers the limits of atoms, each with the facts that it depends on.
//!
//! Most branches add facts that have nothing to do with a given atom, so its limit is found once and
//! then serves many places of the kernel.

use std::rc::Rc;

use super::{
    facts::{Fact, Facts},
    limit::{Limit, TOP_LEVEL},
    sum::Atom,
};

/// How many limits are kept for one question. More would make each search through them slower.
const MOST_ANSWERS: usize = 8;

/// A set of atoms that may hold more than were put in: an atom is the bit of its index, modulo 128.
pub(super) type AtomSet = u128;

pub(super) fn set_of(atom: Atom) -> AtomSet {
    1 << (atom.0 % AtomSet::BITS)
}

/// Asks for the limit of an atom or of its negation, at some level.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Question(usize);

impl Question {
    pub fn new(atom: Atom, is_up: bool, level: u8) -> Self {
        let row = atom.0 as usize * (usize::from(TOP_LEVEL) + 1) + usize::from(level);
        Self(2 * row + usize::from(is_up))
    }
}

pub(super) struct Answer {
    pub limit: Limit,
    /// The facts that held when it was found.
    pub facts: Facts,
    /// The atoms that facts were looked up for. A fact about none of them played no part.
    pub consulted: AtomSet,
}

impl Answer {
    fn holds_with(&self, facts: &Facts) -> bool {
        let matters = |fact: &&Fact| fact.varying & self.consulted != 0;
        let [own, theirs] = [&self.facts.list, &facts.list];
        self.consulted == 0
            || Rc::ptr_eq(own, theirs)
            || own.iter().filter(matters).eq(theirs.iter().filter(matters))
    }
}

/// For each question, its latest answers.
#[derive(Default)]
pub(super) struct Memo(Vec<Vec<Answer>>);

impl Memo {
    pub fn find(&mut self, question: Question, facts: &Facts) -> Option<&Answer> {
        let answers = self.0.get_mut(question.0)?;
        let index = answers.iter().rposition(|one| one.holds_with(facts))?;
        // The next question most likely comes with the same facts.
        answers[index..].rotate_left(1);
        let answer = answers.last_mut()?;
        answer.facts = facts.clone();
        Some(answer)
    }

    pub fn insert(&mut self, question: Question, answer: Answer) {
        if self.0.len() <= question.0 {
            self.0.resize_with(question.0 + 1, Vec::new);
        }
        let answers = &mut self.0[question.0];
        if answers.len() == MOST_ANSWERS {
            answers.remove(0);
        }
        answers.push(answer);
    }
}
