//! Many days of a floor that is only a few words wide.
//!
//! Such rows would leave most of a vector empty. So the floor is cut into as many bands as a vector
//! has words, and the bands are stacked: each word of a vector belongs to another band. Above the
//! first row of a band lies the last row of the band before, one word along. The floor stays
//! stacked for the whole step, and needs no halos.

use super::circuit::Circuit;
use super::counter::count;
use super::lane::Lane;
use super::rows::{self, RowLayout, cells, get, set};
use super::tally::Tally;
use crate::geometry::{Extent, Span};

/// The part of a grid that is swept, in place.
pub(crate) struct Stack<'a> {
    /// The grid's words, from the one that holds the corner of `reach` on. Each row has [`Stack::slots`].
    pub words: &'a mut [u64],
    /// The words from one row to the next.
    pub stride: usize,
    /// The rows with black tiles.
    pub rows: Span,
    /// The hexagon outside which no tile can turn black in this step.
    pub reach: Extent,
}

impl Stack<'_> {
    const MAX_WORDS: usize = 4;
    const MAX_ROWS: usize = 320;

    pub fn can_hold(reach: Extent) -> bool {
        reach.q.len() <= 64 * Stack::MAX_WORDS as u64 && reach.r.len() <= Stack::MAX_ROWS as u64
    }

    /// The slots that are read and written. A row is shifted to start at a word's edge, so it lies
    /// across one more of them than it has words.
    pub fn slots(reach: Extent) -> Span {
        Span::new(reach.q.low >> 6, (reach.q.low >> 6) + reach.q.len().div_ceil(64) as i64)
    }
}

/// The words of a row in their order.
struct SideBySide;

impl RowLayout for SideBySide {
    #[inline(always)]
    fn east<L: Lane, const W: usize>(row: &[L; W], vector: usize) -> L {
        row[vector].funnel_right(if vector + 1 < W { row[vector + 1] } else { L::zeroed() }, 1)
    }

    #[inline(always)]
    fn west<L: Lane, const W: usize>(row: &[L; W], vector: usize) -> L {
        row[vector].funnel_left(if vector > 0 { row[vector - 1] } else { L::zeroed() }, 1)
    }
}

/// Room for the largest stack, and one more row of the widest vectors.
#[repr(align(64))]
struct StackScratch([u64; Stack::MAX_WORDS * (Stack::MAX_ROWS + 8)]);

#[inline(always)]
pub(super) fn sweep_stack<L: Lane>(
    circuit: impl Circuit,
    stack: Stack<'_>,
    days: usize,
    tally: &mut Tally,
) -> Option<Extent> {
    let scratch = &mut StackScratch([0; _]).0;
    match stack.reach.q.len().div_ceil(64) {
        1 => sweep_width::<L, 1>(circuit, stack, days, tally, scratch),
        2 => sweep_width::<L, 2>(circuit, stack, days, tally, scratch),
        3 => sweep_width::<L, 3>(circuit, stack, days, tally, scratch),
        _ => sweep_width::<L, 4>(circuit, stack, days, tally, scratch),
    }
}

#[inline(always)]
fn sweep_width<L: Lane, const W: usize>(
    circuit: impl Circuit,
    Stack { words, stride, rows, reach }: Stack<'_>,
    days: usize,
    tally: &mut Tally,
    scratch: &mut [u64],
) -> Option<Extent> {
    let height = reach.r.len() as usize;
    let shift = (reach.q.low & 63) as u32;
    let band_rows = height.div_ceil(L::WORDS);
    let scratch = &mut scratch[..(band_rows + 1) * W * L::WORDS];
    let funnel = |low: u64, high: u64, shift: u32| ((u128::from(high) << 64 | u128::from(low)) >> (shift & 63)) as u64;

    let black_rows = (rows.low - reach.r.low) as usize..(rows.high + 1 - reach.r.low) as usize;
    for band in 0..L::WORDS {
        let top = band * band_rows;
        for row in black_rows.start.max(top)..black_rows.end.min(top + band_rows) {
            let from = &words[row * stride..][..W + 1];
            let to = &mut scratch[(row - top) * W * L::WORDS..][..W * L::WORDS];
            for word in 0..W {
                to[word * L::WORDS + band] = funnel(from[word], from[word + 1], shift);
            }
        }
    }

    let stacked = cells::<L, W>(bytemuck::cast_slice_mut(scratch).as_chunks_mut().0);
    for day in 1..=days {
        let first = get(&stacked[0]);
        let mut above = get(&stacked[band_rows - 1]);
        let mut below = [L::zeroed(); W];
        for word in 0..W {
            above[word] = above[word].previous_words(L::zeroed());
            below[word] = first[word].next_words(L::zeroed());
        }
        set(&stacked[band_rows], below);
        rows::sweep_rows::<L, SideBySide, W>(circuit, &[above, first], &stacked[1..], &stacked[..band_rows]);
        if tally.wants(day) {
            tally.add(day, count(stacked[..band_rows].as_flattened(), L::splat(!0)));
        }
    }

    let mut extent = Extent::EMPTY;
    for band in 0..L::WORDS {
        let top = band * band_rows;
        for row in top..height.min(top + band_rows) {
            let from = &scratch[(row - top) * W * L::WORDS..][..W * L::WORDS];
            let to = &mut words[row * stride..][..W + 1];
            let mut west = u32::MAX;
            let mut east = 0;
            let mut last = 0;
            for word in 0..W {
                let bits = from[word * L::WORDS + band];
                to[word] = ((u128::from(bits) << 64 | u128::from(last)) << shift >> 64) as u64;
                west = if bits == 0 { west } else { west.min(64 * word as u32 + bits.trailing_zeros()) };
                east = if bits == 0 { east } else { 64 * word as u32 + 63 - bits.leading_zeros() };
                last = bits;
            }
            to[W] = (u128::from(last) << shift >> 64) as u64;
            if west != u32::MAX {
                extent.add_row(
                    reach.r.low + row as i64,
                    Span::new(reach.q.low + i64::from(west), reach.q.low + i64::from(east)),
                );
            }
        }
    }
    extent.unless_empty()
}
