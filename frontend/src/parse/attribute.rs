//! `__attribute__((...))` and `_Alignas`.

use super::{Parsed, Parser};
use crate::{
    symbol::sym,
    token::Kind,
    types::{Packing, Shape, Ty},
};

/// What `aligned` means without an operand.
const DEFAULT_ALIGNMENT: u64 = 16;
const LARGEST_ALIGNMENT: u64 = 1 << 28;

/// The attributes that matter to the host.
#[derive(Clone, Copy, Default)]
pub(super) struct Attributes {
    pub packing: Packing,
    /// The operands of `reqd_work_group_size`, with zero for one that is not a positive constant.
    pub work_group: Option<[u32; 3]>,
    /// The operand of `ext_vector_type`; zero for an attribute that makes another type.
    retype: Option<u8>,
}

impl Parser<'_, '_> {
    /// Adds any attributes that come next to `attributes`.
    pub(super) fn attributes(&mut self, attributes: &mut Attributes) -> Parsed {
        while self.eat(sym::ATTRIBUTE) {
            self.open(sym::L_PAREN)?;
            self.open(sym::L_PAREN)?;
            loop {
                if matches!(self.token.kind, Kind::Identifier | Kind::Keyword) {
                    self.attribute(attributes)?;
                }
                if !self.eat(sym::COMMA) {
                    break;
                }
            }
            self.close(sym::R_PAREN)?;
            self.close(sym::R_PAREN)?;
        }
        Ok(())
    }

    /// Consumes attributes that cannot matter, and `[[...]]`.
    pub(super) fn ignore_attributes(&mut self) -> Parsed {
        while self.token.is(sym::L_BRACKET) && self.peek(1).is(sym::L_BRACKET) {
            self.skip_brackets()?;
        }
        self.attributes(&mut Attributes::default())
    }

    fn attribute(&mut self, attributes: &mut Attributes) -> Parsed {
        let name = self.bump().sym;
        let has_operands = self.token.is(sym::L_PAREN);
        match self.unit.symbols.text(name).trim_matches('_') {
            "packed" => attributes.packing.packed = true,
            "aligned" if has_operands && !self.peek(1).is(sym::R_PAREN) => {
                return self.alignment(attributes);
            }
            "aligned" => align(&mut attributes.packing, Some(DEFAULT_ALIGNMENT)),
            "reqd_work_group_size" => {
                let mut sizes = [0; 3];
                let outer = std::mem::take(&mut self.dep);
                self.open(sym::L_PAREN)?;
                for (index, size) in sizes.iter_mut().enumerate() {
                    if index > 0 {
                        self.expect(sym::COMMA)?;
                    }
                    *size = self
                        .count()?
                        .and_then(|size| size.try_into().ok())
                        .unwrap_or(0);
                }
                self.close(sym::R_PAREN)?;
                let own = std::mem::replace(&mut self.dep, outer);
                if own.is_runtime() {
                    self.program.work_group_sizes_vary = true;
                } else {
                    self.dep = outer.or(own);
                    attributes.work_group = Some(sizes);
                }
                return Ok(());
            }
            "ext_vector_type" => {
                self.open(sym::L_PAREN)?;
                let width = self
                    .count()?
                    .filter(|width| matches!(width, 2 | 3 | 4 | 8 | 16));
                attributes.retype = Some(width.unwrap_or(0) as u8);
                return self.close(sym::R_PAREN);
            }
            "vector_size" | "mode" | "matrix_type" => attributes.retype = Some(0),
            _ => {}
        }
        if has_operands {
            let dep = self.dep;
            self.skip_brackets()?;
            self.dep = dep;
        }
        Ok(())
    }

    /// The parenthesised operand of `aligned` or `_Alignas`.
    pub(super) fn alignment(&mut self, attributes: &mut Attributes) -> Parsed {
        self.open(sym::L_PAREN)?;
        let alignment = if self.starts_type(0) {
            let ty = self.type_name()?;
            self.layout(ty).map(|layout| layout.align)
        } else {
            self.count()?
        };
        if alignment != Some(0) {
            align(&mut attributes.packing, alignment);
        }
        self.close(sym::R_PAREN)
    }

    /// `ty` after the attributes that turn it into another type.
    pub(super) fn retyped(&mut self, ty: Ty, attributes: &Attributes) -> Ty {
        let shape = match (attributes.retype, self.program.types.shape(ty)) {
            (None, _) => return ty,
            (Some(width @ 1..), Shape::Scalar(scalar)) => Shape::Vector(scalar, width),
            _ => Shape::Unknown,
        };
        self.program.types.add(shape).qualified(ty)
    }
}

fn align(packing: &mut Packing, alignment: Option<u64>) {
    match alignment
        .filter(|&alignment| alignment.is_power_of_two() && alignment <= LARGEST_ALIGNMENT)
    {
        Some(alignment) => packing.aligned = packing.aligned.max(Some(alignment)),
        None => packing.unknown = true,
    }
}
