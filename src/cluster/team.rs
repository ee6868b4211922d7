//! Steps that all ranks take together, and that succeed on all or fail on all.

use std::cell::Cell;
use std::time::{Duration, Instant};

use super::link::Link;
use crate::error::{Error, ErrorKind, Result};
use crate::runtime::zeroed;

/// The rank that reads, decides and reports.
pub(super) const LEADER: usize = 0;

/// The kinds that another rank can meet. Any other would arrive as the first.
const KINDS: [ErrorKind; 5] =
    [ErrorKind::Io, ErrorKind::Memory, ErrorKind::OutOfRange, ErrorKind::Kernel, ErrorKind::Argument];

pub(super) struct Team {
    link: Box<dyn Link>,
    pub rank: usize,
    pub ranks: usize,
    /// The time spent on messages, most of it waiting for slower ranks.
    pub waited: Cell<Duration>,
    pub sent_bytes: Cell<u64>,
}

impl Team {
    pub fn new(link: Box<dyn Link>) -> Team {
        Team { rank: link.rank(), ranks: link.ranks(), link, waited: Cell::default(), sent_bytes: Cell::default() }
    }

    pub fn is_leader(&self) -> bool {
        self.rank == LEADER
    }

    pub fn machine(&self) -> String {
        self.link.machine()
    }

    fn timed<T>(&self, call: impl FnOnce(&dyn Link) -> T) -> T {
        let (started, result) = (Instant::now(), call(&*self.link));
        self.waited.update(|waited| waited + started.elapsed());
        result
    }

    /// The numbers of each rank.
    pub fn gather<const N: usize>(&self, own: [u64; N]) -> Vec<[u64; N]> {
        self.timed(|link| link.gather(&own)).as_chunks().0.to_vec()
    }

    /// The `bytes` of one rank.
    pub fn broadcast(&self, from: usize, bytes: &[u8]) -> Vec<u8> {
        let [length] = self.gather([bytes.len() as u64])[from];
        let mut words = vec![0u64; length.div_ceil(8) as usize + 1];
        if self.rank == from {
            bytemuck::cast_slice_mut(&mut words)[..bytes.len()].copy_from_slice(bytes);
        }
        let all = self.timed(|link| link.gather(&words));
        bytemuck::cast_slice(&all[from * words.len()..])[..length as usize].to_vec()
    }

    /// Fails on all ranks, with the error of the first, if `outcome` is one on any.
    pub fn agree<T>(&self, outcome: Result<T>) -> Result<T> {
        Ok(self.agree_and_gather(outcome, &[])?.0)
    }

    /// As [`Team::agree`]. It also returns the `numbers` of each rank, which all give equally many.
    pub fn agree_and_gather<T>(&self, outcome: Result<T>, numbers: &[u64]) -> Result<(T, Vec<Vec<u64>>)> {
        let kind = |error: &Error| 1 + KINDS.iter().position(|&kind| kind == error.kind()).unwrap_or(0) as u64;
        let own = [&[outcome.as_ref().err().map_or(0, kind)], numbers].concat();
        let all = self.timed(|link| link.gather(&own));
        let Some(failed) = all.chunks(own.len()).position(|numbers| numbers[0] > 0) else {
            return Ok((outcome?, all.chunks(own.len()).map(|numbers| numbers[1..].to_vec()).collect()));
        };
        let cause = self.broadcast(failed, outcome.as_ref().err().map_or("", Error::message).as_bytes());
        let told = || Error::new(KINDS[all[failed * own.len()] as usize - 1], String::from_utf8_lossy(&cause));
        Err(outcome.err().filter(|_| failed == self.rank).unwrap_or_else(told).on_rank(failed))
    }

    /// Sends one list of words to each rank, and returns the one from each.
    pub fn exchange(&self, out: Result<Vec<Vec<u64>>>) -> Result<Vec<Vec<u64>>> {
        let length = |rank: usize| out.as_ref().map_or(0, |out| out[rank].len() as u64);
        let lengths: Vec<u64> = (0..self.ranks).map(|rank| if rank == self.rank { 0 } else { length(rank) }).collect();
        let coming = self.timed(|link| link.deal(&lengths));
        // No message is sent before every rank has room for it.
        let room = out.and_then(|out| Ok((out, coming.into_iter().map(zeroed).collect::<Result<Vec<_>>>()?)));
        let (mut out, mut into) = self.agree(room)?;
        let own = std::mem::take(&mut out[self.rank]);
        self.timed(|link| link.transfer(&out, &mut into));
        self.sent_bytes.update(|sent| sent + 8 * lengths.iter().sum::<u64>());
        into[self.rank] = own;
        Ok(into)
    }
}
