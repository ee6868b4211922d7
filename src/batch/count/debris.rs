//! Tries a few floors before a pack takes them, where the pack would be wasted on floors that fall into debris.
//!
//! That is so in three cases:
//!
//! - With statistics, a floor that repeats needs its least period, and so starts again in a simulation of its own.
//! - Under a rule with letters, debris often gives off ships. A pack has to sweep all the white between those, with the
//!   dearest circuit, while each floor's own simulation soon finds its period.
//! - Large floors make any pack dear. It cannot win if they all but die out, or if they fly apart as ships.

use super::cost::seldom_settles;
use crate::batch::read::{ChunkEntry, Stage};
use crate::batch::request::Request;
use crate::geometry::Extent;
use crate::rule::Rule;
use crate::simulation::Simulation;
use crate::stencil::engine::Engine;
use crate::stencil::floor::State;
use crate::support::days::Days;
use crate::support::threads::lock;

const TRIED_FLOORS: usize = 4;

/// The days on which a trial counts. Most debris has the same count on both, and no ship gets far in fewer days.
const TRIED_DAYS: [u64; 2] = [36, 48];

/// A floor of more tiles than this is large.
const MAX_SMALL_AREA: u128 = 64 * 64;

/// A floor has all but died out if it has fewer than one black tile left for so many of its first area.
const AREA_PER_SURVIVOR: u128 = 400;

/// Whether the first of these `floors` fall into debris, where that would waste their pack.
pub(super) fn would_waste_pack<'a>(
    rule: Rule,
    floors: impl Iterator<Item = &'a ChunkEntry>,
    request: &Request<'_>,
    engine: &Engine,
) -> bool {
    let may_have_ships = !rule.is_totalistic() && rule.torus().is_none() && rule.can_spread();
    let is_any_debris_wasteful = may_have_ships || request.wants_stats;
    if seldom_settles(rule) {
        return false;
    }
    // A trial that fails says nothing. The floor meets its error again when it is counted.
    let is_wasteful = |entry: &ChunkEntry| {
        let Stage::Small(start) = &*lock(&entry.stage) else { return None };
        let days = Days::new(TRIED_DAYS.map(|days| start.day + days)).ok()?;
        let area = start.extent.map_or(0, |extent| extent.area());
        let could_matter = is_any_debris_wasteful || area > MAX_SMALL_AREA;
        if !could_matter || request.days_from(start.day).last() <= days.last() {
            return None;
        }
        let state = State::new(start.floor.to_floor(engine).ok()?, rule, start.day);
        let mut simulation = Simulation::with_engine(state, engine.clone());
        let first = simulation.count();
        let [earlier, last] = simulation.counts(&days).ok()?[..] else { return None };
        if is_any_debris_wasteful {
            return Some(last.black < first || last.black == earlier.black);
        }
        let growth = width(simulation.floor().extent().ok()?).saturating_sub(width(start.extent));
        let flies_apart = last.black < first && growth >= TRIED_DAYS[1];
        Some(flies_apart || u128::from(last.black) * AREA_PER_SURVIVOR < area)
    };
    let votes = floors.take(TRIED_FLOORS).filter_map(is_wasteful);
    2 * votes.filter(|&is_wasteful| is_wasteful).count() >= TRIED_FLOORS
}

fn width(extent: Option<Extent>) -> u64 {
    extent.map_or(0, |extent| extent.q.len())
}
