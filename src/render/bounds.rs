//! Where a floor's tiles lie in the plane of a picture. East is to the right and north is up.

use crate::geometry::{Extent, Hex, Span, Window};
use crate::stencil::floor::Floor;

/// From one row to the next, in tile widths.
pub(super) const ROW_HEIGHT: f64 = 0.866_025_403_784_438_6;

/// A view is at least this many tiles across, so that a lone tile still looks like part of a floor.
const MIN_TILES: f64 = 8.0;

/// A place, a distance or the sides of a rectangle, in tile widths or in pixels.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Vector {
    pub across: f64,
    pub down: f64,
}

impl Vector {
    /// What a view takes in, to show tiles that are spread this far.
    pub fn with_margin(self) -> Vector {
        let margin = 0.04 * self.across.max(self.down);
        let widened = |side: f64| (side + 3.0 + margin).max(MIN_TILES);
        Vector { across: widened(self.across), down: widened(self.down) }
    }
}

/// The upright rectangle around some tiles' centres.
#[derive(Clone, Copy, Debug)]
pub(super) struct Bounds {
    /// From west to east. Every centre lies on a whole number of half tiles.
    pub half_tiles: Span,
    pub rows: Span,
}

impl Bounds {
    pub fn of_tile(Hex { q, r }: Hex) -> Bounds {
        Bounds { half_tiles: Span::new(2 * q + r, 2 * q + r), rows: Span::new(r, r) }
    }

    /// The bounds of a floor's black tiles, if it has any.
    pub fn of_floor(floor: &Floor) -> Option<Bounds> {
        let rows = floor.patches().iter().flat_map(|patch| patch.rows_in(Window::ENDLESS));
        let black_rows = rows.filter_map(|(r, slot, words)| Extent::of_words(r, slot, words));
        let ends = black_rows.flat_map(|row| [row.corner(), Hex::new(row.q.high, row.r.low)]);
        ends.map(Bounds::of_tile).reduce(Bounds::union)
    }

    /// Around those of `parts` that have any tiles.
    pub fn around(parts: impl IntoIterator<Item = Option<Bounds>>) -> Option<Bounds> {
        parts.into_iter().flatten().reduce(Bounds::union)
    }

    fn union(self, other: Bounds) -> Bounds {
        Bounds { half_tiles: self.half_tiles.union(other.half_tiles), rows: self.rows.union(other.rows) }
    }

    /// A tile at its north-west corner, and how many tile widths from there its middle lies.
    pub fn middle(self) -> (Hex, Vector) {
        let twice_q = self.half_tiles.low - self.rows.low;
        let short_of_west_edge = twice_q.rem_euclid(2) as f64 / 2.0;
        let Vector { across, down } = self.spread();
        let offset = Vector { across: across / 2.0 + short_of_west_edge, down: down / 2.0 };
        (Hex::new(twice_q.div_euclid(2), self.rows.low), offset)
    }

    /// The width and the height, in tile widths.
    pub fn spread(self) -> Vector {
        Vector {
            across: self.half_tiles.high.abs_diff(self.half_tiles.low) as f64 / 2.0,
            down: (self.rows.len() - 1) as f64 * ROW_HEIGHT,
        }
    }
}
