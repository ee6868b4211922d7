//! Where a simulation's tiles lie: in its own sweep, or with the ranks of an MPI job.

use super::Simulation;
use crate::backends::{self, Demand, JoinedJob, Placement, RankStats, SharedFloor};
use crate::error::{Error, Result};
use crate::stencil::floor::{Floor, Patch, State};
use crate::stencil::sweep::{Footprint, Schedule};
use crate::support::options::Options;

impl Simulation {
    /// Starts MPI, which a process can do once, with a white floor; see [`cluster`](crate::cluster). All ranks must
    /// have this version of hexfloor and the same `arguments`, which may be anything that says what the job is. The
    /// thread that has called this must be the one to drop the simulation.
    ///
    /// [`Options::threads`] is for each rank, and [`Options::memory_limit`] for each machine. The
    /// ranks on a machine share its cores, its GPUs and that memory.
    pub fn join(arguments: &[u8], options: &Options) -> Result<Option<Simulation>> {
        Ok(backends::join(arguments, options)?.map(|joined| Simulation::of_job(joined, options)))
    }

    pub(crate) fn of_job(JoinedJob { cluster, engine, device }: JoinedJob, options: &Options) -> Simulation {
        let alone = Simulation::on_device(State::default(), engine, device);
        Simulation { cluster: Some(cluster), given_rule: options.rule, ..alone }
    }

    /// What each rank has done. Without a [job](Simulation::join), this process is the only one.
    pub fn ranks(&self) -> Vec<RankStats> {
        let alone = || vec![RankStats::here(0.0, &self.device, &self.engine)];
        let mut ranks = self.cluster.as_ref().map_or_else(alone, |cluster| cluster.stats());
        ranks[0].swept_cells += self.sweep.swept_cells() as u64;
        ranks
    }

    /// The floor, while the ranks of a job share it. This process's sweep is then white, and keeps only the day.
    pub(crate) fn shared(&self) -> Option<&dyn SharedFloor> {
        self.cluster.as_ref()?.shared().ok()?
    }

    pub(super) fn shared_mut(&mut self) -> Option<&mut dyn SharedFloor> {
        self.cluster.as_mut()?.shared_mut()
    }

    /// The size of the tiles that are swept, which leaves out the periodic parts.
    pub(super) fn footprint(&self) -> Footprint {
        self.shared().map_or_else(|| self.sweep.footprint(&self.engine), SharedFloor::footprint)
    }

    /// The black tiles outside the periodic parts.
    pub(super) fn count_active(&self) -> u64 {
        self.shared().map_or_else(|| Patch::count_all(self.sweep.patches(), &self.engine), SharedFloor::count)
    }

    /// Takes the tiles through one step, wherever they lie. Returns the count of each counted day.
    pub(super) fn advance_tiles(&mut self, schedule: &Schedule) -> Result<Vec<u64>> {
        let Some(cluster) = &mut self.cluster else { return self.sweep.advance(schedule, &self.engine) };
        match cluster.shared_mut() {
            Some(shared) => shared.advance(schedule).inspect(|_| self.sweep.skip(schedule.days as u64)),
            None => self.sweep.advance(schedule, &self.engine.uncancelled()).map_err(|error| self.name_rank(error)),
        }
    }

    /// Fails, once, if a GPU failed in the last step. The floor is whole all the same.
    pub(super) fn check_last_step(&mut self) -> Result<()> {
        self.shared_mut().map_or(Ok(()), SharedFloor::check)?;
        self.sweep.check().map_err(|error| self.name_rank(error))
    }

    /// In a job, every error says which rank it came from.
    fn name_rank(&self, error: Error) -> Error {
        if self.cluster.is_some() { error.on_rank(0) } else { error }
    }

    /// Lets a job decide where the floor should lie for the next step. Returns whether it has been shared out.
    pub(super) fn place_floor(&mut self, last_day: u64, is_out_of_memory: bool) -> Result<bool> {
        if self.cluster.is_none() {
            return Ok(false);
        }
        let demand = Demand {
            local_words: Patch::words_of(self.sweep.patches()),
            cells: self.footprint().cells,
            days_left: last_day - self.day(),
            work: self.meter.work,
            work_at_restart: self.meter.work_at_restart,
            is_out_of_memory,
        };
        match self.cluster.as_mut().map_or(Ok(Placement::Unchanged), |cluster| cluster.place(demand))? {
            Placement::Unchanged => Ok(false),
            Placement::TakenBack(state) => {
                self.sweep.replace(state);
                Ok(false)
            }
            Placement::ShareOut => {
                self.wake_all().map_err(|error| self.name_rank(error))?;
                let state = self.sweep.replace(State::new(Floor::new(), self.rule(), self.day()));
                self.cluster.as_mut().map_or(Ok(()), |cluster| cluster.share_out(state)).map(|()| true)
            }
        }
    }

    /// Brings all tiles to this process.
    pub(super) fn take_back(&mut self) -> Result<()> {
        if let Some(state) = self.shared_mut().map(SharedFloor::take_back).transpose()? {
            self.sweep.replace(state);
        }
        Ok(())
    }
}
