//! Counts the black tiles in many vectors.

use super::lane::Lane;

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
