//! Steps that all ranks take together, and that succeed on all or fail on all.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use itertools::Itertools;

use super::link::{LEADER, Link, Parcel};
use super::message::{Message, RankFailure};
use crate::error::Result;
use crate::support::memory::Budget;
use crate::support::threads::lock;

pub(super) struct Team {
    link: Box<dyn Link>,
    pub rank: usize,
    pub ranks: usize,
    /// The time spent on messages, most of it waiting for slower ranks.
    pub waited: Mutex<Duration>,
    pub sent_bytes: Mutex<u64>,
}

impl Team {
    pub fn new(link: Box<dyn Link>) -> Team {
        Team { rank: link.rank(), ranks: link.ranks(), link, waited: Mutex::default(), sent_bytes: Mutex::default() }
    }

    pub fn is_leader(&self) -> bool {
        self.rank == LEADER
    }

    pub fn link(&self) -> &dyn Link {
        &*self.link
    }

    fn timed<T>(&self, call: impl FnOnce(&dyn Link) -> T) -> T {
        let started = Instant::now();
        let result = call(&*self.link);
        *lock(&self.waited) += started.elapsed();
        result
    }

    /// The `numbers` of each rank as they are, so that even another version can read them.
    pub fn gather_numbers<const N: usize>(&self, numbers: [u64; N]) -> Vec<[u64; N]> {
        self.timed(|link| link.gather(&numbers)).as_chunks().0.to_vec()
    }

    /// The message of each rank.
    pub fn gather<T: Message>(&self, own: &T) -> Vec<T> {
        let mut words = own.to_words();
        let longest = self.gather_numbers([words.len() as u64]).into_iter().flatten().fold(1, u64::max) as usize;
        words.resize(longest, 0);
        self.timed(|link| link.gather(&words)).chunks(longest).map(T::from_words).collect()
    }

    /// Sends a message to all ranks, which must be [listening](Team::listen). Only the leader calls this.
    pub fn announce(&self, message: &impl Message) {
        let mut words = message.to_words();
        self.timed(|link| {
            link.broadcast(&mut [words.len() as u64]);
            link.broadcast(&mut words);
        });
    }

    pub fn listen<T: Message>(&self) -> T {
        self.timed(|link| {
            let mut length = [0];
            link.broadcast(&mut length);
            let mut words = vec![0; length[0] as usize];
            link.broadcast(&mut words);
            T::from_words(&words)
        })
    }

    /// Returns `outcome` if it is a success on all ranks. Otherwise all ranks get the error of the first that failed.
    pub fn agree<T>(&self, outcome: Result<T>) -> Result<T> {
        let has_failed = self.gather_numbers([outcome.is_err().into()]);
        let Some(first) = has_failed.iter().position(|&has_failed| has_failed == [1]) else { return outcome };
        let failure = self.gather(&outcome.as_ref().err().map(RankFailure::of)).swap_remove(first);
        let told = || failure.expect("that rank has failed").into_error();
        Err(outcome.err().filter(|_| first == self.rank).unwrap_or_else(told).on_rank(first))
    }

    /// Sends the parcel that `pack` makes to each rank, and returns the one from each.
    pub fn exchange(&self, pack: impl FnMut(usize) -> Result<Parcel>, budget: &Budget) -> Result<Vec<Parcel>> {
        let out: Result<Vec<Parcel>> = (0..self.ranks).map(pack).collect();
        let length = |rank: usize| out.as_ref().map_or(0, |out| out[rank].len() as u64);
        let lengths = (0..self.ranks).map(|rank| if rank == self.rank { 0 } else { length(rank) }).collect_vec();
        let coming = self.timed(|link| link.all_to_all(&lengths));
        // No message is sent before every rank has room for it.
        let room_for = |length: u64| Parcel::collect(std::iter::repeat_n(0, length as usize), budget);
        let room = out.and_then(|out| Ok((out, coming.into_iter().map(room_for).collect::<Result<Vec<_>>>()?)));
        let (mut out, mut into) = self.agree(room)?;
        let own = std::mem::replace(&mut out[self.rank], Parcel::new(budget));
        self.timed(|link| link.transfer(&out, &mut into));
        *lock(&self.sent_bytes) += 8 * lengths.iter().sum::<u64>();
        into[self.rank] = own;
        Ok(into)
    }
}
