//! Where tiles fall in a picture. East is to the right and north is up.

use crate::error::Result;
use crate::floor::Floor;
use crate::geometry::{Extent, Hex, Span, Window};
use crate::runtime::Budget;

/// From one row to the next, in tile widths.
pub(super) const ROW_HEIGHT: f64 = 0.866_025_403_784_438_6;

/// Below this many pixels a tile, its shape cannot be seen and only density is drawn.
const LEAST_HEXAGON_PIXELS: f64 = 2.0;

/// A view is at least this many tiles across, so that a lone tile still looks like part of a floor.
const LEAST_TILES: f64 = 8.0;

/// The upright rectangle around some tiles' centres, unless there are none: its half tiles from west to east, and
/// its rows.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Bounds(pub Option<(Span, Span)>);

impl Bounds {
    pub fn of_tile(Hex { q, r }: Hex) -> Bounds {
        // In half tiles from west to east, which are whole numbers.
        Bounds(Some((Span::new(2 * q + r, 2 * q + r), Span::new(r, r))))
    }

    pub fn union(self, other: Bounds) -> Bounds {
        Bounds(self.0.into_iter().chain(other.0).reduce(|a, b| (a.0.union(b.0), a.1.union(b.1))))
    }

    /// Across and down, in tile widths.
    pub fn spread(self) -> [f64; 2] {
        self.0.map_or([0.0; 2], |(xs, rs)| [xs.high.abs_diff(xs.low) as f64 / 2.0, (rs.len() - 1) as f64 * ROW_HEIGHT])
    }

    pub fn of_floor(floor: &Floor) -> Bounds {
        let mut bounds = Bounds::default();
        let rows = floor.patches().iter().flat_map(|patch| patch.rows_in(Window::ENDLESS));
        for row in rows.filter_map(|(r, slot, words)| Extent::of_words(r, slot, words)) {
            bounds =
                bounds.union(Bounds::of_tile(row.corner())).union(Bounds::of_tile(Hex::new(row.q.high, row.r.low)));
        }
        bounds
    }
}

/// What a view takes in, to show tiles of this `spread`.
pub(super) fn with_margin(spread: [f64; 2]) -> [f64; 2] {
    spread.map(|side| (side + 3.0 + 0.04 * spread[0].max(spread[1])).max(LEAST_TILES))
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct View {
    pub width: usize,
    pub height: usize,
    /// Pixels across a tile, from edge to edge.
    pub scale: f64,
    /// A tile near the view, so that floating point sees only small coordinates.
    pub anchor: Hex,
    /// The pixel position of its centre.
    pub anchor_at: (f64, f64),
}

impl View {
    /// `across` and `down` are in tile widths, and the middle lies `offset` of them from `anchor`.
    pub fn around(anchor: Hex, offset: (f64, f64), [across, down]: [f64; 2], (width, height): (usize, usize)) -> View {
        let scale = (width as f64 / across).min(height as f64 / down);
        let anchor_at = (width as f64 / 2.0 - offset.0 * scale, height as f64 / 2.0 - offset.1 * scale);
        View { width, height, scale, anchor, anchor_at }
    }

    pub fn fitting(bounds: Bounds, pixels: (usize, usize)) -> View {
        let (xs, rs) = bounds.0.unwrap_or((Span::new(0, 0), Span::new(0, 0)));
        let spread = bounds.spread();
        let anchor = Hex::new((xs.low - rs.low).div_euclid(2), rs.low);
        let short_of_west_edge = (xs.low - rs.low).rem_euclid(2) as f64 / 2.0;
        View::around(anchor, (spread[0] / 2.0 + short_of_west_edge, spread[1] / 2.0), with_margin(spread), pixels)
    }

    /// The tiles of `floor` that can show, unless that is all of them.
    pub fn cut_out(&self, floor: &Floor, budget: &Budget) -> Result<Option<Floor>> {
        let tiles = |pixel: usize, anchor_at: f64| (pixel as f64 - anchor_at) / self.scale;
        let [north, south] = [0, self.height].map(|y| tiles(y, self.anchor_at.1) / ROW_HEIGHT);
        let west = tiles(0, self.anchor_at.0) - south / 2.0;
        let east = tiles(self.width, self.anchor_at.0) - north / 2.0;
        let span = |low: f64, high: f64, anchor: i64| {
            let at = |offset: f64| anchor.saturating_add(offset as i64).clamp(-Hex::LIMIT, Hex::LIMIT);
            Span::new(at(low - 3.0), at(high + 3.0))
        };
        let window = Window { q: span(west, east, self.anchor.q), r: span(north, south, self.anchor.r) };
        if floor.extent().is_none_or(|extent| window.contains(extent.window())) {
            return Ok(None);
        }
        let shown = floor.patches().iter().filter_map(|patch| patch.cut_out(window, Hex::ORIGIN, budget).transpose());
        Ok(Some(Floor::of_patches(shown.collect::<Result<_>>()?)))
    }

    /// The part of the view that the tiles in `bounds` can touch, and its left and top pixel.
    pub fn cropped(&self, bounds: Bounds) -> (View, (usize, usize)) {
        let Some((xs, rs)) = bounds.0 else { return (View { width: 1, height: 1, ..*self }, (0, 0)) };
        let pixels = |centres: [f64; 2], size: usize| {
            let first = ((centres[0] - self.scale - 2.0) as usize).min(size - 1);
            (first, ((centres[1] + self.scale + 2.0) as usize).clamp(first, size - 1) + 1 - first)
        };
        let x = |x: i64| {
            self.anchor_at.0 + (i128::from(x) - i128::from(2 * self.anchor.q + self.anchor.r)) as f64 / 2.0 * self.scale
        };
        let y = |r: i64| self.centre(Hex::new(self.anchor.q, r)).1;
        let (left, width) = pixels([xs.low, xs.high].map(x), self.width);
        let (top, height) = pixels([rs.low, rs.high].map(y), self.height);
        let anchor_at = (self.anchor_at.0 - left as f64, self.anchor_at.1 - top as f64);
        (View { width, height, anchor_at, ..*self }, (left, top))
    }

    pub fn pixels(&self) -> u64 {
        self.width as u64 * self.height as u64
    }

    pub fn shows_hexagons(&self) -> bool {
        self.scale >= LEAST_HEXAGON_PIXELS
    }

    /// The pixel position of a tile's centre.
    pub fn centre(&self, tile: Hex) -> (f64, f64) {
        let q = (tile.q - self.anchor.q) as f64;
        let r = (tile.r - self.anchor.r) as f64;
        (self.anchor_at.0 + (q + r / 2.0) * self.scale, self.anchor_at.1 + r * ROW_HEIGHT * self.scale)
    }

    /// Grout's width in pixels: it thins out as tiles shrink, so as not to hide them.
    pub fn grout_width(&self) -> f64 {
        (self.scale * 0.05).max((self.scale * 0.1 - 0.15).min(0.9))
    }

    /// The radius in pixels of the dot on the reference tile.
    pub fn mark_radius(&self) -> f64 {
        (self.scale * 0.28).max(3.0)
    }
}
