//! Many days of one block, in the first-level cache and without shifts.
//!
//! A block is eight vectors wide and of any height. On the way in, each row's 8x8 bit squares are
//! transposed: tile `x` moves to vector ("strand") `x mod 8`. East and west neighbours are then the
//! same bit of the next strand. Only strands 0 and 7 have a neighbour elsewhere, one byte along in
//! each other, which is an unaligned load. The byte that such a load takes from beyond the vector
//! is kept in a gap between the two:
//!
//! ```text
//! | strand 0 | gap | strand 7 | strand 1 | ... | strand 6 |
//!   [east of 7]   [west of 0]
//! ```
//!
//! Rows stream through in chunks. A chunk goes through all days before the next is loaded, each
//! day one row higher than the last, so the rows that it needs are always ready. Beyond the
//! block's sides all stays white. Where that is wrong, the error creeps in at one tile a day, and
//! the caller keeps only what lies further in.

use std::ops::Range;

use super::circuit::{Above, Circuit};
use super::counter::BitCounter;
use super::lane::Lane;
use super::tally::Tally;
use crate::error::Result;
use crate::runtime::filled;

/// Vectors in a block's row.
pub(super) const STRANDS: usize = 8;

/// What a chunk takes in both buffers: it leaves room in a 32 KiB first-level cache.
const CHUNK_BYTES: usize = 26 << 10;

/// Chunks between two moves of the live rows back to the top of the scratch buffers.
const CHUNKS_PER_SLIDE: usize = 4;

type Row<L> = [L; STRANDS + 1];

/// Where each strand is in a [`Row`]. Strands 0 and 7 stand on either side of the gap, so that a
/// load that is one byte off takes its missing byte from there; the others follow in order.
const PLACE: [usize; STRANDS] = [0, 3, 4, 5, 6, 7, 8, 2];
const GAP: usize = 1;

/// The plain rows of a block, numbered from the top of its halo.
pub(crate) trait Block {
    /// Rows without the halo, which adds as many above and below as there are days.
    fn height(&self) -> usize;

    /// Sets every word of `row` that is kept, as opposed to halo, to all ones.
    fn mark_kept(&self, row: &mut [u64]);

    /// Fills `words` with whole rows, starting at row `first`.
    fn load(&self, first: usize, words: &mut [u64]);

    /// Takes finished rows, starting at row `first`.
    fn store(&mut self, first: usize, words: &[u64]);

    /// Says that this row will soon be loaded and stored.
    fn prefetch(&self, row: usize);
}

#[inline(always)]
pub(super) fn sweep_block<L: Lane>(
    circuit: impl Circuit,
    block: &mut dyn Block,
    days: usize,
    tally: &mut Tally,
) -> Result<()> {
    // An even number of rows, for the unrolled sweep.
    let chunk = CHUNK_BYTES / (4 * size_of::<Row<L>>()) * 2;
    let prefetched_a_day = chunk.div_ceil(days);
    let rows = block.height() + 2 * days;
    let kept = days..rows - days;
    let capacity = rows.min(days + 1 + CHUNKS_PER_SLIDE * chunk);
    let mut scratch = filled([L::zeroed(); STRANDS + 1], 2 * capacity as u64)?;
    let (even, odd) = scratch.split_at_mut(capacity);
    let mut plain = filled([L::zeroed(); STRANDS], chunk as u64)?;

    block.mark_kept(bytemuck::cast_slice_mut(&mut plain[..1]));
    let kept_bits = transpose(plain[0])[0];

    // The row at the top of the scratch buffers.
    let mut top = 0;
    for start in (0..rows).step_by(chunk) {
        let end = rows.min(start + chunk);
        if end - top > capacity {
            let live = start - days - 1;
            even.copy_within(live - top..start - top, 0);
            odd.copy_within(live - top..start - top, 0);
            top = live;
        }
        block.load(start, bytemuck::cast_slice_mut(&mut plain[..end - start]));
        for (row, plain) in even[start - top..end - top].iter_mut().zip(&plain) {
            for (strand, tiles) in transpose(*plain).into_iter().enumerate() {
                put(row, strand, tiles);
            }
        }

        let (mut from, mut to) = (&mut *even, &mut *odd);
        let mut ready = start..end;
        for day in 1..=days {
            ready = start.saturating_sub(day).max(day)..end.saturating_sub(day);
            if ready.is_empty() {
                break;
            }
            for row in (day - 1) * prefetched_a_day..chunk.min(day * prefetched_a_day) {
                block.prefetch(end + row);
            }
            sweep_day(circuit, &from[ready.start - 1 - top..ready.end + 1 - top], &mut to[shifted(&ready, top)]);
            let counted = ready.start.max(kept.start)..ready.end.min(kept.end);
            if tally.wants(day) && !counted.is_empty() {
                tally.add(day, count(&to[shifted(&counted, top)], kept_bits));
            }
            std::mem::swap(&mut from, &mut to);
        }

        if !ready.is_empty() {
            for (plain, row) in plain.iter_mut().zip(&from[shifted(&ready, top)]) {
                *plain = transpose(strands(row));
            }
            block.store(ready.start, bytemuck::cast_slice(&plain[..ready.len()]));
        }
    }
    Ok(())
}

