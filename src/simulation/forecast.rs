//! Measures a floor's growth, to refuse early a run that will not fit in memory.

use crate::error::{Error, ErrorKind, Result};
use crate::rule::Rule;
use crate::stencil::sweep::{Footprint, Growth, Sides};
use crate::support::days::last_good_day;
use crate::support::memory::size;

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
const MIN_GROWTH: f64 = 128.0;

/// Fewer new black tiles than this between two samples may be the phases of some ships, or their collision.
const MIN_NEW_TILES: u64 = 64;

/// How far one measurement of the growth may be from the next. A run is refused only if it would
/// not fit at a rate this much lower, so that the day named as the last to fit is not refused later.
const DOUBT: f64 = 0.04;

/// The memory that a floor can grow into.
#[derive(Clone, Copy, Debug)]
pub(super) struct Room {
    pub limit: u64,
    /// The part of the limit that periodic parts and kept counts take.
    pub taken: u64,
}

#[derive(Clone, Copy, Debug)]
struct Sample {
    size: Footprint,
    black: Population,
}

/// The black tiles of one day.
#[derive(Clone, Copy, Debug)]
pub(super) struct Population {
    pub active: u64,
    pub periodic: u64,
}

#[derive(Debug)]
pub(super) struct Forecast {
    start: Footprint,
    rule: Rule,
    samples: Vec<Sample>,
    /// The floor's growth, for as long as that is sustained.
    steady: Option<Growth>,
}

impl Forecast {
    pub fn new(start: Footprint, rule: Rule) -> Forecast {
        Forecast { start, rule, samples: Vec::new(), steady: None }
    }

    pub fn is_due(&self, day: u64) -> bool {
        day - self.start.day
            >= self.samples.last().map_or(FIRST_SAMPLE_DAYS, |last| 2 * (last.size.day - self.start.day))
    }

    /// Takes the sample that is due, after this much `work`.
    pub fn look(&mut self, now: Footprint, black: Population, work: f64) {
        self.samples.push(Sample { size: now, black });
        self.steady = match self.samples.last_chunk() {
            Some(&[first, second, third]) if now.day - self.start.day >= TRUSTED_DAYS || work >= TRUSTED_WORK => {
                let fills = fills(first, second) && fills(second, third);
                let rates =
                    sustained_growth(first.size, second.size, now).filter(|_| fills || self.rule.always_grows());
                rates.map(|rates| self.growth(now, rates))
            }
            _ => None,
        };
    }

    pub fn is_steady(&self) -> bool {
        self.steady.is_some()
    }

    /// The growth over the later half or more of the days so far, whether it is steady or not. If the
    /// run began at an earlier `origin`, that serves until as many days have been seen here.
    pub fn trend(&self, now: Footprint, origin: Option<Footprint>) -> Growth {
        let origin =
            origin.as_ref().filter(|origin| now.day - self.start.day < self.start.day.saturating_sub(origin.day));
        let earlier = origin.or(self.samples.iter().nth_back(1).map(|sample| &sample.size)).unwrap_or(&self.start);
        self.growth(now, now.rates_since(earlier))
    }

    /// For a floor that started on a late day, and is too large to be sampled for long: its mean growth since day 0, if
    /// it has kept that up.
    pub fn lifelong_growth(&self, now: Footprint) -> Option<Growth> {
        let origin = (self.start.day >= TRUSTED_DAYS && self.start.day < now.day)
            .then(|| self.start.likely_origin(self.rule))?;
        let rates = now.rates_since(&origin);
        let has_grown = rates.sum() * now.day as f64 >= MIN_GROWTH;
        (has_grown && now.rates_since(&self.start).sum() >= SUSTAINED * rates.sum()).then(|| self.growth(now, rates))
    }

    fn growth(&self, mut now: Footprint, rates: Sides) -> Growth {
        // Such a floor can be a few specks on one day, and fill its hexagon some days later.
        if self.rule.always_grows() {
            now.covered = now.cells;
        }
        Growth { now, rates, torus: self.rule.torus() }
    }

    pub fn check(&self, last_day: u64, Room { limit, taken }: Room) -> Result<()> {
        let Some(growth) = self.steady else { return Ok(()) };
        let bytes = |day: u64, pace: f64| growth.paced(pace).min_bytes_on(day);
        let room = limit.saturating_sub(taken) as f64;
        if bytes(last_day, 1.0 - DOUBT) <= room {
            return Ok(());
        }
        let fits = last_good_day(growth.now.day, last_day, |day| bytes(day, 1.0 + DOUBT / 2.0) <= room);
        let needed = bytes(last_day, 1.0);
        let needed = if needed < 1e19 { size(needed as u64) } else { format!("{needed:.1e} bytes") };
        let cause = format!(
            "at its measured growth the floor needs about {needed} on day {last_day}, over the memory limit of {}; \
             the last day that would fit is about {fits}",
            size(limit),
        );
        Err(Error::new(ErrorKind::Forecast, cause))
    }
}

/// Whether the black tiles grow along with the patches. Around a ship that leaves, only gaps do, and a
/// part that wakes adds no tiles.
fn fills(from: Sample, to: Sample) -> bool {
    let sides = |sample: Sample| sample.size.mean().sum();
    let [before, after] = [from, to].map(|sample| sample.black.active + sample.black.periodic);
    let added = after.saturating_sub(before);
    added >= MIN_NEW_TILES && 4.0 * added as f64 / from.black.active as f64 >= sides(to) / sides(from) - 1.0
}

/// The lower of the two rates on each axis, if the later has kept up with the earlier.
fn sustained_growth(first: Footprint, second: Footprint, third: Footprint) -> Option<Sides> {
    let earlier = second.rates_since(&first);
    let later = third.rates_since(&second);
    let grown = later.sum() * (third.day - second.day) as f64;
    (grown >= MIN_GROWTH && later.sum() >= SUSTAINED * earlier.sum()).then(|| earlier.zip(later, f64::min))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::geometry::{Extent, Hex};

    /// Whether one patch is refused that widens by a tile a day, and has so many black tiles by day.
    fn is_refused(active: impl Fn(u64) -> u64, periodic: impl Fn(u64) -> u64) -> bool {
        let on = |day: u64| Footprint::of(day, [Extent::of_tile(Hex::ORIGIN).grown(day as usize / 2)].into_iter());
        let mut forecast = Forecast::new(on(0), Rule::default());
        for day in 1..=4096 {
            if forecast.is_due(day) {
                forecast.look(on(day), Population { active: active(day), periodic: periodic(day) }, 0.0);
            }
        }
        forecast.check(1 << 30, Room { limit: 1 << 30, taken: 0 }).is_err()
    }

    #[test]
    fn a_patch_that_widens_grows_only_if_its_count_does() {
        assert!(is_refused(|day| day * day / 4, |_| 0) && is_refused(|day| 3 * day, |_| 1_000_000));
        assert!(!is_refused(|_| 22, |_| 0) && !is_refused(|day| 1_000_000 + day, |_| 0));
        // A few ships that change their phase, and parts that wake.
        assert!(!is_refused(|day| 20 + day / 100, |_| 0) && !is_refused(|day| day, |day| 5000 - day));
    }
}
