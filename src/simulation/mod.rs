//! Advances a floor to a day.

mod alone;
mod checkpoint;
mod estimate;
mod forecast;
mod lock;
mod repeat;
mod report;
mod run;
mod step;
#[cfg(test)]
mod tests;
mod whole;

use std::time::Duration;

use crate::days::{Count, Days, check_day, check_not_passed};
use crate::engine::{Engine, Options};
use crate::error::Result;
use crate::floor::{Floor, Patch, State, Stream};
use crate::geometry::Hex;
use crate::gpu::{Gpu, GpuStats};
use crate::kernel::Kernel;
use crate::rule::Rule;
use crate::runtime::Budget;
use crate::sweep::Sweep;
use alone::footprint_of;
pub use checkpoint::Checkpoint;
pub(crate) use checkpoint::Resumable;
pub use estimate::{Cost, Estimate, Outlook};
pub(crate) use forecast::Room;
use repeat::Lookout;
pub use repeat::{Parts, Repeat};
pub(crate) use report::report;
pub use report::{Listener, Present};
pub use run::Run;
use step::{Goal, step};
pub(crate) use step::{Meter, Next, Stepper};
use whole::WholeFloor;

/// Takes a floor through the days.
///
/// After any error it still holds the whole floor of the last day that it reached.
///
/// ```
/// use hexfloor::{Floor, Options, Simulation};
///
/// let floor = Floor::from_reader(std::fs::File::open("data/tiles.txt")?)?;
/// let mut simulation = Simulation::new(floor, &Options::default())?;
/// simulation.advance(10)?;
/// assert_eq!(simulation.count(), 37);
/// simulation.advance_to(100)?;
/// assert_eq!(simulation.count(), 2208);
/// # Ok::<(), hexfloor::Error>(())
/// ```
#[derive(Debug)]
pub struct Simulation {
    whole: WholeFloor,
    lookout: Lookout,
    meter: Meter,
    engine: Engine,
}

impl Simulation {
    /// Starts from a [`State`], or from a [`Floor`] on day 0 under the default rule.
    /// [`Options::rule`], if set, replaces the rule. Fails if the machine lacks the chosen kernel.
    pub fn new(start: impl Into<State>, options: &Options) -> Result<Simulation> {
        let mut state: State = start.into();
        let engine = Engine { cancel: options.cancel.with_time_limit(options.time_limit), ..Engine::new(options)? };
        state.floor.charge_to(&engine.budget);
        check_day(state.day)?;
        let rule = options.rule.unwrap_or(state.rule);
        Ok(Simulation::with_engine(state.under(rule, &engine.budget)?, engine))
    }

    pub(crate) fn with_engine(mut state: State, engine: Engine) -> Simulation {
        state.floor.charge_to(&engine.budget);
        Simulation::of_floor(WholeFloor::new(state), engine)
    }

    fn of_floor(whole: WholeFloor, engine: Engine) -> Simulation {
        let meter = Meter::new(footprint_of(whole.sweep()), whole.sweep().rule());
        Simulation { whole, lookout: Lookout::default(), meter, engine }
    }

    /// The floor with its rule and day. It is no copy, but each part that repeats has to be brought to the
    /// present day, which takes the memory for a few copies of the largest for a moment. This fails if the
    /// limit has no room for that.
    pub fn try_state(&self) -> Result<&State> {
        self.whole.state(&self.engine.with_budget(self.engine.budget.with_leeway()))
    }

    /// As [`Simulation::try_state`], but regardless of the memory limit. It panics if the system refuses.
    pub fn state(&self) -> &State {
        let engine = self.engine.with_budget(self.engine.budget.without_limit());
        self.whole.state(&engine).expect("there is memory to bring the repeating parts to the present day")
    }

    /// The floor of [`Simulation::try_state`].
    pub fn try_floor(&self) -> Result<&Floor> {
        Ok(&self.try_state()?.floor)
    }

    /// The floor of [`Simulation::state`].
    pub fn floor(&self) -> &Floor {
        &self.state().floor
    }

    /// Ends the simulation and keeps its floor. It panics where [`Simulation::state`] does.
    pub fn into_state(mut self) -> State {
        self.make_room_to_look();
        self.state();
        let floor = self.take_floor().expect("all parts are on the present day");
        State::new(floor, self.rule(), self.day())
    }

    /// Leaves all tiles white, unless it fails as [`Simulation::try_state`] does.
    pub(crate) fn take_floor(&mut self) -> Result<Floor> {
        self.whole.take_floor(&self.engine.with_budget(self.engine.budget.with_leeway()))
    }

