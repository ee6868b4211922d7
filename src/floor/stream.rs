//! Floors that are too large for one process, and pass through it in parts.

use xxhash_rust::xxh3::Xxh3Default;

use super::{Floor, Stripe, for_each_stripe};
use crate::engine::Engine;
use crate::error::Result;
use crate::geometry::Extent;

/// A floor that can be written.
pub(crate) trait Stream {
    fn extent(&self) -> Option<Extent>;

    /// Hands all tiles to `take`, in floors of whole rows from north to south.
    fn for_each(&self, take: &mut dyn FnMut(&Floor) -> Result<()>) -> Result<()>;

    /// Part of the checkpoint's format: it must stay the same for good.
    fn digest(&self, day: u64, engine: &Engine) -> Result<u128> {
        let mut hasher = Xxh3Default::new();
        hasher.update(&day.to_le_bytes());
        let numbers =
            |stripe: Stripe<'_>| stripe.words().map(|word| [word.r as u64, word.slot as u64, word.bits]).collect();
        self.for_each(&mut |floor| {
            for_each_stripe(floor.patches(), engine, numbers, |numbers: Vec<[u64; 3]>| {
                hasher.update(bytemuck::cast_slice(&numbers));
                Ok(())
            })
        })?;
        Ok(hasher.digest128())
    }
}

impl Stream for Floor {
    fn extent(&self) -> Option<Extent> {
        Floor::extent(self)
    }

    fn for_each(&self, take: &mut dyn FnMut(&Floor) -> Result<()>) -> Result<()> {
        take(self)
    }
}
