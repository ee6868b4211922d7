//! Notices when a part seems to have come round again.
//!
//! A part is seen only between steps, and the tests get dearer as the suspicion grows. A part that is larger than ever
//! cannot have repeated. Any other is compared by its shape and the counts of a few rows. Only if those have been seen
//! before are all its tiles hashed.

use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::quality::FixedState;

use crate::geometry::{Extent, Hex};
use crate::stencil::engine::Engine;
use crate::stencil::floor::{Patch, Stripe, Word, for_each_stripe};

/// A part that seems to have come round again.
pub(crate) struct Suspect {
    /// Its places among the sweep's patches.
    pub patches: Range<usize>,
    /// This is likely to be a multiple of its period.
    pub multiple: u64,
}

#[derive(Clone, Debug, Default)]
pub(super) struct CycleDetector {
    /// The largest size so far.
    record: u64,
    glances: Lows,
    hashes: Lows,
}

/// Finds a cycle in a series of numbers with next to no memory, by Nivasch's method: it keeps only
/// those that no later one has undercut. The least number of a cycle stays until it comes again.
#[derive(Clone, Debug, Default)]
struct Lows(Vec<(u64, u64)>);

impl Lows {
    /// Returns the earlier day of `number`, if it has come again.
    fn add(&mut self, number: u64, day: u64) -> Option<u64> {
        while self.0.pop_if(|last| last.0 > number).is_some() {}
        let earlier = self.0.pop_if(|last| last.0 == number);
        self.0.push((number, day));
        earlier.map(|(_, day)| day)
    }
}

/// Width and height together.
pub(super) fn size(extent: Extent) -> u64 {
    extent.q.len() + extent.r.len()
}

impl CycleDetector {
    /// Returns what is likely to be a multiple of the part's period.
    pub fn look(&mut self, part: &[impl AsRef<Patch>], day: u64, engine: &Engine) -> Option<u64> {
        let extent = Patch::extent_of(part)?;
        if size(extent) > self.record {
            self.record = size(extent);
            return None;
        }
        self.glances.add(glance(part, extent, engine), day)?;
        Some(day - self.hashes.add(hash(part, extent.corner(), engine), day)?)
    }
}

/// A cheap fingerprint: the shape of the extent, and the counts of a few rows. The counts tell the days of a full torus
/// apart.
fn glance(part: &[impl AsRef<Patch>], extent: Extent, engine: &Engine) -> u64 {
    const ROWS: u64 = 8;
    let counts: [u64; ROWS as usize] = std::array::from_fn(|row| {
        let r = extent.r.low + (extent.r.len() / ROWS * row as u64) as i64;
        part.iter().map(|patch| patch.as_ref().count_row(r, engine)).sum()
    });
    FixedState::default().hash_one((extent.shape(), counts))
}

/// A hash of the part's tiles that is the same wherever it lies. It is a sum, so it does not depend on how the stripes
/// were cut.
fn hash(part: &[impl AsRef<Patch>], corner: Hex, engine: &Engine) -> u64 {
    let hash = |word: Word| FixedState::default().hash_one(word);
    let of_stripe = |stripe: Stripe<'_>| stripe.words_moved(Hex::ORIGIN - corner).map(hash).fold(0, u64::wrapping_add);
    let mut sum = 0u64;
    // Only the adding could fail.
    let _ = for_each_stripe(part, engine, of_stripe, |stripe| {
        sum = sum.wrapping_add(stripe);
        Ok(())
    });
    sum
}
