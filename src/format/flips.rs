//! Takes single tiles to a sink. Most lie near the reference tile, where a flip needs no search.

use crate::error::Result;
use crate::geometry::Hex;
use crate::stencil::floor::{Sink, Word};
use crate::stencil::kernel::Flips;

pub(super) struct FlipBuffer<'a> {
    flips: Flips,
    sink: &'a mut dyn Sink,
    has_far_flips: bool,
}

impl<'a> FlipBuffer<'a> {
    pub fn new(sink: &'a mut dyn Sink) -> Self {
        FlipBuffer { flips: Flips::new(), sink, has_far_flips: false }
    }

    #[inline]
    pub fn flip(&mut self, tile: Hex) -> Result<()> {
        if self.flips.flip_if_near(tile) {
            return Ok(());
        }
        self.has_far_flips = true;
        self.sink.flip_tile(tile)
    }

    pub fn finish(self) -> Result<()> {
        // They are in order, which spares a small floor the sorting.
        near_words(&self.flips)
            .try_for_each(|word| if self.has_far_flips { self.sink.flip(word) } else { self.sink.add(word) })
    }
}

pub(super) fn near_words(flips: &Flips) -> impl Iterator<Item = Word> {
    flips.near().filter(|&(_, _, bits)| bits != 0).map(|(r, slot, bits)| Word { r, slot, bits })
}
