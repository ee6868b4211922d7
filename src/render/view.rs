//! Where tiles fall in a picture. East is to the right and north is up.

use super::style::Size;
use crate::extent::{Extent, Span};
use crate::floor::Floor;
use crate::hex::Hex;

/// From one row to the next, in tile widths.
pub(super) const ROW_HEIGHT: f64 = 0.866_025_403_784_438_6;

/// Below this many pixels a tile, its shape cannot be seen and only density is drawn.
const LEAST_HEXAGON_PIXELS: f64 = 2.0;

/// A view is at least this many tiles across, so that a lone tile still looks like part of a floor.
const LEAST_TILES: f64 = 8.0;

/// The upright rectangle around some tiles' centres.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Bounds(Option<(Span, Span)>);

impl Bounds {
    pub fn add_tile(&mut self, tile: Hex) {
        // In half tiles from west to east, which are whole numbers.
        let (x, r) = (Span::new(2 * tile.q + tile.r, 2 * tile.q + tile.r), Span::new(tile.r, tile.r));
        self.0 = Some(self.0.map_or((x, r), |(xs, rs)| (xs.union(x), rs.union(r))));
    }

    pub fn add_floor(&mut self, floor: &Floor) {
        let rows = floor.patches().iter().flat_map(|patch| patch.grid.rows(patch.extent));
        for row in rows.filter_map(|(r, column, words)| Extent::of_words(r, column, words)) {
            self.add_tile(row.corner());
            self.add_tile(Hex::new(row.q.high, row.r.low));
        }
    }
}

#[derive(Clone, Copy, Debug)]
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
    pub fn fitting(bounds: Bounds, size: Size) -> View {
        let (xs, rs) = bounds.0.unwrap_or((Span::new(0, 0), Span::new(0, 0)));
        let spread = ((xs.len() - 1) as f64 / 2.0, (rs.len() - 1) as f64 * ROW_HEIGHT);
        let margin = 3.0 + 0.04 * spread.0.max(spread.1);
        let [across, down] = [spread.0, spread.1].map(|side| (side + margin).max(LEAST_TILES));
        let (width, height) = match size {
            Size::Exact(width, height) => (f64::from(width), f64::from(height)),
            Size::Longest(side) => {
                let fitted = |length: f64| (f64::from(side) * (length / across.max(down)).max(0.25)).round();
                (fitted(across), fitted(down))
            }
        };
        let scale = (width / across).min(height / down);
        let anchor = Hex::new((xs.low - rs.low).div_euclid(2), rs.low);
        let short_of_west_edge = (xs.low - rs.low).rem_euclid(2) as f64 / 2.0;
        let anchor_at =
            (width / 2.0 - (spread.0 / 2.0 + short_of_west_edge) * scale, height / 2.0 - spread.1 / 2.0 * scale);
        View { width: width as usize, height: height as usize, scale, anchor, anchor_at }
    }

    pub fn shows_hexagons(&self) -> bool {
        self.scale >= LEAST_HEXAGON_PIXELS
    }

    /// The pixel position of a tile's centre.
    pub fn centre(&self, tile: Hex) -> (f64, f64) {
        let (q, r) = ((tile.q - self.anchor.q) as f64, (tile.r - self.anchor.r) as f64);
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
