//! Words with their reservation, whose allocation can fail without an abort.

use std::ops::{Deref, DerefMut};

use memmap2::MmapMut;

use crate::error::Result;
use crate::support::memory::{Budget, Reservation, refused, zeroed};
use crate::support::system::memory;

/// From this size on, words come straight from the system: it can give huge pages, and gets all of
/// them back. Below it, reusing the heap's pages saves more.
const MAPPED_WORDS: u64 = 64 << 10;

/// The most that goes with a buffer in lists and heap headers, also while its tiles are swept or written.
const BOOKKEEPING_BYTES: u64 = 768;

#[derive(Debug)]
pub(crate) struct Buffer {
    words: Words,
    reservation: Reservation,
}

#[derive(Debug)]
enum Words {
    Heap(Box<[u64]>),
    Mapped(MmapMut),
}

impl Buffer {
    pub fn zeroed(words: u64, budget: &Budget) -> Result<Buffer> {
        let reservation = budget.reserve(Buffer::bytes_for(words))?;
        if words < MAPPED_WORDS {
            return Ok(Buffer { words: Words::Heap(zeroed(words)?.into()), reservation });
        }
        let bytes = words.saturating_mul(8);
        // Huge pages matter, since every row of a block lies in another small page.
        let map = usize::try_from(bytes).ok().and_then(memory::map).ok_or_else(|| refused(bytes))?;
        Ok(Buffer { words: Words::Mapped(map), reservation })
    }

    /// What a buffer of so many `words` reserves.
    pub fn bytes_for(words: u64) -> u64 {
        words.saturating_mul(8).saturating_add(BOOKKEEPING_BYTES)
    }

    pub fn bytes(&self) -> u64 {
        self.reservation.bytes()
    }

    /// As [`Reservation::move_to`].
    pub fn charge_to(&mut self, budget: &Budget) {
        self.reservation.move_to(budget);
    }
}

/// The words of the smallest page.
pub(crate) const PAGE_WORDS: usize = 512;

/// Makes the system supply the pages of these white `words` now.
pub(crate) fn touch_pages(words: &mut [u64]) {
    words.chunks_mut(PAGE_WORDS).for_each(|page| page[0] = 0);
}

impl Deref for Buffer {
    type Target = [u64];

    fn deref(&self) -> &[u64] {
        match &self.words {
            Words::Heap(words) => words,
            Words::Mapped(map) => bytemuck::cast_slice(map),
        }
    }
}

impl DerefMut for Buffer {
    fn deref_mut(&mut self) -> &mut [u64] {
        match &mut self.words {
            Words::Heap(words) => words,
            Words::Mapped(map) => bytemuck::cast_slice_mut(map),
        }
    }
}
