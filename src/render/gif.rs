//! Animations as GIF, written a frame at a time.

use std::io::{self, Write};

use super::raster::{self, UNUSED};
use super::style::Style;
use super::view::{Bounds, View};
use crate::engine::Engine;
use crate::error::Result;
use crate::floor::Floor;
use crate::runtime::filled;

pub(super) struct Animation<'a, W: Write> {
    encoder: gif::Encoder<W>,
    view: View,
    style: &'a Style,
    /// What the frames so far show.
    shown: Vec<u8>,
    /// Where the last frame has black tiles.
    last_bounds: Option<Bounds>,
}

impl<'a, W: Write> Animation<'a, W> {
    pub fn new(view: View, style: &'a Style, out: W) -> Result<Self> {
        let palette = raster::palette(&view, style);
        let mut encoder = gif::Encoder::new(out, view.width as u16, view.height as u16, &palette).map_err(io_error)?;
        encoder.set_repeat(gif::Repeat::Infinite).map_err(io_error)?;
        Ok(Animation { encoder, view, style, shown: filled(UNUSED, view.pixels())?, last_bounds: None })
    }

    /// A frame covers only where tiles are or just were. Within that, pixels that stay the same are
    /// left transparent, which packs to almost nothing.
    pub fn add(&mut self, floor: &Floor, engine: &Engine) -> Result<()> {
        let bounds = Bounds::of_floor(floor);
        let (part, (left, top)) = match self.last_bounds.replace(bounds) {
            Some(last) => self.view.cropped(bounds.union(last)),
            None => (self.view, (0, 0)),
        };
        let mut pixels = raster::paint(floor, &part, self.style, engine)?;
        for (row, shown) in pixels.chunks_mut(part.width).zip(self.shown.chunks_mut(self.view.width).skip(top)) {
            for (pixel, shown) in row.iter_mut().zip(&mut shown[left..]) {
                *pixel = if std::mem::replace(shown, *pixel) == *pixel { UNUSED } else { *pixel };
            }
        }
        let frame = gif::Frame {
            left: left as u16,
            top: top as u16,
            width: part.width as u16,
            height: part.height as u16,
            delay: (100.0 / self.style.frames_per_second as f32).round() as u16,
            transparent: Some(UNUSED),
            dispose: gif::DisposalMethod::Keep,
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
