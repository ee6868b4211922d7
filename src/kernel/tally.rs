//! Counts for chosen days within a visit.

use super::lane::Lane;

/// The most days that one visit advances. A block's halo is one word wide, and loses a tile a day.
pub(crate) const MOST_DAYS: usize = 64;

/// Which days of a visit to count, and their counts so far. The first day is day 1.
#[derive(Clone, Debug)]
pub(crate) struct Tally {
    wanted: u64,
    black: [u64; MOST_DAYS],
}

impl Tally {
    pub fn new(days: impl IntoIterator<Item = usize>) -> Tally {
        Tally { wanted: days.into_iter().fold(0, |wanted, day| wanted | 1 << (day - 1)), black: [0; MOST_DAYS] }
    }

    /// A tally of the same days that starts from zero.
    pub fn fresh(&self) -> Tally {
        Tally { wanted: self.wanted, black: [0; MOST_DAYS] }
    }

    pub fn wants(&self, day: usize) -> bool {
        self.wanted >> (day - 1) & 1 == 1
    }

    pub fn black(&self, day: usize) -> u64 {
        self.black[day - 1]
    }

    pub fn add(&mut self, day: usize, black: u64) {
        self.black[day - 1] += black;
    }

    pub fn merge(&mut self, other: &Tally) {
        self.black.iter_mut().zip(other.black).for_each(|(sum, black)| *sum += black);
    }
}

/// Counts bits by their place in a vector with carry-save adders (Harley and Seal), so that only
/// one vector in eight needs a population count and the mask.
pub(super) struct BitCounter<L> {
    mask: L,
    ones: L,
    twos: L,
    fours: L,
    eights: u64,
}

impl<L: Lane> BitCounter<L> {
    /// Counts only the places that are set in `mask`.
    #[inline(always)]
    pub fn new(mask: L) -> Self {
        BitCounter { mask, ones: L::zeroed(), twos: L::zeroed(), fours: L::zeroed(), eights: 0 }
    }

    #[inline(always)]
    pub fn add(&mut self, [a, b, c, d, e, f, g, h]: [L; 8]) {
        let (first, second) = (self.add_four(a, b, c, d), self.add_four(e, f, g, h));
        let eights;
        (self.fours, eights) = L::full_add(first, second, self.fours);
        self.eights += eights.and(self.mask).count_ones();
    }

    /// Returns the carry into the fours.
    #[inline(always)]
    fn add_four(&mut self, a: L, b: L, c: L, d: L) -> L {
        let (first, second, fours);
        (self.ones, first) = L::full_add(a, b, self.ones);
        (self.ones, second) = L::full_add(c, d, self.ones);
        (self.twos, fours) = L::full_add(first, second, self.twos);
        fours
    }

    #[inline(always)]
    pub fn total(&self) -> u64 {
        8 * self.eights
            + 4 * self.fours.and(self.mask).count_ones()
            + 2 * self.twos.and(self.mask).count_ones()
            + self.ones.and(self.mask).count_ones()
    }
}
