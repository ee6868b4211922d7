//! Still pictures as SVG.

use std::io::{self, Write};

use base64::Engine as _;

use super::bounds::{ROW_HEIGHT, Vector};
use super::caption::Caption;
use super::style::Style;
use super::view::View;
use super::{png, raster};
use crate::error::Result;
use crate::geometry::Hex;
use crate::stencil::engine::Engine;
use crate::stencil::floor::Floor;
use crate::text::printable;

/// More shapes than this stall a browser, so such a floor goes in as a bitmap.
const MAX_HEXAGONS: u64 = 100_000;

pub(super) fn write(
    floor: &Floor,
    view: &View,
    caption: Option<&Caption>,
    style: &Style,
    engine: &Engine,
    out: &mut impl Write,
) -> Result<()> {
    let &View { width, height: floor_height, .. } = view;
    let cut_out = view.cut_out(floor, &engine.budget)?;
    let floor = cut_out.as_ref().unwrap_or(floor);
    let height = floor_height + caption.map_or(0, |caption| caption.rows);
    let title = printable(&style.title).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    writeln!(
        out,
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}">"#
    )?;
    writeln!(out, "<title>{title}</title>")?;
    if view.shows_hexagons() && floor.count() <= MAX_HEXAGONS {
        write_hexagons(floor, view, style, out)?;
    } else {
        let mut bitmap = Vec::new();
        png::write(&raster::paint(floor, view, None, style, engine)?, view, style, &mut bitmap)?;
        let bitmap = base64::engine::general_purpose::STANDARD.encode(bitmap);
        writeln!(out, r#"<image width="{width}" height="{floor_height}" href="data:image/png;base64,{bitmap}"/>"#)?;
    }
    if let Some(caption @ Caption { text, rows }) = caption {
        let size = 0.75 * caption.height(width);
        let Style { black, white, .. } = style;
        let x = 0.6 * size;
        let y = floor_height as f64 + *rows as f64 / 2.0 + 0.35 * size;
        writeln!(out, r#"<rect y="{floor_height}" width="{width}" height="{rows}" fill="{white}"/>"#)?;
        writeln!(
            out,
            r#"<text x="{x:.1}" y="{y:.1}" font-family="monospace" font-size="{size:.1}" fill="{black}">{text}</text>"#
        )?;
    }
    Ok(writeln!(out, "</svg>")?)
}

fn write_hexagons(floor: &Floor, view: &View, style: &Style, out: &mut impl Write) -> io::Result<()> {
    let half = view.scale / 2.0;
    let side = view.scale / 3f64.sqrt();
    let slope = side / 2.0;
    // A tile's west, north-west and north-east edges; its neighbours draw the other three.
    let edges = format!("m0 {side:.4}v-{side:.4}l{half:.4} -{slope:.4}l{half:.4} {slope:.4}");
    let row = edges.repeat((view.width as f64 / view.scale) as usize + 4);
    writeln!(out, "<defs>")?;
    writeln!(
        out,
        r#"<path id="tile" d="M0 -{side:.3}l{half:.3} {slope:.3}v{side:.3}l-{half:.3} {slope:.3}l-{half:.3} -{slope:.3}v-{side:.3}z"/>"#
    )?;
    writeln!(out, r#"<path id="row" d="M-{half:.4} -{slope:.4}{row}"/>"#)?;
    writeln!(out, "</defs>")?;
    writeln!(out, r#"<rect width="100%" height="100%" fill="{}"/>"#, style.white)?;

    writeln!(out, r#"<g fill="{}">"#, style.black)?;
    for Vector { across: x, down: y } in floor.tiles().map(|tile| view.centre(tile)) {
        writeln!(out, r##"<use href="#tile" x="{x:.2}" y="{y:.2}"/>"##)?;
    }
    writeln!(out, "</g>")?;

    writeln!(
        out,
        r#"<g fill="none" stroke="{}" stroke-width="{:.2}" stroke-linecap="round">"#,
        style.grout,
        view.grout_width()
    )?;
    let row_at = |y: f64| ((y - view.anchor_at.down) / view.scale / ROW_HEIGHT).floor() as i64;
    for r in row_at(0.0)..=row_at(view.height as f64) + 2 {
        let Vector { across: x, down: y } = view.centre(Hex::new(view.anchor.q, view.anchor.r + r));
        writeln!(out, r##"<use href="#row" x="{:.2}" y="{y:.2}"/>"##, x.rem_euclid(view.scale) - view.scale)?;
    }
    writeln!(out, "</g>")?;

    if let Some(mark) = style.mark {
        let Vector { across: x, down: y } = view.centre(Hex::ORIGIN);
        writeln!(out, r#"<circle cx="{x:.2}" cy="{y:.2}" r="{:.2}" fill="{mark}"/>"#, view.mark_radius())?;
    }
    Ok(())
}
