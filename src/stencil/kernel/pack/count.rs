//! Counts all floors of a pack at once. Counts are kept vertically: vector n holds bit n of every floor's count. They are
//! turned round only at the end.

use bytemuck::Zeroable;

use super::{Ring, RingColumns};
use crate::stencil::kernel::lane::{Lane, Plain};

/// The vectors that are counted at a time. At least this many white rows must lie below any black one.
pub(crate) const COUNTED_ROWS: usize = 8;

/// The bits of a count, and the vectors that are turned round at a time.
const BITS: usize = 32;

/// The black tiles of each floor in so many `columns` from the place `west` on. `black` has room for all floors.
#[inline(always)]
pub(in crate::stencil::kernel) fn count<L: Lane>(ring: Ring<'_>, west: usize, columns: usize, black: &mut [u32]) {
    let ring = RingColumns::<L>::of(ring);
    let mut bits = [L::zeroed(); BITS];
    // From the eights up, a carry waits for the next of its worth, so that every addition takes two. Which of them wait
    // follows the binary digits of the number of eights so far.
    let mut waiting = [L::zeroed(); BITS];
    let mut eights = 0u32;
    let [mut ones, mut twos, mut fours] = [L::zeroed(); 3];
    for column in west..west + columns {
        let place = ring.place(column);
        let rows = ring.rows[place];
        if rows.is_empty() {
            continue;
        }
        let vectors = &ring.at(place)[rows.first as usize..rows.last as usize + COUNTED_ROWS];
        for eight in vectors.as_chunks::<COUNTED_ROWS>().0 {
            let mut carries = [L::zeroed(); 4];
            for pair in 0..4 {
                (ones, carries[pair]) = L::full_add(eight[2 * pair].get(), eight[2 * pair + 1].get(), ones);
            }
            for pair in 0..2 {
                (twos, carries[pair]) = L::full_add(carries[2 * pair], carries[2 * pair + 1], twos);
            }
            let mut carry;
            (fours, carry) = L::full_add(carries[0], carries[1], fours);
            let free_place = 3 + eights.trailing_ones() as usize;
            for place in 3..free_place {
                (bits[place], carry) = L::full_add(waiting[place], carry, bits[place]);
            }
            waiting[free_place] = carry;
            eights += 1;
        }
    }
    bits[..3].copy_from_slice(&[ones, twos, fours]);
    let mut carry = L::zeroed();
    for place in 3..BITS {
        let waits = if eights >> (place - 3) & 1 == 1 { waiting[place] } else { L::zeroed() };
        (bits[place], carry) = L::full_add(waits, carry, bits[place]);
    }

    transpose(&mut bits);
    for (floor, counts) in bits.iter().enumerate() {
        for (half, &count) in bytemuck::cast_slice::<u64, u32>(counts.words()).iter().enumerate() {
            black[BITS * half + floor] = count;
        }
    }
}

/// Turns each square of 32 by 32 bits round: bit b of each half word of vector v becomes its bit v in vector b. It swaps
/// the two off-diagonal quarters of the square, then those of each quarter, and so on.
#[inline(always)]
fn transpose<L: Lane>(vectors: &mut [L; BITS]) {
    let mut low_bits = 0x0000_ffff_0000_ffff;
    for side in [16, 8, 4, 2, 1] {
        for upper in 0..BITS {
            if upper & side == 0 {
                let differing =
                    vectors[upper].shift_right(side as u32).xor(vectors[upper | side]).and(L::splat(low_bits));
                vectors[upper] = vectors[upper].xor(differing.shift_left(side as u32));
                vectors[upper | side] = vectors[upper | side].xor(differing);
            }
        }
        low_bits ^= low_bits << (side / 2);
    }
}

/// As [`transpose`], for one square of 64 by 64 bits.
pub(crate) fn transpose_words(words: &mut [u64; 64]) {
    // Two words a vector, so that the compiler can use any CPU's.
    let mut halves = [Plain::<2>::zeroed(); BITS];
    for (index, half) in halves.iter_mut().enumerate() {
        *half = bytemuck::cast([words[index], words[BITS + index]]);
    }
    transpose(&mut halves);
    for (index, half) in halves.into_iter().enumerate() {
        let [north_west, north_east, south_west, south_east]: [u32; 4] = bytemuck::cast(half);
        words[index] = bytemuck::cast([north_west, south_west]);
        words[BITS + index] = bytemuck::cast([north_east, south_east]);
    }
}
