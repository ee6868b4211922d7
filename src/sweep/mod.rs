//! Takes a floor through one visit: small patches a day at a time, large ones in blocks over threads.

mod bands;
mod large;
mod layout;
mod outline;
mod small;
mod spare;
#[cfg(test)]
pub(crate) mod testing;
#[cfg(test)]
mod tests;
mod visit;

use crate::engine::{Engine, Tuning};
use crate::error::Result;
use crate::floor::{Floor, Patch, State};
use crate::geometry::Hex;
use crate::kernel::{MOST_DAYS, Tally};
use outline::Outline;
use spare::Spare;
pub(crate) use visit::Visit;

/// Days between two looks at a small floor's extent. A look costs a few days, and longer visits
/// sweep more white padding.
const SMALL_VISIT_DAYS: usize = 24;

/// Small patches go to the threads in groups, enough of them to even out their sizes.
const GROUPS_PER_THREAD: usize = 8;

/// A floor with its second buffers. It owns the floor, so that no change can leave those untrue.
#[derive(Debug)]
pub(crate) struct Sweep {
    state: State,
    /// One for each patch, once a visit has needed it.
    spares: Vec<Option<Spare>>,
}

/// A patch during a visit.
struct Visited<'a> {
    /// `None` once it has died.
    patch: Option<Patch>,
    spare: &'a mut Spare,
    /// For a large patch, the outline of the last day, which is in its spare.
    swept: Option<Outline>,
}

impl Sweep {
    pub fn new(state: State) -> Sweep {
        Sweep { spares: state.floor.patches().iter().map(|_| None).collect(), state }
    }

    pub fn state(&self) -> &State {
        &self.state
    }

    pub fn into_state(self) -> State {
        self.state
    }

    fn patches(&self) -> &[Patch] {
        self.state.floor.patches()
    }

    /// The memory that the floor and its second buffers take.
    pub fn bytes(&self) -> u64 {
        self.state.floor.bytes() + self.spares.iter().flatten().map(|spare| spare.grid.frame().bytes()).sum::<u64>()
    }

    /// Changes the tiles, and gives the second buffers back first.
    pub fn change_floor<T>(&mut self, change: impl FnOnce(&mut Floor) -> T) -> T {
        self.spares.clear();
        let changed = change(&mut self.state.floor);
        self.spares.resize_with(self.patches().len(), || None);
        changed
    }

    /// For days after which the tiles are known to be what they are now.
    pub fn skip(&mut self, days: u64) {
        self.state.day += days;
    }

    /// How many days the next visit should last.
    pub fn visit_days(&self, tuning: &Tuning) -> usize {
        let large = self.patches().iter().max_by_key(|patch| patch.box_size()).filter(|patch| !is_small(patch, tuning));
        // Halo and padding grow with the days, and the share of loading and storing shrinks.
        let for_blocks = |patch: &Patch| {
            let side = patch.extent().q.len().min(patch.extent().r.len());
            (side.isqrt() as usize * 3 / 4).next_multiple_of(8).clamp(SMALL_VISIT_DAYS, MOST_DAYS)
        };
        tuning.visit_days.unwrap_or_else(|| large.map_or(SMALL_VISIT_DAYS, for_blocks))
    }

    /// Returns the visit's counts. After an error, the tiles and the day are as they were.
    pub fn visit(&mut self, visit: &Visit, engine: &Engine) -> Result<Tally> {
        if let Some(reach) = self.state.floor.extent().map(|extent| extent.grown(visit.days)) {
            Hex::checked(reach.q.low, reach.r.low)?;
            Hex::checked(reach.q.high, reach.r.high)?;
        }
        // No tile is within `days` of two patches that are further apart than twice that.
        self.join(2 * visit.days, &engine.budget)?;
        self.make_room(visit.days, &engine.budget)?;

        let patches = self.state.floor.patches_mut();
        let spares = self.spares.iter_mut().map(|spare| spare.as_mut().expect("making room adds the spares"));
        let mut visited: Vec<Visited<'_>> = patches
            .drain(..)
            .zip(spares)
            .map(|(patch, spare)| Visited { patch: Some(patch), spare, swept: None })
            .collect();
        let tally = sweep_all(&mut visited, visit, engine);
        let left: Vec<Option<Patch>> = visited.into_iter().map(|visited| visited.patch).collect();
        let mut alive = left.iter().map(Option::is_some);
        self.spares.retain(|_| alive.next() == Some(true));
        patches.extend(left.into_iter().flatten());
        tally.inspect(|_| self.state.day += visit.days as u64)
    }
}

fn is_small(patch: &Patch, tuning: &Tuning) -> bool {
    patch.box_size() <= tuning.small_words
}

/// Only blocks can fail, so they go first, and no patch changes until all of them are done.
fn sweep_all(visited: &mut [Visited<'_>], visit: &Visit, engine: &Engine) -> Result<Tally> {
    let (mut tally, mut small_words) = (visit.tally.clone(), 0);
    for Visited { patch, spare, swept } in visited.iter_mut() {
        let Some(patch) = patch else { continue };
        // Only blocks know of halos.
        if is_small(patch, &engine.tuning) && visit.owned_rows.contains(patch.extent().grown(visit.days).r) {
            small_words += patch.box_size();
        } else {
            *swept = Some(large::sweep(patch, spare, visit, &mut tally, engine)?);
        }
    }

    let share = small_words >= engine.tuning.shared_words;
    let groups = if share { GROUPS_PER_THREAD * engine.pool.threads() } else { 1 };
    let group_size = visited.len().div_ceil(groups).max(1);
    let parts = engine.pool.map(share, visited.chunks_mut(group_size).collect(), |group| {
        let mut part = visit.tally.clone();
        for Visited { patch, spare, swept } in group {
            *patch = patch.take().and_then(|patch| match swept.take() {
                Some(outline) => large::swap_buffers(patch, spare, outline),
                None => small::sweep(patch, spare, visit, &mut part, engine),
            });
        }
        part
    });
    parts.iter().for_each(|part| tally.merge(part));
    Ok(tally)
}
