//! Where tiles fall in a picture.

use super::bounds::{Bounds, ROW_HEIGHT, Vector};
use crate::error::Result;
use crate::geometry::{Hex, Span, Window};
use crate::stencil::floor::Floor;
use crate::support::memory::Budget;

/// Below this many pixels a tile, its shape cannot be seen and only density is drawn.
const MIN_HEXAGON_PIXELS: f64 = 2.0;

/// The pixels that a view fills.
#[derive(Clone, Copy, Debug)]
pub(super) struct Canvas {
    pub width: usize,
    pub height: usize,
}

impl Canvas {
    /// The most pixels across a tile at which it shows so many `tiles` each way.
    pub fn scale_for(self, tiles: Vector) -> f64 {
        (self.width as f64 / tiles.across).min(self.height as f64 / tiles.down)
    }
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
    pub anchor_at: Vector,
}

/// A part of a view, and the pixel at which it starts.
pub(super) struct Crop {
    pub view: View,
    pub left: usize,
    pub top: usize,
}

impl View {
    /// A view whose middle lies `offset` tile widths from `anchor`.
    pub fn around(anchor: Hex, offset: Vector, scale: f64, Canvas { width, height }: Canvas) -> View {
        let anchor_at = Vector {
            across: width as f64 / 2.0 - offset.across * scale,
            down: height as f64 / 2.0 - offset.down * scale,
        };
        View { width, height, scale, anchor, anchor_at }
    }

    pub fn fitting(bounds: Bounds, canvas: Canvas) -> View {
        let (anchor, offset) = bounds.middle();
        View::around(anchor, offset, canvas.scale_for(bounds.spread().with_margin()), canvas)
    }

    /// The tiles of `floor` that can show, unless that is all of them.
    pub fn cut_out(&self, floor: &Floor, budget: &Budget) -> Result<Option<Floor>> {
        let tiles = |pixel: usize, anchor_at: f64| (pixel as f64 - anchor_at) / self.scale;
        let north = tiles(0, self.anchor_at.down) / ROW_HEIGHT;
        let south = tiles(self.height, self.anchor_at.down) / ROW_HEIGHT;
        let west = tiles(0, self.anchor_at.across) - south / 2.0;
        let east = tiles(self.width, self.anchor_at.across) - north / 2.0;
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

    /// The part of the view that the tiles in `bounds` can touch. It has at least one pixel.
    pub fn cropped(&self, bounds: Option<Bounds>) -> Crop {
        let Some(Bounds { half_tiles, rows }) = bounds else {
            return Crop { view: View { width: 1, height: 1, ..*self }, left: 0, top: 0 };
        };
        let pixels_between = |low_centre: f64, high_centre: f64, size: usize| {
            let first = ((low_centre - self.scale - 2.0) as usize).min(size - 1);
            let last = ((high_centre + self.scale + 2.0) as usize).clamp(first, size - 1);
            first..last + 1
        };
        let across = |half_tile: i64| {
            let from_anchor = i128::from(half_tile) - i128::from(2 * self.anchor.q + self.anchor.r);
            self.anchor_at.across + from_anchor as f64 / 2.0 * self.scale
        };
        let down = |r: i64| self.centre(Hex::new(self.anchor.q, r)).down;
        let columns = pixels_between(across(half_tiles.low), across(half_tiles.high), self.width);
        let rows = pixels_between(down(rows.low), down(rows.high), self.height);
        let anchor_at = Vector {
            across: self.anchor_at.across - columns.start as f64,
            down: self.anchor_at.down - rows.start as f64,
        };
        let view = View { width: columns.len(), height: rows.len(), anchor_at, ..*self };
        Crop { view, left: columns.start, top: rows.start }
    }

    pub fn pixels(&self) -> u64 {
        self.width as u64 * self.height as u64
    }

    pub fn shows_hexagons(&self) -> bool {
        self.scale >= MIN_HEXAGON_PIXELS
    }

    /// The pixel position of a tile's centre.
    pub fn centre(&self, tile: Hex) -> Vector {
        let q = (tile.q - self.anchor.q) as f64;
        let r = (tile.r - self.anchor.r) as f64;
        Vector {
            across: self.anchor_at.across + (q + r / 2.0) * self.scale,
            down: self.anchor_at.down + r * ROW_HEIGHT * self.scale,
        }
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
