//! One floor over the ranks of an MPI job.

mod census;
mod cuts;
pub(crate) mod launch;
mod link;
mod load;
mod machine;
mod message;
#[cfg(feature = "mpi")]
mod mpi;
mod order;
mod pages;
mod parcel;
mod rank;
mod read;
mod save;
mod step;
mod team;
#[cfg(test)]
mod tests;

use std::io::Read;
use std::path::Path;
use std::time::Duration;

use crate::days::Days;
use crate::engine::{Engine, Options, Tuning};
use crate::error::{Error, ErrorKind, Result};
use crate::floor::{Floor, Sink, Stream};
use crate::format::snapshot::{History, PlainSnapshot};
use crate::format::{self, LoadNote, Preface, SaveNote, Saved};
use crate::geometry::Extent;
use crate::gpu::GpuStats;
use crate::rule::Rule;
use crate::runtime::prepare_for_threads;
use crate::simulation::{self, Checkpoint, Listener, Simulation, Stepper};
use crate::sweep::Footprint;
use link::Link;
use machine::Share;
use order::Order;
use rank::Rank;
pub use rank::RankStats;
use step::Holder;
use team::Team;

/// A floor whose rows are shared among all ranks, as rank 0 sees it.
///
/// An error on any rank is returned here, and names that rank. After one in loading, the ranks no longer hold
/// a whole floor, and it can be neither run nor saved.
pub struct Cluster {
    rank: Rank,
    holder: Holder,
    /// The work at which the leader stops looking for a repeat in a large floor, once it has begun to.
    trial_end: Option<f64>,
    /// The one of the options.
    rule: Option<Rule>,
    /// The limit of all ranks together, if each has as much as the least.
    memory_limit: u64,
    unused_cpus: usize,
}

impl Cluster {
    /// Starts MPI, which a process can do once. All ranks must have this version of hexfloor and
    /// the same `arguments`, which may be anything that says what the job is.
    ///
    /// [`Options::threads`] is for each rank, and [`Options::memory_limit`] for each machine. The
    /// ranks on a machine share its cores, its GPUs and that memory.
    pub fn join(arguments: &[u8], options: &Options) -> Result<Option<Cluster>> {
        prepare_for_threads();
        let link = link::connect()?;
        launch::Launch::check_ranks(link.ranks())?;
        Cluster::over(link, arguments, options, Tuning::default())
    }

    fn over(link: Box<dyn Link>, arguments: &[u8], options: &Options, tuning: Tuning) -> Result<Option<Cluster>> {
        let team = Team::new(link);
        let started = machine::check_same(&team, arguments).and_then(|()| {
            let Share { options, place, unused_cpus } = machine::share(&team, options);
            let cancel = options.cancel.with_time_limit(options.time_limit);
            Ok((Engine { tuning, cancel, ..team.agree(Engine::in_place(&options, place))? }, unused_cpus))
        });
        let (engine, unused_cpus) = match started {
            Err(_) if !team.is_leader() => return Ok(None),
            started => started?,
        };
        let least = team.gather(&engine.budget.limit()).into_iter().min().unwrap_or(0);
        let memory_limit = least.saturating_mul(team.ranks as u64);
        let rank = Rank::new(team, engine);
        if !rank.team.is_leader() {
            rank.follow();
            return Ok(None);
        }
        let holder = Holder::AllRanks(Box::default());
        let mut cluster = Cluster { rank, holder, trial_end: None, rule: options.rule, memory_limit, unused_cpus };
        cluster.go_on_alone();
        Ok(Some(cluster))
    }

    /// The CPUs, over all machines, that the job could use if its ranks were not bound to others.
    pub fn unused_cpus(&self) -> usize {
        self.unused_cpus
    }

