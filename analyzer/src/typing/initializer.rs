//! Initialisers (C99 6.7.8): which part of an object each value goes to.
//!
//! A stack has one level for each array, struct or vector that is being filled. A level starts at a
//! `{`, at a designator, or when a value cannot initialise a whole part and so goes to the first
//! part of that.

use clbake_frontend::{RecordKind, Scalar};

use super::{Operand, Typer, expression::Constness};
use crate::{
    finding::Finding,
    syntax::{self, Expression, InitializerItem as Written},
    tokens::{Name, Span},
    typed::{Initializer, InitializerItem},
    types::{Class, Length, MOST_DERIVATIONS, Ty, TypeKind},
};

pub(super) struct Initialized {
    pub items: Initializer,
    /// The object's type, with a length if it is an array that had none.
    pub ty: Ty,
    /// The value, if it is a single one without braces.
    pub constness: Constness,
}

/// An object whose parts are being initialised.
#[derive(Clone, Copy)]
struct Level {
    /// Unknown once we have lost track of the place in it.
    ty: Ty,
    /// The index of the part that comes next.
    next: u64,
    /// One more than the highest index so far.
    length: u64,
    /// The index of its `{`, if it has braces of its own.
    brace: Option<u32>,
}

impl Level {
    fn new(ty: Ty, brace: Option<u32>) -> Self {
        Self {
            ty,
            next: 0,
            length: 0,
            brace,
        }
    }

    fn advance(&mut self, parts: u64) {
        self.next = self.next.saturating_add(parts);
        if self.next > self.length {
            self.length = self.next;
        }
    }
}

struct Filling {
    levels: Vec<Level>,
    result: Initialized,
    /// Whether the item before was a designator.
    is_designated: bool,
    /// Whether the object exists before the program runs, so that every value must be a constant.
    is_static: bool,
    name: Option<Name>,
}

impl Typer<'_, '_> {
    /// Types the initialiser of an object of type `ty`.
    pub(super) fn initializer(
        &mut self,
        initializer: &syntax::Initializer,
        ty: Ty,
        name: Option<Name>,
        is_static: bool,
    ) -> Initialized {
        let items = Vec::with_capacity(initializer.items.len());
        let result = Initialized {
            items,
            ty,
            constness: Constness::Unknown,
        };
        let mut filling = Filling {
            levels: Vec::new(),
            result,
            is_designated: false,
            is_static,
            name,
        };
        for &item in &initializer.items {
            let typed = match item {
                Written::Value(value) => {
                    let operand = self.expression(value);
                    self.fill(&mut filling, operand)
                }
                Written::Open(brace) => self.open_brace(&mut filling, brace),
                Written::Close => self.close_brace(&mut filling),
                Written::Member(name) => self.designate_member(&mut filling, name),
                Written::Index(index) => self.designate_element(&mut filling, index),
                Written::Range => filling.lose_track(),
            };
            filling.is_designated = matches!(item, Written::Member(_) | Written::Index(_));
            filling.result.items.push(typed);
        }
        filling.result
    }

    /// The type of the part that comes next in `level`; `None` if it is full.
    fn next_part(&self, level: &Level) -> Option<Ty> {
        let types = &self.program.types;
        match types.kind(level.ty) {
            TypeKind::Array(_, Length::Known(length)) if level.next >= length => None,
            TypeKind::Array(element, _) => Some(element),
            _ if types.is_unknown(level.ty) => Some(Ty::UNKNOWN),
            TypeKind::Record(id)
                if types.records[id].kind == RecordKind::Union && level.length > 0 =>
            {
                None
            }
            TypeKind::Record(id) => types.records[id]
                .members
                .get(level.next as usize)
                .map(|member| member.ty),
            TypeKind::Vector(scalar, _) => Some(Ty::scalar(scalar)),
            _ => (level.next == 0).then_some(level.ty),
        }
    }

    /// Leaves the levels without braces that are full, and gives the type of the next part. Clang
    /// only warns of values that have no part left, so their type is unknown.
    fn find_part(&self, filling: &mut Filling) -> Ty {
        while let Some(level) = filling.levels.last() {
            match self.next_part(level) {
                Some(part) => return part,
                None if level.brace.is_some() => return Ty::UNKNOWN,
                None => filling.leave_level(),
            }
        }
        filling.result.ty
    }

