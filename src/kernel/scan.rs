//! The fast path of the tile-list parser: lower-case walks and line ends, 64 bytes at a time.
//!
//! A walk's end follows from counts alone: `r` is the number of `s` less the number of `n`, and `q`
//! the number of `e` not after an `s` less the number of `w` not after an `n`. The scan stops at
//! the first 64 bytes that hold anything else, and leaves the reason to the plain parser.

use super::classify::{Bytes, Classify};
use super::flips::{Flips, PACKED_REACH, Packed, pack, unpack};
use crate::geometry::Hex;

/// What the text before a scan has left open.
#[derive(Clone, Copy)]
pub(crate) enum ScanStart {
    /// Nothing: a line starts here.
    Line,
    /// A walk has come to this tile, and its last step is whole.
    Walk(Hex),
}

/// How far a scan came.
pub(crate) struct Scanned {
    /// Bytes read. They may end within a walk, even after an `n` or `s`.
    pub bytes: usize,
    pub line_ends: u64,
    /// Where the unfinished walk stands.
    pub walk: Hex,
}

#[inline(always)]
pub(super) fn scan<C: Classify>(text: &[u8], start: ScanStart, flips: &mut Flips) -> Scanned {
    let (in_walk, tile) = match start {
        ScanStart::Line => (false, Hex::ORIGIN),
        ScanStart::Walk(tile) => (true, tile),
    };
    let Some(mut at) = pack(tile) else {
        return Scanned { bytes: 0, line_ends: 0, walk: Hex::ORIGIN };
    };
    let chunks = text[..text.len().min(PACKED_REACH)].as_chunks::<64>().0;
    let mut left = chunks;
    let mut last = Bytes { letter: u64::from(in_walk) << 63, prefix: 0, first: 0 };
    let mut line_ends = 0;
    while let [chunk, rest @ ..] = left {
        let Some(bytes @ Bytes { letter, prefix, first }) = C::classify(chunk) else { break };
        let after_letter = letter << 1 | last.letter >> 63;
        let after_prefix = prefix << 1 | last.prefix >> 63;
        let after_first = first << 1 | last.first >> 63;
        let steps = letter & !prefix;
        if after_prefix & !steps != 0 {
            break;
        }
        // An LF after a CR ends no further line.
        line_ends += u64::from((!letter & (first | after_letter | !after_first)).count_ones());
        // `se` and `nw` stay in their column.
        let across = steps & !(after_prefix & (after_first ^ first));
        let moves = [across & first, across & !first, prefix & !first, prefix & first];
        (last, left) = (bytes, rest);

        let mut ends = after_letter & !letter;
        while ends != 0 {
            let so_far = sum(moves, ends ^ (ends - 1));
            flips.flip_packed(at + so_far);
            at = -so_far;
            ends &= ends - 1;
        }
        at += sum(moves, !0);
    }
    Scanned { bytes: 64 * (chunks.len() - left.len()), line_ends, walk: unpack(at) }
}

/// Where the moves among the bytes in `mask` lead.
#[inline(always)]
fn sum([east, west, south, north]: [u64; 4], mask: u64) -> Packed {
    let net = |up: u64, down: u64| i64::from((up & mask).count_ones()) - i64::from((down & mask).count_ones());
    net(east, west) + (net(south, north) << 32)
}
