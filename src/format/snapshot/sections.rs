//! Reads a snapshot that is a plain file in sections, which separate processes can take.
//!
//! A snapshot has no index, so where a section starts is a guess. The sections prove it right if each is
//! nothing but whole stretches, since the first is known to start at one.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::read::{Head, section};
use super::{CHECKSUM_BYTES, Checksum, HEADER_WORDS, MAGIC, MAX_STRETCH_WORDS, write_end};
use crate::error::Result;
use crate::format::stream::ByteStream;
use crate::geometry::{Hex, Span};
use crate::rule::Rule;
use crate::stencil::engine::Engine;
use crate::stencil::floor::Sink;

/// The word that ends the stretches, and the checksum.
const END_BYTES: usize = 8 + CHECKSUM_BYTES;

/// Tiles can look like a stretch's header, but hardly like so many that lead to each other.
const CONVINCING_STRETCHES: usize = 16;

/// What can be read of an uncompressed snapshot without going through its stretches.
pub(crate) struct PlainSnapshot {
    pub head: Head,
    /// The bytes of the stretches.
    pub body: Range<u64>,
    end: [u8; END_BYTES],
}

/// The rows, length and checksum of some of the stretches.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Section {
    pub rows: Option<Span>,
    pub bytes: u64,
    pub checksum: u32,
}

impl Section {
    /// The checksum of what comes `before` some `sections`, and of those.
    pub fn checksum_of(mut before: Checksum, sections: &[Section]) -> Checksum {
        sections
            .iter()
            .for_each(|section| before.combine(&Checksum::new_with_initial_len(section.checksum, section.bytes)));
        before
    }
}

fn read_at<const N: usize>(mut file: &File, offset: u64) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    file.seek(SeekFrom::Start(offset))?;
    file.read_exact(&mut bytes)?;
    Ok(bytes)
}

impl PlainSnapshot {
    /// Returns `None` if the file is no uncompressed snapshot, or cannot be read. Reading it as a stream will then say
    /// why.
    pub fn open(path: &Path, engine: &Engine) -> Option<PlainSnapshot> {
        // Even opening a named pipe would disturb its writer.
        let length = path.metadata().ok().filter(|file| file.is_file())?.len();
        let mut file = File::open(path).ok().filter(|file| read_at(file, 0).is_ok_and(|start| start == MAGIC))?;
        let body_end = length.checked_sub(END_BYTES as u64)?;
        let end = read_at(&file, body_end).ok()?;
        file.rewind().ok()?;
        let input = ByteStream::new(file, &engine.budget).ok()?;
        let head = Head::read(input, engine.keeps_history.then_some(&engine.budget)).ok()?;
        (head.bytes <= body_end).then(|| PlainSnapshot { body: head.bytes..body_end, head, end })
    }

    /// Whether these `sections`, which lie end to end, are all its stretches, each in rows of its own.
    pub fn consists_of(&self, sections: &[Section]) -> bool {
        let checksum = Section::checksum_of(self.head.checksum.clone(), sections);
        let mut end = Vec::new();
        sections.iter().map(|section| section.bytes).sum::<u64>() == self.body.end - self.body.start
            && sections.iter().filter_map(|section| section.rows).is_sorted_by(|north, south| north.high < south.low)
            && write_end(checksum, &mut end).is_ok()
            && end == self.end
    }
}

/// What may be a stretch's header.
#[derive(Clone, Copy)]
struct HeaderGuess {
    offset: u64,
    r: i64,
    slots: Span,
}

impl HeaderGuess {
    fn at(file: &File, offset: u64) -> Option<HeaderGuess> {
        let [length, r, first]: [i64; HEADER_WORDS] =
            bytemuck::cast(read_at::<{ 8 * HEADER_WORDS }>(file, offset).ok()?);
        let is_valid =
            (1..=MAX_STRETCH_WORDS as i64).contains(&length) && Hex::checked(first.saturating_mul(32), r).is_ok();
        is_valid.then(|| HeaderGuess { offset, r, slots: Span::new(first, first + length - 1) })
    }

    fn next(&self, file: &File) -> Option<HeaderGuess> {
        let next = HeaderGuess::at(file, self.offset + 8 * (HEADER_WORDS as u64 + self.slots.len()))?;
        ((next.r, next.slots.low) > (self.r, self.slots.high)).then_some(next)
    }
}

/// Where a row is likely to start, soon after `offset`, which is a word's. `None` near the end of the stretches.
pub(crate) fn row_start_from(file: &File, offset: u64) -> Option<u64> {
    let words = (0..HEADER_WORDS as u64 + MAX_STRETCH_WORDS).map(|word| offset + 8 * word);
    // A chain that starts at a false header and lasts has joined the true ones by then.
    let chain_from = |first: Option<HeaderGuess>| std::iter::successors(first, |stretch| stretch.next(file));
    let known =
        words.filter_map(|offset| chain_from(HeaderGuess::at(file, offset)).nth(CONVINCING_STRETCHES)).next()?;
    chain_from(Some(known)).find(|stretch| stretch.r > known.r).map(|stretch| stretch.offset)
}

/// Fails as for a damaged snapshot unless `bytes` are whole stretches.
pub(crate) fn read_section(
    mut file: &File,
    bytes: Range<u64>,
    rule: Rule,
    sink: &mut dyn Sink,
    engine: &Engine,
) -> Result<Section> {
    if bytes.is_empty() {
        return Ok(Section::default());
    }
    file.seek(SeekFrom::Start(bytes.start))?;
    let bytes = bytes.end - bytes.start;
    let (rows, checksum) = section(ByteStream::new(file.take(bytes), &engine.budget)?, rule, sink, &engine.cancel)?;
    Ok(Section { rows, bytes, checksum })
}
