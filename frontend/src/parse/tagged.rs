//! Structs, unions and enums (C99 6.7.2.1 to 6.7.2.3).

use super::{
    Parsed, Parser, Place, attribute::Attributes, declarator::Naming, operand::Operand,
    scope::Meaning,
};
use crate::{
    RecordKind, Scalar,
    symbol::{Sym, sym},
    token::{Dep, Token},
    types::{EnumDef, Member, Names, Packing, RecordDef, Shape, Ty},
    value::{self, Value},
};

impl Parser<'_, '_> {
    /// Parses from `struct`, `union` or `enum` on, in a declaration that starts at `start`.
    pub(super) fn tagged(&mut self, start: usize) -> Parsed<Ty> {
        let first = self.at;
        let keyword = self.bump().sym;
        let mut attributes = Attributes::default();
        self.attributes(&mut attributes)?;
        let tag = self.token.is_identifier().then(|| self.bump());
        let fixed = keyword == sym::ENUM
            && self.token.is(sym::COLON)
            && self.starts_type(1)
            && self.eat(sym::COLON);
        let underlying = if fixed {
            Some(self.nested_specifiers()?)
        } else {
            None
        };
        let defines = self.token.is(sym::L_BRACE);
        if tag.is_none() && !defines {
            return Err(self.expected("a name or `{`"));
        }
        let ty = self.type_with_tag(keyword, tag.map(|tag| tag.sym), defines)?;
        let shape = self.program.types.shape(ty);
        if let Shape::Record(index) = shape
            && !self.program.types.records[index as usize].is_defined
        {
            merge(
                &mut self.program.types.records[index as usize].packing,
                attributes.packing,
            );
        }
        if !defines {
            return Ok(ty);
        }
        let outer = self.dep;
        match shape {
            Shape::Record(index) => self.record_body(index)?,
            Shape::Enum(index) => self.enum_body(index, attributes, underlying)?,
            _ => {}
        }
        let dep = self
            .dep
            .or(outer)
            .or(tag.map_or(Dep::NONE, |tag| self.dep_of_alternatives(tag, first)));
        let pos = self.tokens[start].pos;
        if let Some(names) = self.program.types.names_mut(ty) {
            (names.pos, names.dep) = (pos, dep);
        }
        self.dep = dep;
        Ok(ty)
    }

    /// The type after the `:` of an enum. It has no brackets around it to bound the recursion.
    fn nested_specifiers(&mut self) -> Parsed<Ty> {
        if matches!(self.token.sym, sym::ENUM | sym::STRUCT | sym::UNION)
            || self.depth > crate::limit::BRACKET_DEPTH
        {
            return Err(self.expected("an integer type"));
        }
        self.depth += 1;
        let ty = self.specifiers()?.ty;
        self.depth -= 1;
        Ok(ty)
    }

    /// The type that a tag names here, which is a new one unless it is known and can be meant.
    fn type_with_tag(&mut self, keyword: Sym, tag: Option<Sym>, defines: bool) -> Parsed<Ty> {
        let types = &self.program.types;
        let kind = if keyword == sym::UNION {
            RecordKind::Union
        } else {
            RecordKind::Struct
        };
        if let Some((ty, is_innermost)) = tag.and_then(|tag| self.scopes.tag(tag)) {
            let is_open = match types.shape(ty) {
                Shape::Record(index) => {
                    keyword != sym::ENUM && !types.records[index as usize].is_defined
                }
                Shape::Enum(index) => {
                    keyword == sym::ENUM && types.enums[index as usize].repr.is_none()
                }
                _ => false,
            };
            if !defines || (is_innermost && is_open) {
                return Ok(ty);
            }
        }
        self.count_member()?;
        let types = &mut self.program.types;
        let in_prototype = matches!(self.place, Place::Parameters | Place::KernelParameters);
        let names = Names {
            tag,
            pos: self.token.pos,
            in_prototype,
            ..Names::default()
        };
        let shape = if keyword == sym::ENUM {
            types.enums.push(EnumDef {
                names,
                repr: None,
                constants: Vec::new(),
            });
            Shape::Enum(types.enums.len() as u32 - 1)
        } else {
            types.records.push(RecordDef {
                kind,
                names,
                members: Vec::new(),
                packing: Packing::default(),
                is_defined: false,
                layout: None,
            });
            Shape::Record(types.records.len() as u32 - 1)
        };
        let ty = types.add(shape);
        if let Some(tag) = tag {
            self.scopes.bind(tag, Meaning::Tag(ty), Dep::NONE);
        }
        Ok(ty)
    }

    fn record_body(&mut self, index: u32) -> Parsed {
        let packs = &self.output.packs;
        let (pack, pack_dep) = packs[..packs.partition_point(|pack| pack.0 <= self.at)]
            .last()
            .map_or((0, Dep::NONE), |pack| (pack.1, pack.2));
        if pack_dep.is_some() && !self.region(self.at).is_some() {
            self.dep = self.dep.or(pack_dep);
        }
        self.program.types.records[index as usize].is_defined = true;
        let mut members = Vec::new();
        self.open(sym::L_BRACE)?;
        while !self.token.is(sym::R_BRACE) {
            if !self.eat(sym::SEMICOLON) && !self.static_assertion()? {
                self.member_declaration(&mut members)?;
            }
        }
        self.close(sym::R_BRACE)?;
        let mut attributes = Attributes::default();
        self.attributes(&mut attributes)?;
        let record = &mut self.program.types.records[index as usize];
        merge(&mut record.packing, attributes.packing);
        members.shrink_to_fit();
        record.members = members;
        self.program.types.lay_out(index, pack);
        Ok(())
    }

