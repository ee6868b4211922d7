//! Temporal blocking: takes one block through many days in the first-level cache, almost without shifts.
//!
//! A block is W vectors wide, 4 or 8, and of any height. On the way in, each row's tiles are interleaved: tile `x` goes
//! to vector ("plane") `x mod W`. East and west neighbours are then the same bit of the next plane, and only the first
//! and the last plane need a shift.
//!
//! Rows stream through in chunks. A chunk goes through all days before the next is loaded. Each day
//! finishes one row above the last, and keeps two rows for the next chunk:
//!
//! ```text
//! day 0   . . . . | 4 5 6 7 | . . . .       the rows in the second chunk
//! day 1     . . . | 3 4 5 6 | . . . .       needs rows 2 and 3 of day 0
//! day 2       . . | 2 3 4 5 | . . . .       needs rows 1 and 2 of day 1
//! ```
//!
//! What lies beyond the block's sides is not known. The error creeps in at one tile a day, so the
//! first and the last word of a row are never kept.

use super::circuit::Circuit;
use super::counter::{count, count_by_plane};
use super::lane::{Gates, Lane};
use super::piece::Piece;
use super::prefetch::{CAN_PREFETCH, prefetch};
use super::rows::{self, RowLayout, cells, get};
use super::tally::Tally;
use crate::geometry::{Extent, Span};

/// The size of a chunk, which leaves some room in a 32 KiB first-level cache.
const CHUNK_BYTES: usize = 24 << 10;

const CACHE_LINE_WORDS: usize = 8;

/// Pieces side by side. Its rows count from the top of its halo, which has as many rows above and
/// below the pieces as there are days.
pub(crate) struct Block<'a, 'b> {
    /// The pieces, of which the first is the highest. If any day is counted, all must stay white below a lower one.
    pub pieces: &'b mut [Piece<'a>],
    /// Tiles in other columns are halo: they are not counted, and end up white.
    pub owned_columns: Span,
    /// Whether the grids are too large to stay in the cache.
    pub prefetch: bool,
    pub slice_rows: usize,
    /// Takes the extent of the last day's black tiles in some rows of a piece. They lie in one slice
    /// of `slice_rows`, counted from the piece's top.
    pub found: &'b mut Vec<Extent>,
}

struct Planes;

/// Along a plane, tiles run through the lowest of every W bits, from one end of the vector to the
/// other, then through the second lowest, and so on. So the next tile is W bits up, and after the
/// end of the vector it is at its start, one bit higher.
impl RowLayout for Planes {
    #[inline(always)]
    fn east<L: Lane, const W: usize>(row: &[L; W], plane: usize) -> L {
        let first = row[0];
        let wrapped = row[0].shift_right(1);
        match W {
            _ if plane + 1 < W => row[plane + 1],
            8 => first.next_bytes(wrapped),
            _ => first.funnel_right(first.next_words(wrapped), W as u32),
        }
    }

    #[inline(always)]
    fn west<L: Lane, const W: usize>(row: &[L; W], plane: usize) -> L {
        let last = row[W - 1];
        let wrapped = row[W - 1].shift_left(1);
        match W {
            _ if plane > 0 => row[plane - 1],
            8 => last.previous_bytes(wrapped),
            _ => last.funnel_left(last.previous_words(wrapped), W as u32),
        }
    }
}

