//! Still pictures as PNG.

use std::io::{self, Write};

use super::raster;
use super::style::Style;
use super::view::View;

pub(super) fn write(pixels: &[u8], view: &View, style: &Style, out: impl Write) -> io::Result<()> {
    let mut encoder = png::Encoder::new(out, view.width as u32, (pixels.len() / view.width) as u32);
    encoder.set_color(png::ColorType::Indexed);
    encoder.set_palette(raster::palette(view, style));
    // Differences between palette indices mean nothing.
    encoder.set_filter(png::Filter::NoFilter);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(pixels)?;
    Ok(writer.finish()?)
}
