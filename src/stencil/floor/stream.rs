//! Floors that are too large for one process, and pass through it some rows at a time.

use xxhash_rust::xxh3::Xxh3Default;

use super::{Emit, Floor, Stripe, encode_stripes};
use crate::error::Result;
use crate::geometry::Extent;
use crate::stencil::engine::Engine;

/// A floor that can be written.
pub(crate) trait Stream {
    fn extent(&self) -> Option<Extent>;

    /// Hands all tiles to `take`, in floors of whole rows from north to south.
    fn for_each(&self, take: &mut dyn FnMut(&Floor) -> Result<()>) -> Result<()>;

    /// The floor's digest on `day`. This is part of the checkpoint's format, and must never change.
    fn digest(&self, day: u64, engine: &Engine) -> Result<u128> {
        let mut hasher = Xxh3Default::new();
        hasher.update(&day.to_le_bytes());
        let mut hash = |numbers: &[u64]| {
            hasher.update(bytemuck::cast_slice(numbers));
            Ok(())
        };
        self.for_each(&mut |floor| encode_stripes(floor.patches(), engine, encode, &mut hash, drop))?;
        Ok(hasher.digest128())
    }
}

/// Emits each word's row, slot and bits.
fn encode(stripe: &Stripe<'_>, emit: Emit<'_>) -> Result<()> {
    const WORDS_AT_ONCE: usize = 1024;
    let mut words = stripe.words().map(|word| [word.r as u64, word.slot as u64, word.bits]).peekable();
    while words.peek().is_some() {
        emit(words.by_ref().take(WORDS_AT_ONCE).collect::<Vec<_>>().as_flattened())?;
    }
    Ok(())
}

impl Stream for Floor {
    fn extent(&self) -> Option<Extent> {
        Floor::extent(self)
    }

    fn for_each(&self, take: &mut dyn FnMut(&Floor) -> Result<()>) -> Result<()> {
        take(self)
    }
}
