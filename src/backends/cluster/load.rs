//! Brings a floor from the leader's input to all ranks.
//!
//! Where the cuts belong is not known until all is read, and a list can flip any tile at any time.
//! So the tiles first go to ranks that their place picks at random, and from there to their owners.

use std::sync::mpsc;

use itertools::Itertools;
use xxhash_rust::xxh3::xxh3_64;

use super::cuts::{Cuts, Profile};
use super::link::Parcel;
use super::order::Order;
use super::rank::Rank;
use crate::error::{Error, ErrorKind, Result};
use crate::format::Metadata;
use crate::geometry::Span;
use crate::stencil::engine::Engine;
use crate::stencil::floor::{Builder, Collector, Flipper, Floor, Sink, State, Word};
use crate::support::memory::Budget;

/// The leader's sink. It passes its tiles on whenever it has a parcel's worth of them.
struct Dispatcher<'a> {
    collector: Collector,
    parcels: mpsc::SyncSender<Floor>,
    has_sent: bool,
    parcel_words: usize,
    engine: &'a Engine,
}

impl Dispatcher<'_> {
    fn send_if_full(&mut self) -> Result<()> {
        if self.collector.words() > self.parcel_words { self.send() } else { Ok(()) }
    }

    fn send(&mut self) -> Result<()> {
        self.has_sent = true;
        let floor = std::mem::replace(&mut self.collector, Collector::new(&self.engine.budget)).finish()?;
        self.parcels.send(floor).map_err(|_| Error::new(ErrorKind::Cancelled, "another rank has failed"))
    }

    /// The whole floor, if it is too small to have been passed on.
    fn finish(mut self) -> Result<Option<Floor>> {
        if self.has_sent { self.send().map(|()| None) } else { self.collector.finish().map(Some) }
    }
}

impl Sink for Dispatcher<'_> {
    fn flip(&mut self, word: Word) -> Result<()> {
        self.collector.flip(word)?;
        self.send_if_full()
    }

    fn add(&mut self, word: Word) -> Result<()> {
        self.collector.add(word)?;
        self.send_if_full()
    }

    fn add_words(&mut self, r: i64, first: i64, words: &[u64]) -> Result<()> {
        self.collector.add_words(r, first, words)?;
        self.send_if_full()
    }

    fn add_run(&mut self, r: i64, columns: Span) -> Result<()> {
        self.collector.add_run(r, columns)?;
        self.send_if_full()
    }
}

impl Rank {
    /// On the leader: lets `read` fill a sink, and shares out its tiles unless they are few. Returns
    /// what `read` does, and whether the tiles were shared out.
    pub fn load_from(
        &mut self,
        read: impl FnOnce(&mut dyn Sink) -> Result<Metadata> + Send,
    ) -> Result<(Metadata, bool)> {
        let engine = &self.cancellable_engine();
        let parcel_words = self.tuning.parcel_words;
        let is_alone = self.team.ranks == 1;
        let (sender, parcels) = mpsc::sync_channel(0);
        // Only this thread may call MPI, and it works on one parcel while the next is read.
        let reader = move || {
            let mut collector = Collector::new(&engine.budget);
            if is_alone {
                return Ok((read(&mut collector)?, Some(collector.finish()?)));
            }
            let mut dispatcher = Dispatcher { collector, parcels: sender, has_sent: false, parcel_words, engine };
            Ok((read(&mut dispatcher)?, dispatcher.finish()?))
        };
        self.sweep.replace(State::default());
        self.is_torn = true;
        let (metadata, kept) = std::thread::scope(|scope| {
            let reader = std::thread::Builder::new().spawn_scoped(scope, reader)?;
            self.order(Order::Load);
            let shared = self.load(parcels.into_iter().flat_map(|floor| floor.words().collect_vec()));
            let read: Result<_> = reader.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            shared.and(read.map_err(|error| error.on_rank(self.team.rank)))
        })?;
        let is_shared = kept.is_none();
        if let Some(floor) = kept {
            self.sweep.replace(floor.into());
        }
        self.order(Order::Begin { rule: metadata.rule, day: metadata.day });
        self.begin(metadata.rule, metadata.day)?;
        self.is_torn = false;
        Ok((metadata, is_shared))
    }

    /// Each rank ends up with its stripe of what the `words` of all flip.
    pub fn load(&mut self, words: impl Iterator<Item = Word>) -> Result<()> {
        self.sweep.replace(State::default());
        let ranks = self.team.ranks;
        // All words of one of the `Flipper`'s squares go to the same rank.
        let anywhere = |word: &Word| xxh3_64(bytemuck::cast_slice(&[word.r >> 4, word.slot >> 4])) as usize % ranks;
        let scattered = self.route(words, anywhere)?;

        let profiles = self.team.gather(&Profile::of(scattered.rows().map(|rows| (rows, 1.0))));
        let is_empty = profiles.iter().all(|profile| profile.work == 0.0);
        self.cuts = if is_empty { Cuts::all_to_the_leader(ranks) } else { Cuts::balanced(profiles.iter()) };
        // Each rank starts elsewhere, or all would send to the same one.
        let words = scattered.into_words(self.team.rank as f64 / ranks as f64);
        let mut builder = Builder::new(&self.engine.budget);
        let floor =
            self.route(words, |word| self.cuts.owner(word.r))?.add_to(&mut builder).and_then(|()| builder.finish());
        self.sweep.replace(self.team.agree(floor)?.into());
        Ok(())
    }

    /// Sends each of `words` to the rank that `rank_for` picks, and collects the words that come to this rank.
    fn route(&self, words: impl Iterator<Item = Word>, rank_for: impl Fn(&Word) -> usize) -> Result<Flipper> {
        let mut words = words.peekable();
        let mut flipper = Flipper::new(&self.engine.budget);
        loop {
            let mut out = vec![Vec::new(); self.team.ranks];
            words.by_ref().take(self.tuning.parcel_words).for_each(|word| out[rank_for(&word)].push(word));
            // Few words are on their way at a time, and they count as the program's own memory.
            let budget = &Budget::unlimited();
            let pack = |rank: usize| Parcel::collect(bytemuck::cast_slice(&out[rank]).iter().copied(), budget);
            let received = self.team.exchange(pack, budget)?;
            let mut flips = received.iter().flat_map(|parcel| bytemuck::cast_slice::<u64, Word>(parcel));
            self.team.agree(flips.try_for_each(|&word| flipper.flip(word)))?;
            if !self.team.gather(&words.peek().is_some()).contains(&true) {
                return Ok(flipper);
            }
        }
    }
}