    fn open_brace(&mut self, filling: &mut Filling, brace: u32) -> InitializerItem {
        let mut ty = self.find_part(filling);
        if filling
            .levels
            .last()
            .is_some_and(|level| matches!(self.program.types.kind(level.ty), TypeKind::Vector(..)))
        {
            filling.lose_track();
            ty = Ty::UNKNOWN;
        }
        self.uses.types = self.uses.types.or(self.record_dep(ty));
        filling.levels.push(Level::new(ty, Some(brace)));
        InitializerItem::Open
    }

    fn close_brace(&mut self, filling: &mut Filling) -> InitializerItem {
        filling.return_to_braces();
        let Some(&level) = filling.levels.last() else {
            return InitializerItem::Close;
        };
        filling.leave_level();
        if let (Class::Vector(_, width), Some(brace)) =
            (self.program.types.class(level.ty), level.brace)
            && level.length != 0
        {
            self.check_components(level.ty, width, level.length, Span::of_token(brace));
        }
        if filling.levels.is_empty() {
            let length = if level.ty.is(Ty::UNKNOWN) {
                Length::Unknown
            } else {
                Length::Known(level.length)
            };
            self.give_length(filling, length);
        }
        InitializerItem::Close
    }

    fn give_length(&mut self, filling: &mut Filling, length: Length) {
        if let TypeKind::Array(element, Length::Open) = self.program.types.kind(filling.result.ty) {
            filling.result.ty = self.program.types.intern(TypeKind::Array(element, length));
        }
    }

