//! Each operation gives what the standard one gives.

use clbake_lean::{Collect, Order, PushAll};

#[test]
fn every_short_list_is_ordered_as_by_the_stable_sort() {
    for length in 0..=6 {
        for number in 0..6_u32.pow(length) {
            let digit = |place| (number / 6_u32.pow(place) % 6, place);
            let mut ours = Vec::from_iter((0..length).map(digit));
            let mut standard = ours.clone();
            ours.order_by_key(|item| item.0);
            standard.sort_by_key(|item| item.0);
            assert_eq!(ours, standard);
        }
    }
}

#[test]
fn items_are_ordered_by_their_own_order() {
    let mut words = ["pear", "apple", "fig"];
    words.order();
    assert_eq!(words, ["apple", "fig", "pear"]);
}

#[test]
fn items_are_converted_in_order() {
    let mut sum = 0;
    let running_sums = (1..5).map_vec(|item| {
        sum += item;
        sum
    });
    assert_eq!(running_sums, [1, 3, 6, 10]);
}

#[test]
fn items_are_gathered_in_order() {
    let mut list = (1..3).collect_vec();
    list.push_all([3, 4]);
    list.push_all(None);
    assert_eq!(list, [1, 2, 3, 4]);
    assert_eq!((1..3).map(Some).collect_some(), Some(vec![1, 2]));
    assert_eq!((1..3).map(Ok::<_, ()>).collect_ok(), Ok(vec![1, 2]));
}

#[test]
fn collecting_stops_at_the_first_failure() {
    let mut results = [Ok(1), Err("first"), Err("second")].into_iter();
    assert_eq!(results.by_ref().collect_ok(), Err("first"));
    assert_eq!(results.next(), Some(Err("second")));

    let mut options = [Some(1), None, Some(3)].into_iter();
    assert_eq!(options.by_ref().collect_some(), None);
    assert_eq!(options.next(), Some(Some(3)));
}
