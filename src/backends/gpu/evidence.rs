//! Accounts for all that a GPU was told to do. After a reset, a driver may drop work without a word.
//!
//! The GPU keeps a **tally**, which is a sum modulo 2^32. The host works out here what it must come to.
//!
//! | work | what it adds | so this shows |
//! |---|---|---|
//! | any thread, as it ends | its dispatch's stamp | a dropped dispatch or workgroup, and old tasks |
//! | interleaving | the stamp in front of the load, and the checksum of its words | a copy to the GPU that was dropped or damaged |
//! | gathering | the checksum of its words; and it puts its stamp in front of them | the same on the way back |
//! | counting | the checksum of its counts | counts that did not come back whole |
//!
//! Each stamp is random and odd, so any number of threads that are missing from one dispatch changes the sum. The tally starts
//! at a stamp too, and travels with the counts. So an earlier wave's report does not pass for this one's.

use std::num::Wrapping;

/// The size of the stamp that comes before a load's words, and before the counts.
pub(super) const STAMP_BYTES: u64 = 8;

pub(super) type Checksum = Wrapping<u32>;

#[derive(Debug)]
pub(super) struct Evidence {
    expected: Checksum,
    has_stale_load: bool,
    random: fastrand::Rng,
}

impl Evidence {
    pub fn new() -> Evidence {
        Evidence { expected: Wrapping(0), has_stale_load: false, random: fastrand::Rng::new() }
    }

    pub fn new_stamp(&mut self) -> u32 {
        self.random.u32(..) | 1
    }

    /// Returns what the tally is to start at.
    pub fn restart(&mut self) -> u32 {
        self.expected = Wrapping(self.new_stamp());
        self.has_stale_load = false;
        self.expected.0
    }

    pub fn expect_stamps(&mut self, stamp: u32, threads: u64) {
        self.expected += stamp.wrapping_mul(threads as u32);
    }

    pub fn expect_words(&mut self, checksum: Checksum) {
        self.expected += checksum;
    }

    pub fn compare_stamps(&mut self, expected: u32, received: u32) {
        self.has_stale_load |= expected != received;
    }

    /// Whether the GPU's `tally` shows that it has done all its work. `counts` is what the passes have counted on each
    /// day.
    pub fn is_complete(&self, tally: u32, counts: &[u64]) -> bool {
        let counted: Checksum =
            counts.iter().enumerate().map(|(day, &black)| weight(day) * Wrapping(black as u32)).sum();
        !self.has_stale_load && (self.expected + counted).0 == tally
    }
}

fn weight(place: usize) -> Checksum {
    Wrapping(2 * place as u32 + 1)
}

/// The checksum of a `row` that follows so many words of its load. Only whole rows are weighted, so that the host just
/// adds.
pub(super) fn checksum_of_row(words_before: usize, row: &[u64]) -> Checksum {
    let halves: &[u32] = bytemuck::cast_slice(row);
    let place = STAMP_BYTES as usize / 4 + 2 * words_before;
    weight(place) * halves.iter().copied().map(Wrapping).sum::<Checksum>()
}
