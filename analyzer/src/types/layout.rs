//! Sizes, alignments and offsets, as clang has them on a 64-bit device.

use clbake_frontend::{RecordKind, limit};

use super::{Length, RecordId, Ty, TypeKind, Types};

/// No layout is known for anything larger, which keeps sums of sizes from overflowing.
const LARGEST: u64 = 1 << 48;

#[derive(Clone, Copy)]
pub(crate) struct Layout {
    pub size: u64,
    pub align: u64,
    /// How deep arrays and records nest in it. Bounding this bounds every walk over a type.
    depth: u16,
    /// Whether it would differ on a 32-bit device.
    pub has_address: bool,
}

impl Layout {
    fn plain(size: u64) -> Self {
        Self {
            size,
            align: size,
            depth: 0,
            has_address: false,
        }
    }

    fn bounded(self) -> Option<Self> {
        (self.size <= LARGEST && usize::from(self.depth) <= limit::BRACKET_DEPTH).then_some(self)
    }
}

/// The attributes that change a layout.
#[derive(Clone, Copy, Default)]
pub(crate) struct Packing {
    pub packed: bool,
    pub aligned: Option<u64>,
    /// Set by a bit-field, and by an attribute whose effect we cannot compute.
    pub unknown: bool,
}

impl Packing {
    pub fn merge(&mut self, more: Self) {
        self.packed |= more.packed;
        self.unknown |= more.unknown;
        self.aligned = self.aligned.max(more.aligned);
    }
}

impl Types {
    pub fn layout(&self, ty: Ty) -> Option<Layout> {
        let address = Layout {
            has_address: true,
            ..Layout::plain(8)
        };
        let leaf = self.leaf(ty);
        let mut layout = match self.kind(leaf) {
            TypeKind::Bool => Layout::plain(1),
            TypeKind::Pointer(_) => address,
            TypeKind::Named(_, name) if name.is_address_sized() => address,
            TypeKind::Vector(scalar, width) => {
                Layout::plain(scalar.size() * u64::from(width.next_power_of_two()))
            }
            TypeKind::Record(id) => self.records[id].layout?,
            _ => Layout::plain(self.host_scalar(leaf)?.size()),
        };
        let (mut level, mut aligned) = (ty, ty.aligned);
        while let TypeKind::Array(element, length) = self.kind(level) {
            layout.size = match length {
                Length::Known(length) => layout.size.checked_mul(length)?,
                Length::Open => 0,
                Length::Unknown => return None,
            };
            layout.depth += 1;
            (level, aligned) = (element, aligned.or(element.aligned));
        }
        layout.align = aligned.map_or(layout.align, |log| 1 << log);
        layout.bounded()
    }

    /// Places the members of a record, and gives its layout. `pack` is the value of `#pragma pack`,
    /// or zero.
    pub fn lay_out(&mut self, id: RecordId, pack: u64) -> Option<Layout> {
        let (kind, packing) = (self.records[id].kind, self.records[id].packing);
        let mut whole = Layout {
            align: packing.aligned.unwrap_or(1),
            ..Layout::plain(0)
        };
        for index in 0..self.records[id].members.len() {
            let part = self.layout(self.records[id].members[index].ty);
            let member = &mut self.records[id].members[index];
            let part = part.filter(|_| !member.packing.unknown)?;
            let natural = if packing.packed || member.packing.packed {
                1
            } else {
                part.align
            };
            let wanted = natural.max(member.packing.aligned.unwrap_or(1));
            member.align = if pack == 0 { wanted } else { wanted.min(pack) };
            member.offset = match kind {
                RecordKind::Struct => whole.size.next_multiple_of(member.align),
                RecordKind::Union => 0,
            };
            whole = Layout {
                size: whole.size.max(member.offset + part.size),
                align: whole.align.max(member.align),
                depth: whole.depth.max(part.depth + 1),
                has_address: whole.has_address || part.has_address,
            }
            .bounded()?;
        }
        whole.size = whole.size.next_multiple_of(whole.align);
        (!packing.unknown).then_some(whole)
    }
}
