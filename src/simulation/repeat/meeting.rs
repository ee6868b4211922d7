//! The first day on which two parts could act on each other.
//!
//! Each part stays within a hexagon whose six sides move evenly. Two hexagons touch when their ranges
//! overlap on all three axes, which is six linear conditions on the day. Parts with one velocity make a
//! fleet, within which nothing moves, so that one tree serves it for all days.

use super::Repeat;
use crate::geometry::{Extent, Hex, Span};

/// Tiles this near have a neighbour in common.
const TOUCHING: i128 = 2;

/// Tiles a day along `q`, `r` and `q + r`, as a fraction in its lowest terms.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Velocity {
    tiles: [i64; 3],
    days: i64,
}

impl Velocity {
    pub fn of(Repeat { period, shift }: Repeat) -> Velocity {
        let common = gcd(gcd(shift.q.unsigned_abs(), shift.r.unsigned_abs()), period) as i64;
        Velocity {
            tiles: [shift.q, shift.r, shift.q + shift.r].map(|tiles| tiles / common),
            days: period as i64 / common,
        }
    }

    /// The days that `extent` takes to reach [`Hex::LIMIT`].
    pub fn days_to_limit(self, extent: Extent) -> u64 {
        let days = |(tiles, span): (i64, Span)| {
            let room = (Hex::LIMIT - if tiles > 0 { span.high } else { -span.low }).max(0);
            (room as u128 * self.days as u128).checked_div(tiles.unsigned_abs().into())?.try_into().ok()
        };
        self.tiles.into_iter().zip([extent.q, extent.r]).filter_map(days).min().unwrap_or(u64::MAX)
    }
}

pub(super) fn gcd(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { gcd(b, a % b) }
}

fn spans(extent: Extent) -> [Span; 3] {
    [extent.q, extent.r, extent.s]
}

/// A hexagon in time, which counts from the day on which the fleets were made.
#[derive(Clone, Copy)]
pub(super) struct Course {
    extent: Extent,
    /// The day on which it is `extent`. No earlier day counts.
    start: u64,
    velocity: Velocity,
    /// Tiles a day on every side.
    growth: i64,
}

impl Course {
    pub fn steady(extent: Extent, velocity: Velocity) -> Course {
        Course { extent, start: 0, velocity, growth: 0 }
    }

    /// For a part of which nothing is known.
    pub fn spreading(extent: Extent, start: u64) -> Course {
        Course { extent, start, velocity: Velocity { tiles: [0; 3], days: 1 }, growth: 1 }
    }

    /// The first day, up to `last`, on which it touches `other`, which moves with `velocity`.
    fn meets(&self, other: Extent, velocity: Velocity, last: u64) -> Option<u64> {
        // All is multiplied by both denominators.
        let (own_days, its_days, start) =
            (i128::from(self.velocity.days), i128::from(velocity.days), i128::from(self.start));
        let (mut first, mut last) = (start, i128::from(last));
        for (axis, (own, its)) in spans(self.extent).into_iter().zip(spans(other)).enumerate() {
            let closing =
                i128::from(self.velocity.tiles[axis]) * its_days - i128::from(velocity.tiles[axis]) * own_days;
            let growth = i128::from(self.growth) * own_days * its_days;
            for (from, to, closing) in [(own.high, its.low, closing), (its.high, own.low, -closing)] {
                // On the days that count, `rate * day` covers `gap`.
                let (rate, gap) = (
                    closing + growth,
                    (i128::from(to) - i128::from(from) - TOUCHING) * own_days * its_days + growth * start,
                );
                match rate.signum() {
                    1 => first = first.max(-(-gap).div_euclid(rate)),
                    -1 => last = last.min((-gap).div_euclid(-rate)),
                    _ if gap > 0 => return None,
                    _ => {}
                }
            }
        }
        (first <= last).then_some(first as u64)
    }
}

/// Parts with one velocity, as a k-d tree in a slice: the middle one is the root of the halves beside it.
#[derive(Clone, Debug)]
pub(super) struct Fleet {
    pub velocity: Velocity,
    pub ships: Vec<Ship>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Ship {
    /// Its number among all resting parts.
    pub part: usize,
    pub extent: Extent,
    /// Around its whole subtree.
    around: Extent,
}

impl Fleet {
    pub fn new(velocity: Velocity, parts: impl Iterator<Item = (usize, Extent)>) -> Fleet {
        fn build(ships: &mut [Ship]) {
            let Some(around) = ships.iter().map(|ship| ship.extent).reduce(Extent::union) else { return };
            let place =
                |ship: &Ship| if around.q.len() > around.r.len() { ship.extent.q.low } else { ship.extent.r.low };
            let (left, root, right) = ships.select_nth_unstable_by_key(ships.len() / 2, place);
            root.around = around;
            build(left);
            build(right);
        }
        let mut ships: Vec<Ship> = parts.map(|(part, extent)| Ship { part, extent, around: extent }).collect();
        build(&mut ships);
        Fleet { velocity, ships }
    }

    /// Tells `found` the parts that `course` meets up to day `last`, and the day of each. It returns
    /// the `last` for the rest of the search.
    pub fn search(&self, course: &Course, last: &mut u64, found: &mut impl FnMut(usize, u64) -> u64) {
        self.search_among(&self.ships, course, last, found);
    }

    fn search_among(&self, ships: &[Ship], course: &Course, last: &mut u64, found: &mut impl FnMut(usize, u64) -> u64) {
        let middle = ships.len() / 2;
        let Some(root) = ships.get(middle).filter(|root| course.meets(root.around, self.velocity, *last).is_some())
        else {
            return;
        };
        if let Some(day) = course.meets(root.extent, self.velocity, *last) {
            *last = found(root.part, day);
        }
        self.search_among(&ships[..middle], course, last, found);
        self.search_among(&ships[middle + 1..], course, last, found);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_day_is_that_of_trying_every_one() {
        let mut random = fastrand::Rng::with_seed(3);
        let mut meetings = 0;
        for _ in 0..20_000 {
            let mut hexagon =
                || Extent::of_tile(Hex::new(random.i64(-40..40), random.i64(-40..40))).grown(random.usize(..9));
            let (own, its) = (hexagon(), hexagon());
            let mut velocity = || {
                Velocity::of(Repeat {
                    period: random.u64(2..7),
                    shift: Hex::new(random.i64(-1..=1), random.i64(-1..=1)),
                })
            };
            let (own_velocity, velocity) = (velocity(), velocity());
            let course = if random.bool() {
                Course::steady(own, own_velocity)
            } else {
                Course::spreading(own, random.u64(..50))
            };
            // In sixtieths of a tile, which every period divides.
            let at = |span: Span, velocity: Velocity, axis: usize, day: u64| {
                Span::new(60 * span.low, 60 * span.high).moved(60 * velocity.tiles[axis] * day as i64 / velocity.days)
            };
            let touches = |&day: &u64| {
                let reach = 60 * (TOUCHING as i64 + course.growth * (day - course.start) as i64);
                (0..3).all(|axis| {
                    at(spans(own)[axis], course.velocity, axis, day).grown(reach).overlaps(at(
                        spans(its)[axis],
                        velocity,
                        axis,
                        day,
                    ))
                })
            };
            let expected = (course.start..=200).find(touches);
            assert_eq!(course.meets(its, velocity, 200), expected);
            meetings += usize::from(expected.is_some());
        }
        assert!((5000..15_000).contains(&meetings), "{meetings}");
    }
}
