//! How the leader takes the steps: alone while the floor is small, and with all ranks once it is not.

use std::path::Path;

use super::Cluster;
use super::link::LEADER;
use super::order::Order;
use crate::engine::Engine;
use crate::error::{Error, ErrorKind, Result};
use crate::floor::{Patch, State};
use crate::format::SaveNote;
use crate::format::snapshot::History;
use crate::kernel::MOST_DAYS;
use crate::rule::Rule;
use crate::simulation::{Checkpoint, Meter, Next, Room, Simulation, Stepper};
use crate::sweep::{Footprint, Schedule};

/// A shared floor goes back to the leader when it is this many times smaller than one that is shared out.
const SHRUNK: u64 = 4;

/// Only the leader finds repeats. So before a floor is shared, it keeps it for this share of the time that
/// the whole run would take on all ranks, should the floor never grow.
const TRIAL_SHARE: f64 = 1.0 / 16.0;

/// A trial lasts at most this many cell updates: some seconds, or a minute for small patches.
const LONGEST_TRIAL: f64 = 5e11;

/// In fewer days than this, hardly any repeat is found.
const SHORTEST_TRIAL_DAYS: f64 = 128.0;

/// Who has the floor. Its meter goes with it.
#[derive(Debug)]
pub(super) enum Holder {
    Leader(Box<Simulation>),
    AllRanks(Box<Meter>),
}

impl Holder {
    fn meter(&mut self) -> &mut Meter {
        match self {
            Holder::Leader(simulation) => simulation.meter(),
            Holder::AllRanks(meter) => meter,
        }
    }
}

impl Stepper for Cluster {
    fn engine(&self) -> &Engine {
        &self.rank.engine
    }

    fn rule(&self) -> Rule {
        Cluster::rule(self)
    }

    fn day(&self) -> u64 {
        Cluster::day(self)
    }

    fn meter(&mut self) -> &mut Meter {
        self.holder.meter()
    }

    fn prepare(&mut self, last_day: u64) -> Result<Next> {
        self.rank.cancel.check()?;
        if let Some(rank) = self.rank.census.stripes.iter().position(|stripe| stripe.is_cancelled) {
            // Its flag may have been lowered since.
            self.rank.order(Order::Count);
            self.rank.count()?;
            if self.rank.census.stripes[rank].is_cancelled {
                return Err(Error::new(ErrorKind::Cancelled, "the run was cancelled").on_rank(rank));
            }
        }
        self.share_out_or_take_back(last_day)?;
        match &mut self.holder {
            Holder::Leader(simulation) => simulation.prepare(last_day).map_err(|error| error.on_rank(LEADER)),
            Holder::AllRanks(_) => Ok(match self.rank.census.gpu_width() {
                Some(width) => Next::GpuVisit { width, most_days: u64::MAX },
                None => Next::Visit { side: self.rank.census.side() },
            }),
        }
    }

    fn leap(&mut self, days: u64) {
        match &mut self.holder {
            Holder::Leader(simulation) => simulation.leap(days),
            Holder::AllRanks(_) => unreachable!("parts rest only on the leader"),
        }
    }

    fn visit(&mut self, schedule: &Schedule) -> Result<Vec<u64>> {
        match &mut self.holder {
            Holder::Leader(simulation) => {
                let swept_before = simulation.sweep().swept_cells();
                let visited = simulation.visit(schedule);
                self.rank.swept_cells += simulation.sweep().swept_cells() - swept_before;
                match visited {
                    // All ranks together have more.
                    Err(error) if error.kind() == ErrorKind::Memory && self.rank.team.ranks > 1 => {
                        self.trial_end = Some(0.0);
                        self.share_out()?;
                        // A rank that has no GPU needs a shorter visit.
                        if schedule.days > MOST_DAYS { Err(error) } else { self.visit(schedule) }
                    }
                    visited => visited.map_err(|error| error.on_rank(LEADER)),
                }
            }
            Holder::AllRanks(_) => {
                self.rank.order(Order::Visit(schedule.clone()));
                self.rank.visit(schedule)
            }
        }
    }

    fn tidy(&mut self, split: bool) -> Result<()> {
        match &mut self.holder {
            Holder::Leader(simulation) => simulation.tidy(split),
            Holder::AllRanks(_) if split => {
                self.rank.order(Order::Split);
                self.rank.split()
            }
            Holder::AllRanks(_) => Ok(()),
        }
    }

