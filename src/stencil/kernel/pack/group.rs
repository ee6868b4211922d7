//! The loop of a pack: one day of a few columns side by side.

use std::cell::Cell;

use super::Rows;
use crate::stencil::kernel::circuit::{Above, Circuit, Neighbourhood};
use crate::stencil::kernel::lane::{Gates, Lane};
use crate::stencil::kernel::prefetch::prefetch;
use crate::stencil::kernel::rows::carry;

pub(super) const DOWNWARD: bool = false;
pub(super) const UPWARD: bool = true;

/// Some columns and their two neighbours, `READ` in all, with a row above and a row below those that are swept.
///
/// No rule can tell a floor from the same floor turned by half a turn. So a group that is swept upward shows its columns
/// and rows in reverse, and needs no loop of its own.
pub(super) struct Group<'a, L, const READ: usize, const IS_UPWARD: bool> {
    /// The rows come in pairs, so that the compiler sees that the loop stays within them.
    columns: [&'a [[Cell<L>; 2]]; READ],
    pairs: usize,
}

/// A pair of rows, and one of the two.
type RowInPair = (usize, usize);

impl<'a, L: Lane, const READ: usize, const IS_UPWARD: bool> Group<'a, L, READ, IS_UPWARD> {
    /// The group takes in one row more if `rows` are an odd number.
    #[inline(always)]
    pub fn of(whole_columns: [&'a [Cell<L>]; READ], rows: Rows) -> Self {
        let pairs = (rows.last - rows.first) as usize / 2 + 2;
        let mut columns = [&[][..]; READ];
        for column in 0..READ {
            columns[column] = &whole_columns[column][rows.first as usize - 1..].as_chunks().0[..pairs];
        }
        Group { columns, pairs }
    }

    /// Writes the next day of each of the `N` middle columns to its western neighbour. It takes two rows a turn, which
    /// saves the moves of carried values. Each turn prefetches one more vector from `coming` on.
    #[inline(always)]
    pub fn sweep<const N: usize, C: Circuit>(&self, circuit: C, coming: Option<*const Cell<L>>) {
        let mut centres = [L::zeroed(); N];
        for (column, centre) in centres.iter_mut().enumerate() {
            *centre = self.cell(column + 1, (0, 0)).get();
        }
        let mut above = carry(circuit, self.tiles(&mut centres, (0, 0), (0, 1)));
        for pair in 1..self.pairs {
            if let Some(coming) = coming {
                prefetch(coming.wrapping_add(pair - 1));
            }
            if const { matches!(L::GATES, Gates::Ternary) && C::IS_TOTALISTIC && !C::IS_DEFAULT } {
                // This circuit has code for each truth table, so a second copy of it would take long to compile.
                for half in 0..2 {
                    self.sweep_row(circuit, &mut above, &mut centres, (pair - 1 + half, 1 - half), (pair, half));
                }
            } else {
                self.sweep_row(circuit, &mut above, &mut centres, (pair - 1, 1), (pair, 0));
                self.sweep_row(circuit, &mut above, &mut centres, (pair, 0), (pair, 1));
            }
        }
    }

    #[inline(always)]
    fn sweep_row<const N: usize>(
        &self,
        circuit: impl Circuit,
        above: &mut [Above<L>; N],
        centres: &mut [L; N],
        row: RowInPair,
        below: RowInPair,
    ) {
        let tiles = self.tiles(centres, row, below);
        let next = circuit.next_day(*above, tiles);
        *above = carry(circuit, tiles);
        // The western columns come last in a group that is reversed.
        let first_written = if IS_UPWARD { 2 } else { 0 };
        for (column, &next) in next.iter().enumerate() {
            self.cell(first_written + column, row).set(next);
        }
    }

    #[inline(always)]
    fn cell(&self, column: usize, (pair, row): RowInPair) -> &'a Cell<L> {
        if IS_UPWARD {
            &self.columns[READ - 1 - column][self.pairs - 1 - pair][1 - row]
        } else {
            &self.columns[column][pair][row]
        }
    }

    /// The tiles around the `centres` of a `row`, which then move to the row `below`.
    #[inline(always)]
    fn tiles<const N: usize>(&self, centres: &mut [L; N], row: RowInPair, below: RowInPair) -> [Neighbourhood<L>; N] {
        let zero = L::zeroed();
        let mut tiles = [Neighbourhood { centre: zero, e: zero, sw: zero, se: zero }; N];
        for column in 0..N {
            tiles[column] = Neighbourhood {
                centre: centres[column],
                e: if column + 1 < N { centres[column + 1] } else { self.cell(N + 1, row).get() },
                sw: self.cell(column, below).get(),
                se: self.cell(column + 1, below).get(),
            };
            centres[column] = tiles[column].se;
        }
        tiles
    }
}
