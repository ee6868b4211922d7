//! Views that follow a floor from frame to frame, without shaking.

use itertools::Itertools;

use super::bounds::{Bounds, ROW_HEIGHT, Vector};
use super::view::{Canvas, View};
use crate::geometry::Span;

/// A view is smoothed over this many frames before and after its own.
const SMOOTHED: usize = 3;

/// A view for each frame, of which at least one has tiles. Without a `fixed_scale`, the views zoom to show all tiles.
pub(super) fn views(frames: &[Option<Bounds>], fixed_scale: Option<f64>, canvas: Canvas) -> Vec<View> {
    let frames = without_gaps(frames);
    let drifts = (0..frames.len()).map(|frame| drift(&frames, frame)).collect_vec();
    let largest_scale = |(bounds, drift): (&Bounds, &Vector)| {
        let Vector { across, down } = bounds.spread();
        let shown = Vector { across: across + 2.0 * drift.across.abs(), down: down + 2.0 * drift.down.abs() };
        canvas.scale_for(shown.with_margin())
    };
    let scales = smoothed_scales(frames.iter().zip(&drifts).map(largest_scale));

    let view = |(bounds, drift, scale): (Bounds, Vector, f64)| {
        let (anchor, middle) = bounds.middle();
        let offset = Vector { across: middle.across + drift.across, down: middle.down + drift.down };
        View::around(anchor, offset, fixed_scale.unwrap_or(scale), canvas)
    };
    itertools::izip!(frames, drifts, scales).map(view).collect()
}

/// A frame without tiles takes the bounds of the one before, or else of the first that has any.
fn without_gaps(frames: &[Option<Bounds>]) -> Vec<Bounds> {
    let mut latest = frames.iter().find_map(|&frame| frame);
    let fill = |frame: &Option<Bounds>| {
        latest = frame.or(latest);
        latest
    };
    frames.iter().filter_map(fill).collect()
}

/// From the middle of a frame's tiles to the mean middle of the frames around it, in tile widths.
fn drift(frames: &[Bounds], frame: usize) -> Vector {
    // As many frames on either side, so that the view keeps up with even motion.
    let reach = SMOOTHED.min(frame).min(frames.len() - 1 - frame);
    let around = &frames[frame - reach..=frame + reach];
    // In whole numbers, since floating point could not follow a ship that is far out.
    let twice_middle = |span: Span| i128::from(span.low) + i128::from(span.high);
    let along = |side: fn(&Bounds) -> Span| {
        let own = twice_middle(side(&frames[frame]));
        let sum: i128 = around.iter().map(|bounds| twice_middle(side(bounds)) - own).sum();
        sum as f64 / around.len() as f64 / 2.0
    };
    Vector { across: along(|bounds| bounds.half_tiles) / 2.0, down: along(|bounds| bounds.rows) * ROW_HEIGHT }
}

/// It takes the least of some frames and then the mean of as many. That is smooth, and never above a frame's `largest`.
fn smoothed_scales(largest: impl Iterator<Item = f64>) -> Vec<f64> {
    // Zooming looks even when the logarithm changes evenly.
    let largest = largest.map(f64::ln).collect_vec();
    let frames = 0..largest.len();
    let near = |frame: usize| frame.saturating_sub(SMOOTHED)..largest.len().min(frame + SMOOTHED + 1);
    let min_near = |frame: usize| largest[near(frame)].iter().copied().fold(f64::INFINITY, f64::min);
    let least = frames.clone().map(min_near).collect_vec();
    let mean_near = |frame: usize| least[near(frame)].iter().sum::<f64>() / near(frame).len() as f64;
    frames.map(mean_near).map(f64::exp).collect()
}
