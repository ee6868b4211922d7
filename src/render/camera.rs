//! Chooses the view of each frame: all of the floor, a window, or one that follows the floor.

use itertools::Itertools;

use super::style::{Size, Style};
use super::view::{Bounds, ROW_HEIGHT, View, with_margin};
use crate::floor::Floor;
use crate::geometry::Hex;

/// A following view is smoothed over this many frames before and after its own.
const SMOOTHED: usize = 3;

/// Whether the views depend on where the floor is.
pub(super) fn needs_bounds(style: &Style) -> bool {
    style.follow || style.width.is_none()
}

/// What a view of `floor` must take in.
pub(super) fn bounds(floor: &Floor, style: &Style) -> Bounds {
    let mark =
        style.mark.filter(|_| style.width.is_none()).map_or_else(Bounds::default, |_| Bounds::of_tile(Hex::ORIGIN));
    if needs_bounds(style) { mark.union(Bounds::of_floor(floor)) } else { mark }
}

/// A view for each of the `frames`, and the rows of pixels that they leave for a caption.
pub(super) fn views(frames: &[Bounds], style: &Style) -> (Vec<View>, usize) {
    let all = frames.iter().copied().fold(Bounds::default(), Bounds::union);
    let largest = |axis: usize| frames.iter().map(|frame| frame.spread()[axis]).fold(0.0, f64::max);
    let (pixels, caption_rows) = match style.width {
        Some(_) => pixels([1.0; 2], style),
        None => pixels(with_margin(if style.follow { [0, 1].map(largest) } else { all.spread() }), style),
    };
    let views = match style.width {
        _ if style.follow && all.0.is_some() => following(frames, style.width, pixels),
        Some(width) => vec![View::around(style.centre, (0.0, 0.0), [width as f64, 0.0], pixels); frames.len()],
        None => vec![View::fitting(all, pixels); frames.len()],
    };
    (views, caption_rows)
}

/// The width and height for a floor of this shape, and the rows below it.
fn pixels([across, down]: [f64; 2], style: &Style) -> ((usize, usize), usize) {
    let (width, height) = match style.size {
        Size::Exact(width, height) => (width as usize, height as usize),
        Size::Longest(side) => {
            let fitted = |length: f64| (f64::from(side) * (length / across.max(down)).max(0.25)).round() as usize;
            (fitted(across), fitted(down))
        }
    };
    let caption_rows = if style.caption { (width.max(height) / 22).max(18).min(height / 3) } else { 0 };
    ((width, height - caption_rows), caption_rows)
}

/// Some frame has tiles.
fn following(frames: &[Bounds], width: Option<u64>, pixels: (usize, usize)) -> Vec<View> {
    // A frame without tiles keeps the view of the one before.
    let first = frames.iter().find_map(|frame| frame.0);
    let frames = frames.iter().scan(first, |last, frame| Some(*last.insert(frame.0.or(*last)?))).collect_vec();
    // In quarter tiles and half rows. Floating point could not follow a ship that is far out.
    let middles =
        frames.iter().map(|&(xs, rs)| [xs, rs].map(|span| i128::from(span.low) + i128::from(span.high))).collect_vec();
    let steady = |frame: usize| {
        // As many frames on either side, so that the view keeps up with even motion.
        let reach = SMOOTHED.min(frame).min(frames.len() - 1 - frame);
        let drift = |axis: usize| {
            middles[frame - reach..=frame + reach]
                .iter()
                .map(|middle| middle[axis] - middles[frame][axis])
                .sum::<i128>()
        };
        [(0, 0.25), (1, ROW_HEIGHT / 2.0)].map(|(axis, unit)| drift(axis) as f64 / (2 * reach + 1) as f64 * unit)
    };
    let largest_scale = |frame: usize| {
        let spread = Bounds(Some(frames[frame])).spread();
        let drift = steady(frame);
        View::around(
            Hex::ORIGIN,
            (0.0, 0.0),
            with_margin([0, 1].map(|axis| spread[axis] + 2.0 * drift[axis].abs())),
            pixels,
        )
        .scale
        .ln()
    };
    // The least of some frames and then the mean of as many: that is smooth, and never too close.
    let near = |frame: usize| frame.saturating_sub(SMOOTHED)..frames.len().min(frame + SMOOTHED + 1);
    let least =
        (0..frames.len()).map(|frame| near(frame).map(largest_scale).fold(f64::INFINITY, f64::min)).collect_vec();
    let view = |frame: usize| {
        let fitted = View::fitting(Bounds(Some(frames[frame])), pixels);
        let drift = steady(frame);
        let offset = |size: usize, anchor_at: f64, drift: f64| (size as f64 / 2.0 - anchor_at) / fitted.scale + drift;
        let smooth = (least[near(frame)].iter().sum::<f64>() / near(frame).len() as f64).exp();
        let across = width.map_or(pixels.0 as f64 / smooth, |width| width as f64);
        let offset = (offset(pixels.0, fitted.anchor_at.0, drift[0]), offset(pixels.1, fitted.anchor_at.1, drift[1]));
        View::around(fitted.anchor, offset, [across, 0.0], pixels)
    };
    (0..frames.len()).map(view).collect()
}