#[inline(always)]
fn shifted(rows: &Range<usize>, top: usize) -> Range<usize> {
    rows.start - top..rows.end - top
}

/// One day of the rows in `to`. `from` has one more row above and below.
#[inline(always)]
fn sweep_day<L: Lane>(circuit: impl Circuit, from: &[Row<L>], to: &mut [Row<L>]) {
    // As many strands at once as keep their carried sums in registers.
    if L::TERNARY {
        sweep_strands::<L, 0, 4>(circuit, from, to);
        sweep_strands::<L, 4, 4>(circuit, from, to);
    } else {
        sweep_strands::<L, 0, 2>(circuit, from, to);
        sweep_strands::<L, 6, 2>(circuit, from, to);
        sweep_strands::<L, 2, 2>(circuit, from, to);
        sweep_strands::<L, 4, 2>(circuit, from, to);
    }
}

#[inline(always)]
fn sweep_strands<L: Lane, const FIRST: usize, const WIDTH: usize>(
    circuit: impl Circuit,
    from: &[Row<L>],
    to: &mut [Row<L>],
) {
    let zero = L::zeroed();
    let mut above = [[zero; 3]; WIDTH];
    let mut centres = [zero; WIDTH];
    for i in 0..WIDTH {
        let strand = FIRST + i;
        centres[i] = from[1][PLACE[strand]];
        above[i] = circuit.start(from[0][PLACE[strand]], east(&from[0], strand), west(&from[1], strand));
    }
    // Two rows a turn, or the compiler spends a fifth of the loop moving carried values about.
    let (mut from, mut to) = (&from[1..], to);
    while L::UNROLL
        && let ([row, middle, below, ..], [first, second, ..]) = (from, &mut *to)
    {
        sweep_row::<L, FIRST, WIDTH>(circuit, &mut above, &mut centres, row, middle, first);
        sweep_row::<L, FIRST, WIDTH>(circuit, &mut above, &mut centres, middle, below, second);
        (from, to) = (&from[2..], &mut to[2..]);
    }
    while let ([row, below, ..], [next, ..]) = (from, &mut *to) {
        sweep_row::<L, FIRST, WIDTH>(circuit, &mut above, &mut centres, row, below, next);
        (from, to) = (&from[1..], &mut to[1..]);
    }
}

/// `centres` holds the strands of `row`, and is left with those of `below`.
#[inline(always)]
fn sweep_row<L: Lane, const FIRST: usize, const WIDTH: usize>(
    circuit: impl Circuit,
    above: &mut [Above<L>; WIDTH],
    centres: &mut [L; WIDTH],
    row: &Row<L>,
    below: &Row<L>,
    to: &mut Row<L>,
) {
    for i in 0..WIDTH {
        let strand = FIRST + i;
        let e = if i + 1 < WIDTH { centres[i + 1] } else { east(row, strand) };
        let sw = if i > 0 { centres[i - 1] } else { west(below, strand) };
        let se = below[PLACE[strand]];
        put(to, strand, circuit.step(&mut above[i], centres[i], e, sw, se));
        centres[i] = se;
    }
}

