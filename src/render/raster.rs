//! Paints a floor as palette indices, which PNG and GIF both take.

use super::bounds::{ROW_HEIGHT, Vector};
use super::caption::Caption;
use super::density;
use super::style::{Colour, Style};
use super::view::View;
use crate::error::Result;
use crate::geometry::Hex;
use crate::stencil::engine::Engine;
use crate::stencil::floor::{Floor, FloorArray};
use crate::support::memory::filled;

/// Where hexagons show, an index is `grout * BLACK_LEVELS + black`; else it is the density.
const BLACK_LEVELS: usize = 16;
const GROUT_LEVELS: usize = 12;
const SHADES: usize = BLACK_LEVELS * GROUT_LEVELS;

/// After the shades come the mark's: each of its coverages over each of some backgrounds.
const MARK_LEVELS: usize = 7;

/// An index that no pixel has.
pub(super) const UNUSED: u8 = 255;

/// Pixel rows that a thread paints at a time.
const ROWS_AT_ONCE: usize = 32;

/// Red, green and blue for all 256 indices.
pub(super) fn palette(view: &View, style: &Style) -> Vec<u8> {
    let share = |level: usize, levels: usize| level as f32 / (levels - 1) as f32;
    let tile = |black: f32| style.white.mixed(style.black, black);
    let colour = |index: usize| -> Colour {
        match (index.checked_sub(SHADES), style.mark) {
            (None, _) if view.shows_hexagons() => tile(share(index % BLACK_LEVELS, BLACK_LEVELS))
                .mixed(style.grout, share(index / BLACK_LEVELS, GROUT_LEVELS)),
            (None, _) => tile(share(index, SHADES)),
            (Some(index), Some(mark)) if index < MARK_LEVELS * MARK_LEVELS => {
                tile(share(index % MARK_LEVELS, MARK_LEVELS))
                    .mixed(mark, share(index / MARK_LEVELS + 1, MARK_LEVELS + 1))
            }
            _ => style.white,
        }
    };
    (0..256).flat_map(|index| colour(index).0).collect()
}

/// The pixels, row by row, and then those of the `caption`.
pub(super) fn paint(
    floor: &Floor,
    view: &View,
    caption: Option<&Caption>,
    style: &Style,
    engine: &Engine,
) -> Result<Vec<u8>> {
    let cut_out = view.cut_out(floor, &engine.budget)?;
    let floor = cut_out.as_ref().unwrap_or(floor);
    let mut pixels = filled(0, view.pixels())?;
    if view.shows_hexagons() {
        let tiles = floor.array_on(engine)?;
        let threads = engine.pool.threads_for(view.height.div_ceil(ROWS_AT_ONCE) as u64);
        engine.pool.for_each(threads, pixels.chunks_mut(ROWS_AT_ONCE * view.width).enumerate(), |(band, pixels)| {
            for (y, row) in (band * ROWS_AT_ONCE..).zip(pixels.chunks_mut(view.width)) {
                paint_hexagons(&tiles, view, y, row);
            }
        });
    } else {
        for (pixel, density) in pixels.iter_mut().zip(density::by_pixel(floor, view)?) {
            *pixel = level(density, SHADES).max(u8::from(density > 0.0));
        }
    }
    if style.mark.is_some() {
        paint_mark(view, &mut pixels);
    }
    pixels.extend(
        caption.into_iter().flat_map(|caption| caption.ink(view.width)).map(|ink| level(ink, black_levels(view))),
    );
    Ok(pixels)
}

fn black_levels(view: &View) -> usize {
    if view.shows_hexagons() { BLACK_LEVELS } else { SHADES }
}

fn level(share: f32, levels: usize) -> u8 {
    (share.clamp(0.0, 1.0) * (levels - 1) as f32 + 0.5) as u8
}

/// A tile, and how far a pixel lies east and south of its centre, in tile widths.
struct NearTile {
    q: i64,
    r: i64,
    dx: f32,
    dy: f32,
}

