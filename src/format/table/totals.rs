//! Knows a row of totals by arithmetic: it has a label, and its `q` and `r` are the sums of three or more rows above it.

use super::cell::Cell;
use crate::error::Result;
use crate::geometry::Hex;
use crate::support::memory::{Budget, BudgetVec};

/// The sum of fewer rows is too often a tile by chance.
const MIN_ROWS: u64 = 3;

/// Only so many bytes of a cell say whether it is a label.
const MAX_LABEL_BYTES: usize = 64;

/// A tile as one number, whose sums and comparisons stand for those of both coordinates.
#[inline]
fn mixed(tile: Hex) -> u64 {
    const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
    tile.r.cast_unsigned().wrapping_mul(ODD).wrapping_add(tile.q.cast_unsigned())
}

#[derive(Clone, Copy, Default)]
struct Sum {
    /// Of [`mixed`] tiles.
    tiles: u64,
    rows: u64,
}

impl Sum {
    #[inline]
    fn add(&mut self, other: Sum) {
        self.tiles = self.tiles.wrapping_add(other.tiles);
        self.rows += other.rows;
    }

    fn is(self, tile: Hex) -> bool {
        self.rows >= MIN_ROWS && self.tiles == mixed(tile)
    }
}

/// The sums that a total could have.
pub(super) struct Sums {
    /// Of all rows but totals.
    table: Sum,
    /// Of the last rows that are of one floor, back to any total.
    block: Sum,
    block_floor: usize,
    /// Of each floor. They are not kept where only the id could be a label.
    floors: Option<BudgetVec<Sum>>,
}

impl Sums {
    pub fn new(keeps_floors: bool, budget: &Budget) -> Sums {
        let floors = keeps_floors.then(|| BudgetVec::new(budget));
        Sums { table: Sum::default(), block: Sum::default(), block_floor: 0, floors }
    }

    fn of_floor(&self, floor: usize) -> Sum {
        self.floors.as_ref().and_then(|floors| floors.get(floor)).copied().unwrap_or_default()
    }

    /// Whether the next row's `tile` is the sum of rows above it.
    pub fn has(&self, floor: usize, tile: Hex) -> bool {
        [self.table, self.block, self.of_floor(floor)].iter().any(|sum| sum.is(tile))
    }

    /// Adds a floor's next `tiles` up to the first that may be a sum, and returns how many it has added.
    #[inline]
    pub fn add_until_sum(&mut self, floor: usize, tiles: impl Iterator<Item = Hex> + Clone) -> Result<usize> {
        if tiles.clone().next().is_none_or(|first| self.has(floor, first)) {
            return Ok(0);
        }
        let mut added = Sum::default();
        if self.floors.is_some() {
            let block = if floor == self.block_floor { self.block } else { Sum::default() };
            let before = [self.table, block, self.of_floor(floor)].map(|sum| sum.tiles);
            for tile in tiles.map(mixed) {
                if added.rows > 0 && before.contains(&tile.wrapping_sub(added.tiles)) {
                    break;
                }
                added.add(Sum { tiles: tile, rows: 1 });
            }
        } else {
            // The later rows have the id of the row above, and so no label.
            tiles.for_each(|tile| added.add(Sum { tiles: mixed(tile), rows: 1 }));
        }
        self.add_rows(floor, added).map(|()| added.rows as usize)
    }

    pub fn add(&mut self, floor: usize, tile: Hex) -> Result<()> {
        self.add_rows(floor, Sum { tiles: mixed(tile), rows: 1 })
    }

    /// For a row that looks like a total. Its floor's sum has it, in case it turns out to be a tile.
    pub fn add_total(&mut self, floor: usize, tile: Hex) -> Result<()> {
        let table = self.table;
        self.add(floor, tile)?;
        (self.table, self.block) = (table, Sum::default());
        Ok(())
    }

    #[inline]
    fn add_rows(&mut self, floor: usize, added: Sum) -> Result<()> {
        if std::mem::replace(&mut self.block_floor, floor) != floor {
            self.block = Sum::default();
        }
        self.table.add(added);
        self.block.add(added);
        if let Some(floors) = &mut self.floors {
            while floors.len() <= floor {
                floors.push(Sum::default())?;
            }
            floors[floor].add(added);
        }
        Ok(())
    }
}

/// The words of a cell, without what numbers, times and hashes are made of. A label has other words than the cell above it.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Wording(u64);

impl Wording {
    pub fn of(cell: Cell<'_>) -> Wording {
        let Cell::Text(text) = cell else { return Wording::default() };
        let text = text[..text.len().min(MAX_LABEL_BYTES)].trim_ascii();
        let has_digits = text.iter().any(u8::is_ascii_digit);
        let is_wordy =
            |byte: &&u8| !has_digits || !byte.is_ascii() || byte.is_ascii_alphabetic() && !byte.is_ascii_hexdigit();
        Wording(text.iter().filter(is_wordy).fold(0, |hash, &byte| hash.wrapping_mul(257).wrapping_add(byte.into())))
    }

    pub fn is_label_below(self, above: Wording) -> bool {
        self != Wording::default() && self != above
    }
}
