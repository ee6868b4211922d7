//! Notices when the whole floor has come round again, in place or shifted.
//!
//! The floor is seen only between visits. A floor that keeps changing seldom looks the same
//! twice even at a glance, and costs one look-up. One that does is hashed; when a hash comes again, the floor is
//! copied and compared tile for tile at every divisor of the days between, which gives the least
//! period. The days of that last round are all counted, and their counts answer every later day.

use std::hash::BuildHasher;

use foldhash::quality::FixedState;
use foldhash::{HashMap, HashSet};

use crate::engine::Engine;
use crate::error::Result;
use crate::floor::{Floor, Patch, State, Stripe, Word};
use crate::geometry::Hex;
use crate::kernel::Tally;
use crate::runtime::{bytes_of, with_room};

/// Looks that are remembered. Two rounds of a period of 4,096 visits fit twice over, and a round
/// takes at most as many visits as the period has days.
const MOST_LOOKS: usize = 16_384;

/// A caller who advances a day at a time does not pay for a look on each.
const LEAST_DAYS_BETWEEN_LOOKS: u64 = 16;

/// How a floor repeats. One that has died out has period 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Repeat {
    /// The least number of days after which the floor has the same shape again.
    pub period: u64,
    /// How far it moves in that time.
    pub shift: Hex,
}

/// A repeat, with the count of each day of one period.
#[derive(Clone, Debug)]
pub(super) struct Cycle {
    pub repeat: Repeat,
    first_day: u64,
    counts: Vec<u64>,
}

impl Cycle {
    /// `day` must not lie before the one on which the cycle was found.
    pub fn count_on(&self, day: u64) -> u64 {
        self.counts[((day - self.first_day) % self.repeat.period) as usize]
    }
}

#[derive(Debug)]
pub(super) enum Watch {
    Looking {
        next_day: u64,
        glances: HashSet<u64>,
        days_by_hash: HashMap<u64, u64>,
        looks: usize,
    },
    /// `counts` are those of the days after the copy's.
    Confirming {
        copy: Floor,
        copy_day: u64,
        multiple: u64,
        period: u64,
        counts: Vec<u64>,
    },
    Found(Cycle),
}

impl Watch {
    pub fn new(day: u64) -> Watch {
        let next_day = day + LEAST_DAYS_BETWEEN_LOOKS;
        Watch::Looking { next_day, glances: HashSet::default(), days_by_hash: HashMap::default(), looks: 0 }
    }

    pub fn cycle(&self) -> Option<&Cycle> {
        if let Watch::Found(cycle) = self { Some(cycle) } else { None }
    }

    /// A day that the next visit must not pass. That visit must also count all its days.
    pub fn stop_day(&self) -> Option<u64> {
        if let Watch::Confirming { copy_day, period, .. } = self { Some(copy_day + period) } else { None }
    }

    /// Looks at the floor after the visit that gave `tally`. Fails if a copy of the floor is due
    /// and does not fit; the watch then goes on looking.
    pub fn look(
        &mut self,
        State { floor, day, .. }: &State,
        tally: &Tally,
        engine: &Engine,
        in_use: u64,
    ) -> Result<()> {
        let Some(extent) = floor.extent() else {
            *self =
                Watch::Found(Cycle { repeat: Repeat { period: 1, shift: Hex::ORIGIN }, first_day: 0, counts: vec![0] });
            return Ok(());
        };
        match self {
            Watch::Looking { looks: MOST_LOOKS, .. } => *self = Watch::new(*day),
            Watch::Looking { next_day, glances, days_by_hash, looks } if day >= next_day => {
                (*next_day, *looks) = (day + LEAST_DAYS_BETWEEN_LOOKS, *looks + 1);
                if !glances.insert(glance(floor, engine))
                    && let Some(earlier) = days_by_hash.insert(hash(floor, extent.corner(), engine)?, *day)
                {
                    let multiple = day - earlier;
                    let counts = with_room(multiple)?;
                    let copy = floor.clone_on(engine, in_use + bytes_of(&counts))?;
                    *self = Watch::Confirming { copy, copy_day: *day, multiple, period: 1, counts };
                }
            }
            Watch::Confirming { copy, copy_day, multiple, period, counts } => {
                counts.extend(tally.counts().map(|(_, black)| black));
                if *day < *copy_day + *period {
                    return Ok(());
                }
                if let Some(old) = copy.extent().filter(|_| floor.words_from_corner().eq(copy.words_from_corner())) {
                    let repeat = Repeat { period: *period, shift: extent.corner() - old.corner() };
                    *self = Watch::Found(Cycle { repeat, first_day: *copy_day + 1, counts: std::mem::take(counts) });
                } else if let Some(divisor) = (*period + 1..=*multiple).find(|divisor| *multiple % divisor == 0) {
                    *period = divisor;
                } else {
                    *self = Watch::new(*day);
                }
            }
            _ => {}
        }
        Ok(())
    }
}

/// The shape of the floor's extent, and the counts of a few of its rows. The first tells a growing
/// floor's days apart, and the second those of one that fills a torus.
fn glance(floor: &Floor, engine: &Engine) -> u64 {
    const ROWS: u64 = 16;
    let Some(extent) = floor.extent() else { return 0 };
    let count = |patch: &Patch, r: i64| engine.backend.count(patch.grid().row(r, patch.extent().slots_in_row(r)));
    let counts: [u64; ROWS as usize] = std::array::from_fn(|row| {
        let r = extent.r.low + (extent.r.len() / ROWS * row as u64) as i64;
        floor.patches().iter().filter(|patch| patch.extent().r().contains(&r)).map(|patch| count(patch, r)).sum()
    });
    FixedState::default().hash_one((extent.shape(), counts))
}

/// The same wherever the floor lies. A sum does not depend on how the stripes were cut.
fn hash(floor: &Floor, corner: Hex, engine: &Engine) -> Result<u64> {
    let hash = |word: Word| FixedState::default().hash_one(word);
    let of_stripe = |stripe: Stripe<'_>| stripe.words_moved(Hex::ORIGIN - corner).map(hash).fold(0, u64::wrapping_add);
    let mut sum = 0u64;
    floor.for_each_stripe(engine, of_stripe, |part| {
        sum = sum.wrapping_add(part);
        Ok(())
    })?;
    Ok(sum)
}
