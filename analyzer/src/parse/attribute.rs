//! `__attribute__((...))` and `_Alignas`.

use clbake_frontend::{symbol::sym, token::Kind};

use super::{Parsed, Parser};
use crate::syntax::{Attribute, AttributeKind};

impl Parser<'_, '_> {
    /// Adds any attributes that come next to `attributes`.
    pub(super) fn attributes(&mut self, attributes: &mut Vec<Attribute>) -> Parsed {
        while self.eat(sym::ATTRIBUTE) {
            self.open(sym::L_PAREN)?;
            self.open(sym::L_PAREN)?;
            loop {
                if matches!(self.token.kind, Kind::Identifier | Kind::Keyword) {
                    let start = self.at;
                    let kind = self.attribute()?;
                    attributes.push(Attribute {
                        span: self.since(start),
                        kind,
                    });
                }
                if !self.eat(sym::COMMA) {
                    break;
                }
            }
            for _ in 0..2 {
                if !self.token.is(sym::R_PAREN) {
                    return Err(self.missing_at_end(sym::R_PAREN));
                }
                self.close(sym::R_PAREN)?;
            }
        }
        Ok(())
    }

    /// Consumes attributes that cannot matter, and `[[...]]`.
    pub(super) fn ignore_attributes(&mut self) -> Parsed {
        while self.token.is(sym::L_BRACKET) && self.peek(1).is(sym::L_BRACKET) {
            self.skip_brackets()?;
        }
        self.attributes(&mut Vec::new())
    }

    fn attribute(&mut self) -> Parsed<AttributeKind> {
        let name = self.bump();
        let has_operands = self.token.is(sym::L_PAREN);
        let kind = match self.cx.text(name).trim_matches('_') {
            "aligned" if has_operands && !self.peek(1).is(sym::R_PAREN) => return self.alignment(),
            "reqd_work_group_size" => return self.work_group_size(),
            "ext_vector_type" => {
                self.open(sym::L_PAREN)?;
                let width = self.constant()?;
                self.close(sym::R_PAREN)?;
                return Ok(AttributeKind::VectorWidth(width));
            }
            "aligned" => AttributeKind::Aligned(None),
            "packed" => AttributeKind::Packed,
            "overloadable" => AttributeKind::Overloadable,
            "vector_size" | "mode" | "matrix_type" => AttributeKind::OtherType,
            "address_space"
            | "opencl_global"
            | "opencl_local"
            | "opencl_constant"
            | "opencl_private"
            | "opencl_generic"
            | "opencl_global_device"
            | "opencl_global_host" => AttributeKind::AddressSpace,
            _ => AttributeKind::Other,
        };
        if has_operands {
            self.skip_brackets()?;
        }
        Ok(kind)
    }

    fn work_group_size(&mut self) -> Parsed<AttributeKind> {
        self.open(sym::L_PAREN)?;
        let x = self.constant()?;
        self.expect(sym::COMMA)?;
        let y = self.constant()?;
        self.expect(sym::COMMA)?;
        let z = self.constant()?;
        self.close(sym::R_PAREN)?;
        Ok(AttributeKind::WorkGroupSize(Box::new([x, y, z])))
    }

    /// The parenthesised operand of `aligned` or `_Alignas`.
    pub(super) fn alignment(&mut self) -> Parsed<AttributeKind> {
        self.open(sym::L_PAREN)?;
        let operand = self.type_or(Self::constant)?;
        self.close(sym::R_PAREN)?;
        Ok(AttributeKind::Aligned(Some(operand)))
    }
}
