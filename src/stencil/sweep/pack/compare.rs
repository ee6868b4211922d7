//! Compares the floors of a pack with those of an earlier day, tile for tile.

use itertools::{EitherOrBoth, Itertools};

use super::{Pack, Result};
use crate::geometry::Hex;
use crate::support::memory::BudgetVec;

/// A copy of a pack's floors.
pub(crate) struct PackCopy {
    /// The tiles that are black on any floor, by column and then row.
    places: BudgetVec<Hex>,
    /// The vector of each of those.
    words: BudgetVec<u64>,
}

impl Pack {
    /// Each tile that is black on any floor, with its vector, by column and then row.
    fn black_vectors(&self) -> impl Iterator<Item = (Hex, &[u64])> {
        let columns = self.arena.iter().cartesian_product(0..self.columns);
        let vectors = columns.flat_map(move |(arena, column)| {
            let rows = arena.rows_of(column);
            let places = (rows.first..).map(move |row| self.corner + Hex::new(column as i64, row.into()));
            places.zip(arena.words(column, rows).chunks(self.engine.simd.vector_words))
        });
        vectors.filter(|(_, vector)| vector.iter().any(|&word| word != 0))
    }

    pub fn copy(&self) -> Result<PackCopy> {
        let budget = &self.engine.budget;
        let mut copy = PackCopy { places: BudgetVec::new(budget), words: BudgetVec::new(budget) };
        let tiles = self.black_vectors().count();
        copy.places.make_room(tiles as u64)?;
        copy.words.make_room((tiles * self.engine.simd.vector_words) as u64)?;
        for (place, vector) in self.black_vectors() {
            copy.places.push(place)?;
            copy.words.extend(vector.iter().copied())?;
        }
        Ok(copy)
    }

    /// For each floor, whether it has the same tiles in the same places as in an `earlier` copy.
    pub fn is_each_as_in(&self, earlier: &PackCopy) -> Vec<bool> {
        let vector_words = self.engine.simd.vector_words;
        let earlier = earlier.places.iter().copied().zip(earlier.words.chunks(vector_words));
        let mut differs = vec![0; vector_words];
        for pair in self.black_vectors().merge_join_by(earlier, |(now, _), (then, _)| now.cmp(then)) {
            for (word, differs) in differs.iter_mut().enumerate() {
                *differs |= match pair {
                    EitherOrBoth::Both((_, now), (_, then)) => now[word] ^ then[word],
                    EitherOrBoth::Left((_, only)) | EitherOrBoth::Right((_, only)) => only[word],
                };
            }
        }
        (0..self.centres.len()).map(|floor| differs[floor / 64] >> (floor % 64) & 1 == 0).collect()
    }
}