    /// As [`State::load`](crate::State::load). Only rank 0 needs the file, and it holds little of it at a
    /// time. Of a large snapshot that is not packed, each rank reads its own part, if all can see it.
    pub fn load(&mut self, path: impl AsRef<Path>) -> Result<Vec<LoadNote>> {
        let path = path.as_ref();
        let rule = self.rule;
        if self.read_in_sections(path, rule, false)?.is_some() {
            return Ok(Vec::new());
        }
        self.load_with(|sink, engine| format::read_file(path, rule, sink, engine))
    }

    /// As [`Cluster::load`], from a stream.
    pub fn read(&mut self, reader: impl Read + Send) -> Result<Vec<LoadNote>> {
        let rule = self.rule;
        self.load_with(|sink, engine| format::read_stream(reader, rule, sink, engine))
    }

    /// `None` if the file has to stream through the leader.
    fn read_in_sections(
        &mut self,
        path: &Path,
        rule: Option<Rule>,
        keeps_history: bool,
    ) -> Result<Option<PlainSnapshot>> {
        let Some(file) = PlainSnapshot::open(path, keeps_history, &self.rank.engine.budget) else { return Ok(None) };
        let rule = rule.unwrap_or(file.head.rule);
        let is_large = (file.body.end - file.body.start) / 8 > self.rank.engine.tuning.parcel_words as u64;
        if self.rank.team.ranks == 1 || !is_large || rule.torus() != file.head.rule.torus() {
            return Ok(None);
        }
        self.forget_floor();
        if !self.rank.read_in_sections(path, &file, rule).map_err(|error| error.in_file(path))? {
            return Ok(None);
        }
        self.restart_meter();
        Ok(Some(file))
    }

    fn forget_floor(&mut self) {
        self.pass_to(Holder::AllRanks(Box::default()));
        self.trial_end = None;
    }

    fn restart_meter(&mut self) {
        let footprint = self.footprint();
        let rule = self.rule();
        self.meter().restart(footprint, rule);
    }

    fn load_with(
        &mut self,
        read: impl FnOnce(&mut dyn Sink, &Engine) -> Result<Preface> + Send,
    ) -> Result<Vec<LoadNote>> {
        self.forget_floor();
        let (Preface { mut notes, .. }, is_shared) = self.rank.load_with(read)?;
        if !is_shared {
            self.go_on_alone();
        }
        self.restart_meter();
        notes.extend(self.extent().is_none().then_some(LoadNote::NoBlackTiles));
        Ok(notes)
    }

    /// As [`Checkpoint::open`], for the run from the present floor. If the file exists, its floor takes
    /// that one's place. Fails if not all ranks can write to its folder.
    pub fn open_checkpoint(&mut self, path: impl AsRef<Path>, days: &Days) -> Result<Checkpoint> {
        let path = path.as_ref();
        let engine = self.rank.engine.clone();
        let checkpoint = Checkpoint::open_for(path, self, self.rule(), days, &engine)?;
        // Only now that the checkpoint is locked, as this replaces the hidden file of a save.
        self.rank.check_shared(path)?;
        Ok(checkpoint)
    }

    /// As [`Simulation::report`].
    pub fn report(
        &mut self,
        days: &Days,
        checkpoint: Option<&mut Checkpoint>,
        listener: &mut impl Listener,
    ) -> Result<()> {
        self.check_whole()?;
        simulation::report(self, days, checkpoint, listener)
    }

