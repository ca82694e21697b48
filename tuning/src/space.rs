//! The choices of run-time defines that tuning may try. There may be too many to list, so they are
//! found by a depth-first walk that gives one define a value at each step, and turns back as soon as
//! the values so far rule a point out.

use std::ops::ControlFlow;

use clbake_lean::{Collect, Order};

use crate::{
    Random,
    condition::{Condition, integer},
};

/// One choice: for each axis, the index of its value.
pub type Point = Vec<usize>;

/// The steps after which a walk gives up on finding a point near a target.
const STEPS_FOR_ONE: usize = 2_000;
/// The steps after which a walk gives up on listing the space.
const STEPS_FOR_ALL: usize = 300_000;

/// A run-time define and its values.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Axis {
    /// The macro's name.
    pub name: String,
    /// A number or a `bool` as Rust prints it, or text. Neighbours are taken to perform alike.
    pub values: Vec<String>,
}

/// The points that are in one of the configurations, if there are any, and satisfy the condition.
#[derive(Debug, Clone)]
pub struct Space {
    axes: Vec<Axis>,
    configs: Vec<Vec<Vec<usize>>>,
    condition: Option<Condition>,
    /// The values of each axis, if they are integers.
    integers: Vec<Option<Vec<i128>>>,
}

/// The order in which a walk takes the axes, each with the order in which it tries their values.
type Route = [(usize, Vec<usize>)];

impl Space {
    /// Each of `configs` has, for each axis, the indices that it allows. The error says what is wrong
    /// with the condition `only`.
    #[inline]
    pub fn new(
        axes: Vec<Axis>,
        configs: Vec<Vec<Vec<usize>>>,
        only: Option<&str>,
    ) -> Result<Self, String> {
        let integers = |axis: &Axis| {
            axis.values
                .iter()
                .map(|value| integer(value))
                .collect_some()
        };
        let integers: Vec<Option<_>> = axes.iter().map_vec(integers);
        let resolve = |name: &str| match axes.iter().position(|axis| axis.name == name) {
            Some(index) if integers[index].is_some() => Ok(index),
            Some(_) => Err(format!("`{name}` is not an integer, a `bool` or a flag")),
            None => Err(format!("`{name}` is not declared in `runtime_define`")),
        };
        let condition = only.map(|text| Condition::parse(text, &resolve));
        Ok(Self {
            condition: condition.transpose()?,
            axes,
            configs,
            integers,
        })
    }

    /// The run-time defines, in the order of their declarations.
    #[inline]
    pub fn axes(&self) -> &[Axis] {
        &self.axes
    }

    /// Whether `point` is one of its points.
    #[inline]
    pub fn contains(&self, point: &[usize]) -> bool {
        let is_listed = |(&index, axis): (&usize, &Axis)| index < axis.values.len();
        point.len() == self.axes.len()
            && point.iter().zip(&self.axes).all(is_listed)
            && self.may_contain(&|axis| Some(point[axis]))
    }

    /// All points, if there are at most `limit` and a short walk finds them.
    #[inline]
    pub fn list(&self, limit: usize) -> Option<Vec<Point>> {
        let route = self.route_in_order(&vec![None; self.axes.len()]);
        let mut points = Vec::new();
        let outcome = self.walk(&route, STEPS_FOR_ALL, &mut |point| {
            points.push(point);
            match points.len() > limit {
                true => ControlFlow::Break(()),
                false => ControlFlow::Continue(()),
            }
        });
        outcome.is_continue().then_some(points)
    }

    /// The first point with the indices that are `fixed`, if a short walk finds one.
    #[inline]
    pub fn first_with(&self, fixed: &[Option<usize>]) -> Option<Point> {
        self.first_on(&self.route_in_order(fixed), STEPS_FOR_ALL)
    }

    /// `target` if it is in the space, and else a point like it. The axes in `keep` are the last to
    /// give way. It may find none where points are very sparse.
    #[inline]
    pub(crate) fn near(&self, target: Point, keep: &[usize], random: &mut Random) -> Option<Point> {
        if self.contains(&target) {
            return Some(target);
        }
        let mut axes = (0..self.axes.len()).collect_vec();
        random.shuffle(&mut axes);
        axes.order_by_key(|axis| !keep.contains(axis));
        let nearest_first = |axis: usize| {
            let mut values = (0..self.axes[axis].values.len()).collect_vec();
            random.shuffle(&mut values);
            values.order_by_key(|value| value.abs_diff(target[axis]));
            (axis, values)
        };
        let route = axes.into_iter().map_vec(nearest_first);
        self.first_on(&route, STEPS_FOR_ONE)
    }

