//! Vectors. Those of integers are followed component by component, as they serve as coordinates.

use std::rc::Rc;

use clbake_frontend::Scalar;
use clbake_lean::Collect;

use super::{
    Analysis,
    value::{Cell, Cells, Kind, Value},
};

impl Analysis<'_> {
    /// The vector of these components.
    pub(super) fn vector(&mut self, lanes: Vec<Value>, scalar: Scalar) -> Value {
        let is_uniform = lanes.iter().all(|lane| lane.is_uniform);
        if lanes
            .iter()
            .all(|lane| !matches!(lane.kind, Kind::Integer(..)))
        {
            return self.opaque(is_uniform);
        }
        let cells = (0..).zip(lanes).map(|(index, value)| Cell {
            start: index * scalar.size(),
            end: (index + 1) * scalar.size(),
            value,
        });
        Value::new(Kind::Parts(Cells(Rc::new(cells.collect_vec()))), is_uniform)
    }

    /// The components of a vector, or a scalar `width` times.
    pub(super) fn lanes(&mut self, value: &Value, scalar: Scalar, width: u8) -> Vec<Value> {
        let Kind::Parts(cells) = &value.kind else {
            return vec![value.clone(); width.into()];
        };
        let size = scalar.size();
        let lane = |index: u64| match cells.exactly(index * size, (index + 1) * size) {
            Some(Value {
                kind: Kind::Integer(sum, _),
                is_uniform,
                ..
            }) => Value::new(
                Kind::Integer(sum.clone(), scalar),
                *is_uniform && value.is_uniform,
            ),
            _ => self.opaque(value.is_uniform),
        };
        (0..width.into()).map_vec(lane)
    }
}