    fn member_declaration(&mut self, members: &mut Vec<Member>) -> Parsed {
        let (first, earlier) = (self.token, members.len());
        let specifiers = self.specifiers()?;
        let mut member = |name, ty, packing| {
            members.push(Member {
                name,
                ty,
                packing,
                offset: 0,
                span: None,
            })
        };
        if self.token.is(sym::SEMICOLON) {
            if specifiers.is_untagged {
                member(None, specifiers.ty, specifiers.attributes.packing);
            }
        } else {
            loop {
                self.count_member()?;
                let naming = if self.token.is(sym::COLON) {
                    Naming::Optional
                } else {
                    Naming::Required
                };
                let mut declarator = self.declarator(&specifiers, naming)?;
                if self.eat(sym::COLON) {
                    self.count()?;
                    self.ignore_attributes()?;
                    declarator.attributes.packing.unknown = true;
                }
                member(
                    declarator.name.map(|name| name.sym),
                    declarator.ty,
                    declarator.attributes.packing,
                );
                if !self.eat(sym::COMMA) {
                    break;
                }
            }
        }
        for member in &mut members[earlier..] {
            member.span = (!self.token.has(Token::EXPANDED)).then_some([first.pos, self.token.pos]);
        }
        // Clang lets the last member go without its `;`.
        if self.token.is(sym::R_BRACE) {
            Ok(())
        } else {
            self.expect(sym::SEMICOLON)
        }
    }

    fn enum_body(
        &mut self,
        index: u32,
        mut attributes: Attributes,
        underlying: Option<Ty>,
    ) -> Parsed {
        let outer = std::mem::take(&mut self.dep);
        let mut next = Some(Value::Integer(0, Scalar::Int));
        let mut range = Some((0, 0));
        let mut constants = Vec::new();
        self.open(sym::L_BRACE)?;
        while !self.token.is(sym::R_BRACE) {
            self.count_member()?;
            let name = self.identifier()?;
            self.ignore_attributes()?;
            if self.eat(sym::ASSIGN) {
                self.dep = if name.has(Token::SEAM) {
                    Dep::NONE
                } else {
                    name.dep
                };
                next = self.constant()?.value;
            }
            let exact = next.and_then(Value::integer);
            // An enum constant is an `int` if it fits one; otherwise clang keeps its type.
            let value = exact.and_then(|exact| {
                if value::fits(exact, Scalar::Int) {
                    next?.convert(Scalar::Int)
                } else {
                    next
                }
            });
            let region = self.region(self.at - 1);
            if region.is_some()
                && self
                    .output
                    .untaken
                    .may_declare(name.sym, &mut self.unit.symbols)
            {
                self.dep = self.dep.or(region);
            }
            self.scopes
                .bind(name.sym, Meaning::Value(Operand::of(value)), self.dep);
            if let Some(exact) = exact.filter(|_| !self.dep.is_some()) {
                constants.push((name.sym, exact));
            }
            range = range
                .zip(exact)
                .map(|((least, most), exact)| (exact.min(least), exact.max(most)));
            next = value.zip(exact).map(|(value, exact)| {
                let scalar = [value.promoted(), Scalar::Long]
                    .into_iter()
                    .find(|&scalar| value::fits(exact + 1, scalar));
                Value::wrapped(exact + 1, scalar.unwrap_or(Scalar::Ulong))
            });
            if !self.eat(sym::COMMA) {
                break;
            }
        }
        self.close(sym::R_BRACE)?;
        // The values reach the host as constants. The type is only its size and sign, which the
        // driver's check holds every device to.
        self.dep = outer;
        self.attributes(&mut attributes)?;
        let repr = match underlying.map(|ty| self.program.types.shape(ty)) {
            Some(Shape::Scalar(scalar) | Shape::Twin(_, scalar, _)) => Some(scalar),
            Some(_) => None,
            None => range.and_then(|range| representation(range, attributes.packing)),
        };
        constants.retain(|&(_, exact)| repr.is_none_or(|repr| value::fits(exact, repr)));
        for &(name, exact) in &constants {
            let scalar = if value::fits(exact, Scalar::Int) && underlying.is_none() {
                Some(Scalar::Int)
            } else {
                repr
            };
            if let Some(scalar) = scalar.filter(|_| self.place == Place::File) {
                self.program
                    .constants
                    .push((name, Value::wrapped(exact, scalar)));
            }
        }
        let definition = &mut self.program.types.enums[index as usize];
        (definition.repr, definition.constants) = (repr, constants);
        Ok(())
    }
}

/// The integer type that clang gives an enum whose values span `least..=most`.
fn representation((least, most): (i128, i128), packing: Packing) -> Option<Scalar> {
    use Scalar::{Char, Int, Long, Short, Uchar, Uint, Ulong, Ushort};
    let choices = if least < 0 {
        [Char, Short, Int, Long]
    } else {
        [Uchar, Ushort, Uint, Ulong]
    };
    let found = choices[if packing.packed { 0 } else { 2 }..]
        .iter()
        .find(|&&scalar| value::fits(least, scalar) && value::fits(most, scalar))?;
    (!packing.unknown
        && packing
            .aligned
            .is_none_or(|aligned| aligned == found.size()))
    .then_some(*found)
}

fn merge(packing: &mut Packing, more: Packing) {
    packing.packed |= more.packed;
    packing.unknown |= more.unknown;
    packing.aligned = packing.aligned.max(more.aligned);
}
