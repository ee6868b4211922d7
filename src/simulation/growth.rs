//! The one model of a floor's future, behind the forecast, the progress of a run and estimates:
//! its patches go on widening as they have.

use crate::geometry::{Extent, Torus};
use crate::grid::Frame;

/// The least padding of a large patch, in tiles across.
const PADDING: f64 = 200.0;

/// The share of a grid's room to grow, on both sides together, that is still white on a run's last
/// day. It lies between 0 and twice this.
const UNUSED_SLACK: f64 = 0.4;

/// How large a floor is on one day.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Size {
    pub day: u64,
    /// Summed over the patches: 1, width, height, and the area of the bounding box and the hexagon.
    pub sums: [f64; 5],
    pub whole: Option<Extent>,
}

impl Size {
    pub fn of(day: u64, patches: impl Iterator<Item = Extent>) -> Size {
        let of_patch = |extent: Extent| {
            let [width, height] = sides(extent);
            Size { day, sums: [1.0, width, height, width * height, extent.area() as u64 as f64], whole: Some(extent) }
        };
        patches.map(of_patch).fold(Size { day, ..Size::default() }, Size::with)
    }

    /// Together with the patches of `other`.
    pub fn with(self, other: Size) -> Size {
        let whole = self.whole.into_iter().chain(other.whole).reduce(Extent::union);
        Size { sums: std::array::from_fn(|index| self.sums[index] + other.sums[index]), whole, ..self }
    }

    pub fn cells(&self) -> f64 {
        self.sums[4]
    }

    /// The patches' width and height.
    pub fn mean(&self) -> [f64; 2] {
        let [patches, widths, heights, ..] = self.sums;
        [widths, heights].map(|sum| sum / patches.max(1.0))
    }

    /// Tiles a day in width and height, since an `earlier` day.
    pub fn rates_since(&self, earlier: &Size) -> [f64; 2] {
        [0, 1].map(|axis| (self.mean()[axis] - earlier.mean()[axis]).max(0.0) / (self.day - earlier.day).max(1) as f64)
    }
}

fn sides(extent: Extent) -> [f64; 2] {
    [extent.q.len() as f64, extent.r.len() as f64]
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Growth {
    pub now: Size,
    /// Tiles a day in width and height.
    pub rates: [f64; 2],
    pub torus: Option<Torus>,
}

impl Growth {
    /// The same at `pace` times the rates.
    pub fn paced(self, pace: f64) -> Growth {
        Growth { rates: self.rates.map(|rate| rate * pace), ..self }
    }

    /// The area of the boxes after `days`, with `padding` across each.
    fn boxes(&self, days: f64, padding: f64) -> f64 {
        let ([patches, widths, heights, boxes, _], added) =
            (self.now.sums, self.rates.map(|rate| rate * days + padding));
        let apart = boxes + widths * added[1] + heights * added[0] + patches * added[0] * added[1];
        let whole = self.now.whole.map_or([0.0; 2], sides);
        let most =
            self.torus.map_or([f64::INFINITY; 2], |torus| [torus.width(), torus.height()].map(|side| side as f64));
        apart.min([0, 1].map(|axis| (whole[axis] + added[axis]).min(most[axis] + padding)).iter().product())
    }

    /// The floor's area on `day`, as a multiple of the present one.
    pub fn scale_on(&self, day: u64) -> f64 {
        self.scale_after((day - self.now.day) as f64)
    }

    fn scale_after(&self, days: f64) -> f64 {
        self.boxes(days, 0.0) / self.boxes(0.0, 0.0).max(1.0)
    }

    /// The cell updates from now until `day`, by Simpson's rule.
    pub fn work_until(&self, day: u64) -> f64 {
        // The area is a parabola, for which one part would do, but a torus cuts that off.
        const PARTS: u32 = 8;
        let days = (day - self.now.day) as f64 / f64::from(PARTS);
        let scale = |part: u32, within: f64| self.scale_after((f64::from(part) + within) * days);
        let sum: f64 = (0..PARTS).map(|part| scale(part, 0.0) + 4.0 * scale(part, 0.5) + scale(part, 1.0)).sum();
        self.now.cells() * days * sum / 6.0
    }

    /// The share of the work until `last_day` that is `done`.
    pub fn progress(&self, done: f64, last_day: u64) -> f64 {
        done / (done + self.work_until(last_day)).max(1.0)
    }

    /// What the floor needs on `day`: two buffers of one bit a tile.
    pub fn least_bytes_on(&self, day: u64) -> f64 {
        self.boxes((day - self.now.day) as f64, PADDING) / 4.0
    }

    /// What it takes where memory is not short.
    pub fn usual_bytes_on(&self, day: u64) -> f64 {
        let days = (day - self.now.day) as f64;
        let side = (self.boxes(days, 0.0) / self.now.sums[0].max(1.0)).sqrt();
        self.boxes(days, PADDING + UNUSED_SLACK * Frame::usual_slack(side as u64) as f64) / 4.0
    }
}
