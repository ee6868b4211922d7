//! Advances a floor to a day.

mod checkpoint;
mod estimate;
mod flips;
mod forecast;
mod load;
mod lock;
mod meter;
mod present;
mod repeat;
mod report;
mod run;
mod sharing;
mod step;
mod stint;
#[cfg(test)]
mod tests;

use std::time::Duration;

use crate::backends::{ChosenDevice, Distributed, choose_device};
use crate::error::Result;
use crate::geometry::Hex;
use crate::rule::Rule;
use crate::stencil::engine::Engine;
use crate::stencil::floor::State;
use crate::stencil::kernel::Kernel;
use crate::stencil::sweep::Sweep;
use crate::support::days::{Count, Days, check_day};
use crate::support::options::Options;
use crate::support::system::cpus;
pub use checkpoint::Checkpoint;
pub use estimate::{Cost, Estimate, Outlook};
use flips::PendingFlips;
use meter::Meter;
pub use present::Present;
pub use repeat::{Parts, Repeat};
use repeat::{PeriodSearch, PeriodicParts};
pub use report::{Event, Listener};
pub use run::Run;

/// Takes a floor through the days, in this process or over the ranks of a [`cluster`](crate::cluster).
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
    /// Every black tile is held once: here, in `periodic`, or by the `cluster`.
    sweep: Sweep,
    cluster: Option<Box<dyn Distributed>>,
    device: ChosenDevice,
    periodic: PeriodicParts,
    period_search: PeriodSearch,
    /// While any flips are pending, all tiles are in `sweep`.
    flips: PendingFlips,
    meter: Meter,
    /// The CPU time that the process had taken before the simulation was made.
    cpu_time_before: Duration,
    /// An earlier floor of this run, if it [was kept](Simulation::keep_start).
    start: Option<State>,
    /// The rule of the options, for floors that are loaded later.
    given_rule: Option<Rule>,
    engine: Engine,
}

impl Simulation {
    /// Starts from a [`State`], or from a [`Floor`](crate::Floor) on day 0 under the default rule.
    /// [`Options::rule`], if set, replaces the rule. Fails if the machine lacks the chosen kernel.
    pub fn new(start: impl Into<State>, options: &Options) -> Result<Simulation> {
        let mut state: State = start.into();
        let engine = Engine { cancel: options.cancel.with_time_limit(options.time_limit), ..Engine::new(options)? };
        let device = choose_device(options, 0)?;
        state.floor.charge_to(&engine.budget);
        check_day(state.day)?;
        let rule = options.rule.unwrap_or(state.rule);
        let state = state.under(rule, &engine.budget)?;
        Ok(Simulation {
            given_rule: options.rule,
            cpu_time_before: cpus::time_spent(),
            ..Simulation::on_device(state, engine, device)
        })
    }

    /// A simulation on the CPU alone.
    pub(crate) fn with_engine(state: State, engine: Engine) -> Simulation {
        Simulation::on_device(state, engine, None)
    }

    /// Another simulation with the same threads, memory limit and GPU.
    #[cfg(feature = "render")]
    pub(crate) fn sibling(&self, state: State) -> Simulation {
        Simulation::on_device(state, self.engine.clone(), self.device.clone())
    }

    pub(crate) fn on_device(mut state: State, engine: Engine, device: ChosenDevice) -> Simulation {
        state.floor.charge_to(&engine.budget);
        let sweep = Sweep::new(state).with_accelerator(device.as_ref().map(|device| device.accelerator()));
        Simulation {
            periodic: PeriodicParts::default(),
            period_search: PeriodSearch::default(),
            flips: PendingFlips::new(&engine.budget),
            meter: Meter::new(sweep.footprint(&engine), sweep.rule()),
            cpu_time_before: Duration::ZERO,
            start: None,
            given_rule: None,
            sweep,
            cluster: None,
            device,
            engine,
        }
    }

    /// Forgets all that was learnt about the floor, after a caller has changed or replaced it. All tiles must be in the
    /// sweep.
    fn start_afresh(&mut self) {
        self.periodic = PeriodicParts::default();
        self.period_search = PeriodSearch::default();
        self.flips = PendingFlips::new(&self.engine.budget);
        self.start = None;
        self.meter.restart(self.footprint(), self.rule());
    }

