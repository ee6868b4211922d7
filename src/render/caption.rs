//! A line of text below the floor.

use itertools::{Itertools, iproduct};
use noto_sans_mono_bitmap::{FontWeight, RasterHeight, get_raster, get_raster_width};

use crate::stencil::floor::Floor;

const GLYPH_HEIGHT: usize = 32;
const GLYPH_WIDTH: usize = get_raster_width(FontWeight::Regular, RasterHeight::Size32);

/// A pixel is the mean of this many points, across and down.
const SAMPLES: usize = 3;

pub(super) struct Caption {
    pub text: String,
    /// Rows of pixels.
    pub rows: usize,
}

impl Caption {
    /// `None` where there are no `rows` for one.
    pub fn new(floor: &Floor, day: Option<u64>, rows: usize) -> Option<Caption> {
        let day = day.map(|day| format!("day {}, ", grouped(day))).unwrap_or_default();
        (rows > 0).then(|| Caption { text: format!("{day}{} black", grouped(floor.count())), rows })
    }

    /// The height of the letters, in pixels. A long text is smaller, so that no digit is cut off.
    pub fn height(&self, width: usize) -> f64 {
        (0.85 * self.rows as f64).min((width * GLYPH_HEIGHT) as f64 / ((self.text.len() + 2) * GLYPH_WIDTH) as f64)
    }

    /// The share of ink in each pixel, row by row. The text starts a letter from the left edge.
    pub fn ink(&self, width: usize) -> impl Iterator<Item = f32> {
        let glyph = |letter: char| get_raster(letter, FontWeight::Regular, RasterHeight::Size32);
        let glyphs = format!(" {}", self.text).chars().map(glyph).collect_vec();
        let scale = self.height(width) / GLYPH_HEIGHT as f64;
        let top = (self.rows as f64 - self.height(width)) / 2.0;
        iproduct!(0..self.rows, 0..width).map(move |(y, x)| {
            let at = |pixel: usize, sample: usize| pixel as f64 + (sample as f64 + 0.5) / SAMPLES as f64;
            let sample = |(down, across): (usize, usize)| {
                let row = usize::try_from(((at(y, down) - top) / scale).floor() as isize).ok()?;
                let column = (at(x, across) / scale) as usize;
                glyphs.get(column / GLYPH_WIDTH)?.as_ref()?.pixel(column % GLYPH_WIDTH, row).map(f32::from)
            };
            iproduct!(0..SAMPLES, 0..SAMPLES).filter_map(sample).sum::<f32>() / (255 * SAMPLES * SAMPLES) as f32
        })
    }
}

/// With a space after the thousands, the millions and so on.
fn grouped(number: u64) -> String {
    number.to_string().as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).join(" ")
}
