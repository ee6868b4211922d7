//! The share of black in each pixel, straight from the bit rows.
//!
//! A tile counts as a brick of its own area, split exactly among the pixels that it covers, so
//! there is no moire.

use super::bounds::ROW_HEIGHT;
use super::view::View;
use crate::error::Result;
use crate::geometry::Hex;
use crate::stencil::floor::Floor;
use crate::support::memory::filled;

/// If no pixel is darker than this, all are darkened in proportion: far-flung tiles would vanish.
const FAINT: f32 = 0.25;

pub(super) fn by_pixel(floor: &Floor, view: &View) -> Result<Vec<f32>> {
    let mut pixels = filled(0.0, view.pixels())?;
    let brick_width = view.scale;
    let brick_height = view.scale * ROW_HEIGHT;
    for word in floor.words() {
        let centre = view.centre(Hex::new(word.slot * 64, word.r));
        let left = centre.across - brick_width / 2.0;
        let top = centre.down - brick_height / 2.0;
        // Black tiles among the word's first `tiles`, which need not be whole.
        let black_within = |tiles: f64| match tiles as u32 {
            whole @ 0..64 => {
                f64::from((word.bits & !(!0 << whole)).count_ones())
                    + (word.bits >> whole & 1) as f64 * (tiles - f64::from(whole))
            }
            _ => f64::from(word.bits.count_ones()),
        };
        for_each_cell(top, brick_height, view.height, |row, from, to| {
            let row = &mut pixels[row * view.width..];
            let weight = (to - from) * brick_height * brick_width;
            for_each_cell(left, 64.0 * brick_width, view.width, |slot, from, to| {
                row[slot] += ((black_within(64.0 * to) - black_within(64.0 * from)) * weight) as f32;
            });
        });
    }
    let darkest = pixels.iter().copied().fold(0.0, f32::max);
    if darkest > 0.0 && darkest < FAINT {
        pixels.iter_mut().for_each(|pixel| *pixel /= darkest);
    }
    Ok(pixels)
}

/// Calls `cover` with each of `cells` unit cells that a stretch touches, and the part of the
/// stretch, from 0 to 1, that lies in it.
#[inline]
fn for_each_cell(start: f64, length: f64, cells: usize, mut cover: impl FnMut(usize, f64, f64)) {
    let mut from = (-start / length).clamp(0.0, 1.0);
    for cell in start as usize..cells {
        let to = ((cell as f64 + 1.0 - start) / length).min(1.0);
        cover(cell, from, to);
        if to >= 1.0 {
            break;
        }
        from = to;
    }
}