impl NearTile {
    fn squared_distance(&self) -> f32 {
        self.dx * self.dx + self.dy * self.dy
    }
}

/// A pixel belongs to the nearest tile, less what lies beyond that tile's nearest edge.
fn paint_hexagons(tiles: &FloorArray, view: &View, y: usize, row: &mut [u8]) {
    let scale = view.scale as f32;
    let half_grout = view.grout_width() as f32 / 2.0;
    let height = ROW_HEIGHT as f32;
    // An empty floor's origin may be far from the view.
    let offset =
        if tiles.black.is_empty() { (0, 0) } else { (view.anchor.q - tiles.origin.q, view.anchor.r - tiles.origin.r) };
    let black = |q: i64, r: i64| {
        f32::from(tiles.black.get([(r + offset.1) as usize, (q + offset.0) as usize]).is_some_and(|&black| black))
    };
    let rows_down = (y as f64 + 0.5 - view.anchor_at.down) / view.scale / ROW_HEIGHT;
    // The nearest tile is in one of two rows. Columns count from a tile west of the picture, so
    // that casting rounds down.
    let candidates = [0, 1].map(|below| {
        let r = rows_down.floor() as i64 + below;
        let first_q = (0.5 - view.anchor_at.across) / view.scale - r as f64 / 2.0 + 0.5;
        (r, first_q.floor() as i64, first_q.rem_euclid(1.0), (rows_down - r as f64) as f32 * height)
    });
    let tiles_per_pixel = 1.0 / view.scale;
    for (x, pixel) in row.iter_mut().enumerate() {
        let [above, below] = candidates.map(|(r, first_q, start, dy)| {
            let along = start + x as f64 * tiles_per_pixel;
            let dx = (along - along as i64 as f64) as f32 - 0.5;
            NearTile { q: first_q + along as i64, r, dx, dy }
        });
        let NearTile { q, r, dx, dy } =
            if above.squared_distance() <= below.squared_distance() { above } else { below };
        // How far the pixel is towards the upright edge and towards the slanted one.
        let upright = dx.abs();
        let slanted = dx.abs() / 2.0 + dy.abs() * height;
        let east = dx > 0.0;
        let south = dy > 0.0;
        let beyond = match upright > slanted {
            true => (q + if east { 1 } else { -1 }, r),
            false => (q + i64::from(east) - i64::from(south), r + if south { 1 } else { -1 }),
        };
        let to_edge = (0.5 - upright.max(slanted)) * scale;
        let own = (to_edge + 0.5).min(1.0);
        let blackness = own * black(q, r) + (1.0 - own) * black(beyond.0, beyond.1);
        let grout = (to_edge + 0.5).min(half_grout) - (to_edge - 0.5).max(-half_grout);
        *pixel = level(grout, GROUT_LEVELS) * BLACK_LEVELS as u8 + level(blackness, BLACK_LEVELS);
    }
}

fn paint_mark(view: &View, pixels: &mut [u8]) {
    let Vector { across: centre_x, down: centre_y } = view.centre(Hex::ORIGIN);
    let radius = view.mark_radius();
    let around =
        |centre: f64, size: usize| (centre - radius - 1.0) as usize..((centre + radius + 2.0) as usize).min(size);
    for y in around(centre_y, view.height) {
        for x in around(centre_x, view.width) {
            let distance = (x as f64 + 0.5 - centre_x).hypot(y as f64 + 0.5 - centre_y);
            let Some(coverage) = level((radius + 0.5 - distance) as f32, MARK_LEVELS + 1).checked_sub(1) else {
                continue;
            };
            let pixel = &mut pixels[y * view.width + x];
            let levels = black_levels(view);
            let blackness = (usize::from(*pixel) % levels) as f32 / (levels - 1) as f32;
            *pixel = SHADES as u8 + coverage * MARK_LEVELS as u8 + level(blackness, MARK_LEVELS);
        }
    }
}
