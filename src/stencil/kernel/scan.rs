//! The fast path of the tile-list parser: 64 bytes at a time.
//!
//! A walk's end follows from counts alone: `r` is the number of `s` less the number of `n`, and `q`
//! the number of `e` not after an `s` less the number of `w` not after an `n`. The scan stops at
//! the first 64 bytes of which it is not sure, and leaves them to the grammar, which alone defines
//! a list and says what is wrong with one.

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
    /// Bytes read. They may end within a walk of nothing but letters, even after an `n` or `s`.
    pub bytes: usize,
    pub line_ends: u64,
    /// Where the unfinished walk stands.
    pub walk: Hex,
}

/// Scans tidy text, which has only letters and line ends. Where there is none, it scans whole lines
/// that may also have separators and quotes.
#[inline(always)]
pub(super) fn scan<C: Classify>(text: &[u8], start: ScanStart, flips: &mut Flips) -> Scanned {
    let scanned = scan_as::<C, true>(text, start, flips);
    if scanned.bytes > 0 || matches!(start, ScanStart::Walk(_)) {
        return scanned;
    }
    let scanned = scan_as::<C, false>(text, start, flips);
    Scanned { bytes: memchr::memrchr2(b'\n', b'\r', &text[..scanned.bytes]).map_or(0, |end| end + 1), ..scanned }
}

#[inline(always)]
fn scan_as<C: Classify, const TIDY: bool>(text: &[u8], start: ScanStart, flips: &mut Flips) -> Scanned {
    let (in_walk, tile) = match start {
        ScanStart::Line => (false, Hex::ORIGIN),
        ScanStart::Walk(tile) => (true, tile),
    };
    let Some(mut at) = pack(tile) else {
        return Scanned { bytes: 0, line_ends: 0, walk: Hex::ORIGIN };
    };
    let chunks = text[..text.len().min(PACKED_REACH)].as_chunks::<64>().0;
    let mut left = chunks;
    let mut last = Bytes { letter: u64::from(in_walk) << 63, ..Bytes::default() };
    let mut line_ends = 0;
    let mut line = OpenLine::default();
    let mut next = if let [chunk, ..] = left { C::classify::<TIDY>(chunk).if_all_known() } else { None };
    while let (Some(bytes @ Bytes { letter, prefix, first, .. }), [_, later @ ..]) = (next, left) {
        // The next bytes are classified early. That work is then done while the loop below recovers from its
        // mispredicted end.
        next = if let [chunk, ..] = later { C::classify::<TIDY>(chunk).if_all_known() } else { None };
        let after_letter = letter << 1 | last.letter >> 63;
        let after_prefix = prefix << 1 | last.prefix >> 63;
        let after_first = first << 1 | last.first >> 63;
        let steps = letter & !prefix;
        if after_prefix & !steps != 0 {
            break;
        }
        let (line_end, after_cr, mut ends) = if TIDY {
            (!letter, after_first & !after_letter, after_letter & !letter)
        } else {
            let Some(ends) = line.ends_of_walks(bytes, after_letter, after_prefix) else { break };
            (bytes.line_end, after_first & (bytes.line_end << 1 | last.line_end >> 63), ends)
        };
        // An LF after a CR ends no further line.
        line_ends += u64::from((line_end & (first | !after_cr)).count_ones());
        let moves = moves(bytes, after_prefix, after_first);
        last = bytes;
        left = later;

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

/// Whole steps at the start of a text.
#[derive(Clone, Copy)]
pub(crate) struct Steps {
    pub bytes: u32,
    /// How far they lead.
    pub q: i16,
    pub r: i16,
}

/// The steps that `text` starts with, up to the first byte that belongs to none.
#[inline(always)]
pub(super) fn steps<C: Classify>(text: &[u8; 64]) -> Steps {
    let bytes @ Bytes { letter, prefix, first, known, .. } = C::classify::<true>(text);
    let letter = letter & known;
    // An `n` or `s` counts only with the letter that ends its step.
    let whole = letter & (!prefix | (letter & !prefix) >> 1);
    let end = unpack(sum(moves(bytes, prefix << 1, first << 1), whole & !whole.wrapping_add(1)));
    Steps { bytes: whole.trailing_ones(), q: end.q as i16, r: end.r as i16 }
}

/// What the line that goes on into the next 64 bytes has had so far.
#[derive(Default)]
struct OpenLine {
    letter: bool,
    /// Two steps without a separator, and two with one.
    joined: bool,
    separated: bool,
    opening_quote: bool,
    opening_double_quote: bool,
    closing_quote: bool,
}

impl OpenLine {
    /// The ends of the lines that have a walk, unless any line is in doubt.
    #[inline(always)]
    fn ends_of_walks(&mut self, bytes: Bytes, after_letter: u64, after_prefix: u64) -> Option<u64> {
        let Bytes { letter, first, line_end, quote, .. } = bytes;
        // The bytes after any of `marks` in their line, with its end. In this sum, each mark starts
        // a carry that runs until a line end stops it.
        let since = |marks: u64, carry: &mut bool| {
            let sum;
            (sum, *carry) = marks.carrying_add(!line_end, *carry);
            sum ^ marks ^ !line_end
        };
        let in_walk = since(letter, &mut self.letter);
        let joined = since(letter & after_letter & !after_prefix, &mut self.joined);
        let mut doubtful = joined & since(letter & !after_letter & in_walk, &mut self.separated);
        if quote != 0 || self.opening_quote || self.closing_quote {
            let opening = quote & !in_walk;
            let closing = quote & in_walk;
            let opened = since(opening, &mut self.opening_quote);
            let closed = since(closing, &mut self.closing_quote);
            let is_double = since(opening & first, &mut self.opening_double_quote);
            doubtful |= opening & opened
                | (closing | letter) & closed
                | closing & (first ^ is_double)
                | line_end & (opened ^ closed);
        }
        (doubtful == 0).then_some(line_end & in_walk)
    }
}

/// The letters that go east, west, south and north.
#[inline(always)]
fn moves(Bytes { letter, prefix, first, .. }: Bytes, after_prefix: u64, after_first: u64) -> [u64; 4] {
    // `se` and `nw` stay in their column.
    let across = letter & !prefix & !(after_prefix & (after_first ^ first));
    [across & first, across & !first, prefix & !first, prefix & first]
}

/// Where the moves among the bytes in `mask` lead.
#[inline(always)]
fn sum([east, west, south, north]: [u64; 4], mask: u64) -> Packed {
    let net = |up: u64, down: u64| i64::from((up & mask).count_ones()) - i64::from((down & mask).count_ones());
    net(east, west) + (net(south, north) << 32)
}
