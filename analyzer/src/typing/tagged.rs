//! Structs, unions and enums (C99 6.7.2.1 to 6.7.2.3).

use clbake_frontend::{
    RecordKind, Scalar,
    symbol::{Sym, sym},
    token::{Dep, Token},
    value::{self, Value},
};
use clbake_lean::{Order, PushAll};

use super::{Dependence, EntityKind, Typer, attribute::Effects};
use crate::{
    finding::Finding,
    syntax::{BaseType, Enumerator, MemberDeclaration, Tagged, TaggedBody},
    tokens::{Name, Span},
    types::{
        Enum, EnumId, Length, Member, Origin, Packing, Record, RecordId, RecordState, Ty, TypeKind,
    },
};

impl Typer<'_, '_> {
    /// The type that `tagged` names or defines, in a declaration that starts at the token `start`.
    pub(super) fn tagged(&mut self, tagged: &Tagged, start: u32) -> Ty {
        let ty = self.type_of_tag(tagged);
        let mut effects = Effects::default();
        self.attributes(&tagged.attributes, &mut effects);
        let kind = self.program.types.kind(ty);
        if let TypeKind::Record(id) = kind
            && self.program.types.records[id].state == RecordState::Incomplete
        {
            self.program.types.records[id]
                .packing
                .merge(effects.packing);
        }
        let Some((braces, body)) = &tagged.body else {
            return ty;
        };
        match (kind, body) {
            (TypeKind::Record(id), TaggedBody::Members(members)) => {
                self.record(id, members, *braces)
            }
            (TypeKind::Enum(id), TaggedBody::Enumerators(enumerators)) => {
                self.enumeration(id, tagged, enumerators, effects.packing);
                // The values reach the host as constants. The type is only its size and sign, which
                // the driver's check holds every device to.
                self.hide_from_host(*braces);
            }
            _ => {}
        }
        self.finish_definition(ty, tagged, start);
        ty
    }

    fn finish_definition(&mut self, ty: Ty, tagged: &Tagged, start: u32) {
        let tag = self.syntax.tags[tagged.tag];
        if let (Some(name), Some(earlier)) = (tag.name, tag.earlier) {
            self.report_redefinition(name, earlier);
        }
        let alternatives = tag.name.map_or(Dep::NONE, |name| {
            self.dep_of_alternatives(name, tagged.span)
        });
        let own = self.dependence(Span {
            start,
            ..tagged.span
        });
        self.uses.values = own.values.or(alternatives);
        let (pos, dep) = (self.cx.token(start).pos, self.uses.values);
        if let Some(origin) = self.program.types.origin_mut(ty) {
            (origin.pos, origin.dep) = (pos, dep);
        }
        if let TypeKind::Record(id) = self.program.types.kind(ty) {
            self.program.types.records[id].type_dep = own.types;
        }
    }

    fn type_of_tag(&mut self, tagged: &Tagged) -> Ty {
        let tag = self.syntax.tags[tagged.tag];
        if tag.keyword != tagged.keyword {
            self.report_depending(
                tag.name.map_or(Dep::NONE, |name| self.cx.region(name.at)),
                &|this| {
                    let message = format!(
                        "this is declared with {}, not {}",
                        this.quote(tag.keyword),
                        this.quote(tagged.keyword)
                    );
                    Finding::new(Span::of_token(tagged.span.start), message).declared(tag.name)
                },
            );
        }
        if let Some(ty) = self.tags[tagged.tag.0 as usize] {
            return ty;
        }
        let origin = Origin {
            tag: tag.name,
            pos: self.cx.token(tagged.span.start).pos,
            in_prototype: tag.in_prototype,
            ..Origin::default()
        };
        // A branch that we skipped may define what this build only names.
        let type_dep = match tag.name {
            Some(name) if !tag.has_body => self
                .cx
                .output
                .untaken
                .dep_of_declaration(name.sym, &mut self.cx.unit.symbols),
            _ => Dep::NONE,
        };
        let types = &mut self.program.types;
        let kind = if tag.keyword == sym::ENUM {
            TypeKind::Enum(EnumId::push(
                &mut types.enums,
                Enum {
                    origin,
                    repr: None,
                    constants: Vec::new(),
                },
            ))
        } else {
            let record = Record {
                kind: if tag.keyword == sym::UNION {
                    RecordKind::Union
                } else {
                    RecordKind::Struct
                },
                origin,
                span: Span::of_token(tagged.span.start),
                state: if tag.is_unread {
                    RecordState::Unread
                } else {
                    RecordState::Incomplete
                },
                members: Vec::new(),
                names: Vec::new(),
                has_const_member: false,
                packing: Packing::default(),
                layout: None,
                type_dep,
            };
            TypeKind::Record(RecordId::push(&mut types.records, record))
        };
        let ty = types.intern(kind);
        self.tags[tagged.tag.0 as usize] = Some(ty);
        ty
    }

