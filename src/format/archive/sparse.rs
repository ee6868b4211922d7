//! Members with holes, as pax archives store them. The tar crate reads only GNU's older form.

use std::collections::VecDeque;
use std::io::{self, Read};
use std::ops::Range;

use tar::Entry;

use super::damaged;
use super::tar::BLOCK_BYTES;

/// Keeps the map's memory small. No floor has nearly this many holes.
const MOST_RUNS: u64 = 1 << 18;

/// What the pax header says of such a member.
#[derive(Default)]
pub(super) struct Sparse {
    /// The header's own name is a made-up one.
    pub name: Option<Vec<u8>>,
    /// With the holes.
    pub bytes: u64,
    /// The offset and the length of each run of data, in turns. In version 1.0 they precede the data.
    map: Option<Vec<u64>>,
}

fn bad_map() -> io::Error {
    damaged("this member", "its map of holes is not valid")
}

fn number(text: &[u8]) -> io::Result<u64> {
    str::from_utf8(text).ok().and_then(|text| text.parse().ok()).ok_or_else(bad_map)
}

impl Sparse {
    /// `None` for any other member.
    pub fn of(entry: &mut Entry<'_, impl Read>) -> io::Result<Option<Sparse>> {
        let mut found: Option<Sparse> = None;
        for field in entry.pax_extensions()?.into_iter().flatten().flatten() {
            let Some(key) = field.key_bytes().strip_prefix(b"GNU.sparse.") else { continue };
            let sparse = found.get_or_insert_default();
            match key {
                b"name" => sparse.name = Some(field.value_bytes().to_vec()),
                b"size" | b"realsize" => sparse.bytes = number(field.value_bytes())?,
                b"map" | b"offset" | b"numbytes" => {
                    for text in field.value_bytes().split(|&byte| byte == b',') {
                        sparse.map.get_or_insert_default().push(number(text)?);
                    }
                }
                _ => {}
            }
        }
        Ok(found)
    }

    /// The member's own bytes, from those that are `stored` of it.
    pub fn open<R: Read>(self, mut stored: R) -> io::Result<Filled<R>> {
        let map = self.map.map_or_else(|| read_map(&mut stored), Ok)?;
        let run = |&[offset, length]: &[u64; 2]| offset..offset.saturating_add(length);
        let mut runs: VecDeque<_> = map.as_chunks().0.iter().map(run).collect();
        runs.push_back(self.bytes..self.bytes);
        if !runs.iter().is_sorted_by(|a, b| a.end <= b.start) {
            return Err(bad_map());
        }
        Ok(Filled { stored, runs, position: 0 })
    }
}

/// A number a line, of which the first counts the runs. They fill whole blocks.
fn read_map(stored: &mut impl Read) -> io::Result<Vec<u64>> {
    let mut numbers = Vec::new();
    let mut line = Vec::new();
    loop {
        let mut block = [0; BLOCK_BYTES];
        stored.read_exact(&mut block).map_err(|_| bad_map())?;
        for byte in block {
            if byte != b'\n' {
                line.push(byte);
                continue;
            }
            numbers.push(number(&std::mem::take(&mut line))?);
            if numbers[0] <= MOST_RUNS && numbers.len() as u64 == 1 + 2 * numbers[0] {
                return Ok(numbers.split_off(1));
            }
        }
        if line.len() >= BLOCK_BYTES || numbers.first().is_some_and(|&runs| runs > MOST_RUNS) {
            return Err(bad_map());
        }
    }
}

/// Gives zeros for the holes.
pub(super) struct Filled<R> {
    stored: R,
    runs: VecDeque<Range<u64>>,
    position: u64,
}

impl<R: Read> Read for Filled<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.runs.pop_front_if(|run| run.end <= self.position).is_some() {}
        let length = match self.runs.front() {
            None => 0,
            Some(run) if self.position < run.start => io::repeat(0).take(run.start - self.position).read(buffer)?,
            Some(run) => self.stored.by_ref().take(run.end - self.position).read(buffer)?,
        };
        self.position += length as u64;
        Ok(length)
    }
}
