//! Animations as GIF, written a frame at a time.

use std::io::{self, Write};

use super::bounds::Bounds;
use super::caption::Caption;
use super::raster::{self, UNUSED};
use super::style::Style;
use super::view::{Crop, View};
use crate::error::Result;
use crate::stencil::engine::Engine;
use crate::stencil::floor::Floor;
use crate::support::memory::filled;

pub(super) struct Animation<'a, W: Write> {
    encoder: gif::Encoder<W>,
    style: &'a Style,
    /// The view of the first frame, whose palette is the file's.
    first: View,
    /// What the frames so far show.
    shown: Vec<u8>,
    last_view: Option<View>,
    /// Where the last frame has black tiles, if frames are cropped.
    last_bounds: Option<Bounds>,
}

impl<'a, W: Write> Animation<'a, W> {
    pub fn new(first: View, caption_rows: usize, style: &'a Style, out: W) -> Result<Self> {
        let palette = raster::palette(&first, style);
        let height = first.height + caption_rows;
        let mut encoder = gif::Encoder::new(out, first.width as u16, height as u16, &palette).map_err(io_error)?;
        encoder.set_repeat(gif::Repeat::Infinite).map_err(io_error)?;
        let shown = filled(UNUSED, (first.width * height) as u64)?;
        Ok(Animation { encoder, style, first, shown, last_view: None, last_bounds: None })
    }

    /// While the view stays, a frame covers only where tiles are or just were. Within that, pixels
    /// that stay the same are left transparent, which packs to almost nothing.
    pub fn add(
        &mut self,
        floor: &Floor,
        view: View,
        caption: Option<&Caption>,
        is_last: bool,
        engine: &Engine,
    ) -> Result<()> {
        // Finding the bounds costs as the floor does, and a window must not.
        let is_cropped = self.style.width.is_none() && caption.is_none();
        let bounds = if is_cropped { Bounds::of_floor(floor) } else { None };
        let last_bounds = std::mem::replace(&mut self.last_bounds, bounds);
        let last_view = self.last_view.replace(view);
        let Crop { view: changed, left, top } = if is_cropped && last_view == Some(view) {
            view.cropped(Bounds::around([last_bounds, bounds]))
        } else {
            Crop { view, left: 0, top: 0 }
        };
        if last_view.is_some_and(|last| last.shows_hexagons() != view.shows_hexagons()) {
            self.shown.fill(UNUSED);
        }
        let mut pixels = raster::paint(floor, &changed, caption, self.style, engine)?;
        for (row, shown) in pixels.chunks_mut(changed.width).zip(self.shown.chunks_mut(view.width).skip(top)) {
            for (pixel, shown) in row.iter_mut().zip(&mut shown[left..]) {
                *pixel = if std::mem::replace(shown, *pixel) == *pixel { UNUSED } else { *pixel };
            }
        }
        let pause = if is_last { self.style.pause.as_secs_f32() } else { 0.0 };
        let frame = gif::Frame {
            left: left as u16,
            top: top as u16,
            width: changed.width as u16,
            height: (pixels.len() / changed.width) as u16,
            delay: (100.0 / self.style.frames_per_second as f32 + 100.0 * pause).round() as u16,
            transparent: Some(UNUSED),
            dispose: gif::DisposalMethod::Keep,
            palette: (view.shows_hexagons() != self.first.shows_hexagons()).then(|| raster::palette(&view, self.style)),
            buffer: pixels.into(),
            ..Default::default()
        };
        Ok(self.encoder.write_frame(&frame).map_err(io_error)?)
    }

    pub fn finish(self) -> io::Result<()> {
        self.encoder.into_inner().map(drop).map_err(io_error)
    }
}

fn io_error(error: gif::EncodingError) -> io::Error {
    match error {
        gif::EncodingError::Io(error) => error,
        other => io::Error::other(other),
    }
}
