//! The fast path of the tile-list parser: lower-case walks and line ends, 64 bytes at a time.
//!
//! A walk's end follows from counts alone: `r` is the number of `s` less the number of `n`, and `q`
//! the number of `e` not after an `s` less the number of `w` not after an `n`. The scan stops at
//! the first 64 bytes that hold anything else, and leaves the reason to the plain parser.

use crate::geometry::Hex;

/// Bit n of each mask says what byte n is.
#[derive(Clone, Copy)]
pub(super) struct Bytes {
    /// `e`, `w`, `n` or `s`, and not a line end.
    pub letter: u64,
    /// `n` or `s`.
    pub prefix: u64,
    /// `e`, `n` or CR: the first of each pair.
    pub first: u64,
}

impl Bytes {
    /// From the masks of the bytes in [`CLEAN_BYTES`].
    #[inline(always)]
    pub fn from_masks([e, w, n, s, cr, lf]: [u64; 6]) -> Option<Bytes> {
        let letter = e | w | n | s;
        (letter | cr | lf == !0).then_some(Bytes { letter, prefix: n | s, first: e | n | cr })
    }
}

pub(super) const CLEAN_BYTES: [u8; 6] = *b"ewns\r\n";

pub(super) trait Classify {
    /// `None` if any byte is not one of [`CLEAN_BYTES`].
    fn classify(bytes: &[u8; 64]) -> Option<Bytes>;
}

/// Classifies eight bytes at a time in plain words.
pub(super) struct PlainBytes;

impl Classify for PlainBytes {
    #[inline(always)]
    fn classify(bytes: &[u8; 64]) -> Option<Bytes> {
        // Bit n of plane k is bit k of byte n.
        let mut planes = [0u64; 8];
        for (index, eight) in bytes.as_chunks::<8>().0.iter().enumerate() {
            let word = u64::from_le_bytes(*eight);
            for (bit, plane) in planes.iter_mut().enumerate() {
                let gathered = (word >> bit & 0x0101_0101_0101_0101).wrapping_mul(0x0102_0408_1020_4080) >> 56;
                *plane |= gathered << (8 * index);
            }
        }
        let equal = |byte: u8| {
            (0..8).fold(!0, |mask, bit| mask & if byte >> bit & 1 == 1 { planes[bit] } else { !planes[bit] })
        };
        Bytes::from_masks(CLEAN_BYTES.map(equal))
    }
}

/// `q + (r << 32)`, so that one addition moves a tile and one test says whether it is near.
type Packed = i64;

/// A packed tile may start this far out and go as far again.
const PACKED_REACH: usize = 1 << 29;

fn pack(Hex { q, r }: Hex) -> Option<Packed> {
    (q.unsigned_abs().max(r.unsigned_abs()) <= PACKED_REACH as u64).then(|| q + (r << 32))
}

fn unpack(tile: Packed) -> Hex {
    let q = i64::from(tile as i32);
    Hex::new(q, (tile - q) >> 32)
}

/// Flipped tiles. Most walks end near the reference tile, where a flip is one exclusive or.
pub(crate) struct Flips {
    near: [u64; 2 * Flips::NEAR_SIDE],
    pub far: Vec<Hex>,
}

impl Flips {
    /// The near square is two words wide, with the reference tile in its middle.
    const NEAR_SIDE: usize = 128;
    const NEAR_REACH: i64 = Flips::NEAR_SIDE as i64 / 2;

    pub fn new() -> Flips {
        Flips { near: [0; 2 * Flips::NEAR_SIDE], far: Vec::new() }
    }

    pub fn flip(&mut self, tile: Hex) {
        match pack(tile) {
            Some(tile) => self.flip_packed(tile),
            None => self.far.push(tile),
        }
    }

    #[inline(always)]
    fn flip_packed(&mut self, tile: Packed) {
        const BOTH: Packed = 1 << 32 | 1;
        let place = (tile + Flips::NEAR_REACH * BOTH) as u64;
        if place & !((Flips::NEAR_SIDE as u64 - 1) * BOTH as u64) == 0 {
            // The row doubled, and the column's top bit.
            self.near[usize::from((place >> 31 | place >> 6) as u8)] ^= 1 << (place % 64);
        } else {
            self.flip_far(tile);
        }
    }

    #[cold]
    #[inline(never)]
    fn flip_far(&mut self, tile: Packed) {
        self.far.push(unpack(tile));
    }

    /// The near flips as row, word number and bits.
    pub fn near(&self) -> impl Iterator<Item = (i64, i64, u64)> {
        (0..).zip(&self.near).map(|(index, &bits)| (index / 2 - Flips::NEAR_REACH, index % 2 - 1, bits))
    }
}

/// How far a scan came.
pub(crate) struct Scanned {
    /// Bytes read. They may end within a walk, even after an `n` or `s`.
    pub bytes: usize,
    pub line_ends: u64,
    /// Where the unfinished walk stands.
    pub walk: Hex,
}

/// Scans from a line's start, or from between two steps of a `walk` that is under way.
#[inline(always)]
pub(super) fn scan<C: Classify>(text: &[u8], walk: Option<Hex>, flips: &mut Flips) -> Scanned {
    let Some(mut at) = pack(walk.unwrap_or_default()) else {
        return Scanned { bytes: 0, line_ends: 0, walk: Hex::ORIGIN };
    };
    let chunks = text[..text.len().min(PACKED_REACH)].as_chunks::<64>().0;
    let mut left = chunks;
    let mut last = Bytes { letter: u64::from(walk.is_some()) << 63, prefix: 0, first: 0 };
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
