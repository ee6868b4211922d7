//! Zeroed words whose allocation can fail without an abort.

use std::ops::{Deref, DerefMut};

use memmap2::MmapMut;

use crate::error::Result;
use crate::runtime::{refused, zeroed};

/// From this size on, words come straight from the system: it can give huge pages, and gets all of
/// them back when the floor moves on. Below it, reusing the heap's pages saves more.
const MAPPED_BYTES: u64 = 2 << 20;

#[derive(Debug)]
pub(super) enum Storage {
    Heap(Vec<u64>),
    Mapped(MmapMut),
}

impl Storage {
    pub fn zeroed(bytes: u64) -> Result<Storage> {
        if bytes < MAPPED_BYTES {
            return zeroed(bytes / 8).map(Storage::Heap);
        }
        let len = usize::try_from(bytes).map_err(|_| refused(bytes))?;
        let map = MmapMut::map_anon(len).map_err(|_| refused(bytes))?;
        // Every row of a block lies in another small page. This is advice, so it may be ignored.
        #[cfg(target_os = "linux")]
        let _ = map.advise(memmap2::Advice::HugePage);
        Ok(Storage::Mapped(map))
    }
}

impl Deref for Storage {
    type Target = [u64];

    fn deref(&self) -> &[u64] {
        match self {
            Storage::Heap(words) => words,
            Storage::Mapped(map) => bytemuck::cast_slice(map),
        }
    }
}

impl DerefMut for Storage {
    fn deref_mut(&mut self) -> &mut [u64] {
        match self {
            Storage::Heap(words) => words,
            Storage::Mapped(map) => bytemuck::cast_slice_mut(map),
        }
    }
}
