//! Expressions that name memory: members, components, elements and pointees; and which of them can
//! be written.

use clbake_frontend::{
    AddressSpace, Scalar,
    symbol::{Sym, sym},
};
use clbake_lean::Collect;

use super::{
    Operand, Typer,
    expression::{Category, Constness},
};
use crate::{
    finding::{Doubt, Finding},
    similar::Nearest,
    tokens::{Name, Span},
    typed::ExprKind,
    types::{Class, Qualifiers, RecordId, Ty, TypeKind, WIDTHS, is_integer},
};

/// How many members a message lists, and how many are searched for a similar name.
const LISTED_MEMBERS: usize = 8;
const SEARCHED_MEMBERS: usize = 1024;

impl Typer<'_, '_> {
    /// Adds an expression for a part of `whole`, which inherits its qualifiers and its category.
    fn part(&mut self, whole: Operand, kind: ExprKind, ty: Ty, span: Span) -> Operand {
        let Qualifiers {
            is_const,
            is_volatile,
            space,
            ..
        } = whole.ty.qualifiers;
        let ty = ty.qualified(Qualifiers {
            is_const,
            is_volatile,
            space,
            ..Qualifiers::NONE
        });
        let part = self.add(kind, ty, span, whole.constness.without_value());
        Operand {
            category: whole.category,
            declaration: whole.declaration,
            ..part
        }
    }

    fn pointee(&mut self, pointer: Operand, kind: ExprKind, ty: Ty, span: Span) -> Operand {
        let place = self.add(kind, ty, span, pointer.constness.without_value());
        Operand {
            category: Category::Place,
            declaration: pointer.declaration,
            ..place
        }
    }

    pub(super) fn dereference(&mut self, operand: Operand, span: Span) -> Operand {
        let pointer = self.value(operand);
        let pointee = match self.program.types.class(pointer.ty) {
            Class::Pointer(pointee) => pointee,
            Class::Unknown => Ty::UNKNOWN,
            _ => {
                return self.refuse(span, &|this| {
                    Finding::new(
                        span,
                        format!("`*` needs a pointer, and this is {}", this.show(pointer.ty)),
                    )
                    .declared(pointer.declaration)
                });
            }
        };
        self.pointee(pointer, ExprKind::Dereference(pointer.id), pointee, span)
    }

    pub(super) fn address_of(&mut self, operand: Operand, span: Span) -> Operand {
        if let Category::Functions(_) | Category::BuiltInFunction(_) = operand.category {
            return self.function_as_value(operand);
        }
        let is_component = match self.program.expressions[operand.id].kind {
            ExprKind::Swizzle { .. } => true,
            ExprKind::Index { base, .. } => matches!(
                self.program.types.class(self.program.expressions[base].ty),
                Class::Vector(..)
            ),
            _ => false,
        };
        let ty = match operand.category {
            _ if is_component => {
                return self.refuse(span, &|_| {
                    Finding::new(span, "a component of a vector has no address")
                        .help("copy it into a variable first")
                        .doubt(Some(Doubt::OlderCompilers))
                });
            }
            Category::Place if !operand.ty.is(Ty::UNKNOWN) => {
                self.program.types.pointer_to(operand.ty)
            }
            _ if self.program.types.is_unknown(operand.ty) => Ty::UNKNOWN,
            _ => {
                return self.refuse(span, &|this| {
                    Finding::new(
                        span,
                        format!(
                            "this {} is a temporary value, which has no address",
                            this.show(operand.ty)
                        ),
                    )
                });
            }
        };
        Operand {
            declaration: operand.declaration,
            ..self.add(
                ExprKind::AddressOf(operand.id),
                ty,
                span,
                Constness::Unknown,
            )
        }
    }

