//! How much memory a floor and all that goes with it may take.

use std::sync::{Arc, OnceLock};

use bytesize::ByteSize;

use super::allocate::refused;
use super::available::{available_bytes, shared_bytes};
use super::ulimit;
use crate::error::{Error, ErrorKind, Result};

/// Asking the system takes longer than a small run, so this much is granted unasked.
const UNASKED_BYTES: u64 = 4 << 20;

#[derive(Clone, Debug)]
pub(crate) struct Budget {
    chosen: Option<u64>,
    /// What the system had left when it was asked. Clones share it, so that it is asked once.
    available: Arc<OnceLock<u64>>,
    /// What the floor took before the system was asked, which it no longer reports as available.
    held: u64,
    /// What others have taken of the limit.
    taken: u64,
}

/// The part of `available` that is left to the rest of the process: stacks, buffers and page tables.
pub(super) fn reserved(available: u64) -> u64 {
    (available / 2).min(16 << 20) + available / 32
}

impl Budget {
    /// With no `limit`, what the process can have when it first matters.
    pub fn new(limit: Option<u64>) -> Budget {
        Budget { chosen: limit, available: Arc::default(), held: 0, taken: 0 }
    }

    /// A `limit` that nothing in the system caps.
    pub fn exactly(limit: u64) -> Budget {
        Budget { chosen: Some(limit), available: Arc::new(u64::MAX.into()), held: 0, taken: 0 }
    }

    /// The limit for each of so many `processes` that share this machine, and a `limit` if there is one.
    pub fn share(limit: Option<u64>, processes: u64) -> u64 {
        let granted = |bytes: u64| bytes - reserved(bytes);
        limit.map_or_else(|| granted(shared_bytes() / processes), |limit| limit / processes)
    }

    /// Reads a ulimit now, before threads use up some of it.
    pub fn before_threads(self) -> Budget {
        if ulimit::is_set() {
            self.limit();
        }
        self
    }

    /// For a floor that already takes `bytes`.
    pub fn holding(self, bytes: u64) -> Budget {
        Budget { held: bytes, ..self }
    }

    pub fn limit(&self) -> u64 {
        let available = match self.chosen {
            // A ulimit caps even a chosen limit.
            Some(_) => {
                ulimit::is_set().then(|| self.available.get_or_init(|| ulimit::bytes_left().unwrap_or(u64::MAX)))
            }
            None => Some(self.available.get_or_init(available_bytes)),
        };
        let granted = available.map(|&bytes| (bytes - reserved(bytes)).saturating_add(self.held));
        self.chosen.into_iter().chain(granted).min().unwrap_or(u64::MAX)
    }

    /// What is left while `bytes` are in use.
    pub fn less(&self, bytes: u64) -> Budget {
        Budget { taken: self.taken.saturating_add(bytes), ..self.clone() }
    }

    /// A smaller budget, which needs no further look at the system.
    pub fn part(&self, bytes: u64) -> Budget {
        Budget::exactly(bytes.min(self.limit()))
    }

    pub fn allows(&self, bytes: u64) -> bool {
        let bytes = bytes.saturating_add(self.taken);
        let is_unasked = self.chosen.is_none() && self.available.get().is_none() && !ulimit::is_set();
        is_unasked && bytes <= UNASKED_BYTES || bytes <= self.limit()
    }

    pub fn check(&self, bytes: u64) -> Result<()> {
        self.check_for("the floor", bytes)
    }

    pub fn check_for(&self, what: &str, bytes: u64) -> Result<()> {
        if self.allows(bytes) {
            return Ok(());
        }
        let (needed, limit) = (size(bytes.saturating_add(self.taken)), size(self.limit()));
        Err(Error::new(ErrorKind::Memory, format!("{what} needs at least {needed}, over the memory limit of {limit}")))
    }

    /// Makes room for `more` values, while `others` bytes are in use beside them. It grows in small
    /// steps, since all the room counts.
    #[inline]
    pub fn grow<T>(&self, values: &mut Vec<T>, more: u64, others: u64) -> Result<()> {
        if more <= (values.capacity() - values.len()) as u64 {
            return Ok(());
        }
        let more = more.max(values.len() as u64 / 8).max(32);
        let bytes = more.saturating_add(values.len() as u64).saturating_mul(size_of::<T>() as u64);
        self.check(bytes.saturating_add(others))?;
        usize::try_from(more).ok().and_then(|more| values.try_reserve_exact(more).ok()).ok_or_else(|| refused(bytes))
    }
}

pub(crate) fn size(bytes: u64) -> String {
    ByteSize(bytes).to_string()
}