    /// Before a step or a look: fails unless there is a whole floor, and makes the flips that wait.
    fn settle(&mut self) -> Result<()> {
        if let Some(cluster) = &self.cluster {
            cluster.shared()?;
        }
        if self.flips.is_empty() {
            return Ok(());
        }
        let sweep = &mut self.sweep;
        let mut floor = sweep.take_floor();
        let flipped = self.flips.apply_to(&mut floor, &self.engine.uncancelled());
        sweep.add(floor.into_patches());
        flipped.map(|()| self.start_afresh())
    }

    /// Brings all tiles into this process's sweep.
    fn wake_all(&mut self) -> Result<()> {
        self.take_back()?;
        self.catch_up()?;
        self.sweep.add(std::mem::take(&mut self.periodic).into_patches());
        self.period_search = PeriodSearch::default();
        Ok(())
    }

    /// Ends the simulation and keeps its floor, without a copy. It can fail as a [look](Present) can.
    pub fn into_state(mut self) -> Result<State> {
        self.settle()?;
        self.wake_all()?;
        Ok(State::new(self.sweep.take_floor(), self.rule(), self.day()))
    }

    /// The rule that the floor follows.
    pub fn rule(&self) -> Rule {
        self.sweep.rule()
    }

    /// The present day.
    pub fn day(&self) -> u64 {
        self.sweep.day()
    }

    /// How many tiles are black on the present day.
    pub fn count(&self) -> u64 {
        let unflipped = self.count_active() + self.periodic.count_on(self.day());
        unflipped.saturating_add_signed(self.flips.change_of_count(&self.sweep))
    }

    /// The work so far: the area of the black tiles' bounding hexagon, summed over the simulated
    /// days. The area is measured after every step and interpolated. Groups that lie far apart
    /// each have their own hexagon, and parts that are known to repeat count for nothing.
    pub fn cell_updates(&self) -> u64 {
        self.meter.work as u64
    }

    /// The time that simulating has taken so far, without what callers and listeners did in between.
    pub fn run_time(&self) -> Duration {
        self.meter.time
    }

    /// The kernel in use; never [`Kernel::Auto`].
    pub fn kernel(&self) -> Kernel {
        self.engine.kernel
    }

    /// The most threads of this process that have worked at once: 1 until the floor is large enough to share.
    pub fn threads(&self) -> usize {
        self.engine.pool.threads_used()
    }

    /// Sets [`Options::time_limit`] anew, counted from now.
    pub fn set_time_limit(&mut self, limit: Option<Duration>) {
        self.engine.cancel = self.engine.cancel.with_time_limit(limit);
    }

    /// Turns `tile` over on the present day. A repeat that was seen, and the growth that was measured, no longer hold.
    /// If the floor cannot grow to hold the tile, the next step or look fails.
    pub fn flip(&mut self, tile: Hex) -> Result<()> {
        let tile = self.rule().torus().map_or(tile, |torus| torus.wrap(tile));
        let tile = Hex::checked(tile.q, tile.r)?;
        if self.flips.is_empty() {
            self.settle()?;
            self.wake_all()?;
        }
        self.flips.add(tile)
    }

    /// Goes `days` further.
    pub fn advance(&mut self, days: u64) -> Result<()> {
        self.advance_to(self.day().saturating_add(days))
    }

    /// Goes to `day`, which must not lie before the present one.
    pub fn advance_to(&mut self, day: u64) -> Result<()> {
        Run::to(self, day, day)?.finish()
    }

    /// Goes to the last of `days` and returns the count of each.
    pub fn counts(&mut self, days: &Days) -> Result<Vec<Count>> {
        self.run(days)?.collect()
    }

    /// Starts a run through `days`, none of which may lie before the present one.
    pub fn run<'a>(&'a mut self, days: &'a Days) -> Result<Run<'a>> {
        Run::through(self, days, days.first())
    }

    #[cfg(feature = "render")]
    pub(crate) fn engine(&self) -> &Engine {
        &self.engine
    }
}
