//! Structs, unions and enums (C99 6.7.2.1 to 6.7.2.3).

use clbake_frontend::{
    limit,
    symbol::{Sym, sym},
};

use super::{Parsed, Parser, Place, declarator::Naming, scope::Meaning};
use crate::{
    syntax::{Enumerator, MemberDeclaration, Tag, TagId, Tagged, TaggedBody},
    tokens::Name,
};

impl Parser<'_, '_> {
    /// Parses from `struct`, `union` or `enum` on.
    pub(super) fn tagged(&mut self) -> Parsed<Box<Tagged>> {
        let mut tagged = self.tagged_head()?;
        let open = self.at;
        if self.token.is(sym::L_BRACE) {
            self.syntax.tags[tagged.tag].has_body = true;
            self.open(sym::L_BRACE)?;
            let body = if tagged.keyword == sym::ENUM {
                self.enumerators()
            } else {
                self.members()
            }?;
            self.close(sym::R_BRACE)?;
            tagged.body = Some((self.since(open), body));
            self.attributes(&mut tagged.attributes)?;
        }
        tagged.span.end = self.at;
        Ok(tagged)
    }

    fn tagged_head(&mut self) -> Parsed<Box<Tagged>> {
        let keyword = self.take_name();
        let mut attributes = Vec::new();
        self.attributes(&mut attributes)?;
        let name = self.token.is_identifier().then(|| self.take_name());
        let mut underlying = None;
        if keyword.sym == sym::ENUM && self.token.is(sym::COLON) && self.starts_type(1) {
            self.bump();
            // This type has no brackets around it to bound the recursion.
            if matches!(self.token.sym, sym::ENUM | sym::STRUCT | sym::UNION)
                || self.depth > limit::BRACKET_DEPTH
            {
                return Err(self.expected("an integer type"));
            }
            self.depth += 1;
            underlying = Some(self.specifiers()?);
            self.depth -= 1;
        }
        if name.is_none() && !self.token.is(sym::L_BRACE) {
            return Err(self.expected("a name or `{`"));
        }
        Ok(Box::new(Tagged {
            span: keyword.span(),
            keyword: keyword.sym,
            tag: self.tag(keyword.sym, name)?,
            attributes,
            underlying,
            body: None,
        }))
    }

    /// The type that `name` means here, which is a new one unless it is known and can be meant.
    fn tag(&mut self, keyword: Sym, name: Option<Name>) -> Parsed<TagId> {
        let mut earlier = None;
        if let Some((id, is_innermost)) = name.and_then(|name| self.scopes.tag(name.sym)) {
            let known = self.syntax.tags[id];
            let is_open = !known.has_body && (known.keyword == sym::ENUM) == (keyword == sym::ENUM);
            if !self.token.is(sym::L_BRACE) || (is_innermost && is_open) {
                return Ok(id);
            }
            earlier = known.name.filter(|_| is_innermost);
        }
        self.count_member()?;
        let tag = Tag {
            keyword,
            name,
            in_prototype: matches!(self.place, Place::Parameters | Place::KernelParameters),
            has_body: false,
            is_unread: false,
            earlier,
        };
        let id = TagId::push(&mut self.syntax.tags, tag);
        if let Some(name) = name {
            self.scopes.add(name.sym, Meaning::Tag(id));
        }
        Ok(id)
    }

    fn members(&mut self) -> Parsed<TaggedBody> {
        let mut members = Vec::new();
        while !self.token.is(sym::R_BRACE) {
            if !self.eat(sym::SEMICOLON) && !self.static_assertion()? {
                let specifiers = self.specifiers()?;
                members.push(MemberDeclaration {
                    specifiers,
                    declarators: Vec::new(),
                    end: 0,
                });
                let last = members.len() - 1;
                self.member_declarators(&mut members[last])?;
            }
        }
        Ok(TaggedBody::Members(members))
    }

    fn member_declarators(&mut self, member: &mut MemberDeclaration) -> Parsed {
        let mut more = !self.token.is(sym::SEMICOLON);
        while more {
            self.count_member()?;
            let naming = if self.token.is(sym::COLON) {
                Naming::Optional
            } else {
                Naming::Required
            };
            let declarator = self.declarator(naming, false)?;
            let is_bit_field = self.eat(sym::COLON);
            if is_bit_field {
                self.constant()?;
                self.ignore_attributes()?;
            }
            member.declarators.push((declarator, is_bit_field));
            more = self.eat(sym::COMMA);
        }
        member.end = self.at;
        // Clang lets the last member go without its `;`.
        if self.token.is(sym::R_BRACE) {
            Ok(())
        } else {
            self.expect(sym::SEMICOLON)
        }
    }

    fn enumerators(&mut self) -> Parsed<TaggedBody> {
        let mut enumerators = Vec::new();
        while !self.token.is(sym::R_BRACE) {
            self.count_member()?;
            let name = self.identifier()?;
            self.ignore_attributes()?;
            let value = if self.eat(sym::ASSIGN) {
                Some(self.constant()?)
            } else {
                None
            };
            enumerators.push(Enumerator {
                span: self.since(name.at),
                binding: self.declare(name, &Meaning::Value),
                value,
            });
            if !self.eat(sym::COMMA) {
                break;
            }
        }
        Ok(TaggedBody::Enumerators(enumerators))
    }
}
