//! Measures a floor's growth, to refuse early a run that will not fit in memory.

use crate::engine::Engine;
use crate::error::{Error, ErrorKind, Result};
use crate::floor::State;
use crate::runtime::{Budget, size};

/// The first sample is taken after this many days, and each later one after twice as many.
const FIRST_SAMPLE_DAYS: u64 = 64;

/// Growth is trusted after this many days, since a young floor may still settle...
const TRUSTED_DAYS: u64 = 2048;

/// ...or after this many cell updates, about a second, so that large floors get a quick answer too.
const TRUSTED_WORK: f64 = 5e10;

/// Growth is sustained while its rate keeps this share of the rate before.
const SUSTAINED: f64 = 0.75;

/// Less growth than this, in tiles of width and height between two samples, may be a few ships
/// drifting apart, which soon get patches of their own.
const LEAST_GROWTH: f64 = 128.0;

/// How far one measurement of the growth may be from the next. A run is refused only if it would
/// not fit at a rate this much lower, so that the day named as the last to fit is not refused later.
const DOUBT: f64 = 0.04;

/// The least padding of a large patch, in tiles across.
const PADDING: f64 = 200.0;

#[derive(Clone, Copy, Debug)]
struct Sample {
    day: u64,
    black: u64,
    patches: f64,
    /// Width and height: the mean over the patches, and of the whole floor.
    mean: [f64; 2],
    whole: [f64; 2],
    /// The area of all patches' bounding boxes.
    area: f64,
}

#[derive(Debug)]
pub(super) struct Forecast {
    first_day: u64,
    samples: Vec<Sample>,
    /// Tiles a day in width and height, while growth is sustained.
    growth: Option<[f64; 2]>,
}

impl Forecast {
    pub fn new(first_day: u64) -> Forecast {
        Forecast { first_day, samples: Vec::new(), growth: None }
    }

    pub fn is_due(&self, day: u64) -> bool {
        day - self.first_day >= self.samples.last().map_or(FIRST_SAMPLE_DAYS, |last| 2 * (last.day - self.first_day))
    }

    pub fn look(&mut self, state: &State, work: f64, engine: &Engine) {
        let days = state.day - self.first_day;
        let Some(extent) = state.floor.extent().filter(|_| self.is_due(state.day)) else { return };
        let patches = state.floor.patches();
        let sides = || patches.iter().map(|patch| [patch.extent().q.len() as f64, patch.extent().r.len() as f64]);
        self.samples.push(Sample {
            day: state.day,
            black: state.floor.count_on(engine),
            patches: patches.len() as f64,
            mean: [0, 1].map(|axis| sides().map(|sides| sides[axis]).sum::<f64>() / patches.len() as f64),
            whole: [extent.q.len() as f64, extent.r.len() as f64],
            area: sides().map(|[width, height]| width * height).sum(),
        });
        self.growth = match self.samples.last_chunk() {
            Some(&[first, second, third]) if days >= TRUSTED_DAYS || work >= TRUSTED_WORK => {
                let fills = fills(first, second) && fills(second, third);
                sustained_growth(first, second, third).filter(|_| fills || state.rule.always_grows())
            }
            _ => None,
        };
    }

    pub fn check(&self, last_day: u64, budget: &Budget) -> Result<()> {
        let (Some(growth), Some(now)) = (self.growth, self.samples.last()) else { return Ok(()) };
        let bytes = |day: u64, pace: f64| {
            let added = growth.map(|rate| pace * rate * (day - now.day) as f64 + PADDING);
            let apart =
                now.area + now.patches * (now.mean[0] * added[1] + now.mean[1] * added[0] + added[0] * added[1]);
            let joined = (now.whole[0] + added[0]) * (now.whole[1] + added[1]);
            // Two buffers of one bit a tile.
            apart.min(joined) / 4.0
        };
        if budget.allows(bytes(last_day, 1.0 - DOUBT) as u64) {
            return Ok(());
        }
        let (mut fits, mut too_late) = (now.day, last_day);
        while too_late - fits > 1 {
            let middle = fits.midpoint(too_late);
            *(if budget.allows(bytes(middle, 1.0 + DOUBT / 2.0) as u64) { &mut fits } else { &mut too_late }) = middle;
        }
        let needed = bytes(last_day, 1.0);
        let needed = if needed < 1e19 { size(needed as u64) } else { format!("{needed:.1e} bytes") };
        let cause = format!(
            "at its measured growth the floor needs about {needed} on day {last_day}, over the memory limit of {}; \
             the last day that would fit is about {fits}",
            size(budget.limit()),
        );
        Err(Error::new(ErrorKind::Forecast, cause))
    }
}

/// Whether the black tiles grow along with the patches. Around a ship that leaves, only gaps do.
fn fills(from: Sample, to: Sample) -> bool {
    let sides = |sample: Sample| sample.mean[0] + sample.mean[1];
    to.black > from.black && 4.0 * (to.black as f64 / from.black as f64 - 1.0) >= sides(to) / sides(from) - 1.0
}

/// The lower of the two rates on each axis, if the later has kept up with the earlier.
fn sustained_growth(first: Sample, second: Sample, third: Sample) -> Option<[f64; 2]> {
    let rate = |from: Sample, to: Sample| {
        [0, 1].map(|axis| ((to.mean[axis] - from.mean[axis]) / (to.day - from.day) as f64).max(0.0))
    };
    let (earlier, later) = (rate(first, second), rate(second, third));
    let both_axes = |rate: [f64; 2]| rate[0] + rate[1];
    let grown = both_axes(later) * (third.day - second.day) as f64;
    (grown >= LEAST_GROWTH && both_axes(later) >= SUSTAINED * both_axes(earlier))
        .then(|| [0, 1].map(|axis| earlier[axis].min(later[axis])))
}
