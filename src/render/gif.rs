//! Animations as GIF, written a frame at a time.

use std::io::{self, Write};

use super::raster::{self, UNUSED};
use super::style::Style;
use super::view::View;

pub(super) struct Animation<W: Write> {
    encoder: gif::Encoder<W>,
    /// What the frames so far show.
    shown: Vec<u8>,
    frame: gif::Frame<'static>,
}

impl<W: Write> Animation<W> {
    pub fn new(view: &View, style: &Style, out: W) -> io::Result<Self> {
        let (width, height) = (view.width as u16, view.height as u16);
        let mut encoder = gif::Encoder::new(out, width, height, &raster::palette(view, style)).map_err(io_error)?;
        encoder.set_repeat(gif::Repeat::Infinite).map_err(io_error)?;
        let delay = (100.0 / style.frames_per_second as f32).round() as u16;
        let frame = gif::Frame {
            width,
            height,
            delay,
            transparent: Some(UNUSED),
            dispose: gif::DisposalMethod::Keep,
            ..Default::default()
        };
        Ok(Animation { encoder, shown: vec![UNUSED; view.width * view.height], frame })
    }

    /// Pixels that stay the same are left transparent, which packs to almost nothing.
    pub fn add(&mut self, mut pixels: Vec<u8>) -> io::Result<()> {
        for (pixel, shown) in pixels.iter_mut().zip(&mut self.shown) {
            *pixel = if std::mem::replace(shown, *pixel) == *pixel { UNUSED } else { *pixel };
        }
        self.frame.buffer = pixels.into();
        self.encoder.write_frame(&self.frame).map_err(io_error)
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