#[inline(always)]
fn east<L: Lane>(row: &Row<L>, strand: usize) -> L {
    if strand + 1 < STRANDS { row[PLACE[strand + 1]] } else { at_byte(row, PLACE[0] * size_of::<L>() + 1) }
}

#[inline(always)]
fn west<L: Lane>(row: &Row<L>, strand: usize) -> L {
    if strand > 0 { row[PLACE[strand - 1]] } else { at_byte(row, PLACE[STRANDS - 1] * size_of::<L>() - 1) }
}

#[inline(always)]
fn at_byte<L: Lane>(row: &Row<L>, byte: usize) -> L {
    bytemuck::pod_read_unaligned(&bytemuck::cast_slice(row)[byte..byte + size_of::<L>()])
}

/// Writes a strand, and the gap's byte that depends on it.
///
/// Along a strand, tiles run through bit 0 of all its bytes, then through bit 1 of all, and so on.
/// So the tile after one in the last byte is in the first byte, a bit higher. The gap holds that
/// byte of strand 0, shifted down, where a load from one byte further east finds it; and likewise
/// the last byte of strand 7, shifted up, for a load from one byte further west.
#[inline(always)]
fn put<L: Lane>(row: &mut Row<L>, strand: usize, tiles: L) {
    row[PLACE[strand]] = tiles;
    let last = size_of::<L>() - 1;
    let gap = bytemuck::bytes_of_mut(&mut row[GAP]);
    if strand == 0 {
        gap[0] = bytemuck::bytes_of(&tiles)[0] >> 1;
    } else if strand == STRANDS - 1 {
        gap[last] = bytemuck::bytes_of(&tiles)[last] << 1;
    }
}

#[inline(always)]
fn strands<L: Lane>(row: &Row<L>) -> [L; STRANDS] {
    let mut strands = [L::zeroed(); STRANDS];
    for strand in 0..STRANDS {
        strands[strand] = row[PLACE[strand]];
    }
    strands
}

#[inline(always)]
fn count<L: Lane>(rows: &[Row<L>], kept_bits: L) -> u64 {
    let mut counter = BitCounter::new(kept_bits);
    for row in rows {
        counter.add(strands(row));
    }
    counter.total()
}

/// Swaps bit `i` of each byte in vector `j` with bit `j` of that byte in vector `i`.
#[inline(always)]
fn transpose<L: Lane>(mut vectors: [L; STRANDS]) -> [L; STRANDS] {
    swap_bits(&mut vectors, 1, 0x5555_5555_5555_5555, [0, 2, 4, 6]);
    swap_bits(&mut vectors, 2, 0x3333_3333_3333_3333, [0, 1, 4, 5]);
    swap_bits(&mut vectors, 4, 0x0f0f_0f0f_0f0f_0f0f, [0, 1, 2, 3]);
    vectors
}

#[inline(always)]
fn swap_bits<L: Lane>(vectors: &mut [L; STRANDS], distance: u32, low_bits: u64, firsts: [usize; 4]) {
    for first in firsts {
        let second = first + distance as usize;
        let differ = vectors[first].shift_right(distance).xor(vectors[second]).and(L::splat(low_bits));
        vectors[second] = vectors[second].xor(differ);
        vectors[first] = vectors[first].xor(differ.shift_left(distance));
    }
}

/// Asks the CPU to bring `words` into its second-level cache.
#[inline]
pub(crate) fn prefetch(words: &[u64]) {
    #[cfg(target_arch = "x86_64")]
    for line in 0..words.len().div_ceil(8) + usize::from(!words.is_empty()) {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        // SAFETY: every x86-64 CPU has SSE, and a prefetch changes nothing.
        unsafe { _mm_prefetch::<_MM_HINT_T1>(std::ptr::from_ref(&words[(8 * line).min(words.len() - 1)]).cast()) };
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = words;
}