#[inline(always)]
pub(super) fn sweep_block<L: Lane, const W: usize, C: Circuit>(
    circuit: C,
    block: &mut Block<'_, '_>,
    days: usize,
    tally: &mut Tally,
) {
    let block_words = W * L::WORDS;
    let height = block.pieces[0].height();
    let buffers = if rows::works_in_place::<W>() { 1 } else { 2 };
    // Even numbers of rows suit the unrolled sweep, and no chunk is left with a single one.
    let rows = (height + 2 * days).next_multiple_of(2);
    let chunks = rows.div_ceil(CHUNK_BYTES / buffers / size_of::<[L; W]>());
    let chunk = rows.div_ceil(chunks).next_multiple_of(2);
    let kept_days = if rows > chunk { days } else { 0 };
    let mut scratch = vec![[L::zeroed(); W]; buffers * chunk + 2 * kept_days];
    let (scratch, last_rows) = scratch.split_at_mut(buffers * chunk);
    let last_rows = last_rows.as_chunks_mut::<2>().0;

    let mut kept_bits = [L::zeroed(); W];
    for piece in &*block.pieces {
        let words = &mut bytemuck::cast_slice_mut(&mut kept_bits)[piece.result_at..][..piece.width()];
        for (word, slot) in words.iter_mut().zip(piece.corner.q >> 6..) {
            *word = block.owned_columns.bits_in(slot);
        }
    }
    let kept_bits = interleave(kept_bits);
    // The planes differ only where the owned columns end within a group of W tiles.
    let is_even = kept_bits.iter().all(|plane| plane.words() == kept_bits[0].words());
    // Enough for the narrowest block, which has 16 words in each of two buffers.
    let mut black_words = [0; CHUNK_BYTES / (2 * 16 * 8)];
    let mut coming = Vec::new();

    for start in (0..rows).step_by(chunk) {
        let length = chunk.min(rows - start);
        // Words that no piece fills must be white.
        scratch[..length].fill([L::zeroed(); W]);
        for piece in &*block.pieces {
            piece.load(start, bytemuck::cast_slice_mut(scratch[..length].as_flattened_mut()), block_words);
        }
        for row in &mut scratch[..length] {
            *row = interleave(*row);
        }

        coming.clear();
        if CAN_PREFETCH && block.prefetch {
            for piece in &*block.pieces {
                piece.list_rows(start + chunk..start + 2 * chunk, days, &mut coming);
            }
        }
        let mut coming_by_day = coming.chunks(coming.len().div_ceil(days).max(1));

        let shared = cells(scratch);
        let mut from = &shared[..length];
        let mut to = &shared[(buffers - 1) * chunk..][..length];
        let mut is_uncounted = false;
        // The halo loses a row a day at its top, and each day moves the rows down by one more.
        for day in 1..=days.min((start + length) / 2) {
            let first = (2 * day).saturating_sub(start);
            let before = if first == 0 { last_rows[day - 1] } else { [get(&from[first - 2]), get(&from[first - 1])] };
            if let Some(last_rows) = last_rows.get_mut(day - 1) {
                *last_rows = [get(&from[length - 2]), get(&from[length - 1])];
            }
            // A little each day, so that the next chunk arrives while this one is swept.
            for &row in coming_by_day.next().unwrap_or_default() {
                // A row seldom starts at the start of a cache line, and so reaches into one more.
                for line in 0..=block_words / CACHE_LINE_WORDS {
                    prefetch(row.wrapping_add(line * CACHE_LINE_WORDS));
                }
            }
            if const { rows::can_count::<L, W, C>() } && std::mem::take(&mut is_uncounted) {
                tally.add(day - 1, rows::sweep_and_count_rows::<L, Planes, W>(&before, from, kept_bits[0]));
            } else {
                rows::sweep_rows::<L, Planes, W>(circuit, &before, &from[first..], &to[first..]);
            }
            if tally.wants(day) {
                let [first, end] = [0, height].map(|row| (row + days + day).saturating_sub(start).min(length));
                // The next day can count these rows on its way, if it sweeps just them.
                is_uncounted =
                    day < days && is_even && (first, end) == (0, length) && const { rows::can_count::<L, W, C>() };
                if !is_uncounted {
                    let rows = &to[first..end];
                    tally.add(
                        day,
                        if is_even {
                            count(rows.as_flattened(), kept_bits[0])
                        } else {
                            count_by_plane(rows, &kept_bits)
                        },
                    );
                }
            }
            std::mem::swap(&mut from, &mut to);
        }

        let finished = &mut scratch[days % buffers * chunk..][(2 * days).saturating_sub(start).min(length)..length];
        for (row, black_words) in finished.iter_mut().zip(&mut black_words) {
            for plane in 0..W {
                row[plane] = row[plane].and(kept_bits[plane]);
            }
            *row = interleave(*row);
            *black_words = 0;
            for (index, vector) in row.iter().enumerate() {
                *black_words |= vector.black_words() << (index * L::WORDS);
            }
        }
        store(
            block,
            start.saturating_sub(2 * days),
            bytemuck::cast_slice(finished.as_flattened()),
            &black_words,
            block_words,
        );
    }
}

/// Hands `words` to the pieces, as their rows from `row` on, and surveys them slice by slice.
#[inline(always)]
fn store(block: &mut Block<'_, '_>, row: usize, words: &[u64], black_words: &[u32], block_words: usize) {
    let rows = words.len() / block_words;
    for piece in &mut *block.pieces {
        piece.store(row, words, block_words);
        let mut done = 0;
        while done < rows {
            let end = rows.min((row + done + 1).next_multiple_of(block.slice_rows) - row);
            block.found.extend(piece.survey(
                row + done,
                &words[done * block_words..],
                &black_words[done..end],
                block_words,
            ));
            done = end;
        }
    }
}

/// From a plain row to planes, and back. In every group of W bits, it swaps bit `i` of vector `j`
/// with bit `j` of vector `i`.
#[inline(always)]
fn interleave<L: Lane, const W: usize>(mut vectors: [L; W]) -> [L; W] {
    swap_bits(&mut vectors, 1, 0x5555_5555_5555_5555);
    swap_bits(&mut vectors, 2, 0x3333_3333_3333_3333);
    if W == 8 {
        swap_bits(&mut vectors, 4, 0x0f0f_0f0f_0f0f_0f0f);
    }
    vectors
}

#[inline(always)]
fn swap_bits<L: Lane, const W: usize>(vectors: &mut [L; W], distance: usize, low_bits: u64) {
    let low_bits = L::splat(low_bits);
    let shift = distance as u32;
    for pair in 0..W / 2 {
        let first = pair / distance * 2 * distance + pair % distance;
        let low = vectors[first];
        let high = vectors[first + distance];
        (vectors[first], vectors[first + distance]) = if matches!(L::GATES, Gates::TwoInputs) {
            let differ = low.shift_right(shift).xor(high).and(low_bits);
            (low.xor(differ.shift_left(shift)), high.xor(differ))
        } else {
            (low_bits.select(low, high.shift_left(shift)), low_bits.select(low.shift_right(shift), high))
        };
    }
}