    fn record(&mut self, id: RecordId, declarations: &[MemberDeclaration], braces: Span) {
        let mut members = Vec::new();
        for declaration in declarations {
            self.member_declaration(declaration, &mut members);
        }
        self.complete_record(id, members, braces);
    }

    fn member_declaration(&mut self, declaration: &MemberDeclaration, members: &mut Vec<Member>) {
        let base = self.specifiers(&declaration.specifiers);
        let [first, end] =
            [declaration.specifiers.span.start, declaration.end].map(|index| self.cx.token(index));
        let bounds = (!end.has(Token::EXPANDED)).then_some([first.pos, end.pos]);
        let member = |name, ty, packing| Member {
            name,
            ty,
            packing,
            offset: 0,
            align: 1,
            bounds,
        };
        if declaration.declarators.is_empty()
            && let BaseType::Tagged(tagged) = &declaration.specifiers.base
            && tagged.keyword != sym::ENUM
            && self.syntax.tags[tagged.tag].name.is_none()
        {
            members.push(member(None, base.ty, base.effects.packing));
        }
        for (declarator, is_bit_field) in &declaration.declarators {
            let mut declared = self.declarator(base, declarator, 0);
            declared.effects.packing.unknown |= is_bit_field;
            declared.ty.qualifiers.is_uncertain |= is_bit_field;
            if let Some(name) = declarator.name {
                self.check_member(name, &mut declared.ty);
            }
            members.push(member(
                declarator.name,
                declared.ty,
                declared.effects.packing,
            ));
        }
    }

    fn check_member(&mut self, name: Name, ty: &mut Ty) {
        if let Some(space) = ty.qualifiers.space {
            self.report(&|this| {
                let message = format!(
                    "the member {} cannot be {}: it lies wherever its struct does",
                    this.quote(name.sym),
                    space.name()
                );
                Finding::new(name.span(), message)
            });
        }
        if !self.is_sized(name, *ty) {
            *ty = Ty::UNKNOWN;
        }
    }

    fn complete_record(&mut self, id: RecordId, members: Vec<Member>, braces: Span) {
        let mut names = Vec::new();
        for (index, member) in (0..).zip(&members) {
            match (member.name, self.program.types.kind(member.ty)) {
                (Some(name), _) => names.push((name.sym, index)),
                (None, TypeKind::Record(inner)) => {
                    names.push_all(
                        self.program.types.records[inner]
                            .names
                            .iter()
                            .map(|entry| (entry.0, index)),
                    );
                }
                (None, _) => {}
            }
            let is_last = index as usize + 1 == members.len();
            if let (Some(name), false, TypeKind::Array(_, Length::Open)) =
                (member.name, is_last, self.program.types.kind(member.ty))
            {
                self.report(&|this| {
                    Finding::new(
                        name.span(),
                        format!(
                            "the array {} needs a length, as it is not the last member",
                            this.quote(name.sym)
                        ),
                    )
                });
            }
        }
        names.order();
        for pair in names.windows(2).filter(|pair| pair[0].0 == pair[1].0) {
            if let [Some(earlier), Some(name)] =
                [pair[0].1, pair[1].1].map(|index| members[index as usize].name)
            {
                self.report_redefinition(name, earlier);
            }
        }
        let packs = &self.cx.output.packs;
        let packs = &packs[..packs.partition_point(|pack| pack.0 <= braces.start as usize)];
        let (pack, pack_dep) = packs.last().map_or((0, Dep::NONE), |pack| (pack.1, pack.2));
        if !self.cx.region(braces.start).is_some() {
            self.uses.values = self.uses.values.or(pack_dep);
        }
        let types = &mut self.program.types;
        let is_const = |ty: Ty| match types.kind(ty) {
            TypeKind::Record(inner) if types.records[inner].has_const_member => true,
            TypeKind::Array(..) => false,
            _ => ty.qualifiers.is_const,
        };
        types.records[id].has_const_member = members.iter().any(|member| is_const(member.ty));
        (types.records[id].members, types.records[id].names) = (members, names);
        types.records[id].layout = types.lay_out(id, pack);
        types.records[id].state = RecordState::Complete;
        types.completed.push(id);
    }

