//! The row sweep: one day of some rows of vectors. Nearly all of a run's time is spent here.

use std::cell::Cell;

use super::circuit::{Above, B2S12, Circuit, Neighbourhood};
use super::counter::Counter;
use super::lane::{Gates, Lane};

/// A row of `W` vectors that a day may overwrite while it reads the next.
pub(super) type VectorRow<L, const W: usize> = [Cell<L>; W];

/// How the tiles of a row are spread over its vectors.
pub(super) trait RowLayout {
    /// The east neighbours of the tiles in one `vector` of `row`.
    fn east<L: Lane, const W: usize>(row: &[L; W], vector: usize) -> L;
    fn west<L: Lane, const W: usize>(row: &[L; W], vector: usize) -> L;
}

#[inline(always)]
pub(super) fn cells<L, const W: usize>(rows: &mut [[L; W]]) -> &[VectorRow<L, W>] {
    Cell::from_mut(rows.as_flattened_mut()).as_slice_of_cells().as_chunks().0
}

#[inline(always)]
pub(super) fn get<L: Lane, const W: usize>(row: &VectorRow<L, W>) -> [L; W] {
    let mut vectors = [L::zeroed(); W];
    for vector in 0..W {
        vectors[vector] = row[vector].get();
    }
    vectors
}

#[inline(always)]
pub(super) fn set<L: Lane, const W: usize>(row: &VectorRow<L, W>, vectors: [L; W]) {
    for vector in 0..W {
        row[vector].set(vectors[vector]);
    }
}

/// Whether `to` may be the rows of `from`, or those just before them.
pub(super) const fn works_in_place<const W: usize>() -> bool {
    W <= 4
}

/// Takes in the rows `from`, which follow the two rows `before`. For each, it writes the next day
/// of the row above that one to `to`.
#[inline(always)]
pub(super) fn sweep_rows<L: Lane, Y: RowLayout, const W: usize>(
    circuit: impl Circuit,
    before: &[[L; W]; 2],
    from: &[VectorRow<L, W>],
    to: &[VectorRow<L, W>],
) {
    // A wider row takes several passes, each as wide as keeps what it carries in registers.
    if const { works_in_place::<W>() } {
        sweep_vectors::<L, Y, W, 0, W, _>(circuit, before, from, to);
    } else if const { matches!(L::GATES, Gates::TwoInputs) } {
        sweep_vectors::<L, Y, W, 0, 2, _>(circuit, before, from, to);
        sweep_vectors::<L, Y, W, 2, 2, _>(circuit, before, from, to);
        sweep_vectors::<L, Y, W, 4, 2, _>(circuit, before, from, to);
        sweep_vectors::<L, Y, W, 6, 2, _>(circuit, before, from, to);
    } else {
        sweep_vectors::<L, Y, W, 0, 4, _>(circuit, before, from, to);
        sweep_vectors::<L, Y, W, 4, 4, _>(circuit, before, from, to);
    }
}

/// Whether [`sweep_and_count_rows`] can stand in for a circuit.
pub(super) const fn can_count<L: Lane, const W: usize, C: Circuit>() -> bool {
    W == 4 && matches!(L::GATES, Gates::Ternary) && C::IS_DEFAULT
}

/// As [`sweep_rows`] in place, for an even number of `rows` of four planes. It also counts them as they
/// were, in the places of `mask`.
///
/// That costs a third less than counting afterwards. The circuit adds up {c, e, sw} anyway, and
/// those triples of plane 1 cover planes 0 to 2.
#[inline(always)]
pub(super) fn sweep_and_count_rows<L: Lane, Y: RowLayout, const W: usize>(
    before: &[[L; W]; 2],
    rows: &[VectorRow<L, W>],
    mask: L,
) -> u64 {
    let mut row = before[1];
    let mut counter = Counter::new(mask);
    let mut above = carry(B2S12, tiles::<L, Y, W, 0, W>(&before[0], &row));
    for pair in rows.as_chunks::<2>().0 {
        let mut twos = [L::zeroed(); 4];
        for index in 0..2 {
            let last_plane = row[W - 1];
            sweep_row::<L, Y, W, 0, W>(B2S12, &mut above, &mut row, &pair[index], &pair[index]);
            let [low, high, _] = above[1];
            twos[index] = counter.add_ones(last_plane, low);
            twos[2 + index] = high;
        }
        counter.add_twos(twos);
    }
    // All planes but 0 were counted a row too high.
    counter.total(&row[1..], &before[1][1..])
}

/// Sweeps `N` vectors of each row, from vector `FIRST` on.
#[inline(always)]
fn sweep_vectors<L: Lane, Y: RowLayout, const W: usize, const FIRST: usize, const N: usize, C: Circuit>(
    circuit: C,
    before: &[[L; W]; 2],
    mut from: &[VectorRow<L, W>],
    mut to: &[VectorRow<L, W>],
) {
    let mut row = before[1];
    let mut above = carry(circuit, tiles::<L, Y, W, FIRST, N>(&before[0], &row));
    if const { L::UNROLL && (C::IS_DEFAULT || matches!(L::GATES, Gates::Ternary)) } {
        let (pairs, pairs_to);
        (pairs, from) = from.as_chunks::<2>();
        (pairs_to, to) = to.as_chunks::<2>();
        for ([first, second], [first_to, second_to]) in pairs.iter().zip(pairs_to) {
            sweep_row::<L, Y, W, FIRST, N>(circuit, &mut above, &mut row, first, first_to);
            sweep_row::<L, Y, W, FIRST, N>(circuit, &mut above, &mut row, second, second_to);
        }
    }
    for (below, to) in from.iter().zip(to) {
        sweep_row::<L, Y, W, FIRST, N>(circuit, &mut above, &mut row, below, to);
    }
}

/// Writes the next day of `row`, and moves on to `below`.
#[inline(always)]
fn sweep_row<L: Lane, Y: RowLayout, const W: usize, const FIRST: usize, const N: usize>(
    circuit: impl Circuit,
    above: &mut [Above<L>; N],
    row: &mut [L; W],
    below: &VectorRow<L, W>,
    to: &VectorRow<L, W>,
) {
    let below = get(below);
    let tiles = tiles::<L, Y, W, FIRST, N>(row, &below);
    let carried = std::mem::replace(above, carry(circuit, tiles));
    let next = circuit.next_day(carried, tiles);
    for vector in 0..N {
        to[FIRST + vector].set(next[vector]);
    }
    *row = below;
}

#[inline(always)]
fn tiles<L: Lane, Y: RowLayout, const W: usize, const FIRST: usize, const N: usize>(
    row: &[L; W],
    below: &[L; W],
) -> [Neighbourhood<L>; N] {
    let zero = L::zeroed();
    let mut tiles = [Neighbourhood { centre: zero, e: zero, sw: zero, se: zero }; N];
    for vector in FIRST..FIRST + N {
        tiles[vector - FIRST] = Neighbourhood {
            centre: row[vector],
            e: Y::east(row, vector),
            sw: Y::west(below, vector),
            se: below[vector],
        };
    }
    tiles
}

#[inline(always)]
pub(super) fn carry<L: Lane, const N: usize>(circuit: impl Circuit, tiles: [Neighbourhood<L>; N]) -> [Above<L>; N] {
    let mut above = [[L::zeroed(); 3]; N];
    for vector in 0..N {
        above[vector] = circuit.carry(tiles[vector]);
    }
    above
}
