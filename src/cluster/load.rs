//! Brings a floor from the leader's input to all ranks.
//!
//! Where the cuts belong is not known until all is read, and a list can flip any tile at any time.
//! So the tiles first go to ranks that their place picks at random, and from there to their owners.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc;

use itertools::Itertools;
use xxhash_rust::xxh3::xxh3_64;

use super::cuts::{Cuts, Profile};
use super::member::Member;
use super::order::Order;
use crate::engine::Engine;
use crate::error::{Error, ErrorKind, Result};
use crate::floor::{Flipper, Floor, Spill, State, Word};
use crate::runtime::Budget;

impl Member {
    /// On the leader: lets `read` read, and shares out what it spills. Returns the rest of what it
    /// gave, and whether it spilt. If not, the leader holds all tiles.
    pub fn load_with<T: Send>(
        &mut self,
        read: impl FnOnce(Option<Spill<'_>>, &Engine) -> Result<(State, T)> + Send,
    ) -> Result<(T, bool)> {
        let (engine, is_alone) = (Engine { cancel: self.cancel.clone(), ..self.engine.clone() }, self.team.ranks == 1);
        let ((sender, parts), has_spilt) = (mpsc::sync_channel::<Floor>(0), &AtomicBool::new(false));
        // Only this thread may call MPI, and it works on one part while the next is read.
        let reader = move || {
            let take = |part: State| {
                has_spilt.store(true, Ordering::Relaxed);
                sender.send(part.floor).map_err(|_| Error::new(ErrorKind::Cancelled, "another rank has failed"))
            };
            let spill = Spill { words: engine.tuning.part_words, take: &take };
            let (mut state, more) = read((!is_alone).then_some(spill), &engine)?;
            if has_spilt.load(Ordering::Relaxed) {
                take(std::mem::take(&mut state.floor).into())?;
            }
            Ok((state, more))
        };
        let (state, more) = std::thread::scope(|scope| {
            let reader = std::thread::Builder::new().spawn_scoped(scope, reader)?;
            self.order(Order::Load);
            let shared = self.load(parts.into_iter().flat_map(|floor| floor.words().collect_vec()));
            let read: Result<_> = reader.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            shared.and(read.map_err(|error| error.on_rank(self.team.rank)))
        })?;
        let (rule, day, has_spilt) = (state.rule, state.day, has_spilt.load(Ordering::Relaxed));
        if !has_spilt {
            self.hold(state);
        }
        self.order(Order::Begin { rule, day });
        self.begin(rule, day)?;
        Ok((more, has_spilt))
    }

    /// Each rank ends up with its stripe of what the `words` of all flip.
    pub fn load(&mut self, words: impl Iterator<Item = Word>) -> Result<()> {
        self.hold(State::default());
        let (budget, ranks) = (self.engine.budget.clone(), self.team.ranks);
        // A flipper's squares stay whole.
        let anywhere = |word: &Word| xxh3_64(bytemuck::cast_slice(&[word.r >> 4, word.slot >> 4])) as usize % ranks;
        let scattered = self.deal(words, anywhere, &budget)?;

        let own = Profile::of(scattered.rows().map(|rows| (rows, 1.0))).to_numbers().collect_vec();
        let profiles = self
            .team
            .agree_and_gather(Ok(()), &own)?
            .1
            .iter()
            .map(|numbers| Profile::from_numbers(numbers))
            .collect_vec();
        let is_empty = profiles.iter().all(|profile| profile.work == 0.0);
        self.cuts = if is_empty { Cuts::all_to_the_leader(ranks) } else { Cuts::balanced(profiles.iter()) };
        // Each rank starts elsewhere, or all would send to the same one.
        let words = scattered.into_words(self.team.rank as f64 / ranks as f64);
        let floor = self.deal(words, |word| self.cuts.owner(word.r), &budget)?.finish();
        self.hold(self.team.agree(floor)?.into());
        Ok(())
    }

    /// The flips that all ranks have for this one.
    fn deal<'a>(
        &self,
        words: impl Iterator<Item = Word>,
        rank_for: impl Fn(&Word) -> usize,
        budget: &'a Budget,
    ) -> Result<Flipper<'a>> {
        let (mut words, mut flipper) = (words.peekable(), Flipper::new(budget));
        loop {
            let mut out = vec![Vec::new(); self.team.ranks];
            for word in words.by_ref().take(self.engine.tuning.part_words) {
                out[rank_for(&word)].extend([word.r as u64, word.slot as u64, word.bits]);
            }
            let received = self.team.exchange(Ok(out))?;
            let mut flips = received.iter().flat_map(|numbers| numbers.as_chunks().0);
            let flipped =
                flips.try_for_each(|&[r, slot, bits]| flipper.flip_word(Word { r: r as i64, slot: slot as i64, bits }));
            if self
                .team
                .agree_and_gather(flipped, &[words.peek().is_some().into()])?
                .1
                .iter()
                .all(|has_more| has_more[0] == 0)
            {
                return Ok(flipper);
            }
        }
    }
}
