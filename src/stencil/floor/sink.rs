//! Where a reader puts the tiles that it finds.

use super::{Builder, Flipper, Floor, Word};
use crate::error::Result;
use crate::geometry::{Hex, Span, Torus};
use crate::stencil::engine::Engine;
use crate::support::memory::Budget;

/// Takes the tiles of one input: into a floor of this process, or on to the ranks of a cluster.
///
/// A reader either flips its tiles, in any order, or adds them, row by row from the north. It never does
/// both, and it has checked their coordinates. Any of its threads may call, one at a time. After an error
/// from either side, the sink is dropped with whatever it holds.
pub(crate) trait Sink: Send {
    fn flip(&mut self, word: Word) -> Result<()>;

    /// Adds black tiles, none of which has been added before.
    fn add(&mut self, word: Word) -> Result<()>;

    /// Adds the `words` of row `r` from slot `first` on. None of them is white.
    fn add_words(&mut self, r: i64, first: i64, words: &[u64]) -> Result<()> {
        (first..).zip(words).try_for_each(|(slot, &bits)| self.add(Word { r, slot, bits }))
    }

    /// Adds all `columns` of row `r`.
    fn add_run(&mut self, r: i64, columns: Span) -> Result<()> {
        columns.slots().range().try_for_each(|slot| self.add(Word { r, slot, bits: columns.bits_in(slot) }))
    }

    /// Flips one tile. Unlike the other methods, this one checks the coordinates itself.
    fn flip_tile(&mut self, tile: Hex) -> Result<()> {
        self.flip(Word::of_tile(Hex::checked(tile.q, tile.r)?))
    }
}

/// A sink that builds a floor in this process.
pub(crate) struct Collector {
    flipper: Flipper,
    builder: Builder,
}

impl Collector {
    pub fn new(budget: &Budget) -> Collector {
        Collector { flipper: Flipper::new(budget), builder: Builder::new(budget) }
    }

    /// A collector that lays a large floor out on the engine's threads.
    pub fn on_threads(engine: &Engine) -> Collector {
        Collector { flipper: Flipper::new(&engine.budget), builder: Builder::on_threads(engine) }
    }

    /// About how many words it holds.
    pub fn words(&self) -> usize {
        self.flipper.words() + self.builder.words()
    }

    pub fn finish(mut self) -> Result<Floor> {
        self.flipper.add_to(&mut self.builder)?;
        self.builder.finish()
    }
}

impl Sink for Collector {
    fn flip(&mut self, word: Word) -> Result<()> {
        self.flipper.flip(word)
    }

    fn add(&mut self, word: Word) -> Result<()> {
        self.builder.add(word)
    }

    fn add_words(&mut self, r: i64, first: i64, words: &[u64]) -> Result<()> {
        self.builder.add_words(r, first, words)
    }

    fn add_run(&mut self, r: i64, columns: Span) -> Result<()> {
        self.builder.add_run(r, columns)
    }
}

/// Flips each tile where a walk to it ends on a torus.
pub(crate) struct Wrapping<'a> {
    pub sink: &'a mut dyn Sink,
    pub torus: Torus,
}

impl Sink for Wrapping<'_> {
    fn flip(&mut self, word: Word) -> Result<()> {
        word.on_torus(self.torus).try_for_each(|word| self.sink.flip(word))
    }

    fn add(&mut self, word: Word) -> Result<()> {
        self.flip(word)
    }
}
