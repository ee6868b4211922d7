//! Animations as GIF, written a frame at a time.

use std::io::{self, Write};

use super::caption::Caption;
use super::raster::{self, UNUSED};
use super::style::Style;
use super::view::{Bounds, View};
use crate::engine::Engine;
use crate::error::Result;
use crate::floor::Floor;
use crate::runtime::filled;

pub(super) struct Animation<'a, W: Write> {
    encoder: gif::Encoder<W>,
    style: &'a Style,
    /// The view of the first frame, whose palette is the file's.
    first: View,
    /// What the frames so far show.
    shown: Vec<u8>,
    /// The view of the last frame, and where it has black tiles, if that is known.
    last: Option<(View, Option<Bounds>)>,
}

impl<'a, W: Write> Animation<'a, W> {
    pub fn new(first: View, caption_rows: usize, style: &'a Style, out: W) -> Result<Self> {
        let palette = raster::palette(&first, style);
        let height = first.height + caption_rows;
        let mut encoder = gif::Encoder::new(out, first.width as u16, height as u16, &palette).map_err(io_error)?;
        encoder.set_repeat(gif::Repeat::Infinite).map_err(io_error)?;
        Ok(Animation { encoder, style, first, shown: filled(UNUSED, (first.width * height) as u64)?, last: None })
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
        let bounds = (self.style.width.is_none() && caption.is_none()).then(|| Bounds::of_floor(floor));
        let last = self.last.replace((view, bounds));
        let (changed, (left, top)) = match (last, bounds) {
            (Some((last_view, Some(last))), Some(bounds)) if last_view == view => view.cropped(bounds.union(last)),
            _ => (view, (0, 0)),
        };
        if last.is_some_and(|(last, _)| last.shows_hexagons() != view.shows_hexagons()) {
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