    pub(super) fn index(&mut self, base: Operand, index: Operand, span: Span) -> Operand {
        let element = match self.program.types.kind(base.ty) {
            TypeKind::Array(element, _) => Some(element),
            TypeKind::Vector(scalar, _) if !base.ty.qualifiers.is_uncertain => {
                Some(Ty::scalar(scalar))
            }
            _ => None,
        };
        let mut base = if element.is_some() {
            base
        } else {
            self.value(base)
        };
        let mut index = self.value(index);
        if let (Class::Number(_), Class::Pointer(_) | Class::Unknown) = (
            self.program.types.class(base.ty),
            self.program.types.class(index.ty),
        ) {
            (base, index) = (index, base);
        }
        let kind = ExprKind::Index {
            base: base.id,
            index: index.id,
        };
        let mut result = match (element, self.program.types.class(base.ty)) {
            (Some(element), _) => self.part(base, kind, element, span),
            (_, Class::Pointer(pointee)) if self.program.types.is_incomplete(pointee) => {
                return self.refuse_incomplete(pointee, span);
            }
            (_, Class::Pointer(pointee)) => self.pointee(base, kind, pointee, span),
            (_, Class::Unknown) => self.pointee(base, kind, Ty::UNKNOWN, span),
            _ => {
                return self.refuse(span, &|this| {
                    Finding::new(
                        base.span,
                        format!(
                            "cannot index {}: it is no array, pointer or vector",
                            this.show(base.ty)
                        ),
                    )
                    .declared(base.declaration)
                });
            }
        };
        match self.program.types.class(index.ty) {
            Class::Unknown => {}
            Class::Number(scalar) if is_integer(scalar) => {}
            class => self.report(&|this| {
                Finding::new(
                    index.span,
                    format!(
                        "an index must be an integer, and this is {}",
                        this.show(index.ty)
                    ),
                )
                .declared(index.declaration)
                .maybe_help(
                    matches!(class, Class::Number(_))
                        .then(|| "convert it, as in `(int)(...)`".to_owned()),
                )
            }),
        }
        result.constness = result.constness.and(index.constness);
        result
    }

    /// `base.name` or `base->name`, where `own` is the operator and the name.
    pub(super) fn member(&mut self, mut base: Operand, operator: Sym, own: Span) -> Operand {
        let name = Name {
            sym: self.cx.token(own.start + 1).sym,
            at: own.start + 1,
        };
        let (span, written) = (base.span.to(own), base);
        if operator == sym::ARROW
            || !matches!(base.category, Category::Place | Category::RepeatingSwizzle)
        {
            base = self.value(base);
        }
        match self.program.types.class(base.ty) {
            Class::Unknown => return self.unknown(span),
            Class::Pointer(pointee) if operator == sym::ARROW => {
                base = self.pointee(base, ExprKind::Dereference(base.id), pointee, base.span)
            }
            _ if operator == sym::ARROW => {
                return self.refuse(span, &|this| {
                    Finding::new(
                        name.span(),
                        format!(
                            "`->` needs a pointer, and this is {}",
                            this.show(written.ty)
                        ),
                    )
                    .declared(written.declaration)
                    .maybe_help(
                        this.has_members(written.ty)
                            .then(|| "write `.` instead".to_owned()),
                    )
                });
            }
            _ => {}
        }
        if let Class::Vector(scalar, width) = self.program.types.class(base.ty) {
            return self.swizzle(base, scalar, width, name, span);
        }
        let Some(path) = self.path_to_member(base.ty, name, base.declaration) else {
            return self.unknown(span);
        };
        for index in path {
            let Some(member) = self.program.types.member(base.ty, index) else {
                break;
            };
            // Of a struct that cannot be written, it is the variable that says why.
            let declaration = if base.ty.qualifiers.is_read_only() {
                base.declaration
            } else {
                member.name
            };
            base = Operand {
                declaration,
                ..self.part(
                    base,
                    ExprKind::Member {
                        base: base.id,
                        member: index,
                    },
                    member.ty,
                    span,
                )
            };
        }
        base
    }

