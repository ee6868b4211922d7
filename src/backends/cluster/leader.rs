//! The floor of all ranks, as rank 0 commands it.

use std::path::Path;
use std::sync::Mutex;

use super::launch::Launch;
use super::link::{LEADER, Link};
use super::machine::{self, Share};
use super::mpi;
use super::order::Order;
use super::rank::Rank;
use super::stats::RankStats;
use super::team::Team;
use crate::error::{Error, ErrorKind, Result};
use crate::format::Metadata;
use crate::format::snapshot::{Head, History, PlainSnapshot};
use crate::geometry::Extent;
use crate::rule::Rule;
use crate::stencil::engine::Engine;
use crate::stencil::floor::{Floor, Patch, Sink, State, Stream};
use crate::stencil::sweep::{Breadth, Footprint, Schedule, Sweep};
use crate::stencil::tuning::Tuning;
use crate::support::memory::prepare_for_threads;
use crate::support::options::Options;
use crate::support::threads::lock;

/// The floor is either shared among all ranks, or lies in the leader's own sweep alone.
pub(crate) struct Leader {
    pub(super) rank: Rank,
    is_shared: bool,
    /// The limit of all ranks together, if each has as much as the least.
    pub memory_limit: u64,
    /// The CPUs, over all machines, that the job could use if its ranks were not bound to others.
    pub unused_cpus: usize,
    /// Held during an order that two threads could give at once.
    turn: Mutex<()>,
}

impl Leader {
    /// On all ranks but the first, it returns only when the leader is dropped, and with nothing.
    pub fn join(arguments: &[u8], options: &Options) -> Result<Option<Leader>> {
        prepare_for_threads();
        let link = mpi::connect()?;
        Launch::check_ranks(link.ranks())?;
        Leader::over(link, arguments, options, Tuning::default())
    }

    pub(super) fn over(
        link: Box<dyn Link>,
        arguments: &[u8],
        options: &Options,
        tuning: Tuning,
    ) -> Result<Option<Leader>> {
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
        Ok(Some(Leader { rank, is_shared: false, memory_limit, unused_cpus, turn: Mutex::default() }))
    }

    /// The leader's own.
    pub fn engine(&self) -> Engine {
        self.rank.cancellable_engine()
    }

    pub fn ranks(&self) -> usize {
        self.rank.team.ranks
    }

    pub fn is_shared(&self) -> bool {
        self.is_shared
    }

    pub fn sweep(&self) -> &Sweep {
        &self.rank.sweep
    }

    pub fn sweep_mut(&mut self) -> &mut Sweep {
        &mut self.rank.sweep
    }

    /// For an error in the leader's own work.
    pub fn blame(error: Error) -> Error {
        error.on_rank(LEADER)
    }

    /// Lets `read` fill a sink with a new floor. It holds little of that at a time.
    pub fn load(&mut self, read: impl FnOnce(&mut dyn Sink) -> Result<Metadata> + Send) -> Result<Metadata> {
        let metadata;
        (metadata, self.is_shared) = self.rank.load_from(read)?;
        Ok(metadata)
    }

    /// Lets each rank read its own part of a large snapshot that is not packed, if all can see it. `None` if the
    /// file has to go through [`Leader::load`].
    pub fn load_in_sections(&mut self, path: &Path, rule: Option<Rule>, engine: &Engine) -> Result<Option<Head>> {
        let Some(file) = PlainSnapshot::open(path, engine) else { return Ok(None) };
        let rule = rule.unwrap_or(file.head.rule);
        let is_large = (file.body.end - file.body.start) / 8 > engine.tuning.parcel_words as u64;
        if self.ranks() == 1 || !is_large || rule.torus() != file.head.rule.torus() {
            return Ok(None);
        }
        self.is_shared = self.rank.read_in_sections(path, &file, rule).map_err(|error| error.in_file(path))?;
        Ok(self.is_shared.then_some(file.head))
    }

    /// Fails after an error in loading.
    pub fn check_whole(&self) -> Result<()> {
        if self.rank.is_torn {
            return Err(Error::new(ErrorKind::Argument, "an earlier error has left the ranks without a whole floor"));
        }
        Ok(())
    }

    /// Fails if any rank has been cancelled.
    pub fn check_cancelled(&mut self) -> Result<()> {
        let Some(rank) = self.rank.census.stripes.iter().position(|stripe| stripe.is_cancelled) else { return Ok(()) };
        // Its flag may have been lowered since.
        self.rank.order(Order::Census);
        self.rank.take_census(Vec::new())?;
        match self.rank.census.stripes[rank].is_cancelled {
            true => Err(Error::new(ErrorKind::Cancelled, "the run was cancelled").on_rank(rank)),
            false => Ok(()),
        }
    }

    /// The next step deals the rows of the leader's sweep out.
    pub fn share_out(&mut self) -> Result<()> {
        let (rule, day) = (self.sweep().rule(), self.sweep().day());
        self.is_shared = true;
        self.rank.order(Order::Begin { rule, day });
        self.rank.begin(rule, day)
    }

    /// After an error, the floor is still shared.
    pub fn take_back(&mut self) -> Result<()> {
        self.rank.order(Order::HandBack);
        self.rank.hand_back()?;
        // What the sweep knows of its patches' shapes was true only of its stripe.
        let state = self.rank.hold(State::default());
        self.rank.hold(state);
        self.is_shared = false;
        Ok(())
    }

    /// Of all tiles, wherever they are.
    pub fn words(&self) -> u64 {
        if self.is_shared { self.rank.census.words() } else { Patch::words_of(self.sweep().patches()) }
    }

    /// Fails now if not all ranks could write to `path`.
    pub fn check_folder(&mut self, path: &Path) -> Result<()> {
        self.rank.check_shared(path)
    }

    pub fn stats(&self) -> Vec<RankStats> {
        let _turn = lock(&self.turn);
        self.rank.order(Order::Report);
        self.rank.report()
    }
}

/// While the floor is shared. Each does for all ranks what the sweep's method of that name does for one.
impl Leader {
    pub fn footprint(&self) -> Footprint {
        self.rank.census.footprint
    }

    pub fn breadth(&self) -> Breadth {
        self.rank.census.breadth()
    }

    pub fn count(&self) -> u64 {
        let _turn = lock(&self.turn);
        self.rank.order(Order::Count);
        self.rank.count()
    }

    pub fn step(&mut self, schedule: &Schedule) -> Result<Vec<u64>> {
        self.rank.order(Order::Step(schedule.clone()));
        self.rank.step(schedule)
    }

    pub fn check(&mut self) -> Result<()> {
        self.rank.failure.take().map_or(Ok(()), Err)
    }

    pub fn split(&mut self) -> Result<()> {
        self.rank.order(Order::Split);
        self.rank.split()
    }

    /// Each rank writes its own stripe.
    pub fn save_snapshot(&mut self, path: &Path, history: Option<&History>) -> Result<()> {
        self.rank.save_snapshot(path, history)
    }
}

/// While the floor is shared.
impl Stream for Leader {
    fn extent(&self) -> Option<Extent> {
        self.rank.census.extent()
    }

    fn for_each(&self, take: &mut dyn FnMut(&Floor) -> Result<()>) -> Result<()> {
        self.rank.order(Order::Stream);
        self.rank.stream(take)
    }
}

impl Drop for Leader {
    fn drop(&mut self) {
        // A panic may have come in the middle of an order.
        if !std::thread::panicking() {
            self.rank.order(Order::Stop);
        }
    }
}

impl std::fmt::Debug for Leader {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Leader").field("ranks", &self.ranks()).field("is_shared", &self.is_shared).finish()
    }
}
