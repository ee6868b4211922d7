//! A simulation's floor: the parts that are swept, and those that rest.

use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use super::repeat::Resting;
use crate::engine::Engine;
use crate::error::Result;
use crate::floor::{Floor, Patch, State};
use crate::runtime::{lock, with_room};
use crate::sweep::Sweep;

/// Every black tile is in just one part, and is held once.
#[derive(Debug)]
pub(super) struct WholeFloor {
    sweep: Sweep,
    /// Their tiles are brought to the present day only when someone looks, who may have no more than `&self`.
    resting: Mutex<Resting>,
    /// A list of all patches, which shares their memory. It goes before any of them changes.
    view: OnceLock<State>,
}

impl WholeFloor {
    pub fn new(state: State) -> WholeFloor {
        WholeFloor { sweep: Sweep::new(state), resting: Mutex::default(), view: OnceLock::new() }
    }

    pub fn sweep(&self) -> &Sweep {
        &self.sweep
    }

    pub fn resting(&self) -> MutexGuard<'_, Resting> {
        lock(&self.resting)
    }

    pub fn change(&mut self) -> (&mut Sweep, &mut Resting) {
        self.view.take();
        (&mut self.sweep, self.resting.get_mut().unwrap_or_else(PoisonError::into_inner))
    }

    /// Fails if there is no room to bring a resting part to the present day.
    pub fn state(&self, engine: &Engine) -> Result<&State> {
        if let Some(state) = self.view.get() {
            return Ok(state);
        }
        let rule = self.sweep.rule();
        let day = self.sweep.day();
        let mut resting = self.resting();
        // A run that was cancelled must still be able to save its floor.
        resting.catch_up(day, rule, &engine.uncancelled())?;
        let all = || self.sweep.patches().iter().map(AsRef::as_ref).chain(resting.patches());
        let mut patches = with_room(all().count() as u64)?;
        patches.extend(all().map(Patch::shared));
        Ok(self.view.get_or_init(|| State::new(Floor::of_patches(patches), rule, day)))
    }

    /// As [`Sweep::check_gpu`].
    pub fn check_gpu(&mut self) -> Result<()> {
        self.sweep.check_gpu()
    }

    /// For when someone may look next. Where memory is short, the second buffers make way for that.
    pub fn make_room_to_look(&mut self, engine: &Engine) {
        let (sweep, resting) = self.change();
        if !resting.is_empty() && !engine.budget.allows(engine.budget.reserved()) {
            sweep.drop_spares(0..sweep.patches().len());
        }
    }

    /// Leaves all tiles white, unless it fails as [`WholeFloor::state`] does.
    pub fn take_floor(&mut self, engine: &Engine) -> Result<Floor> {
        self.make_room_to_look(engine);
        self.state(engine)?;
        let (sweep, resting) = self.change();
        sweep.add(std::mem::take(resting).into_patches());
        Ok(sweep.take_floor())
    }

    pub fn bytes_of_copy(&self) -> u64 {
        Floor::bytes_of_copy(self.sweep.patches()) + self.resting().bytes_of_copy()
    }

    pub fn try_clone(&self, engine: &Engine) -> Result<WholeFloor> {
        let floor = Floor::copy_of(self.sweep.patches(), engine)?;
        let resting = Mutex::new(self.resting().try_clone(engine)?);
        Ok(WholeFloor { resting, ..WholeFloor::new(State::new(floor, self.sweep.rule(), self.sweep.day())) })
    }
}
