//! The ledger of memory.
//!
//! Whatever holds memory whose size the input decides also holds a [`Reservation`] for it. That is taken
//! before the allocation, fails where the limit has no room, and is given back when it is dropped.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use bytesize::ByteSize;

use super::available::{available_bytes, shared_bytes};
use super::ulimit;
use crate::error::{Error, ErrorKind, Result};
use crate::support::system::memory::left_under_ulimits;

/// Asking the system takes longer than a small run, so this much is granted unasked.
const UNASKED_BYTES: u64 = 4 << 20;

/// What [`Budget::with_leeway`] allows beyond the limit. The program's own headroom covers it.
const LEEWAY_BYTES: u64 = 1 << 20;

/// A memory limit, and all that is reserved of it. Clones share both.
#[derive(Clone, Debug)]
pub(crate) struct Budget {
    ledger: Arc<Ledger>,
    /// How far reservations through this handle may go beyond the limit.
    overdraft: u64,
}

#[derive(Debug, Default)]
struct Ledger {
    chosen: Option<u64>,
    /// The system is asked only once, and only when it matters.
    limit: OnceLock<u64>,
    reserved: AtomicU64,
    /// The reservation that this whole budget is carved out of, if any.
    _outer: Option<Reservation>,
    /// How many more reservations it grants.
    #[cfg(test)]
    grants: Option<AtomicU64>,
}

/// What is left of `available` to the rest of the process: stacks, buffers and page tables.
pub(crate) fn headroom(available: u64) -> u64 {
    (available / 2).min(16 << 20) + available / 32
}

impl Budget {
    /// A budget with this `limit`. Without one, the limit is what the process can have when that first matters.
    pub fn new(limit: Option<u64>) -> Budget {
        Budget::of(Ledger { chosen: limit, ..Ledger::default() })
    }

    /// A budget without a limit, for memory that another reservation covers already.
    pub fn unlimited() -> Budget {
        Budget::of(Ledger { limit: u64::MAX.into(), ..Ledger::default() })
    }

    #[cfg(test)]
    pub fn refusing_after(reservations: u64) -> Budget {
        Budget::of(Ledger { limit: u64::MAX.into(), grants: Some(reservations.into()), ..Ledger::default() })
    }

    fn of(ledger: Ledger) -> Budget {
        Budget { ledger: Arc::new(ledger), overdraft: 0 }
    }

    /// The same budget for work that needs a little more for a moment, and must not fail for that.
    pub fn with_leeway(&self) -> Budget {
        Budget { ledger: self.ledger.clone(), overdraft: LEEWAY_BYTES }
    }

    /// The limit for each of so many `processes` that share this machine, and a `limit` if there is one.
    pub fn limit_for_each(limit: Option<u64>, processes: u64) -> u64 {
        let granted = |bytes: u64| bytes - headroom(bytes);
        limit.map_or_else(|| granted(shared_bytes() / processes), |limit| limit / processes)
    }

    pub fn limit(&self) -> u64 {
        *self.ledger.limit.get_or_init(|| {
            let available = match self.ledger.chosen {
                // A ulimit caps even a chosen limit.
                Some(_) => ulimit::is_set().then(left_under_ulimits).flatten(),
                None => Some(available_bytes()),
            };
            // The system no longer counts as available what is reserved already.
            let granted = available.map(|bytes| (bytes - headroom(bytes)).saturating_add(self.reserved()));
            self.ledger.chosen.into_iter().chain(granted).min().unwrap_or(u64::MAX)
        })
    }

    pub fn reserved(&self) -> u64 {
        self.ledger.reserved.load(Ordering::Relaxed)
    }

    pub fn left(&self) -> u64 {
        self.limit().saturating_sub(self.reserved())
    }

    /// Whether `more` bytes could be reserved now.
    pub fn allows(&self, more: u64) -> bool {
        self.holds(self.reserved().saturating_add(more))
    }

    fn holds(&self, total: u64) -> bool {
        let is_unasked = self.ledger.chosen.is_none() && self.ledger.limit.get().is_none() && !ulimit::is_set();
        is_unasked && total <= UNASKED_BYTES || total <= self.limit().saturating_add(self.overdraft)
    }

