//! Remembers the limits of atoms and of sums, each with the facts that it depends on.
//!
//! Most branches add facts that have nothing to do with a given value, so its limit is found once and
//! then serves many places of the kernel.

use rustc_hash::FxHashMap;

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

/// Asks for a limit at some level. The number tells it from the other questions of its kind.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Question {
    /// That of an atom or of its negation.
    Atom(usize),
    /// That of a sum of several atoms.
    Sum(usize),
}

impl Question {
    pub fn about_atom(atom: Atom, is_up: bool, level: u8) -> Self {
        let row = 2 * atom.0 as usize + usize::from(is_up);
        Self::Atom(number(row, level))
    }
}

fn number(row: usize, level: u8) -> usize {
    row * (usize::from(TOP_LEVEL) + 1) + usize::from(level)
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
            || self.facts.are_same(facts)
            || own.iter().filter(matters).eq(theirs.iter().filter(matters))
    }
}

/// For each question, its latest answers.
#[derive(Default)]
pub(super) struct Memo {
    about_atoms: Vec<Vec<Answer>>,
    about_sums: Vec<Vec<Answer>>,
    /// The terms of each sum that has been asked about, numbered in that order.
    sums: FxHashMap<Vec<(Atom, i128)>, usize>,
}

impl Memo {
    pub fn question_about(&mut self, terms: &[(Atom, i128)], level: u8) -> Question {
        let next = self.sums.len();
        let row = *self.sums.entry(terms.to_vec()).or_insert(next);
        Question::Sum(number(row, level))
    }

    fn answers(&mut self, question: Question) -> &mut Vec<Answer> {
        let (table, number) = match question {
            Question::Atom(number) => (&mut self.about_atoms, number),
            Question::Sum(number) => (&mut self.about_sums, number),
        };
        if table.len() <= number {
            table.resize_with(number + 1, Vec::new);
        }
        &mut table[number]
    }

    pub fn find(&mut self, question: Question, facts: &Facts) -> Option<&Answer> {
        let answers = self.answers(question);
        let index = answers.iter().rposition(|one| one.holds_with(facts))?;
        // The next question most likely comes with the same facts.
        answers[index..].rotate_left(1);
        let answer = answers.last_mut()?;
        answer.facts = facts.clone();
        Some(answer)
    }

    pub fn insert(&mut self, question: Question, answer: Answer) {
        let answers = self.answers(question);
        if answers.len() == MOST_ANSWERS {
            answers.remove(0);
        }
        answers.push(answer);
    }
}
