//! The one model of a floor's future, behind the forecast, the progress of a run and estimates:
//! its patches go on widening as they have.

use serde::{Deserialize, Serialize};

use super::memory::PatchSize;
use super::patch::ActivePatch;
use crate::geometry::{Extent, Span, Torus};
use crate::rule::Rule;
use crate::stencil::engine::Engine;

/// A floor fills at least this share of what its boxes grow by, however thin it is now...
const MIN_FILL: f64 = 0.5;

/// ...and of what its hexagons grow by, which is about a disc's share.
const MIN_FILL_OF_HEXAGONS: f64 = 0.85;

/// A width and a height in tiles, or what they grow by in a day.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Sides {
    width: f64,
    height: f64,
}

impl Sides {
    fn of(extent: Extent) -> Sides {
        Sides { width: extent.q.len() as f64, height: extent.r.len() as f64 }
    }

    fn times(self, factor: f64) -> Sides {
        Sides { width: self.width * factor, height: self.height * factor }
    }

    /// `combine` is given both widths, and then both heights.
    pub fn zip(self, other: Sides, combine: impl Fn(f64, f64) -> f64) -> Sides {
        Sides { width: combine(self.width, other.width), height: combine(self.height, other.height) }
    }

    pub fn sum(self) -> f64 {
        self.width + self.height
    }
}

/// How large a floor is on one day.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Footprint {
    pub day: u64,
    patches: f64,
    /// Summed over the patches, as are the next four.
    widths: f64,
    heights: f64,
    /// The area of the bounding boxes.
    boxes: f64,
    /// The area of the hexagons.
    pub cells: f64,
    /// The area within the outlines, or of the hexagons where those are not known.
    pub covered: f64,
    /// The hexagon around all patches.
    spans: Option<[Span; 3]>,
}

impl Footprint {
    pub fn of(day: u64, patches: impl Iterator<Item = Extent>) -> Footprint {
        let of_patch = |extent: Extent| {
            let Sides { width, height } = Sides::of(extent);
            let cells = extent.area() as u64 as f64;
            Footprint {
                day,
                patches: 1.0,
                widths: width,
                heights: height,
                boxes: width * height,
                cells,
                covered: cells,
                spans: Some(extent.spans()),
            }
        };
        patches.map(of_patch).fold(Footprint { day, ..Footprint::default() }, Footprint::with)
    }