    /// The name and the value of each define at `point`.
    #[inline]
    pub fn values(&self, point: &[usize]) -> Vec<(String, String)> {
        let value =
            |(axis, &index): (&Axis, &usize)| (axis.name.clone(), axis.values[index].clone());
        self.axes.iter().zip(point).map_vec(value)
    }

    /// The point with these values. The error says why there is none.
    #[inline]
    pub fn point(&self, values: &[(String, String)]) -> Result<Point, String> {
        let is_declared = |name: &String| self.axes.iter().any(|axis| axis.name == *name);
        if let Some((name, _)) = values.iter().find(|(name, _)| !is_declared(name)) {
            return Err(format!("`{name}` is not one of its run-time defines"));
        }
        let index = |Axis {
                         name,
                         values: listed,
                     }: &Axis| {
            let given = values.iter().find(|(given, _)| given == name);
            let (_, value) = given.ok_or_else(|| format!("it has no value for `{name}`"))?;
            let exact = listed.iter().position(|other| other == value);
            exact
                .or_else(|| listed.iter().position(|other| is_same_number(other, value)))
                .ok_or_else(|| format!("{value:?} is not a listed value of `{name}`"))
        };
        let point = self.axes.iter().map(index).collect_ok()?;
        match self.contains(&point) {
            true => Ok(point),
            false => Err("`only` or `configs` rules it out".to_owned()),
        }
    }

    /// Whether a point with these indices, some of which are still open, could be in the space.
    #[inline]
    fn may_contain(&self, index_of: &dyn Fn(usize) -> Option<usize>) -> bool {
        let allows = |config: &Vec<Vec<usize>>| {
            let mut axes = config.iter().enumerate();
            axes.all(|(axis, allowed)| index_of(axis).is_none_or(|index| allowed.contains(&index)))
        };
        let value_of = |axis: usize| Some(self.integers[axis].as_ref()?[index_of(axis)?]);
        (self.configs.is_empty() || self.configs.iter().any(allows))
            && (self.condition.as_ref()).is_none_or(|condition| condition.may_hold(&value_of))
    }

    /// Takes the fixed axes first, so that they rule points out early.
    #[inline]
    fn route_in_order(&self, fixed: &[Option<usize>]) -> Vec<(usize, Vec<usize>)> {
        let indices = |axis: usize| match fixed[axis] {
            Some(index) => (axis, vec![index]),
            None => (axis, (0..self.axes[axis].values.len()).collect_vec()),
        };
        let mut route = (0..self.axes.len()).map_vec(indices);
        route.order_by_key(|(axis, _)| fixed[*axis].is_none());
        route
    }

    #[inline]
    fn first_on(&self, route: &Route, steps: usize) -> Option<Point> {
        let mut found = None;
        let _ = self.walk(route, steps, &mut |point| {
            found = Some(point);
            ControlFlow::Break(())
        });
        found
    }

    /// Visits the points. It breaks when `visit` does or the steps run out.
    #[inline]
    fn walk(
        &self,
        route: &Route,
        mut steps: usize,
        visit: &mut dyn FnMut(Point) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        self.descend(route, &mut vec![None; self.axes.len()], &mut steps, visit)
    }

    #[inline]
    fn descend(
        &self,
        route: &Route,
        chosen: &mut [Option<usize>],
        steps: &mut usize,
        visit: &mut dyn FnMut(Point) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let Some(((axis, values), rest)) = route.split_first() else {
            return visit(chosen.iter().copied().flatten().collect_vec());
        };
        for &value in values {
            if *steps == 0 {
                return ControlFlow::Break(());
            }
            *steps -= 1;
            chosen[*axis] = Some(value);
            if self.may_contain(&|axis| chosen[axis]) {
                self.descend(rest, chosen, steps, visit)?;
            }
        }
        chosen[*axis] = None;
        ControlFlow::Continue(())
    }
}

/// People write `1` for `true` and for `1.0`.
#[inline]
fn is_same_number(first: &str, second: &str) -> bool {
    let real = |text: &str| text.parse::<f64>().ok();
    match (integer(first), integer(second)) {
        (Some(first), Some(second)) => first == second,
        _ => real(first).is_some() && real(first) == real(second),
    }
}
