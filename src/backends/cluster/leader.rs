//! The floor of all ranks, as rank 0 commands it.

use std::path::Path;
use std::sync::Mutex;

use super::link::Link;
use super::machine::{self, Share};
use super::order::Order;
use super::placement::Trial;
use super::rank::Rank;
use super::team::Team;
use super::tuning::ClusterTuning;
use crate::backends::{ChosenDevice, Demand, Distributed, JoinedJob, Placement, RankStats, ReadInto, SharedFloor};
use crate::error::{Error, ErrorKind, Result};
use crate::format::snapshot::{Head, History, PlainSnapshot};
use crate::format::{Format, Metadata};
use crate::geometry::Extent;
use crate::rule::Rule;
use crate::stencil::engine::Engine;
use crate::stencil::floor::{Floor, State, Stream};
use crate::stencil::sweep::{Footprint, Schedule, Widths};
use crate::support::options::Options;
use crate::support::threads::lock;

pub(super) struct Leader {
    pub rank: Rank,
    /// Whether the ranks hold the floor. Otherwise the simulation does.
    pub is_shared: bool,
    pub trial: Trial,
    /// The limit of all ranks together, if each has as much as the least.
    memory_limit: u64,
    /// Held during an order that two threads could give at once.
    order_lock: Mutex<()>,
}

impl Leader {
    /// Called by every rank. On all but the first, it returns only when the leader is dropped, and with nothing.
    pub fn start(
        link: Box<dyn Link>,
        arguments: &[u8],
        options: &Options,
        tuning: ClusterTuning,
        choose_device: impl FnOnce(&Options, usize) -> Result<ChosenDevice>,
    ) -> Result<Option<JoinedJob>> {
        let team = Team::new(link);
        let started = machine::check_same(&team, arguments).and_then(|()| {
            let Share { options, place, unused_cpus } = machine::share(&team, options);
            let own = Engine::new(&options).and_then(|engine| Ok((engine, choose_device(&options, place)?)));
            let (engine, device) = team.agree(own)?;
            let cancel = options.cancel.with_time_limit(options.time_limit);
            Ok((Engine { tuning: tuning.sweep, cancel, ..engine }, device, unused_cpus))
        });
        let (engine, device, unused_cpus) = match started {
            Err(_) if !team.is_leader() => return Ok(None),
            started => started?,
        };
        let least = team.gather(&engine.budget.limit()).into_iter().min().unwrap_or(0);
        let memory_limit = least.saturating_mul(team.ranks as u64);
        let rank = Rank::new(team, &engine, device.clone(), tuning, unused_cpus);
        if !rank.team.is_leader() {
            rank.follow();
            return Ok(None);
        }
        let trial = Trial::default();
        let leader = Leader { rank, is_shared: false, trial, memory_limit, order_lock: Mutex::default() };
        Ok(Some(JoinedJob { cluster: Box::new(leader), engine, device }))
    }

    /// Lets each rank read its own part of a large uncompressed snapshot, if all can see it. `None` if the file has
    /// to go through the leader.
    fn load_in_sections(&mut self, path: &Path, rule: Option<Rule>, engine: &Engine) -> Result<Option<Metadata>> {
        let Some(file) = PlainSnapshot::open(path, engine) else { return Ok(None) };
        let rule = rule.unwrap_or(file.head.rule);
        let is_large = (file.body.end - file.body.start) / 8 > self.rank.tuning.parcel_words as u64;
        if self.rank.team.ranks == 1 || !is_large || rule.torus() != file.head.rule.torus() {
            return Ok(None);
        }
        self.is_shared = self.rank.read_in_sections(path, &file, rule).map_err(|error| error.in_file(path))?;
        let Head { day, history, .. } = file.head;
        Ok(self.is_shared.then_some(Metadata { format: Format::Snapshot, rule, day, notes: Vec::new(), history }))
    }

