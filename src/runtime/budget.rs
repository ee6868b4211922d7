//! How much memory floors may take.

use std::sync::{Arc, OnceLock};

use bytesize::ByteSize;

use super::available::available_bytes;
use crate::error::{Error, ErrorKind, Result};

/// Asking the system takes longer than a small run, so this much is granted unasked.
const UNASKED_BYTES: u64 = 4 << 20;

/// Left to the rest of the process: stacks, buffers and page tables.
const RESERVED_BYTES: u64 = 16 << 20;

#[derive(Clone, Debug)]
pub(crate) struct Budget {
    /// Shared, so that the system is asked once.
    limit: Arc<OnceLock<u64>>,
    /// What the floor took before the system was asked, which it no longer reports as available.
    held: u64,
    /// What others have taken of the limit.
    taken: u64,
}

impl Budget {
    /// With no `limit`, what the process can have when it first matters.
    pub fn new(limit: Option<u64>) -> Budget {
        Budget { limit: Arc::new(limit.map_or_else(OnceLock::new, OnceLock::from)), held: 0, taken: 0 }
    }

    /// For a floor that already takes `bytes`.
    pub fn holding(self, bytes: u64) -> Budget {
        Budget { held: bytes, ..self }
    }

    pub fn limit(&self) -> u64 {
        *self.limit.get_or_init(|| {
            let available = available_bytes().saturating_add(self.held);
            (available - available / 32).saturating_sub(RESERVED_BYTES).max(UNASKED_BYTES)
        })
    }

    /// What is left while `bytes` are in use.
    pub fn less(&self, bytes: u64) -> Budget {
        Budget { taken: self.taken.saturating_add(bytes), ..self.clone() }
    }

    pub fn allows(&self, bytes: u64) -> bool {
        let bytes = bytes.saturating_add(self.taken);
        self.limit.get().is_none() && bytes <= UNASKED_BYTES || bytes <= self.limit()
    }

    pub fn check(&self, bytes: u64) -> Result<()> {
        if self.allows(bytes) {
            return Ok(());
        }
        let (needed, limit) = (size(bytes.saturating_add(self.taken)), size(self.limit()));
        Err(Error::new(
            ErrorKind::Memory,
            format!("the floor needs at least {needed}, over the memory limit of {limit}"),
        ))
    }
}

pub(crate) fn size(bytes: u64) -> String {
    ByteSize(bytes).to_string()
}
