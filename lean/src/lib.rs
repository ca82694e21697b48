//! The list operations of [clbake](https://docs.rs/clbake), in forms that compile quickly.
//!
//! Each use of the standard `collect`, `extend` or `sort` has the compiler write a dozen or more
//! functions for that use alone. Every application compiles hundreds of such uses with clbake, mostly
//! on short lists. These forms give the same results from a plain loop, or from one shared sort.
//!
//! This crate is a part of `clbake`, which pins its exact version. Its API may change in any
//! release, so depend on `clbake` instead.

#![forbid(unsafe_code)]
#![expect(
    clippy::while_let_on_iterator,
    reason = "`for` would instantiate `into_iter` for each use"
)]

use std::cmp::Ordering;

/// Stands in for [`Iterator::collect`].
pub trait Collect: Iterator + Sized {
    /// All the items.
    fn collect_vec(mut self) -> Vec<Self::Item> {
        let mut list = Vec::new();
        while let Some(item) = self.next() {
            list.push(item);
        }
        list
    }

    /// What `convert` makes of each item, as from `map` and then `collect`.
    fn map_vec<T>(mut self, mut convert: impl FnMut(Self::Item) -> T) -> Vec<T> {
        let mut list = Vec::new();
        while let Some(item) = self.next() {
            list.push(convert(item));
        }
        list
    }

    /// The values of all the items.
    ///
    /// # Errors
    /// The first item that is an error.
    fn collect_ok<T, E>(mut self) -> Result<Vec<T>, E>
    where
        Self: Iterator<Item = Result<T, E>>,
    {
        let mut list = Vec::new();
        while let Some(item) = self.next() {
            list.push(item?);
        }
        Ok(list)
    }

    /// The values of all the items, unless one is `None`.
    fn collect_some<T>(mut self) -> Option<Vec<T>>
    where
        Self: Iterator<Item = Option<T>>,
    {
        let mut list = Vec::new();
        while let Some(item) = self.next() {
            list.push(item?);
        }
        Some(list)
    }
}

impl<I: Iterator> Collect for I {}

/// Stands in for [`Vec::extend`].
pub trait PushAll<T> {
    /// Adds `items` at the end.
    fn push_all(&mut self, items: impl IntoIterator<Item = T>);
}

impl<T> PushAll<T> for Vec<T> {
    fn push_all(&mut self, items: impl IntoIterator<Item = T>) {
        for item in items {
            self.push(item);
        }
    }
}

/// Stands in for [`slice::sort`] and its kin. Items that compare equal keep their order.
pub trait Order<T> {
    /// Sorts the items by `compare`.
    fn order_by(&mut self, compare: impl Fn(&T, &T) -> Ordering);

    /// Sorts the items by their `key`.
    fn order_by_key<K: Ord>(&mut self, key: impl Fn(&T) -> K) {
        self.order_by(|left, right| key(left).cmp(&key(right)));
    }

    /// Sorts the items.
    fn order(&mut self)
    where
        T: Ord,
    {
        self.order_by(T::cmp);
    }
}

impl<T> Order<T> for [T] {
    fn order_by(&mut self, compare: impl Fn(&T, &T) -> Ordering) {
        let swaps = swaps_that_sort(self.len(), &|left, right| {
            compare(&self[left], &self[right])
        });
        for (place, other) in swaps {
            self.swap(place, other);
        }
    }
}

/// The pairs of places to swap, in turn, to sort `count` items. `compare` takes two of their places.
fn swaps_that_sort(
    count: usize,
    compare: &dyn Fn(usize, usize) -> Ordering,
) -> Vec<(usize, usize)> {
    // An item is named by the place at which it starts.
    let mut sorted = (0..count).collect_vec();
    let (mut item_at, mut place_of) = (sorted.clone(), sorted.clone());
    sorted.sort_by(|&left, &right| compare(left, right));

    let mut swaps = Vec::new();
    for (place, &item) in sorted.iter().enumerate() {
        let (other, displaced) = (place_of[item], item_at[place]);
        (item_at[other], place_of[displaced]) = (displaced, other);
        swaps.push((place, other));
    }
    swaps
}
