//! The fast path of the tile-list parser: lower-case walks and line ends, 64 bytes at a time.
//!
//! A walk's end follows from counts alone: `r` is the number of `s` less the number of `n`, and `q`
//! the number of `e` not after an `s` less the number of `w` not after an `n`. The scan stops at
//! the first 64 bytes that hold anything else, and leaves the reason to the plain parser.

use crate::hex::Hex;

/// Bit n of each mask says what byte n is.
#[derive(Clone, Copy, Default)]
pub(super) struct Bytes {
    pub e: u64,
    pub w: u64,
    pub n: u64,
    pub s: u64,
    pub cr: u64,
    pub lf: u64,
}

impl Bytes {
    /// `equal` gives the mask of the bytes that equal its argument.
    #[inline(always)]
    pub fn found_by(equal: impl Fn(u8) -> u64) -> Bytes {
        Bytes { e: equal(b'e'), w: equal(b'w'), n: equal(b'n'), s: equal(b's'), cr: equal(b'\r'), lf: equal(b'\n') }
    }
}

pub(super) trait Classify {
    /// A byte that is none of the six is either in no mask, or makes the result `None`.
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
        Some(Bytes::found_by(equal))
    }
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

    #[inline(always)]
    pub fn flip(&mut self, tile: Hex) {
        let (column, row) = ((tile.q + Flips::NEAR_REACH) as u64, (tile.r + Flips::NEAR_REACH) as u64);
        if (column | row) < Flips::NEAR_SIDE as u64 {
            self.near[(2 * row + column / 64) as usize % (2 * Flips::NEAR_SIDE)] ^= 1 << (column % 64);
        } else {
            self.flip_far(tile);
        }
    }

    #[cold]
    #[inline(never)]
    fn flip_far(&mut self, tile: Hex) {
        self.far.push(tile);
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
    let Hex { mut q, mut r } = walk.unwrap_or_default();
    // What the byte before the current 64 was, each as 0 or 1.
    let (mut last_n, mut last_s, mut last_cr, mut last_step) = (0, 0, 0, u64::from(walk.is_some()));
    let (mut bytes, mut line_ends) = (0, 0);
    let ones = |mask: u64| i64::from(mask.count_ones());
    for chunk in text.as_chunks::<64>().0 {
        let Some(Bytes { e, w, n, s, cr, lf }) = C::classify(chunk) else { break };
        let (after_n, after_s) = (n << 1 | last_n, s << 1 | last_s);
        let (steps, breaks) = (e | w, cr | lf);
        if !(steps | n | s | breaks) | (after_n | after_s) & !steps != 0 {
            break;
        }
        let (east, west) = (e & !after_s, w & !after_n);
        let mut ends = breaks & (steps << 1 | last_step);
        while ends != 0 {
            let before = ends ^ (ends - 1);
            let (q_so_far, r_so_far) = (ones(east & before) - ones(west & before), ones(s & before) - ones(n & before));
            flips.flip(Hex::new(q + q_so_far, r + r_so_far));
            (q, r) = (-q_so_far, -r_so_far);
            ends &= ends - 1;
        }
        q += ones(east) - ones(west);
        r += ones(s) - ones(n);
        line_ends += u64::from((cr | lf & !(cr << 1 | last_cr)).count_ones());
        (last_n, last_s, last_cr, last_step) = (n >> 63, s >> 63, cr >> 63, steps >> 63);
        bytes += 64;
    }
    Scanned { bytes, line_ends, walk: Hex::new(q, r) }
}
