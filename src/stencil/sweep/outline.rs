//! Where a grid's black tiles are, more closely than one hexagon can say.

use crate::geometry::{Extent, Span};

/// Hexagons that together hold all black tiles, each around a slice of rows, from north to south.
/// A round floor is well smaller than its extent.
#[derive(Clone, Debug, Default)]
pub(crate) struct Outline(Vec<Extent>);

impl Outline {
    pub fn slices(&self) -> &[Extent] {
        &self.0
    }

    pub fn extent(&self) -> Option<Extent> {
        self.0.iter().copied().reduce(Extent::union)
    }

    /// Makes it hold `region` too.
    pub fn add(&mut self, region: Extent) {
        let mut row = region.r.low;
        let mut index = self.0.partition_point(|slice| slice.r.high < row);
        while row <= region.r.high {
            let slice = self.0.get(index).copied();
            let last =
                slice.map_or(region.r.high, |slice| if slice.r.low <= row { slice.r.high } else { slice.r.low - 1 });
            let added = region.in_rows(Span::new(row, last)).expect("the region has these rows");
            match slice.filter(|slice| slice.r.low <= row) {
                Some(slice) => self.0[index] = slice.union(added),
                None => self.0.insert(index, added),
            }
            row = last + 1;
            index += 1;
        }
    }

    /// The tiles in its slices, of either colour.
    pub fn area(&self) -> f64 {
        self.0.iter().map(|slice| slice.area() as u64 as f64).sum()
    }

    /// The slots that can be black in `rows` within `days`.
    pub fn slots_within(&self, days: usize, rows: Span) -> Option<Span> {
        self.columns_within(days, rows).map(Span::slots)
    }

    /// The columns that can be black in `rows` within `days`.
    pub fn columns_within(&self, days: usize, rows: Span) -> Option<Span> {
        let near = rows.grown(days as i64);
        let slices = &self.0[self.0.partition_point(|slice| slice.r.high < near.low)..];
        let columns = slices.iter().map_while(|slice| {
            let reach = slice.grown(days);
            Some(reach.columns_in(reach.r.intersection(rows)?))
        });
        columns.reduce(Span::union)
    }
}

/// Collects slices that share no row and go from north to south.
impl FromIterator<Extent> for Outline {
    fn from_iter<I: IntoIterator<Item = Extent>>(slices: I) -> Outline {
        Outline(slices.into_iter().collect())
    }
}
