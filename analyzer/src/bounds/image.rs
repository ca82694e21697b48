//! Images and samplers.

use clbake_frontend::{ImageKind, Scalar, symbol::sym};
use clbake_interface::proof::{Edges, Input, Risk, Target};
use clbake_lean::{Collect, PushAll};

use super::{
    Analysis, Analyzed,
    builtin::BuiltIn,
    demand::Remedy,
    guards::{CheckKind, Object},
    interval::Interval,
    limit::Limit,
    state::State,
    sum::Sum,
    value::{Kind, Value},
};
use crate::{
    typed::{ExprId, ExprKind},
    types::{Class, TypeKind},
};

/// What the coordinates of an image count.
fn axes(kind: ImageKind) -> &'static [&'static str] {
    match kind {
        ImageKind::Image1d | ImageKind::Image1dBuffer => &["column"],
        ImageKind::Image1dArray => &["column", "layer"],
        ImageKind::Image2d => &["column", "row"],
        ImageKind::Image2dArray => &["column", "row", "layer"],
        ImageKind::Image3d => &["column", "row", "slice"],
    }
}

impl Analysis<'_> {
    /// The sampler that the integer `id` stands for. Drivers choose the values of the `CLK_`
    /// constants, so only their names tell.
    pub(super) fn sampler(&mut self, state: &mut State, id: ExprId) -> Analyzed<Value> {
        self.value(state, id)?;
        let (mut names, mut pending) = (Vec::new(), vec![id]);
        while let Some(id) = pending.pop() {
            let expression = self.program.expressions[id];
            match expression.kind {
                ExprKind::Binary(sym::BAR, left, right) => pending.push_all([left, right]),
                ExprKind::Convert(inner) => pending.push(inner),
                ExprKind::Verbatim => {
                    let tokens = self.cx.tokens[expression.span.indices()].iter();
                    let mut words = tokens.map(|token| self.cx.text(token.sym));
                    names.push(
                        words
                            .find(|word| word.starts_with("CLK_"))
                            .unwrap_or_default(),
                    );
                }
                _ => names.push(""),
            }
        }
        let is_normalized = names.contains(&"CLK_NORMALIZED_COORDS_TRUE");
        names.retain(|name| {
            !name.starts_with("CLK_NORMALIZED_") && !name.starts_with("CLK_FILTER_")
        });
        let edges = match names[..] {
            ["CLK_ADDRESS_CLAMP" | "CLK_ADDRESS_CLAMP_TO_EDGE"] => Edges::Clamp,
            ["CLK_ADDRESS_REPEAT" | "CLK_ADDRESS_MIRRORED_REPEAT"] if is_normalized => {
                Edges::Repeat
            }
            [] | ["CLK_ADDRESS_NONE"] => Edges::Undefined,
            _ => {
                return Err(self.refuse(
                    id,
                    "makes a sampler whose addressing is not one that OpenCL C defines",
                ));
            }
        };
        Ok(Value::uniform(Kind::Sampler(Sum::constant(edges as i128))))
    }

    pub(super) fn image_function(
        &mut self,
        state: &mut State,
        call: &BuiltIn<'_>,
    ) -> Analyzed<Value> {
        let kind = call
            .ids
            .first()
            .map(|&id| self.program.types.kind(self.program.expressions[id].ty));
        let (Some(TypeKind::Image(kind)), Some(&Kind::Image(param))) =
            (kind, call.values.first().map(|value| &value.kind))
        else {
            return Err(self.refuse(
                call.at,
                "uses an image that is not always the same argument",
            ));
        };
        let mut sizes = Vec::new();
        for axis in 0..axes(kind).len() as u8 {
            sizes.push(self.atoms.input(
                Input::ImageSize(param, axis),
                Interval::new(1, i32::MAX.into()),
            ));
        }
        let size = |sum: Option<&Sum>, scalar| {
            Value::uniform(Kind::Integer(sum.cloned().unwrap_or(Sum::ZERO), scalar))
        };
        let is_write = call.name.starts_with("write_");
        let (sampler, coordinates) = match (call.name, &call.values[1..]) {
            ("get_image_width", _) => return Ok(size(sizes.first(), Scalar::Int)),
            ("get_image_height", _) => return Ok(size(sizes.get(1), Scalar::Int)),
            ("get_image_depth", _) => return Ok(size(sizes.get(2), Scalar::Int)),
            ("get_image_array_size", _) => return Ok(size(sizes.last(), Scalar::Ulong)),
            ("get_image_dim", _) => {
                let count = if kind == ImageKind::Image3d { 4 } else { 2 };
                let lanes = (0..count).map(|axis| size(sizes.get(axis), Scalar::Int));
                return Ok(self.vector(lanes.collect_vec(), Scalar::Int));
            }
            (name, _) if name.starts_with("get_") => return Ok(self.opaque(true)),
            (_, [_, _]) if is_write => (None, 1),
            (_, [_]) => (None, 1),
            (
                _,
                [
                    Value {
                        kind: Kind::Sampler(edges),
                        ..
                    },
                    _,
                ],
            ) => (Some(edges), 2),
            _ => {
                return Err(self.refuse(
                    call.at,
                    "uses a level of detail, or a sampler that is not always the same",
                ));
            }
        };
        if is_write {
            self.note_written(param);
        }
        let name = self.name_of(Object::Argument(param));
        let (scalar, width) = match self
            .program
            .types
            .class(self.program.expressions[call.ids[coordinates]].ty)
        {
            Class::Vector(scalar, width) => (scalar, width),
            Class::Number(scalar) => (scalar, 1),
            _ => return Err(self.refuse_unknown(call.at)),
        };
        let edges = sampler.cloned().unwrap_or(Sum::ZERO);
        let enough = if scalar == Scalar::Int {
            Edges::Clamp
        } else {
            Edges::Repeat
        };
        if scalar != Scalar::Int
            || edges
                .as_constant()
                .is_none_or(|edges| edges >= enough as i128)
        {
            let (site, limit) = (
                self.site(call.at, Remedy::Nothing),
                Limit::constant(enough as i128),
            );
            self.demand(&state.facts, &site, &limit, &edges, &|_| {
                Risk::Other(format!(
                    "may read outside `{name}`, with a sampler that does not clamp"
                ))
            });
            return Ok(self.opaque(false));
        }
        let lanes = self.lanes(&call.values[coordinates], scalar, width);
        for ((lane, room), unit) in lanes.iter().zip(&sizes).zip(axes(kind)) {
            let position = self.number(&state.facts, lane);
            let site = self.site(call.at, Remedy::Check(CheckKind::Pixel, position.is_none()));
            self.demand_span(&state.facts, &site, position.as_ref(), 1, room, &|_| {
                Target {
                    is_write,
                    name: name.to_owned(),
                    unit: (*unit).to_owned(),
                    unit_size: 1,
                }
            });
        }
        Ok(self.opaque(false))
    }
}
