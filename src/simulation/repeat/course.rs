//! The first day on which two parts could act on each other.
//!
//! Each part stays within a hexagon whose six sides move evenly. Two hexagons touch when their ranges
//! overlap on all three axes, which is six linear conditions on the day.

use super::Repeat;
use crate::geometry::{Extent, Hex, Span};

/// Tiles this near have a neighbour in common.
const TOUCHING: i128 = 2;

/// Tiles a day along `q`, `r` and `q + r`, as a fraction in its lowest terms.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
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

/// A hexagon in time.
#[derive(Clone, Copy)]
pub(super) struct Course {
    extent: Extent,
    /// The day on which it is `extent`.
    day: u64,
    velocity: Velocity,
    /// Tiles a day on every side.
    growth: i64,
}

impl Course {
    pub fn steady(extent: Extent, day: u64, velocity: Velocity) -> Course {
        Course { extent, day, velocity, growth: 0 }
    }

    /// The course of a part of which nothing is known, which may grow by a tile a day on every side.
    pub fn spreading(extent: Extent, day: u64) -> Course {
        Course { extent, day, velocity: Velocity { tiles: [0; 3], days: 1 }, growth: 1 }
    }

    /// The first day, from its own up to `last`, on which it touches `other`, which is steady.
    pub fn meets(&self, other: &Course, last: u64) -> Option<u64> {
        // All is multiplied by both denominators.
        let scale = i128::from(self.velocity.days) * i128::from(other.velocity.days);
        let mut first = i128::from(self.day);
        let mut last = i128::from(last);
        for (axis, (own, its)) in self.extent.spans().into_iter().zip(other.extent.spans()).enumerate() {
            let own_speed = i128::from(self.velocity.tiles[axis]) * i128::from(other.velocity.days);
            let its_speed = i128::from(other.velocity.tiles[axis]) * i128::from(self.velocity.days);
            for (from, to, direction) in [(own.high, its.low, 1), (its.high, own.low, -1)] {
                let chasing = direction * own_speed + i128::from(self.growth) * scale;
                let fleeing = direction * its_speed;
                // The gap between these two sides, had they always moved so, on day 0.
                let gap = (i128::from(to) - i128::from(from) - TOUCHING) * scale + chasing * i128::from(self.day)
                    - fleeing * i128::from(other.day);
                // On the days that count, `closing * day` covers it.
                let closing = chasing - fleeing;
                match closing.signum() {
                    1 => first = first.max(-(-gap).div_euclid(closing)),
                    -1 => last = last.min((-gap).div_euclid(-closing)),
                    _ if gap > 0 => return None,
                    _ => {}
                }
            }
        }
        (first <= last).then_some(first as u64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Days;

    #[test]
    fn the_day_is_that_of_trying_every_one() {
        let mut random = fastrand::Rng::with_seed(3);
        let mut meetings = 0;
        for _ in 0..20_000 {
            let mut hexagon =
                || Extent::of_tile(Hex::new(random.i64(-40..40), random.i64(-40..40))).grown(random.usize(..9));
            let own = hexagon();
            let its = hexagon();
            let mut velocity = || {
                Velocity::of(Repeat {
                    period: random.u64(2..7),
                    shift: Hex::new(random.i64(-1..=1), random.i64(-1..=1)),
                })
            };
            let [own_velocity, its_velocity] = [(); 2].map(|()| velocity());
            let start = random.u64(..Days::LIMIT);
            let other = Course::steady(its, start, its_velocity);
            let day = start + random.u64(..30);
            let course =
                if random.bool() { Course::steady(own, day, own_velocity) } else { Course::spreading(own, day) };
            // In sixtieths of a tile, which every period divides.
            let at = |Course { extent, day, velocity, growth }: Course, axis: usize, today: u64| {
                let days = (today - day) as i64;
                let Span { low, high } = extent.spans()[axis];
                Span::new(60 * low, 60 * high)
                    .moved(60 * velocity.tiles[axis] * days / velocity.days)
                    .grown(60 * growth * days)
            };
            let touches = |&day: &u64| {
                (0..3).all(|axis| at(course, axis, day).grown(60 * TOUCHING as i64).overlaps(at(other, axis, day)))
            };
            let expected = (day..=start + 200).find(touches);
            assert_eq!(course.meets(&other, start + 200), expected);
            meetings += usize::from(expected.is_some());
        }
        assert!((5000..15_000).contains(&meetings), "{meetings}");
    }
}
