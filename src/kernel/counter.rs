//! Counts the black tiles in many vectors.

use std::cell::Cell;

use super::lane::Lane;

/// The bits of `vectors` in the places that `mask` has set.
///
/// Carry-save adders sum them by their place (Harley and Seal), so that only one vector in sixteen
/// needs the mask and a population count.
#[inline(always)]
pub(super) fn count<L: Lane>(vectors: &[Cell<L>], mask: L) -> u64 {
    let (groups, rest) = vectors.as_chunks::<16>();
    // Worth 1, 2, 4 and 8.
    let mut sums = [L::zeroed(); 4];
    let mut totals = [0; 8];
    for group in groups {
        let (first, second) = (add_eight(&mut sums, &group[..8]), add_eight(&mut sums, &group[8..]));
        add_ones(&mut totals, add(&mut sums[3], first, second).and(mask), 4);
    }
    for (level, sum) in (0..).zip(sums) {
        add_ones(&mut totals, sum.and(mask), level);
    }
    for vector in rest {
        add_ones(&mut totals, vector.get().and(mask), 0);
    }
    totals.iter().sum()
}

/// Adds two vectors to `sum`, and returns the carry.
#[inline(always)]
fn add<L: Lane>(sum: &mut L, a: L, b: L) -> L {
    let carry;
    (*sum, carry) = L::full_add(a, b, *sum);
    carry
}

/// Returns the carry into the eights.
#[inline(always)]
fn add_eight<L: Lane>([ones, twos, fours, _]: &mut [L; 4], vectors: &[Cell<L>]) -> L {
    let mut carries = [L::zeroed(); 2];
    for half in 0..2 {
        let four = &vectors[4 * half..];
        let (first, second) = (add(ones, four[0].get(), four[1].get()), add(ones, four[2].get(), four[3].get()));
        carries[half] = add(twos, first, second);
    }
    add(fours, carries[0], carries[1])
}

/// Keeps a total for each word, which a CPU with a vector population count does at once.
#[inline(always)]
fn add_ones<L: Lane>(totals: &mut [u64; 8], vector: L, level: u32) {
    for (total, word) in totals.iter_mut().zip(vector.words()) {
        *total += u64::from(word.count_ones()) << level;
    }
}