    fn check_gpu(&mut self) -> Result<()> {
        match &mut self.holder {
            Holder::Leader(simulation) => simulation.check_gpu().map_err(|error| error.on_rank(LEADER)),
            Holder::AllRanks(_) => self.rank.gpu_failure.take().map_or(Ok(()), Err),
        }
    }

    fn footprint(&self) -> Footprint {
        self.alone().map_or(self.rank.census.footprint, Simulation::footprint)
    }

    fn count_swept(&mut self) -> Result<u64> {
        match &mut self.holder {
            Holder::Leader(simulation) => simulation.count_swept(),
            Holder::AllRanks(_) => {
                self.rank.order(Order::Count);
                self.rank.count()
            }
        }
    }

    fn count_resting(&self, day: u64) -> u64 {
        self.alone().map_or(0, |simulation| simulation.count_resting(day))
    }

    fn room(&self) -> Room {
        let swept_bytes = self.alone().map_or(&self.rank.sweep, Simulation::sweep).bytes();
        Room { limit: self.memory_limit, taken: self.rank.engine.budget.reserved() - swept_bytes }
    }

    fn digest(&mut self) -> Result<u128> {
        Cluster::digest(self)
    }

    fn save_floor(&mut self, path: &Path) -> Result<Option<SaveNote>> {
        Cluster::save(self, path)
    }

    fn save_checkpoint(&mut self, checkpoint: &Checkpoint) -> Result<bool> {
        match &mut self.holder {
            Holder::Leader(simulation) => simulation.save_checkpoint(checkpoint),
            Holder::AllRanks(_) if self.rank.is_torn => Ok(false),
            Holder::AllRanks(_) => {
                let write = |path: &Path, history: &History| self.rank.save_snapshot(path, Some(history));
                checkpoint.save_with(self.rank.sweep.day(), write).map(|()| true)
            }
        }
    }
}

impl Cluster {
    fn share_out_or_take_back(&mut self, last_day: u64) -> Result<()> {
        let words =
            self.alone().map_or_else(|| self.rank.census.words(), |alone| Patch::words_of(alone.sweep().patches()));
        let most_words = self.rank.engine.tuning.shared_words;
        if words <= most_words / SHRUNK {
            self.trial_end = None;
        }
        if self.alone().is_some() {
            if self.rank.team.ranks > 1 && words > most_words && !self.is_on_trial(last_day) {
                self.share_out()?;
            }
            return Ok(());
        }
        if words <= most_words / SHRUNK {
            return self.take_back();
        }
        // With its second buffer and a copy of both.
        let fits_leader = self.rank.engine.budget.allows(4 * 8 * words);
        // If the leader has no room after all, the floor stays shared.
        if fits_leader && self.is_on_trial(last_day) && self.take_back().is_err() {
            self.trial_end = Some(0.0);
        }
        Ok(())
    }

    /// Whether a large floor should be the leader's for now, in case it repeats.
    fn is_on_trial(&mut self, last_day: u64) -> bool {
        let cells = self.footprint().cells;
        let work = self.meter().work;
        let length =
            (cells * (last_day - self.day()) as f64 / self.rank.team.ranks as f64 * TRIAL_SHARE).min(LONGEST_TRIAL);
        if self.trial_end.is_none() && length >= SHORTEST_TRIAL_DAYS * cells {
            self.trial_end = Some(work + length);
        }
        self.trial_end.is_some_and(|end| work < end)
    }

    fn take_back(&mut self) -> Result<()> {
        self.rank.order(Order::HandBack);
        self.rank.hand_back()?;
        self.go_on_alone();
        Ok(())
    }

    fn share_out(&mut self) -> Result<()> {
        let Holder::Leader(simulation) = &mut self.holder else { return Ok(()) };
        let rule = simulation.rule();
        let day = simulation.day();
        let floor = simulation.take_floor().map_err(|error| error.on_rank(LEADER))?;
        self.rank.hold(State { floor, rule, day });
        self.pass_to(Holder::AllRanks(Box::default()));
        self.rank.order(Order::Begin { rule, day });
        self.rank.begin(rule, day)
    }

    /// The leader's stripe has all tiles.
    pub(super) fn go_on_alone(&mut self) {
        let state = self.rank.hold(State::default());
        self.pass_to(Holder::Leader(Box::new(Simulation::with_engine(state, self.rank.engine.clone()))));
    }

    pub(super) fn pass_to(&mut self, mut holder: Holder) {
        std::mem::swap(holder.meter(), self.holder.meter());
        self.holder = holder;
    }
}
