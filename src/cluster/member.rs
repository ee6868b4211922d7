//! One rank, with its stripe of the floor. The leader gives an [`Order`], and then all ranks make
//! the call that belongs to it.

use std::time::Duration;

use itertools::Itertools;

use super::census::{Census, Entry, loads};
use super::cuts::Cuts;
use super::order::Order;
use super::parcel::{pack, unpack};
use super::team::{LEADER, Team};
use crate::engine::Engine;
use crate::error::Result;
use crate::floor::{Floor, State, stripes};
use crate::geometry::Window;
use crate::kernel::{Kernel, Logic, Tally};
use crate::rule::Rule;
use crate::runtime::Cancel;
use crate::simulation::DAYS_BETWEEN_SPLITS;
use crate::sweep::{Sweep, Visit};

/// Blocks are whole, so one visit's overhead says little; it counts for this much.
const LEARNING_RATE: f64 = 0.125;

/// More than this comes from tiles that have just died, or from a stripe too small to matter.
const MOST_OVERHEAD: f64 = 4.0;

/// What one rank has done so far.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct RankStats {
    /// Its instruction set.
    pub kernel: Kernel,
    /// The most of its threads that have worked at once.
    pub threads: usize,
    /// The tiles that it has worked out, with halos and padding.
    pub swept_cells: u64,
    /// The time that it has spent on messages, most of it waiting for other ranks.
    pub wait_time: Duration,
    /// The bytes of tiles that it has sent.
    pub sent_bytes: u64,
    /// Its peak resident memory, on Linux.
    pub peak_memory_bytes: Option<u64>,
}

pub(super) struct Member {
    pub team: Team,
    /// It is never cancelled, since all ranks must stop on the same day.
    pub engine: Engine,
    pub cancel: Cancel,
    pub sweep: Sweep,
    pub cuts: Cuts,
    pub census: Census,
    /// By earlier sweeps than the present one.
    pub swept: f64,
    /// The tiles swept for each that is owned, lately. It is higher where the floor's edge is slanted.
    overhead: f64,
    next_split_day: u64,
}

impl Member {
    pub fn new(team: Team, engine: Engine) -> Member {
        Member {
            cuts: Cuts::all_to_the_leader(team.ranks),
            team,
            cancel: engine.cancel.clone(),
            engine: Engine { cancel: Cancel::new(), ..engine },
            sweep: Sweep::new(State::default()),
            census: Census::default(),
            swept: 0.0,
            overhead: 1.0,
            next_split_day: 0,
        }
    }

    /// Returns the leader's.
    pub fn order(&self, order: Order) -> Order {
        Order::from_numbers(self.team.gather(order.to_numbers())[LEADER])
    }

    /// What all but the leader do. It hears of every error too, and is the one to report it.
    pub fn follow(mut self) {
        loop {
            let _ = match self.order(Order::Stop) {
                Order::Load => self.load(std::iter::empty()),
                Order::Begin { rule, day } => self.begin(rule, day),
                Order::Count => self.count().map(drop),
                Order::Visit { days, days_after, wanted } => self.visit(days, days_after, Tally::of_bits(wanted)),
                Order::HandBack => self.hand_back(),
                Order::Stream => self.stream(&mut |_| Ok(())),
                Order::Write { is_trial } => self.write(None, is_trial).map(drop),
                Order::Report => {
                    self.report();
                    continue;
                }
                Order::Stop => return,
            };
        }
    }

    pub fn floor(&self) -> &Floor {
        &self.sweep.state().floor
    }

    /// Returns what it held before.
    pub fn hold(&mut self, state: State) -> State {
        self.swept += self.sweep.swept;
        std::mem::replace(&mut self.sweep, Sweep::new(state)).into_state()
    }

    pub fn begin(&mut self, rule: Rule, day: u64) -> Result<()> {
        let floor = self.hold(State::default()).floor;
        self.hold(State { floor, rule, day });
        self.next_split_day = day + DAYS_BETWEEN_SPLITS;
        self.take_census(Ok(()), &[])
    }

    pub fn count(&mut self) -> Result<u64> {
        self.take_census(Ok(()), &[self.floor().count_on(&self.engine)])?;
        Ok(self.census.black(0))
    }

    fn take_census(&mut self, outcome: Result<()>, black: &[u64]) -> Result<()> {
        let own = Entry::numbers(&self.sweep, self.overhead, self.cancel.is_cancelled(), black);
        self.census = Census::from_numbers(&self.team.agree_and_gather(outcome, &own)?.1);
        Ok(())
    }

