//! The bounding hexagon of some tiles.

use std::ops::RangeInclusive;

use super::{Hex, Span, Window};

/// The smallest hexagon around a floor's black tiles: their ranges along the three axes.
///
/// ```
/// let floor = hexfloor::Floor::from_tiles([(0, 0), (2, -1)])?;
/// let extent = floor.extent().unwrap();
/// assert_eq!((extent.q(), extent.r(), extent.area()), (0..=2, -1..=0, 4));
/// # Ok::<(), hexfloor::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Extent {
    pub(crate) q: Span,
    pub(crate) r: Span,
    /// The range of `q + r`.
    pub(crate) s: Span,
}

/// What stays the same when a hexagon moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Shape {
    sides: (u64, u64),
    cut_corners: (u64, u64),
}

impl Extent {
    /// The columns that hold black tiles.
    pub fn q(&self) -> RangeInclusive<i64> {
        self.q.range()
    }

    /// The rows that hold black tiles.
    pub fn r(&self) -> RangeInclusive<i64> {
        self.r.range()
    }

    /// How many tiles the hexagon holds, of either colour.
    pub fn area(&self) -> u128 {
        let triangle = |side: u64| u128::from(side) * u128::from(side + 1) / 2;
        let (north_west, south_east) = self.cut_corners();
        u128::from(self.q.len()) * u128::from(self.r.len()) - triangle(north_west) - triangle(south_east)
    }

    /// The sides of the two triangles that the hexagon lacks of its bounding box.
    fn cut_corners(&self) -> (u64, u64) {
        (self.s.low.abs_diff(self.q.low + self.r.low), self.s.high.abs_diff(self.q.high + self.r.high))
    }

    pub(crate) fn shape(&self) -> Shape {
        Shape { sides: (self.q.len(), self.r.len()), cut_corners: self.cut_corners() }
    }

    /// The corner of the bounding box with the least `q` and `r`.
    pub(crate) fn corner(&self) -> Hex {
        Hex::new(self.q.low, self.r.low)
    }

    pub(crate) fn of_row(r: i64, q: Span) -> Extent {
        Extent { q, r: Span::new(r, r), s: Span::new(q.low + r, q.high + r) }
    }

    /// The starting value for [`Extent::add_row`]. It is no valid hexagon, and must never be passed on.
    pub(crate) const EMPTY: Extent = {
        let empty = Span { low: i64::MAX, high: i64::MIN };
        Extent { q: empty, r: empty, s: empty }
    };

    /// Takes in `columns` of row `r`, which lies below all rows so far.
    #[inline(always)]
    pub(crate) fn add_row(&mut self, r: i64, columns: Span) {
        self.r = Span::new(self.r.low.min(r), r);
        self.q = self.q.union(columns);
        self.s = self.s.union(Span::new(columns.low + r, columns.high + r));
    }

    /// Its ranges of `q`, `r` and `q + r`.
    pub(crate) fn spans(self) -> [Span; 3] {
        [self.q, self.r, self.s]
    }

    pub(crate) fn of_spans([q, r, s]: [Span; 3]) -> Extent {
        Extent { q, r, s }
    }

    pub(crate) fn unless_empty(self) -> Option<Extent> {
        (self.r.low <= self.r.high).then_some(self)
    }

    pub(crate) fn of_tile(tile: Hex) -> Extent {
        Extent::of_row(tile.r, Span::new(tile.q, tile.q))
    }

    /// The extent of the black tiles in `words`, the first of which is in `slot` of row `r`.
    #[inline(always)]
    pub(crate) fn of_words(r: i64, slot: i64, words: &[u64]) -> Option<Extent> {
        let first = words.iter().position(|&word| word != 0)?;
        let last = words.iter().rposition(|&word| word != 0)?;
        let low = (slot + first as i64) * 64 + i64::from(words[first].trailing_zeros());
        let high = (slot + last as i64) * 64 + i64::from(words[last].ilog2());
        Some(Extent::of_row(r, Span::new(low, high)))
    }

    /// Everything within `steps` of the hexagon: all that it can affect in as many days.
    pub(crate) fn grown(self, steps: usize) -> Extent {
        let by = steps as i64;
        Extent { q: self.q.grown(by), r: self.r.grown(by), s: self.s.grown(by) }
    }

    /// The part of the hexagon that lies in `rows`.
    pub(crate) fn in_rows(self, rows: Span) -> Option<Extent> {
        self.within(Window { q: self.q, r: rows })
    }

    pub(crate) fn within(self, window: Window) -> Option<Extent> {
        let q = self.q.intersection(window.q)?;
        let r = self.r.intersection(window.r)?;
        let s = self.s.intersection(Span::new(q.low + r.low, q.high + r.high))?;
        let beside = |other: Span| Span::new(s.low - other.high, s.high - other.low);
        Some(Extent { q: q.intersection(beside(r))?, r: r.intersection(beside(q))?, s })
    }

    /// The bounding box.
    pub(crate) fn window(&self) -> Window {
        Window { q: self.q, r: self.r }
    }

    pub(crate) fn moved(self, by: Hex) -> Extent {
        Extent { q: self.q.moved(by.q), r: self.r.moved(by.r), s: self.s.moved(by.q + by.r) }
    }

    pub(crate) fn union(self, other: Extent) -> Extent {
        Extent { q: self.q.union(other.q), r: self.r.union(other.r), s: self.s.union(other.s) }
    }

    pub(crate) fn contains(&self, other: &Extent) -> bool {
        self.q.contains(other.q) && self.r.contains(other.r) && self.s.contains(other.s)
    }

    pub(crate) fn overlaps(&self, other: &Extent) -> bool {
        self.q.overlaps(other.q) && self.r.overlaps(other.r) && self.s.overlaps(other.s)
    }

    /// By how many steps it must grow to overlap `other`.
    pub(crate) fn distance_to(&self, other: &Extent) -> u64 {
        let gap = |(own, its): (Span, Span)| its.low.saturating_sub(own.high).max(own.low.saturating_sub(its.high));
        self.spans().into_iter().zip(other.spans()).map(gap).fold(0, i64::max) as u64
    }

    /// The columns that the hexagon covers in some of its `rows`.
    pub(crate) fn columns_in(&self, rows: Span) -> Span {
        Span::new(self.q.low.max(self.s.low - rows.high), self.q.high.min(self.s.high - rows.low))
    }

    /// The slots of row `r` that the hexagon touches.
    pub(crate) fn slots_in_row(&self, r: i64) -> Span {
        self.columns_in(Span::new(r, r)).slots()
    }
}
