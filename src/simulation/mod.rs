//! Advances a floor to a day.

mod checkpoint;
mod estimate;
mod forecast;
mod growth;
mod lock;
mod repeat;
mod report;
mod run;
mod step;
#[cfg(test)]
mod tests;

use std::sync::OnceLock;
use std::time::Duration;

use crate::days::{Count, Days, check_day};
use crate::engine::{Engine, Options};
use crate::error::{Error, Result};
use crate::floor::{Floor, Patch, State};
use crate::geometry::Hex;
use crate::kernel::{Kernel, Logic};
use crate::rule::Rule;
use crate::runtime::BudgetVec;
use crate::sweep::Sweep;
pub use checkpoint::Checkpoint;
pub use estimate::{Cost, Estimate, Outlook};
pub(crate) use forecast::Forecast;
pub(crate) use growth::Size;
pub use repeat::{Parts, Repeat};
use repeat::{Rest, Watches};
pub use report::Listener;
pub(crate) use report::Running;
pub use run::Run;
pub(crate) use step::DAYS_BETWEEN_SPLITS;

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
    /// The parts that change. Between runs, its last `shown_patches` are today's tiles of the `rest`.
    sweep: Sweep,
    rest: Rest,
    shown_patches: usize,
    /// All tiles, if someone asks for them while those of the rest are not shown.
    whole: OnceLock<State>,
    logic: Logic,
    engine: Engine,
    watches: Watches,
    /// Why there could be no copy of a part that seems to repeat.
    unconfirmed_repeat: Option<Error>,
    forecast: Forecast,
    next_split_day: u64,
    has_stepped: bool,
    has_reached_a_last_day: bool,
    days_swept: u64,
    /// Cell updates so far.
    work: f64,
    time: Duration,
}

impl Simulation {
    /// Starts from a [`State`], or from a [`Floor`] on day 0 under the default rule.
    /// [`Options::rule`], if set, replaces the rule. Fails if the CPU lacks the chosen kernel.
    pub fn new(start: impl Into<State>, options: &Options) -> Result<Simulation> {
        let mut state: State = start.into();
        let engine = Engine::new(options)?;
        state.floor.charge_to(&engine.budget);
        check_day(state.day)?;
        let rule = options.rule.unwrap_or(state.rule);
        Ok(Simulation::with_engine(state.under(rule, &engine.budget)?, engine))
    }

    pub(crate) fn with_engine(mut state: State, engine: Engine) -> Simulation {
        state.floor.charge_to(&engine.budget);
        Simulation {
            logic: Logic::of(state.rule),
            rest: Rest::default(),
            shown_patches: 0,
            whole: OnceLock::new(),
            watches: Watches::default(),
            unconfirmed_repeat: None,
            forecast: Forecast::new(Size::of(state.day, state.floor.patches().iter().map(Patch::extent)), state.rule),
            next_split_day: state.day + DAYS_BETWEEN_SPLITS,
            has_stepped: false,
            has_reached_a_last_day: false,
            days_swept: 0,
            work: 0.0,
            time: Duration::ZERO,
            sweep: Sweep::new(state),
            engine,
        }
    }

    /// The floor with its rule and day. In the middle of a [`Run`], while some parts of the floor
    /// repeat, this has to put a copy together.
    pub fn state(&self) -> &State {
        if self.is_whole() { self.sweep.state() } else { self.whole.get_or_init(|| self.whole_copy()) }
    }

    fn is_whole(&self) -> bool {
        self.rest.is_empty() || self.shown_patches > 0
    }

    pub(crate) fn rule(&self) -> Rule {
        self.sweep.state().rule
    }

    /// Ends the simulation and keeps its floor.
    pub fn into_state(mut self) -> State {
        if self.show_rest().is_ok() { self.sweep.into_state() } else { self.whole_copy() }
    }

    /// The floor on the present day.
    pub fn floor(&self) -> &Floor {
        &self.state().floor
    }

    /// The present day.
    pub fn day(&self) -> u64 {
        self.sweep.state().day
    }

