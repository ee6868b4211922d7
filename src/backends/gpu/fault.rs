//! Faults that tests inject into a GPU's work.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

/// Something that goes wrong once so many waves have been checked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct InjectedFault {
    pub kind: FaultKind,
    pub after_waves: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FaultKind {
    WrongTiles,
    WrongCounts,
    Lost,
    OutOfMemory,
    Hang,
    /// The dispatch or copy of this number is left out.
    Dropped(u64),
    /// The copy of this number loses its last word.
    CutShort(u64),
}

/// Numbers the dispatches and copies. Clones share the count.
#[derive(Clone, Debug, Default)]
pub(crate) struct Commands(Arc<AtomicU64>);

impl Commands {
    pub fn next_number(&self) -> u64 {
        self.0.fetch_add(1, Ordering::Relaxed)
    }
}
