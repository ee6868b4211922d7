//! Counts the black tiles in many vectors.

use std::cell::Cell;

use super::lane::Lane;

/// Sums vectors by the place of each bit, with carry-save adders (Harley and Seal), so that only
/// one in eight needs the mask and a population count.
pub(super) struct Counter<L> {
    /// The places that count.
    mask: L,
    ones: L,
    twos: L,
    fours: L,
    /// The eights are summed for each word apart, which a CPU with a vector population count does at once.
    eights: [u64; 8],
}

impl<L: Lane> Counter<L> {
    #[inline(always)]
    pub fn new(mask: L) -> Self {
        Counter { mask, ones: L::zeroed(), twos: L::zeroed(), fours: L::zeroed(), eights: [0; 8] }
    }

    /// Returns the carry, which is worth two.
    #[inline(always)]
    pub fn add_ones(&mut self, a: L, b: L) -> L {
        add(&mut self.ones, a, b)
    }

    #[inline(always)]
    pub fn add_twos(&mut self, [a, b, c, d]: [L; 4]) {
        let first = add(&mut self.twos, a, b);
        let second = add(&mut self.twos, c, d);
        tally(&mut self.eights, add(&mut self.fours, first, second).and(self.mask), 0);
    }

    /// The final count, plus the bits of `more` vectors and less those of `fewer`.
    #[inline(always)]
    pub fn total(&self, more: &[L], fewer: &[L]) -> u64 {
        let mut totals = self.eights.map(|eights| 8 * eights);
        let mut surplus = [0; 8];
        for (sum, level) in [(self.ones, 0), (self.twos, 1), (self.fours, 2)] {
            tally(&mut totals, sum.and(self.mask), level);
        }
        for vector in more {
            tally(&mut totals, vector.and(self.mask), 0);
        }
        for vector in fewer {
            tally(&mut surplus, vector.and(self.mask), 0);
        }
        totals.iter().zip(surplus).map(|(total, surplus)| total - surplus).sum()
    }
}

/// The bits of `vectors` in the places that `mask` has set.
#[inline(always)]
pub(super) fn count<L: Lane>(vectors: &[Cell<L>], mask: L) -> u64 {
    let mut counter = Counter::new(mask);
    let (groups, remainder) = vectors.as_chunks::<8>();
    for group in groups {
        let mut twos = [L::zeroed(); 4];
        for pair in 0..4 {
            twos[pair] = counter.add_ones(group[2 * pair].get(), group[2 * pair + 1].get());
        }
        counter.add_twos(twos);
    }
    let mut totals = [0; 8];
    for vector in remainder {
        tally(&mut totals, vector.get().and(mask), 0);
    }
    counter.total(&[], &[]) + totals.iter().sum::<u64>()
}

/// As [`count`], with a mask for each vector of a row.
#[inline(always)]
pub(super) fn count_by_plane<L: Lane, const W: usize>(rows: &[[Cell<L>; W]], masks: &[L; W]) -> u64 {
    let mut totals = [0; 8];
    for row in rows {
        for plane in 0..W {
            tally(&mut totals, row[plane].get().and(masks[plane]), 0);
        }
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

#[inline(always)]
fn tally<L: Lane>(totals: &mut [u64; 8], vector: L, level: u32) {
    for (total, word) in totals.iter_mut().zip(vector.words()) {
        *total += u64::from(word.count_ones()) << level;
    }
}