    fn make_room_to_look(&mut self) {
        self.whole.make_room_to_look(&self.engine);
    }

    /// The rule that the floor follows.
    pub fn rule(&self) -> Rule {
        self.sweep().rule()
    }

    /// The present day.
    pub fn day(&self) -> u64 {
        self.sweep().day()
    }

    /// How many tiles are black on the present day.
    pub fn count(&self) -> u64 {
        Patch::count_all(self.sweep().patches(), &self.engine) + self.count_resting(self.day())
    }

    /// As [`State::digest`] for the present day, but on all threads. It fails where [`Simulation::try_state`] does.
    pub fn digest(&self) -> Result<u128> {
        self.try_floor()?.digest(self.day(), &self.engine.uncancelled())
    }

    /// The work so far: the area of the black tiles' bounding hexagon, summed over the simulated
    /// days. The area is measured after every step and interpolated. Groups that lie far apart
    /// each have their own hexagon, and parts that are known to repeat count for nothing.
    pub fn cell_updates(&self) -> u64 {
        self.meter.work as u64
    }

    /// The time that [`Run`]s have taken so far, without what callers and listeners did in between.
    pub fn run_time(&self) -> Duration {
        self.meter.time
    }

    /// The kernel in use; never [`Kernel::Auto`].
    pub fn kernel(&self) -> Kernel {
        self.engine.kernel
    }

    /// What the GPU has done, if the kernel is [`Kernel::Gpu`].
    pub fn gpu(&self) -> Option<GpuStats> {
        self.engine.gpu.as_ref().map(Gpu::stats)
    }

    /// The most threads that have worked at once: 1 until the floor is large enough to share.
    pub fn threads(&self) -> usize {
        self.engine.pool.threads_used()
    }

    /// Turns `tile` over on the present day, within the memory limit. A repeat that was seen, and
    /// the growth that was measured, no longer hold.
    pub fn flip(&mut self, tile: Hex) -> Result<()> {
        let tile = self.rule().torus().map_or(tile, |torus| torus.wrap(tile));
        let mut floor = self.take_floor()?;
        let flipped = floor.flip_on(tile, &self.engine);
        let (sweep, _) = self.whole.change();
        sweep.add(floor.into_patches());
        self.lookout = Lookout::default();
        self.meter.restart(self.footprint(), self.rule());
        flipped
    }

    /// A second simulation from the present day, with the same threads and [`Cancel`](crate::Cancel).
    /// Its work and time start from 0. Fails if the memory limit has no room for both floors.
    pub fn try_clone(&self) -> Result<Simulation> {
        self.engine.budget.check(self.whole.bytes_of_copy())?;
        self.clone_within(self.engine.budget.twin())
    }

    pub(crate) fn clone_within(&self, budget: Budget) -> Result<Simulation> {
        let engine = Engine { gpu: self.engine.gpu.as_ref().map(Gpu::afresh), ..self.engine.with_budget(budget) };
        Ok(Simulation::of_floor(self.whole.try_clone(&engine)?, engine))
    }

    /// Goes `days` further.
    pub fn advance(&mut self, days: u64) -> Result<()> {
        self.advance_to(self.day().saturating_add(days))
    }

    /// Goes to `day`, which must not lie before the present one.
    pub fn advance_to(&mut self, day: u64) -> Result<()> {
        self.advance_on_the_way(day, day)
    }

    /// Goes to `day`, but fails early if `last_day` will not fit in memory.
    pub(crate) fn advance_on_the_way(&mut self, day: u64, last_day: u64) -> Result<()> {
        check_not_passed(self.day(), check_day(day)?)?;
        let mut stepped = Ok(());
        while stepped.is_ok() && self.day() < day {
            stepped = step(self, Goal { stop_day: day, last_day }, std::iter::empty(), &mut Vec::new())
                .and_then(|()| self.check_gpu());
        }
        self.make_room_to_look();
        stepped
    }

    /// Goes to the last of `days` and returns the count of each.
    pub fn counts(&mut self, days: &Days) -> Result<Vec<Count>> {
        self.run(days)?.collect(|_, _| Ok(()))
    }

    /// Starts a run through `days`, none of which may lie before the present one.
    pub fn run<'a>(&'a mut self, days: &'a Days) -> Result<Run<'a>> {
        Run::new(self, days)
    }

    pub(crate) fn sweep(&self) -> &Sweep {
        self.whole.sweep()
    }
}
