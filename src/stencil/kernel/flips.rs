//! Collects the tiles at which walks end.

use crate::geometry::Hex;

/// `q + (r << 32)`, so that one addition moves a tile and one test says whether it is near.
pub(super) type Packed = i64;

/// A packed tile may start this far out and go as far again.
pub(super) const PACKED_REACH: usize = 1 << 29;

pub(super) fn pack(Hex { q, r }: Hex) -> Option<Packed> {
    (q.unsigned_abs().max(r.unsigned_abs()) <= PACKED_REACH as u64).then(|| q + (r << 32))
}

pub(super) fn unpack(tile: Packed) -> Hex {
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

    /// Flips `tile` if it lies in the near square, and returns whether it does.
    #[inline]
    pub fn flip_if_near(&mut self, tile: Hex) -> bool {
        let near = -Flips::NEAR_REACH..Flips::NEAR_REACH;
        let is_near = near.contains(&tile.q) && near.contains(&tile.r);
        if is_near {
            self.flip(tile);
        }
        is_near
    }

    /// Tests and indexes both coordinates at once, as this runs for every line of a list.
    #[inline(always)]
    pub(super) fn flip_packed(&mut self, tile: Packed) {
        const BOTH: Packed = 1 << 32 | 1;
        // Counted from the near square's corner, a near tile has q in bits 0 to 6, r in bits 32 to
        // 38, and no other bit set.
        let place = (tile + Flips::NEAR_REACH * BOTH) as u64;
        if place & !((Flips::NEAR_SIDE as u64 - 1) * BOTH as u64) == 0 {
            // Its word is `2 * r + q / 64`: one shift puts r in bits 1 to 7, the other `q / 64` in bit 0.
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

    /// The near flips as row, slot and bits.
    pub fn near(&self) -> impl Iterator<Item = (i64, i64, u64)> {
        (0..).zip(&self.near).map(|(index, &bits)| (index / 2 - Flips::NEAR_REACH, index % 2 - 1, bits))
    }
}
