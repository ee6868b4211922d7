//! The floor as a stream of words: the one form that does not depend on how it is stored.

use itertools::Itertools;

use super::Patch;
use crate::geometry::{Hex, Span, Window};

/// Tiles `64 * slot` to `64 * slot + 63` of row `r`, of which at least one is black.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(crate) struct Word {
    pub r: i64,
    pub slot: i64,
    pub bits: u64,
}

impl Word {
    pub fn of_tile(tile: Hex) -> Word {
        Word { r: tile.r, slot: tile.q >> 6, bits: 1 << (tile.q & 63) }
    }

    pub fn tiles(self) -> impl Iterator<Item = Hex> {
        let without_first = |bits: &u64| Some(bits & (bits - 1)).filter(|&later| later != 0);
        std::iter::successors(Some(self.bits), without_first)
            .map(move |bits| Hex::new(self.slot * 64 + i64::from(bits.trailing_zeros()), self.r))
    }

    /// The one or two words that its tiles lie in when they are moved.
    pub fn moved(self, by: Hex) -> impl Iterator<Item = Word> {
        self.halves_moved(by).into_iter().filter(|word| word.bits != 0)
    }

    /// As [`Word::moved`], but one of them may be white, which saves a branch that no CPU can foresee.
    #[inline]
    pub fn halves_moved(self, by: Hex) -> [Word; 2] {
        let wide = u128::from(self.bits) << (by.q & 63);
        let r = self.r + by.r;
        let slot = self.slot + (by.q >> 6);
        [Word { r, slot, bits: wide as u64 }, Word { r, slot: slot + 1, bits: (wide >> 64) as u64 }]
    }

    /// From its first black tile to its last.
    pub fn columns(self) -> Span {
        Span::new(self.bits.trailing_zeros().into(), self.bits.ilog2().into()).moved(64 * self.slot)
    }

    pub fn place(&self) -> (i64, i64) {
        (self.r, self.slot)
    }
}

/// The words of all `patches`, by row and then slot.
pub(super) fn of_patches<P: AsRef<Patch>>(patches: &[P]) -> impl Iterator<Item = Word> {
    in_rows(patches.iter().map(P::as_ref), Window::ENDLESS.r)
}

pub(super) fn in_rows<'a>(patches: impl Iterator<Item = &'a Patch>, rows: Span) -> impl Iterator<Item = Word> {
    let streams = patches.filter_map(|patch| Some(of_patch(patch, patch.extent().r.intersection(rows)?)));
    joined(streams.kmerge_by(|a: &Word, b: &Word| a.place() < b.place()))
}

/// A merge holds one of these for every patch, so its state is kept small. Nested iterators would take more
/// than a patch's reservation has room for.
fn of_patch(patch: &Patch, rows: Span) -> impl Iterator<Item = Word> {
    let mut r = rows.low - 1;
    let mut slot = 0;
    let mut left: &[u64] = &[];
    std::iter::from_fn(move || {
        loop {
            while let Some(&bits) = left.split_off_first() {
                slot += 1;
                if bits != 0 {
                    return Some(Word { r, slot: slot - 1, bits });
                }
            }
            if r == rows.high {
                return None;
            }
            r += 1;
            (slot, left) = patch.row(r).unwrap_or_default();
        }
    })
}

/// The words of `patches`, moved so that their bounding box starts at the reference tile.
pub(crate) fn from_corner(patches: &[impl AsRef<Patch>]) -> impl Iterator<Item = Word> {
    moved(of_patches(patches), Hex::ORIGIN - Patch::extent_of(patches).map_or(Hex::ORIGIN, |extent| extent.corner()))
}

/// The same tiles, moved by `by`.
pub(super) fn moved(words: impl Iterator<Item = Word>, by: Hex) -> impl Iterator<Item = Word> {
    joined(words.flat_map(move |word| word.moved(by)))
}

/// The tiles that only one of the two has.
pub(super) fn differing(
    first: impl Iterator<Item = Word>,
    second: impl Iterator<Item = Word>,
) -> impl Iterator<Item = Word> {
    let pairs = first.merge_join_by(second, |a, b| a.place().cmp(&b.place()));
    pairs.map(|pair| pair.reduce(|a, b| Word { bits: a.bits ^ b.bits, ..a })).filter(|word| word.bits != 0)
}

/// Merges words that follow each other in the same place into one.
pub(crate) fn joined(words: impl Iterator<Item = Word>) -> impl Iterator<Item = Word> {
    words.coalesce(|a, b| if a.place() == b.place() { Ok(Word { bits: a.bits | b.bits, ..a }) } else { Err((a, b)) })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::support::memory::Budget;

    #[test]
    fn a_patchs_stream_of_words_is_small() {
        let patch = Patch::of_tile(Hex::ORIGIN, &Budget::unlimited()).unwrap();
        let words = of_patch(&patch, patch.extent().r);
        assert!(size_of_val(&words) <= 64, "{} bytes", size_of_val(&words));
        assert!(words.eq([Word::of_tile(Hex::ORIGIN)]));
    }
}
