//! Between a bool and a bit for each tile, a word at a time.

/// Bit n is `tiles[n]`. There are at most 64.
#[inline]
pub(super) fn pack(tiles: &[bool]) -> u64 {
    let mut bytes = [0u8; 64];
    bytes[..tiles.len()].copy_from_slice(bytemuck::cast_slice(tiles));
    // The product gathers the lowest bit of each of eight bytes in its top byte.
    let gather = |eight: u64| (eight.wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8;
    u64::from_le_bytes(bytemuck::cast::<_, [u64; 8]>(bytes).map(gather))
}

#[inline]
pub(super) fn unpack(bits: u64) -> [[bool; 8]; 8] {
    static TILES: [[bool; 8]; 256] = {
        let mut tiles = [[false; 8]; 256];
        let mut index = 0;
        while index < 256 * 8 {
            tiles[index / 8][index % 8] = (index / 8) >> (index % 8) & 1 == 1;
            index += 1;
        }
        tiles
    };
    bits.to_le_bytes().map(|byte| TILES[usize::from(byte)])
}