    fn has_members(&self, ty: Ty) -> bool {
        matches!(
            self.program.types.kind(ty),
            TypeKind::Record(_) | TypeKind::Vector(..)
        )
    }

    /// The indices of the members that lead from `ty` to `name`: more than one if it is in an
    /// anonymous member. `declaration` is that of the object.
    pub(super) fn path_to_member(
        &mut self,
        ty: Ty,
        name: Name,
        declaration: Option<Name>,
    ) -> Option<Vec<u32>> {
        let types = &self.program.types;
        let (mut path, mut level) = (Vec::new(), ty);
        while let TypeKind::Record(id) = types.kind(level) {
            let record = &types.records[id];
            self.uses.types = self.uses.types.or(record.type_dep);
            let Some(index) = record.find(name.sym) else {
                break;
            };
            path.push(index);
            let member = &record.members[index as usize];
            if member.name.is_some() {
                return Some(path);
            }
            level = member.ty;
        }
        if types.is_incomplete(ty) {
            self.refuse_incomplete(ty, name.span());
        } else if !types.is_unknown(ty) {
            self.report(&|this| this.missing_member(ty, name, declaration));
        }
        None
    }

    fn missing_member(&self, ty: Ty, name: Name, declaration: Option<Name>) -> Finding {
        let finding = Finding::new(
            name.span(),
            format!("{} has no member {}", self.show(ty), self.quote(name.sym)),
        );
        match self.program.types.kind(ty) {
            TypeKind::Record(id) => self.with_members(finding, id, name),
            TypeKind::Pointer(element) | TypeKind::Array(element, _)
                if self.has_members(element) =>
            {
                finding
                    .declared(declaration)
                    .help("write `->`, or pick an element with `[...]` first")
            }
            _ => finding.declared(declaration),
        }
    }

    fn with_members(&self, finding: Finding, id: RecordId, name: Name) -> Finding {
        let record = &self.program.types.records[id];
        let finding = finding.declared(
            record
                .origin
                .typedef
                .map(|(name, _)| name)
                .or(record.origin.tag),
        );
        let mut nearest = Nearest::to(self.cx.text(name.sym));
        for &(member, _) in record.names.iter().take(SEARCHED_MEMBERS) {
            nearest.consider(self.cx.text(member), nearest.usual_edits());
        }
        if let Some(meant) = nearest.name() {
            return finding.help(format!("did you mean `{meant}`?"));
        }
        let names = record
            .members
            .iter()
            .filter_map(|member| member.name)
            .take(LISTED_MEMBERS);
        let names = names.map_vec(|name| self.quote(name.sym));
        let more = if names.len() < record.names.len() {
            " and more"
        } else {
            ""
        };
        finding
            .maybe_help((!names.is_empty()).then(|| format!("it has {}{more}", names.join(", "))))
    }

    fn swizzle(
        &mut self,
        base: Operand,
        scalar: Scalar,
        width: u8,
        name: Name,
        span: Span,
    ) -> Operand {
        let picked = components(self.cx.text(name.sym), width);
        let help = match picked.as_deref() {
            Some(picked) if !WIDTHS.contains(&(picked.len() as u8)) => {
                "a vector has 2, 3, 4, 8 or 16 components"
            }
            Some(picked) => {
                let (mut components, mut seen, mut repeats) = (0, 0_u32, false);
                for &component in picked.iter().rev() {
                    components = components << 4 | u64::from(component);
                    repeats |= seen >> component & 1 != 0;
                    seen |= 1 << component;
                }
                let ty = Ty::vector(scalar, picked.len() as u8);
                let mut result = self.part(
                    base,
                    ExprKind::Swizzle {
                        base: base.id,
                        components,
                    },
                    ty,
                    span,
                );
                match result.category {
                    Category::Place if repeats => result.category = Category::RepeatingSwizzle,
                    Category::RepeatingSwizzle if !repeats => result.category = Category::Place,
                    _ => {}
                }
                return result;
            }
            None => match width {
                2 => "its components are `x` and `y`, or `s0` and `s1`",
                3 => "its components are `x`, `y` and `z`, or `s0` to `s2`",
                4 => "its components are `x`, `y`, `z` and `w`, or `s0` to `s3`",
                8 => "its components are `s0` to `s7`",
                _ => "its components are `s0` to `sf`",
            },
        };
        self.refuse(span, &|this| {
            Finding::new(
                name.span(),
                format!(
                    "{} has no member {}",
                    this.show(base.ty),
                    this.quote(name.sym)
                ),
            )
            .declared(base.declaration)
            .help(help)
        })
    }

