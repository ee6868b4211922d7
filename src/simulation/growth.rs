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
    patches: f64,
    /// Width and height: the mean over the patches, and of the whole floor.
    pub mean: [f64; 2],
    whole: [f64; 2],
    /// The area of all patches' bounding boxes, and of their hexagons.
    boxes: f64,
    pub cells: f64,
}

impl Size {
    pub fn of(day: u64, patches: impl Iterator<Item = Extent>) -> Size {
        let sides = |extent: Extent| [extent.q.len() as f64, extent.r.len() as f64];
        let (mut size, mut whole) = (Size { day, ..Size::default() }, None);
        for extent in patches {
            let [width, height] = sides(extent);
            size.patches += 1.0;
            size.mean = [size.mean[0] + width, size.mean[1] + height];
            size.boxes += width * height;
            size.cells += extent.area() as u64 as f64;
            whole = Some(extent.union(whole.unwrap_or(extent)));
        }
        whole.map_or(size, |whole| Size { mean: size.mean.map(|sum| sum / size.patches), whole: sides(whole), ..size })
    }

    /// Tiles a day in width and height, since an `earlier` day.
    pub fn rates_since(&self, earlier: &Size) -> [f64; 2] {
        [0, 1].map(|axis| (self.mean[axis] - earlier.mean[axis]).max(0.0) / (self.day - earlier.day).max(1) as f64)
    }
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
        let (now, added) = (&self.now, self.rates.map(|rate| rate * days + padding));
        let apart = now.boxes + now.patches * (now.mean[0] * added[1] + now.mean[1] * added[0] + added[0] * added[1]);
        let most =
            self.torus.map_or([f64::INFINITY; 2], |torus| [torus.width(), torus.height()].map(|side| side as f64));
        apart.min([0, 1].map(|axis| (now.whole[axis] + added[axis]).min(most[axis] + padding)).iter().product())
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
        self.now.cells * days * sum / 6.0
    }

    /// What the floor needs on `day`: two buffers of one bit a tile.
    pub fn least_bytes_on(&self, day: u64) -> f64 {
        self.boxes((day - self.now.day) as f64, PADDING) / 4.0
    }

    /// What it takes where memory is not short.
    pub fn usual_bytes_on(&self, day: u64) -> f64 {
        let days = (day - self.now.day) as f64;
        let side = (self.boxes(days, 0.0) / self.now.patches.max(1.0)).sqrt();
        self.boxes(days, PADDING + UNUSED_SLACK * Frame::usual_slack(side as u64) as f64) / 4.0
    }
}
