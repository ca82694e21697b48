//! Whether types of two interfaces are the same to the host.

use crate::{Interface, Kernel, ParamKind, Type};

/// Compares types of one interface with those of another, by name, layout and members. Comments
/// do not count.
#[derive(Debug)]
pub struct Comparison<'a> {
    left: &'a Interface,
    right: &'a Interface,
    /// For each record on the left, those that were found equal, so that no pair is compared twice.
    equal_records: Vec<Vec<usize>>,
}

impl<'a> Comparison<'a> {
    /// In each call, the first operand belongs to `left` and the second to `right`.
    pub fn new(left: &'a Interface, right: &'a Interface) -> Self {
        Self {
            left,
            right,
            equal_records: vec![Vec::new(); left.records.len()],
        }
    }

    /// Whether the host passes the same types to two kernels in the same order, under whichever names.
    pub fn same_signature(&mut self, left: &Kernel, right: &Kernel) -> bool {
        let mut pairs = left.params.iter().zip(&right.params);
        left.params.len() == right.params.len()
            && pairs.all(|(left, right)| {
                self.same_kind(
                    &left.kind.as_host_passes_it(),
                    &right.kind.as_host_passes_it(),
                )
            })
    }

    /// Whether two parameters have the same type and address space.
    pub fn same_kind(&mut self, left: &ParamKind, right: &ParamKind) -> bool {
        match (left.data_type(), right.data_type()) {
            (Some(ours), Some(theirs)) => {
                left.with_data_type(theirs.clone()) == *right && self.same_type(ours, theirs)
            }
            _ => left == right,
        }
    }

    /// Whether two types are the same.
    pub fn same_type(&mut self, left: &Type, right: &Type) -> bool {
        match (left, right) {
            (Type::Array(left, left_len), Type::Array(right, right_len)) => {
                left_len == right_len && self.same_type(left, right)
            }
            (Type::Enum(left), Type::Enum(right)) => {
                self.left.enums[*left] == self.right.enums[*right]
            }
            (Type::Record(left), Type::Record(right)) => self.same_record(*left, *right),
            _ => left == right,
        }
    }

    fn same_record(&mut self, left_index: usize, right_index: usize) -> bool {
        if self.equal_records[left_index].contains(&right_index) {
            return true;
        }
        let (left, right) = (
            &self.left.records[left_index],
            &self.right.records[right_index],
        );
        let mut fields = left.fields.iter().zip(&right.fields);
        let is_same = (
            &left.name,
            left.kind,
            left.size,
            left.align,
            left.fields.len(),
        ) == (
            &right.name,
            right.kind,
            right.size,
            right.align,
            right.fields.len(),
        ) && fields.all(|(left, right)| {
            (&left.name, left.offset) == (&right.name, right.offset)
                && self.same_type(&left.ty, &right.ty)
        });
        if is_same {
            self.equal_records[left_index].push(right_index);
        }
        is_same
    }
}
