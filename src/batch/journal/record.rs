//! A journal's bytes, which docs/formats.md describes.
//!
//! Each record is framed by itself: COBS leaves no zero in it, and a zero follows it. So after any damage, the next
//! record is found at the next zero.

use std::hash::{BuildHasher, Hash, Hasher};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::geometry::Span;
use crate::rule::Rule;

/// A record of another version is passed over, so that its floor is counted again.
const VERSION: u8 = 1;

pub(super) const END: u8 = 0;

/// What a floor's results are stored under: its digest and its rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(in crate::batch) struct Key {
    start_digest: [u8; 16],
    /// The rule's table and the sides of its torus, as in a snapshot. It is `None` for the default rule.
    rule: Option<([u8; 16], u64, u64)>,
}

impl Key {
    pub fn new(start_digest: u128, rule: Rule) -> Key {
        let (width, height) = rule.torus().map_or((0, 0), |torus| (torus.width(), torus.height()));
        let rule = (rule != Rule::default()).then(|| (rule.to_table().to_le_bytes(), width, height));
        Key { start_digest: start_digest.to_le_bytes(), rule }
    }

    /// The key of the record in `frame`, without checking that the record is whole.
    pub(super) fn in_frame(frame: &[u8], scratch: &mut Vec<u8>) -> Option<Key> {
        scratch.clear();
        scratch.try_reserve(frame.len()).ok()?;
        scratch.resize(frame.len(), 0);
        // The decoder may refuse a damaged frame after it has written the key, so reading the record is left to tell.
        let _ = cobs::decode(frame, scratch);
        postcard::take_from_bytes(scratch.strip_prefix(&[VERSION])?).ok().map(|(key, _)| key)
    }

    /// A 64-bit hash of the key, for sorting records.
    pub(super) fn short(&self) -> u64 {
        let of_rule =
            self.rule.map_or(0, |(table, width, height)| u128::from_le_bytes(table) ^ u128::from(width << 32 | height));
        let mixed = u128::from_le_bytes(self.start_digest) ^ of_rule;
        (mixed ^ mixed >> 64) as u64
    }
}

/// What one simulation of a floor has found.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Record {
    pub key: Key,
    pub days: Vec<Day>,
    pub failure: Option<LimitFailure>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Day {
    pub day: u64,
    pub black: u64,
    pub digest: Option<[u8; 16]>,
    pub stats: Option<StoredStats>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct StoredStats {
    /// The ranges of `q`, `r` and `q + r`.
    pub extent: Option<[Span; 3]>,
    pub time: Duration,
    pub repeat: Repetition,
}

/// Whether a floor has repeated by some day.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Repetition {
    NotAsked,
    Never,
    Every { period: u64, shift_q: i64, shift_r: i64 },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct LimitFailure {
    pub limit: Limit,
    /// The first wanted day that it did not finish.
    pub missed_day: u64,
    pub message: String,
}

#[derive(Clone, Copy, Debug, Hash, Serialize, Deserialize)]
pub(super) enum Limit {
    Time(Duration),
    Memory(u64),
    /// The memory limit, and the day for which it would not have lasted.
    Forecast(u64, u64),
}

impl Record {
    /// A hash of what the record answers: its floor, its days, and what it has of each. Times are left out, so the
    /// records of equal floors have equal hashes.
    pub fn question(&self) -> u64 {
        let mut hasher = foldhash::quality::FixedState::default().build_hasher();
        (self.key, self.failure.as_ref().map(|failure| (failure.limit, failure.missed_day))).hash(&mut hasher);
        for Day { day, digest, stats, .. } in &self.days {
            (day, digest.is_some(), stats.map(|stats| stats.repeat == Repetition::NotAsked)).hash(&mut hasher);
        }
        hasher.finish()
    }

    /// The record's bytes in a file, with its end byte.
    pub fn to_frame(&self) -> Vec<u8> {
        const USUAL_BYTES: usize = 64;
        let bytes = postcard::to_extend(&(VERSION, self), Vec::with_capacity(USUAL_BYTES));
        let mut bytes = bytes.expect("a vector takes any record");
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        let mut frame = vec![END; cobs::max_encoding_length(bytes.len()) + 1];
        let length = cobs::encode(&bytes, &mut frame);
        frame.truncate(length + 1);
        frame
    }

    /// Decodes a `frame` without its end byte. Returns `None` if it is cut short, damaged or of another version.
    pub fn read(frame: &[u8]) -> Option<Record> {
        let bytes = cobs::decode_vec(frame).ok()?;
        let (content, checksum) = bytes.split_last_chunk()?;
        (crc32fast::hash(content).to_le_bytes() == *checksum).then_some(())?;
        postcard::from_bytes(content.strip_prefix(&[VERSION])?).ok()
    }
}
