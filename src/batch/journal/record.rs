//! A journal's bytes, which docs/formats.md describes.
//!
//! Each record is framed by itself: COBS leaves no zero in it, and a zero follows it. So after any damage, the next
//! record is found at the next zero.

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

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) enum Limit {
    Time(Duration),
    Memory(u64),
    /// The memory limit, and the day for which it would not have lasted.
    Forecast(u64, u64),
}

impl Record {
    pub fn write(&self, out: &mut Vec<u8>) {
        const USUAL_BYTES: usize = 64;
        let bytes = postcard::to_extend(&(VERSION, self), Vec::with_capacity(USUAL_BYTES));
        let mut bytes = bytes.expect("a vector takes any record");
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        let start = out.len();
        out.resize(start + cobs::max_encoding_length(bytes.len()), END);
        let length = cobs::encode(&bytes, &mut out[start..]);
        out.truncate(start + length);
        out.push(END);
    }

    /// Decodes a `frame` without its end byte. Returns `None` if it is cut short, damaged or of another version.
    pub fn read(frame: &[u8]) -> Option<Record> {
        let bytes = cobs::decode_vec(frame).ok()?;
        let (content, checksum) = bytes.split_last_chunk()?;
        (crc32fast::hash(content).to_le_bytes() == *checksum).then_some(())?;
        postcard::from_bytes(content.strip_prefix(&[VERSION])?).ok()
    }
}
