//! Rectangles of buffers, against the same copies made element by element on the host.

use clbake::{Context, Queue, Rect, Result};

use crate::{assert_contains, context, refusal};

/// An origin and the size of the array.
type Place = ([usize; 3], [usize; 3]);

fn rect(size: [usize; 3], (origin, array): Place) -> Rect<3> {
    Rect::new(size).at(origin).within(array)
}

fn indices(size: [usize; 3], (origin, array): Place) -> Vec<usize> {
    let index = |n: usize| {
        let [x, y, z] = [n % size[0], n / size[0] % size[1], n / size[0] / size[1]];
        ((origin[2] + z) * array[1] + origin[1] + y) * array[0] + origin[0] + x
    };
    (0..size.iter().product()).map(index).collect()
}

/// Three bytes each, so that no pitch or offset is a power of two by luck.
fn ramp(len: usize, mark: u8) -> Vec<[u8; 3]> {
    (0..len).map(|n| [n as u8, (n >> 8) as u8, mark]).collect()
}

#[test]
fn reads_writes_and_copies_move_exactly_the_rectangle() -> Result<()> {
    let cases: [(_, Place, Place); 6] = [
        ([3, 2, 1], ([1, 1, 0], [5, 4, 1]), ([0; 3], [3, 2, 1])),
        ([2, 3, 2], ([3, 1, 1], [5, 4, 3]), ([1, 2, 2], [7, 6, 4])),
        ([1, 4, 1], ([4, 0, 0], [5, 4, 1]), ([0, 0, 3], [1, 4, 4])),
        ([4, 1, 1], ([1, 3, 2], [5, 4, 3]), ([2, 0, 0], [9, 1, 1])),
        ([2, 1, 3], ([1, 2, 0], [5, 4, 3]), ([0; 3], [2, 1, 3])),
        ([5, 4, 3], ([0; 3], [5, 4, 3]), ([0; 3], [5, 4, 3])),
    ];
    for (size, a, b) in cases {
        for (from, to, skip) in [(a, b, 0), (b, a, 0), (a, b, 4), (b, a, 11)] {
            let (sources, targets) = (indices(size, from), indices(size, to));
            // Both end with the rectangle's last element.
            let source = ramp(sources.last().unwrap() + 1, 1);
            let before = ramp(targets.last().unwrap() + 1, 2);
            let mut expected = before.clone();
            for (&from, &to) in sources.iter().zip(&targets) {
                expected[to] = source[from];
            }
            let (from, to) = (rect(size, from), rect(size, to));
            let upload = |data: &[_]| {
                context()
                    .upload(&[&ramp(skip, 3), data].concat())?
                    .slice(skip..)
            };

            let mut read = before.clone();
            upload(&source)?.read_rect(from, &mut read, to)?;
            assert_eq!(read, expected, "read {from:?} to {to:?} at {skip}");
            let mut written = upload(&before)?;
            written.write_rect(to, &source, from)?;
            assert_eq!(
                written.to_vec()?,
                expected,
                "write {from:?} to {to:?} at {skip}"
            );
            let mut copied = upload(&before)?.on(&Queue::new(context())?)?;
            copied.copy_rect_from(to, &upload(&source)?, from)?;
            assert_eq!(
                copied.to_vec()?,
                expected,
                "copy {from:?} to {to:?} at {skip}"
            );
        }
    }
    Ok(())
}

#[test]
fn rectangles_of_one_buffer_may_overlap() -> Result<()> {
    let mut grid = context().upload(&[1, 2, 3, 4, 5, 6, 7, 8, 9])?;
    let corner = Rect::new([2, 2]).within([3, 3]);
    grid.copy_rect_from(corner.at([1, 1]), &grid.alias(), corner)?;
    assert_eq!(grid.to_vec()?, [1, 2, 3, 4, 1, 2, 7, 4, 5]);
    grid.copy_rect_from(Rect::new([2, 2, 1]), &grid.alias(), corner.at([1, 1]))?;
    assert_eq!(grid.to_vec()?, [1, 2, 4, 5, 1, 2, 7, 4, 5]);
    Ok(())
}

#[test]
fn rectangles_that_do_not_fit_are_refused() -> Result<()> {
    let (mut buffer, mut host) = (context().upload(&[7; 12])?, [0; 4]);
    let (tile, huge) = (Rect::new([2, 2]), usize::MAX);
    let mut read = |from, to| refusal(buffer.read_rect::<2, 2>(from, &mut host, to));
    assert_eq!(
        read(tile.at([3, 0]).within([4, 3]), tile),
        "the rectangle of [2, 2] at [3, 0] does not lie within its array of [4, 3]. Give the size of \
         the whole buffer with `Rect::within`."
    );
    assert_eq!(
        read(tile.at([0, 2]).within([4, 4]), tile),
        "the rectangle of [2, 2] at [0, 2] in an array of [4, 4] reaches past the end of the buffer, \
         which has 12 elements"
    );
    assert_contains(
        &read(tile, tile.within([3, 2])),
        "past the end of the slice",
    );
    assert_contains(&read(tile, Rect::new([4, 1])), "differ in size");
    read(tile.at([huge, 0]).within([huge, 2]), tile);
    read(tile, tile.within([huge, huge]));
    read(tile.at([0, 1 << 20]).within([huge / 2 + 1, huge]), tile);
    assert_eq!(host, [0; 4]);

    refusal(buffer.write_rect(tile, &[1; 3], tile));
    refusal(buffer.slice(9..)?.write_rect(tile, &[1; 4], tile));
    refusal(buffer.copy_rect_from(tile, &context().zeros(3)?, tile));
    refusal(buffer.copy_rect_from(tile, &Context::new()?.zeros(4)?, tile));
    buffer.write_rect(Rect::new([0, 2]).within([4, 3]), &[], Rect::new([0, 2]))?;
    assert_eq!(buffer.to_vec()?, [7; 12]);
    Ok(())
}
