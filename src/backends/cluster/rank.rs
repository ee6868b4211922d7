//! One rank, with its stripe of the floor. The leader gives an [`Order`], and then all ranks make
//! the call that belongs to it.

use super::census::{Census, Holding, loads};
use super::cuts::Cuts;
use super::link::LEADER;
use super::order::Order;
use super::parcel::{pack, unpack};
use super::team::Team;
use super::tuning::ClusterTuning;
use crate::backends::{ChosenDevice, RankStats};
use crate::error::{Error, ErrorKind, Result};
use crate::rule::Rule;
use crate::stencil::engine::Engine;
use crate::stencil::floor::{Floor, Patch, State, stripes};
use crate::stencil::sweep::{Schedule, Sweep};
use crate::support::threads::{Cancel, lock};

/// The weight of one step in the running mean of the overhead. A single step is noisy, since blocks are swept whole.
const LEARNING_RATE: f64 = 0.125;

/// A higher overhead comes from tiles that have just died, or from a stripe too small to matter.
const MAX_OVERHEAD: f64 = 4.0;

pub(super) struct Rank {
    pub team: Team,
    /// This engine is never cancelled, since all ranks must stop on the same day.
    pub engine: Engine,
    cancel: Cancel,
    pub sweep: Sweep,
    pub cuts: Cuts,
    pub census: Census,
    /// Whether the ranks have been left without the whole floor of one day.
    pub is_torn: bool,
    /// The failure of any rank's GPU, until the leader reports it.
    pub failure: Option<Error>,
    pub tuning: ClusterTuning,
    device: ChosenDevice,
    unused_cpus: usize,
    /// The running mean of the tiles swept for each tile owned. It is higher where the floor's edge is slanted.
    overhead: f64,
}

impl Rank {
    pub fn new(team: Team, engine: &Engine, device: ChosenDevice, tuning: ClusterTuning, unused_cpus: usize) -> Rank {
        Rank {
            cuts: Cuts::all_to_the_leader(team.ranks),
            team,
            cancel: engine.cancel.clone(),
            engine: engine.uncancelled(),
            sweep: Sweep::new(State::default()).with_accelerator(device.as_ref().map(|device| device.accelerator())),
            census: Census::default(),
            is_torn: false,
            failure: None,
            tuning,
            device,
            unused_cpus,
            overhead: 1.0,
        }
    }

    pub fn cancellable_engine(&self) -> Engine {
        Engine { cancel: self.cancel.clone(), ..self.engine.clone() }
    }

    /// Announces the next order. Only the leader calls this.
    pub fn order(&self, order: Order) {
        self.team.announce(&order);
    }

    /// Carries out the leader's orders until it says stop. Errors are dropped here, since the leader hears of them and
    /// reports them.
    pub fn follow(mut self) {
        loop {
            let _ = match self.team.listen() {
                Order::Load => self.load(std::iter::empty()),
                Order::Read(address) => self.read_section(&address).map(drop),
                Order::Begin { rule, day } => self.begin(rule, day),
                Order::Census => self.take_census(Vec::new()),
                Order::Step(schedule) => self.step(&schedule).map(drop),
                Order::Split => self.split(),
                Order::HandBack => self.hand_back(),
                Order::Stream => self.stream(&mut |_| Ok(())),
                Order::Open(temp_file) => self.open(&temp_file).map(drop),
                Order::Write(temp_file) => self.write(&temp_file, None).map(drop),
                Order::Count => {
                    self.count();
                    continue;
                }
                Order::Report => {
                    self.report();
                    continue;
                }
                Order::Stop => return,
            };
        }
    }

    pub fn begin(&mut self, rule: Rule, day: u64) -> Result<()> {
        let floor = self.sweep.take_floor();
        self.sweep.replace(State { floor, rule, day });
        self.take_census(Vec::new())
    }

    pub fn count(&self) -> u64 {
        self.team.gather(&Patch::count_all(self.sweep.patches(), &self.engine)).into_iter().sum()
    }

    pub fn take_census(&mut self, black: Vec<u64>) -> Result<()> {
        let own = Holding::of(&self.sweep, self.overhead, self.cancel.is_cancelled(), black, &self.engine);
        self.census = Census::of(self.team.gather(&own), self.sweep.day())?;
        Ok(())
    }