    pub fn of_active<'a>(day: u64, patches: impl Iterator<Item = &'a ActivePatch> + Clone) -> Footprint {
        let hexagons = Footprint::of(day, patches.clone().map(ActivePatch::extent));
        Footprint { covered: hexagons.cells - patches.map(ActivePatch::white_corners).sum::<f64>(), ..hexagons }
    }

    /// The footprint of these patches together with those of `other`.
    pub fn with(self, other: Footprint) -> Footprint {
        Footprint {
            day: self.day,
            patches: self.patches + other.patches,
            widths: self.widths + other.widths,
            heights: self.heights + other.heights,
            boxes: self.boxes + other.boxes,
            cells: self.cells + other.cells,
            covered: self.covered + other.covered,
            spans: self.extent().into_iter().chain(other.extent()).reduce(Extent::union).map(Extent::spans),
        }
    }

    pub fn extent(&self) -> Option<Extent> {
        self.spans.map(Extent::of_spans)
    }

    /// About what each day of a step adds to the patches: a row or a column of white on each side.
    pub fn padding_bytes_a_day(&self) -> u64 {
        (2.0 * (self.widths + self.heights) / 8.0) as u64
    }

    /// A guess at the footprint on day 0, for a floor whose start is not known: each patch was a speck, unless it fills
    /// a torus.
    pub fn likely_origin(&self, rule: Rule) -> Footprint {
        if rule.torus().is_some() {
            return Footprint { day: 0, ..*self };
        }
        let specks = self.patches;
        let spans = self.extent().map(|extent| Extent::of_tile(extent.corner()).spans());
        Footprint {
            day: 0,
            patches: specks,
            widths: specks,
            heights: specks,
            boxes: specks,
            cells: specks,
            covered: specks,
            spans,
        }
    }

    /// The cell updates that led here from `origin`, if the floor grew evenly.
    pub fn work_since(&self, origin: &Footprint) -> f64 {
        // The area is the square of something that grows evenly.
        let mean_cells = (origin.cells + (origin.cells * self.cells).sqrt() + self.cells) / 3.0;
        mean_cells * self.day.saturating_sub(origin.day) as f64
    }

    /// The patches' mean width and height.
    pub fn mean(&self) -> Sides {
        let patches = self.patches.max(1.0);
        Sides { width: self.widths / patches, height: self.heights / patches }
    }

    /// Tiles a day in width and height, since an `earlier` day.
    pub fn rates_since(&self, earlier: &Footprint) -> Sides {
        let days = (self.day - earlier.day).max(1) as f64;
        self.mean().zip(earlier.mean(), |now, then| (now - then).max(0.0) / days)
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Growth {
    pub now: Footprint,
    /// Tiles a day in width and height.
    pub rates: Sides,
    pub torus: Option<Torus>,
}

impl Growth {
    /// The same at `pace` times the rates.
    pub fn paced(self, pace: f64) -> Growth {
        Growth { rates: self.rates.times(pace), ..self }
    }

    /// The area of the boxes after `days`.
    fn boxes(&self, days: f64) -> f64 {
        let Footprint { patches, widths, heights, boxes, .. } = self.now;
        let added = self.rates.times(days);
        let apart = boxes + widths * added.height + heights * added.width + patches * added.width * added.height;
        let mut whole = self.now.extent().map(Sides::of).unwrap_or_default().zip(added, |now, added| now + added);
        if let Some(torus) = self.torus {
            whole = whole.zip(Sides { width: torus.width() as f64, height: torus.height() as f64 }, f64::min);
        }
        apart.min(whole.width * whole.height)
    }

    /// The floor's area on `day`, as a multiple of the present one.
    pub fn scale_on(&self, day: u64) -> f64 {
        self.scale_after((day - self.now.day) as f64)
    }

    fn scale_after(&self, days: f64) -> f64 {
        self.boxes(days) / self.boxes(0.0).max(1.0)
    }

    /// The cell updates from now until `day`, by Simpson's rule.
    pub fn work_until(&self, day: u64) -> f64 {
        // The area is a parabola, for which one interval would do, but a torus cuts that off.
        const INTERVALS: u32 = 8;
        let days = (day - self.now.day) as f64 / f64::from(INTERVALS);
        let scale = |interval: u32, within: f64| self.scale_after((f64::from(interval) + within) * days);
        let sum: f64 = (0..INTERVALS).map(|at| scale(at, 0.0) + 4.0 * scale(at, 0.5) + scale(at, 1.0)).sum();
        self.now.cells * days * sum / 6.0
    }

    /// The share of the work until `last_day` that is `done`.
    pub fn progress(&self, done: f64, last_day: u64) -> f64 {
        done / (done + self.work_until(last_day)).max(1.0)
    }

    /// The size of an average patch on `day`.
    fn patch_on(&self, day: u64) -> PatchSize {
        let days = (day - self.now.day) as f64;
        let patches = self.now.patches.max(1.0);
        let covered = self.now.covered.max(MIN_FILL_OF_HEXAGONS * self.now.cells);
        let fill = (covered / self.now.boxes.max(1.0)).max(MIN_FILL);
        let area = self.now.covered + fill * (self.boxes(days) - self.boxes(0.0));
        let Sides { width, height } = self.now.mean().zip(self.rates, |now, rate| now + rate * days);
        // Patches that would overlap, or outgrow their torus, do not get that large.
        let shrunk = (self.boxes(days) / (patches * width * height).max(1.0)).sqrt().min(1.0);
        PatchSize { area: area / patches, width: width * shrunk, height: height * shrunk }
    }

    /// The least memory that the floor needs on `day`.
    pub fn min_bytes_on(&self, day: u64) -> f64 {
        self.now.patches * self.patch_on(day).min_bytes()
    }

    /// What the floor takes on `day` where memory is not short. `offloaded` gives the bytes of a patch that an
    /// accelerator would take.
    pub fn usual_bytes_on(&self, day: u64, offloaded: impl Fn(PatchSize) -> Option<f64>, engine: &Engine) -> f64 {
        let patch = self.patch_on(day);
        let on_cpu = || patch.usual_bytes(engine.pool.threads_for(u64::MAX), self.torus.is_some());
        self.now.patches * offloaded(patch).unwrap_or_else(on_cpu)
    }
}
