//! Notices when the whole floor has come round again, in place or shifted.
//!
//! The floor is seen only between visits. A growing floor never has an extent of the same
//! shape twice, and costs one look-up. One that does is hashed; when a hash comes again, the floor is copied and
//! compared tile for tile at every divisor of the days between, which gives the least period.

use std::hash::{BuildHasher, Hash, Hasher};

use foldhash::quality::FixedState;
use foldhash::{HashMap, HashSet};

use crate::floor::{Floor, State};
use crate::geometry::{Hex, Shape};
use crate::runtime::Budget;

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

#[derive(Debug)]
pub(super) enum Watch {
    Looking { next_day: u64, shapes: HashSet<Shape>, days_by_hash: HashMap<u64, u64>, looks: usize },
    Confirming { copy: Floor, copy_day: u64, multiple: u64, period: u64 },
    Found(Repeat),
}

impl Watch {
    pub fn new(day: u64) -> Watch {
        let next_day = day + LEAST_DAYS_BETWEEN_LOOKS;
        Watch::Looking { next_day, shapes: HashSet::default(), days_by_hash: HashMap::default(), looks: 0 }
    }

    pub fn repeat(&self) -> Option<Repeat> {
        if let Watch::Found(repeat) = self { Some(*repeat) } else { None }
    }

    /// A day that the next visit must not pass.
    pub fn stop_day(&self) -> Option<u64> {
        if let Watch::Confirming { copy_day, period, .. } = self { Some(copy_day + period) } else { None }
    }

    pub fn look(&mut self, State { floor, day, .. }: &State, budget: &Budget) {
        let Some(extent) = floor.extent() else {
            *self = Watch::Found(Repeat { period: 1, shift: Hex::ORIGIN });
            return;
        };
        match self {
            Watch::Looking { looks: MOST_LOOKS, .. } => *self = Watch::new(*day),
            Watch::Looking { next_day, shapes, days_by_hash, looks } if day >= next_day => {
                (*next_day, *looks) = (day + LEAST_DAYS_BETWEEN_LOOKS, *looks + 1);
                // Without the memory for a copy, the floor is simulated like any other.
                if !shapes.insert(extent.shape())
                    && let Some(earlier) = days_by_hash.insert(hash(floor), *day)
                    && let Ok(copy) = floor.clone_within(budget)
                {
                    *self = Watch::Confirming { copy, copy_day: *day, multiple: day - earlier, period: 1 };
                }
            }
            Watch::Confirming { copy, copy_day, multiple, period } if *day == *copy_day + *period => {
                if let Some(old) = copy.extent().filter(|_| floor.words_from_corner().eq(copy.words_from_corner())) {
                    let shift = Hex::new(extent.q.low - old.q.low, extent.r.low - old.r.low);
                    *self = Watch::Found(Repeat { period: *period, shift });
                } else if let Some(divisor) = (*period + 1..=*multiple).find(|divisor| *multiple % divisor == 0) {
                    *period = divisor;
                } else {
                    *self = Watch::new(*day);
                }
            }
            _ => {}
        }
    }
}

fn hash(floor: &Floor) -> u64 {
    let mut hasher = FixedState::default().build_hasher();
    floor.words_from_corner().for_each(|word| word.hash(&mut hasher));
    hasher.finish()
}