    fn enumeration(
        &mut self,
        id: EnumId,
        tagged: &Tagged,
        enumerators: &[Enumerator],
        packing: Packing,
    ) {
        let underlying = tagged
            .underlying
            .as_ref()
            .map(|specifiers| self.specifiers(specifiers).ty);
        let outer = std::mem::take(&mut self.uses);
        let mut next = Some(Value::Integer(0, Scalar::Int));
        let (mut range, mut constants) = (Some((0, 0)), Vec::new());
        for enumerator in enumerators {
            let value = self.enumerator(enumerator, next);
            let exact = value.and_then(Value::integer);
            if let Some(exact) = exact.filter(|_| !self.uses.values.is_some()) {
                constants.push((self.syntax.bindings[enumerator.binding].name.sym, exact));
            }
            range = range
                .zip(exact)
                .map(|((least, most), exact)| (exact.min(least), exact.max(most)));
            next = value
                .zip(exact)
                .map(|(value, exact)| successor(value, exact));
        }
        self.uses = outer;
        let repr = match underlying {
            Some(ty) => self.program.types.host_scalar(ty),
            None => range.and_then(|range| representation(range, packing)),
        };
        self.complete_enum(id, repr, constants, underlying.is_some());
    }

    /// Declares one constant, whose value is `next` unless it has its own, and gives its value.
    fn enumerator(&mut self, enumerator: &Enumerator, mut next: Option<Value>) -> Option<Value> {
        let name = self.syntax.bindings[enumerator.binding].name;
        let mut span = enumerator.span.with_gap_before();
        if let Some(expression) = enumerator.value {
            // With a value of its own, it does not depend on the constants before it.
            (self.uses, span) = (Dependence::NONE, enumerator.span);
            next = self
                .constant(expression, "the value of an enum constant")
                .constness
                .value();
        }
        self.uses.values = self.uses.values.or(self.token_dep(span));
        let region = self.cx.region(span.end - 1);
        if region.is_some() && self.cx.may_be_declared_elsewhere(name.sym) {
            self.uses.values = self.uses.values.or(region);
        }
        // An enum constant is an `int` if it fits one; otherwise clang keeps its type.
        let value = next.and_then(|value| {
            if value::fits(value.integer()?, Scalar::Int) {
                value.convert(Scalar::Int)
            } else {
                Some(value)
            }
        });
        self.check_is_new(enumerator.binding);
        self.define(
            enumerator.binding,
            EntityKind::Enumerator(value),
            Dependence {
                types: Dep::NONE,
                ..self.uses
            },
        );
        value
    }

    fn complete_enum(
        &mut self,
        id: EnumId,
        repr: Option<Scalar>,
        mut constants: Vec<(Sym, i128)>,
        is_fixed: bool,
    ) {
        constants.retain(|&(_, exact)| repr.is_none_or(|repr| value::fits(exact, repr)));
        let definition = &mut self.program.types.enums[id];
        for &(name, exact) in &constants {
            let scalar = if value::fits(exact, Scalar::Int) && !is_fixed {
                Some(Scalar::Int)
            } else {
                repr
            };
            if let Some(scalar) =
                scalar.filter(|_| self.function.is_none() && !definition.origin.in_prototype)
            {
                self.program
                    .constants
                    .push((name, Value::wrapped(exact, scalar)));
            }
        }
        (definition.repr, definition.constants) = (repr, constants);
    }
}

/// The value after `value`, which is `exact`, in a type that holds it.
fn successor(value: Value, exact: i128) -> Value {
    let scalar = [value.promoted(), Scalar::Long]
        .into_iter()
        .find(|&scalar| value::fits(exact + 1, scalar));
    Value::wrapped(exact + 1, scalar.unwrap_or(Scalar::Ulong))
}

/// The integer type that clang gives an enum whose values span `least..=most`.
fn representation((least, most): (i128, i128), packing: Packing) -> Option<Scalar> {
    use Scalar::{Char, Int, Long, Short, Uchar, Uint, Ulong, Ushort};
    let choices = if least < 0 {
        [Char, Short, Int, Long]
    } else {
        [Uchar, Ushort, Uint, Ulong]
    };
    let allowed = &choices[if packing.packed { 0 } else { 2 }..];
    let found = allowed
        .iter()
        .find(|&&scalar| value::fits(least, scalar) && value::fits(most, scalar))?;
    (!packing.unknown
        && packing
            .aligned
            .is_none_or(|aligned| aligned == found.size()))
    .then_some(*found)
}