    /// Fails now if `more` bytes could not be reserved, before work starts that would come to need them.
    pub fn check(&self, more: u64) -> Result<()> {
        if self.allows(more) { Ok(()) } else { Err(self.refusal(FLOOR, more)) }
    }

    /// Reserves memory for tiles.
    pub fn reserve(&self, bytes: u64) -> Result<Reservation> {
        self.reserve_for(FLOOR, bytes)
    }

    /// Reserves memory. `purpose` names what needs it, as the subject of the error's sentence.
    pub fn reserve_for(&self, purpose: &str, bytes: u64) -> Result<Reservation> {
        let mut reservation = Reservation::empty(self);
        reservation.grow_for(purpose, bytes)?;
        Ok(reservation)
    }

    fn refusal(&self, purpose: &str, more: u64) -> Error {
        let needed = size(self.reserved().saturating_add(more));
        let cause = format!("{purpose} needs at least {needed}, over the memory limit of {}", size(self.limit()));
        Error::new(ErrorKind::Memory, cause)
    }
}

/// What an error says needed the memory, unless a reservation names another purpose.
pub(super) const FLOOR: &str = "the floor";

/// Bytes of a [`Budget`], until it is dropped.
#[derive(Debug)]
pub(crate) struct Reservation {
    budget: Budget,
    bytes: u64,
}

impl Reservation {
    pub fn empty(budget: &Budget) -> Reservation {
        Reservation { budget: budget.clone(), bytes: 0 }
    }

    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// Reserves `more` bytes for tiles.
    pub fn grow(&mut self, more: u64) -> Result<()> {
        self.grow_for(FLOOR, more)
    }

    pub fn grow_for(&mut self, purpose: &str, more: u64) -> Result<()> {
        #[cfg(test)]
        if let Some(grants) = &self.budget.ledger.grants {
            let granted = grants.try_update(Ordering::Relaxed, Ordering::Relaxed, |left| left.checked_sub(1));
            granted.map_err(|_| self.budget.refusal(purpose, more))?;
        }
        let fitting = |reserved: u64| reserved.checked_add(more).filter(|&total| self.budget.holds(total));
        let grown = self.budget.ledger.reserved.try_update(Ordering::Relaxed, Ordering::Relaxed, fitting);
        grown.map_err(|_| self.budget.refusal(purpose, more))?;
        self.bytes += more;
        Ok(())
    }

    /// Sets the reservation's size whatever the limit says. It is for memory that is given back, or that is there
    /// already.
    pub fn set(&mut self, bytes: u64) {
        self.budget.ledger.reserved.fetch_add(bytes.wrapping_sub(self.bytes), Ordering::Relaxed);
        self.bytes = bytes;
    }

    /// Counts against `budget` from now on. The memory is there already, so this cannot fail; if it
    /// goes over that limit, the next reservation does.
    pub fn move_to(&mut self, budget: &Budget) {
        if !Arc::ptr_eq(&self.budget.ledger, &budget.ledger) {
            budget.ledger.reserved.fetch_add(self.bytes, Ordering::Relaxed);
            *self = Reservation { budget: budget.clone(), bytes: self.bytes };
        }
    }

    /// A budget of just these bytes.
    pub fn into_budget(self) -> Budget {
        let bytes = self.bytes;
        Budget::of(Ledger { chosen: Some(bytes), limit: bytes.into(), _outer: Some(self), ..Ledger::default() })
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.set(0);
    }
}

pub(crate) fn size(bytes: u64) -> String {
    ByteSize(bytes).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reservations_add_up_move_and_are_given_back() {
        let [budget, other] = [100, 50].map(|limit| Budget::new(Some(limit)));
        let mut first = budget.reserve(60).unwrap();
        assert_eq!(
            budget.reserve(41).unwrap_err().message(),
            "the floor needs at least 101 B, over the memory limit of 100 B"
        );
        budget.reserve(u64::MAX).unwrap_err();
        budget.with_leeway().reserve(41).unwrap();

        let inner = budget.reserve(40).unwrap().into_budget();
        assert_eq!((budget.left(), inner.allows(40), inner.allows(41)), (0, true, false));
        drop(inner);

        first.move_to(&other);
        assert_eq!((budget.reserved(), other.reserved(), other.allows(0)), (0, 60, false));
        drop(first);
        assert_eq!(other.reserved(), 0);
    }
}
