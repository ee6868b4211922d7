//! Tries a few floors before a pack takes them, where a pack that is given up would cost much.
//!
//! Among hundreds of floors that thin out, some give off ships. A pack has to sweep all the white between those, while
//! each floor's own simulation soon finds its period. Under a rule with letters, the days until a review shows that can
//! cost more than half as much as the floors do one by one.

use crate::batch::read::{ChunkEntry, Stage};
use crate::batch::request::Request;
use crate::rule::Rule;
use crate::simulation::Simulation;
use crate::stencil::engine::Engine;
use crate::stencil::floor::State;
use crate::support::threads::lock;

const TRIED_FLOORS: usize = 4;

/// The days of a trial. No ship gets far in a batch of fewer days.
const TRIED_DAYS: u64 = 48;

/// Whether the first of these `floors` thin out, under a `rule` with letters that may have ships.
pub(super) fn is_foreseen<'a>(
    rule: Rule,
    floors: impl Iterator<Item = &'a ChunkEntry>,
    request: &Request<'_>,
    engine: &Engine,
) -> bool {
    if rule.is_totalistic() || rule.torus().is_some() || !rule.can_spread() {
        return false;
    }
    // A trial that fails says nothing. The floor meets its error again when it is counted.
    let growth_of = |entry: &ChunkEntry| {
        let Stage::Small(start) = &*lock(&entry.stage) else { return None };
        if request.days_from(start.day).last() - start.day <= TRIED_DAYS {
            return None;
        }
        let state = State::new(start.floor.to_floor(engine).ok()?, rule, start.day);
        let mut simulation = Simulation::with_engine(state, engine.clone());
        let black_before = simulation.count();
        simulation.advance(TRIED_DAYS).ok()?;
        Some(simulation.count() as i64 - black_before as i64)
    };
    floors.take(TRIED_FLOORS).filter_map(growth_of).sum::<i64>() < 0
}
