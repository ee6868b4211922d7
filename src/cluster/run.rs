//! The leader's side of a run: alone while the floor is small, and with all ranks once it is not.

use std::time::Instant;

use super::Cluster;
use super::order::Order;
use crate::days::{Count, Days};
use crate::engine::Engine;
use crate::error::{Error, ErrorKind, Result};
use crate::floor::{Patch, State};
use crate::kernel::Tally;
use crate::simulation::{Checkpoint, Running, Simulation, Size};
use crate::sweep::visit_days;

/// A shared floor goes back to the leader when it is this many times smaller than one that is shared out.
const SHRUNK: u64 = 4;

pub(super) struct Run<'a> {
    pub cluster: &'a mut Cluster,
    pub days: &'a Days,
    pub next_day: Option<u64>,
    pub counts: Vec<Count>,
}

impl Running for Run<'_> {
    fn step(&mut self) -> Result<Option<&[Count]>> {
        let Some(next_day) = self.next_day else { return Ok(None) };
        let started = Instant::now();
        self.counts.clear();
        let stepped = if next_day == self.cluster.day() {
            self.cluster.count().map(|black| self.counts.push(Count { day: next_day, black }))
        } else {
            self.cluster.step(self.days.last(), self.days.starting_at(next_day), &mut self.counts)
        };
        self.cluster.time += started.elapsed();
        stepped?;
        self.next_day = self.days.starting_at(self.cluster.day() + 1).next();
        Ok(Some(&self.counts))
    }

    fn day_and_progress(&self) -> (u64, f64) {
        let Cluster { forecast, size, work, .. } = &*self.cluster;
        (self.cluster.day(), self.next_day.map_or(1.0, |_| forecast.trend(*size).progress(*work, self.days.last())))
    }

    fn save(&mut self, checkpoint: &Checkpoint) -> Result<bool> {
        let (path, history) = checkpoint.path_and_history();
        match &self.cluster.alone {
            _ if self.cluster.is_torn => return Ok(false),
            Some(simulation) => checkpoint.save(simulation.state())?,
            None => self.cluster.member.save_snapshot(path, Some(history))?,
        }
        Ok(true)
    }
}

impl Cluster {
    fn count(&mut self) -> Result<u64> {
        if let Some(simulation) = &self.alone {
            return Ok(simulation.count());
        }
        self.member.order(Order::Count);
        self.member.count()
    }

    fn step(
        &mut self,
        last_day: u64,
        wanted: impl Iterator<Item = u64> + Clone,
        counts: &mut Vec<Count>,
    ) -> Result<()> {
        self.member.cancel.check()?;
        if let Some(rank) = self.member.census.0.iter().position(|entry| entry.is_cancelled) {
            return Err(Error::new(ErrorKind::Cancelled, "the run was cancelled").on_rank(rank));
        }
        if self.member.engine.heed_forecast && !self.alone.as_ref().is_some_and(Simulation::is_at_rest) {
            self.forecast.check(last_day, self.memory_limit, 0)?;
        }
        self.share_out_or_take_back()?;
        let (today, before) = (self.day(), self.size);
        match &mut self.alone {
            Some(simulation) => {
                let (work, swept) = (simulation.cell_updates(), simulation.sweep().swept);
                simulation
                    .step(last_day, last_day, wanted, counts)
                    .map_err(|error| error.on_rank(self.member.team.rank))?;
                self.work += (simulation.cell_updates() - work) as f64;
                self.member.swept += simulation.sweep().swept - swept;
                self.size = simulation.size();
            }
            None => {
                let days = visit_days(self.member.census.side(), last_day - today, &self.member.engine.tuning);
                let (tally, days_after) = (Tally::within(today, days, wanted), last_day - today - days as u64);
                self.member.order(Order::Visit { days, days_after, wanted: tally.wanted_bits() });
                self.member.visit(days, days_after, tally.clone()).inspect_err(|_| self.is_torn = true)?;
                let count =
                    |(index, (day, _))| Count { day: today + day as u64, black: self.member.census.black(index) };
                counts.extend(tally.counts().enumerate().map(count));
                self.size = self.shared_size()?;
                self.work += days as f64 * (before.cells() + self.size.cells()) / 2.0;
            }
        }
        if self.forecast.is_due(self.day()) {
            let black = self.count()?;
            self.forecast.look(self.size, black, self.work);
        }
        Ok(())
    }

    pub(super) fn shared_size(&self) -> Result<Size> {
        self.member.census.size(self.day(), &self.member.engine.budget)
    }

    fn share_out_or_take_back(&mut self) -> Result<()> {
        let (most, has_company) = (self.member.engine.tuning.shared_words, self.member.team.ranks > 1);
        if let Some(simulation) = self
            .alone
            .take_if(|alone| has_company && alone.swept_patches().iter().map(Patch::box_size).sum::<u64>() > most)
        {
            let (rule, day) = (simulation.rule(), simulation.day());
            self.member.hold(simulation.into_state());
            self.member.order(Order::Begin { rule, day });
            self.member.begin(rule, day)?;
        } else if self.alone.is_none() && self.member.census.words() <= most / SHRUNK {
            self.member.order(Order::HandBack);
            self.member.hand_back().inspect_err(|_| self.is_torn = true)?;
            self.go_on_alone();
        }
        Ok(())
    }

    /// The leader holds all tiles.
    pub(super) fn go_on_alone(&mut self) {
        // Only the cluster's own forecast knows of the other ranks' memory.
        let heed_forecast = self.member.engine.heed_forecast && self.member.team.ranks == 1;
        let engine = Engine { heed_forecast, ..self.member.engine.clone() };
        self.alone = Some(Simulation::with_engine(self.member.hold(State::default()), engine));
    }
}