    /// Says whether `operator` at `own` can write to `operand`, and reports it if not.
    pub(super) fn is_writable(&mut self, operand: Operand, operator: Sym, own: Span) -> bool {
        let (types, qualifiers) = (&self.program.types, operand.ty.qualifiers);
        let why = match (operand.category, types.kind(operand.ty)) {
            (Category::Functions(_) | Category::BuiltInFunction(_), _) => "a function",
            (_, TypeKind::Unknown | TypeKind::Opaque(_) | TypeKind::Atomic(..)) => return true,
            (Category::Value, _) => "a temporary value",
            (Category::RepeatingSwizzle, _) => "a component twice",
            (_, TypeKind::Array(..)) => "a whole array",
            (_, TypeKind::Void) => "`void`",
            (_, TypeKind::Image(_)) => "an image",
            _ if qualifiers.space == Some(AddressSpace::Constant) => "constant memory",
            _ if qualifiers.is_const => "something that is `const`",
            (_, TypeKind::Record(id)) if types.records[id].has_const_member => {
                "a struct with a `const` member"
            }
            _ => return true,
        };
        self.report(&|this| {
            let help = match operand.category {
                Category::Value if operator == sym::ASSIGN => Some("to compare, write `==`"),
                Category::Place if qualifiers.space == Some(AddressSpace::Constant) => {
                    Some("to write to a buffer, declare it `global`")
                }
                Category::Place if qualifiers.is_const => {
                    Some("to write to it, remove the `const`")
                }
                _ => None,
            };
            // What is no place at all may be long, and the mistake is more often the operator.
            let (span, declaration) = match operand.category {
                Category::Value => (own, None),
                _ => (operand.span, operand.declaration),
            };
            Finding::new(
                span,
                format!("{} cannot write to {why}", this.quote(operator)),
            )
            .declared(declaration)
            .maybe_help(help.map(str::to_owned))
        });
        false
    }
}

/// The components that `name` picks from a vector of `width`; `None` if it is no name for any.
fn components(name: &str, width: u8) -> Option<Vec<u8>> {
    // A vector of three has the halves of one of four.
    let half = width.div_ceil(2);
    let (letters, digits): (&[u8], _) = match name.as_bytes() {
        b"lo" => return Some((0..half).collect_vec()),
        b"hi" => return Some((half..2 * half).collect_vec()),
        b"even" => return Some((0..half).map_vec(|index| 2 * index)),
        b"odd" => return Some((0..half).map_vec(|index| 2 * index + 1)),
        [b's' | b'S', digits @ ..] if !digits.is_empty() => {
            (b"0123456789abcdef", digits.to_ascii_lowercase())
        }
        all @ [b'r' | b'g' | b'b' | b'a', ..] => (b"rgba", all.to_vec()),
        all => (b"xyzw", all.to_vec()),
    };
    let mut picked = Vec::new();
    // One more than the widest vector has is enough to refuse a longer name.
    for digit in digits.into_iter().take(17) {
        let component = letters.iter().position(|&letter| letter == digit)? as u8;
        picked.push(Some(component).filter(|&component| component < width)?);
    }
    Some(picked)
}
