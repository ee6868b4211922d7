//! The records that a journal held when it was opened, in memory and sorted by floor.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, Read};
use std::sync::atomic::{AtomicBool, Ordering};

use super::record::{END, Key, Record};
use crate::support::memory::Budget;

/// The records may take one part in this many of what the process can have. Their index takes about as much again.
const SHARE_OF_MEMORY: u64 = 16;

#[derive(Default)]
pub(super) struct Index {
    /// The files' bytes, one file after another.
    bytes: Vec<u8>,
    /// The records by their short keys, and then the latest first.
    places: Vec<RecordPlace>,
}

pub(super) struct RecordPlace {
    short_key: u64,
    start: usize,
    length: u32,
    is_used: AtomicBool,
}

impl RecordPlace {
    pub fn mark_used(&self) {
        self.is_used.store(true, Ordering::Relaxed);
    }
}

impl Index {
    /// The most bytes of journals that are worth reading. What lies beyond them is counted again.
    pub fn max_bytes() -> u64 {
        Budget::new(None).limit() / SHARE_OF_MEMORY
    }

    /// Adds up to `bytes` of a journal's `file`, or nothing if there is no memory for them.
    pub fn read(&mut self, file: &File, bytes: u64) -> io::Result<()> {
        if self.bytes.try_reserve(bytes as usize + 1).is_ok() {
            // A record that its writer has not finished must not run into the next file.
            self.bytes.push(END);
            file.take(bytes).read_to_end(&mut self.bytes)?;
        }
        Ok(())
    }

    /// Indexes all that has been read. Of several records that answer the same question, only the latest is kept.
    pub fn sort(&mut self) {
        let Index { bytes, places } = self;
        let mut scratch = Vec::new();
        let mut start = 0;
        for end in memchr::memchr_iter(END, bytes).chain([bytes.len()]) {
            if let Some(key) = Key::in_frame(&bytes[start..end], &mut scratch)
                && let Ok(length) = u32::try_from(end - start)
                && places.try_reserve(1).is_ok()
            {
                places.push(RecordPlace { short_key: key.short(), start, length, is_used: false.into() });
            }
            start = end + 1;
        }
        places.sort_unstable_by_key(|place| (place.short_key, usize::MAX - place.start));
        for same_floor in places.chunk_by_mut(|a, b| a.short_key == b.short_key).filter(|places| places.len() > 1) {
            let mut seen = HashSet::new();
            for place in same_floor {
                let record = Record::read(&bytes[place.start..][..place.length as usize]);
                if !record.is_some_and(|record| seen.insert(record.question())) {
                    place.length = 0;
                }
            }
        }
        places.retain(|place| place.length > 0);
    }

    /// The whole records of one floor, the latest first.
    pub fn records_of(&self, key: Key) -> impl Iterator<Item = (Record, &RecordPlace)> {
        let short_key = key.short();
        let places = &self.places[self.places.partition_point(|place| place.short_key < short_key)..];
        let places = places.iter().take_while(move |place| place.short_key == short_key);
        places.filter_map(move |place| Some((Record::read(self.frame(place)).filter(|it| it.key == key)?, place)))
    }

    /// The frames of the records that a batch has used, in their order in the file.
    pub fn used_frames(&mut self) -> impl Iterator<Item = &[u8]> + Clone {
        self.places.retain(|place| place.is_used.load(Ordering::Relaxed));
        self.places.sort_unstable_by_key(|place| place.start);
        let index = &*self;
        index.places.iter().map(|place| index.frame(place))
    }

    fn frame(&self, place: &RecordPlace) -> &[u8] {
        &self.bytes[place.start..][..place.length as usize]
    }
}