    /// The level in which a designator picks a part.
    fn designated_level<'f>(&self, filling: &'f mut Filling) -> Option<&'f mut Level> {
        if filling.is_designated {
            let part = self.find_part(filling);
            filling.levels.push(Level::new(part, None));
        } else {
            filling.return_to_braces();
        }
        filling.levels.last_mut()
    }

    fn designate_member(&mut self, filling: &mut Filling, name: Name) -> InitializerItem {
        let ty = self
            .designated_level(filling)
            .map_or(Ty::UNKNOWN, |level| level.ty);
        // Clang passes over designators in the braces of a scalar.
        let is_scalar = matches!(
            self.program.types.class(ty),
            Class::Number(_) | Class::Pointer(_)
        );
        let Some(path) = (!is_scalar)
            .then(|| self.path_to_member(ty, name, None))
            .flatten()
        else {
            return filling.lose_track();
        };
        for (step, member) in path.into_iter().enumerate() {
            if step > 0 {
                filling.is_designated = true;
                self.designated_level(filling);
            }
            if let Some(level) = filling.levels.last_mut() {
                (level.next, level.length) = (member.into(), 0);
            }
        }
        InitializerItem::Member(name.sym)
    }

    fn designate_element(&mut self, filling: &mut Filling, written: Expression) -> InitializerItem {
        let index = self.constant(written, "an index in an initialiser").count();
        let Some(level) = self.designated_level(filling) else {
            return InitializerItem::Unknown;
        };
        match (self.program.types.kind(level.ty), index) {
            (TypeKind::Array(_, Length::Known(length)), Some(index)) if index >= length => {
                self.report_value(self.subject, &|_| {
                    Finding::new(
                        written.span,
                        format!("the index {index} is past the end of an array of {length}"),
                    )
                });
            }
            (TypeKind::Array(..), Some(index)) => {
                level.next = index;
                return InitializerItem::Index(index);
            }
            _ => {}
        }
        filling.lose_track()
    }

    /// Gives `operand` to the next part that it can initialise.
    fn fill(&mut self, filling: &mut Filling, operand: Operand) -> InitializerItem {
        let mut part = self.find_part(filling);
        let is_text = self.is_string(operand);
        if is_text
            && let Some(&level) = filling
                .levels
                .last()
                .filter(|level| level.next == 0 && self.holds_text(level.ty))
        {
            // The braces are those of `char text[] = { "..." }`.
            (part, _) = (level.ty, filling.lose_track());
        }
        while !filling.levels.is_empty() && self.is_filled_by_parts(part, operand) {
            if filling.levels.len() > 2 * MOST_DERIVATIONS
                || self.program.types.is_unknown(operand.ty) && self.may_be_whole(part)
            {
                filling.lose_track();
                return InitializerItem::Value(self.value(operand).id);
            }
            self.uses.types = self.uses.types.or(self.record_dep(part));
            let level = Level::new(part, None);
            let Some(first) = self.next_part(&level).filter(|_| {
                !matches!(
                    self.program.types.kind(part),
                    TypeKind::Array(_, Length::Unknown)
                )
            }) else {
                filling.lose_track();
                return InitializerItem::Value(self.value(operand).id);
            };
            filling.levels.push(level);
            part = first;
        }
        if is_text && self.holds_text(part) {
            if let (true, TypeKind::Array(_, length)) = (
                filling.levels.is_empty(),
                self.program.types.kind(operand.ty),
            ) {
                self.give_length(filling, length);
            }
            filling.advance(1);
            return InitializerItem::Value(operand.id);
        }
        self.fill_with_value(filling, part, operand)
    }

    fn fill_with_value(
        &mut self,
        filling: &mut Filling,
        mut part: Ty,
        operand: Operand,
    ) -> InitializerItem {
        let operand = self.value(operand);
        let mut parts = 1;
        let outer = filling
            .levels
            .last()
            .map(|level| self.program.types.class(level.ty));
        match (outer, self.program.types.class(operand.ty)) {
            (Some(Class::Vector(scalar, _)), Class::Vector(_, width)) => {
                (part, parts) = (Ty::vector(scalar, width), width.into())
            }
            (Some(Class::Vector(..)), Class::Unknown) => _ = filling.lose_track(),
            (None, Class::Unknown) => self.give_length(filling, Length::Unknown),
            _ => {}
        }
        let operand = self.assigned(operand, part, filling.name.filter(|_| outer.is_some()));
        if filling.is_static && matches!(operand.constness, Constness::Variable) {
            self.report(&|_| {
                Finding::new(
                    operand.span,
                    "this value is needed before the program runs, so it must be a constant",
                )
                .declared(operand.declaration)
            });
        }
        if outer.is_none() {
            filling.result.constness = operand.constness;
        }
        filling.advance(parts);
        InitializerItem::Value(operand.id)
    }

    /// Whether `operand` goes to the first part of an object of type `ty`, and not to all of it.
    fn is_filled_by_parts(&self, ty: Ty, operand: Operand) -> bool {
        match self.program.types.kind(ty) {
            TypeKind::Array(..) => !(self.is_string(operand) && self.holds_text(ty)),
            TypeKind::Record(_) => !operand.ty.is(ty),
            _ => false,
        }
    }

    /// Whether one value, of a type that we do not know, could initialise all of `ty`.
    fn may_be_whole(&self, ty: Ty) -> bool {
        matches!(self.program.types.kind(ty), TypeKind::Record(_)) || self.holds_text(ty)
    }

    fn holds_text(&self, ty: Ty) -> bool {
        let types = &self.program.types;
        matches!(types.kind(ty), TypeKind::Array(element, _) if matches!(types.host_scalar(element), Some(Scalar::Char | Scalar::Uchar)))
    }
}

impl Filling {
    fn advance(&mut self, parts: u64) {
        if let [.., level] = self.levels.as_mut_slice() {
            level.advance(parts);
        }
    }

    fn leave_level(&mut self) {
        self.levels.pop();
        self.advance(1);
    }

    fn return_to_braces(&mut self) {
        while self
            .levels
            .last()
            .is_some_and(|level| level.brace.is_none())
        {
            self.leave_level();
        }
    }

    /// Leaves the rest of the innermost braces to the driver.
    fn lose_track(&mut self) -> InitializerItem {
        self.return_to_braces();
        if let Some(level) = self.levels.last_mut() {
            level.ty = Ty::UNKNOWN;
        }
        InitializerItem::Unknown
    }
}