    /// How many tiles are black on the present day.
    pub fn count(&self) -> u64 {
        self.sweep.state().floor.count_on(&self.engine)
            + if self.is_whole() { 0 } else { self.rest.count_on(self.day()) }
    }

    /// The work so far: the area of the black tiles' bounding hexagon, summed over the simulated
    /// days. The area is measured at least every 64 days and interpolated. Groups that lie far apart
    /// each have their own hexagon, and parts that are known to repeat count for nothing.
    pub fn cell_updates(&self) -> u64 {
        self.work as u64
    }

    /// The time that [`Run`]s have taken so far, without what callers and listeners did in between.
    pub fn run_time(&self) -> Duration {
        self.time
    }

    /// The kernel in use; never [`Kernel::Auto`].
    pub fn kernel(&self) -> Kernel {
        self.engine.kernel
    }

    /// The most threads that have worked at once: 1 until the floor is large enough to share.
    pub fn threads(&self) -> usize {
        self.engine.pool.threads_used()
    }

    /// Turns `tile` over on the present day, within the memory limit. A repeat that was seen, and
    /// the growth that was measured, no longer hold.
    pub fn flip(&mut self, tile: Hex) -> Result<()> {
        self.show_rest()?;
        (self.rest, self.shown_patches, self.whole, self.has_stepped) = Default::default();
        (self.forecast, self.unconfirmed_repeat) = (Forecast::new(self.size(), self.rule()), None);
        self.watches = Watches::default();
        let tile = self.rule().torus().map_or(tile, |torus| torus.wrap(tile));
        self.sweep.change_floor(|floor| floor.flip_on(tile, &self.engine))
    }

    /// A second simulation from the present day, with the same threads and [`Cancel`](crate::Cancel).
    /// Its work and time start from 0. Fails if the memory limit has no room for both floors.
    pub fn try_clone(&self) -> Result<Simulation> {
        let floor = Floor::copy_of(self.sweep.patches(), &self.engine)?;
        let engine = self.engine.with_budget(self.engine.budget.twin());
        let clone = Simulation::with_engine(State::new(floor, self.rule(), self.day()), engine);
        Ok(Simulation {
            rest: self.rest.clone(),
            shown_patches: self.shown_patches,
            has_stepped: self.has_stepped,
            ..clone
        })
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
        self.sweep.state().check_not_passed(check_day(day)?)?;
        while self.day() < day {
            self.step(day, last_day, std::iter::empty(), &mut Vec::new())?;
        }
        Ok(())
    }

    /// Goes to the last of `days` and returns the count of each.
    pub fn counts(&mut self, days: &Days) -> Result<Vec<Count>> {
        self.counts_with(days, |_| {})
    }

    /// Shows the run to `progress` after each step.
    pub(crate) fn counts_with(&mut self, days: &Days, progress: impl Fn(&Run<'_>)) -> Result<Vec<Count>> {
        let mut all = BudgetVec::new(&self.engine.budget);
        all.make_exact_room_for("keeping a count for each day", days.count() as u64)?;
        let mut run = self.run(days)?;
        while let Some(counts) = run.step()? {
            all.extend(counts.iter().copied())?;
            progress(&run);
        }
        Ok(all.into_vec())
    }

    /// Starts a run through `days`, none of which may lie before the present one.
    pub fn run<'a>(&'a mut self, days: &'a Days) -> Result<Run<'a>> {
        self.sweep.state().check_not_passed(days.first())?;
        Ok(Run::new(self, days, days.first()))
    }

    #[cfg(feature = "render")]
    pub(crate) fn engine(&self) -> &Engine {
        &self.engine
    }

    pub(crate) fn sweep(&self) -> &Sweep {
        &self.sweep
    }

    /// That of the tiles that are swept.
    pub(crate) fn size(&self) -> Size {
        Size::of(self.day(), self.swept_patches().iter().map(Patch::extent))
    }

    fn area(&self) -> f64 {
        self.swept_patches().iter().map(|patch| patch.extent().area() as u64 as f64).sum()
    }
}
