//! What the analysis knows of a value, and of the contents of a private variable.

use std::rc::Rc;

use clbake_frontend::Scalar;
use clbake_lean::Collect;

use super::{guards::Object, sum::Sum};

#[derive(Clone, PartialEq)]
pub(super) struct Value {
    pub kind: Kind,
    /// Whether all work-items of a group that get here have the same.
    pub is_uniform: bool,
    /// For an integer: whether its sum is known to fit its type, and so is its exact value.
    pub fits: bool,
}

#[derive(Clone, PartialEq)]
pub(super) enum Kind {
    /// An integer that equals the sum modulo the size of its type.
    Integer(Sum, Scalar),
    /// Anything else, with a number that tells it from other such values. An integer of this kind
    /// is *erratic*: two uses of it may see different values, so that a test of it proves nothing.
    Opaque(u32),
    Pointer(Pointer),
    /// A struct, an array or a vector.
    Parts(Cells),
    /// The image that this parameter was given.
    Image(u32),
    /// With the value of its [`Edges`](clbake_interface::proof::Edges).
    Sampler(Sum),
}

#[derive(Clone, PartialEq)]
pub(super) struct Pointer {
    /// It points into one of these.
    pub objects: Vec<Object>,
    /// In bytes; `None` if it is erratic.
    pub offset: Option<Sum>,
}

impl Pointer {
    pub fn to(object: Object) -> Self {
        Self {
            objects: vec![object],
            offset: Some(Sum::ZERO),
        }
    }

    pub fn moved(&self, bytes: Option<&Sum>) -> Self {
        let both = self.offset.as_ref().zip(bytes);
        Self {
            objects: self.objects.clone(),
            offset: both.map(|(offset, bytes)| offset + bytes),
        }
    }

    /// The objects of either pointer.
    pub fn objects_with(&self, others: &[Object]) -> Vec<Object> {
        let is_new = |object: &&Object| !self.objects.contains(object);
        let all = self.objects.iter().chain(others.iter().filter(is_new));
        all.copied().collect_vec()
    }
}

impl Value {
    pub const fn new(kind: Kind, is_uniform: bool) -> Self {
        Self {
            kind,
            is_uniform,
            fits: false,
        }
    }

    pub fn uniform(kind: Kind) -> Self {
        Self::new(kind, true)
    }

    pub fn constant(number: i128, scalar: Scalar) -> Self {
        Self::uniform(Kind::Integer(Sum::constant(number), scalar))
    }

    /// The value, uniform only if it is so and `is_uniform` is set too.
    pub fn uniform_if(mut self, is_uniform: bool) -> Self {
        self.is_uniform &= is_uniform;
        self
    }
}

/// Some bytes that hold one value, which is not [`Kind::Parts`].
#[derive(Clone, PartialEq)]
pub(super) struct Cell {
    pub start: u64,
    pub end: u64,
    pub value: Value,
}

/// The bytes that have been given a value, in order. Those in no cell are uninitialised.
#[derive(Clone, Default)]
pub(super) struct Cells(pub Rc<Vec<Cell>>);

impl PartialEq for Cells {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0) || self.0 == other.0
    }
}

/// Stands for bytes that were part of a larger value, or that are about to be overwritten.
const FRAGMENT: Value = Value::new(Kind::Opaque(0), false);

impl Cell {
    /// The part of it between `start` and `end`, if there is any.
    pub fn clipped(&self, start: u64, end: u64) -> Option<Self> {
        let (start, end) = (start.max(self.start), end.min(self.end));
        let is_whole = (start, end) == (self.start, self.end);
        (start < end).then(|| Self {
            start,
            end,
            value: match self.value.kind {
                Kind::Opaque(_) => self.value.clone(),
                _ if is_whole => self.value.clone(),
                _ => FRAGMENT,
            },
        })
    }
}

impl Cells {
    /// `size` bytes that hold `value`.
    pub fn of(value: Value, size: u64) -> Self {
        match value.kind {
            Kind::Parts(cells) if value.is_uniform => cells,
            Kind::Parts(cells) => cells.map(|cell| cell.value.clone().uniform_if(false)),
            _ => Self(Rc::new(vec![Cell {
                start: 0,
                end: size,
                value,
            }])),
        }
    }

    pub fn map(&self, mut change: impl FnMut(&Cell) -> Value) -> Self {
        let changed = |cell: &Cell| Cell {
            value: change(cell),
            ..*cell
        };
        Self(Rc::new(self.0.iter().map_vec(changed)))
    }

    pub fn overlapping(&self, start: u64, end: u64) -> &[Cell] {
        let rest = &self.0[self.0.partition_point(|cell| cell.end <= start)..];
        &rest[..rest.partition_point(|cell| cell.start < end)]
    }

    /// The value that is in exactly these bytes.
    pub fn exactly(&self, start: u64, end: u64) -> Option<&Value> {
        match self.overlapping(start, end) {
            [cell] if (cell.start, cell.end) == (start, end) => Some(&cell.value),
            _ => None,
        }
    }

    pub fn covers(&self, start: u64, end: u64) -> bool {
        let mut covered = start;
        for cell in self.overlapping(start, end) {
            if cell.start > covered {
                return false;
            }
            covered = cell.end;
        }
        covered >= end
    }

    pub fn initialised_bytes(&self) -> u64 {
        self.0.iter().map(|cell| cell.end - cell.start).sum()
    }

    /// These bytes, with their offsets counted from `start`.
    pub fn part(&self, start: u64, end: u64) -> Self {
        let cells = self.overlapping(start, end).iter();
        let cells = cells.filter_map(|cell| cell.clipped(start, end));
        let moved = |cell: Cell| Cell {
            start: cell.start - start,
            end: cell.end - start,
            ..cell
        };
        Self(Rc::new(cells.map_vec(moved)))
    }

    /// Replaces these bytes with `new`, whose offsets are counted from `start`.
    pub fn write(&mut self, start: u64, end: u64, new: &Self) {
        let cells = Rc::make_mut(&mut self.0);
        let first = cells.partition_point(|cell| cell.end <= start);
        let count = cells[first..].partition_point(|cell| cell.start < end);
        let old = &cells[first..first + count];
        let before = old.first().and_then(|cell| cell.clipped(0, start));
        let after = old.last().and_then(|cell| cell.clipped(end, u64::MAX));
        let inside = new.0.iter().filter_map(|cell| cell.clipped(0, end - start));
        let inside = inside.map(|cell| Cell {
            start: cell.start + start,
            end: cell.end + start,
            ..cell
        });
        cells.splice(
            first..first + count,
            before.into_iter().chain(inside).chain(after),
        );
    }

    /// Forgets all values, but not which bytes have one.
    pub fn forget(&mut self) {
        let mut runs: Vec<Cell> = Vec::new();
        for cell in self.0.iter() {
            match runs.last_mut() {
                Some(last) if last.end == cell.start => last.end = cell.end,
                _ => runs.push(Cell {
                    value: FRAGMENT,
                    ..*cell
                }),
            }
        }
        self.0 = Rc::new(runs);
    }
}
