//! Chooses the view of each frame: all of the floor, a window, or one that follows the floor.

use super::bounds::{Bounds, Vector};
use super::follow;
use super::style::{Size, Style};
use super::view::{Canvas, View};
use crate::geometry::Hex;
use crate::stencil::floor::Floor;

/// Whether the views depend on where the floor is.
pub(super) fn needs_bounds(style: &Style) -> bool {
    style.follow || style.width.is_none()
}

/// What a view of `floor` must take in, if anything.
pub(super) fn bounds(floor: &Floor, style: &Style) -> Option<Bounds> {
    let mark = (style.mark.is_some() && style.width.is_none()).then(|| Bounds::of_tile(Hex::ORIGIN));
    let tiles = if needs_bounds(style) { Bounds::of_floor(floor) } else { None };
    Bounds::around([mark, tiles])
}

/// A view for each of the `frames`, and the rows of pixels that they leave for a caption.
pub(super) fn views(frames: &[Option<Bounds>], style: &Style) -> (Vec<View>, usize) {
    let any_tiles = Bounds::around(frames.iter().copied());
    let all = any_tiles.unwrap_or(Bounds::of_tile(Hex::ORIGIN));
    let shape = match style.width {
        Some(_) => Vector { across: 1.0, down: 1.0 },
        None if style.follow => largest_spread(frames).with_margin(),
        None => all.spread().with_margin(),
    };
    let mut canvas = whole_canvas(shape, style.size);
    let caption_rows = if style.caption { caption_rows(canvas) } else { 0 };
    canvas.height -= caption_rows;

    let window_scale = style.width.map(|width| canvas.width as f64 / width as f64);
    let views = match window_scale {
        _ if style.follow && any_tiles.is_some() => follow::views(frames, window_scale, canvas),
        Some(scale) => vec![View::around(style.centre, Vector::default(), scale, canvas); frames.len()],
        None => vec![View::fitting(all, canvas); frames.len()],
    };
    (views, caption_rows)
}

/// The width of the widest frame, and the height of the highest.
fn largest_spread(frames: &[Option<Bounds>]) -> Vector {
    let spreads = frames.iter().flatten().map(|bounds| bounds.spread());
    spreads.fold(Vector::default(), |a, b| Vector { across: a.across.max(b.across), down: a.down.max(b.down) })
}

/// The size of the whole picture, with its caption, for a floor of this `shape`.
fn whole_canvas(shape: Vector, size: Size) -> Canvas {
    /// The shorter side is at least this share of the longer.
    const NARROWEST: f64 = 0.25;
    match size {
        Size::Exact(width, height) => Canvas { width: width as usize, height: height as usize },
        Size::Longest(pixels) => {
            let longest = shape.across.max(shape.down);
            let fitted = |side: f64| (f64::from(pixels) * (side / longest).max(NARROWEST)).round() as usize;
            Canvas { width: fitted(shape.across), height: fitted(shape.down) }
        }
    }
}

fn caption_rows(Canvas { width, height }: Canvas) -> usize {
    (width.max(height) / 22).max(18).min(height / 3)
}