    /// Fails if any rank has been cancelled.
    fn check_cancelled(&mut self) -> Result<()> {
        let Some(rank) = self.rank.census.stripes.iter().position(|stripe| stripe.is_cancelled) else { return Ok(()) };
        // Its flag may have been lowered since.
        self.rank.order(Order::Census);
        self.rank.take_census(Vec::new())?;
        match self.rank.census.stripes[rank].is_cancelled {
            true => Err(Error::new(ErrorKind::Cancelled, "the run was cancelled").on_rank(rank)),
            false => Ok(()),
        }
    }
}

impl Distributed for Leader {
    fn place(&mut self, demand: Demand) -> Result<Placement> {
        self.check_cancelled()?;
        self.choose_placement(demand)
    }

    /// The rows reach their owners in the next step.
    fn share_out(&mut self, state: State) -> Result<()> {
        let (rule, day) = (state.rule, state.day);
        self.rank.sweep.replace(state);
        self.is_shared = true;
        self.rank.order(Order::Begin { rule, day });
        self.rank.begin(rule, day)
    }

    fn shared(&self) -> Result<Option<&dyn SharedFloor>> {
        if self.rank.is_torn {
            return Err(Error::new(ErrorKind::Argument, "an earlier error has left the ranks without a whole floor"));
        }
        Ok(self.is_shared.then_some(self))
    }

    fn shared_mut(&mut self) -> Option<&mut dyn SharedFloor> {
        self.is_shared.then_some(self)
    }

    fn load(
        &mut self,
        file: Option<(&Path, Option<Rule>)>,
        read: ReadInto<'_>,
        engine: &Engine,
    ) -> Result<(State, Metadata)> {
        self.trial = Trial::default();
        let metadata = match file.map(|(path, rule)| self.load_in_sections(path, rule, engine)).transpose()? {
            Some(Some(metadata)) => metadata,
            _ => {
                let metadata;
                (metadata, self.is_shared) = self.rank.load_from(read)?;
                metadata
            }
        };
        let floor = if self.is_shared { Floor::new() } else { self.rank.sweep.take_floor() };
        Ok((State::new(floor, metadata.rule, metadata.day), metadata))
    }

    fn check_folder(&mut self, path: &Path) -> Result<()> {
        self.rank.check_shared(path)
    }

    fn memory_limit(&self) -> u64 {
        self.memory_limit
    }

    fn stats(&self) -> Vec<RankStats> {
        let _locked = lock(&self.order_lock);
        self.rank.order(Order::Report);
        self.rank.report()
    }
}

impl SharedFloor for Leader {
    fn footprint(&self) -> Footprint {
        self.rank.census.footprint
    }

    fn widths(&self) -> Widths {
        self.rank.census.widths()
    }

    fn bytes(&self) -> u64 {
        self.rank.sweep.bytes()
    }

    fn count(&self) -> u64 {
        let _locked = lock(&self.order_lock);
        self.rank.order(Order::Count);
        self.rank.count()
    }

    fn advance(&mut self, schedule: &Schedule) -> Result<Vec<u64>> {
        self.rank.order(Order::Step(schedule.clone()));
        self.rank.step(schedule)
    }

    fn check(&mut self) -> Result<()> {
        self.rank.failure.take().map_or(Ok(()), Err)
    }

    fn split(&mut self) -> Result<()> {
        self.rank.order(Order::Split);
        self.rank.split()
    }

    fn save_snapshot(&mut self, path: &Path, history: Option<&History>) -> Result<()> {
        self.rank.save_snapshot(path, history)
    }

    fn take_back(&mut self) -> Result<State> {
        self.rank.order(Order::HandBack);
        self.rank.hand_back()?;
        self.is_shared = false;
        Ok(self.rank.sweep.replace(State::default()))
    }
}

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
        f.debug_struct("Leader").field("ranks", &self.rank.team.ranks).field("is_shared", &self.is_shared).finish()
    }
}