    /// Sends each rank the rows that it needs for `days` under the present cuts. Rows that change
    /// their owner go the same way as halos, and the old owner's visit then drops them.
    ///
    /// The outer error is that of all ranks, and the inner one this rank's.
    fn hand_over(&mut self, days: usize) -> Result<Result<Option<Window>>> {
        let (torus, budget) = (self.sweep.state().rule.torus(), self.engine.budget.clone());
        let needed =
            |rank: usize| if rank == self.team.rank { Vec::new() } else { self.cuts.needed(rank, days, torus) };
        let parcels = self
            .team
            .exchange((0..self.team.ranks).map(|rank| pack(self.floor(), &needed(rank), &budget)).collect())?;
        let owned = self.cuts.owned(self.team.rank, torus);
        if owned.is_none() {
            self.sweep.change_floor(|floor| *floor = Floor::new());
        }
        Ok(unpack(parcels, &budget).map(|patches| self.sweep.add(patches)).map(|()| owned))
    }

    /// The census then has the counts that `tally` wants. After an error, the ranks' days may differ.
    pub fn visit(&mut self, days: usize, days_after: u64, tally: Tally) -> Result<()> {
        if !self.census.is_balanced() {
            self.cuts = Cuts::balanced(self.census.0.iter().map(|entry| &entry.profile));
        }
        let (rule, mut counted, swept) = (self.sweep.state().rule, tally.clone(), self.sweep.swept);
        let visited = self.hand_over(days)?.and_then(|owned| {
            match owned {
                Some(owned) => {
                    counted = self
                        .sweep
                        .visit(&Visit { days, days_after, logic: Logic::of(rule), owned, tally }, &self.engine)?
                }
                None => self.sweep.skip(days as u64),
            }
            Ok(())
        });
        if let load @ 1.0.. = loads(&self.sweep).map(|load| load.1).sum::<f64>() {
            let overhead = ((self.sweep.swept - swept) / (days as f64 * load)).clamp(1.0, MOST_OVERHEAD);
            self.overhead += LEARNING_RATE * (overhead - self.overhead);
        }
        if self.sweep.state().day >= self.next_split_day && !rule.always_grows() {
            self.next_split_day = self.sweep.state().day + DAYS_BETWEEN_SPLITS;
            self.sweep.split(|_| true, &self.engine);
        }
        self.take_census(visited, &counted.counts().map(|(_, black)| black).collect_vec())
    }

    pub fn hand_back(&mut self) -> Result<()> {
        self.cuts = Cuts::all_to_the_leader(self.team.ranks);
        let taken = self.hand_over(0)?.map(drop);
        self.team.agree(taken)
    }

    /// Only the leader's `take` is called.
    pub fn stream(&self, take: &mut dyn FnMut(&Floor) -> Result<()>) -> Result<()> {
        let budget = self.engine.budget.clone();
        let mut stripes = stripes(self.floor().patches(), self.engine.tuning.parcel_words as u64)
            .map(|stripe| stripe.rows)
            .peekable();
        let mut taken = Ok(());
        loop {
            let has_more = self.team.agree_and_gather(taken, &[stripes.peek().is_some().into()])?.1;
            let Some(northmost) = has_more.iter().position(|has_more| has_more[0] == 1) else { return Ok(()) };
            let rows = stripes.next_if(|_| northmost == self.team.rank);
            let parcel = |rank: usize| pack(self.floor(), rows.filter(|_| rank == LEADER).as_slice(), &budget);
            let parcels = self.team.exchange((0..self.team.ranks).map(parcel).collect())?;
            taken = unpack(parcels, &budget).and_then(|patches| take(&Floor::of_patches(patches)));
        }
    }

    pub fn report(&self) -> Vec<RankStats> {
        let own = [
            self.engine.pool.threads_used() as u64,
            (self.swept + self.sweep.swept) as u64,
            self.team.waited.get().as_nanos() as u64,
            self.team.sent_bytes.get(),
            crate::system::process::peak_memory().unwrap_or(0),
            Kernel::FASTEST_FIRST.iter().position(|&kernel| kernel == self.engine.kernel).unwrap_or(0) as u64,
        ];
        let stats = |[threads, swept_cells, nanoseconds, sent_bytes, peak, kernel]: [u64; 6]| RankStats {
            kernel: Kernel::FASTEST_FIRST[kernel as usize],
            threads: threads as usize,
            swept_cells,
            wait_time: Duration::from_nanos(nanoseconds),
            sent_bytes,
            peak_memory_bytes: (peak > 0).then_some(peak),
        };
        self.team.gather(own).into_iter().map(stats).collect()
    }
}
