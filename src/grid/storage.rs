//! Zeroed words whose allocation can fail without an abort.

use std::ops::{Deref, DerefMut};

use memmap2::{MmapMut, MmapOptions};

use crate::error::Result;
use crate::runtime::{address_space_is_limited, refused, zeroed};

/// From this size on, words come straight from the system: it can give huge pages, and gets all of
/// them back when the floor moves on. Below it, reusing the heap's pages saves more.
const MAPPED_BYTES: u64 = 512 << 10;

pub(super) const HUGE_PAGE_BYTES: u64 = 2 << 20;

/// A map has room for this many times its first size. Pages that are never touched cost nothing,
/// and touching fresh ones is slow, so a growing floor keeps its pages for several moves.
const ROOM_TO_GROW: usize = 8;

#[derive(Debug)]
pub(super) enum Storage {
    Heap(Vec<u64>),
    /// With the bytes that are in use. The rest is zero.
    Mapped(MmapMut, usize),
}

impl Storage {
    pub fn zeroed(bytes: u64) -> Result<Storage> {
        if bytes < MAPPED_BYTES {
            return zeroed(bytes / 8).map(Storage::Heap);
        }
        let used = usize::try_from(bytes).map_err(|_| refused(bytes))?;
        // Without a reservation the system cannot refuse a size, so that is asked first.
        let exact = MmapMut::map_anon(used).map_err(|_| refused(bytes))?;
        let room = used.checked_mul(ROOM_TO_GROW).filter(|_| !address_space_is_limited());
        let roomy = room.and_then(|room| MmapOptions::new().len(room).no_reserve_swap().map_anon().ok());
        Ok(Storage::mapped(roomy.unwrap_or(exact), used))
    }

    fn mapped(map: MmapMut, used: usize) -> Storage {
        ask_for_huge_pages(&map, used);
        Storage::Mapped(map, used)
    }

    /// The words that [`Storage::reused_for`] these `bytes` would add. They must stay zero.
    pub fn room_for(&mut self, bytes: u64) -> &mut [u64] {
        match self {
            Storage::Mapped(map, used) if (*used as u64..=map.len() as u64).contains(&bytes) => {
                ask_for_huge_pages(map, bytes as usize);
                bytemuck::cast_slice_mut(&mut map[*used..bytes as usize])
            }
            _ => &mut [],
        }
    }

    /// Storage for `bytes` that keeps this one's pages if it can. Also returns how many words at
    /// its start may not be zero.
    pub fn reused_for(self, bytes: u64) -> Result<(Storage, usize)> {
        match self {
            Storage::Mapped(map, used) if (used as u64..=map.len() as u64).contains(&bytes) => {
                Ok((Storage::mapped(map, bytes as usize), used / 8))
            }
            other => {
                drop(other);
                Ok((Storage::zeroed(bytes)?, 0))
            }
        }
    }
}

/// Every row of a block lies in another small page. This is advice, so it may be ignored.
#[cfg_attr(not(target_os = "linux"), allow(unused_variables))]
fn ask_for_huge_pages(map: &MmapMut, bytes: usize) {
    #[cfg(target_os = "linux")]
    let _ = map.advise_range(memmap2::Advice::HugePage, 0, bytes);
}

impl Deref for Storage {
    type Target = [u64];

    fn deref(&self) -> &[u64] {
        match self {
            Storage::Heap(words) => words,
            Storage::Mapped(map, used) => bytemuck::cast_slice(&map[..*used]),
        }
    }
}

impl DerefMut for Storage {
    fn deref_mut(&mut self) -> &mut [u64] {
        match self {
            Storage::Heap(words) => words,
            Storage::Mapped(map, used) => bytemuck::cast_slice_mut(&mut map[..*used]),
        }
    }
}
