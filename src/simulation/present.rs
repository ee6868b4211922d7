//! The one way to look at a simulation's floor.

use std::ops::RangeInclusive;
use std::path::Path;

use super::Simulation;
use super::checkpoint::Checkpoint;
use crate::error::Result;
use crate::format::{self, Output, SaveNote, Saved, output, snapshot};
use crate::geometry::{Extent, Window};
use crate::stencil::engine::Engine;
use crate::stencil::floor::{Floor, FloorArray, Patch, State, Stream};
use crate::support::memory::with_room;
use crate::support::threads::Cancel;

/// The floor of the day that a simulation has reached.
///
/// Looking can fail, since it takes memory within the simulation's limit. Each part that repeats has to be brought to
/// the present day, and an array or a copy brings the tiles of all ranks to this process.
#[derive(Debug)]
pub struct Present<'a> {
    simulation: &'a mut Simulation,
    engine: Engine,
}

impl Simulation {
    /// The floor of the present day.
    pub fn floor(&mut self) -> Present<'_> {
        Present { engine: self.engine_for_looking(), simulation: self }
    }

    /// A run that was cancelled, or has reached its limit, must still be able to save its floor.
    fn engine_for_looking(&self) -> Engine {
        self.engine.uncancelled().with_budget(self.engine.budget.with_leeway())
    }

    /// Brings the periodic parts to the present day.
    pub(super) fn catch_up(&mut self) -> Result<()> {
        let engine = self.engine_for_looking();
        let budget = &self.engine.budget;
        let sweep = &mut self.sweep;
        // Where memory is short, the back buffers are freed first.
        if !self.periodic.is_empty() && !budget.allows(budget.reserved()) {
            sweep.drop_back_buffers(0..sweep.patches().len());
        }
        self.periodic.catch_up(sweep.day(), sweep.rule(), &engine)
    }
}

impl Present<'_> {
    /// Lets `cancel` end a look, which the simulation's own does not. A save then leaves its file as it was.
    #[must_use]
    pub fn cancelled_by(mut self, cancel: &Cancel) -> Self {
        self.engine.cancel = cancel.clone();
        self
    }

    /// The day that the floor shows.
    pub fn day(&self) -> u64 {
        self.simulation.day()
    }

    /// As [`Floor::extent`].
    pub fn extent(&mut self) -> Result<Option<Extent>> {
        self.stream(|saved, _| Ok(saved.floor.extent()))
    }

    /// As [`State::digest`], but on all threads.
    pub fn digest(&mut self) -> Result<u128> {
        self.stream(|saved, engine| saved.floor.digest(saved.day, engine))
    }

    /// As [`Floor::to_array`].
    pub fn to_array(&mut self) -> Result<FloorArray> {
        self.look(Floor::array_on)
    }

    /// As [`Floor::window`].
    pub fn window(&mut self, q: RangeInclusive<i64>, r: RangeInclusive<i64>) -> Result<FloorArray> {
        let window = Window::checked(q, r)?;
        self.look(|floor, engine| floor.cropped(window, engine))
    }

    /// A copy of the floor, with its rule and day. It counts against the simulation's limit until it is dropped.
    pub fn to_state(&mut self) -> Result<State> {
        let floor = self.look(|floor, engine| Floor::copy_of(floor.patches(), engine))?;
        Ok(State::new(floor, self.simulation.rule(), self.day()))
    }

    /// As [`State::check_save`]. For an uncompressed `.hexf`, all ranks of a job must share its folder.
    pub fn check_save(&mut self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        format::check_save(self.simulation.rule(), path)?;
        let cluster = self.simulation.cluster.as_mut().filter(|_| format::is_plain_snapshot(path));
        cluster.map_or(Ok(()), |cluster| cluster.check_folder(path))
    }

    /// As [`State::save`]. Each rank of a job writes its own stripe of a `.hexf`; all else streams through rank 0.
    pub fn save(&mut self, path: impl AsRef<Path>) -> Result<Option<SaveNote>> {
        let path = path.as_ref();
        self.simulation.settle()?;
        if let Some(shared) = self.simulation.shared_mut().filter(|_| format::is_plain_snapshot(path)) {
            output::check(path, Output::Floor)?;
            return shared.save_snapshot(path, None).map(|()| None);
        }
        self.stream(|saved, engine| saved.save(path, engine).map_err(|error| error.in_file(path)))
    }

    pub(super) fn save_to(&mut self, checkpoint: &mut Checkpoint) -> Result<()> {
        checkpoint.history.add_stint(self.simulation.stint());
        let day = self.day();
        if let Some(shared) = self.simulation.shared_mut() {
            return checkpoint.save(day, |path, history| shared.save_snapshot(path, Some(history)));
        }
        self.stream(|saved, engine| {
            checkpoint.save(day, |path, history| {
                output::replace_checkpoint(path, |out| snapshot::write(saved, Some(history), engine, out))
            })
        })
    }

    /// The size of its snapshot.
    pub(super) fn snapshot_bytes(&mut self) -> Result<u64> {
        let mut dry_run = snapshot::DryRun::default();
        self.stream(|saved, engine| snapshot::write(saved, None, engine, &mut dry_run))?;
        Ok(dry_run.bytes)
    }

    /// Gives `take` the floor as a stream of rows. Unlike a look at the whole floor, this leaves the tiles with their
    /// ranks.
    fn stream<T>(&mut self, take: impl FnOnce(Saved<'_>, &Engine) -> Result<T>) -> Result<T> {
        self.simulation.settle()?;
        match self.simulation.shared() {
            Some(shared) => {
                let floor: &dyn Stream = shared;
                take(Saved { floor, rule: self.simulation.rule(), day: self.day() }, &self.engine)
            }
            None => self.look_at_state(|state, engine| take(state.saved(), engine)),
        }
    }

    pub(crate) fn look<T>(&mut self, look: impl FnOnce(&Floor, &Engine) -> Result<T>) -> Result<T> {
        // What the caller keeps must fit within the limit itself, without the leeway for looking.
        let budget = self.simulation.engine.budget.clone();
        self.look_at_state(|state, engine| look(&state.floor, &engine.with_budget(budget)))
    }

    /// The state shares the memory of all patches, and is gone before any of them changes.
    fn look_at_state<T>(&mut self, look: impl FnOnce(&State, &Engine) -> Result<T>) -> Result<T> {
        let simulation = &mut *self.simulation;
        simulation.settle()?;
        simulation.take_back()?;
        simulation.catch_up()?;
        let all = || simulation.sweep.patches().iter().map(AsRef::as_ref).chain(simulation.periodic.patches());
        let mut patches = with_room(all().count() as u64)?;
        patches.extend(all().map(Patch::shared));
        look(&State::new(Floor::of_patches(patches), simulation.rule(), simulation.day()), &self.engine)
    }
}