    /// As [`State::check_save`](crate::State::check_save). For a `.hexf` that is not packed, all ranks must share
    /// its folder.
    pub fn check_save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        format::check_save(self.rule(), path)?;
        if format::is_plain_snapshot(path) { self.rank.check_shared(path) } else { Ok(()) }
    }

    /// As [`State::save`](crate::State::save). Each rank writes its stripe of a `.hexf`; all else streams
    /// through rank 0.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<Option<SaveNote>> {
        let path = path.as_ref();
        let floor = self.stream()?;
        if self.alone().is_none() && format::is_plain_snapshot(path) {
            return self.rank.save_snapshot(path, None).map(|()| None);
        }
        Saved { floor, rule: self.rule(), day: self.day() }
            .save(path, &self.rank.engine)
            .map_err(|error| error.in_file(path))
    }

    /// As [`State::digest`](crate::State::digest). All tiles stream through rank 0 for it.
    pub fn digest(&self) -> Result<u128> {
        self.stream()?.digest(self.day(), &self.rank.engine)
    }

    fn check_whole(&self) -> Result<()> {
        if self.rank.is_torn {
            return Err(Error::new(ErrorKind::Argument, "an earlier error has left the ranks without a whole floor"));
        }
        Ok(())
    }

    fn stream(&self) -> Result<&dyn Stream> {
        self.check_whole()?;
        match self.alone() {
            Some(simulation) => Ok(simulation.try_floor()?),
            None => Ok(&self.rank),
        }
    }

    /// The present day.
    pub fn day(&self) -> u64 {
        self.alone().map_or(self.rank.sweep.day(), Simulation::day)
    }

    /// The rule that the floor follows.
    pub fn rule(&self) -> Rule {
        self.alone().map_or(self.rank.sweep.rule(), Simulation::rule)
    }

    /// The hexagon around the black tiles, if there are any.
    pub fn extent(&self) -> Option<Extent> {
        self.check_whole().ok()?;
        self.alone().map_or_else(|| self.rank.census.extent(), |simulation| simulation.floor().extent())
    }

    /// The simulation that rank 0 runs by itself, while the floor is too small to share. Only that
    /// looks for repeats.
    pub fn alone(&self) -> Option<&Simulation> {
        match &self.holder {
            Holder::Leader(simulation) => Some(simulation),
            Holder::AllRanks(_) => None,
        }
    }

    /// As [`Simulation::cell_updates`], for all ranks.
    pub fn cell_updates(&self) -> u64 {
        match &self.holder {
            Holder::Leader(simulation) => simulation.cell_updates(),
            Holder::AllRanks(meter) => meter.work as u64,
        }
    }

    /// As [`Simulation::run_time`].
    pub fn run_time(&self) -> Duration {
        match &self.holder {
            Holder::Leader(simulation) => simulation.run_time(),
            Holder::AllRanks(meter) => meter.time,
        }
    }

    /// Asks each rank what it has done.
    pub fn ranks(&self) -> Vec<RankStats> {
        self.rank.order(Order::Report);
        self.rank.report()
    }

    /// Asks each rank what its GPU has done, if it has one.
    pub fn gpus(&self) -> Vec<Option<GpuStats>> {
        self.rank.order(Order::ReportGpu);
        self.rank.report_gpu()
    }
}

impl simulation::Resumable for Cluster {
    fn rule(&self) -> Rule {
        Cluster::rule(self)
    }

    fn footprint(&self) -> Footprint {
        Stepper::footprint(self)
    }

    fn digest(&self, _: &Engine) -> Result<u128> {
        Cluster::digest(self)
    }

    fn load(&mut self, path: &Path, _: &Engine) -> Result<Option<History>> {
        if let Some(file) = self.read_in_sections(path, None, true)? {
            return Ok(file.head.history);
        }
        let mut history = None;
        self.load_with(|sink, engine| {
            let preface;
            (preface, history) = format::read_checkpoint(path, sink, engine)?;
            Ok(preface)
        })?;
        Ok(history)
    }
}

impl Stream for Rank {
    fn extent(&self) -> Option<Extent> {
        self.census.extent()
    }

    fn for_each(&self, take: &mut dyn FnMut(&Floor) -> Result<()>) -> Result<()> {
        self.order(Order::Stream);
        self.stream(take)
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        // A panic may have come in the middle of an order.
        if !std::thread::panicking() {
            self.rank.order(Order::Stop);
        }
    }
}

impl std::fmt::Debug for Cluster {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Cluster").field("ranks", &self.rank.team.ranks).field("day", &self.day()).finish()
    }
}