    /// Makes `cuts` the present ones, and returns the rows that this rank lacks for a step of `days`. Rows
    /// that change their owner come the same way as halos. After an error, the old cuts still hold.
    fn fetch_rows(&mut self, cuts: Cuts, days: usize) -> Result<Vec<Patch>> {
        let torus = self.sweep.rule().torus();
        let budget = &self.engine.budget;
        let needed = |rank: usize| if rank == self.team.rank { Vec::new() } else { cuts.needed(rank, days, torus) };
        let parcels = self.team.exchange(|rank| pack(self.sweep.patches(), &needed(rank), budget), budget)?;
        let patches = self.team.agree(unpack(parcels, budget))?;
        self.cuts = cuts;
        Ok(patches)
    }

    /// Returns the counts of all ranks together. No rank sweeps until all have the memory for it.
    pub fn step(&mut self, schedule: &Schedule) -> Result<Vec<u64>> {
        let cuts = match self.census.is_balanced() {
            true => self.cuts.clone(),
            false => Cuts::balanced(self.census.stripes.iter().map(|stripe| &stripe.profile)),
        };
        let received = match self.fetch_rows(cuts.clone(), schedule.days) {
            // A rank may have spent its last memory on room to grow. It then does with less in this step.
            Err(error) if error.kind() == ErrorKind::Memory => {
                self.sweep.drop_back_buffers(0..self.sweep.patches().len());
                self.fetch_rows(cuts, schedule.days)?
            }
            fetched => fetched?,
        };
        let swept_before = self.sweep.swept_cells();
        let own = match self.cuts.owned(self.team.rank, self.sweep.rule().torus()) {
            Some(owned) => {
                let prepared = self.sweep.prepare_step(schedule, owned, received, &self.engine);
                self.team.agree(prepared)?.run(&self.engine)
            }
            None => {
                self.sweep.take_floor();
                self.team.agree(Ok(()))?;
                self.sweep.skip(schedule.days as u64);
                vec![0; schedule.counted.len()]
            }
        };
        if let load @ 1.0.. = loads(&self.sweep).map(|(_, tiles)| tiles).sum::<f64>() {
            let overhead = (self.sweep.swept_cells() - swept_before) / (schedule.days as f64 * load);
            self.overhead += LEARNING_RATE * (overhead.clamp(1.0, MAX_OVERHEAD) - self.overhead);
        }
        if self.census.stripes.iter().any(|stripe| stripe.widths.has_accelerator) {
            self.failure = self.team.agree(self.sweep.check()).err();
        }
        self.take_census(own)?;
        Ok((0..schedule.counted.len()).map(|index| self.census.black(index)).collect())
    }

    pub fn split(&mut self) -> Result<()> {
        self.sweep.split(&self.engine);
        self.take_census(Vec::new())
    }

    /// After an error, the floor is still shared as it was.
    pub fn hand_back(&mut self) -> Result<()> {
        let received = self.fetch_rows(Cuts::all_to_the_leader(self.team.ranks), 0)?;
        if !self.team.is_leader() {
            self.sweep.take_floor();
        }
        self.sweep.add(received);
        Ok(())
    }

    /// Sends all tiles to the leader from north to south, a few rows at a time. Only the leader's `take` is called.
    pub fn stream(&self, take: &mut dyn FnMut(&Floor) -> Result<()>) -> Result<()> {
        let budget = &self.engine.budget;
        let patches = self.sweep.patches();
        let mut stripes = stripes(patches, self.tuning.parcel_words as u64).map(|stripe| stripe.rows).peekable();
        while let Some(northmost) = self.team.gather(&stripes.peek().is_some()).iter().position(|&has_more| has_more) {
            let rows = stripes.next_if(|_| northmost == self.team.rank);
            let parcels =
                self.team.exchange(|rank| pack(patches, rows.filter(|_| rank == LEADER).as_slice(), budget), budget)?;
            self.team.agree(unpack(parcels, budget).and_then(|patches| take(&Floor::of_patches(patches))))?;
        }
        Ok(())
    }

    pub fn report(&self) -> Vec<RankStats> {
        let own = RankStats::here(self.sweep.swept_cells(), &self.device, &self.engine);
        let (wait_time, sent_bytes) = (*lock(&self.team.waited), *lock(&self.team.sent_bytes));
        self.team.gather(&RankStats { wait_time, sent_bytes, unused_cpus: self.unused_cpus, ..own })
    }
}
