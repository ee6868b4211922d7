//! Where a floor's tiles lie in a pack.

use crate::error::Result;
use crate::geometry::{Hex, Span, Torus};
use crate::stencil::floor::{SmallFloor, Word};

/// The words of a pack count their rows and columns from those of its arena.
#[derive(Clone, Copy)]
pub(super) enum Placing {
    /// The tile in row 0 of column 0.
    From(Hex),
    /// A torus joins its top and bottom edges with a twist. In a mirror, with the columns `-(q + r)`, it has none, and no
    /// rule can tell a floor from its mirror image. Its first row is row 1.
    Mirrored(Torus),
}

impl Placing {
    /// Shows `take` the words of a floor as they lie in the pack, and some white ones beside them.
    #[inline]
    pub fn in_pack(self, floor: &SmallFloor, mut take: impl FnMut(Word)) {
        match self {
            Placing::From(corner) => floor.for_each_word(|word| {
                let [west, east] = word.halves_moved(Hex::ORIGIN - corner);
                take(west);
                take(east);
            }),
            Placing::Mirrored(torus) => floor.for_each_word(|word| {
                let row = word.r - torus.window().r.low + 1;
                mirrored(word, word.r, row, Span::new(0, torus.width() as i64 - 1)).for_each(&mut take);
            }),
        }
    }

    /// Shows `take` the words in which the tiles of a `word` of the pack lie on the floor.
    #[inline]
    pub fn on_floor(self, word: Word, take: impl FnMut(Word) -> Result<()>) -> Result<()> {
        match self {
            Placing::From(corner) => word.moved(corner).try_for_each(take),
            Placing::Mirrored(torus) => {
                let r = word.r + torus.window().r.low - 1;
                mirrored(word, r, r, torus.window().q).try_for_each(take)
            }
        }
    }
}

/// Takes each column c of a word of the floor's row `r` to `-(c + r)` within `columns` of `new_row`. That is its own inverse.
fn mirrored(word: Word, r: i64, new_row: i64, columns: Span) -> impl Iterator<Item = Word> {
    let reversed = Word { r: new_row, slot: -word.slot, bits: word.bits.reverse_bits() };
    reversed.moved(Hex::new(-63 - r, 0)).flat_map(move |word| word.wrapped_into(columns))
}
