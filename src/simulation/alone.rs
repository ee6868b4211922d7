//! How one process takes the steps.

use std::path::Path;

use super::forecast::Room;
use super::step::{Meter, Next, Stepper};
use super::{Checkpoint, Simulation};
use crate::engine::Engine;
use crate::error::{Error, ErrorKind, Result};
use crate::floor::Patch;
use crate::format::SaveNote;
use crate::kernel::MOST_DAYS;
use crate::rule::Rule;
use crate::sweep::Footprint;
use crate::sweep::{Schedule, Sweep};

/// Cell updates that take a few seconds at most.
const BRIEF_WORK: f64 = 1e11;

pub(super) fn footprint_of(sweep: &Sweep) -> Footprint {
    Footprint::of_swept(sweep.day(), sweep.patches().iter())
}

impl Stepper for Simulation {
    fn engine(&self) -> &Engine {
        &self.engine
    }

    fn rule(&self) -> Rule {
        Simulation::rule(self)
    }

    fn day(&self) -> u64 {
        Simulation::day(self)
    }

    fn meter(&mut self) -> &mut Meter {
        &mut self.meter
    }

    fn prepare(&mut self, last_day: u64) -> Result<Next> {
        self.engine.cancel.check()?;
        let (sweep, resting) = self.whole.change();
        let until = resting.wake_due(sweep, &self.engine)?;
        if sweep.patches().is_empty() {
            return Ok(Next::Leap { until });
        }
        self.check_repeats_have_room(last_day)?;
        let sweep = self.whole.sweep();
        Ok(match sweep.gpu_width(&self.engine) {
            Some(width) => Next::GpuVisit { width, most_days: (until - sweep.day()).max(MOST_DAYS as u64) },
            None => Next::Visit { side: sweep.side() },
        })
    }

    fn leap(&mut self, days: u64) {
        let (sweep, resting) = self.whole.change();
        sweep.skip(days);
        resting.note_if_all_white(sweep);
    }

    fn visit(&mut self, schedule: &Schedule) -> Result<Vec<u64>> {
        let (sweep, _) = self.whole.change();
        sweep.visit(schedule, &self.engine)
    }

    fn tidy(&mut self, split: bool) -> Result<()> {
        let (sweep, resting) = self.whole.change();
        if split {
            sweep.split(&self.engine);
        }
        self.lookout.look(sweep, resting, &self.engine);
        resting.note_if_all_white(sweep);
        Ok(())
    }

    fn check_gpu(&mut self) -> Result<()> {
        self.whole.check_gpu()
    }

    fn footprint(&self) -> Footprint {
        footprint_of(self.whole.sweep())
    }

    fn count_swept(&mut self) -> Result<u64> {
        Ok(Patch::count_all(self.whole.sweep().patches(), &self.engine))
    }

    fn count_resting(&self, day: u64) -> u64 {
        self.whole.resting().count_on(day)
    }

    fn room(&self) -> Room {
        Room { limit: self.engine.budget.limit(), taken: self.engine.budget.reserved() - self.whole.sweep().bytes() }
    }

    fn digest(&mut self) -> Result<u128> {
        self.make_room_to_look();
        Simulation::digest(self)
    }

    fn save_floor(&mut self, path: &Path) -> Result<Option<SaveNote>> {
        self.make_room_to_look();
        self.try_state()?.saved().save(path, &self.engine.uncancelled())
    }

    fn save_checkpoint(&mut self, checkpoint: &Checkpoint) -> Result<bool> {
        self.whole.make_room_to_look(&self.engine);
        checkpoint.save(self.try_state()?).map(|()| true)
    }
}

impl Simulation {
    /// Refuses a run that would take ages for lack of memory.
    fn check_repeats_have_room(&self, last_day: u64) -> Result<()> {
        let Some(cause) = self.lookout.unconfirmed.as_ref().filter(|_| self.engine.heed_forecast) else {
            return Ok(());
        };
        if (last_day - self.day()) as f64 * self.meter.footprint.cells <= BRIEF_WORK.max(self.meter.work) {
            return Ok(());
        }
        let cause = format!(
            "the floor seems to repeat, but there is no room for the copy that would confirm it, \
             so every day would have to be simulated: {}",
            cause.message()
        );
        Err(Error::new(ErrorKind::Forecast, cause))
    }
}
